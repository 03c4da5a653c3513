import math

import pytest

import riskbounds
from riskbounds import InputError
from riskbounds.guarantees.summaries import marked
from riskbounds.models import Gaussian, Kernel, Logistic
from riskbounds.theory import DiagonalFamily, Family


def claimed(claim, model="logistic", **options):
    return riskbounds.bound(model, n=200, bounds=[claim], **options).bounds[-1]


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("1.5*dim/n", 1.5 * 5 / 200),
        ("M^2 × log(n)/n − 1", 25 * math.log(200) / 200 - 1),
        ("(-2)**2 * n**-0.5 + abs(-pi)", 4 / math.sqrt(200) + math.pi),
        ("min(1, B_m/eta, 7) + max(e, 2)", 1 + math.e),
        ("u*sqrt(B_V/n) + log2(8) + log10(100)", math.log(100) / math.sqrt(200) + 5),
        ("exp(mean_norm*input_norm)/lambda", math.exp(3) / 4),
        ("erf(dim/sqrt(n)) + log(binomial(n, 3), 2)", math.erf(5 / 200**0.5) + math.log2(1313400)),
        ("floor(n/5)/n + ceiling(log2(8)) + dim**(1/dim)", 0.2 + 3 + 5**0.2),
    ],
)
def test_a_typed_bound_has_its_value_rounded_up(formula, value):
    bound = claimed(f"mine={formula}", lambda_=4)
    assert bound.value == pytest.approx(value, rel=1e-12)
    assert (bound.name, bound.proven, bound.confidence) == ("mine", False, None)
    curve = riskbounds.bound_curve(
        "logistic", "mine", n=[200], bounds=[f"mine={formula}"], lambda_=4
    )
    assert curve == pytest.approx([value])


def test_a_function_gets_the_values_that_it_names():
    def harmonic(n, M, loss_range, factor=2):
        return factor * M * loss_range * sum(1 / k for k in range(1, n + 1)) / n

    bound = claimed(harmonic, "ctm", topics=4)
    assert (bound.name, bound.value) == (
        "harmonic",
        pytest.approx(harmonic(200, 3, math.log(1000))),
    )


@pytest.mark.parametrize(
    ("claim", "options", "value", "confidence"),
    [
        ("log(1/delta)", {}, math.log(20), 0.95),
        ("log(1/delta)", {"delta": 0.5}, math.log(2), 0.5),
        ("log(1/delta)", {"confidence": 0.9}, math.log(10), 0.9),
        ("log(1/delta); confidence=0.99", {"confidence": 0.9}, math.log(100), 0.99),
        ("1", {"confidence": 0.9}, 1, 0.9),
    ],
)
def test_a_claim_in_probability_and_its_delta_agree(claim, options, value, confidence):
    bound = claimed(claim, **options)
    assert (bound.value, bound.confidence) == (pytest.approx(value), confidence)


def test_a_claim_is_never_shown_as_our_guarantee():
    report = riskbounds.bound("logistic", n=200, bounds=["tiny=1e-9; bayes"])
    assert report["tiny"][0].risk == "bayes"
    assert "tiny" not in report.headline()
    assert "tiny" not in report.best[0].names
    assert "tiny (your claim)" in repr(report)
    assert all(bound.proven for bound in report.bounds[:-1])


@pytest.mark.parametrize("claim", ["u/n", "log(1 - n)", "1/(n - 200)", lambda n: 1 / (n - 200)])
def test_a_claim_without_a_value_does_not_apply(claim):
    assert not claimed(claim, smoothing=0).applies


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ("mine=dims/n", "unknown name 'dims'.*dim, .*eta"),
        (lambda n, size: 1, "unknown name 'size'"),
        ("mine=__import__('os').getcwd()", "must be a formula"),
        ("mine=n.real", "may hold only"),
        ("mine=(lambda: 1)()", "must be a formula"),
        ("mine=besselj(n)", "not one of abs, .*erf"),
        ("mine=" + "(" * 240 + "n" + ")" * 240, "must be a formula"),
        ("mine=", "must be a formula"),
        ("mine=harmonic(floor(n), 2)", "holds a sum"),
        ("sharp=1/n", "taken"),
        ("mine=1/n; maybe", "confidence=LEVEL"),
        (lambda n: "small", "a number"),
        (3, "a function or a Bound"),
    ],
)
def test_a_bad_claim_is_named(claim, cause):
    with pytest.raises(InputError, match=cause):
        claimed(claim)


