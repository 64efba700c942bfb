"""Exact search for the conjunctions of conditions with the highest sum of row weights."""

import math
import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyfca._kernels.subgroups.pool import MIN_VALUE, SIZE, Pool, merge_pools
from fuzzyfca._kernels.subgroups.tables import Buffers, EncodedTable, RowValues
from fuzzyfca._kernels.subgroups.traversal import NO_VALUE, Criteria, Workspace, search_features
from fuzzyfca._messages import Option
from fuzzyfca._utils.parallel import map_on_threads
from fuzzyfca._utils.progress import Progress
from fuzzyfca.encoding.bit_matrix import pack_bits
from fuzzyfca.errors import LimitError
from fuzzyfca.subgroups.conditions import count_rows

MAX_WORK = 2 * 10**12
"""Limit on the estimated work without pruning, in units of about a nanosecond."""
_TASK_WORK = 20_000_000
_KERNEL_DEPTH = 3

type Conjunction = tuple[int, ...]


class Screen(NamedTuple):
    """Approximate tests that keep conjunctions without evidence out of the result."""

    min_total_z: tuple[float, float, float]
    """Minimum z statistic against all rows, for 1, 2, and 3 or more conditions."""
    min_parent_z: tuple[float, float, float]
    """Minimum z statistic against the conjunction without any one of its conditions, likewise."""


def search_conjunctions(
    table: EncodedTable,
    weights: NDArray[np.float64],
    *,
    top_k: int,
    max_conditions: int,
    min_count: int = 1,
    screen: Screen | None = None,
    best_per_family: bool = False,
    n_jobs: int | None = 1,
    progress: bool = False,
) -> list[Conjunction]:
    """Find the `top_k` distinct extents with the highest sum of `weights`.

    Parameters
    ----------
    table : EncodedTable
        The conditions, encoded on the rows.
    weights : ndarray of shape (n_rows,)
        Residuals or gradients, of either sign.
    top_k, max_conditions, min_count : int
        Maximum number of results, and each one's maximum length and minimum number of rows.
    screen : Screen, optional
        Tests that a conjunction must pass.
    best_per_family : bool, default=False
        Keep only the best of the conjunctions that differ only in their last three thresholds.
    n_jobs : int or None, default=1
        Number of threads. The result does not depend on it.
    progress : bool, default=False
        Show a progress bar.

    Returns
    -------
    list of tuple of int
        A shortest conjunction of condition numbers for each extent, the best first. The empty
        extent and the extent of all rows are excluded.

    Raises
    ------
    LimitError
        If the estimated work exceeds `MAX_WORK`.
    """
    max_conditions = min(max_conditions, len(table.extents) - 1)
    if not max_conditions:
        return []
    search = _Search(table, weights, top_k, max_conditions, min_count, screen, best_per_family)
    with Progress("Searching subgroups", enabled=progress) as bar:
        search.run_tasks(n_jobs, bar)
    conjunctions = search.pool.conjunctions[: search.pool.state[SIZE]].tolist()
    return [tuple(filter(None, conjunction)) for conjunction in conjunctions]


def compute_extent(table: EncodedTable, conjunction: Conjunction) -> NDArray[np.int64]:
    """Return the rows that satisfy every condition of `conjunction`, as packed bits."""
    return np.bitwise_and.reduce(table.extents[[0, *conjunction]])


