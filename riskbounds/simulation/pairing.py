"""Which algorithm each bound speaks of."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from riskbounds.guarantees.bounds import all_bounds
from riskbounds.simulation.algorithms import Algorithm, Surrogate
from riskbounds.simulation.scenarios import Scenario
from riskbounds.theory.bounds.record import Bound, Method, refused
from riskbounds.theory.evaluation import BoundValue

Pairs: TypeAlias = Sequence[tuple[BoundValue, Algorithm | None]]


def paired(scenario: Scenario, asked: Mapping[int, Algorithm]) -> Pairs:
    """Each bound at each n, with the algorithm that it covers; None where it doesn't apply."""
    setup, rows, kind = scenario.setup, scenario.population.exact, next(iter(asked.values()))
    bounds, others = covering(setup.bounds, kind), []
    if any(kind.method not in b.covers and not b.why_not(setup.problem) for b in bounds):
        # The surrogate's bound needs |y| bounded, and then the population is finite.
        assert rows is not None
        others.append(Surrogate.on(rows, setup.problem.family))
    covers = {bound.name: bound.covers for bound in bounds}

    def algorithm(value: BoundValue) -> Algorithm | None:
        covered = (each for each in (asked[value.n], *others) if each.method in covers[value.name])
        return next(covered).for_bound(value.constants) if value.applies else None

    return [(value, algorithm(value)) for value in all_bounds(bounds, setup.problem, [*asked])]


def covering(bounds: Sequence[Bound], asked: Algorithm) -> list[Bound]:
    """The bounds to report on. Beside VI, the surrogate is run too."""
    if asked.method is Method.USERS_FIT:
        reason = "it covers our algorithm, and not your `fit`"
        return [refused(b, reason) if b.proven else b for b in bounds]
    return [b for b in bounds if asked.method in b.covers or asked.method is Method.VI]
