"""From a table to a certificate."""

from collections.abc import Sequence
from typing import Any

from riskbounds.certificates.certificate import Certificate
from riskbounds.certificates.context import Context
from riskbounds.certificates.guarantee import best_guarantee
from riskbounds.certificates.method import Method
from riskbounds.certificates.prediction import Target
from riskbounds.certificates.prior import Split, learn_prior
from riskbounds.certificates.rows import CertifiedRows
from riskbounds.core.errors import InputError
from riskbounds.core.records import plain
from riskbounds.core.validation import Seed
from riskbounds.tables.dataset import read_dataset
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
) -> Certificate:
    """Fit a model to a table, and bound its risk on new rows with probability 1 − `delta`.

    `data` is a path, a DataFrame or a matrix. The target is `y`, or the column `target`, or else
    the last column. The options are those of `riskbounds certify --help`; `rng` can set `seed`.
    Choose them before seeing a result: the best of J runs needs `delta`/J in each.
    """
    method = Method.of(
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
    }
    split = Split.of(read_dataset(data if y is None else (data, y), **reading), method)
    part, n = split.prior, len(split.certified.target)
    prior = learn_prior(part, method, rows_to_certify=n)
    rows = CertifiedRows(prior, split.certified)
    found = best_guarantee(rows, method.delta)
    return Certificate(
        bound=found.bound,
        empirical_risk=found.empirical_risk,
        kl=found.kl,
        n=n,
        rows=n + len(part.target),
        delta=method.delta,
        converged=found.converged,
        context=Context.of(split, rows, method.delta),
        notes=part.notes,
        target=Target(part.target_name, part.target_place, part.classes),
        prior_deviation=found.prior_deviation,
        prior=prior,
        posterior=found.posterior,
        setting=plain({"data": path_of(data), **method.to_dict(), **reading}),
    )
