"""A claim as expressions, for one combination of its `Choice` and `Size` variables."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import methodcaller
from typing import Any, TypeAlias

import numpy as np
import sympy

from riskbounds.core.errors import InputError
from riskbounds.core.validation import Array
from riskbounds.enclosure.expressions import Expression
from riskbounds.verify.equations import solved
from riskbounds.verify.evaluation.computable import computable
from riskbounds.verify.evaluation.opaque import CASES, nodes, routine_of
from riskbounds.verify.evaluation.rounded import Rounded
from riskbounds.verify.language.derivatives import Kinks
from riskbounds.verify.language.domains import Choice, Domain, label
from riskbounds.verify.language.patching import patched
from riskbounds.verify.language.radicands import noting_radicands, radicand
from riskbounds.verify.language.relations import (
    GRANTED,
    NEVER,
    Relation,
    Statement,
    as_statement,
    unequal,
)
from riskbounds.verify.language.signs import DeclarationError, substitutions
from riskbounds.verify.language.tracing import as_written

Point: TypeAlias = Sequence[Expression]
"""An exact value for each of an instance's symbols."""


class Instance:
    """Calls the claim's function once, on symbols.

    `assumptions` and `conclusions` are as the claim wrote them, with nothing evaluated, and
    `kinks` are the assumptions that its derivatives need. `computed` is the form that is searched.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        variables: Mapping[str, Domain | Choice],
        choices: Mapping[str, Any],
    ) -> None:
        self.choices = choices
        self.domains = {
            name: domain.sized(choices)
            for name, domain in variables.items()
            if isinstance(domain, Domain)
        }
        self.symbols: list[Expression] = []
        self._spans = {}
        for name, domain in self.domains.items():
            start, named = len(self.symbols), zip(domain.sides(), domain.names(name), strict=True)
            self.symbols += [side.symbol(each) for side, each in named]
            self._spans[name] = slice(start, len(self.symbols))
        self.sides = [side for domain in self.domains.values() for side in domain.sides()]
        self.values = self._assembled(self.symbols)
        self._radicands: list[Expression] = []
        with as_written():
            with patched(noting_radicands(self._radicands)):
                traced = self._traced(function)
            self._read(traced)
            relations = self.assumptions + self.conclusions
            written = [side for each in relations for side in (each.left, each.right)]
            # All at once, so that a term that recurs is computed once.
            sides = computable(sympy.Tuple(*written))
        computed = tuple(r.mapped(dict(zip(written, sides, strict=True)).get) for r in relations)
        if strays := {node for node in nodes(*sides) if node.is_Symbol} - {*self.symbols}:
            raise InputError(f"The symbol {min(map(str, strays))} is not a variable with a domain.")
        given = len(self.assumptions)
        self._check_thin(computed[given - len(self.kinks) : given])
        statement = Statement(computed[:given], computed[given:])
        self.computed, self._solutions = solved(statement, list(self.parts(self.symbols)))
        relations = self.computed.assumptions + self.computed.conclusions
        self.terms = [side for each in relations for side in (each.left, each.right)]
        self.routines = [routine for node in nodes(*self.terms) if (routine := routine_of(node))]

    def _assembled(self, symbols: Sequence[Expression]) -> dict[str, Any]:
        return {name: domain.assemble(part) for name, domain, part in self.parts(symbols)}

    def _traced(self, function: Callable[..., Any]) -> Statement:
        """On symbols that know their signs, unless the claim gives one of them other values."""
        with contextlib.suppress(DeclarationError), patched(substitutions(self.symbols)):
            return as_statement(function(**self.choices, **self.values))
        plain = [
            sympy.Symbol(x.name, integer=True) if x.is_integer else sympy.Symbol(x.name, real=True)
            for x in self.symbols
        ]
        statement = as_statement(function(**self.choices, **self._assembled(plain)))
        signed = methodcaller("xreplace", dict(zip(plain, self.symbols, strict=True)))
        parts = statement.assumptions, statement.conclusions
        return Statement(*(tuple(each.mapped(signed) for each in part) for part in parts))

    def _read(self, statement: Statement) -> None:
        kinks = Kinks(self.symbols)
        given = [each.mapped(kinks.removed) for each in statement.assumptions if each != GRANTED]
        self.conclusions = tuple(each.mapped(kinks.removed) for each in statement.conclusions)
        self.kinks = tuple(unequal(*sides) for sides in kinks.found)
        self.assumptions = (*given, *self.kinks)
        self.granted = GRANTED in statement.assumptions
        self.ruled_out = NEVER in self.assumptions

    def _check_thin(self, kinks: Sequence[Relation]) -> None:
        """A verdict may leave out the kinks of a derivative, but never a whole region."""
        for size in (kink.right for kink in kinks):
            if not all(x.is_integer for x in size.free_symbols):
                units = np.random.default_rng(0).random((len(self.symbols), CASES))
                if (Rounded([size], self.symbols)(self.place(units))[0] == 0).any():
                    raise InputError(
                        "Two branches of a function that is differentiated meet on a whole "
                        "region: write it as one Piecewise, with conditions on its variable."
                    )

    def cancelled_root(self, points: Array) -> Expression | None:
        """A term, negative at one of these points, whose root or logarithm SymPy has cancelled."""
        relations = self.assumptions + self.conclusions
        sides = (side for each in relations for side in (each.left, each.right))
        kept = {term for term in map(radicand, nodes(*sides)) if term is not None}
        own = {symbol.name: symbol for symbol in self.symbols}

        def negative(term: Expression) -> Array:
            known = term.free_symbols <= {*self.symbols} and not term.is_Matrix
            if not known or term.is_nonnegative or not points.size:
                return np.zeros(points.shape[1], dtype=bool)
            rounded = Rounded([computable(term.xreplace(self._solutions))], self.symbols)
            values, errors = rounded(points)
            return np.asarray(values[0] < -errors[0])

        for noted in (each for each in dict.fromkeys(self._radicands) if each not in kept):
            term = noted.xreplace(
                {x: own.get(x.name, x) for x in noted.free_symbols if not x.is_Dummy}
            )
            # Where a kept one is negative too, this may be its other form, in an unused branch.
            if term not in kept and (suspect := negative(term)).any():
                for other in kept:
                    suspect &= ~negative(other)
                if suspect.any():
                    return term
        return None

    def completed(self, point: Point) -> Point:
        """With the entries that assumed equations determine."""
        if not self._solutions:
            return list(point)
        values = dict(zip(self.symbols, point, strict=True))
        return [x.xreplace(self._solutions).xreplace(values) for x in self.symbols]

    def parts(self, point: Any) -> Iterator[tuple[str, Domain, Any]]:
        """Each variable's name and domain, and its share of `point`."""
        for name, domain in self.domains.items():
            yield name, domain, point[self._spans[name]]

    def place(self, units: Array) -> Array:
        """Points of the domain, from points of the unit cube. Both are (symbols, points)."""
        placed = [domain.place(part) for _, domain, part in self.parts(units.clip(0, 1))]
        return np.vstack(placed) if placed else units

    def mended(self, point: Point) -> Point:
        return tuple(x for _, domain, part in self.parts(point) for x in domain.mended(part))

    def contains(self, point: Point) -> bool:
        if not all(domain.contains(part) for _, domain, part in self.parts(point)):
            return False
        # Solving x/y = 1 for x must not let in y = 0.
        values = dict(zip(self.symbols, self.completed(point), strict=True))
        sides = (side for r in self.assumptions if r.sign == "=" for side in (r.left, r.right))
        return all(not side.xreplace(values).has(sympy.nan, sympy.zoo) for side in sides)

    def shown(self, point: Point) -> dict[str, Any]:
        """Every variable's value, as text or lists of it."""
        chosen = {name: label(value) for name, value in self.choices.items()}
        parts = self.parts(self.completed(point))
        return chosen | {name: domain.shown(part) for name, domain, part in parts}
