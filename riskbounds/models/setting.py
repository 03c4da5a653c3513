"""The options that describe a model and its VI algorithm: defaults, meanings and checks."""

import difflib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Self

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.records import plain
from riskbounds.models.kernels import CORRELATIONS, MAX_INDUCING_POINTS
from riskbounds.theory.criteria import Criterion
from riskbounds.theory.psi_rules import PSI_RULES

_MAX_DIM = 10**15

# Far outside any real use, and far enough inside floating point that squares stay finite.
_scale = partial(validation.real, at_least=1e-50, at_most=1e50)
_count = partial(validation.integer, at_most=_MAX_DIM)


def _positive(name: str, value: Any) -> float:
    return _scale(name, validation.positive(name, value))


def _nonnegative(name: str, value: Any) -> float:
    return validation.real(name, value, at_least=0) and _scale(name, value)


def _inducing(name: str, value: Any) -> Any:
    if isinstance(value, str) or not hasattr(value, "__len__"):
        return validation.integer(name, value, at_most=MAX_INDUCING_POINTS)
    points = validation.array(name, value, ndim=(1, 2))
    return points.reshape(len(points), -1)


def _number(default: Any, meaning: str, check: Callable[[str, Any], Any] | None = _positive) -> Any:
    return field(default=default, metadata={"help": meaning, "check": check, "kind": "number"})


def _word(default: str | None, meaning: str, words: Collection[str]) -> Any:
    check = partial(validation.choice, allowed=words)
    meaning = f"{meaning}: {', '.join(words)}."
    return field(default=default, metadata={"help": meaning, "check": check, "kind": "text"})


def _for_custom(meaning: str, kind: str = "text") -> Any:
    return field(default=None, metadata={"help": f"custom: {meaning}", "check": None, "kind": kind})


@dataclass(frozen=True, kw_only=True)
class Setting:
    """Every model's options. The command line builds its flags from these fields."""

    dim: int = _number(5, "The dimension of x: M, for a linear model.", _count)
    input_norm: float = _number(1.0, "B_x, a bound on ‖x‖.")
    smoothing: float = _number(
        0.01,
        "α, in the loss −log((1−α)p + α). 0 gives the plain log loss.",
        partial(validation.real, at_least=0, below=1),
    )
    noise: float = _number(1.0, "σ_Y, the standard deviation of Gaussian noise.")

    mean_norm: float = _number(3.0, "B_m, a bound on the norm of q's mean.", _nonnegative)
    max_variance: float = _number(1.0, "B_V, a cap on the eigenvalues of q's covariance.")
    min_variance: float | None = _number(None, "b_V, their floor. By default each bound's own.")
    prior_mean: Any = _number(0.0, "μ: one number for all coordinates, or a list.", None)
    prior_variance: Any = _number(
        None, "Σ: a number, a list or a matrix. By default B_V + B_m²/M; 1 for sparse-gp.", None
    )
    eta: float = _number(1.0, "η: VI minimises the summed loss plus KL/η.")
    lambda_: float | None = _number(None, "λ. By default each bound's own.")
    delta: float = _number(
        0.05,
        "δ, the chance that a high-probability bound fails.",
        partial(validation.real, above=0, below=1),
    )
    psi: str | None = _word(None, "The bound on Ψ, by default the best that is proved", PSI_RULES)
    psi_variance: float | None = _number(None, "s², for an assumed bound on Ψ.")
    psi_scale: float | None = _number(None, "c, for the sub-gamma bound on Ψ.")

    algorithm: str = _word(
        "2Bi", "ctm, sparse-gp: the algorithm", [each.value for each in Criterion]
    )
    topics: int = _number(10, "ctm: K, so that M = K − 1.", partial(_count, at_least=2))
    topic_floor: float = _number(
        0.001,
        "ctm: γ, the least entry of a topic.",
        partial(validation.real, above=0, below=1),
    )
    words: int = _number(100, "ctm: the simulated vocabulary's size.", partial(_count, at_least=2))
    likelihood: str = _word("gaussian", "sparse-gp: the likelihood", ("gaussian", "logistic"))
    kernel: str = _word("rbf", "sparse-gp: the kernel", CORRELATIONS)
    length_scale: Any = _number(1.0, "sparse-gp: one length scale, or one for each input.", None)
    kernel_variance: float = _number(1.0, "sparse-gp: k(x, x).")
    inducing: Any = _number(
        10, "sparse-gp: M, the number of k-means inducing points; or the points.", _inducing
    )
    target_bound: float | None = _number(None, "sparse-gp: a bound on |y|, for Theorem 14.")

    loss: Any = _for_custom("−log p(y|f), an expression in f and y.")
    where: Any = _for_custom("NAME=VALUE, for another symbol of the loss. Repeatable.", "texts")
    labels: str | None = _for_custom("binary for y = ±1, or real.")
    sampler: Any = _for_custom("how to simulate y, such as probit, student-t:4 or model.")

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """Check the options that were given. None stands for an option's default."""
        known = {item.name.rstrip("_"): item for item in fields(cls)}
        clean = {}
        for spelling, value in options.items():
            name = spelling.rstrip("_")
            if name not in known:
                close = difflib.get_close_matches(name, known, n=1)
                hint = f"; did you mean `{close[0]}`?" if close else "."
                raise InputError(f"There is no option `{spelling}`{hint}")
            if value is not None:
                check = known[name].metadata["check"]
                clean[known[name].name] = check(name, value) if check else value
        return cls(**clean)

    def as_options(self, names: Collection[str]) -> dict[str, Any]:
        """These options as JSON values, under the names that the command line uses."""
        return {
            item.name.rstrip("_"): _storable(getattr(self, item.name))
            for item in fields(self)
            if item.name in names
        }


def _storable(value: Any) -> Any:
    """An expression or a function, which JSON cannot hold, is recorded by its text."""
    value = plain(value)
    if isinstance(value, dict):
        return {str(key): _storable(item) for key, item in value.items()}
    return value if isinstance(value, list | str | int | float | None) else str(value)
