import json
import math

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import integrate, stats

import riskbounds
from riskbounds import InputError
from riskbounds.cli.main import cli
from riskbounds.theory.relations import Relation

COIN = ([[1.0], [1.0]], [1, -1], [0.7, 0.3])


def on_coin(claims, **options):
    options = {"n": 20, "smoothing": 0, "population": COIN, "jobs": 1} | options
    return riskbounds.check("logistic", claims=claims, **options)


def test_a_bound_is_a_claim_on_the_excess():
    claims = ["a=risk <= best_risk + 0.1/n", "b=1/n >= bayes_risk - best_risk"]
    report = on_coin(claims, bounds=["c=0.1/n", "d=1/n; bayes"])
    for claim, bound in ("ac", "bd"):
        for field in ("value", "risk", "holds", "lower_limit", "relation"):
            assert getattr(report[claim][0], field) == getattr(report[bound][0], field)


def test_the_best_risk_cancels_before_anything_is_summed():
    relation = Relation("2*(risk - empirical) <= sqrt(bayes_risk - best_risk)")
    assert relation.measured == ("risk", "bayes_risk", "empirical")


def test_each_name_agrees_with_a_direct_integral():
    def mean(function):
        return integrate.quad(lambda w: function(w) * stats.norm.pdf(w, 0.5, 0.4), -5, 6)[0]

    heads, tails = (mean(lambda w, y=y: np.logaddexp(0, -y * w)) for y in (1, -1))
    # The two losses differ by w, and one draw has no variance.
    expected = {
        "risk": 0.7 * heads + 0.3 * tails,
        "best_risk": stats.entropy([0.7, 0.3]),
        "KL": (0.25 + 0.16 - 1 - math.log(0.16)) / 2,
        "variance": 0.21 * (0.25 + 0.16),
        "empirical_variance": 0,
        "empirical": tails,
    }
    claims = [f"{name}={name} <= 0; confidence=0.9" for name in expected]
    report = on_coin(claims, n=1, prior_variance=1, fit=lambda x, y: ([0.5], 0.16), replicates=60)
    for name, value in expected.items():
        (claim,) = report[name]
        assert claim.excess == pytest.approx(value, rel=0.01 if name == "variance" else 1e-6)
        assert claim.lower_limit <= value


def test_an_exact_sum_tells_close_claims_apart():
    gap = on_coin("risk - empirical <= 0")["claim"][0].excess
    report = on_coin(
        [f"{k}=risk - empirical <= {gap * by}" for k, by in [("a", 0.999), ("b", 1.001)]]
    )
    assert [report[name][0].holds for name in "ab"] == [False, True]


@pytest.mark.parametrize("seed", range(3))
def test_samples_never_refute_what_an_exact_sum_finds_true(seed, monkeypatch):
    ratio = on_coin("(risk - empirical)/KL <= 0")["claim"][0].excess
    monkeypatch.setattr("riskbounds.simulation.measuring.all_samples", lambda *given: None)
    claims = [f"{k}=risk - empirical <= {ratio * by}*KL" for k, by in [("a", 0.05), ("b", 1.0001)]]
    report = on_coin(claims, seed=seed, replicates=20)
    assert not report.measured[0].exact
    assert report["a"][0].holds is False
    assert report["b"][0].holds is not False


def test_a_mean_without_a_ceiling_or_a_side_without_a_value_is_undecided():
    claims = ["a=1 <= KL/1000", "b=kl(empirical + 2, risk) <= 0; confidence=0.5"]
    report = on_coin(claims, fit=lambda x, y: ([0.5], 0.1), replicates=2)
    assert [report[name][0].verdict for name in "ab"] == ["undecided"] * 2


def test_a_saved_claim_runs_again_and_is_shown_in_every_form(tmp_path):
    line = ["check", "logistic", "--dim", "1", "--n", "50", "--replicates", "60", "--jobs", "1"]
    line += ["--claim", "gap=risk <= klinv(empirical, 0) - 0.5; confidence=0.5", "--details"]
    saved = tmp_path / "claim.json"
    result = CliRunner().invoke(cli, [*line, "--output", saved, "--plot", tmp_path / "claim.svg"])
    assert result.exit_code == 1
    assert "gap (your claim) is VIOLATED" in result.stdout
    again = CliRunner().invoke(cli, ["check", "--config", saved, "--json", "--jobs", "1"])
    assert json.loads(again.stdout)["bounds"] == json.loads(saved.read_text("utf-8"))["bounds"]
    for suffix in ("tex", "csv", "md"):
        riskbounds.load(saved).save(tmp_path / f"claim.{suffix}")
        assert "gap" in (tmp_path / f"claim.{suffix}").read_text("utf-8")


def test_an_attack_refutes_the_constants_below_its_lower_end():
    options = {"n": 20, "dim": 1, "smoothing": 0, "jobs": 1}
    claim = "risk - empirical <= sqrt({}*KL/n)"
    worst = riskbounds.attack(
        "logistic", claims=claim.format("C"), least="C", effort=0.005, **options
    )
    (end,) = worst.least
    assert 0 < end.lower <= end.found
    below = claim.format(end.lower / 4)
    assert riskbounds.check("logistic", claims=below, population=worst, **options).violated
    assert riskbounds.attack("logistic", claims=below, effort=0.005, **options).violated


@pytest.mark.parametrize(
    ("claim", "options", "cause"),
    [
        ("risk", {}, "one inequality"),
        ("n <= 3", {}, "depends on none"),
        ("risk <= empiricle", {}, "unknown name"),
        ("risk <= KL; bayes", {}, "its own risk"),
        ("risk <= KL; confidence=2", {}, "confidence"),
        ("risk <= KL", {"posterior": "boosted"}, "boosted"),
        (len, {}, "text"),
    ],
)
def test_a_claim_that_cannot_be_judged_is_refused(claim, options, cause):
    with pytest.raises(InputError, match=cause):
        on_coin(claim, **options)


def test_bound_takes_no_claims():
    with pytest.raises(InputError, match="no option `claims`"):
        riskbounds.bound("logistic", n=10, claims="risk <= KL")


def test_a_variance_that_lies_in_a_far_tail_is_not_judged():
    # The fit is N(0, 9), whose variance (e¹⁸ − 2e^4.5 + 1)/4 = 1.6e7 comes from six deviations out.
    rows = ([[1.0], [0.0]], [0, 0], [0.5, 0.5])
    claims = ["true=variance >= 1e7", "false=variance <= 5e6; confidence=0.5"]
    wide = {"eta": 1e-9, "max_variance": 9, "prior_variance": 9, "smoothing": 0}
    report = riskbounds.check("poisson", n=2, population=rows, claims=claims, jobs=1, **wide)
    assert [report[name][0].holds for name in ("true", "false")] == [None, None]
