"""The steps of a user's proof. They only guide the search: each is proved before it is used."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import Any, ClassVar

from riskbounds.core.errors import InputError
from riskbounds.expressions.nodes import TRUE, Node
from riskbounds.expressions.terms import Condition, Written, as_condition

_OURS = str(Path(__file__).parents[2])


@dataclass(frozen=True, eq=False)
class UserStep:
    line: int | None
    misplaced: ClassVar[str] = "got a step of a proof, which belongs in the list that `using` takes"


@dataclass(frozen=True, eq=False)
class Assertion(UserStep):
    condition: Node


@dataclass(frozen=True, eq=False)
class Pointwise(UserStep):
    """Steps at each point of a law: at a variable if the law is any, and else at each in turn."""

    name: str
    cases: Sequence[tuple[Node | str, Sequence[UserStep]]]
    law: Node | None = None


@dataclass(frozen=True, eq=False)
class Supposition(UserStep):
    premise: Node
    steps: Sequence[UserStep]


@dataclass(frozen=True, eq=False)
class LemmaCall(UserStep):
    claim: Any
    arguments: Mapping[str, Any]


class Always(Condition):
    """Relations at every point, which serve as an assumption, a conclusion or a step."""

    def __init__(self, condition: Node, step: Pointwise) -> None:
        super().__init__(condition)
        self.step = step


@dataclass(frozen=True, eq=False)
class Argument:
    """A conclusion, and the steps that lead to it."""

    steps: Sequence[UserStep]
    conclusion: Condition
    misplaced: ClassVar[str] = "got `using`, which must hold all that a claim concludes"


def using(steps: Any, conclusion: Any) -> Argument:
    """The conclusion, to be proved by way of some steps, each from those before it.

    A step is a relation, a call of a proved claim, an `always` or a `suppose`.

    Examples
    --------
    >>> from riskbounds.verify import Distribution, Real, claim, exp, using
    >>> @claim(law=Distribution(values=Real(0, 1)), t=Real())
    ... def chord(law, t):
    ...     step = law.always(lambda x: exp(t * x) <= 1 - x + x * exp(t))
    ...     return using(step, law.mean(lambda x: exp(t * x)) <= 1 + law.mean() * (exp(t) - 1))
    >>> chord.check().status
    'proved'
    """
    listed = as_steps(steps, sys._getframe(1).f_code)
    if isinstance(conclusion, Argument):
        return Argument((*listed, *conclusion.steps), conclusion.conclusion)
    return Argument(listed, Condition(as_condition(conclusion)))


def suppose(premise: Any, steps: Any) -> Supposition:
    """Steps that hold where the premise does. They show that it implies the last of them."""
    caller = sys._getframe(1)
    listed = as_steps(steps, caller.f_code)
    if not listed or not isinstance(listed[-1], Assertion):
        raise InputError("The last step of `suppose` is what it shows, and must be a relation.")
    return Supposition(caller.f_lineno, as_condition(premise), listed)


def pointwise(
    function: Callable[[Any], Any],
    name: str,
    points: Iterable[tuple[Node | str, Any]],
    joined: Callable[[list[Node]], Node],
    law: Node | None = None,
) -> Any:
    """What `always` gives: a relation too, unless some step inside is none."""
    results = [(point, _flat(function(value))) for point, value in points]
    code = getattr(function, "__code__", None)
    cases = [(point, as_steps(result, code)) for point, result in results]
    step = Pointwise(sys._getframe(2).f_lineno, name, cases, law)
    if any(isinstance(each, UserStep) for _, result in results for each in result):
        return step
    return Always(joined([as_condition(result) for _, result in results]), step)


def as_steps(value: Any, writer: CodeType | None) -> tuple[UserStep, ...]:
    """`writer` is the function that lists them, whose lines they are given."""
    return tuple(step for each in _flat(value) for step in _as_step(each, writer))


def _flat(value: Any) -> list[Any]:
    is_list = isinstance(value, Iterable) and not isinstance(value, str | Written)
    return [item for each in value for item in _flat(each)] if is_list else [value]


def _as_step(value: Any, writer: CodeType | None) -> Iterator[UserStep]:
    if isinstance(value, UserStep | Always):
        yield value.step if isinstance(value, Always) else value
    elif (condition := as_condition(value)) is not TRUE:
        lines: dict[CodeType | None, int] = getattr(value, "lines", {})
        users = (n for code, n in lines.items() if code and not code.co_filename.startswith(_OURS))
        yield Assertion(lines.get(writer) or next(users, None), condition)
