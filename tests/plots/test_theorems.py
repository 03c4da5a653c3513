"""The pictures of `referee` show what can be worked out by hand."""

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import binom

import riskbounds
from riskbounds.cli.main import cli
from riskbounds.core.errors import InputError
from riskbounds.plots import new_figure, pages, plot_failure, plot_statement
from riskbounds.theorems.problems import LossTable, Pick, Witness
from riskbounds.theorems.report import ConstantBracket, RefereeReport

HOEFFDING = "risk <= empirical + t/(8*n) + (KL + log(1/delta))/t"
ROOT = "risk <= empirical + sqrt(C*(KL + log(1/delta))/n)"


def made_up(statement, witness=None, bracket=None, **options):
    """A report that costs no search."""
    setting = dict.fromkeys(["n", "delta"]) | {"fixed": [], "any": [], "mean": False}
    setting |= {"statement": statement, "loss_range": "0,1", "least": bracket and bracket.name}
    return RefereeReport("tested", witness, least=bracket, setting=setting | options)


def coins(n, copies=1, **parameters):
    table = LossTable(((1.0, 0.0),), (0.5,), copies=copies)
    return Witness(n, 0.05, parameters, table, ((0, 0),), failure_probability=0.06)


def curve(plot, report, index=0, **options):
    return plot(report, ax=new_figure().subplots(), **options).lines[index].get_data()


@pytest.mark.parametrize(("n", "copies"), [(20, 1), (10**9, 10**100)])
def test_the_failure_probability_against_the_constant_is_a_binomial_tail(n, copies):
    report = made_up(ROOT, coins(n, copies, C=0.4), ConstantBracket("C", 0.4, None))
    constants, chances = curve(plot_failure, report)
    most = np.ceil(n / 2 - np.sqrt(constants * np.log(copies / 0.05) * n)) - 1
    with np.errstate(divide="ignore"):
        expected = -np.expm1(float(copies) * np.log1p(-binom.cdf(most, n, 0.5)))
    assert chances == pytest.approx(expected, rel=1e-6, abs=0)


def test_both_tails_count_and_no_size_is_drawn_at_which_nothing_is_claimed():
    report = made_up("abs(risk - empirical) <= 1/t", coins(8, t=3.5), fixed=["t=0:n"])
    sizes, chances = curve(plot_failure, report)
    assert np.isnan(chances[sizes < 4]).all()
    assert chances[sizes == 8] == pytest.approx([2 * 9 / 256])


def test_a_curve_sums_over_three_outcomes_and_both_posteriors():
    table = LossTable(((0.0, 1.0, 1.0), (1.0, 0.0, 1.0)), (0.3, 0.3), (0.5,))
    witness = Witness(1, 0.05, {}, table, ((0, 1), (0, 1)), (Pick((1.0,)), Pick((0.0,))), 0.6)
    sizes, chances = curve(plot_failure, made_up("empirical > 0", witness))
    assert chances[sizes <= 60] == pytest.approx(2 * 0.3 ** sizes[sizes <= 60], rel=1e-9, abs=0)


def test_with_ever_more_hypotheses_it_fails_until_the_constant_pays_for_the_tilt():
    table, pick = LossTable(((1.0, 0.0),), (0.5,), copies=None), Pick(tilts=((-np.log(3),),))
    witness = Witness(100, 0.05, {"C": 0.3}, table, (), (pick,), 0.99)
    constants, chances = curve(
        plot_failure, made_up(ROOT, witness, ConstantBracket("C", 0.3, None))
    )
    nats = 100 * (0.25 * np.log(0.5) + 0.75 * np.log(1.5)) + np.log(20)
    assert list(chances) == list(constants * nats / 100 < 0.25**2)


def test_a_parameter_is_at_its_best():
    sizes, risks = curve(plot_statement, made_up(HOEFFDING, fixed=["t=0:inf"]), empirical=0.2, kl=3)
    assert risks == pytest.approx(0.2 + np.sqrt((3 + np.log(20)) / (2 * sizes)), abs=1e-4)


@pytest.mark.parametrize("empirical", [0, 0.13])
def test_maurers_statement_lies_on_maurers_curve(empirical):
    report = made_up("kl(empirical, risk) <= (KL + log(2*sqrt(n)/delta))/n")
    ours, known = (curve(plot_statement, report, k, empirical=empirical)[1] for k in (0, 1))
    assert ours == pytest.approx(known, abs=1e-7)


@pytest.mark.parametrize(
    ("report", "panels"),
    [
        (made_up(ROOT, coins(20, C=0.4), ConstantBracket("C", 0.4, 0.5)), 2),
        (made_up(ROOT, None, ConstantBracket("C", 0.0, None), n="50", loss_range="-1,3"), 1),
        (made_up("risk <= empirical + t*KL", mean=True, fixed=["t=1/n"]), 1),
        (made_up("risk <= -1", coins(1)), 2),
    ],
)
def test_a_page_holds_all_of_its_text(report, panels):
    figure = pages.referee_page(report)
    figure.draw_without_rendering()
    box = figure.get_tightbbox()
    assert len(figure.axes) == panels
    assert 0 <= box.x0 < box.x1 <= figure.get_figwidth()


@pytest.mark.parametrize("options", [{"empirical": 2}, {"kl": -1}, {"delta": 0.5}])
def test_figures_outside_the_statement_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        plot_statement(made_up("risk <= 1", delta="0:0.1"), **options)


def test_what_cannot_be_drawn_is_refused():
    with pytest.raises(InputError, match="witness"):
        plot_failure(made_up("risk <= 1"))
    with pytest.raises(InputError, match="referee"):
        plot_statement(riskbounds.bound("logistic", n=100))


def test_a_refuted_statement_is_drawn_and_its_curve_meets_the_witness(tmp_path):
    picture, saved = tmp_path / "why.png", tmp_path / "why.json"
    flags = ["--fixed", "t=0:inf", "--plot", str(picture), "--output", str(saved)]
    result = CliRunner().invoke(cli, ["referee", HOEFFDING.replace("8", "16"), *flags])
    assert result.exit_code == 1
    assert picture.read_bytes().startswith(b"\x89PNG")
    report = riskbounds.referee(recheck=saved)
    sizes, chances = curve(plot_failure, report)
    assert chances[sizes == report.witness.n] == pytest.approx([report.witness.failure_probability])
