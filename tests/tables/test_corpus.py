import gzip

import numpy as np
import pytest
from scipy import sparse

from riskbounds import InputError
from riskbounds.tables import read_corpus

TEXT = "3\n4\n3\n1 2 5\n3 4 1\n3 1 2\n"
COUNTS = [[0, 5, 0, 0], [0, 0, 0, 0], [2, 0, 0, 1]]


@pytest.fixture
def read(tmp_path):
    def from_content(content):
        path = tmp_path / "docword"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_corpus(path)

    return from_content


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.strip(),
        gzip.compress(TEXT.encode(), mtime=0),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r").encode("utf-16"),
        TEXT.replace(" ", "\t").replace("\n", " \n\n"),
        "# three documents\n" + TEXT.replace("5", "5.0 # a float"),
    ],
    ids=["plain", "unended", "gzip", "windows", "utf-16", "spaced", "commented"],
)
def test_the_format_is_read_however_it_was_saved(read, content):
    assert read(content).toarray().tolist() == COUNTS


def test_a_corpus_may_have_only_empty_documents(read):
    assert read("2\n3\n0\n").toarray().tolist() == [[0, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize("kind", [np.array, sparse.csr_matrix, sparse.coo_array, sparse.lil_array])
def test_matrices_are_read(kind):
    assert read_corpus(kind(np.array(COUNTS, dtype=float))).toarray().tolist() == COUNTS


def test_scipy_files_are_read_and_other_zips_refused(tmp_path):
    sparse.save_npz(tmp_path / "sparse.npz", sparse.csc_matrix(COUNTS))
    np.savez(tmp_path / "dense.npz", counts=COUNTS)
    assert read_corpus(tmp_path / "sparse.npz").toarray().tolist() == COUNTS
    with pytest.raises(InputError, match="not a matrix from scipy"):
        read_corpus(tmp_path / "dense.npz")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("3 4", "three whole numbers"),
        ("3 4 1 1", "three whole numbers"),
        ("3 four 1", "three whole numbers"),
        ("3 4 -1", "three whole numbers"),
        ("3 4 1.5", "three whole numbers"),
        ("3 4 1.000", "three whole numbers"),
        ("3 4 " + "9" * 20, "three whole numbers"),
        ("3 4 " + "9" * 15, "a count is at most"),
        ("4 4 1", "documents run from 1 to 3"),
        ("0 4 1", "documents run from 1 to 3"),
        ("3 5 1", "the vocabulary runs from 1 to 4"),
        ("3 0 1", "the vocabulary runs from 1 to 4"),
        ("1 2 1", "an earlier line already counts"),
    ],
)
def test_a_malformed_line_is_named_by_number(read, line, complaint):
    with pytest.raises(InputError, match=f"Line 6 of .* holds '{line}'.*{complaint}"):
        read(TEXT.replace("3 4 1", "\n" + line))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "ends before its header gives the number of documents"),
        ("1 2 5\n3 4 1\n", "Line 1 .* only the number of documents"),
        ("3\nmany\n", "Line 2 .* only the number of words"),
        (TEXT[:-6], "promises 3 entries, but holds 2: it may be cut short"),
        (TEXT + "2 2 2\n", "promises 3 entries, but holds 4"),
        ("0\n4\n0\n", "The corpus is empty"),
        (f"{10**12}\n4\n0\n", "past the limit"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-9], "damaged or cut short"),
    ],
)
def test_a_broken_file_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("count", [-1, 0.5, np.nan, np.inf])
def test_a_matrix_must_hold_counts(count):
    with pytest.raises(InputError, match="row 1, column 0"):
        read_corpus(sparse.csr_array([[1, 0], [count, 2]]))


def test_the_nips_corpus(shared_data):
    path = shared_data / "docword.nips7605.txt.gz"
    document, word, count = np.loadtxt(path, skiprows=3, dtype=int).T
    corpus = read_corpus(path)
    assert (corpus.shape, corpus.nnz) == ((1500, 7605), len(count))
    assert np.array_equal(corpus[document - 1, word - 1], count)
