"""Read and write users' files so that nothing is lost and every failure names its path."""

import math
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from riskbounds.core.errors import InputError
from riskbounds.core.validation import within_limit

PathLike: TypeAlias = str | os.PathLike[str]

MAX_FILE_BYTES = 2 * 10**9
_ENCODINGS = {"utf_8": "UTF-8", "cp1252": "Windows-1252", "utf_16": "UTF-16"}


def read_bytes(path: PathLike) -> bytes:
    """A file's bytes, within the size limit."""
    try:
        within_limit(f"The size in bytes of {path}", Path(path).stat().st_size, MAX_FILE_BYTES)
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def decode(content: bytes) -> tuple[str, str]:
    """The text, and the name of the encoding that it turned out to have."""
    from charset_normalizer import from_bytes

    # A table is no prose, so every guess from what the text looks like is switched off.
    match = from_bytes(
        content,
        cp_isolation=list(_ENCODINGS),
        threshold=math.inf,
        preemptive_behaviour=False,
        language_threshold=2,
        steps=1,
        chunk_size=1,
    ).best()
    if match is None:
        raise InputError("The file is not text in UTF-8, UTF-16 or Windows-1252: save it as UTF-8.")
    return str(match), _ENCODINGS[match.encoding]


def check_writable(path: PathLike) -> None:
    """Refuse an output path before the work starts, rather than after."""
    with _scratch_beside(Path(path)):
        pass


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch file to write, which takes the place of `path` only once it is whole."""
    with _scratch_beside(Path(path)) as scratch:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if Path(path).exists():
            scratch.chmod(stat.S_IMODE(Path(path).stat().st_mode))
        scratch.replace(os.path.realpath(path))


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    try:
        scratch = Path(os.path.realpath(path)).parent / f".{os.urandom(8).hex()}.part"
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise InputError(f"Cannot write {path}: it is not a writable file.")
        scratch.touch(exist_ok=False)
        try:
            yield scratch
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
