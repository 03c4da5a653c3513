"""Score a two-level model's q under all three losses, whichever algorithm fitted it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from riskbounds.core import validation
from riskbounds.inference.optimiser import GaussianFit
from riskbounds.models.gaussians import Gaussians
from riskbounds.models.risk import Risk
from riskbounds.report.results import Tabulated
from riskbounds.report.tables import Table
from riskbounds.theory.criteria import Criterion

LOSS_NAMES = tuple(criterion.loss_name for criterion in Criterion)


@dataclass(frozen=True, repr=False)
class Losses(Tabulated):
    """The three losses of one q, each summed over rows or words. bayes ≤ gibbs ≤ ordinary.

    The paper's names are keys: `losses["2A"]`, `losses["2Gib"]` and `losses["2Bay"]`.

    Attributes
    ----------
    ordinary, gibbs, bayes : float
        The losses that the algorithms 2A, 2Bi and 2D minimise.
    n : float
        The number of rows or words.

    Examples
    --------
    >>> from riskbounds.inference import fit_topics
    >>> topics = [[0.8, 0.1, 0.1], [0.1, 0.1, 0.8]]
    >>> fit = fit_topics(topics, [40, 5, 10], rng=0)
    >>> losses = fit.score([8, 1, 2], rng=1)
    >>> losses.n, losses["2Bay"] < losses["2Gib"] < losses["2A"]
    (11.0, True)
    """

    ordinary: float
    gibbs: float
    bayes: float
    n: float

    @classmethod
    def of(cls, risk: Risk, q: Gaussians) -> Self:
        ordinary, gibbs, bayes = (risk.under(each).value(q).item() for each in Criterion)
        return cls(ordinary, gibbs, bayes, float(risk.weights.sum()))

    def __getitem__(self, loss: str) -> float:
        values = (self.ordinary, self.gibbs, self.bayes)
        by_name = dict(zip(LOSS_NAMES, values, strict=True))
        return by_name[validation.choice("loss", loss, by_name)]

    def tables(self) -> Sequence[Table]:
        names = list(LOSS_NAMES)
        row = [f"{self[name]:.6g}" for name in names]
        return [Table(f"Losses summed over n = {self.n:g}", names, [row])]


@dataclass(frozen=True, repr=False, eq=False)
class TwoLevelFit(Tabulated, GaussianFit):
    """A fitted q, and the algorithm whose objective it minimises: 2A, 2Bi or 2D."""

    algorithm: str

    @property
    def _q(self) -> Gaussians:
        return Gaussians.of(self.mean[None], self.covariance[None])

    def _summary(self, model: str) -> Table:
        numbers = [f"{self.objective:.8g}", f"{self.kl:.6g}", f"{self.gap:.2g}"]
        return Table(
            f"{model}, fitted by {self.algorithm}",
            ["objective", "KL", "gap", "converged", "evaluations"],
            [[*numbers, "yes" if self.converged else "no", str(self.evaluations)]],
        )
