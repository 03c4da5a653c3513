"""Constants of the built-in losses that are suprema of Gaussian integrals, enclosed in Arb.

Each function takes plain numbers and returns floats that are rounded to the safe side. A grid is
used only with a proved margin for the points between its nodes: see docs/derivations/enclosures.md.
"""
