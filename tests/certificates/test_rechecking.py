import copy
import json
from dataclasses import replace
from pathlib import Path

import pytest

from riskbounds import InputError, certify, load
from riskbounds.certificates import Certificate

FIXTURES = Path(__file__).parents[1] / "fixtures"
FIRST_RELEASE = FIXTURES / "first-release"
EDITS = {
    "n": 1000,
    "rows": 4000,
    "kl": 0.125,
    "empirical_risk": 0.001,
    "bound": 0.99,
    "delta": 0.5,
    "bayes_bound": 0.001,
    "tolerance": 0.1,
    "predictor": "bayes",
    "ledger.0.nats": 0.1,
    "target.name": "profit",
    "target.place": 0,
    "target.classes": ["No", "Yes"],
    "context.constant_risk": 0.999,
    "context.holdout_risk": 0.001,
    "context.holdout_bound": 0.001,
    "context.duplicate_rows": 3,
    "context.deciding_inputs": ["dose"],
    "setting.tolerance": 3.9999,
    "context.draws": 500,
    "context.repeated_rows": 2,
    "notations.1.decimal": ",",
    "prior.coding.named": False,
}


@pytest.fixture(scope="module")
def table(make_table, tmp_path_factory):
    path = tmp_path_factory.mktemp("recheck") / "table.csv"
    make_table(binary=False).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module", params=["gibbs", "point"])
def stored(table, request):
    return certify(table, tolerance=4, predictor=request.param).to_dict()


@pytest.mark.parametrize("key", EDITS)
def test_an_edited_figure_is_not_confirmed(stored, table, key):
    inner = edited = copy.deepcopy(stored)
    *steps, last = [int(step) if step.isdigit() else step for step in key.split(".")]
    for step in steps:
        inner = inner[step]
    inner[last] = EDITS[key]
    found = Certificate.from_dict(edited).recheck(table)
    assert not found
    assert found.differences


def test_swapped_names_are_not_confirmed(stored, table, tmp_path):
    assert Certificate.from_dict(stored).recheck(table)
    (tmp_path / "swapped").write_text(table.read_text().replace("height,dose", "dose,height"))
    assert not Certificate.from_dict(stored).recheck(tmp_path / "swapped")
    edited = copy.deepcopy(stored)
    _, height, dose, _ = edited["prior"]["coding"]["columns"]
    height["name"], dose["name"] = "dose", "height"
    assert Certificate.from_dict(edited).recheck(table).differences[0] == "the inputs' names"


def test_swapped_classes_are_not_confirmed(make_table):
    stored = certify(make_table()).to_dict()
    stored["target"]["classes"].reverse()
    assert not Certificate.from_dict(stored).recheck(make_table())


@pytest.mark.parametrize("name", ["point", "notations", "groups"])
def test_a_stored_certificate_rechecks(name):
    assert load(FIXTURES / f"certificate-{name}.json").recheck(FIXTURES / "certified.csv")


@pytest.mark.parametrize("name", ["untidy.csv", "weka.arff"])
def test_a_certificate_of_the_first_release_predicts_as_it_did(name):
    """That release made both files. It read these tables otherwise than today's does."""
    table = FIRST_RELEASE / name
    certificate = load(table.with_suffix(".json"))
    then = json.loads(table.with_suffix(".predicted.json").read_text("utf-8"))
    assert certificate.predictions(table).mean.tolist() == pytest.approx(then["mean"][-48:])


def test_a_recheck_says_if_an_old_table_now_reads_differently():
    assert load(FIRST_RELEASE / "untidy.json").recheck(FIRST_RELEASE / "untidy.csv")
    found = load(FIRST_RELEASE / "weka.json").recheck(FIRST_RELEASE / "weka.arff")
    assert not found
    assert found.differences[0] == "how the columns are read, which has changed"


@pytest.mark.parametrize("name", ["linear", "sparse-gp", "notations", "point"])
def test_the_migration_keeps_all_that_was_stored(name):
    def assert_within(old, new):
        if isinstance(old, dict | list):
            for key in old if isinstance(old, dict) else range(len(old)):
                assert_within(old[key], new[key])
        else:
            assert new == (pytest.approx(old) if isinstance(old, float) else old)

    path = FIXTURES / f"certificate-{name}.json"
    stored, rebuilt = json.loads(path.read_text("utf-8")), replace(load(path)).to_dict()
    assert_within(stored | {"schema": 3}, rebuilt)
    assert Certificate.from_dict(rebuilt).to_dict() == rebuilt


def test_a_certificate_of_the_first_release_knows_its_units_and_its_decimal_mark():
    certificate = load(FIRST_RELEASE / "untidy.json")
    as_text = certificate.predictions([["7", "2.500", "70,5 kg", "2", "EU"]])
    assert as_text.mean == certificate.predictions([[7, 2500, 70.5, 2, "EU"]]).mean
    with pytest.raises(InputError, match="was in 'kg'"):
        certificate.predict([["7", "2.500", "150 lb", "2", "EU"]])


def test_an_edited_decimal_mark_shows_in_what_predict_reads(tmp_path):
    rows = "".join(f"{1 + place % 9}.{place:03};{place % 9 > 4}\n" for place in range(99))
    (tmp_path / "t").write_text("price;y\n" + rows)
    stored = certify(tmp_path / "t", decimal="comma").to_dict()
    assert Certificate.from_dict(stored).recheck(tmp_path / "t")
    stored["notations"][0]["decimal"], stored["notes"] = ".", []
    found = Certificate.from_dict(stored).recheck(tmp_path / "t")
    assert found.differences == ("the values that `predict` reads",)


def test_a_caveat_cannot_be_deleted(make_table):
    table = make_table()
    table.loc[0, "outcome"] = None
    stored = certify(table, missing="impute").to_dict()
    stored["context"]["deciding_inputs"] = None
    found = Certificate.from_dict(stored | {"notes": []}).recheck(table)
    assert found.differences == ("deciding_inputs", "the rows that were dropped")
