"""The Gaussian loss, plain or smoothed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from flint import arb

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.balls import BALLS, lower, upper
from riskbounds.report.typesetting import typeset
from riskbounds.theory import losses
from riskbounds.theory.enclosed import gaussian
from riskbounds.theory.shapes.score import Ranges, ScoreShape
from riskbounds.theory.shapes.shape import Deviation, Geometry, LossShape, by_heat_flow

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
        # A latent variance leaves the slope (a − y)/σ_Y² as it is, or lowers it.
        norm = BALLS.number(geometry.input_norm)
        scale = norm / BALLS.square(BALLS.number(self.noise))
        found = by_heat_flow(
            geometry.dim,
            geometry.mean_norm,
            geometry.max_variance,
            laplacian_range=scale * norm,
            slope=scale * BALLS.number(geometry.target_rms),
            slope_growth=scale * norm,
        )
        yield replace(found, assumptions=(BOUNDED_TARGETS,))

    def lacks(self, geometry: Geometry) -> str:
        return "a smoothed loss" if geometry.bayes else "`target_bound`, or a smoothed loss"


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
            bayes_slopes=(-slope, slope),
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
