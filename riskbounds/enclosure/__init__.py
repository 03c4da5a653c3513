"""Rigorous enclosures of an expression: on an interval, over a box, and along a tail.

`parser` reads a user's text, `expressions` evaluates it on `intervals`, `branch_and_bound` bounds
it over `boxes`, and `tails` bounds it out to infinity with `series` in `scales`. `algebra` and
`derivatives` do the exact work, and `curvature` puts it all together for a loss.
"""
