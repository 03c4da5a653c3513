import numpy as np
import pytest
from hypothesis import find, given, settings

from riskbounds import InputError
from riskbounds.verify import (
    Array,
    Choice,
    Distribution,
    Finite,
    Integer,
    PositiveDefinite,
    Real,
    Simplex,
    Size,
    Symmetric,
    Vector,
    at_most,
)
from riskbounds.verify.instance import Instance


@given(Real(above=0, below=1).strategy(), Real(at_most=-2).strategy(), Integer(3).strategy())
def test_scalars_keep_to_their_ends(chance, negative, count):
    assert 0 < chance < 1
    assert negative <= -2
    assert isinstance(count, int)
    assert count >= 3


@given(Vector(3, radius=2).strategy(), PositiveDefinite(3, 0.5, 4).strategy())
def test_vectors_and_matrices_keep_to_their_sets(vector, matrix):
    assert np.linalg.norm(vector) <= 2 + 1e-14
    assert (matrix == matrix.T).all()
    spectrum = np.linalg.eigvalsh(matrix)
    assert 0.5 - 1e-13 <= spectrum[0] <= spectrum[-1] <= 4 + 1e-13


@given(Simplex(4, at_least=0.1).strategy(), Distribution(3, Real(1, 2)).strategy())
def test_weights_sum_to_one(weights, law):
    assert weights.min() >= 0.1
    assert weights.sum() == pytest.approx(1)
    assert law.repeated(2).mean(sum) == pytest.approx(2 * np.dot(law.values, law.weights))


@pytest.mark.parametrize(
    ("domain", "is_extreme"),
    [
        (Real(), lambda x: x < -1e9),
        (Size(1, 3), lambda size: size == 3),
        (Array((2, 3), Real(0, 1)), lambda a: a.shape == (2, 3) and a.max() == 1),
        (Vector(3), lambda m: np.linalg.norm(m) > 1 - 1e-12),
        (Symmetric(2, 0, 1), lambda a: a[0, 1] < -0.3),
    ],
)
def test_strategies_reach_the_extremes(domain, is_extreme):
    assert is_extreme(find(domain.strategy(), is_extreme, settings=settings(max_examples=1000)))


@pytest.mark.parametrize(
    ("domain", "inside", "outside"),
    [
        (Real(above=0, at_most=0.1), 0.1, 0),
        (Integer(1, 5), 5, 2.5),
        (Vector(2), [0.6, 0.8], [0.6, 0.800000000001]),
        (Simplex(2, above=0), [0.3, 0.7], [0.3, 0.700000000001]),
        (Simplex(2, above=0), [1 / 3, 2 / 3], [0, 1]),
        (Symmetric(2, 1, 3), [[2, 1], [1, 2]], [[2, 1], [1, 2.00000000001]]),
    ],
)
def test_membership_is_exact(domain, inside, outside):
    instance = Instance(lambda x: at_most(0, 1), {"x": domain}, {})
    assert instance.contains(domain.entries(inside))
    assert not instance.contains(domain.entries(outside))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Real(1, 0), "empty"),
        (lambda: Real(above=1, at_most=1), "empty"),
        (lambda: Real(0, above=0), "not both"),
        (lambda: Real("0", 1), "Expected a number"),
        (lambda: Real(float("nan")), "real number"),
        (lambda: Integer(0.5), "whole numbers"),
        (Choice, "at least one"),
        (lambda: Size(1, 10**9), "past the limit"),
        (lambda: Vector(0), "`size`"),
        (lambda: Vector(2, radius=-1), "`radius`"),
        (lambda: Vector("dim").strategy(), "name of a Size"),
        (lambda: PositiveDefinite(2, -1, 1), "`low`"),
        (lambda: Symmetric(2, 1, 0), "empty"),
        (lambda: Simplex(3, at_least=0.5).strategy(), "No room"),
        (lambda: Finite([1, 2], [1]), "one weight"),
        (lambda: Finite([0, 1], [0.5, 0.5]).repeated(11), "past the limit"),
    ],
)
def test_bad_domains_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
