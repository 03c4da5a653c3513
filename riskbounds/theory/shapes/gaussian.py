"""The Gaussian loss, plain or smoothed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from riskbounds.core.arithmetic import Value
from riskbounds.core.balls import BALLS, lower, upper
from riskbounds.theory import losses
from riskbounds.theory.enclosed import gaussian
from riskbounds.theory.shapes.score import Ranges, ScoreShape
from riskbounds.theory.shapes.shape import Deviation, Region, by_heat_flow

BOUNDED_TARGETS = "E[y²|x] ≤ Y² at every x, where Y is `target_bound` or `target_rms`"


@dataclass(frozen=True)
class GaussianShape(ScoreShape):
    """−log((1−α)N(y; f, σ_Y²) + α), where α is `smoothing` and σ_Y is `noise`.

    A collapsed latent variance adds to the noise, which widens none of the ranges.
    """

    smoothing: float
    noise: float

    @property
    def plain_gaussian(self) -> bool:
        return not self.smoothing

    def ranges(self) -> Ranges | None:
        if not self.smoothing:
            return None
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

    def deviations(self, region: Region) -> Iterator[Deviation]:
        yield from super().deviations(region)
        if not (self.smoothing or region.bayes or region.target_bound is None):
            # A latent variance leaves the slope (a − y)/σ_Y² as it is, or lowers it.
            scale = BALLS.number(region.input_norm) / BALLS.square(BALLS.number(self.noise))
            found = by_heat_flow(
                region.dim,
                region.mean_norm,
                region.max_variance,
                laplacian_range=scale * BALLS.number(region.input_norm),
                slope=scale * BALLS.number(region.target_bound),
                slope_growth=scale * BALLS.number(region.input_norm),
            )
            yield replace(found, assumptions=(BOUNDED_TARGETS,))

    def lacks(self, region: Region) -> str:
        return "a smoothed loss" if region.bayes else "`target_bound`, or a smoothed loss"

    def central_factor(self, region: Region, eta: float) -> tuple[float, float] | None:
        if not self.smoothing:
            return None
        noise = BALLS.number(self.noise)
        noisiest = (noise**2 + region.latent * BALLS.number(region.input_norm) ** 2).sqrt()
        lowest, height = lower(self._height(noisiest)), upper(self._height(noise))
        beta = min(eta, gaussian.proposed_beta(height))
        return beta, gaussian.factor(lowest, height, beta)

    def _height(self, noise: Value) -> Value:
        smoothing = BALLS.number(self.smoothing)
        return ((1 - smoothing) / (smoothing * noise * (2 * BALLS.pi).sqrt())).log()
