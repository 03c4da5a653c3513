"""Users' exceptions as one line, and a limit on work that cannot be counted."""

import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from riskbounds.core.errors import RiskboundsError

_NUMPY_HINT = "a claim runs on terms, so use the functions of riskbounds.verify, or numeric()"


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
    if line := _import_line(error):
        message = f"SymPy's functions cannot take a claim's terms. Use ours: {line}"
    elif not isinstance(error, RiskboundsError):
        hint = f" ({_NUMPY_HINT})" * ("ufunc" in message)
        message = f"{type(error).__name__}: {message}{hint}"
    return f"{file}, line {lines[-1]}: {message}" if lines and lines[-1] else f"{file}: {message}"


def _import_line(error: BaseException) -> str:
    """What to import in SymPy's place, if the error arose where a user's code called SymPy."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    packages = [str(frame.f_globals.get("__name__")).partition(".")[0] for frame in frames]
    if "sympy" not in packages[1:]:
        return ""
    caller, sympy = frames[packages.index("sympy") - 1], sys.modules["sympy"]
    ours = sys.modules[__package__]
    # SymPy's Integer and Array are values, where ours are domains.
    shared = [n for n in ours.__all__ if hasattr(sympy, n) and n not in ("Integer", "Array")]
    scope = caller.f_globals | caller.f_locals
    used = [n for n in shared if n in caller.f_code.co_names and n not in scope]
    names = [n for n in shared if n in used or scope.get(n) is getattr(sympy, n)]
    return f"from {__package__} import {', '.join(sorted(names))}" if names else ""
