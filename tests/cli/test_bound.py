import json
import os
import re
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

import riskbounds
from riskbounds.cli.main import cli


def run(line, *more):
    return CliRunner().invoke(
        cli, ["bound", *line.split(), *map(str, more)], catch_exceptions=False
    )


def as_json(line):
    return json.loads(run(line, "--json").stdout, parse_constant=pytest.fail)


def python(*arguments, **environment):
    inherited = {key: value for key, value in os.environ.items() if key != "PYTHONIOENCODING"}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=inherited | environment, capture_output=True, check=True)


def test_json_is_the_librarys_record_with_the_promised_keys():
    found = as_json("logistic --n 100,1e4 --smoothing 0 --lambda 2")
    assert found == riskbounds.bound("logistic", n=[100, 10**4], smoothing=0, lambda_=2).to_dict()
    assert (found["schema"], found["version"]) == (1, riskbounds.__version__)
    assert found["constants"]["hessian"] == {"printed": None, "sharp": 0.25}
    assert found["constants"]["loss_range"] is None
    keys = "name n value terms constants risk comparator confidence applies reason assumptions"
    for bound in found["bounds"]:
        assert set(keys.split()) <= bound.keys()
        assert bound["applies"] == (bound["value"] is not None) == (bound["reason"] is None)
    used = {bound["name"]: bound["constants"].keys() for bound in found["bounds"]}
    assert {"kl_bound", "psi", "lambda", "min_variance"} <= used["paper"] & used["sharp"]
    assert "strong_convexity" in used["stability"]


def test_the_table_rounds_up_marks_and_explains():
    shown = run("logistic --n 100 --details").stdout
    row = next(line for line in shown.splitlines() if line.startswith("bound "))
    assert row.split()[:6] == ["bound", "3.99463", "7.59432", "!", "0.994777", "0.733356"]
    for part in (
        "fast*",
        "* fast, central: assumes that",
        "! vacuous",
        "with --smoothing 0",
        "‖x‖ ≤ B_x",
    ):
        assert part in shown


def test_a_range_has_a_row_for_each_n_and_a_dash_where_a_bound_fails():
    shown = run("square --n 1:100:3 --details").stdout
    rows = [line.replace("!", "").split() for line in shown.splitlines() if line[:1].isdigit()]
    assert [(row[0], row[2] == "–") for row in rows] == [("1", True), ("10", True), ("100", False)]
    assert "paper-rate: not applicable at some n" in shown


@pytest.mark.parametrize("line", ["sparse-gp --target-bound 3 --n 1e30", "logistic --n 1:1e15:3"])
def test_nothing_is_folded_on_a_terminal_of_80_columns(line):
    terminal = CliRunner(env={"FORCE_COLOR": "1", "COLUMNS": "80", "TERM": "xterm"})
    shown = click.unstyle(terminal.invoke(cli, ["bound", *line.split()]).stdout)
    assert max(map(len, shown.splitlines())) <= 80
    assert shown.replace("─", "").split() == run(line).stdout.replace("─", "").split()


