"""The language of claims again, on mpmath's numbers. It shares no code with the package.

NaN stands for no value. Where rounding could decide an outcome, `UnsureError` is raised.
"""

import functools
import operator
from types import SimpleNamespace

import mpmath as mp

DIGITS = 100
STEP, NOISE, BLUR = mp.mpf(2) ** -80, mp.mpf(2) ** -270, 1e-8
STATE = SimpleNamespace(is_differentiating=False)


class UnsureError(Exception):
    pass


def sign_of(gap):
    if abs(gap) < BLUR and gap and not STATE.is_differentiating:
        raise UnsureError
    return mp.sign(gap)


def settled(x):
    """What is a whole number but for rounding is that number."""
    if isinstance(x, mp.mpc) or not mp.isfinite(x):
        return mp.nan
    if abs(x) > 1e9 and not STATE.is_differentiating:
        raise UnsureError
    return mp.nint(x) if x and mp.nint(x) and abs(x - mp.nint(x)) < NOISE else x


def lifted(function, inside=lambda *_: True):
    def apply(*args):
        values = [Value(each).x for each in args]
        if any(map(mp.isnan, values)):
            return Value(mp.nan)
        for x in values:
            sign_of(x - mp.nint(x))
        try:
            return Value(settled(mp.mpmathify(function(*values))) if inside(*values) else mp.nan)
        except (ZeroDivisionError, ValueError):
            return Value(mp.nan)

    return apply


def plus(a, b):
    return 0 if abs(a + b) < NOISE * abs(a) else a + b


def compared(allowed):
    truth = lifted(lambda a, b: int(sign_of(plus(a, -b)) in allowed))
    return lambda a, b: Truth(truth(a, b).x)


def both_ways(function, inside=lambda *_: True):
    forward = lifted(function, inside)
    return forward, lambda a, b: forward(b, a)


class Value:
    def __init__(self, x):
        self.x = x.x if isinstance(x, Value) else mp.mpf(x)

    __add__, __radd__ = both_ways(plus)
    __sub__, __rsub__ = both_ways(lambda a, b: plus(a, -b))
    __mul__, __rmul__ = both_ways(operator.mul)
    __truediv__, __rtruediv__ = both_ways(operator.truediv)
    __pow__, __rpow__ = both_ways(operator.pow, lambda a, b: a or b >= 0)
    __neg__, __abs__ = lifted(operator.neg), lifted(abs)
    __le__, __lt__, __ge__, __gt__ = map(compared, [(-1, 0), (-1,), (0, 1), (1,)])
    __eq__, __ne__ = compared((0,)), compared((-1, 1))


class Truth(Value):
    def __and__(self, other):
        return other if self.x == 1 else self

    def __or__(self, other):
        return other if self.x == 0 else self

    def __xor__(self, other):
        return self != other

    def __invert__(self):
        return Truth(1 - self.x)


def piecewise(*branches):
    for value, condition in branches:
        if (truth := Value(condition).x) != 0:
            return Value(value if truth == 1 else mp.nan)
    return Value(mp.nan)


def derivative(function, at):
    """By difference quotients, from each side on which the function has values."""
    centre = Value(function(Value(at))).x
    STATE.is_differentiating = True
    try:
        quotients = [(Value(function(Value(at) + h)).x - centre) / h for h in (STEP, -STEP)]
    finally:
        STATE.is_differentiating = False
    slopes = [each for each in quotients if not mp.isnan(each)]
    if mp.isnan(centre) or any(abs(each) > 1e9 or abs(each - slopes[0]) > BLUR for each in slopes):
        return Value(mp.nan)
    if not slopes:
        raise UnsureError
    return Value(mp.nint(slopes[0]) if abs(slopes[0] - mp.nint(slopes[0])) < 1e-11 else slopes[0])


def total(join, start):
    def fold(function, low, high):
        if mp.isnan(last := floor(high).x):
            return Value(mp.nan)
        terms = (function(Value(k)) for k in range(low, int(last) + 1))
        return functools.reduce(join, terms, Value(start))

    return fold


