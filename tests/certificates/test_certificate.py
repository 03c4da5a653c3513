import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

from riskbounds import InputError, certify, load
from riskbounds.certificates import Certificate

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="module")
def table(make_table):
    return make_table()


@pytest.fixture(scope="module")
def certificate(table):
    return certify(table)


@pytest.mark.parametrize("model", ["linear", "sparse-gp"])
def test_a_certificate_of_schema_1_opens_whole(model):
    path, data = FIXTURES / f"certificate-{model}.json", FIXTURES / "certified.csv"
    stored, loaded = json.loads(path.read_text(encoding="utf-8")), load(path)
    again = loaded.to_dict()
    for old, new in zip(stored.pop("ledger"), again["ledger"], strict=True):
        assert new == old | {"nats": pytest.approx(old["nats"])}
    assert {key: again[key] for key in stored} == stored
    derived = loaded.recheck(data)
    assert derived.bound_follows
    assert derived.bound == pytest.approx(stored["bound"])
    assert len(loaded.predict(data)) == stored["rows"]


@pytest.mark.parametrize("options", [{}, {"loss": "log"}, {"model": "sparse-gp", "inducing": 8}])
@pytest.mark.parametrize("binary", [True, False])
def test_a_saved_certificate_prints_predicts_and_rechecks(make_table, tmp_path, binary, options):
    table, new = make_table(binary=binary), make_table(20, binary=binary, seed=1)
    made = certify(table, **options, rng=np.random.default_rng(0))
    made.save(tmp_path / "saved.json")
    loaded = load(tmp_path / "saved.json")
    assert repr(loaded) == repr(made)
    assert loaded.to_json() == made.to_json()
    assert np.array_equal(loaded.predict(new), made.predict(new))
    assert loaded.recheck(table).confirmed
    assert certify(**loaded.setting | {"data": table}).bound == made.bound


def test_new_rows_are_matched_by_name_or_else_by_position(certificate, make_table):
    new = make_table(50, seed=1)
    expected = certificate.predict(new)
    assert np.mean(expected == new.outcome) > 0.8
    renamed = new[["site", "dose", "height"]].rename(columns=str.upper).assign(extra=1)
    for rows in (
        renamed,
        renamed.rename(columns={"extra": 0}),
        new.to_numpy(),
        new.to_numpy()[:, :-1],
    ):
        assert np.array_equal(certificate.predict(rows), expected)
    with pytest.raises(InputError, match="lack the columns 'dose'"):
        certificate.predict(new.drop(columns="dose"))
    with pytest.raises(InputError, match="takes its 4 inputs"):
        certificate.predict([1, 170, 0.5, "north"])


def test_a_target_in_the_middle_is_passed_over(table):
    found = certify(table, target="height")
    assert np.array_equal(found.predict(table.to_numpy()), found.predict(table))
    assert np.std(found.predict(table) - table.height) < table.height.std()


def test_libsvm_rows_may_lack_features(tmp_path):
    inputs = np.random.default_rng(0).normal(size=(60, 2))
    (tmp_path / "old").write_text("".join(f"{np.sign(b):+g} 1:{a} 2:{b}\n" for a, b in inputs))
    (tmp_path / "new").write_text("0 2:3\n0 2:-3 7:1\n")
    assert certify(tmp_path / "old").predictions(tmp_path / "new").prediction.tolist() == [1, -1]


def test_a_header_above_one_row_of_labels_is_not_predicted(table, tmp_path):
    (tmp_path / "new.csv").write_text("site,band\nnorth,tall\n")
    labels = table[["site"]].assign(band=np.where(table.height > 170, "tall", "short"))
    assert certify(labels, table.outcome).predict(tmp_path / "new.csv").tolist() == ["Yes"]


def test_labels_come_back_in_their_own_kind(table):
    inputs, yes = table[["height", "dose"]], table.outcome == "Yes"
    for labels in (yes, yes * 1, yes * 0.5):
        predicted = certify(inputs, labels).predict(inputs)
        assert predicted.dtype.kind == labels.dtype.kind
        assert np.mean(predicted == labels) > 0.75


