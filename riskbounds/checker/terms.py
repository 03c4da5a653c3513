"""Terms: real functions of real and integer variables, which may be undefined at some points.

A term is undefined wherever one of its arguments is, except as said of `if` and `exists`.

    number, pi          the rational `value`; π
    real, integer       the variable named `value`
    add, mul, max       of one or more arguments
    pow(u)              u to the rational `value`; u ≥ 0 for a fraction, and u ≠ 0 if negative
    exp, log, abs, floor, sin, cos, atan, erfc
    psi(u)              for u > 0, the derivative of log Γ of order `value` + 1
    eig(entries)        the eigenvalue of (A + Aᵀ)/2 of rank `value`, least first; A is row by row
    if(test, a, b)      a where test > 0 and b elsewhere; the other branch may be undefined
    sum(body, a, b)     for integers a and b, and 0 if a > b; a series must converge
    integral(body, a, b)  for a ≤ b; it may be improper at either end, and must converge at each
    bound               the variable of the `value`-th enclosing sum or integral, innermost first
    infinity            ±∞ as `value` is ±1, only as the end of a sum or an integral
    exists(u)           1 where u is defined, and 0 elsewhere

A general term also speaks of laws. A law has finitely many points, at least one, and gives them
positive weights that sum to 1.

    law                 the variable named `value`
    repeated(law, n)    the law of n independent draws, for n ≥ 1
    sample(point)       a point of `repeated`, as the law that gives each of its entries 1/n
    point(law)          a variable. `value` is its name, or if it is bound a number
    function(laws)      the variable named `value`: a real function of a point of each law
    apply(function, points)
    mean(body, point), least(body, point)   over the point's law, if defined at all its points
"""

import math
import weakref
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

from flint import fmpq

from riskbounds.checker.work import remembered, require, spend

MOST_DEPTH, MOST_VARIABLES = 100, 300
MOST_BITS = 20_000
BINDERS = ("sum", "integral")
VARIABLES = ("real", "integer")
LAWS = ("law", "repeated", "sample")
OVER_POINTS = ("mean", "least")
OPAQUE = ("apply", *OVER_POINTS)
"""The numbers that only the rules for general terms can see into."""
NOT_NUMBERS = (*LAWS, "point", "function")
_NAMED = (*VARIABLES, "law", "point", "function")
Rational: TypeAlias = Any
"""An int, or flint's fmpq."""
Operand: TypeAlias = "Term | Rational"

_ARITIES: dict[str, int | None] = {
    **dict.fromkeys(["number", "pi", "bound", "infinity", *VARIABLES], 0),
    **dict.fromkeys(["pow", "exp", "log", "abs", "floor", "sin", "cos", "atan", "erfc"], 1),
    **{"psi": 1, "exists": 1, "if": 3, "sum": 3, "integral": 3},
    **dict.fromkeys(["add", "mul", "max", "eig"]),
}
_TERMS: "weakref.WeakValueDictionary[Any, Term]" = weakref.WeakValueDictionary()


class Term:
    """Made by `make` alone, so that equal terms are one object."""

    __slots__ = ("__weakref__", "args", "depth", "key", "loose", "op", "size", "value", "variables")

    def __init__(self, op: str, args: tuple["Term", ...], value: Any) -> None:
        self.op, self.args, self.value = op, args, value
        label = None if op == "point" else value
        self.key: int = zlib.crc32(f"{op}{label}{[each.key for each in args]}".encode())
        """Orders terms in the same way in every run, whatever their points are called."""
        self.depth: int = 1 + max([each.depth for each in args], default=0)
        self.size: int = 1 + sum([each.size for each in args])
        self.variables: frozenset[Term] = frozenset([self] if op in _NAMED else []).union(
            *[each.variables for each in args]
        )
        if op in OVER_POINTS:
            self.variables -= {args[1]}
        reach = [each.loose - (op in BINDERS and i == 0) for i, each in enumerate(args)]
        self.loose: int = value + 1 if op == "bound" else max(reach, default=0)
        """How many sums and integrals must enclose it."""

    def __add__(self, other: Operand) -> "Term":
        return add(self, other)

    def __sub__(self, other: Operand) -> "Term":
        return add(self, mul(-1, other))

    def __rsub__(self, other: Operand) -> "Term":
        return add(other, -self)

    def __neg__(self) -> "Term":
        return mul(-1, self)

    def __mul__(self, other: Operand) -> "Term":
        return mul(self, other)

    def __truediv__(self, other: Operand) -> "Term":
        return mul(self, number(other) ** -1)

    def __pow__(self, exponent: Rational) -> "Term":
        return self if exponent == 1 else make("pow", self, value=fmpq(exponent))

    __radd__, __rmul__ = __add__, __mul__


