"""Every library's data frame is read alike, by its columns' names."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from riskbounds import InputError, certify
from riskbounds.tables import read_dataset

RNG = np.random.default_rng(0)
COLUMNS = {
    "a": RNG.normal(size=200).tolist(),
    "b": RNG.integers(100, size=200).tolist(),
    "site": RNG.choice(["north", "south"], 200).tolist(),
}
COLUMNS["y"] = [a > 0 for a in COLUMNS["a"]]
FRAMES = [pd.DataFrame, pl.DataFrame, pl.LazyFrame, lambda c: pd.DataFrame(c).to_records(False)]
FRAMES += [
    dict,
    lambda c: pd.DataFrame(c).to_dict("records"),
    lambda c: list(pd.DataFrame(c).itertuples(index=False)),
    lambda c: [row for _, row in pd.DataFrame(c).iterrows()],
]


@pytest.mark.parametrize("frame", FRAMES)
def test_columns_are_matched_by_name(frame):
    certificate, expected = certify(frame(COLUMNS)), certify(pd.DataFrame(COLUMNS))
    swapped = frame({name: COLUMNS[name] for name in ("b", "a", "site")})
    assert certificate.bound == expected.bound
    assert np.array_equal(certificate.predict(swapped), expected.predict(pd.DataFrame(COLUMNS)))
    with pytest.raises(InputError, match="lack the columns 'a'"):
        certificate.predict(frame({"c": COLUMNS["a"], "b": COLUMNS["b"], "site": COLUMNS["site"]}))


def test_labels_that_are_numbers_are_names_too():
    table = pd.DataFrame({2020: COLUMNS["a"], 2021: COLUMNS["b"]})
    certificate = certify(table, COLUMNS["y"])
    assert np.array_equal(certificate.predict(table[[2021, 2020]]), certificate.predict(table))


def test_the_numbers_that_polars_gives_a_matrixs_columns_are_their_places():
    matrix = np.column_stack([COLUMNS["a"], COLUMNS["b"]])
    certificate, swapped = certify(matrix, COLUMNS["y"]), pl.DataFrame(matrix)[:, ::-1]
    assert np.array_equal(certificate.predict(swapped), certificate.predict(matrix))


def test_a_series_has_its_name_gaps_and_categories():
    table = pl.DataFrame(COLUMNS).with_columns(pl.col("b").replace(COLUMNS["b"][1], None))
    with pytest.raises(InputError, match="Row 2, column 'b' is missing"):
        read_dataset(table)
    labels = pl.Series("answer", ["Yes", "yes"] * 100, pl.Categorical)
    found = read_dataset((table.select("a"), labels))
    assert (found.target_name, found.classes) == ("answer", ("Yes", "yes"))


def test_pandas_arrays_and_zoned_times_keep_their_meaning():
    assert read_dataset((COLUMNS["a"], pd.Categorical(["Y", "y"] * 100))).classes == ("Y", "y")
    gaps = pd.array([True, None, False, True] * 50)
    assert len(read_dataset((COLUMNS["a"], gaps), missing="drop").target) == 150
    times = pd.to_datetime(["2020-01-01 10:00", "2020-01-02 10:00"] * 100).tz_localize("UTC")
    assert read_dataset((COLUMNS["a"], times)).classes[0] == "2020-01-01 10:00:00+00:00"


def test_pandas_may_have_a_name_twice():
    table = pd.DataFrame(COLUMNS).set_axis(["a", "a", "site", "y"], axis=1)
    assert read_dataset(table).design_matrix()[:, 1].tolist() == COLUMNS["b"]


@pytest.mark.parametrize("kind", ["timedelta64[s]", "timedelta64[us]", "timedelta64[ns]", object])
def test_a_duration_is_its_nanoseconds_at_any_resolution(kind):
    seconds = [*COLUMNS["b"][:-1], None]
    table = pd.DataFrame({"wait": pd.to_timedelta(seconds, "s").astype(kind), "y": COLUMNS["y"]})
    waits = pl.Series(seconds).cast(pl.Duration("ms")) * 1000
    for source in (table, pl.DataFrame({"wait": waits, "y": COLUMNS["y"]})):
        found = read_dataset(source, missing="drop").design_matrix()[:, 0]
        assert found.tolist() == [1e9 * value for value in seconds[:-1]]
