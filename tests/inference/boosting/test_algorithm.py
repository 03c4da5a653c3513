import functools
import json
import tracemalloc

import numpy as np
import pytest

from riskbounds import boost
from riskbounds.inference.boosting import BoostingWarning

with_and_without = pytest.mark.parametrize("hidden", [{}, {"gradient": None}], ids=["grad", "none"])


@pytest.fixture(scope="module")
def two_modes(targets):
    """The arguments of a run, and its result. Odd seeds go without the gradient."""

    @functools.cache
    def run(name, seed):
        case = getattr(targets, name) | {"rng": seed} | ({"gradient": None} if seed % 2 else {})
        return case, boost(**case)

    return run


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("name", "goal"), [("poster", 0.002), ("distant", 0.01)])
def test_two_modes_are_fitted(two_modes, divergence, name, goal, seed):
    case, result = two_modes(name, seed)
    assert divergence(result.mixture, case["log_density"]) <= goal
    assert len(result.mixture.weights) <= 10


def test_one_atom_is_the_best_gaussian(targets, divergence):
    atom = boost(**targets.poster, components=1, rng=0).mixture
    assert divergence(atom, targets.poster["log_density"]) == pytest.approx(0.117180, abs=1e-3)
    assert [atom.mean[0], atom.scales.item()] == pytest.approx([-0.17222, 1.07994], abs=0.03)


@with_and_without
@pytest.mark.filterwarnings("ignore:.*on the bounds")
@pytest.mark.parametrize("name", ["banana", "cauchy"])
def test_hard_shapes_improve_and_the_trace_tells_the_truth(targets, divergence, name, hidden):
    case = getattr(targets, name)
    result = boost(**case | hidden, components=5, rng=0)
    first, last = (divergence(q, case["log_density"]) for q in (result.first_atom, result.mixture))
    assert 0 < last < first / 10
    assert abs(result.trace[0].elbo.value + first) < 5 * result.trace[0].elbo.stderr
    assert abs(result.elbo.value + last) < 5 * result.elbo.stderr


@pytest.mark.parametrize(("name", "seed"), [("poster", 1), ("distant", 0)])
def test_a_constant_changes_only_the_elbo(two_modes, name, seed):
    case, plain = two_modes(name, seed)
    raised = boost(**case | {"log_density": lambda x: case["log_density"](x) + 1e4})
    points = plain.mixture.sample(100, rng=0)
    assert raised.mixture.logpdf(points) == pytest.approx(plain.mixture.logpdf(points), abs=1e-6)
    assert raised.elbo.value - plain.elbo.value == pytest.approx(1e4, abs=1e-6)


@pytest.mark.filterwarnings("ignore:.*on the bounds")
@pytest.mark.parametrize("variant", ["fixed", "line-search", "corrective"])
def test_plain_variants_improve_and_leave_old_atoms_alone(targets, divergence, variant):
    result = boost(**targets.poster, variant=variant, rng=0)
    assert divergence(result.mixture, targets.poster["log_density"]) < 0.117 / 2
    assert result.mixture.means[0] == result.first_atom.means[0]
    assert [step.entropy_weight for step in result.trace[:3]] == pytest.approx(
        [2**-0.5, 3**-0.5, 0.5]
    )
    if variant == "fixed":
        assert result.mixture.weights == pytest.approx(np.arange(1, 11) / 55)


@with_and_without
@pytest.mark.parametrize("atoms", ["diagonal", "laplace"])
def test_other_atoms(targets, divergence, atoms, hidden):
    result = boost(**targets.poster | hidden, atoms=atoms, components=4, rng=0)
    fits = [
        divergence(q, targets.poster["log_density"]) for q in (result.first_atom, result.mixture)
    ]
    assert result.mixture.kind == atoms
    assert fits[1] < fits[0] / 4


@with_and_without
def test_a_gaussian_far_away_and_badly_scaled_takes_one_atom(hidden):
    mean, root = np.array([1e3, -5.0]), np.array([[1e-3, 0], [70.0, 20.0]])
    precision = np.linalg.inv(root @ root.T)
    case = {
        "log_density": lambda x: -np.sum((x - mean) @ precision * (x - mean), axis=1) / 2,
        "gradient": lambda x: (mean - x) @ precision,
    }
    result = boost(**case | hidden, dim=2, rng=0)
    (scale,) = result.mixture.scales
    assert result.mixture.mean == pytest.approx(mean)
    assert scale @ scale.T == pytest.approx(root @ root.T, rel=1e-4)


def test_an_elbo_of_zero_converges_and_the_gap_is_called_a_diagnostic(targets):
    result = boost(**targets.normal, rng=0)
    assert (result.converged, result.stopped, len(result.trace)) == (True, "gap", 1)
    assert result.elbo.value == pytest.approx(0, abs=1e-9)
    assert "diagnostic, not a proof" in repr(result)


def test_limits_hold_and_are_reported(targets):
    with pytest.warns(BoostingWarning, match="widen `box` or `scale_range`"):
        result = boost(**targets.normal | {"box": (3, 5)}, scale_range=(0.2, 0.5), rng=0)
    assert result.on_bounds == len(result.mixture.weights)
    assert result.mixture.means.min() >= 3
    assert np.abs(result.mixture.scales).max() <= 0.5 + 1e-12


@pytest.mark.parametrize("log_density", [lambda x: 0 * x[:, 0], lambda x: x[:, 0] ** 2])
def test_an_improper_target_warns_and_stays_finite(log_density):
    with pytest.warns(BoostingWarning, match="can be normalised"):
        result = boost(log_density, dim=1, components=2, rng=0)
    assert np.isfinite(result.mixture.sample(10, rng=0)).all()


def test_the_schedule_is_followed(targets):
    options = targets.poster | {"components": 3, "variant": "fixed", "rng": 0}
    trace = boost(**options, entropy_weight=lambda t: 1 / t).trace
    assert [step.entropy_weight for step in trace] == pytest.approx([1, 1 / 2, 1 / 3])


def test_a_result_survives_json(two_modes):
    _, result = two_modes("distant", 0)
    again = type(result).from_dict(json.loads(json.dumps(result.to_dict(), allow_nan=False)))
    assert repr(again) == repr(result)
    assert again.mixture.logpdf(3.0) == result.mixture.logpdf(3.0)


def test_memory_is_linear_in_the_dimension():
    dim = 2000
    tracemalloc.start()
    result = boost(
        lambda x: -np.sum(x**2, axis=1) / 8, dim=dim, gradient=lambda x: -x / 4, restarts=2, rng=0
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.mixture.scales == pytest.approx(np.full((1, dim), 2.0), rel=1e-3)
    assert peak < 8 * dim**2 / 2
