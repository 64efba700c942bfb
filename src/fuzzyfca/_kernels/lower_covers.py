"""The lower covers of concepts, from the matrix alone.

Their extents are the maximal proper subsets among the intersections of the extent with a column.
Those intersections are the concept's *table*: only its rows, and only the columns that can generate
a lower concept. The tables of earlier concepts stay on a stack, and each new table is reduced from
that of the nearest upper concept. Any order of concepts is correct; depth-first order is fastest.

A table is `n_words + 1` lines of `stride` words: the labels of its columns, then one line for each
word of rows. A vector of empty columns follows the last. A sparse matrix has no root table: a
concept with no upper table is computed from row lists, and gets a table only if that is dense.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from fuzzyfca._kernels import simd
from fuzzyfca._kernels.bit_rows import BitRows, intersect_rows, write_bit_indices
from fuzzyfca._kernels.bits import count_trailing_zeros, make_low_mask, popcount, prefetch
from fuzzyfca._kernels.jit import jit_inline, jit_no_alloc
from fuzzyfca._kernels.search.state import make_record_dtype
from fuzzyfca._kernels.simd import WIDTH
from fuzzyfca._utils.csr import CsrSets

FRAME = make_record_dtype("intent_size", "start", "stride", "n_words", "n_columns", "n_rows")
STATE = make_record_dtype(
    "depth",  # the index of the top frame
    "n_covers",  # in the output
    "n_rows",  # of the matrix
    "max_table_size",  # in words
    "min_size",  # covers with fewer rows are omitted; at least 1
    "max_deficit",  # so are covers with more than this many rows fewer than the largest cover
)
COVER = make_record_dtype(
    "size",  # of its extent
    "column",  # one of the columns that it adds to the intent
    "n_added",  # the number of those columns
    "label_sum",  # the sum of their labels
)
MAX_WORDS_PER_ENTRY = 2
"""A table with more words for each set bit is sparse."""
LOW_MASK = 0xFFFFFFFF
_PREFETCH_DISTANCE = 4
_MIN_ROWS_PER_WORD = 20  # a word with fewer rows is compacted


class CoverWorkspace(NamedTuple):
    """The memory of one thread. Arrays with one element per column have padding."""

    state: np.ndarray  # STATE, (1,)
    frames: np.ndarray  # FRAME: the stack, whose frame 0 is the whole matrix
    words: np.ndarray  # int64: the tables
    labels: np.ndarray  # int64, per column: a random number << 32 | column
    path: np.ndarray  # uint32, per column: each frame's intent is a prefix of it
    marks: np.ndarray  # int64, per column: all zero between steps
    keys: np.ndarray  # int64, per column of the newest table: size << 32 | position
    extent: np.ndarray  # int64, per word of rows
    row_offsets: np.ndarray  # int64, per row to compact: its line in `words`
    row_bits: np.ndarray  # int64, likewise: its bit
    covers: np.ndarray  # COVER: the output
    indptr: np.ndarray  # int64, (n + 1,): the output's boundaries between concepts
    extent_sizes: np.ndarray  # int64, (n,): output


class RowLists(NamedTuple):
    """A sparse matrix, and the memory of one thread to compute covers from it."""

    rows: CsrSets
    columns: BitRows
    word_indices: np.ndarray  # uint32, per word of rows
    extent_rows: np.ndarray  # uint32, per row
    sizes: np.ndarray  # int64, per column: its rows in the extent; all zero between concepts
    touched: np.ndarray  # uint32, per column: those with a nonzero size
    cursors: np.ndarray  # int64, per column: its position in a table, or its bucket's start
    buckets: np.ndarray  # uint32, per entry: the extent's rows, grouped by column
    closure: np.ndarray  # uint32, per column


@jit_no_alloc
def find_lower_covers(
    workspace: CoverWorkspace, lists: RowLists | None, intents: CsrSets, start: int
) -> int:
    """Write the lower covers with a nonempty extent of the concepts `start`, `start + 1`, ...

    Parameters
    ----------
    workspace : CoverWorkspace
        Modified. Its stack is reused between calls, and does not affect the covers.
    lists : RowLists or None
        None if frame 0 has a table. Numba then omits the code for row lists.
    intents : CsrSets
        The columns of each concept.

    Returns
    -------
    int
        The number of concepts processed before the output was full: at least 1.
    """
    state, frames, n_columns = workspace.state[0], workspace.frames, len(workspace.labels)
    state.n_covers = count = 0
    max_count = min(len(intents.indptr) - 1 - start, len(workspace.extent_sizes))
    while count < max_count and state.n_covers + n_columns <= len(workspace.covers):
        intent = intents.indices[intents.indptr[start + count] : intents.indptr[start + count + 1]]
        _pop_frames(workspace, intent)
        parent, child = frames[uint64(state.depth)], frames[uint64(state.depth + 1)]
        child.start = parent.start + (parent.n_words + 1) * parent.stride
        child.intent_size, child.n_columns, child.n_rows = len(intent), 0, 0
        label_line = parent.start
        if len(intent) < n_columns:
            if parent.n_words:
                _reduce_rows(workspace, parent, child)
            elif lists is not None:
                _scan_row_lists(workspace, lists, intent, child)
                label_line = child.start
        if child.n_columns:
            _reduce_columns(workspace, child, label_line)
            _select_maximal_columns(workspace, child)
            end = child.start + (child.n_words + 1) * child.stride
            has_space = end + state.max_table_size <= len(workspace.words)
            state.depth += has_space & (child.n_columns > 0)
        workspace.extent_sizes[count] = child.n_rows
        count += 1
        workspace.indptr[count] = state.n_covers
    return count


@jit_inline
def _pop_frames(workspace: CoverWorkspace, intent: np.ndarray) -> None:
    """Pop the frames that are not above `intent`, and complete `path` to `intent`."""
    state, path, marks = workspace.state[0], workspace.path, workspace.marks
    for column in intent:
        marks[column] = 1
    depth, n_shared, max_size = state.depth, 0, len(intent) - 1
    max_shared = min(workspace.frames[uint64(depth)].intent_size, max_size)
    while n_shared < max_shared and marks[path[uint64(n_shared)]]:
        n_shared += 1
    while depth and workspace.frames[uint64(depth)].intent_size > min(n_shared, max_size):
        depth -= 1
    state.depth, end = depth, workspace.frames[uint64(depth)].intent_size
    for index in range(end):
        marks[path[index]] = 0
    for column in intent:
        path[uint64(end)] = column
        end += marks[column]
        marks[column] = 0


@jit_inline
def _reduce_rows(workspace: CoverWorkspace, parent: np.record, child: np.record) -> None:
    """Write the lines of `child`: the rows of `parent` that have the child's added columns."""
    words, extent = workspace.words, workspace.extent
    start, stride, n_words, n_columns = (
        parent.start,
        parent.stride,
        parent.n_words,
        parent.n_columns,
    )
    for index in range(n_words):
        extent[index] = -1
    if not child.intent_size:
        extent[n_words - 1] = make_low_mask(workspace.state[0].n_rows - 64 * (n_words - 1))
    for offset in range(parent.intent_size, child.intent_size):
        label, position = workspace.labels[workspace.path[uint64(offset)]], n_columns
        for first in range(0, n_columns, WIDTH):
            mask = simd.equal(simd.load(words, start + first), label)
            position = min(position, first + count_trailing_zeros(mask) if mask else n_columns)
        for index in range(n_words):
            extent[index] &= words[uint64(start + (index + 1) * stride + position)]
    size = 0
    for index in range(n_words):
        size += popcount(extent[index])

    child_stride = (n_columns + 2 * WIDTH - 1) & -WIDTH
    target, n_lines, n_moved = child.start, 0, 0
    min_rows = 0 if n_words == 1 else _MIN_ROWS_PER_WORD if size > 64 else 65
    for index in range(n_words):
        word, source = extent[index], start + (index + 1) * stride
        if popcount(word) >= min_rows:
            target, n_lines = target + child_stride, n_lines + 1
            for first in range(0, n_columns, WIDTH):
                common = simd.bitwise_and(simd.load(words, source + first), word)
                simd.store(words, target + first, common)
            continue
        while word:
            workspace.row_offsets[uint64(n_moved)] = source
            workspace.row_bits[uint64(n_moved)] = word & -word
            word &= word - 1
            n_moved += 1
    for first_row in range(0, n_moved, 64):
        target, n_lines = target + child_stride, n_lines + 1
        for first in range(0, n_columns, WIDTH):
            packed, bit = simd.broadcast(0), simd.broadcast(1)
            for row in range(first_row, min(first_row + 64, n_moved)):
                columns = simd.load(words, workspace.row_offsets[uint64(row)] + first)
                mask = simd.test_bits(columns, workspace.row_bits[uint64(row)])
                packed, bit = simd.select(mask, simd.add(packed, bit), packed), simd.add(bit, bit)
            simd.store(words, target + first, packed)
    child.n_rows, child.stride, child.n_words = size, child_stride, n_lines
    child.n_columns = n_columns


