"""Fits other than the exact optimum: local optima that beat N(ŵ, εI), and mixtures.

On each sample an adversary picks, of all the fits that do as well as N(ŵ, εI), the riskiest.
"""

from riskbounds import theory
from riskbounds.theory import TERMS
from riskbounds.verify import Array, Choice, Rational, Real, at_most, claim, exp, log, normal_mean

from .._definitions import normal_log_density, smoothed_chance
from .._one_dimension import PROBLEM, Line, holds

SOURCE = "Derivations, other fits"
FROM_THE_MODEL = {
    "name": Choice("paper", "sharp", "fast"),
    "smoothing": Real(0.01, 0.9),
    "place": Real(-1, 1),
    **PROBLEM,
}


def _holds(excess, name, place, **problem):
    chance = smoothed_chance(place * problem["mean_norm"], problem["smoothing"])
    return holds(excess, name, "logistic", chance=chance, **problem)


@claim(source=SOURCE, cases=24, **FROM_THE_MODEL)
def beating_the_comparator_is_enough(**problem):
    """`paper`, `sharp` and `fast` hold for any fit in Q whose objective is at most N(ŵ, εI)'s."""
    return _holds(Line.worst_excess, **problem)


@claim(source=SOURCE, cases=24, **FROM_THE_MODEL)
def mixtures_inherit_the_bounds(**problem):
    """They hold for any such mixture of members of Q."""
    return _holds(Line.worst_mixture_excess, **problem)


@claim(source=SOURCE, m=Array(2, Real(-2, 2)), v=Array(2, Real(0.25, 2)), weight=Real(0.01, 0.99))
def largest_kl_covers_mixtures(m, v, weight):
    """KL(q‖p) ≤ K_max for a mixture q of members of Q."""
    atoms = list(zip((1 - weight, weight), m, v, strict=True))

    def log_ratio(w):
        density = sum(share * exp(normal_log_density(w, *atom)) for share, *atom in atoms)
        return log(density) - normal_log_density(w, 0, 1)

    kl = sum(share * normal_mean(log_ratio, *atom) for share, *atom in atoms)
    return at_most(kl, theory.kl_bound_sharp(TERMS, 2, Rational(1, 4), 2, [(1, 1)]))
