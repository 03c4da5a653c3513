"""The steps from a master theorem of `referee` to each of its forms."""

from riskbounds.expressions.terms import Term
from riskbounds.theorems import masters
from riskbounds.verify import Real, claim, exp, implies, log

SOURCE = "Refereeing a theorem, what a proof rests on"
OPEN, CLOSED = Real(above=0, below=1), Real(at_least=0, at_most=1)
RATE, SIZE = Real(above=0), Real(at_least=0)


def limit(form, *terms):
    return Term(form.limit(masters.Terms(*(each.node for each in terms))))


def kl(q, p):
    return q * log(q / p) + (1 - q) * log((1 - q) / (1 - p))


def catoni(q, p, u):
    return -log(1 - p + p * exp(-u)) - u * q


@claim(source=SOURCE, expected="proved", q=OPEN, p=OPEN)
def pinsker(q, p):
    """Pinsker's inequality for two coins."""
    return kl(q, p) >= 2 * (p - q) ** 2


@claim(source=SOURCE, expected="proved", q=OPEN, p=OPEN)
def relative(q, p):
    """Upwards, kl is at least a Gaussian's with variance p."""
    return implies(q <= p, kl(q, p) >= (p - q) ** 2 / (2 * p))


@claim(source=SOURCE, expected="proved", q=OPEN, p=OPEN)
def above_poisson(q, p):
    """kl is at least the KL of two Poisson laws."""
    return kl(q, p) >= q * log(q / p) + p - q


@claim(source=SOURCE, expected="proved", x=SIZE)
def poisson(x):
    """With x = √(2c/q), this puts Poisson's KL at or above c for p = q + √(2qc) + c."""
    return log(1 + x + x**2 / 2) <= x


@claim(source=SOURCE, expected="proved", q=OPEN, p=OPEN, u=RATE)
def kl_above_catoni(q, p, u):
    """So the kl bound gives Catoni's at every u at once."""
    return catoni(q, p, u) <= kl(q, p)


@claim(source=SOURCE, expected="proved", p=CLOSED, u=RATE)
def hoeffding(p, u):
    """Hoeffding's lemma for a coin, which weakens Catoni's bound to q + u/8 + c/u."""
    return log(1 - p + p * exp(-u)) <= -u * p + u**2 / 8


@claim(source=SOURCE, expected="proved", q=CLOSED, c=SIZE, u=RATE)
def linear(q, c, u):
    """The linear form is weaker than Catoni's."""
    return limit(masters.CATONI, q, q, q, c, u) <= limit(masters.LINEAR, q, q, q, c, u)


@claim(source=SOURCE, expected="proved", p=CLOSED, q=CLOSED, c=SIZE, u=RATE)
def quadratic(p, q, c, u):
    """The quadratic form is weaker than the linear one."""
    return implies(
        p <= limit(masters.LINEAR, p, q, q, c, u), p <= limit(masters.QUADRATIC, p, q, q, c, u)
    )


@claim(source=SOURCE, expected="proved", u=Real(above=0, below=3))
def bernstein(u):
    """This weakens Bennett's form to one whose best u gives √(2vc) + c/3."""
    return exp(u) - 1 - u <= u**2 / (2 * (1 - u / 3))
