import numpy as np
import pytest
from scipy import stats

from riskbounds import InputError, boost
from riskbounds.inference.boosting import finite_frank_wolfe
from riskbounds.plots import new_figure, plot_mixture, plot_rate


def bell(points):
    return 1e4 - np.sum(points**2, axis=1) / 2


def fitted(dim):
    return boost(bell, dim=dim, components=1, rng=0)


@pytest.fixture
def ax():
    return new_figure().subplots()


def test_curves_are_normalised_densities(ax):
    assert plot_mixture(fitted(1), bell, box=(-8, 8), ax=ax) is ax
    assert [line.get_label() for line in ax.lines] == ["target", "first atom", "mixture of 1"]
    for line in ax.lines:
        assert line.get_ydata() == pytest.approx(stats.norm.pdf(line.get_xdata()), abs=1e-6)


def test_contours_hold_their_shares(ax):
    plot_mixture(fitted(2), bell, ax=ax)
    assert len(ax.collections) == 3
    for contours in ax.collections:
        assert 2 * np.pi * contours.levels == pytest.approx([0.01, 0.1, 0.5], abs=0.005)


def test_what_cannot_be_drawn_is_refused(ax):
    with pytest.raises(InputError, match="one or two dimensions"):
        plot_mixture(fitted(3), bell, ax=ax)
    with pytest.raises(InputError, match="what `finite_frank_wolfe` returns"):
        plot_rate(fitted(1), ax=ax)


def test_the_error_is_drawn_under_the_rate(ax):
    run = finite_frank_wolfe([[3, 2], [2, 3]], [1, 1.2], iterations=5)
    rate, _, error = plot_rate(run, ax=ax).lines
    assert rate.get_ydata() == pytest.approx(run.rates[1:])
    assert error.get_ydata() == pytest.approx(run.errors[1:])


def test_a_missing_rate_is_explained(ax):
    plot_rate(finite_frank_wolfe(np.eye(2), [1, 2], iterations=5), ax=ax)
    assert "infinite curvature" in ax.get_legend().get_title().get_text()
