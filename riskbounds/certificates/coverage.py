"""Whether a certificate's bound is about the new rows at hand.

It is if they can be seen to be such rows as the claim names, they weigh as the claim weighs them,
and nothing shows that they come from another distribution.
"""

import math

import numpy as np

from riskbounds.certificates.kl import kl_inverse
from riskbounds.certificates.record import CertifiedModel
from riskbounds.certificates.splitting import group_numbers
from riskbounds.core.text import quoted
from riskbounds.core.validation import Array
from riskbounds.report.rounding import rounded_up
from riskbounds.tables.cells import folded, is_placeholder
from riskbounds.tables.faults import faulty_cells, has_dropped
from riskbounds.tables.grid import Column, Grid, listed
from riskbounds.tables.new_rows import NewRows

_FAR_DEVIATIONS, _FEW_ROWS, _RARE = 5, 10, 1e-3


def objections(certificate: CertifiedModel, new: NewRows, losses: Array) -> list[str]:
    """Each reason why the bound is not for these rows. A row without a target has the loss NaN."""
    outside = [*_incomplete(certificate, new), *_beyond_span(certificate, new.inputs)]
    shifted = _far_inputs(certificate, new.inputs)
    is_labelled = ~np.isnan(losses)
    if has_dropped(certificate.notes, "the target") and not is_labelled.all():
        outside.append("The guarantee is only for rows whose target is known, and some lack it.")
    counted = np.flatnonzero(is_labelled if is_labelled.any() else ~is_labelled)
    if (draws := _draw_of(certificate, new, counted)) is None:
        unknown = (
            f"The bound counts each {quoted(certificate.group)} once, but not all rows name one."
        )
        return [*outside, unknown, *shifted]
    sizes = np.bincount(draws)
    draw_losses = np.bincount(draws, losses[counted]) / sizes
    doubts = [*(outside or _excess(certificate, draw_losses)), *shifted]
    if sizes.min() == sizes.max():
        return doubts
    uneven = f"The bound counts each {quoted(certificate.group)} once, but some have more rows."
    if is_labelled.any() and not doubts:
        uneven += (
            f" Counted so, the {certificate.prior.loss.figure} is {draw_losses.mean():.4g}, and "
            f"the bound on its expectation is {rounded_up(certificate.bayes_bound, 4)}."
        )
    return [*doubts, uneven]


def watched_columns(certificate: CertifiedModel) -> list[int]:
    """The places of the columns that are no inputs, but on which the claim depends."""
    # A gap in any column that was not ignored kept its row out of the certified ones.
    has_selected = certificate.missing_rule == "drop" and has_dropped(certificate.notes)
    return [
        place
        for place, code in enumerate(certificate.prior.coding.columns)
        if code.name == certificate.group or (has_selected and code.role in ("id", "constant"))
    ]


def input_faults(certificate: CertifiedModel, grid: Grid) -> dict[int, Array]:
    """Where each input has no value."""
    codes = certificate.prior.coding.columns
    return {
        place: faulty_cells(column, numeric=code.role == "number")
        for place, (code, column) in enumerate(zip(codes, grid.columns, strict=True))
        if code.width
    }


def _incomplete(certificate: CertifiedModel, new: NewRows) -> list[str]:
    if certificate.missing_rule == "impute":
        return []
    codes = certificate.prior.coding.columns
    lacking = [at for at, mask in input_faults(certificate, new.inputs).items() if mask.any()]
    lacking += [
        place
        for place in watched_columns(certificate)
        if codes[place].role != "ignored"
        and (place not in new.watched or _has_gaps(new.watched[place]))
    ]
    names = listed([codes[place].name for place in lacking], 3)
    return [f"The guarantee is only for complete rows, and some lack {names}."] * bool(lacking)


def _has_gaps(column: Column) -> bool:
    """Whether an unused column has a faulty cell. Its kind was not saved, so doubt counts too."""
    faults = faulty_cells(column, numeric=column.is_numeric or column.notation.had_text)
    return bool((faults | column.where(lambda word: is_placeholder(folded(word)))).any())


def _beyond_span(certificate: CertifiedModel, grid: Grid) -> list[str]:
    ordered, spans = certificate.context.ordered_inputs or (), certificate.context.spans
    if spans is None:
        return [
            f"The guarantee is only for the certified span of {listed(ordered, 2)}, which this "
            "certificate does not give: certify again."
        ] * bool(ordered)
    codes = certificate.prior.coding.columns
    columns = {code.name: column for code, column in zip(codes, grid.columns, strict=True)}
    return [
        f"Rows beyond the certified span of {quoted(name)}, {low!r} to {high!r}: {count:,}."
        for name, (low, high) in zip(ordered, spans, strict=True)
        if (count := np.sum((columns[name].numbers < low) | (columns[name].numbers > high)))
    ]


def _draw_of(certificate: CertifiedModel, new: NewRows, rows: Array) -> Array | None:
    """The number of each row's draw, or None if the rows do not show their groups."""
    if certificate.group is None or len(rows) == 1:
        return np.arange(len(rows))
    codes = certificate.prior.coding.columns
    groups = [each.take(rows) for at, each in new.watched.items() if codes[at].role == "ignored"]
    return group_numbers(groups[0]) if len(groups) == 1 and not groups[0].is_missing.any() else None


def _far_inputs(certificate: CertifiedModel, grid: Grid) -> list[str]:
    """A change of unit may show in nothing but the size of the numbers."""
    coding, scaling = certificate.prior.coding, certificate.prior.features.scaling
    if len(grid) < _FEW_ROWS:
        return []
    screened = grid.take(slice(None, None, len(grid) // 1000 + 1))
    distances = np.median(abs(scaling(coding.apply(screened.columns))), axis=0)
    owners = [code for code in coding.columns for _ in range(code.width)]
    far = [
        code.name
        for code, distance in zip(owners, distances, strict=True)
        if code.role == "number" and distance > _FAR_DEVIATIONS
    ]
    return [
        f"Most values of {listed(far, 3)} lie over {_FAR_DEVIATIONS} standard deviations from the "
        "certified mean. In another unit or from another population, they are not covered."
    ] * bool(far)


def _excess(certificate: CertifiedModel, losses: Array) -> list[str]:
    """A warning if independent draws under the bound would rarely do so badly, by Chernoff."""
    (low, high), claimed = certificate.prior.loss.range, certificate.bayes_bound
    if not losses.mean() > claimed > low:
        return []
    found, bound = ((risk - low) / (high - low) for risk in (losses.mean(), claimed))
    return [
        f"Warning: this error exceeds the bound, {rounded_up(claimed, 4)}, by more than chance "
        "explains. The rows may be from another distribution, or in other units."
    ] * (kl_inverse(1 - min(found, 1), -math.log(_RARE) / len(losses)) < 1 - bound)
