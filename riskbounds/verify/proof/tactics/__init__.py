"""The ways to go on from a goal, in the order in which they are tried."""

from riskbounds.verify.proof.moves import Tactic
from riskbounds.verify.proof.tactics import (
    algebra,
    bisection,
    calculus,
    discrete,
    spectra,
    squares,
    tangents,
    tidying,
    totals,
    variables,
)

Tactics = list[tuple[int, Tactic]]
BISECTION: Tactics = [(0, bisection.at_length), (0, tidying.simplified), (0, algebra.factored)]
TACTICS: Tactics = [
    (0, tidying.simplified),
    (0, tidying.equalities),
    (0, tidying.contradictory),
    (0, totals.converging),
    (0, tidying.restated),
    (0, tidying.unwrapped),
    (0, tidying.unknown_signs),
    (0, algebra.one_fact),
    (0, spectra.reduced),
    (0, totals.estimated),
    (0, tidying.kinks),
    (0, algebra.factored),
    (0, tidying.projected),
    (0, discrete.floors),
    (0, discrete.factorials),
    (0, discrete.integers),
    (0, bisection.briefly),
    (0, tangents.logarithms),
    (0, algebra.by_coefficients),
    (0, algebra.both_sides),
    (0, variables.simpler),
    (0, squares.linear_programme),
    (0, calculus.extremes),
    (0, calculus.pieces),
    (1, algebra.eliminated),
    (1, squares.semidefinite_programme),
    (1, tangents.tangent_lines),
    (1, algebra.termwise),
    (1, variables.others),
    (1, tidying.boundaries),
    (2, bisection.at_length),
    (2, squares.higher_degrees),
]
"""Each with the least cost of its moves, so that the first rounds need not call it."""
