"""From a claim's SymPy form to the checker's statement. This is trusted, so it is literal.

A translated term may be undefined at more points than the original, never at fewer, and has the
same value wherever it is defined. The checker then demands that every term be defined.
"""

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import sympy
from flint import fmpq

from riskbounds.checker.context import Fact
from riskbounds.checker.proofs import Statement
from riskbounds.checker.terms import (
    HALF,
    INFINITY,
    MINUS_INFINITY,
    ONE,
    PI,
    ZERO,
    Term,
    add,
    exp,
    is_whole,
    log,
    make,
    mul,
    number,
)
from riskbounds.checker.work import RejectedError, require
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.opaque import Inexact, routine_of
from riskbounds.verify.instance import Instance
from riskbounds.verify.language.arrays import Symmetric
from riskbounds.verify.language.domains import Integer
from riskbounds.verify.language.relations import Relation
from riskbounds.verify.language.spectral import Eigenvalue, Entry

UNDEFINED = ZERO**-1


def statement_of(instance: Instance) -> Statement:
    """The domains' conditions, then the assumptions. Raises `RejectedError` at an unknown term."""
    variables = {
        x: make("integer" if isinstance(side, Integer) else "real", value=x.name)
        for x, side in zip(instance.symbols, instance.sides, strict=True)
    }
    require(len({x.name for x in variables}) == len(instance.symbols), "two variables share a name")
    term = Translator(variables)
    given: list[Fact] = []
    for x, side in zip(instance.symbols, instance.sides, strict=True):
        if side.low.is_finite:
            given.append(Fact(term(x) - term(side.low), not side.has_low))
        if side.high.is_finite:
            given.append(Fact(term(side.high) - term(x), not side.has_high))
    for _, domain, entries in instance.parts(instance.symbols):
        for x, value in domain.dependent(entries).items():
            given += term.facts(Relation(x, "=", value))
        if isinstance(domain, Symmetric):
            matrix = [term(entry) for entry in domain.assemble(entries)]
            least, most = (make("eig", *matrix, value=rank) for rank in (0, domain.size - 1))
            given += (
                Fact(least - term(domain.spectrum.low)),
                Fact(term(domain.spectrum.high) - most),
            )
        else:
            given += (Fact(term(each)) for each in domain.constraints(entries))
    given += (fact for each in instance.assumptions for fact in term.facts(each))
    claimed = (fact for each in instance.conclusions for fact in term.facts(each))
    return Statement(tuple(given), tuple(claimed))


