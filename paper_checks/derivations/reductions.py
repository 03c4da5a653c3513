"""The steps from a master theorem of `referee` to each of its forms.

Where kl(q, p) is finite and p is 0 or 1, q equals p, and every form holds at once.
"""

from riskbounds.theorems import masters
from riskbounds.verify import Choice, Real, claim, exp, implies, log, sqrt, using, xlogy

from .masters import POSITIVE, SOURCE, UNIT, catoni_gap, kl, limit

OPEN, SIZE = Real(above=0, below=1), Real(at_least=0)
FROM_KL = {"p": OPEN, "q": UNIT, "c": SIZE}


def holds(form, p, q, c, u=None, v=None):
    return p <= limit(getattr(masters, form), p, q, q if v is None else v, c, c if u is None else u)


@claim(source=SOURCE, expected="proved", **FROM_KL)
def pinsker(p, q, c):
    """Pinsker's inequality for two coins."""
    return implies(kl(q, p) <= c, using(2 * (p - q) ** 2 <= kl(q, p), holds("PINSKER", p, q, c)))


@claim(source=SOURCE, expected="proved", **FROM_KL)
def relative(p, q, c):
    """Upwards, kl is at least a Gaussian's with variance p."""
    steps = [(p - q) ** 2 / (2 * p) <= kl(q, p), (p - q) ** 2 <= 2 * p * c]
    return implies([q <= p, kl(q, p) <= c], using(steps, holds("RELATIVE", p, q, c)))


@claim(source=SOURCE, expected="proved", q=SIZE, p=POSITIVE, c=SIZE)
def _poisson_inverse(q, p, c):
    """The inverse of the KL of two Poisson laws."""
    return implies(xlogy(q, q / p) + p - q <= c, holds("POISSON", p, q, c))


@claim(source=SOURCE, expected="proved", **FROM_KL)
def poisson(p, q, c):
    """kl is at least the KL of two Poisson laws."""
    steps = [xlogy(q, q / p) + p - q <= kl(q, p), _poisson_inverse(q, p, c)]
    return implies(kl(q, p) <= c, using(steps, holds("POISSON", p, q, c)))


@claim(source=SOURCE, expected="proved", p=OPEN, q=UNIT, u=POSITIVE)
def kl_above_catoni(p, q, u):
    """So the kl bound gives Catoni's at every u at once."""
    return catoni_gap(q, p, u) <= kl(q, p)


FORMS = Choice("CATONI", "UNSOLVED", "HOEFFDING", "LINEAR", "QUADRATIC")


@claim(source=SOURCE, expected="proved", form=FORMS, p=UNIT, q=UNIT, c=SIZE, u=POSITIVE)
def of_catoni(form, p, q, c, u):
    """Each form of Catoni's bound follows from it."""
    steps = {
        "HOEFFDING": [log(1 - p + p * exp(-u)) <= -u * p + u**2 / 8],
        "LINEAR": [log(1 - p + p * exp(-u)) <= -p * (1 - exp(-u))],
        "QUADRATIC": [log(1 - p + p * exp(-u)) <= -p * (u - u**2 / 2)],
    }
    return implies(catoni_gap(q, p, u) <= c, using(steps.get(form, []), holds(form, p, q, c, u)))


BERNSTEIN = {"p": UNIT, "q": UNIT, "v": SIZE, "c": SIZE}


@claim(source=SOURCE, expected="proved", **BERNSTEIN, u=Real(above=0, below=3))
def sub_gamma(p, q, v, c, u):
    """Bennett's form gives Bernstein's."""
    step = exp(u) - 1 - u <= u**2 / (2 * (1 - u / 3))
    steps = [step, v * (exp(u) - 1 - u) <= v * u**2 / (2 * (1 - u / 3))]
    return implies(holds("BENNETT", p, q, c, u, v), using(steps, holds("SUB_GAMMA", p, q, c, u, v)))


@claim(source=SOURCE, expected="proved", s=POSITIVE, more=POSITIVE, c=SIZE)
def best_rate(s, more, c):
    """At the best u, Bernstein's form gives √(2vc) + c/3. This covers all v > 0 and gaps > 0."""
    v, gap, u = s**2, 3 * more * (s + more / 2), 3 * more / (s + more)
    steps = [9 * more**2 <= 2 * c, 3 * more <= sqrt(2 * c)]
    bound = using(steps, [u > 0, u < 3, holds("BERNSTEIN", gap, 0 * gap, c, u, v)])
    return implies(gap <= v * u / (2 * (1 - u / 3)) + c / u, bound)


@claim(source=SOURCE, expected="proved", gap=POSITIVE, c=SIZE)
def best_rate_without_variance(gap, c):
    """If v is 0 and the gap passes c/3, Bernstein's form fails at a u just below 3."""
    u = (c / gap + 3) / 2
    return implies(gap > c / 3, [u > 0, u < 3, ~holds("SUB_GAMMA", gap, 0 * gap, c, u, 0 * gap)])
