import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from riskbounds import InputError
from riskbounds.inference.kernel_learning import evidence_cost, learn_kernel
from riskbounds.models.kernels import CORRELATIONS, Kernel


@pytest.mark.parametrize("name", CORRELATIONS)
def test_the_cost_and_its_gradient_are_those_of_the_gaussian_density(name):
    rng = np.random.default_rng(0)
    inputs, targets, logs = rng.normal(size=(25, 3)), rng.normal(size=25), rng.normal(size=5) / 2
    inputs[1] = inputs[0]

    def by_definition(logs):
        kernel = Kernel(name, np.exp(logs[:3]), np.exp(logs[3]))
        covariance = kernel(inputs, inputs) + np.exp(logs[4]) * np.eye(25)
        return -multivariate_normal(cov=covariance).logpdf(targets)

    cost, gradient = evidence_cost(logs, inputs, targets, name)
    assert cost == pytest.approx(by_definition(logs))
    assert gradient == pytest.approx(approx_fprime(logs, by_definition), abs=1e-4)


def test_it_recovers_the_kernel_that_made_the_data_in_their_own_units():
    rng = np.random.default_rng(0)
    inputs = rng.uniform(0, [1000, 0.1, 1], size=(300, 3))
    truth = Kernel("rbf", [150, 0.04, 1e6], 25.0)
    targets = 70 + rng.multivariate_normal(np.zeros(300), truth(inputs, inputs) + np.eye(300) / 4)
    learned = learn_kernel(inputs, targets)
    assert learned.converged
    assert learned.kernel.length_scale[:2] == pytest.approx([150, 0.04], rel=0.25)
    assert learned.kernel.length_scale[2] > 10
    assert learned.noise == pytest.approx(0.5, rel=0.15)
    assert 25 / 3 < learned.kernel.variance < 25 * 3


def test_constant_inputs_and_noiseless_targets_are_harmless():
    inputs = np.column_stack([np.linspace(0, 1, 40), np.ones(40)])
    assert learn_kernel(inputs, np.sin(3 * inputs[:, :1])).noise < 0.01


def test_targets_must_match_the_rows():
    with pytest.raises(InputError, match="each of the 4 rows"):
        learn_kernel(np.eye(4), np.ones(3))
