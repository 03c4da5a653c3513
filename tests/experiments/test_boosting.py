import re

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

from paper_checks.experiments import boosting_chemreact, boosting_faces, boosting_toy
from riskbounds.inference.boosting import Mixture


def run(module, *arguments):
    return CliRunner().invoke(module.main, list(map(str, arguments)), catch_exceptions=False)


def figures(result, name):
    """The numbers in the row of that name."""
    (row,) = re.findall(rf"^\s*{name}  (.*)", result.stdout, re.MULTILINE)
    return [float(cell) for cell in row.split() if cell != "±"]


def test_toy(tmp_path):
    result = run(boosting_toy, "--runs", 1, "--components", 2, "--plot", tmp_path / "toy.svg")
    assert figures(result, "one Gaussian")[0] == pytest.approx(0.11718, abs=2e-3)
    assert figures(result, "refined")[0] < 0.002
    assert "mixture of 2" in (tmp_path / "toy.svg").read_text()


@pytest.mark.parametrize("own_test_set", [True, False])
def test_logistic_regression(tmp_path, own_test_set):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(200, 2))
    labels = (3 * inputs[:, 0] + rng.logistic(size=200) > 0).astype(int)
    test = {"Xt": inputs, "yt": 1 - labels} if own_test_set else {}
    np.savez(tmp_path / "rows.npz", X=inputs, y=labels[:, None], **test)
    options = "--components", 2, "--folds", 2, "--atoms", "laplace"
    result = run(boosting_chemreact, tmp_path / "rows.npz", *options)
    one, boosted = figures(result, "one Laplace"), figures(result, "boosted Laplace")
    assert boosted[1] > one[1]
    assert -0.5 < boosted[3] < -0.2
    assert boosted[4] < 0.15 if own_test_set else boosted[4] > 0.85
    assert "eICU table is not reproduced" in result.stdout


def test_factorisation(tmp_path):
    rng = np.random.default_rng(0)
    faces = 255 * np.outer(rng.random(20), rng.random(16)).reshape(20, 4, 4)
    np.savez(tmp_path / "faces.npz", faces=faces)
    result = run(boosting_faces, tmp_path / "faces.npz", "--rank", 1, "--noise", 0.05)
    assert figures(result, "boosted")[3] < np.var(faces / 255) / 10


def test_factorisation_scores_are_monte_carlo_means():
    rng = np.random.default_rng(0)
    model = boosting_faces.Factorisation(rng.random((4, 3)), rng.random((4, 3)) < 0.5, 2, 0.7)
    mixture = Mixture("diagonal", np.array([0.3, 0.7]), *rng.uniform(0.2, 1, (2, 2, model.dim)))
    draws = mixture.sample(100_000, rng=0).reshape(-1, 7, 2)
    products, truth = (draws[:, :4] @ draws[:, 4:].mT)[:, ~model.seen], model.pixels[~model.seen]
    error = np.mean((products.mean(axis=0) - truth) ** 2)
    fit = stats.norm.logpdf(truth, products, 0.7).mean()
    assert model.scores(mixture) == pytest.approx((error, fit), rel=0.02)


@pytest.mark.parametrize(
    ("module", "arrays", "message"),
    [
        (boosting_faces, None, "not an .npz file"),
        (boosting_faces, {"X": [1]}, "must hold numbers named faces"),
        (boosting_faces, {"faces": [np.nan]}, "not finite"),
        (boosting_faces, {"faces": [1, 2]}, "a stack of images"),
        (boosting_chemreact, {"X": np.eye(3), "y": [0, 1]}, "for each label"),
        (boosting_chemreact, {"X": np.eye(3), "y": [0, 1, 2]}, "exactly two values"),
        (boosting_chemreact, {"X": np.eye(3), "y": [0, 1, 1]}, "--folds is 5"),
    ],
)
def test_bad_files_are_refused(tmp_path, module, arrays, message):
    path = tmp_path / "data.npz"
    np.savez(path, **arrays) if arrays else path.write_text("a,b\n")
    result = run(module, path)
    assert result.exit_code == 2
    assert message in result.output
