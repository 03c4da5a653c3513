"""Run work in other processes, which are silent on Ctrl-C and do not outlive this one."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

from riskbounds.core.errors import RiskboundsError
from riskbounds.core.garbage import collect_rarely

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_parallel(
    work: Callable[[_Item], _Result], items: Sequence[_Item], jobs: int | None, *, ordered: bool
) -> Iterator[_Result]:
    """The result for each item, from at most `jobs` processes with one BLAS thread each."""
    if jobs == 1:
        return map(work, items)
    import joblib

    workers = min(jobs or joblib.cpu_count(), len(items))
    if workers <= 1:
        return map(work, items)
    watchful = {"initializer": _follow, "initargs": (os.getpid(),)}
    with joblib.parallel_config("loky", inner_max_num_threads=1, **watchful), _deaf():
        kind = "generator" if ordered else "generator_unordered"
        pool = joblib.Parallel(workers, return_as=kind, batch_size=1)
        results: Iterator[_Result] = pool(map(joblib.delayed(work), items))
    return _unless_killed(results)


class _OneBlasThread:
    """The limit is the whole process's, so it lasts from the first entry to the last exit."""

    def __init__(self) -> None:
        self._lock, self._limit, self._users = threading.Lock(), ExitStack(), 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit.enter_context(threadpool_limits(1))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


one_blas_thread = _OneBlasThread()


def _unless_killed(results: Iterator[_Result]) -> Iterator[_Result]:
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    try:
        yield from results
    except TerminatedWorkerError as error:
        raise RiskboundsError(
            "A worker process was killed, perhaps for lack of memory: try fewer `jobs`."
        ) from error


@contextmanager
def _deaf() -> Iterator[None]:
    """Ignore Ctrl-C for the moment in which workers start, since they inherit that."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler or signal.SIG_DFL)


def _follow(parent: int) -> None:
    def exit_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    collect_rarely()
    # On Windows a launcher can stand between the two, and then there is nothing to follow.
    if os.name == "posix":
        threading.Thread(target=exit_when_orphaned, daemon=True).start()