def test_a_missing_input_is_refused_unless_imputed(certificate):
    rows = [[1, 200, 0.5, "unseen"], [2, None, 0.5, "north"]]
    with pytest.raises(InputError, match=r"Row 2, column 'column 2' is missing"):
        certificate.predict(rows)
    with pytest.warns(UserWarning, match="unseen label|certified median|only for complete rows"):
        assert certificate.predict(rows, missing="impute").tolist() == ["Yes", "Yes"]


def test_gibbs_draws_err_as_often_as_their_scores_say(certificate, table):
    rows = table.loc[table.index.repeat(100)]
    scores = certificate.predictions(rows)
    expected = norm.cdf(-abs(scores.mean) / scores.deviation).sum()
    flips = np.sum(certificate.draw(rows, rng=0) != scores.prediction)
    assert expected > 50
    assert abs(flips - expected) < 4 * np.sqrt(expected)


def test_a_lowered_bound_is_not_confirmed(certificate, table):
    for forged in (
        replace(certificate, bound=certificate.bound - 1e-9),
        replace(certificate, bound=certificate.bound - 0.01, empirical_risk=0.0, kl=0.0),
        replace(certificate, delta=0.001),
    ):
        derived = forged.recheck(table)
        assert (bool(derived), derived.bound_follows, derived.prior_reproduced) == (0, 0, 1)


def test_a_prior_that_saw_the_certified_rows_is_not_confirmed(certificate, table):
    for change in (
        {"centre": certificate.posterior.mean},
        {"deviations": (certificate.prior_deviation,)},
    ):
        derived = replace(certificate, prior=replace(certificate.prior, **change)).recheck(table)
        assert (bool(derived), derived.bound_follows, derived.prior_reproduced) == (0, 1, 0)


def test_other_data_do_not_confirm_it(certificate, table, make_table):
    assert not certificate.recheck(make_table(seed=1))
    assert certificate.recheck(table.rename(columns=str.upper))
    with pytest.raises(InputError, match=r"160 rows.*but this has 159"):
        certificate.recheck(table[1:])


def test_a_prior_off_the_grid_is_refused(certificate):
    with pytest.raises(InputError, match="not among the candidates"):
        Certificate.from_dict(certificate.to_dict() | {"prior_deviation": 0.123})


def damaged_copies(stored):
    """Copies with one value left out, made null, or made text."""
    for key, value in stored.items():
        yield {name: item for name, item in stored.items() if name != key}
        inner = damaged_copies(value) if isinstance(value, dict) else ()
        for wrong in (None, "text", [], *inner):
            yield stored | {key: wrong}


def test_a_damaged_file_is_refused_or_harmless(tmp_path):
    stored = json.loads((FIXTURES / "certificate-sparse-gp.json").read_text(encoding="utf-8"))
    refusals = 0
    for copy in damaged_copies(stored):
        (tmp_path / "copy.json").write_text(json.dumps(copy))
        try:
            loaded = load(tmp_path / "copy.json")
            assert "With 95% confidence" in repr(loaded)
            assert np.isfinite(loaded.predictions([[1, 170, 1, "north"]]).mean).all()
        except InputError:
            refusals += 1
    assert refusals > 100


@pytest.mark.parametrize("spelling", ["drop", " Drop "])
def test_a_bound_from_complete_rows_says_so_however_that_was_asked_for(make_table, spelling):
    table = make_table()
    table.loc[:8, "dose"] = np.nan
    assert "on a new complete row" in certify(table, missing=spelling).headline()


@pytest.mark.parametrize("predictor", ["gibbs", "point"])
@pytest.mark.parametrize("unit", [1e-3, 100])
def test_the_claim_on_a_density_is_true_as_it_is_printed(predictor, unit):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(22_000, 1))
    targets = unit * (inputs[:, 0] + rng.normal(0, 0.2, 22_000))
    certificate = certify(inputs[:2000], targets[:2000], loss="log", predictor=predictor)
    text, found = " ".join(repr(certificate).split()), certificate.predictions(inputs[2000:])
    claimed = float(re.search(r"at most (\S+) in the target's units", text)[1])
    scale = float(re.search(r"α/s\) with α = 0.01 and s = (\S+),", text)[1])
    densities = norm.pdf(targets[2000:], found.mean, found.density_deviation)
    assert claimed - 0.5 < -np.log(0.99 * densities + 0.01 / scale).mean() < claimed
    assert "in standard units" in certificate.predictions((inputs, targets)).headline()
