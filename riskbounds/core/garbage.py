"""Spare the processes that we own most of Python's searches for reference cycles."""

import atexit
import gc

_NEW_OBJECTS = 50_000


def collect_rarely() -> None:
    """Modules are no garbage, yet Python searches them often as they load, and again on exit."""
    gc.set_threshold(_NEW_OBJECTS)
    atexit.register(gc.freeze)
