"""Matrices: choose a basis of eigenvectors, or trade eigenvalues for quadratic forms and minors."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from riskbounds.checker.calculus import Goal, rows
from riskbounds.checker.context import Fact, context
from riskbounds.checker.polynomials import together
from riskbounds.checker.rules.algebra import substituted
from riskbounds.checker.rules.matrices import Entries, eigenvalues, quadratic_form
from riskbounds.checker.terms import ONE, ZERO, Term, add, fresh, make, mul, substitute
from riskbounds.verify.proof.forms import KINKS, atoms, coefficients, having, holds, ordered
from riskbounds.verify.proof.moves import EVIDENT, Move, Sequel, by_signs, forgetting, have
from riskbounds.verify.proof.samples import is_plausible, points
from riskbounds.verify.proof.tactics import squares


def before_expanding(goal: Goal) -> Iterator[Move]:
    """A long term is far shorter once its matrices are diagonal."""
    if goal.term.size > 250 and goal.term.op != "abs":
        yield from itertools.islice(_changes_of_basis(goal), 12)


def as_numbers(goal: Goal) -> Iterator[Move]:
    """Forget the entries, and keep the eigenvalues' order, their sums and Weyl's inequalities."""
    if not any(each.variables for each in having(goal.term, "eig")) or goal.term.size > 2000:
        return
    normal = [context(goal.facts).normal(term) for term in goal.terms()]
    matrices = list(dict.fromkeys(each.args for term in normal for each in having(term, "eig")))
    # Samples meet more of the facts if a sum's eigenvalues are drawn after those of its parts.
    matrices.sort(key=lambda matrix: add(*matrix).size)
    own = having(normal[0], "eig")
    plain = substitute(normal[0], dict.fromkeys(own, ONE)).variables
    axes = {x for m in matrices for entry in m[:: len(rows(m)) + 1] for x in entry.variables}
    others = {x for m in matrices if _are_free(m) for x in m} - axes
    if own and plain.isdisjoint(others) and not any(having(add(*m), "eig") for m in matrices):
        yield Move("simplify", ((True,) * len(goal.facts),), partial(_related, matrices))


def _related(matrices: list[Entries], goal: Goal) -> Move:
    move: Sequel = partial(_named, matrices)
    for (a, b), c in itertools.product(itertools.permutations(matrices, 2), matrices):
        gaps = (together(x + y - z) for x, y, z in zip(a, b, c, strict=True))
        if len(a) == len(b) == len(c) and all(gap is ZERO for gap in gaps):
            move = Move("weyl", (a, b, c), move)
    for matrix in matrices[1:]:
        move = Move("spectrum", (matrix,), move)
    return Move("spectrum", (matrices[0],), move)


def _named(matrices: list[Entries], goal: Goal) -> Move:
    """Each spectrum becomes a vector. The traces are kept only if they seem to be needed."""
    names = {
        value: fresh("real", f"λ{place}[{value.value}]", *goal.terms())
        for place, matrix in enumerate(matrices)
        for value in eigenvalues(matrix)
    }
    general = substituted(goal, names)
    sums = [add(*(names[value] for value in eigenvalues(matrix))) for matrix in matrices]
    facts = tuple(f for f in general.facts if not any(holds(f.term, each) for each in sums))
    if not is_plausible(general._replace(facts=facts)):
        facts = general.facts
    return Move("instance", (tuple(names.values()), tuple(names), facts, general.term))


def reduced(goal: Goal) -> Iterator[Move]:
    own, every = having(goal.term, "eig"), _matrices(goal)
    if not every:
        yield from _aligned(goal)
    if not every or goal.term.op == "abs" or (own and having(goal.term, *KINKS)):
        return
    yield from _along_a_unit_vector(goal, own)
    yield from _changes_of_basis(goal)
    plain = tuple(fact for fact in goal.facts if not having(fact.term, "eig"))
    if not own and is_plausible(goal._replace(facts=())):
        yield Move("instance", ((), (), plain, goal.term))
    yield from _by_rayleigh(goal, every)
    if not own:
        yield from _by_minors(goal, every)
    small = [each for term in goal.terms() for each in having(term, "eig") if len(each.args) == 4]
    yield from (_in_closed_form(each).costing(1) for each in small[:1])


def _matrices(goal: Goal) -> list[Entries]:
    return list(dict.fromkeys(each.args for term in goal.terms() for each in having(term, "eig")))


def _changes_of_basis(goal: Goal) -> Iterator[Move]:
    free = [m for m in _matrices(goal) if _are_free(m) and goal.term.variables & {*m}]
    rotations = [_rotation(goal, first, free) for first in free]
    yield from rotations if len(free) == 1 else ()
    yield from _eigenvectors(goal, having(goal.term, "eig"))
    yield from _congruences(goal, free)
    yield from rotations if len(free) > 1 else ()


def _rotation(goal: Goal, first: Entries, free: list[Entries]) -> Move:
    matrices = (first, *(each for each in free if each is not first))
    return Move("diagonalise", (matrices, tuple(_vectors(goal, len(rows(first)))), (), False))


def _vectors(goal: Goal, size: int) -> list[Entries]:
    """Variables named v[0], v[1], …, that are not the entries of a matrix."""
    taken = {x for term in goal.terms() for e in having(term, "eig") for x in e.args}
    groups = defaultdict(list)
    for x in ordered({x for term in goal.terms() for x in term.variables} - taken):
        groups[x.value.partition("[")[0]].append(x)
    return [
        tuple(group)
        for group in groups.values()
        if len(group) == size and group[0].value.endswith("[0]")
    ]


def _aligned(goal: Goal) -> Iterator[Move]:
    """Turn the vectors toward the axes, those under a root first."""
    inside = {x for atom in atoms(goal.term) for x in atom.variables}
    for size in range(2, 9):
        vectors = sorted(_vectors(goal, size), key=lambda v: v[0] not in inside)
        if vectors and all(x in goal.term.variables for x in vectors[0]):
            yield Move("align", (tuple(vectors),))


def _eigenvectors(goal: Goal, own: list[Term]) -> Iterator[Move]:
    """For an eigenvalue that Rayleigh's bounds put on the wrong side."""
    for eigenvalue in own:
        line, size = coefficients(goal.term, eigenvalue), len(rows(eigenvalue.args))
        side = {0: 1, size - 1: -1}.get(eigenvalue.value)
        if (
            len(line) == 2
            and points(goal.facts).sign(line[1]) == side
            and not _are_free(eigenvalue.args)
        ):
            taken = {x.value.partition("[")[0] for term in goal.terms() for x in term.variables}
            name = next(n for n in ("v" + "′" * i for i in itertools.count()) if n not in taken)
            vector = tuple(fresh("real", f"{name}[{i}]") for i in range(size))
            form = quadratic_form(eigenvalue.args, vector)
            yield Move("eigenvector", (eigenvalue, vector), Move("replace", (eigenvalue, form)))


