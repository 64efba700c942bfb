"""The derivation operator: the columns that all rows of a set have.

An intersection scans the shortest row of its set. On a sparse matrix, both the length of that row
and the number of sets that have it grow with the width. Consecutive sets with one such row, their
*pivot*, can instead share a *projection*: a dense copy of their rows on only the pivot's columns.
"""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint32, uint64

from fuzzyfca._kernels.bit_rows import BitRows, intersect_rows, write_bit_indices
from fuzzyfca._kernels.bits import count_trailing_zeros
from fuzzyfca._kernels.jit import jit_inline, jit_kernel
from fuzzyfca._utils.csr import CsrSets


class Projection(NamedTuple):
    """The input and the working memory of the projections."""

    pivots: np.ndarray  # int64, per set: its row with the fewest set bits, or -1 for no projection
    transposed: BitRows  # of the matrix
    columns: np.ndarray  # uint32, per column: those of the current pivot
    offsets: np.ndarray  # int64, per row: its start in `words`, or 0 if it is not projected
    words: np.ndarray  # int64: per projected row, one bit for each of `columns`


@jit_kernel
def derive_sets(matrix: BitRows, row_sets: CsrSets, projection: Projection | None) -> CsrSets:
    """For each set of rows, return the columns that all of them have, in ascending order.

    With `projection` None, Numba omits the code for projections.
    """
    n_words = (matrix.width + 63) >> 6
    word_indices, words = np.empty(n_words, uint32), np.empty(n_words, int64)
    indptr, columns = np.zeros(len(row_sets.indptr), int64), np.empty(matrix.width, uint32)
    start = stop = stride = 0
    for index in range(len(indptr) - 1):
        end = indptr[index]
        if end + matrix.width > len(columns):
            previous, columns = columns, np.empty(2 * len(columns), uint32)
            for entry in range(end):  # a slice assignment is much slower to compile
                columns[entry] = previous[entry]
        rows = row_sets.indices[row_sets.indptr[index] : row_sets.indptr[index + 1]]
        if projection is not None and projection.pivots[index] >= 0:
            if index >= stop:
                for row in row_sets.indices[row_sets.indptr[start] : row_sets.indptr[stop]]:
                    projection.offsets[row] = 0
                start = index
                stop, stride = _project_rows(matrix, row_sets, projection, start)
            end = _intersect_projected_rows(projection, rows, stride, columns, end)
        else:
            count = intersect_rows(matrix, rows, word_indices, words)
            end = write_bit_indices(word_indices[:count], words, columns, end)
        indptr[index + 1] = end
    return CsrSets(indptr, columns[: indptr[-1]])


@jit_inline
def _project_rows(
    matrix: BitRows, row_sets: CsrSets, projection: Projection, start: int
) -> tuple[int, int]:
    """Project the sets from `start` on that share a pivot; return their stop, and words per row."""
    pivots, transposed, columns, offsets, words = projection
    pivot, stop = pivots[start], start
    while stop < len(pivots) and pivots[stop] == pivot:
        stop += 1
    span = slice(matrix.indptr[pivot], matrix.indptr[pivot + 1])
    n_columns = write_bit_indices(matrix.word_indices[span], matrix.words[span], columns, 0)
    end = stride = (n_columns + 63) >> 6  # the words from offset 0 absorb all other rows
    for row in row_sets.indices[row_sets.indptr[start] : row_sets.indptr[stop]]:
        if not offsets[row]:
            offsets[row], end = end, end + stride
    for offset in range(end):
        words[offset] = 0
    for position in range(n_columns):
        column = columns[position]
        for entry in range(transposed.indptr[column], transposed.indptr[column + 1]):
            word, base = transposed.words[entry], 64 * int64(transposed.word_indices[entry])
            while word:
                offset = offsets[uint64(base + count_trailing_zeros(word))] + (position >> 6)
                words[uint64(offset)] |= 1 << (position & 63)
                word &= word - 1
    return stop, stride


@jit_inline
def _intersect_projected_rows(
    projection: Projection, rows: np.ndarray, stride: int, out: np.ndarray, end: int
) -> int:
    """Write the common columns of `rows` to `out[end:]`, and return the new end."""
    for index in range(stride):
        word = -1
        for row in rows:
            word &= projection.words[uint64(projection.offsets[row] + index)]
        while word:
            out[uint64(end)] = projection.columns[uint64(64 * index + count_trailing_zeros(word))]
            word &= word - 1
            end += 1
    return end
