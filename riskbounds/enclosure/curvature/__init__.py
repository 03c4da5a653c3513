"""Proved constants of a loss that is given as an expression.

`domains` reads the symbols' values, `pieces` cuts the loss at its kinks, `line` bounds one
expression over all scores, `constants` puts those together, and `report` shows the result.
"""
