"""All the evidence of a run reaches its verdict."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from click.testing import CliRunner

import riskbounds
from riskbounds.cli.main import cli
from riskbounds.models import Logistic
from riskbounds.simulation import confidence, scenarios
from riskbounds.simulation.replicates import outcome_type
from riskbounds.simulation.verdicts import Outcomes, judged
from riskbounds.theory.bounds import BOUNDS


def check(model="logistic", **options):
    return riskbounds.check(model, **{"n": 60, "replicates": 8, "jobs": 1, **options})


def outcomes_of(excesses, converged=True):
    fits = np.zeros(len(excesses), outcome_type(1))
    fits["gibbs"] = fits["bayes"] = excesses
    fits["converged"] = converged
    return Outcomes(fits)


def claim(formula):
    return riskbounds.bound("logistic", n=100, bounds=[f"mine={formula}"])["mine"][0]


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, size: rng.exponential(size=size),
        lambda rng, size: rng.normal(1, 3, size),
        # The low outcome is often missed altogether, which leaves Student's t no spread.
        lambda rng, size: (rng.random(size) < 0.95) / 0.95,
    ],
)
def test_the_lower_limit_passes_the_mean_no_more_often_than_stated(draw):
    samples = draw(np.random.default_rng(0), (400, 30))
    limits = np.array([confidence.mean_limit(sample, 0.05) for sample in samples])
    # Binomial(400, 0.05) passes 35 with chance 0.0006.
    assert np.sum(limits > 1) <= 35


def test_the_lower_limit_closes_in_on_the_mean():
    sample = np.random.default_rng(0).exponential(size=10_000)
    assert 0.94 < confidence.mean_limit(sample, 0.001) < sample.mean() - 0.03


@pytest.mark.parametrize(("above", "holds"), [(5, True), (6, None), (13, None), (14, False)])
def test_a_bound_in_probability_is_judged_by_its_violations(above, holds):
    # Binomial(100, 0.05) reaches 13 with chance 0.0015, and 14 with chance 0.0005.
    outcomes = outcomes_of(2.0 * (np.arange(100) < above))
    verdict = judged(claim("1; confidence=0.95"), outcomes, 0.001)
    assert (verdict.holds, verdict.violations) == (holds, above)


@pytest.mark.parametrize("replicates", [2, 3, 5])
def test_a_mean_above_the_bound_never_holds(replicates):
    report = check(replicates=replicates, bounds=["low=0.001*dim/n"])
    assert report["low"][0].holds is not True
    assert "Every bound holds" not in report.headline()


@pytest.mark.parametrize(("failed", "holds"), [(1, False), (24, None)])
def test_converged_fits_alone_can_refute(failed, holds):
    excesses = np.random.default_rng(0).uniform(0.5, 1.5, 25)
    assert (
        judged(claim("0.001"), outcomes_of(excesses, np.arange(25) >= failed), 0.001).holds is holds
    )


def test_failed_fits_do_not_refute_by_their_own_risks():
    excesses = np.where(np.arange(100) < 50, 9.0, 0.5)
    assert judged(claim("1"), outcomes_of(excesses, excesses < 1), 0.001).holds is None


def test_a_refuted_assumption_on_psi_is_a_verdict():
    line = (
        "check logistic --n 10000 --psi sub-gaussian --psi-variance 1e-12 --replicates 2 --jobs 1"
    )
    result = CliRunner().invoke(cli, line.split())
    assert result.exit_code == 1
    assert "An assumption is REFUTED" in result.stdout


def test_a_true_assumption_on_psi_stands():
    report = check(psi="sub-gaussian", psi_variance=np.log(100) ** 2 / 4)
    assert report["sharp"][0].holds
    assert not report.violated


@pytest.mark.parametrize(
    ("smoothing", "constant", "name"),
    [
        (0.01, "hessian", "curvature"),
        (0.01, "loss_range", "range"),
        (0, "convex_lipschitz", "slope"),
    ],
)
def test_a_likelihood_with_a_false_constant_is_caught(smoothing, constant, name):
    @dataclass(frozen=True, kw_only=True)
    class Mistaken(Logistic):
        def constants(self, ops):
            true = super().constants(ops)
            return replace(true, **{constant: getattr(true, constant) / 2})

    report = check(Mistaken(smoothing=smoothing))
    assert report.violated
    assert name in report["sharp"][0].refuted
    assert not any(bound.holds for bound in report.bounds)


def test_a_false_bound_on_the_kl_is_caught(monkeypatch):
    honest = BOUNDS["sharp"]

    def derive(ops, given, n, chosen):
        found = honest.derive(ops, given, n, chosen)
        return replace(found, constants=found.constants | {"kl_bound": ops.number(0.01)})

    monkeypatch.setitem(BOUNDS, "sharp", replace(honest, derive=derive))
    report = check()
    assert "KL" in report["sharp"][0].refuted
    assert report["paper"][0].holds


def clustered_table():
    """Targets in three clusters, whose mean lies at the smallest."""
    targets = np.repeat([-1.0, 0.0, 2.0], [20, 10, 10])
    signs = np.tile([1.0, -1.0], 20)
    return signs[:, None], signs * targets


def test_rescued_fits_are_counted_beside_the_excess_without_rescue():
    report = check("gaussian", data=clustered_table(), noise=0.15, n=2000)
    fit = report.fit_at(2000)
    assert fit.rescued == 8
    assert fit.gibbs.value < 0.01 < report["sharp"][0].value < fit.unaided.gibbs
    assert "rescued" in repr(report)


def test_a_missed_best_point_is_found_from_the_fits(monkeypatch):
    options = {"data": clustered_table(), "noise": 0.6, "n": 2000}
    expected = check("gaussian", **options).fit_at(2000).gibbs.value
    missed = classmethod(lambda cls, rows, radius, rng, notes: cls(rows=rows, best=np.array([3.0])))
    monkeypatch.setattr(scenarios.FinitePopulation, "searched", missed)
    assert check("gaussian", **options).fit_at(2000).gibbs.value == pytest.approx(
        expected, rel=1e-3
    )


def test_the_allowance_for_quadrature_lets_no_bound_hold():
    assert judged(claim("1e-11"), outcomes_of(np.full(50, 5e-11)), 0.001).holds is None


@pytest.mark.parametrize("command", ["check", "attack"])
@pytest.mark.parametrize("formula", ["lambda/n", "u/n", "log(-n)"])
def test_a_claim_that_cannot_be_judged_is_bad_input(command, formula):
    line = f"{command} logistic --smoothing 0 --n 10,100 --bound g={formula}"
    result = CliRunner().invoke(cli, line.split())
    assert result.exit_code == 2
    assert "g cannot be judged" in result.stderr


def test_a_size_at_which_a_claim_has_no_value_is_not_said_to_hold():
    report = check(n=[20, 60], bounds=["mine=sqrt(n - 30)"])
    assert "mine was NOT judged at n = 20" in report.headline()
    assert [report.verdict(n) for n in (20, 60)] == ["not judged", "holds"]
