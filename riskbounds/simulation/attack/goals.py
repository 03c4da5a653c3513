"""What an attack aims at for one n, and how near a population has come."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from riskbounds.guarantees import summaries
from riskbounds.guarantees.bounds import all_bounds
from riskbounds.guarantees.setup import Setup
from riskbounds.simulation.algorithms import Algorithm
from riskbounds.simulation.findings import Findings
from riskbounds.simulation.gaps import Posed
from riskbounds.simulation.outcomes import Outcomes
from riskbounds.simulation.pairing import covering
from riskbounds.theory.bounds.record import CONFIDENCE
from riskbounds.theory.evaluation import BoundValue
from riskbounds.theory.premises import DATA_OPTIONS
from riskbounds.theory.psi_rules import PSI


class Statistic(NamedTuple):
    """The excess of this risk: its mean, or its quantile at this `confidence`.

    With `posed`, that relation's gap stands in the place of the excess.
    """

    risk: str
    confidence: float | None
    posed: Posed | None = None


@dataclass(frozen=True)
class AttackGoal:
    """A statistic, the least that a user has `claimed` of it, and our best bound on it."""

    statistic: Statistic
    claimed: float | None
    upper: BoundValue | None

    @classmethod
    def all_of(cls, setup: Setup, algorithm: Algorithm, n: int, well_specified: bool) -> list[Self]:
        """One for each kind of claim. With no claim, one for the risk that VI minimises."""
        problem, claims = setup.problem, dict[Statistic, float]()
        for claim in all_bounds([each for each in setup.bounds if not each.proven], problem, [n]):
            if claim.value is not None:
                statistic = Statistic(claim.risk, claim.confidence, Posed.of(claim))
                claims[statistic] = min(claim.value, claims.get(statistic, claim.value))
        risk = "bayes" if problem.criterion.pools_weights else "gibbs"
        return [
            cls(each, claims.get(each), _upper(setup, algorithm, n, each, well_specified))
            for each in claims or [Statistic(risk, problem.options[CONFIDENCE])]
        ]

    @property
    def floor(self) -> float:
        """The b_V of the algorithm that our bound covers."""
        return float(self.upper.constants.get("min_variance", 0)) if self.upper else 0.0

    def outcomes(self, findings: Findings) -> Outcomes:
        """Those of the algorithm that our bound covers."""
        served = {bound.name: bound.measured_id for bound in findings.bounds}
        name = served.get(self.upper.name) if self.upper else None
        return findings.outcomes[name or findings.measured[0].id]

    def found(self, findings: Findings) -> float:
        return self.outcomes(findings).statistic(*self.statistic[:2])

    def nearness(self, findings: Findings) -> tuple[float, float]:
        """How far the claim is passed, from −1 to 1; and to break ties, the value found."""
        if posed := self.statistic.posed:
            said = (posed.text, self.statistic.confidence)
            gaps = (b.excess for b in findings.bounds if (b.relation, b.confidence) == said)
            gap = next((each for each in gaps if each is not None), -np.inf)
            return np.sign(gap), gap
        value, claimed = self.found(findings), self.claimed or 0.0
        return (value - claimed) / (abs(value) + abs(claimed) or 1), value


def _upper(
    setup: Setup, algorithm: Algorithm, n: int, statistic: Statistic, well_specified: bool
) -> BoundValue | None:
    """Our best bound from the options alone, which covers every population searched."""
    unassumed: dict[str, float | None] = dict.fromkeys((*DATA_OPTIONS, PSI))
    unassumed[CONFIDENCE] = statistic.confidence
    setup = setup.knowing(unassumed, from_model=well_specified)
    values = all_bounds(covering(setup.bounds, algorithm), setup.problem, [n])
    on_risk = (value for value in values if value.risk in ("gibbs", statistic.risk))
    general, conditional = summaries.least(on_risk, statistic.confidence, lambda each: each.value)
    return conditional or general if well_specified else general
