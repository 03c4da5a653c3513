"""The proof checker: all that `proved` rests on, beside exact fractions and Arb.

Read it in this order: `terms`, `ranges`, `polynomials`, `context`, `points`, `calculus`, `limits`,
`means`, the steps in `rules`, and `proofs`. docs/proofs.md describes the logic and the format.
"""
