"""A table of bounds as a paper prints it: in its notation, and with the setting in a caption."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from riskbounds.core.errors import InputError
from riskbounds.report.latex import escape_latex, number_latex
from riskbounds.report.rounding import as_level
from riskbounds.report.tables import Table
from riskbounds.report.typesetting import Math, Typeset, joined, literal, typeset

_SYMBOLS = {
    "n": "n", "input_norm": "B_x", "smoothing": r"\alpha", "noise": r"\sigma_Y",
    "mean_norm": "B_m", "max_variance": "B_V", "min_variance": "b_V", "prior_mean": r"\mu",
    "prior_variance": r"\Sigma", "eta": r"\eta", "lambda": r"\lambda", "delta": r"\delta",
    "topics": "K", "topic_floor": r"\gamma", "inducing": "M", "target_bound": "B_y",
    "psi_variance": "s^2", "classes": "K",
}  # fmt: skip
_CONSTANTS = {"hessian": "B_H", "trace": "T", "loss_range": "u", "lipschitz": r"\rho"}

_SHOWN_ELSEWHERE = ("model", "n", "excess", "bounds", "claims", "sweep")


class _Result(Protocol):
    @property
    def setting(self) -> Mapping[str, Any]: ...
    @property
    def constants(self) -> Mapping[str, Any]: ...


def symbols(results: Sequence[_Result]) -> dict[str, str]:
    """The options that the paper has symbols for, in LaTeX.

    M is the model's count of weights. `dim` has that letter if it is that count in every result,
    and no other option has it.
    """
    counts = ((each.setting.get("dim"), each.constants["dim"]) for each in results)
    is_count = all(dim in (None, count) for dim, count in counts)
    is_free = "M" not in map(_SYMBOLS.get, results[0].setting)
    return _SYMBOLS | ({"dim": "M"} if is_count and is_free else {})


def for_paper(table: Table, setting: Mapping[str, Any], letters: Mapping[str, str]) -> Table:
    """Without its empty columns, and with the formulas of the user's bounds."""
    filled = [i for i, _ in enumerate(table.columns) if any(row[i] != "–" for row in table.rows)]
    rows = [[_cell(row[i]) for i in filled] for row in table.rows]
    notes = [*(_claim(each, setting, letters) for each in setting.get("bounds") or ())]
    notes += [literal(f"The claim {each}.") for each in setting.get("claims") or ()]
    title = typeset("{}. {}", table.title, _described(setting, letters))
    return Table(title, [table.columns[i] for i in filled], rows, [*notes, *table.notes])


def _cell(cell: str) -> str:
    is_power = re.fullmatch(r"10(,000)+|100(,000)+|1(,000){2,}", cell)
    return Math(cell, f"10^{{{cell.count('0')}}}") if is_power else cell


def _claim(stated: str, setting: Mapping[str, Any], letters: Mapping[str, str]) -> Typeset:
    """From NAME=FORMULA and any qualifiers. A function's name stays text."""
    # `bound` starts without the language of formulas.
    from riskbounds.expressions.nodes import make, name_of, substitute
    from riskbounds.expressions.parser import parse
    from riskbounds.expressions.printer import printed

    head, *qualifiers = (part.strip() for part in stated.strip().rstrip(";").split(";"))
    name, _, written = (part.strip() for part in head.rpartition("="))
    levels = (each.partition("=")[2] for each in qualifiers if each.lower().startswith("conf"))
    if (level := next(levels, setting.get("confidence"))) and re.search(r"\bdelta\b", written):
        # The caption's δ is the option, which a level overrides.
        delta = f"{1 - float(level):.6g}"
        qualifiers.append(Math(f"delta {delta}", rf"\delta = {number_latex(delta)}"))
    try:
        node = parse("bounds", written, "")
    except InputError:
        formula = literal(written)
    else:
        # An option's underscore is no subscript.
        known = {each: rf"\text{{{escape_latex(each)}}}" for each in setting}
        known |= {**letters, **_CONSTANTS}
        options = {x: option for x in node.variables if (option := name_of(x)) in known}
        names = {x: make("name", value=(each, known[each])) for x, each in options.items()}
        formula = printed(substitute(node, names))
    return typeset(
        "{} is the claim {}.", literal(name or "claim"), joined("; ", [formula, *qualifiers])
    )


def _described(setting: Mapping[str, Any], letters: Mapping[str, str]) -> Typeset:
    given = {k: v for k, v in setting.items() if v is not None and v is not False}
    shown = (name for name in given if name not in _SHOWN_ELSEWHERE)
    options = [_equation(name, given[name], letters.get(name)) for name in shown]
    return typeset("The model is {}, with {}.", literal(str(given["model"])), joined(", ", options))


def _equation(name: str, value: Any, letter: str | None) -> Typeset:
    words = name.replace("_", " ")
    if value is True:
        return literal(words)
    if not isinstance(value, int | float):
        texts = isinstance(value, list) and all(isinstance(each, str) for each in value)
        shown = " and ".join(value) if texts else str(value)
        return literal(f"{words} {shown if len(shown) <= 60 else 'as in the saved setting'}")
    shown = f"{value:g}" if isinstance(value, float) else str(value)
    number = number_latex(as_level(value) if name == "confidence" else shown)
    identity = " I" * (name == "prior_variance")
    if letter:
        return Math(f"{words} {value}", f"{letter} = {number}{identity}")
    return literal(f"{words} ") + Math(str(value), number)
