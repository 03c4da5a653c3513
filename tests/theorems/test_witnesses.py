"""Witnesses against an oracle that draws samples, and runs the statement as Python."""

import itertools
import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import rel_entr
from scipy.stats import binom, multinomial

import riskbounds
from riskbounds import InputError, referee
from riskbounds.theorems.problems import LossTable, Pick, Witness
from riskbounds.theorems.statement import read_theorem
from riskbounds.theorems.witness import confirmed
from riskbounds.theorems.wording import counterexample

MAURER, CATONI = "(KL + log(2*sqrt(n)/delta))/n", "(KL + log(1/delta))"
FIXTURES = Path(__file__).parents[1] / "fixtures"
RUNS = 4000
NAMES = ["risk", "empirical", "variance", "empirical_variance", "KL"]

FALSE = [
    (f"kl(empirical, risk) <= {CATONI}/n", {}),
    (f"risk <= klinv(empirical, {CATONI}/(2*n))", {"n": "3:20", "delta": 0.1}),
    (f"abs(risk - empirical) <= sqrt({CATONI}/n/3)", {"loss_range": "2,4"}),
    (f"risk <= empirical + t/(20*n) + {CATONI}/t", {"fixed": "t=0:3*n"}),
    (f"risk <= empirical + sqrt(empirical_variance*{CATONI}/n)", {"n": 12}),
    ("risk <= empirical + 0.1", {"delta": "1/30", "loss_range": "0,1/3"}),
    (f"kl(risk, empirical) <= 100*{MAURER}", {}),
    (f"kl(empirical, risk) <= {CATONI}/n", {"n": "300:inf"}),
    ("risk <= empirical + KL/n/10", {"mean": True}),
    ("risk <= empirical + sqrt(2*empirical_variance*KL/n)", {"mean": True, "n": 5}),
]
BEYOND_COINS = {
    # True for every fixed t.
    "tuned": (f"t*(risk - empirical) <= t**2/(8*n) + {CATONI}", {"any": "t=-inf:inf", "n": 1}),
    # True for one hypothesis with two losses.
    "three losses": ("variance <= empirical_variance + abs(risk - empirical)", {}),
    # Šidák's correction, which is true for independent hypotheses.
    "dependent": (
        "risk <= klinv(empirical, -log(1 - (1 - delta)**exp(-KL))/n)",
        {"delta": 0.5, "n": 1},
    ),
    # Chebyshev's inequality and a union bound, which are true for posteriors on one hypothesis.
    "Gibbs": ("abs(risk - empirical) <= sqrt(variance*exp(KL)/(n*delta))", {"n": 1}),
    # True of an algorithm that picks one of K hypotheses.
    "mixtures in the mean": ("risk <= empirical + KL", {"mean": True}),
    "Gibbs in the mean": ("risk <= empirical + sqrt(0.45*KL/n)", {"mean": True, "n": 6}),
}
TABLE = LossTable(((0.0, 1.0, 0.4), (0.9, 0.2, 0.4), (0.5, 0.5, 1.0)), (0.2, 0.45), (0.6, 0.3), 3)
MIXTURES = (Pick((0.7, 0.3)), Pick((0.1, 0.5)), Pick((0.0, 1.0)))
MIXED = Witness(4, None, {}, TABLE, ((0, 4), (0, 4)), MIXTURES)
TILTED = Pick((0.2, 0.5), tilts=((0.8, -0.5), (0.0, 0.0), (-1.0, 0.3)))
ENDLESS = Witness(4, None, {}, replace(TABLE, copies=None), (), (TILTED,))


def kl(a, b):
    return rel_entr(a, b) + rel_entr(1 - a, 1 - b)


def klinv(a, c):
    return 1.0 if kl(a, 1 - 1e-15) <= c else brentq(lambda b: kl(a, b) - c, a, 1 - 1e-15)


def law(chances):
    return np.array([*chances, 1 - math.fsum(chances)])


