"""The normal form of means against enumeration, on random terms and on each rule's limits."""

import random

import pytest

from riskbounds.checker.means import normal
from riskbounds.checker.points import instantiated, over
from riskbounds.checker.polynomials import together
from riskbounds.checker.terms import ZERO, exp, is_general, log, make, number, subterms
from riskbounds.checker.work import RejectedError, budget

DATA, PRIOR = make("law", value="data"), make("law", value="prior")
N, T = make("integer", value="n"), make("real", value="t")
SAMPLES = make("repeated", DATA, N)
S = make("point", SAMPLES, value="S")
W, Z = make("point", PRIOR, value="w"), make("point", DATA, value="z")
ENTRY = make("point", make("sample", S), value="e")


def value(name, *points):
    laws = (DATA if x.args[0].op == "sample" else x.args[0] for x in points)
    return make("apply", make("function", *laws, value=name), *points)


def mean(x, body):
    return over("mean", x, body)


def random_term(rng, points, depth):
    if not depth:
        chosen = rng.sample(points, min(len(points), rng.choice([1, 1, 2])))
        leaves = [T, number(rng.choice([-1, 2, 3]))]
        return (
            value(rng.choice("fg"), *chosen)
            if chosen and rng.random() < 0.8
            else rng.choice(leaves)
        )
    a, b = (random_term(rng, points, rng.choice([0, depth - 1])) for _ in range(2))
    drawn = [make("sample", x) for x in points if x.args[0] is SAMPLES]
    laws = [DATA, PRIOR, *[SAMPLES] * 2 * (len(drawn) < 2), *drawn * 4]
    x = make("point", rng.choice(laws), value=f"x{len(points)}")
    if rng.random() < 0.55:
        return over(
            rng.choice(["mean"] * 9 + ["least"]), x, random_term(rng, [*points, x], depth - 1)
        )
    sign = make("if", a, b, ZERO)
    return rng.choice(
        [a + b, a * b, a - T * b, a**2, exp(a), exp(-a), a / (1 + b**2), log(1 + a**2), sign]
    )


def test_a_normal_form_has_the_same_value(evaluate, draw_model):
    rng, changed = random.Random(0), 0
    for _ in range(150):
        term = mean(S, random_term(rng, [S], 3))
        with budget(1e6):
            form = normal(term)
        changed += form is not term
        point = draw_model(term.variables, rng) | {N: rng.choice([1, 2])}
        assert evaluate(form, point) == pytest.approx(evaluate(term, point), rel=1e-12, abs=1e-30)
    assert changed > 100


def is_about_one_draw(term):
    return all(each.op != "repeated" for each in subterms(normal(term)))


EMPIRICAL = mean(ENTRY, value("f", ENTRY))
LOSS = mean(ENTRY, value("loss", W, ENTRY))


@pytest.mark.parametrize(
    "body",
    [EMPIRICAL, EMPIRICAL**2, exp(T * EMPIRICAL + 1), mean(W, value("g", W) * exp(-LOSS))],
    ids=["unbiased", "covariance", "product", "swapped"],
)
def test_samples_leave_the_normal_form(body, evaluate, draw_model):
    term, rng = mean(S, body), random.Random(0)
    assert is_about_one_draw(term)
    for _ in range(10):
        point = draw_model(term.variables, rng)
        assert evaluate(normal(term), point) == pytest.approx(evaluate(term, point), rel=1e-12)


@pytest.mark.parametrize(
    "body",
    [
        mean(W, value("density", S, W) * exp(LOSS)),
        exp(value("rate", S) * EMPIRICAL),
        mean(ENTRY, value("fit", S, ENTRY)),
        mean(ENTRY, value("f", ENTRY) * EMPIRICAL) * EMPIRICAL**2,
        exp(EMPIRICAL**2),
    ],
    ids=[
        "a prior from the sample",
        "a rate from the sample",
        "a fit",
        "a fourth moment",
        "a square",
    ],
)
def test_what_depends_on_the_sample_stays_opaque(body):
    assert not is_about_one_draw(mean(S, body))


def test_one_draw_is_not_two():
    f, g = value("f", Z), value("g", Z)
    assert together(normal(mean(Z, f * g) - mean(Z, f) * mean(Z, g))) is not ZERO


def test_the_names_of_points_do_not_matter():
    y = make("point", DATA, value="y")
    assert mean(Z, value("f", Z)) is mean(y, value("f", y))
    assert not is_general(normal(mean(Z, T)))


def test_a_value_is_not_captured():
    """A lemma's E f, at an f that holds a free point with the name of the lemma's own."""
    f, x = make("function", DATA, value="f"), make("point", DATA, value="x")
    lemma = mean(Z, make("apply", f, Z))
    found = instantiated(lemma, {DATA: DATA, f: over("least", Z, value("g", Z, x))})
    assert found is mean(Z, value("g", Z, x))


BOUND = make("point", DATA, value=1)
MALFORMED = {
    "a point of another law": lambda: make("apply", make("function", DATA, value="f"), W),
    "a sample of one draw": lambda: make("sample", Z),
    "a law as a number": lambda: DATA + 1,
    "a number as a law": lambda: make("point", T, value="x"),
    "a real number of draws": lambda: make("repeated", DATA, T),
    "a random number of draws": lambda: make("repeated", DATA, make("floor", value("f", Z))),
    "a function on a sample": lambda: make("function", make("sample", S), value="f"),
    "an entry outside its sample": lambda: mean(S, value("f", ENTRY)),
    "a binder of a named point": lambda: make("mean", T, Z),
    "a shadowed point": lambda: make("mean", make("mean", value("f", BOUND), BOUND), BOUND),
}


@pytest.mark.parametrize("name", MALFORMED)
def test_what_has_no_meaning_cannot_be_made(name):
    with pytest.raises(RejectedError):
        MALFORMED[name]()


@pytest.mark.parametrize("op", ["sum", "exists"])
def test_a_mean_may_not_hold_an_index_or_decide_existence(op):
    inner = mean(Z, value("f", Z) * (make("bound", value=0) if op == "sum" else T))
    with pytest.raises(RejectedError):
        normal(make(op, inner, ZERO, N) if op == "sum" else make(op, inner))
