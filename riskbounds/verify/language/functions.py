"""The constants and functions of claims: the table's, under the names that SymPy gives them."""

from fractions import Fraction
from typing import Any

from riskbounds.core.errors import InputError
from riskbounds.expressions.from_sympy import EULER_GAMMA
from riskbounds.expressions.functions import call
from riskbounds.expressions.nodes import INFINITY, ONE, PI, make, name_of, substitute
from riskbounds.expressions.terms import Scalar, Written, as_condition, as_node
from riskbounds.verify.language.matrices import Matrix

pi, E, EulerGamma, oo = Scalar(PI), Scalar(make("exp", ONE)), Scalar(EULER_GAMMA), Scalar(INFINITY)


class _Function:
    """A row of the table, to be called on terms and numbers."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, *args: Any, evaluate: bool = False) -> Any:
        name = self.__name__
        if len(args) == 1 and isinstance(matrix := args[0], Matrix):
            if name in ("exp", "log", "sqrt"):
                return matrix.applied(lambda node: make(name, node))
            if name == "abs":
                return abs(matrix)
        return Scalar(call(name, *map(as_node, args)))

    def __repr__(self) -> str:
        return self.__name__


def _functions(names: str) -> list[_Function]:
    return [_Function(name) for name in names.split()]


exp, expm1, sqrt, cbrt, sigmoid, softplus = _functions("exp expm1 sqrt cbrt sigmoid softplus")
log, log1p, log2, log10, xlogy = _functions("log log1p log2 log10 xlogy")
sin, cos, tan, cot, sec, csc = _functions("sin cos tan cot sec csc")
sinh, cosh, tanh, coth, sech, csch = _functions("sinh cosh tanh coth sech csch")
asin, acos, atan, asinh, acosh, atanh = _functions("asin acos atan asinh acosh atanh")
Abs, Max, Min, sign, Heaviside = _functions("abs max min sign heaviside")
floor, ceiling, frac, Mod = _functions("floor ceiling frac mod")
erf, erfc, erfinv, normcdf, zeta, LambertW = _functions("erf erfc erfinv normcdf zeta lambertw")
gamma, loggamma, digamma, polygamma, beta = _functions("gamma loggamma digamma polygamma beta")
factorial, binomial, harmonic = _functions("factorial binomial harmonic")


def Rational(top: Any, bottom: Any = 1) -> Scalar:
    """An exact fraction, such as `Rational(1, 3)` or `Rational("0.1")`."""
    first, second = (as_node(Fraction(x) if isinstance(x, str) else x) for x in (top, bottom))
    return Scalar(first / second)


def Piecewise(*branches: tuple[Any, Any]) -> Scalar:
    """The value of the first (value, condition) whose condition holds."""
    if not branches or any(type(each) not in (tuple, list) or len(each) != 2 for each in branches):
        raise InputError("Piecewise takes pairs of a value and a condition.")
    nodes = (node for value, test in branches for node in (as_node(value), as_condition(test)))
    return Scalar(make("piecewise", *nodes))


def as_term(expression: Any, /, **values: Any) -> Scalar:
    """A number or a finished SymPy expression as a term, with `values` for its symbols, by name."""
    if values and isinstance(expression, Written):
        raise InputError("as_term fills the symbols of a SymPy expression. For a term, use subs.")
    node = as_node(expression)
    given = {name.rstrip("_"): value for name, value in values.items()}
    named = {x: as_node(given[name_of(x)]) for x in node.variables if name_of(x) in given}
    return Scalar(substitute(node, named))
