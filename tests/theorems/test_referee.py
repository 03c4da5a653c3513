import json
import math
import random
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import riskbounds
from riskbounds import InputError, referee
from riskbounds.cli.main import cli
from riskbounds.theorems.proving import Screen, derived
from riskbounds.theorems.reductions import reductions
from riskbounds.theorems.refuting import Refuter
from riskbounds.theorems.statement import read_theorem
from riskbounds.theorems.witness import confirmed
from riskbounds.verify.proof.search import prove

MAURER, CATONI = "(KL + log(2*sqrt(n)/delta))/n", "(KL + log(1/delta))"
HOEFFDING = f"risk <= empirical + t/(8*n) + {CATONI}/t"
FIXTURES = Path(__file__).parents[1] / "fixtures"
SHARED = Path(__file__).parents[3] / "shared" / "statements.json"
PLAIN = dict.fromkeys(["n", "delta", "least"]) | {"fixed": [], "any": [], "mean": False}

TRUE = [
    (f"risk <= klinv(empirical, {MAURER})", {}, "Maurer"),
    (f"abs(risk - empirical) <= 2*sqrt({MAURER}/2)", {"loss_range": (-1, 1)}, "Maurer"),
    (f"empirical + t/(8*n) + {CATONI}/t >= risk", {"fixed": {"t": (0, math.inf)}}, "Catoni"),
    (f"empirical <= risk + 1/sqrt(n)/8 + {CATONI}/sqrt(n)", {}, "Catoni"),
    (f"risk <= empirical + lambda/8 + {MAURER}/lambda", {"any": "lambda=0:inf"}, "Maurer"),
    (f"risk - empirical <= t*variance + {CATONI}/(n*t)", {"fixed": "t=0:1"}, "Bernstein"),
    (f"risk <= min(1, klinv(empirical, 2*{MAURER}))", {}, "Maurer"),
    (f"-log(1 - risk*(1 - exp(-t))) <= t*empirical + {CATONI}/n", {"fixed": "t=0:9"}, "Catoni"),
    (f"risk <= empirical + t*variance/(2 - 2*t/3) + {CATONI}/(n*t)", {"fixed": "t=0:3"}, "Bern"),
    (HOEFFDING, {"any": "t=5"}, "Catoni"),
    (f"kl(empirical, risk) <= {MAURER}", {"loss_range": "0,0.5"}, "Maurer"),
    ("kl(empirical, risk) <= KL/n", {"mean": True}, "mean"),
    (f"risk < empirical + sqrt({MAURER}/2)", {}, "Maurer"),
    (HOEFFDING.replace("<=", "<"), {"fixed": "t=0:inf"}, "Catoni"),
]


@pytest.mark.parametrize(("statement", "options", "master"), TRUE)
def test_a_true_statement_is_proved_and_its_proof_rechecks(statement, options, master, tmp_path):
    report = referee(statement, **options)
    assert report.status == "proved"
    assert master in report.rests_on[0].name
    report.save(tmp_path / "proof.json")
    assert referee(recheck=tmp_path / "proof.json").rests_on == report.rests_on


def test_a_tuned_parameter_never_gets_the_proof_of_a_fixed_one():
    theorem = read_theorem(
        PLAIN | {"statement": HOEFFDING, "any": ["t=0:inf"], "loss_range": "0,1"}
    )
    cited = {each.rests_on[0].name for each in reductions(theorem, [theorem.parameters[0].name])}
    assert cited == {"Maurer's kl bound"}
    report = referee(HOEFFDING, any="t=0:inf")
    assert report.status == "tested"
    assert 0.1 < report.closest <= 1


@pytest.mark.parametrize("seed", range(6))
def test_no_mutant_is_both_proved_and_refuted(seed):
    rng = random.Random(seed)
    statement, options = rng.choice(
        [
            (f"risk <= 1*empirical + 1*t/(8*n) + 1*{CATONI}/t", {"fixed": ["t=0:inf"]}),
            (f"1*risk <= empirical + sqrt(1*{MAURER}/2)", {}),
            ("risk <= 1*empirical + sqrt(2*variance*KL/n) + 1*KL/n/3", {"mean": True}),
        ]
    )
    digit = rng.choice(list(re.finditer(r"\d", statement)))
    factor = rng.choice([0.5, 0.9, 1.1, 2])
    mutant = f"{statement[: digit.start()]}({factor}*{digit[0]}){statement[digit.end() :]}"
    theorem = read_theorem(PLAIN | options | {"statement": mutant, "loss_range": "0,1"})
    refuter = Refuter(theorem, seed)
    searches = refuter.in_round_numbers(), refuter.by_evolution()
    refuted = any(confirmed(theorem, each) for search in searches for each in search)
    assert not (refuted and derived(theorem, Screen(theorem)))


@pytest.mark.parametrize(
    "options",
    [
        {"statement": f"risk < empirical + sqrt(2*risk*{MAURER})"},
        {"statement": "risk < empirical + sqrt(KL/(2*n))", "mean": True},
    ],
)
def test_a_strict_claim_that_ties_gets_no_proof(options):
    theorem = read_theorem(PLAIN | options | {"loss_range": "0,1"})
    first = next(Screen(theorem).passed(theorem))
    for version in first.versions(theorem):
        assert not prove(version.statements(theorem)[-1], effort=30_000).proof


