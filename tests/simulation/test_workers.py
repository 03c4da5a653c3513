import os
import socket
import threading

import pytest
from distributed import Client, LocalCluster

import riskbounds
from riskbounds import InputError, RiskboundsError
from riskbounds.simulation import cluster as dask_cluster
from riskbounds.simulation.cache import Cache
from riskbounds.simulation.workers import Workers

OPTIONS = {"n": [20, 50], "replicates": 150, "dim": 2}


@pytest.fixture(scope="module")
def alone():
    return riskbounds.check("logistic", jobs=1, **OPTIONS).to_dict()


def local_cluster(**options):
    return LocalCluster(host="127.0.0.1", dashboard_address=None, threads_per_worker=1, **options)


def test_processes_give_the_same_numbers(alone):
    assert riskbounds.check("logistic", jobs=2, **OPTIONS).to_dict() == alone


@pytest.mark.parametrize(
    "options",
    [
        {"posterior": "boosted", "replicates": 4},
        {"family": "diagonal", "claims": ["gap=risk - empirical <= sqrt(KL/n)"]},
        {"data": ([[1, 2], [0, 3], [2, 1], [3, 3]], [0, 1, 1, 0]), "bounds": ["mine=dim/n"]},
    ],
)
def test_every_kind_of_study_travels_to_another_process(options):
    options = {"n": [10, 20], "dim": 2, "replicates": 2} | options
    here, there = (riskbounds.check("logistic", jobs=jobs, **options) for jobs in (1, 2))
    assert here.to_dict() == there.to_dict()


def test_a_cluster_that_loses_a_worker_gives_the_same_numbers(alone, tmp_path, monkeypatch):
    with local_cluster(n_workers=2) as cluster, Client(cluster, set_as_default=False) as client:
        write, killed = Cache.write, threading.Event()
        victim = cluster.workers[0]

        def kill_after_first(cache, chunk, outcomes):
            write(cache, chunk, outcomes)
            if not killed.is_set():
                assert any(client.processing().values()), "the work ended too soon"
                victim.process.process._process.kill()
                killed.set()

        monkeypatch.setattr(Cache, "write", kill_after_first)
        address = cluster.scheduler_address
        report = riskbounds.check("logistic", scheduler=address, cache=tmp_path, **OPTIONS)
    assert killed.is_set()
    assert report.to_dict() == alone


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(dask_cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            riskbounds.check("logistic", n=10, scheduler=address)


def test_an_address_of_another_kind_is_named():
    with pytest.raises(InputError, match="no Dask scheduler answers"):
        riskbounds.check("logistic", n=10, scheduler="nonsense://nowhere")


def test_a_scheduler_without_workers_is_named(monkeypatch):
    monkeypatch.setattr(dask_cluster, "_CONNECT_SECONDS", 2)
    with local_cluster(n_workers=0) as cluster, pytest.raises(InputError, match="no workers"):
        riskbounds.check("logistic", n=10, scheduler=cluster.scheduler_address)


def test_a_cluster_that_loses_its_only_worker_says_so(monkeypatch, caplog):
    monkeypatch.setattr(dask_cluster, "_REPLACEMENT_SECONDS", 0.2)
    monkeypatch.setattr(dask_cluster, "_POLL_SECONDS", 0.1)
    with (
        local_cluster(n_workers=1, processes=False, protocol="tcp") as cluster,
        Workers.opened(scheduler=cluster.scheduler_address) as pool,
    ):
        assert pool.map(lambda pair: pair * 2, [(len, "a"), ()], "") == [(len, "a") * 2, ()]
        cluster.sync(cluster.workers[0].close)
        with pytest.raises(RiskboundsError, match="lost all its workers"):
            pool.map(abs, [-1], "")
    assert "no workers left" in caplog.text


def test_a_killed_worker_is_named():
    with pytest.raises(RiskboundsError, match="worker process was killed"):
        Workers(jobs=2).map(os._exit, [1, 1], "")
