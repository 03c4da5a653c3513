"""Which spellings are one label."""

import re
from collections.abc import Sequence

from riskbounds.tables.cells import is_number, parse_number
from riskbounds.tables.grid import number_label

TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "wahr", "ja", "vrai", "oui"), "1")
TRUTH |= dict.fromkeys(("false", "f", "no", "n", "0", "falsch", "nein", "faux", "non"), "0")
_MIDNIGHT = re.compile(r"[t ]00:00(:00(\.0+)?)?$")
_DATE = re.compile(r"\d{1,4}([-/. ])(\d\d?|[a-z]{3,9})\1\d{1,4}|[a-z]{3,9} \d\d?, \d{4}")


def label_key(label: str, *, truth: bool) -> str:
    """What a label's spellings share: a date and its midnight, or True, yes and 1 if `truth`."""
    return TRUTH[label] if truth and label in TRUTH else _MIDNIGHT.sub("", label.strip("'"))


def has_synonyms(labels: Sequence[str]) -> bool:
    """Whether a column tells apart two labels that might have been spellings of one."""
    keys = {
        label_key(number_label(parse_number(label, ",")), truth=True)
        if "," in label and is_number(label)
        else label_key(label, truth=True)
        for label in labels
    }
    return len(keys) < len(labels)


def date_forms(labels: Sequence[str]) -> set[str]:
    """How the labels are written, if all are dates."""
    return set(map(date_form, labels)) if all(map(_DATE.match, labels)) else set()


def date_form(date: str) -> str:
    """The pattern of a date, such as y-d-d for 2024-01-31."""
    form = re.sub(r"[a-z]+", "m", _MIDNIGHT.sub("", date))
    return re.sub(r"\d+", lambda digits: "y" if len(digits[0]) > 2 else "d", form)
