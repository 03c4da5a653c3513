"""Claims that leave a size open: what is proved, what is refuted, and what the verdict says."""

import re
from pathlib import Path

import pytest

from riskbounds import InputError, verify
from riskbounds.verify import (
    Abs,
    Array,
    Distribution,
    Function,
    Integer,
    PositiveDefinite,
    Posterior,
    Real,
    Repeated,
    Simplex,
    Sum,
    Symbol,
    Symmetric,
    Vector,
    as_term,
    claim,
    det,
    eigenvalues,
    exp,
    eye,
    floor,
    implies,
    lemmas,
    log,
    run,
    sqrt,
    using,
)

ANY, UNIT, POSITIVE = Distribution(), Distribution(values=Real(0, 1)), Real(above=0)
DESIGN = Path(__file__).parents[4] / "shared" / "general-proofs.md"
STORED = Path(__file__).parents[2] / "fixtures" / "general-proofs"


def checked(function, *domains, **options):
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    return claim(function, **dict(zip(names, domains, strict=True)), **options).check()


def central(law, k):
    return law.mean(lambda x: (x - law.mean()) ** k)


@pytest.mark.parametrize("name", lemmas.__all__)
def test_each_lemma_of_the_library_is_proved(name):
    assert getattr(lemmas, name).check().status == "proved"


EVIDENT = {
    "variance": (lambda law: central(law, 2) <= law.mean() * (1 - law.mean()), UNIT),
    "jensen": (lambda law: law.mean(log) <= log(law.mean()), Distribution(values=POSITIVE)),
    "roots": (lambda law: law.mean(sqrt) <= sqrt(law.mean()), Distribution(values=POSITIVE)),
    "triangle": (lambda law: Abs(law.mean()) <= law.mean(Abs), ANY),
    "association": (lambda law: law.mean() * law.mean(exp) <= law.mean(lambda x: x * exp(x)), ANY),
    "union": (
        lambda law, a: (
            law.probability(lambda x: Abs(x) > a)
            <= law.probability(lambda x: x > a) + law.probability(lambda x: x < -a)
        ),
        *(ANY, Real()),
    ),
    "sample mean": (
        lambda law, n: (
            law.repeated(n).mean(lambda S: central(S, 2)) == (n - 1) / n * central(law, 2)
        ),
        *(ANY, Integer(1)),
    ),
    "a posterior's range": (
        lambda prior, q, f: q.mean(f) <= prior.largest(f),
        *(ANY, Posterior("prior"), Function("prior")),
    ),
    "a squared root": (
        lambda p, q: p.mean(lambda w: sqrt(q.density(w) + 1) ** 2) == 2,
        ANY,
        Posterior("p"),
    ),
    "a chance's power": (
        lambda law, n: law.probability(lambda x: x < 0) ** n <= 1,
        ANY,
        Integer(1),
    ),
    "log det": (lambda d, V: log(det(V)) <= V.trace() - d, Integer(1), PositiveDefinite("d")),
    "exp": (lambda A: eye(A.rows) + A <= A.exp(), Symmetric()),
    "rayleigh": (lambda x, A: x.T * A * x <= 2, Vector(), Symmetric(low=-1, high=2)),
}


@pytest.mark.parametrize("name", EVIDENT)
def test_the_search_finds_an_evident_step_alone(name):
    assert checked(*EVIDENT[name]).status == "proved"


FALSE = {
    "true on two points": (
        lambda law: (
            central(law, 4) * central(law, 2) <= central(law, 3) ** 2 + central(law, 2) ** 3
        ),
        ANY,
    ),
    "true for one draw": (
        lambda law, n: law.repeated(n).mean(lambda S: central(S, 2)) <= 0,
        *(ANY, Integer(1)),
    ),
    "true of numbers": (lambda A: A.trace() <= eigenvalues(A)[-1], PositiveDefinite()),
    "true if they commute": (
        lambda A, B: (A * A * B * B).trace() <= (A * B * A * B).trace(),
        *[Symmetric(low=-1, high=1)] * 2,
    ),
}


