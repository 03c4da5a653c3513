"""The trusted translation keeps SymPy's values, and is undefined wherever SymPy has none."""

import itertools

import mpmath as mp
import pytest
import sympy as sp

from riskbounds.checker.terms import make
from riskbounds.checker.work import RejectedError
from riskbounds.verify import expm
from riskbounds.verify.proof.translation import Translator

X, N, K = sp.Symbol("x", real=True), sp.Symbol("n", integer=True), sp.Symbol("k", integer=True)
VARIABLES = {X: make("real", value="x"), N: make("integer", value="n")}
UNARY = "log Abs sign Heaviside floor ceiling frac sinh cosh tanh coth sech asinh acosh atanh tan"
UNARY += " asin acos erf erfc loggamma gamma factorial digamma"
EXPRESSIONS = [
    *(getattr(sp, name)(X) for name in UNARY.split()),
    *(sp.Piecewise((1, kind(X, N)), (0, True)) for kind in (sp.Lt, sp.Le, sp.Gt, sp.Ge, sp.Ne)),
    sp.Piecewise((1, (X > 0) & (N > 0)), (2, sp.Eq(X, 0) | (N < 0))),
    *(X**N, N**X, X ** sp.Rational(1, 3), sp.Min(X, N), sp.Mod(N, X), sp.beta(X, N)),
    *(sp.binomial(X, N), sp.binomial(X, 3), sp.harmonic(N), sp.EulerGamma * X),
    sp.Product(X + K, (K, 1, N**2)),
    sp.Sum(K * X, (K, 0, N**2)),
    sp.Integral(sp.Symbol("t") ** 2, (sp.Symbol("t"), N, X)),
]


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=str)
def test_a_translation_keeps_the_value(expression, evaluate):
    term, compared = Translator(VARIABLES)(expression), 0
    for x, n in itertools.product([-1.5, -1, 0, 0.5, 2], [-1, 0, 2] if expression.has(N) else [1]):
        value = evaluate(term, {VARIABLES[X]: mp.mpf(x), VARIABLES[N]: mp.mpf(n)})
        if value is not None:
            expected = expression.subs({X: sp.Rational(x), N: n}).doit()
            assert float(value) == pytest.approx(float(expected), abs=1e-9)
            compared += 1
    assert compared


@pytest.mark.parametrize("x", [0, 1])
def test_a_function_of_a_matrix_with_and_without_equal_eigenvalues(x, evaluate):
    matrix = sp.Matrix([[1, X, 0], [X, 1, X], [0, X, 2]])
    expected = mp.expm(mp.matrix(matrix.subs(X, x).tolist()))
    for i, j in (0, 0), (1, 2):
        value = evaluate(Translator(VARIABLES)(expm(matrix)[i, j]), {VARIABLES[X]: mp.mpf(x)})
        assert float(value) == pytest.approx(float(expected[i, j]), abs=1e-12)


@pytest.mark.parametrize("expression", [sp.zeta(X), sp.I * X, sp.Symbol("y"), sp.Limit(X, X, 0)])
def test_what_is_unknown_is_refused(expression):
    with pytest.raises(RejectedError, match="does not know"):
        Translator(VARIABLES)(expression)
