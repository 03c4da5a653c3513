"""The cases that a loss falls into: first as it was written, and then with what cancels gone."""

import itertools
import math
from dataclasses import dataclass, field
from decimal import Decimal

from riskbounds.checker.calculus import Goal, defined
from riskbounds.checker.terms import ZERO, Term, make, substitute, subterms
from riskbounds.core.validation import within_limit
from riskbounds.enclosure.algebra import Facts, condensed, normal, shows, walls
from riskbounds.enclosure.boxes import Box, Side
from riskbounds.enclosure.curvature.domains import LINE, MAX_CASES, Domains, SymbolDomain
from riskbounds.enclosure.curvature.reading import SCORE, term_of
from riskbounds.enclosure.tidying import put, tidy
from riskbounds.expressions import nodes
from riskbounds.expressions.derivatives import JUMPS
from riskbounds.expressions.functions import exp, log
from riskbounds.expressions.nodes import Node, variable
from riskbounds.expressions.numbers import meant
from riskbounds.expressions.translation import Translation
from riskbounds.expressions.walker import fold

MAX_INTERVALS = 3


@dataclass(frozen=True)
class Case:
    """A loss with a value put for each symbol that has a finite set. `box` has the rest, and f."""

    loss: Term
    box: Box
    shifts: tuple[str, ...] = field(default=(), compare=False)
    """The symbols that only shifted f, and were absorbed into it."""

    def doubts(self) -> list[Goal]:
        """What the loss needs in order to be defined, unless it is evident. Inner parts first."""
        needs = defined(Goal(walls(self.box), ZERO), self.loss)
        return [goal for goal in needs if not shows(*goal)]

    def reduced(self) -> "Case":
        """A case with the same values, slopes and curvatures, provided that this one is defined."""
        loss, (low, high), shifts = condensed(self.loss), self.box[SCORE], []
        for x, way in itertools.product(self.box.without(SCORE), (1, -1)):
            moved = condensed(substitute(loss, {SCORE: SCORE - way * x}), without=x)
            if x in loss.variables - moved.variables:
                # The loss is a function of f + way·x, which can stand in for both.
                ends = self.box[x][::way]
                shifts.append(x.value)
                loss, low, high = moved, _moved(low, ends[0], way), _moved(high, ends[1], way)
        used = {x: side for x, side in self.box.without(SCORE).items() if x in loss.variables}
        return Case(loss, Box({SCORE: (low, high)} | used), tuple(shifts))

    def mirrored(self) -> "Case":
        high, low = (_moved(ZERO, end, -1) for end in self.box[SCORE])
        return Case(put(self.loss, {SCORE: -SCORE}), self.box.with_side(SCORE, low, high))


def written_cases(loss: Node, domains: Domains) -> list[Case]:
    """Each is defined only where the loss is, as it was written."""
    finite = {variable(name): each.values for name, each in domains.items() if not each.interval}
    spans = {name: each for name, each in {"f": LINE, **domains}.items() if each.interval}
    within_limit("The number of cases in `where`", math.prod(map(len, finite.values())), MAX_CASES)
    within_limit("The number of intervals in `where`", len(spans) - 1, MAX_INTERVALS)
    box = Box({make("real", value=name): side(domain) for name, domain in spans.items()})
    choices = (dict(zip(finite, row, strict=True)) for row in itertools.product(*finite.values()))
    terms = (term_of("loss", nodes.substitute(loss, values)) for values in choices)
    return [Case(resolved(term, walls(box)), box) for term in terms]


def side(domain: SymbolDomain) -> Side:
    low, high = (
        Translation()(end) if end.op == "infinity" else tidy(term_of("where", end))
        for end in domain.values
    )
    return low, high


def smoothed(loss: Node, smoothing: float) -> Node:
    """−log((1−α)exp(−ℓ) + α)."""
    share = meant(Decimal(repr(smoothing)))
    return -log((1 - share) * exp(-loss) + share) if smoothing else loss


def resolved(term: Term, facts: Facts) -> Term:
    """Without the jumps that evidently lie elsewhere. Their tests stay, as they need a value."""

    def rule(part: Term, args: list[Term]) -> Term:
        part = make(part.op, *args, value=part.value)
        if part.op == "if" and (above := shows(facts, args[0], strict=True)) | shows(
            facts, -args[0]
        ):
            return args[1 if above else 2] + 0 * args[0]
        if part.op == "floor" and (whole := normal(part, facts)).op == "number":
            return whole + 0 * args[0]
        return part

    return fold(term, rule, {})


def jumps(term: Term) -> list[Term]:
    return [part for part in subterms(term) if part.op in JUMPS]


def _moved(end: Term, step: Term, way: int) -> Term:
    if step.op == "infinity":
        return make("infinity", value=way * step.value)
    return end if end.op == "infinity" else tidy(end + way * step)
