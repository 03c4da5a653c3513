"""Choose a reduction, and have it proved. A mistake here loses a proof, and makes none."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, rel_entr

from riskbounds.checker.polynomials import together
from riskbounds.checker.proofs import check
from riskbounds.checker.work import ExhaustedError, RejectedError, budget
from riskbounds.core.balls import precision
from riskbounds.core.validation import Array
from riskbounds.expressions.divergences import Formulas, Point
from riskbounds.expressions.nodes import ONE, ZERO, Node, substitute
from riskbounds.expressions.translation import Algebra
from riskbounds.expressions.walker import parts
from riskbounds.theorems.domain import TheoremDomain, geometric
from riskbounds.theorems.masters import Citation
from riskbounds.theorems.reductions import DIVERGENCE, INVERSE, Reduction, reductions, rescaled
from riskbounds.theorems.statement import (
    EMPIRICAL,
    EMPIRICAL_VARIANCE,
    KL,
    RISK,
    VARIANCE,
    N,
    Theorem,
)
from riskbounds.verify.proof.search import prove

_POINTS, _MOST_RATES, _MOST_ATTEMPTS, _ALGEBRA_WORK = 600, 4, 4, 20_000


class ProvedReduction(NamedTuple):
    """The results that are cited, and the checker's proofs that the theorem follows."""

    rests_on: tuple[Citation, ...]
    proofs: tuple[dict[str, Any], ...]


def derived(theorem: Theorem, screen: "Screen") -> ProvedReduction | None:
    likely = itertools.islice(screen.passed(theorem), _MOST_ATTEMPTS)
    for reduction in (version for each in likely for version in each.versions(theorem)):
        with contextlib.suppress(RejectedError, RecursionError):
            statements = reduction.statements(theorem)
            proofs = list(itertools.takewhile(bool, (prove(each).proof for each in statements)))
            if len(proofs) == len(statements):
                return ProvedReduction(reduction.rests_on, tuple(filter(None, proofs)))
    return None


def rechecked(theorem: Theorem, proofs: Sequence[Any]) -> ProvedReduction | None:
    """If the checker accepts the proofs, and they are of a reduction of this very theorem."""
    with contextlib.suppress(RejectedError), precision():
        shown = [check(each).statement for each in proofs]
        for reduction in reductions(theorem, _rates(theorem)):
            if any(each.statements(theorem) == shown for each in reduction.versions(theorem)):
                return ProvedReduction(reduction.rests_on, tuple(proofs))
    return None


