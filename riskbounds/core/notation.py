"""Find the formulas in our own sentences, such as "for some ‖w*‖ ≤ B_m", and set them as such.

This guesses, so users' text is kept from it.
"""

import itertools
import re
from collections.abc import Iterable

from riskbounds.core.latex import Typeset, literal, math_sign, number_latex, to_latex

_OPERATORS = ("log", "exp", "sup", "inf", "max", "min", "det", "KL", "tr", "eig")
_NAMES = "|".join(_OPERATORS)
_RELATIONS = set("=<>≤≥≈+−∈")
_LABEL = re.compile(r"\(?(\d[A-Z]i?|[A-Z]\d+)\)?|[*!?)]+|.*(\d\*|\*[\d*]).*|.*\w\.[a-z].*")
_PIECE = re.compile(
    rf"""(?P<number>\d+(?:,\d\d\d)*(?:\.\d+)?(?:e[-+]\d+)?)
    | (?P<name>{_NAMES}) | _(?P<subscript>[A-Za-z0-9]+)
    | √(?P<root>\d+(?:\.\d+)?|[A-Za-zα-ω](?:_[A-Za-z0-9]+)?|\([^()]*\)) | .""",
    re.VERBOSE,
)


def typeset(sentence: str, verbatim: Iterable[str] = ()) -> Typeset:
    """The sentence, with each run of words that are not English as one formula.

    Wherever it quotes one of `verbatim`, that stays text.
    """
    if isinstance(sentence, Typeset):
        return sentence
    quotes = map(re.escape, sorted(filter(None, verbatim), key=len, reverse=True))
    quoted = "|".join(["'[^']*'", *quotes])
    parts = re.split(rf"(?<![^\s(])({quoted})(?![^\s)*,.:;])", sentence)
    latex = (literal(p).latex if i % 2 else _with_formulas(p) for i, p in enumerate(parts))
    return Typeset(sentence, "".join(latex))


def _with_formulas(sentence: str) -> str:
    words = sentence.split(" ")
    marks = [_is_formula(word, words[max(i - 1, 0) : i + 2]) for i, word in enumerate(words)]
    parts = []
    for is_formula, run in itertools.groupby(zip(words, marks, strict=True), lambda pair: pair[1]):
        text = " ".join(word for word, _ in run)
        parts.append(_formulas(text) if is_formula else to_latex(text))
    return " ".join(parts)


def _is_formula(word: str, neighbourhood: list[str]) -> bool:
    word = word.rstrip(".,;:")
    if word in ("a", "A", *_OPERATORS):
        return not _RELATIONS.isdisjoint(neighbourhood)
    bare = re.sub(
        rf"(?<=[A-Za-zα-ω])_[A-Za-z0-9]+(?![A-Za-z0-9_])|{_NAMES}|(?<=\d)e(?=[-+]\d)", " ", word
    )
    known = all(c.isascii() or math_sign(c) for c in bare)
    foreign = re.search(r"[A-Za-z]{2}|[$%&#{}\\^_~\"'`@\x00-\x1f\x7f]", bare)
    return bool(word) and known and not foreign and not _LABEL.fullmatch(word)


def _formulas(text: str) -> str:
    """A line may break after a comma that is outside all brackets, so a formula ends there."""
    parts, start = [], 0
    for stop in re.finditer(r"[.,;:]+(?: |$)|$", text):
        formula = text[start : stop.start()]
        if formula and (formula.count("(") <= formula.count(")") or stop.end() == len(text)):
            parts.append(f"${_PIECE.sub(_piece, formula).strip()}${stop[0]}")
            start = stop.end()
    return "".join(parts)


def _piece(match: re.Match[str]) -> str:
    if match["number"]:
        return number_latex(match["number"]).replace(",", "{,}")
    if match["name"]:
        return rf"\operatorname{{{match['name']}}}"
    if match["subscript"]:
        return f"_{{{match['subscript']}}}"
    if match["root"]:
        return rf"\sqrt{{{_PIECE.sub(_piece, match['root'].strip('()'))}}}"
    sign = math_sign(match[0])
    return "{}^*" if match[0] == "*" else f"{sign} " if sign else match[0]
