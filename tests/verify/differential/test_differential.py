"""Random claims from every function. The same Python runs on terms and on mpmath's numbers."""

import functools
import itertools
import random
from collections import Counter
from types import SimpleNamespace

import mpmath as mp
import pytest

from riskbounds import verify
from riskbounds.expressions.functions import FUNCTIONS
from riskbounds.verify import Integer, Matrix, Real, attempts, claim, implies
from tests.verify.differential.oracle import DIGITS, OF_ONE, OF_TWO, ORACLE, UnsureError, Value

DOMAINS = {"x": Real(-2, 2), "y": Real(0, 1), "n": Integer(0, 3)}
GRID = list(itertools.product(["-2", "-1", "-1/2", "0", "1/3", "1", "2"], ["0", "1/2", "1"], "013"))


def _bound(kind):
    def build(function, *ends):
        k = verify.Dummy("k")
        return kind(function(k), (k, *ends))

    return build


def _derivative(function, at):
    t = verify.Dummy()
    return verify.diff(function(t), t).subs(t, at)


def _of_matrix(function):
    return lambda a, b, c: function(Matrix([[a, b], [b, c]]))


TERMS = SimpleNamespace(
    **{name: getattr(verify, name) for name in [*OF_ONE, *OF_TWO]},
    **{name: getattr(verify, name) for name in ("polygamma", "Rational", "Piecewise", "Finite")},
    derivative=_derivative,
    substituted=lambda function, x, value: verify.Lambda(x, function(x))(value),
    sum=_bound(verify.Sum),
    product=_bound(verify.Product),
    trace_of_cube=_of_matrix(lambda a: (a**3).trace()),
    det=_of_matrix(verify.det),
    of_inverse=_of_matrix(lambda a: verify.inverse(a)[0, 1]),
    least_eigenvalue=_of_matrix(lambda a: verify.eigenvalues(a)[0]),
    norm=_of_matrix(lambda a: a.norm(2)),
    of_exp=_of_matrix(lambda a: verify.expm(a)[0, 1]),
    trace_of_log=_of_matrix(lambda a: verify.logm(a).trace()),
    of_root=_of_matrix(lambda a: verify.powm(a, 0.5)[0, 0]),
)
OF_MATRICES = [
    "trace_of_cube",
    "det",
    "of_inverse",
    "least_eigenvalue",
    "norm",
    "of_exp",
    "trace_of_log",
    "of_root",
]
OPERATORS = ["+", "-", "*", "/", "**", "cancelled", "polygamma", "Piecewise", "condition"]
BINDERS = ["derivative", "substituted", "sum", "product", "mean", "probability"]
KINDS = [*OF_ONE, *OF_TWO, *OPERATORS, *BINDERS, *OF_MATRICES]


def random_condition(rng, names, depth):
    left, right = (random_source(rng, names, depth) for _ in range(2))
    relation = f"({left} {rng.choice(['<=', '<', '>=', '>', '==', '!='])} {right})"
    if rng.random() < 0.7:
        return relation
    return (
        f"({rng.choice(['', '~'])}{relation} {rng.choice('&|^')} {random_condition(rng, names, 0)})"
    )


def random_source(rng, names, depth, kind=None):
    """Python in the variables `names`, and in functions of a namespace `m`."""
    if not depth:
        leaves = [*names * 3, names[-1], f"m.Rational({rng.randint(-3, 4)}, {rng.randint(1, 2)})"]
        return rng.choice(leaves)
    inner = [*names, f"v{depth}"]
    # A difference quotient of a difference quotient would be noise.
    kinds = [*OPERATORS * 4, *OF_ONE, *OF_TWO, *BINDERS[1:] * 2]
    kind = kind or rng.choice(kinds)
    a, b, c = (random_source(rng, names, rng.randint(0, depth - 1)) for _ in range(3))
    body = f"lambda v{depth}: {random_source(rng, inner, depth - 1)}"
    law = f"m.Finite([{a}, m.Rational(1, 1)], [y, 1 - y])"
    sign = rng.choice(["==", "<"])
    special = {
        "cancelled": rng.choice([f"({a} - {a})", f"({a} / {a})", f"(0 * {a})", f"m.sqrt({a})**2"]),
        "polygamma": f"m.polygamma({rng.randint(0, 2)}, {a})",
        "Piecewise": f"m.Piecewise(({a}, {random_condition(rng, names, depth - 1)}), ({b}, True))",
        "condition": f"({random_condition(rng, names, depth - 1)} * {a})",
        "derivative": f"m.derivative({body}, {rng.choice(['x', 'x', 'y', 'x - y'])})",
        "substituted": f"m.substituted(lambda x: {c}, x, {rng.choice(['-x', 'x / 2', 'n - y'])})",
        "sum": f"m.sum({body}, {rng.randint(0, 2)}, {rng.choice(['n', 'n + 1', '2', 'x'])})",
        "product": f"m.product({body}, 1, {rng.choice(['n', '2'])})",
        "mean": f"{law}.mean({body})",
        "probability": f"{law}.repeated(2).probability(lambda s: sum(s) {sign} {b})",
    }
    if kind in special or not kind.isidentifier():
        return special.get(kind, f"({a} {kind} {b})")
    return (
        f"m.{kind}({', '.join([a, b, c][: 1 if kind in OF_ONE else 2 if kind in OF_TWO else 3])})"
    )


