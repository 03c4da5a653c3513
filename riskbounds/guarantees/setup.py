"""From a command's keywords to its parts: a model, a family, a prior and the bounds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.keywords import Keywords, storable
from riskbounds.core.options import Option
from riskbounds.models.catalogue import ModelSource, build_model, model_options
from riskbounds.models.model import Model
from riskbounds.models.rows import Rows
from riskbounds.theory.bounds import BOUNDS
from riskbounds.theory.bounds.claimed import SOURCE, as_list, users_bounds
from riskbounds.theory.bounds.record import CONFIDENCE, DELTA, Bound
from riskbounds.theory.families import FAMILIES, FAMILY, Family
from riskbounds.theory.gaussian import Prior
from riskbounds.theory.problem import ETA, PRIOR_MEAN, PRIOR_VARIANCE, Problem
from riskbounds.theory.psi_rules import idle_psi_options

_VI_OPTIONS = (PRIOR_MEAN, PRIOR_VARIANCE, ETA, CONFIDENCE, DELTA)
# A structure's faults show in few dimensions, and a bound's dimension can be astronomical.
_LARGEST_TRIAL = 200


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What a command is asked about. `notes` name the options that play no part in it."""

    name: str
    model: Model
    problem: Problem
    bounds: tuple[Bound, ...]
    stated_bounds: object
    """The keyword `bounds`, as it was given."""
    notes: tuple[str, ...]
    relations: tuple[str, ...] = ()
    """The keyword `claims`, as it was typed."""
    unknown: str | None = None
    """The name of a claim's unknown constant. It is 1 among the problem's options."""

    @classmethod
    def of(
        cls,
        model: ModelSource,
        options: Mapping[str, Any],
        rows: Rows | None = None,
        *,
        measured: bool = False,
        unknown: str | None = None,
    ) -> Self:
        """Check the options and build the parts. `rows` settle the options that must fit them.

        Only a setup that is to be `measured` takes `claims`.
        """
        keywords = Keywords(options)
        stated_bounds = keywords.given.pop("bounds", None)
        relations = as_list(keywords.given.pop("claims", None)) if measured else []
        name, built = build_model(model, keywords, rows)
        family = _family(keywords, built.parameter_count)
        bounds = (*BOUNDS.values(), *users_bounds(stated_bounds, BOUNDS, relations))
        values = keywords.read([*_VI_OPTIONS, *(each for b in bounds for each in b.options)])
        variance = values[PRIOR_VARIANCE]
        variance = built.default_prior_variance(family) if variance is None else variance
        prior = Prior.of(built.parameter_count, mean=values[PRIOR_MEAN], variance=variance)
        if unknown is not None and (not isinstance(unknown, str) or unknown in keywords.values):
            validation.refuse("least", unknown, "a name that is not an option's, such as C")
        constants = {} if unknown is None else {unknown: 1.0}
        problem = Problem(
            loss=built,
            prior=prior,
            family=family,
            eta=values[ETA],
            criterion=built.criterion,
            options=keywords.values | constants | {"prior_variance": prior.variance.tolist()},
        )
        notes = [f"`{idle}` has no effect on {name}." for idle in keywords.unread(all_options)]
        notes += [*idle_psi_options(problem), *built.notes()]
        bounds = tuple(bound for bound in bounds if bound.theorems(problem))
        if values[DELTA] != DELTA.default and not _reads_delta(bounds, problem):
            notes.append(
                "`delta` has no effect: without `confidence` these bounds are in expectation."
            )
        return cls(
            name=name,
            model=built,
            problem=problem,
            bounds=bounds,
            stated_bounds=stated_bounds,
            notes=tuple(notes),
            relations=tuple(relations),
            unknown=unknown,
        )

    @property
    def setting(self) -> dict[str, Any]:
        """The arguments that give this setup again, with the default prior spelled out."""
        claims = as_list(self.stated_bounds)
        texts = [
            claim
            if isinstance(claim, str) and claim.partition("=")[0].strip() == bound.name
            else f"{bound.name}={bound.source.removeprefix(SOURCE)}"
            for claim, bound in zip(claims, (b for b in self.bounds if not b.proven), strict=False)
        ]
        options = {name: x for name, x in self.problem.options.items() if name != self.unknown}
        setting = {"model": self.name, **storable(options), "bounds": texts or None}
        return setting | ({"claims": list(self.relations)} if self.relations else {})

    @property
    def has_relations(self) -> bool:
        """Whether a claim bounds anything but an excess risk."""
        return any(b.statement(self.problem).relation for b in self.bounds if not b.proven)

    def knowing(self, options: Mapping[str, Any], *, from_model: bool = False) -> Self:
        """This setup, with what a population shows of the data."""
        problem = self.problem
        changed = (name for name, value in options.items() if value != problem.options.get(name))
        problem = replace(
            problem,
            options={**problem.options, **options},
            measured=(*problem.measured, *changed),
            data_from_model=from_model,
        )
        return replace(self, problem=problem)


def all_options() -> Iterator[Option]:
    """Every option of the parts that can be named, each once."""
    of_bounds = (option for bound in BOUNDS.values() for option in bound.options)
    return iter(
        dict.fromkeys([*model_options(), FAMILY, *Family.options, *_VI_OPTIONS, *of_bounds])
    )


def _family(keywords: Keywords, dim: int) -> Family:
    family = keywords.part(keywords.chosen(FAMILY, FAMILIES))
    for option in Family.options:
        try:
            option.checked(keywords.values[option])
        except InputError:
            validation.refuse(
                option, getattr(family, option), "a finite limit of the `family` given"
            )
    if type(family) not in FAMILIES.values():
        family.check_structure(min(dim, _LARGEST_TRIAL))
    keywords.values[str(FAMILY)] = family.name
    return family


def _reads_delta(bounds: tuple[Bound, ...], problem: Problem) -> bool:
    level = 1 - problem.options[DELTA]
    return any(b.statement(problem).confidence == level and not b.why_not(problem) for b in bounds)
