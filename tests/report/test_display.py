import csv
import html
import io
import math
import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskbounds.cli.terminal import print_tables
from riskbounds.core.progress import tracked
from riskbounds.report.latex import escape_latex
from riskbounds.report.rounding import rounded_down, rounded_up
from riskbounds.report.tables import Table

NAMES = ["$5 to $6", "[red]x[/red]", r"\input{notes}", "=1+1", "<b>a|b</b>", "50%_&#", ":smile:"]


def everywhere(text):
    return Table(text, ["name", text], [["row", text]], [text])


@given(st.floats(-1e300, 1e300, allow_subnormal=False), st.integers(1, 12))
def test_printed_bounds_are_still_bounds(value, digits):
    low, high = Decimal(rounded_down(value, digits)), Decimal(rounded_up(value, digits))
    assert low <= Decimal(value) <= high
    assert high - low <= abs(Decimal(value)) * Decimal(10) ** (1 - digits)


def test_missing_and_infinite_values():
    assert [rounded_up(x) for x in (None, math.inf, -math.inf, 0.25)] == ["–", "∞", "-∞", "0.25"]


@pytest.fixture(params=["", "1"], ids=["pipe", "terminal"])
def either_output(request, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", request.param)
    monkeypatch.setenv("TERM", "dumb")


@pytest.mark.usefixtures("either_output")
@pytest.mark.parametrize("text", NAMES)
def test_text_stays_text_on_a_terminal(text, capsys):
    print_tables([everywhere(text)], 100)
    assert capsys.readouterr().out.count(text) == everywhere(text).as_text().count(text) == 4


@pytest.mark.usefixtures("either_output")
def test_control_characters_are_spelled_out(capsys):
    table = everywhere("a\x1b[2J\nb")
    print_tables([table], 100)
    for shown in (capsys.readouterr().out, table.as_text(), table.as_markdown(), table.as_latex()):
        assert "\x1b" not in shown
        assert shown.count("x1b") == 4


@pytest.mark.parametrize("text", NAMES)
def test_text_stays_text_in_html(text):
    page = everywhere(text).as_html()
    assert html.unescape(re.sub(r"<[^>]*>", "", page)).count(text) == 4
    assert page.count("$") == page.count("<span>$</span>")


@pytest.mark.parametrize("text", NAMES)
def test_text_stays_text_in_markdown(text):
    from markdown_it import MarkdownIt  # Rich's own parser

    page = MarkdownIt().enable("table").render(everywhere(text).as_markdown())
    assert html.unescape(re.sub(r"<[^>]*>", "", page)).count(text) == 4
    assert page.count("<td>") == 2


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        (r"\input{notes}", r"\textbackslash{}input\{notes\}"),
        ("$5 & 50%_#", r"\$5 \& 50\%\_\#"),
        ("[red]^~", r"{[}red]\textasciicircum{}$\sim$"),
        ("λ ≤ Ψ²", r"$\lambda$ $\le$ $\Psi$${}^{2}$"),
    ],
)
def test_text_stays_text_in_latex(text, latex):
    assert escape_latex(text) == latex
    assert everywhere(text).as_latex().count(latex) == 4


def test_csv_defuses_formulas_and_keeps_numbers():
    formulas = ["=1+1", " =A1", "+A1", "-A1", "@SUM(A1)", "\t=1", "-1 ± A1"]
    others = ["-1.5e-07", "-0.2 ± 1e-05", 'say "a,b"', "$5", "[red]"]
    saved = Table("title", ["cell"], [[cell] for cell in formulas + others]).as_csv()
    cells = [row[0] for row in csv.reader(io.StringIO(saved))]
    assert cells == ["cell", *(f"'{cell}" for cell in formulas), *others]


@pytest.mark.parametrize("show", [False, True])
def test_progress_passes_items_on_and_leaves_standard_output_alone(show, capsys):
    assert list(tracked(iter("abc"), "[/bold]", total=3, show=show)) == ["a", "b", "c"]
    assert capsys.readouterr().out == ""
