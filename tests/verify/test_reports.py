"""Every form of a report states the claim, with what it assumes."""

import pytest
import sympy
from sympy import log

from riskbounds import load
from riskbounds.verify import (
    Choice,
    Distribution,
    PositiveDefinite,
    Real,
    Size,
    Symmetric,
    at_most,
    claim,
    det,
    eigenvalues,
    implies,
    inverse,
    run,
)

CHANCE = Real(above=0, below=1)


@pytest.fixture(scope="module")
def report():
    @claim(p=CHANCE, q=CHANCE, source="Draft & notes")
    def monotone(p, q):
        """The logarithm keeps order."""
        return implies(p <= q, log(p) <= log(q))

    return run(monotone)


def test_the_terminal_shows_the_assumptions_and_the_formula(report):
    for text in repr(report), repr(report.details()):
        assert "The logarithm keeps order." in text
        assert "log(p) ≤ log(q)" in text
        assert "q ∈ (0, 1); assuming p ≤ q" in text


@pytest.mark.parametrize("suffix", ["csv", "md"])
def test_a_table_shows_them(report, tmp_path, suffix):
    report.save(path := tmp_path / f"claims.{suffix}")
    text = path.read_text(encoding="utf-8")
    assert all(part in text for part in ("keeps order", "log(p) ≤ log(q)", "assuming p ≤ q"))


def test_json_keeps_them(report, tmp_path):
    report.save(tmp_path / "claims.json")
    [verdict] = load(tmp_path / "claims.json").claims
    assert (verdict.assumptions, verdict.formula) == (("p ≤ q",), "log(p) ≤ log(q)")
    assert verdict == report.claims[0]


def test_the_appendix_sets_them_as_formulas(report, tmp_path, compiled):
    odd = sympy.Symbol(r"\input{x}_$", integer=True)
    others = [
        claim(
            lambda x, tag: sympy.Sum(x**odd, (odd, 0, sympy.oo)) <= 1,
            id="a_b",
            x=Real(0, 0.5),
            tag=Choice("50% #1"),
        ),
        claim(lambda a: at_most(a.exp(), a), a=Symmetric(2, 0, 1)),
        claim(lambda x: sum(log(k + x) / (k + x**2) for k in range(1, 12)) <= 0, x=Real(0, 1)),
    ]
    run([*others]).save(tmp_path / "others.tex")
    report.save(tmp_path / "claims.tex")
    source = (tmp_path / "claims.tex").read_text(encoding="utf-8")
    assert r"If $p \le q$, then" in source
    text = " ".join(
        compiled(source + (tmp_path / "others.tex").read_text(encoding="utf-8")).split()
    )
    assert all(part in text for part in ("Draft & notes", "log (p) ≤ log (q)", "50% #1"))


@pytest.mark.parametrize(
    ("function", "formula"),
    [
        (lambda a, b: at_most((a + b).log(), a - sympy.eye(2)), "log(a + b) ⪯ -I + a"),
        (lambda a, b: eigenvalues(a)[-1] <= b[1, 0], "eigenvalues(a)[1] ≤ b[0, 1]"),
        (lambda a, b: at_most(a**0.5, 2 * b - 9 * a), "sqrt(a) ⪯ -9*a + 2*b"),
    ],
)
def test_matrices_keep_their_names(function, formula):
    pair = dict.fromkeys("ab", PositiveDefinite(2, 1, 2))
    assert claim(function, **pair).check().formula == formula


def test_a_formula_that_depends_on_a_size_says_which():
    law = Distribution("k", Real(0, 1))
    verdict = claim(
        lambda k, law: implies(k > 1, law.mean() <= 1), k=Size(1, 2), law=law, prove=False
    ).check()
    assert verdict.formula.endswith("law.values[1]*law.weights[1] ≤ 1 (where k = 2)")
    assert verdict.domain.endswith("except where k = 1")


def test_a_formula_too_long_to_read_gives_way_to_the_code():
    @claim(a=PositiveDefinite(4, 1, 2))
    def long(a):
        """Not part of it."""
        total = inverse(a).trace()
        return total <= det(a)

    assert long.check().formula == "total = inverse(a).trace(); total <= det(a)"


def test_many_verdicts_fit_on_a_screen_with_the_surprise_first():
    tops = [2] * 30 + [0.5] + [2] * 9
    claims = [
        claim(lambda x, top=top: x <= top, id=f"lemma_{i}", x=Real(0, 1), prove=False, cases=10)
        for i, top in enumerate(tops)
    ]
    lines = repr(run(claims, jobs=1)).splitlines()
    assert lines[0] == "39 tested, 1 refuted. Not as expected: lemma_30."
    assert lines[2] == "lemma_30: refuted (expected: stands)"
    assert len(lines) < 30
