"""A corpus as a sparse matrix of counts, from UCI's bag-of-words format or from SciPy."""

import io
import os
import re
from array import array
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike, decode
from riskbounds.core.text import quoted
from riskbounds.core.validation import Array
from riskbounds.tables.archives import ZIP_MAGIC, read_unzipped
from riskbounds.tables.delimited import lines

MAX_DOCUMENTS = MAX_WORDS = 10**8
_MAX_COUNT = 10**12
_HEADER = ("documents", "words in the vocabulary", "entries")
# Not three decimals: in much of the world, 1.000 is a thousand.
_WHOLE = re.compile(r"([0-9]{1,18})(?:\.00?)?")


def read_corpus(source: Any) -> sparse.csr_array:
    """Read a corpus as word counts.

    Parameters
    ----------
    source : path or matrix
        A sparse or dense matrix, a file from `scipy.sparse.save_npz`, or a file in UCI's
        bag-of-words format, plain or gzipped. That has the numbers of documents, words and entries
        on a line each, and then "document word count" for each entry, counting from 1.

    Returns
    -------
    scipy.sparse.csr_array
        A row for each document and a column for each word. A document without entries is zeros.

    Examples
    --------
    >>> from riskbounds.tables import read_corpus
    >>> read_corpus([[2, 0, 1], [0, 0, 4]]).sum(axis=1).tolist()
    [3, 4]
    """
    if not isinstance(source, str | os.PathLike):
        return _from_matrix(source)
    content = read_unzipped(source)
    if not content.startswith(ZIP_MAGIC):
        return _from_text(source, decode(content)[0].rstrip("\0\x1a"))
    try:
        matrix = sparse.load_npz(io.BytesIO(content))
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
    except Exception as error:  # NumPy, SciPy, zipfile and zlib each raise their own kinds.
        raise InputError(
            f"{source} is a zip file, but not a matrix from scipy.sparse.save_npz: unzip it."
        ) from error
    return _from_matrix(matrix)


def _from_matrix(matrix: Any) -> sparse.csr_array:
    if not sparse.issparse(matrix):
        matrix = validation.array("corpus", matrix, ndim=(2,))
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        validation.refuse("corpus", matrix, "a matrix of counts, documents by words")
    _check_size(*matrix.shape)
    entries = sparse.coo_array(matrix)
    counts = entries.data.astype(float)
    faulty = ~((counts >= 0) & (counts <= _MAX_COUNT) & (counts == np.floor(counts)))
    if faulty.any():
        first = faulty.argmax()
        raise InputError(
            f"A count must be a whole number from 0 to {_MAX_COUNT:g}, but row "
            f"{entries.row[first]}, column {entries.col[first]} of the corpus is {counts[first]:g}."
        )
    return _assembled(entries.row, entries.col, counts, matrix.shape)


def _from_text(path: PathLike, text: str) -> sparse.csr_array:
    rows = _rows(text)
    documents, words, promised = (_header(path, rows, meaning) for meaning in _HEADER)
    _check_size(documents, words)
    cells = array("q")
    for number, fields in rows:
        values = [_whole(field) for field in fields]
        if len(values) != 3 or min(values) < 0:
            raise _malformed(path, number, fields, "three whole numbers: document, word and count")
        cells.extend((number, *values))
    numbers, document, word, count = np.reshape(cells, (-1, 4)).T

    def refuse_first(faulty: Array, complaint: str) -> None:
        if faulty.any():
            at = faulty.argmax()
            entry = f"{document[at]} {word[at]} {count[at]}"
            raise InputError(f"Line {numbers[at]} of {path} holds '{entry}', but {complaint}.")

    refuse_first((document < 1) | (document > documents), f"documents run from 1 to {documents}")
    refuse_first((word < 1) | (word > words), f"the vocabulary runs from 1 to {words}")
    refuse_first(count > _MAX_COUNT, f"a count is at most {_MAX_COUNT:g}")
    repeated = np.ones(len(count), dtype=bool)
    repeated[np.unique(document * words + word, return_index=True)[1]] = False
    refuse_first(repeated, "an earlier line already counts that word in that document")
    if len(count) != promised:
        cause = ": it may be cut short" if len(count) < promised else ""
        raise InputError(f"{path} promises {promised:,} entries, but holds {len(count):,}{cause}.")
    return _assembled(document - 1, word - 1, count, (documents, words))


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and fields, without blank lines and comments."""
    for number, line in enumerate(lines(text), 1):
        if fields := line.partition("#")[0].split():
            yield number, fields


def _header(path: PathLike, rows: Iterator[tuple[int, list[str]]], meaning: str) -> int:
    number, fields = next(rows, (0, []))
    if not fields:
        raise InputError(f"{path} ends before its header gives the number of {meaning}.")
    if len(fields) != 1 or _whole(fields[0]) < 0:
        raise _malformed(path, number, fields, f"only the number of {meaning}")
    return _whole(fields[0])


def _whole(field: str) -> int:
    """The whole number that a field spells, or −1."""
    return int(match[1]) if (match := _WHOLE.fullmatch(field)) else -1


def _malformed(path: PathLike, number: int, fields: list[str], wanted: str) -> InputError:
    return InputError(
        f"Line {number} of {path} holds {quoted(' '.join(fields))}, "
        f"where the bag-of-words format has {wanted}."
    )


def _check_size(documents: int, words: int) -> None:
    validation.within_limit("The number of documents", documents, MAX_DOCUMENTS)
    validation.within_limit("The vocabulary's size", words, MAX_WORDS)
    if not (documents and words):
        raise InputError(f"The corpus is empty: it has {documents} documents and {words} words.")


def _assembled(rows: Array, columns: Array, counts: Array, shape: Any) -> sparse.csr_array:
    # The sizes fit in 32 bits, and some of scikit-learn takes no wider indices.
    places = (rows.astype(np.int32), columns.astype(np.int32))
    matrix = sparse.csr_array((counts.astype(np.int64), places), shape=shape)
    matrix.eliminate_zeros()
    return matrix
