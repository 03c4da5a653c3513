"""The margins that make a grid's values hold between its nodes."""

from riskbounds.verify import (
    Abs,
    Choice,
    Rational,
    Real,
    Symbol,
    at_most,
    claim,
    cos,
    equal,
    exp,
    pi,
    sin,
    sqrt,
)

from .._definitions import sigmoid

SOURCE = "Derivations, enclosures"
SHARE = Real(0, 1)
SIZES = {2: "0.0963", 3: "0.125", 4: "0.128", 5: "0.25"}


def _sigmoid_derivative(order, value):
    """σ's derivative as a polynomial in σ itself."""
    s = Symbol("s")
    result = s
    for _ in range(order):
        result = result.diff(s) * s * (1 - s)
    return result.subs(s, value)


@claim(source=SOURCE, expected="proved", order=Choice(*SIZES), s=SHARE)
def sigmoid_derivative_sizes(order, s):
    """The logistic function's derivatives of order 2 to 5 are within 0.0963, ⅛, 0.128 and ¼."""
    found, size = _sigmoid_derivative(order, s), Rational(SIZES[order])
    return [at_most(found, size), at_most(-found, size)]


@claim(source=SOURCE, expected="proved", order=Choice(1, 2, 3, 4, 5, 6), s=SHARE)
def sigmoid_derivative_ratios(order, s):
    """They are within σ itself up to order 5, and within 2σ at order 6."""
    found, size = _sigmoid_derivative(order, s), (2 if order == 6 else 1) * s
    return [at_most(found, size), at_most(-found, size)]


@claim(source=SOURCE, f=Real(-12, 12), step=Real(0, 3), place=SHARE)
def damped_interpolation(f, step, place):
    """ℓ″ is at least exp(−d²/8) times its chord over a cell of width d."""

    def curvature(x):
        return sigmoid(x) * sigmoid(-x)

    chord = (1 - place) * curvature(f) + place * curvature(f + step)
    return at_most(exp(-(step**2) / 8) * chord, curvature(f + place * step))


@claim(source=SOURCE, expected="proved", size=Real(0), turn=Real(-1, 1))
def sigmoid_is_bounded_on_a_strip(size, turn):
    """|1 + exp(−f)| ≥ 1 where |Im f| ≤ π/2."""
    angle = turn * pi / 2
    return at_most(1, (1 + size * cos(angle)) ** 2 + (size * sin(angle)) ** 2)


@claim(source=SOURCE, expected="proved", height=Real(-2, 16))
def gaussian_singularity(height):
    """exp(λ − z²/2) = −1 at a z whose imaginary part is √(√(λ² + π²) − λ)."""
    y = sqrt(sqrt(height**2 + pi**2) - height)
    x = pi / y
    real, imaginary = height - (x**2 - y**2) / 2, -x * y
    return [equal(real + 1, 1), equal(Abs(imaginary), pi)]


@claim(source=SOURCE, expected="proved", height=Real(0, 16), x=Real(0, 40), share=SHARE)
def gaussian_strip(height, x, share):
    """1 + exp(λ − z²/2) has a real part of at least ½ where |Im z| ≤ 1/√(λ + 2)."""
    y = share / sqrt(height + 2)
    return at_most(Rational(1, 2), 1 + exp(height + (y**2 - x**2) / 2) * cos(x * y))
