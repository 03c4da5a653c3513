"""The three algorithms under the three losses, for sparse GP regression on a table.

FILE is any table that `riskbounds certify` reads, such as UCI's airfoil or power plant data, or
an .npz with x_train and y_train, such as Snelson's.
"""

import zipfile
from pathlib import Path

import click
import numpy as np

import riskbounds
from paper_checks.experiments._arrays import Array, read_arrays
from paper_checks.experiments._command import (
    COUNT,
    FILE,
    PICTURE,
    TRIALS,
    Experiment,
    progress,
    seed_option,
)
from paper_checks.experiments._comparison import ALGORITHMS, Comparison, Trial
from riskbounds.inference import SparseGPFit, fit_sparse_gp, learn_kernel
from riskbounds.models import Gaussian
from riskbounds.tables import read_dataset

_LEAST_ROWS = 10


@click.command(cls=Experiment, help=__doc__)
@click.argument("path", metavar="FILE", type=FILE)
@click.option("--target", help="The column to predict. By default the last.")
@click.option("--kernel", default="rbf", help="rbf, matern12, matern32 or matern52.")
@click.option("--inducing", type=COUNT, default=50, help="M, placed by k-means.")
@click.option("--eta", type=float, default=1.0, help="η: a fit minimises its loss plus KL/η.")
@click.option("--trials", type=TRIALS, default=30, help="Splits into halves.")
@click.option("--plot", type=PICTURE, help="Draw the first trial's bands, if there is one input.")
@seed_option
def main(
    path: Path,
    target: str | None,
    kernel: str,
    inducing: int,
    eta: float,
    trials: int,
    plot: Path | None,
    seed: int,
) -> None:
    inputs, targets = read_regression(path, target)
    if plot and inputs.shape[1] > 1:
        raise click.UsageError(f"--plot needs one input, but {path} has {inputs.shape[1]}.")
    results, first = [], None
    for rng in progress(np.random.default_rng(seed).spawn(trials), "Trials"):
        training, test = np.array_split(rng.permutation(len(inputs)), 2)
        data = inputs[training], targets[training]
        fits = fit_all(*data, kernel, inducing, eta, rng)
        held_out = inputs[test], targets[test]
        results.append(Trial.of(fits, lambda fit, rows: fit.score(*rows), data, held_out, eta))
        first = first or (fits, data)
    Comparison.of(results).show(
        f"Sparse GP with {len(fits[0].mean)} inducing points",
        f"Each trial learns the kernel and noise on its training half, and tests on {len(test):,} "
        "rows. The supplement has no such table.",
    )
    if plot:
        draw_bands(*first, plot)


def read_regression(path: Path, target: str | None) -> tuple[Array, Array]:
    if zipfile.is_zipfile(path) and zipfile.Path(path, "x_train.npy").exists():
        dataset = read_dataset(tuple(read_arrays(path, ("x_train", "y_train"))), target)
    else:
        dataset = read_dataset(path, target)
    if dataset.binary or len(dataset.target) < _LEAST_ROWS:
        raise click.UsageError(f"{path} needs a real-valued target and {_LEAST_ROWS} rows or more.")
    return dataset.design_matrix(), dataset.target


def fit_all(
    inputs: Array, targets: Array, kernel: str, inducing: int, eta: float, rng: np.random.Generator
) -> list[SparseGPFit]:
    """The algorithms share their kernel, noise and inducing points, and so differ only in q."""
    learned = learn_kernel(inputs, targets, kernel=kernel, rng=rng)
    shared = {
        "kernel": learned.kernel,
        "inducing": inducing,
        "eta": eta,
        "target_mean": targets.mean(),
        "rng": rng.integers(2**63),
    }
    return [
        fit_sparse_gp(Gaussian(noise=learned.noise), inputs, targets, algorithm=name, **shared)
        for name in ALGORITHMS
    ]


def draw_bands(fits: list[SparseGPFit], data: tuple[Array, Array], path: Path) -> None:
    margin = np.ptp(data[0]) / 8
    line = np.linspace(data[0].min() - margin, data[0].max() + margin, 400)
    figure = riskbounds.plots.new_figure((9, 5))
    predictions = {fit.algorithm: fit.predict(line) for fit in fits}
    ax = riskbounds.plots.plot_bands(line, predictions, data=data, ax=figure.subplots())
    points = fits[0].features.points
    along_the_axis = {"transform": ax.get_xaxis_transform(), "label": "inducing points"}
    ax.scatter(points, np.full(len(points), 0.02), marker="^", color="black", **along_the_axis)
    ax.legend(frameon=False, ncols=5, loc="lower center", bbox_to_anchor=(0.5, 1))
    riskbounds.plots.save_figure(figure, path)


if __name__ == "__main__":
    main()
