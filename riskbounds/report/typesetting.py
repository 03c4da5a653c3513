"""Text that knows its form in a paper. It is mathematics only where it was marked as such."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Self

from riskbounds.core.text import QUOTATION
from riskbounds.report.latex import escape_latex, math_sign, number_latex

_IN_TEXT = re.compile(
    QUOTATION
    + r"""
    | `(?P<option>\w+)`
    | (?<![\w.\\-])(?P<number>-?\d+(?:\.\d+)?e[-+]\d\d+|-\d+(?:\.\d+)?)(?!\w|\.\d)""",
    re.VERBOSE,
)
_IN_FORMULAS = re.compile(
    r"""(?P<number>\d+(?:,\d\d\d)*(?:\.\d+)?(?:e[-+]\d+)?)
    | (?P<operator>log|exp|sup|inf|max|min|KL|kl|Var) | _(?P<subscript>[A-Za-z0-9]+)
    | √(?P<root>\w) | .""",
    re.VERBOSE,
)


class Typeset(str):
    """Text with its form in LaTeX, which it keeps when added to other text."""

    latex: str

    def __new__(cls, text: str, latex: str = "") -> Self:
        typeset = super().__new__(cls, text)
        typeset.latex = latex
        return typeset

    def __add__(self, other: str) -> "Typeset":
        return Typeset(f"{self}{other}", self.latex + to_latex(other))

    def __radd__(self, other: str) -> "Typeset":
        return Typeset(f"{other}{self}", to_latex(other) + self.latex)


class Math(Typeset):
    """A formula: `text` on a screen, and `latex` between dollars in a paper.

    `latex` is written out unescaped, so it must never hold a user's text.
    """

    def __new__(cls, text: str, latex: str = "") -> Self:
        return super().__new__(cls, text, f"${latex or text}$")


def typeset(template: str, *values: str) -> Typeset:
    """Our own words, with formulas between dollars, as in "{}: for some $‖w*‖ ≤ B_m$".

    Each of `values` takes the place of a {} outside the formulas. A user's text must be one.
    """
    rest = iter(values)
    return joined(
        "",
        (
            next(rest) if part == "{}" else _formula(part[1:-1]) if part[:1] == "$" else part
            for part in re.split(r"(\{\}|\$.*?\$)", template)
        ),
    )


def joined(separator: str, parts: Iterable[str]) -> Typeset:
    """As `str.join`, which would lose the formulas."""
    listed = list(parts)
    return Typeset(separator.join(listed), to_latex(separator).join(map(to_latex, listed)))


def literal(text: str) -> Typeset:
    """A user's text, in which nothing is taken for a number or an option."""
    return Typeset(text, re.sub(r"^'(?=.*'$)", "`", escape_latex(text)))


def to_latex(text: str) -> str:
    """Plain text has its options and its numbers, such as 4.4e-05, set outside quotations."""
    return text.latex if isinstance(text, Typeset) else _plain_latex(text)


@lru_cache
def _plain_latex(text: str) -> str:
    parts, done = [], 0
    for match in _IN_TEXT.finditer(text):
        parts += [escape_latex(text[done : match.start()]), _in_text(match)]
        done = match.end()
    return "".join([*parts, escape_latex(text[done:])])


def _in_text(match: re.Match[str]) -> str:
    if match["option"]:
        return rf"\texttt{{{escape_latex(match['option'])}}}"
    return f"${number_latex(match['number'])}$" if match["number"] else literal(match[0]).latex


@lru_cache
def _formula(text: str) -> Math:
    return Math(text, _IN_FORMULAS.sub(_in_formula, text))


def _in_formula(match: re.Match[str]) -> str:
    if match["number"]:
        return number_latex(match["number"]).replace(",", "{,}")
    if match["operator"]:
        return rf"\operatorname{{{match['operator']}}}"
    if match["subscript"]:
        return f"_{{{match['subscript']}}}"
    if match["root"]:
        return rf"\sqrt{{{math_sign(match['root']) or match['root']}}}"
    sign = math_sign(match[0])
    return "{}^*" if match[0] == "*" else f"{sign} " if sign else match[0]
