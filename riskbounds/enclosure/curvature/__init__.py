"""Proved constants of a loss that is given as an expression.

`domains` reads the symbols' values and makes cases of them. `pieces` cuts a case at its kinks and
`landmarks` at its smooth features, into `regions`. `line` bounds one expression on one region, and
`constants` puts those together.
"""
