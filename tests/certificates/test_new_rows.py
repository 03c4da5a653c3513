"""A row's prediction is the same alone, in a batch and in any spelling, or it is refused."""

import contextlib
import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import norm

from riskbounds import InputError, certify
from riskbounds.certificates.fit_options import FitOptions
from riskbounds.certificates.splitting import split_draws

NAMES = ["grade", "price", "weight", "share", "smoker"]
GRADES = ["average", "NA", "new york", "Max"]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, rows, delimiter=","):
    with open(path, "w", newline="", encoding="utf-8") as file:  # noqa: PTH123
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def number(value, mark, grouped, digits):
    text = f"{value:{',' * grouped}.{digits}f}"
    return text.translate(str.maketrans(".,", ",.")) if mark == "," else text


def spelled(row, *, mark=".", grouped=False, truth=("False", "True"), unit=" kg", case=str):
    grade, price, weight, share, smoker = row
    return [
        case(grade),
        number(price, mark, grouped, 0),
        number(weight, mark, grouped, 1) + unit,
        number(share, mark, grouped, 3),
        truth[smoker],
    ]


def population(size):
    rng = np.random.default_rng(0)
    columns = [
        rng.choice(GRADES, size).tolist(),
        rng.integers(500, 3000, size).tolist(),
        rng.normal(70, 10, size).round(1).tolist(),
        rng.uniform(0, 3, size).round(3).tolist(),
        rng.integers(2, size=size).tolist(),
    ]
    rows = list(zip(*columns, strict=True))
    noise = rng.normal(size=size)
    return rows, [len(g) + p / 500 + w / 9 + s + k for g, p, w, s, k in rows] + noise


ROWS, TARGETS = population(120)


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """One for each way to write the same table."""
    path, made = tmp_path_factory.mktemp("certified") / "table", []
    for mark, grouped, missing in [(".", False, None), (",", True, "impute"), (",", False, None)]:
        rows = [
            [*spelled(row, mark=mark, grouped=grouped), number(target, mark, False, 2)]
            for row, target in zip(ROWS, TARGETS, strict=True)
        ]
        write(path, [[*NAMES, "y"], *rows], ";")
        made.append(certify(path, categorical="grade", missing=missing))
    return made


def by_the_definition(certificate, row):
    """The score from the saved numbers, with no reader in between."""
    grade, price, weight, share, smoker = row
    codes, scaling = certificate.prior.coding.columns, certificate.prior.features.scaling
    coded = [level == grade.lower() for level in codes[0].levels]
    coded += [price, weight, share, not smoker, smoker]
    score = np.append((coded - scaling.centre) / scaling.unit, 1) @ certificate.posterior.mean
    return float(certificate.prior.target_scaling.restore(score))


@settings(max_examples=250)
@given(data=st.data())
def test_a_prediction_depends_on_its_row_alone(certificates, tmp_path_factory, data):
    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    certificate = pick(*certificates)
    rows = data.draw(st.lists(st.sampled_from(ROWS), min_size=1, max_size=5))
    style = {
        "mark": pick(".", ","),
        "grouped": pick(False, True),
        "truth": pick(("False", "True"), ("0", "1"), ("no", "YES")),
        "unit": pick(" kg", "KG", ""),
        "case": pick(str, str.upper),
    }
    cells, named = [spelled(row, **style) for row in rows], pick(True, False)
    order = data.draw(st.permutations(range(5))) if named else range(5)
    table = [[row[place] for place in order] for row in [NAMES] * named + cells]
    form, source = pick(*",;\t|", "titled", "xlsx", "frame"), tmp_path_factory.getbasetemp() / "new"
    if form == "frame":
        source = pd.DataFrame(table[named:], columns=table[0] if named else None)
    elif form == "xlsx":
        book = openpyxl.Workbook()
        for row in table:
            book.active.append(row)
        book.save(source)
    else:
        titles = [["New cases"], []] * (form == "titled")
        write(source, titles + table, ";" if titles else form)
    expected = [by_the_definition(certificate, row) for row in rows]
    is_as_certified = style["mark"] == certificate.notations[1].decimal and not style["grouped"]
    with contextlib.nullcontext() if is_as_certified else contextlib.suppress(InputError):
        assert certificate.predictions(source).mean.tolist() == pytest.approx(expected)


def weights(unit, factor=1):
    values = np.random.default_rng(0).normal(70, 10, 200).round(1)
    rows = [
        [f"{value * factor:.1f}{unit}", place % 7, value > 70] for place, value in enumerate(values)
    ]
    return [["w", "age", "y"], *rows]


@pytest.mark.parametrize("missing", [None, "impute"])
@pytest.mark.parametrize(
    ("old", "new"), [(" kg", " lb"), (" €", " $"), ("%", ""), ("", "%"), ("", " lb")]
)
def test_another_unit_is_refused(old, new, missing):
    certificate = certify(write("old", weights(old)), missing=missing)
    for rows in (weights(new, 2.2), weights(new, 2.2)[:2]):
        with pytest.raises(InputError, match=r"Row 2, column 'w' holds .* the certified column"):
            certificate.predict(write("new", rows))


