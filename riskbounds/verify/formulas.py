"""A claim's relations as text and as LaTeX, in the names that its author gave."""

import re
from collections.abc import Mapping
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter, greek_letters_set
from sympy.printing.str import StrPrinter

from riskbounds.core.latex import Math, escape_latex, number_latex
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.evaluation.opaque import length, routine_of
from riskbounds.verify.language.numbers import spelled
from riskbounds.verify.language.relations import Relation
from riskbounds.verify.language.spectral import Eigenvalue, Entry

_SIGNS = {"≤": r"\le", "<": "<", "=": "=", "⪯": r"\preceq", "≺": r"\prec"}
_MOST_NODES = 400
_ENTRY = re.compile(r"(?P<name>\w+)(\.(?P<part>\w+))?\[(?P<place>\d+(, \d+)?)\]")


class Formulas:
    """Prints in terms of `values`, which are what the claim's function received."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._text, self._latex = _Text(values), _Latex(values)

    def __call__(self, relation: Relation) -> Math | None:
        """None if the relation is far too long to read, or cannot be printed."""
        if isinstance(relation.written, sympy.Basic):
            return self._pair(relation.written)
        left, sign, right = relation.written or (relation.left, relation.sign, relation.right)
        first, second = self._pair(left), self._pair(right)
        if first is None or second is None:
            return None
        latex = f"{first.latex[1:-1]} {_SIGNS[sign]} {second.latex[1:-1]}"
        return Math(f"{first} {sign} {second}", latex)

    def _pair(self, expression: Expression) -> Math | None:
        if length(expression) > _MOST_NODES:
            return None
        try:
            return Math(self._text.doprint(expression), self._latex.doprint(expression))
        except (ArithmeticError, AttributeError, TypeError, ValueError):
            # SymPy's printers sort and evaluate terms, and no verdict may be lost to that.
            return None


def symbol_latex(name: str) -> str:
    """A variable's name in math mode: `alpha` is α, and `B_m` has a subscript."""
    if name.endswith("'"):
        return f"{{{symbol_latex(name[:-1])}}}'"
    base, _, index = name.strip("_").partition("_")
    if match := re.fullmatch(r"([A-Za-z]+)(\d+)", name):
        base, index = match.groups()
    base = {"lam": "lambda", "eps": "epsilon", "lamda": "lambda"}.get(base, base)
    if base.lower() in greek_letters_set and base[1:].islower():
        letter: str = sympy.latex(sympy.Symbol(base))
    elif re.fullmatch(r"[A-Za-z]|\d+", base):
        letter = base
    else:
        letter = rf"\mathop{{\text{{\itshape {escape_latex(base)}}}}}\nolimits"
    return f"{letter}_{{{symbol_latex(index)}}}" if index else letter


