"""The checker's statement of a claim. This is trusted, so it is literal."""

from collections.abc import Sequence

from riskbounds.checker.calculus import Statement
from riskbounds.expressions.nodes import Node
from riskbounds.expressions.translation import Translation, relation_facts
from riskbounds.verify.instance import Trace


def statement_of(
    trace: Trace, narrowed: Sequence[Node] = (), term: Translation | None = None
) -> Statement:
    """The rounded floats' ranges, the domain and the assumptions imply the conclusions.

    Raises `RejectedError` at a term that the checker does not know.
    """
    term = term or Translation()
    assumed = [*narrowed, *trace.bounds, *trace.meant(trace.assumptions)]
    given, claimed = (
        [fact for relation in relations for fact in relation_facts(relation, term)]
        for relations in (assumed, trace.meant(trace.conclusions))
    )
    return Statement((*term.facts(), *given), tuple(claimed))
