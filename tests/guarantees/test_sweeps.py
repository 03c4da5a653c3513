import json

import pytest
from click.testing import CliRunner

import riskbounds
from riskbounds import InputError
from riskbounds.cli.main import cli


def test_a_sweep_is_the_command_at_each_point_and_names_the_best():
    etas = [0.001, 0.01, 1.0]
    sweep = riskbounds.bound("logistic", n=10_000, sweep={"eta": etas, "dim": [5, 50]})
    assert [point.values for point in sweep.points] == [
        {"eta": e, "dim": d} for e in etas for d in (5, 50)
    ]
    for point in sweep.points:
        assert (
            point.result.to_dict()
            == riskbounds.bound("logistic", n=10_000, **point.values).to_dict()
        )
    (best,) = (each for each in sweep.best if each.name == "sharp")
    assert best.values == {"eta": 0.01, "dim": 5}
    assert best.value == min(point.result["sharp"][0].value for point in sweep.points)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("eta=0.01:1:3", [0.01, 0.1, 1]),
        ("smoothing=0:0.5:3", [0, 0.25, 0.5]),
        ("dim=1:4:9", [1, 2, 3, 4]),
        ("mean-norm=1,2:8:3", [1, 2, 4, 8]),
        ("lambda=3,5", [3, 5]),
    ],
)
def test_values_are_typed_as_lists_and_ranges(text, values):
    sweep = riskbounds.bound("square" if "smoothing" not in text else "logistic", n=10, sweep=text)
    assert list(sweep.setting["sweep"].values()) == [values]


@pytest.mark.parametrize(
    ("sweep", "cause"),
    [
        ("eta", "NAME="),
        ("eta=3:1", "LOW < HIGH"),
        ("eta=a,b", "numbers"),
        ({"eta": []}, "numbers"),
        ("etta=1,2", "did you mean `eta`"),
        ("topics=3,4", "no effect"),
        ("eta=1,-1", "`eta` must be"),
        (["eta=1,2", "eta=3"], "two different"),
        (["eta=1", "dim=1", "mean_norm=1"], "two different"),
    ],
)
def test_a_bad_sweep_is_named(sweep, cause):
    with pytest.raises(InputError, match=cause):
        riskbounds.bound("logistic", n=10, sweep=sweep)


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("bound logistic --n 10,100 --sweep dim=1,3", 0),
        ("samples square --excess 0.1 --sweep eta=0.5,1", 0),
        (
            "check logistic --smoothing 0 --n 50 --jobs 1 --sweep dim=1,6 --bound mine=0.5/n",
            1,
        ),
    ],
)
def test_a_sweep_is_saved_loaded_and_run_again(tmp_path, line, code):
    path = tmp_path / "sweep.json"
    result = CliRunner().invoke(cli, [*line.split(), "--output", str(path)])
    assert result.exit_code == code
    assert "is least at" in result.stdout
    stored = json.loads(path.read_text("utf-8"))
    assert riskbounds.load(path).to_dict() == stored
    again = CliRunner().invoke(cli, [line.split()[0], "--config", str(path), "--json"])
    assert json.loads(again.stdout)["points"] == stored["points"]
