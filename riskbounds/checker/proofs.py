"""Proofs as JSON data, and the one function that accepts them."""

import re
import typing
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from flint import fmpq

from riskbounds.checker.calculus import Goal, Statement
from riskbounds.checker.context import Fact
from riskbounds.checker.rules import GENERAL_RULES, RULES
from riskbounds.checker.terms import NOT_NUMBERS, Term, is_bound_point, is_general, make
from riskbounds.checker.work import ExhaustedError, RejectedError, budget, require, spend

MOST_WORK = 8_000_000
_RATIONAL = re.compile(r"(-?[0-9]{1,4000})(?:/([0-9]{1,4000}))?")
_ARGUMENTS = {
    name: [
        kind for key, kind in typing.get_type_hints(rule).items() if key not in ("goal", "return")
    ]
    for name, rule in RULES.items()
}


class Step:
    """A rule, its arguments, and a step for each goal that it leaves. Steps may be shared."""

    def __init__(self, rule: str, arguments: tuple[Any, ...], steps: tuple["Step", ...]) -> None:
        self.rule, self.arguments, self.steps = rule, arguments, steps


class Proof(NamedTuple):
    """A statement, and a step for each of its goals."""

    statement: Statement
    steps: tuple[Step, ...]


def check(data: Any, work: int = MOST_WORK) -> Proof:
    """The proof that some untrusted JSON data holds. Raises `RejectedError` unless it is valid."""
    try:
        with budget(work):
            proof = _read(data)
            pending = _paired(proof.statement.goals(), proof.steps)
            # A step refers only to earlier ones, so no goal can rest on itself.
            seen = set()
            while pending:
                if (pair := pending.pop()) not in seen:
                    seen.add(pair)
                    goal, step = pair
                    spend(10 + len(goal.facts))
                    _require_understood(step.rule, goal.terms())
                    pending += _paired(RULES[step.rule](goal, *step.arguments), step.steps)
            return proof
    except ExhaustedError:
        raise RejectedError("checking it takes more work than is allowed") from None
    except (LookupError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        raise RejectedError(f"it is malformed ({type(error).__name__})") from error


def _require_understood(rule: str, terms: Iterable[Term]) -> None:
    is_plain = rule in GENERAL_RULES or not any(map(is_general, terms))
    require(is_plain, "a step for numbers is taken on a term that speaks of laws")


def _terms_in(argument: Any) -> Iterator[Term]:
    if isinstance(argument, Term):
        yield argument
    elif isinstance(argument, tuple):
        yield from (term for each in argument for term in _terms_in(each))


def _paired(goals: list[Goal], steps: tuple[Step, ...]) -> list[tuple[Goal, Step]]:
    require(len(goals) == len(steps), "the steps do not match the goals that are left")
    return list(zip(goals, steps, strict=True))


def _read(data: Any) -> Proof:
    terms: list[Term] = []
    for op, value, *args in data["terms"]:
        require(value is None or type(value) in (int, str), "a term is malformed")
        if op in ("number", "pow"):
            if not (digits := _RATIONAL.fullmatch(value)):
                raise RejectedError("a number is malformed or too long")
            value = fmpq(int(digits[1]), int(digits[2] or 1))
        terms.append(make(op, *(_earlier(terms, index) for index in args), value=value))
    steps: list[Step] = []
    for rule, arguments, children in data["steps"]:
        require(rule in RULES, "a step names an unknown rule")
        pairs = zip(arguments, _ARGUMENTS[rule], strict=True)
        read = tuple(_argument(value, kind, terms) for value, kind in pairs)
        _require_understood(rule, _terms_in(read))
        steps.append(Step(rule, read, tuple(_earlier(steps, index) for index in children)))
    sides = (_argument(data[key], tuple[Fact, ...], terms) for key in Statement._fields)
    statement = Statement(*sides)
    require(statement.conclusions, "it concludes nothing")
    variables = statement.variables()
    require(all(x.op != "point" for x in variables), "a point is outside its mean")
    require(len({x.value for x in variables}) == len(variables), "two variables share a name")
    return Proof(statement, tuple(_earlier(steps, index) for index in data["proof"]))


def _earlier(items: list[Any], index: Any) -> Any:
    spend(1)
    require(type(index) is int and 0 <= index < len(items), "a reference points nowhere")
    return items[index]


def _argument(value: Any, kind: Any, terms: list[Term]) -> Any:
    if kind is Term:
        term = _earlier(terms, value)
        require(not term.loose, "a bound variable is outside its sum or integral")
        require(not any(map(is_bound_point, term.variables)), "a point is outside its mean")
        return term
    spend(1)
    require(type(value) is (bool if kind is bool else list), "an argument has the wrong type")
    if kind is Fact:
        term, strict = value
        fact = Fact(_argument(term, Term, terms), _argument(strict, bool, terms))
        require(fact.term.op not in NOT_NUMBERS, "a term is not a real number")
        return fact
    if kind is bool:
        return value
    return tuple(_argument(each, typing.get_args(kind)[0], terms) for each in value)