def _are_free(entries: Entries) -> bool:
    return all(x.op == "real" for x in entries)


def _least(matrix: Entries) -> Term:
    return make("eig", *matrix, value=0)


def _congruences(goal: Goal, free: list[Entries]) -> Iterator[Move]:
    known = context(goal.facts)
    if len(free) < 2 or having(goal.term, "eig"):
        return
    signs = [Fact(_least(m), known.shows(_least(m), True)) for m in free if known.shows(_least(m))]
    vectors = _vectors(goal, len(rows(free[0])))
    for first in (m for m in free if known.shows(_least(m), strict=True)):
        matrices = (first, *(m for m in free if m is not first))
        for kinds in itertools.product((True, False), repeat=len(vectors)):
            groups = (
                tuple(v for v, k in zip(vectors, kinds, strict=True) if k == kind)
                for kind in (True, False)
            )
            yield have(goal, signs, Move("diagonalise", (matrices, *groups, True)))


def _rayleighs(pairs: Sequence[tuple[Entries, Entries]], then: Sequel) -> Sequel:
    for matrix, vector in pairs:
        then = Move("rayleigh", (matrix, vector), then)
    return then


def _axes(size: int) -> list[Entries]:
    return [tuple(ONE if i == j else ZERO for j in range(size)) for i in range(size)]


def _by_rayleigh(goal: Goal, matrices: list[Entries]) -> Iterator[Move]:
    """Rayleigh's bounds for the vectors at hand, or for the axes, and then sums of squares."""
    for choose in (lambda size: _vectors(goal, size)), _axes:
        pairs = [(m, v) for m in matrices for v in choose(len(rows(m)))]
        move = _rayleighs(pairs, partial(_combined, goal))
        if isinstance(move, Move):
            yield move


