"""The curvature of KL over a bounded family of atoms, and the Frank–Wolfe rate that it gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from riskbounds.core import validation
from riskbounds.core.balls import BALLS, lower, upper
from riskbounds.inference.boosting import options
from riskbounds.inference.boosting.kinds import kind_named
from riskbounds.report.results import Tabulated
from riskbounds.report.rounding import rounded_down, rounded_up
from riskbounds.report.tables import Table
from riskbounds.theory import frank_wolfe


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
    dim, noise = validation.integer("dim", dim), kind_named("atoms", atoms).noise
    validation.within_limit("`dim`", dim, options.MAX_NUMBERS)
    (low, high), (least, most) = options.corners(box, dim), options.scale_ends(scale_range)
    squared_limit = noise.variance_ratio_limit
    root = math.isqrt(squared_limit)
    limit = str(root) if root * root == squared_limit else f"√{squared_limit}"
    ratio = f"The widest atom is {most / least:.6g} times the narrowest"
    if Fraction(most) ** 2 >= squared_limit * Fraction(least) ** 2:
        reason = f"{ratio}, not under {limit}: the curvature is infinite, and gives no rate."
        return AtomCurvature(finite=False, lower=None, upper=None, reason=reason)
    attained, supremum = noise.chi_squared(high - low, BALLS.number(least), BALLS.number(most))
    bound = upper(frank_wolfe.curvature_bound(BALLS, supremum))
    vast = "" if bound < math.inf else ", but too large for a float"
    return AtomCurvature(
        finite=True,
        lower=max(0.0, lower(attained)),
        upper=None if vast else bound,
        reason=f"{ratio}, under {limit}: the curvature is finite{vast}.",
    )
