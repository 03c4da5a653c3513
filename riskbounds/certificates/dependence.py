"""Stop at signs that the rows are not independent: subjects, near copies, or a time series."""

import re

import numpy as np

from riskbounds.certificates.likeness import (
    ALIKE,
    CLOSE,
    FEW_LEVELS,
    MANY_LEVELS,
    PAIRS,
    SURE,
    VERY_CLOSE,
    Variable,
    evenly,
    strangers_below,
)
from riskbounds.certificates.near_copies import has_near_copies
from riskbounds.certificates.row_order import comes_in_runs, follows_the_order, is_in_time_order
from riskbounds.core.errors import InputError
from riskbounds.core.text import quoted
from riskbounds.core.validation import Array
from riskbounds.tables.coding import is_named_like_id
from riskbounds.tables.dataset import Dataset
from riskbounds.tables.grid import Column, name_key

IF_INDEPENDENT = "If every row is an independent draw, set `independent` to all."
_SUBJECT = re.compile(
    r"(subj(ect)?|patient|participant|person|individual|respondent|user|customer|client|student"
    r"|speaker|mouse|donor) ?(id|no\.?|nr\.?|number|code|name)?"
    r"|((household|animal) ?)?id|(household|animal) ?(no\.?|nr\.?|number|code)"
)
# Places and kinds, whose levels come again in new rows.
_RECURRING = re.compile(
    r"(.* )?(town|city|region|country|state|county|district|province"
    r"|type|kind|category|species|season|month|weekday)( .*)?"
)
_COMPARED_INPUTS, _FEW_SUBJECTS, _FEW_REPEATS = 30, 3, 0.05
# Within a level, a constant's distances are this share of those between levels.
_CONSTANT = 0.1


def refuse_dependent_rows(dataset: Dataset, keys: Array) -> None:
    """Raise if a column names subjects or times that tie rows together. Equal rows share `keys`."""
    columns, target = dataset.inputs.columns, Variable(dataset.target, not dataset.binary)
    used = [place for place, code in enumerate(dataset.coding.columns) if code.width]
    inputs = {
        used[at]: Variable.of(columns[used[at]]) for at in evenly(len(used), _COMPARED_INPUTS)
    }
    suspects = [place for place in range(len(columns)) if place != dataset.group]
    for place in sorted(suspects, key=lambda place: _rank_as_subject(columns[place])):
        column, others = columns[place], [each for at, each in inputs.items() if at != place]
        if _names_subjects(column, target, others, keys):
            typed = column.name if column.name.isidentifier() else quoted(column.name)
            raise InputError(
                f"Rows with the same {quoted(column.name)} look like repeated measures of one "
                "subject, and a bound that counts each would not hold for new subjects: give "
                f"`group` {typed}. {IF_INDEPENDENT}"
            )
    for column in dataset.index:
        if _names_subjects(column, target, list(inputs.values()), keys):
            raise InputError(
                f"Rows with the same {quoted(column.name)} in the frame's index look like repeated "
                "measures of one subject: make it a column with reset_index(), and name that in "
                f"`group`. {IF_INDEPENDENT}"
            )
    if has_near_copies(target, list(inputs.values()), keys):
        raise InputError(
            "Many rows are near copies of others, as in repeated measures or in augmented or "
            "oversampled data, and a bound that counts each would not hold for new rows: give the "
            "original rows, or add a column that says whose each row is and name it in `group`. "
            f"{IF_INDEPENDENT}"
        )
    for column in (*columns, *dataset.index) if dataset.group is None else ():
        if is_in_time_order(column) and follows_the_order(target):
            raise InputError(
                f"The rows are in the order of {quoted(column.name)}, and the target of each is "
                "like the last. No bound here holds for the future of a time series. If there are "
                f"independent periods or runs, set `group` to their column. {IF_INDEPENDENT}"
            )
    if follows_the_order(target) and comes_in_runs(dataset, target, [*inputs.values()], keys):
        raise InputError(
            "Each row is like the next, more than sorting by a column explains, as in a series or "
            "in the measures of one subject. A bound that counts each would not hold for new ones: "
            f"add a column that says whose each row is, and name it in `group`. {IF_INDEPENDENT}"
        )


def _rank_as_subject(column: Column) -> tuple[bool, bool, bool]:
    """A subject's age ties rows together too, but the subject's own column should be named."""
    is_named = _SUBJECT.fullmatch(name_key(column.name))
    return not is_named, not is_named_like_id(column.name), column.is_numeric


def _names_subjects(column: Column, target: Variable, inputs: list[Variable], keys: Array) -> bool:
    """Whether rows of one level are one subject's. A town only shifts the target of its rows."""
    is_named = _SUBJECT.fullmatch(name_key(column.name))
    has_fractions = column.is_numeric and (column.numbers > np.floor(column.numbers)).any()
    if not is_named and (has_fractions or _RECURRING.fullmatch(name_key(column.name))):
        return False
    variable = Variable.of(column)
    order = np.lexsort((np.random.PCG64(0).random_raw(len(keys)), variable.values))
    order = order[~np.isnan(variable.values[order])]
    _, starts, sizes = np.unique(variable.values[order], return_index=True, return_counts=True)
    fewest = _FEW_SUBJECTS if is_named else FEW_LEVELS
    if np.sum(sizes > 1) < fewest or len(sizes) > (1 - _FEW_REPEATS) * len(order):
        return False
    if is_named:
        return True
    levels = np.repeat(np.arange(len(sizes)), sizes)
    pairs = np.flatnonzero((np.diff(levels) == 0) & (keys[order[1:]] != keys[order[:-1]]))
    if len(pairs) < MANY_LEVELS:
        return False
    pairs = pairs[evenly(len(pairs), PAIRS)]
    rows, partners = order[pairs], order[pairs + 1]
    strangers = order[strangers_below(len(pairs), len(order))]
    following = np.where(levels[pairs] + 1 < len(sizes), levels[pairs] + 1, len(sizes) - 2)
    neighbours = order[starts[following] + strangers % sizes[following]]

    def is_set_by_level(other: Variable, share: float, errors: float = SURE) -> bool:
        # What goes smoothly with a number, as height does with age, is no mark of a subject.
        is_smooth = variable.ordered and (
            other.is_alike(rows, neighbours, strangers, CLOSE)
            or not other.is_alike(rows, partners, neighbours, ALIKE, 0)
        )
        return not is_smooth and other.is_alike(rows, partners, strangers, share, errors)

    if not target.is_alike(rows, partners, strangers, ALIKE):
        return False
    if is_named_like_id(column.name):
        return True
    if len(sizes) >= MANY_LEVELS and is_set_by_level(target, _CONSTANT):
        return True
    # The more a level says of the target, the less of a mark it must leave on the inputs.
    share, least = (ALIKE, 0) if is_set_by_level(target, VERY_CLOSE) else (CLOSE, 1)
    marked = (is_set_by_level(other, share, SURE / len(inputs) ** 0.5) for other in inputs)
    return sum(marked) > max(len(inputs) / 2, least)
