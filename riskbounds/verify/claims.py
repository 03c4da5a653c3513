"""A claim: a function that returns a relation, with its variables' domains and its provenance."""

import inspect
import math
import sys
from collections.abc import Callable, Mapping
from typing import Any, overload

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Seed, choice, generator, integer, refuse, within_limit
from riskbounds.verify.checking import Specification, check
from riskbounds.verify.language.domains import MOST_COMBINATIONS, Choice, Domain
from riskbounds.verify.language.steps import LemmaCall
from riskbounds.verify.language.unsized import Unsized, unsized
from riskbounds.verify.verdicts import STANDS, STATUSES, Verdict

MOST_CASES = 100_000


class Claim(Specification):
    """What `claim` makes of a function. It keeps the `function`, `variables` and options."""

    def check(self, *, rng: Seed = 0) -> Verdict:
        """Look for a counterexample, with the seed `rng`, and then for a proof."""
        return check(self, int(generator(rng).integers(2**32)))

    def __call__(self, *values: Any, **named: Any) -> LemmaCall:
        """A step of another claim's proof: this claim, at these values of its variables."""
        try:
            bound = inspect.signature(self.function).bind(*values, **named)
        except TypeError as error:
            raise InputError(f"{self.id} takes {', '.join(self.variables)}: {error}.") from None
        given = {**bound.arguments, **bound.kwargs}
        if missing := [name for name in self.variables if name not in given]:
            raise InputError(f"{self.id} needs a value for {missing[0]}.")
        return LemmaCall(sys._getframe(1).f_lineno, self, {n: given[n] for n in self.variables})

    def __repr__(self) -> str:
        return f"<claim {self.id}>"


@overload
def claim(function: Callable[..., Any], /, **options: Any) -> Claim: ...
@overload
def claim(**options: Any) -> Callable[[Callable[..., Any]], Claim]: ...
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
    **variables: Domain | Choice | Unsized,
) -> Any:
    """Make a `Claim` of a function that returns a relation, or without one, a decorator that does.

    Each of `variables` is an argument's domain. docs/verify.md describes the other options.

    Examples
    --------
    >>> from riskbounds.verify import Real, claim, log
    >>> @claim(x=Real(above=-1))
    ... def second_order(x):
    ...     return log(1 + x) >= x - x**2 / 2
    >>> second_order.check().witness
    {'x': '-0.5'}
    """
    expected = choice("expected", expected, (*STATUSES, STANDS))
    if cases is not None:
        cases = integer("cases", cases, at_least=10, at_most=MOST_CASES)
    for name, domain in variables.items():
        if not isinstance(domain, Domain | Choice | Unsized):
            refuse(name, domain, "a domain such as Real(0, 1)")
    if unsized(variables) and witness is not None:
        raise InputError("A supplied witness has a size: give one to every domain of its claim.")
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
