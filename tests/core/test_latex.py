import pickle
import random

import pytest

from riskbounds.report.tables import Table
from riskbounds.report.typesetting import Math, literal, to_latex, typeset


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("4.4e-05 ± 1e-06", r"$4.4{\times}10^{-5}$ $\pm$ $10^{-6}$"),
        ("B_H is -0.5.", "$B_H$ is $-0.5$."),
        ("100-1 of my_B_H, 2e5", r"100-1 of my\_B\_H, 2e5"),
        ("the column 'B_H 1e-05'", r"the column `B\_H 1e-05'"),
        (literal("B_H 1e-05"), r"B\_H 1e-05"),
        ("set `eta`, or --eta", r"set \texttt{eta}, or -{}-eta"),
        ("Größe 大", r"Gr\"{o}\ss{}e {[}U+5927]"),
        ("50% of " + Math("‖m‖", r"\|m\|") + " & b_V", r"50\% of $\|m\|$ \& $b_V$"),
    ],
)
def test_notation_becomes_mathematics_and_text_stays_text(text, latex):
    assert to_latex(text) == latex


@pytest.mark.parametrize(
    ("sentence", "latex"),
    [
        ("for a w with ‖w*‖ ≤ ⅔B_m.", r"for a $w$ with $\|w{}^*\|\le\frac{2}{3}B_{m}$."),
        ("η = 1, λ = √n, and N(0, I)", r"$\eta=1$, $\lambda=\sqrt{n}$, and $N(0,I)$"),
        ("at n = 10,000: 1e-05 by 2A", r"at $n=10{,}000$: $10^{-5}$ by 2A"),
        ("* the log loss, x_y_z, 5% of $", r"{*} the log loss, x\_y\_z, 5\% of \$"),
    ],
)
def test_the_formulas_in_our_sentences_are_found(sentence, latex):
    assert typeset(sentence) == sentence
    assert to_latex(typeset(sentence)).replace(" ", "") == latex.replace(" ", "")


def test_any_sentence_compiles(compiled):
    rng, letters = random.Random(0), [*"an_ ,.(){}^*'′²₁√‖λ≤=1e-$\\", " ", "log", "B_H"]
    sentences = ["".join(rng.choices(letters, k=8)) for _ in range(3000)]
    assert "The end" in compiled("\n\n".join([*(typeset(s).latex for s in sentences), "The end"]))


def test_mathematics_is_plain_text_everywhere_else():
    cell = pickle.loads(pickle.dumps("at " + Math("σ²", r"\sigma^2")))
    table = Table("title", [cell], [["1"]], caption="A caption")
    assert table.as_text() == "title\nat σ²\n1"
    for part in (r"\caption{A caption}", r"\toprule", r"at $\sigma^2$ \\"):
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
