"""Find the files that hold claims, and run them to collect those claims."""

import ast
import os
import re
import sys
import types
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from riskbounds.core.errors import InputError
from riskbounds.core.files import read_bytes
from riskbounds.verify.claims import Claim
from riskbounds.verify.failures import explained

_DECORATOR = re.compile(rb"^[ \t]*@(\w+\.)*claim\b", re.MULTILINE)


def claim_files(path: Path) -> list[Path]:
    """A file itself, or those below a folder that use `@claim`, so that no script is ever run."""
    if not path.is_dir():
        if path.exists() and path.suffix != ".py":
            raise InputError(f"Cannot check {path}: claims are written in .py files.")
        return [path]
    found = []
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if _is_public(Path(folder, name))]
        files = (Path(folder, name) for name in names if name.endswith(".py"))
        found += [f for f in files if _is_public(f) and _DECORATOR.search(read_bytes(f))]
    return sorted(found)


@contextmanager
def opened(file: Path) -> Iterator[list[Claim]]:
    """Run the file afresh, and give its claims while it can still import its neighbours."""
    source = read_bytes(file)
    root = file.resolve().parent
    package: list[str] = []
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root, package = root.parent, [root.name, *package]
    module = types.ModuleType(".".join([*package, f"{file.stem}_claims"]))
    module.__file__, module.__package__ = str(file), ".".join(package)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(root))
    try:
        try:
            tree = ast.parse(source, str(file))
            exec(compile(tree, str(file), "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            raise InputError(f"Cannot load {explained(error, str(file))}") from error
        claims = _claims_in(module)
        # A second function of one name replaces the first, whose claim would go unchecked.
        defined = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
        named = [name for name in defined if isinstance(vars(module).get(name), Claim)]
        for names in named, [each.id for each in claims]:
            if len(set(names)) < len(names):
                raise InputError(f"{file} has two claims named {max(names, key=names.count)}.")
        yield claims
    finally:
        sys.path.remove(str(root))
        sys.modules.pop(module.__name__, None)


def _claims_in(module: types.ModuleType) -> list[Claim]:
    values = list(vars(module).values())
    items = (each for v in values for each in (v if isinstance(v, list | tuple) else [v]))
    claims = dict.fromkeys(item for item in items if isinstance(item, Claim))
    # The library's lemmas are imported to be cited, and are checked then.
    return [each for each in claims if each.function.__module__ != f"{__package__}.lemmas"]


def _is_public(path: Path) -> bool:
    return not (path.name.startswith(("_", ".")) or (path / "pyvenv.cfg").exists())