class Translator:
    """Translates expressions in some variables, and in `bound` ones, innermost first."""

    def __init__(self, variables: Mapping[Any, Term], bound: tuple[Expression, ...] = ()) -> None:
        self._variables, self._bound = variables, bound
        self._done: dict[Expression, Term] = {}

    def __call__(self, node: Expression) -> Term:
        if node not in self._done:
            self._done[node] = self._translated(node)
        return self._done[node]

    def facts(self, relation: Relation) -> Iterator[Fact]:
        require(relation.sign in ("≤", "<", "="), f"the relation {relation.sign} is unknown")
        if relation.sign != "=" and (relation.right is sympy.oo or relation.left is -sympy.oo):
            # A real number is finite, so all that is said is that the other side is one.
            yield Fact(
                0 * self(relation.left if relation.right is sympy.oo else relation.right) + 1
            )
            return
        left, right = self(relation.left), self(relation.right)
        yield Fact(right - left, relation.sign == "<")
        if relation.sign == "=":
            yield Fact(left - right)

    def _translated(self, node: Expression) -> Term:
        if node in self._bound:
            return make("bound", value=self._bound.index(node))
        if node.is_Symbol and node in self._variables:
            return self._variables[node]
        if node.is_Rational or node.is_Float or isinstance(node, Inexact):
            exact = sympy.Rational(node.value if isinstance(node, Inexact) else node)
            return number(fmpq(exact.p, exact.q))
        if node in _CONSTANTS:
            return _CONSTANTS[node]
        if isinstance(routine := routine_of(node), Eigenvalue):
            return make("eig", *map(self, node.args), value=routine.rank)
        if isinstance(routine, Entry):
            return _entry(routine, [*map(self, node.args)])
        if node.func is sympy.Piecewise:
            value = UNDEFINED
            for branch, condition in reversed(node.args):
                value = self._chosen(condition, self(branch), value)
            return value
        if node.func in (sympy.Sum, sympy.Product, sympy.Integral):
            return self._total(node.func, node.function, node.limits)
        if node.func is sympy.polygamma and node.args[0].is_Integer and node.args[0] >= 0:
            return make("psi", self(node.args[1]), value=int(node.args[0]))
        if node.func not in _FUNCTIONS:
            name = routine.name if routine else node if node.is_Atom else node.func.__name__
            raise RejectedError(f"the checker does not know {name}")
        return _FUNCTIONS[node.func](*map(self, node.args))

    def _chosen(self, condition: Expression, yes: Term, no: Term) -> Term:
        if condition is sympy.true or condition is sympy.false:
            return yes if condition is sympy.true else no
        if condition.func is sympy.And:
            return functools.reduce(lambda v, c: self._chosen(c, v, no), condition.args, yes)
        if condition.func is sympy.Or:
            return functools.reduce(lambda v, c: self._chosen(c, yes, v), condition.args, no)
        require(
            condition.func in _RELATIONS, f"the checker does not know {condition.func.__name__}"
        )
        return _RELATIONS[condition.func](self(condition.lhs) - self(condition.rhs), yes, no)

    def _total(self, kind: Any, body: Expression, limits: tuple[Any, ...]) -> Term:
        if not limits:
            return self(body)
        require(len(limits[-1]) == 3, "an integral has no limits")
        x, *ends = limits[-1]
        low, high = (_INFINITIES.get(end) or self(end) for end in ends)
        inner = Translator(self._variables, (x, *self._bound))._total(kind, body, limits[:-1])
        if kind is sympy.Product:
            return exp(make("sum", log(inner), low, high))
        if kind is sympy.Sum:
            return make("sum", inner, low, high)
        if "infinity" in (low.op, high.op):
            return make("integral", inner, low, high)
        return _if(
            low - high, -make("integral", inner, high, low), make("integral", inner, low, high)
        )


def _if(test: Term, above: Term, otherwise: Term) -> Term:
    return make("if", test, above, otherwise)


def _by_sign(u: Term, below: Term, at_zero: Term, above: Term) -> Term:
    return _if(u, above, _if(-u, below, at_zero))


def _power(base: Term, exponent: Term) -> Term:
    if exponent.op == "number":
        return make("pow", base, value=exponent.value)
    if_negative = UNDEFINED
    if is_whole(exponent):
        if_negative = make("cos", PI * exponent) * exp(exponent * log(-base))
    if_zero = _by_sign(exponent, UNDEFINED, ONE, ZERO)
    return _by_sign(base, if_negative, if_zero, exp(exponent * log(base)))


def _entry(entry: Entry, args: list[Term]) -> Term:
    """Of f(A) = Σ f(λ)·Π(I + (A − λI)/(λ − μ)), over A's distinct eigenvalues λ and others μ."""
    size, (x, *names) = entry.size, entry.function.variables
    require(size <= 4, "the checker knows no function of a matrix larger than 4×4")
    entries, parameters = args[: size**2], dict(zip(names, args[size**2 :], strict=True))
    spectrum, total = [make("eig", *entries, value=rank) for rank in range(size)], []
    for k, value in enumerate(spectrum):
        row = [number(int(j == entry.row)) for j in range(size)]
        for other in spectrum[:k] + spectrum[k + 1 :]:
            weight = _by_sign(value - other, (value - other) ** -1, ZERO, (value - other) ** -1)
            moved = [add(*map(mul, row, entries[j::size])) - value * row[j] for j in range(size)]
            row = [old + weight * new for old, new in zip(row, moved, strict=True)]
        is_new = _if(value - spectrum[k - 1], ONE, ZERO) if k else ONE
        image = Translator({x: value, **parameters})(entry.function.expr)
        total.append(is_new * image * row[entry.column])
    return add(*total)


