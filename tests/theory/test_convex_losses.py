"""The constants of `leave-one-out`, `offset` and `uniform` for convex losses, against oracles."""

import itertools

import mpmath
import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import exprel, softmax

from riskbounds import bound
from riskbounds.core.balls import precision
from riskbounds.core.floats import FLOATS
from riskbounds.models import Custom, Gaussian, Logistic, Poisson
from riskbounds.theory.concentration import chi_square_quantile
from riskbounds.theory.enclosed import poisson
from riskbounds.theory.shapes.shape import Geometry
from riskbounds.theory.shapes.softmax import SoftmaxShape

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(24)
WEIGHTS /= WEIGHTS.sum()
POISSON_BOXES = [(3.0, 1.0, 3), (0.5, 0.3, 0), (1.0, 2.0, 40), (2.0, 0.1, 1)]


@pytest.fixture(autouse=True)
def _raised_precision():
    with precision():
        yield


def box(reach, deviation, dim=1, **targets):
    return Geometry(dim=dim, mean_norm=reach, max_variance=deviation**2, **targets)


def poisson_constants(a, sigma, y, reach, deviation):
    """Λ, h, R and L at a score, as the derivation defines them."""
    rate, top = np.exp(a + sigma**2 / 2), reach + deviation**2 / 2
    worst = min(deviation, 1)
    h = np.exp(worst**2 / 2 - worst - reach) * exprel(a + reach)
    between = rate * exprel(top - np.log(rate))
    slope = np.maximum(y, np.hypot(between - y, between * (sigma + deviation) / 2))
    largest = np.maximum(np.exp(top) - y * reach, np.exp(top - 2 * reach) + y * reach)
    return rate - y * a, h, largest - (rate - y * a), slope


@pytest.mark.parametrize(("reach", "deviation", "count"), POISSON_BOXES)
def test_poisson_meets_both_assumptions_between_any_two_scores(reach, deviation, count):
    rng, size = np.random.default_rng(0), 50_000
    a = reach * np.clip(rng.uniform(-1.2, 1.2, (2, size)), -1, 1)
    sigma = deviation * np.minimum(rng.uniform(0, 1.2, (2, size)), 1)
    beta = sigma * np.exp(1j * np.pi * rng.choice([0, 0.1, 0.5, 1], (2, size)))
    y, rate = rng.integers(0, count + 1, size), np.exp(a + sigma**2 / 2)
    loss, h, rise, slope = poisson_constants(a[0], sigma[0], y, reach, deviation)
    squared = (a[1] - a[0]) ** 2 + np.abs(beta[1] - beta[0]) ** 2
    turned = (rate[1] * beta[1] - rate[0] * beta[0]) * np.conj(beta[1] - beta[0])
    assert np.all((rate[1] - rate[0]) * (a[1] - a[0]) + turned.real >= h * squared - 1e-12)
    risen = rate[1] - y * a[1] - loss
    assert np.all(risen <= np.minimum(rise, slope * np.sqrt(squared)) + 1e-12)
    assert 0.99 < risen.max() / poisson.spread(reach, deviation, count) <= 1


@pytest.mark.parametrize(("reach", "deviation", "count"), POISSON_BOXES)
@pytest.mark.parametrize("threshold", [0.05, 4, 1e9])
def test_the_poisson_cost_is_just_above_its_supremum(reach, deviation, count, threshold):
    grids = np.linspace(-reach, reach, 101), np.linspace(0, deviation, 101), np.arange(count + 1)
    a, sigma, y = np.meshgrid(*grids)
    _, h, rise, slope = poisson_constants(a, sigma, y, reach, deviation)
    rate = np.exp(a + sigma**2 / 2)
    costs = rise + slope * np.hypot(rate - y, rate * sigma) / h
    found = costs[rate * sigma**2 <= threshold].max()
    assert found <= poisson.leverage_cost(reach, deviation, count, threshold) <= 1.15 * found


@pytest.mark.parametrize(("classes", "reach", "deviation"), [(2, 3, 1), (3, 0.1, 0.1), (3, 2, 1.5)])
def test_softmax_is_as_curved_as_stated(classes, reach, deviation):
    rng, shape = np.random.default_rng(0), SoftmaxShape(classes)
    (free,), (held,) = (shape.influences(box(reach, deviation), ridge) for ridge in (1.0, None))
    centred = np.linalg.eigh(np.eye(classes) - 1 / classes)[1][:, 1:]
    noise = np.array(list(itertools.product(NODES, repeat=classes - 1)))
    masses = np.prod(list(itertools.product(WEIGHTS, repeat=classes - 1)), axis=1)
    basis = np.column_stack([np.ones(len(noise)), noise])
    for _ in range(60):
        mean, factor = rng.standard_normal(classes - 1), rng.standard_normal((classes - 1,) * 2)
        factor *= deviation * rng.choice([0, 0.5, 1]) / np.linalg.norm(factor, 2)
        p = softmax((reach * mean / np.linalg.norm(mean) + noise @ factor.T) @ centred.T, axis=1)
        hessians = centred.T @ (p[:, :, None] * (np.eye(classes) - p[:, None])) @ centred
        form = np.einsum("n,ni,nj,nkl->ikjl", masses, basis, basis, hessians)
        assert np.linalg.eigvalsh(form[0, :, 0])[0] >= free.least_curvature
        assert np.linalg.eigvalsh(form.reshape(classes**2 - classes, -1))[0] >= held.least_curvature


