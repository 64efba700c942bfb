"""One search for a problem's concepts: the orientation of the matrix, and the boundary concept."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from fuzzyfca._kernels.front_coding import filter_by_weight
from fuzzyfca._utils.csr import make_single_set
from fuzzyfca.search.problem import SearchProblem
from fuzzyfca.search.scheduler import KeyedResults, SortKey, run_on_threads
from fuzzyfca.search.store import ConceptStore, make_block
from fuzzyfca.search.workspace import TASK_WORK_BUDGET, SearchRange, SearchTree, TaskResult

_FIRST_KEY, _LAST_KEY = (-1,), (1,)
_MAX_POST_FILTERED = 1 << 15  # concepts; about two milliseconds
_MIN_POST_FILTER_ASPECT_RATIO = 4  # below it, transposing saves less than filtering costs


class Search:
    """The search for the concepts of `problem`, with the top concept first.

    The kernel is fastest with the shorter side as its columns, so a wide matrix is transposed, and
    its blocks then hold extents instead of intents. A transposed search cannot prune by support.
    With `min_support`, the matrix is therefore transposed only if `allow_post_filter` is set and
    few concepts can be infrequent; those are filtered afterwards.

    The tree omits the concept with no kernel rows. That *boundary concept* is the bottom or, in a
    transposed search, the top; `add_boundary_concept` supplies it.
    """

    def __init__(
        self, problem: SearchProblem, *, store_intents: bool, allow_post_filter: bool = True
    ):
        self.problem, self.store_intents = problem, store_intents
        matrix, weights = problem.encoding.matrix, problem.encoding.weights
        is_wide = 0 < matrix.n_rows < matrix.n_columns
        needs_pruning = is_wide and problem.min_weight > weights.min()
        post_filters = needs_pruning and allow_post_filter and _is_post_filter_cheap(problem)
        self.is_transposed = is_wide and (post_filters or not needs_pruning)
        self._has_empty_bottom = not matrix.full_rows.any()
        # The root of a transposed tree is the bottom concept, which is infrequent if it is empty.
        self._drops_root = self.is_transposed and self._has_empty_bottom and problem.min_weight > 0
        if self.is_transposed:
            # Without the columns that every row has, the top is always the omitted concept.
            matrix = matrix.transposed.take_rows(np.flatnonzero(~matrix.transposed.full_rows))
            weights = np.ones(matrix.n_rows, np.int64)
            self.tree = SearchTree(matrix, weights, 1, store_intents or post_filters)
        else:
            self.tree = SearchTree(matrix, weights, problem.min_weight, store_intents)

    def __reduce__(self) -> tuple[object, ...]:
        # A worker receives the context, which is smaller than the encoding, and encodes it again.
        problem = replace(self.problem, repaired=None, stored_changes=None, _cache=None)  # type: ignore[arg-type]
        return partial(Search, store_intents=self.store_intents), (problem,)

    @property
    def count_correction(self) -> int:
        """The number of concepts of the problem minus the number of nodes of the tree."""
        return (
            sum(result.n_concepts for _, result in self.add_boundary_concept([])) - self._drops_root
        )

    def run_task(
        self, search_range: SearchRange, work_budget: int = TASK_WORK_BUDGET
    ) -> TaskResult:
        """Search a prefix of `search_range`, and return its concepts that reach `min_support`."""
        with self.tree.acquire_workspace() as workspace:
            n_concepts, block, remaining_range = workspace.run_task(search_range, work_budget)
        if self.is_transposed and block is not None:
            block = filter_by_weight(block, self.problem.encoding.weights, self.problem.min_weight)
            n_concepts = len(block.records)
        elif self._drops_root and len(search_range) == 1:
            n_concepts -= 1
        return TaskResult(n_concepts, block if self.store_intents else None, remaining_range)

    def add_boundary_concept(self, results: Iterable[tuple[SortKey, TaskResult]]) -> KeyedResults:
        """Yield the tree's lazy `results`, preceded by the top or followed by the bottom."""
        encoding = self.problem.encoding
        if self.is_transposed:
            yield _FIRST_KEY, _make_full_set_result(encoding.n_rows, int(encoding.weights.sum()))
        if not self.tree.is_empty:
            yield from results
        if not self.is_transposed and self._has_empty_bottom and not self.problem.min_weight:
            yield _LAST_KEY, _make_full_set_result(encoding.n_columns, 0)


def _make_full_set_result(size: int, weight: int) -> TaskResult:
    return TaskResult(1, make_block(make_single_set(np.arange(size)), weight), None)


def _is_post_filter_cheap(problem: SearchProblem) -> bool:
    """Whether the matrix is very wide, its top is frequent, and few row subsets are infrequent."""
    encoding, min_weight = problem.encoding, problem.min_weight
    max_size = (min_weight - 1) // max(1, int(encoding.weights.min()))
    sizes = range(min(max_size, _MAX_POST_FILTERED.bit_length()) + 1)
    return (
        encoding.n_columns >= _MIN_POST_FILTER_ASPECT_RATIO * encoding.n_rows
        and min_weight <= int(encoding.weights.sum())
        and sum(math.comb(encoding.n_rows, size) for size in sizes) <= _MAX_POST_FILTERED
    )


def search_first_concepts(problem: SearchProblem, max_count: int) -> tuple[ConceptStore, bool]:
    """Search until the count exceeds `max_count`. Return the concepts, and whether that is all."""
    search = Search(problem, store_intents=True)
    blocks = []
    n_concepts = 0
    for _, result in search.add_boundary_concept(run_on_threads(search.run_task, 1)):
        blocks.append(result.block)
        if (n_concepts := n_concepts + result.n_concepts) > max_count:
            break
    return ConceptStore(problem, search.is_transposed, blocks), n_concepts <= max_count
