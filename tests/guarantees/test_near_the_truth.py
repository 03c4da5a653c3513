"""`leave-one-out`, `uniform`, `central` and `local`: their values, and when they apply."""

import numpy as np
import pytest

from riskbounds import bound, bound_curve, samples, theory
from riskbounds.theory.shapes.shape import by_heat_flow

NAMES = ("leave-one-out", "uniform", "central", "local")
PLAIN = {"smoothing": 0}
KNOWN = PLAIN | {"feature_floor": 0.2}


def one(name, model, n=10_000, **options):
    return bound(model, n=n, **options)[name][0]


# Each figure was computed apart from this library, in floats and with no margins for enclosure.
@pytest.mark.parametrize(
    ("name", "model", "options", "figure"),
    [
        ("leave-one-out", "logistic", PLAIN, 0.0108),
        ("leave-one-out", "gaussian", PLAIN | {"target_bound": 1}, 0.00858),
        ("leave-one-out", "sparse-gp", PLAIN | {"target_bound": 1}, 0.0173),
        (
            "leave-one-out",
            "sparse-gp",
            PLAIN | {"likelihood": "logistic", "algorithm": "2A"},
            0.0217,
        ),
        ("uniform", "logistic", PLAIN, 0.0335),
        ("uniform", "logistic", {}, 0.0385),
        ("uniform", "logistic", {"confidence": 0.95}, 0.108),
        ("uniform", "gaussian", {}, 0.0633),
        ("uniform", "square", {}, 0.00778),
        ("uniform", "ctm", {}, 0.0645),
        ("uniform", "ctm", {"algorithm": "2A"}, 0.0682),
        ("uniform", "ctm", {"algorithm": "2D"}, 0.100),
        ("uniform", "sparse-gp", {}, 0.0735),
        ("uniform", "sparse-gp", {"algorithm": "2D"}, 0.269),
        ("uniform", "sparse-gp", {"likelihood": "logistic"}, 0.0438),
        ("uniform", "softmax", {}, 0.0796),
        ("uniform", "softmax", {"classes": 10}, 0.102),
        ("uniform", "poisson", {"target_bound": 3}, 0.532),
        ("central", "logistic", {}, 0.00997),
        ("central", "logistic", PLAIN, 0.0106),
        ("central", "logistic", {"confidence": 0.95}, 0.0117),
        ("central", "gaussian", {}, 0.00863),
        ("central", "square", {}, 0.00269),
        ("central", "ctm", {}, 0.0341),
        ("central", "ctm", {"algorithm": "2D"}, 0.0446),
        ("central", "sparse-gp", {}, 0.0145),
        ("central", "sparse-gp", {"likelihood": "logistic"}, 0.0197),
        ("local", "gaussian", KNOWN, 0.000527),
        ("local", "logistic", KNOWN, 0.00336),
        ("local", "logistic", PLAIN | {"hessian_floor": 1 / 29.1}, 0.000911),
    ],
)
def test_a_value_is_just_above_its_unenclosed_figure(name, model, options, figure):
    value = one(name, model, **options)
    assert 0.994 * figure < value.value < 1.04 * figure
    assert value.confidence == options.get("confidence")
    assert value.risk == ("bayes" if options.get("algorithm") == "2D" else "gibbs")
    assert value.conditional == (name in ("central", "local"))
    assert bound_curve(model, name, n=[10_000], **options)[0] == pytest.approx(
        value.value, rel=1e-9
    )


def test_a_typed_in_loss_gets_what_its_ranges_give():
    typed = one("uniform", "custom", loss="(1 - 1/(1 + exp(-y*f)))**2/2", smoothing=0)
    assert typed.value == pytest.approx(one("uniform", "square").value, rel=1e-5)
    quadratic = one("uniform", "custom", loss="(y - f)**2/2", where="y=-2:2", smoothing=0)
    by_hand = by_heat_flow(5, 3, 1, laplacian_range=1, slope=2, slope_growth=1)
    assert quadratic.constants["deviation"] == pytest.approx(by_hand.constant, rel=1e-5)
    assert not one("uniform", "custom", loss="(y - f)**2/2", smoothing=0).applies
    kinked = bound("custom", n=100, loss="min(f**2, 1)", smoothing=0)
    assert kinked["sharp"][0].applies
    assert "both sides" in kinked["uniform"][0].reason


@pytest.mark.parametrize(("model", "eta"), [("gaussian", 1), ("gaussian", 0.2), ("logistic", 3)])
def test_local_tends_to_the_first_order_excess(model, eta):
    limit = 5 / 2 * (1 + 1 / eta)
    assert limit <= 1e16 * one("local", model, n=10**16, eta=eta, **KNOWN).value < 1.001 * limit


def test_local_takes_the_noise_of_a_wrong_model():
    wrong = PLAIN | {"hessian_floor": 0.01, "effective_dim": 12, "gradient_ratio": 4}
    value = one("local", "logistic", n=10**16, **wrong)
    assert 8.5 <= 1e16 * value.value < 8.51
    assert "no slope" in value.condition


