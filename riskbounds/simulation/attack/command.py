"""`attack`: search for the worst population at each n, and judge every bound on it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from riskbounds.core import validation
from riskbounds.core.files import PathLike
from riskbounds.core.progress import tracked
from riskbounds.core.validation import Seed
from riskbounds.guarantees.setup import Setup
from riskbounds.guarantees.sizes import sample_sizes
from riskbounds.guarantees.sweeps import sweepable
from riskbounds.models.catalogue import ModelSource
from riskbounds.simulation.attack.bracketing import Bracketing
from riskbounds.simulation.attack.least import UnknownConstant
from riskbounds.simulation.attack.report import AttackReport, Bracket
from riskbounds.simulation.cross_check import (
    MAX_CHECKED_N,
    MAX_FITS,
    check_claims,
    check_suits,
    chosen_algorithm,
    chosen_jobs,
)
from riskbounds.simulation.eta_rule import EtaRule
from riskbounds.simulation.measuring import Measurement
from riskbounds.simulation.report import LEVEL
from riskbounds.simulation.workers import Workers
from riskbounds.theory.premises import DATA_OPTIONS

MAX_ATTACKED_DIM = 200


def _check_size(runs: Sequence[Mapping[str, Any]]) -> None:
    """The limit on fits is for all the points of a sweep together."""
    fits = sum(
        validation.integer("replicates", run["replicates"], at_least=2) * len(_sizes(run.get("n")))
        for run in runs
        if run.get("replicates") is not None
    )
    what = "`replicates` × sample sizes" + " × points in `sweep`" * (len(runs) > 1)
    validation.within_limit(what, fits, MAX_FITS)


def _sizes(n: Any) -> list[int]:
    return sample_sizes(n, per_decade=1, at_most=MAX_CHECKED_N)


@sweepable(_check_size)
def attack(
    model: ModelSource = None,
    *,
    n: Any = None,
    well_specified: bool = False,
    least: str | None = None,
    effort: float = 1.0,
    replicates: int | None = None,
    seed: int = 0,
    rng: Seed = None,
    fit: Callable[..., Any] | None = None,
    posterior: str = "gaussian",
    components: int = 3,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: PathLike | None = None,
    progress: bool = False,
    **options: Any,
) -> AttackReport:
    """Search the populations that the options allow for the largest excess risk.

    Every bound, ours and yours, is then judged on what was found, by fresh samples or exact sums.
    All violations and lower ends together are right with probability 99.9%.

    Parameters
    ----------
    model, n, **options
        As for `bound`, with `bounds` and `sweep`; `claims` and `eta` are as for `check`.
        `input_norm` limits x, and `target_bound` y.
    well_specified
        Whether to keep to data from the model, on which conditional bounds apply too.
    least
        The name of a positive constant in your one claim. The report's `least` then has its lower
        end at each n, in place of a verdict on the claim.
    effort
        A factor on the work. At 1, a sample size takes up to a minute of one core. The search
        stops sooner if it has settled, and the report says so if it has not.
    replicates
        How many fresh samples judge each population. By default, enough for a close lower end, as
        far as `effort` allows.
    seed, rng, fit, posterior, components, jobs, scheduler, cache, progress
        As for `check`.

    Returns
    -------
    AttackReport
        All that `check` gives, with the worst `populations` and the `brackets` on the worst case.

    Examples
    --------
    >>> import riskbounds
    >>> options = dict(n=100, dim=2, smoothing=0, bounds=["mine=0.5*dim/n"], jobs=1)
    >>> worst = riskbounds.attack("logistic", effort=0.02, **options)
    >>> worst["mine"][0].holds, riskbounds.check("logistic", population=worst, **options).violated
    (False, True)
    """
    sizes = _sizes(n)
    algorithm, run = chosen_algorithm(posterior, components, fit)
    run["seed"] = validation.whole_seed(seed, rng)
    run["effort"] = validation.real("effort", effort, above=0, at_most=1e4)
    if replicates is not None:
        replicates = validation.integer("replicates", replicates, at_least=2)
    if not isinstance(well_specified, bool):
        validation.refuse("well_specified", well_specified, "true or false")
    if eta := EtaRule.of(options.get("eta"), sizes):
        options, run["eta"] = eta.starting(options), eta.text
    setup = Setup.of(model, options, measured=True, unknown=least).knowing(
        {}, from_model=well_specified
    )
    check_suits(algorithm, setup)
    # Each population will have its own facts, so any value can stand for them here.
    informed = setup.knowing(dict.fromkeys(DATA_OPTIONS, 0.5), from_model=well_specified)
    check_claims((eta.at(size, informed) if eta else informed, [size]) for size in sizes)
    unknown = None if least is None else UnknownConstant.of(informed, sizes)
    largest = max(setup.model.parameter_count, setup.model.input_dim)
    validation.within_limit("The dimension of an attack", largest, MAX_ATTACKED_DIM)

    jobs = chosen_jobs(jobs, fit)
    with Workers.opened(jobs=jobs, scheduler=scheduler, cache=cache, progress=progress) as pool:
        measure = Measurement(
            algorithm=algorithm,
            replicates=replicates or 0,
            seed=run["seed"],
            error_rate=(1 - LEVEL) / (len(sizes) * (len(setup.bounds) + 1)),
            pool=pool,
        )
        bracketing = Bracketing(setup, measure, run["effort"], well_specified, unknown)
        bracketing.check_size(max(sizes))
        results = [
            (replace(bracketing, setup=eta.at(size, setup)) if eta else bracketing).at(size)
            for size in tracked(sizes, "Attacking", total=len(sizes))
        ]
    findings, witnesses, brackets, ends = zip(*results, strict=True)
    run |= {"well_specified": well_specified, "n": sizes, "replicates": replicates, "least": least}
    return AttackReport.of(
        setup,
        findings,
        run,
        notes=_notes(setup, well_specified, brackets),
        samples=(),
        populations=witnesses,
        brackets=brackets,
        least=tuple(filter(None, ends)),
    )


def _notes(setup: Setup, well_specified: bool, brackets: Sequence[Bracket]) -> list[str]:
    notes = list(setup.model.search_notes(setup.problem.family.mean_norm, well_specified))
    if unsettled := [f"{each.n:,}" for each in brackets if not each.settled]:
        notes.append(
            f"At n = {'; '.join(unsettled)} the effort ran out before the search had settled, so "
            "there may be far worse data. Raise `effort`."
        )
    claims = (bound.statement(setup.problem) for bound in setup.bounds if not bound.proven)
    if len({(said.risk, said.confidence, said.relation) for said in claims}) > 1:
        notes.append(
            "Your claims are of several kinds, and each n keeps one population. A claim that fails "
            "only on another is undecided: attack it alone for its witness."
        )
    return notes
