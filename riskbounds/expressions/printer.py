"""Formulas for a reader: as the Python that states them, and as LaTeX."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from flint import fmpq

from riskbounds.expressions.functions import FUNCTIONS, exp
from riskbounds.expressions.names import name_latex, name_text
from riskbounds.expressions.nodes import (
    BINDERS,
    HALF,
    ONE,
    TRUE,
    UNDEFINED,
    ZERO,
    Node,
    make,
    name_of,
    substitute,
    variable,
)
from riskbounds.expressions.numbers import as_decimal
from riskbounds.expressions.walker import fold, parts
from riskbounds.report.latex import escape_latex, number_latex
from riskbounds.report.typesetting import Math

_CLAUSE, _RELATION, _SUM, _PRODUCT, _POWER, _ATOM = range(6)
_LONG, _WORTH_A_NAME, _TOO_LONG = 150, 12, 20_000
"""Sizes in symbols. In a long formula, the parts that recur are named."""
_WIDEST_FRACTION = 240
"""In characters of LaTeX. A line cannot break inside a fraction."""


class _Form(NamedTuple):
    """Templates for the arguments, how tightly the result binds, and how tightly those must."""

    text: str
    latex: str
    level: int = _ATOM
    inner: int = _CLAUSE


_FORMS = {
    "pi": _Form("pi", r"\pi"),
    "true": _Form("True", r"\text{{true}}"),
    "le": _Form("{0} ≤ {1}", r"{0} \le {1}", _RELATION, _SUM),
    "lt": _Form("{0} < {1}", "{0} < {1}", _RELATION, _SUM),
    "ge": _Form("{0} ≥ {1}", r"{0} \ge {1}", _RELATION, _SUM),
    "gt": _Form("{0} > {1}", "{0} > {1}", _RELATION, _SUM),
    "eq": _Form("{0} = {1}", "{0} = {1}", _RELATION, _SUM),
    "ne": _Form("{0} ≠ {1}", r"{0} \ne {1}", _RELATION, _SUM),
    "preceq": _Form("{0} ⪯ {1}", r"{0} \preceq {1}", _RELATION, _SUM),
    "prec": _Form("{0} ≺ {1}", r"{0} \prec {1}", _RELATION, _SUM),
    "not": _Form("not {0}", r"\neg {0}", _RELATION, _ATOM),
    "implies": _Form("{0} ⇒ {1}", r"{0} \Rightarrow {1}", _CLAUSE, _RELATION),
    "indicator": _Form("[{0}]", r"\mathbf{{1}}\left[{0}\right]"),
    "exists": _Form("exists({0})", r"\operatorname{{exists}}\left({0}\right)"),
    "transpose": _Form("{0}.T", r"{{{0}}}^{{\top}}", _ATOM, _ATOM),
    "trace": _Form("trace({0})", r"\operatorname{{tr}}\left({0}\right)"),
    "det": _Form("det({0})", r"\det\left({0}\right)"),
    "inverse": _Form("inverse({0})", r"\left({0}\right)^{{-1}}"),
    "dot": _Form("dot({0}, {1})", r"\left\langle {0}, {1}\right\rangle"),
    "norm": _Form("norm({0})", r"\left\|{0}\right\|"),
    "p_norm": _Form("norm({0}, {1})", r"\left\|{0}\right\|_{{{1}}}"),
    "eye": _Form("eye({0})", "I_{{{0}}}"),
    "repeated": _Form("{0}.repeated({1})", r"{{{0}}}^{{\otimes {1}}}"),
    "any_law": _Form("{0}", "{0}"),
    "function": _Form("{0}", "{0}"),
    "sample": _Form("{0}", "{0}"),
    "divergence": _Form("KL({0}‖{1})", r"\mathrm{{KL}}\left({0}\,\|\,{1}\right)"),
    # The binders: a body, its variable, and the ends.
    "sum": _Form("Sum({0}, ({1}, {2}, {3}))", r"\sum_{{{1} = {2}}}^{{{3}}} {0}"),
    "product": _Form("Product({0}, ({1}, {2}, {3}))", r"\prod_{{{1} = {2}}}^{{{3}}} {0}"),
    "integral": _Form("Integral({0}, ({1}, {2}, {3}))", r"\int_{{{2}}}^{{{3}}} {0}\,d{1}"),
    "mean": _Form("E[{0} for {1} in {2}]", r"\mathbb{{E}}_{{{1} \sim {2}}}\left[{0}\right]"),
    "probability": _Form("P[{0} for {1} in {2}]", r"\Pr_{{{1} \sim {2}}}\left[{0}\right]"),
    "least": _Form("min[{0} for {1} in {2}]", r"\min_{{{1} \in {2}}}\left[{0}\right]"),
    "largest": _Form("max[{0} for {1} in {2}]", r"\max_{{{1} \in {2}}}\left[{0}\right]"),
    "always": _Form("all[{0} for {1} in {2}]", r"\forall {1} \in {2}\left[{0}\right]"),
    "normal": _Form("N({0}, {1})", r"N\left({0}, {1}\right)"),
}
_OPEN_ENDED = ("sum", "product", "integral", "limit", "derivative")
"""In LaTeX these would swallow a factor that followed them."""


class _Printed(NamedTuple):
    text: str
    level: int = _ATOM
    negated: "_Printed | None" = None
    """What follows its minus sign, if it starts with one."""


def printed(node: Node) -> Math:
    """The node as text, which also knows its LaTeX."""
    return Math(text(node), _Printer(is_latex=True).whole(node))


def text(node: Node) -> str:
    return _Printer(is_latex=False).whole(node)


def brief(node: Node) -> str:
    """Short enough for a message."""
    return whole if len(whole := text(node)) <= 90 else whole[:88] + " …"


def source(node: Node) -> str:
    """Text that the parser reads back, in which no part is named however long it is."""
    return _Printer(is_latex=False).of(node).text


def spelled(node: Node) -> str:
    """An exact number, as a decimal where that is exact and short."""
    return (node.op == "number" and as_decimal(node.value)) or text(node).replace("oo", "∞")


def _visible(node: Node) -> Sequence[Node]:
    """The arguments that are printed as they are. A binder's body is renamed first."""
    if node.op == "named":
        return () if node.args[0] is node.value[1] else node.args
    if node.op == "provided":
        return node.args[:1]
    if node.op == "mul":
        return [part for factor in _factors(node) for part in _base(factor)]
    return node.args[1:] if node.op == "shown" else node.args[2 * (node.op in BINDERS) :]


