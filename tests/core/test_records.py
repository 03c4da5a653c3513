import json
import math
from dataclasses import FrozenInstanceError, dataclass
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from riskbounds import InputError
from riskbounds.core.records import Estimate
from riskbounds.core.validation import Array
from riskbounds.report.results import Report
from riskbounds.report.tables import Table


@dataclass(frozen=True, repr=False)
class Survey(Report):
    command = "survey"
    estimates: tuple[Estimate, ...]
    named: dict[str, Estimate | None]
    weights: Array

    def tables(self):
        return [Table("Risks", ["risk"], [[str(estimate)] for estimate in self.estimates])]


@pytest.fixture
def survey():
    estimates = (Estimate(np.float64(0.5), 0.01), Estimate(math.inf, math.nan))
    named = {"first": estimates[0], "none": None}
    return Survey(estimates, named, np.eye(2), setting={"data": Path("a.csv"), "n": np.int64(3)})


def test_json_is_strict_and_comes_back_whole(survey):
    stored = json.loads(survey.to_json(), parse_constant=pytest.fail)
    assert (stored["schema"], stored["command"]) == (1, "survey")
    assert stored["setting"] == {"data": "a.csv", "n": 3}
    assert stored["estimates"][1] == {"value": None, "stderr": None}
    again = Survey.from_dict(stored | {"from_a_later_version": 1})
    assert again.to_dict() == stored
    assert again.named == survey.named
    assert again.weights.shape == (2, 2)
    assert math.isnan(again.estimates[1].value)


def test_records_are_frozen(survey):
    with pytest.raises(FrozenInstanceError):
        survey.weights = None


def test_a_report_shows_itself_as_tables(survey):
    assert repr(survey).splitlines()[:3] == ["Risks", "risk", "0.5 ± 0.01"]
    assert "<td>0.5 ± 0.01</td>" in survey._repr_html_()


@pytest.mark.parametrize(
    ("name", "part"),
    [("a.JSON", '"stderr"'), ("a.md", "| risk |"), ("a.tex", r"0.5 $\pm$"), ("a.csv", "0.5 ±")],
)
def test_the_name_chooses_the_format(survey, tmp_path, name, part):
    survey.save(tmp_path / name)
    assert part in (tmp_path / name).read_text(encoding="utf-8")


def test_an_unknown_format_is_refused(survey, tmp_path):
    with pytest.raises(InputError, match=r"must end in \.json"):
        survey.save(tmp_path / "a.txt")


def test_an_estimate_has_the_standard_error_of_its_mean():
    draws = [1.0, 4.0, 2.5, 9.0]
    estimate = Estimate.of_mean(draws)
    assert (estimate.value, estimate.stderr) == pytest.approx((4.125, stats.sem(draws)))
