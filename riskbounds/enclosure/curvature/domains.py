"""The values that a loss's symbols may take, and the cases that those split the loss into."""

import itertools
import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sympy

from riskbounds.core.errors import InputError
from riskbounds.core.symbols import SYMBOLS
from riskbounds.core.validation import refuse, within_limit
from riskbounds.enclosure.algebra import expanded
from riskbounds.enclosure.boxes import Box
from riskbounds.enclosure.expressions import Expression
from riskbounds.enclosure.parser import SCORE, read, substituted

MAX_CASES = 32
MAX_INTERVALS = 3
_SPELLINGS = "a number, values such as -1,1 or ±1, an interval such as 2:5, or real"
_INFINITIES = {"inf": sympy.oo, "+inf": sympy.oo, "-inf": -sympy.oo}


@dataclass(frozen=True)
class Domain:
    """A finite set of values, or else the closed interval between two."""

    values: tuple[Expression, ...]
    interval: bool = False

    def __str__(self) -> str:
        if self == LINE:
            return "real"
        texts = (str(value).replace("oo", "inf") for value in self.values)
        return (":" if self.interval else ",").join(texts)


LINE = Domain((-sympy.oo, sympy.oo), interval=True)
SIGNS = Domain((-sympy.S.One, sympy.S.One))


@dataclass(frozen=True)
class Case:
    """A loss with a value put for each symbol that has a finite set. `box` has the rest, and f."""

    loss: Expression
    box: Box


def read_domains(where: Any) -> dict[Expression, Domain]:
    """The option `where`: a mapping from symbols to values, or a list of "name=value" texts."""
    given = [where] if isinstance(where, str) else () if where is None else where
    if isinstance(given, Mapping):
        pairs = list(given.items())
    elif isinstance(given, list | tuple) and all(isinstance(t, str) and "=" in t for t in given):
        pairs = [text.split("=", 1) for text in given]
    else:
        refuse("where", where, "of the form name=value")
    domains = {}
    for name, value in pairs:
        symbol = read("where", name)
        if not symbol.is_Symbol:
            refuse("where", name, "a symbol's name before each =")
        if symbol in domains:
            raise InputError(f"`where` gives {symbol} twice.")
        domains[symbol] = _domain(value)
    return domains


def spelled(domains: Mapping[Expression, Domain]) -> tuple[str, ...]:
    """The texts that `read_domains` reads as these domains."""
    return tuple(f"{symbol}={domain}" for symbol, domain in domains.items())


def check_symbols(loss: Expression, domains: Mapping[Expression, Domain]) -> None:
    """Refuse a loss and domains that do not speak of the same symbols."""
    if SCORE not in loss.free_symbols:
        raise InputError(f"`loss` must depend on the score f, got {loss}.")
    if missing := sorted(map(str, loss.free_symbols - {SCORE, *domains})):
        raise InputError(
            f"`loss` has the symbol {missing[0]}, so `where` must give its value, "
            f"as in {missing[0]}={'±1' if missing[0] == 'y' else 2}."
        )
    if spare := sorted(map(str, set(domains) - loss.free_symbols)):
        raise InputError(f"`where` gives {spare[0]}, which `loss` does not have.")


def cases(loss: Expression, domains: Mapping[Expression, Domain]) -> list[Case]:
    """Cases whose values, slopes and curvatures are together those of the loss."""
    score = domains.get(SCORE, LINE)
    if not score.interval:
        refuse("where", f"f={score}", "an interval for f, such as f=-5:5")
    finite = {symbol: domain.values for symbol, domain in domains.items() if not domain.interval}
    spans = {s: domain.values for s, domain in domains.items() if domain.interval and s != SCORE}
    within_limit("The number of cases in `where`", math.prod(map(len, finite.values())), MAX_CASES)
    within_limit("The number of intervals in `where`", len(spans), MAX_INTERVALS)
    found: dict[Case, None] = {}
    for values in itertools.product(*finite.values()):
        case = substituted("loss", loss, dict(zip(finite, values, strict=True)))
        low, high = score.values
        for symbol, ends in spans.items():
            if way := _shift(case, symbol):
                # The loss is a function of f + way·symbol, which can stand in for both.
                case = substituted("loss", case, {symbol: sympy.S.Zero})
                low, high = low + way * ends[way < 0], high + way * ends[way > 0]
        box = Box({SCORE: (low, high)} | {s: (a, b) for s, (a, b) in spans.items() if case.has(s)})
        if Case(case.xreplace({SCORE: -SCORE}), box.with_side(SCORE, -high, -low)) not in found:
            found[Case(case, box)] = None
    return list(found)


def smoothed(loss: Expression, smoothing: float) -> Expression:
    """−log((1−α)exp(−ℓ) + α)."""
    if smoothing == 0:
        return loss
    share = SYMBOLS.number(smoothing)
    return -sympy.log((1 - share) * likelihood_of(loss) + share)


def likelihood_of(loss: Expression) -> Expression:
    """exp(−ℓ)."""
    inner = sympy.Dummy(real=True)
    return substituted("loss", sympy.exp(-inner), {inner: loss})


def _shift(loss: Expression, symbol: Expression) -> int:
    """±1 if the loss is a function of f ± symbol, and 0 if it is not seen to be."""
    for way in (1, -1) if loss.has(symbol) else ():
        moved = loss.xreplace({SCORE: SCORE - way * symbol})
        if not (moved.has(symbol) and expanded(moved).has(symbol)):
            return way
    return 0


def _domain(value: Any) -> Domain:
    if isinstance(value, str):
        text = value.strip().replace("+-", "±", 1) if value.strip()[:2] == "+-" else value.strip()
        if text.lower() == "real":
            return LINE
        if text.startswith("±"):
            return Domain((-_number(text[1:]), _number(text[1:])))
        value = tuple(text.split(":")) if ":" in text else set(text.split(","))
    if isinstance(value, tuple | list) and len(value) == 2:
        low, high = (_number(end, infinite=True) for end in value)
        if not float(low) < float(high):
            refuse("where", f"{low}:{high}", "an interval whose lower end comes first")
        return Domain((low, high), interval=True)
    if isinstance(value, set | frozenset) and value:
        within_limit("The number of cases in `where`", len(value), MAX_CASES)
        return Domain(tuple(sorted({_number(item) for item in value}, key=float)))
    return Domain((_number(value),))


def _number(value: Any, infinite: bool = False) -> Expression:
    if infinite and (end := str(value).strip().replace("oo", "inf")) in _INFINITIES:
        return _INFINITIES[end]
    number = value
    if isinstance(value, numbers.Real) and not isinstance(value, bool | sympy.Expr):
        number = str(value)
    if isinstance(number, str) and number.strip():
        number = read("where", number)
    if not (isinstance(number, sympy.Expr) and number.is_number):
        refuse("where", value, _SPELLINGS)
    return read("where", number)
