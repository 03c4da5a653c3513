"""Bayesian logistic regression on ChemReact, beside the table of Locatello et al. (2018).

DATA is an .npz file with inputs X and two-class labels y. If it also has Xt and yt, they are the
test set; otherwise the results are cross-validated.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import click
import numpy as np
from scipy.special import expit
from scipy.stats import mannwhitneyu

import riskbounds
from paper_checks.experiments._arrays import Array, read_arrays
from paper_checks.experiments._command import FILE, components_option, seed_option, show
from riskbounds.inference.boosting import Mixture

ATOMS = {"laplace": "Laplace", "diagonal": "diagonal Gaussian", "full": "full Gaussian"}
PUBLISHED = (
    ("poster: one Laplace", "", "", "-0.681 ± 0.003", "0.781 ± 0.012"),
    ("poster: boosted Laplace", "", "", "-0.677 ± 0.002", "0.794 ± 0.005"),
    ("poster: one Gaussian", "", "", "-0.671 ± 0.002", "0.790 ± 0.009"),
)
_DRAWS = 2000
_CHUNK = 20


@dataclass(frozen=True)
class Labelled:
    """Rows with labels ±1, and the posterior that they give under the prior w ~ N(0, I)."""

    inputs: Array
    labels: Array

    def log_likelihood(self, weights: Array) -> Array:
        # Single precision, a point at a time, is several times quicker. The sums are in double.
        margins = (point @ self._signed for point in weights.astype(np.float32))
        terms = (np.minimum(m, 0) - np.log(1 + np.exp(-np.abs(m))) for m in margins)
        return np.array([term.sum(dtype=float) for term in terms])

    def log_density(self, weights: Array) -> Array:
        log_prior = -np.sum(weights**2 + np.log(2 * np.pi), axis=1) / 2
        return self.log_likelihood(weights) + log_prior

    def gradient(self, weights: Array) -> Array:
        margins = (point @ self._signed for point in weights.astype(np.float32))
        return np.array([self._signed @ (1 - np.tanh(m / 2)) for m in margins]) / 2 - weights

    def take(self, rows: Array) -> "Labelled":
        return Labelled(self.inputs[rows], self.labels[rows])

    @cached_property
    def _signed(self) -> Array:
        return np.ascontiguousarray(self.inputs.T * self.labels, dtype=np.float32)


def scores(mixture: Mixture, train: Labelled, test: Labelled, seed: int) -> tuple[float, float]:
    """E_q of the log-likelihood of a training row, and the AUROC of the predictive probability."""
    chunks = np.split(mixture.sample(_DRAWS, rng=seed), _DRAWS // _CHUNK)
    fit = np.mean([train.log_likelihood(chunk) for chunk in chunks]) / len(train.labels)
    chances = sum(expit(chunk @ test.inputs.T).sum(axis=0) for chunk in chunks)
    positive, negative = chances[test.labels > 0], chances[test.labels < 0]
    return fit, mannwhitneyu(positive, negative).statistic / (len(positive) * len(negative))


def splits(path: Path, folds: int, intercept: bool, seed: int) -> list[tuple[Labelled, Labelled]]:
    """The file's own training and test sets, or folds that each have a share of both classes."""
    arrays = read_arrays(path, ("X", "y"), ("Xt", "yt"))
    classes, sets = np.unique(arrays[1]), []
    for inputs, labels in zip(arrays[::2], arrays[1::2], strict=True):
        if inputs.ndim != 2 or inputs.shape != (labels.size, arrays[0].shape[1]):
            raise click.UsageError(f"{path} must have a row of the same inputs for each label.")
        if len(classes) != 2 or not np.array_equal(np.unique(labels), classes):
            raise click.UsageError(f"The labels in {path} must take exactly two values.")
        inputs = np.column_stack([inputs, np.ones(len(inputs))]) if intercept else inputs
        sets.append(Labelled(inputs, np.where(labels.ravel() == classes[1], 1.0, -1.0)))
    if len(sets) == 2:
        return [(sets[0], sets[1])]
    (data,) = sets
    if min(np.sum(data.labels > 0), np.sum(data.labels < 0)) < folds:
        raise click.UsageError(f"--folds is {folds}, but a class has fewer rows than that.")
    order = np.lexsort((np.random.default_rng(seed).random(len(data.labels)), data.labels))
    places = np.argsort(order) % folds
    return [(data.take(places != fold), data.take(places == fold)) for fold in range(folds)]


@click.command(help=__doc__)
@click.argument("data", type=FILE)
@click.option(
    "--atoms",
    type=click.Choice(list(ATOMS)),
    multiple=True,
    default=("laplace", "diagonal"),
    show_default=True,
    help="A kind of atom to try. Can be repeated.",
)
@components_option(3)
@click.option("--folds", type=click.IntRange(min=2), default=5, show_default=True)
@click.option("--intercept", is_flag=True, help="Add a column of ones to the inputs.")
@seed_option
def main(
    data: Path, atoms: tuple[str, ...], components: int, folds: int, intercept: bool, seed: int
) -> None:
    pairs, measured = splits(data, folds, intercept, seed), defaultdict(list)
    for fold, (train, test) in enumerate(pairs):
        for kind in atoms:
            result = riskbounds.boost(
                train.log_density,
                dim=train.inputs.shape[1],
                gradient=train.gradient,
                components=components,
                atoms=kind,
                progress=True,
                # Folds that shared their draws would share their Monte Carlo error too.
                rng=seed + fold,
            )
            for name, mixture, elbo in (
                (f"one {ATOMS[kind]}", result.first_atom, result.trace[0].elbo),
                (f"boosted {ATOMS[kind]}", result.mixture, result.elbo),
            ):
                row = len(mixture.weights), elbo.value, elbo.stderr
                measured[name].append((*row, *scores(mixture, train, test, seed)))
    tested = f"mean of {len(pairs)} folds" if len(pairs) > 1 else "the file's test set"
    show(
        f"Logistic regression with {pairs[0][0].inputs.shape[1]} inputs: {tested}",
        ("fit", "atoms", "ELBO", "train LL", "test AUROC"),
        [*(_row(name, np.array(values)) for name, values in measured.items()), *PUBLISHED],
        "The ELBO's ± is Monte Carlo error. Our AUROC's ± is the standard error over folds.",
        "This is not the poster's exact set-up, so its rows are context and not a like comparison.",
        "The poster's eICU table is not reproduced: those data are restricted.",
    )


def _row(name: str, values: Array) -> tuple[str, ...]:
    count, elbo, _, fit, auroc = values.mean(axis=0)
    folds, noise = len(values), np.linalg.norm(values[:, 2]) / len(values)
    spread = f" ± {values[:, 4].std(ddof=1) / np.sqrt(folds):.3f}" if folds > 1 else ""
    return name, f"{count:.2g}", f"{elbo:.2f} ± {noise:.2f}", f"{fit:.4f}", f"{auroc:.4f}{spread}"


if __name__ == "__main__":
    main()
