"""A long formula in a form that TeX can break, which it never does inside braces or \\left(…)."""

import re
from collections.abc import Iterator

_LONGEST_GROUP = 70
"""In characters of source, of which a line holds about twice as many."""
_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\[A-Za-z]+|\\.|.", re.DOTALL)
_MATRIX = re.compile(r"\\begin\{matrix\}((?:(?!\\begin).)*?)\\end\{matrix\}")


def breakable(latex: str) -> str:
    """Long fractions become (a)/(b), long roots powers, and matrices lists of rows."""
    latex = _MATRIX.sub(lambda found: found[1].replace("&", ",").replace(r"\\", "; "), latex)
    latex = re.sub(r"\\(left|right)(?![a-z])\.?", " ", latex)
    return _loosened(iter(_TOKEN.findall(latex)))


def _loosened(tokens: Iterator[str]) -> str:
    """The tokens as far as the brace that closes them."""
    parts: list[str] = []
    for token in tokens:
        if token == "}":
            break
        if token == r"\frac":
            top, bottom = _argument(tokens), _argument(tokens)
            long = _is_long(top) or _is_long(bottom)
            parts.append(
                rf"({top})/\allowbreak({bottom})" if long else rf"\frac{{{top}}}{{{bottom}}}"
            )
        elif token == "{":
            _attach(parts, _loosened(tokens))
        else:
            parts.append(token + r"\allowbreak " * (token in ",;"))
    return "".join(parts)


def _argument(tokens: Iterator[str]) -> str:
    next(tokens)
    return _loosened(tokens)


def _attach(parts: list[str], group: str) -> None:
    """Add a group in the way that suits what comes before it."""
    if not _is_long(group):
        parts.append(f"{{{group}}}")
    elif parts[-2:] == ["e", "^"]:
        parts[-2:] = [rf"\exp({group})"]
    elif parts[-1:] == [r"\sqrt"]:
        parts[-1] = f"({group})^{{1/2}}{{}}"
    else:
        is_argument = parts[-1:] in (
            ["^"],
            ["_"],
            ["]"],
            [r"\text"],
            [r"\mathop"],
            [r"\binom"],
            [r"\substack"],
        )
        is_argument |= bool(parts) and parts[-1].endswith("}")
        parts.append(f"{{{group}}}" if is_argument else f" {group} {{}}")


def _is_long(group: str) -> bool:
    return len(re.sub(r"\\(allowbreak|mathop|itshape|nolimits)|\s", "", group)) > _LONGEST_GROUP
