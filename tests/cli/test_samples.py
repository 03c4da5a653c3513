import json

import pytest
from click.testing import CliRunner

import riskbounds
from riskbounds.cli.main import cli


def run(line):
    return CliRunner().invoke(cli, line.split(), catch_exceptions=False)


def test_json_is_the_librarys_record_with_the_promised_keys():
    found = json.loads(run("samples ctm --excess 0.05 --json").stdout, parse_constant=pytest.fail)
    assert found == riskbounds.samples("ctm", excess=0.05).to_dict()
    assert (found["schema"], found["setting"]["excess"]) == (1, 0.05)
    missing = {size["name"]: size["reason"] for size in found["samples"] if size["n"] is None}
    assert list(missing) == ["stability", "leave-one-out", "offset", "local"]
    assert "convex" in missing["stability"]


def test_the_printed_n_can_be_pasted_into_bound():
    shown = run("samples logistic --excess 0.05 --details").stdout
    assert "* fast, central: assumes that" in shown
    n = next(line.split()[1] for line in shown.splitlines() if line.startswith("sharp "))
    bounds = json.loads(run(f"bound logistic --json --n {n}").stdout)["bounds"]
    (value,) = (bound["value"] for bound in bounds if bound["name"] == "sharp")
    assert 0.05 - 1e-6 < value <= 0.05


def test_an_excess_out_of_reach_is_an_answer_and_not_an_error():
    result = run("samples logistic --excess 1e-40")
    assert result.exit_code == 0
    assert result.stdout.count("gives no n") == 10


@pytest.mark.parametrize("flag", ["", "--excess 0", "--excess -1", "--excess nan", "--excess 5%"])
def test_a_bad_excess_gets_code_2_and_one_line(flag):
    result = run(f"samples logistic {flag}")
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert result.stderr.startswith("Error: --excess ")
