import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import riskbounds
from riskbounds import InputError
from riskbounds.cli.main import cli
from riskbounds.guarantees.setup import Setup
from riskbounds.models.rows import Rows
from riskbounds.theory.bounds import BOUNDS

QUICK = {"effort": 0.005, "jobs": 1}


def run(line):
    return CliRunner().invoke(cli, line.split())


def test_a_conjecture_survives_check_and_falls_to_a_witness_that_runs_again(tmp_path):
    options = "logistic --smoothing 0 --n 1000 --bound mine=1.5*dim/n --jobs 1"
    worst = tmp_path / "worst.json"
    assert run(f"check {options}").exit_code == 0
    attacked = run(f"attack {options} --effort 0.03 --output {worst}")
    assert attacked.exit_code == 1
    assert "mine (your claim) is VIOLATED" in attacked.stdout
    assert len(attacked.stdout.splitlines()) <= 30
    assert run(f"check {options} --population {worst} --seed 1").exit_code == 1
    stored = json.loads(worst.read_text("utf-8"))
    assert riskbounds.load(worst).to_dict() == stored
    (bracket,) = stored["brackets"]
    assert (
        bracket["typical"]["value"]
        < 0.0075
        < bracket["lower"]
        < bracket["found"]
        < bracket["upper"]
    )


ATTACKS = [
    ("logistic", {"smoothing": 0, "eta": 0.3, "prior_variance": [0.5, 4]}),
    ("logistic", {"well_specified": True, "family": "diagonal", "mean_norm": 1}),
    ("gaussian", {"smoothing": 0, "target_bound": 1, "prior_mean": 0.5, "confidence": 0.9}),
    ("gaussian", {"smoothing": 0, "dim": 1, "well_specified": True}),
    ("sparse-gp", {"inducing": 2, "target_bound": 1}),
    ("ctm", {"topics": 3, "algorithm": "2D", "dim": None}),
    ("softmax", {"dim": 1}),
]


@pytest.fixture(scope="module")
def attacks():
    return [riskbounds.attack(model, n=300, **{"dim": 2, **QUICK, **own}) for model, own in ATTACKS]


def test_each_of_our_bounds_stands_an_attack(attacks):
    judged = [bound for report in attacks for bound in report.bounds if bound.applies]
    assert {bound.name for bound in judged} == set(BOUNDS)
    assert all(bound.holds for bound in judged)
    assert all(report.brackets[0].found > 0 for report in attacks)


def test_every_witness_keeps_to_the_options(attacks):
    for (model, own), report in zip(ATTACKS, attacks, strict=True):
        options = {name: value for name, value in own.items() if name != "well_specified"}
        again = riskbounds.check(model, population=report, replicates=2, jobs=1, **options)
        assert [b.applies for b in again.bounds] == [b.applies for b in report.bounds]


def test_a_seed_fixes_the_result_whatever_the_workers_and_the_cache(tmp_path):
    def attack(**more):
        options = {"n": 10, "dim": 1, "smoothing": 0, **QUICK, "effort": 0.005, **more}
        return riskbounds.attack("logistic", **options).to_dict()

    assert attack() == attack(jobs=2, cache=tmp_path) == attack(cache=tmp_path)
    assert attack()["populations"] != attack(seed=1)["populations"]