class Screen:
    """Drops the reductions whose facts allow a point, in floats, at which the claim fails."""

    def __init__(self, theorem: Theorem) -> None:
        domain = TheoremDomain(theorem)
        units = np.random.default_rng(0).random((domain.dim + 4, _POINTS))
        # Crowded towards 0 and 1, where bounds are often tight, and with some at each.
        empirical = np.where(
            abs(units[0] - 0.5) > 0.44, units[0] > 0.5, expit(140 * (units[0] - 0.5) ** 3)
        )
        self._shares = np.clip(2 * units[2:4] - 0.5, 0, 1)
        self._point = domain.at(units[4:], 10**9) | {
            EMPIRICAL: empirical,
            KL: geometric(units[1], 1e-3, 1e5) - 1e-3,
        }
        self._edges: dict[tuple[Node, ...], tuple[Point, Array]] = {}

    def passed(self, theorem: Theorem) -> Iterator[Reduction]:
        breaches = functools.cache(self._breaches)
        for reduction in reductions(theorem, _rates(theorem)):
            with np.errstate(all="ignore"):
                # A claim serves many reductions, and its own edge drops most of them at once.
                point, fails = breaches(reduction.claim)
                slacks, errors = _slacks(reduction.facts).in_floats(point)
                if np.any(fails & np.all(slacks >= errors, axis=0)):
                    continue
                point, allowed = self._edge(reduction.facts)
                needed = (reduction.claim, *reduction.premises)
                seems_true = not any(np.any(_fails(each)(point) & allowed) for each in needed)
            if seems_true and np.any(allowed):
                yield reduction

    def is_stronger(self, theorem: Theorem, other: Theorem) -> bool:
        """Whether it seems nowhere to leave more room than the other, and somewhere less."""
        gaps = Formulas(
            *(claim.args[1] - claim.args[0] for claim in map(rescaled, (theorem, other)))
        )
        (room, before), errors = gaps.in_floats(self._at(self._point[EMPIRICAL][::-1]))
        doubt = errors.sum(axis=0)
        return bool(np.any(room < before - doubt) and not np.any(room > before + doubt))

    def _edge(self, facts: tuple[Node, ...]) -> tuple[Point, Array]:
        """Points with the highest and the lowest risk that the facts allow, and which are valid."""
        if facts not in self._edges:
            slacks = _slacks(facts)

            def is_allowed(point: Point) -> Array:
                found: Array = np.all(slacks.in_floats(point)[0] >= 0, axis=0)
                return found

            point = self._around_the_edge(is_allowed)[0]
            self._edges[facts] = point, is_allowed(point)
        return self._edges[facts]

    def _breaches(self, claim: Node) -> tuple[Point, Array]:
        """Points with a risk just beyond what the claim allows, and at which it does fail."""
        fails = _fails(claim)
        point = self._around_the_edge(lambda point: np.logical_not(fails(point)))[1]
        return point, fails(point)

    def _around_the_edge(self, holds: Callable[[Point], Any]) -> tuple[Point, Point]:
        """Just inside and just outside, as the risk rises, falls, or stays the empirical."""
        inner = self._point[EMPIRICAL]
        outer = np.array(np.broadcast_arrays(1.0, 0.0, inner))
        for step in range(32):
            middle = (inner + outer) / 2 if step else outer
            within = holds(self._at(middle))
            inner, outer = np.where(within, middle, inner), np.where(within, outer, middle)
        return self._at(inner), self._at(outer)

    def _at(self, risk: Array) -> Point:
        empirical = self._point[EMPIRICAL]
        return self._point | {
            RISK: risk,
            INVERSE: np.maximum(risk, empirical),
            VARIANCE: self._shares[0] * risk * (1 - risk),
            EMPIRICAL_VARIANCE: self._shares[1] * empirical * (1 - empirical),
            DIVERGENCE: rel_entr(empirical, risk) + rel_entr(1 - empirical, 1 - risk),
        }


def _slacks(facts: Sequence[Node]) -> Formulas:
    return Formulas(*(fact.args[1] - fact.args[0] for fact in facts))


def _fails(relation: Node) -> Callable[[Point], Array]:
    sides = Formulas(*relation.args)

    def fails(point: Point) -> Array:
        (left, right), errors = sides.in_floats(point)
        return np.asarray(~(left <= right + np.nan_to_num(errors.sum(axis=0)) + 1e-12 * abs(right)))

    return fails


def _rates(theorem: Theorem) -> list[Node]:
    """Guesses at u: the masters weigh the empirical risk n·u times as much as the KL."""
    claim = rescaled(theorem)
    found = []
    for part in (*parts(*claim.args), claim.args[1] - claim.args[0]):
        if KL in part.variables and (weight := _slope(part, KL)):
            slopes = [_slope(part, x) for x in (EMPIRICAL, RISK) if x in part.variables]
            for slope in filter(None, slopes):
                found += [_tidied(sign * slope / (N * weight)) for sign in (1, -1)]
            found.append(_tidied(1 / (N * weight)))
    found += [_tidied(p.name / scale) for p in theorem.parameters for scale in (ONE, N)]
    sample = {RISK, EMPIRICAL, VARIANCE, EMPIRICAL_VARIANCE, KL}
    rates = [u for u in dict.fromkeys(found) if u and u.variables.isdisjoint(sample)]
    return [u for u in rates if _may_be_positive(theorem, u)][:_MOST_RATES]


def _slope(node: Node, x: Node) -> Node | None:
    """If the node is linear in x."""
    if any(part.op in ("kl", "klinv") for part in parts(node)):
        return None
    slope = _tidied(substitute(node, {x: x + 1}) - node)
    return slope if slope and slope is not ZERO and x not in slope.variables else None


def _tidied(node: Node) -> Node | None:
    with (
        contextlib.suppress(RejectedError, ExhaustedError, ZeroDivisionError),
        budget(_ALGEBRA_WORK),
    ):
        algebra = Algebra()
        return algebra.back(together(algebra(node)))
    return None


def _may_be_positive(theorem: Theorem, rate: Node) -> bool:
    domain = TheoremDomain(theorem)
    point = domain.at(np.random.default_rng(0).random((domain.dim, 50)), 10**6)
    return not np.any(Formulas(rate).in_floats(point)[0] <= 0)