def binomial(n, k):
    if k == int(k):
        return mp.ff(n, k) / mp.factorial(k) if k >= 0 else 0
    return mp.gamma(n + 1) * mp.rgamma(k + 1) * mp.rgamma(n - k + 1)


class Law:
    def __init__(self, values, weights):
        self.pairs = list(zip(values, weights, strict=True))

    def mean(self, function):
        return sum(weight * Value(function(value)) for value, weight in self.pairs)

    probability = mean

    def repeated(self, n):
        pairs = [((), 1)]
        for _ in range(n):
            pairs = [((*s, x), p * q) for s, p in pairs for x, q in self.pairs]
        return Law(*zip(*pairs, strict=True))


def of_matrix(function):
    """Of the symmetric matrix [[a, b], [b, c]]."""
    return lifted(lambda a, b, c: real(function(mp.matrix([[a, b], [b, c]]))))


def real(x):
    return 0 if abs(x) < 1e-70 else x


def spectral(function, matrix):
    values, basis = mp.eigsy(matrix)
    images = [function(Value(real(each))).x for each in values]
    return basis * mp.diag(images) * basis.T


def inverse(matrix):
    (a, b), (c, d) = matrix.tolist()
    return mp.matrix([[d, -b], [-c, a]]) / plus(a * d, -b * c)


floor, log = lifted(mp.floor), lifted(mp.log)
SAME = "exp expm1 sqrt cbrt log1p log10 sin cos tan cot sec csc sinh cosh tanh coth sech csch asin"
SAME += " acos atan asinh acosh atanh sign erf erfc erfinv gamma factorial zeta"
OF_ONE = {name: lifted(getattr(mp, name)) for name in SAME.split()} | {
    "log": log,
    "floor": floor,
    "log2": lifted(lambda x: mp.log(x, 2)),
    "sigmoid": lifted(mp.sigmoid),
    "softplus": lifted(lambda x: mp.log(1 + mp.exp(x))),
    "Abs": lifted(abs),
    "Heaviside": lifted(lambda x: (1 + mp.sign(x)) / 2),
    "ceiling": lifted(mp.ceil),
    "frac": lifted(mp.frac),
    "normcdf": lifted(mp.ncdf),
    "LambertW": lifted(mp.lambertw, lambda x: x >= -mp.exp(-1)),
    "loggamma": lifted(mp.loggamma, lambda x: x > 0),
    "digamma": lifted(mp.digamma, lambda x: x > 0),
    "harmonic": lifted(mp.harmonic, lambda x: x > -1),
}
OF_TWO = {
    "Max": lifted(max),
    "Min": lifted(min),
    "Mod": lambda a, b: a - b * floor(Value(a) / b),
    "xlogy": lambda x, y: piecewise((0, Value(x) == 0), (x * log(y), True)),
    "beta": lifted(lambda a, b: mp.gamma(a) * mp.gamma(b) / mp.gamma(a + b)),
    "binomial": lifted(binomial),
}
ORACLE = SimpleNamespace(
    **OF_ONE,
    **OF_TWO,
    polygamma=lifted(lambda order, x: mp.psi(int(order), x), lambda _, x: x > 0),
    Rational=lambda top, bottom: Value(top) / bottom,
    Piecewise=piecewise,
    Finite=Law,
    derivative=derivative,
    substituted=lambda function, x, value: function(value),
    sum=total(operator.add, 0),
    product=total(operator.mul, 1),
    trace_of_cube=of_matrix(lambda a: (a**3)[0, 0] + (a**3)[1, 1]),
    det=of_matrix(lambda a: plus(a[0, 0] * a[1, 1], -(a[0, 1] ** 2))),
    of_inverse=of_matrix(lambda a: inverse(a)[0, 1]),
    least_eigenvalue=of_matrix(lambda a: mp.eigsy(a)[0][0]),
    norm=of_matrix(lambda a: max(map(abs, mp.eigsy(a)[0]))),
    of_exp=of_matrix(lambda a: mp.expm(a)[0, 1]),
    trace_of_log=of_matrix(lambda a: sum(spectral(log, a)[i, i] for i in (0, 1))),
    of_root=of_matrix(lambda a: spectral(OF_ONE["sqrt"], a)[0, 0]),
)
