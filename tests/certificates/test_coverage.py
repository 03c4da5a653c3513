"""A prediction comes with the bound only if the bound is about its rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from riskbounds import certify
from riskbounds.certificates import Certificate


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def easy(rng, rows=1000):
    x = rng.normal(size=rows)
    return pd.DataFrame({"x": x, "y": x > 0})


def is_covered(certificate, rows, cause=""):
    found = certificate.predictions(rows)
    assert (found.bound is None) == ("No bound is given" in found.headline())
    if found.bound is None:
        assert "certified bound" not in found.headline()
        assert cause in found.notes[0]
    return found.bound == certificate.bayes_bound


@pytest.mark.parametrize(
    ("value", "gap"), [("yes", None), (1, None), (1, "unknown"), ("code {}", None)]
)
def test_a_gap_in_an_unused_column_counts_as_it_did_in_certifying(rng, value, gap):
    def table():
        cells = [value.format(n) if isinstance(value, str) else value for n in range(1000)]
        return easy(rng).assign(checked=pd.Series(cells, dtype=object).where(is_whole, gap))

    is_whole = rng.random(1000) < 0.7
    options = {"target": "y", "missing": "drop", "predictor": "point"}
    certificate, new = certify(table(), **options), table()
    assert is_covered(certificate, new[is_whole])
    for rows in (new, new[~is_whole], new[is_whole].drop(columns="checked")):
        assert not is_covered(certificate, rows, "complete rows, and some lack 'checked'")
    assert is_covered(certify(table(), ignore="checked", **options), new)
    assert is_covered(certify(table()[is_whole], **options), new.drop(columns="checked"))


def test_a_bound_for_groups_stands_only_beside_an_error_that_counts_each_once(rng):
    def table():
        sizes = np.where(rng.random(1000) < 0.05, 100, 1)
        rows = easy(rng, sizes.sum()).assign(patient=np.repeat(np.arange(1000), sizes))
        return rows.assign(y=rows.y ^ (np.repeat(sizes, sizes) > 1))

    certificate = certify(table(), target="y", group="patient", prior_fraction=0.5)
    new = table()
    wrong = certificate.predictions(new).prediction != new.y
    assert not is_covered(certificate, new, f"is {wrong.groupby(new.patient).mean().mean():.4g},")
    assert not is_covered(certificate, new.drop(columns="y"), "some have more rows")
    assert not is_covered(certificate, new.drop(columns="patient"), "not all rows name one")
    assert is_covered(certificate, new.drop_duplicates("patient"))


def test_rows_beyond_the_span_of_a_rising_input_are_not_covered(rng):
    table = easy(rng).assign(depth=np.sort(rng.random(1000)))
    certificate = Certificate.from_dict(certify(table, target="y").to_dict())
    assert is_covered(certificate, table)
    for depth in (np.nextafter(table.depth.max(), 2), -0.1):
        rows = pd.DataFrame({"x": [1, 1], "depth": [0.5, depth]})
        assert not is_covered(certificate, rows, "beyond the certified span of 'depth'")
    silent = replace(certificate, context=replace(certificate.context, spans=None))
    assert not is_covered(silent, table, "certify again")
    assert certificate.recheck(table)
    assert silent.recheck(table)
    widened = replace(silent, context=replace(silent.context, spans=((0.0, 9.0),)))
    assert widened.recheck(table).differences == ("spans",)


def test_rows_that_show_another_distribution_are_not_covered(rng):
    certificate, new = certify(easy(rng), predictor="point"), easy(rng, 5000)
    assert is_covered(certificate, new)
    assert not is_covered(certificate, new.assign(y=~new.y), "exceeds the bound")
    new.loc[1000:, "x"] *= 100
    assert not is_covered(certificate, new, "standard deviations")


def test_rows_without_a_target_are_not_covered_if_such_rows_were_dropped(rng):
    table, new = easy(rng).astype({"y": float}), easy(rng)
    hard = table.assign(y=table.y.mask(table.index % 9 == 0))
    for missing in ("drop", "impute"):
        certificate = certify(hard, target="y", missing=missing)
        assert is_covered(certificate, new.astype({"y": float}))
        assert not is_covered(certificate, new.drop(columns="y"), "whose target is known")
    gappy = certify(table.assign(x=table.x.mask(table.index % 9 == 0)), target="y", missing="drop")
    assert is_covered(gappy, new.drop(columns="y"))


@pytest.mark.parametrize("step", [1, -1])
def test_an_input_has_a_span_if_it_falls_or_has_gaps_too(rng, step):
    depth = np.where(np.arange(1000) % 40 == 7, np.nan, np.arange(1000) ** 0.5)[::step]
    certificate = certify(easy(rng).assign(depth=depth), target="y", missing="impute")
    assert certificate.context.spans == ((0, 999**0.5),)
    assert not is_covered(certificate, pd.DataFrame({"x": [1], "depth": [32]}), "span")
