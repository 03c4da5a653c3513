"""A counterexample in a sentence that a referee can paste into a report."""

import math
from collections.abc import Iterable, Sequence
from decimal import MAX_PREC, ROUND_CEILING, ROUND_FLOOR, Context, Decimal, localcontext

from riskbounds.theorems.problems import LossTable, Pick, Witness, completed

_EXACT = Context(prec=MAX_PREC)


def short(value: float | Decimal) -> str:
    """With all its digits."""
    exact = Decimal(str(value)).normalize(_EXACT)
    return f"{exact:f}" if -4 <= exact.adjusted() < 9 else f"{exact:e}".replace("+", "")


def counterexample(witness: Witness) -> str:
    table, setup = witness.problem, _setup(witness)
    if table.copies is None:
        (pick,) = witness.picks
        setup += f", take {', and '.join([_gibbs(table, pick), *_values(pick.parameters)])}."
        if witness.delta is None:
            return f"{setup} For every large enough K, {_sides(*witness.sides)}."
        level = short(witness.delta)
        return f"{setup} As K grows, it fails with a probability that tends to 1 > δ = {level}."
    if witness.delta is None:
        algorithm = _algorithm(witness)
        return f"{setup}{f'{algorithm}. Then' if algorithm else ','} {_sides(*witness.sides)}."
    assert witness.failure_probability is not None
    chance = _apart(witness.failure_probability, witness.delta)[0]
    return (
        f"{setup}, it fails with probability at least {chance} > δ = {short(witness.delta)}"
        f"{_picked(witness)}."
    )


def gap(problem: Witness) -> str:
    loss, count = short(problem.problem.losses[0][0]), problem.counts[0][0]
    sample = f", on a sample on which it loses {loss} in {count} draws"
    level = "" if problem.delta is None else f"{sample}, and δ = {short(problem.delta)}"
    return (
        f"{_setup(problem)}{level}, a side has no value. Narrow `n`, `delta` or a parameter, or "
        "mend the statement."
    )


def gap_in_range(name: str, is_pinned: bool, n: int, delta: float | None) -> str:
    what = name if is_pinned else f"an end of the range of {name}"
    level = "" if delta is None else f" and δ = {short(delta)}"
    return f"With n = {n}{level}, {what} has no value. Narrow `n` or `delta`, or mend it."


def _setup(witness: Witness) -> str:
    table, rows = witness.problem, len(witness.problem.losses)
    values = "".join(f", {each}" for each in _values(witness.parameters))
    copies = "K" if table.copies is None else short(table.copies)
    if rows > 1:
        many = "" if table.copies == 1 else f"{copies} independent, equally likely copies of "
        who = f"{many}{rows} hypotheses with the prior {_law(table.prior)} that lose"
    elif table.copies == 1:
        who = "one hypothesis that loses"
    else:
        who = f"a uniform prior on {copies} independent hypotheses, each losing"
    return f"With n = {witness.n}{values} and {who} {_losses(table)}"


def _losses(table: LossTable) -> str:
    *first, last = outcomes = _outcomes(table)
    if len(set(outcomes)) == 1:
        return f"{last} on every draw"
    pairs = zip(first, table.chances, strict=True)
    return _listed([*(f"{x} with probability {short(p)}" for x, p in pairs), f"{last} otherwise"])


def _outcomes(table: LossTable) -> list[str]:
    """By their losses. A tilt may tell apart two that have the same."""
    names = [_vector(column) for column in zip(*table.losses, strict=True)]
    if table.copies is None and len(set(names)) < len(names):
        return [f"{name} (outcome {number})" for number, name in enumerate(names, start=1)]
    return names


def _picked(witness: Witness) -> str:
    """What is chosen on the sample."""
    picks, is_one = witness.picks, witness.problem.copies == 1
    options = _listed([" with ".join(filter(None, _parts(each))) for each in picks], "or")
    if picks[0].weights:
        return f", for {options}" + ("" if is_one else " on one copy")
    posterior = "" if is_one else ", for a posterior that picks one of them"
    return posterior + (f", where the sample decides whether {options}" if options else "")


def _parts(pick: Pick) -> tuple[str, str]:
    posterior = f"the posterior {_law(pick.weights)}" if pick.weights else ""
    return posterior, ", ".join(_values(pick.parameters))


def _algorithm(witness: Witness) -> str:
    picks, is_one = witness.picks, witness.problem.copies == 1
    least = "of least empirical risk"
    if not picks[0].weights:
        return "" if is_one else f", let the algorithm pick the first hypothesis {least}"
    posteriors = _listed([_law(each.weights) for each in picks])
    if len(picks) == 1:
        where = "" if is_one else f" on the first copy {least}"
        return f", let the algorithm take the posterior {posteriors}{where}"
    where = "" if is_one else " on each copy in turn"
    return f", let the algorithm try the posteriors {posteriors}{where}, and keep the first {least}"


def _gibbs(table: LossTable, pick: Pick) -> str:
    def factors(tilts: Sequence[float]) -> str:
        pairs = zip(tilts, _outcomes(table), strict=False)
        return _listed([f"by exp({short(x)}) at each loss of {loss}" for x, loss in pairs if x])

    rows = [factors(tilts) for tilts in pick.tilts]
    if not pick.weights:
        gibbs = f"the Gibbs posterior that multiplies a hypothesis's weight {rows[0]}"
        return gibbs if rows[0] else "the prior as the posterior"
    shares = (
        f"for hypothesis {number}, " + (f"multiply a copy's share {row}" if row else "equally")
        for number, row in enumerate(rows, start=1)
    )
    return f"the posterior {_law(pick.weights)}, shared among the copies: {'; '.join(shares)}"


def _sides(larger: float, smaller: float) -> str:
    if not larger > smaller:
        # They only bound the sides, and tell nothing of sides that overflow or underflow a float.
        are_known = math.isclose(larger, smaller, rel_tol=1e-7)
        return "the inequality fails" + f", with both sides at about {larger:.6g}" * are_known
    return "the side that should be the smaller is at least {}, and the other at most {}".format(
        *_apart(larger, smaller)
    )


def _values(parameters: dict[str, float]) -> list[str]:
    return [f"{name} = {short(value)}" for name, value in parameters.items()]


def _law(chances: Sequence[float]) -> str:
    with localcontext(_EXACT):
        return _vector(completed([Decimal(str(each)) for each in chances]))


def _vector(values: Iterable[float]) -> str:
    first, *rest = map(short, values)
    return f"({', '.join([first, *rest])})" if rest else first


def _listed(items: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _apart(larger: float, smaller: float) -> tuple[str, str]:
    """Each decimal rounded towards the other, with as many digits as keep them apart."""
    for digits in range(4, 18):
        low = Context(digits, ROUND_FLOOR).create_decimal(str(larger))
        high = Context(digits, ROUND_CEILING).create_decimal(str(smaller))
        if low > high:
            break
    return short(low), short(high)
