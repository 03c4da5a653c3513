"""A sparse GP's predictive bands, and the training curves of SGD on a topic model."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.inference.held_out import LOSS_NAMES
from riskbounds.inference.sparse_gp import Prediction
from riskbounds.inference.topic_sgd import TopicSGDFit
from riskbounds.plots import style
from riskbounds.plots.legends import add_legend
from riskbounds.theory.criteria import Criterion

# Dashes repeat what colour says, for readers without it.
_LOOKS = list(zip(style.COLOURS, itertools.cycle(("-", "--", ":", "-."))))
_DEVIATIONS = 2


def plot_bands(
    inputs: Any,
    predictions: Mapping[str, Prediction],
    *,
    data: tuple[Any, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw sparse GPs' predictions along a line.

    `predictions` maps each name in the legend to a `Prediction` at `inputs`, and `data` is a pair
    (x, y) to draw beneath. Regression shows the mean of y with two standard deviations either side,
    and classification the probability of the label 1.

    Examples
    --------
    >>> import numpy as np
    >>> from riskbounds import inference, plots
    >>> x = np.linspace(0, 3, 10)
    >>> guess = inference.Prediction(np.sin(x), np.zeros(10), target_variance=np.full(10, 0.1))
    >>> ax = plots.plot_bands(x, {"sine": guess}, data=(x, np.sin(x)))
    """
    inputs = validation.array("inputs", inputs, ndim=(1, 2))
    if any(len(each.mean) != inputs.size for each in predictions.values()):
        raise InputError(
            f"`inputs` must hold one number for each predicted point, got shape {inputs.shape}."
        )
    ax, order = style.prepared(ax), np.argsort(inputs.ravel())
    line = inputs.ravel()[order]
    for (name, prediction), (colour, dashes) in zip(predictions.items(), itertools.cycle(_LOOKS)):
        look: dict[str, Any] = {"color": colour, "linestyle": dashes}
        centre = prediction.mean if prediction.probability is None else prediction.probability
        ax.plot(line, centre[order], label=style.literal(name), linewidth=2, **look)
        if prediction.target_variance is None:
            ax.set_ylabel("probability of the label 1")
            continue
        reach = _DEVIATIONS * np.sqrt(prediction.target_variance)
        edges = np.array([centre - reach, centre + reach])[:, order]
        ax.fill_between(line, *edges, color=colour, alpha=0.08, linewidth=0)
        ax.plot(line, edges.T, linewidth=0.9, **look)
        ax.set_ylabel(f"y: mean ± {_DEVIATIONS} standard deviations")
    if data is not None:
        ax.scatter(*data, s=7, color="0.25", linewidths=0, label="data")
    ax.set_xlabel("x")
    add_legend(ax)
    return ax


def plot_training(
    fits: Iterable[TopicSGDFit], *, loss: str = "objective", ax: Axes | None = None
) -> Axes:
    """Draw the training curves of SGD on a topic model.

    `fits` are results of `fit_topics_sgd`, and those of one algorithm share a colour. `loss` is
    "objective", or a loss on the held-out words: "2A", "2Gib" or "2Bay".

    Examples
    --------
    >>> from riskbounds import inference, plots
    >>> topics = [[0.8, 0.2], [0.3, 0.7]]
    >>> fit = inference.fit_topics_sgd(topics=topics, counts=[4, 1], steps=10, rng=0)
    >>> ax = plots.plot_training([fit])
    """
    loss = validation.choice("loss", loss, ("objective", *LOSS_NAMES))
    fits, held_out = list(fits), loss != "objective"
    if held_out and not all(fit.curve.held_out for fit in fits):
        raise InputError(f"To draw the loss {loss}, give `fit_topics_sgd` some `held_out` words.")
    ax, labelled = style.prepared(ax), set()
    for fit in fits:
        curve, (colour, dashes) = fit.curve, _LOOKS[list(Criterion).index(Criterion(fit.algorithm))]
        values = [losses[loss] for losses in curve.held_out] if held_out else curve.objective
        label = None if fit.algorithm in labelled else fit.algorithm
        ax.plot(curve.steps, values, color=colour, linestyle=dashes, label=label)
        labelled.add(fit.algorithm)
    ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    ax.set_xlim(left=0)
    ax.set(xlabel="SGD steps", ylabel=f"held-out {loss} loss" if held_out else "objective")
    add_legend(ax, title="algorithm")
    return ax
