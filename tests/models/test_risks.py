from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from riskbounds import bound, gaussian_kl
from riskbounds.models import Gaussian, Logistic, Square, score_risk
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.score_risk import ScoreRisk, SurrogateRisk
from riskbounds.models.sobol import sobol_draws
from riskbounds.models.topic_risk import TopicRisk
from riskbounds.theory import Family
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.gaussian import Prior

MEAN, COVARIANCE = np.array([0.4, -0.7]), np.array([[0.5, 0.2], [0.2, 0.3]])
Q = Gaussians.of(MEAN[None], COVARIANCE[None])
NODES, MASSES = np.polynomial.hermite_e.hermegauss(40)
MASSES /= MASSES.sum()
# A product rule over w ~ Q, which knows nothing of scores.
POINTS = (
    MEAN + np.array(np.meshgrid(NODES, NODES)).reshape(2, -1).T @ np.linalg.cholesky(COVARIANCE).T
)
POINT_MASSES = np.outer(MASSES, MASSES).ravel()


def scores(likelihood, algorithm="2Bi", *, latent=True, replicates=1):
    rng, shape = np.random.default_rng(0), (replicates, 5)
    return ScoreRisk(
        likelihood=likelihood,
        criterion=Criterion(algorithm),
        features=rng.normal(0, 0.6, (replicates, 2, 5)),
        targets=rng.choice([-1.0, 1.0], shape),
        weights=rng.uniform(0, 3, shape),
        latent_variance=rng.uniform(0, 0.5, shape) if latent else None,
    )


def topics(algorithm, draws=64):
    rng = np.random.default_rng(0)
    return TopicRisk(
        criterion=Criterion(algorithm),
        topics=0.01 + 0.94 * rng.dirichlet(np.full(6, 0.3), 3),
        weights=np.array([[3.0, 0, 1, 5, 2, 2]]),
        draws=sobol_draws(2, draws, rng),
    )


RISKS = {
    **{f"logistic {name}": scores(Logistic(smoothing=0.05), name) for name in Criterion},
    **{f"gaussian {name}": scores(Gaussian(smoothing=0.05), name) for name in Criterion},
    **{f"ctm {name}": topics(name) for name in Criterion},
    **{f"square {name}": scores(Square(), name, latent=False) for name in ("2Bi", "2D")},
    "surrogate": SurrogateRisk.of(scores(Gaussian(noise=0.7), "2D"), 0.7),
}


@pytest.mark.parametrize("name", RISKS)
def test_gradients_are_finite_differences_of_the_value(name):
    risk, step = RISKS[name], 1e-5
    shift, turn = np.array([0.6, -1.1]), np.array([[0.7, -0.4], [-0.4, 0.2]])
    signs = np.array([1, -1, 0, 0]), np.array([0, 0, 1, -1])
    moved = Gaussians.of(
        MEAN + step * np.outer(signs[0], shift),
        COVARIANCE + step * np.multiply.outer(signs[1], turn),
    )
    values, here = risk.value(moved), risk.expand(Q)
    in_mean, in_covariance = (values[::2] - values[1::2]) / (2 * step)
    assert here.value == pytest.approx(risk.value(Q))
    assert here.mean_gradient[0] @ shift == pytest.approx(in_mean, abs=1e-7)
    assert np.sum(here.covariance_gradient * turn) == pytest.approx(in_covariance, abs=1e-7)
    if isinstance(risk, ScoreRisk):
        up, down = risk.expand(moved).mean_gradient[:2]
        assert here.mean_hessian[0] @ shift == pytest.approx((up - down) / (2 * step), abs=1e-7)


@pytest.mark.parametrize(
    ("likelihood", "density"),
    [
        (Logistic(smoothing=0.05), lambda y, f: special.expit(y * f)),
        (Gaussian(smoothing=0.05), stats.norm.pdf),
    ],
)
def test_the_three_losses_of_a_score_are_their_definitions(likelihood, density):
    risk = scores(likelihood)
    latents = POINTS @ risk.features[0] + NODES[:, None, None] * np.sqrt(risk.latent_variance)
    chances = 0.95 * density(risk.targets, latents) + 0.05
    given_w = np.tensordot(MASSES, chances, 1)
    expected = [
        -POINT_MASSES @ np.tensordot(MASSES, np.log(chances), 1),
        -POINT_MASSES @ np.log(given_w),
        -np.log(POINT_MASSES @ given_w),
    ]
    found = np.concatenate([risk.under(name).row_losses(Q) for name in Criterion])
    assert found == pytest.approx(np.array(expected), abs=1e-7)
    assert np.all(np.diff(found, axis=0) < 0)


def test_the_three_topic_losses_are_equations_30_to_32():
    risk = topics("2Bi", draws=2**14)
    shares = special.softmax(np.pad(POINTS, [(0, 0), (0, 1)]), axis=1)
    expected = [
        -POINT_MASSES @ shares @ np.log(risk.topics),
        -POINT_MASSES @ np.log(shares @ risk.topics),
        -np.log(POINT_MASSES @ shares @ risk.topics),
    ]
    found = np.concatenate([risk.under(name).row_losses(Q) for name in Criterion])
    assert found == pytest.approx(np.array(expected), abs=1e-4)


def test_the_surrogate_is_above_the_bayes_loss_and_touches_it_without_variance():
    bayes = scores(Gaussian(noise=0.7), "2D", latent=False)
    surrogate, point = SurrogateRisk.of(bayes, 0.7), Gaussians.points(MEAN[None])
    assert np.all(surrogate.row_losses(Q) > bayes.row_losses(Q))
    assert surrogate.row_losses(point) == pytest.approx(bayes.row_losses(point))