@pytest.mark.parametrize("name", FALSE)
def test_what_fails_at_a_larger_size_is_refuted(name):
    assert checked(*FALSE[name]).status == "refuted"


def test_a_verdict_says_every_finite_law_and_shows_the_means():
    verdict = checked(lambda law: law.mean(lambda x: x**2) <= law.mean(), UNIT)
    assert verdict.domain == "law: every finite law on [0, 1]"
    assert verdict.formula == "E[x**2 for x in law] ≤ E[x for x in law]"
    assert "as it holds at each point" in lemmas.markov.check().outline()


def test_a_witness_gives_each_table():
    verdict = checked(
        lambda data, samples, q: samples.mean(lambda S: q(S).kl()) <= 1,
        *(ANY, Repeated("data", 1), Posterior("data", given="samples")),
    )
    assert verdict.status == "refuted"
    assert len(verdict.witness["data"]) == len(verdict.witness["q"]["(#1)"]) == 2


def test_a_mean_must_have_a_value_at_every_point():
    verdict = checked(lambda law: 0 * law.mean(log) <= 1, UNIT)
    assert verdict.status == "inconclusive"
    assert "has no value" in verdict.reason


def test_assumptions_that_no_law_meets_prove_nothing():
    verdict = checked(lambda law: implies(law.mean() > 2, law.mean() > 1), UNIT, cases=50)
    assert verdict.status == "inconclusive"


NEEDS_A_SIZE = {
    "det": (lambda A, B: det(A + B) >= det(A), *[PositiveDefinite(low=1, high=2)] * 2),
    "entry": (lambda A: A[0, 0] >= 0, PositiveDefinite()),
    "two bases": (
        lambda x, A, B: (A * x).dot(B * x) <= 1,
        *(Vector(), Symmetric(low=0, high=1), Symmetric(low=0, high=1)),
    ),
}


@pytest.mark.parametrize("name", NEEDS_A_SIZE)
def test_what_needs_a_size_says_so(name):
    verdict = checked(*NEEDS_A_SIZE[name], cases=30)
    assert verdict.status == "inconclusive"
    assert "give a Size" in verdict.reason


@pytest.mark.parametrize(
    ("domains", "message"),
    [
        ({"a": Distribution(2), "b": Function("a")}, "a Distribution without a size"),
        ({"a": ANY, "b": Repeated("c", 2)}, "names 'c'"),
        ({"a": Integer(1), "b": Simplex("a")}, "a number or a Size"),
        ({"a": Integer(1), "b": Array("a", Real(0, 1))}, "a number or a Size"),
    ],
)
def test_a_domain_that_cannot_be_left_open_is_refused(domains, message):
    with pytest.raises(InputError, match=message):
        claim(lambda a, b: a <= b, **domains)


def test_a_function_takes_points_of_its_own_laws():
    verdict = checked(lambda a, b, f: b.mean(f) >= 0, ANY, ANY, Function("a"))
    assert "Argument 1 of f must be a point of a" in verdict.reason


def test_no_draws_is_no_sample():
    verdict = checked(lambda law, n: law.repeated(n).mean(lambda S: 1) >= 0, ANY, Integer(0))
    assert "must start at 1" in verdict.reason


def test_a_proof_is_rechecked_from_its_file_with_its_lemmas(tmp_path):
    assert not run(lemmas.hoeffding_inequality, proofs=tmp_path).unexpected
    [verdict] = run(recheck=tmp_path).claims
    assert verdict.checked
    assert verdict.domain.startswith("law: every finite law, law.values: every function on law")


def test_stored_general_proofs_stay_valid():
    verdicts = run(recheck=STORED).claims
    assert [each.status for each in verdicts] == ["proved"] * 3


def test_a_file_that_imports_a_lemma_has_only_its_own_claims(tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "from riskbounds.verify import Real, claim\nfrom riskbounds.verify.lemmas import markov\n"
        "@claim(x=Real())\ndef square(x):\n    return x**2 >= 0\n"
    )
    assert [verdict.id for verdict in run(file).claims] == ["square"]


