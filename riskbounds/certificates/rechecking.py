"""Derive a saved certificate again, from the data and the saved weights alone."""

import math
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np

from riskbounds.certificates import wording
from riskbounds.certificates.diagnostics import Diagnostics
from riskbounds.certificates.fit_options import FitOptions
from riskbounds.certificates.migrations import SCHEMA
from riskbounds.certificates.prediction import new_rows
from riskbounds.certificates.predictors import Guarantee, PosteriorPredictor
from riskbounds.certificates.prior import LearnedPrior, learn_prior
from riskbounds.certificates.record import DERIVED, CertifiedModel
from riskbounds.certificates.results import Recheck
from riskbounds.certificates.rows import FIXED_ALLOWANCE, CertifiedRows
from riskbounds.certificates.splitting import Split
from riskbounds.core.errors import InputError
from riskbounds.core.records import plain
from riskbounds.tables.dataset import READING_OPTIONS, Dataset, dataset_of
from riskbounds.tables.faults import has_dropped
from riskbounds.tables.grid import name_key, unnamed
from riskbounds.tables.sources import path_of

_EARLIER = (
    "An earlier release made this certificate, and may have read or counted the rows otherwise."
)
_MANY_REPEATS = 0.25
# Relative and absolute differences that pass. Another machine rounds differently, and the
# optimisers that learn a prior magnify that.
_PRIOR_DRIFT, _FIGURE_DRIFT = (1e-4, 1e-6), (1e-7, FIXED_ALLOWANCE)


def recheck(certificate: CertifiedModel, source: Any, reading: dict[str, Any]) -> Recheck:
    """Read and split `source` as the certificate's setting says; `reading` overrides that."""
    options = (*READING_OPTIONS, "group")
    is_vouched = reading.pop("independent", None) == "all"
    reading = {name: certificate.setting.get(name) for name in options} | reading
    method, written = FitOptions.of(**certificate.setting), certificate.to_dict()
    is_earlier = written["schema"] != SCHEMA
    try:
        dataset = dataset_of(source, **reading)
        _check_size(dataset, certificate)
        split = Split.of(dataset, method)
        if is_earlier and not is_vouched:
            # That release took every row for a draw without looking, so look now.
            wary = Split.of(dataset, replace(method, independent=None))
            split = wary if wary.repeated.mean() > _MANY_REPEATS else split
    except InputError as error:
        if is_earlier:
            raise InputError(f"{error} {_EARLIER}") from error
        raise
    prefer_curves = not certificate.rule.is_random
    relearned = learn_prior(
        split.prior, method, rows_to_certify=len(split.shares), prefer_curves=prefer_curves
    )
    reproduced = _alike(_nameless(relearned), _nameless(certificate.prior), _PRIOR_DRIFT)
    rows = CertifiedRows(certificate.prior, split)
    found = _derived(certificate, rows)
    (risk, n), kl, bound = found.empirical, found.kl, found.bound
    follows = bound <= certificate.bound
    figures: dict[str, Any] = {"bound": bound, "empirical_risk": risk, "kl": kl, "n": n}
    figures |= {"rows": len(dataset.target), "delta": method.delta}
    figures |= {name: plain(getattr(certificate, name)) for name in DERIVED if name in written}
    figures |= Diagnostics.of(rows, certificate.delta).to_dict()
    stated = certificate.context.to_dict() | written
    if stated["spans"] is None:
        # Nor was an input then noticed that falls, or that has gaps.
        del figures["spans"]
        known = stated["ordered_inputs"] or ()
        figures["ordered_inputs"] = [name for name in figures["ordered_inputs"] if name in known]
    if is_earlier:
        figures = {name: value for name, value in figures.items() if stated[name] is not None}
        # That release compared rows as coded, and so took all unseen labels for one.
        figures.pop("duplicate_rows", None)
    differences = _other_names(dataset, certificate, is_earlier)
    differences += [
        name for name in figures if not _alike(figures[name], stated[name], _FIGURE_DRIFT)
    ]
    if _roles(relearned) != _roles(certificate.prior):
        differences.insert(0, "how the columns are read" + ", which has changed" * is_earlier)
    if has_dropped(dataset.inputs.notes) != has_dropped(certificate.notes):
        differences.append("the rows that were dropped")
    if not _is_read_alike(source, reading, dataset, certificate):
        differences.append("the values that `predict` reads")
    if method.tolerance and not math.isclose(method.tolerance, certificate.tolerance or 0):
        differences.append("tolerance")
    return Recheck(
        confirmed=follows and reproduced and not differences,
        bound_follows=follows,
        prior_reproduced=reproduced,
        claim=wording.claim(certificate),
        bound=bound,
        empirical_risk=risk,
        kl=kl,
        differences=tuple(dict.fromkeys(differences)),
        setting=plain({"data": path_of(source), **reading}),
    )


