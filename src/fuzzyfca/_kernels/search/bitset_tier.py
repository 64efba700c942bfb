"""The BITSETS tier, for narrow or dense tables: a row is `n_planes` words.

Column `c` is bit `c % 64` of word `c // 64`. A *plane* holds the same word of every row, so the
loops over rows are contiguous. From `words_start`, a frame holds:

==============  =================  ========================================================
active mask     n_planes           the excluded columns and the candidates
candidate mask  n_planes           the candidates from `mask_position` on
weights         stride             one per row; `stride` leaves a vector of padding
planes          n_planes * stride
==============  =================  ========================================================

From `indices_start` it holds the candidates' column numbers, by ascending support. A subtree of
this tier never renumbers its columns, so its frames share one `column_ids`.
"""

import numpy as np
from numpy import int64, uint64

from fuzzyfca._kernels import simd
from fuzzyfca._kernels.bits import count_trailing_zeros, make_low_mask
from fuzzyfca._kernels.jit import jit_inline
from fuzzyfca._kernels.search.state import (
    BITSETS,
    COLUMNS,
    HASH_MULTIPLIER,
    LEAF,
    MAX_COLUMNS,
    Workspace,
    emit_concept,
    find_duplicate_rows,
    make_sort_key,
)
from fuzzyfca._kernels.simd import WIDTH
from fuzzyfca._kernels.sorting import sort_range


@jit_inline
def take_bitset_step(workspace: Workspace, frame: np.record, child: np.record) -> int:
    """Copy the rows of candidate `frame.next` into `child`, and emit its concept if canonical.

    Return BITSETS if `child` has candidates and needs `reduce_bitset_frame`, else LEAF.
    """
    words, indices = workspace.words, workspace.indices
    n_planes, n_rows = frame.n_planes, frame.n_rows
    candidate_mask = frame.words_start + n_planes
    weights = candidate_mask + n_planes
    # Toggling works in both directions, and a replay may move backwards.
    first, last = min(frame.mask_position, frame.next), max(frame.mask_position, frame.next)
    for position in range(first, last):
        column = int64(indices[uint64(frame.indices_start + position)])
        words[uint64(candidate_mask + (column >> 6))] ^= 1 << (column & 63)
    frame.mask_position = frame.next
    selector, bit = weights, 0  # the candidate of frame 0 is no column, and selects every row
    if frame.origin >= 0:
        column = int64(indices[uint64(frame.indices_start + frame.next)])
        selector, bit = weights + ((column >> 6) + 1) * frame.stride, 1 << (column & 63)

    extent = end = child.indices_start
    for row in range(0, n_rows, WIDTH):
        mask = simd.test_bits(simd.load(words, selector + row), bit) & simd.mask_first(n_rows - row)
        end = simd.compress_store(indices, end, simd.iota(row), mask)
    extent_size = end - extent
    child.n_rows, child.stride = extent_size, extent_size + WIDTH
    child_weights = child.words_start + 2 * n_planes
    workspace.state[0].work += 8 + (n_rows >> 4) + n_planes * (extent_size >> 3)

    intent_size = frame.intent_size
    remaining_candidates = 0
    for plane in range(n_planes):
        source = weights + (plane + 1) * frame.stride
        target = child_weights + (plane + 1) * child.stride
        closure = active = words[uint64(frame.words_start + plane)]
        for index in range(extent_size):
            word = words[uint64(source + indices[uint64(extent + index)])]
            words[uint64(target + index)] = word
            closure &= word
        candidates = words[uint64(candidate_mask + plane)]
        if closure & ~candidates:  # the canonicity test
            return LEAF
        words[uint64(child.words_start + plane)] = active & ~closure
        words[uint64(child.words_start + n_planes + plane)] = candidates & ~closure
        remaining_candidates |= candidates & ~closure
        while closure:
            column = 64 * plane + count_trailing_zeros(closure)
            workspace.intent[uint64(intent_size)] = indices[uint64(frame.column_ids + column)]
            closure &= closure - 1
            intent_size += 1
    support = 0
    for index in range(extent_size):
        weight = words[uint64(weights + indices[uint64(extent + index)])]
        words[uint64(child_weights + index)] = weight
        support += weight
    emit_concept(workspace, frame.intent_size, intent_size, support)
    child.intent_size, child.n_planes, child.column_ids = intent_size, n_planes, frame.column_ids
    return BITSETS if remaining_candidates else LEAF


@jit_inline
def reduce_bitset_frame(workspace: Workspace, child: np.record, is_tall: bool | None) -> int:
    """Reduce the table of `child`, whose masks, weights and planes are written; return its tier.

    BITSETS: `child` has been pushed. COLUMNS: it is staged for `push_column_frame`. `is_tall` is
    as in `search_ranges`.
    """
    weights = child.words_start + 2 * child.n_planes
    child.words_end = weights + (child.n_planes + 1) * child.stride
    if is_tall is not None and child.n_rows > 64:
        # With a threshold, ranking comes first: it drops candidates, so that more rows merge.
        merge_phase = int64(workspace.state[0].min_weight > 1)
        child.indices_end = child.indices_start
        for phase in range(2):
            if phase == merge_phase:
                _merge_duplicate_rows(workspace, child, weights)
            elif child.n_rows > 64:
                child.stop = _rank_candidates(workspace, child, weights)
                if not child.stop:
                    return LEAF
                child.indices_end += child.stop
    if child.n_rows <= 64:
        _stage_columns(workspace, child, weights)
        return COLUMNS
    child.tier, child.next, child.mask_position = BITSETS, 0, 0
    workspace.state[0].depth += 1
    return BITSETS


