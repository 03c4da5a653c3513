"""What must be shown, point by point, for a theorem to follow from a master. This is trusted."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from riskbounds.checker.calculus import Statement
from riskbounds.checker.work import RejectedError
from riskbounds.expressions.divergences import finite_kl
from riskbounds.expressions.functions import log
from riskbounds.expressions.nodes import ONE, Node, make, substitute, variable
from riskbounds.expressions.translation import Translation, is_identity, relation_facts
from riskbounds.expressions.walker import fold, parts
from riskbounds.theorems.masters import (
    IN_PROBABILITY,
    IN_THE_MEAN,
    Citation,
    Form,
    Master,
    Terms,
    holds,
)
from riskbounds.theorems.statement import (
    DELTA,
    EMPIRICAL,
    EMPIRICAL_VARIANCE,
    KL,
    RISK,
    VARIANCE,
    N,
    Theorem,
)

DIVERGENCE = variable("kl", tag=0)
"""Stands for kl(empirical, risk), where a master shows that it is finite."""
INVERSE = variable("klinv", tag="whole")
"""Stands for klinv(empirical, c), where c is at least a master's budget."""
SLACK = variable("slack", tag=0)
"""By how many nats a master's bound is not reached."""


class Reduction(NamedTuple):
    """The `facts` hold as surely as the theorem claims to. They are to imply `claim`.

    Both speak of the loss rescaled to [0, 1].
    """

    rests_on: tuple[Citation, ...]
    facts: tuple[Node, ...]
    claim: Node
    premises: tuple[Node, ...]
    """What the facts need, which must hold everywhere."""

    def statements(self, theorem: Theorem) -> list[Statement]:
        """For the checker. Raises `RejectedError` at a function that it does not know."""
        names = {x for node in (*self.facts, *self.premises, self.claim) for x in node.variables}
        known = [*theorem.conditions(), *_always(names)]
        needed = [_statement(known, premise) for premise in self.premises]
        return [*needed, _statement([*known, *self.facts], self.claim)]

    def versions(self, theorem: Theorem) -> Iterator["Reduction"]:
        """Itself, and before that, for a strict claim, with some nats taken off the KL.

        Markov's inequality bounds P(X ≥ E X/δ), so a master holds strictly with probability 1 − δ.
        """
        if theorem.strict and not theorem.mean:
            facts = (substitute(fact, {KL: KL - SLACK}) for fact in self.facts)
            ends = make("lt", 0, SLACK), make("le", SLACK, log(1 / DELTA))
            yield self._replace(facts=(*ends, *facts))
        yield self


def reductions(theorem: Theorem, rates: Sequence[Node]) -> Iterator[Reduction]:
    """Every way to cite a master, at each of the `rates` that it allows."""
    claims = [rescaled(theorem)]
    if theorem.losses[0] >= 0 and theorem.losses[1] <= 1 and theorem.relation not in claims:
        claims.append(theorem.relation)
    before_sample = {N, DELTA, *(each.name for each in theorem.parameters if not each.tuned)}
    # `versions` takes every KL in a fact to be a budget's.
    rates = [u for u in rates if KL not in u.variables]
    for claim, master in itertools.product(claims, IN_THE_MEAN if theorem.mean else IN_PROBABILITY):
        if master.bounds_kl:
            yield from _by_kl(master, claim)
        allowed = [u for u in rates if u.variables <= before_sample or not master.rate_is_fixed]
        with contextlib.suppress(RejectedError):
            yield from _by_forms(master, _spelled_out(claim, {}), allowed)


def rescaled(theorem: Theorem) -> Node:
    """The relation, with its names standing for those of the loss in [0, 1]."""
    low, high = theorem.losses
    changes = {x: low + (high - low) * x for x in (RISK, EMPIRICAL)}
    changes |= {x: (high - low) ** 2 * x for x in (VARIANCE, EMPIRICAL_VARIANCE)}
    return substitute(theorem.relation, changes)


def _by_kl(master: Master, claim: Node) -> Iterator[Reduction]:
    budget = master.budget(DELTA)
    known = {p: DIVERGENCE for p in parts(claim) if _is_call(p, "kl", EMPIRICAL, RISK)}
    facts = [make("le", 0, DIVERGENCE), make("le", DIVERGENCE, budget)]
    inverses = [p for p in parts(claim) if _is_call(p, "klinv", EMPIRICAL)][:1]
    if inverses:
        # By its definition, klinv(q, c) is at least every p with kl(q, p) ≤ c.
        known[inverses[0]] = INVERSE
        facts += [*(make("le", x, INVERSE) for x in (RISK, EMPIRICAL)), make("le", INVERSE, 1)]
    with contextlib.suppress(RejectedError):
        premises = tuple(make("le", budget, _spelled_out(p.args[1], {})) for p in inverses)
        if known:
            yield Reduction((master.citation,), tuple(facts), _spelled_out(claim, known), premises)


def _is_call(node: Node, function: str, *first: Node) -> bool:
    """Arguments that could lack a value must not be taken for the risks."""
    args = node.args[: len(first)]
    return (
        node.op == function
        and all(part.op in ("add", "mul", "number", "real") for part in parts(*args))
        and all(map(is_identity, args, first))
    )


def _by_forms(master: Master, claim: Node, rates: Sequence[Node]) -> Iterator[Reduction]:
    # The loss 1 − ℓ gives the other tail. Both at once cost half of δ each, if u is fixed.
    upper, mirrored = (RISK, EMPIRICAL), (1 - RISK, 1 - EMPIRICAL)
    shared = DELTA if master.bounds_kl else DELTA / 2
    sides = ([upper], DELTA), ([mirrored], DELTA), ([upper, mirrored], shared)
    # The least of two bounds needs two forms, which hold on one event.
    twos = itertools.combinations([form for form in master.forms if not form.has_rate], 2)
    has_extreme = any(part.op == "max" for part in parts(claim))
    groups: list[tuple[Form, ...]] = [
        *((form,) for form in master.forms),
        *(twos if has_extreme else ()),
    ]
    for (pairs, delta), forms in itertools.product(sides, groups):
        for rate in rates if forms[0].has_rate else [ONE]:
            terms = [Terms(*pair, VARIANCE, master.budget(delta), rate) for pair in pairs]
            facts = tuple(holds(form, each) for form in forms for each in terms)
            premises = () if rate is ONE else (make("lt", 0, rate),)
            cited = (master.citation, *(form.lemma for form in forms if form.lemma))
            yield Reduction(cited, facts, claim, premises)


def _spelled_out(claim: Node, known: dict[Node, Node]) -> Node:
    def rebuilt(node: Node, args: list[Node]) -> Node:
        if node.op == "klinv":
            raise RejectedError("klinv is known only of the empirical risk, and once")
        return finite_kl(*args) if node.op == "kl" else make(node.op, *args, value=node.value)

    return fold(claim, rebuilt, dict(known))


def _always(names: set[Node]) -> Iterator[Node]:
    yield make("le", 0, KL)
    for mean, variance in (RISK, VARIANCE), (EMPIRICAL, EMPIRICAL_VARIANCE):
        yield from (make("le", 0, mean), make("le", mean, 1))
        if variance in names:
            yield from (make("le", 0, variance), make("le", variance, mean * (1 - mean)))


def _statement(assumed: Sequence[Node], claim: Node) -> Statement:
    term = Translation()
    given = tuple(fact for relation in assumed for fact in relation_facts(relation, term))
    return Statement(given, tuple(relation_facts(claim, term)))
