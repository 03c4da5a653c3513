"""A claim: a function that returns a relation, with its variables' domains and its provenance."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Seed, choice, generator, integer, refuse, within_limit
from riskbounds.verify.checking import check
from riskbounds.verify.language.domains import MOST_COMBINATIONS, Choice, Domain
from riskbounds.verify.verdicts import STANDS, STATUSES, Verdict

MOST_CASES = 100_000


@dataclass(frozen=True, eq=False)
class Claim:
    """What the `claim` decorator makes of a function."""

    function: Callable[..., Any]
    variables: Mapping[str, Domain | Choice]
    id: str
    source: str
    statement: str
    expected: str
    witness: Mapping[str, Any] | None
    prove: bool
    cases: int | None

    def check(self, *, rng: Seed = 0) -> Verdict:
        """Look for a counterexample, and then for a proof."""
        return check(self, int(generator(rng).integers(2**32)))

    def __repr__(self) -> str:
        return f"<claim {self.id}>"


def claim(
    function: Callable[..., Any] | None = None,
    /,
    *,
    source: str = "",
    statement: str | None = None,
    id: str | None = None,
    expected: str = STANDS,
    witness: Mapping[str, Any] | None = None,
    prove: bool = True,
    cases: int | None = None,
    **variables: Domain | Choice,
) -> Any:
    """Make a `Claim` of a function of SymPy values that returns a relation.

    Each keyword that is not named here gives the domain of the function's argument of that name.
    `id` and `statement` default to the function's name and the start of its docstring. `expected`
    is a status, or "stands" for proved or tested. `witness` gives every variable a value to try
    before the search, `cases` is the size of that search, and `prove=False` skips the proof.
    """
    expected = choice("expected", expected, (*STATUSES, STANDS))
    if cases is not None:
        cases = integer("cases", cases, at_least=10, at_most=MOST_CASES)
    for name, domain in variables.items():
        if not isinstance(domain, Domain | Choice):
            refuse(name, domain, "a domain such as Real(0, 1)")
    counts = (len(each.values) for each in variables.values() if isinstance(each, Choice))
    within_limit("The number of combinations to enumerate", math.prod(counts), MOST_COMBINATIONS)
    if witness is not None and not (
        isinstance(witness, Mapping) and set(witness) == set(variables)
    ):
        refuse("witness", witness, f"a dict with a value for each of {', '.join(variables)}")

    def decorate(function: Callable[..., Any]) -> Claim:
        if not callable(function):
            raise InputError(f"The options of a claim are keywords, got {function!r}.")
        name = str(id or function.__name__)
        try:
            inspect.signature(function).bind(**variables)
        except TypeError as error:
            raise InputError(f"Each argument of {name} needs one domain: {error}.") from None
        summary = " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
        text = str(statement or summary)
        return Claim(function, variables, name, str(source), text, expected, witness, prove, cases)

    return decorate if function is None else decorate(function)
