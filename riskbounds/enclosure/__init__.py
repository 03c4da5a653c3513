"""Rigorous enclosures of the checker's terms: on ranges, over a box, and along a tail.

`ranges` encloses a term and proves it defined, `branch_and_bound` bounds it over `boxes` with the
help of its `slopes`, and `tails` bounds it out to infinity with `series` in `scales` that have
exact `coefficients`. `tidying` and `algebra` do the exact work that cutting a term needs, and
`curvature` puts it all together for a loss.
"""
