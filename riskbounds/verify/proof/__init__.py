"""The search for proofs. It only proposes them: `riskbounds.checker` decides.

`statements` is the one trusted module here, since it says what is to be proved.
"""
