"""The steps for general goals: each side condition is broken in turn, and proofs are fuzzed."""

import copy
import functools
import random
from fractions import Fraction

import pytest

from riskbounds.checker.calculus import Goal, Statement
from riskbounds.checker.context import Fact
from riskbounds.checker.points import over
from riskbounds.checker.proofs import Proof, Step, check
from riskbounds.checker.rules import GENERAL_RULES, laws
from riskbounds.checker.terms import HALF, ONE, ZERO, log, make, number
from riskbounds.checker.work import RejectedError
from riskbounds.verify import (
    Distribution,
    Function,
    Integer,
    Real,
    claim,
    exp,
    lemmas,
    suppose,
    using,
)
from riskbounds.verify.arguments import argued
from riskbounds.verify.cases import ClaimCase
from riskbounds.verify.proof.search import accepted, encoded

DATA, N, T = make("law", value="data"), make("integer", value="n"), make("real", value="t")
F = make("function", DATA, value="f")
X, Y = (make("point", DATA, value=name) for name in "xy")
S = make("point", make("repeated", DATA, N), value="S")
ENTRY = make("point", make("sample", S), value="e")


def f(x):
    return make("apply", F, x)


MEAN, LEAST = over("mean", X, f(X)), over("least", X, f(X))
ON_THE_SAMPLE = Fact(over("least", ENTRY, f(ENTRY)))
UNSOUND = {
    "an old point": lambda: laws.pointwise(Goal((Fact(f(X)),), MEAN), X),
    "a point of the sample alone": lambda: laws.pointwise(Goal((), MEAN), ENTRY),
    "a point of a sum": lambda: laws.pointwise(Goal((), MEAN + 1), X),
    "a mean at a point": lambda: laws.specialise(Goal((Fact(MEAN),), ZERO), Fact(MEAN), X),
    "an unknown fact": lambda: laws.specialise(Goal((), ZERO), Fact(LEAST), X),
    "off the sample": lambda: laws.specialise(Goal((ON_THE_SAMPLE,), ZERO), ON_THE_SAMPLE, X),
    "a stricter average": lambda: laws.average(Goal((Fact(LEAST),), ZERO), Fact(LEAST, True)),
    "a mean attained": lambda: laws.attained(Goal((), ZERO), MEAN, X),
    "attained at an old point": lambda: laws.attained(Goal((), f(X)), LEAST, X),
    "a fact from nowhere": lambda: laws.opaque(Goal((), MEAN), (Fact(MEAN),)),
    "a fraction for an integer": lambda: cited(Fact(N * N - N), {N: number(HALF)}),
    "a variable left open": lambda: cited(Fact(T * N), {N: ONE}),
    "a mean for a function": lambda: cited(Fact(MEAN), {DATA: DATA, F: MEAN}),
    "a function of the sample alone": lambda: cited(
        Fact(MEAN), {DATA: DATA, F: ON_THE_SAMPLE.term}
    ),
    "a lemma about one point": lambda: cited(Fact(f(X)), {DATA: DATA, F: LEAST, X: Y}),
}


def cited(conclusion, values):
    return laws.cite(Goal((), ZERO), (), (conclusion,), (*values,), (*values.values(),))


@pytest.mark.parametrize("name", UNSOUND)
def test_a_step_is_refused(name):
    with pytest.raises(RejectedError):
        UNSOUND[name]()


def test_a_cited_function_must_have_a_value_at_every_point():
    goals = cited(Fact(MEAN**2), {DATA: DATA, F: over("least", X, log(f(X)))})
    assert any(goal.strict and goal.term.op == "apply" for goal in goals)


def test_samples_need_a_draw():
    [needed, _] = Statement((), (Fact(over("mean", S, ONE)),)).goals()
    assert (needed.term, needed.strict) == (N, True)


def test_a_step_for_numbers_never_meets_a_mean():
    """Even where it would be sound, as here."""
    proof = Proof(Statement((Fact(MEAN),), (Fact(MEAN),)), (Step("evident", (), ()),))
    with pytest.raises(RejectedError, match="speaks of laws"):
        check(encoded(proof))


