"""The meaning of the checker's terms, written again in mpmath."""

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
