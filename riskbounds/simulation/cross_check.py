"""Is the guarantee true, and how loose is it, when VI is really run?"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike
from riskbounds.core.records import plain
from riskbounds.core.validation import Seed
from riskbounds.guarantees.bounds import all_bounds
from riskbounds.guarantees.sample_sizes import least_n
from riskbounds.guarantees.setup import Setup
from riskbounds.guarantees.sizes import sample_sizes
from riskbounds.guarantees.summaries import by_name
from riskbounds.guarantees.sweeps import sweepable
from riskbounds.models.catalogue import ModelSource
from riskbounds.models.rows import Rows
from riskbounds.simulation.algorithms import Algorithm, Boosting, VariationalInference
from riskbounds.simulation.eta_rule import EtaRule
from riskbounds.simulation.given_populations import GivenPopulations
from riskbounds.simulation.measuring import Measurement
from riskbounds.simulation.pairing import covering
from riskbounds.simulation.report import LEVEL, CheckReport
from riskbounds.simulation.scenarios import Scenario, allowed_rows
from riskbounds.simulation.users_fit import UsersFit
from riskbounds.simulation.workers import Workers
from riskbounds.tables.dataset import READING_OPTIONS
from riskbounds.theory.premises import DATA_OPTIONS
from riskbounds.theory.problem import TARGET_BOUND

MAX_CHECKED_N = 10**9
MAX_FITS = 10**7
_REPLICATES = 100


def _check_size(runs: Sequence[Mapping[str, Any]]) -> None:
    """The limit on fits is for all the points of a sweep together."""
    fits = 0
    for run in runs:
        replicates = validation.integer(
            "replicates", run.get("replicates", _REPLICATES), at_least=2
        )
        fits += replicates * len(_sizes(run.get("n"), run.get("population")))
    what = "`replicates` × sample sizes" + " × points in `sweep`" * (len(runs) > 1)
    validation.within_limit(what, fits, MAX_FITS)


def _sizes(n: Any, population: Any) -> list[int]:
    """By default, those of the attack that found the population."""
    if n is None and population is not None:
        n = GivenPopulations.of(population).sizes or None
    return sample_sizes(n, per_decade=1, at_most=MAX_CHECKED_N)


@sweepable(_check_size)
def check(
    model: ModelSource = None,
    *,
    n: Any = None,
    excess: float | None = None,
    replicates: int = _REPLICATES,
    seed: int = 0,
    rng: Seed = None,
    data: Any = None,
    posterior: str = "gaussian",
    components: int = 3,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: PathLike | None = None,
    progress: bool = False,
    population: Any = None,
    fit: Callable[..., Any] | None = None,
    **options: Any,
) -> CheckReport:
    """Run VI on replicated samples of each size, and set its excess risk beside the bounds.

    Parameters
    ----------
    model, n, **options
        As for `bound`, with `bounds` and `sweep`; and the options that say how to read `data`.
        `claims` is a list of relations, such as "gap=risk - empirical <= sqrt(KL/n)".
        `eta` may be a formula in n, such as "1/sqrt(n)".
    excess
        If given, the report also has the least n that guarantees this excess risk.
    replicates
        How many samples to fit at each n. On a `population`, a close verdict gets more.
    seed, rng
        The seed of every random choice; or a number or Generator to draw it from. It gives the
        same results whatever `jobs`, `scheduler` and `cache` are.
    data
        A path, a DataFrame or a pair (X, y) whose rows, once scaled, are the population.
    population
        Points that are used exactly as given: `(inputs, targets, weights)`, a JSON file with those
        keys, or the result of `attack`. With neither this nor `data`, the data are simulated.
    fit
        Your own algorithm in place of VI: `fit(inputs, targets)` gives `(mean, covariance)`.
    posterior, components
        "gaussian"; or "boosted", for a mixture of at most `components` Gaussians.
    jobs, scheduler
        How many processes to use, by default one a core; or the address of a Dask scheduler.
    cache
        A folder that keeps finished work, so that a run can resume.
    progress
        Whether to show progress on standard error.

    Returns
    -------
    CheckReport
        Its `measured` risks, its `bounds` with whether each `holds`, and whether any is `violated`.

    Examples
    --------
    >>> import riskbounds
    >>> coin = ([[1.0], [1.0]], [1, -1], [0.7, 0.3])
    >>> report = riskbounds.check("logistic", n=50, population=coin, bounds=["mine=0.5/n"])
    >>> report.measured[0].exact, report["sharp"][0].holds, report["mine"][0].holds
    (True, True, False)
    """
    given = None if population is None else GivenPopulations.of(population)
    sizes = _sizes(n, population)
    algorithm, run = chosen_algorithm(posterior, components, fit)
    run["seed"] = validation.whole_seed(seed, rng)
    replicates = validation.integer("replicates", replicates, at_least=2)
    excess = None if excess is None else validation.positive("excess", excess)
    reading = {name: options.pop(name, None) for name in READING_OPTIONS}
    reading = {name: value for name, value in reading.items() if value is not None}
    if reading and data is None:
        raise InputError(f"`{next(iter(reading))}` says how to read a table, so it needs `data`.")
    if given and data is not None:
        raise InputError("Give `data` or `population`, not both.")
    if eta := EtaRule.of(options.get("eta"), sizes):
        if excess:
            raise InputError("`excess` needs an `eta` that is a number, and no formula.")
        options, run["eta"] = eta.starting(options), eta.text

    jobs = chosen_jobs(jobs, fit)
    with Workers.opened(jobs=jobs, scheduler=scheduler, cache=cache, progress=progress) as pool:
        generator = np.random.default_rng(run["seed"])
        if given:
            scenarios = _given_scenarios(model, options, given, sizes)
        elif data is None:
            scenarios = [
                (Scenario.simulated(Setup.of(model, options, measured=True), generator), sizes)
            ]
        else:
            scenarios = [(Scenario.from_table(model, options, data, reading, generator), sizes)]
        setup = scenarios[0][0].setup
        if eta:
            scenarios = [
                (replace(scenario, setup=eta.at(size, scenario.setup)), [size])
                for scenario, its_sizes in scenarios
                for size in its_sizes
            ]
        check_suits(algorithm, setup)
        check_claims((scenario.setup, its_sizes) for scenario, its_sizes in scenarios)
        measure = Measurement(
            algorithm=algorithm,
            replicates=replicates,
            seed=run["seed"],
            error_rate=1 - LEVEL,
            pool=pool,
            persists=given is not None,
            wary=given is not None,
        )
        findings = [measure(scenario, its_sizes, generator) for scenario, its_sizes in scenarios]

    run |= {"data": _named(data, "a table"), "population": _named(population, "rows")}
    run |= {**plain(reading), "n": sizes, "replicates": replicates, "excess": excess}
    bounds = covering(setup.bounds, algorithm)
    asked = setup.setting | ({"eta": eta.text} if eta else {})
    notes = list(_differences(given.setting, asked) if given else ())
    if (largest := setup.problem.options.get(TARGET_BOUND)) and not options.get(TARGET_BOUND):
        notes.append(f"`target_bound` is set to the data's largest |y|, {largest:.4g}.")
    return CheckReport.of(
        setup,
        findings,
        run,
        notes=notes,
        samples=tuple(least_n(bound, setup.problem, excess) for bound in bounds) if excess else (),
    )


def chosen_algorithm(
    posterior: str, components: int, fit: Callable[..., Any] | None
) -> tuple[Algorithm, dict[str, Any]]:
    """The algorithm that these keywords ask for, and their part of a result's setting."""
    run: dict[str, Any] = {
        "posterior": validation.choice("posterior", posterior, ("gaussian", "boosted"))
    }
    if run["posterior"] == Boosting.name:
        if fit is not None:
            raise InputError("`fit` takes the place of VI, so `posterior` cannot be boosted.")
        run["components"] = validation.integer("components", components, at_least=2, at_most=100)
        return Boosting(components=run["components"]), run
    if fit is None:
        return VariationalInference(), run
    return UsersFit(function=fit), run | {"fit": getattr(fit, "__name__", type(fit).__name__)}


