import numpy as np
import pytest
from scipy import optimize, special, stats

from riskbounds import InputError, gaussian_kl
from riskbounds.inference import fit_linear, fit_topics, optimiser
from riskbounds.inference.objective import Objective
from riskbounds.models import Custom, Gaussian, Logistic, Square
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.score_risk import ScoreRisk
from riskbounds.models.sobol import sobol_draws
from riskbounds.models.topic_risk import TopicRisk
from riskbounds.theory import Family
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.gaussian import Prior

PRIOR = {"prior_mean": [0.3, -0.2], "prior_variance": [[2, 0.5], [0.5, 1]]}
NODES, MASSES = np.polynomial.hermite_e.hermegauss(60)
MASSES /= MASSES.sum()
FAMILIES = {
    "free": Family(),
    "mean": Family(mean_norm=0.3),
    "floor": Family(min_variance=0.4),
    "cap": Family(max_variance=0.1),
    "all": Family(mean_norm=0.3, min_variance=0.12, max_variance=0.14),
}


def data(likelihood, shape=(40,)):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(*shape, 2)) @ [[1, 0.3], [0, 0.4]]
    return inputs, likelihood.sample(inputs @ [1.5, -1], rng)


def scipy_minimum(summed_loss, family, eta=1.0):
    """SLSQP in two dimensions, on the mean, the two variances and the angle of their axes."""

    def objective(x):
        axes = np.array([[np.cos(x[4]), -np.sin(x[4])], [np.sin(x[4]), np.cos(x[4])]])
        covariance = (axes * np.exp(x[2:4])) @ axes.T
        return (
            summed_loss(x[:2], covariance) + gaussian_kl(x[:2], covariance, *PRIOR.values()) / eta
        )

    span = np.log([max(family.min_variance, 1e-4), min(family.max_variance, 10)])
    return optimize.minimize(
        objective,
        [0.1, 0, span.mean() - 0.01, span.mean() + 0.01, 0.1],
        method="SLSQP",
        bounds=[(-9, 9), (-9, 9), span, span, (-9, 9)],
        constraints={
            "type": "ineq",
            "fun": lambda x: min(family.mean_norm, 9) ** 2 - x[:2] @ x[:2],
        },
        options={"ftol": 1e-11, "maxiter": 300},
    )


@pytest.mark.parametrize("eta", [1, 0.2])
def test_gaussian_regression_gives_the_conjugate_posterior(eta):
    inputs, targets = data(Gaussian(noise=0.5))
    fit = fit_linear(Gaussian(noise=0.5), inputs, targets, eta=eta, **PRIOR)
    mean, covariance = map(np.array, PRIOR.values())
    marginal = inputs @ covariance @ inputs.T + 0.25 / eta * np.eye(40)
    gain = np.linalg.solve(marginal, inputs @ covariance).T
    assert fit.converged
    assert fit.mean == pytest.approx(mean + gain @ (targets - inputs @ mean), abs=1e-10)
    assert fit.covariance == pytest.approx(covariance - gain @ inputs @ covariance, abs=1e-10)
    assert fit.kl == pytest.approx(gaussian_kl(fit.mean, fit.covariance, mean, covariance))
    if eta == 1:
        evidence = stats.multivariate_normal.logpdf(targets, inputs @ mean, marginal)
        assert -fit.objective == pytest.approx(evidence, abs=1e-9)


@pytest.mark.parametrize("active", FAMILIES)
@pytest.mark.parametrize(
    ("likelihood", "eta", "loss"),
    [
        (Logistic(smoothing=0.01), 1, lambda y, f: -np.log(0.99 * special.expit(y * f) + 0.01)),
        (Square(), 8, lambda y, f: special.expit(-y * f) ** 2 / 2),
        (
            Gaussian(smoothing=0.01),
            0.4,
            lambda y, f: -np.log(0.99 * np.exp(-((y - f) ** 2) / 2) / np.sqrt(2 * np.pi) + 0.01),
        ),
    ],
    ids=["logistic", "square", "gaussian"],
)
def test_the_fit_is_scipys_with_each_constraint_active(likelihood, eta, loss, active):
    (inputs, targets), family = data(likelihood), FAMILIES[active]

    def summed_loss(mean, covariance):
        deviations = np.sqrt(np.sum(inputs @ covariance * inputs, axis=1))
        return np.sum(MASSES @ loss(targets, inputs @ mean + np.outer(NODES, deviations)))

    expected = scipy_minimum(summed_loss, family, eta)
    fit = fit_linear(likelihood, inputs, targets, family=family, eta=eta, **PRIOR)
    assert fit.converged
    assert fit.objective == pytest.approx(expected.fun, abs=1e-6)
    assert fit.mean == pytest.approx(expected.x[:2], abs=2e-3)
    low, high = np.linalg.eigvalsh(fit.covariance)
    slack = {
        "mean": family.mean_norm - np.linalg.norm(fit.mean),
        "floor": low - family.min_variance,
        "cap": family.max_variance - high,
    }
    for name, room in slack.items():
        assert abs(room) < 1e-5 if active in (name, "all") else room > 1e-3
        assert room > -1e-14


