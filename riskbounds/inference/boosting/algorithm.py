"""Boosting black-box variational inference, after Locatello et al. (2018)."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.progress import tracked
from riskbounds.core.validation import Seed
from riskbounds.inference.boosting import options
from riskbounds.inference.boosting.ascent import AtomOptimiser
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

    Parameters
    ----------
    log_density : callable
        Maps points of shape (k, dim) to (k,). It must be finite everywhere.
    dim : int
        The dimension of a point.
    gradient : callable, optional
        Maps (k, dim) to (k, dim). Without it, score-function estimates are used.
    box : (low, high), optional
        Numbers or vectors. It limits the atoms' means, and is searched for modes. By default, 20
        standard deviations either side of the first atom.
    components : int
        The most atoms (mixture components) to use.
    atoms : {"full", "diagonal", "laplace"}, optional
        Gaussians with such covariances, or Laplace laws. By default, full up to 20 dimensions.
    variant : {"refined", "fixed", "line-search", "corrective"}
        The first moves all atoms after each addition, and keeps only what raises the ELBO. The
        others are the poster's variants 0, 1 and 2.
    scale_range : (low, high), optional
        Limits on the atoms' standard deviations along every axis. By default they are relative to
        the first atom's.
    entropy_weight : float or callable, optional
        The residual ELBO's λ, or a function of t = 1, 2, …. By default 1/√(t + 1).
    restarts : int
        How many starting points each search for an atom tries.
    tolerance : float
        Stop once the duality gap, plus two standard errors, is below this many nats. The gap is a
        diagnostic: a small one does not prove a good fit.
    progress : bool
        Show a bar on standard error.
    rng : int or numpy.random.Generator, optional
        The source of randomness.

    Returns
    -------
    BoostResult
        The `mixture`, the `first_atom` that it grew from, and the `trace` of the ELBO.

    Examples
    --------
    >>> import riskbounds
    >>> def log_density(x):
    ...     return -((x - 3) ** 2).sum(axis=1)
    >>> riskbounds.boost(log_density, dim=1, components=2, rng=0).mixture.mean.round(1)
    array([3.])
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
    given = options.GivenLimits.of(dim, box, scale_range)

    optimiser = AtomOptimiser(target, given.widest, effort, generator)
    starts = given.starts(kind, restarts, generator)
    if target.contradicts_gradient(starts[:1]):
        raise InputError(
            "`gradient` disagrees with differences of `log_density`: check it, or leave it out."
        )
    first = first_atom(optimiser, starts)
    optimiser = replace(optimiser, limits=given.around(first.atoms))
    loop = rounds(
        optimiser, first.atoms, components=components, variant=variant, entropy_weight=schedule
    )
    trace, mixture, gap_closed = [], first.atoms, False
    for current in tracked(loop, "Boosting", total=components, show=progress):
        mixture, (elbo, gap) = current.mixture, elbo_and_gap(current)
        trace.append(BoostStep(len(mixture), elbo, gap, current.entropy_weight))
        if gap_closed := max(gap.value, 0) + 2 * gap.stderr < tolerance:
            break

    on_bounds = optimiser.limits.reached(mixture) | given.widest.reached(mixture)
    weight = mixture.weights @ on_bounds
    if on_bounds.sum() > 1 or weight > _NOTABLE_WEIGHT:
        _warn(
            f"{on_bounds.sum()} of {len(mixture)} atoms, with {weight:.0%} of the "
            "weight, sit on the bounds of their parameters: widen `box` or `scale_range` if the "
            "target has mass there, and check that it can be normalised."
        )
    if not first.converged:
        _warn("The first atom's ELBO was still rising: give a `box`, or rescale the variables.")
    return BoostResult(
        mixture=_as_mixture(mixture),
        first_atom=_as_mixture(first.atoms),
        trace=tuple(trace),
        variant=variant,
        stopped="gap" if gap_closed else "components" if len(mixture) == components else "stalled",
        converged=first.converged,
        on_bounds=int(on_bounds.sum()),
        evaluations=target.evaluations,
    )


def _as_mixture(atoms: Atoms) -> Mixture:
    return Mixture(atoms.kind.name, atoms.weights, atoms.means, atoms.scales)


def _warn(message: str) -> None:
    warnings.warn(message, BoostingWarning, stacklevel=3)