@pytest.mark.parametrize("name", ["logistic 2A", "gaussian 2Bi", "square 2Bi", "ctm 2A", "ctm 2Bi"])
def test_top_curvature_is_that_of_a_rows_own_hessian(name):
    risk, steps = RISKS[name], 1e-3 * np.eye(2)

    def losses(shift):
        return risk.row_losses(Gaussians.points((MEAN + shift)[None]))[0]

    hessians = [
        [losses(a + b) - losses(a - b) - losses(b - a) + losses(-a - b) for a in steps]
        for b in steps
    ]
    expected = np.linalg.eigvalsh(np.transpose(hessians) / 4e-6).max()
    assert risk.top_curvature(MEAN[None]) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("algorithm", ["2A", "2Bi"])
def test_each_algorithms_constants_cover_its_own_loss(algorithm):
    def constant(model, **options):
        return bound(model, n=1, algorithm=algorithm, **options).constants["hessian"]["sharp"]

    points = np.random.default_rng(0).normal(0, 2, (200, 2))
    assert topics(algorithm).top_curvature(points) <= constant("ctm", topics=3, topic_floor=0.01)
    for name in ("logistic", "gaussian"):
        risk = RISKS[f"{name} {algorithm}"]
        variance = np.max(np.sum(risk.features**2, axis=1) + risk.latent_variance)
        top = constant("sparse-gp", likelihood=name, smoothing=0.05, kernel_variance=variance)
        assert risk.top_curvature(points) <= top


@pytest.mark.parametrize("block", [2, 10])
def test_blocks_do_not_change_the_answer(block, monkeypatch):
    risk, q = scores(Logistic(), replicates=3), Gaussians.isotropic(np.eye(3, 2), 0.3)
    whole = vars(risk.expand(q))
    monkeypatch.setattr(score_risk, "_BLOCK_ROWS", block)
    for name, part in vars(risk.expand(q)).items():
        assert part == pytest.approx(whole[name], abs=1e-9)


@pytest.mark.parametrize("n", [3, 50])
def test_resampling_draws_rows_by_their_weights(n):
    risk = scores(Logistic())
    risk = replace(risk, weights=risk.weights / risk.weights.sum())
    resampled = risk.resampled(n, np.random.default_rng(0).spawn(1000))
    assert np.all(resampled.weights.sum(axis=1) == n)
    means = resampled.value(Q[np.zeros(1000, dtype=int)]) / n
    assert means.mean() == pytest.approx(risk.value(Q)[0], abs=4 * stats.sem(means))


def test_sobol_draws_have_the_normals_first_moments():
    draws = sobol_draws(7, 100, np.random.default_rng(0))
    assert draws.mean(axis=0) == pytest.approx(0, abs=1e-14)
    assert draws.T @ draws / len(draws) == pytest.approx(np.eye(7), abs=1e-12)


def test_a_batch_of_gaussians_has_the_kl_of_equation_17():
    prior = Prior.of(2, mean=[1, 0], variance=[[2, -0.5], [-0.5, 1]])
    assert Q.kl(prior) == pytest.approx(gaussian_kl(MEAN, COVARIANCE, prior.mean, prior.variance))


def test_projection_lands_on_the_edge_of_the_family():
    inside = Q.projected(Family(mean_norm=0.5, min_variance=0.2, max_variance=0.4))
    assert inside.mean[0] == pytest.approx(0.5 * MEAN / np.linalg.norm(MEAN))
    assert np.linalg.eigvalsh(inside.covariance[0]) == pytest.approx([0.2, 0.4])


@pytest.mark.parametrize(("dim", "rows"), [(3, 20), (90, 20), (90, 900)])
@pytest.mark.parametrize("isotropic", [False, True])
def test_score_variances_and_hessians_match_their_definitions_at_any_size(dim, rows, isotropic):
    rng = np.random.default_rng(0)
    inputs, roots = rng.standard_normal((dim, rows)) / dim, rng.standard_normal((2, dim, dim))
    mean, ones = rng.standard_normal((2, dim)), np.ones((1, rows))
    q = Gaussians.isotropic(mean, 0.3) if isotropic else Gaussians.of(mean, roots @ roots.mT)
    risk = ScoreRisk(likelihood=Logistic(), features=inputs[None], targets=ones, weights=ones)
    variances = np.sum(q.covariance @ inputs * inputs, axis=1)
    assert risk.score_moments(q)[1] == pytest.approx(variances, rel=1e-11)
    curvatures = 1 / (2 + 2 * np.cosh(mean @ inputs))
    hessians = inputs * curvatures[:, None] @ inputs.T
    assert risk.expand(Gaussians.points(mean)).mean_hessian == pytest.approx(hessians, abs=1e-13)


@pytest.mark.parametrize("floor", [1e-3, 1e-60, 1e-300])
@pytest.mark.parametrize("count", [7, 12, 64])
def test_a_rare_words_collapsed_loss_does_not_underflow(floor, count):
    topics = np.array([[floor, 1 - floor], [2 * floor, 1 - 2 * floor]])
    draws = np.random.default_rng(0).standard_normal((count, 1))
    risk = TopicRisk(topics=topics, weights=np.ones((1, 2)), draws=draws)
    first = 1 / (1 + np.exp(-draws))
    losses = -np.log(first * topics[0] + (1 - first) * topics[1]).mean(axis=0)
    q = Gaussians.isotropic(np.zeros((1, 1)), 1.0)
    assert risk.row_losses(q)[0] == pytest.approx(losses, abs=1e-12)
