import json
from pathlib import Path

import pytest

from riskbounds import InputError
from riskbounds.verify import Real, VerifyReport, as_tests, claim, run

HEADER = "from riskbounds.verify import *\n"


def lemma(name, body="x <= 1"):
    return f"@claim(x=Real(0, 1), prove=False)\ndef {name}(x):\n    return {body}\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(HEADER + text, encoding="utf-8")
    return folder


def ids(report):
    return [verdict.id for verdict in report.claims]


def test_a_folder_is_searched_without_running_scripts_or_private_files(tmp_path):
    files = {
        "b.py": "from _top import TOP\n" + lemma("second", "x <= TOP"),
        "a/deep.py": lemma("first"),
        "_top.py": "TOP = 1\n" + lemma("private"),
        ".hidden/c.py": lemma("hidden"),
        "experiments/script.py": "raise SystemExit('a script was run')",
    }
    assert ids(run(write(tmp_path, files))) == ["first", "second"]


def test_a_package_imports_relatively_and_a_claim_runs_once(tmp_path):
    files = {"__init__.py": "", "a.py": lemma("one"), "b.py": "from .a import one\n" + lemma("two")}
    folder = write(tmp_path / "my_lemmas", files)
    assert ids(run([folder, folder / "a.py"])) == ["one", "two"]


def test_claims_made_in_a_loop_are_found_and_filtered(tmp_path):
    loop = "ALL = [claim(lambda x: x <= 1, id=f'c{k}', x=Real(0, 1)) for k in (1, 2, 11)]"
    assert ids(run(write(tmp_path, {"a.py": loop}) / "a.py", only="c1*")) == ["c1", "c11"]


def test_an_edited_file_is_read_again(tmp_path):
    for body, status in ("x <= 1", "tested"), ("x <= 0", "refuted"):
        assert run(write(tmp_path, {"a.py": lemma("one", body)})).claims[0].status == status


def test_a_claim_that_raises_does_not_lose_the_others(tmp_path):
    report = run(write(tmp_path, {"a.py": lemma("broken", "1 / 0") + lemma("fine")}))
    assert [verdict.status for verdict in report.claims] == ["inconclusive", "tested"]
    assert "a.py, line 4: ZeroDivisionError" in report.claims[0].reason
    assert [verdict.id for verdict in report.unexpected] == ["broken"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lemma("one", "x <="), r"a\.py, line 4: SyntaxError"),
        ("import no_such_module\n" + lemma("one"), r"a\.py, line 2: ModuleNotFoundError"),
        ("raise SystemExit(0)\n" + lemma("one"), "SystemExit"),
        ("@claim(x=Real(1, 0))\ndef one(x): ...", r"line 2: The interval \[1, 0\] is empty"),
        (lemma("one") + lemma("one", "x <= 0"), "two claims named one"),
        ("", "no claims in"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        run(write(tmp_path, {"a.py": text}))


def test_verdicts_do_not_depend_on_the_number_of_jobs():
    file = Path(__file__).parent / "lemmas" / "false_lemmas.py"
    serial, parallel = (run(file, only="fails_*", seed=5, jobs=jobs) for jobs in (1, 2))
    assert len(serial.claims) >= 12
    assert serial.to_json() == parallel.to_json()


def test_a_report_survives_json():
    claims = [claim(lambda x, top=top: x <= top, id=str(top), x=Real(0, 2)) for top in (1, 4)]
    report = run(claims)
    assert VerifyReport.from_dict(json.loads(report.to_json())) == report
    assert report.claims[0].witness == {"x": "2"}
    assert report.claims[1].tightness.ratio == 0.5


def test_a_pytest_test_fails_with_the_witness():
    test = as_tests(claim(lambda x: x <= 1, x=Real(0, 2)))
    [task] = test.pytestmark[0].args[1]
    with pytest.raises(pytest.fail.Exception, match="at x = 2"):
        test(task)
