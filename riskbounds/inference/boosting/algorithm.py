"""Boosting black-box variational inference, after Locatello et al. (2018)."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from riskbounds.core import validation
from riskbounds.core.progress import tracked
from riskbounds.core.validation import Seed
from riskbounds.inference.boosting import options
from riskbounds.inference.boosting.ascent import Search
from riskbounds.inference.boosting.atoms import Atoms
from riskbounds.inference.boosting.mixture import Mixture
from riskbounds.inference.boosting.oracle import first_atom
from riskbounds.inference.boosting.results import BoostingWarning, BoostResult, BoostStep
from riskbounds.inference.boosting.rounds import VARIANTS, elbo_and_gap, rounds
from riskbounds.inference.boosting.target import PointFunction, Target

_NOTABLE_WEIGHT = 0.01


def boost(
    log_density: PointFunction,
    *,
    dim: int,
    gradient: PointFunction | None = None,
    box: Any = None,
    components: int = 10,
    atoms: str | None = None,
    variant: str = "refined",
    scale_range: tuple[float, float] | None = None,
    entropy_weight: float | Callable[[int], float] | None = None,
    restarts: int = 8,
    tolerance: float = 1e-3,
    progress: bool = False,
    rng: Seed = None,
) -> BoostResult:
    """Fit a mixture q to an unnormalised density p, by Frank–Wolfe on KL(q‖p).

    Args:
        log_density: Maps points of shape (k, dim) to (k,). It must be finite everywhere.
        dim: The dimension of a point.
        gradient: Maps (k, dim) to (k, dim). Without it, score-function estimates are used.
        box: (low, high), numbers or vectors. It limits the atoms' means, and is searched for
            modes. By default, 20 standard deviations either side of the first atom.
        components: The most atoms to use.
        atoms: "full" or "diagonal" Gaussians, or "laplace". By default, full up to 20 dimensions.
        variant: "refined" moves all atoms after each addition, and keeps only what raises the
            ELBO. "fixed", "line-search" and "corrective" are the poster's variants 0, 1 and 2.
        scale_range: (low, high), limits on the atoms' standard deviations along every axis. By
            default they are relative to the first atom's.
        entropy_weight: The RELBO's λ, or a function of t = 1, 2, …. By default 1/√(t + 1).
        restarts: How many starting points each call of the oracle tries.
        tolerance: Stop once the duality gap, plus two standard errors, is below this many nats.
            The gap is a diagnostic: a small one does not prove a good fit.
        progress: Show a bar on standard error.
        rng: A seed or a NumPy Generator.
    """
    target, generator = Target(log_density, gradient), validation.generator(rng)
    dim, components = validation.integer("dim", dim), validation.integer("components", components)
    kind, variant = options.atom_kind(atoms, dim), validation.choice("variant", variant, VARIANTS)
    restarts = validation.integer("restarts", restarts)
    tolerance = validation.real("tolerance", tolerance, at_least=0)
    schedule = options.schedule(entropy_weight)
    effort = options.effort(
        kind, dim, has_gradient=gradient is not None, components=components, restarts=restarts
    )
    region = options.Region.of(dim, box, scale_range)

    search = Search(target, region.widest, effort, generator)
    starts = region.starts(kind, restarts, generator)
    if target.contradicts_gradient(starts[:1]):
        _warn("`gradient` disagrees with differences of `log_density`: check it, or leave it out.")
    first = first_atom(search, starts)
    search = replace(search, limits=region.around(first.atoms))
    loop = rounds(
        search, first.atoms, components=components, variant=variant, entropy_weight=schedule
    )
    trace, mixture, closed = [], first.atoms, False
    for current in tracked(loop, "Boosting", total=components, show=progress):
        mixture, (elbo, gap) = current.mixture, elbo_and_gap(current)
        trace.append(BoostStep(len(mixture), elbo, gap, current.entropy_weight))
        if closed := max(gap.value, 0) + 2 * gap.stderr < tolerance:
            break

    pinned = search.limits.reached(mixture) | region.widest.reached(mixture)
    if pinned.sum() > 1 or mixture.weights @ pinned > _NOTABLE_WEIGHT:
        _warn(
            f"{pinned.sum()} of {len(mixture)} atoms, with {mixture.weights @ pinned:.0%} of the "
            "weight, sit on the bounds of their parameters: widen `box` or `scale_range` if the "
            "target has mass there, and check that it can be normalised."
        )
    if not first.converged:
        _warn("The first atom's ELBO was still rising: give a `box`, or rescale the variables.")
    return BoostResult(
        mixture=_published(mixture),
        first_atom=_published(first.atoms),
        trace=tuple(trace),
        variant=variant,
        stopped="gap" if closed else "components" if len(mixture) == components else "stalled",
        converged=first.converged,
        on_bounds=int(pinned.sum()),
        evaluations=target.evaluations,
    )


def _published(atoms: Atoms) -> Mixture:
    return Mixture(atoms.kind, atoms.weights, atoms.means, atoms.scales)


def _warn(message: str) -> None:
    warnings.warn(message, BoostingWarning, stacklevel=3)
