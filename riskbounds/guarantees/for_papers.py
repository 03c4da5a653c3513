"""A table of bounds as a paper prints it: in its notation, and with the setting in a caption."""

import re
from collections.abc import Mapping
from typing import Any

from riskbounds.core.errors import InputError
from riskbounds.report.latex import number_latex
from riskbounds.report.tables import Table
from riskbounds.report.typesetting import Math, Typeset, joined, literal, typeset

SYMBOLS = {
    "n": "n", "dim": "M", "input_norm": "B_x", "smoothing": r"\alpha", "noise": r"\sigma_Y",
    "mean_norm": "B_m", "max_variance": "B_V", "min_variance": "b_V", "prior_mean": r"\mu",
    "prior_variance": r"\Sigma", "eta": r"\eta", "lambda": r"\lambda", "delta": r"\delta",
    "topics": "K", "topic_floor": r"\gamma", "inducing": "U", "target_bound": "B_y",
    "psi_variance": "s^2",
}  # fmt: skip
"""The options that the paper has symbols for, in LaTeX."""

_SHOWN_ELSEWHERE = ("model", "n", "excess", "bounds", "sweep")


def symbol(option: str) -> str:
    return Math(option, SYMBOLS[option]) if option in SYMBOLS else option


def for_paper(table: Table, setting: Mapping[str, Any]) -> Table:
    """Without its empty columns, and with the formulas of the user's bounds."""
    filled = [i for i, _ in enumerate(table.columns) if any(row[i] != "–" for row in table.rows)]
    rows = [[_cell(row[i]) for i in filled] for row in table.rows]
    notes = [*map(_claim, setting.get("bounds") or ()), *table.notes]
    title = typeset("{}. {}", table.title, _described(setting))
    return Table(title, [table.columns[i] for i in filled], rows, notes)


def _cell(cell: str) -> str:
    is_power = re.fullmatch(r"10(,000)+|100(,000)+|1(,000){2,}", cell)
    return Math(cell, f"10^{{{cell.count('0')}}}") if is_power else cell


def _claim(stated: str) -> Typeset:
    """From NAME=FORMULA and any qualifiers. A function's name stays text."""
    # `bound` starts without the language of formulas.
    from riskbounds.expressions.nodes import make, name_of, substitute
    from riskbounds.expressions.parser import parse
    from riskbounds.expressions.printer import printed

    name, _, rest = stated.partition("=")
    written, *qualifiers = (part.strip() for part in rest.split(";"))
    try:
        node = parse("bounds", written, "")
    except InputError:
        formula = literal(written)
    else:
        options = {x: option for x in node.variables if (option := name_of(x)) in SYMBOLS}
        letters = {x: make("name", value=(each, SYMBOLS[each])) for x, each in options.items()}
        formula = printed(substitute(node, letters))
    return typeset("{} is the claim {}.", literal(name), joined("; ", [formula, *qualifiers]))


def _described(setting: Mapping[str, Any]) -> Typeset:
    given = {k: v for k, v in setting.items() if v is not None and v is not False}
    options = [_equation(name, given[name]) for name in given if name not in _SHOWN_ELSEWHERE]
    return typeset("The model is {}, with {}.", literal(str(given["model"])), joined(", ", options))


def _equation(name: str, value: Any) -> Typeset:
    words = name.replace("_", " ")
    if value is True:
        return literal(words)
    if not isinstance(value, int | float):
        texts = isinstance(value, list) and all(isinstance(each, str) for each in value)
        shown = " and ".join(value) if texts else str(value)
        return literal(f"{words} {shown if len(shown) <= 60 else 'as in the saved setting'}")
    number = number_latex(f"{value:g}" if isinstance(value, float) else str(value))
    identity = " I" * (name == "prior_variance")
    if name in SYMBOLS:
        return Math(f"{words} {value}", f"{SYMBOLS[name]} = {number}{identity}")
    return literal(f"{words} ") + Math(str(value), number)
