"""Each enclosed constant against its definition, on a fine grid in floats: valid, and tight."""

import math

import numpy as np
import pytest
from flint import arb
from scipy.integrate import quad
from scipy.special import expit, log_expit
from scipy.stats import norm

from riskbounds.core.balls import precision
from riskbounds.theory.enclosed import gaussian
from riskbounds.theory.enclosed.arrays import NormalRule, balls, midpoints, supremum
from riskbounds.theory.enclosed.logistic_box import balances, least_curvature, slope_table
from riskbounds.theory.enclosed.logistic_factor import factor_at_every_score, factor_on_box

NODES = np.linspace(-9, 9, 181)
WEIGHTS = norm.pdf(NODES) / norm.pdf(NODES).sum()
BOXES = [(3.0, 1.0), (0.0, 0.3), (0.7, 2.9), (6.1, 0.05), (9.0, 2.0)]


def scores(reach, deviation, across=83, up=23):
    means, deviations = np.linspace(-reach, reach, across), np.linspace(0, deviation, up)
    return means, means[:, None, None] + deviations[:, None] * NODES


def loss(f, smoothing):
    return -np.log((1 - smoothing) * expit(f) + smoothing) if smoothing else -log_expit(f)


@pytest.mark.parametrize(("deviation", "accuracy"), [(0.1, 8), (1.0, 3), (1.0, 14), (3.0, 12)])
def test_a_gaussian_mean_lies_in_its_ball(deviation, accuracy):
    with precision():
        rule = NormalRule.of(deviation, accuracy)
        values = rule.sigmoids(balls([-0.4]), balls([deviation]))
        found = rule.means(values, 1, rule.nodes, rule.nodes**2).ravel()
    for power, ball in enumerate(found):
        true = quad(lambda x, k=power: x**k * expit(deviation * x - 0.4) * norm.pdf(x), -12, 12)[0]
        assert ball.contains(true)
        assert ball.rad() < 3 * math.exp(-accuracy)


def test_a_supremum_finds_a_narrow_peak():
    def peak(x):
        return 1 / (1 + 1e6 * (x - arb("0.3137")) * (x - arb("0.3137")))

    assert 1 <= supremum(peak, 0, 5) < 1.001


@pytest.mark.parametrize("box", [*BOXES, (14.0, 1.0), (2.0, 4.0)])
@pytest.mark.parametrize("entropy", [0.0, 0.03])
def test_each_balance_holds_on_the_whole_box(box, entropy):
    _, f = scores(*box)
    zeroth, first, second = (expit(f) * expit(-f) @ (WEIGHTS * NODES**k) for k in range(3))
    slope, sideways = expit(-f) @ WEIGHTS, expit(-f) @ (WEIGHTS * NODES)
    assert least_curvature(*box) <= zeroth.min()
    for found in balances(*box, entropy):
        root = math.sqrt(found.weight)
        matrices = np.array([[zeroth, root * first], [root * first, root**2 * (second + entropy)]])
        least = np.linalg.eigvalsh(matrices.T)[..., 0].min()
        steepest = (slope**2 + found.weight * sideways**2).max()
        assert found.least_curvature <= least
        assert found.squared_slope >= steepest
        if box == BOXES[0] and found.weight == 10:
            assert found.squared_slope / found.least_curvature < 1.02 * steepest / least


@pytest.mark.parametrize("box", [(1e50, 1e-50), (0.0, 1e25), (800.0, 50.0)])
def test_an_absurd_box_still_has_a_balance(box):
    assert least_curvature(*box) >= 0
    assert all(0 <= found.least_curvature <= 0.25 for found in balances(*box, 0.0))
    assert slope_table(*box, 0.01, False) is None


