"""Run a study's chunks on this machine's cores, or on a Dask cluster."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from riskbounds.core.errors import InputError, RiskboundsError
from riskbounds.core.processes import in_parallel
from riskbounds.core.validation import Array
from riskbounds.simulation.replicates import Chunk, Study

_PATIENCE_SECONDS = 5


def run_locally(
    study: Study, chunks: Sequence[Chunk], jobs: int | None
) -> Iterator[tuple[Chunk, Array]]:
    """Each chunk with its outcomes, as it finishes."""
    return in_parallel(partial(_labelled, study), chunks, jobs, ordered=False)


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the scheduler at this address, once it has a worker."""
    try:
        import distributed
    except ImportError as error:
        raise InputError("`scheduler` needs Dask: install riskbounds[dask].") from error
    try:
        # A client that fails on its address leaves a traceback behind, so that is tried first.
        distributed.comm.resolve_address(str(address))
        client = distributed.Client(str(address), timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"`scheduler` is {address!r}, but no Dask scheduler answers there."
        ) from error
    with _quiet(logging.getLogger("distributed.client")), client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The scheduler at {address!r} has no workers.") from error
        yield client


def run_on_cluster(
    study: Study, chunks: Sequence[Chunk], client: Any
) -> Iterator[tuple[Chunk, Array]]:
    """As `run_locally`. The scheduler gives the chunks of a lost worker to another."""
    from concurrent.futures import CancelledError

    import distributed

    # As a task's result the study outlives its worker, which scattered data would not.
    shared = client.submit(_Sealed(study), pure=False)
    pending = [client.submit(_Sealed(chunk).run, shared, pure=False) for chunk in chunks]
    try:
        for future in distributed.as_completed(pending, loop=client.loop):
            yield future.result()
    except (CancelledError, OSError, distributed.KilledWorker) as error:
        cause = str(error).partition("\n")[0]
        raise RiskboundsError(f"The Dask cluster did not finish the work: {cause}") from error


@contextmanager
def _quiet(logger: logging.Logger) -> Iterator[None]:
    """Dask logs a lost scheduler with tracebacks, where one sentence will say it."""
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)


class _Sealed:
    """Hides a record from Dask, which would take it apart in search of tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def __call__(self) -> Any:
        return self.content

    def run(self, study: Study) -> tuple[Chunk, Array]:
        return _labelled(study, self.content)


def _labelled(study: Study, chunk: Chunk) -> tuple[Chunk, Array]:
    return chunk, study.run(chunk)
