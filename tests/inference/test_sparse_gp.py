import json
import math
import tracemalloc

import numpy as np
import pytest
from scipy import integrate, special, stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern

from riskbounds import InputError
from riskbounds.inference import SparseGPFit, fit_sparse_gp
from riskbounds.models import Gaussian, Kernel, Logistic
from riskbounds.theory import Family

OWN_LOSS = {"2A": "2A", "2Bi": "2Gib", "2D": "2Bay"}
SCALES, VARIANCE, NOISE = [0.7, 1.5], 1.7, 0.3
KERNEL = Kernel("rbf", SCALES, VARIANCE)
RBF_ORACLE = ConstantKernel(VARIANCE) * RBF(SCALES)


def sample(n, seed=0):
    rng = np.random.default_rng(seed)
    inputs = rng.uniform(-2, 2, (n, 2))
    return inputs, np.sin(2 * inputs[:, 0]) + inputs[:, 1] / 2 + NOISE * rng.standard_normal(n)


@pytest.mark.parametrize("algorithm", ["2A", "2Bi"])
def test_regression_has_the_closed_forms_of_titsias_and_of_fitc(algorithm):
    (x, y), points, new = sample(60), sample(7, 1)[0], sample(9, 2)[0]
    fit = fit_sparse_gp(
        Gaussian(noise=NOISE), x, y, kernel=KERNEL, inducing=points, algorithm=algorithm
    )

    def nystrom(rows, columns):
        inner = np.linalg.solve(RBF_ORACLE(points), RBF_ORACLE(points, columns))
        return RBF_ORACLE(rows, points) @ inner

    missed = VARIANCE - np.diag(nystrom(x, x))
    noise, penalty = NOISE**2 + missed, 0
    if algorithm == "2A":
        noise, penalty = np.full(len(x), NOISE**2), missed.sum() / (2 * NOISE**2)
    marginal = nystrom(x, x) + np.diag(noise)
    gain = nystrom(new, x) @ np.linalg.inv(marginal)
    prediction = fit.predict(new)
    assert fit.objective == pytest.approx(
        penalty - stats.multivariate_normal(cov=marginal).logpdf(y), rel=1e-10
    )
    assert prediction.mean == pytest.approx(gain @ y, abs=1e-8)
    assert prediction.variance == pytest.approx(VARIANCE - np.diag(gain @ nystrom(x, new)))
    assert prediction.target_variance == pytest.approx(prediction.variance + NOISE**2)


@pytest.mark.parametrize(
    ("name", "smoothness"),
    [("rbf", math.inf), ("matern12", 0.5), ("matern32", 1.5), ("matern52", 2.5)],
)
def test_with_every_input_inducing_it_is_the_exact_gp(name, smoothness):
    (x, y), new = sample(30), sample(9, 2)[0]
    kernel = ConstantKernel(VARIANCE) * Matern(SCALES, nu=smoothness)
    exact = GaussianProcessRegressor(kernel, alpha=NOISE**2, optimizer=None).fit(x, y)
    fit = fit_sparse_gp(
        Gaussian(noise=NOISE),
        x,
        y + 5,
        kernel=Kernel(name, SCALES, VARIANCE),
        inducing=x,
        algorithm="2A",
        target_mean=5,
    )
    mean, deviation = exact.predict(new, return_std=True)
    assert -fit.objective == pytest.approx(exact.log_marginal_likelihood_value_, abs=1e-7)
    assert fit.predict(new).mean == pytest.approx(mean + 5, abs=1e-7)
    assert fit.predict(new).variance == pytest.approx(deviation**2, abs=1e-7)
    assert fit.score(new, mean + 5).bayes == pytest.approx(
        -stats.norm.logpdf(0, scale=np.hypot(deviation, NOISE)).sum()
    )


@pytest.mark.parametrize("algorithm", ["2A", "2Bi"])
def test_duplicate_inducing_points_leave_the_evidence(algorithm):
    likelihood = Gaussian(noise=math.sqrt(0.1))
    fit = fit_sparse_gp(
        likelihood, [0, 1, 2], [1, 0, -1], inducing=[0, 1, 1, 2], algorithm=algorithm
    )
    assert -fit.objective == pytest.approx(-3.5389417, abs=1e-7)


@pytest.mark.parametrize("algorithm", OWN_LOSS)
def test_tiny_noise_interpolates_with_no_negative_variance(algorithm):
    x, y = [0, 1, 2], [1, 0, -1]
    fit = fit_sparse_gp(Gaussian(noise=1e-5), x, y, inducing=x, algorithm=algorithm)
    assert fit.converged
    assert fit.predict(np.linspace(0, 2, 201)).variance.min() >= 0
    assert fit.predict(x).mean == pytest.approx(y, abs=1e-4)