def theorem(statement, **options):
    setting = dict.fromkeys(["n", "delta", "least"]) | {"fixed": [], "any": [], "mean": False}
    return read_theorem(setting | {"statement": statement, "loss_range": "0,1"} | options)


def of_posterior(witness, outcomes, posterior, prior):
    """From outcomes (…, copy, draw), and two laws on (…, copy, row)."""
    table, chances = np.array(witness.problem.losses), law(witness.problem.chances)
    losses, risks = table.T[outcomes], table @ chances
    each = [risks, losses.mean(axis=-2), table**2 @ chances - risks**2, losses.var(axis=-2)]
    terms = [*(posterior * x for x in each), rel_entr(posterior, prior)]
    shape = (*outcomes.shape[:-1], len(table))
    return np.array([np.broadcast_to(x, shape).sum(axis=(-2, -1)) for x in terms])


def sampled(witness):
    """The names, on the axes (name, run, copy, pick)."""
    rng, table = np.random.default_rng(0), witness.problem
    chances, prior = law(table.chances), law(table.prior)
    if table.copies is not None:
        outcomes = rng.choice(len(chances), (RUNS, table.copies, 1, witness.n), p=chances)
        weights = [law(pick.weights) for pick in witness.picks]
        return np.stack(
            [of_posterior(witness, outcomes, w, prior / table.copies) for w in weights], -1
        )
    # Of 10¹⁵ copies, draw how many see each sample.
    (pick,) = witness.picks
    outcomes = np.array([*itertools.product(range(len(chances)), repeat=witness.n)])
    shares = rng.multinomial(10**15, chances[outcomes].prod(axis=1), size=20)[..., None] / 1e15
    gibbs = shares * np.exp(np.array([[*row, 0] for row in pick.tilts]).T[outcomes].sum(axis=1))
    posterior = gibbs / gibbs.sum(axis=1, keepdims=True) * law(pick.weights)
    outcomes = np.broadcast_to(outcomes, (20, *outcomes.shape))
    return of_posterior(witness, outcomes, posterior, shares * prior)[..., None, None]


def of_the_algorithm(witness):
    """The names, on the axes (name, run)."""
    names = sampled(witness)
    names = names.reshape(*names.shape[:2], -1)
    return names[:, np.arange(names.shape[1]), names[1].round(12).argmin(axis=1)]


def fails(statement, witness, names, pick):
    known = {"kl": kl, "klinv": np.vectorize(klinv), "log": np.log, "sqrt": np.sqrt, "exp": np.exp}
    known |= dict(zip(NAMES, names, strict=True)) | {"n": witness.n, "delta": witness.delta}
    return ~eval(statement, known | witness.parameters | pick.parameters)


def assert_sampling_agrees(statement, witness):
    if witness.delta is None:
        assert fails(statement, witness, of_the_algorithm(witness).mean(axis=1), witness.picks[0])
        return
    names, claimed = sampled(witness), witness.failure_probability
    each = [fails(statement, witness, names[..., i], x) for i, x in enumerate(witness.picks)]
    error = math.sqrt(claimed * (1 - claimed) / RUNS)
    assert np.any(each, axis=(0, 2)).mean() == pytest.approx(claimed, abs=4 * error + 1e-12)
    assert claimed > witness.delta


@pytest.mark.parametrize(("statement", "options"), FALSE + list(BEYOND_COINS.values()))
def test_sampling_reproduces_a_small_witness_and_it_rechecks(statement, options, tmp_path):
    report = referee(statement, **options)
    assert report.status == "refuted"
    assert_sampling_agrees(statement, report.witness)
    report.save(tmp_path / "why.json")
    assert referee(recheck=tmp_path / "why.json").witness == report.witness


