"""What a loss can tell the bounds about itself over the family Q, and a general way to find it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from flint import arb

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import BALLS, precision, upper
from riskbounds.core.floats import FLOATS
from riskbounds.theory.heat_flow import blur_mass, blur_path, blur_scale, blurred_kl

_TIMES = np.geomspace(1e-4, 1e6, 241)


@dataclass(frozen=True, kw_only=True)
class Geometry:
    """The family Q and the inputs, as plain numbers, and how the algorithm scores a Gaussian."""

    dim: int
    mean_norm: float
    max_variance: float
    input_norm: float = 1.0
    target_bound: float | None = None
    """A bound on every |y|."""
    target_rms: float | None = None
    """A bound on the root of E[y²|x]. It is given whenever `target_bound` is."""
    latent: bool = False
    """Whether the score has a variance τ² of its own given w, with ‖x‖² + τ² ≤ B_x²."""
    collapsed: bool = True
    """Whether a latent level is averaged inside the logarithm, as under 2Bi and 2D."""
    bayes: bool = False
    """Whether q is averaged inside the logarithm too, as under 2D."""

    @property
    def pooled(self) -> bool:
        """Whether any Gaussian is averaged inside the logarithm."""
        return self.bayes or (self.latent and self.collapsed)

    @cached_property
    def reach(self) -> float:
        """B, the largest mean of a score."""
        return _product(self.mean_norm, self.input_norm)

    @cached_property
    def variance(self) -> float:
        """S², the largest variance that q gives a score."""
        return _product(self.max_variance, self.input_norm, self.input_norm)

    @cached_property
    def deviation(self) -> float:
        """The largest standard deviation of a score, its latent variance included."""
        with precision():
            widest = BALLS.maximum(self.max_variance, int(self.latent))
            return upper(widest.sqrt() * BALLS.number(self.input_norm))

    def diameter(self, scores: int) -> arb:
        """How far apart two members of Q can put a point's scores, in the Wasserstein metric."""
        return (
            4 * BALLS.square(BALLS.number(self.reach)) + scores * BALLS.number(self.variance)
        ).sqrt()


WITHIN_TARGET_BOUND = "no |y| exceeds `target_bound`"


@dataclass(frozen=True, order=True)
class Deviation:
    """A C with E (r − r̂)(q) ≤ C/√n, for any q in Q that may depend on the sample."""

    constant: float
    method: str
    assumptions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Influence:
    """Numbers h, ρ² and ω for `leave-one-out`.

    On every sample, the summed loss of each point under the fit without it exceeds the best
    point's by at most ρ²·D(h) + U, where the training gap U has the weight ω.
    """

    least_curvature: float
    squared_slope: float
    variance_weight: float = 1.0
    weight: float = 1.0
    """R, by which h is smaller in the covariance's factor than in the mean."""

    @classmethod
    def of_lipschitz(cls, slope: arb, curvature: float, spread: float) -> Self:
        """For a loss with a gradient of at most `slope`, and this least curvature and spread."""
        return cls(curvature, upper(slope * slope + arb(spread) * curvature))


@dataclass(frozen=True)
class Convexity:
    """A loss of one score is convex, with two continuous derivatives, |ℓ′| ≤ ρ and E ℓ″ ≥ h > 0.

    The last holds on the box.
    """

    slope: float
    least_curvature: float


