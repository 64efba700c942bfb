"""The edges of a lattice: the index of each lower cover, found by the hash of its intent.

The hash only selects candidates. A stored intent that has the upper intent and the cover's column
contains the cover's intent, so equal sizes prove that they are equal.
"""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint64

from fuzzyfca._kernels.bits import popcount, prefetch
from fuzzyfca._kernels.jit import jit_inline, jit_no_alloc
from fuzzyfca._kernels.sorting import sort_distinct_words
from fuzzyfca._utils.csr import CsrSets

RECORD = np.dtype([("word", np.int64), ("word_index", np.uint32)])
"""A nonzero word of an intent, or the header before them: size << 32 | concept, and their count."""

_OFFSET_MASK = (1 << 40) - 1
_PREFETCH_DISTANCE = 12


class IntentHashTable(NamedTuple):
    """The concepts of a lattice, keyed by the hash of their intents, with linear probing."""

    slots: np.ndarray  # int64, a power of two of them: 24 hash bits and a record offset, or 0
    records: np.ndarray  # RECORD, from offset 1
    labels: np.ndarray  # int64, per column: an intent's hash is computed from their sum
    multiplier: int


@jit_inline
def _hash_labels(table: IntentHashTable, label_sum: int) -> int:
    product = label_sum * table.multiplier
    return product ^ (product >> 32 & 0xFFFFFFFF)


@jit_inline
def _find_slot(table: IntentHashTable, intent_hash: int, slot: int) -> int:
    """Return the first slot from `slot` on that is free or has the bits of `intent_hash`."""
    while True:
        slot &= len(table.slots) - 1
        entry = table.slots[uint64(slot)]
        if (entry == 0) | ((entry ^ intent_hash) & ~_OFFSET_MASK == 0):
            return slot
        slot += 1


@jit_inline
def _find_superset(
    table: IntentHashTable, intent_hash: int, bits: np.ndarray, n_bits: int, size: int
) -> int:
    """Return the slot of an intent of `size` columns with all `n_bits` of `bits`, or a free one."""
    slot = _find_slot(table, intent_hash, intent_hash)
    while table.slots[uint64(slot)]:
        offset, n_common = table.slots[uint64(slot)] & _OFFSET_MASK, 0
        header = table.records[uint64(offset)]
        for index in range(offset + 1, offset + 1 + header.word_index):
            record = table.records[uint64(index)]
            n_common += popcount(record.word & bits[record.word_index])
        if (n_common == n_bits) & (header.word >> 32 == size):
            break
        slot = _find_slot(table, intent_hash, slot + 1)
    return slot


@jit_inline
def _sum_labels(table: IntentHashTable, intents: CsrSets, index: int) -> int:
    label_sum = 0
    for column in intents.indices[intents.indptr[index] : intents.indptr[index + 1]]:
        label_sum += table.labels[column]
    return label_sum


@jit_no_alloc
def insert_concepts(
    table: IntentHashTable,
    intents: CsrSets,
    start: int,
    end: int,
    bits: np.ndarray,
    hashes: np.ndarray,
) -> int:
    """Insert the concepts `start`, `start + 1`, ... Return the new `end`, or -1 for a duplicate.

    Parameters
    ----------
    table : IntentHashTable
        Updated. Its records from `end` on are free, and suffice for these concepts.
    intents : CsrSets
        The columns of each concept to insert.
    bits, hashes : int64 arrays
        Scratch space: a zero bit for each column, and an element for each concept.
    """
    records = table.records
    for index in range(len(hashes)):
        hashes[index] = _hash_labels(table, _sum_labels(table, intents, index))
    for index in range(len(hashes)):
        ahead = hashes[uint64(min(index + _PREFETCH_DISTANCE, len(hashes) - 1))]
        prefetch(table.slots, ahead & (len(table.slots) - 1))
        intent = intents.indices[intents.indptr[index] : intents.indptr[index + 1]]
        for column in intent:
            bits[uint64(column >> 6)] |= 1 << (column & 63)
        slot = _find_superset(table, hashes[index], bits, len(intent), len(intent))
        if table.slots[uint64(slot)]:
            return -1
        table.slots[uint64(slot)] = hashes[index] & ~_OFFSET_MASK | end
        header, first = records[uint64(end)], end + 1
        end = first
        for column in intent:
            word, bits[uint64(column >> 6)] = bits[uint64(column >> 6)], 0
            records[uint64(end)].word, records[uint64(end)].word_index = word, column >> 6
            end += word != 0
        header.word, header.word_index = len(intent) << 32 | (start + index), end - first
    return end


@jit_no_alloc
def write_edges(
    table: IntentHashTable,
    intents: CsrSets,
    indptr: np.ndarray,
    covers: np.ndarray,
    start: int,
    bottom: int,
    bits: np.ndarray,
    found: np.ndarray,
    edges: np.ndarray,
) -> int:
    """Write the edges below the concepts `start`, `start + 1`, ..., and return their count.

    Parameters
    ----------
    table : IntentHashTable
        All concepts of the lattice. A cover that it lacks has no edge.
    intents : CsrSets
        The columns of each concept, from `start` on.
    indptr, covers : arrays
        The output of `find_lower_covers`. Each `label_sum` is replaced by the intent's hash.
    bottom : int
        The index of the concept with all columns, or -1.
    bits, found : int64 arrays
        Scratch space: a zero bit for each column, and two elements for each column.
    edges : int32 array of shape (len(covers) + n_concepts, 2)
        Output: (lower, upper), sorted by upper and then by lower.
    """
    for index in range(len(indptr) - 1):
        label_sum = _sum_labels(table, intents, index)
        for cover in covers[indptr[index] : indptr[index + 1]]:
            cover.label_sum = _hash_labels(table, label_sum + cover.label_sum)
    end, last = 0, len(covers) - 1
    for index in range(len(indptr) - 1):
        intent = intents.indices[intents.indptr[index] : intents.indptr[index + 1]]
        for column in intent:
            bits[uint64(column >> 6)] |= 1 << (column & 63)
        count = 0
        for offset in range(indptr[index], indptr[index + 1]):
            # Prefetch in two stages: a slot, and later the record that it points to.
            far = covers[uint64(min(offset + 2 * _PREFETCH_DISTANCE, last))].label_sum
            near = covers[uint64(min(offset + _PREFETCH_DISTANCE, last))].label_sum
            prefetch(table.slots, far & (len(table.slots) - 1))
            record = table.slots[uint64(near & (len(table.slots) - 1))] & _OFFSET_MASK
            prefetch(table.records, record)
            prefetch(table.records, record + 2)
            cover = covers[uint64(offset)]
            bits[uint64(cover.column >> 6)] ^= 1 << (cover.column & 63)
            size = len(intent) + cover.n_added
            slot = _find_superset(table, cover.label_sum, bits, len(intent) + 1, size)
            bits[uint64(cover.column >> 6)] ^= 1 << (cover.column & 63)
            record = table.slots[uint64(slot)] & _OFFSET_MASK
            found[uint64(count)] = table.records[uint64(record)].word & 0xFFFFFFFF
            count += record != 0
        for column in intent:
            bits[uint64(column >> 6)] = 0
        if (count == 0) & (bottom >= 0) & (bottom != start + index):
            found[0], count = bottom, int64(1)
        sort_distinct_words(found, count)
        for lower in found[:count]:
            edges[uint64(end), 0], edges[uint64(end), 1] = lower, start + index
            end += 1
    return end