@jit_inline
def _reduce_columns(workspace: CoverWorkspace, child: np.record, label_line: int) -> None:
    """Drop the columns with all rows or fewer than `min_size`, and write the labels and `keys`."""
    words, min_size = workspace.words, workspace.state[0].min_size
    start, stride, n_words, size = child.start, child.stride, child.n_words, child.n_rows
    end = 0
    for first in range(0, child.n_columns, WIDTH):
        sizes = simd.broadcast(0)
        for line in range(n_words):
            columns = simd.load(words, start + (line + 1) * stride + first)
            sizes = simd.add(sizes, simd.popcount(columns))
        mask = simd.greater_equal(sizes, min_size) & ~simd.equal(sizes, size)
        for line in range(n_words if mask else 0):
            offset = start + (line + 1) * stride
            simd.compress_store(words, offset + end, simd.load(words, offset + first), mask)
        simd.compress_store(words, start + end, simd.load(words, label_line + first), mask)
        end = simd.compress_store(workspace.keys, end, simd.shift_left(sizes, 32), mask)
    for line in range(n_words):
        simd.store(words, start + (line + 1) * stride + end, 0)
    simd.store(workspace.keys, end, 0)
    child.n_columns = end


@jit_inline
def _select_maximal_columns(workspace: CoverWorkspace, child: np.record) -> None:
    """Emit the largest remaining column as a cover, and remove its subsets, until none remains."""
    words, keys, state = workspace.words, workspace.keys, workspace.state[0]
    start, stride, n_columns = child.start, child.stride, child.n_columns
    end = start + (child.n_words + 1) * stride
    largest = simd.broadcast(0)
    for first in range(0, n_columns, WIDTH):
        remaining = simd.add(simd.load(keys, first), simd.iota(first))
        simd.store(keys, first, remaining)
        largest = simd.maximum(largest, remaining)
    key = simd.reduce_max(largest)
    min_key = max(state.min_size, (key >> 32) - state.max_deficit) << 32
    while key >= min_key:
        position = key & LOW_MASK
        first_word = words[uint64(start + stride + position)]
        largest = label_sums = simd.broadcast(0)
        n_added = 0
        for first in range(0, n_columns, WIDTH):
            remaining = simd.load(keys, first)
            subsets = simd.greater_equal(remaining, min_key)
            subsets &= simd.test_bits(first_word, simd.load(words, start + stride + first))
            line = start + 2 * stride
            others = ~simd.equal(remaining, key)  # the cover itself needs no test
            while (line < end) & (subsets & others != 0):
                word = words[uint64(line + position)]
                subsets &= simd.test_bits(word, simd.load(words, line + first))
                line += stride
            added = subsets & simd.greater_equal(remaining, key - position)
            labels = simd.select(added, simd.load(words, start + first), 0)
            label_sums, n_added = simd.add(label_sums, labels), n_added + popcount(added)
            remaining = simd.select(subsets, 0, remaining)
            simd.store(keys, first, remaining)
            largest = simd.maximum(largest, remaining)
        column = words[uint64(start + position)] & LOW_MASK
        _emit_cover(workspace, key >> 32, column, n_added, simd.reduce_add(label_sums))
        key = simd.reduce_max(largest)


