"""Thread pools, and the meaning of `n_jobs`."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from fuzzyfca._utils.validation import validate_count

MIN_PARALLEL_ROWS = 100_000
_MAX_TABLE_THREADS = 4  # more threads would contend for the GIL


def resolve_n_jobs(n_jobs: int | None) -> int:
    """Return the thread count. `None` and -1 select every core available to this process."""
    if n_jobs is None or n_jobs == -1:
        return os.process_cpu_count() or 1
    validate_count("n_jobs", n_jobs)
    return n_jobs


def choose_n_jobs(n_rows: int) -> int:
    """Return the thread count for a pass over a table, in functions that take no `n_jobs`."""
    return 1 if n_rows < MIN_PARALLEL_ROWS else min(_MAX_TABLE_THREADS, resolve_n_jobs(None))


def map_on_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> Iterator[Result]:
    """Yield `function(item)` in order, computed on threads. `function` should release the GIL.

    Few tasks run ahead of the consumer, which bounds memory and the delay after Ctrl-C.
    """
    items = list(items)
    n_threads = min(resolve_n_jobs(n_jobs), len(items))
    if n_threads <= 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(n_threads) as pool:
        yield from pool.map(function, items, buffersize=2 * n_threads)
