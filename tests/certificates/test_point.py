import numpy as np
import pytest
from scipy.special import rel_entr
from scipy.stats import binom

from riskbounds import InputError, certify, load
from riskbounds.certificates.fit_options import FitOptions
from riskbounds.certificates.splitting import split_draws


def held_out(certificate, table):
    return table.iloc[split_draws(len(table), FitOptions.of(**certificate.setting))[1]]


@pytest.mark.parametrize("options", [{}, {"basis": "plain"}, {"model": "sparse-gp", "inducing": 8}])
@pytest.mark.parametrize("binary", [True, False])
def test_the_bound_is_the_binomial_limit_for_what_predict_does(
    make_table, binary, options, tmp_path
):
    table = make_table(binary=binary)
    certify(table, predictor="point", delta=0.02, **options).save(tmp_path / "point.json")
    found = load(tmp_path / "point.json")
    rows = held_out(found, table)
    predicted = found.predict(rows)
    wrong = predicted != rows.outcome if binary else abs(predicted - rows.outcome) > found.tolerance
    assert binom.cdf(wrong.sum(), 120, found.bound) == pytest.approx(0.02)
    assert (found.predictor, found.bayes_bound, found.to_dict()["schema"]) == (
        "point",
        found.bound,
        3,
    )
    assert np.array_equal(found.draw(rows), predicted)
    assert found.recheck(table)


def test_the_log_loss_has_the_inverse_kl(make_table):
    table = make_table()
    found = certify(table, predictor="point", loss="log")
    risk = found.predictions(held_out(found, table)).error / np.log(100)
    bound = found.bound / np.log(100)
    assert 120 * (rel_entr(risk, bound) + rel_entr(1 - risk, 1 - bound)) == pytest.approx(
        np.log(20)
    )
    assert found.recheck(table)


def test_the_bound_fails_no_more_often_than_delta():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(1000, 3))
    labels = inputs[:, 0] + rng.normal(size=1000) > 0
    failures = 0
    for chosen in rng.integers(1000, size=(100, 100)):
        found = certify(inputs[chosen], labels[chosen], predictor="point", delta=0.2)
        failures += np.mean(found.predict(inputs) != labels) > found.bound
    assert 0 < failures <= binom.ppf(0.99, 100, 0.2)


def test_curves_learn_what_a_line_cannot():
    inputs = np.random.default_rng(0).normal(size=(800, 2))
    labels = (inputs**2).sum(axis=1) > 1.4
    assert certify(inputs, labels, predictor="point").bound < 0.1
    assert certify(inputs, labels, basis="curves").bound < 0.15
    assert certify(inputs, labels, predictor="point", basis="plain").bound > 0.3


def test_weights_other_than_the_centre_are_refused(make_table):
    found = certify(make_table(), predictor="point")
    stored = found.to_dict()
    stored["posterior"]["mean"][0] += 1
    with pytest.raises(InputError, match="damaged"):
        found.from_dict(stored)


@pytest.mark.parametrize(
    ("name", "most"), [("banknote_authentication.csv", 0.015), ("spambase.data.gz", 0.085)]
)
def test_public_data_sets(shared_data, name, most):
    for seed in range(3):
        assert (
            certify(shared_data / name, predictor="point", seed=seed, independent="all").bound
            <= most
        )
