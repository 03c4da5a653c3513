"""The bound for a posterior or for one fixed model, with every term that goes into it."""

import math
from dataclasses import dataclass

import numpy as np

from riskbounds.certificates.calculators import maurer_bound
from riskbounds.certificates.posterior import Weights, minimise_bound
from riskbounds.certificates.prior import Prior
from riskbounds.certificates.rows import CertifiedRows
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
class Guarantee:
    """A posterior, the candidate prior that it is measured from, and what follows."""

    posterior: Weights
    prior_deviation: float
    empirical_risk: float
    kl: float
    bound: float
    converged: bool


def best_guarantee(rows: CertifiedRows, delta: float) -> Guarantee:
    """Minimise the bound from each candidate prior, and keep the least."""
    prior, block = rows.prior, rows.first_block
    overhead = sum(entry.nats for entry in ledger(prior, len(block), 0.0, delta))
    widths = tracked(prior.deviations, "Fitting posteriors", total=len(prior.deviations))
    fits = [minimise_bound(block, prior.candidate(width), overhead) for width in widths]
    risks = rows.risks(*(fit.weights for fit in fits))
    guarantees = []
    for deviation, fit, risk in zip(prior.deviations, fits, risks, strict=True):
        kl = fit.weights.kl_from(prior.candidate(deviation))
        bound = bound_from(prior, risk, kl, len(rows), delta)
        guarantees.append(Guarantee(fit.weights, deviation, risk, kl, bound, fit.converged))
    return min(guarantees, key=lambda guarantee: guarantee.bound)


def point_guarantee(rows: CertifiedRows, delta: float) -> Guarantee:
    """The hold-out bound for the prior's centre, which is a posterior without spread."""
    centre, risk = rows.prior.centre, rows.centre_risk
    weights = Weights(centre, np.zeros_like(centre))
    return Guarantee(weights, 0.0, risk, 0.0, rows.holdout_bound(risk, delta), converged=True)


def confidence_entry(delta: float) -> LedgerEntry:
    """All that a fixed model pays for."""
    return LedgerEntry("the confidence, log(1/δ)", delta, -math.log(delta))


def bound_from(prior: Prior, risk: float, kl: float, n: int, delta: float) -> float:
    """The bound in the loss's own units, with every candidate prior paid for."""
    return maurer_bound(
        risk, kl, n, delta=delta, candidates=len(prior.deviations), loss_range=prior.loss.range
    )


def ledger(prior: Prior, n: int, kl: float, delta: float) -> tuple[LedgerEntry, ...]:
    """The terms of KL + log(2√n·J/δ). The shares of δ add up to δ."""
    return (
        LedgerEntry("the posterior, KL(q‖p)", 0.0, kl),
        confidence_entry(delta),
        LedgerEntry("Maurer's moment, log(2√n)", 0.0, math.log(4 * n) / 2),
        LedgerEntry(
            "the prior's deviation, log(candidates)",
            0.0,
            math.log(len(prior.deviations)),
            prior.deviations,
        ),
    )
