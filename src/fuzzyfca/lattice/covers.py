"""The cover relation of stored concepts: the edges of the lattice diagram."""

import numpy as np
from numpy.typing import NDArray

from fuzzyfca._kernels import covers as kernels
from fuzzyfca._kernels.search.state import HASH_MULTIPLIER
from fuzzyfca._utils.csr import CsrSets
from fuzzyfca._utils.progress import Progress
from fuzzyfca.errors import InputError
from fuzzyfca.lattice.lower_covers import CoverFinder
from fuzzyfca.search.store import ConceptBatch, ConceptStore

# Memory is committed only when it is written, so spare capacity is cheaper than a copy.
_RESERVED_EDGES_PER_CONCEPT = 12
_RESERVED_WORDS_PER_INTENT = 8


def compute_covers(store: ConceptStore) -> NDArray[np.int32]:
    """Return the (lower, upper) index pairs of the concepts that have none between them."""
    if len(store) < 2:
        return np.empty((0, 2), np.int32)
    matrix = store.problem.encoding.matrix
    matrix = matrix.transposed if store.is_transposed else matrix
    finder = CoverFinder(matrix, min_size=_compute_min_size(store))
    hash_table, bottom = _build_hash_table(store, finder.labels)

    def find_edges(start: int, batch: ConceptBatch) -> tuple[int, list[NDArray[np.int32]]]:
        scratch = np.zeros(matrix.n_words, np.int64), np.empty(2 * matrix.n_columns, np.int64)
        parts = []
        for offset, intents, _, indptr, covers in finder.iter_covers(batch.stored_sets):
            edges = np.empty((len(covers) + intents.n_sets, 2), np.int32)
            count = kernels.write_edges(
                hash_table, intents, indptr, covers, start + offset, bottom, *scratch, edges
            )
            # Transposing a context reverses the order of its lattice.
            parts.append(edges[:count, ::-1] if store.is_transposed else edges[:count])
        return start + len(batch), parts

    edges, end = np.empty((_RESERVED_EDGES_PER_CONCEPT * len(store), 2), np.int32), 0
    with Progress("Finding the edges", len(store)) as progress:
        for n_done, parts in store.map_batches(find_edges, finder.batch_size):
            for part in parts:
                if end + len(part) > len(edges):
                    edges.resize((2 * end + len(part), 2), refcheck=False)
                edges[end : end + len(part)] = part
                end += len(part)
            progress.set_completed(n_done)
    edges.resize((end, 2), refcheck=False)
    return edges


def build_adjacency(edges: NDArray[np.int32], n_concepts: int) -> CsrSets:
    """Return, for each concept, the targets of the (source, target) `edges` that start at it."""
    sources, targets = edges.T
    sizes = np.bincount(sources, minlength=n_concepts)
    return CsrSets.from_sizes(sizes, targets[np.argsort(sources, kind="stable")])


def _compute_min_size(store: ConceptStore) -> int:
    """Return a lower bound of the row count of every nonempty extent in the stored orientation."""
    if store.is_transposed:
        return 1
    return max(1, -(-int(store.weights.min()) // int(store.problem.encoding.weights.max())))


def _build_hash_table(
    store: ConceptStore, labels: NDArray[np.int64]
) -> tuple[kernels.IntentHashTable, int]:
    """Return the hash table, and the index of the concept with all columns or else -1."""
    slots = np.zeros(2 << len(store).bit_length(), np.int64)
    bits = np.zeros(-(-len(labels) // 64), np.int64)
    records = np.empty(
        2 + len(store) * (1 + min(_RESERVED_WORDS_PER_INTENT, len(bits))), kernels.RECORD
    )
    start, end, bottom = 0, 1, -1
    for batch in store.iter_batches():
        intents, sizes = batch.stored_sets, batch.stored_sets.sizes
        n_required = end + len(batch) + int(np.minimum(sizes, len(bits)).sum()) + 1
        if n_required > len(records):
            previous, records = records, np.empty(2 * n_required, kernels.RECORD)
            records[:end].view(np.uint32)[:] = previous[:end].view(np.uint32)
        hash_table = kernels.IntentHashTable(slots, records, labels, HASH_MULTIPLIER)
        hashes = np.empty(len(batch), np.int64)
        if (end := kernels.insert_concepts(hash_table, intents, start, end, bits, hashes)) < 0:
            raise InputError("The lattice file is damaged (duplicate concept). Recompute it.")
        if sizes.max() == len(labels):
            bottom = start + int(sizes.argmax())
        start += len(batch)
    return hash_table, bottom
