"""Lemma 10, the logistic and Gaussian instances (E3), and logistic VI's convexity (E6)."""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import (
    Array,
    Choice,
    Matrix,
    Real,
    Vector,
    at_most,
    claim,
    equal,
    exp,
    expand,
    hessian,
    log,
    normal_mean,
    pi,
    sin,
    sqrt,
)

from .._definitions import (
    derivative,
    gaussian_loss,
    logistic_loss,
    normal_density,
    sigmoid,
    smoothed_loss,
)

POSITIVE, LABEL = Real(above=0), Choice(-1, 1)
ALPHA = Real(above=0, below=1)
GAUSSIAN = {"y": Real(), "f": Real(), "noise": POSITIVE}


@claim(source="Lemma 10, proof", expected="proved", p=POSITIVE, odds=POSITIVE)
def smoothing_as_a_shift(p, odds):
    """−log((1−α)p + α) = const − log(p + α′), where α′ = α/(1−α)."""
    return equal(smoothed_loss(p, odds / (1 + odds)), log(1 + odds) - log(p + odds))


def _curved_score(w):
    """‖∇f‖² ≤ 2, and no singular value of ∇²f exceeds 1."""
    return sin(w[0]) + sin(w[1])


@claim(source="Equation (18)", expected="proved", w=Array(2, Real()), alpha=ALPHA)
def eq_18(w, alpha):
    """∇²ℓ = ℓ″∇f∇fᵀ + ℓ′∇²f."""
    f = _curved_score(w)
    slope, bend = (derivative(lambda x: logistic_loss(x, alpha), f, order) for order in (1, 2))
    gradient = Matrix([f]).jacobian(w)
    chain = bend * gradient.T * gradient + slope * hessian(f, w)
    return equal(hessian(logistic_loss(f, alpha), w), chain)


@claim(source="Lemma 10 (main paper)", w=Array(2, Real(-4, 4)), v=Vector(2), alpha=Real(0, 0.9))
def lemma_10(w, v, alpha):
    """B_H = c₂c₁ᶠ + c₁c₂ᶠ bounds the Hessian of ℓ(f(w))."""
    bend = derivative(lambda t: logistic_loss(_curved_score(w + t * v), alpha), 0, 2)
    curvature = theory.logistic_curvature(TERMS, alpha)
    return at_most(bend, theory.composite_hessian(TERMS, curvature, 1, 2, 1))


@claim(source="Lemma 10 (main paper)", expected="proved", w=POSITIVE, c=Array(3, POSITIVE))
def lemma_10_attained(w, c):
    """It is attained on the line, wherever the loss and the score both rise and are convex."""
    score = c[0] * w**2 + c[1] * w
    slope, curvature = (derivative(lambda f: c[2] * f**3, score, order) for order in (1, 2))
    bound = theory.composite_hessian(TERMS, curvature, slope, score.diff(w) ** 2, score.diff(w, 2))
    return equal(expand(c[2] * score**3).diff(w, 2), bound)


@claim(source="Equation (19)", expected="proved", f=Real(), jet=Array(3, POSITIVE), odds=POSITIVE)
def eq_19(f, jet, odds):
    """∂²(−log(p + α′)) = p′²/(p + α′)² − p″/(p + α′), whatever the values of p, p′ and p″."""
    p, slope, bend = jet
    loss = -log(p + slope * f + bend * f**2 / 2 + odds)
    return equal(loss.diff(f, 2).subs(f, 0), slope**2 / (p + odds) ** 2 - bend / (p + odds))


@claim(source="Equation (20)", expected="proved", y=LABEL, f=Real())
def eq_20(y, f):
    """∂p/∂f = yσ(1 − σ) ≤ ¼, in absolute value too."""
    s = sigmoid(y * f)
    return [equal(s.diff(f), y * s * (1 - s)), at_most(s * (1 - s) * 4, 1)]


@claim(source="Equation (21)", expected="proved", y=LABEL, f=Real())
def eq_21(y, f):
    """∂²p/∂f² = y²σ(1 − σ)(1 − 2σ)."""
    s = sigmoid(y * f)
    return equal(s.diff(f, 2), y**2 * s * (1 - s) * (1 - 2 * s))


@claim(source="Equation (22)", expected="proved", y=LABEL, f=Real())
def eq_22(y, f):
    """∂³p/∂f³ = y³σ(1 − σ)(1 − 6σ + 6σ²), whose roots are 0, 1 and ½ ± √3/6."""
    s, offset = sigmoid(y * f), sqrt(3) / 6
    factored = 6 * (s - 0.5 - offset) * (s - 0.5 + offset)
    quadratic = 1 - 6 * s + 6 * s**2
    return [equal(s.diff(f, 3), y**3 * s * (1 - s) * quadratic), equal(quadratic, factored)]


@claim(source="Section B, logistic", expected="proved", s=Real(0, 1))
def least_sigmoid_curvature(s):
    """The minimum of (21) is −√3/18, at σ = ½ + √3/6."""
    bend, least = s * (1 - s) * (1 - 2 * s), -sqrt(3) / 18
    return [at_most(least, bend), equal(bend.subs(s, (3 + sqrt(3)) / 6), least)]