def _factors(node: Node) -> list[Node]:
    return [f for each in node.args for f in (_factors(each) if each.op == "mul" else [each])]


def _base(factor: Node) -> Sequence[Node]:
    return factor.args if factor.op == "pow" and factor.value == -1 else [factor]


def _size(node: Node, known: dict[Node, int]) -> int:
    def size(part: Node, sizes: list[int]) -> int:
        return 1 + sum(sizes) + (_size(part.args[0], {}) if part.op in BINDERS else 0)

    return fold(node, size, known, _visible)


class _Printer:
    def __init__(self, is_latex: bool) -> None:
        self._is_latex = is_latex

    def whole(self, node: Node) -> str:
        sizes: dict[Node, int] = {}
        names: dict[Node, _Printed] = {}
        if _size(node, sizes) > _LONG:
            uses = Counter(each for part in sizes for each in _visible(part))
            recurring = [part for part in sizes if uses[part] > 1 and sizes[part] > _WORTH_A_NAME]
            taken = {name_of(x) for x in node.variables}
            labels = (f"u{i}" for i in itertools.count(1) if f"u{i}" not in taken)
            names = {part: self.of(variable(next(labels))) for part in recurring}
        if sum(_size(p, {n: 1 for n in names if n is not p}) for p in (node, *names)) > _TOO_LONG:
            return self._words(f"⟨a formula of {sizes[node]:,} symbols⟩")
        known = dict(names)
        meanings = [
            f"{name.text} = {self._part(p, [self.of(a, known) for a in _visible(p)]).text}"
            for p, name in names.items()
        ]
        where = self._words(", where ") + ", ".join(meanings) if names else ""
        return self.of(node, known).text + where

    def of(self, node: Node, known: dict[Node, _Printed] | None = None) -> _Printed:
        return fold(node, self._part, {} if known is None else known, _visible)

    def _words(self, words: str) -> str:
        return rf"\text{{{escape_latex(words)}}}" if self._is_latex else words

    def _either(self, text: str, latex: str) -> str:
        return latex if self._is_latex else text

    def _within(self, part: _Printed, level: int) -> str:
        if part.level >= level:
            return part.text
        return self._either(f"({part.text})", rf"\left({part.text}\right)")

    def _part(self, node: Node, args: list[_Printed]) -> _Printed:
        listed = ", ".join(each.text for each in args)
        match node.op:
            case _ if node is UNDEFINED:
                return _Printed(self._words("undefined"))
            case "exp" if node is exp(ONE):
                return _Printed(self._either("E", r"\mathrm{e}"))
            case "number":
                return self._number(node.value)
            case "rounded":
                return _Printed(self._either(repr(node.value), number_latex(repr(node.value))))
            case "infinity":
                return self._signed(node.value, _Printed(self._either("oo", r"\infty")))
            case "real" | "integer":
                return self._name(name_of(node))
            case "name":
                return _Printed(self._either(*node.value))
            case "named":
                return args[0] if args else self._name(node.value[0])
            case "shown" | "provided":
                return args[0]
            case "add":
                return self._sum(args)
            case "mul":
                return self._product(_factors(node), args)
            case "pow" if node.value == -1:
                return self._product([node], args)
            case "pow" if node.value == HALF.value:
                return self._call("sqrt", args)
            case "pow" | "power" | "matrix_power":
                return self._power(args[0], args[1] if args[1:] else self._number(node.value))
            case "and" | "or":
                joined = self._words(f" {node.op} ").join(self._within(a, _RELATION) for a in args)
                return args[0] if len(args) == 1 else _Printed(joined, _CLAUSE)
            case "tuple":
                return _Printed(f"({listed})")
            case "law":
                pairs = (f"{a.text}: {b.text}" for a, b in zip(args[::2], args[1::2], strict=True))
                return _Printed(self._either("{%s}", r"\left\{%s\right\}") % ", ".join(pairs))
            case "matrix":
                return self._matrix(args, node.value)
            case "entry" | "eigenvalue":
                return self._picked(node, args)
            case "eig":
                size = round(len(args) ** 0.5)
                return self._picked(node, [self._matrix(args, size)])
            case "if" if set(node.args[1:]) == {ZERO, ONE}:
                test = node.args[0]
                event = make("lt", 0, test) if node.args[1] is ONE else make("le", test, 0)
                return self._filled(_FORMS["indicator"], [self.of(event)])
            case "if":
                return self._cases([args[1], self.of(make("lt", 0, node.args[0])), args[2]])
            case "piecewise":
                return self._cases(args[: -1 if node.args[-1] is TRUE else None])
            case "psi" if node.value > 0:
                return self._call("polygamma", [self._number(fmpq(node.value)), *args])
            case "psi":
                return self._call("digamma" if node.value == 0 else "loggamma", args)
            case "apply":
                return _Printed(f"{args[0].text}({', '.join(each.text for each in args[1:])})")
            case "routine":
                return _Printed(f"{self._words(node.value.name)}({listed})")
        if node.op in BINDERS:
            return self._binder(node, args)
        return (
            self._filled(_FORMS[node.op], args) if node.op in _FORMS else self._call(node.op, args)
        )

    def _name(self, name: str) -> _Printed:
        return _Printed(name_latex(name) if self._is_latex else name_text(name))

    def _filled(self, form: _Form, args: Sequence[_Printed]) -> _Printed:
        template = self._either(form.text, form.latex)
        return _Printed(template.format(*(self._within(a, form.inner) for a in args)), form.level)

    def _call(self, op: str, args: list[_Printed]) -> _Printed:
        row, texts = FUNCTIONS[op], [each.text for each in args]
        if not self._is_latex:
            return _Printed(f"{row.text or op}({', '.join(texts)})")
        if "{0}" in row.latex:
            return _Printed(row.latex.format(*texts))
        command = row.latex or rf"\operatorname{{{row.text or op}}}"
        return _Printed(rf"{command}\left({', '.join(texts)}\right)")

    def _number(self, value: fmpq) -> _Printed:
        size, decimal = abs(value), as_decimal(abs(value))
        if decimal and len(decimal) < len(str(size)) + (size.q > 4):
            level = _POWER if self._is_latex and "e" in decimal else _ATOM
            return self._signed(
                value, _Printed(self._either(decimal, number_latex(decimal)), level)
            )
        if size.q == 1:
            return self._signed(value, _Printed(str(size)))
        fraction = self._either(str(size), rf"\frac{{{size.p}}}{{{size.q}}}")
        return self._signed(value, _Printed(fraction, _PRODUCT))

    def _signed(self, sign: fmpq | int, size: _Printed) -> _Printed:
        return size if sign >= 0 else _Printed("-" + self._within(size, _PRODUCT), _SUM, size)

    def _sum(self, terms: list[_Printed]) -> _Printed:
        rest = (
            f" - {self._within(each.negated, _PRODUCT)}"
            if each.negated
            else f" + {self._within(each, _PRODUCT)}"
            for each in terms[1:]
        )
        return _Printed(terms[0].text + "".join(rest), _SUM)

    def _product(self, factors: list[Node], args: list[_Printed]) -> _Printed:
        """Each factor in its place, as a multiplier or as a divisor."""
        sign, steps = 1, list[tuple[bool, _Printed]]()
        for factor, shown in zip(factors, args, strict=True):
            if factor.op != "number":
                steps.append((factor.op == "pow" and factor.value == -1, shown))
                continue
            size, sign = abs(factor.value), -sign if factor.value < 0 else sign
            if (shown.negated or shown).level == _PRODUCT or (size.p == 1 and steps):
                ends = (False, size.p), (True, size.q)
                steps += [(divides, self._number(fmpq(k))) for divides, k in ends if k != 1]
            elif size != 1:
                steps.append((False, self._number(size)))
        if len(steps) == 1 and not steps[0][0]:
            return self._signed(sign, steps[0][1])
        written = self._over(steps) if self._is_latex else self._in_line(steps)
        return self._signed(sign, _Printed(written, _PRODUCT))

    def _in_line(self, steps: list[tuple[bool, _Printed]]) -> str:
        chain = "".join("*/"[divides] + self._within(each, _POWER) for divides, each in steps)
        return chain[1:] if chain.startswith("*") else "1" + chain

    def _over(self, steps: list[tuple[bool, _Printed]]) -> str:
        def side(below: bool) -> str:
            group = [each for divides, each in steps if divides == below]
            texts = [self._within(each, _POWER if group[1:] else _CLAUSE) for each in group]
            signs = (r" \cdot " if t.lstrip("{")[0].isdigit() else r"\," for t in texts[1:])
            return "".join(texts[:1] + [s + t for s, t in zip(signs, texts[1:], strict=True)])

        top, bottom = side(False) or "1", side(True)
        if bottom and max(len(top), len(bottom)) > _WIDEST_FRACTION:
            return rf"\left({top}\right)/\left({bottom}\right)"
        return rf"\frac{{{top}}}{{{bottom}}}" if bottom else top

    def _power(self, base: _Printed, exponent: _Printed) -> _Printed:
        inner = self._within(base, _ATOM)
        power = f"{inner}**{self._within(exponent, _ATOM)}", f"{{{inner}}}^{{{exponent.text}}}"
        return _Printed(self._either(*power), _POWER)

    def _matrix(self, entries: list[_Printed], columns: int) -> _Printed:
        rows = [[e.text for e in entries[i : i + columns]] for i in range(0, len(entries), columns)]
        if not self._is_latex:
            return _Printed("Matrix([{}])".format(", ".join(f"[{', '.join(r)}]" for r in rows)))
        body = r"\\".join(" & ".join(f"{{}}{each}" for each in row) for row in rows)
        return _Printed(rf"\left(\begin{{matrix}}{body}\end{{matrix}}\right)")

    def _picked(self, node: Node, args: list[_Printed]) -> _Printed:
        """An eigenvalue, or an entry. Python counts from 0, and a paper from 1."""
        if node.op != "entry":
            text = f"eigenvalues({args[0].text})[{node.value}]"
            rank = r"\max" if node.value < 0 else node.value + 1
            return _Printed(self._either(text, rf"\lambda_{{{rank}}}({args[0].text})"))
        matrix = self._within(args[0], _ATOM)
        places = (self.of(each + int(self._is_latex)).text for each in node.args[1:])
        return _Printed(self._either("%s[%s]", "{%s}_{%s}") % (matrix, ", ".join(places)))

    def _cases(self, args: list[_Printed]) -> _Printed:
        """Values and their conditions in turn. The last value may have none."""
        last = self._either("True", r"\text{otherwise}")
        pairs = itertools.zip_longest(
            *([a.text for a in args[i::2]] for i in (0, 1)), fillvalue=last
        )
        if not self._is_latex:
            return _Printed(f"Piecewise({', '.join(f'({a}, {b})' for a, b in pairs)})")
        rows = r"\\".join(f"{{}}{value} & {condition}" for value, condition in pairs)
        return _Printed(rf"\left\{{\begin{{matrix}}{rows}\end{{matrix}}\right\}}")

    def _binder(self, node: Node, ends: list[_Printed]) -> _Printed:
        body, bound = node.args[:2]
        taken = {name_of(x) for x in body.variables - bound.variables}
        taken |= {name_of(x) for x in node.variables if x not in bound.variables}
        renamed = {}
        for x in (each for each in parts(bound) if not each.args):
            name = next(n for i in itertools.count() if (n := name_of(x) + "′" * i) not in taken)
            renamed[x] = variable(name)
            taken.add(name)
        inner, label = (self.of(substitute(each, renamed)) for each in (body, bound))
        if node.op == "derivative":
            form = _derivative_form(node.value, is_moved=node.args[2] is not bound)
        else:
            form = _limit_form(node) if node.op == "limit" else _FORMS[node.op]
        is_open = self._is_latex and node.op in _OPEN_ENDED
        level = _PRODUCT if is_open else _ATOM if node.op == "derivative" else _CLAUSE
        found = self._filled(form, [_Printed(self._within(inner, level)), label, *ends])
        return found._replace(level=_PRODUCT) if is_open else found


def _derivative_form(order: int, is_moved: bool) -> _Form:
    count, power = (f", {order}", f"^{{{{{order}}}}}") if order != 1 else ("", "")
    text = f"{{0}}.diff({{1}}{count})"
    latex = rf"\frac{{{{\partial{power}}}}}{{{{\partial {{{{{{1}}}}}}{power}}}}} {{0}}"
    if not is_moved:
        return _Form(text, latex)
    return _Form(text + ".subs({1}, {2})", rf"\left.{latex}\right|_{{{{{{1}} = {{2}}}}}}")


def _limit_form(node: Node) -> _Form:
    side = "" if node.args[2].op == "infinity" else node.value
    mark = f"^{{{{{side}}}}}" if len(side) == 1 else ""
    text = "Limit({0}, {1}, {2}" + (f", {side!r})" if side else ")")
    return _Form(text, r"\lim_{{{1} \to {{{2}}}" + mark + "}} {0}")
