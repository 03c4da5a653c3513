"""The trusted translation keeps each function's value, and has none where the function has none."""

import itertools

import mpmath as mp
import pytest

from riskbounds import verify
from riskbounds.checker.terms import make
from riskbounds.checker.work import RejectedError
from riskbounds.expressions.meaning import meaning
from riskbounds.expressions.nodes import variable
from riskbounds.expressions.terms import Scalar
from riskbounds.expressions.translation import Translation
from riskbounds.verify import Integral, Limit, Matrix, Piecewise, Product, Sum, Symbol, expm
from tests.verify.differential.oracle import OF_ONE, OF_TWO, Value

X, N, K = Scalar(variable("x")), Scalar(variable("n", whole=True)), Symbol("k")
UNKNOWN = ["zeta", "LambertW", "erfinv"]
RELATIONS = ["__lt__", "__le__", "__gt__", "__ge__", "__eq__", "__ne__"]
PAIRS = {
    **{
        name: (getattr(verify, name)(X), lambda x, n, f=f: f(x))
        for name, f in OF_ONE.items()
        if name not in UNKNOWN
    },
    **{name: (getattr(verify, name)(X, N), f) for name, f in OF_TWO.items()},
    **{name: (getattr(X, name)(N), getattr(Value, name)) for name in RELATIONS},
    "branches": (
        Piecewise((1, (X > 0) & (N > 0)), (2, (X == 0) | ~(N >= 0))),
        lambda x, n: 1 if x.x > 0 < n.x else 2 if x.x == 0 or n.x < 0 else mp.nan,
    ),
    "a whole power": (X**N, lambda x, n: x**n),
    "a real power": (N**X, lambda x, n: n**x),
    "a whole harmonic number": (verify.harmonic(N), lambda x, n: OF_ONE["harmonic"](n)),
    "three of x": (verify.binomial(X, 3), lambda x, n: OF_TWO["binomial"](x, 3)),
    "Euler's constant": (verify.EulerGamma * X, lambda x, n: x * +mp.euler),
    "a product": (Product(X + K, (K, 1, N**2)), lambda x, n: mp.rf(x.x + 1, n.x**2)),
    "a sum": (Sum(K * X, (K, 0, N**2)), lambda x, n: x * n**2 * (n**2 + 1) / 2),
    "an integral": (Integral(K**2, (K, N, X)), lambda x, n: (x**3 - n**3) / 3),
}


def translated(term):
    return Translation()(meaning(term.node))


def at(x, n=0):
    return {make("real", value="x"): mp.mpf(x), make("integer", value="n"): mp.mpf(n)}


@pytest.mark.parametrize("name", PAIRS)
def test_a_translation_keeps_the_value(name, evaluate):
    (written, oracle), compared = PAIRS[name], 0
    for x, n in itertools.product([-1.5, -1, 0, 0.5, 2], [-1, 0, 2]):
        if (value := evaluate(translated(written), at(x, n))) is not None:
            expected = Value(oracle(Value(x), Value(n))).x
            assert float(value) == pytest.approx(float(expected), abs=1e-9)
            compared += 1
    assert compared


@pytest.mark.parametrize("x", [0, 1])
def test_a_function_of_a_matrix_with_and_without_equal_eigenvalues(x, evaluate):
    def rows(x):
        return [[1, x, 0], [x, 1, x], [0, x, 2]]

    expected = mp.expm(mp.matrix(rows(x)))
    for i, j in (0, 0), (1, 2):
        value = evaluate(translated(expm(Matrix(rows(X)))[i, j]), at(x))
        assert float(value) == pytest.approx(float(expected[i, j]), abs=1e-12)


@pytest.mark.parametrize("term", [*(getattr(verify, name)(X) for name in UNKNOWN), Limit(X, X, 0)])
def test_what_is_unknown_is_refused(term):
    with pytest.raises(RejectedError, match="does not know"):
        translated(term)
