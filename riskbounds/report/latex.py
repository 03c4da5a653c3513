"""Characters and numbers as LaTeX that pdflatex accepts."""

import re
import unicodedata
from functools import cache

from riskbounds.core.text import printable

_SIGNS = {
    "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "±": r"\pm", "×": r"\times",
    "·": r"\cdot", "−": "-", "∞": r"\infty", "√": r"\surd", "‖": r"\|", "∈": r"\in",
    "→": r"\to", "∂": r"\partial", "∇": r"\nabla", "∫": r"\int", "ℓ": r"\ell", "′": "{}'",
    "″": "{}''", "‴": "{}'''", "⟨": r"\langle", "⟩": r"\rangle", "⪯": r"\preceq", "⪰": r"\succeq",
    "⊗": r"\otimes", "∝": r"\propto", "ᵀ": r"{}^\top",
    "ℝ": r"\mathbf{R}", "ℤ": r"\mathbf{Z}", "ℕ": r"\mathbf{N}", "∩": r"\cap", "\u222a": r"\cup",
    "∑": r"\sum", "∏": r"\prod", "∉": r"\notin", "⊂": r"\subset", "⊆": r"\subseteq",
    "⇒": r"\Rightarrow", "⇔": r"\Leftrightarrow", "∧": r"\wedge", "∨": r"\vee", "¬": r"\neg",
    "∀": r"\forall", "∃": r"\exists", "≻": r"\succ", "≺": r"\prec", "∘": r"\circ", "µ": r"\mu",
    "°": r"{}^\circ", "†": r"\dagger", "‡": r"\ddagger",
    "⋮": r"\vdots", "ŵ": r"\hat{w}",
    "<": "<", ">": ">", "|": "|", "~": r"\sim", "\u0302": r"\hat{}",
}  # fmt: skip
_SPECIALS = {
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "[": "{[}", "*": "{*}",
    '"': r'\texttt{"}', "`": r"\`{}", "–": "--", "—": "---", "…": r"\dots{}", "\u00a0": "~",
    "‘": "`", "’": "'", "“": "``", "”": "''", "§": r"\S{}", "£": r"\pounds{}", "€": r"\texteuro{}",
    "ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}",
    "Ł": r"\L{}", "œ": r"\oe{}",
}  # fmt: skip
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def escape_latex(text: str) -> str:
    """LaTeX that prints `text` as it stands. A character that TeX lacks shows as its code point."""
    spelled = "".join(map(_character, unicodedata.normalize("NFC", printable(text))))
    return spelled if "--" not in text else re.sub(r"-(?=-)", "-{}", spelled)


def number_latex(number: str) -> str:
    """A printed number, for math mode."""
    mantissa, _, exponent = number.partition("e")
    if not exponent:
        return mantissa
    factor = {"1": "", "-1": "-"}.get(mantissa, mantissa + r"{\times}")
    return f"{factor}10^{{{int(exponent)}}}"


def math_sign(character: str) -> str | None:
    """A sign, a Greek letter, a fraction or a raised or lowered character, for math mode."""
    kind, _, _ = unicodedata.decomposition(character).partition(" ")
    if character in _MATH or kind not in _COMPOSED:
        return _MATH.get(character)
    parts = unicodedata.normalize("NFKC", character).replace("−", "-").split("⁄")
    return _COMPOSED[kind] % tuple(parts) if "".join(parts).isascii() else None


@cache
def _character(character: str) -> str:
    if sign := math_sign(character):
        return f"${sign}$"
    if character in _TEXT or character.isascii():
        return _TEXT.get(character, character)
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return f"{{[}}U+{ord(character):04X}]"


def _greek() -> dict[str, str]:
    # LaTeX has commands only for the letters that differ from Latin ones.
    return {
        letter: "\\" + (name if letter.islower() else name.title())
        for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
        for name in [unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")]
    }


_MATH = _SIGNS | _greek()
_TEXT = _SPECIALS | {sign: "\\" + sign for sign in "&%$#_{}"}
_COMPOSED = {"<super>": "{}^{%s}", "<sub>": "{}_{%s}", "<fraction>": r"\frac{%s}{%s}"}
