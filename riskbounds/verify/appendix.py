"""Verdicts as an appendix to a paper, with each statement as a formula."""

import re
from collections.abc import Iterable

from riskbounds.expressions.names import name_latex
from riskbounds.report.latex import escape_latex
from riskbounds.report.typesetting import to_latex
from riskbounds.verify.verdicts import Verdict, conditions, outcome

_LEGEND = (
    r"A claim is \emph{proved} on the whole domain that is named, or \emph{refuted} at an exact "
    r"point. If it is only \emph{tested}, a search found no counterexample."
)
# A formula is centred if it fits on a line, and otherwise set in a form that can break.
_MACROS = r"""\ifdefined\claimbox\else\newsavebox{\claimbox}\fi
\providecommand{\claimformula}[2]{\par\smallskip
  \sbox{\claimbox}{$\displaystyle #1$}%
  \ifdim\wd\claimbox<\linewidth{\centering\usebox{\claimbox}\par}%
  \else{\raggedright\small\lineskip=4pt\lineskiplimit=4pt #2\par}\fi\smallskip}
"""
_NOTATION = re.compile(r"\b(?P<name>[A-Za-z]\w*)(?= [∈=] )|\^\(?(?P<power>\w+(?:×\w+)?)\)?")


def appendix(headline: str, verdicts: Iterable[Verdict]) -> str:
    opening = rf"\section*{{Claims}}{{\raggedright {escape_latex(headline)} {_LEGEND}\par}}"
    return "\n".join([_MACROS, opening, *map(_entry, verdicts)])


def _entry(verdict: Verdict) -> str:
    source = f" ({escape_latex(verdict.source)})" if verdict.source else ""
    heading = rf"\textbf{{{escape_latex(verdict.id)}}}{source}. {escape_latex(verdict.statement)}"
    stated = conditions(verdict.assumptions, verdict.excluded) if verdict.latex else ""
    domain = verdict.domain.removesuffix(stated)
    left_out = " or ".join(verdict.excluded) if verdict.latex else ""
    evidence = verdict.evidence.removesuffix(".")
    lines = [
        r"\filbreak\medskip{\raggedright\noindent " + heading + r"\par",
        f"For {_mathematical(domain)}:\\par" if domain else "",
        *(map(_line, verdict.latex) if verdict.latex else [_code(verdict.formula)]),
        f"Points where {_mathematical(left_out)} are left out.\\par" if left_out else "",
        rf"\textsc{{{escape_latex(outcome(verdict))}}}: {_mathematical(evidence)}.\par}}",
    ]
    return "\n".join(filter(None, lines)) + "\n"


def _line(latex: str) -> str:
    if not latex.startswith("$"):
        return latex + r"\par"
    # TeX breaks no line between \left and \right.
    loose = re.sub(r"\\(left|right)(?![a-z])\.?", " ", latex).replace(", ", r",\allowbreak ")
    return f"\\claimformula{{{latex[1:-1]}}}{{{loose}}}"


def _code(text: str) -> str:
    spaced = re.sub(r"([(.]|\{\*\})(?=[\w(])", r"\1\\allowbreak{}", escape_latex(text))
    return rf"{{\small\ttfamily {spaced}\par}}" if text else ""


def _mathematical(text: str) -> str:
    """Text with its variables' names and its powers set as mathematics."""
    parts, done = [], 0
    for match in _NOTATION.finditer(text):
        power = r"\times ".join(map(name_latex, (match["power"] or "").split("×")))
        formula = name_latex(match["name"]) if match["name"] else f"{{}}^{{{power}}}"
        parts += [to_latex(text[done : match.start()]), f"${formula}$"]
        done = match.end()
    return "".join([*parts, to_latex(text[done:])])
