"""The supplement of Sheth & Khardon (2017), with errata E1–E6.

Statements of the main paper are reconstructed from their proofs in the supplement.
"""