def test_samples_gives_a_claims_least_n_and_each_bounds_assumptions():
    report = riskbounds.samples("logistic", excess=0.01, bounds=["mine=dim/sqrt(n) - 1e-12"])
    sizes = {size.name: size for size in report.samples}
    assert (sizes["mine"].n, sizes["mine"].proven) == (250_000, False)
    (there,) = riskbounds.bound("logistic", n=sizes["sharp"].n)["sharp"]
    assert sizes["sharp"].assumptions == there.assumptions
    assert sizes["sharp"].constants["min_variance"] == there.constants["min_variance"]


@pytest.mark.parametrize(
    ("objects", "words"),
    [
        (
            {"model": "logistic", "family": DiagonalFamily(mean_norm=2, max_variance=3)},
            {"model": "logistic", "family": "diagonal", "mean_norm": 2, "max_variance": 3},
        ),
        (
            {
                "model": "sparse-gp",
                "kernel": Kernel("matern32", 2, 3),
                "likelihood": Logistic(smoothing=0.1),
            },
            {"model": "sparse-gp", "kernel": "matern32", "length_scale": 2, "kernel_variance": 3}
            | {"likelihood": "logistic", "smoothing": 0.1},
        ),
        ({"likelihood": Gaussian(noise=2)}, {"model": "gaussian", "noise": 2, "smoothing": 0}),
    ],
)
def test_the_librarys_objects_stand_for_their_options(objects, words):
    assert riskbounds.bound(n=50, **objects).to_dict() == riskbounds.bound(n=50, **words).to_dict()


def test_an_object_must_have_limits_and_is_not_contradicted():
    with pytest.raises(InputError, match="`max_variance` must be a finite limit"):
        riskbounds.bound("logistic", n=5, family=Family(mean_norm=1))
    with pytest.raises(InputError, match="left to the family"):
        riskbounds.bound("logistic", n=5, family=Family(mean_norm=1, max_variance=1), mean_norm=2)


def test_no_sentence_claims_more_than_its_theorem():
    harsh = riskbounds.bound("ctm", algorithm="2A", n=10**6)
    assert "2A loss" in harsh["sharp"][0].comparator
    assert "2A loss" in " ".join(repr(harsh).split())
    assert "in expectation" in riskbounds.bound("logistic", n=100, delta=0.01).notes[0]
    assert "smoothed law" in riskbounds.bound("logistic", n=100)["fast"][0].condition
    assert claimed("100; confidence=0.9").vacuous


def test_a_typed_claims_setting_runs_again():
    mine = riskbounds.claimed_bound("dim/n", name="mine", risk="bayes", confidence=0.9)
    report = riskbounds.bound("logistic", n=10, bounds=[mine])
    assert riskbounds.bound(**report.setting).bounds == report.bounds


@pytest.mark.parametrize(
    ("formula", "shown"),
    [("0.012", "0.012"), ("0.6*dim/n", "0.015"), (lambda n: 0.1 * 3, "0.3"), ("1/3", "0.334")],
)
def test_a_claim_is_shown_as_it_was_written(formula, shown):
    report = riskbounds.bound("logistic", n=200, bounds=[formula], sweep={"eta": [1]})
    (value,) = report.points[0].result["claim"]
    assert marked(value, 3) == shown
    if formula != "1/3":
        assert value.value == float(shown)
        assert report.brief()[0].rows[0][-1] == shown


def test_the_least_n_of_a_claim_is_not_raised_by_rounding():
    assert riskbounds.samples("logistic", excess=0.03, bounds=["3/n"]).samples[-1].n == 100
