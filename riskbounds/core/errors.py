"""The errors that riskbounds raises on purpose.

A message is one sentence. It puts option names in backticks, as in "`mean_norm` must be …", and
the command line shows those as flags.
"""


class RiskboundsError(Exception):
    """The root of every error that riskbounds raises on purpose."""


class InputError(RiskboundsError, ValueError):
    """Bad input. The message names the option or row, the value, and what is allowed."""
