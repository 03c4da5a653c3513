"""Set what the bounds rest on beside what a run sees: the loss's constants, the KL, and Ψ."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from riskbounds.core.records import Estimate, Record
from riskbounds.core.validation import Array
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.populations import Population
from riskbounds.models.quadrature import TOLERANCE
from riskbounds.report.typesetting import typeset
from riskbounds.simulation.confidence import student_limit
from riskbounds.theory.evaluation import BoundValue
from riskbounds.theory.gaussian import Prior
from riskbounds.theory.problem import Quantities

_PRIOR_DRAWS = 256
_CURVATURE_DRAWS = 32
_FEWEST_EFFECTIVE_DRAWS = 30
_CONFIRMATIONS = 16
_ROUNDING = 1e-6


@dataclass(frozen=True, kw_only=True)
class Assumption(Record):
    """A quantity that is `claimed` to be at most some number, and the most that was `seen`.

    It is the loss's own, unless it names a `bound` and an `n`.
    """

    name: str
    claimed: float
    seen: float
    holds: bool | None
    bound: str | None = None
    n: int | None = None
    reliable: bool = True

    @classmethod
    def observed(cls, name: str, claimed: float, seen: float, **place: Any) -> Self:
        """For a value that was really attained, so that one sight refutes the claim."""
        holds = not seen > claimed + _ROUNDING * (abs(claimed) + _ROUNDING)
        return cls(name=name, claimed=float(claimed), seen=float(seen), holds=holds, **place)

    def __str__(self) -> str:
        place = f" for {self.bound} at n = {self.n:,}" if self.bound else ""
        return f"{self.name}{place} should be at most {self.claimed:.4g}, but is {self.seen:.4g}"


@dataclass(frozen=True)
class PsiEstimate(Estimate):
    """Ψ(λ, n). It is not `reliable` if few draws carry it, and is then likely too low."""

    effective_draws: float
    reliable: bool


@dataclass(frozen=True, eq=False)
class PriorLosses:
    """The population's losses at draws from the prior: a row for each draw, and its risk.

    They are `flat` if the risk is the same at every draw.
    """

    population: Population
    prior: Prior
    points: Array
    losses: Array
    risks: Array
    chances: Array
    largest_hessian: float
    flat: bool

    @classmethod
    def of(cls, population: Population, prior: Prior, rng: np.random.Generator) -> Self:
        rows = population.probe(rng)
        points = rng.multivariate_normal(prior.full_mean, prior.covariance, _PRIOR_DRAWS)
        with np.errstate(all="ignore"):
            at_points = (rows.row_losses(Gaussians.points(w[None]))[0] for w in points)
            losses = np.fromiter(at_points, (float, rows.weights.shape[1:]), len(points))
            hessian = rows.top_curvature(np.vstack([population.best, points[:_CURVATURE_DRAWS]]))
            risks = losses @ rows.weights[0]
            flat = bool(np.ptp(risks) < 10 * TOLERANCE)
        return cls(population, prior, points, losses, risks, rows.weights[0], hessian, flat)

    def constants(self, given: Quantities[Any]) -> list[Assumption]:
        """The loss's constants, each beside the largest value at these points."""
        loss, distances = given.loss, np.linalg.norm(np.diff(self.points, axis=0), axis=1)
        with np.errstate(all="ignore"):
            changes = [np.abs(one - other).max() for one, other in itertools.pairwise(self.losses)]
            error = 10 * TOLERANCE + 1e-13 * np.abs(self.losses).max()
            slopes = np.array(changes) - error
            seen: list[tuple[str, Any, Any]] = [
                (typeset("the curvature $B_H$"), loss.hessian, self.largest_hessian),
                ("the printed curvature", given.printed_hessian, self.largest_hessian),
                (typeset("the range $u$"), loss.loss_range, np.ptp(self.losses) - error),
                (typeset("the slope $ρ$"), loss.convex_lipschitz, np.max(slopes / distances)),
            ]
        return [Assumption.observed(*each) for each in seen if each[1] is not None]

    def of_bound(
        self, bound: BoundValue, fits: Array, error_rate: float, rng: np.random.Generator
    ) -> tuple[list[Assumption], PsiEstimate | None]:
        """The bound's own assumptions, and Ψ. A mixture's KL, being an estimate, is left out."""
        place: dict[str, Any] = {"bound": bound.name, "n": bound.n}
        found = []
        singles = fits["atoms"] == 1
        if "kl_bound" in bound.constants and singles.any():
            largest = fits["kl"][singles].max()
            found.append(
                Assumption.observed("the KL", bound.constants["kl_bound"], largest, **place)
            )
        psi = None
        if {"psi", "lambda"} <= bound.constants.keys():
            psi = self.psi(bound.constants["lambda"], bound.n)
            first = Assumption.observed(
                "Ψ", bound.constants["psi"], psi.value, reliable=psi.reliable, **place
            )
            found.append(first if first.holds else self._confirmed(first, bound, error_rate, rng))
        return found, psi

    def _confirmed(
        self, first: Assumption, bound: BoundValue, error_rate: float, rng: np.random.Generator
    ) -> Assumption:
        """Ψ is an estimate, so fresh draws decide. Each is the log of a mean, so it runs low."""
        fresh = (self.of(self.population, self.prior, rng) for _ in range(_CONFIRMATIONS))
        values = np.array([each.psi(bound.constants["lambda"], bound.n).value for each in fresh])
        by_markov = values.mean() + math.log(error_rate / 2) / len(values)
        limit = max(by_markov, student_limit(values, error_rate / 2))
        again = Assumption.observed(first.name, first.claimed, values.mean())
        refuted = not Assumption.observed(first.name, first.claimed, limit).holds
        return replace(first, seen=again.seen, holds=False if refuted else again.holds or None)

    def psi(self, lambda_: float, n: int) -> PsiEstimate:
        """Given w the rows are independent, so only the average over the prior is sampled."""
        with np.errstate(all="ignore"):
            peaks = self.risks - self.losses.min(axis=1)
            tilts = (np.exp(lambda_ / n * (row.min() - row)) for row in self.losses)
            exponents = lambda_ * peaks + n * np.log([tilt @ self.chances for tilt in tilts])
            shares = np.exp(exponents - exponents.max())
            mean, effective = Estimate.of_mean(shares), shares.sum() ** 2 / np.sum(shares**2)
        return PsiEstimate(
            float(exponents.max() + math.log(mean.value)),
            mean.stderr / mean.value,
            float(effective),
            bool(effective >= _FEWEST_EFFECTIVE_DRAWS),
        )
