"""Derive a saved certificate's bound again, from the data and the saved weights alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from riskbounds.certificates import wording
from riskbounds.certificates.guarantee import bound_from
from riskbounds.certificates.method import Method
from riskbounds.certificates.prior import Split, learn_prior
from riskbounds.certificates.rows import FIXED_ALLOWANCE, CertifiedRows
from riskbounds.core.display import Table, quoted, rounded_up
from riskbounds.core.errors import InputError
from riskbounds.core.records import Report, plain
from riskbounds.tables.dataset import READING_OPTIONS, Dataset, read_dataset
from riskbounds.tables.grid import folded
from riskbounds.tables.sources import path_of

if TYPE_CHECKING:
    from riskbounds.certificates.certificate import Certificate

# Another machine rounds differently, and the optimisers that learn a prior magnify that.
_RELATIVE_DRIFT, _ABSOLUTE_DRIFT = 1e-4, 1e-6


@dataclass(frozen=True, repr=False)
class Recheck(Report):
    """What the data say of a certificate. It is true if both findings are.

    `bound_follows`: the saved weights have a bound no higher than the one claimed.
    `prior_reproduced`: the prior's part of the rows gives the saved prior again, which shows that
    the prior took nothing from the certified rows.
    """

    command = "recheck"
    confirmed: bool
    bound_follows: bool
    prior_reproduced: bool
    claim: str
    bound: float
    empirical_risk: float
    kl: float

    def __bool__(self) -> bool:
        return self.confirmed

    def tables(self) -> Sequence[Table]:
        follows = "follows" if self.bound_follows else "does NOT follow"
        findings = [
            f"The claim: {self.claim}",
            f"It {follows} from these rows, which give an empirical risk of "
            f"{rounded_up(self.empirical_risk)}, a KL of {rounded_up(self.kl)} and a bound of "
            f"{rounded_up(self.bound)}.",
            "The prior's part of the rows gives the saved prior again."
            if self.prior_reproduced
            else "The prior's part of the rows does NOT give the saved prior again: the data, "
            "their order or the software have changed, or the prior has seen other rows.",
        ]
        return [Table("Confirmed" if self.confirmed else "Not confirmed", notes=findings)]


def recheck(certificate: "Certificate", source: Any, reading: dict[str, Any]) -> Recheck:
    """Read and split `source` as the certificate's setting says; `reading` overrides that."""
    reading = {name: certificate.setting.get(name) for name in READING_OPTIONS} | reading
    method = Method.of(**certificate.setting)
    split = Split.of(_comparable(read_dataset(source, **reading), certificate), method)
    prior, posterior, n = certificate.prior, certificate.posterior, len(split.certified.target)
    relearned = learn_prior(split.prior, method, rows_to_certify=n)
    reproduced = _alike(relearned.to_dict(), prior.to_dict())

    (risk,) = CertifiedRows(prior, split.certified).risks(posterior)
    kl = posterior.kl_from(prior.candidate(certificate.prior_deviation))
    low, high = prior.loss.range
    # Both risks carry the allowance, half of which may go to the machines' differences.
    if 0 < risk - certificate.empirical_risk <= (high - low) * FIXED_ALLOWANCE / 2:
        risk = max(certificate.empirical_risk, low)
    bound = bound_from(prior, risk, kl, n, certificate.delta)
    follows = bound <= certificate.bound
    return Recheck(
        confirmed=follows and reproduced,
        bound_follows=follows,
        prior_reproduced=reproduced,
        claim=wording.claim(certificate),
        bound=bound,
        empirical_risk=risk,
        kl=kl,
        setting=plain({"data": path_of(source), **reading}),
    )


def _comparable(dataset: Dataset, certificate: "Certificate") -> Dataset:
    def outline(rows: int, inputs: int, classes: tuple[str, ...]) -> str:
        kind = f"the classes {' and '.join(map(quoted, map(folded, classes)))}"
        return f"{rows:,} rows, {inputs:,} inputs and {kind if classes else 'a numeric target'}"

    found = outline(len(dataset.target), len(dataset.inputs.columns), dataset.classes)
    inputs = len(certificate.prior.coding.columns)
    saved = outline(certificate.rows, inputs, certificate.target.classes)
    if found != saved:
        raise InputError(f"The certificate is for a table with {saved}, but this has {found}.")
    return dataset


def _alike(first: Any, second: Any) -> bool:
    """Whether two JSON values agree, up to drift in their numbers and to the columns' names."""
    if isinstance(first, dict) and isinstance(second, dict):
        names = {"name", "named"} if "role" in first or "columns" in first else set()
        return all(_alike(first[key], second[key]) for key in first.keys() - names)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_alike, first, second))
    if isinstance(first, float) and isinstance(second, float):
        return bool(np.isclose(first, second, rtol=_RELATIVE_DRIFT, atol=_ABSOLUTE_DRIFT))
    return bool(first == second)
