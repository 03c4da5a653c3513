import csv
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import riskbounds
from riskbounds.cli.main import cli


@pytest.fixture(autouse=True)
def in_a_folder_with_a_table(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "certified.csv", tmp_path / "t.csv")
    monkeypatch.chdir(tmp_path)


def run(line):
    return CliRunner().invoke(cli, ["certify", *line.split()], catch_exceptions=False)


def printed(line):
    return json.loads(run(f"{line} --json").stdout, parse_constant=pytest.fail)


def test_json_is_the_librarys_record_with_the_promised_keys():
    found = printed("t.csv --seed 3 --tolerance 4")
    assert found == riskbounds.certify("t.csv", rng=3, tolerance=4).to_dict()
    assert {"bound", "empirical_risk", "kl", "n", "rows", "delta", "ledger"} <= set(found)
    assert (found["schema"], found["loss"], found["predictor"]) == (3, "miss", "gibbs")


def test_the_text_says_what_is_guaranteed_and_how_the_file_was_read():
    line = "t.csv --target SITE --positive North --delta 0.001"
    shown = run(f"{line} --details").stdout
    claim = shown.splitlines()[0]
    assert claim.startswith("With 99.9% confidence, on a new row the Gibbs predictor gets 'site'")
    assert "('north' or not)" in claim
    assert 0 <= float(claim.split()[-1].rstrip(".")) - printed(line)["bound"] < 1e-4
    for words in ("independent draws", "best constant", "hold-out", "commas", "identifiers: 'id'"):
        assert words in shown


def test_a_saved_result_or_a_toml_file_runs_it_again():
    run("t.csv --seed 5 --loss log --ignore dose,id --output saved.json")
    saved = json.loads(Path("saved.json").read_text(encoding="utf-8"))
    assert printed("--config saved.json") == saved
    assert printed("--config saved.json --seed 6")["setting"]["seed"] == 6
    Path("c.toml").write_text('data = "t.csv"\nseed = 5\nloss = "log"\nignore = ["dose", "id"]')
    assert printed("--config c.toml")["bound"] == saved["bound"]


def test_a_saved_certificate_predicts():
    run("t.csv --output saved.json")
    expected = riskbounds.load("saved.json").predict("t.csv")
    run("t.csv --predict saved.json --output predicted.csv")
    rows = list(csv.DictReader(Path("predicted.csv").read_text().splitlines()))
    assert [float(row["prediction"]) for row in rows] == pytest.approx(expected)
    assert rows[0]["row"] == "2"
    run("t.csv --predict saved.json --output predicted.json")
    assert riskbounds.load("predicted.json").prediction.tolist() == expected.tolist()


def test_many_predictions_are_printed_a_line_each():
    run("t.csv --output saved.json")
    Path("new.csv").write_text("height,dose,site\n" + "170,1,north\n" * 1500)
    assert len(run("new.csv --predict saved.json").stdout.splitlines()) < 30
    assert run("new.csv --predict saved.json --details").stdout.splitlines()[-1].startswith("1501")


@pytest.mark.parametrize("options", ["", "--predictor point", "--loss log", "--missing drop"])
def test_the_answer_comes_first_and_all_fits_a_screen(options):
    head, *rows = Path("t.csv").read_text().splitlines()
    rows = [f"{row},{row.split(',')[-1]},{place * place}.5" for place, row in enumerate(rows * 2)]
    titles = [f"A long title that says little (number {place})" for place in range(12)]
    Path("t.csv").write_text("\n".join([*titles, f"{head},copy,time", *rows]))
    for line, opening in (
        (
            f"t.csv --target yield --independent all --output saved.json {options}",
            "With 95% confidence",
        ),
        ("t.csv --predict saved.json", "Rows predicted: 160. On the 160 with a target"),
        ("t.csv --recheck saved.json", "Confirmed. With 95%"),
    ):
        shown = run(line).stdout.splitlines()
        assert shown[0].startswith(opening)
        assert len(shown) <= 30
        assert max(map(len, shown)) <= 100


def test_repeated_measures_are_refused_with_the_flag_that_settles_it():
    head, *rows = Path("t.csv").read_text().splitlines()
    rows = [f"P{place // 2},{row}" for place, row in enumerate(rows)]
    Path("t.csv").write_text("\n".join([f"subject,{head}", *rows]))
    assert "--group subject" in run("t.csv --ignore subject").stderr
    assert "a new 'subject'" in run("t.csv --group subject --output saved.json").stdout
    assert run("t.csv --recheck saved.json").exit_code == 0
    assert printed("--config saved.json")["n"] == 30


@pytest.mark.parametrize("name", ["`delta`", "it's `delta`", "dogs' `delta`"])
def test_a_name_in_backticks_stays_as_typed(name):
    run("t.csv --details --output plain.tex")
    Path("t.csv").write_text(Path("t.csv").read_text().replace("yield", name))
    shown = run("t.csv --details --output t.tex").stdout
    assert f"'{name}'" in shown
    assert "--delta" in shown.replace(name, "")
    assert "--delta'" not in shown
    ours, found = (Path(file).read_text("utf-8").count("texttt") for file in ("plain.tex", "t.tex"))
    assert found == ours
    assert f"'{name}'" in run("t.csv --target absent").stderr


def test_a_recheck_exits_with_1_on_a_lowered_bound():
    saved = printed("t.csv --output saved.json")
    assert run("t.csv --recheck saved.json --output again.json").exit_code == 0
    assert riskbounds.load("again.json").confirmed
    Path("saved.json").write_text(json.dumps(saved | {"bound": 0.01}))
    result = run("t.csv --recheck saved.json")
    assert result.exit_code == 1
    assert "does NOT follow" in result.stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Give the table's file"),
        ("absent.csv", "Cannot read absent.csv"),
        ("t.csv --target site", "set --positive"),
        ("t.csv --seed -1", "--seed must be"),
        ("t.csv --delta much", "--delta must be"),
        ("t.csv --kernel rbf", "--kernel applies only if --model is sparse-gp"),
        ("t.csv --recheck t.csv", "not valid JSON"),
        ("t.csv --recheck a --predict a", "not both"),
        ("t.csv --predict a --delta 0.1", "--delta cannot go with --predict"),
        ("t.csv --output t.csv", "would replace"),
    ],
)
def test_bad_input_exits_with_2(line, message):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
