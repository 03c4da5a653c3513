from dataclasses import dataclass

import pytest
from click.testing import CliRunner

from riskbounds.cli.shell import shell
from riskbounds.report.results import Report
from riskbounds.report.tables import Table

WARNING = "Warning: " + "this note is long, and must be neither cut nor dropped; " * 3 + "the end."


@dataclass(frozen=True, repr=False)
class Long(Report):
    command = "long"
    rows: int
    columns: int

    def headline(self):
        return "The answer needs `details`. " + "It runs on. " * 10

    def brief(self):
        rows = [[f"r{i}c{j}.000" for j in range(self.columns)] for i in range(self.rows)]
        return [Table("Grid", [f"c{j}" for j in range(self.columns)], rows, [WARNING])]

    def tables(self):
        return [*self.brief(), Table("Appendix", ["what", "why"], [["prose", WARNING]])]


def printed(report, *flags):
    return CliRunner().invoke(shell("long", "", [], lambda: report), flags).stdout


@pytest.mark.parametrize(("rows", "columns"), [(1, 2), (24, 3), (5000, 3), (40, 20)])
def test_a_summary_leads_with_the_answer_and_fits_one_screen(rows, columns):
    text = printed(Long(rows, columns, setting={}))
    assert text.startswith("The answer needs --details.")
    assert len(text.splitlines()) <= 30
    assert max(map(len, text.splitlines())) <= 100
    assert WARNING in " ".join(text.split())
    assert {"r0c0.000", f"r{rows - 1}c{columns - 1}.000"} <= set(text.split())
    assert ("⋮" in text) == (f"of {rows:,} rows" in text) == (rows > 20)
    assert "Appendix" not in text


def test_details_and_files_keep_everything(tmp_path):
    report = Long(50, 20, setting={})
    report.save(tmp_path / "all.md")
    for text in (
        printed(report, "--details"),
        repr(report.details()),
        (tmp_path / "all.md").read_text(),
    ):
        assert "The answer" in text
        assert text.count(WARNING) == 2
        assert text.count(".000") == 1000


def test_prose_in_a_grid_is_folded_within_its_column():
    lines = Long(1, 1, setting={}).tables()[1].as_text(60).splitlines()
    assert max(map(len, lines)) <= 60
    assert " ".join(line[7:] for line in lines[2:]) == WARNING
