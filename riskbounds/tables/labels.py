"""Which spellings are one label."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from riskbounds.tables.cells import (
    SCIENTIFIC,
    folded,
    is_number,
    number_label,
    parse_number,
    trimmed,
)

TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "wahr", "ja", "vrai", "oui"), "1")
TRUTH |= dict.fromkeys(("false", "f", "no", "n", "0", "falsch", "nein", "nei", "faux", "non"), "0")
_MIDNIGHT = re.compile(r"[t ]00:00(:00(\.0+)?)?$")
_DATE = re.compile(r"\d{1,4}([-/. ])(\d\d?|[a-z]{3,9})\1\d{1,4}|[a-z]{3,9} \d\d?, \d{4}")
_LAST_ZERO = re.compile(r"\d+[.,]\d*[1-9]0+")
_PLAIN = re.compile(rf"[-+−]?[\d.,]+|{SCIENTIFIC.pattern}")
_PADDED = re.compile(rf"{_LAST_ZERO.pattern}|0\d+")
_LEAST_LETTERS, _A_HABIT = 3, 10


def spellings_by_value(
    texts: Iterable[str], value: Callable[[str], float | str]
) -> dict[float | str, set[str]]:
    """The different spellings of each value."""
    spellings: dict[float | str, set[str]] = {}
    for text in texts:
        spellings.setdefault(value(text), set()).add(trimmed(text))
    return spellings


def are_one(spellings: Collection[str], *, among_answers: bool) -> bool:
    """Whether spellings of one value are one label as people type it.

    Yes and YES are, and so are 1 and 1.0. Codes are not: CO and Co, 1.1 and 1.10, 0 and 0-.
    """
    word = folded(min(spellings))
    if is_number(word):
        return all(_PLAIN.fullmatch(text) and not _PADDED.fullmatch(text) for text in spellings)
    if among_answers and word in TRUTH:
        return True
    parts = (part for text in spellings for part in re.split(r"[\W_]", text))
    is_word = len(set(filter(str.isalpha, word))) >= _LEAST_LETTERS
    return is_word and all(part.isupper() or part[1:] == part[1:].lower() for part in parts)


def is_clear(twins: Sequence[Sequence[str]], counts: Mapping[str, int], *, merged: bool) -> bool:
    """Whether the use of these groups of spellings bears out that they were `merged`, or were not.

    Slips are rare, or befall several labels. Codes are short, and each is used habitually.
    """
    habits = sum(counts[text] >= _A_HABIT for text in twins[0])
    if merged:
        return len(twins) > 1 or habits < 2
    is_short = len(set(filter(str.isalpha, twins[0][0].casefold()))) <= _LEAST_LETTERS
    return len(twins) == 1 and is_short and habits == len(twins[0])


def has_answers(values: Iterable[float | str]) -> bool:
    """Whether the values include a yes and a no."""
    return len({TRUTH[value] for value in values if value in TRUTH}) == 2


def has_last_zero(text: str) -> bool:
    """Whether a label is like the release 1.10, which as a number would be 1.1."""
    return bool(_LAST_ZERO.fullmatch(text))


def label_key(label: str, *, truth: bool) -> str:
    """What a label's spellings share: a closing period or midnight aside; True and 1 if `truth`."""
    return (
        TRUTH[label]
        if truth and label in TRUTH
        else _MIDNIGHT.sub("", label.strip("'").removesuffix("."))
    )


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
