import json

import pytest
from click.testing import CliRunner

from riskbounds.cli.main import cli


def run(*words):
    return CliRunner().invoke(cli, ["curvature", *words])


def test_json_has_an_enclosure_of_each_constant():
    stored = json.loads(run("log(1 + exp(-y*f))", "--where", "y=-1,1", "--json").stdout)
    for name in ("curvature", "slope", "range"):
        assert set(stored[name]) == {"lower", "upper", "domain", "status", "reason"}
    assert stored["curvature"]["lower"] <= 0.25 <= stored["curvature"]["upper"]
    assert stored["range"]["upper"] is None


def test_a_loss_may_start_with_a_minus_sign():
    result = run("-log(1/cosh(f))")
    assert result.exit_code == 0
    assert "the whole line" in result.stdout
    assert "Usage" in run("-h").stdout


def test_a_saved_result_runs_again(tmp_path):
    path = tmp_path / "saved.json"
    run("a*f**2", "--where", "a=1:2", "--output", str(path))
    assert json.loads(run("--config", str(path), "--json").stdout) == json.loads(path.read_text())


@pytest.mark.parametrize(
    ("words", "message"),
    [(["9**9**9"], "power"), (["a*f"], "--where"), (["f", "--smoothing", "-1"], "--smoothing")],
)
def test_bad_input_exits_with_2(words, message):
    result = run(*words)
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_answer_comes_first_and_the_output_is_short():
    lines = run("sin(f**2) + a*abs(f)", "--where", "a=1:2").stdout.splitlines()
    assert lines[0].startswith("The curvature is infinite, the slope could be bounded only for")
    assert len(lines) <= 30
    assert max(map(len, lines)) <= 100
