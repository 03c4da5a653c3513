import shutil

import numpy as np
import pytest

import riskbounds
from riskbounds import InputError
from riskbounds.simulation import cache
from riskbounds.simulation.replicates import Study
from riskbounds.simulation.workers import Workers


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


DAMAGE = {
    "emptied": lambda content: b"",
    "cut short": lambda content: content[:150],
    "zeroed": lambda content: content[:1024].ljust(len(content), b"\0"),
    "one bit": lambda content: content[:500] + bytes([content[500] ^ 1]) + content[501:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_chunk_is_computed_again(tmp_path, damage):
    def doubled(task):
        computed.append(task)
        return np.full(500, 2.0 * task)

    computed, pool = [], Workers(cache=cache.Cache(tmp_path))
    pool.map(doubled, [1], "", key="k")
    (file,) = tmp_path.iterdir()
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    for _ in range(2):
        np.testing.assert_array_equal(pool.map(doubled, [1], "", key="k"), np.full((1, 500), 2))
    assert computed == [1, 1]


def test_one_chunk_cannot_pass_for_another(tmp_path):
    store = cache.Cache(tmp_path)
    store.write("a", np.ones(3))
    shutil.copy(tmp_path / "a.npy", tmp_path / "b.npy")
    assert (store.read("a").sum(), store.read("b")) == (3, None)


@pytest.mark.parametrize("blocked", [False, True])
def test_a_run_goes_on_without_its_folder(tmp_path, caplog, blocked):
    def deleting(task):
        if task == 1:
            shutil.rmtree(folder)
            if blocked:
                folder.touch()
        return np.array(task)

    folder = tmp_path / "cache"
    assert Workers(cache=cache.Cache(folder)).map(deleting, range(4), "", key=0) == [0, 1, 2, 3]
    assert (len(caplog.records), len(list(tmp_path.glob("*/*")))) == ((1, 0) if blocked else (0, 3))


def test_a_file_in_place_of_the_folder_is_refused_at_once(tmp_path, runs):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(InputError, match="cache"):
        check(tmp_path / "taken")
    assert not runs
