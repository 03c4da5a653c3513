"""A counterexample in a sentence that a referee can paste into a report."""

from decimal import Context, Decimal

from riskbounds.report.rounding import rounded_down, rounded_up
from riskbounds.theorems.witness import Witness


def short(value: float) -> str:
    """With all its digits."""
    exact = Decimal(str(value)).normalize(Context(prec=400))
    return f"{exact:f}" if -4 <= exact.adjusted() < 9 else f"{exact:e}".replace("+", "")


def counterexample(witness: Witness) -> str:
    if witness.delta is None:
        return (
            f"{_setup(witness)}, let the algorithm pick the first hypothesis that most seldom "
            f"loses {short(witness.problem.heads)} on the sample. {_sides(*witness.sides)}"
        )
    assert witness.failure_probability is not None
    chance = _apart(witness.failure_probability, witness.delta)[0]
    chosen = ", for a posterior that picks one of them" * (witness.problem.hypotheses > 1)
    return (
        f"{_setup(witness)}, it fails with probability at least {chance} > δ = "
        f"{short(witness.delta)}{chosen}."
    )


def gap(problem: Witness) -> str:
    sample = f", on a sample on which it loses that {problem.counts[0]} times"
    level = "" if problem.delta is None else f"{sample}, and δ = {short(problem.delta)}"
    return (
        f"{_setup(problem)}{level}, a side has no value. Narrow `n`, `delta` or a parameter, or "
        "mend the statement."
    )


def _sides(larger: float, smaller: float) -> str:
    if larger <= smaller:
        return f"The inequality then fails, with both sides at about {larger:.6g}."
    return (
        "The side that should be the smaller is then at least {}, and the other at most {}.".format(
            *_apart(larger, smaller)
        )
    )


def _setup(witness: Witness) -> str:
    coins = witness.problem
    values = "".join(f", {name} = {short(value)}" for name, value in witness.parameters.items())
    who = (
        "one hypothesis that loses"
        if coins.hypotheses == 1
        else f"a uniform prior on {short(coins.hypotheses)} independent hypotheses, each losing"
    )
    chance = f" with probability {short(coins.chance)} and {short(coins.tails)} otherwise"
    loss = short(coins.heads) + (" on every draw" if coins.heads == coins.tails else chance)
    return f"With n = {witness.n}{values} and {who} {loss}"


def _apart(larger: float, smaller: float) -> tuple[str, str]:
    """Each rounded towards the other, with as many digits as keep them apart."""
    for digits in range(4, 18):
        pair = rounded_down(larger, digits), rounded_up(smaller, digits)
        if float(pair[0]) > float(pair[1]):
            break
    return pair
