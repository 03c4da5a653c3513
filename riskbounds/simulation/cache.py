"""Finished tasks on disk, so that an interrupted run can resume."""

import hashlib
import io
import logging
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike, check_writable, replacing
from riskbounds.core.version import VERSION

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def fingerprint(*parts: object) -> str:
    """A digest of some picklable data, and of the versions of the code that will use them."""
    import joblib

    return str(joblib.hash((VERSION, np.__version__, parts), hash_name="sha1"))


class Cache:
    """A folder of named arrays, each with a checksum. Losing any of it costs only time.

    Arrays, unlike pickles, cannot run code when they are read from a shared folder.
    """

    def __init__(self, path: PathLike) -> None:
        self.folder = Path(path)
        self._warned = False
        self._make_folder()
        check_writable(self.folder / "chunk.npy")

    def read(self, name: str) -> NDArray[Any] | None:
        """The array of this name; None if its file is missing or damaged."""
        try:
            stored = self._path(name).read_bytes()
        except OSError:
            return None
        content, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
        if checksum != _checksum(name, content):
            return None
        array: NDArray[Any] = np.load(io.BytesIO(content), allow_pickle=False)
        return array

    def write(self, name: str, array: NDArray[Any]) -> None:
        """Keep an array. If that fails, say so once and go on."""
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        content = buffer.getvalue()
        try:
            self._make_folder()
            with replacing(self._path(name)) as scratch:
                scratch.write_bytes(content + _checksum(name, content))
        except InputError as error:
            if not self._warned:
                logging.getLogger(__name__).warning("%s The run goes on without it.", error)
            self._warned = True

    def _make_folder(self) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot use {self.folder} as `cache`: {error.strerror}.") from error

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.npy"


def _checksum(name: str, content: bytes) -> bytes:
    """It covers the name too, so that one task's file cannot pass for another's."""
    return hashlib.sha256(name.encode() + content).digest()
