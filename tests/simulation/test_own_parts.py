"""A user's own bound, likelihood, family, population and fit, with no edit elsewhere."""

import itertools
import json
from dataclasses import dataclass

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import riskbounds
from riskbounds import InputError, Option
from riskbounds.cli.main import cli
from riskbounds.inference import fit_linear
from riskbounds.models import Gaussian, Likelihood
from riskbounds.plots import new_figure, plot_bounds
from riskbounds.theory import Family, LossConstants


@dataclass(frozen=True, kw_only=True)
class LogCosh(Likelihood):
    """log cosh(k(f − y)), whose curvature is at most k² and whose slope is at most k."""

    sharpness: float = 1.0
    options = (Option("sharpness", 1.0, "k, in log cosh(k(f − y))."),)
    binary = False

    @property
    def resolution(self):
        return np.pi / 2 / self.sharpness

    def constants(self, ops):
        k = ops.number(self.sharpness)
        return LossConstants(hessian=k * k, convex_lipschitz=k, convex=True)

    def loss(self, score, target):
        k, scaled = self.sharpness, self.sharpness * (score - target)
        return (
            np.logaddexp(scaled, -scaled),
            k * np.tanh(scaled),
            k * k * (1 - np.tanh(scaled) ** 2),
        )

    def sample(self, score, rng):
        return score + rng.logistic(size=score.shape)


class IsotropicFamily(Family):
    def restrict(self, matrices):
        dim = matrices.shape[-1]
        return np.trace(matrices, axis1=-2, axis2=-1)[..., None, None] / dim * np.eye(dim)


def conjecture(n, dim, sharpness):
    return 20 * sharpness * dim / n


CROSS = ([[1, 0], [0, 0.5], [0, 0.5], [-0.6, 0.8]], [0.5, 1, -1, 0.2], [4, 3, 2, 1])
REGRESSION = ([[1.0], [0.5], [0.5]], [0.8, -0.4, 1.0], [0.5, 0.3, 0.2])
PLAIN = {"smoothing": 0, "mean_norm": 50, "max_variance": 5, "prior_variance": 2.0, "jobs": 1}


@pytest.mark.parametrize(
    "likelihood", [{"model": LogCosh, "sharpness": 2}, {"model": LogCosh(sharpness=2)}]
)
def test_own_parts_go_through_check_saving_loading_and_plotting(tmp_path, likelihood):
    family = IsotropicFamily(mean_norm=2, max_variance=1)
    parts = {"family": family, "population": CROSS, "bounds": [conjecture], **likelihood}
    report = riskbounds.check(n=[200, 2000], replicates=20, jobs=1, **parts)
    assert (report.setting["sharpness"], report.setting["family"]) == (2, "isotropic")
    assert [(b.value, b.holds, b.proven) for b in report["conjecture"]] == [
        (pytest.approx(80 / n), True, False) for n in (200, 2000)
    ]
    assert report["stability"][0].holds
    report.save(tmp_path / "own.json")
    loaded = riskbounds.load(tmp_path / "own.json")
    assert loaded.to_dict() == report.to_dict()
    ax = plot_bounds(loaded, ax=new_figure().subplots())
    assert any("conjecture" in label for label in ax.get_legend_handles_labels()[1])


def test_an_own_option_is_checked_and_swept():
    with pytest.raises(InputError, match="`sharpness` must be"):
        riskbounds.bound(LogCosh, n=10, sharpness=-1)
    swept = riskbounds.bound(LogCosh(), n=10, sweep={"sharpness": [1, 3]})
    assert [p.result.constants["hessian"]["sharp"] for p in swept.points] == [1, 9]


def test_a_family_that_is_not_closed_is_refused():
    class Tridiagonal(Family):
        def restrict(self, matrices):
            return np.triu(np.tril(matrices, 1), -1)

    with pytest.raises(InputError, match="closed under squaring"):
        riskbounds.bound("logistic", n=10, family=Tridiagonal(mean_norm=1, max_variance=1))


def ridge_excess(counts):
    """The plain Gaussian loss has its posterior in closed form."""
    x, y, p = (np.ravel(part) for part in REGRESSION)
    variance = 1 / (counts @ x**2 + 1 / PLAIN["prior_variance"])
    mean, best = variance * (counts @ (x * y)), p @ (x * y) / (p @ x**2)
    return p @ x**2 * ((mean - best) ** 2 + variance) / 2


