"""What a bound is, and the parts that several bounds share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Generic, Protocol, TypeAlias

import numpy as np

from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.floats import FLOATS, Floats
from riskbounds.core.options import Option, probability
from riskbounds.report.typesetting import typeset
from riskbounds.theory.divergence import kl_bound_isotropic, kl_bound_sharp, smallest
from riskbounds.theory.problem import Problem, Quantities
from riskbounds.theory.psi_rules import PSI_RULES, PSI_SCALE, PSI_VARIANCE, lambda_ceiling
from riskbounds.theory.theorems import point_cost, regulariser_cost

Choices: TypeAlias = dict[str, Any]
"""A bound's free parameters by name: floats or arrays, such as lambda, and words (psi_rule)."""
Chosen: TypeAlias = Mapping[str, Value]
"""The choices, with their numbers brought into one arithmetic."""
SymbolMaker: TypeAlias = Callable[[str], Any]

CONFIDENCE = Option(
    "confidence", None, "Ask for bounds that hold with this probability, such as 0.95.", probability
)
DELTA = Option("delta", 0.05, "δ, the chance that a bound stated with δ fails.", probability)
EXACT_VI = typeset(
    "VI over $Q$ with this $η$ and $b_V$ is solved exactly, on $n$ independent draws"
)


class Method(Enum):
    """An algorithm that a bound can cover."""

    VI = auto()
    """The exact minimiser over Q of the summed loss plus KL/η."""
    BOOSTING = auto()
    """A mixture of Q's members whose objective is no higher."""
    SURROGATE = auto()
    """Theorem 14's convex surrogate, with a ridge penalty."""
    USERS_FIT = auto()


@dataclass(frozen=True, kw_only=True)
class BoundStatement:
    """What a bound says on one problem. With no `confidence` it is in expectation."""

    assumptions: tuple[str, ...] = ()
    risk: str = "gibbs"
    confidence: float | None = None
    condition: str | None = None
    """What it assumes of the data that the options don't state."""
    comparator: str | None = None
    """What the excess is measured from, if not the best point."""
    unsmoothed: bool = False
    """Whether it speaks of the plain loss, whatever the model's smoothing."""
    relation: str | None = None
    """An inequality whose left side less its right is bounded, in place of the excess."""


@dataclass(frozen=True)
class Derivation(Generic[Value]):
    """A bound's terms, the constants behind them, and the conditions on n that it needs.

    `conditions` maps what to say if a condition fails to a margin that must be positive.
    Constants are rounded up, but for those named in `lower_bounds`.
    """

    terms: dict[str, Value]
    constants: dict[str, Value]
    conditions: dict[str, Value] = field(default_factory=dict)
    lower_bounds: tuple[str, ...] = ()

    @property
    def value(self) -> Value:
        first, *rest = self.terms.values()
        return sum(rest, first)


class Derive(Protocol):
    """A bound's formula, which must run in every arithmetic."""

    def __call__(
        self, ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value], /
    ) -> Derivation[Value]: ...


@dataclass(frozen=True, kw_only=True)
class BoundTheorem:
    """A formula with free parameters, what it says, and when it applies.

    Any admissible choice of the parameters gives a valid bound, so only `derive` needs rigour.
    """

    derive: Derive
    """Its value and terms, from an arithmetic, the constants, n and the free parameters."""
    choose: Callable[[Problem, Floats], Choices] = lambda problem, n: {}
    """Its free parameters, in floats, at one n or an array of them."""
    statement: Callable[[Problem], BoundStatement] = lambda problem: BoundStatement()
    """What it bounds, at which level, and under which assumptions."""
    why_not: Callable[[Problem], str | None] = lambda problem: None
    """Why it does not apply, if it does not."""

    def refused(self, reason: str) -> "BoundTheorem":
        return replace(self, why_not=lambda problem: reason)


@dataclass(frozen=True, kw_only=True)
class Bound:
    """A name for one or more theorems, of which the least at each n is reported.

    `riskbounds.claimed_bound` makes one from a formula.

    Examples
    --------
    >>> import riskbounds
    >>> mine = riskbounds.claimed_bound("2*dim/n", name="mine")
    >>> isinstance(mine, riskbounds.theory.Bound), mine.proven
    (True, False)
    """

    name: str
    """What tables and legends call it."""
    source: str
    """Where it is stated and proved."""
    theorems: Callable[[Problem], Sequence[BoundTheorem]]
    """Those that go by this name on a problem. With none, the bound is not listed."""
    covers: frozenset[Method] = frozenset({Method.VI})
    """The algorithms that it speaks of."""
    options: tuple[Option, ...] = ()
    """Any options of its own."""
    proven: bool = True
    """False for a user's claim."""

    def why_not(self, problem: Problem) -> str | None:
        """Why none of its theorems applies, if none does."""
        return self._leading(problem).why_not(problem)

    def statement(self, problem: Problem) -> BoundStatement:
        """What it bounds, at which level, and under which assumptions."""
        return self._leading(problem).statement(problem)

    def _leading(self, problem: Problem) -> BoundTheorem:
        theorems = self.theorems(problem)
        return next((each for each in theorems if not each.why_not(problem)), theorems[0])


