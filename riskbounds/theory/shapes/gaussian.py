"""The Gaussian loss, plain or smoothed."""

from collections.abc import Iterator
from dataclasses import dataclass

from flint import arb

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import BALLS, lower, upper
from riskbounds.report.typesetting import typeset
from riskbounds.theory import losses
from riskbounds.theory.deviations import gaussian_deviation
from riskbounds.theory.enclosed import gaussian
from riskbounds.theory.shapes.score import Ranges, ScoreShape
from riskbounds.theory.shapes.shape import Deviation, Geometry, LossShape

BOUNDED_TARGETS = typeset(
    "$E[y²|x] ≤ Y²$ at every $x$, where $Y$ is `target_bound` or `target_rms`"
)


@dataclass(frozen=True)
class PlainGaussianShape(LossShape):
    """(y − f)²/(2σ_Y²) plus a constant, where σ_Y is `noise`."""

    noise: float

    reads_targets = linear_in_target = True

    def deviations(self, geometry: Geometry) -> Iterator[Deviation]:
        if geometry.bayes or geometry.target_rms is None:
            return
        # A latent variance adds a constant to the loss, or else shrinks the point's x and y.
        box = geometry.dim, geometry.reach, geometry.variance
        constant = gaussian_deviation(BALLS, geometry.target_rms, *box) / self._noise_variance
        yield Deviation(upper(constant), "its three terms", (BOUNDED_TARGETS,))

    def spread(self, geometry: Geometry) -> float | None:
        if geometry.bayes or geometry.target_bound is None:
            return None
        target, reach = BALLS.number(geometry.target_bound), BALLS.number(geometry.reach)
        # (Y + B)² less (Y − B)₊², without the cancellation.
        squares = 4 * target * reach + BALLS.square(BALLS.maximum(reach - target, 0))
        return upper((squares + geometry.variance) / (2 * self._noise_variance))

    def lacks(self, geometry: Geometry) -> str:
        return "a smoothed loss" if geometry.bayes else "`target_bound`, or a smoothed loss"

    @property
    def _noise_variance(self) -> arb:
        return BALLS.square(BALLS.number(self.noise))


@dataclass(frozen=True)
class SmoothedGaussianShape(ScoreShape):
    """−log((1−α)N(y; f, σ_Y²) + α), where α > 0 is `smoothing` and σ_Y is `noise`.

    A collapsed latent variance adds to the noise, which widens none of the ranges.
    """

    smoothing: float
    noise: float

    def printed_hessian(self, ops: Arithmetic[Value], geometry: Geometry) -> Value:
        smoothing, noise = ops.number(self.smoothing), ops.number(self.noise)
        return losses.gaussian_curvature_printed(ops, smoothing, noise)

    def ranges(self) -> Ranges:
        noise = BALLS.number(self.noise)
        extremes = gaussian.extremes(upper(self._height(noise)))
        curvature = losses.gaussian_curvature(BALLS, self.smoothing, self.noise)
        slope, concavity = extremes.slope / noise, extremes.concavity / noise**2
        return Ranges(
            curvature=curvature,
            concavity=concavity,
            loss_range=losses.gaussian_loss_range(BALLS, self.smoothing, self.noise),
            slope=slope,
            collapsed_concavity=concavity,
            bayes_spreads=(-extremes.bayes_concavity / noise**2 / 2, curvature / 2),
        )

    def central_factor(self, geometry: Geometry, eta: float) -> tuple[float, float]:
        noise = BALLS.number(self.noise)
        noisiest = (noise**2 + geometry.latent * BALLS.number(geometry.input_norm) ** 2).sqrt()
        lowest, height = lower(self._height(noisiest)), upper(self._height(noise))
        beta = min(eta, gaussian.proposed_beta(height))
        return beta, gaussian.factor(lowest, height, beta)

    def _height(self, noise: arb) -> arb:
        smoothing = BALLS.number(self.smoothing)
        return ((1 - smoothing) / (smoothing * noise * (2 * BALLS.pi).sqrt())).log()