@jit_inline
def _emit_cover(
    workspace: CoverWorkspace, size: int, column: int, n_added: int, label_sum: int
) -> None:
    cover = workspace.covers[uint64(workspace.state[0].n_covers)]
    cover.size, cover.column, cover.n_added, cover.label_sum = size, column, n_added, label_sum
    workspace.state[0].n_covers += 1


@jit_inline
def _get_span(rows: CsrSets, row: int) -> slice:
    return slice(rows.indptr[row], rows.indptr[row + 1])


@jit_inline
def _scan_row_lists(
    workspace: CoverWorkspace, lists: RowLists, intent: np.ndarray, child: np.record
) -> None:
    """Write the table of `child` if it is dense. Otherwise emit its covers, and write no table."""
    words, keys, sizes, cursors = workspace.words, workspace.keys, lists.sizes, lists.cursors
    rows = lists.rows
    count = intersect_rows(lists.columns, intent, lists.word_indices, workspace.extent)
    size = write_bit_indices(lists.word_indices[:count], workspace.extent, lists.extent_rows, 0)
    n_touched = n_entries = n_columns = 0
    for index in range(size):
        ahead = lists.extent_rows[uint64(min(index + _PREFETCH_DISTANCE, size - 1))]
        prefetch(rows.indices, rows.indptr[ahead])
        for column in rows.indices[_get_span(rows, lists.extent_rows[index])]:
            lists.touched[uint64(n_touched)] = column
            n_touched += sizes[column] == 0
            sizes[column] += 1
    for column in lists.touched[:n_touched]:
        n_entries += sizes[column]
        is_retained = (workspace.state[0].min_size <= sizes[column]) & (sizes[column] < size)
        sizes[column] *= is_retained
        keys[uint64(n_columns)] = sizes[column] << 32 | column
        n_columns += is_retained
    n_words, stride = (size + 63) >> 6, (n_columns + 2 * WIDTH - 1) & -WIDTH
    child.n_rows, child.n_words, child.stride = size, n_words, stride
    if n_words * n_columns > MAX_WORDS_PER_ENTRY * n_entries:
        _select_maximal_lists(workspace, lists, size, n_columns)
    elif n_columns:
        child.n_columns = n_columns
        for offset in range(child.start, child.start + (n_words + 1) * stride, WIDTH):
            simd.store(words, offset, 0)
        for position in range(n_columns):
            retained = uint64(keys[position] & LOW_MASK)
            words[uint64(child.start + position)] = workspace.labels[retained]
            cursors[retained] = position
        for index in range(size):
            line, bit = child.start + ((index >> 6) + 1) * stride, 1 << (index & 63)
            for column in rows.indices[_get_span(rows, lists.extent_rows[index])]:
                # A dropped column goes to the padding, which no vector of columns includes.
                position = cursors[column] if sizes[column] else stride - 1
                words[uint64(line + position)] |= bit
    for column in lists.touched[:n_touched]:
        sizes[column] = 0