def every_sample(n):
    counts = np.array([c for c in itertools.product(range(n + 1), repeat=3) if sum(c) == n])
    return counts, stats.multinomial.pmf(counts, n, REGRESSION[2])


def test_an_enumerated_mean_is_exact():
    counts, chances = every_sample(9)
    exact = chances @ ridge_excess(counts)
    claims = [f"under={0.9999 * exact}", f"over={1.0001 * exact}"]
    report = riskbounds.check("gaussian", n=9, population=REGRESSION, bounds=claims, **PLAIN)
    fit = report.fit_at(9)
    assert (fit.exact, fit.replicates, fit.gibbs.stderr) == (True, len(counts), 0)
    assert fit.gibbs.value == pytest.approx(exact, rel=1e-9)
    assert (report["under"][0].holds, report["over"][0].holds) == (False, True)


def test_an_enumerated_quantile_is_exact():
    counts, chances = every_sample(9)
    excesses = ridge_excess(counts)
    quantile = min(x for x in excesses if chances[excesses > x].sum() <= 0.1)
    claims = [f"under={0.999 * quantile}", f"over={1.001 * quantile}"]
    options = {"population": REGRESSION, "bounds": claims, "confidence": 0.9}
    report = riskbounds.check("gaussian", n=9, **options, **PLAIN)
    assert (report["under"][0].holds, report["over"][0].holds) == (False, True)


def test_a_billion_draws_are_a_vector_of_counts():
    x, y, p = (np.ravel(part) for part in REGRESSION)
    noise = p @ (x * (y - x * (p @ (x * y)) / (p @ x**2))) ** 2 / (p @ x**2)
    fit = riskbounds.check(
        "gaussian", n=10**9, population=REGRESSION, replicates=2000, **PLAIN
    ).measured[0]
    assert fit.gibbs.value == pytest.approx((1 + noise) / 2e9, abs=4 * fit.gibbs.stderr)


def test_sampling_never_refutes_the_truth_nor_passes_a_claim_just_below():
    counts, chances = every_sample(40)
    truth = chances @ ridge_excess(counts)
    claims = [f"truth={truth}", f"below={0.9 * truth}", f"above={2 * truth}"]

    def ridge(inputs, targets, weights):
        variance = 1 / (weights @ inputs[:, 0] ** 2 + 1 / PLAIN["prior_variance"])
        return [variance * weights @ (inputs[:, 0] * targets)], variance

    options = {"n": 40, "population": REGRESSION, "bounds": claims, "fit": ridge, "replicates": 5}
    reports = [riskbounds.check("gaussian", seed=seed, **options, **PLAIN) for seed in range(25)]
    assert all(report["truth"][0].holds is not False for report in reports)
    assert not any(report["below"][0].holds for report in reports)
    assert all(report["above"][0].holds for report in reports)


def test_a_users_fit_is_measured_against_the_optimum():
    def too_wide(inputs, targets):
        assert len(inputs) == len(targets) == 50
        fit = fit_linear(Gaussian(), inputs, targets, prior_variance=2.0)
        return fit.mean, 2 * fit.covariance

    options = {"n": 50, "dim": 3, "replicates": 6, **PLAIN}
    report = riskbounds.check("gaussian", fit=too_wide, bounds=["mine=1"], **options)
    (fit,), own = report.measured, riskbounds.check("gaussian", **options).measured[0]
    # The objective exceeds its least by KL(N(m, 2V) ‖ N(m, V)).
    assert fit.suboptimality.value == pytest.approx(3 * (1 - np.log(2)) / 2, rel=1e-6)
    assert fit.gibbs.value > own.gibbs.value
    assert np.mean(fit.excesses["gibbs"]) == pytest.approx(fit.gibbs.value)
    assert [bound.name for bound in report.bounds if bound.applies] == ["mine"]


