"""The claims in paper_checks must notice a slip in any public formula.

Formulas and claims are both discovered, so a new formula fails here until some claim pins it down.
"""

import contextlib
import dataclasses
import inspect
import itertools
from collections import defaultdict
from fractions import Fraction
from pathlib import Path

import pytest

from riskbounds import theory
from riskbounds.expressions import terms
from riskbounds.expressions.nodes import make
from riskbounds.inference import boosting
from riskbounds.verify import Choice
from riskbounds.verify.cases import ClaimCase
from riskbounds.verify.discovery import claim_files, opened

FORMULAS = {
    name: value
    for module in (theory, boosting)
    for name in dir(module)
    if hasattr(value := getattr(module, name), "__wrapped__") and not name.startswith("_")
    if next(iter(inspect.signature(value).parameters), None) == "ops"
}


@contextlib.contextmanager
def replaced(formula, change):
    """Swap the body inside the decorator, so that every caller sees it as if it had been edited."""
    body = formula.__wrapped__
    [cell] = [cell for cell in formula.__closure__ if cell.cell_contents is body]
    cell.cell_contents = change(body)
    try:
        yield
    finally:
        cell.cell_contents = body


def scaled(factor):
    def times(value):
        return tuple(map(times, value)) if isinstance(value, tuple) else value * factor

    return lambda body: lambda *arguments, **named: times(body(*arguments, **named))


@dataclasses.dataclass
class Use:
    """A claim that is expected to stand, and the arguments with which it calls each formula."""

    claim: object
    calls: dict
    trivial: bool
    has_equation: bool


def as_node(value):
    if isinstance(value, tuple):
        return make("tuple", *map(as_node, value))
    return terms.as_node(value)


def use_of(claim):
    calls = defaultdict(lambda: defaultdict(set))

    def recorder(name):
        def record(body):
            def recorded(*arguments, **named):
                bound = inspect.signature(body).bind(*arguments, **named).arguments
                for parameter, value in list(bound.items())[1:]:
                    calls[name][parameter].add(as_node(value))
                calls[name]
                return body(*arguments, **named)

            return recorded

        return record

    options = {name: d.values for name, d in claim.variables.items() if isinstance(d, Choice)}
    relations = []
    with contextlib.ExitStack() as stack:
        for name, formula in FORMULAS.items():
            stack.enter_context(replaced(formula, recorder(name)))
        for values in itertools.product(*options.values()):
            choices = dict(zip(options, values, strict=True))
            trace = ClaimCase(claim.function, claim.variables, choices, 0).trace
            relations += trace.meant(trace.conclusions)
            if not calls and any(each.args[0] is not each.args[1] for each in relations):
                break
    trivial = all(each.args[0] is each.args[1] for each in relations)
    return Use(claim, calls, trivial, any(each.op == "eq" for each in relations))


@pytest.fixture(scope="module")
def uses():
    with contextlib.ExitStack() as stack:
        files = claim_files(Path(__file__).parents[1] / "paper_checks")
        claims = [claim for file in files for claim in stack.enter_context(opened(file))]
        yield [use_of(claim) for claim in dict.fromkeys(claims) if claim.expected != "refuted"]


def is_varied(values):
    return len(values) > 1 or any(value.variables for value in values)


def test_no_claim_has_the_same_expression_on_both_sides(uses):
    assert [use.claim.id for use in uses if use.trivial] == []


@pytest.mark.parametrize("percent", [99, 101])
@pytest.mark.parametrize("name", FORMULAS)
def test_a_formula_that_is_off_by_a_hundredth_is_refuted(uses, name, percent):
    """And by claims that vary each argument, for at n = 1 no claim could tell n from n²."""
    formula, seen, refuted = FORMULAS[name], defaultdict(set), False
    parameters = list(inspect.signature(formula).parameters)[1:]
    fixed = parameters
    for use in sorted((u for u in uses if name in u.calls), key=lambda u: not u.has_equation):
        if refuted and not any(is_varied(seen[x] | use.calls[name][x]) for x in fixed):
            continue
        with replaced(formula, scaled(Fraction(percent, 100))):
            verdict = dataclasses.replace(use.claim, prove=False, cases=100).check()
        if verdict.status == "refuted":
            refuted = True
            for parameter in parameters:
                seen[parameter] |= use.calls[name][parameter]
            fixed = [parameter for parameter in parameters if not is_varied(seen[parameter])]
    assert refuted, f"No claim notices that {name} is at {percent}% of its value."
    assert not fixed, f"The claims that notice a change in {name} all fix {', '.join(fixed)}."
