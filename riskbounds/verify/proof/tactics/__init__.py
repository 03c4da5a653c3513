"""The ways to go on from a goal, in the order in which they are tried."""

from riskbounds.verify.proof.moves import Tactic
from riskbounds.verify.proof.tactics import (
    algebra,
    bisection,
    calculus,
    coefficients,
    discrete,
    sides,
    spectra,
    squares,
    tangents,
    tidying,
    totals,
    variables,
    weakening,
)

Tactics = list[tuple[int, Tactic]]
BISECTION: Tactics = [(0, bisection.at_length), (0, tidying.simplified), (0, algebra.factored)]
TACTICS: Tactics = [
    # On the goal as it was written.
    (0, tidying.absurd),
    (0, spectra.before_expanding),
    (0, weakening.coordinates),
    (0, weakening.repeated_parts),
    # Toward a smooth polynomial in functions, under few and simple facts.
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
    (0, tidying.projected),
    (0, coefficients.on_a_simplex),
    (0, tidying.largest_in_facts),
    (0, weakening.upper_bounds),
    (0, tidying.kinks),
    (0, algebra.factored),
    (0, discrete.floors),
    (0, discrete.factorials),
    (0, discrete.integers),
    # On that polynomial.
    (0, bisection.briefly),
    (0, tangents.logarithms),
    (0, tangents.tangent_lines),
    (0, weakening.fewer_facts),
    (0, weakening.apart),
    (0, squares.of_many_variables),
    (0, coefficients.by_coefficients),
    (0, sides.both_sides),
    (0, variables.simpler),
    (0, variables.decoupled),
    (0, squares.linear_programme),
    (0, calculus.extremes),
    (0, calculus.pieces),
    (1, algebra.eliminated),
    (1, squares.semidefinite_programme),
    (1, weakening.multipliers),
    (1, algebra.termwise),
    (1, variables.others),
    (1, tidying.boundaries),
    (2, bisection.at_length),
    (2, squares.higher_degrees),
]
"""Each with the least cost of its moves, so that the first rounds need not call it."""