def chosen_jobs(jobs: int | None, fit: Callable[..., Any] | None) -> int | None:
    """A user's fit stays in this process unless they ask: copies would share its random state."""
    return 1 if jobs is None and fit is not None else jobs


def check_suits(algorithm: Algorithm, setup: Setup) -> None:
    if isinstance(algorithm, Boosting) and setup.problem.criterion.pools_weights:
        raise InputError("`posterior` boosted needs a loss that is an average over q, unlike 2D's.")


def check_claims(cases: Iterable[tuple[Setup, Sequence[int]]]) -> None:
    """Refuse a claim that has no value in any of these setups, at any of its sizes."""
    values = (
        value
        for setup, sizes in cases
        for value in all_bounds((b for b in setup.bounds if not b.proven), setup.problem, sizes)
    )
    for name, group in by_name(values).items():
        if not any(value.applies for value in group):
            raise InputError(f"Your claim {name} cannot be judged, as {group[0].reason}.")


def _given_scenarios(
    model: ModelSource, options: Mapping[str, Any], given: GivenPopulations, sizes: Sequence[int]
) -> list[tuple[Scenario, list[int]]]:
    """Each population that is needed, with the sizes that it serves."""
    served: dict[int | None, list[int]] = {}
    for n in sizes:
        served.setdefault(given.nearest(n), []).append(n)

    def scenario(rows: Rows) -> Scenario:
        setup = Setup.of(model, options, rows, measured=True)
        return Scenario.from_rows(setup, allowed_rows(setup.model, rows))

    scenarios = [scenario(given.by_size[key]) for key in served]
    # One setting must describe them all.
    bounds = [each.setup.problem.options.get(TARGET_BOUND) for each in scenarios]
    if all(bounds) and len(set(bounds)) > 1:
        widest = {str(TARGET_BOUND): max(filter(None, bounds))}
        scenarios = [replace(each, setup=each.setup.knowing(widest)) for each in scenarios]
    return list(zip(scenarios, served.values(), strict=True))


def _named(source: Any, kind: str) -> str | None:
    if isinstance(source, str | os.PathLike):
        return str(source)
    return None if source is None else f"{kind} in memory"


def _differences(found_under: Mapping[str, Any], setting: Mapping[str, Any]) -> tuple[str, ...]:
    names = (
        name
        for name in setting
        if found_under.get(name) is not None and name not in (*DATA_OPTIONS, "bounds", "claims")
    )
    changed = [f"`{name}`" for name in names if found_under[name] != setting[name]]
    return (f"The attack found this population under another {', '.join(changed)}.",) * bool(
        changed
    )
