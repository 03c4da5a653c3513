"""SymPy neither holds a claim nor is changed by one. What it has finished may enter."""

import subprocess
import sys
from pathlib import Path

import pytest
import sympy

from riskbounds import theory
from riskbounds.verify import Real, as_term, claim, eye, log, run

FIXTURES = Path(__file__).parents[1] / "fixtures"
OLD_FILE = """
{imports}
from riskbounds.verify import Real, Symmetric, claim

@claim(x=Real(0, 1), a=Symmetric(2))
def old(x, a):
    return {body}
"""


@pytest.mark.parametrize(
    ("imports", "body", "names"),
    [
        ("from sympy import exp, log", "exp(x) >= 1 + x", "exp, log"),
        ("from sympy import Max, sqrt", "sqrt(x) >= x", "Max, sqrt"),
        ("import sympy as sp", "sp.cosh(x) >= 1", "cosh"),
        ("from sympy import Piecewise", "Piecewise((1, x > 0), (0, True)) >= 0", "Piecewise"),
        ("from sympy import Sum, Symbol", "Sum(x, (Symbol('k'), 0, 2)) >= 0", "Sum, Symbol"),
        ("from sympy import Matrix", "Matrix([x, 1]).norm() >= 1", "Matrix"),
        ("from sympy import exp", "exp(a).trace() >= 0", "exp"),
        ("from sympy import Eq", "Eq(x, x)", "Eq"),
    ],
)
def test_a_sympy_function_on_a_term_gives_the_line_to_write(imports, body, names, tmp_path):
    (tmp_path / "old.py").write_text(OLD_FILE.format(imports=imports, body=body))
    [verdict] = run(tmp_path).claims
    assert verdict.status == "inconclusive"
    assert verdict.reason.endswith(f"from riskbounds.verify import {names}")


@pytest.mark.parametrize(
    ("function", "formula"),
    [
        (lambda x: sympy.Rational(1, 2) * x <= sympy.pi, "1/2*x ≤ pi"),
        (lambda x: sympy.sqrt(8) >= x, "x ≤ 2*sqrt(2)"),
        (lambda x: sympy.Rational(3, 2) > x, "x < 3/2"),
        (lambda x: sympy.Integer(2) ** x >= 1, "1 ≤ 2**x"),
        (lambda x: as_term(sympy.sympify("u/u + u"), u=x) >= 1, "1 ≤ 1 + x"),
        (
            lambda x: (sympy.eye(2) + x * eye(2)).trace() >= 2,
            "2 ≤ trace(Matrix([[1, 0], [0, 1]]) + x*eye(2))",
        ),
    ],
)
def test_the_verdict_shows_what_entered(function, formula):
    verdict = claim(function, x=Real(0, 1)).check()
    assert (verdict.status, verdict.formula) == ("proved", formula)


@pytest.mark.parametrize(
    "value", [sympy.I, sympy.zoo, sympy.airyai(1), sympy.Function("exp")(0), sympy.pi <= 4]
)
def test_what_sympy_holds_or_decides_is_not_taken_on_trust(value):
    made = claim(lambda x: value if value is sympy.true else x <= value, x=Real(0, 1))
    assert made.check().status == "inconclusive"


@pytest.mark.parametrize("ops", [theory.TERMS, theory.SYMBOLS])
def test_the_librarys_formulas_take_terms(ops):
    made = claim(lambda t: theory.variance_cost(ops, t) == t - 1 - log(t), t=Real(above=0))
    assert made.check().status == "proved"


def test_a_recheck_imports_no_sympy():
    script = (
        "import sys; from riskbounds.verify import run;"
        f"report = run(recheck={str(FIXTURES / 'proofs')!r}); repr(report.details());"
        "assert report.claims[0].checked and 'sympy' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
