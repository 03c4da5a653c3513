"""Three algorithms under three losses over paired trials, and what that says of the findings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import stats

from paper_checks.experiments._arrays import Array
from paper_checks.experiments._command import show
from riskbounds.inference import Losses

ALGORITHMS = ("2A", "2Bi", "2D")
LOSSES = ("2A", "2Gib", "2Bay")
VERDICTS = ("holds", "tied", "fails")
# The paper says only "relatively small". In both its tables the share is under 0.01.
CLOSE_SHARE = 0.1
_OBJECTIVE_TOLERANCE = 1e-6

Published = Mapping[str, Sequence[tuple[float, float]]]
"""For each algorithm, the mean and standard deviation under each loss."""


@dataclass(frozen=True)
class Trial:
    """The three fits' held-out losses, with two counts that would show an optimiser at fault.

    A fit is `unbeaten` if neither of the others does better on its own training objective.
    """

    losses: Array
    converged: int
    unbeaten: int

    @classmethod
    def of(
        cls,
        fits: Sequence[Any],
        score: Callable[[Any, Any], Losses],
        training: Any,
        test: Any,
        eta: float = 1.0,
    ) -> Self:
        def table(data: Any) -> Array:
            scores = [score(fit, data) for fit in fits]
            return np.array([[losses[loss] for loss in LOSSES] for losses in scores])

        objectives = table(training) + np.array([[fit.kl / eta] for fit in fits])
        unbeaten = np.diag(objectives) <= objectives.min(axis=0) + _OBJECTIVE_TOLERANCE
        return cls(table(test), sum(fit.converged for fit in fits), int(unbeaten.sum()))


@dataclass(frozen=True)
class Comparison:
    """`losses` has the axes trial, algorithm and loss."""

    losses: Array
    converged: int
    unbeaten: int

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> Self:
        return cls(
            np.array([trial.losses for trial in trials]),
            sum(trial.converged for trial in trials),
            sum(trial.unbeaten for trial in trials),
        )

    def health(self) -> str:
        return (
            f"Of {3 * len(self.losses):,} fits, {self.converged:,} converged, and "
            f"{self.unbeaten:,} are the best of the three on their own training objective."
        )

    def lead(self, own: int, other: int) -> Array:
        """How far an algorithm is ahead of another under its own loss, in each trial."""
        return self.losses[:, other, own] - self.losses[:, own, own]

    def findings(self) -> dict[str, str]:
        """A verdict on each of the paper's findings."""
        verdicts = {}
        for own, (algorithm, loss) in enumerate(zip(ALGORITHMS, LOSSES, strict=True)):
            contests = [verdict(self.lead(own, other)) for other in range(3) if other != own]
            verdicts[f"{algorithm} is best under {loss}"] = max(contests, key=VERDICTS.index)
        ordinary, collapsed, direct = self.losses[:, :, 2].mean(axis=0)
        close = abs(collapsed - direct) <= CLOSE_SHARE * (ordinary - min(collapsed, direct))
        ordered = np.all(np.diff(self.losses) <= 1e-12 * np.abs(self.losses[:, :, 1:]))
        return verdicts | {
            "2Bi and 2D are close under 2Bay": "holds" if close else "fails",
            "2Bay ≤ 2Gib ≤ 2A in every row of every trial": "holds" if ordered else "fails",
        }

    def show(self, title: str, *notes: str, published: Published | None = None) -> None:
        trials, rows = len(self.losses), []
        for algorithm, losses in zip(ALGORITHMS, self.losses.swapaxes(0, 1), strict=True):
            ours = zip(losses.mean(axis=0), losses.std(axis=0, ddof=1), strict=True)
            cells = [*ours, *(published[algorithm] if published else ())]
            rows.append([algorithm, *(f"{mean:.1f} ({spread:.1f})" for mean, spread in cells)])
        show(
            f"{title}: summed held-out losses, mean (standard deviation) of {trials} trials",
            ["fit", *LOSSES, *(f"published {loss}" for loss in LOSSES if published)],
            rows,
            self.health(),
            *notes,
        )
        self._show_leads(published)
        show(
            "Findings",
            ["finding", "verdict"],
            self.findings().items(),
            "A lead within its 95% t interval is a tie.",
            f"Close: at most {CLOSE_SHARE:g} of 2A's distance behind the better of the two.",
        )

    def _show_leads(self, published: Published | None) -> None:
        rows = []
        for own, other in np.argwhere(~np.eye(3, dtype=bool)):
            lead, names = self.lead(own, other), (ALGORITHMS[other], ALGORITHMS[own])
            row = [LOSSES[own], " − ".join(names), estimate(lead), str(np.sum(lead > 0))]
            if published:
                row.append(f"{published[names[0]][own][0] - published[names[1]][own][0]:.2f}")
            rows.append(row)
        show(
            "Paired differences: above 0, the loss's own algorithm leads",
            [
                "loss",
                "fits",
                "mean ± standard error",
                "trials led",
                *["published"] * bool(published),
            ],
            rows,
            "Trials split the same data, so the errors cover the splitting, not the data's draw.",
        )


def verdict(lead: Array) -> str:
    """Whether the mean lead is above 0 or below it, by a two-sided t test at 95%."""
    if abs(lead.mean()) <= stats.t.ppf(0.975, len(lead) - 1) * _standard_error(lead):
        return "tied"
    return "holds" if lead.mean() > 0 else "fails"


def estimate(draws: Array, digits: int = 2) -> str:
    return f"{draws.mean():.{digits}f} ± {_standard_error(draws):.{digits}f}"


def _standard_error(draws: Array) -> float:
    return float(draws.std(ddof=1) / np.sqrt(len(draws)))
