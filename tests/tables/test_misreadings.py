"""Ordinary tables that are easily taken for something else."""

import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from riskbounds import InputError, certify
from riskbounds.tables import read_dataset


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table"


@pytest.fixture
def noise():
    rng = np.random.default_rng(0)
    return pd.DataFrame({"x": rng.normal(size=300).round(3), "y": rng.choice(["no", "yes"], 300)})


def roles(dataset):
    return [code.role for code in dataset.coding.columns]


def test_row_names_with_gaps_or_repeats_are_left_out(noise, path):
    table = noise.sort_values("y")
    for index in (np.arange(300) * 7, np.arange(300) % 170):
        table.set_axis(index).to_csv(path)
        assert (
            roles(read_dataset(path)) == roles(read_dataset(pd.read_csv(path))) == ["id", "number"]
        )
        assert certify(path).bound > 0.5
        assert roles(read_dataset(path, numeric=1)) == ["number", "number"]


def test_a_claim_stays_within_the_span_of_an_input_that_rises_with_the_rows(noise):
    assert "span" not in certify(noise).headline()
    found = certify(noise.assign(case=np.arange(300) ** 2), target="y")
    assert "from within the table's span of 'case'" in found.headline()


def test_an_input_that_decides_the_target_draws_a_warning(noise):
    assert certify(noise).context.deciding_inputs == ()
    for leak, target in ((noise.y + "!", "y"), ((noise.y == "no") * 1, "y"), (-noise.x, "x")):
        shown = " ".join(repr(certify(noise.assign(leak=leak), target=target)).split())
        assert "'leak' alone all but decides the target" in shown
        assert f"Inputs: '{'x' if target == 'y' else 'y'}', 'leak'." in shown


def test_na_is_a_label_among_declared_labels(noise, path):
    noise.assign(region=["NA", "EU", "AS"] * 100)[["region", "x", "y"]].to_csv(path, index=False)
    for options in ({"categorical": "region"}, {"missing_values": ""}):
        assert read_dataset(path, **options).coding.columns[0].levels == ("as", "eu", "na")
    with pytest.raises(InputError, match=r"'NA', which counts as missing.*`categorical`"):
        read_dataset(path)
    notes = " ".join(read_dataset(path, missing="drop").notes)
    assert "Counted as missing in 'region': 'NA' (100 " in notes
    dropped = read_dataset(path, categorical="region", missing_values="na", missing="drop")
    assert len(dropped.target) == 200


def test_a_number_may_stand_for_missing(noise):
    noise.loc[:9, "x"] = -999
    assert len(read_dataset(noise, missing_values=[-999], missing="drop").target) == 290
    certificate = certify(noise, missing_values="-999", missing="drop")
    assert "on a new complete row" in certificate.headline()
    with pytest.raises(InputError, match="Row 1, column 'x' is missing"):
        certificate.predict(noise)


def test_a_guarantee_names_the_rows_that_it_covers(noise):
    assert "on a new row the" in certify(noise, missing="impute").headline()
    assert not certify(noise, delta=1e-40).headline().startswith("With 100")
    noise.loc[0, "y"] = None
    assert "whose target is recorded" in certify(noise, missing="impute").headline()


@pytest.mark.parametrize("missing", ["error", "drop", "impute"])
@pytest.mark.parametrize("text", ["4+", "<1", "more"])
def test_text_that_says_something_is_not_taken_for_a_gap(noise, text, missing):
    kids = np.random.default_rng(1).choice(["1", "2", "3", text], 300)
    table = noise.assign(y=kids == text, kids=kids)
    with pytest.raises(InputError, match=r"holds numbers, but also .*`categorical`"):
        certify(table, target="y", missing=missing)
    assert certify(table, target="y", missing=missing, categorical="kids").bound < 0.06
    forced = certify(table, target="y", missing="impute", numeric="kids")
    assert len(forced.predictions(table).rows) == 300


def test_text_that_says_nothing_is_a_gap(noise):
    table = noise.assign(x=noise.x.astype(object).where(noise.index % 3 > 0, "unknown"))
    assert len(read_dataset(table, missing="drop").target) == 200


def test_two_currencies_are_not_one_number(noise):
    with pytest.raises(InputError, match=r"mixes '\$', '€'"):
        read_dataset(noise.assign(x=[f"{'$€'[place % 2]}{place}" for place in range(300)]))


def test_hundreds_beside_three_decimals_may_be_thousands(path):
    path.write_text("price\ty\n980\t0\n1.250\t1\n2.400\t1\n")
    with pytest.raises(InputError, match="`decimal`"):
        read_dataset(path)


def test_the_category_type_holds_labels(noise):
    table = noise.assign(x=pd.Categorical([10, 20, 30] * 100))
    assert read_dataset(table).coding.columns[0].levels == ("10", "20", "30")
    with pytest.raises(InputError, match="3 classes"):
        read_dataset((noise.x, table.x))


