"""A cross-check's result, and what it says first."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from riskbounds.guarantees import summaries
from riskbounds.guarantees.bounds import BoundReport, loss_constants
from riskbounds.guarantees.entries import SampleSize
from riskbounds.guarantees.sample_sizes import enough_samples, samples_table
from riskbounds.guarantees.setup import Setup
from riskbounds.guarantees.sweeps import Figure
from riskbounds.report.rounding import as_level, rounded_down, rounded_up
from riskbounds.report.tables import Table
from riskbounds.simulation import report_tables
from riskbounds.simulation.assumptions import Assumption
from riskbounds.simulation.verdicts import CheckedBound, Measured, verdict_on
from riskbounds.theory.evaluation import BoundValue

if TYPE_CHECKING:
    from riskbounds.simulation.findings import Findings

LEVEL = 0.999


@dataclass(frozen=True, repr=False)
class CheckReport(BoundReport):
    """The bounds beside measured excess risks. `samples` is empty unless `excess` was given."""

    command = "check"
    bounds: tuple[CheckedBound, ...]
    measured: tuple[Measured, ...]
    largest_hessian: float
    samples: tuple[SampleSize, ...]
    ingredients: tuple[Assumption, ...] = ()
    """The assumptions that were put to the test. The name is a key of stored results."""

    @classmethod
    def of(
        cls,
        setup: Setup,
        findings: "Sequence[Findings]",
        run: Mapping[str, Any],
        *,
        notes: Sequence[str] = (),
        **more: Any,
    ) -> Self:
        def joined(name: str) -> tuple[Any, ...]:
            return tuple(item for each in findings for item in getattr(each, name))

        return cls(
            constants=loss_constants(setup.problem),
            bounds=joined("bounds"),
            notes=tuple(dict.fromkeys((*joined("notes"), *setup.notes, *notes))),
            measured=joined("measured"),
            largest_hessian=max(each.largest_hessian for each in findings),
            ingredients=joined("assumptions"),
            setting={**setup.setting, **run},
            **more,
        )

    @property
    def violated(self) -> bool:
        """Whether the run refutes any bound, or any constant or assumption behind one."""
        return False in [bound.holds for bound in self.bounds] + [i.holds for i in self.ingredients]

    def fit_at(self, n: int) -> Measured:
        """The fits at this n whose floor is lowest."""
        return next(fit for fit in self.measured if fit.n == n)

    def featured(self) -> list[BoundValue]:
        """Also any bound that does not simply hold."""
        names = {bound.name for bound in super().featured()}
        names |= {bound.name for bound in self.bounds if bound.applies and not bound.holds}
        return [bound for bound in self.bounds if bound.name in names and not bound.relation]

    def verdict(self, n: int | None, names: Container[str] | None = None) -> str:
        return verdict_on((b for b in self.bounds if names is None or b.name in names), n)

    def headline(self) -> str:
        return f"{self._verdict_sentence()} {self._measurement_sentence()}"

    def brief(self) -> Sequence[Table]:
        shown = self.featured()
        wanted = [enough_samples(self.samples, self.setting)] if self.samples else []
        notes = [*wanted, *report_tables.fit_notes(self.measured, self.setting), *self.notes]
        fits = [self.fit_at(n) for n in dict.fromkeys(fit.n for fit in self.measured)]
        return [
            report_tables.overview(self.bounds, fits, shown),
            *report_tables.relations(self.bounds),
            summaries.in_short(shown, notes),
        ]

    def tables(self) -> Sequence[Table]:
        wanted = [samples_table(self.samples, self.setting["excess"])] if self.samples else []
        return [
            summaries.heading(self.setting, self.constants, self.notes),
            report_tables.measurements(self.bounds, self.measured, self.setting),
            report_tables.verdicts(self.bounds, self.measured, LEVEL),
            *report_tables.relations(self.bounds),
            *wanted,
            report_tables.assumptions(self.ingredients, self.largest_hessian),
            summaries.assumptions([bound for bound in self.bounds if not bound.relation]),
        ]

    def figures(self) -> Iterator[Figure]:
        for n in dict.fromkeys(fit.n for fit in self.measured):
            value = self.fit_at(n).gibbs.value
            yield Figure("measured", "the measured excess", n, value, featured=True, measured=True)
        for figure, bound in zip(super().figures(), self.bounds, strict=True):
            if bound.relation:
                label = f"{bound.name}'s left − right"
                yield figure._replace(label=label, value=bound.excess, featured=True, measured=True)
            else:
                yield figure

    def sweep_notes(self) -> list[str]:
        noisy = "The least of several noisy measurements tends to lie below its true value."
        return [
            *report_tables.fit_notes(self.measured, self.setting),
            *super().sweep_notes(),
            noisy,
        ]

    def _paper_table(self) -> Table:
        return report_tables.with_each_verdict(super()._paper_table(), self.bounds)

    def _verdict_sentence(self) -> str:
        if refuted := [each for each in self.ingredients if each.holds is False]:
            return (
                f"An assumption is REFUTED, so the bounds that rest on it are void: {refuted[0]}."
            )
        if violated := [bound for bound in self.bounds if bound.holds is False]:
            first, names = violated[0], dict.fromkeys(bound.name for bound in violated)
            others = f" So is {summaries.listed([*names][1:], 3)}." if len(names) > 1 else ""
            if first.relation:
                chance = (
                    f"with probability over {1 - first.confidence:.3g}" if first.confidence else ""
                )
                return (
                    f"{summaries.label(first)} is VIOLATED: at n = {first.n:,} it fails by "
                    f"at least {rounded_down(first.lower_limit, 4)}, {chance or 'in the mean'}."
                    f"{others}"
                )
            truth = "its quantile" if first.confidence else "the excess"
            known = f", but {truth} is at least {rounded_down(first.lower_limit, 4)}"
            return (
                f"{summaries.label(first)} is VIOLATED: at n = {first.n:,} it says "
                f"{summaries.printed(first.value, 4, proven=first.proven)}"
                f"{known * (first.lower_limit is not None)}.{others}"
            )
        if undecided := [bound for bound in self.bounds if bound.applies and not bound.holds]:
            names = dict.fromkeys(map(summaries.label, undecided))
            verb = "are" if len(names) > 1 else "is"
            return f"No bound is refuted, but {summaries.listed([*names], 3)} {verb} undecided."
        claims = summaries.by_name(bound for bound in self.bounds if not bound.proven)
        for name, values in claims.items():
            if skipped := [value for value in values if not value.applies]:
                place = f" at n = {skipped[0].n:,}" * (len(skipped) < len(values))
                return f"Your claim {name} was NOT judged{place}, as {skipped[0].reason}."
        if not any(bound.applies for bound in self.bounds):
            return "No bound applies."
        # Our own are theorems. Of a claim, samples cannot say what those not drawn would do.
        sampled = bool(claims) and not all(fit.exact for fit in self.measured)
        return f"Every bound holds on these data{', in the fits that were made' * sampled}."

    def _measurement_sentence(self) -> str:
        fit = self.fit_at(max(fit.n for fit in self.measured))
        at_size = (bound for bound in self.bounds if bound.n == fit.n and not bound.refuted)
        pair = summaries.least(at_size, self.setting.get("confidence"), lambda bound: bound.value)
        best = summaries.on_which_data(pair, lambda bound: rounded_up(bound.value, 3))
        whose = {"user": "your fit's", "boosted": "boosted VI's"}.get(fit.posterior, "VI's")
        whose = "the best-found fits'" if fit.unproved else whose
        measured = f"At n = {fit.n:,}, {whose} mean excess risk is {report_tables.short(fit.gibbs)}"
        level = self.setting.get("confidence")
        sense = f"with probability {as_level(level)} " if level else ""
        return measured + (f"; {sense}we guarantee {best}." if best else ".")

    def _rows(self) -> Sequence[Mapping[str, Any]]:
        """A row for each bound beside its fit, and one for each fit that no bound speaks of."""
        fits = {
            fit.id: {"n": fit.n, "measured_id": fit.id}
            | {"gibbs": fit.gibbs.value, "gibbs_stderr": fit.gibbs.stderr}
            | {"bayes": fit.bayes.value, "bayes_stderr": fit.bayes.stderr}
            | {"replicates": fit.replicates, "converged": fit.converged, "rescued": fit.rescued}
            for fit in self.measured
        }
        rows = [
            {**row, "holds": bound.holds, **fits.get(bound.measured_id or "", {})}
            | {"lower_limit": bound.lower_limit, "refuted": bound.refuted}
            for row, bound in zip(super()._rows(), self.bounds, strict=True)
        ]
        spoken_of = {bound.measured_id for bound in self.bounds}
        return rows + [row for name, row in fits.items() if name not in spoken_of]
