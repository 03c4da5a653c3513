"""Read a user's expression. Text is parsed against a fixed list of functions, and never run.

SymPy evaluates as it builds, so each node is vetted before it is built as well as after.
"""

import ast
import itertools
import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import sympy

from riskbounds.core.balls import precision
from riskbounds.core.errors import InputError
from riskbounds.core.symbols import SYMBOLS
from riskbounds.core.validation import refuse, within_limit
from riskbounds.enclosure.expressions import Enclosure, Expression

MAX_CHARACTERS = 1000
MAX_NODES = 200
MAX_DEPTH = 24
MAX_EXPONENT = 200
MAX_DIGITS = 100
# A number's root of a higher degree makes SymPy factorise huge integers.
_MAX_ROOT = 1000
_SIGN_BITS = 2048

SCORE, TARGET = sympy.symbols("f y", real=True)
_CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "E": sympy.E}
_PRIMITIVES = "exp log Abs Max Min erf erfc sinh cosh tanh asinh sin cos atan gamma loggamma"
_NODES = {sympy.Add, sympy.Mul, sympy.Pow, *(getattr(sympy, name) for name in _PRIMITIVES.split())}
_Z = sympy.Dummy(real=True)
_FUNCTIONS: dict[str, Any] = {
    **{name.lower(): getattr(sympy, name) for name in _PRIMITIVES.split()},
    "ln": sympy.log,
    "sqrt": sympy.sqrt(_Z),
    "log1p": sympy.log(1 + _Z),
    "expm1": sympy.exp(_Z) - 1,
    "sigmoid": 1 / (1 + sympy.exp(-_Z)),
    "softplus": sympy.log(1 + sympy.exp(_Z)),
    "normcdf": sympy.erfc(-_Z / sympy.sqrt(2)) / 2,
}


def read(name: str, given: Any) -> Expression:
    """The option `name`, text or a SymPy expression, with exact numbers and real symbols."""
    if isinstance(given, str):
        return _parsed(name, given)
    if not isinstance(given, sympy.Expr):
        refuse(name, given, "text or a SymPy expression")
    check_size(name, given, MAX_NODES)
    if taken := {str(symbol) for symbol in given.free_symbols} & set(_CONSTANTS):
        raise InputError(f"`{name}` has a symbol called {min(taken)}, which names a constant here.")
    return substituted(name, given, {})


def substituted(name: str, node: Expression, values: Mapping[Expression, Expression]) -> Expression:
    """`node` rebuilt with `values` for its parts, and vetted at each step."""
    if node in values:
        return values[node]
    if node.is_Symbol:
        return sympy.Symbol(node.name, real=True)
    if node.is_Float:
        return _vetted(name, _decimal(node))
    if node.is_Atom:
        return _vetted(name, node)
    if node.func not in _NODES:
        raise _unknown_function(name, type(node).__name__)
    return _built(name, node.func, *(substituted(name, part, values) for part in node.args))


def check_size(name: str, expression: Expression, limit: int) -> None:
    """Refuse an expression of more than `limit` nodes, without walking all of a huge one."""
    for count, _ in enumerate(sympy.preorder_traversal(expression)):
        if count >= limit:
            raise InputError(f"`{name}` is too involved: it leads to more than {limit:,} nodes.")


def has_high_root(exponent: Expression) -> bool:
    """Whether a number should not be raised to this power symbolically."""
    return any(term.as_coeff_Mul()[0].q > _MAX_ROOT for term in sympy.Add.make_args(exponent))


def _parsed(name: str, text: str) -> Expression:
    within_limit(f"The length of `{name}`", len(text), MAX_CHARACTERS)
    source = " ".join(text.split()).replace("^", "**").replace("−", "-")
    try:
        # Quotes would draw warnings from Python's parser, and # would hide the rest of the text.
        tree = None if re.search(r"""['"#\\]""", source) else ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = None
    if tree is None:
        refuse(name, text, "an expression such as log(1 + exp(-2*f))")

    def convert(node: ast.expr, depth: int) -> Expression:
        within_limit(f"The depth of nesting in `{name}`", depth, MAX_DEPTH)
        match node:
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                return _literal(name, ast.get_source_segment(source, node) or "", value)
            case ast.Name(id=word):
                return _CONSTANTS.get(word, sympy.Symbol(word, real=True))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                return convert(operand, depth + 1) * (-1 if isinstance(sign, ast.USub) else 1)
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)](
                    name, convert(left, depth + 1), convert(right, depth + 1)
                )
            case ast.Call(func=ast.Name(id=word), args=arguments, keywords=[]):
                if word.lower() not in _FUNCTIONS:
                    raise _unknown_function(name, word)
                return _called(name, word.lower(), [convert(part, depth + 1) for part in arguments])
        raise InputError(
            f"`{name}` may hold only numbers, symbols, + - * / ** and the listed functions, "
            f"got {(ast.get_source_segment(source, node) or '')[:40]!r}."
        )

    expression = convert(tree, 1)
    check_size(name, expression, MAX_NODES)
    return expression


