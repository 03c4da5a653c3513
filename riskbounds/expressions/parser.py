"""Read a formula from text, against the table of functions. It is parsed, and never run."""

import ast
import operator
import re
from collections.abc import Callable, Collection
from decimal import Decimal

from riskbounds.core.errors import InputError
from riskbounds.core.validation import refuse, within_limit
from riskbounds.expressions.functions import FUNCTIONS, call, exp
from riskbounds.expressions.nodes import ONE, PI, Node, make, variable
from riskbounds.expressions.numbers import meant

MOST_CHARACTERS = 1000
MOST_DEPTH = 100
CONSTANTS = {"pi": PI, "e": exp(ONE), "E": exp(ONE)}

_TYPESET = str.maketrans({"^": "**", "−": "-", "×": "*", "·": "*", "π": "pi", "δ": "delta"})
_SPELLINGS = {"ln": "log", "ceil": "ceiling"}
_SIGNS = {"<=": "le", "≤": "le", "⩽": "le", "<": "lt", ">=": "ge", "≥": "ge", "⩾": "ge", ">": "gt"}
_OPERATORS: dict[type, Callable[..., Node]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: lambda node: node,
}


def parse(option: str, text: str, example: str, binary: Collection[str] = ()) -> Node:
    """The formula that an option holds. Its decimals are exact, and its names real variables.

    `binary` names further functions of two arguments, to which the caller gives a meaning.
    """
    within_limit(f"The length of `{option}`", len(text), MOST_CHARACTERS)
    source = re.sub(r"\blambda\b", "lambda_", " ".join(text.split()).translate(_TYPESET))
    try:
        # Quotes would draw warnings from Python's parser, and # would hide the rest of the text.
        tree = None if re.search(r"""['"#\\]""", source) else ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = None
    if tree is None:
        refuse(option, text, f"a formula such as {example}")

    def read(part: ast.expr, depth: int) -> Node:
        within_limit(f"The depth of nesting in `{option}`", depth, MOST_DEPTH)
        written = ast.get_source_segment(source, part) or ""
        match part:
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                return meant(value) if isinstance(value, int) else _decimal(option, written)
            case ast.Name(id=name):
                return CONSTANTS.get(name) or variable(name)
            case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](read(operand, depth + 1))
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](read(left, depth + 1), read(right, depth + 1))
            case ast.Call(func=ast.Name(id=name), args=pair, keywords=[]) if name in binary:
                if len(pair) != 2:
                    raise InputError(f"{name} takes 2 arguments, got {len(pair)}.")
                return make(name, *(read(a, depth + 1) for a in pair))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                known = _function(option, name, binary)
                return call(known, *(read(a, depth + 1) for a in arguments))
        raise InputError(
            f"`{option}` may hold only numbers, names, + - * / ** and functions, as in {example}, "
            f"got {written[:40]!r}."
        )

    return read(tree, 1)


def parse_relation(option: str, text: object, example: str, binary: Collection[str] = ()) -> Node:
    """One inequality between two formulas, with its smaller side first."""
    pieces = re.split("(" + "|".join(_SIGNS) + ")", text) if isinstance(text, str) else []
    if len(pieces) != 3:
        refuse(option, text, f"one inequality, such as {example}")
    sign, sides = _SIGNS[pieces[1]], [parse(option, side, example, binary) for side in pieces[::2]]
    return make(sign.replace("g", "l"), *(reversed(sides) if "g" in sign else sides))


def _decimal(option: str, written: str) -> Node:
    if len(written.lower().partition("e")[2]) > 4:
        raise InputError(f"`{option}` has the number {written[:40]}, which has too many digits.")
    return meant(Decimal(written))


def _function(option: str, word: str, others: Collection[str]) -> str:
    name = _SPELLINGS.get(word.lower(), word.lower())
    known = sorted(key for key, row in FUNCTIONS.items() if row.arity)
    if name not in known:
        listed = ", ".join([*others, *known])
        raise InputError(
            f"`{option}` uses the function {word[:40]!r}, which is not one of {listed}."
        )
    return name
