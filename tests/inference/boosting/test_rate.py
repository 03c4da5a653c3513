import itertools
import math

import numpy as np
import pytest
from scipy import integrate, special, stats

from riskbounds import InputError
from riskbounds.inference.boosting import atom_curvature, finite_frank_wolfe

VARIANTS = ("fixed", "line-search", "corrective")
COINS = [[0.6, 0.4], [0.4, 0.6]]


@pytest.mark.parametrize("accuracy", [1, 0.25])
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("seed", range(4))
def test_runs_stay_under_the_rate_and_the_gap(seed, variant, accuracy):
    rng = np.random.default_rng(seed)
    atoms, target = rng.uniform(1, 2, (6, 8)), rng.uniform(1, 2, 8)
    run = finite_frank_wolfe(atoms, target, variant=variant, iterations=60, accuracy=accuracy)
    assert np.all(run.errors <= run.rates)
    assert np.all(run.errors <= run.gaps + 1e-12)
    assert run.errors[-1] < run.errors[0] / 10


def test_the_error_and_curvature_are_their_definitions():
    run = finite_frank_wolfe(COINS, [1, 9], iterations=1)
    first, best = special.rel_entr(COINS, [0.1, 0.9]).sum(axis=1)
    assert run.errors == pytest.approx([first - best, 0])
    assert run.curvature == pytest.approx(2 * 0.2**2 / (0.4 * 0.6))


def test_the_rate_holds_where_the_posters_step_breaks_it():
    heads = np.linspace(0.4, 0.6, 101)
    atoms = np.column_stack([1 - heads, heads])
    run = finite_frank_wolfe(atoms, [0.1, 0.9], iterations=1000, accuracy=0.25)
    assert np.all(run.errors <= run.rates)
    assert run.errors[10] > 0


def test_the_corrective_variant_reaches_inside_the_hull():
    run = finite_frank_wolfe(COINS, [1, 1], variant="corrective", iterations=1)
    assert run.weights == pytest.approx([0.5, 0.5])


def test_disjoint_atoms_have_no_rate():
    run = finite_frank_wolfe(np.eye(3), [1, 2, 5], variant="corrective", iterations=5)
    assert run.weights == pytest.approx([1 / 8, 2 / 8, 5 / 8], abs=1e-6)
    assert (run.curvature, run.rates) == (None, None)
    assert "curvature is infinite" in repr(run)


@pytest.mark.parametrize(
    ("atoms", "target", "options", "message"),
    [
        (COINS, [1, 1, 1], {}, "a column for each of the 3 outcomes"),
        ([[1, -1]], [1, 1], {}, "masses ≥ 0"),
        ([[0, 0]], [1, 1], {}, "all zero"),
        (COINS, [1, 0], {}, "masses > 0"),
        (COINS, [1, 1], {"accuracy": 0}, "`accuracy`"),
        (COINS, [1, 1], {"variant": "refined"}, "`variant`"),
        (COINS, [1, 1], {"iterations": 10**9}, "`iterations`"),
    ],
)
def test_bad_finite_problems_are_refused(atoms, target, options, message):
    with pytest.raises(InputError, match=message):
        finite_frank_wolfe(atoms, target, **options)


@pytest.mark.parametrize(
    ("atoms", "law", "unit"), [("full", stats.norm, 1), ("laplace", stats.laplace, 0.5**0.5)]
)
def test_the_curvature_brackets_twice_the_worst_chi_squared(atoms, law, unit):
    line = np.linspace(-40, 40, 80_001)
    logs = [law.logpdf(line, mean, unit * size) for mean in (0, 0.5) for size in (1, 1.1, 1.2)]
    pairs = itertools.permutations(logs, 2)
    worst = max(integrate.simpson(np.exp(2 * one - other), x=line) for one, other in pairs)
    found = atom_curvature(dim=3, box=(0, 0.5), scale_range=(1, 1.2), atoms=atoms)
    assert found.lower == pytest.approx(worst**3 - 1)
    assert found.upper >= 2 * found.lower
    assert atoms == "laplace" or found.upper == pytest.approx(2 * found.lower)
    rate = found.rate(8, initial_error=1, accuracy=0.5)
    assert rate == pytest.approx(2 * (2 * found.upper + 1) / 6)


@pytest.mark.parametrize(
    ("atoms", "widest", "finite"),
    [
        ("full", 1.4142135623730949, True),
        ("full", 1.4142135623730951, False),
        ("diagonal", 2, False),
        ("laplace", 1.99, True),
        ("laplace", 2, False),
    ],
)
def test_the_curvature_says_when_it_is_infinite(atoms, widest, finite):
    found = atom_curvature(dim=1, box=(0, 1), scale_range=(1, widest), atoms=atoms)
    assert found.finite == finite
    assert ("is infinite" in repr(found)) != finite
    assert finite or found.rate(10, initial_error=1) == math.inf


def test_a_vast_curvature_is_not_called_infinite():
    found = atom_curvature(dim=1, box=(-40, 40), scale_range=(1, 1))
    assert (found.finite, found.upper) == (True, None)
    assert found.lower > 1e300
