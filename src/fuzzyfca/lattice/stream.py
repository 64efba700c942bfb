"""Concepts in search order, in bounded memory."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
lazy from concurrent.futures import Executor

lazy import pandas as pd
lazy from distributed import Client

from fuzzyfca.encoding.methods import Method
from fuzzyfca.lattice.concept import Concept, decode_concepts
from fuzzyfca.search.distributed import iter_task_results
from fuzzyfca.search.driver import Search
from fuzzyfca.search.options import SearchOptions
from fuzzyfca.search.problem import SearchProblem
from fuzzyfca.search.store import ConceptBatch, ConceptStore
from fuzzyfca.search.workspace import SearchRange, TaskResult

type SearchExecutor = Executor | Client
type PartitionFunction[Value] = Callable[[SearchProblem, Iterator[ConceptBatch]], Value]


class ConceptStream(Iterator[Concept]):
    """The result of `iter_concepts`: iterate over it once, or pass it to `fuzzyfca.write`.

    Parameters
    ----------
    problem, options, iteration_limit : SearchProblem, SearchOptions, int or None
        Internal. Call `iter_concepts` to create a stream.

    Attributes
    ----------
    count : int
        The number of concepts found so far.
    """

    def __init__(self, problem: SearchProblem, options: SearchOptions, iteration_limit: int | None):
        self._problem, self._options = problem, options
        self.count = 0
        # A progress bar would stay among the caller's own output for as long as the caller loops.
        iteration_options = replace(options, max_concepts=iteration_limit, progress=False)
        self._concepts = decode_concepts(self._iter_batches(iteration_options), itertools.count())

    @property
    def method(self) -> Method:
        """The method that defines the concepts."""
        return self._problem.method

    @property
    def executor(self) -> SearchExecutor | None:
        """The executor that runs the search, or None for this process's threads."""
        return self._options.executor

    @property
    def changes(self) -> pd.DataFrame:
        """The cells that the repair changed."""
        return self._problem.changes

    @property
    def is_complete(self) -> bool:
        """False if `min_support` or `top_k` drops any concept."""
        return self._problem.is_complete

    def __next__(self) -> Concept:
        return next(self._concepts)

    def _iter_batches(self, options: SearchOptions | None = None) -> Iterator[ConceptBatch]:
        """Restart the search, and yield its concepts in order."""
        search = Search(self._problem, store_intents=True)
        self.count = 0
        for _, result in (options or self._options).run_search(search, ordered=True):
            self.count += result.n_concepts
            yield from _split_result(search, result)

    def _map_partitions[Value](self, function: PartitionFunction[Value]) -> list[Value]:
        """Restart the search, and return `function(problem, batches)` for each partition, in order.

        A partition holds consecutive concepts. `function` runs where they were found, so only its
        value is transferred. It must be picklable, consume all batches, and tolerate a retry.
        """
        search = Search(self._problem, store_intents=True)
        local_keys = {key for key, _ in search.add_boundary_concept([])}
        values = {}
        self.count = 0
        for key, result in self._options.run_search(search, task=partial(_run_partition, function)):
            if self.executor is None or key in local_keys:
                result = _reduce_results(function, search, [result])
            values[key] = result.block
            self.count += result.n_concepts
        return [values[key] for key in sorted(values)]


def _run_partition(function: PartitionFunction, search: Search, start: SearchRange) -> TaskResult:
    """Run one task on a worker."""
    return _reduce_results(function, search, iter_task_results(search, start))


def _reduce_results(
    function: PartitionFunction, search: Search, results: Iterable[TaskResult]
) -> TaskResult:
    """Merge consecutive results into one, whose `block` is the value of `function`."""
    n_concepts, remaining_range = 0, None

    def iter_batches() -> Iterator[ConceptBatch]:
        nonlocal n_concepts, remaining_range
        for result in results:
            n_concepts += result.n_concepts
            remaining_range = result.remaining_range
            yield from _split_result(search, result)

    value = function(search.problem, iter_batches())
    return TaskResult(n_concepts, value, remaining_range)


def _split_result(search: Search, result: TaskResult) -> Iterator[ConceptBatch]:
    return ConceptStore(search.problem, search.is_transposed, [result.block]).iter_batches()
