"""The search on real worker processes, bound to the loopback address."""

import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import fuzzyfca as ff
from fuzzyfca.search import distributed

TABLE = np.random.default_rng(0).random((150, 44)) < 0.5


def start_local_cluster(**options):
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=50,
        **options,
    )


@pytest.fixture(name="client", scope="module")
def connect_client():
    ff.concept_lattice(np.eye(2)).to_frame()  # compile once, not in every worker
    with start_local_cluster() as cluster, Client(cluster, set_as_default=False) as connected:
        connected.run(setattr, distributed, "REMOTE_TASK_FACTOR", 1)
        yield connected


def call_when_busy(client, action):
    """Call `action` on a new thread once a few tasks of the next search have run."""

    def count_tasks():
        return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)

    def wait_and_call(initial_count):
        deadline = time.monotonic() + 60
        while count_tasks() < initial_count + 6 and time.monotonic() < deadline:
            time.sleep(0.01)
        action()

    thread = threading.Thread(target=wait_and_call, args=[count_tasks()])
    thread.start()
    return thread


def assert_lattices_equal(actual, expected):
    np.testing.assert_equal(actual.supports, expected.supports)
    np.testing.assert_equal(tuple(actual.intents()), tuple(expected.intents()))


@pytest.mark.parametrize("min_support", [0, 1, 4, 1000])
def test_dask_count_matches_threads(client, min_support):
    for table in (TABLE, TABLE.T):
        expected = ff.count_concepts(table, min_support=min_support)
        assert ff.count_concepts(table, min_support=min_support, executor=client) == expected


def test_dask_executor_keeps_its_worker_restriction(client):
    def count_tasks():
        return client.run(lambda dask_worker: dask_worker.state.executed_count)

    before = count_tasks()
    allowed, excluded = before
    executor = client.get_executor(workers=[allowed])
    assert ff.count_concepts(TABLE, executor=executor) == ff.count_concepts(TABLE)
    after = count_tasks()
    assert after[allowed] > before[allowed]
    assert after[excluded] == before[excluded]


def test_thread_pool_executor_counts_and_streams():
    with ThreadPoolExecutor(2) as pool:
        assert ff.count_concepts(TABLE, executor=pool) == ff.count_concepts(TABLE)
        streamed = [c.intent for c in ff.iter_concepts(TABLE[:30], executor=pool)]
    assert streamed == [c.intent for c in ff.concept_lattice(TABLE[:30])]


def test_process_pool_counts_and_writes(tmp_path):
    expected = ff.concept_lattice(TABLE[:60])
    with ProcessPoolExecutor(2) as pool:
        assert ff.count_concepts(TABLE, executor=pool, n_jobs=2) == ff.count_concepts(TABLE)
        ff.write(ff.iter_concepts(TABLE[:60], executor=pool), tmp_path / "out.parquet")
    assert_lattices_equal(ff.read_lattice(tmp_path / "out.parquet"), expected)


@pytest.mark.parametrize("get_executor", [lambda client: client, Client.get_executor])
def test_search_times_out_without_workers(monkeypatch, get_executor):
    monkeypatch.setattr(distributed, "NO_WORKERS_TIMEOUT", 0.3)
    monkeypatch.setattr(distributed, "REMOTE_TASK_FACTOR", 1)
    # In-process workers have no nanny to restart them.
    with (
        start_local_cluster(processes=False, protocol="tcp://") as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        killer = call_when_busy(connected, lambda: cluster.scale(0))
        watchdog = threading.Timer(60, connected.close)
        watchdog.start()
        try:
            with pytest.raises(ff.ClusterError, match="has had no worker"):
                ff.count_concepts(
                    1 - np.eye(40), executor=get_executor(connected), max_concepts=None
                )
        finally:
            watchdog.cancel()
            killer.join()


def test_scheduler_flag_writes_dataset_in_local_order(client, run, tmp_path):
    ff.write(ff.Context(TABLE), tmp_path / "table.cxt")
    directory, address = tmp_path / "out.parquet", client.scheduler.address
    command = "concepts", tmp_path / "table.cxt", "--scheduler", address, "-o", directory
    assert run(*command)[0] == 0
    expected = ff.concept_lattice(TABLE)
    assert len(list(directory.iterdir())) > 3
    assert_lattices_equal(ff.read_lattice(directory), expected)
    assert np.array_equal(
        pd.read_parquet(directory, columns=["support"]).support, expected.supports
    )
    assert "never replaces" in run(*command)[2]
    assert run("count", tmp_path / "table.cxt", "--scheduler", address)[1] == f"{len(expected)}\n"


def test_search_recovers_from_killed_worker(client, tmp_path):
    table = 1 - np.eye(22)
    worker_pid = min(client.run(os.getpid).values())
    killer = call_when_busy(client, lambda: os.kill(worker_pid, signal.SIGKILL))
    ff.write(ff.iter_concepts(table, executor=client), tmp_path / "out.parquet")
    killer.join()
    assert worker_pid not in client.run(os.getpid, on_error="ignore").values()
    assert_lattices_equal(ff.read_lattice(tmp_path / "out.parquet"), ff.concept_lattice(table))


def test_closed_client_leaves_no_dataset(client, tmp_path):
    with Client(client.scheduler.address, set_as_default=False) as closing_client:
        closer = call_when_busy(client, closing_client.close)
        with pytest.raises(ff.ClusterError):
            ff.write(
                ff.iter_concepts(1 - np.eye(40), executor=closing_client, max_concepts=None),
                tmp_path / "out.parquet",
            )
        closer.join()
    assert not (tmp_path / "out.parquet").exists()


def test_closing_client_raises_cluster_error_at_any_time(client):
    for delay in np.linspace(0.05, 0.15, 12):
        with Client(client.scheduler.address, set_as_default=False) as closing_client:
            closer = threading.Timer(delay, closing_client.close)
            closer.start()
            with pytest.raises(ff.ClusterError):
                ff.count_concepts(1 - np.eye(40), executor=closing_client, max_concepts=None)
            closer.join()
    with pytest.raises(ff.ClusterError):
        ff.count_concepts(TABLE, executor=closing_client)
