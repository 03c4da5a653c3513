"""The cited theorems, against their definitions in mpmath."""

import itertools

import mpmath
import numpy as np
import pytest

from riskbounds.expressions.divergences import Formulas
from riskbounds.expressions.nodes import variable
from riskbounds.theorems import masters
from riskbounds.theorems.statement import DELTA, KL, N

NAMES = masters.Terms(*map(variable, masters.Terms._fields))


def kl(q, p):
    return sum(a * mpmath.log(a / b) for a, b in [(q, p), (1 - q, 1 - p)] if a)


def catoni(q, p, u):
    return -mpmath.log(1 - p + p * mpmath.exp(-u)) - u * q


def bennett(q, p, v, u):
    return u * (p - q) - (mpmath.expm1(u) - u) * v


def spent(master, q, p, v, u):
    """The least budget with which the master allows this point."""
    if master.bounds_kl:
        return kl(q, p)
    if masters.BERNSTEIN in master.forms:
        return bennett(q, p, v, mpmath.log1p((p - q) / v))
    return bennett(q, p, v, u) if masters.BENNETT in master.forms else catoni(q, p, u)


@pytest.mark.parametrize("master", masters.IN_PROBABILITY + masters.IN_THE_MEAN)
def test_each_form_allows_all_that_its_master_does(master):
    rng = np.random.default_rng(0)
    for _ in range(200):
        q, p = np.sort(rng.random(2) ** rng.choice([1, 4])) * [rng.random() > 0.2, 1]
        v, u = p * (1 - p) * rng.random(), 10 ** rng.uniform(-2, 1)
        budget = max(float(spent(master, q, p, v, u)), 0)
        limits = Formulas(*(form.limit(NAMES) for form in master.forms))
        values = limits.in_floats(dict(zip(NAMES, (p, q, v, budget, u), strict=True)))[0]
        assert np.all(values >= p * (1 - 1e-9))


@pytest.mark.parametrize("master", masters.IN_PROBABILITY)
def test_each_budget_covers_the_exponential_moment(master):
    values, weights = (0, 0.3, 1), (0.2, 0.3, 0.5)
    laws = [(values, weights), ((0, 1), (0.5, 0.5)), ((0, 1), (0.05, 0.95))]
    for (losses, chances), n, u in itertools.product(laws, range(1, 7), (0.1, 1, 4)):
        p = np.dot(losses, chances)
        v = np.dot(np.square(losses), chances) - p**2
        moment = sum(
            np.prod(np.take(chances, draws))
            * mpmath.exp(n * spent(master, np.take(losses, draws).mean(), p, v, u))
            for draws in itertools.product(range(len(losses)), repeat=n)
        )
        (budget,), _ = Formulas(master.budget(DELTA)).in_floats({KL: 0, N: n, DELTA: 0.5})
        assert moment / 0.5 <= np.exp(n * budget) * (1 + 1e-12)
