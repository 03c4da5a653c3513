"""A loss ℓ(f, y) that a user has written down: what y may be, and the loss's values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
import sympy

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.enclosure.algebra import is_expandable
from riskbounds.enclosure.boxes import inner_points
from riskbounds.enclosure.curvature import domains as where_
from riskbounds.enclosure.curvature.constants import Prover, derivative
from riskbounds.enclosure.curvature.domains import LINE, SIGNS, Domain
from riskbounds.enclosure.curvature.pieces import kinks
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.parser import SCORE, TARGET, read, substituted
from riskbounds.models.expression_values import ExpressionValues
from riskbounds.theory.shapes.score import Ranges, ScoreShape

BITS = Domain((sympy.S.Zero, sympy.S.One))
LABELS = (SIGNS, BITS)

# A larger log loss is that of a probability so small that cancellation may have spoiled it.
_TRUSTED_UP_TO = 10.0


@dataclass(frozen=True, eq=False)
class _WrittenShape(ScoreShape):
    """Ranges that are proved for the loss and for its negative, once a bound asks for them."""

    loss: Prover
    negative: Prover
    tangent: Callable[[], float | None]
    """Proves a bound on |ℓ′| at f = 0."""

    def ranges(self) -> Ranges | None:
        curvature = self.loss.curvature.upper
        if curvature is None or (concavity := self.negative.curvature.upper) is None:
            return None
        slope, loss_range = self.loss.slope.upper, self.loss.range.upper
        return Ranges(
            curvature=max(curvature, 0.0),
            concavity=max(concavity, 0.0),
            loss_range=loss_range,
            slope=slope,
            slope_at_zero=self.tangent() if slope is None and loss_range is None else None,
        )


@dataclass(frozen=True)
class WrittenLoss:
    """The unsmoothed loss, the values that its symbols may take, and the smoothing α."""

    plain: Expression
    domains: Mapping[Expression, Domain]
    smoothing: float

    @classmethod
    def of(cls, loss: Any, where: Any, labels: Any, smoothing: Any, binary: bool | None) -> Self:
        """Read the options. `binary` says whether the sampler draws labels, if that is known."""
        plain, domains = read("loss", loss), where_.read_domains(where)
        if SCORE in domains:
            raise InputError("`where` cannot confine f here, since a Gaussian q gives every score.")
        if labels is not None:
            binary = validation.choice("labels", labels, ("binary", "real")) == "binary"
            if binary != (domains.get(TARGET, SIGNS if binary else LINE) in LABELS):
                raise InputError(f"`labels` is {labels}, but `where` has y={domains[TARGET]}.")
        if TARGET not in domains:
            domains[TARGET] = SIGNS if (binary if labels else _has_labels(plain, binary)) else LINE
        if not plain.has(TARGET):
            margins = {SIGNS: TARGET * SCORE, BITS: (2 * TARGET - 1) * SCORE}
            argument = margins.get(domains[TARGET], TARGET - SCORE)
            plain = substituted("loss", plain, {SCORE: argument})
        where_.check_symbols(plain, domains)
        return cls(plain, domains, validation.real("smoothing", smoothing, at_least=0, below=1))

    @property
    def targets(self) -> Domain:
        return self.domains[TARGET]

    @property
    def some_targets(self) -> Array:
        values = self.targets.values
        return np.array(inner_points(*values) if self.targets.interval else values, float)

    @cached_property
    def expression(self) -> Expression:
        return where_.smoothed(self.plain, self.smoothing)

    @cached_property
    def has_kinks(self) -> bool:
        return any(not (zero.is_positive or zero.is_negative) for zero in kinks(self._fixed))

    def is_normalised(self) -> bool:
        """Whether y has two values, and exp(−ℓ) summed over them provably does not depend on f."""
        if self.targets.interval or len(self.targets.values) != 2:
            return False
        chance = where_.likelihood_of(self.plain)
        total = sympy.Add(*(substituted("loss", chance, {TARGET: y}) for y in self.targets.values))
        return is_expandable(total) and not sympy.cancel(total.rewrite(sympy.erf)).has(SCORE)

    @property
    def binary(self) -> bool:
        return self.targets in LABELS

    @property
    def bits(self) -> bool:
        return self.targets == BITS

    @property
    def where(self) -> tuple[str, ...]:
        return where_.spelled(self.domains)

    def prover(self) -> Prover:
        return Prover(where_.cases(self.expression, self.domains))

    def shape(self, prover: Prover) -> ScoreShape:
        negative = Prover(where_.cases(-self.expression, self.domains))
        return _WrittenShape(prover, negative, cache(self._slope_at_zero))

    def _slope_at_zero(self) -> float | None:
        slope = derivative(self.expression).subs(SCORE, 0)
        # At a kink, even one that cancels, SymPy's value of the derivative can be wrong.
        if self.has_kinks or slope.has(sympy.nan, sympy.zoo):
            return None
        return Prover(where_.cases(slope * SCORE, self.domains)).slope.upper

    def nearest_targets(self, values: Array) -> Array:
        allowed = np.asarray(self._target_values)
        if self.targets.interval:
            return np.asarray(np.clip(values, *allowed))
        return np.asarray(allowed[np.abs(values[..., None] - allowed).argmin(axis=-1)])

    def check_targets(self, target: Array) -> None:
        """The constants hold only for the targets that they were proved for."""
        ends = self._target_values
        if self.targets.interval:
            allowed = (ends[0] <= target) & (target <= ends[1])
        else:
            allowed = np.isin(target, ends)
        if not np.all(allowed):
            stray = np.asarray(target)[~allowed].flat[0]
            raise InputError(
                f"A target is {stray:g}, but `loss` is stated for y={self.targets}: "
                "change `labels` or `where`."
            )

    def derivatives(self, score: Array, target: Array) -> Array:
        """ℓ, ℓ′ and ℓ″, stacked. A kink adds nothing to ℓ″."""
        result = np.empty((3, *np.broadcast_shapes(np.shape(score), np.shape(target))))
        result[0], result[1], result[2] = self._values.in_floats(score, target)
        doubtful = ~((np.abs(result[0]) < _TRUSTED_UP_TO) & np.isfinite(result[1:]).all(axis=0))
        if doubtful.any():
            points = (np.broadcast_to(each, doubtful.shape)[doubtful] for each in (score, target))
            for order, values in enumerate(self._values.in_logarithms(*points)):
                result[order, doubtful] = values
            if (undefined := np.isnan(result[0])).any():
                f, y = (each[undefined][0] for each in np.broadcast_arrays(score, target))
                if np.isfinite(f):
                    raise InputError(f"`loss` has no real value at f = {f:g}, y = {y:g}.")
        return result

    def switches(self, score: Array, target: Array) -> Array:
        """Functions of f, stacked, of which one changes sign at each kink."""
        values = self._switches.in_floats(score, target)
        return np.array(np.broadcast_arrays(score, target, *values)[2:])

    @cached_property
    def _switches(self) -> ExpressionValues:
        # A zero that is only touched, as in sqrt(f**2), is crossed by the slope.
        zeros = sorted(set(kinks(self._fixed)), key=str)
        return ExpressionValues([*zeros, *map(derivative, zeros)], [SCORE, TARGET])

    @cached_property
    def _target_values(self) -> list[float]:
        return [float(value) for value in self.targets.values]

    @cached_property
    def _fixed(self) -> Expression:
        """The loss in f and y alone."""
        others = {symbol: domain for symbol, domain in self.domains.items() if symbol != TARGET}
        for symbol, domain in others.items():
            if len(domain.values) > 1:
                raise InputError(f"To fit a model, `where` must give {symbol} a single value.")
        return substituted("loss", self.expression, {s: d.values[0] for s, d in others.items()})

    @cached_property
    def _values(self) -> ExpressionValues:
        slope = derivative(self._fixed)
        return ExpressionValues([self._fixed, slope, derivative(slope)], [SCORE, TARGET])


def _has_labels(loss: Expression, drawn: bool | None) -> bool:
    """Whether y is ±1, going by the form of the loss and by what the sampler draws."""
    if not loss.has(TARGET):
        return loss != loss.xreplace({SCORE: -SCORE}) if drawn is None else drawn
    of_margin = not loss.xreplace({SCORE: SCORE / TARGET}).has(TARGET)
    return of_margin or bool(drawn)
