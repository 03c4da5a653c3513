"""Binding the points of laws. A binder is opened at a named point, worked on, and closed again.

Bound points are numbered and free ones named, so neither can capture the other, and two means that
differ only in what their points were called are one term.
"""

from collections.abc import Mapping

from riskbounds.checker.terms import OVER_POINTS, Term, fits, fresh, height, make, substitute
from riskbounds.checker.work import require


def law_of(binder: Term) -> Term:
    return binder.args[1].args[0]


def new_point(law: Term, *terms: Term) -> Term:
    """One that occurs in none of the terms."""
    name = "S" if law.op == "repeated" else "x"
    return make("point", law, value=fresh("real", name, law, *terms).value)


def at(binder: Term, point: Term) -> Term:
    """The body of a mean or of a least value, at a named point of its law."""
    require(binder.op in OVER_POINTS and fits(point, law_of(binder)), "the point is of another law")
    return substitute(binder.args[0], {binder.args[1]: point})


def over(op: str, point: Term, body: Term) -> Term:
    """The mean or the least value of the body, as a named point ranges over its law."""
    bound = make("point", *point.args, value=height(body) + 1)
    return make(op, substitute(body, {point: bound}), bound)


def instantiated(term: Term, values: Mapping[Term, Term]) -> Term:
    """With a value for every variable. That of a function is `least`, once for each argument."""
    done = dict(values)

    def changed(part: Term) -> Term:
        if part not in done:
            done[part] = rebuilt(part)
        return done[part]

    def rebuilt(part: Term) -> Term:
        if part.op in OVER_POINTS:
            body, bound = part.args
            x = new_point(changed(law_of(part)), *values.values())
            return over(part.op, x, instantiated(body, {**values, bound: x}))
        if part.op != "apply":
            return make(part.op, *map(changed, part.args), value=part.value)
        found = values[part.args[0]]
        for point in part.args[1:]:
            found = at(found, values[point])
        return found

    require(term.variables <= values.keys(), "a variable is given no value")
    return changed(term)
