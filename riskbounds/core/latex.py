"""Plain text, with the mathematical signs that reports use, as LaTeX that pdflatex accepts."""

import unicodedata

_SIGNS = {
    "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "±": r"\pm", "×": r"\times",
    "·": r"\cdot", "−": "-", "∞": r"\infty", "√": r"\surd", "‖": r"\|", "∈": r"\in",
    "→": r"\to", "∂": r"\partial", "∇": r"\nabla", "∫": r"\int", "ℓ": r"\ell", "′": "'",
    "″": "''", "⟨": r"\langle", "⟩": r"\rangle", "⪯": r"\preceq", "⪰": r"\succeq",
    "⊗": r"\otimes", "∝": r"\propto", "ᵀ": r"{}^\top", "⁻": "{}^-", "₊": "{}_+",
    "ℝ": r"\mathbf{R}", "ℤ": r"\mathbf{Z}", "∩": r"\cap",
    "<": "<", ">": ">", "|": "|", "~": r"\sim", "\u0302": r"\hat{}",
}  # fmt: skip
_SPECIALS = {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "[": "{[}", "*": "{*}"}


def _greek() -> dict[str, str]:
    # LaTeX has commands only for the letters that differ from Latin ones.
    return {
        letter: "\\" + (name if letter.islower() else name.title())
        for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
        for name in [unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")]
    }


_TRANSLATION = str.maketrans(
    _SPECIALS
    | {sign: "\\" + sign for sign in "&%$#_{}"}
    | {sign: f"${command}$" for sign, command in (_SIGNS | _greek()).items()}
    | {sign: f"${{}}^{digit}$" for digit, sign in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
    | {sign: f"${{}}_{digit}$" for digit, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")}
)


def escape_latex(text: str) -> str:
    """LaTeX that prints `text` as it stands."""
    return text.translate(_TRANSLATION)
