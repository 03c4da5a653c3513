from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from paper_checks.experiments.boosting_toy import TARGETS


def _banana(x):
    return -(x[:, 0] ** 2) / 8 - (x[:, 1] - x[:, 0] ** 2 / 2) ** 2 / 2 - np.log(4 * np.pi)


def _banana_gradient(x):
    bend = x[:, 1] - x[:, 0] ** 2 / 2
    return np.column_stack([x[:, 0] * (bend - 0.25), -bend])


@pytest.fixture(scope="session")
def targets():
    """Normalised densities, as the arguments of `boost`."""

    def case(log_density, gradient, dim, box=None):
        return {"log_density": log_density, "gradient": gradient, "dim": dim, "box": box}

    return SimpleNamespace(
        **{name: case(t.log_density, t.gradient, 1, t.box) for name, t in TARGETS.items()},
        banana=case(_banana, _banana_gradient, 2),
        cauchy=case(
            lambda x: -np.log(np.pi * (1 + x[:, 0] ** 2)), lambda x: -2 * x / (1 + x**2), 1
        ),
        normal=case(lambda x: -(x[:, 0] ** 2 + np.log(2 * np.pi)) / 2, np.negative, 1),
    )


@pytest.fixture(scope="session")
def divergence():
    """KL(mixture‖target) in one or two dimensions, on a grid under each atom."""

    def integrate(mixture, log_density):
        line = np.linspace(-9, 9, 1801 if mixture.dim == 1 else 91)
        noise = np.stack(np.meshgrid(*[line] * mixture.dim), axis=-1).reshape(-1, mixture.dim)
        law = stats.laplace(scale=0.5**0.5) if mixture.kind == "laplace" else stats.norm
        masses, total = law.pdf(noise).prod(axis=1), 0.0
        for weight, mean, scale in zip(mixture.weights, mixture.means, mixture.scales, strict=True):
            points = mean + (noise @ scale.T if mixture.kind == "full" else noise * scale)
            ratios = mixture.logpdf(points) - log_density(points)
            total += weight * np.average(ratios, weights=masses)
        return total

    return integrate
