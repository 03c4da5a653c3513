"""Copies, subjects and time series get a true bound, or a refusal that names the option."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.special import rel_entr
from scipy.stats import binom, norm

from riskbounds import InputError, certify
from riskbounds.certificates import Certificate
from riskbounds.certificates.fit_options import FitOptions
from riskbounds.certificates.splitting import split_draws


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def coin_tosses(rng, rows, inputs=20, chance=0.5):
    """No predictor errs less often than `chance` on new rows."""
    table = pd.DataFrame(rng.normal(size=(rows, inputs))).add_prefix("x")
    return table.assign(y=rng.random(rows) < chance)


def copied(table, times):
    return table.loc[table.index.repeat(times)].reset_index(drop=True)


def discrete(rng, rows):
    """The best predictor errs on a tenth of the rows."""
    table = pd.DataFrame(rng.integers((2, 3, 4), size=(rows, 3)), columns=["a", "b", "c"])
    return table.assign(y=(table.a + table.b > 1) ^ (rng.random(rows) < 0.1))


def measures(rng, subjects=30, each=10, noise=0.1):
    """Each subject has inputs of its own, and a label by the toss of a coin."""
    table = copied(coin_tosses(rng, subjects, 8).assign(who=rng.permutation(subjects)), each)
    table.iloc[:, :8] += rng.normal(0, noise, (len(table), 8))
    return table.sample(frac=1, random_state=0, ignore_index=True)


def test_many_copies_are_refused_until_it_is_said_what_they_are(rng):
    few = coin_tosses(rng, 30)
    for table in (
        copied(few, 15),
        copied(few, 15).assign(id=range(450)),
        copied(few[["x0", "y"]], rng.integers(5, 25, 30)),
        copied(discrete(rng, 200), 3),
    ):
        with pytest.raises(InputError, match=r"repeat the inputs.*`independent`"):
            certify(table, target="y")
    assert certify(copied(few, 15), independent="distinct").bound == certify(few).bound > 0.5
    assert certify(copied(few, 15), independent="all").n == 338


def test_an_oversampled_class_is_refused(rng):
    table = coin_tosses(rng, 300, chance=0.06)
    with pytest.raises(InputError, match="with a like target"):
        certify(copied(table, np.where(table.y, 15, 1)))


@pytest.mark.parametrize("predictor", ["point", "gibbs"])
def test_some_copies_leave_the_bound_true(rng, predictor):
    tables = [copied(coin_tosses(rng, 100, 40), rng.integers(1, 4, 100)) for _ in range(10)]
    assert min(certify(table, predictor=predictor).bound for table in tables) > 0.5
    if predictor == "point":
        trusted = [certify(table, predictor=predictor, independent="all") for table in tables]
        assert np.median([found.bound for found in trusted]) < 0.5


@pytest.mark.parametrize("predictor", ["point", "gibbs"])
def test_a_repeat_counts_against_the_model_and_never_for_it(make_table, predictor):
    table = pd.concat([make_table(), make_table()[:60]]).assign(id=range(220))
    found = certify(table, predictor=predictor)
    seen, held_out = split_draws(220, FitOptions.of(**found.setting))
    rows = table.iloc[np.concatenate([seen, held_out])]
    repeated, rows = rows.drop(columns="id").duplicated().to_numpy()[55:], rows[55:]
    scores, signs = found.predictions(rows), np.where(rows.outcome == "Yes", 1, -1)
    if predictor == "point":
        wrong = signs * scores.mean <= 0
        assert found.n == np.sum(wrong | ~repeated) < 165
        assert binom.cdf(wrong.sum(), found.n, found.bound) == pytest.approx(0.05)
    else:
        losses = norm.cdf(-signs * scores.mean / scores.deviation)
        assert found.n == math.floor(losses.sum() + np.sum(1 - losses[~repeated]))
        risk = losses.sum() / found.n
        divergence = rel_entr(risk, found.bound) + rel_entr(1 - risk, 1 - found.bound)
        nats = found.kl + math.log(2 * math.sqrt(165) * 3 / 0.05)
        assert found.n * divergence == pytest.approx(nats)
    assert found.context.repeated_rows == repeated.sum()
    assert found.recheck(table)


@pytest.mark.parametrize("rows", [80, 2000])
def test_a_table_of_discrete_inputs_counts_every_row(rng, rows):
    table = discrete(rng, rows)
    for inputs in (table[["a", "b", "c"]], pd.get_dummies(table[["a", "b", "c"]].astype(str)) * 1):
        assert certify(inputs, table.y).n == 0.75 * rows


@pytest.mark.parametrize("name", ["subject", "Patient ID", "code"])
@pytest.mark.parametrize("label", [int, "P{}".format])
@pytest.mark.parametrize("noise", [0.1, 1])
def test_repeated_measures_are_refused_whatever_marks_them(rng, name, label, noise):
    table = measures(rng, noise=noise)
    table[name] = table.pop("who").map(label)
    for options in ({}, {"ignore": name}, {"categorical": name}):
        with pytest.raises(InputError, match=f"`group` '?{name}"):
            certify(table, target="y", **options)
    assert certify(table, target="y", group=name, predictor="point").bound > 0.5


def test_an_earlier_releases_certificate_for_repeated_measures_is_not_confirmed(rng):
    table = measures(rng)
    stored = certify(table, target="y", independent="all").to_dict() | {"schema": 2}
    del stored["setting"]["independent"]
    with pytest.raises(InputError, match=r"repeated measures.*earlier release"):
        Certificate.from_dict(stored).recheck(table)
    assert Certificate.from_dict(stored).recheck(table, independent="all")


def test_an_earlier_releases_count_of_duplicates_is_not_held_against_it(make_table):
    table = pd.concat([make_table(), make_table()[:5]]).assign(id=range(165))
    stored = certify(table, target="outcome", independent="all").to_dict() | {"schema": 2}
    del stored["setting"]["independent"]
    stored["context"]["duplicate_rows"] = 0
    assert Certificate.from_dict(stored).recheck(table)


def test_near_copies_are_refused_without_a_column_that_marks_them(rng):
    with pytest.raises(InputError, match=r"near copies.*`group`"):
        certify(measures(rng, noise=0.02).drop(columns="who"))


@pytest.mark.parametrize("varying", [range(400), [*range(10)] * 40, [*"abcde"] * 80])
@pytest.mark.parametrize("rounded", [False, True])
def test_rows_that_share_all_but_a_visit_or_a_stamp_are_near_copies(rng, varying, rounded):
    subjects = coin_tosses(rng, 40, 15)
    table = copied(subjects.round() if rounded else subjects, 10)
    with pytest.raises(InputError, match="near copies"):
        certify(table.assign(visit=rng.permutation(varying)), target="y")


def test_loose_clusters_are_refused_if_they_come_in_runs_but_a_sorted_table_is_not(rng):
    with pytest.raises(InputError, match=r"like the next.*`group`"):
        certify(measures(rng, 60, noise=0.5).sort_values("who").drop(columns="who"))
    kinds, trend = np.arange(1200) // 100, np.sort(rng.normal(size=1200))
    by_kind = 2 * rng.normal(size=(12, 8))[kinds] + rng.normal(size=(1200, 8))
    assert certify(rng.normal(trend[:, None], 0.05, (1200, 8)), trend).n == 900
    assert certify(by_kind / 2 + rng.normal(size=(1200, 8)), kinds, positive=3).n == 900


def test_a_few_large_clusters_are_near_copies(rng):
    with pytest.raises(InputError, match="near copies"):
        certify(measures(rng, 20, 200, noise=0.03).drop(columns="who"))


@pytest.mark.parametrize(("method", "added"), [("noise", 340), ("smote", 340), ("smote", 120)])
def test_a_class_that_was_filled_up_with_made_rows_is_refused(rng, method, added):
    table = coin_tosses(rng, 400, chance=0.08)
    rare = table[table.y].drop(columns="y")
    first, second = (rare.to_numpy()[rng.integers(len(rare), size=added)] for _ in range(2))
    noise, along = rng.normal(0, 0.05, first.shape), rng.random((added, 1)) * (second - first)
    made = pd.DataFrame(first + (noise if method == "noise" else along), columns=rare.columns)
    with pytest.raises(InputError, match=r"near copies.*original rows"):
        certify(pd.concat([table, made.assign(y=True)]))


def test_an_oversampled_subgroup_is_refused(rng):
    table = coin_tosses(rng, 400)
    with pytest.raises(InputError, match=r"come 15 times or more.*`independent`"):
        certify(copied(table, np.where(table.x0 > 1.3, 15, 1)))


def test_five_patients_are_too_few_for_a_bound(rng):
    table = measures(rng, 5, 100, noise=1).rename(columns={"who": "patient"})
    with pytest.raises(InputError, match="`group` patient"):
        certify(table.assign(y=table.patient % 2), target="y")


def ordinary_inputs(rng, trait):
    """Independent rows that repeat or cluster, because their inputs all go with one trait."""
    noisy = trait[:, None] + rng.normal(0, 0.5, (len(trait), 5))
    age, sex = (50 + 12 * trait).round(), rng.integers(2, size=len(trait))
    species = np.digitize(trait, np.linspace(-1.2, 1.2, 7))
    return {
        "answers": np.digitize(noisy, [-1, -0.3, 0.3, 1]),
        "an age and its band": np.column_stack([age, age // 10, sex]),
        "mostly zeros": np.maximum(noisy, 0),
        "powers": np.column_stack([trait, trait**2, trait**3]),
        "species": pd.DataFrame(noisy).assign(species=np.array([*"abcdefgh"])[species]),
        "a household's size": pd.DataFrame({"household": species, "trait": trait}),
    }


def test_independent_rows_with_correlated_inputs_all_count(rng):
    trait = rng.normal(size=3000)
    target = 2 * trait + rng.logistic(size=3000) > 0
    tables = ordinary_inputs(rng, trait)
    counted = {name: certify(each, target, predictor="point").n for name, each in tables.items()}
    # A row of zeros only is one point among continuous values, and so counts as a repeat.
    assert counted.pop("mostly zeros") > 1500
    assert counted == dict.fromkeys(counted, 2250)


def test_uneven_copies_of_correlated_answers_are_not_taken_for_chance(rng):
    table = pd.DataFrame(ordinary_inputs(rng, rng.normal(size=150))["answers"])
    with pytest.raises(InputError, match="repeat the inputs"):
        certify(copied(table.assign(y=rng.random(150) < 0.5), rng.integers(1, 12, 150)))


@pytest.mark.parametrize(("name", "towns"), [("town", 40), ("origin", 40), ("origin", 8)])
def test_a_town_is_an_input(rng, name, towns):
    table, where = coin_tosses(rng, 800, 3), rng.integers(towns, size=800)
    table["y"] = table.x0 + 2 * rng.normal(size=towns)[where] > 0
    found = certify(table.assign(**{name: [f"T{each}" for each in where]}), target="y")
    assert (found.n, found.prior.coding.columns[-1].role) == (600, "category")


def test_an_age_that_goes_with_every_other_input_is_an_input(rng):
    age = rng.integers(2, 40, 600)
    sizes = age[:, None] + rng.normal(0, 0.3, (600, 3))
    assert certify(np.column_stack([age, sizes]), age > 20).n == 450


@pytest.mark.parametrize("predictor", ["point", "gibbs"])
def test_each_group_counts_once(rng, predictor):
    table = coin_tosses(rng, 600, 2).assign(who=rng.geometric(0.03, 600))
    table["y"] = table.x0 + rng.normal(size=600) > 0
    found = certify(table, target="y", group="who", predictor=predictor)
    names = np.array(sorted(set(table.who), key=str))
    seen, held_out = (
        names[part] for part in split_draws(len(names), FitOptions.of(**found.setting))
    )
    rows = table[table.who.isin(held_out)]
    scores = found.predictions(rows.drop(columns="who"))
    margins = np.where(rows.y, 1, -1) * scores.mean
    losses = margins <= 0 if predictor == "point" else norm.cdf(-margins / scores.deviation)
    risk, n = pd.Series(losses, rows.index).groupby(rows.who).mean().mean(), len(held_out)
    assert (found.n, found.empirical_risk) == (n, pytest.approx(risk))
    nats = math.log(20) + (predictor == "gibbs") * (found.kl + math.log(6 * math.sqrt(n)))
    divergence = rel_entr(risk, found.bound) + rel_entr(1 - risk, 1 - found.bound)
    assert n * divergence == pytest.approx(nats)
    assert found.recheck(table)
    table.loc[~table.who.isin(seen), "x0"] *= -9
    changed = certify(table, target="y", group="who", predictor=predictor)
    assert changed.prior.to_dict() == found.prior.to_dict()


def test_a_group_that_is_too_fine_or_missing_or_too_few_is_refused(rng):
    table = measures(rng).assign(visit=np.arange(300) % 150)
    for options, cause in (
        ({"group": "visit"}, "`group` who"),
        ({"group": "y"}, "names the target"),
        ({"group": "who", "prior_fraction": 0.9}, "The 30 groups split"),
    ):
        with pytest.raises(InputError, match=cause):
            certify(table, target="y", **options)
    table["who"] = table.who.where(table.index > 0)
    with pytest.raises(InputError, match="Row 1, column 'who' is missing"):
        certify(table, target="y", group="who")
    assert certify(table, target="y", group="who", missing="impute").rows == 299


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", None])
def test_a_time_series_is_refused_but_a_log_of_independent_rows_is_not(rng, form):
    days = pd.date_range("2020-01-01", periods=400).strftime(form) if form else range(400)
    table = coin_tosses(rng, 400, 2).assign(day=days)
    assert certify(table, target="y").n == 300
    table["y"] = rng.normal(size=400).cumsum()
    with pytest.raises(InputError, match=r"order of 'day'.*time series"):
        certify(table, target="y")
    assert certify(table, target="y", independent="all").n == 300


@pytest.mark.parametrize("inputs", [1, 3, 4])
def test_a_series_is_refused_without_a_date(rng, inputs):
    walks = pd.DataFrame(rng.normal(size=(1000, inputs + 1)).cumsum(axis=0)).add_prefix("x")
    for table, options in (
        (walks, {}),
        (walks.assign(step=range(1000)), {"ignore": "step"}),
        (coin_tosses(rng, 1000, inputs).assign(x0=walks.x0), {}),
    ):
        with pytest.raises(InputError, match=r"like the next.*`group`"):
            certify(table, target="x0", **options)


@pytest.mark.parametrize("inputs", [1, 3])
@pytest.mark.parametrize("order", [["who"], ["y", "who"]])
def test_long_runs_are_refused_even_within_a_sorted_class(rng, inputs, order):
    table = measures(rng, 10, 200, noise=0.3).sort_values(order)
    with pytest.raises(InputError, match=r"like the next.*`group`"):
        certify(table.iloc[:, :inputs], table.y)


@pytest.mark.parametrize("order", ["y", "x0", "kind", "site", "kind x0", "y kind x1", "site y"])
@pytest.mark.parametrize("binary", [True, False])
def test_a_table_that_is_merely_sorted_counts_every_row(rng, order, binary):
    kind, site = rng.integers(5, size=(2, 1000))
    trait = rng.normal(size=1000) + kind + site
    table = pd.DataFrame(rng.normal(trait[:, None], 0.2, (1000, 2))).add_prefix("x")
    table = table.assign(kind=kind, site=site, y=trait > 4 if binary else trait)
    table = table.sort_values(order.split()).replace({"site": dict(enumerate("dbeac"))})
    assert certify(table, predictor="point").n == 750
    if order == "site":
        assert certify(table.set_index("site").rename_axis("town"), predictor="point").n == 750


@pytest.mark.parametrize("inputs", [1, 2])
def test_near_copies_are_refused_in_few_inputs(rng, inputs):
    table = measures(rng, 50, 40, noise=1e-4)
    with pytest.raises(InputError, match="near copies"):
        certify(table.iloc[:, :inputs], table.y)


def test_a_dose_that_is_measured_near_its_settings_is_an_input(rng):
    dose = rng.integers(12, size=1000) + rng.normal(0, 0.01, 1000)
    assert certify(dose[:, None], dose + rng.normal(0, 2, 1000)).n == 750


def test_near_copies_are_found_however_far_down_they_stand(rng):
    table = coin_tosses(rng, 25_000, 4)
    again = table.assign(**{name: rng.normal(table[name], 1e-3) for name in table.columns[:4]})
    with pytest.raises(InputError, match="near copies"):
        certify(pd.concat([table, again], ignore_index=True))


def test_a_frames_index_may_show_subjects_or_time(rng):
    table = measures(rng, noise=1).rename(columns={"who": "patient"})
    indexed = table.set_index("patient")
    for data in (
        (indexed,),
        (table.assign(visit=range(300)).set_index(["visit", "patient"]),),
        (indexed.drop(columns="y").to_numpy(), indexed.y),
        (indexed.rename_axis(None),),
    ):
        with pytest.raises(InputError, match=r"frame's index.*reset_index.*`group`"):
            certify(*data)
    assert certify(indexed.reset_index(), group="patient").n == 23
    days = pd.date_range("2020-01-01", periods=400, name="when")
    with pytest.raises(InputError, match="order of 'when'"):
        certify(coin_tosses(rng, 400, 2).assign(y=rng.normal(size=400).cumsum()).set_index(days))
    assert certify(pd.concat([coin_tosses(rng, 100, 2) for _ in range(4)])).n == 300
