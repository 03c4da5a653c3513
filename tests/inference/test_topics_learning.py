import numpy as np
import pytest
from scipy import special

from riskbounds import InputError
from riskbounds.inference import fit_topics, learn_topics
from riskbounds.inference.topic_learning import log_ratio_moments

TOPICS = np.kron(np.eye(3), np.full(4, 0.25))


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    shares = special.softmax(2 * rng.standard_normal((80, 3)), axis=1)
    return rng.multinomial(200, shares @ TOPICS)


def test_planted_topics_are_found_and_can_be_fitted_with(corpus):
    learned = learn_topics(corpus, topics=3, topic_floor=0.002, passes=20, rng=0)
    order = learned.topics.argmax(axis=1) // 4
    assert sorted(order) == [0, 1, 2]
    assert learned.topics == pytest.approx(TOPICS[order], abs=0.03)
    assert learned.topics.min() >= 0.002
    assert learned.topics.sum(axis=1) == pytest.approx(1)
    prior = {"prior_mean": learned.prior_mean, "prior_variance": learned.prior_variance}
    fit = fit_topics(learned.topics, 100 * TOPICS[order[1]], rng=0, **prior)
    assert fit.shares(rng=0)[1] > 0.9


def test_documents_left_out_or_empty_play_no_part(corpus):
    padded = np.vstack([np.full(12, 1000), corpus[:9], np.zeros(12)])
    learned = learn_topics(padded, topics=3, leave_out=[0], passes=2, rng=0)
    assert learned.to_dict() == learn_topics(corpus[:9], topics=3, passes=2, rng=0).to_dict()
    assert learned.documents == 9


def test_one_document_still_gives_a_proper_prior(corpus):
    learned = learn_topics(corpus[:1], topics=5, passes=2, rng=0)
    assert np.linalg.eigvalsh(learned.prior_variance).min() > 0
    assert "Learned topics" in repr(learned)


def test_the_moments_are_those_of_sampled_log_ratios():
    dirichlets, rng = np.array([[1.0, 5, 2], [8, 1.5, 3]]), np.random.default_rng(0)
    logs = np.log(np.concatenate([rng.dirichlet(row, 200_000) for row in dirichlets]))
    ratios = logs[:, :2] - logs[:, 2:]
    mean, covariance = log_ratio_moments(dirichlets)
    assert mean == pytest.approx(ratios.mean(axis=0), abs=0.01)
    assert covariance == pytest.approx(np.cov(ratios.T), abs=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topic_floor": 0.1}, "`topic_floor` must be .* < 0.0833"),
        ({"topics": 1}, "`topics` must be"),
        ({"leave_out": 80}, "`leave_out` must be a whole number from 0 to 79"),
        ({"leave_out": range(80)}, "no words to learn from"),
    ],
)
def test_bad_input_is_named(corpus, options, message):
    with pytest.raises(InputError, match=message):
        learn_topics(corpus, **options)
