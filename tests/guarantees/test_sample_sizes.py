import json

import numpy as np
import pytest

from riskbounds import InputError, bound, bound_curve, samples
from riskbounds.guarantees.sample_sizes import SamplesReport
from riskbounds.guarantees.sizes import sample_sizes


def by_name(model, excess, **options):
    return {size.name: size for size in samples(model, excess=excess, **options).samples}


@pytest.mark.parametrize(
    ("model", "excess", "options"),
    [
        ("logistic", 0.05, {}),
        ("logistic", 0.3, {"smoothing": 0, "eta": 0.01}),
        ("gaussian", 1e-9, {}),
        ("ctm", 0.5, {"lambda_": 300}),
        ("sparse-gp", 1.0, {"target_bound": 2}),
    ],
)
def test_the_least_n_reaches_the_excess_and_one_fewer_does_not(model, excess, options):
    reached = [size for size in by_name(model, excess, **options).values() if size.n]
    assert len(reached) >= 2
    report = bound(model, n=[size.n - step for size in reached for step in (0, 1)], **options)
    for size in reached:
        fewer, enough = (each for each in report[size.name] if size.n - each.n in (0, 1))
        assert size.value == enough.value <= excess < fewer.value


@pytest.mark.parametrize("options", [{}, {"lambda_": 100}, {"input_norm": 0.2}])
@pytest.mark.parametrize("excess", [0.4, 2.0, 1000.0])
def test_the_least_n_is_the_first_of_all(excess, options):
    sizes, found = np.arange(1, 8000), by_name("square", excess, **options)
    for name in ["paper", "sharp", "fast"] + ["paper-rate"] * (
        excess > 1 and "lambda_" not in options
    ):
        reached = bound_curve("square", name, n=sizes, **options) <= excess
        assert found[name].n == sizes[reached][0]


def test_a_bound_that_rises_again_says_so():
    report = samples("logistic", excess=0.5, lambda_=100)
    sharp, fast = report.samples[2:4]
    assert bound("logistic", n=sharp.exceeded_at, lambda_=100)["sharp"][0].value > 0.5
    assert fast.exceeded_at is None
    assert "sharp rises above 0.5 again" in str(report.details())


def test_an_excess_that_is_never_reached_has_a_reason():
    found = by_name("logistic", 0.5, smoothing=0, prior_variance=1.007)
    assert (found["stability"].n, found["fast"].n) == (None, None)
    # The bound falls to ρ²η/σ = 1.007, so the figure must not be rounded to 1.01.
    assert "stays above 1 up to" in found["stability"].reason
    assert "bounded loss" in found["fast"].reason


def test_a_report_survives_json_and_its_setting_runs_it_again():
    report = samples("square", excess=0.2, dim=3)
    stored = json.loads(report.to_json())
    assert SamplesReport.from_dict(stored) == report == samples(**stored["setting"])


@pytest.mark.parametrize(
    ("n", "sizes"),
    [
        (1e23, [10**23]),
        ("1_000", [1000]),
        ("1000, 10,1e3,", [10, 1000]),
        ("[100, 200]", [100, 200]),
        (np.array([20.0, 10.0]), [10, 20]),
        (range(1, 3), [1, 2]),
        ("1e2:1e3", [100, 316, 1000]),
        ("1e20:1e24:5", [10**power for power in range(20, 25)]),
        ("1:3:50", [1, 2, 3]),
        ("7:7", [7]),
        ("10:1000:3,5", [5, 10, 100, 1000]),
    ],
)
def test_sizes_are_read_as_people_write_them(n, sizes):
    assert sample_sizes(n, per_decade=2) == sizes


@pytest.mark.parametrize(
    ("n", "cause"),
    [
        *((n, "whole number") for n in (0, -5, 1.5, "nan", "", [], True, "1e999999", "100:")),
        ("10,000", "thousands separators"),
        ("100:10", "LOW ≤ HIGH"),
        ("10:100:1", "COUNT ≥ 2"),
        ("1:1e9:1e12", "past the limit"),
        (None, "is needed"),
    ],
)
def test_bad_sizes_are_refused(n, cause):
    with pytest.raises(InputError, match=cause):
        sample_sizes(n, per_decade=2)


@pytest.mark.parametrize(
    ("model", "excess", "options", "window"),
    [
        ("softmax", 0.01017, {"min_variance": 1e-5}, (190_000, 210_000)),
        ("logistic", 0.0028, {"min_variance": 1e-4, "smoothing": 0}, (20_000, 45_000)),
    ],
)
def test_the_jump_at_an_active_floor_is_found_exactly(model, excess, options, window):
    sizes = np.arange(*window)
    reached = bound_curve(model, "leave-one-out", n=sizes, **options) <= excess
    found = by_name(model, excess, **options)["leave-one-out"]
    assert [found.n, found.exceeded_at] == sizes[1:][np.diff(reached)].tolist()


def test_a_dip_between_two_points_of_the_grid_is_found():
    found = by_name("logistic", 1 + 1e-5, bounds=["mine=1 + abs(n - 1234567.5)/10**6"])["mine"]
    assert (found.n, found.exceeded_at) == (1234558, 1234578)
