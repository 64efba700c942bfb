"""Stability (Kuznetsov 2007): exact, by Möbius inversion, or bounded by the lower covers.

Stability saturates at 1 in a float, so both kernels compute `delta` and `factor` such that
1 - stability = factor * 2^-delta. `delta` is the minimum loss of support to a lower cover, and is
infinite for the bottom.
"""

import numpy as np

from fuzzyfca._kernels.bit_rows import BitRows, intersect_rows, write_bit_indices
from fuzzyfca._kernels.jit import jit_kernel, jit_no_alloc
from fuzzyfca._utils.csr import CsrSets

NEGLIGIBLE_EXPONENT = 80  # millions of terms below 2^-80 do not change `factor`
_UNDERFLOW_EXPONENT = 1100  # 2^-1100 is 0 in a float64
_POWERS = np.array([0.5**exponent for exponent in range(_UNDERFLOW_EXPONENT + 1)])


@jit_kernel
def compute_exact_instability(
    concepts_by_column: BitRows,
    intents: CsrSets,
    sizes: np.ndarray,
    stabilities: np.ndarray,
    result: np.ndarray,
    start: int,
) -> None:
    """Compute `delta` and `factor` for the concepts `start`, `start + 1`, ...

    Every subset of an extent generates exactly one concept at or below it. The concepts must be a
    complete lattice, sorted by increasing extent size, so that the lower ones are computed first.

    Parameters
    ----------
    concepts_by_column : BitRows
        For each column, the concepts whose intent contains it.
    intents : CsrSets
        The columns of each concept, from `start` on.
    sizes : int64 array of shape (n_concepts,)
        The extent sizes.
    stabilities : float64 array of shape (n_concepts,)
        Input before `start`, and output for these concepts.
    result : float64 array of shape (2, n_concepts)
        Output: the rows `delta` and `factor`.
    """
    word_indices, words = np.empty(len(sizes), np.uint32), np.empty(len(sizes), np.int64)
    below = np.empty(len(sizes), np.uint32)
    for offset in range(len(intents.indptr) - 1):
        upper = start + offset
        intent = intents.indices[intents.indptr[offset] : intents.indptr[offset + 1]]
        n_words = intersect_rows(concepts_by_column, intent, word_indices, words)
        n_below = write_bit_indices(word_indices[:n_words], words, below, 0) - 1  # omit `upper`
        delta, factor = np.inf, 1.0
        if n_below:
            max_size = sizes[below[n_below - 1]]
            delta, factor = float(sizes[upper] - max_size), 0.0
            for lower in below[:n_below]:
                exponent = min(max_size - sizes[lower], _UNDERFLOW_EXPONENT)
                factor += stabilities[lower] * _POWERS[exponent]
        result[0, upper], result[1, upper] = delta, factor
        stabilities[upper] = 1 - factor * 0.5**delta


@jit_no_alloc
def compute_instability_bounds(
    sizes: np.ndarray, indptr: np.ndarray, covers: np.ndarray, result: np.ndarray
) -> None:
    """Compute `delta` and an upper bound of `factor` (Buzmakov, Kuznetsov and Napoli 2014).

    Parameters
    ----------
    sizes, indptr, covers : arrays
        The output of `find_lower_covers`. A concept without covers lies above an empty bottom.
    result : float64 array of shape (n_concepts, 2)
        Output: `delta` and `factor`.
    """
    for index in range(len(sizes)):
        max_size, factor = 0, 0.0
        for cover in covers[indptr[index] : indptr[index + 1]]:
            max_size = max(max_size, cover.size)
        for cover in covers[indptr[index] : indptr[index + 1]]:
            factor += _POWERS[max_size - cover.size]
        result[index, 0], result[index, 1] = sizes[index] - max_size, max(factor, 1.0)
