"""One combination of a claim's choices, and the search for a counterexample to it."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from riskbounds.core.errors import InputError
from riskbounds.verify.attempts import suspects
from riskbounds.verify.branches import Branch, branches, edges
from riskbounds.verify.counterexamples import CounterexampleSearch
from riskbounds.verify.every_size import EverySize, OpenSizes
from riskbounds.verify.instance import Instance, Trace
from riskbounds.verify.judging import Outcome, judge
from riskbounds.verify.language.laws import NeedsSizeError

_FEW_CASES, _AT_EACH_SIZE, _MOST_LOOKED_AT = 300, 600, 12


class ClaimCase:
    """Each search says whether it found a counterexample."""

    def __init__(
        self,
        function: Callable[..., Any],
        variables: Mapping[str, Any],
        choices: Mapping[str, Any],
        seed: int,
    ) -> None:
        self._function, self._choices, self._seed = function, choices, seed
        self._sizes = sizes = OpenSizes(variables)
        self.searches: list[CounterexampleSearch] = []
        self.refusal: NeedsSizeError | None = None
        """Why there is no trace for every size. A small one stands in, and may still be refuted."""
        self._is_listed = not sizes.open
        self.trace: Trace
        try:
            general = EverySize(function, sizes, choices) if sizes.open else None
            self.trace = general or Instance(function, variables, choices)
        except NeedsSizeError as error:
            if not (small := [*sizes.instances(function, choices)]):
                raise
            self.refusal, self.trace = error, small[-1]

    @property
    def instances(self) -> list[Instance]:
        return list(dict.fromkeys(search.instance for search in self.searches))

    def is_vacuous(self) -> bool:
        """Whether there were points to try, and none of them meets the assumptions."""
        is_met = any(search.search.tried().admitted.any() for search in self.searches)
        return self._is_listed and not is_met

    def troubled(self) -> list[CounterexampleSearch]:
        """The searches that met a point which spoils any verdict.

        Events tie wherever a small law is degenerate, so there a lack of digits spoils nothing.
        """
        harmless = (Outcome.UNKNOWN, Outcome.BLURRED) if self._sizes.open else ()
        return [s for s in self.searches if s.trouble and s.trouble.outcome not in harmless]

    def search(self, cases: int | None, *, larger: bool = False) -> bool:
        """As it stands; or if it leaves sizes open, at the smallest of them or at larger ones."""
        if isinstance(self.trace, Instance) and not self._sizes.open:
            return not larger and self._search(branches(self.trace), cases)
        for instance in self._sizes.instances(self._function, self._choices, larger=larger):
            self._is_listed = True
            if self._search(_solvable(instance), cases or _AT_EACH_SIZE):
                return True
        return False

    def _search(self, parts: Sequence[Branch], cases: int | None) -> bool:
        for branch in parts:
            self.searches.append(search := CounterexampleSearch(branch, cases, self._seed))
            for step in search.survey, search.climb:
                step()
                if search.failure:
                    return True
        return False

    def look_closely(self, *, bisect: bool) -> bool:
        """At places that are too thin to sample. Of open sizes, the smallest show those too."""
        small = [each for each in self.instances if len(each.variables) <= _MOST_LOOKED_AT]
        for instance in small if self._sizes.open else self.instances:
            self._search(
                _thin([s.branch for s in self.searches if s.instance is instance]), _FEW_CASES
            )
            for search in (each for each in self.searches if each.instance is instance):
                search.look_closely()
                is_bisected = bisect and not search.branch.formulas and not search.failure
                for suspect in suspects(instance) if is_bisected else ():
                    search.consider(judge(instance, suspect, self._seed), suspected=False)
                if search.failure:
                    return True
        return False


def _solvable(instance: Instance) -> list[Branch]:
    """An assumed equation may have solutions at some sizes only."""
    with contextlib.suppress(InputError):
        return branches(instance)
    return []


def _thin(searched: Sequence[Branch]) -> list[Branch]:
    """The edges of the assumptions, and all the domain if only solutions were searched."""
    instance, is_solved = searched[0].instance, all(branch.formulas for branch in searched)
    is_quick = all(routine.cases >= _FEW_CASES for routine in instance.routines)
    return [*edges(instance), *[Branch(instance, instance.given)] * is_solved] if is_quick else []
