"""Certificates of release 0.1.0, which say how their table was read only in their notes."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from riskbounds.core.display import quoted
from riskbounds.tables.dataset import Dataset, dataset_of
from riskbounds.tables.grid import MISSING_MARKS, Notation
from riskbounds.tables.inference import infer_grid
from riskbounds.tables.raw import FORMAT_OPTIONS, Dialect
from riskbounds.tables.sources import read_raw

if TYPE_CHECKING:
    from riskbounds.certificates.certificate import Certificate

_SMALL = 100


def notations(certificate: "Certificate") -> tuple[Notation, ...]:
    """What the notes tell of how each input was written, and then the target."""
    notes, given = certificate.notes, certificate.setting.get("decimal")
    has_commas = "Numbers have decimal commas." in notes or str(given).lower() in (",", "comma")
    has_imputed = any("such a number becomes the median" in note for note in notes)

    def notation(name: str, median: float) -> Notation:
        opening = f"{quoted(name)} is a number of '"
        units = tuple(note[len(opening) : -2] for note in notes if note.startswith(opening))
        # Among decimal commas, a column of small numbers may have had decimal points.
        signs = ("," if abs(median) < _SMALL else ".,") if has_commas else ".," if given else "."
        return Notation(
            decimal="," if has_commas else ".",
            signs=signs,
            units=units[:1] or None,
            had_text=has_imputed and not units,
        )

    inputs = (notation(code.name, code.fill) for code in certificate.prior.coding.columns)
    centre = float(certificate.prior.target_scaling.centre)
    return (*inputs, notation(certificate.target.name, centre))


def was_arff(certificate: "Certificate") -> bool:
    """Whether the table was ARFF, of which that release could take some line for the header."""
    return any("skipped: '@relation" in note.lower() for note in certificate.notes)


def read_dataset(certificate: "Certificate", source: Any, reading: dict[str, Any]) -> Dataset:
    """The table as that release read it.

    It took ARFF for text with commas, NA for missing everywhere, and rows such as MIN for data.
    Whatever it used as numbers is declared to be numbers, as the option `numeric` would.
    """
    reading = reading | {"missing_values": reading.get("missing_values") or MISSING_MARKS}
    dialect = Dialect.of(**{name: reading.get(name) for name in FORMAT_OPTIONS})
    if was_arff(certificate):
        dialect = replace(dialect, delimiter=dialect.delimiter or "comma")
    dialect = replace(dialect, first_release=True)
    grid = infer_grid(replace(read_raw(source, dialect), labelled=()), dialect)
    target = certificate.target
    is_number = [code.role == "number" for code in certificate.prior.coding.columns]
    is_number.insert(target.place, not target.classes)
    if len(is_number) == len(grid.columns):
        columns = (
            replace(column, declared="numbers") if numeric else column
            for column, numeric in zip(grid.columns, is_number, strict=True)
        )
        grid = replace(grid, columns=tuple(columns))
    return dataset_of(grid, **reading)
