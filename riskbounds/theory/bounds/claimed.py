"""A user's own bound or relation. It is their claim, and never `proven`."""

import inspect
import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from riskbounds.core import validation
from riskbounds.core.arithmetic import Arithmetic, Value
from riskbounds.core.errors import InputError
from riskbounds.core.floats import FLOATS, Floats
from riskbounds.core.options import probability
from riskbounds.core.text import quoted
from riskbounds.theory.bounds.record import (
    Bound,
    BoundStatement,
    BoundTheorem,
    Choices,
    Chosen,
    Derivation,
    Method,
)
from riskbounds.theory.problem import Problem, Quantities
from riskbounds.theory.typed_formula import TypedFormula

if TYPE_CHECKING:
    from riskbounds.theory.relations import Relation

ClaimedBound: TypeAlias = str | Callable[..., float] | Bound

SOURCE = "your claim: "
GIVEN = "given_"
"""Marks those of a relation's constants that are the values of its names."""
_NAME = r"\w[\w .+-]{0,39}"
_RELATION_FORM = "NAME=RELATION, perhaps followed by ; confidence=LEVEL or ; conditional"
_FORM = "NAME=FORMULA, perhaps followed by ; bayes, ; confidence=LEVEL or ; conditional"
_SYMBOLS = {"B_H": "hessian", "T": "trace", "u": "loss_range", "rho": "lipschitz"}
_SYMBOLS |= {"B_x": "input_norm", "B_m": "mean_norm", "B_V": "max_variance", "lambda_": "lambda"}


def claimed_bound(
    formula: str | Callable[..., float],
    *,
    name: str | None = None,
    risk: str = "gibbs",
    confidence: float | None = None,
    conditional: bool = False,
) -> Bound:
    """Your own bound on the excess risk over the best point, for the keyword `bounds`.

    Parameters
    ----------
    formula
        An expression in `n`, the options and the model's constants, which is parsed and never
        run. Or a function whose arguments have those names.
    name
        What reports call it. By default the function's name, or "claim".
    risk
        "gibbs" or "bayes": the risk that it bounds.
    confidence
        The probability with which it holds; the formula's `delta` is 1 − `confidence`. By default
        that is the command's `confidence`, or 1 − δ if the formula reads `delta`. Failing both, the
        bound is in expectation.
    conditional
        Whether it is claimed only for data that come from the model.

    Returns
    -------
    Bound
        A bound that is not `proven`.

    Examples
    --------
    >>> import riskbounds
    >>> mine = riskbounds.claimed_bound(lambda n, dim: dim / n, name="mine", risk="bayes")
    >>> (value,) = riskbounds.bound("logistic", n=10, bounds=[mine])["mine"]
    >>> value.value, value.risk, value.proven
    (0.5, 'bayes', False)
    """
    if not (isinstance(formula, str) or callable(formula)):
        validation.refuse("bounds", formula, "a formula as text, a function or a Bound")
    written = TypedFormula(formula) if isinstance(formula, str) else _UsersFunction(formula)
    own_name = getattr(formula, "__name__", "<unnamed>")
    claim = _Claim(
        written,
        validation.choice("risk", risk, ("gibbs", "bayes")),
        None if confidence is None else probability("confidence", confidence),
        bool(conditional),
    )
    return claim.named(name or (own_name if own_name.isidentifier() else "claim"))


def as_list(given: object) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def users_bounds(given: object, taken: Collection[str], claims: object = None) -> tuple[Bound, ...]:
    """What the keywords `bounds` and `claims` stand for. Their names must not be among `taken`."""
    listed = [("bounds", _read(item)) for item in as_list(given)]
    listed += [("claims", _read_relation(item)) for item in as_list(claims)]
    bounds: list[Bound] = []
    for option, bound in listed:
        names = [name.lower() for name in (*taken, *(earlier.name for earlier in bounds))]
        name = bound.name
        if name.lower() in names:
            if name != "claim":
                raise InputError(f"`{option}` needs another name than {quoted(name)}: it is taken.")
            name = f"claim{len(bounds) + 1}"
        bounds.append(replace(bound, name=name, proven=False))
    return tuple(bounds)


def _read(item: Any) -> Bound:
    if not isinstance(item, str):
        return item if isinstance(item, Bound) else claimed_bound(item)
    head, *qualifiers = (part.strip() for part in item.strip().rstrip(";").split(";"))
    name, _, formula = (part.strip() for part in head.rpartition("="))
    if not re.fullmatch(f"({_NAME})?", name):
        validation.refuse("bounds", item, f"{_FORM}, with a short NAME of letters and digits")
    return claimed_bound(formula, name=name, **_stated("bounds", qualifiers, _FORM))


def _read_relation(item: Any) -> Bound:
    from riskbounds.theory.relations import relation

    if not isinstance(item, str):
        validation.refuse("claims", item, f"text: {_RELATION_FORM}")
    head, *qualifiers = (part.strip() for part in item.strip().rstrip(";").split(";"))
    named = re.match(f"({_NAME})=", head)
    said = relation(head[named.end() :] if named else head)
    stated = _stated("claims", qualifiers, _RELATION_FORM)
    if "risk" in stated:
        raise InputError("A relation in `claims` names its own risk: `risk` or `bayes_risk`.")
    claim = _Claim(said, "gibbs", stated.get("confidence"), "conditional" in stated)
    if plain := said.as_bound():
        claim = replace(claim, risk=plain[0], formula=TypedFormula(str(said), plain[1]))
    return claim.named(named[1].strip() if named else "claim")


