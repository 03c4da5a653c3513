"""Learning with two hypotheses and two outcomes, where every expectation is a finite sum."""

from dataclasses import dataclass
from math import comb

from riskbounds.expressions.terms import Scalar
from riskbounds.verify import Abs, Array, Finite, Matrix, Max, Min, Rational, Real, Size, log

from ._definitions import bernoulli_kl, sigmoid

CHANCE = Real(0.01, 0.99)
MODEL = {"n": Size(1, 3), "losses": Array((2, 2), Real(0, 1)), "chance": CHANCE, "prior": CHANCE}
ABSOLUTE_LOSS = {"n": Size(1, 4), "chance": Real(0, 1), "h": Real(-1, 1)}
ABSOLUTE_LOSS |= dict.fromkeys(("eta", "rho", "sigma"), Real(0.01, 5))


def binomial(n, chance):
    """The law of the number of ones, which is all that matters of a sample."""
    counts = range(n + 1)
    return Finite(counts, [comb(n, k) * chance**k * (1 - chance) ** (n - k) for k in counts])


def absolute_loss_excess(n, chance, h, eta):
    """E r(h*) − r(h) for the loss |h − z|, z = ±1, and R = h²/2, so that ρ = σ = 1."""

    def risk(point):
        return chance * Abs(point - 1) + (1 - chance) * Abs(point + 1)

    fitted = binomial(n, chance).mean(lambda ones: risk(Max(-1, Min(1, eta * (2 * ones - n)))))
    return fitted - risk(h)


@dataclass(frozen=True)
class FiniteModel:
    """w and z are 0 or 1, and ℓ(w, z) = losses[w, z]. A law of either is its chance of 1."""

    n: int
    losses: Matrix
    chance: Scalar
    prior: Scalar

    def over_samples(self, function):
        return binomial(self.n, self.chance).mean(function)

    def risk(self, q):
        return self._mean_loss(q, self.chance)

    def empirical_risk(self, q, ones):
        return self._mean_loss(q, Rational(ones, self.n))

    def _mean_loss(self, q, share):
        return Matrix([1 - q, q]).dot(self.losses * Matrix([1 - share, share]))

    def kl(self, q):
        return bernoulli_kl(q, self.prior)

    def fit(self, ones, eta):
        """RCLM over all laws of w with R = KL: the prior tilted by exp(−η Σℓ)."""
        advantage = self.n * (self.empirical_risk(0, ones) - self.empirical_risk(1, ones))
        return sigmoid(log(self.prior / (1 - self.prior)) + eta * advantage)

    def fitted_risk(self, eta):
        return self.over_samples(lambda ones: self.risk(self.fit(ones, eta)))