def compiled(source):
    return eval(f"lambda m, x, y, n: ({source})")


def oracle(function, point):
    """The value at a point given as text: NaN if it has none, and None if that is unsure."""
    try:
        return Value(function(ORACLE, *map(number, point))).x
    except UnsureError:
        return None


def number(text):
    """A witness is a fraction, a decimal, or a formula in the exported functions."""
    try:
        return Value(mp.mpmathify(text))
    except (TypeError, ValueError, AttributeError):
        raise UnsureError from None


@pytest.fixture(autouse=True)
def _brief_proofs_and_many_digits(monkeypatch):
    monkeypatch.setattr(attempts, "prove", functools.partial(_briefly, attempts.prove))
    with mp.workdps(DIGITS):
        yield


def _briefly(prove, statement, *_):
    return prove(statement, 30_000)


def random_claim(rng, kind):
    """A term against a bound near its values, or against itself, perhaps under an assumption."""
    term = random_source(rng, ["y", "n", "x"], rng.choice([1, 2, 2, 3]) + (kind in BINDERS), kind)
    values = (oracle(compiled(term), point) for point in GRID)
    top = max((x for x in values if x is not None and not mp.isnan(x)), default=0)
    bound = f"m.Rational({int(mp.ceil(8 * top)) + rng.choice([-1, 0, 8, 80])}, 8)"
    conclusion = rng.choice([f"{term} <= {bound}"] * 2 + [f"{term} < {bound}", f"{term} == {term}"])
    conditions = ["x > 0", "(x > 0) & (y > 0) & (n > 0)", random_condition(rng, ["y", "n", "x"], 0)]
    return rng.choice([*conditions, "y >= 0"]), conclusion


def contradiction(verdict, given, claimed):
    """How the oracle contradicts the verdict, if it does."""
    truth = compiled(f"~({given}) | ({claimed})")
    witness = [verdict.witness[name] for name in "xyn"] if verdict.witness else None
    if verdict.status == "proved":
        return next((f"at {p}" for p in GRID if oracle(truth, p) not in (1, None)), None)
    if verdict.status == "refuted" and oracle(truth, witness) not in (0, None):
        return "the witness is none"
    if "has no value there" in verdict.reason and "derivative" not in claimed:
        value = oracle(truth, witness)
        return None if value is None or mp.isnan(value) else "there is a value"
    return None


def judged(seed, kind):
    given, claimed = random_claim(random.Random(f"{kind} {seed}"), kind)
    sides = compiled(f"({given}), ({claimed})")
    made = claim(lambda x, y, n: implies(*sides(TERMS, x, y, n)), **DOMAINS, cases=200)
    verdict = made.check(rng=seed)
    assert not contradiction(verdict, given, claimed), (given, claimed, verdict)
    # A reason names a file only if an exception was raised.
    assert ".py" not in verdict.reason or "no way to differentiate" in verdict.reason, verdict
    return verdict.status


def test_every_function_of_the_table_is_exported_and_tried():
    offered = {row.text or name for name, row in FUNCTIONS.items() if row.arity}
    assert offered <= {*KINDS} & {*verify.__all__}


@pytest.mark.parametrize("kind", KINDS)
def test_no_verdict_contradicts_mpmath(kind):
    for seed in range(8 if kind in [*BINDERS, *OPERATORS] else 2):
        judged(seed, kind)


def test_the_random_claims_get_every_kind_of_verdict():
    statuses = Counter(judged(seed, "+") for seed in range(100, 130))
    assert min(statuses[each] for each in ("proved", "refuted", "inconclusive")) >= 2
