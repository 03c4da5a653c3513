"""Proof files: write them, and check them again without running any claim."""

import fnmatch
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from riskbounds.checker.proofs import MOST_WORK, Proof, check
from riskbounds.checker.work import ExhaustedError, RejectedError, budget, require
from riskbounds.core.balls import precision
from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike, check_writable, write_text
from riskbounds.core.processes import in_parallel
from riskbounds.core.progress import tracked
from riskbounds.core.validation import refuse
from riskbounds.report.tables import Table
from riskbounds.verify.failures import OutOfTime, time_limit
from riskbounds.verify.proof.outline import conditions_text, relation
from riskbounds.verify.report import VerifyReport
from riskbounds.verify.verdicts import Verdict, method_of

FORMAT, SCHEMA = "riskbounds proof", 1
MOST_BYTES, MOST_CASES = 20_000_000, 256
_WORTH_A_WORKER = 20
_MOST_SECONDS = 120
"""A safeguard, for work inside flint that the count underrates."""


def prepared(folder: PathLike) -> Path:
    """The folder, made if need be, so that a bad path is refused before the work starts."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write proofs in {folder}: {error.strerror}.") from error
    check_writable(Path(folder, "proof.json"))
    return Path(folder)


def write(verdicts: Iterable[Verdict], folder: Path) -> None:
    """A file for each claim that is proved, named for its id. Only a proof file is replaced."""
    taken: set[str] = set()
    for verdict in (each for each in verdicts if each.checked):
        stem = re.sub(r"[^A-Za-z0-9_-]", "_", verdict.id)[:100]
        names = (f"{stem}{f'-{i}' * (i > 1)}.json" for i in itertools.count(1))
        name = next(n for n in names if n.lower() not in taken and _is_replaceable(folder / n))
        taken.add(name.lower())
        stored = {"format": FORMAT, "schema": SCHEMA, "id": verdict.id, "proofs": verdict.proofs}
        write_text(folder / name, json.dumps(stored, separators=(",", ":")) + "\n")


def _is_replaceable(path: Path) -> bool:
    try:
        return not path.exists() or bool(_opened(path))
    except RejectedError:
        return False


@dataclass(frozen=True, repr=False)
class RecheckReport(VerifyReport):
    """A verdict for each proof file. Its details hold the outlines of the proofs."""

    def headline(self) -> str:
        accepted = sum(verdict.checked for verdict in self.claims)
        return f"The checker accepts {accepted} of {len(self.claims)} proof files."

    def tables(self) -> Sequence[Table]:
        return [table for verdict in self.claims for table in _with_outline(verdict)]


def _with_outline(verdict: Verdict) -> Iterator[Table]:
    yield from verdict.tables()
    if verdict.proofs:
        try:
            lines = verdict.outline().splitlines()
        except (RejectedError, ExhaustedError):
            lines = ["It is too large to print."]
        yield Table(f"Proof of {verdict.id}", notes=lines)


def recheck(path: PathLike, only: str | None, cores: int, progress: bool) -> RecheckReport:
    """Check a proof file, or each .json file in a folder."""
    files = sorted(Path(path).rglob("*.json")) if Path(path).is_dir() else [Path(path)]
    if not files or not Path(path).exists():
        raise InputError(f"There are no proof files in {path}: write some with `proofs`.")
    if only is not None and not (files := [f for f in files if fnmatch.fnmatchcase(f.stem, only)]):
        refuse("only", only, "a pattern that matches some proof file's name, such as 'lemma*'")
    workers = max(1, min(cores, len(files) // _WORTH_A_WORKER))
    checked = in_parallel(_rechecked, [file.absolute() for file in files], workers, ordered=True)
    verdicts = tracked(checked, "Checking proofs", total=len(files), show=progress)
    return RecheckReport(tuple(verdicts), setting={"recheck": str(path), "only": only})


def _rechecked(path: Path) -> Verdict:
    """What a verdict says is printed from the checked statement. Only the names are the file's."""
    fields: dict[str, Any] = {"id": path.stem, "source": path.name, "statement": ""}
    try:
        stored = _opened(path)
        require(stored.get("schema") == SCHEMA, f"this version reads only schema {SCHEMA}")
        cases = stored.get("proofs")
        require(isinstance(cases, list) and 0 < len(cases) <= MOST_CASES, "it holds no proofs")
        require(isinstance(stored.get("id"), str), "it names no claim")
        fields["id"] = stored["id"][:200]
        # One file gets one allowance of work, shared by size.
        sizes = [len(repr(each)) for each in cases]
        shares = (MOST_WORK * (size / sum(sizes) + 1 / len(sizes)) for size in sizes)
        with precision(), time_limit(_MOST_SECONDS):
            proofs = [check(each, int(share)) for each, share in zip(cases, shares, strict=True)]
            with budget(MOST_WORK):
                stated = _stated(proofs)
    except (RejectedError, ExhaustedError, OutOfTime, RecursionError) as error:
        why = error if isinstance(error, RejectedError) else "it is too deep or too slow to check"
        fields |= {"status": "inconclusive", "domain": "", "reason": f"rejected: {why}"}
    else:
        fields |= {"status": "proved", "checked": True, "proofs": tuple(cases), **stated}
        fields["method"] = method_of(cases)
    return Verdict(expected="proved", **fields)


def _stated(proofs: Sequence[Proof]) -> dict[str, str]:
    marks = [f"({i + 1}) " * (len(proofs) > 1) for i in range(len(proofs))]
    claimed = (" and ".join(map(relation, each.statement.conclusions)) for each in proofs)
    given = (conditions_text(each.statement) for each in proofs)
    return {
        key: "; ".join(mark + text for mark, text in zip(marks, texts, strict=True) if text)
        for key, texts in (("formula", claimed), ("domain", given))
    }


def _opened(path: Path) -> Any:
    try:
        require(path.is_file(), "it is not a regular file")
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        require(len(content) <= MOST_BYTES, f"it is larger than {MOST_BYTES:,} bytes")
        stored = json.loads(content)
    except OSError as error:
        raise RejectedError(f"it cannot be read ({error.strerror})") from error
    except (ValueError, RecursionError) as error:
        raise RejectedError("it is not valid JSON") from error
    require(isinstance(stored, dict) and stored.get("format") == FORMAT, "it is not a proof file")
    return stored
