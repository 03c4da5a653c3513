"""A typed formula, over any arithmetic. It is parsed and never run, and it needs no SymPy."""

import ast
import functools
import operator
import re
from collections.abc import Callable, Mapping
from typing import TypeAlias

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.display import quoted
from riskbounds.core.errors import InputError

_Evaluate: TypeAlias = Callable[[Arithmetic, Mapping[str, Value]], Value]

_LONGEST = 500
_TYPESET = str.maketrans({"^": "**", "−": "-", "×": "*", "·": "*"})
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_OF_ONE: dict[str, Callable[[Arithmetic, Value], Value]] = {
    "abs": lambda ops, x: abs(x),
    "exp": lambda ops, x: ops.exp(x),
    "expm1": lambda ops, x: ops.expm1(x),
    "ln": lambda ops, x: ops.log(x),
    "log": lambda ops, x: ops.log(x),
    "log10": lambda ops, x: ops.log(x) / ops.log(10),
    "log1p": lambda ops, x: ops.log1p(x),
    "log2": lambda ops, x: ops.log(x) / ops.log(2),
    "sqrt": lambda ops, x: ops.sqrt(x),
}
_OF_SEVERAL: dict[str, Callable[[Arithmetic, list[Value]], Value]] = {
    "max": lambda ops, values: functools.reduce(ops.maximum, values),
    "min": lambda ops, values: functools.reduce(ops.minimum, values),
}
_CONSTANTS: dict[str, _Evaluate] = {"pi": lambda ops, _: ops.pi, "e": lambda ops, _: ops.exp(1)}


class TypedFormula:
    """Numbers, names, + − × ÷, powers and a few functions. `names` are those that it needs."""

    optional: tuple[str, ...] = ()

    def __init__(self, text: str) -> None:
        self._text, self.names = " ".join(text.split()), list[str]()
        source = re.sub(r"\blambda\b", "lambda_", self._text.translate(_TYPESET))
        try:
            # Quotes would draw warnings from Python's parser, and # would hide the rest.
            if len(source) > _LONGEST or re.search(r"""['"#\\]""", source):
                raise SyntaxError
            self._evaluate = self._compiled(ast.parse(source, mode="eval").body)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            functions = ", ".join([*_OF_ONE, *_OF_SEVERAL])
            raise InputError(
                f"The bound {quoted(text)} must be a formula such as 2*dim*log(n)/n, of at most "
                f"{_LONGEST} characters: numbers, names, + - * / ** and the functions {functions}."
            ) from None

    def __str__(self) -> str:
        return self._text

    def __call__(self, ops: Arithmetic, values: Mapping[str, Value]) -> Value:
        return self._evaluate(ops, values)

    def _compiled(self, node: ast.expr) -> _Evaluate:
        match node:
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
                return lambda ops, _: ops.number(number)
            case ast.Name(id=name) if name in _CONSTANTS:
                return _CONSTANTS[name]
            case ast.Name(id=name):
                self.names.append(name)
                return lambda _, values: values[name]
            case ast.UnaryOp(op=ast.UAdd() | ast.USub() as sign, operand=operand):
                inner, factor = self._compiled(operand), -1 if isinstance(sign, ast.USub) else 1
                return lambda ops, values: factor * inner(ops, values)
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
                combine, sides = _OPERATORS[type(sign)], list(map(self._compiled, (left, right)))
                return lambda ops, values: combine(*(side(ops, values) for side in sides))
            case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _OF_ONE:
                inner = self._compiled(argument)
                return lambda ops, values: _OF_ONE[name](ops, inner(ops, values))
            case ast.Call(func=ast.Name(id=name), args=[_, _, *_], keywords=[]) if (
                name in _OF_SEVERAL
            ):
                parts = list(map(self._compiled, node.args))
                return lambda ops, values: _OF_SEVERAL[name](ops, [p(ops, values) for p in parts])
        raise SyntaxError
