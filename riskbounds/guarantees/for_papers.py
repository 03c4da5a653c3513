"""The tables about bounds as a paper prints them: in its notation, and with captions."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from riskbounds.report.latex import number_latex
from riskbounds.report.tables import Table
from riskbounds.report.typesetting import Math, Typeset, literal, typeset

SYMBOLS = {
    "n": "n", "dim": "M", "input_norm": "B_x", "smoothing": r"\alpha", "noise": r"\sigma_Y",
    "mean_norm": "B_m", "max_variance": "B_V", "min_variance": "b_V", "prior_mean": r"\mu",
    "prior_variance": r"\Sigma", "eta": r"\eta", "lambda": r"\lambda", "delta": r"\delta",
    "topics": "K", "topic_floor": r"\gamma", "inducing": "U", "target_bound": "B_y",
    "psi_variance": "s^2",
}  # fmt: skip
"""The options that the paper has symbols for, in LaTeX."""

_SHOWN_ELSEWHERE = ("model", "n", "excess", "bounds", "sweep")


def for_paper(
    tables: Sequence[Table],
    setting: Mapping[str, Any],
    remarks: Iterable[str],
    names: Iterable[str],
) -> list[Table]:
    """`tables` with their formulas set. The first one also gives the setting and the `remarks`.

    The bounds' `names` may be a user's, so they stay text, as does all the text in `setting`.
    """
    verbatim = [*names, *_texts(setting)]

    def prose(text: str) -> Typeset:
        return typeset(text, verbatim)

    def heading(text: str) -> str:
        name, bracket, remark = text.partition(" (")
        if bracket:
            lines = [prose(name), prose(f"({remark}")]
            stacked = r"\\".join(line.latex for line in lines)
            return Typeset(max(lines, key=len), rf"\shortstack{{{stacked}}}")
        return Math(text, SYMBOLS[text]) if text in {*SYMBOLS} - {*verbatim} else prose(text)

    def finished(table: Table) -> Table:
        filled = [i for i, _ in enumerate(table.columns) if any(r[i] != "–" for r in table.rows)]
        rows = [[_cell(row[i], verbatim) for i in filled] for row in table.rows]
        columns, notes = [heading(table.columns[i]) for i in filled], list(map(prose, table.notes))
        return Table(prose(table.title), columns, rows, notes, prose(table.title) + ".")

    first, *rest = map(finished, tables)
    described = _described(setting)
    claims = [literal(f"Your claim: {claim}.") for claim in setting.get("bounds") or ()]
    notes = [*claims, *first.notes, *map(prose, remarks)]
    if not first.columns:
        return [replace(first, notes=[described, *notes]), *rest]
    return [replace(first, caption=first.caption + " " + described, notes=notes), *rest]


def _cell(cell: str, verbatim: Sequence[str]) -> str:
    if re.fullmatch(r"10(,000)+|100(,000)+|1(,000){2,}", cell):
        return Math(cell, f"10^{{{cell.count('0')}}}")
    # Numbers keep their marks, and a lone letter names a fit.
    plain = re.match(r"[-\d≥≤]|[a-z]$", cell) and cell not in verbatim
    return cell if plain else typeset(cell, verbatim)


def _described(setting: Mapping[str, Any]) -> Typeset:
    sentence = "The model is " + literal(str(setting["model"]))
    given = {k: v for k, v in setting.items() if v is not None and v is not False}
    for index, name in enumerate(name for name in given if name not in _SHOWN_ELSEWHERE):
        sentence += (", " if index else ", with ") + _equation(name, given[name])
    return sentence + "."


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


def _texts(setting: Mapping[str, Any]) -> Iterator[str]:
    """The text in a setting. A user's bound is also quoted in parts: its name, and its formula."""
    for name, value in setting.items():
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str):
                yield from map(str.strip, re.split("[=;]", text) if name == "bounds" else [text])
