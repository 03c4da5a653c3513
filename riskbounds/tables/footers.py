"""Tell the totals and remarks that close a table from its last rows of data."""

from collections.abc import Iterable, Iterator

from riskbounds.tables.cells import folded, is_number, is_word
from riskbounds.tables.raw import Dialect, Row

_TOTALS = frozenset({"total", "totals", "grand total", "sum", "mean", "average", "all", "overall"})
_STATISTICS = frozenset(
    {"min", "max", "minimum", "maximum", "median", "count", "avg", "variance", "subtotal"}
    | {"sd", "std", "stdev", "std dev", "standard deviation", "summe", "gesamt", "mittelwert"}
)
_LONGEST_FOOTER = 5


def without_footer(
    rows: Iterable[Row], width: int, dialect: Dialect, skipped: list[Row]
) -> Iterator[Row]:
    """The rows, less the summaries and lone remarks at the very end, which go to `skipped`."""
    summaries = set(_TOTALS | _STATISTICS) - dialect.known_labels
    held: list[Row] = []
    last = None

    def caption(row: Row) -> str:
        """What a summary would be called: in its first cell, or beside the table."""
        cell = row.cells[0]
        if len(row.cells) > width or not cell:
            cell = "".join(row.cells[width:]) or row.filled[0]
        return cell.partition(" (n")[0].strip().lower().rstrip(":")

    for row in rows:
        if caption(row) in summaries or (width > 2 and _is_remark(row, dialect)):
            held.append(row)
        else:
            # A word like "average" in the midst of the data is a label, also in the last row.
            summaries.difference_update(map(caption, held))
            yield from held
            held.clear()
            yield (last := row)
    captions = set(map(caption, held))
    # "Max" or "SD" may well be a name or a label, if it stands alone in a column of such.
    is_label = (
        (len(captions) == 1 or dialect.for_new_rows)
        and captions <= _STATISTICS
        and all(len(row.filled) == len(row.cells) == width for row in held)
        and not (last and is_number(last.cells[0]))
    )
    # A long run is no footer either, unless each of its rows is another statistic.
    is_long = len(held) > _LONGEST_FOOTER and len(captions & summaries) < len(held)
    if is_label or is_long:
        yield from held
    else:
        skipped += held


def _is_remark(row: Row, dialect: Dialect) -> bool:
    if any(row.cells[1:]):
        return False
    first = folded(row.cells[0]).rstrip(":")
    is_prose = " " in first or not first[:1].isalnum()
    return is_prose and is_word(first) and first not in dialect.known_labels
