import gzip
import io
import math

import numpy as np
import openpyxl
import pytest

from riskbounds import InputError
from riskbounds.core import files
from riskbounds.tables import layout
from riskbounds.tables.cells import parse_number
from riskbounds.tables.inference import infer_grid
from riskbounds.tables.raw import Dialect
from riskbounds.tables.sources import read_raw

CLEAN = "size,café,y\n1.5,é,0\n-2.25,b,1\n1250,é,1\n0.125,b,0\n"
NUMBERS = [1.5, -2.25, 1250, 0.125]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned spaces": CLEAN.replace(",", "   ").replace("\n", "\n  "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": EUROPEAN,
    "thousands": EUROPEAN.replace("1250", "1.250"),
    "quoted thousands": CLEAN.replace("1250", '"1,250"'),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "titles": "Survey of 2024\nMade by us,,\n\n" + CLEAN,
    "excel's hint": "sep=;\n" + EUROPEAN,
    "commented header": "# " + CLEAN,
    "row of units": CLEAN.replace("y\n", "y\nkg,name,class\n"),
    "footer": CLEAN + "Total,,2\nSource: our survey\n",
    "fenced": f"```\n{CLEAN}```\n",
    "units in cells": EUROPEAN.replace(";é", " m²;é").replace(";b", " m²;b"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.fixture
def read(tmp_path):
    def from_content(content, **options):
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        dialect = Dialect.of(**options)
        return infer_grid(read_raw(tmp_path / "table", dialect), dialect, {})

    return from_content


def assert_is_the_clean_table(grid):
    size, cafe, y = grid.columns
    labels, places = cafe.categories()
    assert (size.numbers.tolist(), y.numbers.tolist()) == (NUMBERS, [0, 1, 1, 0])
    assert [labels[place] for place in places] == ["é", "b", "é", "b"]
    assert grid.names == ["size", "café", "y"] or not grid.named


def packed(save, *arrays, **named):
    buffer = io.BytesIO()
    save(buffer, *arrays, **named)
    return buffer.getvalue()


@pytest.mark.parametrize("way", SAVED_AS)
def test_every_way_of_saving_gives_the_clean_table(read, way):
    grid = read(SAVED_AS[way])
    assert grid.named
    assert_is_the_clean_table(grid)


@pytest.mark.parametrize("text", [CLEAN, EUROPEAN])
def test_without_a_header_no_row_is_lost(read, text):
    assert_is_the_clean_table(read(text.partition("\n")[2]))


def test_the_notes_say_how_it_was_read(read):
    grid = read(("A title\n\n" + EUROPEAN).encode("cp1252"))
    assert grid.row_numbers.tolist() == [4, 5, 6, 7]
    assert grid.notes == (
        "The file is Windows-1252 text.",
        "Cells are separated by semicolons.",
        "Row 3 is the header.",
        "Numbers have decimal commas.",
        "Row 1 is not data, and was skipped: 'A title'.",
    )


def test_years_that_count_down_are_not_taken_for_a_row(read):
    assert read("2023,2022,2021\n" + "1.5,2.5,0.5\n" * 20).names == ["2023", "2022", "2021"]
    with pytest.raises(InputError, match="set `header`"):
        read("2023,2022,2021\n" + "1200,2900,1700\n2800,1100,2400\n" * 10)


def test_a_quoted_cell_may_hold_separators_and_lines(read):
    grid = read('a,b,c\n1,"x, ""y""\nz",2\n3,w,4\n')
    assert grid.columns[1].spellings == ('x, "y"\nz', "w")


def test_a_label_like_average_in_the_last_row_is_data(read):
    assert len(read("grade,x\naverage,1\ngood,2\naverage,3\n")) == 3


def test_a_decimal_mark_may_first_show_in_a_later_block(read, monkeypatch):
    monkeypatch.setattr(layout, "_BLOCK_CELLS", 1)
    assert read("1;2\n" * 300 + "1,234;0,5\n").columns[0].numbers[-1] == 1.234


def test_what_is_ambiguous_is_settled_by_an_option(read):
    text = "a;b\n1,234;1\n5,678;2\n"
    with pytest.raises(InputError, match=r"Row 2, column 'a' holds '1,234'.*`decimal`"):
        read(text)
    assert read(text, decimal="comma").columns[0].numbers[0] == 1.234
    assert read(text, decimal="point").columns[0].numbers[0] == 1234
    text = "name,2023,2024\n" + "1,2,3\n" * 4
    with pytest.raises(InputError, match="set `header`"):
        read(text)
    assert read(text, header="yes").names == ["name", "2023", "2024"]


@pytest.mark.parametrize(
    ("cell", "mark", "number"),
    [
        ("$1,200.50", ".", 1200.5),
        ("1 200,5 €", ",", 1200.5),
        ("1’200", ".", 1200),
        ("(3.5)", ".", -3.5),
        ("−2e3", ".", -2000),
        ("1.5D+2", ".", 150),
        ("12.3%", ".", 0.123),
        *((cell, ".", math.nan) for cell in ("1,5", "1_000", "1e999", "-", "2020-01-02", "1.2.3")),
    ],
)
def test_spellings_of_numbers(cell, mark, number):
    np.testing.assert_equal(parse_number(cell, mark), number)


def test_a_workbook_is_read_from_its_longest_sheet(read):
    book = openpyxl.Workbook()
    book.active.append(["About these data"])
    sheet = book.create_sheet("Data")
    for row in [["Survey"], [], ["size", "café", "y"], *zip(NUMBERS, "ébéb", "0110", strict=True)]:
        sheet.append(row)
    content = packed(book.save)
    assert_is_the_clean_table(read(content))
    assert_is_the_clean_table(read(content, sheet="data"))
    with pytest.raises(InputError, match="sheets are 'Sheet', 'Data'"):
        read(content, sheet="other")


def test_libsvm(read):
    grid = read("+1 1:0.5 7:2 # a remark\n-1\n\n-1 qid:3 7:-1e2\n")
    assert grid.names == ["feature 1", "feature 7", "label"]
    values = [column.numbers.tolist() for column in grid.columns]
    assert values == [[0.5, 0, 0], [2, 0, -100], [1, -1, -1]]


def test_npz(read):
    table = np.arange(6).reshape(2, 3)
    for content in (
        packed(np.savez, y=table[:, 2], X=table[:, :2], Xt=table),
        packed(np.savez_compressed, table),
        packed(np.savez, **dict(zip("abc", table.T, strict=True))),
    ):
        assert np.array_equal([column.numbers for column in read(content).columns], table.T)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Row 3 has 3 cells"),
        ('a,b\n1,2\n3,"4\n5,6\n7,8\n', "Line 3 opens a quote"),
        ("1 1:2\n0 1:3\n1 1:x\n", "Row 3 holds '1:x'"),
        ("1 1:2 1:3\n", "each index at most once"),
        ('{"a": [1]}', "not a table"),
        (b"\xd0\xcf\x11\xe0\0\0xls", "not a table"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (packed(np.savez, X=np.array([{}]), y=[1]), "pickled"),
        (CLEAN.encode("utf-16-be"), "UTF-16 without a byte-order mark"),
        (CLEAN.encode("utf-16-le"), "UTF-16 without a byte-order mark"),
    ],
    ids=range(11),
)
def test_a_broken_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_the_size_limit_holds_for_what_a_file_unpacks_to(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1000)
    for content in (gzip.compress(b"1,2\n" * 1000), packed(np.savez_compressed, np.zeros(1000))):
        with pytest.raises(InputError, match="unzipped size"):
            read(content)
