"""Spellings are one label only where that is plain."""

import numpy as np
import pandas as pd
import pytest

from riskbounds import InputError, certify, check, load
from riskbounds.tables import read_dataset

LONG = [str(2**60 + step) for step in range(3)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table"


def labelled(labels, rows=300):
    rng = np.random.default_rng(0)
    return pd.DataFrame({"x": rng.normal(size=rows), "label": rng.choice(labels, rows)})


@pytest.mark.parametrize(
    "labels",
    [
        ["Yes", "yes", "YES", "no"],
        ["Y", "y", "N", "n"],
        ["New York", "new york", "BOSTON", "Boston"],
        ["1", "1.0", "+1", "0"],
    ],
)
def test_plain_variants_are_one_class(labels):
    assert len(read_dataset(labelled(labels)).classes) == 2


@pytest.mark.parametrize(
    "labels",
    [["CO", "Co", "Ni"], ["AA", "Aa", "aa"], ["AaBb", "AABB", "x"], ["mW", "MW", "kW"], LONG],
)
def test_codes_are_classes_of_their_own(labels, path):
    table = labelled(labels)
    table.to_csv(path, index=False)
    with pytest.raises(InputError, match="3 classes"):
        read_dataset(path)
    for label in labels:
        assert np.array_equal(read_dataset(path, positive=label).target > 0, table.label == label)


@pytest.mark.parametrize(
    "labels",
    [
        ["1.1", "1.10", "2.0"],
        ["7", "007", "8"],
        ["0", "0-", "1"],
        ["-1", "(1)", "1"],
        ["Mars", "MARS", "Venus"],
        ["M", "m", "F", "f"],
        ["yes", "yes.", "no"],
    ],
)
def test_what_is_in_doubt_is_refused_until_it_is_declared(labels, path):
    table = labelled(labels)
    table.to_csv(path, index=False)
    for options in ({}, {"positive": labels[1]}):
        with pytest.raises(InputError, match=r"may or may not be one class.*`categorical`"):
            read_dataset(path, **options)
    declared = (path, "label"), (table.astype({"label": "category"}), None)
    for source, categorical in declared:
        found = read_dataset(source, categorical=categorical, positive=labels[1])
        assert np.array_equal(found.target > 0, table.label == labels[1])
        assert found.classes[1] == labels[1]


def test_the_labels_that_arff_declares_never_merge(path):
    head = "@relation r\n@attribute g {Yes,yes,1,1.0}\n@attribute y real\n@data\n"
    path.write_text(head + "Yes,1\nyes,2\n1,3\n1.0,4\n" * 2)
    assert read_dataset(path).design_matrix().sum(axis=0).tolist() == [2, 2, 2, 2]


@pytest.mark.parametrize(
    ("labels", "options"),
    [(["AA", "Aa", "aa"], {}), (["1.1", "1.10", "2.0"], {"categorical": "label"}), (LONG, {})],
)
def test_an_input_keeps_its_labels_apart_in_new_rows_too(labels, options, path, tmp_path):
    table = labelled(labels).assign(y=lambda rows: rows.label == labels[1])
    table.to_csv(path, index=False)
    certify(path, predictor="point", **options).save(tmp_path / "saved.json")
    certificate = load(tmp_path / "saved.json")
    assert certificate.bound < 0.02
    assert certificate.recheck(path)
    for label in labels:
        assert certificate.predict([[0.0, label]]).tolist() == [label == labels[1]]


@pytest.mark.parametrize(
    ("labels", "new"), [(["AA", "Aa"], "aa"), (["1.1", "1.10"], 1.1), (["1.9", "1.10"], "1.1")]
)
def test_a_new_spelling_of_such_a_label_is_refused(labels, new):
    certificate = certify(labelled(labels), target="x", categorical="label")
    with pytest.raises(InputError, match="written as when certified"):
        certificate.predict([[new]])


@pytest.mark.parametrize("labels", [["CO", "Co"], ["1.10", "2.0"], [2**60, 2**60 + 1]])
def test_classes_come_back_as_they_were_written(labels):
    table = labelled(labels).assign(label=lambda rows: np.where(rows.x > 0, *labels))
    found = certify(table, categorical="label", predictor="point").predictions(table)
    assert found.error == np.mean(found.prediction != table.label) < 0.05


def test_a_closing_period_in_new_rows_makes_no_new_label():
    certificate = certify(labelled(["high", "low"]), target="x")
    assert certificate.predict([["high."]]) == certificate.predict([["high"]])


def test_long_numbers_that_differ_widely_stay_numbers():
    table = labelled(["a", "b"]).assign(x=lambda rows: (1.7e18 + 1e15 * rows.x).astype(int) // 2)
    table.loc[0, "x"] = table.x[1]
    assert read_dataset(table).design_matrix()[:, 0].tolist() == table.x.astype(float).tolist()


@pytest.mark.parametrize(
    ("model", "written", "meant"),
    [("softmax", ["ash", "elm", "oak"], [0, 1, 2]), ("poisson", ["no", "yes"], [0, 1])],
)
def test_check_reads_the_target_as_its_model_needs(model, written, meant):
    reports = [check(model, data=labelled(each), n=20, replicates=3) for each in (written, meant)]
    assert reports[0].headline() == reports[1].headline()
    with pytest.raises(InputError, match="3 classes"):
        check("gaussian", data=labelled(["ash", "elm", "oak"]), n=20)


def test_counts_with_two_values_stay_counts():
    report = check("poisson", data=labelled([0, 3]), n=20, replicates=3)
    assert report.setting["target_bound"] == 3
