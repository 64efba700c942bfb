"""Bit matrices, dense or sparse: conversions, and the intersection of rows."""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint32, uint64

from fuzzyfca._kernels.bits import count_trailing_zeros, make_low_mask, popcount
from fuzzyfca._kernels.jit import jit_inline, jit_kernel
from fuzzyfca._utils.csr import CsrSets


class BitRows(NamedTuple):
    """A bit matrix in CSR layout whose entries are words. Words that are 0 may be omitted.

    Attributes
    ----------
    indptr : int64 array of shape (n_rows + 1,)
        Row `r` has the entries `range(indptr[r], indptr[r + 1])`.
    word_indices : uint32 array of shape (n_entries,)
        Ascending within a row. Bit `b` of an entry is column `64 * word_index + b`.
    words : int64 array of shape (n_entries,)
    width : int
        Number of columns.
    """

    indptr: np.ndarray
    word_indices: np.ndarray
    words: np.ndarray
    width: int


@jit_inline
def write_bit_indices(
    word_indices: np.ndarray, words: np.ndarray, out: np.ndarray, end: int
) -> int:
    """Write the set columns of one sparse row to `out[end:]`, and return the new end."""
    for entry in range(len(word_indices)):
        word = words[entry]
        while word:
            out[uint64(end)] = 64 * int64(word_indices[entry]) + count_trailing_zeros(word)
            word &= word - 1
            end += 1
    return end


@jit_kernel
def pack_rows(rows: CsrSets, width: int) -> BitRows:
    """Convert sets of columns, each in ascending order, to words."""
    indptr = np.zeros(len(rows.indptr), int64)
    word_indices, words = np.empty(len(rows.indices), uint32), np.empty(len(rows.indices), int64)
    last = -1
    for row in range(len(indptr) - 1):
        word_index, word = -1, 0
        for column in rows.indices[rows.indptr[row] : rows.indptr[row + 1]]:
            is_new_word = int64(column) >> 6 != word_index
            word_index, word = int64(column) >> 6, (0 if is_new_word else word) | 1 << (column & 63)
            last += is_new_word
            word_indices[uint64(last)], words[uint64(last)] = word_index, word
        indptr[row + 1] = last + 1
    return BitRows(indptr, word_indices[: last + 1], words[: last + 1], width)


@jit_kernel
def unpack_rows(matrix: BitRows, n_nonzero: int) -> CsrSets:
    """Invert `pack_rows`. `n_nonzero` is the number of set bits."""
    indptr, columns = np.zeros(len(matrix.indptr), int64), np.empty(n_nonzero, uint32)
    for row in range(len(indptr) - 1):
        span = slice(matrix.indptr[row], matrix.indptr[row + 1])
        word_indices, words = matrix.word_indices[span], matrix.words[span]
        indptr[row + 1] = write_bit_indices(word_indices, words, columns, indptr[row])
    return CsrSets(indptr, columns)


@jit_kernel
def transpose_blocks(matrix: BitRows) -> BitRows:
    """Transpose each block of 64 rows.

    Row `b` of the result has an entry for each non-empty column of block `b`, in no particular
    order. `word_indices` holds the column, and `words` the bitset of its rows within the block.
    """
    n_rows = len(matrix.indptr) - 1
    n_blocks = (n_rows + 63) >> 6
    n_nonzero = 0
    for word in matrix.words:
        n_nonzero += popcount(word)
    capacity = min(n_nonzero, n_blocks * matrix.width) + 1
    indptr, column_bits = np.zeros(n_blocks + 1, int64), np.zeros(matrix.width, int64)
    columns, words = np.empty(capacity, uint32), np.empty(capacity, int64)
    end = 0
    for block in range(n_blocks):
        for row in range(64 * block, min(64 * block + 64, n_rows)):
            for entry in range(matrix.indptr[row], matrix.indptr[row + 1]):
                word = matrix.words[entry]
                while word:
                    column = 64 * int64(matrix.word_indices[entry]) + count_trailing_zeros(word)
                    word &= word - 1
                    columns[end] = column
                    end += column_bits[column] == 0
                    column_bits[column] |= 1 << (row & 63)
        for entry in range(indptr[block], end):
            words[entry], column_bits[columns[entry]] = column_bits[columns[entry]], 0
        indptr[block + 1] = end
    return BitRows(indptr, columns[:end], words[:end], matrix.width)


@jit_inline
def intersect_rows(
    matrix: BitRows, rows: np.ndarray, word_indices: np.ndarray, words: np.ndarray
) -> int:
    """Write the nonzero words of the AND of `rows`, and return their count.

    The outputs `word_indices` (uint32) and `words` (int64) need space for a whole row. The AND of
    no rows has every column.
    """
    indptr = matrix.indptr
    n_words = (matrix.width + 63) >> 6
    if len(rows) == 0:
        for index in range(n_words):
            word_indices[index], words[index] = index, make_low_mask(matrix.width - 64 * index)
        return n_words
    shortest = rows[0]
    for row in rows:
        if indptr[row + 1] - indptr[row] < indptr[shortest + 1] - indptr[shortest]:
            shortest = row
    count = 0
    for entry in range(indptr[shortest], indptr[shortest + 1]):
        word = matrix.words[uint64(entry)]
        word_indices[uint64(count)], words[uint64(count)] = matrix.word_indices[uint64(entry)], word
        count += word != 0
    for is_sparse_pass in range(2):  # a dense row needs no binary search, so those come first
        for row in rows:
            if row != shortest and (indptr[row + 1] - indptr[row] < n_words) == is_sparse_pass:
                count = _intersect_row(matrix, row, word_indices, words, count)
    return count


@jit_inline
def _intersect_row(
    matrix: BitRows, row: int, word_indices: np.ndarray, words: np.ndarray, count: int
) -> int:
    """AND `row` into the first `count` words in place, and return how many stay nonzero."""
    start, size = matrix.indptr[row], matrix.indptr[row + 1] - matrix.indptr[row]
    is_dense = size == (matrix.width + 63) >> 6
    n_nonzero = 0
    for index in range(count):
        word_index = word_indices[index]
        if is_dense:
            word = words[index] & matrix.words[uint64(start + word_index)]
        else:  # branchless binary search
            entry, span = start, size
            while span > 1:
                half = span >> 1
                entry += half if matrix.word_indices[uint64(entry + half)] <= word_index else 0
                span -= half
            is_stored = matrix.word_indices[uint64(entry)] == word_index
            word = words[index] & matrix.words[uint64(entry)] & -int64(is_stored)
        word_indices[uint64(n_nonzero)], words[uint64(n_nonzero)] = word_index, word
        n_nonzero += word != 0
    return n_nonzero
