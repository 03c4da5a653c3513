"""200 plain logistic fits with full covariance, beside NumPyro's SVI and SciPy's L-BFGS-B."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import optimize, special

from benchmarks.timing import Comparison, Timed, timed
from riskbounds.inference import fit_linear
from riskbounds.models import Logistic

FITS, ROWS, DIM, PRIOR_VARIANCE = 200, 1000, 5, 2.8
ADAM_STEPS = 1000
LOWER = np.tril_indices(DIM)
# As many nodes as the library uses at these variances, and enough to judge the results by.
WORKING_NODES, JUDGING_NODES = 6, 30


def comparisons() -> Iterator[Comparison]:
    inputs, labels = _data()
    margins = inputs * labels[:, :, None]
    fit = partial(fit_linear, Logistic(), inputs, labels, prior_variance=PRIOR_VARIANCE)
    found = fit()
    ends = _packed(found.mean, np.linalg.cholesky(found.covariance))
    judge = _rule(JUDGING_NODES)
    optima = np.array(
        [
            _minimise(rows, end, judge, tol=1e-15).fun
            for rows, end in zip(margins, ends, strict=True)
        ]
    )

    def above_optimum(points: np.ndarray) -> np.ndarray:
        pairs = zip(points, margins, strict=True)
        return np.array([_objective(point, rows, *judge)[0] for point, rows in pairs]) - optima

    def beside(peer: str, theirs: Timed) -> Comparison:
        accuracy = (
            f"nats above the optimum: ours at most {above_optimum(ends).max():.1g}, "
            f"the peer's on average {above_optimum(theirs.result).mean():.1g}"
        )
        # Timed right after the peer, since a shared machine's speed drifts.
        ours = timed(fit, 15)
        return Comparison(f"{FITS} logistic fits, n = {ROWS}", peer, ours, theirs, accuracy)

    start, rule = _packed(np.zeros((1, DIM)), np.eye(DIM)[None])[0], _rule(WORKING_NODES)
    singly = timed(lambda: np.array([_minimise(rows, start, rule).x for rows in margins]), 2)
    yield beside("SciPy's L-BFGS-B", singly)
    yield beside(f"NumPyro's SVI, {ADAM_STEPS} Adam steps", _numpyro(inputs, labels))


def _data() -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((FITS, ROWS, DIM))
    inputs /= np.linalg.norm(inputs, axis=2, keepdims=True)
    chances = special.expit(inputs @ np.full(DIM, 2 / np.sqrt(DIM)))
    return inputs, np.where(rng.random(chances.shape) < chances, 1.0, -1.0)


def _rule(count: int) -> tuple[np.ndarray, np.ndarray]:
    nodes, weights = special.roots_hermitenorm(count)
    return nodes, weights / weights.sum()


def _packed(means: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """Each mean, then the lower triangle of its covariance's root with a logarithmic diagonal."""
    roots = roots.copy()
    roots[:, range(DIM), range(DIM)] = np.log(roots[:, range(DIM), range(DIM)])
    return np.hstack([means, roots[:, *LOWER]])


def _objective(
    point: np.ndarray, margins: np.ndarray, nodes: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The negative ELBO and its exact gradient, written apart from the library."""
    mean, root = point[:DIM], np.zeros((DIM, DIM))
    root[LOWER] = point[DIM:]
    logarithms = root.diagonal().copy()
    np.fill_diagonal(root, np.exp(logarithms))
    spread = margins @ root
    deviations = np.sqrt(np.einsum("ij,ij->i", spread, spread))
    odds = np.exp(np.minimum(-(margins @ mean + nodes[:, None] * deviations), 700))
    wrong = odds / (1 + odds)
    kl = (mean @ mean + np.sum(root**2)) / PRIOR_VARIANCE + DIM * (np.log(PRIOR_VARIANCE) - 1)
    in_mean = mean / PRIOR_VARIANCE - weights @ wrong @ margins
    in_root = root / PRIOR_VARIANCE - margins.T * ((weights * nodes) @ wrong / deviations) @ spread
    np.fill_diagonal(in_root, in_root.diagonal() * root.diagonal() - 1)
    value = np.sum(weights @ np.log1p(odds)) + kl / 2 - logarithms.sum()
    return value, np.concatenate([in_mean, in_root[LOWER]])


def _minimise(
    margins: np.ndarray, start: np.ndarray, rule: tuple[np.ndarray, ...], tol: float | None = None
) -> optimize.OptimizeResult:
    return optimize.minimize(_objective, start, (margins, *rule), "L-BFGS-B", jac=True, tol=tol)


def _numpyro(inputs: np.ndarray, labels: np.ndarray) -> Timed:
    """Jitted and vmapped, in float64, with a decaying step. Compiling is not timed."""
    import jax
    import numpyro
    from numpyro import distributions
    from numpyro.infer import SVI, Trace_ELBO, autoguide, init_to_feasible

    numpyro.enable_x64()

    def model(rows: jax.Array, outcomes: jax.Array) -> None:
        prior = distributions.Normal(0.0, np.sqrt(PRIOR_VARIANCE)).expand([DIM]).to_event(1)
        scores = rows @ numpyro.sample("w", prior)
        numpyro.sample("y", distributions.Bernoulli(logits=scores), obs=outcomes)

    def fit(key: jax.Array, rows: jax.Array, outcomes: jax.Array) -> tuple[jax.Array, jax.Array]:
        guide = autoguide.AutoMultivariateNormal(model, init_loc_fn=init_to_feasible)
        adam = numpyro.optim.Adam(lambda step: 0.1 * 0.01 ** (step / ADAM_STEPS))
        svi = SVI(model, guide, adam, Trace_ELBO())
        state, _ = jax.lax.scan(
            lambda state, _: svi.update(state, rows, outcomes),
            svi.init(key, rows, outcomes),
            length=ADAM_STEPS,
        )
        parameters = svi.get_params(state)
        return parameters["auto_loc"], parameters["auto_scale_tril"]

    arguments = (jax.random.split(jax.random.key(0), FITS), inputs, (labels + 1) / 2)
    compiled = jax.jit(jax.vmap(fit)).lower(*arguments).compile()
    return timed(lambda: _packed(*map(np.asarray, compiled(*arguments))), 3)
