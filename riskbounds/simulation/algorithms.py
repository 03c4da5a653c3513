"""The algorithms that bounds cover, each from a batch of samples to a batch of fits."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from riskbounds.core.validation import Array
from riskbounds.inference.descent import Iterates, descend
from riskbounds.inference.objective import Objective
from riskbounds.inference.optimality.proving import prove_or_move
from riskbounds.inference.optimiser import GAP_TOLERANCE, hop_basins, minimise, restart_where_beaten
from riskbounds.inference.surrogate import minimise_surrogate
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.likelihoods.gaussian import Gaussian
from riskbounds.models.risk import Risk
from riskbounds.models.score_risk import ScoreRisk, SurrogateRisk
from riskbounds.theory.bounds.record import Method
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.families import Family

_EXACT_GAP, _EXACT_STEPS = 1e-13, 8


@dataclass(frozen=True, kw_only=True, eq=False)
class Batch:
    """Samples of size n, as VI's objective, and the best point, which only a simulation knows."""

    objective: Objective
    n: int
    best: Array
    generators: Sequence[np.random.Generator]
    exact: bool = False
    """Whether no sampling noise will hide the optimiser's own error."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Fits:
    """A Gaussian for each sample; or, with `shares`, a mixture with an atom for each column.

    `gain` is how far each objective lies below VI's. `unaided` is VI before any rescue.
    `optimal` is false where a better optimum of the algorithm's objective is not ruled out.
    `onward` is where the optimiser's next step would lead, which shows the fit's own error.
    """

    atoms: Gaussians
    kl: Array
    converged: Array
    shares: Array | None = None
    gain: Array | float = 0.0
    rescued: Array | bool = False
    optimal: Array | bool = True
    unaided: Iterates | None = None
    onward: Gaussians | None = None

    @classmethod
    def of(cls, state: Iterates, kl: Array, **more: Any) -> Self:
        return cls(atoms=state.q, kl=kl, converged=state.converged(GAP_TOLERANCE), **more)

    @property
    def means(self) -> Array:
        if self.shares is None:
            return self.atoms.mean
        means = self.atoms.mean.reshape(*self.shares.shape, -1)
        return np.asarray(np.einsum("ra,ram->rm", self.shares, means))

    def risks(self, test: Risk, replicates: Array) -> Array:
        """The Gibbs risks of these fits, and under them their Bayes risks."""
        if self.shares is None:
            return test.gibbs_and_bayes(self.atoms[replicates])
        risks = []
        for index in replicates:
            shares = self.shares[index, self.shares[index] > 0]
            q = self.atoms[index * self.shares.shape[1] + np.arange(len(shares))]
            bayes = test.mixed(test.under(Criterion.DIRECT).row_losses(q), shares)
            risks.append([shares @ test.value(q), bayes @ test.weights[0]])
        return np.transpose(risks)


@dataclass(frozen=True, kw_only=True)
class Algorithm(ABC):
    """A way to fit samples, over the members of Q whose variances are at least `floor`."""

    name: ClassVar[str]
    method: ClassVar[Method]
    batch_size: ClassVar[int] = 1000
    deterministic: ClassVar[bool] = True
    """Whether a fit depends on nothing but its sample's counts."""

    floor: float = 0.0

    @abstractmethod
    def fit(self, batch: Batch, looser: Fits | None) -> Fits:
        """`looser` are the same samples' fits at a lower floor, if there are any."""

    def for_bound(self, choices: Mapping[str, Any]) -> Self:
        """This algorithm with the parameters that a bound has chosen."""
        return replace(self, floor=choices["min_variance"])

    def with_restarts(self, restarts: int) -> Self:
        return self

    @property
    def proves(self) -> bool:
        """Whether it does all that it can to rule out a better optimum."""
        return True

    def proving(self, floor: float) -> Self:
        """This algorithm, if it tries to prove its fits optimal at each floor up to this one."""
        return self

    def for_search(self) -> "Algorithm | None":
        """A quicker stand-in, whose worst data are nearly this one's. None is for rough VI."""
        return self

    def extra_work(self, entries: int) -> float:
        """About how many milliseconds a fit takes beyond VI's, on a sample of so many numbers."""
        return 0.0

    def scored_by(self, test: Risk) -> Risk:
        return test

    @property
    def baseline(self) -> float | None:
        """The risk that its excess is measured from, if not the best point's."""
        return None


