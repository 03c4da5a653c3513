import numpy as np
import pytest

from riskbounds import InputError, boost


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"log_density": lambda x: np.where(x[:, 0] > 1, np.nan, 0)},
            r"returned NaN at \[\s*[1-9]",
        ),
        ({"log_density": lambda x: np.where(x[:, 0] < 0, -np.inf, 0)}, r"−∞ at \[-.*log Jacobian"),
        ({"log_density": lambda x: np.full(len(x), np.inf)}, r"returned \+inf at"),
        ({"log_density": lambda x: -(x**2)}, r"shape \(\d+,\).*returned shape \(\d+, 1\)"),
        ({"log_density": lambda x: -np.sum(x**2)}, r"returned shape \(\)"),
        ({"log_density": lambda x: None}, "real numbers"),
        ({"log_density": lambda x: 1j * x[:, 0]}, "real numbers"),
        ({"log_density": 3}, "`log_density` must be a function"),
        ({"gradient": lambda x: -x[:, 0]}, r"`gradient` must return shape \(\d+, 1\)"),
        ({"gradient": lambda x: x * np.nan}, "`gradient` must be finite.*NaN at"),
        ({"dim": 0}, "`dim`"),
        ({"components": 2.5}, "`components`"),
        ({"components": 10**6}, "past the limit"),
        ({"dim": 10**12}, "past the limit"),
        ({"dim": 600, "atoms": "full"}, "past the limit"),
        ({"dim": 2000, "gradient": None}, "Without `gradient`"),
        ({"box": (1, -1)}, "low < high"),
        ({"box": 5}, "a pair"),
        ({"box": ([0, 0], [1, 1])}, "`box`"),
        ({"box": (0, np.inf)}, "`box` must be finite"),
        ({"scale_range": (0, 1)}, "`scale_range`"),
        ({"scale_range": (2, 1)}, "`scale_range`"),
        ({"atoms": "cauchy"}, "one of full, diagonal, laplace"),
        ({"variant": 2}, "`variant`"),
        ({"entropy_weight": lambda t: -1}, "`entropy_weight`"),
        ({"tolerance": np.nan}, "`tolerance`"),
        ({"rng": "seed"}, "`rng`"),
    ],
)
def test_the_error_names_the_cause(targets, options, message):
    with pytest.raises(InputError, match=message):
        boost(**targets.normal | {"rng": 0} | options)


def test_a_function_that_works_in_place_does_no_harm():
    def log_density(x):
        x -= 3
        return -(x[:, 0] ** 2) / 2

    assert boost(log_density, dim=1, rng=0).mixture.mean == pytest.approx([3])


@pytest.mark.parametrize(
    ("log_density", "gradient"),
    [
        (lambda x: -np.abs(x[:, 0]), lambda x: -np.sign(x)),
        (lambda x: 1e12 - x[:, 0] ** 2, lambda x: -2 * x),
        (lambda x: (-500 - x[:, 0] ** 2).astype(np.float32), lambda x: -2 * x),
    ],
    ids=["kink", "large constant", "single precision"],
)
@pytest.mark.filterwarnings("error")
def test_a_right_gradient_is_not_doubted(log_density, gradient):
    result = boost(log_density, dim=1, gradient=gradient, components=1, rng=0)
    assert result.mixture.mean == pytest.approx([0], abs=0.02)


@pytest.mark.filterwarnings("ignore:.*on the bounds")
@pytest.mark.parametrize("factor", [-1, 2])
def test_a_wrong_gradient_is_refused(targets, factor):
    with pytest.raises(InputError, match="`gradient` disagrees"):
        boost(**targets.normal | {"gradient": lambda x: -factor * x}, components=1, rng=0)