@dataclass(frozen=True, kw_only=True)
class BuiltInBound(Bound):
    """A bound whose `typical` theorem `expression` can write in the papers' symbols."""

    typical: BoundTheorem
    symbols: Callable[[SymbolMaker], Choices]
    """What stands for each choice and option that its formula reads."""


def refused(bound: Bound, reason: str) -> Bound:
    """The same bound, made to apply nowhere."""
    theorems = bound.theorems
    return replace(bound, theorems=lambda problem: [t.refused(reason) for t in theorems(problem)])


def vi_statement(
    problem: Problem, *assumptions: str, condition: str | None = None
) -> BoundStatement:
    """Of VI's own risk, at any `confidence`, by a proof that holds in every `Family`."""
    return BoundStatement(
        assumptions=(EXACT_VI, typeset("$Q$ is the {} family", problem.family.name), *assumptions),
        risk="bayes" if problem.criterion.pools_weights else "gibbs",
        confidence=problem.options[CONFIDENCE],
        condition=condition,
    )


def by_markov(
    ops: Arithmetic[Value], given: Quantities[Value], terms: dict[str, Value]
) -> dict[str, Value]:
    """The terms under any `confidence`, for a bound on the mean of an excess that is ≥ 0."""
    confidence = given.options[CONFIDENCE]
    if confidence is None:
        return terms
    return terms | {"confidence": ops.sum(terms.values()) * confidence / (1 - confidence)}


def comparator_symbols(symbol: SymbolMaker) -> Choices:
    return {"epsilon": symbol("epsilon"), "min_variance": symbol("b_V")}


def psi_symbols(symbol: SymbolMaker, rule: str) -> Choices:
    stated: Choices = {PSI_VARIANCE: symbol("s") ** 2, PSI_SCALE: symbol("c")}
    return stated | {"lambda": symbol("lambda"), "psi_rule": rule}


def curvature_missing(problem: Problem) -> str | None:
    """Why Lemma 5, which every bound against a point rests on, is not available."""
    if problem.criterion.pools_weights:
        return "it does not cover 2D, whose loss is not an average over q"
    return _no_curvature(problem) if problem.floats.loss.hessian is None else None


def trace_missing(problem: Problem) -> str | None:
    """Why not even the mean curvature under a Gaussian has a bound."""
    return _no_curvature(problem) if problem.floats.mean_trace is None else None


def needs_convex(problem: Problem, kind: str) -> str:
    """What to say of a loss that is not known to be a convex one of this kind."""
    if problem.shape.convexity_in_doubt:
        return "the loss could not be proved convex, though it may be"
    return f"it needs a convex {kind}, such as the logistic with `smoothing` 0"


def psi_missing(problem: Problem, rule: str) -> str | None:
    available = PSI_RULES[rule].available(problem.floats)
    return None if available else f"the bound on Ψ needs {PSI_RULES[rule].needs}"


def psi_value(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
) -> Value:
    return PSI_RULES[str(chosen["psi_rule"])].value(ops, given, chosen["lambda"], n)


def psi_conditions(
    ops: Arithmetic[Value], given: Quantities[Value], chosen: Chosen[Value]
) -> dict[str, Value]:
    if not given.quadratic:
        return {}
    reason = typeset(
        "$Ψ$ of a quadratic loss can be infinite unless $λ·s_max·B_H < 1$: set a smaller `lambda`"
    )
    return {reason: lambda_ceiling(ops, given) - chosen["lambda"]}


def natural_floor(problem: Problem, n: Floats) -> Floats:
    """The user's b_V, or else the highest one that an exact Gaussian optimum obeys anyway."""
    given = problem.floats
    if given.loss.hessian is None:
        return problem.family.min_variance
    precision = 1 / smallest(FLOATS, given.spectrum) + given.eta * n * given.hessian
    return problem.family.min_variance or np.minimum(given.max_variance, 1 / precision)


def best_epsilon(given: Quantities[Floats], n: Floats, min_variance: Floats) -> Floats:
    """The ε in [b_V, B_V] that minimises the convex function ½εT + K(ε)/(ηn)."""
    prior_precision = sum(count / s for s, count in given.spectrum)
    stationary = given.dim / (given.eta * n * given.trace + prior_precision)
    return np.clip(stationary, min_variance, given.max_variance)


def comparator_terms(
    ops: Arithmetic[Value], given: Quantities[Value], n: Value, epsilon: Value
) -> dict[str, Value]:
    """G: the cost of standing in for the best point ŵ with N(ŵ, εI)."""
    kl = kl_bound_isotropic(ops, given.radius, epsilon, given.spectrum)
    return {
        "curvature": point_cost(ops, epsilon, given.trace),
        "regulariser": regulariser_cost(ops, kl, n, given.eta),
    }


def largest_kl(ops: Arithmetic[Value], given: Quantities[Value], min_variance: Value) -> Value:
    return kl_bound_sharp(ops, given.radius, min_variance, given.max_variance, given.spectrum)


def _no_curvature(problem: Problem) -> str:
    why = f" ({problem.shape.no_hessian})" if problem.shape.no_hessian else ""
    return f"the loss's curvature has no known bound{why}"