def _stated(option: str, qualifiers: list[str], form: str) -> dict[str, Any]:
    stated: dict[str, Any] = {}
    for qualifier in qualifiers:
        if risk := re.fullmatch(r"(?:risk\s*=\s*)?(gibbs|bayes)", qualifier.lower()):
            stated["risk"] = risk[1]
        elif level := re.fullmatch(r"confidence\s*=\s*(\d*\.?\d+)", qualifier.lower()):
            stated["confidence"] = probability("confidence", float(level[1]))
        elif qualifier.lower() == "conditional":
            stated["conditional"] = True
        else:
            validation.refuse(option, qualifier, form)
    return stated


class _UsersFunction:
    """A user's function, which is called on plain numbers, one n at a time."""

    def __init__(self, function: Callable[..., float]) -> None:
        self.function = function
        try:
            parameters = inspect.signature(function).parameters.values()
        except ValueError:
            validation.refuse("bounds", function, "a function whose arguments have names")
        named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        self.names = tuple(each.name for each in named if each.default is each.empty)
        self.optional = tuple(each.name for each in named if each.default is not each.empty)

    def __str__(self) -> str:
        return f"{getattr(self.function, '__name__', 'function')}({', '.join(self.names)})"

    def at(self, known: Mapping[str, Any], n: float) -> float:
        values = {**known, "n": n}
        wanted = (name for name in self.names + self.optional if values.get(name) is not None)
        arguments = {name: float(values[name]) for name in wanted}
        # Counts arrive as integers, so that range(n) and math.comb work.
        arguments |= {name: int(x) for name, x in arguments.items() if x.is_integer()}
        try:
            value = self.function(**arguments)
        except (ArithmeticError, ValueError):
            return math.nan
        except Exception as error:
            raise InputError(f"The bound {self} raised {error!r} at n = {n:g}.") from error
        if np.ndim(value) or np.asarray(value).dtype.kind not in "iuf":
            validation.refuse("bounds", value, f"a number when {self} is called")
        return float(value)


@dataclass(frozen=True)
class _Claim:
    formula: "TypedFormula | _UsersFunction | Relation"
    risk: str
    confidence: float | None
    conditional: bool

    def __str__(self) -> str:
        """As it would be typed."""
        level = [f"confidence={self.confidence}"] if self.confidence else []
        qualifiers = ["bayes"] * (self.risk == "bayes") + level + ["conditional"] * self.conditional
        return "; ".join([str(self.formula), *qualifiers])

    def named(self, name: str) -> Bound:
        theorem = BoundTheorem(
            derive=self.derive, choose=self.choose, statement=self.statement, why_not=self.why_not
        )
        return Bound(
            name=name,
            source=f"{SOURCE}{self}",
            theorems=lambda problem: [theorem],
            covers=frozenset(Method),
            proven=False,
        )

    @property
    def _is_relation(self) -> bool:
        return not isinstance(self.formula, TypedFormula | _UsersFunction)

    def statement(self, problem: Problem) -> BoundStatement:
        return BoundStatement(
            risk=self.risk,
            confidence=self._level(problem.options),
            condition="the data come from the model" if self.conditional else None,
            relation=str(self.formula) if self._is_relation else None,
        )

    def why_not(self, problem: Problem) -> str | None:
        known = self._known(FLOATS, problem.floats)
        for name in self.formula.names:
            if name != "n" and name not in known:
                usable = sorted(key for key, value in known.items() if value is not None)
                usable = [*getattr(self.formula, "readable", ()), *usable]
                raise InputError(
                    f"The bound {quoted(self.formula)} uses the unknown name {quoted(name)}. "
                    f"The known names are n, {', '.join(usable)}."
                )
        if unset := [name for name in self.formula.names if known.get(name, 0) is None]:
            return f"it uses `{unset[0]}`, which has no single finite value here"
        if self.conditional and not problem.data_from_model:
            return "it needs data that come from the model"
        return None

    def choose(self, problem: Problem, n: Floats) -> Choices:
        if not isinstance(function := self.formula, _UsersFunction):
            return {}
        known = self._known(FLOATS, problem.floats)
        return {"claimed": np.vectorize(lambda size: function.at(known, size), [float])(n)}

    def derive(
        self, ops: Arithmetic[Value], given: Quantities[Value], n: Value, chosen: Chosen[Value]
    ) -> Derivation[Value]:
        if isinstance(self.formula, _UsersFunction):
            return Derivation({"claim": chosen["claimed"]}, {})
        values = {name: x for name, x in self._known(ops, given).items() if x is not None}
        values["n"] = n
        if isinstance(self.formula, TypedFormula):
            return Derivation({"claim": self.formula(ops, values)}, {})
        read = {GIVEN + name: ops.number(values[name]) for name in self.formula.names}
        return Derivation({"claim": ops.number(0)}, read)

    def _level(self, options: Mapping[str, Any]) -> float | None:
        by_delta = (
            1 - options["delta"]
            if "delta" in (*self.formula.names, *self.formula.optional)
            else None
        )
        return self.confidence or options["confidence"] or by_delta

    def _known(self, ops: Arithmetic[Value], given: Quantities[Value]) -> dict[str, Value | None]:
        loss = given.loss
        known = {"dim": given.dim, **given.options, "M": given.dim}
        known |= {"hessian": loss.hessian, "trace": given.mean_trace, "loss_range": loss.loss_range}
        known["lipschitz"] = loss.convex_lipschitz
        level = given.options["confidence"] if self.confidence is None else self.confidence
        if level is not None:
            known |= {"confidence": ops.number(level), "delta": 1 - ops.number(level)}
        return known | {symbol: known[name] for symbol, name in _SYMBOLS.items() if name in known}
