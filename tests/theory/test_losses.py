"""Each constant against the loss as the paper defines it, differentiated by SymPy or mpmath."""

import functools

import mpmath as mp
import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from riskbounds import theory
from riskbounds.theory import FLOATS

f, alpha, noise = sympy.symbols("f alpha noise")
SIGMOID = 1 / (1 + sympy.exp(-f))
DENSITY = sympy.exp(-((f / noise) ** 2) / 2) / (sympy.sqrt(2 * sympy.pi) * noise)
LOGISTIC, GAUSSIAN = (-sympy.log((1 - alpha) * p + alpha) for p in (SIGMOID, DENSITY))
SQUARE = (1 - SIGMOID) ** 2 / 2

smoothings = st.floats(-12, -0.01).map(lambda power: 10**power)
generators = st.integers(0, 2**32).map(np.random.default_rng)


@functools.cache
def derivative(loss, order):
    return sympy.lambdify((f, alpha, noise), loss.diff(f, order))


def supremum(function, reach=12.0):
    grid = np.linspace(-reach, reach, 2001)
    best, step = grid[np.argmax(function(grid))], grid[1] - grid[0]
    return function(np.linspace(best - step, best + step, 4001)).max()


@given(smoothings)
def test_logistic_constants(smoothing):
    top = supremum(lambda x: derivative(LOGISTIC, 2)(x, smoothing, 1))
    assert theory.logistic_curvature(FLOATS, smoothing) == pytest.approx(top, rel=1e-9)
    assert top < min(1 / 4, theory.logistic_curvature_printed(FLOATS, smoothing))
    ends = derivative(LOGISTIC, 0)(np.array([-200.0, 200.0]), smoothing, 1)
    assert theory.log_loss_range(FLOATS, smoothing) == pytest.approx(ends[0] - ends[1])


@given(smoothings, st.floats(0.05, 20))
def test_gaussian_constants(smoothing, deviation):
    given = (smoothing, deviation)
    top = supremum(lambda x: derivative(GAUSSIAN, 2)(x, *given), 10 * deviation)
    assert theory.gaussian_curvature(FLOATS, *given) == pytest.approx(top, rel=1e-9)
    assert top < theory.gaussian_curvature_printed(FLOATS, *given)
    ends = derivative(GAUSSIAN, 0)(np.array([30 * deviation, 0]), *given)
    assert theory.gaussian_loss_range(FLOATS, *given) == pytest.approx(ends[0] - ends[1])


def test_square_constants():
    top = supremum(lambda x: derivative(SQUARE, 2)(x, 0, 0))
    assert theory.square_curvature(FLOATS) == pytest.approx(top, rel=1e-9)
    assert theory.square_loss_range(FLOATS) == SQUARE.limit(f, -sympy.oo).evalf(15)


def test_plain_losses_need_no_special_case():
    assert theory.logistic_curvature(FLOATS, 0) == 1 / 4
    assert theory.gaussian_curvature(FLOATS, 0, 0.5) == 4


def test_printed_constants_are_the_supplements():
    odds, deviation = 0.2 / 0.8, 0.5
    logistic = 1 / (16 * odds**2) + 3**0.5 / (18 * odds)
    gaussian = 1 / (2 * np.pi * deviation**4 * odds**2)
    gaussian += 1 / ((2 * np.pi) ** 0.5 * deviation**3 * odds)
    assert theory.logistic_curvature_printed(FLOATS, 0.2) == pytest.approx(logistic)
    assert theory.gaussian_curvature_printed(FLOATS, 0.2, deviation) == pytest.approx(gaussian)
    assert theory.square_curvature_printed(FLOATS) == 5 / 16
    assert theory.topic_hessian_printed(FLOATS) == 5


