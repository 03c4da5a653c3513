"""A variable's name, as text and as mathematics."""

import json
import re

from riskbounds.report.latex import escape_latex

_ENTRY = re.compile(r"(?P<name>\w+)(\.(?P<part>\w+))?\[(?P<place>\d+(, \d+)?)\]")
_PLAIN = re.compile(r"[^\W\d][\w.′]*(\[[0-9, ]+\])?′*|≈[\d.e+-]+′*")
_RESERVED = ("pi", "π", "E", "oo", "undefined")
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
_GREEK += " upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_SHORT = {"lam": "lambda", "eps": "epsilon", "lamda": "lambda"}


def name_text(name: str) -> str:
    """In quotes if it could be read as anything but a name, since a proof file may choose any."""
    return name if _PLAIN.fullmatch(name) and name not in _RESERVED else json.dumps(name)


def name_latex(name: str) -> str:
    """In math mode: `alpha` is α, `B_m` has a subscript, and entries count from 1."""
    if name.endswith("′"):
        return f"{{{name_latex(name[:-1])}}}'"
    if entry := _ENTRY.fullmatch(name):
        indices = ",".join(str(int(index) + 1) for index in entry["place"].split(","))
        text = f"{{{name_latex(entry['name'])}}}_{{{indices}}}"
        return rf"\Pr({text})" if entry["part"] == "weights" else text
    base, _, index = name.strip("_").partition("_")
    if match := re.fullmatch(r"([A-Za-z]+)([0-9]+)", name):
        base, index = match.groups()
    base = _SHORT.get(base, base)
    if base in _GREEK.split():
        letter = rf"{{\{base}}}"
    elif re.fullmatch(r"[A-Za-z]|[0-9]+", base):
        letter = base
    else:
        letter = rf"\mathop{{\text{{\itshape {escape_latex(base)}}}}}\nolimits"
    return f"{letter}_{{{name_latex(index)}}}" if index else letter
