"""An η that is a formula in n, which gives each sample size its own problem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.floats import FLOATS
from riskbounds.guarantees.setup import Setup
from riskbounds.theory.problem import ETA
from riskbounds.theory.typed_formula import TypedFormula


@dataclass(frozen=True)
class EtaRule:
    """The formula as it was typed, and its value at each n."""

    text: str
    values: Mapping[int, float]

    @classmethod
    def of(cls, given: object, sizes: Sequence[int]) -> Self | None:
        """None unless the keyword `eta` is text."""
        if not isinstance(given, str):
            return None
        formula = TypedFormula(given, option=ETA, example="1/sqrt(n)")
        if set(formula.names) - {"n"}:
            validation.refuse(ETA, given, "a number, or a formula in n alone such as 1/sqrt(n)")
        values = {}
        for n in sizes:
            with np.errstate(all="ignore"):
                value = float(formula(FLOATS, {"n": float(n)}))
            try:
                values[n] = ETA.checked(value)
            except InputError as error:
                raise InputError(f"At n = {n:,}, {error}") from error
        return cls(str(formula), values)

    def starting(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The options with a number for η, from which a setup can be built."""
        return {**options, ETA: next(iter(self.values.values()))}

    def at(self, n: int, setup: Setup) -> Setup:
        options = {**setup.problem.options, str(ETA): self.values[n]}
        return replace(setup, problem=replace(setup.problem, eta=self.values[n], options=options))
