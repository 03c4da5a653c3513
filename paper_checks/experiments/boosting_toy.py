"""The two-mode target of Locatello et al. (2018), under every variant of boosting."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
from scipy.integrate import trapezoid

import riskbounds
from paper_checks.experiments._arrays import Array
from paper_checks.experiments._command import COUNT, components_option, seed_option, show
from riskbounds.inference.boosting import BoostingWarning, Mixture

VARIANTS = ("fixed", "line-search", "corrective", "refined")


@dataclass(frozen=True)
class Modes:
    """A mixture of Gaussians on the line."""

    weights: Array
    means: Array
    variances: Array
    box: tuple[float, float] | None = None

    def log_density(self, points: Array) -> Array:
        return np.logaddexp.reduce(self._terms(points), axis=1)

    def gradient(self, points: Array) -> Array:
        shares = np.exp(self._terms(points) - self.log_density(points)[:, None])
        return np.sum(shares * (self.means - points) / self.variances, axis=1, keepdims=True)

    def divergence(self, mixture: Mixture) -> float:
        """KL(mixture‖target), by quadrature over each Gaussian atom in its own units."""
        noise = np.linspace(-10, 10, 4001)
        points = (mixture.means + mixture.scales.reshape(-1, 1) * noise).reshape(-1, 1)
        ratios = (mixture.logpdf(points) - self.log_density(points)).reshape(-1, len(noise))
        bell = np.exp(-(noise**2) / 2) / np.sqrt(2 * np.pi)
        return max(0.0, float(trapezoid(mixture.weights @ ratios * bell, noise)))

    def _terms(self, points: Array) -> Array:
        squares = (points - self.means) ** 2 / self.variances
        return np.log(self.weights) - (squares + np.log(2 * np.pi * self.variances)) / 2


TARGETS = {
    "poster": Modes(np.array([0.4, 0.6]), np.array([1.0, -1.0]), np.array([0.36, 0.36])),
    "distant": Modes(np.array([0.5, 0.5]), np.array([0.0, 25.0]), np.array([0.5, 5.0]), (-40, 40)),
}


@click.command(help=__doc__)
@click.option(
    "--target",
    type=click.Choice(list(TARGETS)),
    default="poster",
    show_default=True,
    help="poster: 0.4·N(1, 0.36) + 0.6·N(−1, 0.36). distant: ½N(0, 0.5) + ½N(25, 5).",
)
@components_option(10)
@click.option("--runs", type=COUNT, default=10, show_default=True, help="Seeds, from --seed on.")
@seed_option
@click.option("--plot", type=click.Path(path_type=Path), help="Draw each variant's first run.")
def main(target: str, components: int, runs: int, seed: int, plot: Path | None) -> None:
    modes = TARGETS[target]
    with warnings.catch_warnings(action="ignore", category=BoostingWarning):
        fits = {
            variant: [
                riskbounds.boost(
                    modes.log_density,
                    dim=1,
                    gradient=modes.gradient,
                    box=modes.box,
                    components=components,
                    variant=variant,
                    rng=seed + run,
                )
                for run in range(runs)
            ]
            for variant in VARIANTS
        }
    rows = [("one Gaussian", *_spread(modes, [fit.first_atom for fit in fits["refined"]]), "")]
    for variant, results in fits.items():
        pinned = sum(fit.on_bounds > 0 for fit in results)
        rows.append((variant, *_spread(modes, [fit.mixture for fit in results]), str(pinned)))
    show(
        f"KL(q‖p) by quadrature, over {runs} seeds",
        ("fit", "median", "worst", "most atoms", "runs with atoms on the bounds"),
        rows,
        "All variants but the last are the poster's. It publishes no KL to compare with.",
    )
    if plot:
        figure = riskbounds.plots.new_figure((10, 7))
        for ax, (variant, results) in zip(figure.subplots(2, 2).flat, fits.items(), strict=True):
            riskbounds.plots.plot_mixture(results[0], modes.log_density, box=modes.box, ax=ax)
            ax.set_title(variant)
        try:
            riskbounds.plots.save_figure(figure, plot)
        except riskbounds.InputError as error:
            raise click.UsageError(str(error)) from error


def _spread(modes: Modes, mixtures: list[Mixture]) -> tuple[str, str, str]:
    divergences = [modes.divergence(mixture) for mixture in mixtures]
    most = max(np.count_nonzero(mixture.weights) for mixture in mixtures)
    return f"{np.median(divergences):.3g}", f"{max(divergences):.3g}", str(most)


if __name__ == "__main__":
    main()
