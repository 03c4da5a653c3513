import pickle
import re

import pytest

from riskbounds.report.tables import Table
from riskbounds.report.typesetting import Math, literal, to_latex, typeset


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("4.4e-05 ± 1e-06", r"$4.4{\times}10^{-5}$ $\pm$ $10^{-6}$"),
        ("B_H is -0.5.", r"B\_H is $-0.5$."),
        ("100-1 of my_B_H, 2e5", r"100-1 of my\_B\_H, 2e5"),
        ("the column 'B_H 1e-05'", r"the column `B\_H 1e-05'"),
        (literal("B_H 1e-05"), r"B\_H 1e-05"),
        ("set `eta`, or --eta", r"set \texttt{eta}, or -{}-eta"),
        ("Größe 大", r"Gr\"{o}\ss{}e {[}U+5927]"),
        ("50% of " + Math("‖m‖", r"\|m\|") + " & b_V", r"50\% of $\|m\|$ \& b\_V"),
    ],
)
def test_a_number_becomes_mathematics_and_text_stays_text(text, latex):
    assert to_latex(text) == latex


@pytest.mark.parametrize(
    ("template", "latex"),
    [
        ("for a $w$ with $‖w*‖ ≤ ⅔B_m$.", r"for a $w$ with $\|w^*\|\le\frac{2}{3}B_{m}$."),
        ("$η = 1$, $λ = √n$, and N(0, I)", r"$\eta=1$, $\lambda=\sqrt{n}$, and N(0, I)"),
        ("at $n = 10,000$: $log 1e-05$", r"at $n=10,000$: $\operatorname{log}10^{-5}$"),
    ],
)
def test_a_marked_formula_is_mathematics_in_a_paper_alone(template, latex):
    assert typeset(template) == template.replace("$", "")
    assert re.sub(r" |\{\}|(?<=\d)\{(,)\}", r"\1", typeset(template).latex) == latex.replace(
        " ", ""
    )


def test_a_value_in_a_template_is_never_markup():
    sentence = typeset("{} at $n$: {}", "$x_1$ {}", typeset("$B_H$"))
    assert sentence == "$x_1$ {} at n: B_H"
    assert sentence.latex == r"\$x\_1\$ \{\} at $n$: $B_{H}$"


def test_mathematics_is_plain_text_everywhere_else():
    cell = pickle.loads(pickle.dumps("at " + Math("σ²", r"\sigma^2")))
    table = Table("title", [cell], [["1"]])
    assert table.as_text() == "title\nat σ²\n1"
    for part in (r"\caption{title}", r"\toprule", r"at $\sigma^2$ \\"):
        assert part in table.as_latex()


def test_a_table_of_any_shape_fits_the_page(compiled):
    everything = "".join(
        map(chr, [*range(32, 0x250), *range(0x370, 0x400), *range(0x2000, 0x2300)])
    )
    notes = [" ".join(everything), r"\end{table} $ \input{x}"]
    wide = [[f"{row}", *["-1.23456e-05"] * 14] for row in range(60)]
    prose = [["[a]", "some words " * 30, "* and more of them " * 9]] * 20
    tables = [
        Table("50% & $", ["n", *(f"bound_{j}" for j in range(14))], wide),
        Table("prose", ["id", "what", "why"], prose, notes[1:]),
        Table("notes", notes=notes),
    ]
    assert compiled("\n".join(table.as_latex() for table in tables)).count("1.23456") == 60 * 14