def _derived(certificate: CertifiedModel, rows: CertifiedRows) -> Guarantee:
    """What the rows show of the saved weights."""
    rule, (low, high) = certificate.rule, certificate.prior.loss.range
    (found,) = rule.risks(rows, certificate.posterior)
    # Both risks carry the allowance, half of which may go to the machines' differences.
    if 0 < found.risk - certificate.empirical_risk <= (high - low) * FIXED_ALLOWANCE / 2:
        found = found._replace(risk=max(certificate.empirical_risk, low))
    posterior = PosteriorPredictor(certificate.posterior, certificate.prior_deviation)
    return rule.guarantee(rows, posterior, found, certificate.delta)


def _check_size(dataset: Dataset, certificate: CertifiedModel) -> None:
    """Refuse another table. A certificate whose own notes deny its `rows` is instead at fault."""
    found = len(dataset.target), len(dataset.inputs.columns)
    saved = certificate.rows, len(certificate.prior.coding.columns)
    is_noted = any(note.startswith(f"{found[0]:,} rows of") for note in certificate.notes)
    if found[1] != saved[1] or (found[0] != saved[0] and not is_noted):
        raise InputError(
            "The certificate is for a table with {:,} rows and {:,} inputs, "
            "but this has {:,} and {:,}.".format(*saved, *found)
        )


def _other_names(dataset: Dataset, certificate: CertifiedModel, is_earlier: bool) -> list[str]:
    """Where the certificate names or reads a column otherwise than the table does."""
    coding, target, grid = certificate.prior.coding, certificate.target, dataset.inputs
    saved = [name_key(code.name) for code in coding.columns]
    label = dataset.target_column.notation.label
    both_named = coding.named and grid.named
    # A table without a header has only stand-ins for names, which contradict nothing.
    stand_ins = {"y", unnamed(target.place)}
    is_unnamed = (not coding.named and target.name in stand_ins) or (
        not grid.named and dataset.target_name in stand_ins
    )
    findings = {
        "the inputs' names": saved == list(map(name_key, grid.names))
        if both_named
        else coding.named or saved == [unnamed(_place(target.place, i)) for i in range(len(saved))],
        "the target's name": is_unnamed or name_key(target.name) == name_key(dataset.target_name),
        "the target's place": target.place == dataset.target_place,
        "the target's classes": [*map(label, target.classes)] == [*map(label, dataset.classes)],
        "the columns' notation": _same_notation(dataset, certificate, is_earlier),
    }
    return [name for name, holds in findings.items() if not holds]


def _place(target_place: int, index: int) -> int:
    """An input's place in the table."""
    return index + (index >= target_place)


def _same_notation(dataset: Dataset, certificate: CertifiedModel, is_earlier: bool) -> bool:
    """A file that was saved again may spell its numbers otherwise, but not in other units."""
    pairs = list(zip(dataset.notations, certificate.notations, strict=True))
    is_same_file = dataset.inputs.notes == certificate.notes[: len(dataset.inputs.notes)]
    if is_same_file and not is_earlier:
        rules = attrgetter(
            "decimal", "missing", "had_text", "has_synonyms", "subheading", "verbatim"
        )
        if any(
            rules(found) != rules(saved) for found, saved in pairs if saved.signs == found.signs
        ):
            return False
    units = ([set(filter(None, notation.units or ())) for notation in pair] for pair in pairs)
    return all(found == saved for found, saved in units if found and saved)


def _is_read_alike(
    source: Any, reading: dict[str, Any], dataset: Dataset, certificate: CertifiedModel
) -> bool:
    """Whether `predict` gives the model the inputs that were certified, unless it refuses them."""
    layout = {name: reading[name] for name in ("header", "delimiter", "sheet")}
    try:
        grid = new_rows(certificate, source, layout).inputs
    except InputError:
        return True
    _, here, there = np.intersect1d(
        dataset.inputs.row_numbers, grid.row_numbers, return_indices=True
    )
    columns = (certificate.prior.coding.columns, dataset.inputs.columns, grid.columns)
    return all(
        np.array_equal(code.apply(certified)[here], code.apply(new)[there])
        for code, certified, new in zip(*columns, strict=True)
        if code.width
    )


def _roles(prior: LearnedPrior) -> list[tuple[str, tuple[str, ...]]]:
    return [(code.role, code.levels) for code in prior.coding.columns]


def _nameless(prior: LearnedPrior) -> dict[str, Any]:
    stored: dict[str, Any] = prior.to_dict()
    return stored | {"coding": [code | {"name": ""} for code in stored["coding"]["columns"]]}


def _alike(first: Any, second: Any, drift: tuple[float, float]) -> bool:
    """Whether two JSON values agree, up to drift in their floats."""
    if isinstance(first, dict) and isinstance(second, dict):
        return all(_alike(first[key], second.get(key), drift) for key in first)
    if isinstance(first, list) and isinstance(second, list):
        pairs = zip(first, second, strict=False)
        return len(first) == len(second) and all(_alike(*pair, drift) for pair in pairs)
    if isinstance(first, float) and isinstance(second, int | float):
        return math.isclose(first, second, rel_tol=drift[0], abs_tol=drift[1])
    return bool(first == second)
