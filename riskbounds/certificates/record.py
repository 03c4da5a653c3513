"""What a certificate holds and how it is stored. Nothing here words it, predicts or rechecks."""

import copy
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from riskbounds.certificates.diagnostics import Diagnostics
from riskbounds.certificates.fit_options import FitOptions
from riskbounds.certificates.integrity import check_stored
from riskbounds.certificates.migrations import SCHEMA, migrated
from riskbounds.certificates.posterior import Weights
from riskbounds.certificates.predictors import (
    PREDICTORS,
    LedgerEntry,
    PosteriorPredictor,
    Predictor,
)
from riskbounds.certificates.prior import LearnedPrior
from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.records import Record, plain
from riskbounds.core.validation import Array
from riskbounds.report.results import Report
from riskbounds.tables.cells import number_label, parse_number
from riskbounds.tables.faults import MISSING_RULES
from riskbounds.tables.notation import Notation

DERIVED = ("loss", "predictor", "tolerance", "bayes_bound", "ledger")


@dataclass(frozen=True)
class TargetColumn(Record):
    """The predicted column: its place from 0, and the classes that −1 and +1 stand for, if any."""

    name: str
    place: int
    classes: tuple[str, ...]

    def values(self, scores: Array) -> Array:
        """The targets that scores predict. Classes come as numbers, truth values or text."""
        if not self.classes:
            return scores
        labels = np.array(self.classes)
        numbers = [parse_number(label, ".") for label in self.classes]
        if set(self.classes) == {"False", "True"}:
            labels = labels == "True"
        elif all(re.fullmatch(r"0|-?[1-9][0-9]*", label) for label in self.classes):
            labels = np.array(list(map(int, self.classes)))
        elif tuple(map(number_label, numbers)) == self.classes and math.isfinite(sum(numbers)):
            labels = np.array(numbers)
        return np.asarray(labels[(scores > 0).astype(int)])


@dataclass(frozen=True, repr=False, eq=False)
class CertifiedModel(Report):
    """The fields of a `Certificate`, and the figures that follow from them."""

    command = "certify"
    newest_schema = SCHEMA

    bound: float
    empirical_risk: float
    kl: float
    n: int
    rows: int
    delta: float
    converged: bool
    context: Diagnostics
    notes: tuple[str, ...]
    target: TargetColumn
    prior_deviation: float
    prior: LearnedPrior
    posterior: Weights
    notations: tuple[Notation, ...]

    def __post_init__(self) -> None:
        prior, posterior, columns = self.prior, self.posterior, len(self.prior.coding.columns)
        vectors = (prior.centre, posterior.mean, posterior.deviation)
        shapes = {validation.array("posterior", vector, ndim=(1,)).shape for vector in vectors}
        if not (
            self.rule.allows(prior, PosteriorPredictor(posterior, self.prior_deviation))
            and shapes == {(prior.features.width,)}
            and prior.features.takes(prior.coding.width)
            and len(self.notations) == columns + 1
            and len(self.target.classes) in (0, 2)
            and 0 <= self.target.place <= columns
            and self.context.draws > 0
        ):
            raise InputError("The certificate is damaged: its weights do not fit its columns.")

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        current = migrated(stored)
        check_stored(current, cls, "certificate")
        check_stored(current["setting"], FitOptions, "certificate.setting")
        certificate = super().from_dict(current)
        certificate.__dict__["_as_opened"] = copy.deepcopy(dict(stored))
        return certificate

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values. A certificate that was opened is saved as it came."""
        if "_as_opened" in self.__dict__:
            return copy.deepcopy(dict(self.__dict__["_as_opened"]))
        stored = super().to_dict() | {"schema": SCHEMA}
        # The long parts go last, so that the file opens on what a person would look for.
        model = {name: stored.pop(name) for name in ("prior", "posterior", "notations")}
        return stored | {name: plain(getattr(self, name)) for name in DERIVED} | model

    @property
    def rule(self) -> Predictor:
        """How the posterior predicts, with the theorem for that."""
        return PREDICTORS[validation.choice("predictor", self.setting["predictor"], PREDICTORS)]

    @property
    def loss(self) -> str:
        """zero-one, miss or log."""
        return self.prior.loss.name

    @property
    def predictor(self) -> str:
        """Whose risk `bound` covers: gibbs, gibbs and bayes, or point."""
        covers_bayes = self.rule.is_random and not self.prior.loss.counts_errors
        return self.rule.title.lower() + " and bayes" * covers_bayes

    @property
    def tolerance(self) -> float | None:
        """The distance, in the target's units, past which a prediction is a miss."""
        return self.prior.loss.tolerance * float(self.prior.target_scaling.unit) or None

    @property
    def bayes_bound(self) -> float:
        """The guarantee for `predict`. Where it errs, at least half of the Gibbs draws do."""
        is_vote = self.rule.is_random and self.prior.loss.counts_errors
        return min(2 * self.bound, 1.0) if is_vote else self.bound

    @property
    def ledger(self) -> tuple[LedgerEntry, ...]:
        """How δ was spent, and every candidate that was paid for."""
        return self.rule.ledger(self.prior, self.context.draws, self.kl, self.delta)

    @property
    def is_one_against_rest(self) -> bool:
        """Whether the first class stands for several labels."""
        classes, is_chosen = self.target.classes, self.setting.get("positive") is not None
        return is_chosen and bool(classes) and classes[0] == f"not {classes[-1]}"

    @property
    def missing_rule(self) -> str:
        """What became of the certified table's missing cells: error, drop or impute."""
        return validation.choice("missing", self.setting.get("missing") or "error", MISSING_RULES)

    @property
    def group(self) -> str | None:
        """The column whose groups of rows were the draws, if any."""
        group = self.setting.get("group")
        return None if group is None else str(group)
