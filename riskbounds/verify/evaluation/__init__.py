"""Integrals, sums, products and limits: quickly in floats, or rigorously at one point."""
