"""Users' exceptions as one line, and a limit on work that SymPy cannot be asked to bound."""

import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from riskbounds.core.errors import RiskboundsError

_HINTS = {
    "truth value of Relational": "a claim runs on symbols, so use Max, Min, Piecewise or implies",
    "Cannot convert expression to float": "a claim runs on symbols, so use SymPy's functions",
    "cannot be interpreted as an integer": "use sympy.Sum, or a Size for a Python int",
    "ufunc": "a claim runs on symbols, so use SymPy's functions or numeric()",
}


class OutOfTime(BaseException):
    """Not an Exception, which libraries catch and carry on."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `OutOfTime` after this much CPU time, on Unix and in the main thread."""
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return

    def ring(_: int, frame: FrameType | None) -> None:
        # Python prints and drops an exception in the garbage collector's hook of Hypothesis.
        if frame is None or frame.f_code.co_name != "gc_callback":
            raise OutOfTime

    before = signal.signal(signal.SIGVTALRM, ring)
    # It rings again and again, in case the first is passed over.
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def explained(error: BaseException, file: str) -> str:
    """What went wrong, and at which line of the user's `file`."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    message = " ".join(str(error).split())
    if isinstance(error, SyntaxError) and error.filename == file:
        lines, message = [error.lineno], error.msg
    if not isinstance(error, RiskboundsError):
        hint = next((f" ({hint})" for key, hint in _HINTS.items() if key in message), "")
        message = f"{type(error).__name__}: {message}{hint}"
    return f"{file}, line {lines[-1]}: {message}" if lines and lines[-1] else f"{file}: {message}"
