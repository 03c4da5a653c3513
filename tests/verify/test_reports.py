"""Every form of a report states the claim, with what it assumes."""

import pytest

from riskbounds import load
from riskbounds.verify import (
    Choice,
    Distribution,
    Finite,
    Integer,
    PositiveDefinite,
    Real,
    Size,
    Sum,
    Symbol,
    Symmetric,
    at_most,
    claim,
    det,
    eigenvalues,
    exp,
    eye,
    implies,
    inverse,
    log,
    normal_mean,
    oo,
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
    odd = Symbol(r"\input{x}_$", integer=True)
    others = [
        claim(
            lambda x, tag: Sum(x**odd, (odd, 0, oo)) <= 1,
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
        (lambda a, b: at_most((a + b).log(), a - eye(2)), "log(a + b) ⪯ a - eye(2)"),
        (lambda a, b: eigenvalues(a)[-1] <= b[1, 0], "eigenvalues(a)[1] ≤ b[0, 1]"),
        (lambda a, b: at_most(a**0.5, 2 * b - 9 * a), "sqrt(a) ⪯ 2*b - 9*a"),
        (lambda a, b: inverse(a).trace() <= det(a * b.T), "trace(inverse(a)) ≤ det(a*b.T)"),
        (
            lambda a, b: a.subs(a[0, 1], 0).det() <= 0,
            "det(Matrix([[a[0, 0], 0], [0, a[1, 1]]])) ≤ 0",
        ),
    ],
)
def test_matrices_keep_their_names(function, formula):
    pair = dict.fromkeys("ab", PositiveDefinite(2, 1, 2))
    assert claim(function, **pair).check().formula == formula


def test_a_formula_that_depends_on_a_size_says_which():
    law = Distribution("k", Real(0, 1))
    verdict = claim(
        lambda k, law: implies(k > 1, law.mean() <= k), k=Size(1, 2), law=law, prove=False
    ).check()
    assert verdict.formula == "E[x for x in law] ≤ 2 (where k = 2)"
    assert verdict.domain.endswith("except where k = 1")


def test_a_long_formula_names_the_parts_that_recur():
    def iterated(x):
        for _ in range(30):
            x = x * (1 - x)
        return x <= 1

    formula = claim(iterated, x=Real(0, 1), prove=False).check().formula
    assert ", where u1 = " in formula
    assert "range" not in formula
    assert len(formula) < 4000


def test_means_probabilities_and_sums_are_set_as_mathematics(tmp_path, compiled):
    def bounded(law, n):
        k = Symbol("k")
        return [
            law.mean(lambda z: exp(z)) <= Sum(3 / k**2, (k, 1, n)),
            law.repeated(2).probability(lambda s: s[0] == s[1]) <= normal_mean(exp, 0, 2),
            Finite([0, 1], law.weights).mean(lambda i: law.values[i]) <= exp(n).diff(n, 2),
        ]

    report = run(claim(bounded, law=Distribution(2, Real(0, 1)), n=Integer(1, 9), prove=False))
    assert report.claims[0].formula == (
        "E[exp(z) for z in law] ≤ Sum(3/k**2, (k, 1, n)) and "
        "P[s_1 = s_2 for (s_1, s_2) in law.repeated(2)] ≤ E[exp(x) for x in N(0, 2)] and "
        "law.weights[0]*law.values[0] + law.weights[1]*law.values[1] ≤ exp(n).diff(n, 2)"
    )
    report.save(tmp_path / "claims.tex")
    source = (tmp_path / "claims.tex").read_text(encoding="utf-8")
    assert all(sign in source for sign in (r"\mathbb{E}_{z \sim", r"\Pr_{", r"\sum_{k = 1}^{n}"))
    assert "exp" in compiled(source)


def test_a_mean_is_shown_as_one_only_if_that_is_what_was_summed():
    def sly(value):
        return int(str(value).isdigit())

    made = claim(lambda p: Finite([0, 1], [1 - p, p]).mean(sly) == 1, p=Real(0, 1))
    assert made.check().formula == "1 - p + p = 1"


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