def test_another_unit_below_the_header_is_refused():
    head, *rows = weights("")
    certificate = certify(write("old", [head, ["kg", "years", ""], *rows]))
    assert len(certificate.predictions("old").rows) == 200
    with pytest.raises(InputError, match="is in 'lb', but the certified one was in 'kg'"):
        certificate.predict(write("new", [head, ["lb", "years", ""], *rows]))


def test_a_lone_row_with_a_unit_is_not_imputed():
    head, *rows = weights(" kg")
    certificate = certify(write("old", [head, *rows]), missing="impute")
    alone = [certificate.predictions(write("new", [head, row])).mean[0] for row in rows[:5]]
    assert alone == pytest.approx(certificate.predictions("old").mean[:5])


def test_unseen_labels_are_counted_and_truth_values_are_not_among_them(make_table):
    table = make_table().assign(tall=lambda rows: rows.height > 170)
    certificate = certify(table, target="outcome", ignore="height")
    found = certificate.predictions(table.assign(tall=table.tall * 1))
    assert (found.notes, found.mean.tolist()) == ((), certificate.predictions(table).mean.tolist())
    table.loc[:6, "site"] = "east"
    with pytest.warns(UserWarning, match=r"unseen label in 'site': 7 \('east'\)"):
        certificate.predict(table)


def test_thousands_are_read_by_the_saved_mark():
    prices = np.random.default_rng(0).uniform(500, 3000, 100).round(2)
    rows = [[number(price, ",", True, 2), int(price > 1500)] for price in prices]
    certificate = certify(write("old", [["price", "y"], *rows], ";"))
    for cell, value in (("2.500", 2500), ("1,5", 1.5), ("2500.25", 2500.25)):
        for head in ([["price"]], []):
            found = certificate.predictions(write("new", [*head, [cell]], "\t"))
            assert found.mean == certificate.predictions([[value]]).mean
    assert certificate.predictions([[2.125]]).mean == certificate.predictions([["2,125"]]).mean
    with pytest.raises(InputError, match=r"'2\.500'.*`decimal`"):
        certificate.predict(write("new", [["price"], ["2.500"], ["1.25"]]))


def test_libsvm_rows_and_matrices_stand_for_each_other(tmp_path):
    inputs = np.random.default_rng(0).normal(size=(80, 4)).round(2) * [1, 0, 1, 1]
    labels = (inputs.sum(axis=1) > 0) * 1

    def libsvm(rows, first=1):
        entries = [[f"{i}:{x}" for i, x in enumerate(row, first) if x] for row in rows]
        return write("rows.svm", [[y, *row] for y, row in zip(labels, entries, strict=True)], " ")

    new = inputs * [0, 1, 1, 1]
    for certificate in (certify(inputs, labels), certify(libsvm(inputs))):
        expected = certificate.predictions(new).mean
        assert np.array_equal(certificate.predictions(libsvm(new)).mean, expected)
        with pytest.raises(InputError, match="have feature 0"):
            certificate.predict(libsvm(inputs, first=0))


def test_a_row_number_is_not_taken_for_the_first_input():
    inputs = np.random.default_rng(0).normal(size=(80, 2))
    certificate = certify(inputs, inputs[:, 0] > 0)
    for names in (["a", "b"], None):
        pd.DataFrame(inputs, columns=names).to_csv("new")
        assert np.array_equal(certificate.predict("new"), certificate.predict(inputs))
    with pytest.raises(InputError, match="no value of it"):
        certificate.predict(np.column_stack([np.arange(80), inputs]))


def test_predictions_are_saved_in_full():
    offsets = np.random.default_rng(0).uniform(0, 9000, 100)
    found = certify(offsets, 1.7e12 + offsets, tolerance=30).predictions(offsets)
    found.save("p.csv")
    assert abs(pd.read_csv("p.csv").prediction - 1.7e12 - offsets).max() < 30
    assert repr(found.prediction[0].item()) in repr(found)


@pytest.mark.parametrize("predictor", ["gibbs", "point"])
def test_the_log_loss_comes_with_the_certified_predictor(make_table, predictor):
    table = make_table()
    found = certify(table, loss="log", predictor=predictor).predictions(table)
    grid = np.linspace(-8, 8, 2001)[:, None]
    chances = np.average(expit(found.mean + grid * found.deviation), 0, norm.pdf(grid[:, 0]))
    assert found.probability == pytest.approx(chances, abs=1e-9)
    chances = np.where(table.outcome == "Yes", chances, 1 - chances)
    assert found.error == pytest.approx(-np.log(0.99 * chances + 0.01).mean())

    table = make_table(binary=False)
    certificate = certify(table, loss="log", predictor=predictor)
    found, unit = certificate.predictions(table), certificate.prior.target_scaling.unit
    noise = certificate.prior.loss.noise * unit
    assert found.density_deviation == pytest.approx(np.hypot(noise, found.deviation))
    densities = unit * norm.pdf(table.outcome, found.mean, found.density_deviation)
    assert found.error == pytest.approx(-np.log(0.99 * densities + 0.01).mean())


