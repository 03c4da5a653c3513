"""A loss ℓ(f, y) that a user has written down: what y may be, and the loss's values."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from riskbounds.checker.terms import Term, add, exp, make
from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.enclosure.algebra import condensed, normal, shows, walls
from riskbounds.enclosure.boxes import Box, inner_points
from riskbounds.enclosure.curvature import domains as where_
from riskbounds.enclosure.curvature.cases import Case, jumps, resolved, side, smoothed
from riskbounds.enclosure.curvature.constants import Prover, derivative
from riskbounds.enclosure.curvature.domains import LINE, SIGNS, Domains, SymbolDomain
from riskbounds.enclosure.curvature.pieces import kinks
from riskbounds.enclosure.curvature.reading import SCORE, TARGET, read, refusing_excess, term_of
from riskbounds.enclosure.tidying import put, tidy
from riskbounds.expressions.nodes import ONE, ZERO, Node, substitute, variable
from riskbounds.expressions.translation import from_checker
from riskbounds.models.expression_values import ExpressionValues

BITS = SymbolDomain((ZERO, ONE))
LABELS = (SIGNS, BITS)

_F, _Y = variable("f"), variable("y")
# A larger log loss is that of a probability so small that cancellation may have spoiled it.
_TRUSTED_UP_TO = 10.0


@dataclass(frozen=True)
class WrittenLoss:
    """The unsmoothed loss, the values that its symbols may take, and the smoothing α."""

    plain: Node
    domains: Domains
    smoothing: float

    def __getstate__(self) -> dict[str, object]:
        """Without the checker's terms, which do not pickle."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @classmethod
    def of(cls, loss: Any, where: Any, labels: Any, smoothing: Any, binary: bool | None) -> Self:
        """Read the options. `binary` says whether the sampler draws labels, if that is known."""
        plain, domains = read("loss", loss), where_.read_domains(where)
        if "f" in domains:
            raise InputError("`where` cannot confine f here, since a Gaussian q gives every score.")
        if labels is not None:
            binary = validation.choice("labels", labels, ("binary", "real")) == "binary"
            if binary != (domains.get("y", SIGNS if binary else LINE) in LABELS):
                raise InputError(f"`labels` is {labels}, but `where` has y={domains['y']}.")
        if "y" not in domains:
            domains["y"] = SIGNS if (binary if labels else _has_labels(plain, binary)) else LINE
        if _Y not in plain.variables:
            margins = {SIGNS: _Y * _F, BITS: (2 * _Y - 1) * _F}
            plain = substitute(plain, {_F: margins.get(domains["y"], _Y - _F)})
        where_.check_symbols(plain, domains)
        return cls(plain, domains, validation.real("smoothing", smoothing, at_least=0, below=1))

    @property
    def targets(self) -> SymbolDomain:
        return self.domains["y"]

    @property
    def some_targets(self) -> Array:
        if not self.targets.interval:
            return np.array(self._target_values)
        ends = inner_points(*side(self.targets))
        return np.array([where_.as_float(from_checker(end)) for end in ends])

    @cached_property
    def expression(self) -> Node:
        return smoothed(self.plain, self.smoothing)

    @cached_property
    def has_kinks(self) -> bool:
        return any(not shows((), make("abs", zero), strict=True) for zero in kinks(self._tidied))

    @cached_property
    def is_of_residual(self) -> bool:
        """Whether it is a function of y − f, and so has one shape at every target."""
        return TARGET not in normal(tidy(put(self._tidied, {SCORE: SCORE + TARGET}))).variables

    def is_normalised(self) -> bool:
        """Whether y has two values, and exp(−ℓ) summed over them provably does not depend on f."""
        if self.targets.interval or len(self.targets.values) != 2:
            return False
        losses = (_tidied(substitute(self.plain, {_Y: y})) for y in self.targets.values)
        return SCORE not in normal(tidy(add(*(exp(-loss) for loss in losses)))).variables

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
        return Prover(self.expression, self.domains)

    def curvature_on(self, reach: float, targets: tuple[float, ...]) -> float | None:
        """A proved bound on ℓ″ for |f| ≤ `reach`, at the targets from the first to the last."""
        box: dict[str, Any] = {"f": (-reach, reach)}
        if self.targets.interval:
            box["y"] = (targets[0], targets[-1]) if len(targets) > 1 else targets[0]
        return Prover(self.expression, {**self.domains, **where_.read_domains(box)}).curvature.upper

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
        # A zero that is only touched, as in (f**2 + f**4)**(1/2), is crossed by the slope.
        zeros = list(dict.fromkeys(kinks(self._tidied)))
        return ExpressionValues([*zeros, *map(derivative, zeros)])

    @cached_property
    def _target_values(self) -> list[float]:
        return [where_.as_float(value) for value in self.targets.values]

    @cached_property
    def _fixed(self) -> Case:
        """The loss as it was written, in f and y alone."""
        others = {name: domain for name, domain in self.domains.items() if name != "y"}
        for name, domain in others.items():
            if len(domain.values) > 1:
                raise InputError(f"To fit a model, `where` must give {name} a single value.")
        loss = substitute(self.expression, {variable(x): d.values[0] for x, d in others.items()})
        ends = sorted(self.targets.values, key=where_.as_float)
        box = Box(
            {SCORE: side(LINE), TARGET: side(SymbolDomain((ends[0], ends[-1]), interval=True))}
        )
        return Case(resolved(term_of("loss", loss), walls(box)), box)

    @cached_property
    def _tidied(self) -> Term:
        loss = condensed(self._fixed.loss)
        if any(SCORE in jump.args[0].variables for jump in jumps(loss)):
            raise InputError("`loss` may jump as f moves, so no fit can follow its slope.")
        return loss

    @cached_property
    @refusing_excess()
    def _values(self) -> ExpressionValues:
        loss, slope = self._tidied, derivative(self._tidied)
        if self._fixed.doubts():
            # What has cancelled must have a value too.
            loss += 0 * make("atan", self._fixed.loss)
        return ExpressionValues([loss, slope, derivative(slope)])


def _tidied(loss: Node) -> Term:
    return tidy(resolved(term_of("loss", loss), ()))


def _has_labels(written: Node, drawn: bool | None) -> bool:
    """Whether y is ±1, going by the form of the loss and by what the sampler draws."""
    loss = _tidied(written)
    if _Y not in written.variables:
        is_even = normal(tidy(loss - put(loss, {SCORE: -SCORE}))).value == 0
        return not is_even if drawn is None else drawn
    return TARGET not in put(loss, {SCORE: SCORE / TARGET}).variables or bool(drawn)
