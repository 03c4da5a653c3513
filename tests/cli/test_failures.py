"""A finished result is never thrown away, and exit code 1 is a verdict and nothing else."""

import errno
import shutil
import tempfile
from pathlib import Path

import click
import numpy as np
import pytest
from click.testing import CliRunner

import riskbounds
from riskbounds.cli import bound as bound_module
from riskbounds.cli.main import cli
from riskbounds.cli.shell import Picture, shell
from riskbounds.plots import pages


@pytest.fixture(scope="module")
def report():
    return riskbounds.bound("logistic", n=100)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("gone", "temporary"):
        Path(name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))


@pytest.fixture
def run(monkeypatch):
    """Run the command line, with `work` in place of the computation."""

    def invoke(work, line=""):
        flags = [Picture("plot", "", "bounds_page"), Picture("plot_terms", "", "terms_page")]
        monkeypatch.setattr(bound_module, "command", shell("bound", "", flags, work))
        return CliRunner().invoke(cli, ["bound", *line.split()], catch_exceptions=False)

    return invoke


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


def copies():
    return [riskbounds.load(path).to_dict() for path in Path("temporary").iterdir()]


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (MemoryError(), "out of memory"),
        (np.linalg.LinAlgError("Singular matrix\nand more"), "LinAlgError: Singular matrix)"),
        (RecursionError(), "RecursionError"),
        (EOFError(), "EOFError"),
        (BrokenPipeError(errno.EPIPE, "Broken pipe"), "BrokenPipeError"),
        (SystemExit(0), "SystemExit"),
        (SystemExit(1), "SystemExit"),
        (click.Abort(), "Abort"),
        (riskbounds.RiskboundsError("A worker was killed."), "A worker was killed."),
    ],
)
def test_a_crash_is_one_line_and_code_3(run, error, words):
    result = run(raising(error))
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (3, "", 1)
    assert words in result.stderr


def test_the_traceback_can_be_had(run, monkeypatch):
    monkeypatch.setenv("RISKBOUNDS_TRACEBACK", "1")
    result = run(raising(KeyError("x")))
    assert (result.exit_code, "in fail" in result.stderr) == (3, True)


@pytest.mark.parametrize("lost", ["output", "plot", "plot-terms"])
def test_a_folder_that_vanishes_costs_only_its_own_file(run, report, lost):
    def work():
        shutil.rmtree("gone")
        return report

    files = {"output": "r.json", "plot": "a.svg", "plot-terms": "b.svg"}
    files[lost] = f"gone/{files[lost]}"
    result = run(work, " ".join(f"--{flag} {path}" for flag, path in files.items()))
    assert (result.exit_code, result.stdout) == (2, run(lambda: report).stdout)
    assert f"Cannot write {Path(files[lost])}" in result.stderr
    assert [flag for flag, path in files.items() if not Path(path).exists()] == [lost]
    assert copies() == [report.to_dict()] * (lost == "output")


@pytest.mark.parametrize(("error", "code"), [(ValueError(), 3), (KeyboardInterrupt(), 130)])
def test_a_picture_that_fails_leaves_a_copy_of_the_result(run, report, monkeypatch, error, code):
    monkeypatch.setattr(pages, "bounds_page", raising(error))
    result = run(lambda: report, "--plot a.png --output r.md")
    assert (result.exit_code, Path("r.md").exists(), copies()) == (code, True, [report.to_dict()])
    assert result.stderr.endswith(f"{next(Path('temporary').iterdir())}\n")


@pytest.mark.parametrize(
    "line",
    [
        "--config r.json --output r.json",
        "--config r.json --output gone/../r.json",
        "--plot a.png --plot-terms a.png",
        "--plot a.png --plot-terms ./A.PNG",
        "--plot-terms a.png --plot a.png/b.png",
        "--config own.toml --plot-terms a.png",
    ],
)
def test_no_file_is_named_twice(run, line):
    Path("r.json").write_text("{}")
    Path("own.toml").write_text('plot = "a.png"')
    result = run(raising(AssertionError("the work began")), line)
    assert (result.exit_code, "would replace" in result.stderr) == (2, True)
    assert Path("r.json").read_text() == "{}"


@pytest.mark.parametrize("code", [errno.EPIPE, errno.EINVAL], ids=["POSIX", "Windows"])
def test_a_closed_pipe_is_forgiven(run, report, monkeypatch, code):
    monkeypatch.setattr(click, "echo", raising(OSError(code, "closed")))
    assert run(lambda: report, "--output r.json").exit_code == 0
    assert riskbounds.load("r.json").to_dict() == report.to_dict()
