"""Proved constants of a loss that is given as an expression.

`parser` and `domains` read the input, `pieces` cuts the loss at its kinks, `line` bounds one
expression by branch and bound near the origin and by `tails` beyond, `constants` puts those
together, and `report` shows the result.
"""
