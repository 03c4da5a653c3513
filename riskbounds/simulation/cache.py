"""Finished chunks on disk, so that an interrupted cross-check can resume."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike, check_writable, replacing
from riskbounds.core.validation import Array
from riskbounds.core.version import VERSION
from riskbounds.models.gaussians import Gaussians
from riskbounds.simulation.replicates import OUTCOME, Chunk, Study


def prepared_folder(path: PathLike) -> Path:
    """The cache's folder, made and tried before the work starts."""
    folder = Path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot use {path} as `cache`: {error.strerror}.") from error
    check_writable(folder / "chunk.npy")
    return folder


@dataclass(frozen=True)
class Cache:
    """A file a chunk, named by a digest of all that its numbers depend on."""

    folder: Path
    identity: str

    @classmethod
    def of(cls, folder: Path, study: Study, setting: Mapping[str, Any]) -> Self:
        digest = hashlib.sha256(
            json.dumps([VERSION, np.__version__, setting], sort_keys=True).encode()
        )
        # Losses stand for what no option shows: a file's contents, or a likelihood's code.
        rng, population = np.random.default_rng(0), study.population
        points = Gaussians.points(population.best + rng.standard_normal((2, study.prior.dim)))
        for rows in (population.test(rng), population.draw(64, [rng])):
            digest.update((rows.row_losses(points) * rows.weights).tobytes())
        return cls(folder, digest.hexdigest())

    def read(self, chunk: Chunk) -> Array | None:
        """The chunk's outcomes; None if its file is missing or damaged."""
        try:
            outcomes: Array = np.load(self._path(chunk), allow_pickle=False)
        except (OSError, ValueError, EOFError):
            return None
        shape = (len(chunk.algorithms), len(chunk.replicates))
        return outcomes if (outcomes.dtype, outcomes.shape) == (OUTCOME, shape) else None

    def write(self, chunk: Chunk, outcomes: Array) -> None:
        with replacing(self._path(chunk)) as scratch, scratch.open("wb") as file:
            np.save(file, outcomes, allow_pickle=False)

    def _path(self, chunk: Chunk) -> Path:
        return self.folder / f"{hashlib.sha256(f'{self.identity}{chunk}'.encode()).hexdigest()}.npy"
