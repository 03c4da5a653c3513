"""A loss or a symbol's value, as it was written and as the checker's term."""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

from riskbounds.checker.terms import BINDERS, Term, make, subterms
from riskbounds.checker.work import RejectedError
from riskbounds.core.balls import precision
from riskbounds.core.errors import InputError
from riskbounds.core.validation import refuse
from riskbounds.enclosure.tidying import MOST_EXPONENT
from riskbounds.expressions import nodes
from riskbounds.expressions.exact import Exact
from riskbounds.expressions.from_sympy import from_sympy, is_sympy
from riskbounds.expressions.meaning import meaning
from riskbounds.expressions.nodes import CONDITIONS, Node, name_of, variable
from riskbounds.expressions.numbers import meant
from riskbounds.expressions.parser import CONSTANTS, parse
from riskbounds.expressions.ranges import NoValueError, span
from riskbounds.expressions.translation import Translation
from riskbounds.expressions.walker import fold, parts

SCORE, TARGET = (make("real", value=name) for name in "fy")
MOST_DIGITS = 100


def read(option: str, given: object) -> Node:
    """Text or a SymPy expression, with exact numbers, and variables that are known by name."""
    if isinstance(given, str):
        given = parse(option, given, "log(1 + exp(-2*f))")
    elif is_sympy(given) and (node := from_sympy(given)).op not in (*CONDITIONS, "tuple"):
        given = fold(node, _as_typed, {})
    if not isinstance(given, Node):
        refuse(option, given, "text or a SymPy expression")
    if taken := CONSTANTS.keys() & map(name_of, given.variables):
        raise InputError(f"`{option}` has a symbol {min(taken)}, which names a constant here.")
    term_of(option, given)
    return given


def term_of(option: str, node: Node) -> Term:
    """The checker's term, in which nothing has cancelled. An explosive formula is refused."""
    exact, meanings = Exact({}), dict[Node, Node]()
    # A branch may well have no value.
    for part in parts(node, within=lambda part: () if part.op == "piecewise" else part.args):
        if part.op == "pow" and abs(part.value) > MOST_EXPONENT:
            raise InputError(f"`{option}` has a power past {MOST_EXPONENT}.")
        if not part.variables:
            _check_number(option, exact, meaning(part, meanings))
    with refusing_excess(option):
        term = Translation()(meaning(node, meanings))
    if any(part.op in BINDERS for part in subterms(term)):
        raise InputError(f"`{option}` cannot hold an integral, or a sum of many terms.")
    return term


@contextmanager
def refusing_excess(option: str = "loss") -> Iterator[None]:
    try:
        yield
    except RejectedError as error:
        raise InputError(f"`{option}` is too involved: {error}.") from None


def _as_typed(part: Node, args: list[Node]) -> Node:
    if part.op == "real":
        return variable({"lambda": "lambda_"}.get(name_of(part), name_of(part)))
    if part.op == "rounded":
        return meant(Decimal(repr(part.value)))
    return nodes.make(part.op, *args, value=part.value)


def _check_number(option: str, exact: Exact, number: Node) -> None:
    try:
        with precision():
            size = abs(span(exact(number))).high
    except NoValueError:
        raise InputError(f"`{option}` has a part that is not a finite real number.") from None
    if size > 10**MOST_DIGITS * 1.001:
        raise InputError(f"`{option}` has a number of more than {MOST_DIGITS} digits.")
