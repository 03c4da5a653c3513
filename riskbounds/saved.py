"""Open a result that a command or `save` wrote as JSON."""

import importlib
import json

from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike, decode, read_bytes
from riskbounds.report.results import Report

# Imported only when needed, since some are slow to load.
_REPORTS = {
    "bound": "guarantees.bounds.BoundReport",
    "samples": "guarantees.sample_sizes.SamplesReport",
    "check": "simulation.report.CheckReport",
    "attack": "simulation.attack.report.AttackReport",
    "verify": "verify.report.VerifyReport",
    "referee": "theorems.report.RefereeReport",
    "curvature": "verify.curvature.report.CurvatureReport",
    "certify": "certificates.certificate.Certificate",
    "predict": "certificates.results.Predictions",
    "recheck": "certificates.results.Recheck",
}


def load(path: PathLike) -> Report:
    """Open a saved result, without computing anything.

    `path` is a JSON file that `--output` or `save` wrote, with this or any earlier release. The
    result is the record that the command returned, ready to print, plot or predict with.

    Examples
    --------
    >>> import riskbounds
    >>> riskbounds.bound("logistic", n=100).save("result.json")
    >>> riskbounds.load("result.json")["sharp"][0].n
    100
    """
    text, _ = decode(read_bytes(path))
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(stored, dict) or str(stored.get("command")) not in _REPORTS:
        raise InputError(f"{path} is not a result that riskbounds saved.")
    module, name = _REPORTS[stored["command"]].rsplit(".", 1)
    kind: type[Report] = getattr(importlib.import_module(f"riskbounds.{module}"), name)
    if stored.get("schema") not in range(1, kind.newest_schema + 1):
        raise InputError(
            f"{path} has schema {stored.get('schema')!r}, but this version of riskbounds reads "
            f"none past {kind.newest_schema}: upgrade riskbounds."
        )
    try:
        if "points" in stored:
            from riskbounds.guarantees.sweeps import Sweep

            return Sweep.from_stored(stored, kind)
        return kind.from_dict(stored)
    except (TypeError, LookupError, AttributeError) as error:
        raise InputError(f"{path} is a damaged {stored['command']} result: {error}.") from error
