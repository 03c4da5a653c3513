"""Is the guarantee true, and how loose is it, when VI is really run?"""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike
from riskbounds.core.records import plain
from riskbounds.core.validation import Array, Seed
from riskbounds.guarantees.bounds import all_bounds, loss_constants
from riskbounds.guarantees.sample_sizes import least_n
from riskbounds.guarantees.sizes import sample_sizes
from riskbounds.inference.surrogate import minimise_surrogate
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.likelihood import Likelihood
from riskbounds.models.model import build_model
from riskbounds.simulation import scenarios
from riskbounds.simulation.ingredients import PriorLosses
from riskbounds.simulation.posteriors import as_surrogate
from riskbounds.simulation.replicates import Algorithm, Study
from riskbounds.simulation.report import CheckReport
from riskbounds.simulation.scenarios import Scenario
from riskbounds.simulation.verdicts import CheckedBound, Measured, judged
from riskbounds.simulation.workers import Workers
from riskbounds.tables.dataset import READING_OPTIONS
from riskbounds.theory.bounds import BOUNDS
from riskbounds.theory.evaluation import BoundValue

MAX_CHECKED_N = 10**9
MAX_FITS = 10**7
_FLAT = (
    "Warning: the risk is the same for every w drawn from the prior, so this check tests nothing. "
    "A smoothed loss is flat where the targets lie far from all scores: rescale them."
)
_FOR_MIXTURES = ("sharp", "fast")


def check(
    model: str | Likelihood | None = None,
    *,
    n: Any = None,
    excess: float | None = None,
    replicates: int = 100,
    seed: int = 0,
    rng: Seed = None,
    data: Any = None,
    posterior: str = "gaussian",
    components: int = 3,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: PathLike | None = None,
    progress: bool = False,
    **options: Any,
) -> CheckReport:
    """Run VI on replicated samples of each size, and set its excess risk beside the bounds.

    `model`, `n` and the options are those of `bound`, with those that say how to read `data`: a
    path, a DataFrame or a pair (X, y) whose rows are the population. With `excess`, the report
    also gives the least n that guarantees it. A `seed` gives the same numbers whatever `jobs`,
    `scheduler` and `cache` are; `rng` sets it from a number or a Generator.
    """
    sizes = sample_sizes(n, per_decade=1, at_most=MAX_CHECKED_N)
    boosting = validation.choice("posterior", posterior, ("gaussian", "boosted")) == "boosted"
    run: dict[str, Any] = {
        "seed": validation.whole_seed(seed, rng),
        "posterior": "boosted" if boosting else "gaussian",
    }
    if boosting:
        run["components"] = validation.integer("components", components, at_least=2, at_most=100)
    replicates = validation.integer("replicates", replicates, at_least=2)
    validation.within_limit("`replicates` × sample sizes", replicates * len(sizes), MAX_FITS)
    excess = None if excess is None else validation.positive("excess", excess)
    reading = {name: options.pop(name, None) for name in READING_OPTIONS}
    reading = {name: value for name, value in reading.items() if value is not None}

    with Workers.opened(jobs=jobs, scheduler=scheduler, cache=cache, progress=progress) as pool:
        generator = np.random.default_rng(run["seed"])
        scenario = _scenario(model, options, data, reading, generator)
        bounds = _bounds(scenario, sizes, boosting)
        study = _study(scenario, bounds, run)
        algorithms = {size: _algorithms(study, bounds, size) for size in sizes}
        chunks = [c for size in sizes for c in study.chunks(size, replicates, algorithms[size])]
        setting = scenario.model.full_setting() | run | _data_setting(data, reading)
        key = None if cache is None else (setting, _probe(study))
        outcomes = dict(zip(chunks, pool.map(study.run, chunks, "Fitting", key=key), strict=True))
        losses = PriorLosses.of(study.population, study.prior, generator)

    measured: list[Measured] = []
    checked: list[CheckedBound] = []
    for size in sizes:
        at_size = np.hstack([outcomes[chunk] for chunk in chunks if chunk.n == size])
        rows = dict(zip(algorithms[size], at_size, strict=True))
        fits = _measured(rows, size, run["posterior"])
        measured += {fit.id: fit for fit in fits.values()}.values()
        checked += [_checked(bound, rows, fits, losses) for bound in bounds if bound.n == size]
    problem, built = scenario.problem, scenario.model
    names = _FOR_MIXTURES if boosting else built.bound_names
    return CheckReport(
        constants=loss_constants(problem),
        bounds=tuple(checked),
        notes=scenario.notes + built.remarks(options) + (_FLAT,) * losses.flat,
        measured=tuple(measured),
        largest_hessian=losses.largest_hessian,
        samples=tuple(least_n(BOUNDS[name], problem, excess) for name in names) if excess else (),
        setting=setting | {"n": sizes, "replicates": replicates, "excess": excess},
    )


