"""Normal forms, ranges, derivatives and limits of random terms, against mpmath."""

import contextlib
import random

import mpmath as mp
import pytest
from flint import arb, fmpq

from riskbounds.checker.calculus import derivative
from riskbounds.checker.context import Context, Fact
from riskbounds.checker.limits import limit
from riskbounds.checker.ranges import Range
from riskbounds.checker.rules.numerics import _by_taylor
from riskbounds.checker.terms import INFINITY, PI, ZERO, add, make, mul, number, substitute
from riskbounds.checker.work import ExhaustedError, RejectedError, budget

X, Y = make("real", value="x"), make("real", value="y")
SMOOTH = ["exp", "log", "log", "sin", "cos", "atan", "erfc", "psi"]
KINKED = ["abs", "floor", "max", "if"]
EXPONENTS = [2, 3, -1, -2, fmpq(1, 2), fmpq(1, 2), fmpq(-1, 2), fmpq(2, 3)]
PLACES = [fmpq(k, 4) for k in (-9, -4, -2, 0, 0, 1, 2, 4, 4, 6, 13)]


def drawn(rng, depth, functions):
    if not depth:
        return rng.choice([X, X, Y, PI, number(rng.choice(PLACES))])
    a, b, c = (drawn(rng, rng.randrange(depth), functions) for _ in range(3))
    op = rng.choice(["add", "add", "sub", "mul", "mul", "pow", "pow", *rng.sample(functions, 4)])
    if op in ("add", "sub", "mul", "pow"):
        return {"add": add(a, b), "sub": a - b, "mul": mul(a, b)}.get(
            op, a ** rng.choice(EXPONENTS)
        )
    args = {"max": (a, b), "if": (a, b, c)}.get(op, (a,))
    return make(op, *args, value=rng.randrange(-1, 3) if op == "psi" else None)


def real(ratio):
    return mp.mpf(int(ratio.p)) / int(ratio.q)


def cases(seed, count, functions):
    """A term, a point, and some facts that hold there, often with equality."""
    rng = random.Random(seed)
    for _ in range(count):
        point = {X: rng.choice(PLACES), Y: rng.choice(PLACES)}
        values = [*point.items(), (X - Y, point[X] - point[Y])]
        gaps = [(t - end, value - end) for t, value in values for end in rng.sample(PLACES, 2)]
        sides = [(t if gap > 0 or (not gap and rng.random() < 0.5) else -t, gap) for t, gap in gaps]
        facts = tuple(Fact(t, bool(gap) and rng.random() < 0.5) for t, gap in sides)
        yield drawn(rng, 4, functions), {x: real(v) for x, v in point.items()}, facts


def is_robust(evaluate, term, point):
    """Whether rounding does not decide its value, as it does that of floor(sin π)."""
    value = evaluate(term, point)
    with mp.workdps(37):
        rough = evaluate(term, point)
    with mp.workdps(90):
        fine = evaluate(term, point)
    return None not in (value, rough, fine) and abs(rough - value) + abs(fine - value) < 1e-9


SKIPPED = RejectedError, ExhaustedError, OverflowError


def test_normal_forms_and_ranges_keep_the_value(evaluate):
    compared = 0
    for term, point, facts in cases(1, 400, SMOOTH + KINKED):
        with contextlib.suppress(*SKIPPED), budget(100_000):
            if is_robust(evaluate, term, point):
                known, value = Context(facts), evaluate(term, point)
                span = known.range(term)
                assert float(span.low) - 1e-9 * (1 + abs(value)) <= value
                assert float(span.high) + 1e-9 * (1 + abs(value)) >= value
                assert not (known.shows(term, strict=True) and value <= 0)
                assert not (known.shows(-term) and value > 1e-9)
                normal = evaluate(known.normal(term), point)
                assert normal == pytest.approx(value, rel=1e-9, abs=1e-9)
                compared += 1
    assert compared > 200


def test_derivatives_agree_with_differences(evaluate):
    compared, step = 0, mp.mpf(10) ** -15
    for term, point, _ in cases(2, 300, SMOOTH):
        with contextlib.suppress(*SKIPPED):
            near = [evaluate(term, point | {X: point[X] + s * step}) for s in (1, -1)]
            if None not in near and is_robust(evaluate, slope := derivative(term, X), point):
                difference = (near[0] - near[1]) / (2 * step)
                assert evaluate(slope, point) == pytest.approx(difference, rel=1e-6, abs=1e-6)
                compared += 1
    assert compared > 100


@pytest.mark.parametrize(("end", "near"), [(ZERO, "1e-25"), (INFINITY, "1e8")])
def test_limits_are_approached(end, near, evaluate):
    compared = 0
    for term, point, facts in cases(3, 400, SMOOTH):
        with contextlib.suppress(*SKIPPED), budget(100_000):
            found = limit(Context(facts[2:4]), term, X, end, 1)
            places = (mp.mpf(near) ** power for power in (0.25, 1))
            far, close = (evaluate(term, point | {X: x}) for x in places)
            if None not in (far, close) and is_robust(evaluate, found, point):
                target = evaluate(found, point)
                assert abs(close - target) <= 0.8 * abs(far - target) + 1e-3 * (1 + abs(target))
                compared += 1
    assert compared > 100


def test_taylor_models_hold_the_values(evaluate):
    compared, rng = 0, random.Random(4)
    for drawn_term, point, _ in cases(4, 250, SMOOTH * 3 + KINKED):
        # A difference of like terms is where the model, and not interval arithmetic, decides.
        term = substitute(drawn_term, {Y: X / 2})
        term -= substitute(term, {X: X * fmpq(1023, 1024)})
        low, width = float(point[X]) - rng.choice([0, 1 / 16]), rng.choice([1 / 8, 1, 4])
        with contextlib.suppress(*SKIPPED), budget(100_000):
            box = {X: Range(arb(low), arb(low + width))}
            span = _by_taylor(term, box) if term.variables else None
            for place in ({X: mp.mpf(low + width * t)} for t in (0, 0.3, 1) if span):
                if is_robust(evaluate, term, place):
                    value = evaluate(term, place)
                    slack = 1e-12 * (1 + abs(value))
                    assert float(span.low) - slack <= value <= float(span.high) + slack
                    compared += 1
    assert compared > 250