def test_sampling_reproduces_unequal_priors_with_mixtures_and_a_tuned_parameter():
    statement = "risk - empirical + t*(variance - empirical_variance) <= KL/7"
    picks = [replace(x, parameters={"t": t}) for x, t in zip(MIXTURES, (1, -1, 0.5), strict=True)]
    witness = replace(MIXED, delta=0.01, picks=tuple(picks))
    found = confirmed(theorem(statement, any=["t=-2:2"]), witness)
    assert 0.1 < found.failure_probability < 0.9
    assert_sampling_agrees(statement, found)
    assert confirmed(theorem(statement, fixed=["t=-2:2"]), witness) is None
    assert confirmed(theorem(statement, any=["t=0:2"]), witness) is None


@pytest.mark.parametrize(
    "witness",
    [
        MIXED,
        replace(MIXED, problem=replace(TABLE, copies=201), picks=MIXTURES[:1]),
        replace(MIXED, problem=replace(TABLE, copies=1), picks=MIXTURES[1:2]),
        ENDLESS,
    ],
)
def test_sampling_reproduces_each_mean(witness):
    for name, draws in zip(NAMES, of_the_algorithm(witness), strict=True):
        exact = confirmed(theorem(f"{name} <= -1", mean=True), witness).sides[0]
        assert draws.mean() == pytest.approx(exact, abs=4 * draws.std() / len(draws) ** 0.5 + 1e-9)


def test_a_large_sample_is_summed_over_the_given_counts_alone():
    table = LossTable(((0.0, 1.0, 0.5),), (0.3, 0.01), copies=7)
    witness = Witness(300, 1e-3, {}, table, ((95, 120), (0, 2)))
    one = sum(
        multinomial.pmf([a, b, 300 - a - b], 300, [0.3, 0.01, 0.69])
        for a, b in itertools.product(range(95, 121), range(3))
        if a - b >= 102
    )
    found = confirmed(theorem("empirical > 0.33"), witness)
    assert found.failure_probability == pytest.approx(1 - (1 - one) ** 7, rel=1e-9)


def test_a_slip_that_needs_many_hypotheses_is_found():
    witness = referee(f"risk <= empirical + sqrt({MAURER}/2.1)").witness
    n, table = witness.n, witness.problem
    gap = math.sqrt((math.log(table.copies * 2 / witness.delta) + math.log(n) / 2) / n / 2.1)
    ((heads, tails),), (chance,), counts = table.losses, table.chances, np.arange(n + 1)
    one = binom.pmf(counts, n, chance)[(heads - tails) * (chance - counts / n) > gap].sum()
    assert -math.expm1(table.copies * math.log1p(-one)) == pytest.approx(
        witness.failure_probability, rel=1e-6
    )


def test_a_slip_that_needs_more_hypotheses_than_a_float_holds_is_found():
    witness = referee(f"risk <= empirical + sqrt(({CATONI} + 1000)/(2.1*n))").witness
    ((heads, tails),), (p,) = witness.problem.losses, witness.problem.chances
    q = 1 / (1 + (1 - p) / p * math.exp(-witness.picks[0].tilts[0][0]))
    nats = witness.n * kl(q, p) + math.log(1 / witness.delta) + 1000
    assert (heads - tails) * (p - q) > math.sqrt(nats / (2.1 * witness.n))


def test_a_failure_at_the_limit_alone_is_no_counterexample():
    """The limit of the empirical risk is 1/2, which no finite number of copies need attain."""
    table, pick = LossTable(((1.0, 0.0),), (0.5,), copies=None), Pick(tilts=((0.0,),))
    witness = Witness(1, 0.6, {}, table, (), (pick,))
    assert confirmed(theorem("empirical < 0.4999"), witness)
    assert confirmed(theorem("empirical < 0.5"), witness) is None


