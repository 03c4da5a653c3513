"""What a run's outcomes show: each algorithm's figures, and each bound's verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase
from typing import Self, TypeAlias

import numpy as np

from riskbounds.core.records import Estimate
from riskbounds.simulation.algorithms import Algorithm
from riskbounds.simulation.assumptions import Assumption, PriorLosses
from riskbounds.simulation.best_fit import prediction
from riskbounds.simulation.outcomes import Outcomes
from riskbounds.simulation.pairing import Pairs
from riskbounds.simulation.scenarios import Scenario
from riskbounds.simulation.verdicts import CheckedBound, Measured, judged
from riskbounds.theory.bounds.record import Method
from riskbounds.theory.problem import Problem

_FLAT = (
    "Warning: the risk is the same for every w drawn from the prior, so this check tests nothing. "
    "A smoothed loss is flat where the targets lie far from all scores: rescale them."
)

Results: TypeAlias = dict[int, dict[Algorithm, Outcomes]]


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What a run has shown."""

    measured: tuple[Measured, ...]
    bounds: tuple[CheckedBound, ...]
    assumptions: tuple[Assumption, ...]
    largest_hessian: float
    notes: tuple[str, ...]
    outcomes: dict[str, Outcomes]
    """Those behind each of `measured`, by its id."""
    problem: Problem
    """With what the population has shown."""

    @classmethod
    def of(
        cls,
        scenario: Scenario,
        pairs: Pairs,
        results: Results,
        rng: np.random.Generator,
        *,
        error_rate: float,
        error_rate_a_look: float,
    ) -> Self:
        problem = scenario.setup.problem
        losses = PriorLosses.of(scenario.population, problem.prior, rng)
        assumptions = losses.constants(problem.floats)
        of_loss = tuple(assumptions)
        measured = {n: _measured(scenario, n, outcomes) for n, outcomes in results.items()}
        checked = []
        for bound, algorithm in pairs:
            if algorithm is None:
                checked.append(CheckedBound(**vars(bound)))
                continue
            fits = results[bound.n][algorithm].fits
            own, psi = losses.of_bound(bound, fits, error_rate, rng)
            assumptions += own
            verdict = replace(
                judged(bound, results[bound.n][algorithm], error_rate_a_look),
                measured_id=measured[bound.n][algorithm].id,
                measured_psi=psi,
            )
            checked.append(_resting_on(verdict, (*own, *of_loss) if bound.proven else own))

        return cls(
            measured=tuple(
                {fit.id: fit for n in measured for fit in measured[n].values()}.values()
            ),
            bounds=tuple(checked),
            outcomes={
                fit.id: results[n][each] for n in measured for each, fit in measured[n].items()
            },
            problem=problem,
            assumptions=tuple(assumptions),
            largest_hessian=losses.largest_hessian,
            notes=scenario.population.notes + scenario.notes + (_FLAT,) * losses.flat,
        )


def _measured(
    scenario: Scenario, n: int, results: Mapping[Algorithm, Outcomes]
) -> dict[Algorithm, Measured]:
    """Algorithms whose fits are all the same share one record."""
    groups: dict[bytes, list[Algorithm]] = {}
    for algorithm, outcomes in results.items():
        groups.setdefault(outcomes.fits.tobytes(), []).append(algorithm)
    records: dict[Algorithm, Measured] = {}
    for letter, group in zip(ascii_lowercase, groups.values(), strict=False):
        last, outcomes = group[-1], results[group[-1]]
        name = letter if last.method in (Method.VI, Method.BOOSTING) else last.name
        examined = scenario.setup.problem.is_convex or group[0].proves
        record = Measured.of(
            outcomes,
            id=f"{n}-{name}",
            n=n,
            posterior=last.name,
            floor=last.floor,
            examined=examined,
        )
        if last.method is Method.VI:
            predicted = prediction(scenario.setup.problem, scenario.population, n, last.floor)
            record = replace(record, predicted=predicted)
        if last.method is Method.USERS_FIT:
            gain = outcomes.mean("gain")
            record = replace(record, suboptimality=Estimate(-gain.value, gain.stderr))
        records |= dict.fromkeys(group, record)
    return records


def _resting_on(bound: CheckedBound, assumptions: Sequence[Assumption]) -> CheckedBound:
    """A bound does not hold beside an assumption of its own that is refuted, or in doubt."""
    if refuted := [each for each in assumptions if each.holds is False]:
        return replace(bound, holds=False, refuted=str(refuted[0]))
    doubtful = bound.holds and any(each.holds is None for each in assumptions)
    return replace(bound, holds=None) if doubtful else bound
