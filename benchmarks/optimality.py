"""How many fits are proved to be global optima, and the proof's cost beside the search's."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.timing import timed
from riskbounds.guarantees.setup import Setup
from riskbounds.models.rows import Rows
from riskbounds.simulation.algorithms import VariationalInference
from riskbounds.simulation.measuring import RESTARTS
from riskbounds.simulation.replicates import Study
from riskbounds.simulation.scenarios import Scenario

_WELLS = Rows(
    np.tile(np.eye(4, 5), (2, 1)), np.repeat([2.35, -2.35], 4), np.repeat([1.015, 0.985], 4) / 8
)


def proofs() -> Iterator[str]:
    for model in ("logistic", "gaussian", "square", "sparse-gp"):
        yield _proved(model, 100, 100)
        yield _proved(model, 10_000, 4)
    yield _proved("logistic", 1000, 20, dim=50)
    yield _proved("gaussian", 300, 20, dim=10)
    yield _proved("sparse-gp", 300, 20, algorithm="2D")
    yield _proved("gaussian", 10_000, 500, _WELLS)


def _proved(model: str, n: int, count: int, rows: Rows | None = None, **options: Any) -> str:
    setup, rng = Setup.of(model, options, rows, measured=True), np.random.default_rng(0)
    scenario = Scenario.from_rows(setup, rows) if rows else Scenario.simulated(setup, rng)
    study, generators = Study.of(setup.problem, scenario.population, 0), rng.spawn(count)
    batch = study.batch(scenario.population.draw(n, generators), n, generators)
    search = VariationalInference(restarts=RESTARTS)
    alone = timed(lambda: search.fit(batch, None))
    both = timed(lambda: replace(search, proved_floors=0).fit(batch, None))
    return (
        f"{model} {options or ''}{'on tied wells' * bool(rows)}, n = {n:,}: "
        f"{both.result.optimal.sum()} of {count} proved, in {both.processor_seconds / count:.2g} s "
        f"a fit; {both.processor_seconds / alone.processor_seconds:.1f} times the search alone"
    )