def test_a_constant_but_for_rounding_is_left_out(noise):
    x, single = noise.x.to_numpy(), noise.x.to_numpy(np.float32)
    constant = [(x + 0.3) - x, (single + np.float32(3.3)) - single, (x + 1) - 1 - x, x / 7 * 7 - x]
    varying = [1.7e12 + np.round(1000 * x), 1e6 + x / 100, 1e-20 * x, 2.0**24 + (x > 0)]
    found = read_dataset((np.column_stack(constant + varying), noise.y))
    assert roles(found) == ["constant"] * 4 + ["number"] * 4


@pytest.mark.parametrize("caption", ["beside", "first", "none"])
def test_rows_of_formulas_over_a_column_are_skipped(noise, path, caption):
    book = openpyxl.Workbook()
    book.active.append(["a", "b", "double"])
    for place, value in enumerate(noise.x[:30]):
        book.active.append([place % 4, value, 2 * value])
    for name in ("MIN", "MAX"):
        cells = [f"={name}({letter}2:{letter}31)" for letter in "ABC"]
        book.active.append(
            {"beside": [*cells, name], "first": [name, *cells[1:]]}.get(caption, cells)
        )
    book.save(path)
    assert len(read_dataset(path).target) == 30


def test_closing_statistics_are_skipped_but_a_name_is_not(path):
    rows = "name,x,y\nAnn,1,2\nBob,4,1\nEve,2,7\n"
    for ending, count in (("Min,1,1\nMax,4,7\n", 3), (",4,7,max\n", 3), ("Max,3,3\n", 4)):
        path.write_text(rows + ending)
        assert len(read_dataset(path).target) == count


def test_arff_has_its_names_and_categories(path):
    head = (
        "% About, these data\n@RELATION cars\n\n@attribute 'top speed' numeric\n"
        "@attribute doors {2,4}\n@attribute make {'Alfa, Milan', NA}\n"
        "@attribute class {no,yes}\n@data\n"
    )
    dense = "1.5, 2, 'Alfa, Milan', no % slow\n0,4,NA,yes\n?,2,NA,yes\n"
    sparse = "{0 1.5, 2 'Alfa, Milan'}\n{1 4, 2 NA, 3 yes}\n{0 ?, 2 NA, 3 yes}\n"
    for body in (dense, sparse):
        path.write_text(head + body * 2)
        found = read_dataset(path, missing="drop")
        assert found.inputs.names == ["top speed", "doors", "make"]
        assert found.design_matrix()[:2].tolist() == [[1.5, 1, 0, 1, 0], [0, 0, 1, 0, 1]]
        assert found.target.tolist() == [-1, 1] * 2
    path.write_text(head + "1,2,NA\n")
    with pytest.raises(InputError, match="Row 9 has 3 values"):
        read_dataset(path)


def test_one_slip_does_not_hide_a_column_with_a_unit(path):
    rows = "".join(
        f"{60 + place / 4} {'kg' if place % 9 else 'KG'},{place % 2}\n" for place in range(40)
    )
    path.write_text(f"w,y\n{rows}ask,1\n")
    with pytest.raises(InputError, match="Row 42, column 'w' holds 'ask'"):
        read_dataset(path)
    assert read_dataset(path, missing="drop").design_matrix()[:2, 0].tolist() == [60, 60.25]


def test_a_faulty_first_row_is_no_row_of_units(path):
    path.write_text("x,y\nask,no\n" + "1,yes\n2,no\n" * 5)
    with pytest.raises(InputError, match="Row 2, column 'x' holds 'ask'"):
        read_dataset(path)


def test_a_trailing_minus_has_a_note(noise):
    notes = read_dataset(noise.assign(x=["1-", "1", "2"] * 100)).notes
    assert "'1-' is read as a negative number" in " ".join(notes)


def test_percentages_mix_with_no_plain_number_but_zero(noise):
    with pytest.raises(InputError, match="mixes percentages"):
        read_dataset(noise.assign(x=["71", "69%", "70%"] * 100))
    found = read_dataset(noise.assign(x=["0", "69%", "70%"] * 100))
    assert found.design_matrix()[:3, 0].tolist() == [0, 0.69, 0.7]


@pytest.mark.parametrize("header", ["2020,2021,2022,2023", "400,410,420,430", "1,2,3,4"])
def test_a_series_of_numbers_above_other_numbers_is_the_header(path, header):
    values = np.random.default_rng(0).normal(50, 10, (60, 4))
    np.savetxt(path, values, "%.1f", ",", header=header, comments="")
    certificate = certify(path)
    np.savetxt(path, values[:3, :3], "%.1f", ",", header=header.rpartition(",")[0], comments="")
    assert (certificate.rows, len(certificate.predict(path))) == (60, 3)
    assert len(certify(values).predict(path)) == 3