def make(op: str, *args: Term, value: Any = None) -> Term:
    spend(1 + len(args) // 2)
    identity = op, args, (value.p, value.q) if isinstance(value, fmpq) else value
    if (term := _TERMS.get(identity)) is None:
        require(_is_well_formed(op, args, value), "a term is malformed or too large")
        term = _TERMS[identity] = Term(op, args, value)
    require(len(term.variables) <= MOST_VARIABLES, "a term has too many variables")
    # Each term keeps the set of its variables, so this also limits memory.
    spend(max(0, len(term.variables) - 24))
    return term


def _is_well_formed(op: str, args: tuple[Term, ...], value: Any) -> bool:
    finite = args[: {"sum": 2, "integral": 1}.get(op)]
    if any(each.op == "infinity" for each in finite) or any(a.depth >= MOST_DEPTH for a in args):
        return False
    if op not in _ARITIES:
        return _is_well_sorted(op, args, value)
    if len(args) != _ARITIES[op] and not (args and _ARITIES[op] is None):
        return False
    if any(each.op in NOT_NUMBERS for each in args):
        return False
    if op in BINDERS and (args[1] is INFINITY or args[2] is MINUS_INFINITY):
        return False
    if op in ("number", "pow"):
        return isinstance(value, fmpq) and value.height_bits() <= MOST_BITS
    if op in VARIABLES:
        return _is_name(value)
    if op == "eig" and math.isqrt(len(args)) ** 2 != len(args):
        return False
    allowed = {"bound": range(MOST_DEPTH), "infinity": (-1, 1), "psi": range(-1, 12)}
    ranks = range(math.isqrt(len(args))) if op == "eig" else allowed.get(op)
    return value is None if ranks is None else type(value) is int and value in ranks


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and 0 < len(value) <= 100 and value.isprintable()


def _is_well_sorted(op: str, args: tuple[Term, ...], value: Any) -> bool:
    if not (_is_name(value) or (op == "point" and type(value) is int) or value is None):
        return False
    if (value is None) == (op in _NAMED):
        return False
    match op, args:
        case "law", []:
            return True
        case "repeated", [law, n]:
            return law.op in LAWS and is_whole(n) and not n.loose and not is_general(n)
        case "sample", [point]:
            return point.op == "point" and point.args[0].op == "repeated"
        case "point", [law]:
            return law.op in LAWS
        case "function", [_, *_]:
            held = (x for law in args for x in law.variables)
            return all(law.op in LAWS for law in args) and all(x.op != "point" for x in held)
        case "apply", [function, *points] if function.op == "function":
            return len(points) == len(function.args) and all(map(fits, points, function.args))
        case "mean" | "least", [body, point] if is_bound_point(point):
            # No other point may outlive the sample that it was drawn from.
            stays = all(point not in x.variables for x in body.variables - {point})
            return body.op not in NOT_NUMBERS and point.value > height(body) and stays
    return False


def fits(point: Term, law: Term) -> bool:
    """Whether it is a point of the law. An entry of a sample is one of the law that was drawn."""
    own = point.args[0] if point.op == "point" else None
    while own is not None and own is not law:
        own = own.args[0].args[0].args[0] if own.op == "sample" else None
    return own is law


def is_bound_point(term: Term) -> bool:
    return term.op == "point" and type(term.value) is int


def height(term: Term) -> int:
    """The highest number of a point that is bound within it. Outer ones are higher."""
    return max((t.args[1].value for t in subterms(term) if t.op in OVER_POINTS), default=0)


def is_general(term: Term) -> bool:
    return any(x.op not in VARIABLES for x in term.variables)


def number(value: Operand) -> Term:
    return value if isinstance(value, Term) else make("number", value=fmpq(value))


def add(*operands: Operand) -> Term:
    numbers, rest = _sorted_out(operands)
    total = sum(numbers, fmpq(0))
    return _joined("add", [*rest, number(total)] if total or not rest else rest)


def mul(*operands: Operand) -> Term:
    """Zero does not absorb the other factors, which may be undefined."""
    numbers, rest = _sorted_out(operands)
    product = math.prod(numbers, start=fmpq(1))
    return _joined("mul", [number(product), *rest] if product != 1 or not rest else rest)


def _sorted_out(operands: tuple[Operand, ...]) -> tuple[list[Any], list[Term]]:
    numbers, rest = [], []
    for each in operands:
        if isinstance(each, Term) and each.op != "number":
            rest.append(each)
        else:
            numbers.append(each.value if isinstance(each, Term) else each)
    spend(sum(fmpq(each).height_bits() for each in numbers) ** 2 // 10**7)
    return numbers, rest


def _joined(op: str, args: list[Term]) -> Term:
    return args[0] if len(args) == 1 else make(op, *args)


ZERO, ONE, PI = number(0), number(1), make("pi")
INFINITY, MINUS_INFINITY = make("infinity", value=1), make("infinity", value=-1)
HALF = fmpq(1, 2)


def exp(u: Term) -> Term:
    return make("exp", u)


def log(u: Term) -> Term:
    return make("log", u)


def is_arithmetic(term: Term) -> bool:
    """Whether it is a sum, a product or a whole power."""
    return term.op in ("add", "mul") or (term.op == "pow" and term.value.q == 1)


@remembered
def is_whole(term: Term) -> bool:
    """Whether its form shows that every value is an integer."""
    if is_arithmetic(term) or term.op in ("max", "abs"):
        return (term.op != "pow" or term.value >= 0) and all(map(is_whole, term.args))
    return term.op in ("integer", "floor") or (term.op == "number" and term.value.q == 1)


def subterms(*terms: Term, within: Callable[[Term], Any] = lambda t: t.args) -> Iterator[Term]:
    """Each distinct subterm once, arguments first. `within` gives the arguments to look into."""
    seen: set[Term] = set()
    stack = [(term, False) for term in reversed(terms)]
    while stack:
        term, ready = stack.pop()
        if ready:
            yield term
        elif term not in seen:
            seen.add(term)
            stack += [(term, True), *[(each, False) for each in reversed(within(term))]]
    spend(len(seen) // 2)


def needed(term: Term) -> tuple[Term, ...]:
    """The arguments that are defined wherever the term is."""
    if term.op in BINDERS:
        return tuple(end for end in term.args[1:] if end.op != "infinity")
    if term.op in OVER_POINTS:
        return term.args[1].args
    return term.args[: {"if": 1, "exists": 0}.get(term.op)]


def substitute(term: Term, changes: Mapping[Term, Term]) -> Term:
    """With all the changes made at once. They must hold no loose `bound`."""
    done = dict(changes)
    for each in subterms(term, within=lambda t: () if t in changes else t.args):
        if each not in done:
            args = tuple([done[argument] for argument in each.args])
            done[each] = each if args == each.args else make(each.op, *args, value=each.value)
    return done[term]


@remembered
def opened(body: Term, point: Term, level: int = 0) -> Term:
    """The body of a sum or an integral, at a point."""
    if body.loose <= level:
        return body
    if body.op == "bound":
        return point
    inner = [level + (body.op in BINDERS and i == 0) for i in range(len(body.args))]
    return make(body.op, *map(opened, body.args, [point] * len(inner), inner), value=body.value)


def fresh(op: str, name: str, *terms: Term) -> Term:
    """A variable that occurs in none of the terms."""
    taken = {x.value for term in terms for x in term.variables}
    while name in taken:
        name += "′"
    return make(op, value=name)
