import json
from pathlib import Path

import pytest

import riskbounds
from riskbounds.plots import new_figure, plot_bounds
from riskbounds.theory import evaluation

FIXTURES = Path(__file__).with_name("fixtures")
COMMANDS = {"bound", "samples", "check", "attack", "verify", "curvature", "certify"}
COMMANDS |= {"predict", "recheck", "referee"}
STORED = sorted(FIXTURES.glob("*.json"))


def holds_all_of(stored, loaded):
    """Later versions may add keys, but must lose none."""
    if isinstance(stored, dict):
        return all(key in loaded and holds_all_of(stored[key], loaded[key]) for key in stored)
    if isinstance(stored, list):
        return len(stored) == len(loaded) and all(map(holds_all_of, stored, loaded))
    return stored == loaded


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_a_stored_result_opens_whole(path):
    report = riskbounds.load(path)
    assert holds_all_of(json.loads(path.read_text("utf-8")), report.to_dict())
    assert repr(report)


def test_there_is_a_fixture_for_every_command():
    assert {riskbounds.load(path).command for path in STORED} == COMMANDS


def test_a_stored_config_still_means_the_same():
    from click.testing import CliRunner

    from riskbounds.cli.main import cli

    result = CliRunner().invoke(cli, ["bound", "--config", str(FIXTURES / "config.toml"), "--json"])
    stored = json.loads((FIXTURES / "bound.json").read_text("utf-8"))
    assert holds_all_of(stored["setting"], json.loads(result.stdout)["setting"])


def test_a_stored_check_is_plotted_without_computing(monkeypatch):
    monkeypatch.delattr(evaluation, "_enclosed")
    ax = plot_bounds(riskbounds.load(FIXTURES / "check.json"), ax=new_figure().subplots())
    assert {"sharp", "measured Gibbs (± 2 s.e.)"} <= set(ax.get_legend_handles_labels()[1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"schema": 1, "command": "bou', "not valid JSON"),
        ("[1, 2]", "not a result"),
        ('{"schema": 2, "command": "bound"}', "upgrade"),
        ('{"schema": 1, "command": "bound"}', "damaged"),
        ('{"schema": 1, "command": "check", "bounds": [3]}', "damaged"),
    ],
)
def test_another_file_is_refused(tmp_path, text, cause):
    (tmp_path / "result.json").write_text(text)
    with pytest.raises(riskbounds.InputError, match=cause):
        riskbounds.load(tmp_path / "result.json")