def _log_gamma(u: Term) -> Term:
    return make("psi", u, value=-1)


def _binomial(n: Term, k: Term) -> Term:
    if k.op == "number" and k.value in range(1, 33):
        return mul(*((n - i) / (i + 1) for i in range(int(k.value))))
    return exp(_log_gamma(n + 1) - _log_gamma(k + 1) - _log_gamma(n - k + 1))


def _harmonic(n: Term, order: Term = ONE) -> Term:
    require(order.op == "number", "the order of a harmonic number must be a number")
    return _if(n + 1, make("sum", make("bound", value=0) ** -order.value, ONE, n), UNDEFINED)


def _asin(u: Term) -> Term:
    return 2 * make("atan", u / (1 + (1 - u**2) ** HALF))


_INFINITIES = {sympy.oo: INFINITY, -sympy.oo: MINUS_INFINITY}
_CONSTANTS = {sympy.pi: PI, sympy.E: exp(ONE), sympy.EulerGamma: -make("psi", ONE, value=0)}
_RELATIONS: dict[Any, Callable[[Term, Term, Term], Term]] = {
    sympy.Gt: lambda gap, yes, no: _if(gap, yes, no),
    sympy.Le: lambda gap, yes, no: _if(gap, no, yes),
    sympy.Lt: lambda gap, yes, no: _if(-gap, yes, no),
    sympy.Ge: lambda gap, yes, no: _if(-gap, no, yes),
    sympy.Ne: lambda gap, yes, no: _if(make("abs", gap), yes, no),
    sympy.Eq: lambda gap, yes, no: _if(make("abs", gap), no, yes),
}
_FUNCTIONS: dict[Any, Callable[..., Term]] = {
    sympy.Add: add,
    sympy.Mul: mul,
    sympy.Pow: _power,
    sympy.exp: exp,
    sympy.log: lambda u, base=None: log(u) if base is None else log(u) / log(base),
    sympy.Abs: lambda u: make("abs", u),
    sympy.Max: lambda *us: make("max", *us),
    sympy.Min: lambda *us: -make("max", *(-u for u in us)),
    sympy.sign: lambda u: _by_sign(u, -ONE, ZERO, ONE),
    sympy.Heaviside: lambda u, at_zero: _by_sign(u, ZERO, at_zero, ONE),
    sympy.floor: lambda u: make("floor", u),
    sympy.ceiling: lambda u: -make("floor", -u),
    sympy.frac: lambda u: u - make("floor", u),
    sympy.Mod: lambda a, b: a - b * make("floor", a / b),
    sympy.sinh: lambda u: (exp(u) - exp(-u)) * HALF,
    sympy.cosh: lambda u: (exp(u) + exp(-u)) * HALF,
    sympy.tanh: lambda u: 1 - 2 * (exp(2 * u) + 1) ** -1,
    sympy.coth: lambda u: 1 + 2 * (exp(2 * u) - 1) ** -1,
    sympy.sech: lambda u: 2 * (exp(u) + exp(-u)) ** -1,
    sympy.asinh: lambda u: log(u + (u**2 + 1) ** HALF),
    sympy.acosh: lambda u: log(u + (u**2 - 1) ** HALF),
    sympy.atanh: lambda u: (log(1 + u) - log(1 - u)) * HALF,
    sympy.sin: lambda u: make("sin", u),
    sympy.cos: lambda u: make("cos", u),
    sympy.tan: lambda u: make("sin", u) / make("cos", u),
    sympy.atan: lambda u: make("atan", u),
    sympy.asin: _asin,
    sympy.acos: lambda u: PI * HALF - _asin(u),
    sympy.erfc: lambda u: make("erfc", u),
    sympy.erf: lambda u: 1 - make("erfc", u),
    sympy.loggamma: _log_gamma,
    sympy.gamma: lambda u: exp(_log_gamma(u)),
    sympy.factorial: lambda n: exp(_log_gamma(n + 1)),
    sympy.beta: lambda a, b: exp(_log_gamma(a) + _log_gamma(b) - _log_gamma(a + b)),
    sympy.binomial: _binomial,
    sympy.harmonic: _harmonic,
}
