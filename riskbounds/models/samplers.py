"""Laws of a target y given a score f, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array

# NumPy refuses a Poisson rate past about exp(43).
_LARGEST_LOG_RATE = 40


@dataclass(frozen=True)
class _Law:
    """y, or for labels a number with the sign of y, from the scores and the law's parameters."""

    draw: Callable[..., Array]
    binary: bool = False
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()

    def spelling(self, name: str) -> str:
        parts = [f":{word}" for word in self.required] + [f"[:{word}]" for word in self.optional]
        return name + "".join(parts)


def _counts(score: Array, rng: "np.random.Generator") -> Array:
    if score.max(initial=0) > _LARGEST_LOG_RATE:
        raise InputError(f"The poisson `sampler` needs scores of at most {_LARGEST_LOG_RATE}.")
    return np.asarray(rng.poisson(np.exp(score)), dtype=float)


_LAWS = {
    "logistic": _Law(lambda f, rng: rng.logistic(f), binary=True),
    "probit": _Law(lambda f, rng: rng.normal(f), binary=True),
    "gaussian": _Law(lambda f, rng, scale=1: rng.normal(f, scale), optional=("SCALE",)),
    "laplace": _Law(lambda f, rng, scale=1: rng.laplace(f, scale), optional=("SCALE",)),
    "student-t": _Law(
        lambda f, rng, freedom, scale=1: f + scale * rng.standard_t(freedom, f.shape),
        required=("NU",),
        optional=("SCALE",),
    ),
    "poisson": _Law(_counts),
}


@dataclass(frozen=True)
class NamedSampler:
    """A sampler written as a name and its parameters, such as student-t:4."""

    name: str
    parameters: tuple[float, ...]

    @classmethod
    def of(cls, text: Any) -> "NamedSampler":
        name, *words = str(text).strip().lower().split(":")
        law = _LAWS.get(name)
        try:
            numbers = tuple(validation.positive("sampler", float(word)) for word in words)
        except ValueError:
            law = None
        if law is None or not 0 <= len(numbers) - len(law.required) <= len(law.optional):
            known = ", ".join(law.spelling(name) for name, law in _LAWS.items())
            validation.refuse("sampler", text, f"one of model, {known}, with positive numbers")
        return cls(name, numbers)

    @property
    def binary(self) -> bool:
        return _LAWS[self.name].binary

    def __call__(self, score: Array, rng: "np.random.Generator") -> Array:
        drawn = _LAWS[self.name].draw(score, rng, *self.parameters)
        return np.where(drawn > 0, 1.0, -1.0) if self.binary else drawn
