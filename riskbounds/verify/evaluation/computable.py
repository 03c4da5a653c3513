"""From the meaning of a formula to one that `Exact` and `FloatsWithErrors` can compute."""

from riskbounds.expressions.nodes import INFINITY, ZERO, Node, make, substitute
from riskbounds.expressions.walker import fold
from riskbounds.verify.evaluation.limits import Approach
from riskbounds.verify.evaluation.quadrature import Quadrature
from riskbounds.verify.evaluation.sums import Summation


def computable(*nodes: Node) -> list[Node]:
    """With a routine for each integral, sum, product and limit."""
    known: dict[Node, Node] = {}
    return [fold(node, _computed, known) for node in nodes]


def _computed(part: Node, args: list[Node]) -> Node:
    node = make(part.op, *args, value=part.value)
    if node.op == "limit":
        return Approach(node).node()
    if node.op not in ("integral", "sum", "product"):
        return node
    body, x, low, high = args
    if node.op == "integral":
        return ZERO if low is high and low.op == "infinity" else Quadrature(node).node()
    if low is not -INFINITY:
        return Summation(node).node()
    middle = ZERO if high is INFINITY else high
    halves = (substitute(body, {x: -x}), x, -middle, INFINITY), (body, x, middle + 1, high)
    totals = (Summation(make(node.op, *half)).node() for half in halves)
    return make("add" if node.op == "sum" else "mul", *totals)
