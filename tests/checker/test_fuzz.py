"""Change valid proofs at random. Whatever the checker still accepts, mpmath must not refute."""

import copy
import functools
import random
from fractions import Fraction

import mpmath as mp
import pytest

from riskbounds.checker.proofs import check
from riskbounds.checker.rules import GENERAL_RULES, RULES
from riskbounds.checker.terms import subterms
from riskbounds.checker.work import RejectedError
from riskbounds.verify import (
    Abs,
    Array,
    E,
    Integer,
    Max,
    Rational,
    Real,
    Simplex,
    Sum,
    Symbol,
    Symmetric,
    at_most,
    cos,
    det,
    diag,
    eigenvalues,
    equal,
    erfc,
    exp,
    factorial,
    floor,
    implies,
    integral,
    log,
    normal_mean,
    oo,
    pi,
    sin,
    sqrt,
    xlogy,
)
from riskbounds.verify.instance import Instance
from riskbounds.verify.proof.search import prove
from riskbounds.verify.statements import statement_of

TRIALS = 60
K = Symbol("k", integer=True, nonnegative=True)
LINE, POSITIVE, UNIT = Real(), Real(above=0), Real(0, 1)
LEMMAS = {
    "tangent": (lambda x: 1 + x <= exp(x), LINE),
    "entropy": (lambda x: xlogy(x, x) >= x - 1, Real(0)),
    "mills": (lambda x: erfc(x) < exp(-(x**2)) / (x * sqrt(pi)), POSITIVE),
    "chord": (lambda x: sin(x) >= x / 2, Real(0, 1.5)),
    "concave": (lambda x: log(1 + x) >= x * log(2), UNIT),
    "roots": (lambda x, y: sqrt(x + y) <= sqrt(x) + sqrt(y), Real(0)),
    "triangle": (lambda x, y: Abs(x + y) <= Abs(x) + Abs(y), LINE),
    "assumed": (
        lambda x, y: implies([x <= y, y <= x - 1 + x * y], Max(x, 2) * y >= 1),
        POSITIVE,
    ),
    "slack": (lambda x: sin(3 * x) + cos(5 * x) <= 1.9, Real(-1, 0.5)),
    "harmonic": (lambda n: Sum(1 / K, (K, 1, n)) <= 1 + log(n), Integer(1)),
    "series": (lambda n: Sum(1 / K**3, (K, n + 1, oo)) <= 1 / n, Integer(1)),
    "poisson": (lambda x: equal(Sum(x**K / factorial(K), (K, 0, oo)), exp(x)), POSITIVE),
    "remainder": (
        lambda x: equal(Sum(x**K / K, (K, 1, oo)), -log(1 - x)),
        Real(above=0, below=0.5),
    ),
    "taylor": (
        lambda x: Abs(exp(x) * (2 - x) / (2 + x) - 1 + x**3 / 12) <= 0.0005,
        Real(-0.4, 0.4),
    ),
    "monotone": (
        lambda a, b: at_most(eigenvalues(a)[1], eigenvalues(a + b)[1]),
        Symmetric(2, 0, 2),
    ),
    "factorial": (lambda n: factorial(n) >= (n / E) ** n, Integer(1)),
    "floor": (lambda x: floor(x) >= x / 2, Real(1)),
    "moment": (lambda x: equal(normal_mean(lambda z: z**2, x), 1 + x**2), LINE),
    "arb": (lambda: at_most(integral(lambda t: exp(sin(t)), 0, 1), 1.64), LINE),
    "simplex": (lambda p: p.dot(p) >= Rational(1, 2), Simplex(2)),
    "norms": (lambda v: at_most(v.norm(), 1 + v.dot(v) / 4), Array(2)),
    "determinant": (lambda a: det(a) <= a.trace() ** 2 / 4, Symmetric(2, -1, 2)),
    "diagonal": (lambda a: at_most(a[0, 0], eigenvalues(a)[-1]), Symmetric(2, -1, 2)),
    "weyl": (lambda a: at_most(-2, eigenvalues(a + diag(-1, 1))[0]), Symmetric(2, -1, 2)),
}
FUNCTIONS = ["exp", "log", "abs", "floor", "sin", "cos", "atan", "erfc"]
PLACES = [Fraction(k, 8) for k in (-40, -16, -8, -4, -1, 0, 0, 0, 1, 2, 4, 4, 6, 8, 8, 12, 16, 40)]