def test_a_users_fit_is_attacked():
    # With no data used, the worst case is a target of 1 at x = 1, whose excess is ½.
    report = riskbounds.attack(
        "gaussian",
        smoothing=0,
        target_bound=1,
        dim=1,
        n=5,
        effort=0.03,
        fit=lambda inputs, targets: ([0.0], 0),
        bounds=["mine=0.3"],
    )
    assert report["mine"][0].holds is False
    assert 0.45 < report.brackets[0].found <= 0.5 + 1e-9
    assert report.brackets[0].upper is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"effort": 0}, "effort"),
        ({"dim": 10**4}, "limit"),
        ({"well_specified": True, "target_bound": 1}, "well_specified"),
        ({"replicates": 1}, "replicates"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        riskbounds.attack("gaussian", n=10, **options)


def test_a_conditional_claim_is_judged_on_a_sparse_gps_own_data():
    options = {"inducing": 2, "dim": 2, "likelihood": "logistic", "well_specified": True}
    claims = ["mine=1e-6; conditional"]
    assert riskbounds.attack("sparse-gp", n=100, bounds=claims, **options, **QUICK).violated


def test_the_simulated_population_is_a_candidate():
    # So slight a search finds nothing as bad in so many dimensions.
    options = {"n": 300, "dim": 12, "smoothing": 0, "bounds": ["mine=0.6*dim/n"], "jobs": 1}
    report = riskbounds.attack("logistic", effort=0.001, **options)
    (bracket,) = report.brackets
    assert report["mine"][0].holds is False
    assert bracket.found >= bracket.typical.value > 0.024
    assert riskbounds.check("logistic", population=report, **options).violated


def test_a_claim_that_simulated_data_refute_falls_for_a_loss_that_is_not_convex():
    report = riskbounds.attack(
        "gaussian", n=300, dim=1, bounds=["mine=0.1/n"], effort=0.001, jobs=1
    )
    assert report["mine"][0].holds is False


def test_what_is_found_is_never_below_the_typical_case(attacks):
    means = [report.brackets[0] for report in attacks if not report.brackets[0].confidence]
    assert all(each.found >= each.typical.value for each in means)


def test_a_claim_of_another_kind_does_not_hold_for_lack_of_its_witness():
    claims = ["mean=1e-6", "tail=0.001; confidence=0.9; bayes"]
    report = riskbounds.attack("logistic", n=30, dim=1, smoothing=0, bounds=claims, **QUICK)
    assert report.violated
    assert not any(bound.holds for bound in report.bounds if not bound.proven)


def test_data_from_the_model_have_real_noise():
    options = {"smoothing": 0, "n": 1, "confidence": 0.9, "bounds": ["mine=9"], "jobs": 1}
    report = riskbounds.attack("gaussian", dim=1, well_specified=True, effort=0.02, **options)
    (witness,), rng = report.populations, np.random.default_rng(0)
    x, y, p = np.ravel(witness.inputs), np.array(witness.targets), np.array(witness.weights)
    truth, drawn = p @ (x * y) / (p @ x**2), rng.choice(x, 10**6, p=p)
    variance = 1 / (drawn**2 + 1 / 10)
    means = np.clip(variance * drawn * rng.normal(truth * drawn), -3, 3)
    quantile = np.quantile(p @ x**2 * ((means - truth) ** 2 + np.minimum(variance, 1)) / 2, 0.9)
    assert report.brackets[0].lower < quantile
    again = riskbounds.check("gaussian", population=report, replicates=20_000, **options)
    assert again["mine"][0].excess == pytest.approx(quantile, rel=0.04)
    assert not again.measured[0].exact


@pytest.mark.parametrize("n", [3, 10**9])
def test_real_noise_is_the_same_in_full_and_by_its_means(n):
    rows = Rows.equally_likely(np.array([[1.0], [0.5]]), np.zeros(2))
    law = Setup.of("gaussian", {"smoothing": 0, "noise": 2}, rows).model.from_model(rows, [0.7])
    options = {"smoothing": 0, "noise": 2, "mean_norm": 50, "max_variance": 9, "prior_variance": 4}
    population = law.inputs, law.targets, law.weights
    report = riskbounds.check(
        "gaussian", n=n, population=population, replicates=2000, jobs=1, **options
    )
    # Given s = Σx², the posterior has variance 4/(s + 1), and its mean errs by (Σxε − 0.7)/(s + 1).
    ones = np.arange(4) if n == 3 else np.array([n // 2])
    chances, s = stats.binom.pmf(ones, n, 0.5), ones + (n - ones) / 4
    excesses = 0.625 / 8 * (4 / (s + 1) + (4 * s + 0.49) / (s + 1) ** 2)
    gibbs = report.measured[0].gibbs
    assert gibbs.value == pytest.approx(np.average(excesses, weights=chances), abs=4 * gibbs.stderr)
