"""Referee the named entries afresh, or all, and print their tables. Exits with 1 if one changed."""

import sys
from dataclasses import replace

import riskbounds
from paper_checks.published.entries import Entry, constants, entries, verdicts


def refereed(entry: Entry) -> Entry:
    print(entry.name, file=sys.stderr)
    verdict = riskbounds.referee(entry.statement, **entry.options).status
    if not entry.with_constant:
        return replace(entry, verdict=verdict)
    least = riskbounds.referee(entry.with_constant, least="C", **entry.options).least
    assert least is not None
    return replace(entry, verdict=verdict, lower=least.lower, upper=least.upper)


def main(names: list[str]) -> str | None:
    stored = {entry.name: entry for entry in entries()}
    if unknown := [name for name in names if name not in stored]:
        return f"There is no entry {unknown[0]}. Choose from {', '.join(stored)}."
    found = [refereed(stored[name]) for name in names or stored]
    print(verdicts(found), constants(found), sep="\n")
    changed = [entry.name for entry in found if entry != stored[entry.name]]
    return f"These differ from bounds.toml: {', '.join(changed)}." if changed else None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
