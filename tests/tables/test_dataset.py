import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from riskbounds import InputError
from riskbounds.tables.dataset import read_dataset

GAPS = "a,b,y\n1,x,0\n,z,1\noops,x,0\n4,,1\n5,z,?\n9,x,1\n8,z,0\n"


@pytest.fixture
def read(tmp_path):
    def from_text(text, **options):
        (tmp_path / "table").write_text(text, encoding="utf-8")
        return read_dataset(tmp_path / "table", **options)

    return from_text


def test_a_faulty_cell_is_reported_by_row_and_column(read):
    with pytest.raises(InputError, match=r"Row 3, column 'a' is missing \(3 more.*`missing`"):
        read(GAPS)
    with pytest.raises(InputError, match="Row 3, column 'a' holds 'Oops'"):
        read("a,y\n1,0\nOops,1\n3,0\n")


def test_dropped_rows_are_listed(read):
    found = read(GAPS, missing="drop")
    assert found.design_matrix()[:, 0].tolist() == [1, 9, 8]
    assert "Rows dropped for lack of a value: 4 (row 3, 4, 5, 6)." in found.notes


def test_imputing_fills_inputs_but_never_a_target(read):
    found = read(GAPS, missing="impute")
    expected = [[1, 1, 0], [4, 0, 1], [4, 1, 0], [4, 0, 0], [9, 1, 0], [8, 0, 1]]
    assert found.design_matrix().tolist() == expected
    assert "Rows dropped for lack of the target: 1 (row 6)." in found.notes


@pytest.mark.parametrize(
    "labels",
    [
        ("0", "1", "1.0", "0"),
        ("-1", "+1", "1", "−1"),
        ("No", "YES", " yes", "no "),
        ("bad", "good", "Good", "BAD"),
        ("-", "+", "+", "-"),
    ],
)
def test_two_labels_become_minus_and_plus_one(read, labels):
    rows = "".join(f"{place / 3},{label}\n" for place, label in enumerate(labels))
    assert read("x,y\n" + rows).target.tolist() == [-1, 1, 1, -1]


def test_more_classes_need_a_positive_one(read):
    text = "x,Kind\n.1,Cat\n.2,dog\n.3,cat\n.4,eel\n"
    with pytest.raises(InputError, match=r"3 classes.*set `positive`"):
        read(text)
    found = read(text, positive="CAT")
    assert (found.target.tolist(), found.classes) == ([1, -1, 1, -1], ("not Cat", "Cat"))
    assert read(text, target="x", positive=0.2).target.tolist() == [-1, 1, -1, -1]
    with pytest.raises(InputError, match="the labels of 'Kind' are"):
        read(text, positive="cow")


@pytest.mark.parametrize("target", ["Net Price", " net_price", "NET-PRICE", 1, "1"])
def test_the_target_is_found_by_name_or_number(read, target):
    assert read(" Net  Price ,x\n1,2\n5,4\n3,1\n", target=target).target.tolist() == [1, 5, 3]


def test_an_empty_column_keeps_the_others_numbers(read):
    assert read("1,,7,.1\n5,,8,.2\n3,,6,.3\n", target=3).target.tolist() == [7, 8, 6]


def test_columns_are_told_apart_by_their_role():
    size = np.array([3, 1, 4, 15, 9, 2])
    table = pd.DataFrame(
        {
            "count": range(6),
            "patientID": size * 7,
            "name": list("abcdef"),
            "seen": pd.date_range("2020-01-01", periods=6).astype("datetime64[ns]"),
            "same": 1,
            "size": size,
            "zip": [10, 20] * 3,
            "kind": ["cat", "dog", "Cat", "dog", "cat", "DOG"],
            "notes": None,
            "y": size / 2,
        }
    )
    found = read_dataset(table, categorical="zip")
    roles = [code.role for code in found.coding.columns]
    assert roles == [*["id"] * 4, "constant", "number", "category", "category", "constant"]
    assert found.design_matrix()[:2].tolist() == [[3, 1, 0, 1, 0], [1, 0, 1, 0, 1]]
    assert "Left out as constant: 'same', 'notes'." in found.notes


def test_arrays_of_every_kind_are_read_alike():
    inputs, targets = np.array([[0, 2], [3, 0], [1, 5]]), [0.5, 0.1, 0.7]
    for kind in (np.array, np.ndarray.tolist, sparse.csr_array, pd.DataFrame):
        assert np.array_equal(read_dataset((kind(inputs), targets)).design_matrix(), inputs)
    for gap in (
        np.ma.masked_equal(inputs, 3),
        pd.DataFrame(inputs, dtype="Int64").replace(3, pd.NA),
    ):
        with pytest.raises(InputError, match="Row 2, column 'column 1' is missing"):
            read_dataset((gap, targets))


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ((np.eye(3), [1, 2]), {}, "one value for each"),
        ([[1, 2], [3]], {}, "same length"),
        (None, {}, "must be a table"),
        (np.ones((3, 1)), {}, "one column"),
        (np.ones((3, 2)), {}, "always '1'"),
        (np.eye(3), {"target": "z"}, "no columns have that name"),
        (np.eye(3), {"ignore": [3]}, "names the target"),
        (np.eye(3), {"missing": "skip"}, "`missing` must be"),
        ([[np.inf, 1], [1, 2], [2, 3]], {}, "not a finite number"),
    ],
)
def test_what_cannot_be_a_data_set_is_refused(source, options, message):
    with pytest.raises(InputError, match=message):
        read_dataset(source, **options)
