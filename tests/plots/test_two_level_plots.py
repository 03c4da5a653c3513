import numpy as np
import pytest

from riskbounds import InputError
from riskbounds.inference import Prediction, fit_topics_sgd
from riskbounds.plots import new_figure, plot_bands, plot_training

PROBLEM = {"topics": [[0.8, 0.2], [0.3, 0.7]], "counts": [4, 1], "steps": 9, "rng": 0}


@pytest.fixture
def ax():
    return new_figure().subplots()


def test_bands_lie_two_deviations_from_the_mean_in_the_order_of_x(ax):
    prediction = Prediction(np.array([1.0, 5.0]), np.zeros(2), target_variance=np.array([4.0, 9.0]))
    assert plot_bands([1, 0], {"$fit$": prediction}, data=([0], [3]), ax=ax) is ax
    assert [line.get_ydata().tolist() for line in ax.lines] == [[5, 1], [-1, -3], [11, 5]]
    assert [text.get_text() for text in ax.get_legend().texts] == [r"\$fit\$", "data"]
    with pytest.raises(InputError, match="one number for each predicted point"):
        plot_bands(np.eye(2), {"fit": prediction}, ax=ax)


def test_classification_is_drawn_as_a_probability(ax):
    prediction = Prediction(np.zeros(2), np.ones(2), probability=np.array([0.2, 0.9]))
    (line,) = plot_bands([0, 1], {"fit": prediction}, ax=ax).lines
    assert line.get_ydata().tolist() == [0.2, 0.9]


def test_training_curves_show_the_loss_asked_for_and_name_each_algorithm_once(ax):
    fits = [fit_topics_sgd(algorithm=a, held_out=[1, 2], **PROBLEM) for a in ("2A", "2D", "2D")]
    plot_training(fits, loss="2Gib", ax=ax)
    assert list(ax.lines[1].get_ydata()) == [losses.gibbs for losses in fits[1].curve.held_out]
    assert [text.get_text() for text in ax.get_legend().texts] == ["2A", "2D"]


def test_without_held_out_words_only_the_objective_can_be_drawn(ax):
    fit = fit_topics_sgd(**PROBLEM)
    assert plot_training([fit], ax=ax).lines[0].get_ydata()[-1] == fit.objective
    with pytest.raises(InputError, match="`held_out`"):
        plot_training([fit], loss="2Bay", ax=ax)
