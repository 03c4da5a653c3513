"""Where a denominator, a kink or the edge of a condition is met. Samples never land there."""

from collections.abc import Iterator

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.expressions.floats import FloatsWithErrors
from riskbounds.expressions.nodes import Node
from riskbounds.expressions.walker import parts
from riskbounds.verify.search import FloatSearch, Scores, crossings

_MOST_PARTS, _STARTS, _HALVINGS = 24, 12, 52


def singular_points(
    search: FloatSearch, scores: Scores, *, few: bool
) -> Iterator[tuple[Array, list[Node]]]:
    """Places where such a part is least or changes sign, each with the parts that pass 0 there."""
    branch, instance = search.branch, search.branch.instance
    critical = _critical(*instance.given, *instance.claimed)[: _MOST_PARTS // (4 if few else 1)]
    if not critical:
        return
    floats = FloatsWithErrors(branch.on(critical), instance.variables)

    def values(units: Array) -> Array:
        """With 0 where rounding hides the sign."""
        found, errors = floats(instance.place(units))
        return np.where(abs(found) > errors, found, 0)

    pool = np.flatnonzero(scores.usable if scores.usable.any() else ~scores.lost)
    if not pool.size:
        return
    some = scores.points[:, pool[:: 20 if few else 1]]
    yield from (
        (some[:, row.argmin()], []) for row in np.nan_to_num(abs(floats(some)[0]), nan=np.inf)
    )
    rows = np.arange(len(critical)).repeat(_STARTS)
    starts, own = (
        search.units()[:, search.rng.choice(pool, rows.size)],
        (rows, np.arange(rows.size)),
    )
    first = values(starts)
    signs = np.sign(first[own])
    ends = crossings(
        lambda u: ~(np.sign(values(u)[own]) * signs < 0), starts, search.rng, _HALVINGS
    )
    after, _ = floats(instance.place(ends[1]))
    with np.errstate(all="ignore"):
        # A part may also change sign at a pole or a jump of its own.
        passes = (after * first <= 0) & (abs(after) < 1e-9 * abs(first))
    reached = [each.admitted | each.lost for each in map(search.score, map(instance.place, ends))]
    places, is_assumed = instance.place(ends[0]), reached[0] | reached[1]
    has_crossed = passes[own] & (values(ends[1])[own] != 0)
    for row in range(len(critical)):
        found = np.flatnonzero((rows == row) & has_crossed & is_assumed)
        for column in found[np.argsort(abs(places[:, found]).sum(axis=0))][: 1 if few else 2]:
            zeros = [critical[index] for index in np.flatnonzero(passes[:, column])]
            yield places[:, column], zeros if reached[0][column] and reached[1][column] else []


def _critical(*relations: Node) -> list[Node]:
    """The parts at whose zeros something has no value, or takes another branch."""
    found: dict[Node, None] = {}
    for part in parts(*relations):
        is_pole = part.op in ("log", "psi", "power") or (part.op == "pow" and part.value < 0)
        if is_pole or part.op in ("if", "abs"):
            found |= dict.fromkeys(_factors(part.args[0]))
    return [node for node in found if node.variables]


def _factors(node: Node) -> Iterator[Node]:
    """Those that may change sign where the node only touches 0."""
    if node.op in ("mul", "abs") or (node.op == "pow" and node.value > 0):
        yield from (factor for each in node.args for factor in _factors(each))
    elif node.op not in ("exp", "pow"):
        yield node
