"""The LISTS tier, for wide and sparse tables: a row is a list of column numbers.

Each frame renumbers its columns: first the excluded ones, then the candidates by ascending
support. Its `words` are the row weights. From `indices_start`, it holds:

==============  =============  ==================================================
column ids      n_columns      each column's index in the input matrix
bucket offsets  n_columns + 1  a *bucket* lists the rows that have one candidate
row offsets     n_rows + 1     a row lists its columns
rows, buckets                  both kinds of offset point here, as positions in `indices`
==============  =============  ==================================================

Rows are short, so a loop over each would be dominated by the branch miss at its end. A step
therefore gathers its rows once into `workspace.entries`, as words `row << 32 | column` in row
order, and all later passes are flat loops over those.
"""

import numpy as np
from numpy import int64, uint64

from fuzzyfca._kernels import simd
from fuzzyfca._kernels.bits import count_trailing_zeros, make_low_mask, popcount, prefetch
from fuzzyfca._kernels.jit import jit_inline
from fuzzyfca._kernels.search.state import (
    BITSETS,
    COLUMNS,
    HASH_MULTIPLIER,
    LEAF,
    LISTS,
    MAX_COLUMNS,
    Workspace,
    emit_concept,
    find_duplicate_rows,
    make_sort_key,
)
from fuzzyfca._kernels.simd import WIDTH
from fuzzyfca._kernels.sorting import sort_range

_ROW_SHIFT = 32
_COLUMN_MASK = 0xFFFFFFFF
_PREFETCH_DISTANCE = 16
_MERGE_ROWS_PER_CANDIDATE = 16
"""With fewer rows per candidate, duplicates are too rare for merging to save time."""
_MERGE_CANDIDATES_PER_ROW = 2
"""With fewer candidates per row, the subtree is too shallow for merging to save time."""
_BITSET_ENTRIES_PER_WORD = 4
"""A table moves to BITSETS when its words hold this many entries on average, or less if narrow."""


@jit_inline
def take_list_step(workspace: Workspace, frame: np.record, child: np.record) -> int:
    """Emit the concept of candidate `frame.next` if it is canonical, and return the child's tier.

    LISTS: `child` has been pushed. BITSETS: it needs `reduce_bitset_frame`. COLUMNS: it is staged
    for `push_column_frame`.
    """
    words, indices, state = workspace.words, workspace.indices, workspace.state[0]
    n_entries = _gather_entries(workspace, frame, child)
    n_rows = child.n_rows
    support, largest = 0, 1
    for row in range(n_rows):
        support += words[uint64(child.words_start + row)]
        largest = max(largest, words[uint64(child.words_start + row)])
    state.work += 16 + (n_entries >> 1)

    as_bits = n_rows <= 64
    full_count = make_low_mask(n_rows) if as_bits else support
    min_count = (state.min_weight + largest - 1) // largest if as_bits else state.min_weight
    _count_columns(workspace, child, n_entries, as_bits)
    if not _classify_columns(workspace, frame, child, n_entries, as_bits, full_count, min_count):
        return LEAF
    emit_concept(workspace, frame.intent_size, child.intent_size, support)
    n_candidates = child.n_columns - child.next
    if not n_candidates:
        return LEAF
    if as_bits:  # the counters are the columns already
        for offset in range(child.column_ids, child.column_ids + child.n_columns):
            indices[uint64(offset)] = indices[uint64(frame.indices_start + indices[uint64(offset)])]
        return COLUMNS

    candidate_support = 0
    for position in range(child.next, child.n_columns):
        candidate_support += words[uint64(child.staged_columns + position)]
    is_deep = candidate_support >= _MERGE_CANDIDATES_PER_ROW * support
    n_planes = (child.n_columns + 63) >> 6
    entries_per_word = min(_BITSET_ENTRIES_PER_WORD, (n_planes - 1) >> 1)
    as_bitsets = entries_per_word * n_planes * n_rows <= n_entries
    n_entries = _renumber_columns(workspace, frame, child, n_entries, not as_bitsets)
    if as_bitsets:
        _write_bitsets(workspace, child, n_entries)
        return BITSETS
    if is_deep and n_rows > _MERGE_ROWS_PER_CANDIDATE * n_candidates:
        _merge_duplicate_rows(workspace, child, n_entries)
    _push_list_frame(workspace, child, n_entries)
    return LISTS


