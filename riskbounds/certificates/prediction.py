"""Predict the targets of new rows, and measure the error on those that have one."""

from typing import Any

import numpy as np

from riskbounds.certificates.coverage import input_faults, objections, watched_columns
from riskbounds.certificates.record import CertifiedModel
from riskbounds.certificates.results import Predictions
from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.progress import working
from riskbounds.core.records import plain
from riskbounds.core.text import quoted
from riskbounds.core.validation import Array
from riskbounds.tables.cells import folded, is_placeholder
from riskbounds.tables.coding import ColumnCode
from riskbounds.tables.faults import MISSING_RULES, describe_faults
from riskbounds.tables.grid import Column, Grid
from riskbounds.tables.new_rows import NewRows, read_new_rows
from riskbounds.tables.sources import path_of


def predictions(
    certificate: CertifiedModel, source: Any, missing: str | None, reading: dict[str, Any]
) -> Predictions:
    """Read `source` as the certified table was read, and apply the model."""
    prior, weights, target = certificate.prior, certificate.posterior, certificate.target
    scaling, loss = prior.target_scaling, prior.loss
    missing = missing or certificate.setting.get("missing")
    new = new_rows(certificate, source, reading)
    notes = [*new.warnings, *_imputed(certificate, new.inputs, missing)]
    truth = _truth(certificate, new, notes)
    score, variance = np.empty((2, len(new.inputs)))
    with working("Predicting"):
        for rows in prior.blocks(len(new.inputs)):
            features = prior.features_of(new.inputs.take(rows))
            score[rows] = features @ weights.mean
            variance[rows] = features**2 @ weights.deviation**2
    mean, known = scaling.restore(score), ~np.isnan(truth)
    losses = np.full(len(truth), np.nan)
    losses[known] = loss.bayes(scaling(mean[known]), variance[known], scaling(truth[known]))
    uncovered = objections(certificate, new, losses)
    predictive = loss.predictive(score, variance, float(scaling.unit))
    return Predictions(
        new.inputs.row_numbers,
        target.values(mean),
        mean,
        scaling.unit * np.sqrt(variance),
        probability=predictive.get("probability"),
        density_deviation=predictive.get("density_deviation"),
        labelled=int(known.sum()),
        error=float(losses[known].mean()) if known.any() else None,
        loss=loss.name,
        bound=None if uncovered else certificate.bayes_bound,
        notes=(*uncovered, *notes),
        setting=plain({"data": path_of(source), "missing": missing, **reading}),
    )


def new_rows(certificate: CertifiedModel, source: Any, reading: dict[str, Any]) -> NewRows:
    """The rows of `source`, read by what the certificate stores."""
    target, coding = certificate.target, certificate.prior.coding
    code = ColumnCode(
        target.name, "category" if target.classes else "number", 0, _levels(certificate)
    )
    notations, watched = certificate.notations, watched_columns(certificate)
    return read_new_rows(source, coding, code, target.place, notations, watched, **reading)


def _levels(certificate: CertifiedModel) -> tuple[str, ...]:
    """The target's classes, as its notation reads them."""
    verbatim = certificate.notations[-1].verbatim
    return tuple(name if name in verbatim else folded(name) for name in certificate.target.classes)


def _imputed(certificate: CertifiedModel, grid: Grid, missing: str | None) -> list[str]:
    """Refuse missing inputs, or else say that they were imputed."""
    missing = validation.choice("missing", missing or "error", MISSING_RULES)
    if not (description := describe_faults(grid, input_faults(certificate, grid))):
        return []
    if missing != "impute":
        raise InputError(f"{description}: set `missing` to impute to predict for such rows.")
    return [f"{description}: such a number becomes the certified median, and such a label none."]


def _truth(certificate: CertifiedModel, new: NewRows, notes: list[str]) -> Array:
    """Each row's target, as a number or as ±1, or NaN if it has none. Adds to the notes."""
    if new.target is None:
        return np.full(len(new.inputs), np.nan)
    column: Column = new.target
    truth = column.numbers.copy()
    given = column.is_word & ~column.where(lambda word: is_placeholder(folded(word)))
    if certificate.is_one_against_rest:
        truth[given] = -1
    for label, sign in zip(_levels(certificate), (-1, 1), strict=False):
        truth[column.where(label.__eq__)] = sign
    if (strange := given & np.isnan(truth)).any() and column.codes is not None:
        row = int(strange.argmax())
        cell = quoted(column.spellings[column.codes[row]])
        found = (
            f"Row {new.inputs.row_numbers[row]} holds {cell} "
            f"where the target {quoted(column.name)} stands, which is no value of it"
        )
        if new.target_by_position:
            raise InputError(f"{found}: give the inputs alone, or the certified table's header.")
        notes.append(f"{found}. The error leaves out such rows: {strange.sum():,}.")
    return truth
