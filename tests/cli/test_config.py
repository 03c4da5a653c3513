import json

import pytest
from click.testing import CliRunner

import riskbounds
from riskbounds.cli.main import cli

CONFIG = """# Größe
model = "logistic"
n = [100, 1e4]
dim = 2
lambda = 30
prior_mean = [0.5, -0.25]
prior-variance = [[2.0, 0.5], [0.5, 1.5]]
"""
OPTIONS = {
    "dim": 2,
    "lambda_": 30,
    "prior_mean": [0.5, -0.25],
    "prior_variance": [[2.0, 0.5], [0.5, 1.5]],
}


@pytest.fixture
def run(tmp_path):
    def invoke(content, line="bound --json", name="setting.toml"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        arguments = [*line.split(), "--config", str(tmp_path / name)]
        return CliRunner().invoke(cli, arguments, catch_exceptions=False)

    return invoke


@pytest.mark.parametrize(
    "content",
    [
        CONFIG,
        *(CONFIG.encode(codec) for codec in ("utf-8-sig", "utf-16", "cp1252")),
        *(CONFIG.replace("\n", ending) for ending in ("\r\n", "\r")),
        CONFIG.replace(" = ", "\u00a0=\u00a0").replace('"logistic"', "“logistic”"),
        CONFIG.replace("-0.25", "−0.25"),
        CONFIG.replace("0.5,", '"0.5",'),
        CONFIG.replace("dim = 2", '"--DIM" = "2"').replace("[100, 1e4]", '"1e2:1e4:2"'),
    ],
    ids=range(10),
)
def test_a_config_is_read_however_it_was_saved(run, content):
    expected = riskbounds.bound("logistic", n=[100, 10**4], **OPTIONS)
    assert json.loads(run(content).stdout) == expected.to_dict()


def test_flags_win_even_when_zero(run):
    found = json.loads(run(CONFIG, "bound gaussian --json --n 7 --prior-mean 0").stdout)
    assert found == riskbounds.bound("gaussian", n=7, **OPTIONS | {"prior_mean": 0}).to_dict()


def test_one_file_serves_several_commands(run):
    content = CONFIG + "excess = 0.9\nreplicates = 10\n"
    assert run(content).stdout == run(CONFIG).stdout
    found = json.loads(run(content, "samples --json").stdout)
    assert found == riskbounds.samples("logistic", excess=0.9, **OPTIONS).to_dict()


@pytest.mark.parametrize("line", ["bound --json", "samples --json --excess 0.9"])
def test_a_saved_result_runs_again(run, line):
    first = run(CONFIG, line).stdout
    assert run(first, f"{line.split()[0]} --json", "saved.json").stdout == first


@pytest.mark.parametrize(
    "lines",
    [
        'bounds = ["mine=dim/n"]\nsweep = ["eta=0.1,1"]',
        'bound = "mine=dim/n"\nsweep = "eta=0.1,1"',
        'bound = ["mine=dim/n"]\n[sweep]\neta = [0.1, 1]',
    ],
)
def test_a_config_holds_a_users_bound_and_a_sweep_and_so_does_its_result(run, lines):
    swept = {"bounds": ["mine=dim/n"], "sweep": {"eta": [0.1, 1]}}
    printed = run(CONFIG + lines).stdout
    expected = riskbounds.bound("logistic", n=[100, 10**4], **OPTIONS, **swept)
    assert json.loads(printed) == expected.to_dict()
    assert run(printed, name="saved.json").stdout == printed


def test_a_config_can_ask_for_json_and_for_a_file_beside_it(run, tmp_path):
    printed = run(CONFIG + 'json = true\noutput = "out.json"', "bound").stdout
    assert printed == run(CONFIG).stdout == (tmp_path / "out.json").read_text()


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (CONFIG + "smothing = 0.1", "a.toml", "unknown key 'smothing'; did you mean 'smoothing'"),
        (CONFIG + "[options]\neta = 1", "a.toml", "unknown key 'options'"),
        (CONFIG + "prior-mean = 0", "a.toml", "twice"),
        (CONFIG + "eta = 0,5", "a.toml", "line 8"),
        (CONFIG + "eta = nan", "a.toml", "--eta must"),
        (CONFIG + "eta = true", "a.toml", "--eta must"),
        (CONFIG + "eta = 2024-01-02", "a.toml", "--eta must"),
        (CONFIG + 'json = "no"', "a.toml", "--json must be true or false"),
        (CONFIG + 'plot = ["a.png"]', "a.toml", "--plot must be a path"),
        (CONFIG.replace("0.5, 1.5", "0.4, 1.5"), "a.toml", "symmetric"),
        ("", "a.toml", "MODEL is needed"),
        (b"\x89PNG\x00\xff", "a.toml", "not valid TOML"),
        ('{"setting": ', "a.json", "not valid JSON"),
        ("[1]", "a.json", "an object of options"),
        ('{"n": 10, "n": 20}', "a.json", "'n' twice"),
    ],
    ids=range(15),
)
def test_a_bad_config_gets_code_2_and_one_line(run, content, name, cause):
    result = run(content, "bound", name)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


@pytest.mark.parametrize("mode", ["predict", "recheck"])
def test_a_saved_use_of_a_certificate_never_runs_again_as_a_new_fit(run, tmp_path, mode):
    table, certificate = tmp_path / "t.csv", tmp_path / "model.json"
    table.write_text("x,y\n" + "".join(f"{k % 7},{int(k % 7 > 2)}\n" for k in range(60)))
    riskbounds.certify(table).save(certificate)
    first = run("", f"certify {table} --{mode} {certificate} --json").stdout
    assert run(first, "certify --json", "saved.json").stdout == first
    older = json.loads(first)
    del older["setting"][mode]
    refused = run(json.dumps(older), "certify", "saved.json")
    assert (refused.exit_code, f"--{mode}" in refused.stderr) == (2, True)
    assert run(json.dumps(older), f"certify --{mode} {certificate}", "saved.json").exit_code == 0