def test_lists_and_matrices_can_be_flags():
    setting = as_json("square --n 9 --dim 2 --prior-mean -1,2 --prior-variance [[2,1],[1,2]]")
    assert setting["setting"]["prior_mean"] == [-1, 2]
    assert setting["setting"]["prior_variance"] == [[2, 1], [1, 2]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("logistic --n 0", "--n must be a whole number"),
        ("logistic --n nan", "--n must be a whole number"),
        ("logistic", "--n is needed"),
        ("--n 9", "MODEL is needed"),
        ("probit --n 9", "MODEL must be one of"),
        ("logistic --n 9 --eta nan", "--eta must be a finite number > 0, got nan"),
        ("logistic --n 9 --lambda one", "--lambda must be a finite number > 0, got 'one'"),
        ("logistic --n 9 --smoothing 1", "--smoothing must be a finite number ≥ 0 and < 1"),
        ("logistic --n 9 --smoothing -0.1", "--smoothing must"),
        ("logistic --n 9 --min-variance 2", "--min-variance must be at most --max-variance (1)"),
        ("logistic --n 9 --dim 2 --prior-variance [[1,2],[2,1]]", "must be positive definite"),
        ("logistic --n 9 --dim 2 --prior-variance [[1,2],[2]]", "--prior-variance must be"),
        ("logistic --n 9 --prior-mean 1,2", "--prior-mean has shape (2,), but the dimension is 5"),
        ("logistic --n 9 --psi-variance 2", "need --psi"),
        ("logistic --n 9 --config absent.toml", "Cannot read absent.toml"),
        ("logistic --n 9 --output absent/out.json", "Cannot write absent"),
        ("logistic --n 9 --output out.doc", "must end in .json"),
        ("ctm --n 9 --topics 1", "--topics must be a whole number from 2"),
        ("sparse-gp --n 9 --length-scale 1,2", "--length-scale has 2 entries"),
        ("[red]$x$\x1b[2J --n 9", r"'[red]$x$\x1b[2J'"),
    ],
)
def test_bad_input_gets_code_2_and_one_sentence(line, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run(line, "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert result.stderr.endswith(".\n")
    assert (result.stderr.count("\n"), result.stderr.count(". ")) == (1, 0)


def test_extremes_give_finite_values():
    found = as_json("logistic --n 1e15 --dim 1e6 --smoothing 1e-12")["bounds"]
    assert [0 < bound["value"] < 3 for bound in found if bound["applies"]] == [True] * 6


@pytest.mark.parametrize("suffix", [".json", ".md", ".tex", ".csv"])
def test_output_is_saved_beside_the_printed_table(suffix, tmp_path):
    path = tmp_path / f"résultat{suffix}"
    assert run("ctm --n 1e4 --output", path).stdout == run("ctm --n 1e4").stdout
    assert "0.59754" in path.read_text(encoding="utf-8")


def test_bad_input_leaves_an_earlier_output_alone(tmp_path):
    path = tmp_path / "out.json"
    path.write_text("earlier")
    assert run("logistic --n 0 --output", path).exit_code == 2
    assert path.read_text() == "earlier"


def test_latex_output_holds_no_sign_that_pdflatex_lacks(tmp_path):
    lines = ["logistic", "logistic --smoothing 0", "ctm --algorithm 2A", "square --dim 1"]
    lines += ["sparse-gp --target-bound 2", "gaussian --smoothing 0 --psi sub-gamma"]
    for line in lines:
        run(f"{line} --n 9 --output", tmp_path / "out.tex")
        text = (tmp_path / "out.tex").read_text(encoding="utf-8")
        assert {sign for sign in text if not sign.isascii()} <= {"–"}


def test_the_heavy_libraries_are_not_imported():
    script = """
import sys
from riskbounds.cli.main import cli
for model in ("logistic", "gaussian", "square", "ctm", "sparse-gp", "softmax", "poisson"):
    cli(["bound", model, "--n", "10000"], standalone_mode=False)
cli(["samples", "logistic", "--excess", "0.1", "--json"], standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""
    loaded = set(python("-c", script, PYTHONUTF8="1").stderr.decode().split())
    assert "numpy" in loaded
    assert not loaded & {"scipy", "sympy", "pandas", "matplotlib", "numpy.random"}


def test_redirected_output_keeps_its_greek_in_a_legacy_locale():
    legacy = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = python("-m", "riskbounds", "bound", "logistic", "--n", "9", **legacy)
    assert "η" in result.stdout.decode("utf-8")


def test_a_figure_has_the_curves_that_are_named(tmp_path):
    line = "logistic --n 10,100 --bound mine=1/n --curves"
    assert run(line, "fast, mine", "--plot", tmp_path / "a.svg").exit_code == 0
    labels = re.findall(r"([a-z]+)[^<>]*, slope", (tmp_path / "a.svg").read_text("utf-8"))
    assert labels == ["fast", "mine"]
    assert "--plot" in run(line, "fast").stderr