def test_a_point_estimate_outside_the_family_is_scored_and_said_to_be():
    options = {"n": 20, "population": REGRESSION, "replicates": 3, **PLAIN, "mean_norm": 1}
    report = riskbounds.check("gaussian", fit=lambda inputs, targets: ([2.0], 0), **options)
    x, y, p = (np.ravel(part) for part in REGRESSION)
    fit, best = report.measured[0], p @ (x * y) / (p @ x**2)
    assert fit.gibbs.value == pytest.approx(p @ x**2 * (2 - best) ** 2 / 2)
    assert (fit.outside_family, fit.suboptimality.value) == (3, np.inf)
    assert json.loads(report.to_json())["measured"][0]["suboptimality"]["value"] is None


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (np.zeros(1), "returns"),
        (([0, 0], np.eye(2)), "dimension 1"),
        (([np.nan], 1), "finite"),
        (([0], -1), "semidefinite"),
    ],
)
def test_a_bad_fit_is_named(result, cause):
    with pytest.raises(InputError, match=cause):
        riskbounds.check("gaussian", n=5, population=REGRESSION, fit=lambda x, y: result, **PLAIN)


@pytest.mark.parametrize(
    ("model", "options", "population", "cause"),
    [
        ("logistic", {}, ([[1], [1.01]], [1, -1], [1, 1]), "row 2.*input_norm"),
        ("logistic", {}, ([[1], [1], [1]], [1, -1, 2], [1, 1, 1]), "row 3.*−1 or 1"),
        ("gaussian", {"target_bound": 1}, ([[1], [1]], [3, 0], [1, 1]), "row 1.*target_bound"),
        ("ctm", {}, ([[0.5, 1e-4], [0.5, 0.9]], [0, 1], [1, 1]), "row 1.*topic_floor"),
        ("logistic", {"dim": 3}, CROSS, "2 inputs"),
        ("logistic", {}, ([[1], [1]], [1, -1], [1, -1]), "Row 2.*negative"),
        ("logistic", {}, ([[1], [1]], [1], [1, 1]), "1 targets"),
        ("logistic", {}, {"inputs": [[1]], "targets": [1]}, "no weights"),
        ("logistic", {"data": "table.csv"}, CROSS, "not both"),
    ],
)
def test_a_bad_population_is_refused_by_its_row(model, options, population, cause):
    with pytest.raises(InputError, match=cause):
        riskbounds.check(model, n=5, population=population, **options)


def test_a_file_gives_what_its_arrays_give(tmp_path):
    path = tmp_path / "rows.json"
    path.write_text(json.dumps(dict(zip(("inputs", "targets", "weights"), CROSS, strict=True))))
    line = "check gaussian --n 500 --replicates 5 --jobs 1 --family diagonal --json"
    printed = json.loads(CliRunner().invoke(cli, [*line.split(), "--population", str(path)]).stdout)
    options = {"n": 500, "replicates": 5, "jobs": 1, "family": "diagonal", "population": CROSS}
    assert printed["measured"] == riskbounds.check("gaussian", **options).to_dict()["measured"]


@pytest.mark.parametrize(("chance", "applies"), [(1 / (1 + np.exp(-1.5)), True), (0.6, False)])
def test_conditional_bounds_apply_just_to_a_population_from_the_model(chance, applies):
    half = 1 / (1 + np.exp(-0.75))
    population = ([[1], [1], [0.5], [0.5]], [1, -1, 1, -1], [chance, 1 - chance, half, 1 - half])
    assert (
        riskbounds.check("square", n=3, population=population, jobs=1)["fast"][0].applies is applies
    )


def test_a_split_row_is_the_same_population():
    whole, split = ([[1], [1]], [1, -1], [7, 3]), ([[1]] * 3, [1, -1, 1], [3.5, 3, 3.5])
    reports = [riskbounds.check("square", n=5, population=rows, jobs=1) for rows in (whole, split)]
    assert reports[0].bounds == reports[1].bounds
    assert reports[0]["fast"][0].applies


def test_several_populations_share_one_setting_that_runs_again():
    def at(n, y):
        return {"n": n, "inputs": [[1], [1]], "targets": [y, -y], "weights": [1, 1]}

    options = {"population": {"populations": [at(10, 0.5), at(100, 2)]}, "jobs": 1}
    report = riskbounds.check("gaussian", smoothing=0, **options)
    assert report.setting["target_bound"] == 2
    again = riskbounds.check(**report.setting | options)
    assert [(b.value, b.excess) for b in again.bounds] == [
        (b.value, b.excess) for b in report.bounds
    ]
