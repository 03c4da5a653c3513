"""Guesses at antiderivatives and antidifferences. The checker verifies whatever is used."""

import contextlib
import math
from collections import defaultdict
from typing import Any

from riskbounds.checker.calculus import derivative
from riskbounds.checker.context import Context
from riskbounds.checker.polynomials import factors
from riskbounds.checker.terms import HALF, ONE, PI, ZERO, Term, add, exp, log, make, mul, subterms
from riskbounds.checker.work import RejectedError, remembered, require, spend
from riskbounds.core.errors import InputError
from riskbounds.expressions.from_sympy import from_sympy
from riskbounds.expressions.meaning import meaning
from riskbounds.expressions.translation import Translation
from riskbounds.verify.proof.forms import atoms, coefficients, collected, fraction, parts

_LONGEST_FOR_SYMPY = 30
_FOR_SYMPY = ("exp", "log", "sin", "cos", "atan", "erfc")
_SLOW = ("log", "erfc", "atan")


def primitive(known: Context, body: Term, x: Term, is_sum: bool) -> Term | None:
    """F with F′ = body, or for a sum with F(x + 1) − F(x) = body. The body is in normal form."""
    top, bottom = fraction(body)
    try:
        if not is_sum and (slow := [a for a in atoms(top) if a.op in _SLOW and x in a.variables]):
            return _by_parts(known, body, slow[-1], x)
        scale, divisors = factors(bottom)
        if any(x in part.variables and part.op == "add" for part, _ in divisors):
            return _by_sympy(body, x, is_sum)
        groups: dict[Term, list[Term]] = defaultdict(list)
        for key, weight in collected(top, x).items():
            powers = [(f, 1) for f in parts(key, "mul")] + [(f, -k) for f, k in divisors]
            moving = [(f, k) for f, k in powers if f.op == "exp" and x in f.variables]
            exponent = known.normal(add(*(f.args[0] * k for f, k in moving)))
            groups[exponent].append(
                mul(weight, 1 / scale, *(f**k for f, k in powers if (f, k) not in moving))
            )
        return add(
            *(
                _with_exponential(known, known.normal(add(*group)), u, x, is_sum)
                for u, group in groups.items()
            )
        )
    except RejectedError:
        return None


def by_polygamma(known: Context, body: Term, k: Term) -> Term | None:
    """The antidifference of c/(k + a)ᵐ is a derivative of log Γ."""
    moving = [(f, count) for f, count in factors(body)[1] if k in f.variables]
    if len(moving) != 1 or not -7 < moving[0][1] < 0:
        return None
    line, rank = coefficients(moving[0][0], k), -moving[0][1] - 1
    if len(line) != 2:
        return None
    u = k + line[0] / line[1]
    scale = known.normal(body * u ** (rank + 1) * (-1) ** rank / math.factorial(rank))
    return scale * make("psi", known.normal(u), value=rank)


def _by_parts(known: Context, body: Term, function: Term, x: Term) -> Term | None:
    """Of a polynomial in a function whose derivative is simpler: one power of it at a time."""
    line = coefficients(body, function)
    require(1 < len(line) < 5 and len(atoms(body)) < 8, "not for parts")
    weight = known.normal(line[-1])
    outer = primitive(known, weight, x, is_sum=False)
    slow = {a for a in atoms(outer or weight) if a.op in _SLOW and x in a.variables}
    if outer is None or slow:
        # Two of these make a dilogarithm, for which SymPy may search for minutes.
        require(sum(a.op != "erfc" for a in slow | {function}) < 2, "not elementary")
        return _by_sympy(body, x, is_sum=False)
    first = outer * function ** (len(line) - 1)
    rest = primitive(known, known.normal(body - derivative(first, x)), x, is_sum=False)
    return None if rest is None else first + rest


def _with_exponential(known: Context, factor: Term, u: Term, x: Term, is_sum: bool) -> Term:
    """Of factor·exp(u)."""
    line, rate = coefficients(factor, x), coefficients(u, x)
    if line and is_sum and len(rate) in (1, 2):
        return _geometric(line, exp(rate[1]) if len(rate) == 2 else ONE, x) * exp(u)
    if line and len(rate) == 1:
        return add(*(c * x ** (j + 1) / (j + 1) for j, c in enumerate(line))) * exp(u)
    if line and not is_sum and len(rate) in (2, 3):
        return _gaussian(line, rate, u, x)
    if not is_sum:
        # A power of x, perhaps with an exponent that holds other variables.
        order = known.normal(x * (derivative(factor, x) / factor + derivative(u, x)) + 1)
        if x not in order.variables:
            return mul(x, factor, exp(u), log(x) if order is ZERO else order**-1)
    return _by_sympy(factor if u is ZERO else factor * exp(u), x, is_sum)


