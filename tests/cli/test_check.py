import json
from dataclasses import replace

import pandas as pd
import pytest
from click.testing import CliRunner

from riskbounds.cli.main import cli
from riskbounds.simulation.replicates import Study
from riskbounds.theory.bounds import BOUNDS

QUICK = ["check", "logistic", "--n", "30,60", "--replicates", "10", "--jobs", "1"]


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)))


def test_json_has_the_promised_keys():
    result = run(*QUICK, "--json")
    report = json.loads(result.stdout, parse_constant=pytest.fail)
    assert (result.exit_code, report["schema"]) == (0, 1)
    for fit in report["measured"]:
        assert {"id", "n", "replicates", "converged"} < fit.keys()
        assert fit["gibbs"].keys() == fit["bayes"].keys() == {"value", "stderr"}
    sizes = {fit["id"]: fit["n"] for fit in report["measured"]}
    for bound in report["bounds"]:
        expected = (True, bound["n"]) if bound["applies"] else (None, None)
        assert (bound["holds"], sizes.get(bound["measured_id"])) == expected


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")]
)
def test_one_command_answers_all_three_questions(tmp_path, suffix, start):
    pictures = [tmp_path / f"{name}.{suffix}" for name in ("bounds", "terms")]
    result = run(*QUICK, "--excess", 0.05, "--plot", pictures[0], "--plot-terms", pictures[1])
    assert all(word in result.stdout for word in ("holds", "take n = ", "Gibbs"))
    assert all(picture.read_bytes().startswith(start) for picture in pictures)


def test_a_saved_result_runs_again_and_serves_bound(tmp_path):
    saved, rows = tmp_path / "saved.json", tmp_path / "rows.csv"
    rows.write_text("y,a,b\n" + "".join(f"{k % 2},{k % 7},{k % 3}\n" for k in range(30)))
    first = run(*QUICK, "--data", rows, "--target", "y", "--output", saved, "--json")
    assert run("check", "--config", saved, "--jobs", 1, "--json").stdout == first.stdout
    assert json.loads(run("bound", "--config", saved, "--json").stdout)["constants"]["dim"] == 2


def test_a_violation_exits_with_1(monkeypatch):
    honest = BOUNDS["fast"].typical

    def nothing(ops, *arguments):
        return replace(honest.derive(ops, *arguments), terms={"curvature": ops.number(0)})

    planted = [replace(honest, derive=nothing)]
    monkeypatch.setitem(BOUNDS, "fast", replace(BOUNDS["fast"], theorems=lambda problem: planted))
    result = run(*QUICK)
    assert (result.exit_code, "VIOLATED" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [
        ("--plot", "absent/out.png", "Cannot write"),
        ("--plot", "out.bmp", ".png"),
        ("--output", "absent/out.json", "Cannot write"),
        ("--data", "absent.csv", "absent.csv"),
        ("--replicates", "many", "--replicates"),
    ],
)
def test_bad_input_is_refused_before_any_fit(tmp_path, monkeypatch, flag, value, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Study, "run", lambda study, chunk: pytest.fail("the work began"))
    result = run(*QUICK, flag, value)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_real_data(shared_data):
    result = run(*QUICK, "--data", shared_data / "banknote_authentication.csv", "--json")
    report = json.loads(result.stdout)
    assert all(fit["converged"] == 10 for fit in report["measured"])
    assert {bound["name"] for bound in report["bounds"] if bound["holds"]} >= {"paper", "sharp"}


def test_csv_is_one_table_of_the_numbers_in_json(tmp_path):
    report = json.loads(run(*QUICK, "--json", "--output", tmp_path / "out.csv").stdout)
    table = pd.read_csv(tmp_path / "out.csv", converters={"value": str, "gibbs": str})
    assert table["name"].tolist() == [bound["name"] for bound in report["bounds"]]
    sharp = table[table["name"] == "sharp"]
    assert [*map(float, sharp["value"])] == [
        b["value"] for b in report["bounds"] if b["name"] == "sharp"
    ]
    assert [*map(float, sharp["gibbs"])] == [fit["gibbs"]["value"] for fit in report["measured"]]


@pytest.mark.parametrize("name", [r"\input{x}", "$x$", "[red]x", "=1+1"])
def test_a_column_name_is_printed_as_written(tmp_path, name):
    rows = tmp_path / "rows.csv"
    rows.write_text(f"a,b,{name}\n" + "".join(f"{k % 7},{k % 3},{k % 2}\n" for k in range(30)))
    assert f"'{name}'" in run(*QUICK, "--data", rows).stdout
    assert f"'{name}' wrong" in run("certify", rows).stdout
