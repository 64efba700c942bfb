"""A binary matrix, with the representations that the kernels take."""

from functools import cached_property

import numpy as np

from fuzzyfca._kernels.bit_rows import BitRows, pack_rows, transpose_blocks, unpack_rows
from fuzzyfca._kernels.derivation import Projection, derive_sets
from fuzzyfca._utils.csr import (
    CsrSets,
    compute_offsets,
    concatenate_ranges,
    gather_rows,
    make_kernel_sets,
)

_DENSE_COLUMN_RATIO = 8
"""A transposed column stores its zero words too if at least 1 in this many is nonzero."""
_MIN_PROJECTION_WORK = 1 << 22  # sets × words per row


def pack_bits(bits: np.ndarray) -> np.ndarray:
    """Pack a Boolean matrix into rows of int64 words: column c is bit c % 64 of word c // 64."""
    n_rows, n_columns = bits.shape
    packed = np.zeros((n_rows, -(-n_columns // 64) * 8), np.uint8)
    packed[:, : -(-n_columns // 8)] = np.packbits(bits, axis=1, bitorder="little")
    return packed.view(np.int64)


class BitMatrix:
    """A binary matrix, built from words or from ascending column lists, and converted lazily."""

    def __init__(self, source: BitRows | CsrSets, n_columns: int):
        self._source = source
        self.n_rows, self.n_columns = len(source.indptr) - 1, n_columns
        self.n_words = -(-n_columns // 64)

    @classmethod
    def from_packed(cls, packed: np.ndarray, n_columns: int) -> BitMatrix:
        """Wrap the output of `pack_bits`. A wide, sparse matrix drops its zero words."""
        n_rows, n_words = packed.shape
        word_indices: np.ndarray
        if n_words <= 2 or 2 * np.count_nonzero(packed) > packed.size:
            indptr, words = np.arange(n_rows + 1) * n_words, packed.ravel()
            word_indices = np.tile(np.arange(n_words, dtype=np.uint32), n_rows)
        else:
            rows, word_indices = np.nonzero(packed)
            indptr = compute_offsets(np.bincount(rows, minlength=n_rows))
            words = packed[rows, word_indices]
        return cls(BitRows(*make_kernel_sets(indptr, word_indices), words, n_columns), n_columns)

    @cached_property
    def rows(self) -> BitRows:
        """The rows as words."""
        source = self._source
        return source if isinstance(source, BitRows) else pack_rows(source, self.n_columns)

    def to_csr(self) -> CsrSets:
        """Return the columns of each row."""
        source = self._source
        return source if isinstance(source, CsrSets) else unpack_rows(source, self.n_nonzero)

    def to_packed(self) -> np.ndarray:
        """Return all words, as an int64 array of shape (n_rows, n_words)."""
        indptr, word_indices, words, _ = self.rows
        if len(words) == self.n_rows * self.n_words:
            return words.reshape(self.n_rows, self.n_words)
        packed = np.zeros((self.n_rows, self.n_words), np.int64)
        packed[np.repeat(np.arange(self.n_rows), np.diff(indptr)), word_indices] = words
        return packed

    @cached_property
    def n_nonzero(self) -> int:
        """The number of set bits."""
        if isinstance(self._source, CsrSets):
            return len(self._source.indices)
        return int(np.bitwise_count(self.rows.words.view(np.uint64)).sum())

    @cached_property
    def row_sizes(self) -> np.ndarray:
        """The number of set bits in each row."""
        indptr, _, words, _ = self.rows
        return np.diff(compute_offsets(np.bitwise_count(words.view(np.uint64)))[indptr])

    @cached_property
    def blocks(self) -> BitRows:
        """The columns of each block of 64 rows; see `transpose_blocks`."""
        return transpose_blocks(self.rows)

    @cached_property
    def transposed(self) -> BitMatrix:
        """The transpose, which is `blocks` regrouped by column."""
        block_indptr, columns, block_words, _ = self.blocks
        n_blocks = len(block_indptr) - 1
        # NumPy sorts integers of up to 16 bits by radix, which is several times faster.
        order = np.argsort(columns.astype(np.min_scalar_type(self.n_columns)), kind="stable")
        blocks = np.repeat(np.arange(n_blocks, dtype=np.uint32), np.diff(block_indptr))[order]
        counts = np.bincount(columns, minlength=self.n_columns)
        # The kernels index a dense column directly, and need a binary search in a sparse one.
        is_dense = counts * _DENSE_COLUMN_RATIO >= n_blocks
        sizes = np.where(is_dense, n_blocks, counts)
        indptr = compute_offsets(sizes)
        dense_targets = indptr[:-1].repeat(counts) + blocks
        sparse_targets = concatenate_ranges(indptr[:-1], counts)
        targets = np.where(is_dense.repeat(counts), dense_targets, sparse_targets)
        word_indices = np.arange(indptr[-1], dtype=np.uint32)
        word_indices -= indptr[:-1].astype(np.uint32).repeat(sizes)
        words = np.zeros(len(word_indices), np.int64)
        word_indices[targets], words[targets] = blocks, block_words[order]
        transposed = BitMatrix(BitRows(indptr, word_indices, words, self.n_rows), self.n_rows)
        transposed.transposed = self
        return transposed

    def take_rows(self, rows: np.ndarray) -> BitMatrix:
        """Return the submatrix of `rows`."""
        indptr, word_indices, words, width = self.rows
        indptr, entries = gather_rows(indptr, rows)
        return BitMatrix(BitRows(indptr, word_indices[entries], words[entries], width), width)

    @cached_property
    def full_rows(self) -> np.ndarray:
        """The mask of the rows that have every column."""
        if isinstance(self._source, CsrSets):
            return self._source.sizes == self.n_columns
        indptr, _, words, _ = self.rows
        is_full = np.diff(indptr) == self.n_words
        if self.n_words:  # the last word alone rules out nearly all rows
            full_last_word = np.uint64(2**64 - 1 >> (-self.n_columns % 64)).view(np.int64)
            is_full[is_full] = words[indptr[1:][is_full] - 1] == full_last_word
            other_words = words[indptr[:-1][is_full, None] + np.arange(self.n_words - 1)]
            is_full[is_full] = (other_words == -1).all(axis=1)
        return is_full

    def find_common_columns(self, row_sets: CsrSets) -> CsrSets:
        """For each set of rows, return the columns that all of them have."""
        return derive_sets(self.rows, row_sets, None)

    def find_common_rows(self, column_sets: CsrSets) -> CsrSets:
        """For each set of columns, return the rows that have all of them.

        Many sets are fastest if those with the same rarest column are consecutive.
        """
        return derive_sets(self.transposed.rows, column_sets, self._plan_projection(column_sets))

    def find_rarest_columns(self, column_sets: CsrSets) -> np.ndarray:
        """Return the column of each set that has the fewest rows, or -1 for an empty set."""
        keys = (self.transposed.row_sizes << 32 | np.arange(self.n_columns))[column_sets.indices]
        rarest, is_nonempty = np.full(column_sets.n_sets, -1), column_sets.sizes > 0
        starts = column_sets.indptr[:-1][is_nonempty]
        rarest[is_nonempty] = np.minimum.reduceat(keys, starts) & 0xFFFFFFFF
        return rarest

    def _plan_projection(self, column_sets: CsrSets) -> Projection | None:
        """Return the runs of sets that are cheaper to derive in a projection, if there are any."""
        columns = self.transposed
        if column_sets.n_sets * columns.n_words < _MIN_PROJECTION_WORK or not self.n_columns:
            return None
        supports, pivots = columns.row_sizes, self.find_rarest_columns(column_sets)
        starts = np.flatnonzero(np.diff(pivots, prepend=-2))
        runs, lengths = pivots[starts], np.diff(starts, append=len(pivots))
        # A projection reads each entry of its rows once, and leaves one word per 64 rows.
        savings = lengths * (np.diff(columns.rows.indptr)[runs] - supports[runs] // 32)
        is_projected = savings > supports[runs] * (self.n_nonzero / self.n_rows)
        if not is_projected.any():
            return None
        # No column of a set has fewer rows than the pivot, which bounds the projection's size.
        n_words = self.n_nonzero // 64 + self.n_columns + columns.n_words
        return Projection(
            np.where(is_projected, runs, -1).repeat(lengths),
            self.rows,
            np.empty(self.n_rows, np.uint32),
            np.zeros(self.n_columns, np.int64),
            np.empty(n_words, np.int64),
        )
