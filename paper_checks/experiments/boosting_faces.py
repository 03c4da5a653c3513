"""Probabilistic matrix factorisation of the CBCL faces, beside Locatello et al. (2018).

DATA is an .npz file whose array `faces` holds one image after another, in grey levels 0 to 255.
They are scaled to [0, 1], and each pixel is held out with probability one half.
"""

import time
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np

import riskbounds
from paper_checks.experiments._arrays import Array, read_arrays
from paper_checks.experiments._command import COUNT, FILE, components_option, seed_option, show
from riskbounds.inference.boosting import Mixture

# Test MSE and test log-likelihood by rank, for one atom and then for boosting.
PUBLISHED = {
    3: (("0.0184", "-0.9363"), ("0.0139", "-0.9354")),
    5: (("0.0187", "-0.9391"), ("0.0137", "-0.9393")),
    10: (("0.0188", "-0.9468"), ("0.0135", "-0.9492")),
}


@dataclass(frozen=True)
class Factorisation:
    """pixels ~ N(UVᵀ, noise²) where `seen`, with N(0, 1) priors. A point stacks U on V."""

    pixels: Array
    seen: Array
    rank: int
    noise: float

    @property
    def dim(self) -> int:
        return sum(self.pixels.shape) * self.rank

    def log_density(self, points: Array) -> Array:
        """Up to a constant. One point at a time, since each needs a matrix as large as the data."""
        squares = [
            np.vecdot(errors, errors).sum(dtype=float) for errors in map(self._errors, points)
        ]
        return -(np.array(squares) / self.noise**2 + np.sum(points**2, axis=1)) / 2

    def gradient(self, points: Array) -> Array:
        return -np.array([self._pull(point) for point in points]) / self.noise**2 - points

    def scores(self, mixture: Mixture) -> tuple[float, float]:
        """On held-out pixels, the MSE of E_q UVᵀ and E_q of the log-likelihood, both exact."""
        prediction, squares = np.zeros_like(self.pixels), np.zeros_like(self.pixels)
        for weight, mean, scale in zip(mixture.weights, mixture.means, mixture.scales, strict=True):
            (left, right), (left_var, right_var) = self._factors(mean), self._factors(scale**2)
            variance = (left**2 + left_var) @ right_var.T + left_var @ (right**2).T
            prediction += weight * left @ right.T
            squares += weight * ((left @ right.T - self.pixels) ** 2 + variance)
        energy = squares[~self.seen].mean() / self.noise**2 + np.log(2 * np.pi * self.noise**2)
        return np.mean((prediction - self.pixels)[~self.seen] ** 2), -energy / 2

    def _factors(self, point: Array) -> list[Array]:
        return np.split(point.astype(self.pixels.dtype).reshape(-1, self.rank), [len(self.pixels)])

    def _errors(self, point: Array) -> Array:
        left, right = self._factors(point)
        errors = left @ right.T
        errors -= self.pixels
        errors *= self.seen
        return errors

    def _pull(self, point: Array) -> Array:
        (left, right), errors = self._factors(point), self._errors(point)
        return np.concatenate([errors @ right, errors.T @ left], axis=None)


@click.command(help=__doc__)
@click.argument("data", type=FILE)
@click.option(
    "--rank",
    type=COUNT,
    multiple=True,
    default=tuple(PUBLISHED),
    show_default=True,
    help="The poster's D. Can be repeated.",
)
@click.option(
    "--noise",
    type=click.FloatRange(1e-3, 1e3),
    default=1.0,
    show_default=True,
    help="The likelihood's standard deviation. The authors' code has 1.",
)
@components_option(3)
@seed_option
def main(data: Path, rank: tuple[int, ...], noise: float, components: int, seed: int) -> None:
    (faces,) = read_arrays(data, ("faces",))
    if faces.ndim < 2 or faces.size < 64:
        raise click.UsageError(f"faces in {data} must be a stack of images, of 64 pixels or more.")
    # Single precision halves the time, and its error is far below the Monte Carlo error.
    pixels = (faces.reshape(len(faces), -1) / 255).astype(np.float32)
    seen = np.random.default_rng(seed).random(pixels.shape) < 0.5
    for size in rank:
        _run(Factorisation(pixels, seen, size, noise), components, seed)
    click.echo("The poster's copy of the images may be scaled otherwise: compare within a source.")


def _run(model: Factorisation, components: int, seed: int) -> None:
    start = time.process_time()
    result = riskbounds.boost(
        model.log_density,
        dim=model.dim,
        gradient=model.gradient,
        components=components,
        atoms="diagonal",
        restarts=2,
        progress=True,
        rng=seed,
    )
    rows = []
    for name, mixture, elbo in (
        ("one atom", result.first_atom, result.trace[0].elbo),
        ("boosted", result.mixture, result.elbo),
    ):
        error, fit = model.scores(mixture)
        cells = f"{elbo.value:.1f} ± {elbo.stderr:.1f}", f"{error:.5f}", f"{fit:.4f}"
        rows.append((name, str(len(mixture.weights)), *cells))
    for name, figures in zip(("one atom", "boosted"), PUBLISHED.get(model.rank, ()), strict=False):
        rows.append((f"poster: {name}", "", "", *figures))
    seconds = time.process_time() - start
    title = f"D = {model.rank}: {model.dim:,} dimensions, {seconds:.0f} s of CPU"
    show(title, ("fit", "atoms", "ELBO + constant", "test MSE", "test LL"), rows)


if __name__ == "__main__":
    main()
