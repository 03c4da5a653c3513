"""From a traced claim to a checked proof, by way of its steps and the claims that they cite."""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

from riskbounds.checker.context import Fact
from riskbounds.checker.points import instantiated
from riskbounds.checker.proofs import Proof, check
from riskbounds.checker.terms import Term
from riskbounds.checker.work import RejectedError
from riskbounds.core.errors import InputError
from riskbounds.expressions.meaning import relations
from riskbounds.expressions.nodes import Node, make, substitute
from riskbounds.expressions.terms import Scalar
from riskbounds.expressions.translation import Translation, relation_facts
from riskbounds.verify.every_size import EverySize, OpenSizes
from riskbounds.verify.instance import Trace
from riskbounds.verify.language.any_dimension import AnyMatrix
from riskbounds.verify.language.domains import Choice
from riskbounds.verify.language.steps import Assertion, LemmaCall, Pointwise, Supposition, UserStep
from riskbounds.verify.proof.general.following import (
    Cited,
    ProofLine,
    StalledError,
    Supposed,
    followed,
)
from riskbounds.verify.proof.search import prove
from riskbounds.verify.statements import statement_of

_CITING: ContextVar[tuple[Any, ...]] = ContextVar("citing", default=())


def needs_argument(trace: Trace) -> bool:
    return bool(trace.steps) or isinstance(trace, EverySize)


def argued(trace: Trace, term: Translation | None = None) -> Proof:
    """Raises `StalledError` at the step that resists."""
    term = term or Translation()
    # The steps come first, so that the statement says how far their rounded floats are trusted.
    lines = list(_Script(trace, term).lines(trace.steps, (), {}, ()))
    return followed(statement_of(trace, term=term), lines)


class _Lemma(NamedTuple):
    trace: Trace
    term: Translation
    proof: Proof


def chosen(citation: LemmaCall) -> dict[str, Any]:
    """The values that it gives to a claim's sizes and choices."""
    found = {}
    for name, domain in citation.claim.variables.items():
        if isinstance(domain, Choice):
            given = citation.arguments[name]
            is_open = isinstance(given, Scalar) and given.node.variables
            matches = [each for each in domain.values if not is_open and given == each]
            if not matches:
                raise InputError(f"it is stated only for {name} in {domain}")
            found[name] = matches[0]
    return found


@functools.lru_cache(maxsize=128)
def _lemma(claim: Any, places: tuple[tuple[str, int], ...]) -> _Lemma | None:
    choices = {name: claim.variables[name].values[place] for name, place in places}
    sizes, term = OpenSizes(claim.variables), Translation()
    trace = (
        EverySize(claim.function, sizes, choices)
        if sizes.open
        else Trace(claim.function, claim.variables, choices)
    )
    if not needs_argument(trace):
        data = prove(statement_of(trace, term=term)).proof
        return _Lemma(trace, term, check(data)) if data else None
    try:
        return _Lemma(trace, term, argued(trace, term))
    except StalledError:
        return None


def _proved(citation: LemmaCall) -> _Lemma:
    claim = citation.claim
    if claim in _CITING.get():
        raise InputError("it cites itself in turn")
    places = tuple((n, claim.variables[n].values.index(x)) for n, x in chosen(citation).items())
    token = _CITING.set((*_CITING.get(), claim))
    try:
        lemma = _lemma(claim, places)
    finally:
        _CITING.reset(token)
    if lemma is None:
        raise InputError("it is not proved")
    return lemma


def _matched(trace: Trace, arguments: Mapping[str, Any]) -> Iterator[tuple[Node, Node]]:
    """Each of a lemma's unknowns, and what a citation puts for it."""
    for name, domain in trace.domains.items():
        if name in arguments:
            pair = trace.values[name], arguments[name]
            yield from zip(*map(domain.unknowns, pair), strict=True)
    for name, general in trace.sizes.open.items() if isinstance(trace, EverySize) else ():
        own, given = (general.unknowns(each[name], each) for each in (trace.values, arguments))
        yield from zip(own, given, strict=True)
    matrices = sorted(n for n, x in trace.values.items() if isinstance(x, AnyMatrix))
    for pair in itertools.combinations(matrices, 2):
        overlaps = [_overlap(*(each[name] for name in pair)) for each in (trace.values, arguments)]
        if overlaps[0] and overlaps[1]:
            yield overlaps[0], overlaps[1]


def _overlap(first: AnyMatrix, second: AnyMatrix) -> Node | None:
    """How the axes of two different matrices lie to one another, as a function."""
    a, b = (each.spectral("citation").base for each in (first, second))
    dimension, over = first.dimension, first.dimension.indices.over
    if not (a and b and a != b):
        return None
    return over("least", lambda i: over("least", lambda j: dimension.overlap(a, b, i, j)))


def _variable_in(term: Term) -> Term:
    """A function enters as its least value."""
    return _variable_in(term.args[0]) if term.op in ("least", "apply") else term


class _Script:
    def __init__(self, trace: Trace, term: Translation) -> None:
        self._trace, self._term = trace, term

    def lines(
        self,
        steps: Sequence[UserStep],
        path: tuple[int, ...],
        opened: Mapping[Node, Node],
        points: tuple[Term, ...],
    ) -> Iterator[ProofLine]:
        """`opened` has every point in reach, and `points` those within the nearest `suppose`."""
        for number, step in enumerate(steps, 1):
            here = (*path, number)
            if isinstance(step, Pointwise):
                for x, inner in step.cases:
                    if isinstance(x, Node) and step.law:
                        point = make("point", x, substitute(step.law, opened))
                        more = (*points, self._term(point))
                        yield from self.lines(inner, here, {**opened, x: point}, more)
                    else:
                        yield from self.lines(inner, here, opened, points)
                continue
            try:
                yield self._line(step, here, opened, points)
            except (InputError, RejectedError) as error:
                raise StalledError(here, str(error).removesuffix(".")) from None

    def _line(
        self,
        step: UserStep,
        path: tuple[int, ...],
        opened: Mapping[Node, Node],
        points: tuple[Term, ...],
    ) -> ProofLine:
        def term(node: Node) -> Term:
            return self._term(substitute(self._trace.meaning(node), opened))

        match step:
            case Assertion(_, condition):
                meant = relations(substitute(self._trace.meaning(condition), opened))
                facts = (fact for each in meant for fact in relation_facts(each, self._term))
                return ProofLine(path, points, tuple(facts))
            case Supposition(_, premise, [*_, Assertion(_, shown)] as steps):
                holds = term(make("indicator", premise))
                events = shown, make("and", premise, shown)
                gains = tuple(Fact(term(make("indicator", each)) - holds) for each in events)
                return Supposed(
                    path, points, gains, holds, list(self.lines(steps, path, opened, ()))
                )
        assert isinstance(step, LemmaCall)
        lemma = _proved(step)
        pairs = list(_matched(lemma.trace, step.arguments))
        pairs += [(node, node) for node in lemma.term.variables if node.op == "rounded"]
        values: dict[Term, Term] = {}
        for own, given in pairs:
            values.setdefault(_variable_in(lemma.term(lemma.trace.meaning(own))), term(given))
        values = {x: value for x, value in values.items() if x in lemma.proof.statement.variables()}
        if len(values) < len(lemma.proof.statement.variables()):
            raise InputError("its two matrices must be given functions of two different ones")
        gained = (Fact(instantiated(t, values), s) for t, s in lemma.proof.statement.conclusions)
        return Cited(path, points, tuple(gained), lemma.proof, (*values,), (*values.values(),))