@jit_inline
def _gather_entries(workspace: Workspace, frame: np.record, child: np.record) -> int:
    """Copy the next candidate's rows to `entries` and their weights to `child`; count entries."""
    words, indices = workspace.words, workspace.indices
    bucket_offsets = frame.indices_start + frame.n_columns
    row_offsets = bucket_offsets + frame.n_columns + 1
    bucket = int64(indices[uint64(bucket_offsets + frame.next)])
    child.n_rows = int64(indices[uint64(bucket_offsets + frame.next + 1)]) - bucket
    weights, child_weights = frame.words_start, child.words_start
    last = bucket + child.n_rows - 1
    n_entries = 0
    for index in range(child.n_rows):
        # Prefetch in two stages: a row's offset, and later the columns that it points to.
        far_row = int64(indices[uint64(min(bucket + index + 2 * _PREFETCH_DISTANCE, last))])
        near_row = int64(indices[uint64(min(bucket + index + _PREFETCH_DISTANCE, last))])
        prefetch(indices, row_offsets + far_row)
        prefetch(words, weights + far_row)
        near_start = int64(indices[uint64(row_offsets + near_row)])
        prefetch(indices, near_start)
        prefetch(indices, near_start + 2 * WIDTH - 1)  # the loads below span two cache lines
        row = int64(indices[uint64(bucket + index)])
        start = int64(indices[uint64(row_offsets + row)])
        length = int64(indices[uint64(row_offsets + row + 1)]) - start
        words[uint64(child_weights + index)] = words[uint64(weights + row)]
        for first in range(0, max(1, length), 2 * WIDTH):  # one iteration for most rows
            for offset in (first, first + WIDTH):
                entries = simd.add(simd.load(indices, start + offset), index << _ROW_SHIFT)
                simd.store(workspace.entries, n_entries + offset, entries)
        n_entries += length
    return n_entries


@jit_inline
def _count_columns(workspace: Workspace, child: np.record, n_entries: int, as_bits: bool) -> None:
    """Set each column's counter to its support or, if `as_bits`, to the bitset of its rows."""
    words, counters, entries = workspace.words, workspace.counters, workspace.entries
    weights = child.words_start
    if as_bits:
        for index in range(n_entries):
            entry = entries[index]
            counters[uint64(entry & _COLUMN_MASK)] |= 1 << (entry >> _ROW_SHIFT & 63)
    else:
        for index in range(n_entries):
            entry = entries[index]
            counters[uint64(entry & _COLUMN_MASK)] += words[uint64(weights + (entry >> _ROW_SHIFT))]


@jit_inline
def _classify_columns(
    workspace: Workspace,
    frame: np.record,
    child: np.record,
    n_entries: int,
    as_bits: bool,
    full_count: int,
    min_count: int,
) -> bool:
    """Read and clear the counters, and return whether the closure is canonical.

    The columns whose counter is `full_count` are the closure, and are appended to the intent. The
    others that reach `min_count` become the child's columns: their counters go to
    `words[child.staged_columns:]`, and their numbers in `frame` to `indices[child.column_ids:]`.
    """
    words, indices, counters = workspace.words, workspace.indices, workspace.counters
    # A bitmap has one bit per vector of counters, so that a small extent skips the infrequent ones.
    bitmap = child.words_start + child.n_rows
    n_vectors = (frame.n_columns + WIDTH - 1) // WIDTH
    bitmap_size = (n_vectors + 63) >> 6
    is_sparse = as_bits and 2 * n_vectors > n_entries
    for index in range(bitmap_size):
        words[uint64(bitmap + index)] = 0 if is_sparse else make_low_mask(n_vectors - 64 * index)
    if is_sparse:
        for index in range(n_entries):
            column = workspace.entries[index] & _COLUMN_MASK
            rows = counters[uint64(column)]
            is_frequent = int64(popcount(rows) >= min_count)
            counters[uint64(column)] = rows & -is_frequent
            words[uint64(bitmap + (column >> 9))] |= is_frequent << (column >> 3 & 63)

    staged = end = bitmap + bitmap_size + frame.n_columns + WIDTH
    staged_ids = child.indices_start + frame.n_columns + 64
    position, intent_size = frame.next, frame.intent_size
    violations = n_excluded = 0
    for index in range(bitmap_size):
        vectors = words[uint64(bitmap + index)]
        while vectors:
            first = WIDTH * (64 * index + count_trailing_zeros(vectors))
            vectors &= vectors - 1
            values = simd.load(counters, first)
            simd.store(counters, first, 0)
            excluded, closure = simd.mask_first(position - first), simd.equal(values, full_count)
            counts = simd.popcount(values) if as_bits else values
            retained = simd.greater_equal(counts, min_count) & ~closure
            violations |= closure & excluded
            n_excluded += popcount(retained & excluded)
            if closure:
                ids = simd.load(indices, frame.indices_start + first)
                intent_size = simd.compress_store(workspace.intent, intent_size, ids, closure)
            simd.compress_store(indices, staged_ids + end - staged, simd.iota(first), retained)
            end = simd.compress_store(words, end, values, retained)
    child.intent_size, child.n_columns, child.next = intent_size, end - staged, n_excluded
    child.staged_columns, child.column_ids = staged, staged_ids
    return not violations