@pytest.mark.parametrize(
    "witness",
    [
        replace(MIXED, problem=replace(TABLE, chances=(0.6, 0.45))),
        replace(MIXED, problem=replace(TABLE, prior=(0.7, 0.3))),
        replace(MIXED, problem=replace(TABLE, copies=0)),
        replace(MIXED, problem=replace(TABLE, copies=1.5)),
        replace(MIXED, picks=(Pick((0.7, 0.4)),)),
        replace(MIXED, picks=()),
        replace(MIXED, picks=(TILTED,)),
        replace(MIXED, counts=((0, 4), (0, 3))),
        replace(MIXED, counts=((0, 4),)),
        replace(MIXED, n=100, counts=((0, 100), (0, 100))),
        replace(ENDLESS, picks=(TILTED, TILTED)),
    ],
)
def test_what_is_no_learning_problem_refutes_nothing(witness):
    assert confirmed(theorem("risk <= -1", mean=True), witness) is None


def test_a_tilt_names_its_outcome_where_two_have_one_loss():
    table, pick = LossTable(((0.0, 0.0),), (0.1,), copies=None), Pick(tilts=((10.0,),))
    found = confirmed(theorem("KL <= 1000"), Witness(600, 0.05, {}, table, (), (pick,)))
    assert "exp(10) at each loss of 0 (outcome 1)" in counterexample(found)


def test_an_exact_chance_is_printed_as_it_is():
    witness = Witness(2, 0.05, {}, LossTable(((0.0, 1.0),), (0.3,)), ((0, 2),))
    assert "at least 0.09 > δ" in counterexample(confirmed(theorem("empirical > 0"), witness))
    assert confirmed(theorem("empirical > 0"), replace(witness, delta=0.09)) is None


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("tuned", "where the sample decides whether t = "),
        ("table", "2 hypotheses with the prior (0.5, 0.5) that lose (0, 1) with probability"),
        ("gibbs", "As K grows, it fails with a probability that tends to 1"),
        ("mean", "let the algorithm try the posteriors"),
    ],
)
def test_a_stored_witness_rechecks_and_is_told(name, words, tmp_path):
    path = FIXTURES / f"referee-{name}.json"
    report = referee(recheck=path)
    assert report.witness == riskbounds.load(path).witness
    assert words in report.headline()
    stored = json.loads(path.read_text("utf-8"))
    stored["witness"]["picks"][0]["weights"].append(0.0)
    (tmp_path / "edited.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match="damaged"):
        referee(recheck=tmp_path / "edited.json")


def _confirmed(statement, witness, **options):
    return confirmed(theorem(statement, **options), witness)


SURE_LOSS = Witness(1, 0.05, {}, LossTable(((1.0, 1.0),), (0.5,)), ((0, 1),))


def test_sides_that_overflow_arb_are_not_tied():
    vast = "exp(10^16 + exp(exp(1000)))"
    assert _confirmed(f"{vast} < 2*{vast}", SURE_LOSS) is None
    assert _confirmed("kl(risk, 0) < 2*kl(risk, 0)", SURE_LOSS)


@pytest.mark.parametrize(("power", "size"), [(1000, None), (-1000, None), (0, "2.71828")])
@pytest.mark.parametrize("sign", ["", "-"])
def test_tied_sides_are_given_a_size_only_if_a_float_holds_it(power, size, sign):
    side = f"{sign}exp({power} + risk)"
    witness = _confirmed(f"{side} < {side}", replace(SURE_LOSS, delta=None), mean=True)
    ending = f", with both sides at about {sign}{size}." if size else "."
    assert counterexample(witness).endswith(f"the inequality fails{ending}")


def test_a_whole_parameter_keeps_all_its_digits():
    given = replace(SURE_LOSS, parameters={"t": 10**17 + 1})
    witness = _confirmed("risk <= abs(t - 10^17 - 1)", given, fixed=["t=0:inf"])
    assert witness.parameters == given.parameters
    assert "t = 1.00000000000000001e17" in counterexample(witness)


def test_a_gibbs_limit_names_its_tuned_parameters():
    table, pick = LossTable(((0.0, 1.0),), (0.5,), (), None), Pick((), {"t": 1.4}, ((2.0,),))
    given = Witness(1, 0.05, {}, table, (), (pick,))
    assert "t = 1.4" in counterexample(_confirmed("risk <= t*empirical", given, any=["t=1:2"]))
