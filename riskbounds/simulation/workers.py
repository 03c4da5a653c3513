"""Map a function over tasks, on this machine's cores or on a Dask cluster, through a cache."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeVar

from riskbounds.core import validation
from riskbounds.core.errors import RiskboundsError
from riskbounds.core.files import PathLike
from riskbounds.core.processes import in_parallel, one_blas_thread
from riskbounds.core.progress import working
from riskbounds.core.version import VERSION
from riskbounds.simulation.cache import Cache, fingerprint
from riskbounds.simulation.cluster import connected, on_cluster

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Workers:
    """Where tasks run. Their results never depend on it."""

    jobs: int | None = 1
    client: Any = None
    cache: Cache | None = None
    progress: bool = False

    @classmethod
    @contextmanager
    def opened(
        cls,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        cache: PathLike | None = None,
        progress: bool = False,
    ) -> Iterator[Self]:
        """Check a user's options, before the work starts. Meanwhile BLAS uses one thread."""
        jobs = None if jobs is None else validation.integer("jobs", jobs, at_most=1024)
        store = None if cache is None else Cache(cache)
        cluster = nullcontext() if scheduler is None else connected(scheduler)
        with cluster as client, one_blas_thread():
            yield cls(jobs, client, store, progress)

    def map(
        self,
        work: Callable[[_Task], _Result],
        tasks: Sequence[_Task],
        description: str,
        *,
        key: object = None,
    ) -> list[_Result]:
        """The result of `work` on each task, in order. Both must be picklable.

        Results are cached only under a `key`: picklable data that, with a task, fix its result.
        They must then be arrays.
        """
        cache = None if key is None else self.cache
        common = fingerprint(key) if cache else ""
        names = [fingerprint(common, task) for task in tasks] if cache else []
        with working(description, total=len(tasks), show=self.progress) as step:
            results: list[Any] = list(map(cache.read, names)) if cache else [None] * len(tasks)
            pending = [(index, task) for index, task in enumerate(tasks) if results[index] is None]
            step.done = len(tasks) - len(pending)
            for index, result in self._finishing(partial(_numbered, VERSION, work), pending):
                results[index] = result
                if cache:
                    cache.write(names[index], results[index])
                step.done += 1
        return results

    def _finishing(
        self, work: Callable[[_Task], _Result], tasks: Sequence[_Task]
    ) -> Iterator[_Result]:
        if self.client:
            return on_cluster(work, tasks, self.client)
        return in_parallel(work, tasks, self.jobs, ordered=False)


def _numbered(
    version: str, work: Callable[[_Task], _Result], numbered: tuple[int, _Task]
) -> tuple[int, _Result]:
    if version != VERSION:
        raise RiskboundsError(f"A worker has riskbounds {VERSION}, but needs {version}.")
    index, task = numbered
    with one_blas_thread():
        return index, work(task)
