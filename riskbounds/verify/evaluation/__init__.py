"""The values of a claim's expressions: quickly in floats, or rigorously at one point."""
