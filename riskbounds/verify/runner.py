"""Check files and folders of claims, as a report or as pytest tests."""

import contextlib
import fnmatch
import inspect
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import methodcaller
from pathlib import Path
from typing import Any, TypeAlias

import joblib

from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike
from riskbounds.core.processes import in_parallel
from riskbounds.core.progress import tracked
from riskbounds.core.validation import integer, refuse
from riskbounds.verify import proof_files
from riskbounds.verify.claims import Claim
from riskbounds.verify.discovery import claim_files, opened
from riskbounds.verify.report import VerifyReport
from riskbounds.verify.verdicts import Verdict

Source: TypeAlias = "PathLike | Claim"

_WORTH_A_WORKER = 6
"""Starting a process costs about as much as checking this many claims."""


def run(
    paths: "Source | Iterable[Source] | None" = None,
    *,
    only: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
    proofs: PathLike | None = None,
    recheck: PathLike | None = None,
) -> VerifyReport:
    """Check the claims in some files or folders, or `Claim` objects. This runs their Python.

    `only` keeps the ids that match a pattern, such as "lemma_4*". Verdicts depend on `seed`, and
    not on `jobs`, the number of processes. `proofs` is a folder to save the proofs in, and
    `recheck` one whose proofs are to be checked again, in place of `paths`.
    """
    for name, path in ("proofs", proofs), ("recheck", recheck):
        if not isinstance(path, str | os.PathLike | None) or path == "":
            refuse(name, path, "the path of a folder")
    cores = joblib.cpu_count() if jobs is None else integer("jobs", jobs)
    if recheck is not None:
        if paths or proofs:
            raise InputError("`recheck` reads proofs alone: give it no claims and no `proofs`.")
        return proof_files.recheck(recheck, None if only is None else str(only), cores, progress)
    seed = integer("seed", seed, at_least=0)
    sources = _listed(paths)
    tasks = _tasks(sources)
    if only is not None:
        tasks = [task for task in tasks if fnmatch.fnmatchcase(task.id, str(only))]
        if not tasks:
            refuse("only", only, "a pattern that matches some claim's id, such as 'lemma*'")
    folder = None if proofs is None else proof_files.prepared(proofs)
    workers = max(1, min(cores, len(tasks) // _WORTH_A_WORKER))
    verdicts = in_parallel(methodcaller("check", seed, Path.cwd()), tasks, workers, ordered=True)
    claims = tuple(tracked(verdicts, "Checking claims", total=len(tasks), show=progress))
    if folder is not None:
        proof_files.write(claims, folder)
    files = [os.fspath(source) for source in sources if not isinstance(source, Claim)]
    return VerifyReport(claims, setting={"paths": files, "only": only, "seed": seed})


def as_tests(*sources: Source, seed: int = 0) -> Callable[..., None]:
    """A pytest test that each claim has its expected status. Give it a name like test_claims."""
    import pytest

    seed = integer("seed", seed, at_least=0)

    @pytest.mark.parametrize("claim", _tasks(_listed(sources)), ids=lambda task: task.id)
    def test_claim(claim: _Task) -> None:
        verdict = claim.check(seed, folder)
        if not verdict.as_expected:
            pytest.fail(repr(verdict), pytrace=False)

    folder = Path.cwd()
    return test_claim


@dataclass(frozen=True)
class _Task:
    """A claim, or the file that holds it: a worker can run a file that it could not import."""

    id: str
    holder: Path | Claim
    index: int = 0

    def check(self, seed: int, folder: Path) -> Verdict:
        # Workers outlive a run, and so may still be in the folder of an earlier one.
        with contextlib.chdir(folder), contextlib.redirect_stdout(sys.stderr):
            if isinstance(self.holder, Claim):
                return self.holder.check(rng=seed)
            with opened(self.holder) as claims:
                return claims[self.index].check(rng=seed)


def _listed(paths: Any) -> list[Source]:
    single = isinstance(paths, str | os.PathLike) or not isinstance(paths, Iterable)
    sources = [paths] if single else list(paths)
    if not sources or not all(isinstance(each, str | os.PathLike | Claim) for each in sources):
        refuse("paths", paths or None, "files or folders of claims")
    return sources


def _tasks(sources: Iterable[Source]) -> list[_Task]:
    """Each claim once, even if several files import it."""
    tasks: dict[Any, _Task] = {}
    for source in sources:
        if isinstance(source, Claim):
            tasks[source] = _Task(source.id, source)
            continue
        found: dict[Any, _Task] = {}
        for file in claim_files(Path(source)):
            with contextlib.redirect_stdout(sys.stderr), opened(file) as claims:
                for index, each in enumerate(claims):
                    origin = Path(inspect.getfile(inspect.unwrap(each.function))).resolve()
                    found.setdefault((origin, each.id), _Task(each.id, file, index))
        if not found:
            raise InputError(f"There are no claims in {source}: mark a function with @claim.")
        tasks |= found
    return list(tasks.values())