def _scenario(
    model: str | Likelihood | None,
    options: Mapping[str, Any],
    data: Any,
    reading: Mapping[str, Any],
    rng: np.random.Generator,
) -> Scenario:
    if data is not None:
        return scenarios.from_table(model, options, data, reading, rng)
    if reading:
        raise InputError(f"`{next(iter(reading))}` says how to read a table, so it needs `data`.")
    return scenarios.simulated(build_model(model, options), rng)


def _data_setting(data: Any, reading: Mapping[str, Any]) -> dict[str, Any]:
    named = data is None or isinstance(data, str | os.PathLike)
    return {"data": plain(data) if named else "a table in memory", **plain(reading)}


def _bounds(scenario: Scenario, sizes: Sequence[int], boosting: bool) -> Sequence[BoundValue]:
    if boosting and scenario.model.algorithm == "2D":
        raise InputError("`posterior` boosted needs a loss that is an average over q, unlike 2D's.")
    bounds = all_bounds(scenario.model, scenario.problem, sizes)
    return [bound for bound in bounds if not boosting or bound.name in _FOR_MIXTURES]


def _study(scenario: Scenario, bounds: Sequence[BoundValue], run: Mapping[str, Any]) -> Study:
    problem, population, least = scenario.problem, scenario.population, None
    if any(bound.applies and _algorithm(bound).surrogate for bound in bounds):
        # The bound needs |y| bounded, so the population is finite and `test` is all of it.
        rows = as_surrogate(population.test(np.random.default_rng(0)))
        least = float(rows.value(minimise_surrogate(rows, problem.family, 1e-7).q)[0])
    return Study(
        population=population,
        prior=problem.prior,
        family=problem.family,
        eta=problem.eta,
        algorithm=scenario.model.algorithm,
        components=run.get("components", 1),
        least_surrogate_risk=least,
        seed=run["seed"],
    )


def _algorithm(bound: BoundValue) -> Algorithm:
    chosen = bound.constants
    return Algorithm(bound.name == "surrogate", chosen["min_variance"], chosen.get("epsilon", 0.0))


def _algorithms(study: Study, bounds: Sequence[BoundValue], n: int) -> list[Algorithm]:
    """Those of the bounds that apply; and VI with the user's floor, if none speaks of VI."""
    wanted = {_algorithm(bound) for bound in bounds if bound.n == n and bound.applies}
    if all(algorithm.surrogate for algorithm in wanted):
        wanted.add(Algorithm(False, study.family.min_variance, 0.0))
    return sorted(wanted)


def _probe(study: Study) -> list[Array]:
    """Losses that stand for what no option shows: a file's contents, or a likelihood's code."""
    rng, population = np.random.default_rng(0), study.population
    points = Gaussians.points(population.best + rng.standard_normal((2, study.prior.dim)))
    samples = (population.test(rng), population.draw(64, [rng]))
    return [rows.row_losses(points) * rows.weights for rows in samples]


def _measured(rows: Mapping[Algorithm, Array], n: int, posterior: str) -> dict[Algorithm, Measured]:
    """Algorithms whose fits are all the same share one record."""
    groups: dict[bytes, list[Algorithm]] = {}
    for algorithm, outcomes in rows.items():
        groups.setdefault(outcomes.tobytes(), []).append(algorithm)
    fits: dict[Algorithm, Measured] = {}
    for index, group in enumerate(groups.values()):
        last = group[-1]
        name = "surrogate" if last.surrogate else "abcdef"[index]
        kind = "surrogate" if last.surrogate else posterior
        record = Measured.of(
            rows[last], id=f"{n}-{name}", n=n, posterior=kind, min_variance=last.floor
        )
        fits |= dict.fromkeys(group, record)
    return fits


def _checked(
    bound: BoundValue,
    rows: Mapping[Algorithm, Array],
    fits: Mapping[Algorithm, Measured],
    losses: PriorLosses,
) -> CheckedBound:
    if not bound.applies:
        return CheckedBound(**vars(bound))
    psi = losses.psi(bound.constants["lambda"], bound.n) if "psi" in bound.constants else None
    return judged(bound, rows[_algorithm(bound)], fits[_algorithm(bound)].id, psi)
