"""All that is learned from the prior's part of the rows.

`learn_prior` is handed that part alone, so that nothing it gives can depend on a certified row.
"""

import math
from dataclasses import dataclass

import numpy as np

from riskbounds.certificates.features import FeatureMap
from riskbounds.certificates.fit_options import FitOptions
from riskbounds.certificates.losses import CertifiedLoss
from riskbounds.certificates.pilot import fit_pilot
from riskbounds.certificates.posterior import Sample, Weights, minimise_bound
from riskbounds.core.errors import InputError
from riskbounds.core.records import Record
from riskbounds.core.validation import Array, within_limit
from riskbounds.tables.coding import Coding
from riskbounds.tables.dataset import Dataset
from riskbounds.tables.grid import Grid
from riskbounds.tables.scaling import Scaling

# The candidate priors' deviations, in standard errors of the pilot fit.
WIDTHS = (1 / 8, 1 / 2, 2)
MAX_FEATURES = 5000
# The prior's features are held at once; the other rows' only cost time.
MAX_PRIOR_CELLS, MAX_CERTIFIED_CELLS = 10**8, 2 * 10**9
# Curves triple the features, and the time of a fit grows with their cube.
_MOST_CURVED = 300
_BLOCK_CELLS = 25 * 10**6


@dataclass(frozen=True, eq=False)
class LearnedPrior(Record):
    """The coding, the features, the loss, and candidate priors N(centre, deviation²·I)."""

    coding: Coding
    features: FeatureMap
    target_scaling: Scaling
    loss: CertifiedLoss
    centre: Array
    deviations: tuple[float, ...]

    def candidate(self, deviation: float) -> Weights:
        """The prior of this deviation, which must be one of those that are paid for."""
        if deviation not in self.deviations:
            raise InputError(
                f"The prior's deviation {deviation} is not among the candidates {self.deviations}."
            )
        return Weights(self.centre, np.full(len(self.centre), deviation))

    def features_of(self, grid: Grid) -> Array:
        return self.features(self.coding.apply(grid.columns))

    def blocks(self, rows: int) -> list[slice]:
        """Runs of rows whose features fit in memory with ease."""
        step = max(_BLOCK_CELLS // self.features.width, 1)
        return [slice(start, start + step) for start in range(0, rows, step)]


def learn_prior(
    part: Dataset, method: FitOptions, *, rows_to_certify: int, prefer_curves: bool
) -> LearnedPrior:
    """Learn from the prior's part. The number of other rows only serves to refuse too much work."""
    kind = method.loss_for(part)
    coding = part.coding
    inducing = min(method.inducing or 0, len(part.target))
    by_default = prefer_curves and not inducing and coding.width <= _MOST_CURVED
    has_curves = method.basis == "curves" if method.basis else by_default
    numbers = sum(code.role == "number" for code in coding.columns)
    width = coding.width + 2 * numbers * has_curves + inducing + 1
    within_limit("The number of features", width, MAX_FEATURES)
    within_limit(
        "The prior's rows (see `prior_fraction`) × features",
        len(part.target) * width,
        MAX_PRIOR_CELLS,
    )
    within_limit("Certified rows × features", rows_to_certify * width, MAX_CERTIFIED_CELLS)
    inputs = part.design_matrix()
    scaling = Scaling(np.array(0.0), np.array(1.0)) if part.binary else Scaling.learn(part.target)
    targets = scaling(part.target)
    feature_map = FeatureMap.learn(
        inputs, targets, kernel=method.kernel, inducing=inducing, seed=method.seed
    )
    if has_curves:
        feature_map = feature_map.with_curves(inputs)
    features = feature_map(inputs)
    pilot = fit_pilot(features, targets, binary=part.binary)
    tolerance = method.tolerance / float(scaling.unit) if method.tolerance else 0.5
    loss = kind.of(min(tolerance, 1e100), method.smoothing, pilot.noise)
    deviations = tuple(width * pilot.standard_error for width in WIDTHS)
    # The pilot minimised another loss: move its weights towards the one that will be certified.
    start = Weights(pilot.weights, np.full(len(pilot.weights), max(deviations)))
    overhead = math.log(2 * math.sqrt(len(targets)) / 0.05)
    centre = minimise_bound(Sample(features, targets, loss), start, overhead).weights.mean
    return LearnedPrior(coding, feature_map, scaling, loss, centre, deviations)