@claim(law=Distribution(values=Real(0, 1)), n=Integer(1))
def variance(law, n):
    spread = law.repeated(n).mean(lambda S: (S.mean() - law.mean()) ** 2)
    return using(law.always(lambda x: x**2 <= x), spread <= law.mean() * (1 - law.mean()) / n)


@claim(law=Distribution(), f=Function("law"), a=Real())
def tail(law, f, a):
    steps = law.always(lambda x: suppose(f(x) >= a, exp(f(x)) >= exp(a)))
    return using(
        steps,
        law.probability(lambda x: f(x) >= a) <= law.probability(lambda x: exp(f(x)) >= exp(a)),
    )


@claim(law=Distribution())
def extremes(law):
    return [law.least() <= law.mean(), law.mean() <= law.largest()]


CLAIMS = {c.id: c for c in (variance, tail, extremes, lemmas.markov, lemmas.jensen, lemmas.gibbs)}
SWAPS = {"mean": "least", "least": "mean", "exp": "log", "log": "exp", "add": "mul", "mul": "add"}


@functools.cache
def proof_of(name):
    return accepted(argued(ClaimCase(CLAIMS[name].function, CLAIMS[name].variables, {}, 0).trace))


def mutated(proof, rng):
    """Steps share terms with the statement and with its lemmas, so a change reaches them too."""
    proof = copy.deepcopy(proof)
    stated = 1 + max(index for index, _ in proof["assumptions"] + proof["conclusions"])
    place = rng.randrange(1, stated if rng.random() < 0.8 else len(proof["terms"]))
    term, facts = proof["terms"][place], proof[rng.choice(["assumptions", "conclusions"])]
    if facts and rng.random() < 0.25:
        fact = rng.choice(facts)
        fact[:] = rng.choice([[fact[0], not fact[1]], [rng.randrange(stated), fact[1]]])
    elif term[0] in ("number", "pow"):
        term[1] = str(Fraction(term[1]) + rng.choice([1, -1, Fraction(1, 8), Fraction(-1, 8)]))
    elif term[0] in SWAPS and rng.random() < 0.5:
        term[0] = SWAPS[term[0]]
    elif len(term) > 2:
        slot = rng.randrange(2, len(term))
        kind = proof["terms"][term[slot]][0]
        alike = [i for i in range(place) if proof["terms"][i][0] == kind]
        term[slot] = rng.choice(alike if rng.random() < 0.6 else range(place))
    general = [step for step in proof["steps"] if step[0] in GENERAL_RULES]
    while rng.random() < 0.3:
        step, other = rng.choice(general), rng.choice(general)
        part = rng.choice([slice(0, 2), slice(1, 2), slice(2, 3)])
        step[part] = copy.deepcopy(other[part])
    return proof


def is_refuted(statement, evaluate, draw_model, rng):
    for _ in range(25):
        point = draw_model(statement.variables(), rng)
        for place, (term, strict) in enumerate(statement.assumptions + statement.conclusions):
            if (value := evaluate(term, point)) is None:
                return True
            holds = value > 1e-40 if strict else value >= -1e-40
            if not holds and place < len(statement.assumptions):
                break
            if value < -1e-25 or (strict and value == 0):
                return True
    return False


def test_the_proofs_use_every_general_rule():
    assert {step[0] for name in CLAIMS for step in proof_of(name)["steps"]} >= set(GENERAL_RULES)


@pytest.mark.parametrize("name", CLAIMS)
def test_no_change_makes_a_false_statement_pass(name, evaluate, draw_model):
    rng, proof = random.Random(name), proof_of(name)
    statements, rejected = {check(proof).statement: None}, 0
    for _ in range(120):
        try:
            statements[check(mutated(proof, rng), work=300_000).statement] = None
        except RejectedError:
            rejected += 1
    assert rejected > 30
    assert not any(is_refuted(each, evaluate, draw_model, rng) for each in statements)


def test_the_oracle_refutes_what_is_false(evaluate, draw_model):
    false = Statement((), (Fact(LEAST - MEAN),))
    assert is_refuted(false, evaluate, draw_model, random.Random(0))
