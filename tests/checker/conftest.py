"""The meaning of the checker's terms, written again in mpmath."""

import functools
import itertools
import math

import mpmath as mp
import pytest


class UndefinedError(Exception):
    pass


def value_of(term, point, bound=()):
    op = term.op

    def at(index):
        return value_of(term.args[index], point, bound)

    if op in ("sum", "integral"):
        return total(term, at(1), at(2), lambda t: value_of(term.args[0], point, (t, *bound)))
    if op in ("mean", "least"):
        body, x = term.args
        law = atoms(x.args[0], point)
        values = [value_of(body, {**point, x: each}, bound) for each, _ in law]
        return min(values) if op == "least" else mp.fdot(values, [w for _, w in law])
    if op == "apply":
        function, *points = term.args
        return point[function](*(point[x] for x in points))
    if op == "if":
        return at(1) if at(0) > 0 else at(2)
    args = [at(index) for index in range(len(term.args))]
    if op in ("number", "pow"):
        ratio = mp.mpf(int(term.value.p)) / int(term.value.q)
        if op == "number":
            return ratio
        if (args[0] < 0 and term.value.q > 1) or (args[0] == 0 and ratio < 0):
            raise UndefinedError
        return args[0] ** ratio
    if op in ("log", "psi") and args[0] <= 0:
        raise UndefinedError
    if op in ("exp", "erfc", "sin", "cos", "psi") and abs(args[0]) > 1e9:
        raise OverflowError
    if op == "eig":
        size = math.isqrt(len(args))
        matrix = mp.matrix([args[i * size : (i + 1) * size] for i in range(size)])
        return mp.eigsy((matrix + matrix.T) / 2, eigvals_only=True)[term.value]
    special = {
        "real": lambda: point[term],
        "integer": lambda: point[term],
        "bound": lambda: bound[term.value],
        "infinity": lambda: term.value * mp.inf,
        "pi": lambda: +mp.pi,
        "add": lambda: mp.fsum(args),
        "mul": lambda: mp.fprod(args),
        "max": lambda: max(args),
        "abs": lambda: abs(args[0]),
        "psi": lambda: mp.loggamma(*args) if term.value < 0 else mp.psi(term.value, *args),
    }
    return special[op]() if op in special else getattr(mp, op)(*args)


def atoms(law, point):
    """Its points with their weights. Every ordered sample is listed."""
    if law.op == "law":
        return list(enumerate(point[law]))
    if law.op == "sample":
        entries = point[law.args[0]]
        return [(each, mp.mpf(1) / len(entries)) for each in entries]
    if (n := int(value_of(law.args[1], point))) < 1:
        raise UndefinedError
    draws = itertools.product(atoms(law.args[0], point), repeat=n)
    return [(tuple(x for x, _ in each), mp.fprod(w for _, w in each)) for each in draws]


def small_model(variables, rng):
    """Values for laws, numbers and functions, which often meet the usual assumptions."""
    point = {}
    for x in sorted(variables, key=lambda x: (x.op == "function", x.value)):
        if x.op == "law":
            shares = [rng.choice([1, 1, 2, 5, 20]) for _ in range(rng.choice([1, 2, 2, 3]))]
            point[x] = [mp.mpf(each) / sum(shares) for each in shares]
        elif x.op == "function":
            point[x] = random_function(x, point, rng)
        else:
            whole = x.op == "integer"
            point[x] = mp.mpf(rng.choice([1, 2, 2, 3] if whole else [-2, 0, 0.1, 0.5, 0.9, 1, 3]))
    return point


def random_function(x, point, rng):
    values = rng.choice([[0, 0.25, 1], [0, 0.25, 1], [0.5, 1, 4], [-2, -0.5, 0, 1, 3]])
    drawn = functools.cache(lambda *points: mp.mpf(rng.choice(values)))
    if not x.value.endswith("density"):
        return drawn

    def density(*points):
        masses = [abs(drawn(*points[:-1], w)) * weight for w, weight in atoms(x.args[-1], point)]
        return abs(drawn(*points)) / sum(masses) if any(masses) else mp.mpf(1)

    return density


@pytest.fixture
def draw_model():
    return small_model


def total(term, low, high, body):
    if term.op == "integral":
        if low > high:
            raise UndefinedError
        with mp.workdps(15):
            return mp.quad(body, [max(low, -30), *[0] * (low < 0 < high), min(high, 30)])
    if low % 1 or (high != mp.inf and high % 1):
        raise UndefinedError
    if high == mp.inf:
        with mp.workdps(15):
            return mp.nsum(body, [low, high])
    return mp.fsum(body(mp.mpf(k)) for k in range(int(low), int(high) + 1))


@pytest.fixture
def evaluate():
    """A term's value at a point, or None where it is undefined."""

    def evaluated(term, point):
        try:
            return value_of(term, point)
        except UndefinedError:
            return None

    with mp.workdps(60):
        yield evaluated
