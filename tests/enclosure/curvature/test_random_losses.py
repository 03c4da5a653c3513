"""No difference quotient of a random loss, taken in mpmath from its text, exceeds its constants."""

import random

import mpmath as mp
import pytest

from riskbounds import curvature

FUNCTIONS = {
    "softplus": lambda z: mp.log1p(mp.exp(z)),
    "sigmoid": lambda z: 1 / (1 + mp.exp(-z)),
    **{name: getattr(mp, name) for name in ("exp", "log", "cosh", "tanh", "atan", "sqrt")},
}
LINES = ("f", "(f - t)", "(t*f - 1)", "(3 - 2*f)", "(f/2 + t)", "(40*(f - 9))", "(t*f)")
SHAPES = (
    *("softplus({a})", "sigmoid({a})", "log(cosh({a}))", "atan({a})", "log(1 + {a}**2)"),
    *("abs({a})", "max({a}, {b})", "min({a}**2, 2)", "max(0, {a})**2", "min(softplus({a}), 2)"),
    *("exp(-abs({a}))", "log(exp({a}) + exp({b}))", "tanh(min({a}, t))"),
)


def random_loss(rng):
    terms = (
        rng.choice(("", "-", "t*")) + shape.format(a=rng.choice(LINES[:-1]), b=rng.choice(LINES))
        for shape in rng.sample(SHAPES, rng.choice((1, 2)))
    )
    return " + ".join(terms) + " + t", rng.choice(((-1, 1), (0, 2), (0.5, 3), (-3, -1)))


def extremes(text, ends, window, rng):
    """The greatest second difference, first difference and spread that some points show."""
    code, bends, slopes, values = compile(text, "loss", "eval"), [], [], []
    for _ in range(150):
        t = mp.mpf(rng.choice((*ends, rng.uniform(*ends))))
        step = mp.mpf(10) ** rng.uniform(-4, 0)
        f = rng.choice((0, t, -2 * t, 1.5, 9, 1 / t if t else 0)) + rng.gauss(0, 1) * rng.choice(
            (step, 1, 30)
        )
        f = max(min(mp.mpf(f), window - step), step - window)
        low, mid, high = (eval(code, FUNCTIONS | {"f": f + k * step, "t": t}) for k in (-1, 0, 1))
        bends.append((low - 2 * mid + high) / step**2)
        slopes.append(abs(high - mid) / step)
        values.append(mid)
    return max(bends), max(slopes), max(values) - min(values)


@pytest.mark.parametrize("seed", range(10))
def test_constants_bound_the_difference_quotients(seed):
    rng = random.Random(seed)
    text, ends = random_loss(rng)
    window = rng.choice((mp.inf, 2))
    report = curvature(text, where={"t": ends, "f": (-window, window)})
    constants = report.curvature, report.slope, report.range
    with mp.workdps(60):
        for constant, seen in zip(constants, extremes(text, ends, window, rng), strict=True):
            if constant.status in ("proved", "loose"):
                assert seen <= constant.upper + mp.mpf(10) ** -30, text
    assert any(constant.status != "unknown" for constant in constants), text
