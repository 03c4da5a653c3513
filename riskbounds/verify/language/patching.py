"""Replace methods of SymPy's for a while, in one thread, and for some only in a user's calls."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from types import FrameType
from typing import Any, TypeAlias

from sympy.core.cache import clear_cache

Method: TypeAlias = Callable[..., Any]
Replacement: TypeAlias = tuple[Any, str, Any]
"""A class or module, a name in it, and a value or a function of the usual one and its arguments."""

_LOCK = threading.RLock()
_LIBRARIES = "sympy", "mpmath", "riskbounds"
_SHORTHANDS = {"limit", "N", "simplify", "doit", "sqrt", "cbrt", "root"}
"""Functions of SymPy's that only pass a user's request on."""


@contextlib.contextmanager
def patched(replacements: Iterable[Replacement]) -> Iterator[None]:
    with _LOCK, contextlib.ExitStack() as stack:
        for owner, name, replacement in replacements:
            _replace(stack, owner, name, replacement)
        # SymPy remembers results, and those on either side must not be taken for the other's.
        clear_cache()
        stack.callback(clear_cache)
        yield


def for_users(replacement: Method) -> Method:
    """SymPy's algorithms rely on the usual method, so only the claim's own calls are changed."""

    def method(usual: Method, *arguments: Any, **options: Any) -> Any:
        if is_users(sys._getframe(2)):
            return replacement(usual, *arguments, **options)
        return usual(*arguments, **options)

    return method


def is_users(frame: FrameType | None) -> bool:
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES:
        if frame.f_code.co_name not in _SHORTHANDS:
            return False
        frame = frame.f_back
    return True


def _replace(stack: contextlib.ExitStack, owner: Any, name: str, replacement: Any) -> None:
    usual: Any = getattr(owner, name, None)
    thread = threading.get_ident()

    def method(*arguments: Any, **options: Any) -> Any:
        if threading.get_ident() != thread:
            return usual(*arguments, **options)
        return replacement(usual, *arguments, **options)

    if name in vars(owner):
        stack.callback(setattr, owner, name, vars(owner)[name])
    else:
        stack.callback(delattr, owner, name)
    wrapped = staticmethod(method) if name in ("__new__", "eval") else method
    setattr(owner, name, wrapped if callable(replacement) else replacement)
