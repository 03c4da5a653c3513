import re

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import special, stats

from paper_checks.experiments import ctm_nips, ctm_posterior, ctm_synthetic, sparse_gp
from paper_checks.experiments._comparison import Comparison, verdict
from paper_checks.experiments._documents import halves, least_risk
from riskbounds.inference import fit_topics

ORDER = "2Bay ≤ 2Gib ≤ 2A in every row of every trial"


def run(experiment, options, *paths, exit_code=0):
    result = CliRunner().invoke(experiment.main, [*options.split(), *map(str, paths)])
    assert result.exit_code == exit_code, result.output or result.exception
    return " ".join(result.output.split())


def numbers_after(label, output):
    row = re.search(re.escape(label) + r"((?: [-\d.]+(?!\S)| ±| \(vacuous\))+)", output)[1]
    return [float(number) for number in re.findall(r"[-\d.]+", row)]


@pytest.fixture
def corpus(tmp_path):
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.full(20, 0.2), 3)
    counts = rng.multinomial(300, rng.dirichlet(np.full(3, 2), 30) @ topics)
    entries = [f"{row + 1} {word + 1} {counts[row, word]}" for row, word in np.argwhere(counts)]
    path = tmp_path / "docword.txt"
    path.write_text("\n".join(["30", "20", str(len(entries)), *entries]))
    return path


def test_table_1_and_figure_1(tmp_path):
    output = run(ctm_synthetic, "--topics 4 --trials 6 --steps 400 --plot", tmp_path / "f.png")
    assert "Of 18 fits, 18 converged, and 18 are the best" in output
    assert "2Bi is best under 2Gib holds" in output
    assert f"{ORDER} holds" in output
    paper, gibbs, _, bayes, _ = numbers_after("paper (Corollary 9)", output)
    assert 0 < bayes < gibbs < numbers_after("sharp", output)[0] < paper
    deterministic, descended = numbers_after("2Bi", output.partition("The objective reached")[2])
    assert deterministic == pytest.approx(descended, abs=0.1)
    assert (tmp_path / "f.png").read_bytes().startswith(b"\x89PNG")


def test_table_2_and_the_survey_with_a_cache_that_cannot_leak(corpus, tmp_path):
    options = "--topics 3 --length 300 --trials 2 --documents 3 --survey-trials 2 --passes 5"
    files = (tmp_path / "topics.npz", corpus)
    output = run(ctm_nips, f"{options} --cache", *files)
    assert numbers_after(ORDER, output.partition("Findings over 3 documents")[2]) == [3, 0, 0]
    assert "Of 18 fits, 18 converged" in output
    assert run(ctm_nips, f"{options} --cache", *files) == output
    assert "other options" in run(ctm_nips, f"{options} --seed 1 --cache", *files, exit_code=2)


def test_a_bad_corpus_is_refused(corpus):
    assert "0 documents have about 1300 words" in run(ctm_nips, "", corpus, exit_code=2)
    corpus.write_text("1\n2\n1\n1 3 1\n")
    assert "Line 4" in run(ctm_nips, "", corpus, exit_code=2)


def test_with_few_topics_2bi_predicts_like_the_posterior():
    output = run(ctm_posterior, "--topics 3 --documents 2 --steps 50")
    assert numbers_after("─ 2Bi", output)[0] == pytest.approx(0, abs=0.2)


def test_the_sampler_finds_the_posterior_from_a_wrong_guide():
    topics, counts = np.array([[0.8, 0.2], [0.3, 0.7]]), np.array([9, 1])
    grid = np.linspace(-8, 8, 1001)
    chances = np.column_stack([special.expit(grid), special.expit(-grid)]) @ topics
    density = stats.norm.pdf(grid) * np.prod(chances**counts, axis=1)
    guide = fit_topics(topics, counts[::-1], rng=0)
    found = ctm_posterior.posterior_prediction(guide, counts, np.random.default_rng(0))
    assert found == pytest.approx(density @ chances / density.sum(), abs=0.005)


def test_the_sparse_gp_table_is_the_same_from_npz_and_csv(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 6, 60)
    y = np.sin(2 * x) + 0.2 * rng.standard_normal(60)
    np.savez(tmp_path / "a.npz", x_train=x, y_train=y)
    np.savetxt(tmp_path / "a.csv", np.column_stack([x, y]), delimiter=",")
    options = "--inducing 5 --trials 3 --eta 4"
    output = run(sparse_gp, f"{options} --plot", tmp_path / "bands.svg", tmp_path / "a.npz")
    assert output == run(sparse_gp, options, tmp_path / "a.csv")
    assert "Of 9 fits, 9 converged, and 9 are the best" in output
    assert f"{ORDER} holds" in output
    assert "inducing points" in (tmp_path / "bands.svg").read_text()


def test_a_bad_picture_path_is_refused_before_the_work():
    assert "must end in .png" in run(ctm_synthetic, "--plot figure.bmp", exit_code=2)


def test_findings_can_fail():
    published = np.array(list(ctm_nips.TABLE_2.values()))[:, :, 0]
    trials = published + np.random.default_rng(0).normal(0, 0.1, (10, 3, 3))
    assert set(Comparison(trials, 30, 30).findings().values()) == {"holds"}
    assert set(Comparison(-trials, 30, 30).findings().values()) == {"fails"}


@pytest.mark.parametrize("shift", np.linspace(-1.5, 1.5, 7))
def test_a_verdict_is_a_t_test(shift):
    lead = shift + np.random.default_rng(0).standard_normal(8)
    low, high = stats.ttest_1samp(lead, 0).confidence_interval()
    assert verdict(lead) == ("holds" if low > 0 else "fails" if high < 0 else "tied")


def test_halves_keep_every_word():
    document = np.array([5, 0, 3, 1])
    training, test = halves(document, np.random.default_rng(0))
    assert (training.sum(), test.sum()) == (4, 5)
    assert np.array_equal(training + test, document)
    assert test.min() >= 0


def test_the_least_risk_inside_and_outside_the_topics_hull():
    topics = np.array([[0.8, 0.2], [0.3, 0.7]])
    assert least_risk(topics, np.array([0.6, 0.4])) == pytest.approx(stats.entropy([0.6, 0.4]))
    assert least_risk(topics, np.array([1.0, 0.0])) == pytest.approx(-np.log(0.8))
