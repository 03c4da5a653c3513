"""A cross-check's result, and its tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from riskbounds.core.display import Table, rounded_up
from riskbounds.guarantees import summaries
from riskbounds.guarantees.bounds import BoundReport
from riskbounds.guarantees.sample_sizes import SampleSize, samples_table
from riskbounds.simulation.verdicts import CheckedBound, Measured

_VERDICTS = {True: "holds", False: "VIOLATED", None: "undecided"}


@dataclass(frozen=True, repr=False)
class CheckReport(BoundReport):
    """The bounds beside measured excess risks. `samples` is empty unless `excess` was given."""

    command = "check"
    bounds: tuple[CheckedBound, ...]
    measured: tuple[Measured, ...]
    largest_hessian: float
    samples: tuple[SampleSize, ...]

    @property
    def violated(self) -> bool:
        """Whether the measurements refute any bound."""
        return any(bound.holds is False for bound in self.bounds)

    def tables(self) -> Sequence[Table]:
        wanted = [samples_table(self.samples, self.setting["excess"])] if self.samples else []
        return [
            summaries.heading(self.setting, self.constants, self.notes),
            self._measured_table(),
            self._verdict_table(),
            *wanted,
            self._ingredient_table(),
            summaries.assumptions(self.bounds),
        ]

    def _rows(self) -> Sequence[Mapping[str, Any]]:
        """A row for each bound beside its fit, and one for each fit that no bound speaks of."""
        fits = {
            fit.id: {"n": fit.n, "measured_id": fit.id}
            | {"gibbs": fit.gibbs.value, "gibbs_stderr": fit.gibbs.stderr}
            | {"bayes": fit.bayes.value, "bayes_stderr": fit.bayes.stderr}
            | {"replicates": fit.replicates, "converged": fit.converged}
            for fit in self.measured
        }
        rows = [
            {**row, "holds": bound.holds, **fits.get(bound.measured_id or "", {})}
            for row, bound in zip(super()._rows(), self.bounds, strict=True)
        ]
        spoken_of = {bound.measured_id for bound in self.bounds}
        return rows + [row for name, row in fits.items() if name not in spoken_of]

    def _pairs(self) -> Iterator[tuple[CheckedBound, Measured]]:
        by_id = {measured.id: measured for measured in self.measured}
        return ((bound, by_id[bound.measured_id]) for bound in self.bounds if bound.measured_id)

    def _measured_table(self) -> Table:
        rows = [
            [
                *(f"{fit.n:,}", _letter(fit), f"{fit.min_variance:.3g}"),
                *(str(fit.gibbs), str(fit.bayes), f"{fit.converged}/{fit.replicates}"),
            ]
            for fit in self.measured
        ]
        notes = []
        for measured in self.measured:
            if failed := measured.replicates - measured.converged:
                notes.append(f"{measured.id}: {failed} fits did NOT converge, and are averaged in.")
            if measured.posterior == "boosted":
                notes.append(
                    f"{measured.id}: on average {measured.atoms:.3g} atoms, with an objective "
                    f"{measured.gain:.2g} nats below the best Gaussian's."
                )
        if any(measured.posterior == "surrogate" for measured in self.measured):
            notes.append(
                "The surrogate's risks are unsmoothed, less the least surrogate risk in Q."
            )
        if self.setting.get("algorithm") == "2A":
            notes.append("The best point is scored by 2A's harsher loss, so Bayes can be negative.")
        columns = ["n", "fit", "floor b_V", "Gibbs", "Bayes", "converged"]
        return Table("Measured excess risk, ± one standard error", columns, rows, notes)

    def _verdict_table(self) -> Table:
        rows, notes = [], summaries.footnotes(self.bounds)
        for bound, measured in self._pairs():
            seen = getattr(measured, bound.risk).value
            ratio = f"{bound.value / seen:,.1f}×" if seen > 0 else "–"
            verdict = _VERDICTS[bound.holds]
            if bound.violations is not None:
                verdict += f" ({bound.violations} fits above)"
            named = [f"{bound.n:,}", summaries.label(bound), summaries.marked(bound)]
            rows.append([*named, _letter(measured), ratio, verdict])
        if any(bound.holds is None for bound, _ in self._pairs()):
            notes.append("undecided: fits failed, so their risks say nothing about the bound.")
        columns = ["n", "bound", "value", "fit", "looseness", "verdict"] if rows else []
        return Table("Bounds against the measurements, at the 99.9% level", columns, rows, notes)

    def _ingredient_table(self) -> Table:
        rows, unreliable = [], False
        for bound, measured in self._pairs():
            if "kl_bound" not in bound.constants or bound.name == "paper-rate":
                continue
            psi = bound.measured_psi
            unreliable |= psi is not None and not psi.reliable
            rows.append(
                [
                    *(f"{bound.n:,}", summaries.label(bound)),
                    *(f"{measured.largest_kl:.4g}", rounded_up(bound.constants["kl_bound"], 4)),
                    "–" if psi is None else f"{psi}{'' if psi.reliable else ' ?'}",
                    rounded_up(bound.constants.get("psi"), 4),
                ]
            )
        exact = self.constants["hessian"]["sharp"]
        beside = "" if exact is None else f", against B_H ≤ {rounded_up(exact, 4)}"
        notes = [f"The largest Hessian eigenvalue seen is {self.largest_hessian:.4g}{beside}."]
        if unreliable:
            notes.append("? unreliable, and likely too low: few draws from the prior carry it.")
        columns = ["n", "bound", "largest KL", "its bound", "Ψ", "its bound"] if rows else []
        return Table("Ingredients", columns, rows, notes)


def _letter(measured: Measured) -> str:
    """What tells a fit from the others at its n."""
    return measured.id.removeprefix(f"{measured.n}-")
