"""One-sided limits, from the leading terms of an expansion as x → +∞.

An order (a, b, p, q) stands for the scale exp(a·x² + b·x)·xᵖ·(log x)^q, so that orders compare as
tuples. A coefficient may hold other variables, and its sign is used only if it is evident.
"""

import functools
from typing import Any, NamedTuple, TypeAlias

from flint import fmpq

from riskbounds.checker.calculus import slope
from riskbounds.checker.context import Context
from riskbounds.checker.terms import HALF, ONE, PI, ZERO, Term, add, make, number, substitute
from riskbounds.checker.work import require

Order: TypeAlias = tuple[Any, ...]

_CONSTANT, _LOG, _LINEAR, _SQUARE = (0, 0, 0, 0), (0, 0, 0, 1), (0, 0, 1, 0), (0, 0, 2, 0)
_LINEAR_LOG = (0, 0, 1, 1)
_LOGS_OF_SCALES = (_SQUARE, _LINEAR, _LOG)
_TINY, _NOTHING = (0, 0, -100, 0), (-(10**6), 0, 0, 0)
_UNKNOWN = "a limit is not evident"


class _Expansion(NamedTuple):
    """The sum of each coefficient times its scale, plus o(the scale of `error`)."""

    terms: dict[Order, Term]
    error: Order = _NOTHING

    @property
    def top(self) -> Order:
        return max([self.error, *self.terms])

    def below(self, order: Order) -> "_Expansion":
        return _Expansion({o: c for o, c in self.terms.items() if o < order}, self.error)


def limit(context: Context, term: Term, x: Term, end: Term, side: int) -> Term:
    """The finite limit as x tends to `end`, from above if `side` is 1 and from below if −1."""
    path = x * end.value if end.op == "infinity" else end + x**-1 * side
    found = _Expander(context, x).expand(substitute(term, {x: path}))
    require(found.top <= _CONSTANT, _UNKNOWN)
    return found.terms.get(_CONSTANT, ZERO)


class _Expander:
    def __init__(self, context: Context, x: Term) -> None:
        self.context, self.x = context, x
        self.expand = functools.cache(self._expand)

    def _collected(self, terms: list[tuple[Order, Term]], error: Order) -> _Expansion:
        orders = sorted({order for order, _ in terms if order >= error}, reverse=True)
        sums = {o: self.context.normal(add(*(c for at, c in terms if at == o))) for o in orders}
        return _Expansion({order: c for order, c in sums.items() if c is not ZERO}, error)

    def _add(self, a: _Expansion, b: _Expansion) -> _Expansion:
        return self._collected([*a.terms.items(), *b.terms.items()], max(a.error, b.error))

    def _mul(self, a: _Expansion, b: _Expansion) -> _Expansion:
        terms = [(_plus(o, p), c * d) for o, c in a.terms.items() for p, d in b.terms.items()]
        return self._collected(terms, max(_plus(a.error, b.top), _plus(b.error, a.top)))

    def _expand(self, term: Term) -> _Expansion:
        if term is self.x:
            return _Expansion({_LINEAR: ONE})
        if self.x not in term.variables:
            return self._collected([(_CONSTANT, term)], _NOTHING)
        if term.op in ("add", "mul"):
            join = self._add if term.op == "add" else self._mul
            return functools.reduce(join, map(self.expand, term.args))
        slope(term)
        u = self.expand(term.args[0])
        if term.op == "pow" and term.value.q == 1 and 0 < term.value <= 32:
            return functools.reduce(self._mul, [u] * int(term.value))
        sign = self.context.sign(u.terms[u.top], strict=True) if u.top in u.terms else 0
        if term.op in ("pow", "log"):
            return self._of_leading_term(term, u, sign)
        if u.top <= _CONSTANT:
            require(term.op != "psi" or (u.top == _CONSTANT and sign > 0), _UNKNOWN)
            return self._near(term, u)
        return self._far(term, u, sign)

    def _near(self, term: Term, u: _Expansion) -> _Expansion:
        """f(c + δ) = f(c) + f′(c)·δ + o(δ), for a function that is smooth at c."""
        value = make(term.op, u.terms.get(_CONSTANT, ZERO), value=term.value)
        small, rate = u.below(_CONSTANT), slope(value)
        terms = [(order, rate * c) for order, c in small.terms.items()]
        return self._collected([(_CONSTANT, value), *terms], small.top)

    def _of_leading_term(self, term: Term, u: _Expansion, sign: int) -> _Expansion:
        """A power or a logarithm of u = scale·(c + δ)."""
        if not sign and term.op == "pow" and term.value > 0 and u.top <= _CONSTANT:
            value = u.terms.get(_CONSTANT, ZERO) ** term.value
            return self._collected([(_CONSTANT, value)], _CONSTANT)
        require(sign > 0 or (sign and term.op == "pow" and term.value.q == 1), _UNKNOWN)
        rest = self._near(term, self._mul(u, _Expansion({tuple(-o for o in u.top): ONE})))
        if term.op == "pow":
            return self._mul(rest, _Expansion({tuple(term.value * o for o in u.top): ONE}))
        require(u.top[3] == 0, _UNKNOWN)
        scale = zip(_LOGS_OF_SCALES, map(number, u.top), strict=False)
        return self._add(rest, _Expansion(dict(scale)))

    def _far(self, term: Term, u: _Expansion, sign: int) -> _Expansion:
        """Of an argument that may be unbounded."""
        large = {order: c for order, c in u.terms.items() if order > _CONSTANT}
        simple = all(order in _LOGS_OF_SCALES and c.op == "number" for order, c in large.items())
        if term.op == "exp" and simple and u.error <= _CONSTANT:
            scale = (*(large.get(order, ZERO).value for order in _LOGS_OF_SCALES), fmpq(0))
            bounded = _Expansion({o: c for o, c in u.terms.items() if o not in large}, u.error)
            return self._mul(self._near(term, bounded), _Expansion({scale: ONE}))
        if term.op in ("sin", "cos"):
            return _Expansion({}, _LOG)
        if term.op == "psi" and term.value > 0 and sign > 0:
            return _Expansion({}, _CONSTANT)
        if term.op == "psi" and term.value < 0 < sign and u.top == _LINEAR:
            # log Γ(c·x) = c·x·log x + O(x).
            return _Expansion({_LINEAR_LOG: u.terms[_LINEAR]}, _LINEAR_LOG)
        require(sign and (term.op in ("atan", "erfc") or (term.op, sign) == ("exp", -1)), _UNKNOWN)
        if term.op == "atan":
            return _Expansion({_CONSTANT: PI * (sign * HALF)}, _CONSTANT)
        # exp(−|u|), and so erfc |u|, is below every power of x once |u| outgrows log x.
        terms = {_CONSTANT: number(2)} if (term.op, sign) == ("erfc", -1) else {}
        return _Expansion(terms, _TINY if u.top > _LOG else _CONSTANT)


def _plus(a: Order, b: Order) -> Order:
    return tuple(x + y for x, y in zip(a, b, strict=True))
