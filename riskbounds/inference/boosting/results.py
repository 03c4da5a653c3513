"""What `boost` returns."""

from collections.abc import Sequence
from dataclasses import dataclass

from riskbounds.core.records import Estimate, Record
from riskbounds.inference.boosting.mixture import Mixture
from riskbounds.report.results import Tabulated
from riskbounds.report.tables import Table

_STOPS = {
    "gap": "the duality gap fell below `tolerance`",
    "components": "the mixture has all its `components`",
    "stalled": "new atoms no longer raised the ELBO",
}


class BoostingWarning(UserWarning):
    """The fit is usable, but something held it back."""


@dataclass(frozen=True)
class BoostStep(Record):
    """The mixture at one call of the oracle, measured on fresh draws.

    `gap` is the duality gap at the best atom found. The true gap, which bounds the error, is a
    maximum over all atoms, so this is a diagnostic and no proof.
    """

    components: int
    elbo: Estimate
    gap: Estimate
    entropy_weight: float


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class BoostResult(Tabulated):
    """A boosted mixture, the single atom that it grew from, and the way between them.

    `stopped` is "gap", "components" or "stalled". `converged` says whether the first atom's fit
    converged, `on_bounds` counts the atoms at a limit of their parameters, and `evaluations` counts
    the points given to the log density.
    """

    mixture: Mixture
    first_atom: Mixture
    trace: tuple[BoostStep, ...]
    variant: str
    stopped: str
    converged: bool
    on_bounds: int
    evaluations: int

    @property
    def elbo(self) -> Estimate:
        """The mixture's ELBO: the log normalising constant, less KL(q‖p)."""
        return self.trace[-1].elbo

    def headline(self) -> str:
        atoms, gain = len(self.mixture.weights), self.elbo.value - self.trace[0].elbo.value
        reached = f"The ELBO is {self.elbo.value:.4f} ± {self.elbo.stderr:.2g}"
        if atoms == 1:
            return f"{reached}, with a single atom."
        return f"{reached} with {atoms} atoms: {gain:+.3g} nats against the first alone."

    def tables(self) -> Sequence[Table]:
        rows = [
            (
                str(step.components),
                f"{step.elbo.value:.4f} ± {step.elbo.stderr:.2g}",
                str(step.gap),
                f"{step.entropy_weight:.3g}",
            )
            for step in self.trace
        ]
        notes = [
            f"Stopped because {_STOPS[self.stopped]}.",
            "The gap is a diagnostic, not a proof: the oracle may have missed a better atom.",
        ]
        if not self.converged:
            notes.append("The first atom's fit did not converge.")
        if self.on_bounds:
            notes.append(f"Atoms on the bounds of their parameters: {self.on_bounds}.")
        title = f"Boosting with {self.mixture.kind} atoms, {self.variant} variant"
        return [Table(title, ("atoms", "ELBO", "duality gap", "λ"), rows, notes)]
