import math

import mpmath as mp
import numpy as np
import pytest
from scipy.stats import beta, binom

from riskbounds import InputError, theory
from riskbounds.certificates import (
    catoni_bound,
    compression_bound,
    estimated_risk_bound,
    maurer_bound,
    mcallester_bound,
)
from riskbounds.certificates.binomial import binomial_bound


def test_dziugaite_and_roys_network():
    assert maurer_bound(0.028, 5144, 55000, delta=0.025) == pytest.approx(0.1606532498, abs=1e-10)


def test_germain_et_als_regression():
    found = catoni_bound(1.294037, 41.527461, 10**4, lambda_=10**4, loss_range=(1, 4))
    assert found == pytest.approx(1.81475, abs=1e-5)


def test_mcallester_has_delta_inside_the_logarithm():
    with mp.workdps(40):
        exact = mp.mpf("0.1") + mp.sqrt((5 + mp.log(2 * 20 / mp.mpf("0.05"))) / 800)
        assert exact <= mcallester_bound(0.1, 5, 400) < exact + 1e-14
    assert maurer_bound(0.1, 5, 400) < mcallester_bound(0.1, 5, 400)


@pytest.mark.parametrize("bound", [maurer_bound, mcallester_bound])
def test_candidates_cost_their_logarithm_once(bound):
    assert bound(0.1, 2, 500, candidates=7) == pytest.approx(bound(0.1, 2 + math.log(7), 500))


def test_a_list_of_lambdas_is_paid_for():
    each = [catoni_bound(0.1, 2, 500, lambda_=value, delta=0.025) for value in (10, 200)]
    assert catoni_bound(0.1, 2, 500, lambda_=[10, 200]) == pytest.approx(min(each))


def test_a_loss_range_rescales_the_bound():
    assert maurer_bound(0, 3, 90, loss_range=(-1, 3)) == pytest.approx(
        4 * maurer_bound(0.25, 3, 90) - 1
    )


@pytest.mark.parametrize(
    ("psi", "constants", "value"),
    [
        (theory.psi_printed, {"loss_range": 2}, 2),
        (theory.psi_hoeffding, {"loss_range": 2}, 0.5),
        (theory.psi_sub_gaussian, {"variance": 3}, 1.5),
        (theory.psi_sub_gamma, {"variance": 3, "scale": 5}, 3),
        (theory.psi_sub_gamma, {"variance": 3, "scale": 10}, math.inf),
        (
            theory.psi_nonnegative,
            {"second_moments": [(2, 0.5), (0, 0.5)]},
            math.log(math.e / 2 + 0.5),
        ),
        (theory.psi_linear_growth, {"offset": 1, "score_variance": 0.25}, 1 + math.log(2) / 2),
        (
            theory.psi_exact,
            {"loss_range": 10},
            100 * (1 / math.expm1(1) - 1 + math.log(math.e - 1)),
        ),
    ],
)
def test_equation_13_takes_each_psi(psi, constants, value):
    found = compression_bound(0.3, 4, 100, lambda_=10, psi=psi, **constants)
    assert found == pytest.approx(0.3 + (4 + value + math.log(20)) / 10)


@pytest.mark.parametrize("n", [1, 7, 60])
@pytest.mark.parametrize(
    "bound",
    [
        lambda risk, n: maurer_bound(risk, 0, n),
        lambda risk, n: mcallester_bound(risk, 0, n),
        lambda risk, n: catoni_bound(risk, 0, n, lambda_=[n / 4, n]),
        lambda risk, n: compression_bound(
            risk, 0, n, lambda_=n, psi=theory.psi_exact, loss_range=1
        ),
        lambda risk, n: estimated_risk_bound(risk, n, delta=0.05),
        lambda risk, n: binomial_bound(round(risk * n), n, 0.05),
    ],
)
def test_the_exact_chance_of_failing_on_a_coin_is_within_delta(bound, n):
    limits = np.array([bound(errors / n, n) for errors in range(n + 1)])
    # The chance is greatest for a rate just above one of the limits.
    for rate in np.nextafter(limits[limits < 1], 1):
        assert binom.pmf(np.arange(n + 1), n, rate) @ (limits < rate) <= 0.05 + 1e-12


@pytest.mark.parametrize("n", range(1, 8))
def test_maurers_moment_is_within_2_root_n_below_his_8_rows_too(n):
    counts = np.arange(n + 1)
    assert binom.pmf(counts, n, counts / n).sum() <= 2 * math.sqrt(n)


def test_an_estimated_risk_of_zero():
    assert estimated_risk_bound(0, 1000, delta=0.01) == pytest.approx(1 - 0.01 ** (1 / 1000))


@pytest.mark.parametrize(("errors", "n"), [(0, 10), (3, 50), (49, 50), (60_000, 10**6)])
def test_the_binomial_bound_is_clopper_and_pearsons(errors, n):
    assert binomial_bound(errors, n, 0.05) == pytest.approx(beta.ppf(0.95, errors + 1, n - errors))


def test_an_infinite_kl_gives_the_trivial_bound():
    assert maurer_bound(0.1, math.inf, 50) == mcallester_bound(0.1, math.inf, 50) == 1
    assert catoni_bound(0.1, math.inf, 50, lambda_=5) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"empirical_risk": 1.5},
        {"kl": -1},
        {"n": 0},
        {"delta": 1},
        {"candidates": 0.5},
        {"loss_range": (1, 0)},
    ],
)
def test_bad_numbers_are_refused_by_name(change):
    with pytest.raises(InputError, match=next(iter(change))):
        maurer_bound(**{"empirical_risk": 0.1, "kl": 1, "n": 100} | change)


@pytest.mark.parametrize(
    ("psi", "constants", "message"),
    [
        (theory.psi_exact, {"variance": 1}, "do not suit"),
        (theory.psi_sub_gaussian, {"variance": -1}, "at least 0"),
        (theory.psi_nonnegative, {"second_moments": [(2, 0.1), (1, 0.1)]}, "add up to 1"),
        ("exact", {}, "a function"),
    ],
)
def test_bad_constants_are_refused(psi, constants, message):
    with pytest.raises(InputError, match=message):
        compression_bound(0.1, 1, 100, lambda_=10, psi=psi, **constants)