@pytest.mark.parametrize(
    ("name", "model", "options", "reason"),
    [
        ("leave-one-out", "logistic", {}, "`smoothing` 0"),
        ("leave-one-out", "gaussian", PLAIN, "`target_bound`"),
        ("leave-one-out", "sparse-gp", PLAIN | {"likelihood": "logistic"}, "outside the logarithm"),
        ("leave-one-out", "sparse-gp", PLAIN | {"algorithm": "2D"}, "average over q"),
        ("uniform", "poisson", {}, "`target_bound`"),
        ("uniform", "sparse-gp", PLAIN | {"algorithm": "2D", "target_bound": 1}, "smoothed"),
        ("central", "ctm", {"algorithm": "2A"}, "not known to hold"),
        ("central", "gaussian", PLAIN, "not known to hold"),
        ("central", "logistic", PLAIN | {"mean_norm": 100}, "scores so wide"),
        ("local", "logistic", PLAIN, "`feature_floor`"),
        ("local", "sparse-gp", KNOWN, "linear model"),
        ("local", "gaussian", PLAIN | {"feature_floor": 0.21}, "above 0.2"),
        ("local", "logistic", PLAIN | {"hessian_floor": 0.06}, "above 0.05"),
        ("local", "gaussian", KNOWN | {"min_variance": 0.01}, "inactive floor"),
        ("local", "logistic", KNOWN | {"min_variance": 0.01}, "inactive floor"),
    ],
)
def test_a_bound_says_why_it_does_not_apply(name, model, options, reason):
    value = one(name, model, **options)
    assert value.value is None
    assert reason in value.reason


@pytest.mark.parametrize("model", ["logistic", "gaussian"])
def test_a_floor_costs_only_once_it_can_bind(model):
    options = PLAIN | {"n": [100, 10**30]} | ({"target_bound": 1} if model == "gaussian" else {})
    free = bound(model, **options)["leave-one-out"]
    floored = bound(model, min_variance=1e-3, **options)["leave-one-out"]
    assert floored[0].value == free[0].value
    # The floor then adds at least ½b_V times the curvature to any excess.
    assert floored[1].value > 1e-3 / 2 * (1 / 4 if model == "logistic" else 1)


@pytest.mark.parametrize("model", ["logistic", "gaussian", "square", "ctm", "sparse-gp"])
@pytest.mark.parametrize("options", [{}, {"eta": 0.01, "prior_variance": 0.1}, {"mean_norm": 30}])
def test_central_is_never_above_fast(model, options):
    report = bound(model, n=[1, 300, 10**9], **options)
    for central, fast in zip(report["central"], report["fast"], strict=True):
        assert central.value <= fast.value * (1 + 1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_more_confidence_costs_more(name):
    values = [one(name, "logistic", confidence=c, **KNOWN).value for c in (0.5, 0.9, 0.999)]
    assert values[0] < values[1] < values[2]
    (size,) = [
        size
        for size in samples("logistic", excess=values[1], confidence=0.9, **KNOWN).samples
        if size.name == name
    ]
    assert (size.n, size.confidence) == (10_000, 0.9)


@pytest.mark.parametrize("seed", range(12))
def test_extreme_options_give_a_value_or_a_reason(seed):
    rng = np.random.default_rng(seed)
    model = ("logistic", "gaussian", "ctm", "softmax", "poisson", "sparse-gp")[seed % 6]
    scales = ("mean_norm", "max_variance", "prior_variance", "eta", "input_norm", "target_bound")
    options = {name: 10 ** rng.uniform(-40, 40) for name in scales if rng.random() < 0.5}
    options |= {"smoothing": 0.1 * (seed < 6), "feature_floor": 1e-45}
    report = bound(model, n=[1, 10**30], confidence=0.9 if seed % 4 else None, **options)
    for value in (value for name in NAMES for value in report[name]):
        assert 0 < value.value < np.inf if value.applies else value.reason


@pytest.mark.parametrize(
    ("name", "model", "options"),
    [("leave-one-out", "logistic", PLAIN), ("uniform", "logistic", {}), ("central", "ctm", {})],
)
def test_an_expression_has_the_bounds_value(name, model, options):
    report = bound(model, n=900, **options)
    (value,), chosen = report[name], report[name][0].constants
    known = {"n": 900, "M": report.constants["dim"], "eta": 1, "B_m": 3, "B_V": 1, "B_x": 1}
    known |= {"mu_norm": 0, "nu": report.setting["prior_variance"], "b_V": chosen["min_variance"]}
    known |= {"u": report.constants["loss_range"], "T": chosen.get("positive_trace")}
    known |= {"C": chosen.get("deviation"), "h_1": chosen.get("least_curvature")}
    known |= {"rho2": chosen.get("squared_slope"), "omega": chosen.get("variance_weight")}
    known["T"] = known["T"] or chosen.get("trace")
    formula = theory.expression(name)
    numbers = {symbol: (chosen | known)[symbol.name] for symbol in formula.free_symbols}
    assert float(formula.subs(numbers)) == pytest.approx(value.value, rel=1e-3)


def test_the_least_n_says_where_a_floor_ends_local():
    options = KNOWN | {"min_variance": 1e-4}
    reached, missed = (samples("gaussian", excess=e, **options).samples[-1] for e in (0.01, 1e-5))
    # The floor can bind from n = 1/b_V.
    assert reached.exceeded_at == pytest.approx(10_000, rel=0.03)
    assert "inactive floor" in missed.reason


def test_a_claim_that_dips_between_two_points_of_the_grid_is_found():
    claim = "mine=min(1, 10000/n, (n-123456)^2/10000)"
    found = samples("logistic", excess=0.0098, bounds=[claim]).samples[-1]
    # 9² ≤ 98 < 10²
    assert (found.n, found.exceeded_at) == (123456 - 9, 123456 + 10)
