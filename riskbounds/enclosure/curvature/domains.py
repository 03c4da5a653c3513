"""The values that a loss's symbols may take."""

import numbers
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from riskbounds.core.balls import precision
from riskbounds.core.errors import InputError
from riskbounds.core.validation import refuse, within_limit
from riskbounds.enclosure.curvature.reading import read
from riskbounds.expressions.exact import Exact
from riskbounds.expressions.from_sympy import is_sympy
from riskbounds.expressions.meaning import meaning
from riskbounds.expressions.nodes import INFINITY, ONE, Node, name_of
from riskbounds.expressions.printer import source, text
from riskbounds.expressions.ranges import span

MAX_CASES = 32
_SPELLINGS = "a number, values such as -1,1 or ±1, an interval such as 2:5, or real"
_INFINITIES = {"inf": INFINITY, "+inf": INFINITY, "-inf": -INFINITY}


@dataclass(frozen=True)
class SymbolDomain:
    """A finite set of values, or else the closed interval between two."""

    values: tuple[Node, ...]
    interval: bool = False

    def __str__(self) -> str:
        if self == LINE:
            return "real"
        texts = (re.sub(r"\boo\b", "inf", source(value)) for value in self.values)
        return (":" if self.interval else ",").join(texts)


Domains: TypeAlias = Mapping[str, SymbolDomain]
LINE = SymbolDomain((-INFINITY, INFINITY), interval=True)
SIGNS = SymbolDomain((-ONE, ONE))


def read_domains(where: Any) -> dict[str, SymbolDomain]:
    """The option `where`: a mapping from symbols to values, or a list of "name=value" texts."""
    given = [where] if isinstance(where, str) else () if where is None else where
    if isinstance(given, Mapping):
        pairs = list(given.items())
    elif isinstance(given, list | tuple) and all(isinstance(t, str) and "=" in t for t in given):
        pairs = [each.split("=", 1) for each in given]
    else:
        refuse("where", where, "of the form name=value")
    domains = {}
    for name, value in pairs:
        if (symbol := read("where", name)).op != "real":
            refuse("where", name, "a symbol's name before each =")
        if symbol.value in domains:
            raise InputError(f"`where` gives {symbol.value} twice.")
        domains[symbol.value] = _domain(value)
    return domains


def spelled(domains: Domains) -> tuple[str, ...]:
    """The texts that `read_domains` reads as these domains."""
    return tuple(f"{name}={domain}" for name, domain in domains.items())


def check_symbols(loss: Node, domains: Domains) -> None:
    """Refuse a loss and domains that do not speak of the same symbols."""
    names = set(map(name_of, loss.variables))
    if "f" not in names:
        raise InputError(f"`loss` must depend on the score f, got {text(loss)}.")
    if missing := sorted(names - {"f", *domains}):
        raise InputError(
            f"`loss` has the symbol {missing[0]}, so `where` must give its value, "
            f"as in {missing[0]}={'±1' if missing[0] == 'y' else 2}."
        )
    if spare := sorted(set(domains) - names):
        raise InputError(f"`where` gives {spare[0]}, which `loss` does not have.")
    if not domains.get("f", LINE).interval:
        refuse("where", f"f={domains['f']}", "an interval for f, such as f=-5:5")


def as_float(value: Node) -> float:
    if value.op == "infinity":
        return float("inf") * int(value.value)
    with precision():
        return float(span(Exact({})(meaning(value))).ball())


def _domain(value: Any) -> SymbolDomain:
    if isinstance(value, str):
        words = value.strip().replace("+-", "±", 1) if value.strip()[:2] == "+-" else value.strip()
        if words.lower() == "real":
            return LINE
        if words.startswith("±"):
            return SymbolDomain((-_number(words[1:]), _number(words[1:])))
        value = tuple(words.split(":")) if ":" in words else set(words.split(","))
    if isinstance(value, tuple | list) and len(value) == 2:
        low, high = (_number(end, infinite=True) for end in value)
        with precision():
            if Exact({}).sign(meaning(high), meaning(low)) != 1:
                ends = str(SymbolDomain((low, high), interval=True))
                refuse("where", ends, "an interval whose lower end comes first")
        return SymbolDomain((low, high), interval=True)
    if isinstance(value, set | frozenset) and value:
        within_limit("The number of cases in `where`", len(value), MAX_CASES)
        found = {_number(item) for item in value}
        return SymbolDomain(tuple(sorted(found, key=lambda x: (as_float(x), text(x)))))
    return SymbolDomain((_number(value),))


def _number(value: Any, infinite: bool = False) -> Node:
    if infinite and (end := str(value).strip().replace("oo", "inf")) in _INFINITIES:
        return _INFINITIES[end]
    is_plain = isinstance(value, numbers.Real | str) and not isinstance(value, bool)
    if not (is_sympy(value) or (is_plain and str(value).strip())):
        refuse("where", value, _SPELLINGS)
    if (number := read("where", value if is_sympy(value) else str(value))).variables:
        refuse("where", value, _SPELLINGS)
    return number