@pytest.mark.parametrize("box", BOXES)
@pytest.mark.parametrize("smoothing", [0.0, 0.01, 0.4])
@pytest.mark.parametrize("bayes", [False, True])
def test_a_slope_table_holds_between_its_nodes(box, smoothing, bayes):
    def averaged(a, v):
        losses = loss(a[..., None] + np.sqrt(v)[..., None] * NODES, smoothing)
        return -np.log(np.exp(-losses) @ WEIGHTS) if bayes else losses @ WEIGHTS

    step = 1e-5
    a, v = np.meshgrid(np.linspace(-box[0], box[0], 61), np.linspace(step, box[1] ** 2, 12))
    slope = (averaged(a + step, v) - averaged(a - step, v)) / (2 * step)
    spread = (averaged(a, v + step) - averaged(a, v - step)) / (2 * step)
    table = slope_table(*box, smoothing, bayes)
    means = midpoints(table.means)
    below, above = (np.interp(a, means, end) for end in (table.least_slopes, table.greatest_slopes))
    assert np.all((below <= slope) & (slope <= above))
    assert table.spread[0] <= spread.min() <= spread.max() <= table.spread[1]
    if box == BOXES[0]:
        assert np.ptp(table.spread) < np.ptp(spread) + 0.025


def logistic_ratio(truths, f, weights, smoothing, beta):
    """The largest E L over E[1 − exp(−βL)]/β."""
    ratios = []
    for truth in truths:
        plain = annealed = 0
        for label in (1, -1):
            excess = loss(label * f, smoothing) - loss(label * truth, smoothing)
            chance = np.exp(-loss(label * truth, smoothing))
            plain += chance * excess @ weights
            annealed -= chance * np.expm1(-beta * excess) @ weights / beta
        ratios.append((plain / np.where(annealed > 1e-9, annealed, np.inf)).max())
    return max(ratios)


@pytest.mark.parametrize("box", BOXES)
@pytest.mark.parametrize(("smoothing", "beta"), [(0.0, 0.4), (0.01, 0.4), (0.2, 0.1)])
def test_the_logistic_factor_on_a_box(box, smoothing, beta):
    means, f = scores(*box, across=23, up=6)
    true = logistic_ratio(means, f, WEIGHTS, smoothing, beta)
    found = min(
        factor_on_box(*box, smoothing, beta), factor_at_every_score(box[0], smoothing, beta)
    )
    assert true <= found < (1.05 if box == BOXES[0] else 1.5) * true


@pytest.mark.parametrize(("reach", "smoothing"), [(3.0, 0.01), (3.0, 1e-6), (0.5, 0.3)])
def test_the_logistic_factor_at_every_score(reach, smoothing):
    f = np.linspace(-40, 40, 1601)[:, None]
    true = logistic_ratio(np.linspace(-reach, reach, 41), f, np.ones(1), smoothing, 0.35)
    assert true <= factor_at_every_score(reach, smoothing, 0.35) < 1.05 * true


@pytest.mark.parametrize("height", [-3.0, 0.0, 3.676, 40.0])
def test_the_extremes_of_the_smoothed_gaussian_loss(height):
    t = np.linspace(0, 14, 14_001)
    slope = np.gradient(-np.logaddexp(0, height - t**2 / 2), t)
    curvature = np.gradient(slope, t)
    true = slope.max(), (-curvature).max(), (slope**2 - curvature).max()
    found = gaussian.extremes(height)
    ratios = np.divide((found.slope, found.concavity, found.bayes_concavity), true)
    assert np.all((ratios >= 1) & (ratios < 1.02))


@pytest.mark.parametrize(
    ("lowest", "height", "beta"),
    [(3.676, 3.676, 0.65), (3.3, 3.7, 0.6), (-1.0, -1.0, 0.9), (12.0, 12.1, 0.3)],
)
def test_the_gaussian_factor(lowest, height, beta):
    shifts, ratios = np.geomspace(1e-3, 30, 300)[:, None], []
    for each in np.linspace(lowest, height, 5):
        excess = np.logaddexp(0, each - NODES**2 / 2)
        excess = excess - np.logaddexp(0, each - (NODES - shifts) ** 2 / 2)
        ratios.append(np.max(beta * (excess @ WEIGHTS) / (-np.expm1(-beta * excess) @ WEIGHTS)))
    assert max(ratios) <= gaussian.factor(lowest, height, beta) < 1.08 * max(ratios)