class LossShape:
    """The form of a loss. A method gives None, or nothing, where the form is of no help.

    Methods run at Arb's raised precision, and round their floats to the safe side.
    """

    reads_targets: ClassVar[bool] = False
    """Whether a bound on the targets' size is of use."""
    linear_in_target: ClassVar[bool] = False
    """Whether k real targets at one score may be replaced by their mean, as no fit could tell."""

    @property
    def scores(self) -> int:
        """How many scores a point has, each with its own weights."""
        return 1

    @property
    def steep(self) -> bool:
        """Whether the loss is unbounded, and its slope may be too."""
        return False

    @property
    def no_hessian(self) -> str | None:
        """Why there is no B_H, if there is none."""
        return None

    @property
    def convexity_in_doubt(self) -> bool:
        """Whether the loss may be convex, although that was not proved."""
        return False

    def trace(self, ops: Arithmetic[Value], geometry: Geometry) -> Value | None:
        """T, unless it is the B_H of a loss of one score."""
        return None

    def printed_hessian(self, ops: Arithmetic[Value], geometry: Geometry) -> Value | None:
        """B_H as the supplement gives it; for a loss of a score, at B_x = 1."""
        return None

    def deviations(self, geometry: Geometry) -> Iterable[Deviation]:
        """A constant for `uniform` by each method that applies."""
        return ()

    def lacks(self, geometry: Geometry) -> str:
        """What `deviations` would need, if it gives none."""
        return "bounds on the loss's curvature from both sides, and on its range or its slope"

    def spread(self, geometry: Geometry) -> float | None:
        """The most that the loss of one row can differ between two of Q and the ball's points."""
        return None

    def influences(self, geometry: Geometry, ridge: float | None) -> Sequence[Influence] | str:
        """Constants for `leave-one-out` to choose among, or else what it would need.

        `ridge` is at most λ₀/B_x². It is None if the floor may bind, which changes only numbers.
        """
        return "a lower bound on the loss's curvature"

    def convexity(self, geometry: Geometry) -> Convexity | str:
        """The constants of `offset`, or else what it would need."""
        return "a Lipschitz loss of one score, with a lower bound on its curvature"

    def central_law(self, geometry: Geometry) -> str | None:
        """What `central` assumes of w* and the data, if less than the loss's own `central_law`."""
        return None

    def central_factor(self, geometry: Geometry, eta: float) -> tuple[float, float] | None:
        """A β and its c(β) for `central`, where the law of the data is the loss's `central_law`."""
        return None

    def point_radius(self, geometry: Geometry) -> float | None:
        """R, if the Bayes loss of each q in Q is the loss of a point within R of a fixed one."""
        return None

    def laplacian(self, geometry: Geometry) -> float | None:
        """T₀, if the Hessian is a difference of positive semidefinite matrices of trace ≤ T₀."""
        return None


def by_heat_flow(
    dim: int,
    radius: arb | float,
    variance: arb | float,
    *,
    laplacian_range: arb | float,
    loss_range: arb | float | None = None,
    slope: arb | float | None = None,
    slope_growth: arb | float = 0,
) -> Deviation:
    """C for a smooth loss, from the range A of its Laplacian, and its range u or its slope L.

    Under N(m₀, sI) the root mean square of ∇ℓ − ∇r is at most
    `slope` + `slope_growth`·√s.
    """

    def constant(
        ops: Arithmetic[Value], lift: Callable[[arb | float], Value], time: Value
    ) -> Value:
        family = (ops.number(dim), lift(radius), lift(variance))
        ends = []
        if loss_range is not None:
            ends.append(lift(loss_range) * ops.sqrt(blurred_kl(ops, time, *family) / 2))
        if slope is not None:
            spread = lift(slope) + lift(slope_growth) * ops.sqrt(time + lift(variance) / 2)
            ends.append(spread * ops.sqrt(blur_mass(ops, time, *family)))
        path = lift(laplacian_range) * blur_path(ops, time, *family) / 2
        return path + ops.minimum(ends[0], ends[-1])

    with np.errstate(all="ignore"):
        # By the slope, the best blur is as wide as the ball; by the range, as one axis of it.
        scales = [blur_scale(FLOATS, size, float(radius), float(variance)) for size in (dim, 1)]
        times = np.multiply.outer(np.array(scales), _TIMES).ravel()
        time = times[np.argmin(np.nan_to_num(constant(FLOATS, float, times), nan=math.inf))]
    return Deviation(upper(constant(BALLS, BALLS.number, BALLS.number(time))), "the heat flow")


def _product(*factors: float) -> float:
    with precision():
        return upper(math.prod(map(BALLS.number, factors)))
