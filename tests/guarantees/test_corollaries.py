import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskbounds import InputError, corollary
from riskbounds.models import Logistic

PLAIN = {"smoothing": 0, "eta": 0.1, "prior_variance": 2}


@pytest.mark.parametrize("number", [15, 16])
@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("logistic", {"input_norm": 3}),
        ("sparse-gp", {"likelihood": "logistic", "kernel_variance": 9}),
    ],
)
def test_a_convex_loss_gets_the_corollarys_value(number, model, options):
    found = corollary(number, model, n=200, kl=5, **PLAIN, **options)
    assert (found.applies, found.algorithm) == (True, {15: "2A", 16: "2Bi"}[number])
    assert found.value == pytest.approx(5 / (0.1 * 200) + 4 * 3**2 * 0.1 * 2, rel=1e-14)


@pytest.mark.parametrize(
    ("number", "model", "options"),
    [(15, "logistic", {}), (15, "gaussian", PLAIN), (16, "ctm", {}), (17, "logistic", PLAIN)],
)
def test_other_losses_are_told_why_not(number, model, options):
    found = corollary(number, model, n=200, kl=5, **options)
    assert (found.applies, found.value) == (False, None)
    assert "convex" in found.reason


@given(st.integers(0, 2**32).map(np.random.default_rng), st.floats(0, 4))
def test_the_plain_gibbs_and_collapsed_losses_are_convex_and_lipschitz_in_the_root(rng, latent):
    ends = rng.normal(0, 2, (2, 2))
    mean, root = np.array([ends[0], ends.mean(axis=0), ends[1]]).T
    z, weights = np.polynomial.hermite_e.hermegauss(80)
    inner = Logistic().bayes(mean + np.outer(z, root), np.array(latent), np.array(1.0))[0]
    first, middle, last = weights @ inner / weights.sum()
    assert middle <= (first + last) / 2 + 1e-9
    assert abs(first - last) <= np.linalg.norm(ends[0] - ends[1])


def test_the_losses_that_are_refused_are_indeed_not_convex():
    steps, label = np.array([1.0, 5.0, 9.0]), np.array(1.0)
    in_variance = Logistic().gibbs(np.zeros(3), steps, label)[0]
    assert in_variance == pytest.approx([0.8061, 1.1408, 1.3941], abs=5e-5)
    bayes_in_root = Logistic().bayes(np.full(3, 2.0), steps**2, label)[0]
    assert max(np.diff(in_variance, 2), np.diff(bayes_in_root, 2)) < -0.05


@pytest.mark.parametrize("bad", [{"number": 14}, {"n": 0}, {"kl": -1}])
def test_bad_input_is_named(bad):
    with pytest.raises(InputError, match=f"`{next(iter(bad))}` must"):
        corollary(**{"number": 15, "model": "logistic", "n": 9, "kl": 1} | bad)
