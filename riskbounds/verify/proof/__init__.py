"""The search for proofs. It only proposes them: `riskbounds.checker` decides."""
