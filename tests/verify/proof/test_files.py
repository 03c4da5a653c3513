"""Proof files, outlines, and what a verdict says of a proof that stalls."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from flint import fmpq

import riskbounds
from riskbounds.checker import terms
from riskbounds.checker.calculus import Statement
from riskbounds.checker.context import Fact
from riskbounds.checker.proofs import Proof, Step, check
from riskbounds.checker.terms import make
from riskbounds.checker.work import RejectedError
from riskbounds.cli.main import cli
from riskbounds.core.errors import InputError
from riskbounds.verify import Real, Size, claim, exp, log, run, zeta
from riskbounds.verify import proof_files as files
from riskbounds.verify.proof.outline import relation
from riskbounds.verify.proof.search import encoded

STORED = Path(__file__).parents[2] / "fixtures" / "proofs"
TANGENT = claim(lambda x: 1 + x <= exp(x), id="../tangent", x=Real(), cases=20)
FALSE = claim(lambda x: x <= log(x), id="false", x=Real(1, 2), cases=20)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proofs")
    return run([TANGENT, FALSE], proofs=folder), folder


def test_only_a_proved_claim_is_checked_and_written(written):
    report, folder = written
    assert [each["checked"] for each in report.to_dict()["claims"]] == [True, False]
    assert [path.name for path in folder.iterdir()] == ["___tangent.json"]


def test_a_recheck_prints_the_statement_that_it_checked(written, tmp_path):
    [verdict] = (report := run(recheck=written[1])).claims
    assert (verdict.id, verdict.status, verdict.checked) == ("../tangent", "proved", True)
    assert verdict.formula == "exp(x) ≥ x + 1"
    assert verdict.outline() == written[0].claims[0].outline()
    report.save(tmp_path / "report.json")
    assert riskbounds.load(tmp_path / "report.json").claims == report.claims


def test_stored_proofs_are_still_accepted():
    result = CliRunner().invoke(cli, ["verify", "--recheck", str(STORED), "--details"])
    assert result.exit_code == 0
    assert "by induction on n" in result.output


def test_another_file_is_not_replaced(tmp_path):
    (tmp_path / "___tangent.json").write_text("notes")
    run(TANGENT, proofs=tmp_path)
    assert (tmp_path / "___tangent.json").read_text() == "notes"
    assert [each.checked for each in run(recheck=tmp_path).claims] == [True, False]


def chained(op, count):
    """Each term uses the one before it twice, so that written out it would be immense."""
    terms = [["real", "x"], ["number", "3"], ["add", None, 0, 1]]
    terms += [[op, None, i + 2, i + 2] for i in range(count)]
    last = len(terms) - 1
    steps = [["evident", [], []], ["simplify", [[]], [0]]]
    return {
        "terms": terms,
        "assumptions": [],
        "conclusions": [[last, True]],
        "steps": steps,
        "proof": [1],
    }


DAMAGE = {
    "only schema 1": lambda stored: stored.update(schema=2),
    "holds no proofs": lambda stored: stored.update(proofs=[]),
    "concludes nothing": lambda stored: stored["proofs"][0].update(conclusions=[], proof=[]),
    "do not match": lambda stored: stored["proofs"][0].update(proof=[]),
    "points nowhere": lambda stored: stored["proofs"][0]["steps"][-1][2].append(10**6),
    "unknown rule": lambda stored: stored["proofs"][0]["steps"].append(["eval", ["1"], []]),
    "malformed (KeyError)": lambda stored: stored["proofs"][0].pop("terms"),
    "too long": lambda stored: stored["proofs"][0]["terms"].append(["number", "9" * 10**5]),
    "malformed or too large": lambda stored: stored.update(proofs=[chained("add", 5000)]),
    "polynomial is too large": lambda stored: stored.update(proofs=[chained("mul", 90)]),
}


@pytest.mark.parametrize("reason", DAMAGE)
def test_a_damaged_file_is_rejected(reason, written, tmp_path):
    stored = json.loads((written[1] / "___tangent.json").read_text())
    DAMAGE[reason](stored)
    (tmp_path / "bad.json").write_text(json.dumps(stored))
    result = CliRunner().invoke(cli, ["verify", "--recheck", str(tmp_path), "--json"])
    [verdict] = json.loads(result.stdout)["claims"]
    assert (result.exit_code, verdict["status"], verdict["checked"]) == (1, "inconclusive", False)
    assert reason in verdict["reason"]


@pytest.mark.parametrize(
    ("terms", "strict", "shown"),
    [
        ([["real", "x| - |y"], ["abs", None, 0]], False, 'Abs("x| - |y") ≥ 0'),
        ([["pi", None], ["pow", "-1", 0], ["pow", "-1", 1]], True, "1/(1/pi) > 0"),
        ([["number", "9" * 3900], ["mul", None, 0, 0]], True, ""),
    ],
)
def test_a_file_cannot_mislead_or_stop_the_printer(terms, strict, shown, tmp_path):
    statement = Statement((), (Fact(built(terms), strict),))
    steps = (Step("evident", (), ()),) * len(statement.goals())
    stored = {"format": files.FORMAT, "schema": 1, "id": "odd"}
    stored["proofs"] = [encoded(Proof(statement, steps))]
    (tmp_path / "odd.json").write_text(json.dumps(stored))
    assert run(recheck=tmp_path).claims[0].formula == shown


def built(rows):
    terms = []
    for op, value, *args in rows:
        exact = fmpq(value) if op in ("number", "pow") else value
        terms.append(make(op, *(terms[index] for index in args), value=exact))
    return terms[-1]


def test_size_and_work_are_limited(written, tmp_path, monkeypatch):
    with pytest.raises(RejectedError, match="more work"):
        check(written[0].claims[0].proofs[0], work=50)
    (tmp_path / "deep.json").write_text("[" * 10**5)
    assert "not valid JSON" in run(recheck=tmp_path).claims[0].reason
    monkeypatch.setattr(files, "MOST_BYTES", 100)
    assert "larger than 100 bytes" in run(recheck=written[1]).claims[0].reason


def test_bad_options_are_refused(tmp_path):
    with pytest.raises(InputError, match="no proof files"):
        run(recheck=tmp_path)
    with pytest.raises(InputError, match="reads proofs alone"):
        run(TANGENT, recheck=tmp_path)
    with pytest.raises(InputError, match="holds no proof"):
        FALSE.check().outline()


def test_a_tested_claim_says_which_sizes_were_proved():
    sized = claim(
        lambda n, x: x <= (2 * x if n < 3 else zeta(x) + x), n=Size(1, 3), x=Real(2, 3), cases=20
    )
    verdict = sized.check()
    assert (verdict.status, verdict.checked) == ("tested", False)
    assert verdict.reason.startswith("proved for n = 1 and n = 2; for n = 3, no proof")


def test_a_printed_fact_names_no_part_as_a_variable_is_named():
    u1, x = (terms.make("real", value=name) for name in ("u1", "x"))
    long = terms.make("cos", terms.add(*(x**k for k in range(2, 12))))
    printed = relation(Fact(u1 - terms.add(*(terms.exp(k * long) for k in range(2, 10)))))
    assert printed.startswith("u1 ≥ exp(2*u2)")


def test_a_printed_eigenvalue_is_of_the_symmetric_part():
    entries = map(terms.number, (0, 2, 0, 0))
    assert "[[0, 1], [1, 0]]" in relation(Fact(terms.make("eig", *entries, value=1)))
