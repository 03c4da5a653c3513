"""Search one branch of a claim, and put what looks wrong to an exact judge."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.expressions.routines import CASES
from riskbounds.verify.branches import Branch
from riskbounds.verify.instance import Point
from riskbounds.verify.judging import Judgement, Outcome, judge
from riskbounds.verify.search import FloatSearch, Scores
from riskbounds.verify.singularities import singular_points
from riskbounds.verify.verdicts import Tightness
from riskbounds.verify.witnesses import exact_points, in_floats, promising, shrink

_ENOUGH = 0.01
"""The share of blindly chosen points that must be usable, for a test to mean something."""


class CounterexampleSearch:
    """`failure` is a confirmed counterexample, and `trouble` a point that spoils any verdict."""

    def __init__(self, branch: Branch, cases: int | None, seed: int) -> None:
        self.branch, self.instance, self._seed = branch, branch.instance, seed
        affordable = min((routine.cases for routine in self.instance.routines), default=CASES)
        self._slow, self._cases = affordable < CASES, cases or affordable
        self.search = FloatSearch(branch, seed)
        self._judged: dict[Point, Judgement] = {}
        self.failure: Judgement | None = None
        self.trouble: Judgement | None = None

    def survey(self) -> None:
        self.search.survey(self._cases)
        self._survey = self.search.tried()
        if self._survey.violated.any():
            self._examine(self._survey)

    def climb(self) -> None:
        """And glance at what floats cannot judge, in case that saves the attempt at a proof."""
        self.search.approach_edges(max(5, self._cases // 20))
        self.search.climb((2 if self._slow else 3) * self._cases)
        if (scores := self.search.tried()).violated.any():
            self._examine(scores)
        close = scores.usable & ~scores.satisfied
        for doubtful in () if self._slow else (close, scores.lost):
            for place in _mildest(scores.points[:, doubtful], 1):
                for point in exact_points(self.branch, place, few=True)[:1]:
                    self._judge(point, suspected=False)

    def look_closely(self) -> None:
        """At ties, overflows and singular points. A proof would have settled them all."""
        for step in self._examine, self._examine_unusable, self._examine_singular:
            if not self.failure:
                step(self.search.tried())

    def _examine_unusable(self, scores: Scores) -> None:
        """Floats also fail by overflow, so Arb says whether a value is really undefined."""
        lost = _mildest(scores.points[:, scores.lost], scores.usable.size)
        places = [*lost[:3]]
        if any(routine.may_diverge for routine in self.instance.routines):
            # Floats may also give a finite value to what diverges.
            places += [*_mildest(scores.points[:, scores.usable], 1)]
        for place in places:
            points = exact_points(self.branch, place, few=True)
            for point in points[: not self._slow] + points[-1:]:
                self._judge(point, suspected=False)
        # Further into an overflow only a failure counts, since Arb overflows too.
        for place in lost[:: len(lost) // (2 if self._slow else 8) + 1][1:]:
            for point in exact_points(self.branch, place, few=True)[:1]:
                if (found := judge(self.instance, point, self._seed)).outcome is Outcome.FAILS:
                    self.consider(found, suspected=False)

    def _examine_singular(self, scores: Scores) -> None:
        for place, zeros in singular_points(self.search, scores, few=self._slow):
            points = exact_points(self.branch, place, few=self._slow)
            for point, suspected in promising(self.search, points):
                self._judge(point, suspected)
            if self.failure or self.is_undefined:
                return
            for point in points[-1:] if zeros else ():
                found = judge(self.instance, point, self._seed, zeros)
                if found.outcome is Outcome.UNDEFINED:
                    near = found.detail.replace(" there", " at a point that these digits approach")
                    self.consider(replace(found, detail=near), suspected=False)

    @property
    def is_undefined(self) -> bool:
        return self.trouble is not None and self.trouble.outcome is Outcome.UNDEFINED

    def _judge(self, point: Point, suspected: bool) -> None:
        if not self.failure:
            if point not in self._judged:
                self._judged[point] = judge(self.instance, point, self._seed)
            self.consider(self._judged[point], suspected=suspected)

    def consider(self, judgement: Judgement, *, suspected: bool) -> None:
        if judgement.outcome is Outcome.FAILS and not self.failure:
            self.failure = shrink(self.search, judgement, self._seed)
        moderate = self._is_moderate(judgement.point)
        spoils = {
            Outcome.ROUNDED: True,
            Outcome.UNKNOWN: suspected,
            Outcome.UNSETTLED: suspected or moderate,
            Outcome.BLURRED: suspected and moderate,
        }
        is_worse = judgement.outcome is Outcome.UNDEFINED and not self.is_undefined
        if is_worse or (spoils.get(judgement.outcome) and not self.trouble):
            self.trouble = judgement

    def _is_moderate(self, point: Point) -> bool:
        """Far out, or next to an end, an enclosure can fail for want of digits alone."""
        place = in_floats([point]).ravel()
        marks = np.array([(0, *side.floats) for side in self.instance.sides]).reshape(-1, 3)
        gaps = abs(marks - place[:, None])
        return bool((abs(place) < 1e3).all() and not ((gaps > 0) & (gaps < 1e-3)).any())

    def usable(self) -> int:
        return int(self.search.tried().usable.sum())

    def shortage(self) -> str:
        """Why the points tried are too few to call the claim tested, if they are."""
        total, admitted = self._survey.usable.size, int(self._survey.admitted.sum())
        needed, usable = min(total, max(5, _ENOUGH * total)), int(self._survey.usable.sum())
        if admitted < needed:
            return f"only {admitted} of {total} cases met the assumptions"
        if usable < max(needed, admitted / 4):
            return f"the values were NaN or overflowed in {admitted - usable} of {admitted} cases"
        return ""

    def tightness(self) -> Tightness | None:
        scores = self.search.tried()
        ratios = np.where(scores.violated, np.nan, scores.ratios)
        if np.isnan(ratios).all():
            return None
        # Of the points that are as tight as can be printed, the mildest is the one to show.
        [place] = _mildest(scores.points[:, ratios >= np.nanmax(ratios) * (1 - 1e-7)], 1)
        points = exact_points(self.branch, place, few=self._slow)
        if not points:
            return None
        found = self.search.score(in_floats(points)).ratios
        if np.isnan(found).all():
            return None
        index = int(np.argmax(found >= np.nanmax(found) * (1 - 1e-5)))
        return Tightness(float(found[index]), self.instance.shown(points[index]))

    def _examine(self, scores: Scores) -> None:
        for index in _suspects(scores):
            violated = bool(scores.violated[index])
            points = exact_points(self.branch, scores.points[:, index], few=self._slow)
            # A violation too small for floats to see gets a look only as far as looks are cheap.
            points = points[-1:] if self._slow and not violated else points
            for point, suspected in promising(self.search, points):
                self._judge(point, suspected)
            if self.failure:
                return


def _suspects(scores: Scores) -> Iterator[int]:
    """The mildest violations, the worst points, and the mildest of those too close to call."""
    order = np.argsort(_wildness(scores.points), kind="stable")
    close = scores.usable & ~scores.satisfied & ~scores.violated
    highest = [index for index in scores.objectives.argmax(axis=1) if scores.usable[index]]
    kinds = (scores.violated, 3), (close, 2), (close & scores.seems_violated, 1)
    worst, *doubtful = (order[kind[order]][:count] for kind, count in kinds)
    yield from dict.fromkeys(itertools.chain(worst, highest, *doubtful))


def _mildest(points: Array, count: int) -> Array:
    return points.T[np.argsort(_wildness(points), kind="stable")[:count]]


def _wildness(points: Array) -> Array:
    """How far the entries are from 0 and ±1 in orders of magnitude, and from round numbers."""
    distances = abs(np.log10(np.where(points == 0, 1, abs(points))))
    wildness: Array = (distances + (points != points.round(2))).sum(axis=0)
    return wildness
