import json
import math

import numpy as np
import pytest
from scipy import optimize, sparse, special

from riskbounds import InputError, gaussian_kl
from riskbounds.inference import TopicSGDFit, fit_topics, fit_topics_sgd
from riskbounds.theory import Family

OWN_LOSS = {"2A": "2A", "2Bi": "2Gib", "2D": "2Bay"}
TOPICS = np.array([[0.6, 0.2, 0.1, 0.1], [0.1, 0.5, 0.3, 0.1], [0.05, 0.15, 0.2, 0.6]])
COUNTS = np.array([9, 4, 0, 7])
PRIOR = {"prior_mean": [0.5, -0.3], "prior_variance": [[1.0, 0.4], [0.4, 0.8]]}
NODES, MASSES = np.polynomial.hermite_e.hermegauss(30)
GRID = np.stack(np.meshgrid(NODES, NODES), axis=-1).reshape(-1, 2)


def exact_losses(mean, covariance, counts):
    """(30)–(32) for the three topics, by a product Gauss–Hermite rule."""
    weights = np.outer(MASSES, MASSES).ravel() / (2 * np.pi)
    points = mean + GRID @ np.linalg.cholesky(covariance).T
    shares = special.softmax(np.pad(points, [(0, 0), (0, 1)]), axis=1)
    return {
        "2A": -weights @ shares @ np.log(TOPICS) @ counts,
        "2Gib": -weights @ np.log(shares @ TOPICS) @ counts,
        "2Bay": -np.log(weights @ shares @ TOPICS) @ counts,
    }


def exact_objective(mean, covariance, algorithm, eta):
    kl = gaussian_kl(mean, covariance, *PRIOR.values())
    return exact_losses(mean, covariance, COUNTS)[OWN_LOSS[algorithm]] + kl / eta


@pytest.fixture(scope="module")
def fifty_topics():
    rng = np.random.default_rng(0)
    topics = 0.001 + 0.9 * rng.dirichlet(np.full(100, 0.1), 50)
    return topics, rng.multinomial(500, special.softmax(rng.standard_normal(50)) @ topics)


@pytest.mark.parametrize("eta", [1, 3])
@pytest.mark.parametrize("algorithm", OWN_LOSS)
def test_both_optimisers_find_the_minimum_that_scipy_finds(algorithm, eta):
    def cost(free):
        root = np.array([[math.exp(free[2]), 0], [free[3], math.exp(free[4])]])
        return exact_objective(free[:2], root @ root.T, algorithm, eta)

    least = optimize.minimize(cost, np.zeros(5)).fun
    options = {"algorithm": algorithm, "eta": eta, "rng": 0, **PRIOR}
    fast = fit_topics(TOPICS, COUNTS, **options)
    slow = fit_topics_sgd(TOPICS, COUNTS, steps=2000, checkpoints=1, **options)
    for fit, tolerance in ((fast, 1e-3), (slow, 1e-2)):
        reached = exact_objective(fit.mean, fit.covariance, algorithm, eta)
        assert fit.converged
        assert reached == pytest.approx(least, abs=tolerance)
        assert fit.objective == pytest.approx(reached, abs=1e-2)


def test_scores_and_shares_match_their_definitions():
    fit, held_out = fit_topics(TOPICS, COUNTS, rng=0, **PRIOR), np.array([1, 0, 5, 2])
    losses, exact = fit.score(held_out, rng=1), exact_losses(fit.mean, fit.covariance, held_out)
    assert {name: losses[name] for name in exact} == pytest.approx(exact, rel=1e-4)
    assert losses.n == 8
    assert -np.log(fit.shares(rng=1) @ TOPICS) @ held_out == pytest.approx(exact["2Bay"], rel=1e-4)


@pytest.mark.parametrize("algorithm", OWN_LOSS)
def test_the_optimisers_agree_at_fifty_topics(fifty_topics, algorithm):
    reached = []
    for fit in (
        fit_topics(*fifty_topics, algorithm=algorithm, rng=0),
        fit_topics_sgd(*fifty_topics, algorithm=algorithm, checkpoints=1, rng=0),
    ):
        losses = fit.score(fifty_topics[1], draws=2**14, rng=1)
        assert fit.converged
        assert losses.bayes < losses.gibbs < losses.ordinary
        reached.append(losses[OWN_LOSS[algorithm]] + fit.kl)
    assert reached[0] == pytest.approx(reached[1], abs=0.2)


