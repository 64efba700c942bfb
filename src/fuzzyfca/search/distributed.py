"""The search on other processes or machines: a Dask client or a `concurrent.futures` executor."""

import pickle
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue

lazy from distributed import Client, KilledWorker
lazy from distributed.cfexecutor import ClientExecutor

from fuzzyfca._utils.validation import make_missing_extra_error
from fuzzyfca.errors import ClusterError
from fuzzyfca.search.driver import Search
from fuzzyfca.search.scheduler import KeyedResults, SortKey, schedule_tasks
from fuzzyfca.search.workspace import FULL_RANGE, TASK_WORK_BUDGET, SearchRange, TaskResult

type AnyExecutor = Executor | Client
type Task = Callable[[Search, SearchRange], TaskResult]
"""What a worker runs on a range. It must be idempotent, because Dask retries lost tasks."""

REMOTE_TASK_FACTOR = 25
"""Size of a remote task in local tasks: about 0.5 s, which amortizes a scheduler's overhead."""
NO_WORKERS_TIMEOUT = 30
"""Seconds that a cluster may have no worker: enough for Dask to restart those that died."""
_SCHEDULER_TIMEOUT_SECONDS = 10


def _get_task_factor(search_range: SearchRange) -> int:
    """The first task is short, so that the other workers start soon."""
    return 1 if len(search_range) == 1 else REMOTE_TASK_FACTOR


def run_remote_task(search: Search, search_range: SearchRange) -> TaskResult:
    """The default `Task`, which sends back a count or one block of concepts."""
    return search.run_task(search_range, TASK_WORK_BUDGET * _get_task_factor(search_range))


def iter_task_results(search: Search, search_range: SearchRange) -> Iterator[TaskResult]:
    """Do the work of one remote task, and yield it block by block."""
    for _ in range(_get_task_factor(search_range)):
        yield (result := search.run_task(search_range))
        if result.remaining_range is None:
            return
        search_range = result.remaining_range


@contextmanager
def connect_client(address: str) -> Iterator[Client]:
    """Connect to the Dask scheduler at `address` for the duration of the block."""
    try:
        client = Client(address, timeout=_SCHEDULER_TIMEOUT_SECONDS, set_as_default=False)
    except ImportError:
        raise make_missing_extra_error("Running on a cluster", "Dask", "cluster") from None
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"No Dask scheduler answers at {address} ({error}). Check the address, and that "
            "`dask scheduler` is running there."
        ) from error
    with client:
        yield client


def run_on_executor(
    search: Search, executor: AnyExecutor, task: Task, n_workers: int, *, ordered: bool
) -> KeyedResults:
    """Search the whole tree. `n_workers` sizes the task queue; a Dask client reports its own."""
    # Dask is optional and slow to import, and no client exists unless it was imported.
    if "distributed" in sys.modules and isinstance(executor, Client | ClientExecutor):
        dask_executor = executor.get_executor() if isinstance(executor, Client) else executor
        yield from _run_on_dask(search, dask_executor, task, ordered)
        return
    submit: Callable = partial(executor.submit, task, search)  # type: ignore[call-arg]
    try:
        yield from schedule_tasks(submit, FULL_RANGE, max(2, n_workers), ordered=ordered)
    except BrokenExecutor as error:
        raise _make_lost_work_error(error) from error


def _run_on_dask(
    search: Search, executor: ClientExecutor, task: Task, ordered: bool
) -> KeyedResults:
    """Every wait has a timeout, because a closing client never completes its pending calls."""
    # Only the client reports lost workers, and `ClientExecutor` has no public accessor for it.
    client, options = executor._client, executor._kwargs | {"pure": False}

    def count_threads() -> int:
        return sum(client.nthreads(callback_timeout=_SCHEDULER_TIMEOUT_SECONDS).values())

    def wait_for_task(finished: SimpleQueue[SortKey]) -> SortKey:
        last_worker_time = time.monotonic()
        while client.status not in ("closing", "closed"):
            with suppress(Empty):
                return finished.get(timeout=0.2)
            with suppress(TimeoutError):  # a busy scheduler may answer the next poll
                if client.status == "running" and count_threads():
                    last_worker_time = time.monotonic()
                    continue
            if time.monotonic() - last_worker_time >= NO_WORKERS_TIMEOUT:
                # The scheduler keeps tasks queued indefinitely, in case a worker joins.
                raise TimeoutError(f"the cluster has had no worker for {NO_WORKERS_TIMEOUT} s")
        raise CancelledError("the client was closed")

    try:
        n_workers = max(2, count_threads())
        # Unlike scattered data, the result of a task survives the loss of every worker.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            remote_search = client.submit(pickle.loads, pickle.dumps(search), **options)
        submit = partial(client.get_executor(**options).submit, task, remote_search)
        yield from schedule_tasks(
            submit, FULL_RANGE, n_workers, ordered=ordered, wait=wait_for_task
        )
    except Exception as error:
        # A closed client raises exceptions of many unrelated types.
        is_lost = isinstance(error, KilledWorker | CancelledError | TimeoutError)
        if is_lost or client.status != "running":
            raise _make_lost_work_error(error) from error
        raise


def _make_lost_work_error(error: Exception) -> ClusterError:
    return ClusterError(
        f"The workers could not finish the search ({str(error) or 'their tasks were cancelled'}). "
        "Check their logs and their memory, and run it again."
    )
