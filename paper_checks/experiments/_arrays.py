"""Read an experiment's data from an .npz file."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def read_arrays(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Array]:
    """The named arrays of an .npz file, with the optional ones if it has them all."""
    if not zipfile.is_zipfile(path):
        raise click.UsageError(f"{path} is not an .npz file.")
    try:
        with np.load(path) as stored:
            names = [*required, *(optional if set(optional) <= set(stored) else ())]
            arrays = [stored[name].astype(float) for name in names]
    except (KeyError, ValueError, zipfile.BadZipFile) as error:
        raise click.UsageError(f"{path} must hold numbers named {', '.join(required)}.") from error
    for name, array in zip(names, arrays, strict=True):
        if not (array.size and np.isfinite(array).all()):
            raise click.UsageError(
                f"{name} in {path} is empty, or has a number that is not finite."
            )
    return arrays