@pytest.mark.parametrize(
    ("loss", "limit", "least"),
    [
        ("log(1 + exp(-y*f))", None, lambda r: 1 / (2 + 2 * mpmath.cosh(r))),
        ("log(cosh((y - f)/2))", 1.5, lambda r: mpmath.sech((r + 1.5) / 2) ** 2 / 4),
    ],
)
def test_a_typed_in_curvature_is_just_below_its_integral(loss, limit, least):
    shape, geometry = Custom(loss).constants(FLOATS).shape, box(3, 1, target_bound=limit)
    for power, ridge in ((0, 1.0), (2, None)):
        exact = mpmath.quad(lambda x, k=power: 2 * x**k * least(3 + x) * mpmath.npdf(x), [0, 3, 12])
        (found,) = shape.influences(geometry, ridge)
        assert 0.85 * exact < found.least_curvature <= exact


def test_a_dip_in_the_curvature_is_found_however_narrow():
    """ℓ″ is the logistic loss's, but for a dip to a hundredth of it within 0.001 of f = 1/3."""
    depth = 0.99 * float(1 / (2 + 2 * mpmath.cosh(1 / 3)))
    loss = Custom(
        f"log(1 + exp(-f)) - {depth:.4f}*sqrt(1 + 10**6*(f - 1/3)**2)/10**6", labels="binary"
    )
    least = loss.constants(FLOATS).shape.loss.least_curvature
    assert 0 < least(0.5) < 0.0025 < 0.24 < least(0.25)


@pytest.mark.parametrize("dim", [1, 5, 1000])
@pytest.mark.parametrize("failure", [0.5, 0.05, 1e-9])
def test_the_quantile_is_chernoffs(dim, failure):
    def excess(level):
        return level - dim - dim * np.log(level / dim) + 2 * np.log(failure)

    found, best = (
        chi_square_quantile(FLOATS, dim, -np.log(failure)),
        optimize.brentq(excess, dim, 1e4),
    )
    assert stats.chi2.isf(failure, dim) < best <= found < 1.005 * best


@pytest.mark.parametrize(
    ("likelihood", "targets"),
    [
        (Gaussian(noise=0.7), (-2, 2)),
        (Poisson(), (0, 2)),
        (Logistic(), (-1, 1)),
        (Logistic(smoothing=0.1), (-1, 1)),
        (Gaussian(smoothing=0.1), (-2, 2)),
    ],
)
@pytest.mark.parametrize(("reach", "deviation"), [(0.2, 0.2), (0.1, 2), (8, 1)])
def test_each_deviation_and_spread_covers_two_rows(likelihood, targets, reach, deviation):
    """With two rows, equally likely, r − r̂ is their difference times a centred binomial."""
    n, shape = 1000, likelihood.constants(FLOATS).shape
    geometry = box(reach, deviation, target_bound=2, target_rms=2)
    grids = np.meshgrid(np.linspace(-reach, reach, 41), np.linspace(0, deviation**2, 5))
    mean, variance = (grid.ravel() for grid in grids)
    losses = [
        likelihood.gibbs(x * mean, x * x * variance, np.full(mean.shape, float(y)))[0]
        for x, y in itertools.product((-1, 0, 1), targets)
    ]
    mean_shortfall = stats.binom(n, 0.5).expect(lambda k: np.maximum(k / n - 0.5, 0))
    seen = max(np.ptp(one - other) for one in losses for other in losses) * mean_shortfall
    assert all(seen <= each.constant / np.sqrt(n) for each in shape.deviations(geometry))
    assert max(map(np.ptp, losses)) <= shape.spread(geometry) * (1 + 1e-9)


@pytest.mark.parametrize("confidence", [None, 0.9])
def test_uniform_reads_the_target_bound_of_a_typed_loss(confidence):
    options = {"loss": "(y-f)**2", "smoothing": 0, "n": 10_000, "confidence": confidence}
    (limited,) = bound("custom", target_bound=1, **options)["uniform"]
    (stated,) = bound("custom", where="y=-1:1", **options)["uniform"]
    assert limited.value == pytest.approx(stated.value, rel=1e-2)
    assert limited.assumptions.count("no |y| exceeds `target_bound`") == 1
    assert "`target_bound`" in bound("custom", **options)["uniform"][0].reason


@pytest.mark.parametrize(
    ("loss", "words"),
    [("y*softplus(f)", "could not be proved convex"), ("y*f + sin(f)", "needs a convex")],
)
def test_unproved_convexity_is_told_from_a_loss_that_is_not_convex(loss, words):
    report = bound("custom", loss=loss, where="y=0:1", smoothing=0, n=100)
    for name in "stability", "leave-one-out", "offset":
        assert words in report[name][0].reason


def test_an_overflow_is_not_blamed_on_the_floor():
    report = bound("poisson", mean_norm=1e50, input_norm=1e50, target_bound=3, n=100)
    assert "no finite value" in report["leave-one-out"][0].reason


def test_a_bound_on_a_bounded_loss_is_vacuous_only_above_the_range():
    report = bound("logistic", mean_norm=0.1, max_variance=0.01, n=[1, 10])
    span, values = report.constants["loss_range"], [b for b in report.bounds if b.applies]
    assert any(0.3 < each.value < span for each in values)
    assert all(each.vacuous == (each.value > span) for each in values)
