"""Figures that can go straight into a paper's column."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

import riskbounds
from riskbounds.plots import new_figure, pages, plot_bounds, save_figure

COLUMN = (3.25, 2.4)


@pytest.fixture(scope="module")
def checked():
    return riskbounds.check("logistic", n="1e2:1e4", dim=2, replicates=4, jobs=1)


def with_powers(powers):
    """A report whose bounds are powers of n, under any names."""
    report = riskbounds.bound("logistic", n="1e2:1e6:9")
    made_up = [
        replace(value, name=name, value=value.n**power, terms={"own term": value.n**power})
        for value in report["sharp"]
        for name, power in powers.items()
    ]
    return replace(report, bounds=tuple(made_up))


def drawn(report, **options):
    return plot_bounds(report, ax=new_figure(COLUMN).subplots(), **options)


def test_at_a_columns_width_the_axes_keep_the_room_and_the_legend_hides_nothing(checked):
    ax = drawn(checked)
    ax.figure.draw_without_rendering()
    assert ax.get_position().width > 0.75
    assert ax.get_position().height > 0.65
    legend = ax.get_legend().get_window_extent()
    assert all(ax.bbox.contains(*corner) for corner in legend.corners())
    for line in ax.lines:
        assert not legend.count_contains(ax.transData.transform(line.get_xydata()))


@pytest.mark.parametrize("page", [pages.bounds_page, pages.terms_page])
def test_a_page_is_a_column_wide_and_holds_all_of_its_text(checked, page):
    figure = page(checked, "all")
    figure.draw_without_rendering()
    box = figure.get_tightbbox()
    assert figure.get_figwidth() == 3.25
    assert 0 <= box.x0 < box.x1 <= 3.25
    assert 0 <= box.y0 < box.y1 <= figure.get_figheight()


def test_fonts_are_truetype_however_a_figure_is_saved(checked, tmp_path):
    drawn(checked).figure.savefig(tmp_path / "ours.pdf")
    save_figure(plot_bounds(checked, ax=Figure().subplots()).figure, tmp_path / "theirs.pdf")
    for path in tmp_path.iterdir():
        assert b"/FontFile2" in path.read_bytes()
        assert b"/Type3" not in path.read_bytes()


def test_the_legend_gives_each_curves_slope():
    ax = drawn(with_powers({"a": -0.5, "b": -1.0, "c": -1e-9}), names="all")
    texts = [text.get_text() for text in ax.get_legend().texts]
    assert texts[:3] == ["a, slope −0.50", "b, slope −1.00", "c, slope 0.00"]


def test_bounds_of_any_name_differ_in_grey_and_known_ones_keep_their_colours(tmp_path):
    names = ["_$x^$", *(f"mine {k}" for k in range(8)), "sharp", "uniform", "local", "paper"]
    report = with_powers(dict(zip(names, np.linspace(-0.2, -1, 13), strict=True)))
    ax = drawn(report, names="all")
    assert len({(line.get_linestyle(), line.get_marker()) for line in ax.lines}) == 13
    assert sum("slope" in text.get_text() for text in ax.get_legend().texts) == 13
    colours = {line.get_label(): line.get_color() for line in ax.lines}
    assert (colours["sharp"], colours["paper"]) == ("#0072B2", "#D55E00")
    for page in (pages.bounds_page, pages.terms_page):
        save_figure(page(with_powers({names[0]: -1})), tmp_path / "page.svg")


def test_by_default_only_the_papers_bounds_and_the_best_are_drawn():
    report = with_powers({"paper": -0.1, "middling": -0.5, "best": -1})
    assert [line.get_label() for line in drawn(report).lines] == ["paper", "best"]
    with pytest.raises(riskbounds.InputError, match="middling"):
        drawn(report, names=["absent"])


def test_a_swept_dim_is_called_m_only_where_it_is_the_dimension_of_w():
    for model, label in {"logistic": "dim $M$", "softmax": "dim"}.items():
        figure = pages.bounds_page(riskbounds.bound(model, n=100, sweep={"dim": [1, 2]}))
        assert figure.axes[0].get_xlabel() == label
