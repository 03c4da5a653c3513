"""The exact constants of the losses of a score: each one bounds, and is attained."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Rational,
    Real,
    acosh,
    at_most,
    claim,
    cosh,
    equal,
    exp,
    log,
    sinh,
    sqrt,
)

from .._definitions import (
    derivative,
    gaussian_loss,
    logistic_loss,
    sigmoid,
    smoothed_loss,
    square_loss,
)

SOURCE, POSITIVE = "Derivations, exact constants", Real(above=0)
ALPHA = Real(above=0, below=1)


@claim(source=SOURCE, f=Real(), alpha=ALPHA)
def logistic_curvature_bounds(f, alpha):
    """The smoothed logistic loss has ℓ″ ≤ D(α)."""
    return at_most(logistic_loss(f, alpha).diff(f, 2), theory.logistic_curvature(TERMS, alpha))


@claim(source=SOURCE, expected="proved", x=Real(), a=POSITIVE)
def logistic_curvature_hyperbolic_form(x, a):
    """With α = exp(−2a) and f = x − a, ℓ″ = sinh x · sinh a/(cosh x + cosh a)²."""
    bend = derivative(lambda f: logistic_loss(f, exp(-2 * a)), x - a, 2)
    return equal(bend, sinh(x) * sinh(a) / (cosh(x) + cosh(a)) ** 2)


@claim(source=SOURCE, expected="proved", z=Real(at_least=1), c=Real(at_least=2))
def logistic_curvature_peak(z, c):
    """(z² − 1)/(z + C)⁴, where z = cosh x, is largest at the root c of c² − Cc − 2."""
    C = c - 2 / c
    return at_most((z**2 - 1) * (c + C) ** 4, (c**2 - 1) * (z + C) ** 4)


@claim(source=SOURCE, expected="proved", root=ALPHA)
def logistic_curvature_closed_form(root):
    """The library's D(α) is ℓ″ at that root. With the two claims above, this proves the bound."""
    C = (1 + root**2) / (2 * root)
    c = (1 + root**2 + sqrt((1 + root**2) ** 2 + 32 * root**2)) / (4 * root)
    formula = theory.logistic_curvature(TERMS, root**2)
    return [equal(c**2 - C * c, 2), equal(formula**2 * (c + C) ** 4, (C**2 - 1) * (c**2 - 1))]


@claim(source=SOURCE, expected="proved", alpha=Real(1e-6, 0.999))
def logistic_curvature_attained(alpha):
    """ℓ″ = D(α) at that peak."""
    C = (1 + alpha) / (2 * sqrt(alpha))
    peak = acosh((C + sqrt(C**2 + 8)) / 2) + log(alpha) / 2
    bend = derivative(lambda f: logistic_loss(f, alpha), peak, 2)
    return equal(bend, theory.logistic_curvature(TERMS, alpha))


@claim(source=SOURCE, expected="proved", f=Real())
def plain_logistic_constants(f):
    """The plain logistic loss has 0 ≤ ℓ″ ≤ D(0) = ℓ″(0), and −1 ≤ ℓ′ ≤ 0."""
    slope, bend = (logistic_loss(f).diff(f, order) for order in (1, 2))
    top = theory.logistic_curvature(TERMS, 0)
    limits = [at_most(0, bend), at_most(bend, top), at_most(-1, slope), at_most(slope, 0)]
    return [*limits, equal(bend.subs(f, 0), top)]


@claim(source=SOURCE, expected="proved", f=Real(), alpha=ALPHA)
def logistic_range_exact(f, alpha):
    """The smoothed logistic loss falls, by u as the likelihood goes from 0 to 1."""
    loss = logistic_loss(f, alpha)
    span = smoothed_loss(0, alpha) - smoothed_loss(1, alpha)
    return [at_most(loss.diff(f), 0), equal(span, theory.log_loss_range(TERMS, alpha))]


@claim(source=SOURCE, expected="proved", t=Real(), odds=POSITIVE, noise=POSITIVE)
def gaussian_curvature_bounds(t, odds, noise):
    """The smoothed Gaussian loss has ℓ″ ≤ P/((P + α′)σ_Y²)."""
    alpha = odds / (1 + odds)
    bend = derivative(lambda f: gaussian_loss(f, alpha, noise), t * noise, 2)
    return at_most(bend, theory.gaussian_curvature(TERMS, alpha, noise))


@claim(source=SOURCE, expected="proved", alpha=Real(at_least=0, below=1), noise=POSITIVE)
def gaussian_curvature_attained(alpha, noise):
    """It is attained at zero residual, also without smoothing."""
    bend = derivative(lambda f: gaussian_loss(f, alpha, noise), 0, 2)
    return equal(bend, theory.gaussian_curvature(TERMS, alpha, noise))


@claim(source=SOURCE, expected="proved", f=POSITIVE, odds=POSITIVE, noise=POSITIVE)
def gaussian_range_exact(f, odds, noise):
    """The smoothed Gaussian loss rises with the residual, by u in all."""
    alpha = odds / (1 + odds)
    loss = gaussian_loss(f, alpha, noise)
    span = smoothed_loss(0, alpha) - loss.subs(f, 0)
    formula = theory.gaussian_loss_range(TERMS, alpha, noise)
    return [at_most(0, loss.diff(f)), equal(exp(span), exp(formula))]


def _square_bend(s):
    return s**2 * (1 - s) * (2 - 3 * s)


@claim(source=SOURCE, expected="proved", f=Real(), s=Real(0, 1))
def square_curvature_bounds(f, s):
    """The square loss has ℓ″ = s²(1 − s)(2 − 3s) ≤ (39 + 55√33)/4608, where s = σ(−f)."""
    return [
        equal(square_loss(f).diff(f, 2), _square_bend(sigmoid(-f))),
        at_most(_square_bend(s), theory.square_curvature(TERMS)),
    ]


@claim(source=SOURCE, expected="proved")
def square_curvature_attained():
    """It is attained at s = (15 − √33)/24."""
    return equal(_square_bend((15 - sqrt(33)) / 24), theory.square_curvature(TERMS))


@claim(source=SOURCE, expected="proved")
def printed_constant_is_loose():
    """At α = 0.01 the printed logistic constant is between 2,586 and 2,587 times the exact one."""
    alpha = Rational(1, 100)
    printed = theory.logistic_curvature_printed(TERMS, alpha)
    ratio = printed / theory.logistic_curvature(TERMS, alpha)
    return [at_most(2586, ratio), at_most(ratio, 2587)]
