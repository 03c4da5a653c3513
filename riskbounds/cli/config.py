"""Read a command's options from a TOML file, or from the `setting` of a saved JSON result."""

import difflib
import json
import tomllib
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from riskbounds.core.errors import InputError
from riskbounds.core.files import decode, read_bytes

_TYPESET = str.maketrans("\u00a0\u202f“”‘’−", "  \"\"''-")


def read_config(path: Path, known: Mapping[str, str], given: Collection[str]) -> dict[str, Any]:
    """The file's options, under the Python names that `known` gives for each flag or key.

    `given` names the options that are on the command line.
    """
    text, _ = decode(read_bytes(path))
    is_json = path.suffix.lower() == ".json"
    try:
        stored = json.loads(text, object_pairs_hook=_unique) if is_json else _toml(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid {'JSON' if is_json else 'TOML'}: {error}."
        ) from error
    mode = ""
    if is_json and isinstance(stored, dict):
        mode, stored = str(stored.get("command")), stored.get("setting", stored)
    if not isinstance(stored, dict):
        raise InputError(f"{path} must hold an object of options.")
    names = {_spelling(key): name for key, name in known.items()}
    options: dict[str, Any] = {}
    for key, value in stored.items():
        spelling = _spelling(key)
        if spelling not in names:
            close = difflib.get_close_matches(spelling, names, n=1)
            hint = f"did you mean {close[0]!r}?" if close else "--help lists the options."
            raise InputError(f"{path} has the unknown key {key!r}; {hint}")
        if names[spelling] in options:
            raise InputError(f"{path} gives {key!r} twice, under two spellings.")
        options[names[spelling]] = value
    # A result of `certify --recheck` must not run again as a plain `certify`.
    if mode in known and mode not in given and not options.get(mode):
        raise InputError(f"{path} is a result of `{mode}`, but does not name its file: give it.")
    return options


def _spelling(key: str) -> str:
    return key.strip().lower().replace("-", "_").strip("_")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would let the last of two values win in silence."""
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"it gives {key!r} twice")
    return dict(pairs)


def _toml(text: str) -> dict[str, Any]:
    text = "\n".join(text.splitlines())
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        # Text pasted from a page or a word processor has its own spaces, quotes and minus signs.
        return tomllib.loads(text.translate(_TYPESET))