@pytest.mark.parametrize(
    "likelihood",
    [Gaussian(noise=NOISE), Gaussian(noise=NOISE, smoothing=0.01), Logistic()],
    ids=str,
)
def test_each_algorithm_has_the_least_objective_under_its_own_loss(likelihood):
    x, y = sample(80)
    y = y > 0 if likelihood.binary else y
    fits = {
        name: fit_sparse_gp(likelihood, x, y, kernel=KERNEL, inducing=6, algorithm=name, rng=0)
        for name in OWN_LOSS
    }
    scores = {name: fit.score(x, y) for name, fit in fits.items()}
    for name, loss in OWN_LOSS.items():
        objectives = {other: scores[other][loss] + fits[other].kl for other in fits}
        assert fits[name].converged
        assert fits[name].objective == pytest.approx(objectives[name])
        assert min(objectives, key=objectives.get) == name
        assert scores[name].bayes < scores[name].gibbs < scores[name].ordinary


def test_classification_losses_match_their_definitions():
    x, y = sample(40)
    fit = fit_sparse_gp(Logistic(), x, y > 0, kernel=KERNEL, inducing=4, rng=0)
    new = np.array([[0.3, -1.0]])
    a = fit.features(new)[0]
    mean, spread, latent = a @ fit.mean, a @ fit.covariance @ a, VARIANCE - a @ a

    def expected(function, centre, variance):
        def weighted(z):
            return function(centre + z * math.sqrt(variance)) * math.exp(-z * z / 2)

        return integrate.quad(weighted, -10, 10)[0] / math.sqrt(2 * math.pi)

    chance = expected(special.expit, mean, spread + latent)
    losses = fit.score(new, [1])
    assert losses["2A"] == pytest.approx(-expected(special.log_expit, mean, spread + latent))
    assert losses["2Gib"] == pytest.approx(
        -expected(lambda f: math.log(expected(special.expit, f, latent)), mean, spread)
    )
    assert losses["2Bay"] == pytest.approx(-math.log(chance))
    assert fit.predict(new).probability == pytest.approx([chance])
    assert fit.score(new, [0]).bayes == pytest.approx(-math.log(1 - chance))


def test_the_spelling_and_shape_of_labels_change_nothing():
    x, y = sample(30)
    spellings = (y > 0, np.sign(y), (y > 0).astype(int)[:, None])
    assert len({fit_sparse_gp(Logistic(), x, labels, rng=0).objective for labels in spellings}) == 1


def test_the_fit_stays_in_the_family():
    family = Family(mean_norm=0.5, min_variance=0.2, max_variance=0.4)
    fit = fit_sparse_gp(Gaussian(noise=NOISE), *sample(60), family=family, rng=0)
    assert np.linalg.norm(fit.mean) == pytest.approx(0.5)
    assert np.linalg.eigvalsh(fit.covariance).min() == pytest.approx(0.2)


def test_memory_is_a_few_times_that_of_the_features():
    x, y = sample(40_000)
    tracemalloc.start()
    fit = fit_sparse_gp(Gaussian(noise=NOISE), x, y, inducing=x[:50])
    residuals = fit.predict(x).mean - y
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * (40_000 * 50 * 8)
    assert residuals.std() == pytest.approx(NOISE, rel=0.02)


@pytest.mark.parametrize("likelihood", [Gaussian(noise=NOISE), Logistic(smoothing=0.01)], ids=str)
def test_a_fit_survives_json(likelihood):
    x, y = sample(20)
    fit = fit_sparse_gp(likelihood, x, np.sign(y), kernel=KERNEL, inducing=5, rng=0)
    restored = SparseGPFit.from_dict(json.loads(json.dumps(fit.to_dict())))
    assert restored.score(x, np.sign(y)) == fit.score(x, np.sign(y))
    assert "5 inducing points, fitted by 2Bi" in repr(restored)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"likelihood": "gaussian"}, "`likelihood` must be"),
        ({"kernel": "rbf"}, "`kernel` must be"),
        ({"kernel": Kernel("rbf", [1, 2, 3])}, "3 entries, but there are 2 inputs"),
        ({"algorithm": "2B"}, "one of 2A, 2Bi, 2D"),
        ({"inducing": 0}, "`inducing` must be a whole number"),
        ({"inducing": np.zeros((3, 5))}, r"`inducing` must have shape \(rows, 2\)"),
        ({"inducing": np.zeros((2001, 2))}, "past the limit"),
        ({"targets": np.zeros(9)}, "`targets` has shape"),
        ({"inputs": np.full((10, 2), np.nan)}, "`inputs` must be finite"),
        ({"likelihood": Logistic()}, "labels 0 and 1"),
        ({"likelihood": Logistic(), "target_mean": 1}, "0 in classification"),
    ],
)
def test_bad_input_is_named(change, message):
    x, y = sample(10)
    with pytest.raises(InputError, match=message):
        fit_sparse_gp(**({"likelihood": Gaussian(), "inputs": x, "targets": y} | change))
