"""Run tasks on a Dask cluster, and say in one sentence when it fails."""

import logging
import queue
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any, TypeVar

from riskbounds.core.errors import InputError, RiskboundsError

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_CONNECT_SECONDS = 5
_REPLACEMENT_SECONDS = 30
_POLL_SECONDS = 1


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
        client = distributed.Client(str(address), timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"`scheduler` is {address!r}, but no Dask scheduler answers there."
        ) from error
    with _quiet(logging.getLogger("distributed.client")), client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The scheduler at {address!r} has no workers.") from error
        yield client


def on_cluster(
    work: Callable[[_Task], _Result], tasks: Sequence[_Task], client: Any
) -> Iterator[_Result]:
    """Each task's result, as it finishes. The tasks of a lost worker go to another."""
    import distributed

    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    try:
        # As a task's result, `work` is sent once and outlives its worker; scattered, it would not.
        shared = client.submit(_Sealed(work), pure=False)
        for task in tasks:
            future = client.submit(_Sealed(task).given_to, shared, pure=False)
            future.add_done_callback(finished.put)
        for _ in tasks:
            yield _next_finished(finished, client).result()
    except distributed.KilledWorker as error:
        raise _unfinished("its workers kept dying, perhaps for lack of memory") from error
    except CancelledError as error:
        raise _unfinished("its scheduler is gone, or cancelled the tasks") from error
    except OSError as error:
        raise _unfinished(str(error).partition("\n")[0].rstrip(".")) from error


def _next_finished(finished: queue.SimpleQueue[Any], client: Any) -> Any:
    """Wait for a future, but not for ever on a cluster with no workers."""
    deadline = None
    while True:
        try:
            return finished.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            if client.status != "running":
                raise _unfinished("its scheduler is gone") from None
        if client.nthreads():
            deadline = None
        elif deadline is None:
            deadline = time.monotonic() + _REPLACEMENT_SECONDS
            logging.getLogger(__name__).warning(
                "The Dask cluster has no workers left: waiting %s s for one.", _REPLACEMENT_SECONDS
            )
        elif time.monotonic() > deadline:
            raise _unfinished("it lost all its workers, and none came back")


def _unfinished(cause: str) -> RiskboundsError:
    return RiskboundsError(f"The Dask cluster did not finish the work: {cause}.")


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
    """Hides a value from Dask, which would take it apart in search of tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def __call__(self) -> Any:
        return self.content

    def given_to(self, work: Callable[[Any], _Result]) -> _Result:
        return work(self.content)