class _Matrices:
    """Finds short forms of matrices, in the claim's variables."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.matrices = {n: v for n, v in values.items() if isinstance(v, sympy.MatrixBase)}

    def combination(self, matrix: Any) -> Expression | None:
        """The matrix as a combination of matrix variables and the identity, if it is one."""
        rest, total = sympy.Matrix(matrix).expand(), sympy.S.Zero
        for name, variable in self.matrices.items():
            if variable.shape == rest.shape:
                factor = rest[0].coeff(variable[0])
                rest, total = (
                    (rest - factor * variable).expand(),
                    total + factor * sympy.Symbol(name),
                )
        if rest != rest[0] * sympy.eye(*rest.shape) or (rest[0] != 0 and not rest.is_square):
            return None
        total += rest[0] * sympy.Symbol("I")
        return None if any(_ENTRY.fullmatch(x.name) for x in total.free_symbols) else total

    def function_of(self, node: Expression) -> tuple[Expression, Any] | None:
        """f(□) and A, if the node is an entry of f(A)."""
        if not isinstance(entry := routine_of(node), Entry):
            return None
        count = entry.size**2
        matrix = sympy.ImmutableMatrix(entry.size, entry.size, node.args[:count])
        return entry.function(_Held(matrix), *node.args[count:]), matrix

    def whole(self, matrix: Any) -> Expression | None:
        """A short form of a matrix, if it has one."""
        functions = {self.function_of(entry) for entry in matrix}
        places = [(e.row, e.column) for e in map(routine_of, matrix) if isinstance(e, Entry)]
        in_order = places == [tuple(sorted(divmod(i, matrix.cols))) for i in range(len(matrix))]
        if in_order and len(functions) == 1 and (found := functions.pop()):
            return found[0]
        return self.combination(matrix)


class _Held(sympy.Function):  # type: ignore[misc]
    """A matrix in a place where SymPy expects a scalar."""

    precedence = 1


def _as_xlogy(node: Expression) -> Expression | None:
    """x·log y, if the node is that with the convention 0·log 0 = 0."""
    (zero, test), (value, otherwise) = node.args[0], node.args[-1]
    if len(node.args) == 2 and zero == 0 and test.func is sympy.Eq and otherwise is sympy.true:
        is_factor = test.rhs == 0 and (value / test.lhs).func is sympy.log
        return value if is_factor else None
    return None


class _Text(StrPrinter):  # type: ignore[misc]
    def __init__(self, values: Mapping[str, Any]) -> None:
        super().__init__()
        self._matrices = _Matrices(values)

    def _print_Symbol(self, x: Expression) -> str:
        return str(x.name)

    _print_Dummy = _print_Symbol

    def _print_Rational(self, number: Expression) -> str:
        return min(f"{number.p}/{number.q}", spelled(number), key=len)

    def _print_Relational(self, relation: Expression) -> str:
        sign = {"<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}.get(relation.rel_op, relation.rel_op)
        return f"{self._print(relation.lhs)} {sign} {self._print(relation.rhs)}"

    def _print_MatrixBase(self, matrix: Any) -> str:
        short = self._matrices.whole(matrix)
        return str(self._print(matrix.tolist() if short is None else short))

    _print_ImmutableDenseMatrix = _print_MatrixBase

    def _print_Function(self, node: Expression) -> str:
        routine = routine_of(node)
        if node.is_Piecewise and (product := _as_xlogy(node)) is not None:
            factor = node.args[0].cond.lhs
            return f"xlogy({self.stringify([factor, (product / factor).args[0]], ', ')})"
        if isinstance(node, _Held):
            return str(self._print(node.args[0]))
        if isinstance(routine, Eigenvalue):
            matrix = sympy.ImmutableMatrix(routine.size, routine.size, node.args)
            return f"eigenvalues({self._print(matrix)})[{routine.rank}]"
        if isinstance(routine, Entry) and (found := self._matrices.function_of(node)):
            return f"{self._print(found[0])}[{routine.row}, {routine.column}]"
        return (
            f"{routine.name if routine else node.func.__name__}({self.stringify(node.args, ', ')})"
        )


class _Latex(LatexPrinter):  # type: ignore[misc]
    def __init__(self, values: Mapping[str, Any]) -> None:
        super().__init__({"mat_delim": "(", "inv_trig_style": "full"})
        self._matrices = _Matrices(values)

    def _print_Symbol(self, x: Expression, style: str = "plain") -> str:
        if not (entry := _ENTRY.fullmatch(x.name)):
            return symbol_latex(x.name)
        base = symbol_latex(entry["name"])
        indices = ",".join(str(int(index) + 1) for index in entry["place"].split(","))
        text = (f"{{{base}}}" if "_" in base else base) + f"_{{{indices}}}"
        return rf"\Pr({text})" if entry["part"] == "weights" else text

    _print_Dummy = _print_Symbol

    def _print_MatrixBase(self, matrix: Any) -> str:
        short = self._matrices.whole(matrix)
        return str(super()._print_MatrixBase(matrix) if short is None else self._print(short))

    _print_ImmutableDenseMatrix = _print_MatrixBase

    def _print_Rational(self, number: Expression) -> str:
        is_decimal = number.q > 20 and "/" not in spelled(number)
        return number_latex(spelled(number)) if is_decimal else str(super()._print_Rational(number))

    def _print_Integral(self, node: Expression) -> str:
        (z, *ends), *others = node.limits
        body = node.function * sympy.exp(z**2 / 2) * sympy.sqrt(2 * sympy.pi)
        if others or ends != [-sympy.oo, sympy.oo] or length(body) >= length(node.function):
            return str(super()._print_Integral(node))
        return rf"\mathbb{{E}}_{{{self._print(z)} \sim N(0, 1)}}\left[{self._print(body)}\right]"

    def _print_Piecewise(self, node: Expression) -> str:
        product = _as_xlogy(node)
        if product is not None:
            return rf"\left({self._print(product)}\right)"
        return rf"\left({super()._print_Piecewise(node)}\right)"

    def _print_Pow(self, node: Expression) -> str:
        if isinstance(node.base, _Held):
            return self._print_Function(node.base, self._print(node.exp))
        return str(super()._print_Pow(node))

    def _print_Function(self, node: Expression, exp: str | None = None) -> str:
        routine = routine_of(node)
        if isinstance(node, _Held):
            text = self._print(node.args[0])
            text = rf"\left({text}\right)" if exp else text
        elif isinstance(routine, Eigenvalue):
            matrix = sympy.ImmutableMatrix(routine.size, routine.size, node.args)
            text = rf"\lambda_{{{routine.rank + 1}}}\left({self._print(matrix)}\right)"
        elif isinstance(routine, Entry) and (found := self._matrices.function_of(node)):
            text = (
                rf"\left[{self._print(found[0])}\right]_{{{routine.row + 1},{routine.column + 1}}}"
            )
        elif routine:
            arguments = ", ".join(map(self._print, node.args))
            text = rf"\text{{{escape_latex(routine.name)}}}\left({arguments}\right)"
        else:
            return str(super()._print_Function(node, exp))
        return f"{{{text}}}^{{{exp}}}" if exp else text