@functools.cache
def proof_of(name):
    function, domain = LEMMAS[name]
    variables = dict.fromkeys(function.__code__.co_varnames, domain)
    return prove(statement_of(Instance(function, variables, {}))).proof


def mutated(proof, rng):
    """Steps share the statement's terms, so a change to a term is often made throughout."""
    proof = copy.deepcopy(proof)
    stated = 1 + max(index for index, _ in proof["assumptions"] + proof["conclusions"])
    place = rng.randrange(stated)
    term, facts = proof["terms"][place], proof[rng.choice(["assumptions", "conclusions"])]
    if facts and rng.random() < 0.2:
        fact = rng.choice(facts)
        fact[:] = rng.choice([[fact[0], not fact[1]], [rng.randrange(stated), fact[1]]])
    elif term[0] in ("number", "pow"):
        shift = rng.choice([1, -1]) * Fraction(1, rng.choice([1, 2, 100]))
        term[1] = str(rng.choice([Fraction(term[1]) + shift, -Fraction(term[1])]))
    elif term[0] in FUNCTIONS:
        term[0] = rng.choice(FUNCTIONS)
    elif len(term) > 2:
        term[rng.randrange(2, len(term))] = rng.randrange(place)
    while rng.random() < 0.4:
        change_step(rng.choice(proof["steps"]), proof, rng)
    return proof


def change_step(step, proof, rng):
    items = rng.choice(step[1:])
    while items and isinstance(items[index := rng.randrange(len(items))], list):
        items = items[index]
    if not items or rng.random() < 0.2:
        step[:] = copy.deepcopy(rng.choice([["evident", [], []], *proof["steps"]]))
    elif isinstance(items[index], bool):
        items[index] = not items[index]
    else:
        items[index] = rng.randrange(items[index] + 2)


def is_refuted(statement, evaluate, rng, count):
    facts = statement.assumptions + statement.conclusions
    variables = sorted({x for fact in facts for x in fact.term.variables}, key=lambda x: x.key)
    is_rough = any(each.op in ("sum", "integral") for each in subterms(*(f.term for f in facts)))
    for _ in range(count // 20 if is_rough else count):
        places = {x: rng.choice(PLACES) for x in variables}
        point = {x: mp.mpf(int(v) if x.op == "integer" else float(v)) for x, v in places.items()}
        for place, (term, strict) in enumerate(facts):
            value = evaluate(term, point)
            if value is None:
                return True
            holds = value > 0 if strict else value >= 0
            if not holds and place < len(statement.assumptions):
                break
            if value < -(1e-6 if is_rough else 1e-25) or (value == 0 and strict and not is_rough):
                return True
    return False


def test_the_proofs_use_every_rule():
    used = {step[0] for name in LEMMAS for step in proof_of(name)["steps"]}
    assert used | GENERAL_RULES.keys() == set(RULES)


@pytest.mark.parametrize("name", LEMMAS)
def test_no_change_makes_a_false_statement_pass(name, evaluate):
    rng, proof = random.Random(name), proof_of(name)
    accepted, rejected = {check(proof).statement: None}, 0
    for _ in range(TRIALS):
        try:
            accepted[check(mutated(proof, rng), work=200_000).statement] = None
        except RejectedError:
            rejected += 1
    assert rejected > TRIALS / 8
    assert not any(is_refuted(statement, evaluate, rng, 60) for statement in accepted)


def test_the_oracle_refutes_what_is_false(evaluate):
    false = statement_of(Instance(lambda x: 1.01 + x <= exp(x), {"x": LINE}, {}))
    assert is_refuted(false, evaluate, random.Random(0), 60)
