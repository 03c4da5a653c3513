"""Turn the options of `boost` into a starting point, limits and an amount of work."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from riskbounds.core import validation
from riskbounds.core.validation import Array
from riskbounds.inference.boosting.ascent import Effort
from riskbounds.inference.boosting.atoms import Atoms
from riskbounds.inference.boosting.kinds import DIAGONAL, FULL, AtomKind, kind_named
from riskbounds.inference.boosting.limits import AtomLimits
from riskbounds.inference.boosting.rounds import decaying_entropy_weight

MAX_FULL_DIM = 500
MAX_TERMS_WITHOUT_GRADIENT = 1000
MAX_ATOMS = 200
MAX_NUMBERS = 10**7

_FULL_BY_DEFAULT = 20
_FAR = 1e15
_REACH = 20.0
_NARROWEST = 1e-4


@dataclass(frozen=True)
class GivenLimits:
    """The limits that the user gave. Those left out follow from the first atom."""

    widest: AtomLimits
    has_box: bool
    has_scales: bool

    @classmethod
    def of(cls, dim: int, box: Any, scale_range: Any) -> Self:
        low, high = corners((-_FAR, _FAR) if box is None else box, dim)
        least, most = (1 / _FAR, _FAR) if scale_range is None else scale_ends(scale_range)
        limits = AtomLimits(low=low, high=high, min_scale=least, max_scale=most)
        return cls(limits, box is not None, scale_range is not None)

    def starts(self, kind: AtomKind, count: int, rng: np.random.Generator) -> Atoms:
        """Atoms all over the box, or without one, around the origin."""
        low, high = self.widest.low, self.widest.high
        if not self.has_box:
            return Atoms.spherical(kind, rng.standard_normal((count, len(low))), 1.0)
        return Atoms.spherical(kind, rng.uniform(low, high, (count, len(low))), (high - low) / 40)

    def around(self, first: Atoms) -> AtomLimits:
        limits, deviations = self.widest, first.deviations[0]
        if not self.has_box:
            reach = _REACH * deviations
            limits = replace(limits, low=first.means[0] - reach, high=first.means[0] + reach)
        if self.has_scales:
            return limits
        # A mode elsewhere in the box may be far wider than the first one found.
        widest = max(_REACH, float(np.min((limits.high - limits.low) / deviations)) / 4)
        return replace(limits, min_scale=_NARROWEST, max_scale=widest, unit=first)


def corners(box: Any, dim: int) -> tuple[Array, Array]:
    """A box's two corners, each given as a number or as one for each coordinate."""
    wanted = f"a pair (low, high) with low < high, each a number or {dim} of them"
    ends = [validation.array("box", end, ndim=(0, 1)) for end in _pair("box", box, wanted)]
    if any(end.size not in (1, dim) for end in ends) or np.any(ends[0] >= ends[1]):
        validation.refuse("box", box, wanted)
    if max(np.abs(end).max() for end in ends) > _FAR:
        validation.refuse("box", box, f"within ±{_FAR:g}")
    return np.broadcast_to(ends[0], dim), np.broadcast_to(ends[1], dim)


def scale_ends(scale_range: Any) -> tuple[float, float]:
    """The least and the largest standard deviation."""
    wanted = "a pair (low, high) with 0 < low ≤ high"
    least, most = (
        validation.real("scale_range", end, at_least=1 / _FAR, at_most=_FAR)
        for end in _pair("scale_range", scale_range, wanted)
    )
    if least > most:
        validation.refuse("scale_range", scale_range, wanted)
    return least, most


def atom_kind(atoms: Any, dim: int) -> AtomKind:
    if atoms is None:
        return FULL if dim <= _FULL_BY_DEFAULT else DIAGONAL
    return kind_named("atoms", atoms)


def schedule(entropy_weight: Any) -> Callable[[int], float]:
    """λ as a function of the iteration."""
    if entropy_weight is None:
        return decaying_entropy_weight
    if callable(entropy_weight):
        return lambda iteration: validation.positive("entropy_weight", entropy_weight(iteration))
    constant = validation.positive("entropy_weight", entropy_weight)
    return lambda iteration: constant


def effort(
    kind: AtomKind, dim: int, *, has_gradient: bool, components: int, restarts: int
) -> Effort:
    """Enough draws for a step's regression. In high dimension fewer do, and cost more."""
    validation.within_limit("`components` + `restarts`", components + restarts, MAX_ATOMS)
    validation.within_limit("`dim` × the atoms at work", dim * (components + restarts), MAX_NUMBERS)
    if kind.correlated:
        validation.within_limit("`dim` for full atoms", dim, MAX_FULL_DIM)
    if has_gradient:
        pairs = max(16, 2 * dim) if kind.correlated else 16 if dim <= 1000 else 4
    else:
        terms = kind.scale_parameters(dim)
        what = "Without `gradient`, the number of an atom's scale parameters"
        validation.within_limit(what, terms, MAX_TERMS_WITHOUT_GRADIENT)
        pairs = max(64, (2 if kind.correlated else 4) * terms)
    return Effort(
        restarts=restarts,
        step_pairs=pairs,
        replicate_pairs=int(np.clip(512 // dim, 4, 128)),
        search_steps=20,
        refine_steps=120,
        final_refits=2,
        patience=3,
    )


def _pair(name: str, value: Any, wanted: str) -> tuple[Any, Any]:
    try:
        low, high = value
    except (TypeError, ValueError):
        validation.refuse(name, value, wanted)
    return low, high
