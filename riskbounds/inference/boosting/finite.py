"""Frank–Wolfe on finitely many atoms and outcomes, where the oracle and the error are exact."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.floats import FLOATS
from riskbounds.core.validation import Array
from riskbounds.inference.boosting.options import MAX_ATOMS
from riskbounds.inference.boosting.weights import PLAIN_VARIANTS, FiniteProblem
from riskbounds.report.results import Tabulated
from riskbounds.report.tables import Table
from riskbounds.theory.frank_wolfe import curvature_bound, frank_wolfe_rate

MAX_ITERATIONS = 10**4
MAX_WORK = 10**9


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class FiniteRun(Tabulated):
    """KL(q_t‖p) − min KL for t = 0, 1, …, beside its two bounds, all in floating point.

    `curvature` is 2 max χ² over pairs of atoms. It and `rates` are None if that is infinite.
    """

    variant: str
    accuracy: float
    curvature: float | None
    errors: Array
    gaps: Array
    rates: Array | None
    weights: Array

    def tables(self) -> Sequence[Table]:
        last = len(self.errors) - 1
        rows = [
            (
                str(step),
                f"{self.errors[step]:.3g}",
                f"{self.gaps[step]:.3g}",
                "∞" if self.rates is None else f"{self.rates[step]:.3g}",
            )
            for step in sorted({0, last, *(10**power for power in range(len(str(last))))})
        ]
        notes = ["The curvature is infinite: some atom has mass where another has none."]
        title = f"Frank–Wolfe on {len(self.weights)} atoms, {self.variant} variant"
        columns = ("step", "error", "duality gap", "rate")
        return [Table(title, columns, rows, notes if self.rates is None else ())]


def finite_frank_wolfe(
    atoms: Any, target: Any, *, variant: str = "fixed", iterations: int = 100, accuracy: float = 1.0
) -> FiniteRun:
    """Minimise KL(q‖target) over mixtures of the rows of `atoms`, starting from the first row.

    Parameters
    ----------
    atoms : array_like, shape (k, m)
        Each row holds masses on the same m outcomes, and is normalised here.
    target : array_like, shape (m,)
        Positive masses, also normalised here.
    variant : {"fixed", "line-search", "corrective"}
        How the weights are updated.
    iterations : int
        The number of steps.
    accuracy : float
        The oracle returns the worst atom that still finds this share of the duality gap.

    Returns
    -------
    FiniteRun
        The `errors`, duality `gaps` and `rates` at each step, and the last `weights`.

    Examples
    --------
    >>> from riskbounds.inference.boosting import finite_frank_wolfe
    >>> run = finite_frank_wolfe([[3, 2], [2, 3]], [1, 1.2])
    >>> print((run.errors <= run.rates).all())
    True
    """
    problem, variant = (
        _problem(atoms, target),
        validation.choice("variant", variant, PLAIN_VARIANTS),
    )
    iterations = validation.integer("iterations", iterations, at_most=MAX_ITERATIONS)
    accuracy = validation.real("accuracy", accuracy, above=0, at_most=1)
    work = iterations * problem.masses.size
    validation.within_limit("`iterations` × the size of `atoms`", work, MAX_WORK)

    weights, seen = np.eye(len(problem.masses))[0], [0]
    values, gaps = [problem.divergence(weights)], [_descents(problem, weights).max()]
    for iteration in range(iterations):
        descents = _descents(problem, weights)
        atom = int(np.where(descents >= accuracy * descents.max(), descents, np.inf).argmin())
        seen += [] if atom in seen else [atom]
        among = FiniteProblem(problem.masses[seen], problem.log_target)
        weights[seen] = among.step(variant, weights[seen], seen.index(atom), iteration, accuracy)
        values.append(problem.divergence(weights))
        gaps.append(_descents(problem, weights).max())

    best = problem.corrected(weights)
    errors = np.array(values) - min(problem.divergence(best), *values)
    curvature, steps = _curvature(problem.masses), FLOATS.number(np.arange(iterations + 1))
    rates = None
    if curvature is not None:
        rates = np.asarray(frank_wolfe_rate(FLOATS, steps, curvature, errors[0], accuracy))
    return FiniteRun(
        variant=variant,
        accuracy=accuracy,
        curvature=curvature,
        errors=errors,
        gaps=np.array(gaps),
        rates=rates,
        weights=weights,
    )


def _problem(atoms: Any, target: Any) -> FiniteProblem:
    masses = validation.array("atoms", atoms, ndim=(2,))
    wanted = validation.array("target", target, ndim=(1,))
    validation.within_limit("The number of `atoms`", len(masses), MAX_ATOMS)
    if masses.shape[1] != len(wanted):
        raise InputError(
            f"`atoms` must have a column for each of the {len(wanted)} outcomes of `target`, "
            f"got shape {masses.shape}."
        )
    if masses.min() < 0 or not masses.any(axis=1).all():
        validation.refuse("atoms", atoms, "rows of masses ≥ 0, none of them all zero")
    if wanted.min() <= 0:
        validation.refuse("target", target, "masses > 0")
    masses = masses / masses.max(axis=1, keepdims=True)
    logs = np.log(wanted)
    return FiniteProblem(
        masses / masses.sum(axis=1, keepdims=True), logs - np.logaddexp.reduce(logs)
    )


def _descents(problem: FiniteProblem, weights: Array) -> Array:
    """⟨q − s, log(q/p)⟩ for each atom s. The largest is the duality gap, and is never negative."""
    slopes = problem.gradient(weights)
    return np.asarray(max(weights @ slopes, slopes.min()) - slopes)


def _curvature(masses: Array) -> float | None:
    masses = masses[:, masses.any(axis=0)]
    with np.errstate(all="ignore"):
        chi_squared = np.max([((masses - base) ** 2 / base).sum(axis=1) for base in masses])
    return float(curvature_bound(FLOATS, chi_squared)) if np.isfinite(chi_squared) else None
