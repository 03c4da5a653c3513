"""The `curvature` command: a loss's constants are enclosed, and then put to the proof checker."""