@jit_inline
def _rank_candidates(workspace: Workspace, child: np.record, weights: int) -> int:
    """Drop the candidates below `min_weight`, list the rest by support, and return their count."""
    words, state, n_rows = workspace.words, workspace.state[0], child.n_rows
    keys = end = child.words_end
    simd.store(words, weights + n_rows, 0)  # the padding rows weigh nothing
    for plane in range(child.n_planes):
        source = weights + (plane + 1) * child.stride
        candidates = words[uint64(child.words_start + child.n_planes + plane)]
        infrequent = 0
        while candidates:
            bit = candidates & -candidates
            candidates ^= bit
            sums = simd.broadcast(0)
            for row in range(0, n_rows, WIDTH):
                mask = simd.test_bits(simd.load(words, source + row), bit)
                sums = simd.add(sums, simd.select(mask, simd.load(words, weights + row), 0))
            support = simd.reduce_add(sums)
            words[uint64(end)] = make_sort_key(support, 64 * plane + count_trailing_zeros(bit))
            end += support >= state.min_weight
            infrequent |= bit * (support < state.min_weight)
            state.work += 2 + (n_rows >> 5)
        words[uint64(child.words_start + plane)] &= ~infrequent
        words[uint64(child.words_start + child.n_planes + plane)] &= ~infrequent
    sort_range(words, keys, end)
    for position in range(end - keys):
        column = words[uint64(keys + position)] & (MAX_COLUMNS - 1)
        workspace.indices[uint64(child.indices_start + position)] = column
    return end - keys


@jit_inline
def _merge_duplicate_rows(workspace: Workspace, child: np.record, weights: int) -> None:
    """Replace the rows that have the same candidates by their AND, with their total weight.

    Every descendant's extent holds all such rows or none, so supports and closures are unchanged.
    """
    words, indices = workspace.words, workspace.indices
    n_planes, n_rows = child.n_planes, child.n_rows
    hashes, originals = child.words_end, child.indices_end
    workspace.state[0].work += n_rows * (n_planes + 1) >> 1
    for plane in range(n_planes):
        source = weights + (plane + 1) * child.stride
        mask = words[uint64(child.words_start + n_planes + plane)]
        for row in range(0, n_rows, WIDTH):
            previous = simd.load(words, hashes + row) if plane else simd.broadcast(0)
            bits = simd.bitwise_and(simd.load(words, source + row), mask)
            simd.store(words, hashes + row, simd.add(simd.mix(previous, HASH_MULTIPLIER), bits))
    find_duplicate_rows(workspace, hashes, n_rows, originals)
    if n_planes > 1:  # a single word is its own hash, and cannot collide
        mismatch = 0
        for plane in range(n_planes):
            source = weights + (plane + 1) * child.stride
            mask = words[uint64(child.words_start + n_planes + plane)]
            for row in range(n_rows if mask else 0):
                original = indices[uint64(originals + row)]
                mismatch |= (words[uint64(source + row)] ^ words[uint64(source + original)]) & mask
        if mismatch:
            return

    # Each hash is overwritten by 2 * (the row's new index) + is_duplicate.
    targets = hashes
    n_unique = 0
    for row in range(n_rows):
        original = indices[uint64(originals + row)]
        is_duplicate = int64(original != row)
        words[uint64(targets + row)] = 2 * n_unique
        new_row = words[uint64(targets + original)] >> 1
        words[uint64(targets + row)] = 2 * new_row + is_duplicate
        offset = uint64(weights + new_row)
        words[offset] = words[uint64(weights + row)] + (words[offset] & -is_duplicate)
        n_unique += 1 - is_duplicate
    for plane in range(n_planes):
        source = weights + (plane + 1) * child.stride
        for row in range(n_rows):
            target = words[uint64(targets + row)]
            offset = uint64(source + (target >> 1))
            words[offset] = words[uint64(source + row)] & (words[offset] | (target & 1) - 1)
    child.n_rows = n_unique


@jit_inline
def _stage_columns(workspace: Workspace, child: np.record, weights: int) -> None:
    """Transpose at most 64 rows, and stage the non-empty columns as `push_column_frame` expects."""
    words, indices, n_planes = workspace.words, workspace.indices, child.n_planes
    width = 64 * n_planes
    transposed = child.words_end + width + WIDTH
    staged = end = transposed + width
    staged_ids = child.indices_start + width
    all_rows = make_low_mask(child.n_rows)
    for plane in range(n_planes):
        simd.transpose_bits(words, weights + (plane + 1) * child.stride, transposed + 64 * plane)
    for is_candidate_pass in range(2):  # the excluded columns come first
        child.next = end - staged
        for plane in range(n_planes):
            selected = words[uint64(child.words_start + n_planes + plane)]
            if not is_candidate_pass:
                selected = words[uint64(child.words_start + plane)] & ~selected
            for bit in range(0, 64, WIDTH):
                column = 64 * plane + bit
                columns = simd.bitwise_and(simd.load(words, transposed + column), all_rows)
                mask = (selected >> bit) & ~simd.equal(columns, 0)
                ids = simd.load(indices, child.column_ids + column)
                simd.compress_store(indices, staged_ids + end - staged, ids, mask)
                end = simd.compress_store(words, end, columns, mask)
    child.column_ids, child.staged_columns, child.n_columns = staged_ids, staged, end - staged