@dataclass(frozen=True, kw_only=True)
class VariationalInference(Algorithm):
    """The bundled optimiser. A fit that is worse than N(ŵ, εI) is rescued by a restart from there.

    Several proofs use optimality only for that comparison, so no local optimum can break them.
    """

    name = "gaussian"
    method = Method.VI
    epsilon: float | None = None
    restarts: int = 0
    proved_floors: float = -math.inf

    def for_bound(self, choices: Mapping[str, Any]) -> Self:
        return replace(super().for_bound(choices), epsilon=choices.get("epsilon"))

    def with_restarts(self, restarts: int) -> Self:
        return replace(self, restarts=restarts)

    @property
    def proves(self) -> bool:
        return self.floor <= self.proved_floors

    def proving(self, floor: float) -> Self:
        return replace(self, proved_floors=floor)

    def for_search(self) -> None:
        return None

    def fit(self, batch: Batch, looser: Fits | None) -> Fits:
        family = replace(batch.objective.family, min_variance=self.floor)
        objective = replace(batch.objective, family=family)
        unaided, optimal = self._unaided(objective, looser)
        epsilon = self.epsilon or 1 / (objective.eta * batch.n)
        epsilon = min(max(epsilon, self.floor), family.max_variance)
        comparator = Gaussians.isotropic(np.tile(batch.best, (len(unaided.q), 1)), epsilon)
        state, rescued = _copied(unaided), np.zeros(len(unaided.q), dtype=bool)
        rescued[restart_where_beaten(objective, state, comparator)] = True
        if batch.exact:
            state = descend(objective, state.q, tolerance=_EXACT_GAP, steps=_EXACT_STEPS)
        onward = state.target
        if objective.risk.is_sampled:
            # The fit has adapted to its own points, so the step is taken on others.
            other = objective.risk.redrawn(np.random.default_rng(0))
            onward = Iterates.at(replace(objective, risk=other), state.q).target
        return Fits.of(
            state,
            state.q.kl(objective.prior),
            rescued=rescued,
            optimal=optimal,
            unaided=unaided,
            onward=onward,
        )

    def _minimise(self, objective: Objective) -> tuple[Iterates, Array]:
        """The fits, and which of them are proved optimal."""
        state = minimise(objective, restarts=self.restarts)
        if self.restarts:
            hop_basins(objective, state)
        if self.proves:
            return state, prove_or_move(objective, state)
        return state, np.zeros(len(state.q), dtype=bool)

    def _unaided(self, objective: Objective, looser: Fits | None) -> tuple[Iterates, Array]:
        """Fits at a lower floor are kept, with their proofs, wherever this one is not active."""
        if looser is None or looser.unaided is None:
            return self._minimise(objective)
        state, optimal = _copied(looser.unaided), np.array(looser.optimal)
        if len(stale := np.flatnonzero(state.q.variances.min(axis=1) < self.floor)):
            again, optimal[stale] = self._minimise(objective[stale])
            state.adopt(stale, again, np.ones(len(stale), dtype=bool))
        return state, optimal


@dataclass(frozen=True, kw_only=True)
class Boosting(VariationalInference):
    """Each Gaussian fit, grown into a mixture of Q's members on the same objective."""

    name = "boosted"
    method = Method.BOOSTING
    batch_size = 2
    deterministic = False
    components: int

    def extra_work(self, entries: int) -> float:
        return 100.0

    def fit(self, batch: Batch, looser: Fits | None) -> Fits:
        from riskbounds.inference.boosting.constrained import boost_within

        singles, whole = super().fit(batch, looser), batch.objective
        family, count = replace(whole.family, min_variance=self.floor), len(singles.kl)
        shares, kl, gain = np.zeros((count, self.components)), np.empty(count), np.empty(count)
        atoms = singles.atoms[np.repeat(np.arange(count), self.components)]
        for index, rng in enumerate(batch.generators):
            density = _Tempered(whole[np.array([index])])
            mixture = boost_within(
                density.logarithm,
                density.gradient,
                mean=singles.atoms.mean[index],
                covariance=singles.atoms.covariance[index],
                family=family,
                components=self.components,
                rng=rng,
            )
            q = Gaussians.of(mixture.means, mixture.covariances)
            atoms = atoms.replaced(index * self.components + np.arange(len(q)), q)
            entropies = np.log(2 * math.pi * math.e * q.variances).sum(axis=1) / 2
            shares[index, : len(q)] = mixture.weights
            kl[index] = mixture.weights @ (q.kl(whole.prior) + entropies) - mixture.entropy.value
            gain[index] = mixture.gain.value / whole.eta
        return replace(singles, atoms=atoms, shares=shares, kl=kl, gain=gain, onward=None)


@dataclass(frozen=True)
class _Tempered:
    """The density proportional to prior·exp(−ηΣℓ). The KL to it is η times the objective."""

    objective: Objective

    def logarithm(self, points: Array) -> Array:
        return -self.objective.eta * self.objective.value(Gaussians.points(points))

    def gradient(self, points: Array) -> Array:
        return -self.objective.eta * self.objective.expand(Gaussians.points(points)).mean_gradient


@dataclass(frozen=True, kw_only=True)
class Surrogate(Algorithm):
    """Theorem 14's algorithm, whose regulariser is not the KL and whose loss is not smoothed."""

    name = "surrogate"
    method = Method.SURROGATE
    least_risk: float

    @classmethod
    def on(cls, rows: Risk, family: Family) -> Self:
        """For the population that these rows make up."""
        convex = _surrogate_risk(rows)
        return cls(least_risk=float(convex.value(minimise_surrogate(convex, family, 1e-7).q)[0]))

    def fit(self, batch: Batch, looser: Fits | None) -> Fits:
        family = replace(batch.objective.family, min_variance=self.floor)
        state = minimise_surrogate(_surrogate_risk(batch.objective.risk), family, batch.n**0.5)
        return Fits.of(state, np.full(len(state.q), math.nan))

    def scored_by(self, test: Risk) -> Risk:
        return _unsmoothed(test)

    @property
    def baseline(self) -> float:
        return self.least_risk


def _unsmoothed(risk: Risk) -> ScoreRisk:
    assert isinstance(risk, ScoreRisk)
    return replace(risk, likelihood=risk.likelihood.pilot(), criterion=Criterion.COLLAPSED)


def _surrogate_risk(risk: Risk) -> SurrogateRisk:
    plain = _unsmoothed(risk)
    assert isinstance(plain.likelihood, Gaussian)
    return SurrogateRisk.of(plain, plain.likelihood.noise)


def _copied(state: Iterates) -> Iterates:
    numbers = (state.value, state.gap, state.least_gap, state.evaluations)
    return Iterates(state.q, state.target, *(each.copy() for each in numbers))
