"""The known theorems that a proof may cite, for a loss in [0, 1].

Each says that a divergence between the two risks is at most a budget c. Its forms are weaker
statements that are easier to reduce to. `paper_checks/` proves these very formulas for every finite
law, but for Maurer's bound, which is trusted as it is written here.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from riskbounds.core.records import Record
from riskbounds.expressions.functions import exp, log
from riskbounds.expressions.nodes import HALF, Node, make
from riskbounds.theorems.statement import KL, N

_MAURER = "Maurer (2004), A note on the PAC Bayesian theorem"


@dataclass(frozen=True)
class Citation(Record):
    """A result that a proof rests on, and whether the checker accepts it for every finite law."""

    name: str
    source: str
    checked: bool = False


class Terms(NamedTuple):
    """What a form speaks of."""

    risk: Node
    empirical: Node
    variance: Node
    budget: Node
    rate: Node
    """u > 0. Papers often write λ = n·u."""


class Form(NamedTuple):
    """An upper limit on the risk. `lemma` leads to it, unless it is the theorem's own statement."""

    limit: Callable[[Terms], Node]
    lemma: Citation | None = None
    has_rate: bool = True


class Master(NamedTuple):
    """With probability 1 − δ, or in the mean, all its forms hold for all posteriors."""

    citation: Citation
    budget: Callable[[Node], Node]
    """c, from δ."""
    forms: tuple[Form, ...]
    rate_is_fixed: bool = False
    """Whether u must be chosen before the sample."""
    bounds_kl: bool = False
    """Whether it says that kl(empirical, risk) ≤ c, which is two-sided."""


def _theorem(name: str, claim: str) -> Citation:
    return Citation(name, f"paper_checks/derivations/masters.py: {claim}", checked=True)


def _lemma(name: str, claim: str) -> Citation:
    return Citation(name, f"paper_checks/derivations/reductions.py: {claim}", checked=True)


PINSKER = Form(
    lambda x: x.empirical + (x.budget / 2) ** HALF, _lemma("Pinsker's inequality", "pinsker"), False
)
POISSON = Form(
    lambda x: x.empirical + (2 * x.empirical * x.budget) ** HALF + x.budget,
    _lemma("klinv(q, c) ≤ q + √(2qc) + c", "poisson"),
    False,
)
RELATIVE = Form(
    lambda x: x.empirical + (2 * x.risk * x.budget) ** HALF,
    _lemma("kl(q, p) ≥ (p − q)²/(2p) for p ≥ q", "relative"),
    False,
)
CATONI = Form(lambda x: (1 - exp(-x.rate * x.empirical - x.budget)) / (1 - exp(-x.rate)))
UNSOLVED = Form(
    lambda x: x.risk + x.budget + x.rate * x.empirical + log(1 - x.risk * (1 - exp(-x.rate)))
)
"""Catoni's bound, as it is often printed: with the risk left inside its logarithm."""
HOEFFDING = Form(
    lambda x: x.empirical + x.rate / 8 + x.budget / x.rate, _lemma("Hoeffding's lemma", "of_catoni")
)
LINEAR = Form(
    lambda x: (x.rate * x.empirical + x.budget) / (1 - exp(-x.rate)),
    _lemma("1 − exp(−x) ≤ x", "of_catoni"),
)
QUADRATIC = Form(
    lambda x: x.empirical + x.rate * x.risk / 2 + x.budget / x.rate,
    _lemma("u − u²/2 ≤ 1 − exp(−u)", "of_catoni"),
)
BENNETT = Form(
    lambda x: x.empirical + (x.variance * (exp(x.rate) - 1 - x.rate) + x.budget) / x.rate
)
SUB_GAMMA = Form(
    lambda x: make(
        "if",
        3 - x.rate,
        x.empirical + x.variance * x.rate / (2 * (1 - x.rate / 3)) + x.budget / x.rate,
        1,
    ),
    _lemma("exp(u) − 1 − u ≤ u²/(2(1 − u/3)) for u < 3", "sub_gamma"),
)
BERNSTEIN = Form(
    lambda x: x.empirical + (2 * x.variance * x.budget) ** HALF + x.budget / 3,
    _lemma("the best u in Bernstein's inequality", "best_rate"),
    False,
)

_OF_CATONI = (HOEFFDING, QUADRATIC, CATONI, LINEAR, UNSOLVED)
# kl(q, p) is the supremum over u of Catoni's −log(1 − p + p·exp(−u)) − u·q.
_OF_KL = (PINSKER, POISSON, RELATIVE, *_OF_CATONI)

IN_PROBABILITY = (
    Master(
        _theorem("Catoni's bound, at a fixed parameter", "catoni"),
        lambda delta: (KL + log(1 / delta)) / N,
        _OF_CATONI,
        rate_is_fixed=True,
    ),
    Master(
        Citation("Maurer's kl bound", _MAURER),
        lambda delta: (KL + log(2 * N**HALF / delta)) / N,
        _OF_KL,
        bounds_kl=True,
    ),
    Master(
        _theorem("the PAC-Bayes-Bernstein bound, at a fixed parameter", "bernstein"),
        lambda delta: (KL + log(1 / delta)) / N,
        (SUB_GAMMA, BENNETT),
        rate_is_fixed=True,
    ),
)
IN_THE_MEAN = (
    Master(
        _theorem("the kl bound in the mean", "kl_in_the_mean"),
        lambda _: KL / N,
        _OF_KL,
        bounds_kl=True,
    ),
    Master(
        _theorem("Bernstein's bound in the mean", "bernstein_in_the_mean"),
        lambda _: KL / N,
        (BERNSTEIN, SUB_GAMMA, BENNETT),
    ),
)


def holds(form: Form, terms: Terms) -> Node:
    return make("le", terms.risk, form.limit(terms))