def _decimal(number: Expression) -> Expression:
    """A SymPy Float as it is printed, unless it came from a Python float and so prints shorter."""
    nearest = float(number)
    if math.isfinite(nearest) and (number - nearest).is_zero:
        return SYMBOLS.number(nearest)
    # Past this size `_vetted` refuses any number, and building it exactly might take for ever.
    beyond = sympy.Integer(10) ** (MAX_DIGITS + 1)
    return sympy.Rational(str(number)) if 1 / beyond < abs(number) < beyond else beyond


def _literal(name: str, text: str, value: float) -> Expression:
    """The number exactly as it was written: 0.1 is one tenth."""
    if isinstance(value, int):
        return _vetted(name, sympy.Integer(value))
    if len(text.lower().partition("e")[2]) > 4:
        raise _explosive(name, f"has a number of more than {MAX_DIGITS} digits")
    return _vetted(name, sympy.Rational(*Decimal(text).as_integer_ratio()))


def _called(name: str, word: str, arguments: list[Expression]) -> Expression:
    function, wanted = _FUNCTIONS[word], 2 if word in ("max", "min") else 1
    if len(arguments) != wanted and not (wanted == 2 and 2 < len(arguments) <= 4):
        takes = "one argument" if wanted == 1 else "two to four arguments"
        raise InputError(f"In `{name}`, {word} takes {takes}, got {len(arguments)}.")
    if function in _NODES:
        return _built(name, function, *arguments)
    return substituted(name, function, {_Z: arguments[0]})


def _built(name: str, function: Any, *arguments: Expression) -> Expression:
    last = arguments[-1]
    if function is sympy.Pow and arguments[0] != sympy.E:
        _check_power(name, arguments[0], last.as_coeff_Add()[0])
    if function in (sympy.Pow, sympy.exp):
        # SymPy turns exp(k·log x) into a power.
        for product in last.atoms(sympy.Mul):
            for logarithm in product.atoms(sympy.log):
                _check_power(name, logarithm.args[0], product.as_coeff_Mul()[0])
    if function in (sympy.gamma, sympy.loggamma) and last.is_number and abs(last) > MAX_EXPONENT:
        raise _explosive(name, f"takes gamma of a number past {MAX_EXPONENT}")
    if function in (sympy.Max, sympy.Min):
        for first, second in itertools.combinations(arguments, 2):
            _check_sign(name, first - second)
    try:
        return _vetted(name, function(*arguments))
    except InputError:
        raise
    except ValueError:
        raise InputError(f"`{name}` compares numbers that are not real.") from None


def _check_power(name: str, base: Expression, exponent: Expression) -> None:
    if abs(exponent) > MAX_EXPONENT:
        raise _explosive(name, f"has a power past {MAX_EXPONENT}")
    factor = base.as_independent(*base.free_symbols, as_Add=False)[0] if base.free_symbols else base
    if has_high_root(exponent) and factor not in (-1, 0, 1):
        raise _explosive(name, "raises a number to a power with more than three decimals")


def _vetted(name: str, node: Expression) -> Expression:
    if any(max(abs(number.p), number.q) > 10**MAX_DIGITS for number in node.atoms(sympy.Rational)):
        raise _explosive(name, f"has a number of more than {MAX_DIGITS} digits")
    if node.has(sympy.I, sympy.zoo, sympy.nan, sympy.oo, -sympy.oo):
        raise InputError(f"`{name}` has a part that is not a finite real number.")
    for part in (node, *node.args):
        if part.is_number and not part.is_Rational:
            with precision():
                [value] = Enclosure([part], [])()
            if value is None:
                raise InputError(f"`{name}` has a part that is not a finite real number.")
            if abs(value).high > 10**MAX_DIGITS:
                raise _explosive(name, f"has a number of more than {MAX_DIGITS} digits")
            _check_sign(name, part)
    return node


def _check_sign(name: str, number: Expression) -> None:
    """SymPy simplifies by a number's sign, and its floats take sinh(log(1 + 10⁻⁴⁰)) for 0."""
    if not number.is_number or number.is_Rational:
        return
    with precision(_SIGN_BITS):
        [value] = Enclosure([number], [])()
    sign = 0 if value is None else value.sign
    beliefs = {1: number.is_positive, -1: number.is_negative, 0: number.is_zero}
    if any(belief not in (None, way == sign) for way, belief in beliefs.items()):
        raise InputError(f"`{name}` has a number too near 0 for its sign to be trusted: {number}.")


def _explosive(name: str, fault: str) -> InputError:
    return InputError(f"`{name}` {fault}, which is more than can be worked with exactly.")


def _unknown_function(name: str, word: str) -> InputError:
    known = ", ".join(sorted(_FUNCTIONS))
    return InputError(f"`{name}` uses the function {word[:40]!r}, which is not one of {known}.")


_OPERATORS: dict[type, Callable[[str, Expression, Expression], Expression]] = {
    ast.Add: lambda name, a, b: _built(name, sympy.Add, a, b),
    ast.Sub: lambda name, a, b: _built(name, sympy.Add, a, -b),
    ast.Mult: lambda name, a, b: _built(name, sympy.Mul, a, b),
    ast.Div: lambda name, a, b: _built(
        name, sympy.Mul, a, _built(name, sympy.Pow, b, -sympy.S.One)
    ),
    ast.Pow: lambda name, a, b: _built(name, sympy.Pow, a, b),
}
