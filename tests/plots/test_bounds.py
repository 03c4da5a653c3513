import numpy as np
import pytest

import riskbounds
from riskbounds.plots import new_figure, plot_bounds, plot_terms, save_figure


def lines_of(ax):
    return {line.get_label(): line for line in ax.get_lines()}


@pytest.fixture
def ax():
    return new_figure().subplots()


def test_each_bound_is_a_curve_under_the_vacuous_region(ax):
    report = riskbounds.bound("logistic", n=[1000, 10, 100])
    assert plot_bounds(report, ax=ax) is ax
    by_size = sorted((bound.n, bound.value) for bound in report["sharp"])
    np.testing.assert_allclose(lines_of(ax)["sharp"].get_xydata(), by_size)
    assert "stability" not in lines_of(ax)
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    assert ax.patches[0].get_y() == pytest.approx(np.log(100))


def test_the_terms_add_up_to_the_total(ax):
    lines = lines_of(plot_terms(riskbounds.bound("ctm", n="1e3:1e6"), "sharp", ax=ax))
    total = lines.pop("total").get_ydata()
    np.testing.assert_allclose(np.nansum([line.get_ydata() for line in lines.values()], 0), total)


def test_measurements_have_error_bars_and_a_negative_one_is_marked(ax):
    report = riskbounds.check("ctm", topics=3, algorithm="2A", n=300, replicates=4, jobs=1)
    plot_bounds(report, ax=ax)
    gibbs = report.measured[0].gibbs
    ends = ax.containers[0].lines[2][0].get_segments()[0][:, 1]
    np.testing.assert_allclose(ends, gibbs.value + np.array([-2, 2]) * gibbs.stderr)
    assert report.measured[0].bayes.value < 0
    assert "measured below 0" in lines_of(ax)


def test_a_picture_says_when_no_bound_applies(ax):
    plot_bounds(riskbounds.bound("gaussian", n=100, smoothing=0), ax=ax)
    assert [text.get_text() for text in ax.texts] == ["No bound applies."]


def test_a_file_name_is_not_read_as_mathematics(ax, tmp_path):
    file = tmp_path / "$x^$ [red].csv"
    file.write_text("".join(f"{k % 7},{k % 3},{k % 2}\n" for k in range(30)))
    plot_bounds(riskbounds.check("logistic", data=file, n=10, replicates=2), ax=ax)
    save_figure(ax.figure, tmp_path / "out.svg")
    assert "x^" in (tmp_path / "out.svg").read_text()


def test_other_results_are_refused(ax):
    with pytest.raises(riskbounds.InputError, match="bound or check"):
        plot_bounds(riskbounds.samples("logistic", excess=0.1), ax=ax)


def test_a_second_fit_is_named_after_its_bound(ax):
    plot_bounds(riskbounds.check("square", n=20_000, dim=2, replicates=2, jobs=1), ax=ax)
    labels = set(ax.get_legend_handles_labels()[1])
    assert {"measured Gibbs (± 2 s.e.)", "measured Gibbs (paper's own fit)"} < labels


def test_a_term_that_is_zero_is_not_drawn(ax):
    report = riskbounds.bound("logistic", n=3, eta=0.1)
    assert report["sharp"][0].constants["lambda"] == pytest.approx(0.3)
    assert "complexity" not in lines_of(plot_terms(report, "sharp", ax=ax))
