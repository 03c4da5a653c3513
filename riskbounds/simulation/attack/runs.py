"""One run of CMA-ES on one parametrisation, taken a few generations at a time."""

import math
from typing import NamedTuple

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.simulation.attack.evolution import GENERATION, evolved, shortened, started
from riskbounds.simulation.attack.objective import Candidate, Excess
from riskbounds.simulation.attack.parametrisations import Free, Parametrisation

_STEP, _SETBACK = 0.12, 0.02
# A population with more points, or no symmetry, must be this much worse to be preferred.
_WORTH_A_POINT, _WORTH_A_SYMMETRY = 0.001, 0.015


class Run(NamedTuple):
    """One run of CMA-ES, with the score of its mean. It has no `state` until it has a start."""

    parametrisation: Parametrisation
    state: Array | None = None
    score: float = -math.inf


class Task(NamedTuple):
    """So many more candidates for a run. Runs are scored on the samples of one `common` seed."""

    run: Run
    candidates: int
    replicates: int
    scoring: int
    seed: int
    common: int


def advance(excess: Excess, task: Task) -> Array:
    """A row that holds the run's score, and under it the run's state."""
    rng, (kind, before, _) = np.random.default_rng(task.seed), task.run

    def values(trials: Array) -> Array:
        # Each generation has samples of its own, so the search cannot adapt to their noise.
        candidates = excess.candidates([kind(trial) for trial in trials])
        return excess(candidates, task.replicates, int(rng.integers(2**62)))

    if before is None:
        trials = np.array([kind.random(rng) for _ in range(task.candidates)])
        states = [started(each, _STEP) for each in trials[np.argsort(-values(trials))[:2]]]
    else:
        after = before
        for _ in range(task.candidates // GENERATION):
            after = evolved(after, values, rng)
        # Long steps can lose a narrow peak. The run then goes back, and takes shorter ones.
        states = [after, shortened(before)]
    candidates = excess.candidates([kind(state[0]) for state in states])
    scores = excess(candidates, task.scoring, task.common)
    chosen = int(leads(scores[-1], scores[0], 0 if before is None else _SETBACK))
    price = _WORTH_A_POINT * len(candidates[0].rows) + _WORTH_A_SYMMETRY * isinstance(kind, Free)
    score = scores[chosen] - abs(scores[chosen]) * min(price, 0.05)
    return np.vstack([np.full(kind.size, score), states[chosen]])


def candidate_of(excess: Excess, run: Run) -> Candidate:
    assert run.state is not None
    return excess.candidates([run.parametrisation(run.state[0])])[0]


def leads(score: float, other: float, margin: float) -> bool:
    """Whether it is higher by this share of the other, which may be negative."""
    return score > (other + margin * abs(other) if math.isfinite(other) else other)
