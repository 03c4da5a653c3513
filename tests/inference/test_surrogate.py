import numpy as np
import pytest
from scipy import optimize

from riskbounds import InputError
from riskbounds.inference import fit_sparse_gp
from riskbounds.inference.surrogate import minimise_surrogate
from riskbounds.models import Gaussian, Logistic
from riskbounds.models.score_risk import ScoreRisk, SurrogateRisk
from riskbounds.theory import Family

NOISE, RIDGE = 0.6, 2.0


@pytest.mark.parametrize(
    "family",
    [
        Family(mean_norm=5, max_variance=5),
        Family(mean_norm=0.1, max_variance=0.05),
        Family(mean_norm=5, min_variance=0.9, max_variance=2),
    ],
)
def test_the_fit_is_scipys_minimum_of_the_definition(family):
    rng = np.random.default_rng(0)
    features, latent = rng.normal(size=(30, 2)) / 2, rng.random(30) / 5
    targets = features @ [1, -2] + 1.5 * rng.normal(size=30)

    def objective(point):
        mean, (cosine, sine) = point[:2], (np.cos(point[2]), np.sin(point[2]))
        axes = np.array([[cosine, -sine], [sine, cosine]])
        total = NOISE**2 + latent + (features @ axes) ** 2 @ point[3:]
        tangent = np.log(NOISE**2) + total / NOISE**2 - 1
        losses = (np.log(2 * np.pi) + tangent + (features @ mean - targets) ** 2 / total) / 2
        return losses.sum() + RIDGE * (mean @ mean + point[3:] @ point[3:])

    limits = [(None, None)] * 3 + [(family.min_variance, family.max_variance)] * 2
    ball = {"type": "ineq", "fun": lambda point: family.mean_norm**2 - point[:2] @ point[:2]}
    least = min(
        optimize.minimize(objective, start, bounds=limits, constraints=ball, tol=1e-12).fun
        for start in rng.random((4, 5))
    )
    rows = ScoreRisk(
        likelihood=Gaussian(noise=NOISE),
        features=features.T[None],
        targets=targets[None],
        latent_variance=latent[None],
        weights=np.ones((1, 30)),
    )
    fit = minimise_surrogate(SurrogateRisk.of(rows, NOISE), family, RIDGE)
    assert fit.gap[0] <= 1e-7
    assert fit.value[0] == pytest.approx(least, abs=1e-6)


def test_a_sparse_gp_fitted_by_it_pays_the_bayes_loss_and_the_tangents_slack():
    rng = np.random.default_rng(0)
    inputs = rng.uniform(-2, 2, 400)
    targets = np.sin(2 * inputs) + NOISE * rng.normal(size=400)
    fit = fit_sparse_gp(Gaussian(noise=NOISE), inputs, targets, algorithm="surrogate", rng=0)
    penalty = 20 * (fit.mean @ fit.mean + np.sum(fit.covariance**2))
    assert fit.converged
    ratios = fit.predict(inputs).variance / NOISE**2
    above = fit.objective - penalty - fit.score(inputs, targets).bayes
    assert above == pytest.approx(np.sum(ratios - np.log1p(ratios)) / 2)
    assert np.corrcoef(fit.predict(inputs).mean, np.sin(2 * inputs))[0, 1] > 0.9
    with pytest.raises(InputError, match="regression"):
        fit_sparse_gp(Logistic(), inputs, targets > 0, algorithm="surrogate")
