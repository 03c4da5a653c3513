"""The predictors that can be certified: each one's bound, with every term that goes into it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from riskbounds.certificates.calculators import maurer_bound
from riskbounds.certificates.posterior import Weights, minimise_bound
from riskbounds.certificates.prior import LearnedPrior
from riskbounds.certificates.rows import CertifiedRows, MeanLoss
from riskbounds.core.balls import BALLS, precision, upper
from riskbounds.core.progress import tracked
from riskbounds.core.records import Record


@dataclass(frozen=True)
class LedgerEntry(Record):
    """One use of the certified rows: its share of δ, and the nats that it adds to n·kl."""

    item: str
    delta: float
    nats: float
    candidates: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class PosteriorPredictor:
    """Weights, and the deviation of the candidate prior that they are measured from."""

    weights: Weights
    prior_deviation: float
    converged: bool = True


@dataclass(frozen=True, eq=False)
class Guarantee:
    """What the certified rows show of a posterior."""

    posterior: PosteriorPredictor
    empirical: MeanLoss
    kl: float
    bound: float


class Predictor(ABC):
    """A way to predict with a posterior, and its theorem."""

    title: ClassVar[str]
    is_random: ClassVar[bool]

    @abstractmethod
    def fit(self, rows: CertifiedRows, delta: float) -> list[PosteriorPredictor]:
        """Posteriors, among which the bound may choose."""

    @abstractmethod
    def risks(self, rows: CertifiedRows, *posteriors: Weights) -> list[MeanLoss]:
        """Each one's empirical risk."""

    @abstractmethod
    def guarantee(
        self, rows: CertifiedRows, posterior: PosteriorPredictor, empirical: MeanLoss, delta: float
    ) -> Guarantee:
        """The bound for a posterior with this empirical risk."""

    @abstractmethod
    def ledger(
        self, prior: LearnedPrior, draws: int, kl: float, delta: float
    ) -> tuple[LedgerEntry, ...]:
        """The terms of the bound. The shares of δ add up to δ."""

    @abstractmethod
    def allows(self, prior: LearnedPrior, posterior: PosteriorPredictor) -> bool:
        """Whether the theorem covers this posterior."""

    def best_guarantee(self, rows: CertifiedRows, delta: float) -> Guarantee:
        fits = self.fit(rows, delta)
        risks = self.risks(rows, *(fit.weights for fit in fits))
        found = (self.guarantee(rows, *pair, delta) for pair in zip(fits, risks, strict=True))
        return min(found, key=lambda guarantee: guarantee.bound)


class Gibbs(Predictor):
    """Fresh weights for each row, under Maurer's PAC-Bayes bound."""

    title, is_random = "Gibbs", True

    def fit(self, rows: CertifiedRows, delta: float) -> list[PosteriorPredictor]:
        prior, block = rows.prior, rows.first_block
        overhead = sum(entry.nats for entry in self.ledger(prior, block.draws, 0.0, delta))
        widths = tracked(prior.deviations, "Fitting posteriors", total=len(prior.deviations))
        fits = {width: minimise_bound(block, prior.candidate(width), overhead) for width in widths}
        return [
            PosteriorPredictor(fit.weights, width, fit.converged) for width, fit in fits.items()
        ]

    def risks(self, rows: CertifiedRows, *posteriors: Weights) -> list[MeanLoss]:
        return rows.gibbs_risks(*posteriors)

    def guarantee(
        self, rows: CertifiedRows, posterior: PosteriorPredictor, empirical: MeanLoss, delta: float
    ) -> Guarantee:
        prior, (risk, n) = rows.prior, empirical
        kl = charged = posterior.weights.kl_from(prior.candidate(posterior.prior_deviation))
        if n < rows.split.draws:
            # Maurer's moment is that of all the draws, which the repeats may be too.
            with precision():
                charged = upper(BALLS.number(kl) + (BALLS.log(rows.split.draws) - BALLS.log(n)) / 2)
        bound = maurer_bound(
            risk,
            charged,
            n,
            delta=delta,
            candidates=len(prior.deviations),
            loss_range=prior.loss.range,
        )
        return Guarantee(posterior, empirical, kl, bound)

    def ledger(
        self, prior: LearnedPrior, draws: int, kl: float, delta: float
    ) -> tuple[LedgerEntry, ...]:
        choice = "the prior's deviation, log(candidates)"
        return (
            LedgerEntry("the posterior, KL(q‖p)", 0.0, kl),
            _confidence(delta),
            LedgerEntry("Maurer's moment, log(2√n)", 0.0, math.log(4 * draws) / 2),
            LedgerEntry(choice, 0.0, math.log(len(prior.deviations)), prior.deviations),
        )

    def allows(self, prior: LearnedPrior, posterior: PosteriorPredictor) -> bool:
        prior.candidate(posterior.prior_deviation)
        return bool(posterior.weights.deviation.min() > 0)


class PointPredictor(Predictor):
    """The prior's centre, as a posterior without spread, under a hold-out bound."""

    title, is_random = "point", False

    def fit(self, rows: CertifiedRows, delta: float) -> list[PosteriorPredictor]:
        return [
            PosteriorPredictor(Weights(rows.prior.centre, np.zeros_like(rows.prior.centre)), 0.0)
        ]

    def risks(self, rows: CertifiedRows, *posteriors: Weights) -> list[MeanLoss]:
        return [rows.centre_risk]

    def guarantee(
        self, rows: CertifiedRows, posterior: PosteriorPredictor, empirical: MeanLoss, delta: float
    ) -> Guarantee:
        return Guarantee(posterior, empirical, 0.0, rows.holdout_bound(empirical, delta))

    def ledger(
        self, prior: LearnedPrior, draws: int, kl: float, delta: float
    ) -> tuple[LedgerEntry, ...]:
        return (_confidence(delta),)

    def allows(self, prior: LearnedPrior, posterior: PosteriorPredictor) -> bool:
        weights = posterior.weights
        has_spread = posterior.prior_deviation or weights.deviation.any()
        return np.array_equal(weights.mean, prior.centre) and not has_spread


PREDICTORS: dict[str, Predictor] = {"gibbs": Gibbs(), "point": PointPredictor()}


def _confidence(delta: float) -> LedgerEntry:
    return LedgerEntry("the confidence, log(1/δ)", delta, -math.log(delta))
