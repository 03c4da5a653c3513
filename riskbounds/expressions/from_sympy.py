"""The one way in for a finished SymPy expression. What SymPy made of it is what enters."""

import sys
from decimal import Decimal
from typing import Any

from flint import fmpq

from riskbounds.core.errors import InputError
from riskbounds.expressions.functions import EULER, FUNCTIONS, call, exp
from riskbounds.expressions.nodes import (
    FALSE,
    INFINITY,
    ONE,
    PI,
    TRUE,
    Node,
    make,
    number,
    shown,
    variable,
)
from riskbounds.expressions.numbers import meant
from riskbounds.expressions.walker import fold

EULER_GAMMA = shown(EULER, make("name", value=("EulerGamma", r"\gamma")))
_CONSTANTS = {"Pi": PI, "Exp1": exp(ONE), "EulerGamma": EULER_GAMMA, "BooleanTrue": TRUE}
_CONSTANTS |= {"Infinity": INFINITY, "NegativeInfinity": -INFINITY, "BooleanFalse": FALSE}
_OPERATIONS = {"Add": "add", "Mul": "mul", "Pow": "power", "And": "and", "Or": "or", "Not": "not"}
_OPERATIONS |= {"Equality": "eq", "Unequality": "ne", "LessThan": "le", "StrictLessThan": "lt"}
_OPERATIONS |= {"Tuple": "tuple", "ExprCondPair": "tuple"}
_MIRRORED = {"GreaterThan": "le", "StrictGreaterThan": "lt"}


def is_sympy(value: object) -> bool:
    """No value can be SymPy's unless SymPy is loaded, and this does not load it."""
    return "sympy" in sys.modules and isinstance(value, sys.modules["sympy"].Basic)


def from_sympy(expression: Any) -> Node:
    """Each symbol becomes a bound variable's kind: it has SymPy's name, and no assumptions."""
    return fold(expression, _converted, {})


def _converted(part: Any, args: list[Node]) -> Node:
    kind = type(part).__name__
    if part.is_Symbol:
        return variable(part.name, tag=("sympy", part))
    if part.is_Rational:
        return number(fmpq(int(part.p), int(part.q)))
    if part.is_Float:
        is_double = part._prec == 53 and 1e-300 < abs(part) < 1e300
        return meant(float(part) if is_double else Decimal(str(part)))
    if kind in _CONSTANTS:
        return _CONSTANTS[kind]
    if kind in _OPERATIONS:
        return make(_OPERATIONS[kind], *args)
    if kind in _MIRRORED:
        return make(_MIRRORED[kind], *args[::-1])
    if kind == "Piecewise":
        return make("piecewise", *(each for pair in args for each in pair.args))
    if kind in ("Sum", "Product", "Integral") and all(len(each.args) == 3 for each in args[1:]):
        for limits in args[1:]:
            args[0] = make(kind.lower(), args[0], *limits.args)
        return args[0]
    # A function that the user made up may have a known one's name.
    is_known = type(part).__module__ is not None and type(part).__module__.startswith("sympy.")
    if is_known and kind.lower() in FUNCTIONS and FUNCTIONS[kind.lower()].arity:
        return call(kind.lower(), *args)
    what = f"the function {kind}" if args else f"{part}, which is no finite real number"
    raise InputError(f"A SymPy expression cannot be read, as it holds {what}.")
