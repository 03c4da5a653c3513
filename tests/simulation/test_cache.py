import numpy as np
import pytest

import riskbounds
from riskbounds import InputError
from riskbounds.simulation import cache
from riskbounds.simulation.replicates import Study


@pytest.fixture
def runs(monkeypatch):
    """The chunks that are really computed."""
    computed, run = [], Study.run

    def counted(study, chunk):
        computed.append(chunk)
        return run(study, chunk)

    monkeypatch.setattr(Study, "run", counted)
    return computed


def check(folder, **options):
    defaults = {"n": 20, "dim": 2, "replicates": 75, "jobs": 1}
    return riskbounds.check("logistic", cache=folder, **defaults | options)


def test_an_interrupted_run_resumes(tmp_path, runs, monkeypatch):
    counted = Study.run

    def interrupted(study, chunk):
        if len(runs) == 2:
            raise KeyboardInterrupt
        return counted(study, chunk)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Study, "run", interrupted)
        check(tmp_path)
    resumed = check(tmp_path)
    assert [chunk.replicates.start for chunk in runs] == [0, 25, 50]
    assert resumed.to_dict() == check(None).to_dict()


def test_more_replicates_and_sizes_add_to_what_is_there(tmp_path, runs):
    check(tmp_path, replicates=25)
    check(tmp_path, replicates=50, n=[10, 20])
    assert [(c.n, c.replicates.start) for c in runs] == [(20, 0), (10, 0), (10, 25), (20, 25)]


@pytest.mark.parametrize("change", [{"seed": 1}, {"eta": 0.5}, {"smoothing": 0.02}])
def test_another_setting_is_never_reused(tmp_path, runs, change):
    check(tmp_path, replicates=2)
    check(tmp_path, replicates=2, **change)
    assert len(runs) == 2


def test_another_version_is_never_reused(tmp_path, runs, monkeypatch):
    check(tmp_path, replicates=2)
    monkeypatch.setattr(cache, "VERSION", "99.0")
    check(tmp_path, replicates=2)
    assert len(runs) == 2


def test_an_edited_file_is_never_reused(tmp_path, runs):
    rng, file = np.random.default_rng(0), tmp_path / "rows.csv"
    rows = np.column_stack([rng.normal(size=(40, 2)), np.arange(40) % 2])
    for label, computed in ((0, 1), (0, 1), (1, 2)):
        rows[0, 2] = label
        np.savetxt(file, rows, delimiter=",")
        check(tmp_path / "cache", replicates=2, data=file)
        assert len(runs) == computed


@pytest.mark.parametrize("kept", [0, 40, 150])
def test_a_damaged_chunk_is_computed_again(tmp_path, runs, kept):
    first = check(tmp_path, replicates=3)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:kept])
    assert check(tmp_path, replicates=3).to_dict() == first.to_dict()
    assert len(runs) == 2


def test_a_file_in_place_of_the_folder_is_refused_at_once(tmp_path, runs):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(InputError, match="cache"):
        check(tmp_path / "taken")
    assert not runs
