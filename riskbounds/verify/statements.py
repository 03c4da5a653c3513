"""The checker's statement of a claim. This is trusted, so it is literal."""

from collections.abc import Sequence

from riskbounds.checker.proofs import Statement
from riskbounds.expressions.nodes import Node
from riskbounds.expressions.translation import Translation, relation_facts
from riskbounds.verify.instance import Instance


def statement_of(instance: Instance, narrowed: Sequence[Node] = ()) -> Statement:
    """The rounded floats' ranges, the domain and the assumptions imply the conclusions.

    Raises `RejectedError` at a term that the checker does not know.
    """
    term = Translation()
    assumed = [*narrowed, *instance.bounds, *instance.meant(instance.assumptions)]
    given, claimed = (
        [fact for relation in relations for fact in relation_facts(relation, term)]
        for relations in (assumed, instance.meant(instance.conclusions))
    )
    return Statement((*term.facts(), *given), tuple(claimed))