@jit_inline
def _select_maximal_lists(
    workspace: CoverWorkspace, lists: RowLists, size: int, n_columns: int
) -> None:
    """Emit each column of `keys` whose closure has no larger column and no earlier one."""
    keys, marks, state = workspace.keys, workspace.marks, workspace.state[0]
    rows, sizes, cursors, closure = lists.rows, lists.sizes, lists.cursors, lists.closure
    end = max_size = 0
    for key in keys[:n_columns]:
        end, max_size = end + (key >> 32), max(max_size, key >> 32)
        cursors[uint64(key & LOW_MASK)] = end
    for row in lists.extent_rows[:size]:
        for column in rows.indices[_get_span(rows, row)]:
            if sizes[column]:
                cursors[column] -= 1
                lists.buckets[uint64(cursors[column])] = row
    for key in keys[:n_columns]:
        generator, cover_size = key & LOW_MASK, key >> 32
        if max_size - cover_size > state.max_deficit:
            continue
        bucket, count = cursors[uint64(generator)], 0
        for column in rows.indices[_get_span(rows, lists.buckets[uint64(bucket)])]:
            closure[uint64(count)] = column
            count += sizes[column] >= cover_size
        for offset in range(bucket + 1, bucket + cover_size):
            if count == 1:
                break
            columns = rows.indices[_get_span(rows, lists.buckets[uint64(offset)])]
            for column in columns:
                marks[column] = 1
            candidates, count = closure[:count], 0
            for column in candidates:
                closure[uint64(count)] = column
                count += marks[column]
            for column in columns:
                marks[column] = 0
        is_cover, label_sum = closure[0] == generator, 0
        for column in closure[:count]:
            is_cover &= sizes[column] == cover_size
            label_sum += workspace.labels[column]
        if is_cover:
            _emit_cover(workspace, cover_size, generator, count, label_sum)