def _geometric(line: list[Term], ratio: Term, x: Term) -> Term:
    """The polynomial q with ratio·q(x + 1) − q(x) = Σ line[j]·xʲ."""
    found: dict[int, Term] = {}
    for j in reversed(range(len(line))):
        rest = line[j] - ratio * add(*(math.comb(k, j) * c for k, c in found.items()))
        found |= {j + 1: rest / (j + 1)} if ratio is ONE else {j: rest / (ratio - 1)}
    return add(*(c * x**k if k else c for k, c in found.items()))


def _gaussian(line: list[Term], rate: list[Term], u: Term, x: Term) -> Term:
    """Of a polynomial times exp(u), where u is linear or quadratic. Each step lowers the degree."""
    line, found, drop = list(line), [], len(rate) - 2
    for j in reversed(range(drop, len(line))):
        k, weight = j - drop, line[j] / (rate[-1] * (drop + 1))
        found.append(weight * x**k if k else weight)
        if k:
            line[k - 1] -= weight * k
        if drop:
            line[k] -= weight * rate[1]
    if not drop:
        return add(*found) * exp(u)
    c, b, a = rate
    area = line[0] * exp(c - b**2 / (4 * a)) * (PI / -a) ** HALF * HALF
    return add(*found) * exp(u) - mul(area, make("erfc", (-a) ** HALF * (x + b / (2 * a))))


def _by_sympy(body: Term, x: Term, is_sum: bool) -> Term:
    if (found := _remembered_from_sympy(body, x, is_sum)) is None:
        raise RejectedError("SymPy found nothing")
    return found


@remembered
def _remembered_from_sympy(body: Term, x: Term, is_sum: bool) -> Term | None:
    with contextlib.suppress(RejectedError):
        return _from_sympy(body, x, is_sum)
    return None


def _from_sympy(body: Term, x: Term, is_sum: bool) -> Term:
    # SymPy's work cannot be counted, so it gets only what it does quickly.
    functions = [each for each in atoms(body) if x in each.variables]
    longest = _LONGEST_FOR_SYMPY // (2 if functions else 1)
    require(body.size <= longest and len(functions) <= 2, "too long for SymPy")
    spend(30_000)
    # It is slow to import, and few proofs need it.
    import sympy
    from sympy.concrete.gosper import gosper_term
    from sympy.integrals.manualintegrate import manualintegrate
    from sympy.integrals.rationaltools import ratint

    rules = {"add": sympy.Add, "mul": sympy.Mul} | {op: getattr(sympy, op) for op in _FOR_SYMPY}
    names: dict[Term, Any] = {}
    for each in subterms(body, within=lambda t: t.args if x in t.variables else ()):
        args = [names.get(argument) for argument in each.args]
        if each.op == "number":
            names[each] = sympy.Rational(str(each.value))
        elif each is x or x not in each.variables:
            names[each] = sympy.Symbol(f"x{len(names)}", positive=True)
        elif each.op == "pow":
            names[each] = args[0] ** sympy.Rational(str(each.value))
        else:
            require(each.op in rules, "not for SymPy")
            names[each] = rules[each.op](*args)
    expression, symbol = names[body], names.get(x, sympy.Dummy())
    try:
        if is_sum:
            found = gosper_term(expression, symbol) * expression
        elif expression.is_rational_function(symbol):
            found = ratint(expression, symbol)
        else:
            found = manualintegrate(expression, symbol)
    except (TypeError, ValueError, NotImplementedError, sympy.BasePolynomialError) as error:
        raise RejectedError("SymPy found nothing") from error
    # SymPy's logarithms are right only up to the sign of their arguments.
    found = found.replace(
        sympy.log, lambda u: sympy.log(u**2) / 2 if u.is_Add and not u.is_positive else sympy.log(u)
    )
    translation = Translation()
    translation.variables = {from_sympy(s): term for term, s in names.items() if s.is_Symbol}
    try:
        return translation(meaning(from_sympy(found)))
    except InputError as error:
        raise RejectedError("SymPy found nothing") from error
