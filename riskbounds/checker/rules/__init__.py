"""The inference steps. Each takes a goal, and returns goals that together imply it.

A step's other arguments come from the proof, and are not trusted. Every term among them must be
shown to be defined, since a goal says nothing of the points at which its term is not.
"""

from collections.abc import Callable

from riskbounds.checker.calculus import Goal
from riskbounds.checker.rules import algebra, analysis, laws, matrices, numerics, totals

GENERAL_RULES: dict[str, Callable[..., list[Goal]]] = {
    rule.__name__: rule
    for rule in (
        *(laws.lemma, laws.cite, algebra.cases, laws.opaque),
        *(laws.pointwise, laws.specialise, laws.average, laws.attained),
    )
}
"""The only steps that are taken on terms that speak of laws."""
RULES: dict[str, Callable[..., list[Goal]]] = GENERAL_RULES | {
    rule.__name__: rule
    for rule in (
        *(algebra.evident, algebra.simplify, algebra.rewrite),
        *(algebra.contradiction, algebra.replace, algebra.instance, algebra.increasing),
        *(analysis.minimum, analysis.concave, analysis.induction),
        *(analysis.definition, analysis.stirling),
        *(totals.proper, totals.split, totals.primitives, totals.exponential_series),
        *(numerics.bisect, numerics.quadrature),
        *(matrices.rayleigh, matrices.eigenvector, matrices.diagonalise, matrices.align),
        *(matrices.spectrum, matrices.weyl, totals.power_series),
    )
}