def unpack_extent(table: EncodedTable, extent: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Return packed rows as a Boolean mask of shape (n_rows,)."""
    n_rows = table.codes.shape[1]
    return np.unpackbits(extent.view(np.uint8), count=n_rows, bitorder="little").view(bool)


class _Task(NamedTuple):
    prefix: Conjunction
    rows: RowValues
    positive_rows: RowValues
    feature_pairs: NDArray[np.int64]


class _Search:
    """The kernel handles the last three conditions; longer conjunctions get a prefix here."""

    def __init__(
        self,
        table: EncodedTable,
        weights: NDArray[np.float64],
        top_k: int,
        max_conditions: int,
        min_count: int,
        screen: Screen | None,
        best_per_family: bool,
    ) -> None:
        self.table, self.max_conditions = table, max_conditions
        count_bits = len(weights).bit_length()
        # Integer weights make sums exact, so that ties do not depend on the order of summation.
        scale = 2.0 ** (61 - count_bits) / (np.abs(weights).sum() or 1)
        integers = np.rint(weights * scale).astype(np.int64)
        self.values = (integers << count_bits) + 1
        self.low, self.high = int(self.values.min()), int(self.values.max())
        is_high = self.values == self.high
        is_binary = bool((is_high | (self.values == self.low)).all())
        self.high_rows = pack_bits(is_high[None])[0] if is_binary else None
        low, high = float(self.low >> count_bits), float(self.high >> count_bits)
        min_total_z2, min_parent_z2 = np.square(screen or np.zeros((2, 3))).tolist()
        self.criteria = Criteria(
            count_bits=count_bits,
            min_count=max(1, min_count),
            total=int(self.values.sum()),
            is_screened=screen is not None,
            min_total_z2=tuple(min_total_z2),
            min_parent_z2=tuple(min_parent_z2),
            variance=(-low * high, low + high, -1.0)
            if is_binary
            else (float(integers.var()), 0.0, 0.0),
            is_best_per_family=best_per_family,
        )
        self._validate_work()
        self.feature_bounds = self._compute_feature_bounds()
        n_candidates = sum(math.comb(len(table.extents), n + 1) for n in range(max_conditions))
        self.pool = self._make_pool(min(top_k, n_candidates), 1 if screen else NO_VALUE + 1)
        self._local = threading.local()

    def run_tasks(self, n_jobs: int | None, bar: Progress) -> None:
        """Search short conjunctions first, so that their values prune the longer ones."""
        n_features = len(self.table.bin_counts)
        if self.max_conditions >= _KERNEL_DEPTH:
            first, second = np.triu_indices(n_features)
        else:  # feature 0 pads the conjunction
            second = np.arange(n_features if self.max_conditions == 2 else 1)
            first = np.zeros_like(second)
        pairs = np.column_stack([first, second])
        counts = np.diff(self.table.indptr)
        n_candidates = (
            counts[first] * counts[second] * (len(self.table.extents) - self.table.indptr[second])
        )
        work = np.cumsum(n_candidates) * self._estimate_candidate_work(self.max_conditions)
        boundaries = np.flatnonzero(np.diff(work // _TASK_WORK)) + 1
        chunks = np.split(pairs, boundaries)
        bar.total = len(chunks) if self.max_conditions <= _KERNEL_DEPTH else None
        n_done = 0
        for tasks in self._iter_task_lists(chunks):
            for pool in map_on_threads(self._run_task, tasks, n_jobs):
                merge_pools(self.pool, pool, self.table.extents)
                bar.set_completed(n_done := n_done + 1)

    def _estimate_candidate_work(self, length: int) -> float:
        """Return the work per conjunction: its test, and its popcount or part of a histogram."""
        table = self.table
        conditions_per_feature = len(table.extents) / len(table.bin_counts)
        work = (200 + len(self.values)) / conditions_per_feature ** min(length, _KERNEL_DEPTH)
        if self.high_rows is not None:
            work = min(work, 16 + len(self.high_rows) / 4)
        return 1 + work

    def _compute_feature_bounds(self) -> NDArray[np.int64]:
        """Return a bound on the value of any conjunction with a condition of each feature."""
        if self.high_rows is None or not self.low <= 0 <= self.high:
            return np.full(len(self.table.bin_counts), np.iinfo(np.int64).max)
        counts = count_rows(self.table.extents & self.high_rows)
        return np.maximum.reduceat(counts, self.table.indptr[:-1]) * self.high

    def _validate_work(self) -> None:
        n_conditions, work = len(self.table.extents) - 1, 0.0
        for length in range(2, self.max_conditions + 1):
            work += math.comb(n_conditions, length) * self._estimate_candidate_work(length)
            if work > MAX_WORK:
                raise LimitError(
                    t"{Option('max_conditions', self.max_conditions)} gives too many combinations "
                    t"of {n_conditions:,} conditions on {len(self.values):,} rows. Use "
                    t"{Option('max_conditions', length - 1)}, or fewer columns."
                )

    def _iter_task_lists(self, chunks: list[NDArray[np.int64]]) -> Iterator[list[_Task]]:
        rows = self._restrict_rows(self.table.extents[0])
        tasks = [_Task((), *rows, chunk) for chunk in chunks]
        yield tasks[:1]
        yield tasks[1:]
        yield from self._iter_refinements((), chunks)

    def _iter_refinements(
        self, parent: Conjunction, chunks: list[NDArray[np.int64]]
    ) -> Iterator[list[_Task]]:
        if len(parent) + _KERNEL_DEPTH >= self.max_conditions:
            return
        table, parent_extent = self.table, compute_extent(self.table, parent)
        for condition in range(max(parent, default=0) + 1, len(table.extents) - _KERNEL_DEPTH):
            prefix, extent = (*parent, condition), parent_extent & table.extents[condition]
            rows, positive_rows = self._restrict_rows(extent)
            if (
                np.array_equal(extent, parent_extent)
                or np.count_nonzero(rows.values) < self.criteria.min_count
                or positive_rows.values.sum() < self.pool.state[MIN_VALUE]
            ):
                continue
            feature = np.searchsorted(table.indptr, condition + 1, side="right") - 1
            remaining = [
                chunk[chunk[:, 0] >= feature] for chunk in chunks if chunk[-1, 0] >= feature
            ]
            yield [_Task(prefix, rows, positive_rows, chunk) for chunk in remaining]
            yield from self._iter_refinements(prefix, remaining)

    def _restrict_rows(self, extent: NDArray[np.int64]) -> tuple[RowValues, RowValues]:
        values = self.values * unpack_extent(self.table, extent)
        masks = (
            np.empty((2, 0), np.int64)
            if self.high_rows is None
            else np.stack([extent, self.high_rows])
        )
        return (
            RowValues(values, masks, self.low, self.high),
            RowValues(np.maximum(values, 0), masks, max(self.low, 0), max(self.high, 0)),
        )

    def _run_task(self, task: _Task) -> Pool:
        if not hasattr(self._local, "workspace"):
            self._local.workspace = self._make_workspace()
        workspace = self._local.workspace
        workspace.conjunction[:] = 0
        workspace.conjunction[-_KERNEL_DEPTH - len(task.prefix) : -_KERNEL_DEPTH] = task.prefix
        # A stale minimum is only lower, so it prunes less but never changes the result.
        pool = self._make_pool(len(self.pool.values), self.pool.state[MIN_VALUE])
        bounds = self.feature_bounds[task.feature_pairs].min(axis=1)
        search_features(
            self.table,
            task.rows,
            task.positive_rows,
            self.values,
            self.criteria,
            task.feature_pairs[bounds >= pool.state[MIN_VALUE]],
            workspace,
            pool,
        )
        return pool

    def _make_pool(self, capacity: int, min_value: int) -> Pool:
        width = max(self.max_conditions, _KERNEL_DEPTH + 1)
        return Pool(
            np.empty(capacity, np.int64),
            np.empty((capacity, width), np.int64),
            np.array([0, min_value]),
        )

    def _make_workspace(self) -> Workspace:
        table = self.table
        side, n_conditions = int(table.bin_counts.max()) + 1, int(np.diff(table.indptr).max())

        def make_buffers(depth: int) -> Buffers:
            return Buffers(
                histogram=np.empty(depth * side * side, np.int64),
                cube=np.empty(depth * side * n_conditions, np.int64),
                plane=np.empty(side * n_conditions, np.int64),
                words=np.empty((2, table.extents.shape[1]), np.int64),
            )

        n_families = (int(table.families.max()) + 1) ** 3 * self.criteria.is_best_per_family
        return Workspace(
            buffers=make_buffers(side),
            parent_buffers=make_buffers(2),
            pairs=np.empty((4, n_conditions, n_conditions), np.int64),
            line=np.empty(len(table.extents), np.int64),
            maxima=np.empty(len(table.extents), np.int64),
            best=np.full((n_families, 4), NO_VALUE),
            conjunction=np.zeros(self.pool.conjunctions.shape[1], np.int64),
        )
