"""Proofs of identities and inequalities. A failure here never means that a claim is false."""
