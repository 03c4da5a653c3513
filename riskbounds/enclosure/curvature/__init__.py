"""Proved constants of a loss that is given as a formula.

`reading` takes in the loss and `domains` its symbols' values, which split it into `cases`. `pieces`
cuts a case at its kinks and `landmarks` at its smooth features, into `regions`. `line` bounds one
term on one region, and `constants` puts those together.
"""