@jit_inline
def _renumber_columns(
    workspace: Workspace, frame: np.record, child: np.record, n_entries: int, sort_candidates: bool
) -> int:
    """Keep the entries of the child's columns, with its own column numbers; return their count."""
    words, indices, entries = workspace.words, workspace.indices, workspace.entries
    new_numbers = workspace.counters  # plus 1, so that 0 marks a dropped column
    keys, n_columns = child.staged_columns, child.n_columns
    for index in range(n_columns):
        column = int64(indices[uint64(child.column_ids + index)])
        words[uint64(keys + index)] = make_sort_key(words[uint64(keys + index)], column)
    if sort_candidates:
        sort_range(words, keys + child.next, keys + n_columns)
    child.column_ids = child.indices_start
    for index in range(n_columns):
        column = words[uint64(keys + index)] & (MAX_COLUMNS - 1)
        indices[uint64(child.column_ids + index)] = indices[uint64(frame.indices_start + column)]
        new_numbers[uint64(column)] = index + 1
    n_retained = 0
    for index in range(n_entries):
        entry = entries[index]
        number = new_numbers[uint64(entry & _COLUMN_MASK)]
        entries[uint64(n_retained)] = (entry & ~_COLUMN_MASK) + number - 1
        n_retained += number > 0
    for index in range(n_columns):
        new_numbers[uint64(words[uint64(keys + index)] & (MAX_COLUMNS - 1))] = 0
    return n_retained


@jit_inline
def _write_bitsets(workspace: Workspace, child: np.record, n_entries: int) -> None:
    """Write the masks, weights and planes of `child` in the layout of `bitset_tier`."""
    words, entries, n_rows = workspace.words, workspace.entries, child.n_rows
    child.n_planes = n_planes = (child.n_columns + 63) >> 6
    child.stride = stride = n_rows + WIDTH
    child.indices_start += 64 * n_planes  # the column ids stay below the frame
    weights = child.words_start + 2 * n_planes
    for row in range(n_rows - 1, -1, -1):
        words[uint64(weights + row)] = words[uint64(child.words_start + row)]
    for plane in range(n_planes):
        active = make_low_mask(child.n_columns - 64 * plane)
        n_excluded = max(0, child.next - 64 * plane)
        candidates = active & -1 << n_excluded if n_excluded < 64 else 0
        words[uint64(child.words_start + plane)] = active
        words[uint64(child.words_start + n_planes + plane)] = candidates
    for offset in range(weights + stride, weights + (n_planes + 1) * stride, WIDTH):
        simd.store(words, offset, 0)
    for index in range(n_entries):
        column, row = entries[index] & _COLUMN_MASK, entries[index] >> _ROW_SHIFT
        words[uint64(weights + ((column >> 6) + 1) * stride + row)] |= 1 << (column & 63)