@pytest.mark.skipif(not DESIGN.exists(), reason="the shared folder is absent")
def test_the_examples_of_the_design_are_proved_as_they_are_spelled():
    names = {name: getattr(module, name) for module in (verify, lemmas) for name in module.__all__}
    for block in re.findall(r"```python\n(.*?)```", DESIGN.read_text("utf-8"), re.DOTALL):
        exec(block, names)
    assert [names[each].check().status for each in ("hoeffding", "catoni")] == ["proved"] * 2


def spread(law, n):
    return law.repeated(n).mean(lambda S: (S.mean() - law.mean()) ** 2)


PRIOR = ANY, Posterior("p")
NO_MEANING = {
    "laws": ("no == or !=", lambda p, q: implies(q != p, q.kl() > 0), *PRIOR),
    "sized laws": ("no == or !=", lambda p, q: (q != p) | (q.mean() > 0), *[Distribution(2)] * 2),
    "samples": (
        "no == or !=",
        lambda p: p.repeated(2).mean(lambda S: p.repeated(2).probability(lambda T: S == T)) <= 0,
        ANY,
    ),
    "functions": (
        "no == or !=",
        lambda p, f: p.probability(lambda _: f == 0) <= 0,
        ANY,
        Function("p"),
    ),
    "a mapped KL": ("has no prior", lambda p, q: q.map(lambda w: 0).kl() >= q.kl(), *PRIOR),
    "a sample's KL": ("has no prior", lambda p: p.repeated(2).mean(lambda S: S.kl()) <= 0, ANY),
    "a size by name": ("use subs", lambda p, n: as_term(spread(p, n), n=2) <= 1, UNIT, Integer(1)),
    "samples of samples": ("no samples of", lambda p: p.repeated(2).repeated(2).mean(id) <= 0, ANY),
}


@pytest.mark.parametrize("name", NO_MEANING)
def test_what_has_no_meaning_is_refused(name):
    message, *stated = NO_MEANING[name]
    assert message in checked(*stated).reason


AWKWARD_SIZES = {
    "far from 0": (lambda p, n: spread(p, n - 10**17 + 1) <= 0.125, UNIT, Integer(10**17 + 1)),
    "one fewer": (lambda p, n: implies(n >= 2, spread(p, n - 1) >= 0), ANY, Integer(1)),
    "many draws": (lambda p, n: implies(n >= 100, spread(p, n) >= 0), ANY, Integer(1)),
    "two numbers": (
        lambda p, m, n: implies(m < n, spread(p, n) >= 0 * spread(p, m)),
        ANY,
        *[Integer(1)] * 2,
    ),
    "draws in a step": (lambda p, n: using(spread(p, n) >= 0, p.mean() <= n), UNIT, Integer(1)),
    "a large dimension": (lambda d, A: A.trace() <= d, Integer(20), Symmetric("d", 0, 1)),
    "a derivative": (lambda p, t: p.mean(lambda x: exp(t * x)).diff(t, 2) >= 0, ANY, Real()),
}


@pytest.mark.parametrize("name", AWKWARD_SIZES)
def test_a_size_that_cannot_be_listed_spoils_nothing(name):
    statuses = ("proved", "tested") if name == "far from 0" else ("proved",)
    assert checked(*AWKWARD_SIZES[name], cases=100).status in statuses


def test_two_numbers_of_draws_are_searched_apart():
    verdict = checked(lambda p, m, n: spread(p, n) <= spread(p, m), UNIT, *[Integer(1)] * 2)
    assert verdict.status == "refuted"


def test_the_index_of_a_sum_counts_no_draws():
    k = Symbol("k")
    verdict = checked(
        lambda p, n: Sum(spread(p, Abs(floor(k)) + 1), (k, n, n)) >= 0, ANY, Integer(1)
    )
    assert not verdict.checked
