import math

import numpy as np
import pytest
from scipy.special import rel_entr
from scipy.stats import beta, norm

from riskbounds import InputError, certify
from riskbounds.certificates import prior as priors
from riskbounds.certificates.fit_options import FitOptions
from riskbounds.certificates.splitting import split_draws

GP = {"model": "sparse-gp", "inducing": 10}


def parts(certificate):
    return split_draws(certificate.rows, FitOptions.of(**certificate.setting))


@pytest.mark.parametrize("options", [{}, GP, {"loss": "log"}])
@pytest.mark.parametrize("binary", [True, False])
def test_the_certified_rows_change_nothing_in_the_prior(make_table, binary, options):
    table = make_table(binary=binary)
    table.loc[::7, "height"] = np.nan
    before = certify(table, missing="impute", **options)
    other = make_table(binary=binary, seed=1).assign(id=7, site="elsewhere")
    other["height"] *= 1000
    if not binary:
        other["outcome"] *= 50
    _, certified = parts(before)
    table.iloc[certified] = other.iloc[certified]
    after = certify(table, missing="impute", **options)
    assert after.prior.to_dict() == before.prior.to_dict()
    assert after.bound != before.bound


def test_the_figures_follow_from_their_definitions(make_table):
    table = make_table()
    found = certify(table, delta=0.02)
    seen, rows = (table.iloc[part] for part in parts(found))
    scores, signs = found.predictions(rows), np.where(rows.outcome == "Yes", 1, -1)
    risk = norm.cdf(-signs * scores.mean / scores.deviation).mean()
    assert risk < found.empirical_risk < risk + 1e-7
    ratio = (found.posterior.deviation / found.prior_deviation) ** 2
    shift = (found.posterior.mean - found.prior.centre) / found.prior_deviation
    assert found.kl == pytest.approx(np.sum(ratio - 1 - np.log(ratio) + shift**2) / 2)

    nats = found.kl + math.log(2 * math.sqrt(120) * len(found.prior.deviations) / 0.02)
    divergence = rel_entr(risk, found.bound) + rel_entr(1 - risk, 1 - found.bound)
    assert (found.n, found.rows) == (120, 160)
    assert 120 * divergence == pytest.approx(nats)
    assert sum(entry.nats for entry in found.ledger) == pytest.approx(nats)
    assert sum(entry.delta for entry in found.ledger) == 0.02

    context, errors = found.context, round(120 * found.context.holdout_risk)
    assert context.constant_risk == pytest.approx(np.mean(rows.outcome != seen.outcome.mode()[0]))
    assert context.holdout_bound == pytest.approx(beta.ppf(0.98, errors + 1, 120 - errors))


def test_the_default_tolerance_is_half_the_deviation_on_the_priors_part(make_table):
    table = make_table(binary=False)
    found = certify(table)
    assert found.loss == "miss"
    assert found.tolerance == pytest.approx(table.outcome.iloc[parts(found)[0]].std(ddof=0) / 2)
    assert "by more than 2.5 with" in repr(certify(table, tolerance=2.5))


def test_a_table_sorted_by_class_is_shuffled(make_table):
    assert certify(make_table(400).sort_values("outcome")).bound < 0.3


def test_the_sparse_gp_learns_what_a_line_cannot():
    inputs = np.random.default_rng(0).normal(size=(600, 2))
    labels = inputs.prod(axis=1) > 0
    assert certify(inputs, labels, model="sparse-gp", inducing=30).bound < 0.2
    assert certify(inputs, labels).bound > 0.35


def test_a_bound_that_shows_nothing_says_so():
    noise = np.random.default_rng(0).normal(size=(200, 3))
    assert "does not show that the model beats a constant" in repr(certify(noise))


def test_arrays_in_any_coding_of_the_labels_give_one_result(make_table):
    table = make_table()
    inputs, yes = table[["height", "dose"]], (table.outcome == "Yes").to_numpy()
    bound = certify(inputs.assign(y=table.outcome)).bound
    for labels in (yes, yes * 1, yes * 2.0 - 1, yes[:, None], list(table.outcome)):
        assert certify(inputs.to_numpy(), labels).bound == bound


def test_blocks_of_rows_add_up_to_the_whole(make_table, monkeypatch):
    table = make_table()
    whole = certify(table)
    monkeypatch.setattr(priors, "_BLOCK_CELLS", 300)
    assert len(whole.prior.blocks(whole.n)) == 3
    assert whole.recheck(table).empirical_risk == pytest.approx(whole.empirical_risk, abs=1e-14)
    assert certify(table).context == whole.context
    assert np.mean(whole.predict(table) == table.outcome) > 0.8


@pytest.mark.parametrize("options", [{}, GP, {"loss": "log"}])
@pytest.mark.parametrize("binary", [True, False])
def test_extreme_values_give_a_bound_in_the_losses_range(make_table, binary, options):
    table = make_table(60, binary=binary)
    table["dose"] *= 1e-300
    table.loc[:9, "height"] = [1e300, -1e300] * 5
    found = certify(table, **options)
    assert found.empirical_risk <= found.bound <= found.prior.loss.range[1]


def test_a_class_that_the_priors_part_lacks():
    inputs, labels = np.random.default_rng(0).normal(size=(100, 2)), np.zeros(100)
    labels[parts(certify(inputs, inputs[:, 0] > 0))[1][0]] = 1
    assert certify(inputs, labels).bound < 0.2
    assert certify(inputs, labels, **GP).bound < 0.2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tolerance": 1}, "two classes"),
        ({"target": "height", "loss": "0-1"}, "set `positive`"),
        ({"target": "site"}, "set `positive`"),
        ({"inducing": 5}, "only if `model` is sparse-gp"),
        ({"smoothing": 0.1}, "only if `loss` is log"),
        ({"prior_fraction": 0.99}, "give more rows"),
        ({"y": np.arange(160), "target": "dose"}, "not both"),
        ({"delta": 5}, "`delta`"),
        ({"rng": -1}, "`rng`"),
        ({"ignore": "height,dose,site"}, "No input column"),
    ],
)
def test_options_that_cannot_work_are_refused(make_table, options, message):
    with pytest.raises(InputError, match=message):
        certify(make_table(), **options)


def test_too_many_features_are_refused():
    inputs = np.random.default_rng(0).normal(size=(16, 5000))
    with pytest.raises(InputError, match="past the limit of 5,000"):
        certify(inputs, inputs[:, 0] > 0)


@pytest.mark.parametrize(
    ("name", "model", "most"),
    [
        ("banknote_authentication.csv", "linear", 0.055),
        ("ionosphere.csv", "linear", 0.28),
        ("spambase.data.gz", "linear", 0.115),
        ("magic04.data.gz", "linear", 0.23),
        ("magic04.data.gz", "sparse-gp", 0.16),
        ("winequality-red.csv", "linear", None),
        ("airfoil_self_noise.dat", "linear", None),
        ("Folds5x2_pp.xlsx", "linear", None),
        ("heart_scale", "linear", None),
    ],
)
def test_public_data_sets(shared_data, name, model, most):
    found = certify(shared_data / name, model=model)
    assert found.empirical_risk < found.bound <= (most or 0.9)
