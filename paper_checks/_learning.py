"""Learning with any number of hypotheses, outcomes and draws."""

from dataclasses import dataclass
from typing import Any

from riskbounds.verify import Distribution, Function, Integer, Posterior, Real, Repeated, exp, log

POSITIVE = Real(above=0)
LEARNING = {
    "data": Distribution(),
    "n": Integer(1),
    "prior": Distribution(),
    "loss": Function("prior", "data"),
}
FITTED = {"samples": Repeated("data", "n"), "fit": Posterior("prior", given="samples")}
COMPARED = {**LEARNING, **FITTED, "q": Posterior("prior"), "eta": POSITIVE, "K": Real()}


@dataclass(frozen=True)
class Learning:
    data: Any
    n: Any
    prior: Any
    loss: Any

    @property
    def samples(self):
        return self.data.repeated(self.n)

    def risk(self, q, law):
        """On the population, or on a sample."""
        return q.mean(lambda w: law.mean(self.loss(w)))

    def scaled_gap(self, S, lam):
        return lambda w: lam * (self.data.mean(self.loss(w)) - S.mean(self.loss(w)))

    def moment(self, S, lam):
        """E_p exp(λ(r(w) − r̂(w, S)))."""
        return self.prior.mean(lambda w: exp(self.scaled_gap(S, lam)(w)))

    def moment_at(self, w, lam):
        """The same for one w, over the samples."""
        return self.samples.mean(lambda S: exp(self.scaled_gap(S, lam)(w)))

    def one_draw(self, w, t):
        """E exp(t(r(w) − ℓ(w, z)))."""
        risk = self.data.mean(self.loss(w))
        return self.data.mean(lambda z: exp(t * (risk - self.loss(w, z))))

    def psi(self, lam):
        return log(self.samples.mean(lambda S: self.moment(S, lam)))

    def is_within(self, low, width):
        def inside(value):
            return [low <= value, value <= low + width]

        return self.prior.always(lambda w: self.data.always(lambda z: inside(self.loss(w, z))))

    def excess(self, fit, rival):
        fitted = self.samples.mean(lambda S: self.risk(fit(S), self.data))
        return fitted - self.risk(rival, self.data)

    def is_fitted(self, fit, rival, eta, largest_kl):
        """On each sample the fit's objective is at most the rival's, and its KL is limited."""

        def objective(q, S):
            return self.risk(q, S) + q.kl() / (eta * self.n)

        return self.samples.always(
            lambda S: [objective(fit(S), S) <= objective(rival, S), fit(S).kl() <= largest_kl]
        )