def test_without_the_running_mean_sgd_stops_short_under_2d(fifty_topics):
    options = {"algorithm": "2D", "steps": 2000, "checkpoints": 1, "rng": 0}
    biased = fit_topics_sgd(*fifty_topics, running_mean=False, **options)
    assert biased.objective > fit_topics_sgd(*fifty_topics, **options).objective + 1
    assert not biased.converged


def test_an_unfinished_run_says_so(fifty_topics):
    assert not fit_topics_sgd(*fifty_topics, steps=5, checkpoints=1, rng=0).converged


def test_the_curve_runs_from_the_prior_to_the_fit_and_does_not_disturb_it():
    held_out, options = np.array([5, 1, 1, 3]), {"steps": 100, "rng": 0, **PRIOR}
    fit = fit_topics_sgd(TOPICS, COUNTS, held_out=held_out, checkpoints=3, **options)
    start = exact_losses(*map(np.array, PRIOR.values()), held_out)
    assert fit.curve.steps.tolist() == [0, 1, 10, 100]
    assert fit.curve.held_out[0].gibbs == pytest.approx(start["2Gib"], rel=1e-3)
    assert fit.curve.held_out[-1].gibbs == pytest.approx(fit.score(held_out, rng=1).gibbs, rel=1e-3)
    assert fit.curve.objective[0] > fit.curve.objective[-1] == fit.objective
    assert np.array_equal(fit.mean, fit_topics_sgd(TOPICS, COUNTS, **options).mean)
    restored = TopicSGDFit.from_dict(json.loads(json.dumps(fit.to_dict())))
    assert restored.curve.held_out == fit.curve.held_out
    assert restored.score(held_out, rng=2) == fit.score(held_out, rng=2)


@pytest.mark.parametrize("algorithm", OWN_LOSS)
def test_an_empty_document_leaves_the_prior(algorithm):
    fit = fit_topics(TOPICS, np.zeros(4), algorithm=algorithm, rng=0, **PRIOR)
    assert fit.converged
    assert fit.mean == pytest.approx(PRIOR["prior_mean"])
    assert fit.covariance == pytest.approx(np.array(PRIOR["prior_variance"]))
    assert set(fit.score(np.zeros(4), rng=0).to_dict().values()) == {0}


def test_a_sparse_row_is_a_document():
    rows = (COUNTS, sparse.csr_matrix(COUNTS), sparse.csr_array([COUNTS, COUNTS])[[1]])
    assert len({fit_topics(TOPICS, row, rng=0).objective for row in rows}) == 1


def test_the_fit_stays_in_the_family():
    fit = fit_topics(TOPICS, 50 * COUNTS, family=Family(mean_norm=0.1, min_variance=0.3), rng=0)
    assert np.linalg.norm(fit.mean) == pytest.approx(0.1)
    assert np.linalg.eigvalsh(fit.covariance) == pytest.approx([0.3, 0.3])


def test_a_zero_in_a_topic_makes_only_2a_infinite():
    topics = [[0.5, 0.5, 0, 0], [0.2, 0.3, 0.5, 0]]
    fit = fit_topics(topics, [1, 2, 3, 0], rng=0)
    losses = fit.score([1, 1, 1, 0], rng=0)
    assert losses.bayes < losses.gibbs < losses.ordinary == math.inf
    with pytest.raises(InputError, match="2A's loss is infinite"):
        fit_topics(topics, [1, 2, 3, 0], algorithm="2A")
    with pytest.raises(InputError, match="word 3, to which no topic gives any probability"):
        fit.score([0, 0, 0, 1])


@pytest.mark.parametrize("fit", [fit_topics, fit_topics_sgd])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"counts": [1, 0, 0, 0, 0, 2]}, "word 5 is outside the vocabulary"),
        ({"counts": [1, 0]}, "4 words, but has 2"),
        ({"counts": [1, -2, 0, 0]}, "-2 for word 1"),
        ({"counts": np.ones((2, 4))}, "one document"),
        ({"counts": ["apple", "pear"]}, "`counts` must be a list of numbers"),
        ({"topics": TOPICS.T}, "row 0 sums to 0.75"),
        ({"topics": TOPICS[:1]}, "2 or more topics"),
        ({"prior_mean": [0, 0, 0]}, "the dimension is 2"),
        ({"algorithm": "3A"}, "one of 2A, 2Bi, 2D"),
    ],
)
def test_bad_input_is_named(fit, change, message):
    with pytest.raises(InputError, match=message):
        fit(**({"topics": TOPICS, "counts": COUNTS} | change))


def test_too_many_draws_are_refused_at_once():
    with pytest.raises(InputError, match="past the limit"):
        fit_topics(TOPICS, COUNTS, draws=10**9)
