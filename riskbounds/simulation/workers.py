"""Run a study's chunks on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from riskbounds.core.errors import InputError, RiskboundsError
from riskbounds.core.validation import Array
from riskbounds.simulation.replicates import Chunk, Study

_PATIENCE_SECONDS = 5


def run_locally(
    study: Study, chunks: Sequence[Chunk], jobs: int | None
) -> Iterator[tuple[Chunk, Array]]:
    """Each chunk with its outcomes, as it finishes."""
    import joblib

    workers = max(1, min(jobs or joblib.cpu_count(), len(chunks)))
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        pool = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)
    yield from pool(joblib.delayed(_labelled)(study, chunk) for chunk in chunks)


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the scheduler at this address, once it has a worker."""
    try:
        import distributed
    except ImportError as error:
        raise InputError("`scheduler` needs Dask: install riskbounds[dask].") from error
    try:
        client = distributed.Client(str(address), timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"`scheduler` is {address!r}, but no Dask scheduler answers there."
        ) from error
    with client:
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
        raise RiskboundsError(f"The Dask cluster did not finish the work: {error}") from error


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