@claim(source="Section B, logistic", expected="proved", f=Real(), alpha=ALPHA)
def logistic_printed_constant(f, alpha):
    """ℓ″ ≤ 1/(16α′²) + √3/(18α′)."""
    bound = theory.logistic_curvature_printed(TERMS, alpha)
    return at_most(logistic_loss(f, alpha).diff(f, 2), bound)


def _eq_19_at_its_worst(slope, bend, odds):
    """At p = 0, with the largest p′ and the least p″."""
    return derivative(lambda f: -log(slope * f + bend * f**2 / 2 + odds), 0, 2)


@claim(source="Section B, logistic", expected="proved", odds=POSITIVE)
def logistic_printed_constant_is_eq_19(odds):
    """That is (19) at p = 0, p′ = ¼ and p″ = −√3/18."""
    worst = _eq_19_at_its_worst(derivative(sigmoid, 0), -sqrt(3) / 18, odds)
    return equal(theory.logistic_curvature_printed(TERMS, odds / (1 + odds)), worst)


def _bell(y, f, noise):
    return exp(-((y - f) ** 2) / (2 * noise**2)) / (sqrt(2 * pi) * noise**3)


@claim(source="Equation (23)", expected="proved", **GAUSSIAN)
def eq_23(y, f, noise):
    """∂p/∂f = p·(y − f)/σ_Y²."""
    return equal(normal_density(y, f, noise**2).diff(f), _bell(y, f, noise) * (y - f))


@claim(source="Equation (24)", expected="proved", **GAUSSIAN)
def eq_24(y, f, noise):
    """∂²p/∂f² = p·(−1 + (y − f)²/σ_Y²)/σ_Y², which vanishes at y − f = ±σ_Y."""
    bend = normal_density(y, f, noise**2).diff(f, 2)
    stationary = [equal(bend.subs(f, y + side * noise), 0) for side in (-1, 1)]
    return [equal(bend, _bell(y, f, noise) * (-1 + (y - f) ** 2 / noise**2)), *stationary]


def _density_derivative(t, noise, order):
    """At the residual y − f = t·σ_Y."""
    return derivative(lambda f: normal_density(0, f, noise**2), -t * noise, order)


@claim(source="Section B, Gaussian", expected="refuted", t=Real(), noise=POSITIVE)
def e3_printed(t, noise):
    """∂p/∂f ≤ exp(−½)/(√(2π)σ_Y)."""
    return at_most(_density_derivative(t, noise, 1), 1 / (sqrt(2 * pi * exp(1)) * noise))


@claim(source="Erratum E3", expected="proved", t=Real(), noise=POSITIVE)
def e3_repaired(t, noise):
    """∂p/∂f ≤ exp(−½)/(√(2π)σ_Y²)."""
    return at_most(_density_derivative(t, noise, 1), 1 / (sqrt(2 * pi * exp(1)) * noise**2))


@claim(source="Section B, Gaussian", expected="proved", t=Real(), noise=POSITIVE)
def least_density_curvature(t, noise):
    """∂²p/∂f² ≥ −1/(√(2π)σ_Y³)."""
    return at_most(-1 / (sqrt(2 * pi) * noise**3), _density_derivative(t, noise, 2))


@claim(source="Section B, Gaussian", expected="proved", f=Real(), alpha=ALPHA, noise=Real(0.05, 20))
def gaussian_printed_constant(f, alpha, noise):
    """ℓ″ ≤ 1/(2πσ_Y⁴α′²) + 1/(√(2π)σ_Y³α′): the final constant survives E3."""
    bound = theory.gaussian_curvature_printed(TERMS, alpha, noise)
    return at_most(gaussian_loss(f, alpha, noise).diff(f, 2), bound)


@claim(source="Section B, Gaussian", expected="proved", odds=POSITIVE, noise=POSITIVE)
def gaussian_printed_constant_is_eq_19(odds, noise):
    """That is (19) at p = 0 and the least p″, with the largest p′ rounded up by √e."""
    slope, bend = _density_derivative(1, noise, 1), _density_derivative(0, noise, 2)
    worst = _eq_19_at_its_worst(sqrt(exp(1)) * slope, bend, odds)
    return equal(theory.gaussian_curvature_printed(TERMS, odds / (1 + odds), noise), worst)


@claim(source="Remark E6", expected="refuted", a=Real(1, 9), b=Real(1, 9))
def e6_printed(a, b):
    """The logistic Gibbs loss is convex in the variance, so that Corollary 15 covers it.

    The supplement does not claim this.
    """
    middle, *ends = (normal_mean(lambda f: log(1 + exp(-f)), 0, v) for v in ((a + b) / 2, a, b))
    return at_most(middle, sum(ends) / 2)


@claim(source="Remark E6", m=Array(2, Real(-4, 4)), c=Array(2, Real(0.1, 3)))
def e6_repaired(m, c):
    """It is convex in the mean and the standard deviation."""
    ends = [normal_mean(logistic_loss, m[i], c[i] ** 2) for i in (0, 1)]
    return at_most(normal_mean(logistic_loss, sum(m) / 2, (sum(c) / 2) ** 2), sum(ends) / 2)