@pytest.mark.parametrize("active", ["free", "all"])
@pytest.mark.parametrize("algorithm", ["2A", "2Bi", "2D"])
def test_a_topic_fit_is_scipys(algorithm, active):
    rng = np.random.default_rng(0)
    topics = 0.01 + 0.92 * rng.dirichlet(np.full(8, 0.3), 3)
    counts = rng.multinomial(60, [0.6, 0.3, 0.1] @ topics)[None].astype(float)
    risk = TopicRisk(topics=topics, weights=counts, draws=sobol_draws(2, 128, rng))
    risk, prior = (
        risk.under(Criterion(algorithm)),
        Prior.of(2, mean=[0.3, -0.2], variance=PRIOR["prior_variance"]),
    )
    expected = scipy_minimum(
        lambda m, v: risk.value(Gaussians.of(m[None], v[None]))[0], FAMILIES[active]
    )
    state = optimiser.minimise(Objective(risk, prior, FAMILIES[active], 1.0))
    assert state.converged(optimiser.GAP_TOLERANCE).all()
    assert state.value == pytest.approx(expected.fun, abs=1e-5)


def test_a_batch_equals_its_single_fits_and_repeats_exactly():
    likelihood, family = Logistic(smoothing=0.01), Family(mean_norm=1.5, max_variance=0.5)
    inputs, targets = data(likelihood, (6, 30))
    batch = fit_linear(likelihood, inputs, targets, family=family)
    assert batch.to_dict() == fit_linear(likelihood, inputs, targets, family=family).to_dict()
    for index, pair in enumerate(zip(inputs, targets, strict=True)):
        for name, single in vars(fit_linear(likelihood, *pair, family=family)).items():
            # The first steps are in float32, which moves a fit but not, at an optimum, its value.
            precision = 1e-9 if name == "objective" else 1e-6
            assert getattr(batch, name)[index] == pytest.approx(single, abs=precision)


@pytest.mark.parametrize("likelihood", [Logistic(), Logistic(smoothing=0.01), Square()], ids=repr)
@pytest.mark.parametrize(
    "options",
    [
        {"prior_variance": 1e3},
        {"eta": 1e-6},
        {"family": Family(mean_norm=0)},
        {"family": Family(min_variance=0.3, max_variance=0.3)},
    ],
    ids=["vague", "cold", "centred", "rigid"],
)
def test_separable_collinear_data_converge_in_awkward_settings(likelihood, options):
    inputs = np.linspace(-1, 1, 8)[:, None] * [1, 1, 0]
    assert fit_linear(likelihood, inputs, np.sign(inputs[:, 0]), **options).converged


def test_an_objective_that_tends_to_zero_converges():
    # One row whose density is 1 whatever w is, so the target is the prior N(0, 1).
    fit = fit_linear(Gaussian(noise=(2 * np.pi) ** -0.5), [[0.0]], [0.0])
    assert fit.converged
    assert (fit.objective, fit.mean[0], fit.covariance[0, 0]) == pytest.approx((0, 0, 1))


def test_a_fit_that_runs_out_of_steps_says_so_and_how_far_it_is(monkeypatch):
    inputs, targets = data(Logistic())
    best = fit_linear(Logistic(), inputs, targets)
    monkeypatch.setattr(optimiser, "_DESCENT_STEPS", 0)
    monkeypatch.setattr("riskbounds.inference.quasi_newton._ROUNDS", 0)
    fit = fit_linear(Logistic(), inputs, targets)
    assert (best.converged, fit.converged) == (True, False)
    assert fit.gap == pytest.approx(fit.objective - best.objective, rel=0.3)


def test_a_replicate_that_overflows_is_reported_and_spares_the_others():
    inputs, targets = data(Gaussian(), (2, 10))
    targets[0, 0] = 1e200
    fit = fit_linear(Gaussian(), inputs, targets)
    assert fit.converged.tolist() == [False, True]
    assert fit.mean[1] == pytest.approx(fit_linear(Gaussian(), inputs[1], targets[1]).mean)


