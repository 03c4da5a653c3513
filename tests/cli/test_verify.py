import json

import pytest
from click.testing import CliRunner

from riskbounds.cli.main import cli

CLAIMS = '''
from riskbounds.verify import Real, claim
print("loading")

@claim(source="[bold]Lemma_1 & 2", expected="proved", x=Real())
def square(x):
    """2x ≤ 1 + x²."""
    print("tracing")
    return 2 * x <= 1 + x**2

@claim(expected="{expected}", x=Real(0, 2))
def small(x):
    return x <= 1
'''


@pytest.fixture
def verify(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, expected="refuted"):
        (tmp_path / "lemmas.py").write_text(CLAIMS.format(expected=expected), encoding="utf-8")
        return CliRunner().invoke(cli, ["verify", *arguments])

    return invoke


def test_the_table_shows_statuses_and_leaves_text_alone(verify):
    result = verify("lemmas.py")
    assert result.exit_code == 0
    assert "[bold]Lemma_1 & 2" in result.stdout
    assert "1 proved, 1 refuted" in result.stdout


def test_an_unexpected_status_exits_with_one(verify):
    result = verify(".", expected="stands")
    assert result.exit_code == 1
    assert "Not as expected: small" in result.stdout


def test_json_is_alone_on_standard_output(verify):
    square, small = json.loads(verify("lemmas.py", "--json").stdout)["claims"]
    assert square.items() >= {"id": "square", "statement": "2x ≤ 1 + x².", "witness": None}.items()
    assert small.items() >= {"status": "refuted", "expected": "refuted", "source": ""}.items()
    assert small["witness"] == {"x": "2"}


def test_a_saved_result_runs_again(verify, tmp_path):
    verify("lemmas.py", "--only", "small", "--seed", "3", "--output", "saved.json")
    assert (
        verify("--config", "saved.json", "--json").stdout == (tmp_path / "saved.json").read_text()
    )


@pytest.mark.parametrize(("name", "text"), [("t.md", r"Lemma\_1 \& 2"), ("t.tex", r"\mathbf{R}")])
def test_exports(verify, tmp_path, name, text):
    assert verify("lemmas.py", "--output", name).exit_code == 0
    assert text in (tmp_path / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "files or folders"),
        (["missing.py"], "Cannot read missing.py"),
        (["lemmas.py", "--only", "nothing"], "--only must be"),
        (["lemmas.py", "--jobs", "0"], "--jobs must be"),
        (["lemmas.py", "--seed", "-1"], "--seed must be"),
    ],
)
def test_bad_input_exits_with_two(verify, arguments, message):
    result = verify(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_help_warns_that_python_is_run(verify):
    assert "runs the Python" in verify("--help").stdout
