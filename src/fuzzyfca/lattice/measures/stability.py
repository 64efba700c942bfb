"""Stability: the fraction of the subsets of an extent that derive its intent."""

from typing import NamedTuple

import numpy as np

from fuzzyfca._kernels import stability as kernels
from fuzzyfca._messages import Option
from fuzzyfca._utils.chunking import iter_row_slices
from fuzzyfca._utils.csr import make_kernel_sets
from fuzzyfca._utils.progress import Progress
from fuzzyfca.encoding.bit_matrix import BitMatrix
from fuzzyfca.encoding.methods import Closure
from fuzzyfca.errors import InputError
from fuzzyfca.lattice.covers import compute_covers
from fuzzyfca.lattice.lower_covers import CoverFinder
from fuzzyfca.lattice.measures.ranking import Scores
from fuzzyfca.search.driver import search_first_concepts
from fuzzyfca.search.store import ConceptBatch, ConceptStore

MAX_EXACT = 30_000
"""The size of the largest complete lattice whose stability is exact. The cost is quadratic."""
_EXACT_BATCH_SIZE = 1024


class Stability(NamedTuple):
    """The result of `Lattice.stability` and `Lattice.log_stability`.

    Parameters
    ----------
    low, high : ndarray of shape (n_concepts,)
        The lower and the upper bound for each concept.
    is_exact : bool
        Whether both bounds are the exact value.
    """

    low: np.ndarray
    high: np.ndarray
    is_exact: bool


class Instability(NamedTuple):
    """1 - stability as `factor * 2**-delta`, which neither saturates nor underflows.

    `delta` is the minimum loss of support to a lower cover. Unless `is_exact`, `factor` is an upper
    bound, and 1 is the lower bound.
    """

    delta: np.ndarray
    factor: np.ndarray
    is_exact: bool

    def to_stability(self) -> Stability:
        scale = np.exp2(-self.delta)
        low = np.maximum(0, 1 - self.factor * scale)
        return Stability(low, low if self.is_exact else 1 - scale, self.is_exact)

    def to_log_stability(self) -> Stability:
        low = np.maximum(0, self.delta - np.log2(self.factor))
        return Stability(low, low if self.is_exact else self.delta, self.is_exact)


def score_by_stability(store: ConceptStore) -> Scores:
    """Rank by log stability, because stability itself saturates at 1."""
    instability = compute_instability(store)
    low, high, is_exact = instability.to_stability()
    log_low, log_high, _ = instability.to_log_stability()
    if is_exact:
        return Scores((log_low,), {"stability": low, "log_stability": log_low})
    columns = {"stability_low": low, "stability_high": high, "log_stability_low": log_low}
    return Scores((log_low, log_high), columns)


def compute_instability(store: ConceptStore) -> Instability:
    """Return exact values if the complete lattice has at most `MAX_EXACT` concepts, else bounds."""
    if isinstance(store.problem.method, Closure):
        raise InputError(
            t"Stability counts the subsets of an extent, so it needs crisp extents. Use "
            t"{Option('Threshold')} or {Option('OneSided')}, or {Option('sort_by', 'lift')}."
        )
    store.problem.require_full_context("Stability")
    if not len(store):
        return Instability(np.empty(0), np.empty(0), is_exact=True)
    if len(store) > MAX_EXACT:
        return _compute_bounds(store)
    if store.problem.is_complete:
        return _compute_exact(store)
    complete, is_exhaustive = search_first_concepts(store.problem.with_min_weight(0), MAX_EXACT)
    if not is_exhaustive:
        return _compute_bounds(store)
    delta, factor, _ = _compute_exact(complete)
    index_by_intent = {bytes(bits): index for index, bits in enumerate(_pack_intents(complete))}
    indices = [index_by_intent[bytes(bits)] for bits in _pack_intents(store)]
    return Instability(delta[indices], factor[indices], is_exact=True)


def _compute_bounds(store: ConceptStore) -> Instability:
    # The order of a transposed store suits only its own orientation, which gives the upper covers.
    if store.is_transposed and store.problem.min_weight <= 1:
        return _compute_bounds_from_edges(store)
    matrix = store.problem.encoding.matrix
    finder = CoverFinder(matrix, max_deficit=kernels.NEGLIGIBLE_EXPONENT)
    result = np.empty((len(store), 2))

    def bound_batch(start: int, batch: ConceptBatch) -> int:
        for part in finder.iter_covers(batch.columns):
            output = result[start + part.start :]
            kernels.compute_instability_bounds(part.extent_sizes, part.indptr, part.covers, output)
        result[start + np.flatnonzero(batch.columns.sizes == matrix.n_columns), 0] = np.inf
        return start + len(batch)

    with Progress("Bounding stability", len(store)) as progress:
        for n_done in store.map_batches(bound_batch, finder.batch_size):
            progress.set_completed(n_done)
    delta, factor = result.T
    return Instability(delta, factor, is_exact=False)


def _compute_bounds_from_edges(store: ConceptStore) -> Instability:
    """`store` must be transposed, and hold every concept with a nonempty extent."""
    lower, upper = compute_covers(store).T
    sizes = store.weights
    lower_sizes, max_sizes = sizes[lower], np.zeros_like(sizes)
    np.maximum.at(max_sizes, upper, lower_sizes)
    # A concept without an edge lies above an empty bottom, which gives the factor 1.
    factor = np.maximum(1, np.bincount(upper, np.exp2(lower_sizes - max_sizes[upper]), len(sizes)))
    delta = (sizes - max_sizes).astype(float)
    delta[sizes == store.problem.encoding.matrix.full_rows.sum()] = np.inf
    return Instability(delta, factor, is_exact=False)


def _compute_exact(store: ConceptStore) -> Instability:
    """`store` must hold a complete lattice."""
    pairs = store.problem.encoding.columns
    order = np.argsort(store.weights, kind="stable")
    sizes = store.weights[order]
    concepts_by_column = BitMatrix.from_packed(_pack_intents(store)[order], len(pairs)).transposed
    stabilities, result = np.empty(len(store)), np.empty((2, len(store)))
    for rows in iter_row_slices(len(store), _EXACT_BATCH_SIZE):
        intents = store.take_concepts(order[rows]).decode_intents()
        # The column of an attribute's degree implies the columns of its lower degrees.
        columns = make_kernel_sets(intents.starts, pairs.find_pairs(intents.members, intents.units))
        kernels.compute_exact_instability(
            concepts_by_column.rows, columns, sizes, stabilities, result, rows.start
        )
    delta, factor = result[:, np.argsort(order)]
    return Instability(delta, factor, is_exact=True)


def _pack_intents(store: ConceptStore) -> np.ndarray:
    """Return each intent as a row of bits, which is independent of the store's orientation."""
    pairs = store.problem.encoding.columns
    intents = (pairs.encode_sets(batch.decode_intents()) for batch in store.iter_batches())
    return np.concatenate([BitMatrix(sets, len(pairs)).to_packed() for sets in intents])