@pytest.mark.parametrize(
    ("first", "form"), [("1990,2005,2010", "%.1f"), ("1990,2005,2010", "%d"), ("0,1,2", "%d")]
)
def test_a_first_row_of_numbers_that_may_be_names_is_refused(path, first, form):
    values = np.random.default_rng(0).uniform(0, 4, (60, 3))
    np.savetxt(path, values, form, ",", header=first, comments="")
    with pytest.raises(InputError, match="set `header`"):
        read_dataset(path)
    assert len(read_dataset(path, header="no").target) == 61


def test_a_row_of_whole_numbers_with_a_common_label_is_data(path):
    path.write_text("a,1,2,3\n" + "a,1.5,2.5,0.5\nb,0.1,0.2,0.3\n" * 10)
    assert len(read_dataset(path).target) == 21


ARFF = "@relation r\n@attribute a real\n@attribute b {'p q',r}\n@attribute c {no,yes}\n@data\n"


@pytest.mark.parametrize("between", ["\t", " ", ",\t", " \t "])
@pytest.mark.parametrize("weight", ["", ", {1.0}"])
def test_arff_values_may_stand_between_tabs_or_spaces(path, between, weight):
    rows = [("1.5", "'p q'", "no"), ("2", "r", "yes")]
    path.write_text(ARFF + "".join(between.join(row) + weight + "\n" for row in rows * 2))
    assert read_dataset(path).design_matrix().tolist() == [[1.5, 1, 0], [2, 0, 1]] * 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ARFF + "1,r,no,{2}\n2,r,yes,{2}\n", "Row 6 has the weight 2"),
        (ARFF + "{0 1, 2 yes}, {0.5}\n", "Row 6 has the weight 0.5"),
        ("1,2 1:0.1 2:0.3\n3 1:0.6\n2,3 2:1\n", "several labels, '1,2'"),
        ("[32, 5.4, 1]\n[47, 6.3, 0]\n", "is JSON"),
        ('["a", "b"]\r\n[47, 6.3]\r\n', "is JSON"),
        ("<table><tr><td>1,2</td></tr></table>", "is HTML"),
        ("PAR1\x15\x04", "is Parquet"),
    ],
    ids=range(7),
)
def test_what_is_not_read_is_refused_for_its_real_cause(path, text, cause):
    path.write_text(text)
    with pytest.raises(InputError, match=cause):
        read_dataset(path)


def test_names_in_brackets_are_no_json(path):
    path.write_text("[kg],[m],[y]\n1,2,0\n3,5,1\n")
    assert read_dataset(path).inputs.names == ["[kg]", "[m]"]


@pytest.mark.parametrize("saved", [b"<v/>", b"<v>0</v>"])
def test_formulas_that_were_never_computed_are_refused(noise, path, saved):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["x", "double", "y"])
    for row, (x, y) in enumerate(noise.to_numpy()[:40], 2):
        book.active.append([x, f"=2*A{row}", y])
    book.save(buffer)
    with zipfile.ZipFile(buffer) as source, zipfile.ZipFile(path, "w") as changed:
        for name in source.namelist():
            changed.writestr(name, re.sub(rb"<v ?/>|<v></v>", saved, source.read(name)))
    with pytest.raises(InputError, match=r"'double' has formulas.*recalculate"):
        read_dataset(path)
    with pytest.raises(InputError, match="recalculate"):
        certify(noise.assign(double=noise.x * 2), target="y").predict(path, missing="impute")
    assert len(read_dataset(path, ignore="double").target) == 40


@pytest.mark.parametrize("labels", [1, 4])
def test_the_space_before_a_unit_separates_no_cells(path, labels):
    rows = "".join(f"{60 + place / 4} kg{f',{place % 2}x' * labels}\n" for place in range(40))
    path.write_text("w" + ",y" * labels + "\n" + rows)
    assert read_dataset(path).design_matrix()[:2, 0].tolist() == [60, 60.25]


def test_a_gap_between_spaces_shifts_no_cell(path):
    path.write_text("y z x\n1 2 3\n0   4\n1 5 6\n0 7 8\n")
    with pytest.raises(InputError, match=r"Row 3 has 2 cells.*write \?"):
        read_dataset(path, target="y", missing="impute")


def test_an_index_of_two_levels_and_a_margin_are_left_out(noise, path):
    noise.set_axis(pd.MultiIndex.from_arrays([range(0, 900, 3), np.arange(300) // 2])).to_csv(path)
    assert roles(read_dataset(path)) == ["id", "id", "number"]
    for caption in ("All", "Total (n=3)"):
        path.write_text(f"name,x,y\nAnn,1,2\nBob,4,1\nEve,2,7\n{caption},7,10\n")
        assert len(read_dataset(path).target) == 3
