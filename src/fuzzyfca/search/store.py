"""Concepts in bulk: front-coded as the search wrote them, and decoded one batch at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fuzzyfca._kernels.front_coding import CONCEPT_RECORD, Block, expand_sets, find_set
from fuzzyfca._utils.chunking import iter_row_slices
from fuzzyfca._utils.csr import CsrSets, compute_offsets, make_single_set
from fuzzyfca._utils.parallel import map_on_threads
from fuzzyfca.core.degrees import FuzzySets
from fuzzyfca.search.problem import SearchProblem

BATCH_SIZE = 1 << 16
_BATCH_ENTRIES = 1 << 22
_MIN_PARALLEL_CONCEPTS = 1 << 10


def make_block(sets: CsrSets, weights: np.ndarray | int) -> Block:
    """Return a block that holds each set in full, with no shared prefix."""
    records = np.zeros(sets.n_sets, CONCEPT_RECORD)
    records["end"], records["weight"] = sets.indptr[1:], weights
    return Block(records, sets.indices)


@dataclass(eq=False)
class ConceptBatch:
    """Concepts as sets of the encoding's columns or, if `is_transposed`, of its rows."""

    problem: SearchProblem
    is_transposed: bool
    stored_sets: CsrSets
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def supports(self) -> np.ndarray:
        """The support of each concept, in objects."""
        return self.problem.compute_supports(self.weights)

    @cached_property
    def columns(self) -> CsrSets:
        """The intents, as columns of the encoding."""
        sets = self.stored_sets
        return (
            self.problem.encoding.matrix.find_common_columns(sets) if self.is_transposed else sets
        )

    def compute_rows(self) -> CsrSets:
        """Return the extents, as rows of the encoding."""
        sets = self.stored_sets
        return sets if self.is_transposed else self.problem.encoding.matrix.find_common_rows(sets)

    def decode_intents(self) -> FuzzySets:
        """Return the intents, as fuzzy sets of attributes."""
        if self.problem.intents_need_rows:
            return self.problem.derive_intents(self.compute_rows())
        return self.problem.encoding.columns.decode_sets(self.columns)

    def decode_extents(self) -> FuzzySets:
        """Return the extents, as fuzzy sets of objects."""
        rows = self.compute_rows()
        extents = self.problem.encoding.rows.decode_sets(rows, is_sorted=not self.is_transposed)
        if self.problem.extents_need_columns:
            return self.problem.compute_graded_extents(extents, self.columns)
        return extents

    def slice_concepts(self, start: int, stop: int) -> ConceptBatch:
        """Return a view of the concepts in `range(start, stop)`."""
        indptr = self.stored_sets.indptr[start : stop + 1]
        sets = CsrSets(indptr - indptr[0], self.stored_sets.indices[indptr[0] : indptr[-1]])
        return replace(self, stored_sets=sets, weights=self.weights[start:stop])

    def iter_chunks(self) -> Iterator[ConceptBatch]:
        """Yield slices whose extents have about `_BATCH_ENTRIES` entries at most."""
        encoding = self.problem.encoding
        min_row_weight = encoding.weights.min(initial=encoding.denominator)
        offsets = compute_offsets(np.minimum(self.weights // min_row_weight, encoding.n_rows) + 1)
        start = 0
        while start < len(self):
            stop = min(len(self), int(np.searchsorted(offsets, offsets[start] + _BATCH_ENTRIES)))
            yield self.slice_concepts(start, stop)
            start = stop


class ConceptStore:
    """Indexed concepts in front-coded blocks, whose sets are those of a `ConceptBatch`.

    `n_jobs` is the thread count of `map_batches`.
    """

    def __init__(
        self,
        problem: SearchProblem,
        is_transposed: bool,
        blocks: Iterable[Block],
        n_jobs: int | None = None,
    ):
        self.problem, self.is_transposed, self.n_jobs = problem, is_transposed, n_jobs
        self.blocks = [block for block in blocks if len(block.records)]
        self._offsets = np.cumsum([0, *(len(block.records) for block in self.blocks)])

    def __len__(self) -> int:
        return int(self._offsets[-1])

    @cached_property
    def weights(self) -> np.ndarray:
        """The total row weight of each extent, read-only."""
        weights = _concatenate_weights(block.records["weight"] for block in self.blocks)
        weights.flags.writeable = False
        return weights

    def iter_batches(self, size: int = BATCH_SIZE) -> Iterator[ConceptBatch]:
        """Yield all concepts in order, `size` at a time, or fewer if the intents may be long."""
        for _, block, span in self._iter_spans(size):
            yield self._expand_block(block, np.arange(span.start, span.stop))

    def map_batches[Result](
        self, function: Callable[[int, ConceptBatch], Result], size: int
    ) -> Iterator[Result]:
        """Yield `function(first index, batch)` for the batches of `iter_batches`, on threads."""

        def process_span(item: tuple[int, Block, slice]) -> Result:
            start, block, span = item
            return function(start, self._expand_block(block, np.arange(span.start, span.stop)))

        n_jobs = self.n_jobs if len(self) >= _MIN_PARALLEL_CONCEPTS else 1
        return map_on_threads(process_span, self._iter_spans(size), n_jobs)

    def take_concepts(self, indices: np.ndarray) -> ConceptBatch:
        """Return the concepts at `indices`, in that order."""
        unique, inverse = np.unique(indices, return_inverse=True)
        bounds = np.searchsorted(unique, self._offsets)
        batches = [
            self._expand_block(self.blocks[k], unique[bounds[k] : bounds[k + 1]] - self._offsets[k])
            for k in np.flatnonzero(np.diff(bounds))
        ]
        sets = CsrSets.concatenate_sets([batch.stored_sets for batch in batches])
        if not np.array_equal(unique, indices):
            sets = sets.take_sets(inverse)
        weights = _concatenate_weights(batch.weights for batch in batches)[inverse]
        return ConceptBatch(self.problem, self.is_transposed, sets, weights)

    def find_closure(self, extent: np.ndarray) -> int | None:
        """Return the index of the smallest concept above `extent`, or None if it is not stored."""
        encoding = self.problem.encoding
        rows = make_single_set(encoding.rows.find_covering_pairs(extent))
        closure = encoding.matrix.find_common_columns(rows)
        if self.is_transposed:
            closure = encoding.matrix.find_common_rows(closure)
        target_mask = np.zeros(encoding.n_rows if self.is_transposed else encoding.n_columns, bool)
        target_mask[closure.indices] = True
        for block, offset in zip(self.blocks, self._offsets[:-1], strict=True):
            if (index := find_set(block, target_mask, len(closure.indices))) >= 0:
                return int(offset + index)
        return None

    def _iter_spans(self, size: int) -> Iterator[tuple[int, Block, slice]]:
        """Yield each batch's first index, its block, and its span in that block."""
        encoding = self.problem.encoding
        width = min(encoding.n_columns, 16 * encoding.matrix.n_nonzero // max(1, encoding.n_rows))
        size = min(size, 2 * _BATCH_ENTRIES // max(1, width))
        for block, offset in zip(self.blocks, self._offsets[:-1].tolist(), strict=True):
            for span in iter_row_slices(len(block.records), size):
                yield offset + span.start, block, span

    def _expand_block(self, block: Block, indices: np.ndarray) -> ConceptBatch:
        sets = expand_sets(block, indices.astype(np.int64, copy=False))
        return ConceptBatch(
            self.problem, self.is_transposed, sets, block.records["weight"][indices]
        )


def _concatenate_weights(parts: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty(0, np.int64), *parts])
