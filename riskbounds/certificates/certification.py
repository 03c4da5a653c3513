"""From a table to a certificate."""

from collections.abc import Sequence
from typing import Any

from riskbounds.certificates.certificate import Certificate
from riskbounds.certificates.diagnostics import Diagnostics
from riskbounds.certificates.fit_options import FitOptions
from riskbounds.certificates.predictors import PREDICTORS
from riskbounds.certificates.prior import learn_prior
from riskbounds.certificates.record import TargetColumn
from riskbounds.certificates.rows import CertifiedRows
from riskbounds.certificates.splitting import Split
from riskbounds.core.errors import InputError
from riskbounds.core.progress import working
from riskbounds.core.records import plain
from riskbounds.core.validation import Seed
from riskbounds.tables.dataset import dataset_of
from riskbounds.tables.sources import path_of


def certify(
    data: Any = None,
    y: Any = None,
    *,
    model: str = "linear",
    loss: str | None = None,
    tolerance: float | None = None,
    smoothing: float | None = None,
    kernel: str | None = None,
    inducing: int | None = None,
    prior_fraction: float | None = None,
    delta: float = 0.05,
    seed: int = 0,
    rng: Seed = None,
    target: str | int | None = None,
    positive: Any = None,
    missing: str | None = None,
    categorical: str | Sequence[str | int] | None = None,
    ignore: str | Sequence[str | int] | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    numeric: str | Sequence[str | int] | None = None,
    missing_values: str | Sequence[str | float] | None = None,
    predictor: str = "gibbs",
    basis: str | None = None,
    group: str | int | None = None,
    independent: str | None = None,
) -> Certificate:
    """Fit a model to a table, and bound its risk on new rows with probability 1 − `delta`.

    Choose the options before seeing a result: the best of J runs needs `delta`/J in each.

    Parameters
    ----------
    data : path, data frame or matrix
        Rows, or groups of rows, that are independent draws from one distribution.
    y : array, optional
        The target, if it is not a column of `data`.
    model : {"linear", "sparse-gp"}
        What is fitted.
    loss : {"zero-one", "miss", "log"}, optional
        By default zero-one for two classes, and otherwise miss.
    tolerance : float, optional
        The error that counts as a miss. By default half the target's standard deviation.
    smoothing : float, optional
        α in the log loss −log((1−α)p + α). By default 0.01.
    kernel : {"rbf", "matern12", "matern32", "matern52"}, optional
        The sparse GP's kernel. By default rbf.
    inducing : int, optional
        Its number of inducing points. By default 200.
    prior_fraction : float, optional
        The share of rows that make the prior or the point predictor: 0.25, up to 50,000 rows.
    delta : float
        The chance that the guarantee fails.
    seed : int
        The seed of the shuffle.
    rng : int or Generator, optional
        A source for `seed`.
    target, positive, missing, categorical, ignore, numeric : optional
        What the columns mean, as for `riskbounds.tables.read_dataset`.
    header, delimiter, decimal, sheet, missing_values : optional
        How the file is written, where that cannot be detected: see docs/tables.md.
    predictor : {"gibbs", "point"}
        A posterior with a PAC-Bayes bound, or one fixed model with a hold-out bound.
    basis : {"plain", "curves"}, optional
        Whether a linear model sums the inputs, or a smooth curve in each. By default plain, but
        curves for the point predictor of up to 300 inputs.
    group : str or int, optional
        The column that says whose each row is. The bound is then for a row of a new group.
    independent : {"all", "distinct"}, optional
        Which rows are independent draws, if you know. By default repeats are allowed for, and a
        table of repeated measures or a time series is refused.

    Returns
    -------
    Certificate
        The model with its `bound`, ready to predict, to be saved and to be rechecked.

    Examples
    --------
    >>> import numpy as np, riskbounds
    >>> inputs = np.random.default_rng(0).normal(size=(1000, 2))
    >>> certificate = riskbounds.certify(inputs, inputs.sum(axis=1) > 0, predictor="point")
    >>> certificate.bound < 0.05, certificate.predict([[1, 2]]).tolist()
    (True, [True])
    """
    method = FitOptions.of(
        model=model,
        loss=loss,
        tolerance=tolerance,
        smoothing=smoothing,
        kernel=kernel,
        inducing=inducing,
        prior_fraction=prior_fraction,
        delta=delta,
        seed=seed,
        rng=rng,
        predictor=predictor,
        basis=basis,
        independent=independent,
    )
    if y is not None and target is not None:
        raise InputError("Give the target as `y` or as the column `target`, not both.")
    reading: dict[str, Any] = {
        "target": target,
        "positive": positive,
        "missing": missing,
        "categorical": categorical,
        "ignore": ignore,
        "header": header,
        "delimiter": delimiter,
        "decimal": decimal,
        "sheet": sheet,
        "numeric": numeric,
        "missing_values": missing_values,
        "group": group,
    }
    dataset = dataset_of(data if y is None else (data, y), **reading)
    split, rule = Split.of(dataset, method), PREDICTORS[method.predictor]
    part = split.prior
    if dataset.group is not None:
        reading["group"] = part.inputs.names[dataset.group]
    with working("Learning from the prior's part"):
        prior = learn_prior(
            part, method, rows_to_certify=len(split.shares), prefer_curves=not rule.is_random
        )
    rows = CertifiedRows(prior, split)
    found = rule.best_guarantee(rows, method.delta)
    return Certificate(
        bound=found.bound,
        empirical_risk=found.empirical.risk,
        kl=found.kl,
        n=found.empirical.n,
        rows=len(dataset.target),
        delta=method.delta,
        converged=found.posterior.converged,
        context=Diagnostics.of(rows, method.delta),
        notes=part.notes,
        target=TargetColumn(part.target_name, part.target_place, part.classes),
        prior_deviation=found.posterior.prior_deviation,
        prior=prior,
        posterior=found.posterior.weights,
        notations=part.notations,
        setting=plain({"data": path_of(data), **method.to_dict(), **reading}),
    )
