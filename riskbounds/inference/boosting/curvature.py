"""The curvature of KL over a bounded family of atoms, and the Frank–Wolfe rate that it gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from riskbounds.core import validation
from riskbounds.core.arithmetic import Value
from riskbounds.core.balls import BALLS, lower, upper
from riskbounds.core.validation import Array
from riskbounds.inference.boosting import options
from riskbounds.inference.boosting.atoms import KINDS
from riskbounds.report.results import Tabulated
from riskbounds.report.rounding import rounded_down, rounded_up
from riskbounds.report.tables import Table
from riskbounds.theory import frank_wolfe

# Covers the rounding of a box's widths, and of their sum or norm.
_ROUNDING = 2.0**-50


@dataclass(frozen=True, repr=False, kw_only=True)
class AtomCurvature(Tabulated):
    """`lower` ≤ C ≤ `upper`, rounded outwards. `upper` is None if C is infinite or past a float."""

    finite: bool
    lower: float | None
    upper: float | None
    reason: str

    def rate(self, iteration: int, *, initial_error: float, accuracy: float = 1.0) -> float:
        """A bound on KL(q_t‖p) − min KL after t steps, which is ∞ if `upper` is None.

        It assumes an oracle that finds the share `accuracy` of the duality gap at every step,
        which the oracle of `boost` cannot promise.
        """
        iteration = validation.integer("iteration", iteration, at_least=0)
        initial_error = validation.real("initial_error", initial_error, at_least=0)
        accuracy = validation.real("accuracy", accuracy, above=0, at_most=1)
        if self.upper is None:
            return math.inf
        rate = frank_wolfe.frank_wolfe_rate(BALLS, iteration, self.upper, initial_error, accuracy)
        return upper(rate)

    def tables(self) -> Sequence[Table]:
        ends = (rounded_down(self.lower), rounded_up(self.upper)) if self.finite else ("∞", "∞")
        return [Table("Curvature of KL", ("at least", "at most"), [ends], [self.reason])]


def atom_curvature(
    *, dim: int, box: Any, scale_range: tuple[float, float], atoms: str = "full"
) -> AtomCurvature:
    """Bound the curvature C of KL over mixtures of the atoms that `boost` has with these options.

    Bounded parameters are not enough. C lies between sup χ² and 2 sup χ² over pairs of atoms, so
    it is finite just if the widest atom is under √2 times the narrowest (Laplace: 2 times).

    Parameters
    ----------
    dim : int
        The dimension.
    box : (low, high)
        The limits of the atoms' means: numbers or vectors.
    scale_range : (low, high)
        The limits of their standard deviations.
    atoms : {"full", "diagonal", "laplace"}
        Their kind.

    Returns
    -------
    AtomCurvature
        Whether C is `finite`, its `lower` and `upper` bounds, and the `rate` that follows.

    Examples
    --------
    >>> from riskbounds.inference.boosting import atom_curvature
    >>> atom_curvature(dim=1, box=(-1, 1), scale_range=(1, 2)).finite
    False
    """
    dim, kind = validation.integer("dim", dim), validation.choice("atoms", atoms, KINDS)
    validation.within_limit("`dim`", dim, options.MAX_NUMBERS)
    (low, high), (least, most) = options.corners(box, dim), options.scale_ends(scale_range)
    squared_limit, limit = (4, "2") if kind == "laplace" else (2, "√2")
    ratio = f"The widest atom is {most / least:.6g} times the narrowest"
    if Fraction(most) ** 2 >= squared_limit * Fraction(least) ** 2:
        reason = f"{ratio}, not under {limit}: the curvature is infinite, and gives no rate."
        return AtomCurvature(finite=False, lower=None, upper=None, reason=reason)
    chi_squared = _laplace if kind == "laplace" else _gaussian
    attained, supremum = chi_squared(high - low, BALLS.number(least), BALLS.number(most))
    bound = upper(frank_wolfe.curvature_bound(BALLS, supremum))
    vast = "" if bound < math.inf else ", but too large for a float"
    return AtomCurvature(
        finite=True,
        lower=max(0.0, lower(attained)),
        upper=None if vast else bound,
        reason=f"{ratio}, under {limit}: the curvature is finite{vast}.",
    )


def _gaussian(widths: Array, least: Value, most: Value) -> tuple[Value, Value]:
    """χ² of one pair of atoms, and a bound on that of all pairs."""
    distance, dim = _around(math.hypot(*widths)), len(widths)
    extreme = frank_wolfe.gaussian_chi_squared(BALLS, distance, most * most, least * least, dim)
    return extreme, extreme


def _laplace(widths: Array, least: Value, most: Value) -> tuple[Value, Value]:
    root_two, dim = BALLS.sqrt(BALLS.number(2)), len(widths)
    scales = most / root_two, least / root_two
    each = frank_wolfe.laplace_chi_squared(BALLS, _around(widths.min()), *scales)
    bound = frank_wolfe.laplace_chi_squared_bound(BALLS, _around(math.fsum(widths)), *scales, dim)
    return BALLS.expm1(dim * BALLS.log1p(each)), bound


def _around(length: float) -> Value:
    return BALLS.between(length * (1 - _ROUNDING), length * (1 + _ROUNDING))
