"""Rows are drawn from a finite population, so that a posterior's true risk is an exact sum."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, ndtr

from riskbounds import certify
from riskbounds.certificates import maurer_bound
from riskbounds.certificates.fit_options import FitOptions
from riskbounds.certificates.posterior import Sample, minimise_bound
from riskbounds.certificates.splitting import split_draws

DELTA = 0.05


def draws(count, *, rows, dim, binary, noise):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(1000, dim))
    targets = inputs[:, 0] + noise * rng.normal(size=1000)
    targets = np.sign(targets) if binary else targets
    for _ in range(count):
        chosen = rng.integers(1000, size=rows)
        yield (inputs[chosen], targets[chosen]), (inputs, targets)


def true_risk(certificate, inputs, targets):
    scores = certificate.predictions(inputs)
    if certificate.loss == "zero-one":
        return ndtr(-targets * scores.mean / scores.deviation).mean()
    if certificate.loss == "miss":
        errors = np.array([scores.mean - targets, targets - scores.mean])
        return ndtr((errors - certificate.tolerance) / scores.deviation).sum(axis=0).mean()
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    chances = expit(targets * (scores.mean + nodes[:, None] * scores.deviation))
    return np.average(-np.log(0.99 * chances + 0.01), axis=0, weights=weights).mean()


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (200, {"loss": "zero-one"}),
        (100, {"loss": "miss"}),
        (60, {"loss": "log"}),
        (40, {"model": "sparse-gp", "inducing": 6}),
    ],
)
def test_fitted_posteriors_violate_their_bounds_within_delta(count, options):
    outcomes = []
    binary = options.get("loss") != "miss"
    for data, population in draws(count, rows=120, dim=3, binary=binary, noise=0.4):
        found = certify(*data, delta=DELTA, **options)
        outcomes.append((true_risk(found, *population), found.bound, found.empirical_risk))
    truth, bound, empirical = np.transpose(outcomes)
    assert np.mean(truth > bound) <= DELTA
    assert np.mean(truth > empirical) > 0.25


def test_overfitted_posteriors_are_saved_by_their_kl():
    outcomes = []
    for data, population in draws(150, rows=80, dim=50, binary=True, noise=3):
        found = certify(*data, delta=DELTA)
        _, rows = split_draws(80, FitOptions.of(**found.setting))
        prior, widest = found.prior, max(found.prior.deviations)
        # Counting each row ten times makes the search all but ignore the KL.
        sample = Sample(prior.features(data[0][rows]), data[1][rows], prior.loss, shares=10)
        fit = minimise_bound(sample, prior.candidate(widest), 1)
        overfitted = replace(found, posterior=fit.weights, prior_deviation=widest)
        derived = overfitted.recheck(*data)
        without_kl = maurer_bound(derived.empirical_risk, 0, found.n, delta=DELTA, candidates=3)
        outcomes.append((true_risk(overfitted, *population), derived.bound, without_kl))
    truth, bound, without_kl = np.transpose(outcomes)
    assert np.mean(truth > bound) <= DELTA
    assert np.mean(truth > without_kl) > 0.5
    assert np.median(bound) < 0.9