@jit_inline
def _merge_duplicate_rows(workspace: Workspace, child: np.record, n_entries: int) -> None:
    """Give weight 0 to each row that has the same candidates as an earlier row, its original.

    The original gains that weight, and loses the excluded columns that the duplicate lacks: in
    `entries` they become the sentinel column `n_columns`.
    """
    words, indices, entries = workspace.words, workspace.indices, workspace.entries
    n_rows, n_excluded, sentinel = child.n_rows, child.next, child.n_columns
    weights, hashes = child.words_start, child.words_start + n_rows
    row_ends = child.indices_start + child.n_columns + 1  # preceded by a 0
    originals = row_ends + n_rows
    for row in range(n_rows + 1):
        words[uint64(hashes + row)] = indices[uint64(row_ends - 1 + row)] = 0
    # A row's hash is a sum over its candidates. Store prefix sums first, then take differences.
    prefix_sum = 0
    for index in range(n_entries):
        column, row = entries[index] & _COLUMN_MASK, entries[index] >> _ROW_SHIFT
        product = (column + 1) * HASH_MULTIPLIER
        prefix_sum += (product ^ (product >> 29)) | 1 if column >= n_excluded else 0
        words[uint64(hashes + row)], indices[uint64(row_ends + row)] = prefix_sum, index + 1
    end = prefix_sum = 0
    for row in range(n_rows):  # an empty row has neither a sum nor an end yet
        start, end = end, max(end, int64(indices[uint64(row_ends + row)]))
        row_hash = (words[uint64(hashes + row)] - prefix_sum) * (end > start)
        prefix_sum += row_hash
        words[uint64(hashes + row)], indices[uint64(row_ends + row)] = row_hash, end
    find_duplicate_rows(workspace, hashes, n_rows, originals)

    last_rows = workspace.counters  # per column, the latest duplicate that has it
    for row in range(n_rows):
        original = int64(indices[uint64(originals + row)])
        if original == row:
            continue
        # Rule out a hash collision: `mismatch` ends at 0 only if the candidates are equal.
        mismatch = 0
        for index in range(indices[uint64(row_ends + row - 1)], indices[uint64(row_ends + row)]):
            last_rows[uint64(entries[index] & _COLUMN_MASK)] = row
            mismatch += entries[index] & _COLUMN_MASK >= n_excluded
        span = range(indices[uint64(row_ends + original - 1)], indices[uint64(row_ends + original)])
        for index in span:
            column = entries[index] & _COLUMN_MASK
            is_shared = last_rows[uint64(column)] == row
            mismatch += (n_excluded <= column < sentinel) * (-1 if is_shared else child.n_columns)
        if not mismatch:
            for index in span:
                is_shared = last_rows[uint64(entries[index] & _COLUMN_MASK)] == row
                entries[index] = entries[index] if is_shared else original << _ROW_SHIFT | sentinel
            words[uint64(weights + original)] += words[uint64(weights + row)]
            words[uint64(weights + row)] = 0
    for column in range(0, child.n_columns, WIDTH):
        simd.store(last_rows, column, 0)


@jit_inline
def _push_list_frame(workspace: Workspace, child: np.record, n_entries: int) -> None:
    """Write the rows and buckets of `child`, without the rows of weight 0, and push it."""
    words, indices, entries = workspace.words, workspace.indices, workspace.entries
    n_columns, n_excluded, weights = child.n_columns, child.next, child.words_start
    new_rows = weights + child.n_rows
    n_rows = 0
    for row in range(child.n_rows):
        weight = words[uint64(weights + row)]
        words[uint64(weights + n_rows)] = weight
        words[uint64(new_rows + row)] = n_rows if weight else -1
        n_rows += weight > 0
    bucket_offsets = child.indices_start + n_columns
    row_offsets = bucket_offsets + n_columns + 1
    end = row_offsets + n_rows + 1
    for row in range(n_rows + 1):
        indices[uint64(row_offsets + row)] = end
    n_candidate_entries = 0  # only these stay in `entries`, to be distributed to the buckets
    for index in range(n_entries):
        column = entries[index] & _COLUMN_MASK
        row = words[uint64(new_rows + (entries[index] >> _ROW_SHIFT))]
        is_retained = (row >= 0) & (column < n_columns)
        indices[uint64(end)] = column
        end += is_retained
        indices[uint64(row_offsets + row + 1)] = end
        entries[uint64(n_candidate_entries)] = row << _ROW_SHIFT | column
        n_candidate_entries += is_retained & (column >= n_excluded)
    indices[uint64(row_offsets)] = row_offsets + n_rows + 1  # row -1 has overwritten it
    for offset in range(row_offsets, row_offsets + n_rows):  # an empty row ends where it starts
        indices[uint64(offset + 1)] = max(indices[uint64(offset + 1)], indices[uint64(offset)])

    # Counting sort of the entries by column.
    cursors = workspace.counters
    for index in range(n_candidate_entries):
        cursors[uint64(entries[index] & _COLUMN_MASK)] += 1
    for column in range(n_columns + 1):
        indices[uint64(bucket_offsets + column)] = end
        cursors[column], end = end, end + cursors[column]
    for index in range(n_candidate_entries):
        column = uint64(entries[index] & _COLUMN_MASK)
        indices[uint64(cursors[column])] = entries[index] >> _ROW_SHIFT
        cursors[column] += 1
    for column in range(0, n_columns + 1, WIDTH):
        simd.store(cursors, column, 0)
    child.tier, child.n_rows, child.stop = LISTS, n_rows, n_columns
    child.words_end, child.indices_end = weights + n_rows, end
    workspace.state[0].depth += 1
