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
            "check logistic --smoothing 0 --n 50 --replicates 20 --sweep dim=1,6 --bound c=0.1/n",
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


def test_a_range_of_too_many_points_names_the_limit():
    with pytest.raises(riskbounds.InputError, match="10,001, past the limit of 10,000"):
        riskbounds.bound("logistic", n=10, sweep="eta=0.1:10:10001")


@pytest.mark.parametrize(
    "options",
    [
        {"n": 10, "sweep": "eta=0.1:10:10000", "replicates": 10**7},
        {"n": 10, "sweep": {"replicates": [2, 10**7]}},
        {"sweep": {"n": [10, 20]}, "replicates": 6 * 10**6},
    ],
)
def test_the_limit_on_fits_is_for_the_whole_sweep(options):
    with pytest.raises(riskbounds.InputError, match=r"points in `sweep` is .* past the limit"):
        riskbounds.check("logistic", **options)


def test_a_condition_that_varies_along_a_sweep_is_noted_once():
    swept = riskbounds.bound("gaussian", smoothing=0, n=100, sweep="target_rms=1:9:9")
    (note,) = (each for each in swept.brief()[0].notes if "leave-one-out" in each)
    assert "`target_rms` 1. (For target_rms = 1; other points differ.)" in note