def _along_a_unit_vector(goal: Goal, own: list[Term]) -> Iterator[Move]:
    """Put vᵀAv in the place of each extreme eigenvalue."""
    known, lines = context(goal.facts), [coefficients(goal.term, each) for each in own]
    for v in _vectors(goal, len(rows(own[0].args))) if own else ():
        norm = add(*(x * x for x in v))
        if any(len(line) != 2 for line in lines) or not known.shows(norm - 1):
            continue
        lemmas = [Fact(norm - 1), Fact(1 - norm)]
        taken: list[Term] = []
        for eigenvalue, (_, weight) in zip(own, lines, strict=True):
            side = 1 if eigenvalue.value else -1
            gap = (eigenvalue * norm - quadratic_form(eigenvalue.args, v)) * side
            lemmas += Fact(gap), Fact(weight * side)
            taken += weight * side * gap, weight * eigenvalue * (1 - norm)
        rest = known.normal(goal.term - add(*taken))
        move = by_signs(add(*taken, rest), [*lemmas, Fact(rest, goal.strict)])
        if isinstance(first := _rayleighs([(each.args, v) for each in own], move), Move):
            yield first


def _combined(before: Goal, goal: Goal) -> Move:
    """With only the eigenvalues of the goal, if it has any, and the facts that bear on them."""
    own, known = set(having(goal.term, "eig")), context(goal.facts)
    facts = tuple(
        fact
        for fact in goal.facts
        if not own
        or (fact not in before.facts and set(having(fact.term, "eig")) <= own)
        or known.range(-fact.term).above_zero(False)
    )
    moves = (squares.linear_programme(goal._replace(facts=each)) for each in (facts, goal.facts))
    return next(itertools.chain.from_iterable(moves), EVIDENT)


def _determinant(matrix: list[Entries]) -> Term:
    minors = ([row[:j] + row[j + 1 :] for row in matrix[1:]] for j in range(len(matrix)))
    terms = (mul((-1) ** j, matrix[0][j], _determinant(minor)) for j, minor in enumerate(minors))
    return together(add(*terms)) if matrix else ONE


def _by_minors(goal: Goal, matrices: list[Entries]) -> Iterator[Move]:
    """Keep only the signs of a definite matrix's principal minors."""
    known, lemmas, hints = context(goal.facts), [], {}
    for matrix in matrices:
        square, strict = rows(matrix), known.shows(_least(matrix), strict=True)
        size = len(square)
        if not known.shows(_least(matrix)) or size > 4:
            continue
        for count in range(1, size + 1):
            for chosen in itertools.combinations(range(size), count):
                minor = _determinant([tuple(square[i][j] for j in chosen) for i in chosen])
                if count in (1, size) or strict:
                    lemmas.append(Fact(minor, strict))
                if count == 1 or (strict and count < size):
                    hints[minor] = _minor_is_positive(matrix, chosen)
    spectral = [fact for fact in goal.facts if having(fact.term, "eig")]
    if all(together(goal.term - lemma.term) is not ZERO for lemma in lemmas):
        yield have(goal, lemmas, forgetting(*spectral), hints)


def _minor_is_positive(matrix: Entries, chosen: tuple[int, ...]) -> Move:
    """For a column v of the minor's adjugate, vᵀAv is the minor times the next smaller one."""
    square = rows(matrix)
    vector = [ZERO] * len(square)
    for place, i in enumerate(chosen):
        cofactor = _determinant([tuple(square[r][c] for c in chosen if c != i) for r in chosen[1:]])
        vector[i] = cofactor * (-1) ** place

    def then(goal: Goal) -> Move | None:
        smaller = vector[chosen[0]]
        norm = add(*(each**2 for each in vector))
        gap = quadratic_form(matrix, vector) - _least(matrix) * norm
        form = (gap + _least(matrix) * norm) / smaller
        hints = {smaller: _minor_is_positive(matrix, chosen[1:])}
        return Move("rewrite", (form, (Fact(gap), Fact(smaller, True))), EVIDENT, hints)

    return Move("rayleigh", (matrix, tuple(vector)), then if len(chosen) > 1 else EVIDENT)


def _in_closed_form(eigenvalue: Term) -> Move:
    def replaced(goal: Goal) -> Move:
        value = context(goal.facts).normal(eigenvalue - goal.facts[-2].term)
        return Move("replace", (eigenvalue, value))

    return Move("definition", (eigenvalue,), replaced)
