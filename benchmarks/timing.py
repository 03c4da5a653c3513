"""Time a piece of work, and set it beside a peer's."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Timed:
    result: Any
    seconds: float
    processor_seconds: float


@dataclass(frozen=True)
class Comparison:
    work: str
    peer: str
    ours: Timed
    theirs: Timed
    accuracy: str

    def __str__(self) -> str:
        ratio = self.theirs.seconds / self.ours.seconds
        in_processor = self.theirs.processor_seconds / self.ours.processor_seconds
        return (
            f"{self.work}: {self.ours.seconds:.3g} s\n"
            f"  {self.peer}: {self.theirs.seconds:.3g} s\n"
            f"  ratio {ratio:.3g} (in processor time {in_processor:.3g}); {self.accuracy}"
        )


def timed(work: Callable[[], Any], repeats: int = 1) -> Timed:
    """The least times of some runs, which are those that the machine disturbed least."""
    runs = []
    for _ in range(repeats):
        clock, processor = time.perf_counter(), time.process_time()
        result = work()
        runs.append(Timed(result, time.perf_counter() - clock, time.process_time() - processor))
    least = min(run.processor_seconds for run in runs)
    return Timed(runs[0].result, min(run.seconds for run in runs), least)
