from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import riskbounds
from riskbounds.cli.main import cli
from riskbounds.plots import new_figure, pages, plot_bounds, plot_terms
from riskbounds.simulation.verdicts import Risks


@pytest.fixture
def ax():
    return new_figure((3.25, 2.6)).subplots()


def lines_of(ax):
    return {line.get_label(): line for line in ax.lines}


def legend_of(holder):
    legend = holder.get_legend() if hasattr(holder, "get_legend") else holder.legends[0]
    return [text.get_text() for text in legend.texts]


def test_one_option_runs_across_and_its_best_value_is_named(ax):
    etas = [10, 0.001, 0.01, 1]
    sweep = riskbounds.bound("logistic", n=10**4, sweep={"eta": etas})
    values = {eta: riskbounds.bound("logistic", n=10**4, eta=eta)["sharp"][0].value for eta in etas}
    plot_bounds(sweep, ax=ax)
    np.testing.assert_array_equal(lines_of(ax)["sharp"].get_xydata(), sorted(values.items()))
    assert f"sharp, least at {min(values, key=values.get)}" in legend_of(ax)
    total = plot_terms(sweep, "sharp", ax=new_figure().subplots()).lines[0]
    np.testing.assert_array_equal(total.get_xydata(), sorted(values.items()))


def test_many_sizes_give_a_panel_or_a_curve_for_each_value(ax):
    sweep = riskbounds.bound("logistic", n="1e2:1e5:4", sweep={"dim": [5, 50]})
    wanted = [[bound.value for bound in point.result["sharp"]] for point in sweep.points]
    panels = pages.bounds_page(sweep).axes
    assert [panel.get_title("left") for panel in panels] == ["$M$ = 5", "$M$ = 50"]
    assert [list(lines_of(panel)["sharp"].get_ydata()) for panel in panels] == wanted
    curves = plot_bounds(sweep, ax=ax, names="sharp").lines
    assert [list(line.get_ydata()) for line in curves] == wanted


def test_two_long_sweeps_give_a_map_with_its_least_cell_marked(ax):
    grid = {"eta": np.geomspace(0.001, 10, 8), "mean_norm": range(7)}
    sweep = riskbounds.bound("logistic", n=1000, sweep=grid)
    (mesh,) = plot_bounds(sweep, ax=ax, names="sharp").collections
    wanted = np.reshape([point.result["sharp"][0].value for point in sweep.points], (8, 7))
    np.testing.assert_array_equal(mesh.get_array(), wanted.T)
    best = next(each.values for each in sweep.best if each.name == "sharp")
    assert lines_of(ax)["least"].get_xydata().tolist() == [[best["eta"], best["mean_norm"]]]


def test_least_sample_sizes_are_drawn_with_their_slope(ax):
    sweep = riskbounds.samples("logistic", excess=0.1, bounds=["m=dim/n"], sweep={"dim": [2, 20]})
    plot_bounds(sweep, ax=ax)
    assert lines_of(ax)["m (your claim)"].get_ydata() == pytest.approx([20, 200], abs=1)
    assert any(text.startswith("m (your claim), slope") for text in legend_of(ax))


def test_a_check_shows_violations_quantiles_and_the_prediction_as_no_bound(ax):
    bounds = ["low=0.01/n", "likely=50/n; confidence=0.9"]
    report = riskbounds.check(
        "logistic", smoothing=0, dim=2, n=[300, 3000], replicates=40, jobs=1, bounds=bounds
    )
    fits = [replace(fit, predicted=Risks(2 / fit.n, 1 / fit.n)) for fit in report.measured]
    lines = lines_of(plot_bounds(replace(report, measured=fits), ax=ax))
    assert lines["violated"].get_ydata() == pytest.approx([0.01 / 300, 0.01 / 3000])
    quantiles = [bound.excess for bound in report["likely"]]
    assert list(lines["measured 0.9 quantile"].get_ydata()) == quantiles
    assert list(lines["first-order prediction"].get_ydata()) == [2 / 300, 2 / 3000]


@pytest.mark.parametrize(
    "line",
    [
        "samples logistic --excess 0.1",
        "bound logistic --n 10 --sweep prior-mean=-1,0,1 --plot-terms t.svg",
        "bound logistic --sweep n=10,100 --sweep eta=1",
        "bound ctm --algorithm 2D --n 10:100:7 --sweep eta=1:9:7",
    ],
)
def test_any_sweep_can_be_drawn(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(cli, [*line.split(), "--plot", "p.svg"])
    assert (result.exit_code, result.stderr) == (0, "")
    assert (tmp_path / "p.svg").stat().st_size


def test_an_attacks_bracket_is_shaded_beside_the_typical_case(ax, tmp_path, compiled):
    report = riskbounds.attack("logistic", smoothing=0, dim=1, n=[30, 10], effort=0.01, jobs=1)
    brackets = sorted(report.brackets, key=lambda bracket: bracket.n)
    band = plot_bounds(report, ax=ax).collections[0]
    corners = {(each.n, end) for each in brackets for end in (each.lower, each.upper)}
    assert set(map(tuple, band.get_paths()[0].vertices)) == corners
    assert list(ax.containers[0].lines[0].get_ydata()) == [b.typical.value for b in brackets]
    report.save(tmp_path / "attack.tex")
    assert "worst-case" in compiled((tmp_path / "attack.tex").read_text())