@functools.cache
def topic_hessian(topics, collapsed):
    """The Hessian of (31), or else of (30), at w for a word with these chances under the topics."""
    w, chances = sympy.symbols(f"w:{topics - 1}"), sympy.symbols(f"b:{topics}")
    odds = [*map(sympy.exp, w), 1]
    parts = chances if collapsed else map(sympy.log, chances)
    mixed = sum(odd * part for odd, part in zip(odds, parts, strict=True)) / sum(odds)
    loss = sympy.log(sum(odds)) - sympy.log(mixed * sum(odds)) if collapsed else -mixed
    return sympy.lambdify((w, chances), sympy.hessian(loss, w), cse=True)


@given(generators, st.integers(2, 4), smoothings)
def test_topic_constants_bound_the_hessians(rng, topics, floor):
    w, chances = rng.normal(0, 1.5, topics - 1), floor ** rng.choice([0, 0.5, 1], topics)
    collapsed = np.linalg.eigvalsh(topic_hessian(topics, True)(w, chances))
    assert collapsed.max() <= theory.topic_hessian(FLOATS, topics, floor)
    assert collapsed.sum() <= theory.topic_trace(FLOATS, topics, floor)
    ordinary = np.linalg.eigvalsh(topic_hessian(topics, False)(w, chances))
    assert max(ordinary.max(), ordinary.sum()) <= theory.topic_hessian_2a(FLOATS, topics, floor)


@pytest.mark.parametrize("floor", [1e-3, 0.2])
@pytest.mark.parametrize(
    ("topics", "collapsed", "constant"),
    [
        (2, True, theory.topic_hessian),
        (3, True, theory.topic_hessian),
        (2, False, theory.topic_hessian_2a),
    ],
)
def test_exact_topic_constants_are_suprema(topics, collapsed, constant, floor):
    def lowered(w):
        hessian = topic_hessian(topics, collapsed)(np.clip(w, -25, 25), [1, floor, floor][:topics])
        return -np.linalg.eigvalsh(hessian).max()

    start = [15.0, 15.0] if topics == 3 else [1.0]
    found = optimize.minimize(lowered, start, method="Nelder-Mead", options={"xatol": 1e-5})
    assert constant(FLOATS, topics, floor) == pytest.approx(-found.fun, rel=1e-6)


def test_the_topic_trace_is_approached_when_the_last_topic_explains_the_word():
    hessian = topic_hessian(4, True)([0, 0, 0], [1, 1e-9, 1e-9, 1e-9])
    assert 0.7 * theory.topic_trace(FLOATS, 4, 1e-9) < np.trace(hessian)


@given(st.floats(-4, 4), st.floats(0.1, 3), st.floats(0.1, 3))
def test_lemma_10_bounds_a_nonlinear_scores_hessian(w, height, rate):
    found = mp.diff(lambda w: mp.log1p(mp.exp(-height * mp.sin(rate * w))), w, 2)
    assert found <= theory.composite_hessian(
        FLOATS, 0.25, 1, (height * rate) ** 2, height * rate**2
    )


def test_lemma_10_is_attained_and_takes_no_credit_for_concavity():
    # ℓ(f) = f²/2 and f(w) = w², on |w| ≤ 1.
    assert theory.composite_hessian(FLOATS, 1, 1, 4, 2) == mp.diff(lambda w: w**4 / 2, 1, 2)
    assert theory.composite_hessian(FLOATS, -1, 1, 4, 2) == 2


@given(generators, st.floats(0.2, 3), st.floats(0.1, 2), st.floats(0, 4))
def test_theorem_14s_constants_bound_the_surrogates_gradient(rng, deviation, norm, residual):
    def surrogate(m, v):
        total = deviation**2 + norm**2 * v
        return total / deviation**2 / 2 + (norm * m) ** 2 / total / 2

    point = (residual / norm * rng.choice([1, rng.random()]), rng.choice([0, rng.random()]))
    given = (FLOATS, norm, residual, deviation)
    in_mean, in_variance = (abs(mp.diff(surrogate, point, axis)) for axis in [(1, 0), (0, 1)])
    assert in_mean <= theory.surrogate_lipschitz_mean(*given) * (1 + 1e-12) + 1e-12
    assert in_variance <= theory.surrogate_lipschitz_covariance(*given) * (1 + 1e-12)
