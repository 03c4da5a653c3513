"""Bring a certificate that an earlier release saved into today's form, dictionary to dictionary."""

import copy
from collections.abc import Mapping
from typing import Any

from riskbounds.core.text import quoted
from riskbounds.tables.cells import MISSING_MARKS
from riskbounds.tables.notation import Notation

SCHEMA = 3
_SMALL = 100


def migrated(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The certificate with every field of today's schema. Nothing that it said is lost."""
    new = copy.deepcopy(dict(stored))
    _complete(new["context"], spans=None)
    if new.get("schema") == SCHEMA:
        return new
    setting, context = new["setting"], new["context"]
    _complete(setting, predictor="gibbs", basis=None, independent="all", group=None)
    _complete(context, deciding_inputs=None, ordered_inputs=None)
    _complete(context, certified_rows=new["n"], draws=new["n"], repeated_rows=0)
    _complete(new["prior"]["features"], curves=None)
    if new.get("notations") is None:
        _from_notes(new)
    for notation in new["notations"]:
        _complete(notation, has_synonyms=False, verbatim=[])
    return new


def _complete(part: dict[str, Any], **defaults: Any) -> None:
    for name, value in defaults.items():
        part.setdefault(name, value)


def _from_notes(stored: dict[str, Any]) -> None:
    """The oldest certificates say how their table was read only in their notes."""
    notes, setting, coding = stored["notes"], stored["setting"], stored["prior"]["coding"]
    given = setting.get("decimal")
    has_commas = "Numbers have decimal commas." in notes or str(given).lower() in (",", "comma")
    has_imputed = any("such a number becomes the median" in note for note in notes)

    def notation(name: str, median: float) -> dict[str, Any]:
        opening = f"{quoted(name)} is a number of '"
        units = tuple(note[len(opening) : -2] for note in notes if note.startswith(opening))
        # Among decimal commas, a column of small numbers may have had decimal points.
        signs = ("," if abs(median) < _SMALL else ".,") if has_commas else ".," if given else "."
        had_text = has_imputed and not units
        return Notation(".,"[has_commas], signs, units[:1] or None, had_text=had_text).to_dict()

    stored["notations"] = [notation(code["name"], code["fill"]) for code in coding["columns"]]
    centre = stored["prior"]["target_scaling"]["centre"]
    stored["notations"].append(notation(stored["target"]["name"], centre))
    if any("skipped: '@relation" in note.lower() for note in notes):
        # Some line of an ARFF file was taken for the header, so the names mean nothing.
        coding["named"] = False
    else:
        numbers = [code["name"] for code in coding["columns"] if code["role"] == "number"]
        _complete(setting, numeric=numbers, missing_values=list(MISSING_MARKS))