def test_a_better_start_rescues_a_fit_from_a_local_optimum():
    # The targets average 0, so the unsmoothed pilot starts at the smaller cluster.
    targets = np.array([[0.0, 0, 0, 12, 12, 12, 12, 12, -30, -30]])
    risk = ScoreRisk(
        likelihood=Gaussian(smoothing=1e-4),
        features=np.ones((1, 1, 10)),
        targets=targets,
        weights=np.ones((1, 10)),
    )
    objective = Objective(risk, Prior.of(1, variance=100), Family(), 1.0)
    better = Gaussians.isotropic(np.array([[11.0]]), 0.2)
    state = optimiser.minimise(objective)
    assert state.q.mean == pytest.approx(0, abs=0.1)
    assert optimiser.restart_where_beaten(objective, state, better).tolist() == [0]
    assert state.q.mean == pytest.approx(12, abs=0.1)


def test_label_0_is_the_negative_class():
    pinned = {"prior_mean": 2, "prior_variance": 1e-12}
    assert fit_linear(Logistic(), [[1]], [0], **pinned).objective == pytest.approx(
        2.126928011, 1e-9
    )


def test_labels_may_be_a_column_or_zeros_and_ones():
    inputs, labels = data(Logistic())
    expected = fit_linear(Logistic(), inputs, labels).to_dict()
    for same in (labels[:, None], labels > 0, (labels[:, None] + 1) / 2):
        assert fit_linear(Logistic(), inputs, same).to_dict() == expected


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"targets": [0, 1, 2]}, "labels 0 and 1"),
        ({"targets": [-1, 0, 1]}, "labels 0 and 1"),
        ({"targets": [0, 1]}, r"shape \(2,\)"),
        ({"inputs": [1, 2, 3]}, "`inputs` must be a matrix"),
        ({"inputs": [[1], [np.nan], [3]]}, "`inputs` must be finite"),
        ({"inputs": np.ones((3, 2001))}, "past the limit"),
        ({"prior_mean": [0, 0]}, "the dimension is 1"),
        ({"eta": 0}, "`eta`"),
    ],
)
def test_bad_input_is_named(changes, cause):
    with pytest.raises(InputError, match=cause):
        fit_linear(Logistic(), **{"inputs": [[1], [2], [3]], "targets": [0, 1, 1]} | changes)


def test_threads_change_no_fit_and_keep_the_order():
    inputs, targets = data(Logistic(), (5, 50_000))
    alone, shared = (fit_linear(Logistic(), inputs, targets, jobs=jobs) for jobs in (1, 3))
    assert alone.to_dict() == shared.to_dict()
    last = fit_linear(Logistic(), inputs[-1], targets[-1])
    assert shared.objective[-1] == pytest.approx(last.objective, abs=1e-6)


@pytest.mark.parametrize("noise", [1e-6, 1e-9, 1e-11])
@pytest.mark.parametrize("dim", [5, 40])
def test_directions_that_no_row_sees_keep_the_prior_at_any_precision(noise, dim):
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(size=(2, dim)), rng.normal(size=2)
    fit = fit_linear(Gaussian(noise=noise), inputs, targets, prior_variance=2)
    inverse = np.linalg.pinv(inputs)
    assert fit.converged
    assert fit.mean == pytest.approx(inverse @ targets, abs=1e-6)
    assert fit.covariance == pytest.approx(2 * (np.eye(dim) - inverse @ inputs), abs=1e-6)


@pytest.mark.parametrize("n", [1e6, 1e9])
def test_direct_fits_follow_a_narrow_valley_to_the_least_divergence(n):
    # Two topics and two words: the data pin E σ(w) to 0.7, and the KL chooses along that curve.
    def divergence(variance):
        def miss(mean):
            return MASSES @ special.expit(mean + np.sqrt(variance) * NODES) - 0.7

        return gaussian_kl([optimize.brentq(miss, 0, 9)], [[variance]], 0, 1)

    least = optimize.minimize_scalar(divergence, bounds=(0.1, 3))
    fit = fit_topics([[0.9, 0.1], [0.1, 0.9]], n * np.array([0.66, 0.34]), algorithm="2D", rng=0)
    assert fit.converged
    assert fit.kl == pytest.approx(least.fun, abs=2e-3)


def test_a_huge_objective_does_not_excuse_a_rough_fit():
    # No w explains these targets, so the objective is about 10²⁰ at the optimum, 0.5.
    inputs, targets = [[1.0], [1.0]], [0.5 + 1e6, 0.5 - 1e6]
    fit = fit_linear(Custom("(y - f)**2/2 + (f - 1/2)**4"), inputs, targets, weights=[1e8, 1e8])
    assert fit.converged
    assert (fit.mean[0] - 0.5) / np.sqrt(fit.covariance[0, 0]) == pytest.approx(0, abs=1e-3)
    assert fit.covariance[0, 0] == pytest.approx(1 / 2e8, rel=1e-3)