def test_the_error_is_that_of_the_rows_with_a_target(make_table):
    table, new = make_table(), make_table(50, seed=1)
    for options, truth in (
        ({}, new.outcome),
        ({"target": "site", "positive": "west"}, new.site.where(new.site == "west", "not west")),
    ):
        certificate = certify(table, **options)
        found = certificate.predictions(new)
        assert (found.labelled, found.error) == (50, np.mean(found.prediction != truth))
    certificate = certify(table, target="height", tolerance=5)
    new.loc[:9, "height"] = np.nan
    found = certificate.predictions(new)
    assert (found.labelled, found.error) == (40, np.mean(abs(found.mean - new.height)[10:] > 5))
    assert certificate.predictions(new.drop(columns="height")).error is None


def test_a_target_in_another_unit_is_left_out_of_the_error():
    certificate = certify(write("old", weights(" kg")), target="w")
    found = certificate.predictions(write("new", weights(" lb", 2.2)))
    assert (len(found.rows), found.error) == (200, None)
    assert "The target is left out" in found.notes[0]


def test_no_bound_is_given_for_rows_that_it_does_not_cover(make_table):
    new = make_table(seed=1).assign(dose=None)
    assert certify(make_table()).predictions(new, missing="impute").bound is None
    certificate = certify(make_table(), missing="impute")
    assert certificate.predictions(new).bound == certificate.bayes_bound


def test_dates_as_labels_must_be_written_as_certified(make_table):
    days = {"north": "2024-01-05", "south": "2024-05-01", "west": "2024-03-09"}
    table = make_table().replace({"site": days})
    certificate = certify(table)
    typed = table.assign(site=pd.to_datetime(table.site))
    assert np.array_equal(certificate.predictions(typed).mean, certificate.predictions(table).mean)
    assert "unseen" in certificate.predictions(table.assign(site="2025-01-01")).notes[-1]
    for spelling in ("05/01/2024", "5 Jan 2024", 45296):
        with pytest.raises(InputError, match="written as when certified"):
            certificate.predict(table.assign(site=spelling))


def test_a_unit_that_nothing_names_still_draws_warnings(make_table):
    certificate, new = certify(make_table(800), predictor="point"), make_table(seed=1)
    assert certificate.predictions(new).notes == ()
    excess, far = certificate.predictions(new.assign(height=new.height / 2.54)).notes
    assert "exceeds the bound" in excess
    assert "'height' lie over 5 standard deviations" in far


def test_numbered_columns_are_matched_by_their_numbers():
    inputs = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 2)))
    for certified in (inputs, inputs[[1, 0]], inputs.to_numpy()):
        certificate = certify(certified, inputs[0] > 0)
        for new in (inputs, inputs[[1, 0]]):
            assert np.mean(certificate.predict(new) == (inputs[0] > 0)) > 0.9


@pytest.mark.parametrize(
    ("usual", "rare"), [(["0", "1"], "TRUE"), (["no", "yes"], "1"), (["1.5", "2.5"], "<1")]
)
def test_the_certified_table_is_predicted_as_it_was_certified(usual, rare):
    cells = np.random.default_rng(0).choice(usual, 200).astype(object)
    labels = cells == usual[1]
    _, held_out = split_draws(200, FitOptions.of(**certify(cells, labels).setting))
    cells[held_out[:2]], labels[held_out[:2]] = rare, False
    certificate = certify(cells, labels, missing="impute", predictor="point")
    errors = certificate.predictions(cells).prediction[held_out] != labels[held_out]
    assert errors.mean() == pytest.approx(certificate.empirical_risk)
    assert certificate.recheck(cells, labels)


def test_text_that_counted_as_missing_does_not_admit_another_unit():
    rows = weights(" mW")
    rows[5][0] = "<40 mW"
    certificate = certify(write("old", rows), missing="impute")
    assert len(certificate.predictions("old").rows) == 200
    for cell in ("200 hp", "60 MW"):
        with pytest.raises(InputError, match="was in 'mW'"):
            certificate.predict(write("new", [["w", "age"], [cell, 1]]))


def test_a_short_header_shifts_no_column():
    certificate = certify(write("old", weights("")))
    with pytest.raises(InputError, match="one cell more"):
        certificate.predict(write("new", [["w", "age"], [80, 5, 1], [60, 2, 0]]))
    counted = write("new", [["w", "age"], [1, 80, 5], [2, 60, 2]])
    assert certificate.predict(counted).tolist() == [True, False]


def test_a_saved_decimal_comma_does_not_turn_a_programs_points_into_thousands(tmp_path):
    rows = [[number(500 + 25 * place, ",", True, 2), place % 7, place] for place in range(99)]
    certificate = certify(write("old", [["price", "age", "y"], *rows], ";"))
    (tmp_path / "new").write_text(
        "@relation r\n@attribute price real\n@attribute age real\n@data\n2.501,3"
    )
    with pytest.warns(UserWarning, match="beyond the certified span"):
        assert certificate.predict("new") == certificate.predict([[2.501, 3]])
    with pytest.raises(InputError, match="`decimal`"):
        certificate.predict(write("new", [["price", "age"], [2.501, 3]]))
