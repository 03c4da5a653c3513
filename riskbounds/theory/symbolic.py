"""A bound as a SymPy expression."""

from functools import partial
from typing import Any

from riskbounds.core import validation
from riskbounds.theory.bounds import BOUNDS
from riskbounds.theory.bounds.record import CONFIDENCE
from riskbounds.theory.problem import LossConstants, Quantities
from riskbounds.theory.psi_rules import PSI_RULES


def expression(name: str, *, psi: str | None = None) -> Any:
    """A bound as a SymPy expression in the papers' symbols, for a prior N(μ, νI).

    Parameters
    ----------
    name
        The bound. Of one with several theorems it gives one: `leave-one-out` for the logistic loss,
        and `local` for the Gaussian.
    psi
        The name of the bound on Ψ.

    Returns
    -------
    sympy.Expr
        The formula, in which the free parameters (λ, ε, β, b_V) stay symbols.

    Examples
    --------
    >>> from riskbounds.theory import expression
    >>> "B_H" in map(str, expression("paper").free_symbols)
    True
    """
    import sympy

    from riskbounds.core.symbols import SYMBOLS

    bound, symbol = (
        BOUNDS[validation.choice("name", name, BOUNDS)],
        partial(sympy.Symbol, positive=True),
    )
    own = bound.symbols(symbol)
    if psi:
        own["psi_rule"] = validation.choice("psi", psi, PSI_RULES)
    given = Quantities(
        loss=LossConstants(
            hessian=symbol("B_H"),
            loss_range=symbol("u"),
            convex_lipschitz=symbol("rho"),
            growth_offset=symbol("c"),
        ),
        score_norm=symbol("B_x"),
        mean_trace=own.get("trace", symbol("T")),
        dim=symbol("M"),
        eta=symbol("eta"),
        mean_norm=symbol("B_m"),
        max_variance=symbol("B_V"),
        prior_mean_norm=sympy.Symbol("mu_norm", nonnegative=True),
        spectrum=[(symbol("nu"), symbol("M"))],
        options={CONFIDENCE: None, **own},
    )
    return bound.typical.derive(SYMBOLS, given, symbol("n"), own).value
