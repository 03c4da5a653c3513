"""The one language of formulas, for claims, losses and typed bounds.

`nodes` record what was written, by way of `terms` in Python, `parser` in text or `from_sympy`.
`functions` is the table of what they may call. `meaning` and `derivatives` spell a formula out in
primitive functions, and `translation` hands that to the checker. `walker` evaluates it in `floats`,
on `ranges` or at an `exact` point, and `printer` shows it.
"""