def test_the_least_constant_is_bracketed():
    report = referee("risk <= empirical + sqrt(C*KL/n)", mean=True, least="C")
    assert 0.5 / 1.03 <= report.least.lower < report.least.upper == 0.5
    assert report.witness.parameters == {"C": report.least.lower}


def test_a_side_without_a_value_is_named():
    report = referee("risk <= empirical + sqrt((KL + log(n/delta) + 2)/(n - 1))")
    assert report.status == "inconclusive"
    assert "n = 1 " in report.reason


@pytest.mark.parametrize(
    ("statement", "options", "cause"),
    [
        ("risk <= empirical + m", {}, "unknown name 'm'"),
        ("risk + empirical", {}, "one inequality"),
        ("0 <= risk <= 1", {}, "one inequality"),
        ("risk <= log(-n)", {}, "no value"),
        ("risk <= __import__(os)", {}, "function"),
        ("risk <= t", {"fixed": "t=2:1"}, "empty"),
        ("risk <= t", {"fixed": "t=n + 1:n"}, "empty"),
        ("risk <= t", {"fixed": "t=0:risk"}, "only n and delta"),
        ("risk <= t", {"fixed": "t=0:1", "any": "t=0:1"}, "twice"),
        ("risk <= 1", {"fixed": "t=0:1"}, "not in the statement"),
        ("risk <= n", {"least": "n"}, "no meaning yet"),
        ("risk <= delta", {"mean": True}, "no `delta`"),
        ("risk <= 1 + 0*t", {"fixed": "t=2:sqrt(2)**2"}, "empty"),
        ("risk <= 1/C", {"least": "C"}, "no least"),
        ("risk <= 1", {"delta": "1e-400"}, "must allow"),
        ("risk <= 1", {"n": 0}, "whole number"),
        ("risk <= 1", {"delta": 1}, "between 0 and 1"),
        ("risk <= 1", {"loss_range": "0,inf"}, "finite"),
    ],
)
def test_bad_input_names_its_cause(statement, options, cause):
    with pytest.raises(InputError, match=cause):
        referee(statement, **options)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("setting", "fixed"), ["t=0:1"]),
        (("setting", "statement"), HOEFFDING.replace("t/(8*n)", "C*t/(2*n)")),
        (("setting", "loss_range"), "0,2"),
        (("least", "upper"), 0.124),
        (("witness", "parameters", "C"), 0.125),
        (("witness", "problem", "heads"), 2.0),
        (("witness", "problem", "hypotheses"), 1),
    ],
)
def test_an_edited_file_is_rejected(path, value, tmp_path):
    stored = part = json.loads((FIXTURES / "referee.json").read_text("utf-8"))
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    (tmp_path / "edited.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match="rejected"):
        referee(recheck=tmp_path / "edited.json")


def test_a_recheck_prints_the_values_that_it_used(tmp_path):
    stored = referee("risk <= empirical + t", fixed="t=0.25").to_dict()
    stored["witness"]["parameters"] = {"t": 100, "other": 3}
    (tmp_path / "edited.json").write_text(json.dumps(stored))
    assert referee(recheck=tmp_path / "edited.json").witness.parameters == {"t": 0.25}
    stored["witness"]["problem"]["chance"] = "1/3"
    (tmp_path / "edited.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match="damaged"):
        referee(recheck=tmp_path / "edited.json")


def test_a_stored_bracket_rechecks():
    path = FIXTURES / "referee.json"
    assert referee(recheck=path).least == riskbounds.load(path).least


def test_the_command_exits_with_the_verdict_and_runs_again_from_its_result(tmp_path):
    saved = str(tmp_path / "why.json")
    words = ["referee", "-empirical <= t/n - risk", "--fixed", "t=0:2", "--n", "2:9"]
    first = CliRunner().invoke(cli, [*words, "--json", "--output", saved])
    again = CliRunner().invoke(cli, ["referee", "--config", saved, "--json"])
    assert (first.exit_code, again.exit_code, first.stdout) == (1, 1, again.stdout)
    assert CliRunner().invoke(cli, ["referee", "--recheck", saved]).exit_code == 1


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared/statements.json")
def test_the_collected_statements_get_their_verdicts():
    for entry in json.loads(SHARED.read_text("utf-8")):
        name, right = entry.pop("id"), entry.pop("right")
        assert referee(**entry).status == right, name


@pytest.mark.parametrize(
    ("declared", "words"),
    [
        ("t=1/(n-1)", "With n = 1, t has no value"),
        ("t=0:1/(2*delta-1)**2", "δ = 0.5, an end of the range of t has no value"),
    ],
)
def test_a_parameter_with_no_value_is_named(declared, words, monkeypatch):
    monkeypatch.setattr(Refuter, "by_evolution", lambda self: iter(()))
    report = referee("risk <= 1 + t**2", fixed=declared)
    assert report.status == "inconclusive"
    assert words in report.reason


@pytest.mark.parametrize(
    ("declared", "words"),
    [
        ("t=1-10^-20:1", "too narrow or too far out"),
        ("t=10^400:inf", "too narrow or too far out"),
        ("t=n+1:n", "range of t is empty"),
        ("t=log(-n)", "t has no value"),
    ],
)
def test_a_range_that_cannot_be_searched_is_told_why(declared, words):
    with pytest.raises(InputError, match=words):
        referee("risk < t", any=declared)
