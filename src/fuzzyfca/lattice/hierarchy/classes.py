"""The object and attribute concepts of an encoded context."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fuzzyfca._messages import Option
from fuzzyfca._utils.chunking import iter_row_slices
from fuzzyfca._utils.csr import CsrSets, compute_offsets, gather_rows
from fuzzyfca._utils.progress import Progress
from fuzzyfca.core.degrees import DEGREE_SCALE
from fuzzyfca.encoding.bit_matrix import BitMatrix
from fuzzyfca.encoding.crisp_encoding import validate_encoding_size
from fuzzyfca.encoding.methods import Closure
from fuzzyfca.errors import TooManyConceptsError
from fuzzyfca.search.problem import SearchProblem

type Integers = NDArray[np.int64]

_CHUNK_ENTRIES = 1 << 24
# Once `max_classes` is exceeded, the advice is extrapolated from a sample of the rows. The sample
# has this many row comparisons at least, and this many classes above the advised support.
_MIN_SAMPLE_CELLS, _MIN_SAMPLE_CLASSES = 1 << 30, 200
_SAMPLE_MARGIN = 0.7


def find_classes(problem: SearchProblem, max_classes: float) -> tuple[CsrSets, Integers]:
    """Return the intents, as encoded columns, and the extent weights of the classes."""
    encoding = problem.encoding
    min_weight = max(1, problem.min_weight)
    first_rows, groups = find_distinct_rows(encoding.matrix)
    matrix = encoding.matrix.take_rows(first_rows)
    row_weights = np.bincount(groups, encoding.weights, len(first_rows)).astype(np.int64)

    columns = np.arange(encoding.n_columns)
    if isinstance(problem.method, Closure):
        columns = columns[encoding.column_degrees == DEGREE_SCALE]
    columns = columns[find_distinct_rows(matrix.transposed.take_rows(columns))[0]]
    column_weights = np.concatenate(
        [row_weights[:0], *(_sum_weights(s, row_weights) for s in _iter_extents(matrix, columns))]
    )
    columns, column_weights = (a[column_weights >= min_weight] for a in (columns, column_weights))

    rows = np.unique(groups[encoding.rows.scaled_degrees == DEGREE_SCALE])
    rows = np.random.default_rng(0).permutation(rows)  # so that a prefix is a random sample
    n_allowed = max_classes if len(columns) <= max_classes else -1
    n_sampled = max(
        _MIN_SAMPLE_CELLS / max(1, matrix.n_rows), _MIN_SAMPLE_CLASSES * len(rows) / max_classes
    )
    weights = _compute_object_weights(matrix, rows, row_weights, min_weight, n_allowed, n_sampled)
    is_kept = weights >= min_weight
    if np.count_nonzero(is_kept) > n_allowed:
        factor = 1 if len(weights) == len(rows) else len(rows) / len(weights) / _SAMPLE_MARGIN
        counts = np.repeat([1, factor], [len(columns), len(weights)])
        raise _make_limit_error(problem, np.append(column_weights, weights), counts, max_classes)

    object_matrix = matrix.take_rows(rows[is_kept])
    validate_encoding_size(8 * (n_entries := object_matrix.n_nonzero))
    parts = [object_matrix.to_csr()]
    for extents in _iter_extents(matrix, columns):
        parts.append(matrix.find_common_columns(extents))
        validate_encoding_size(8 * (n_entries := n_entries + len(parts[-1].indices)))
    intents = CsrSets.concatenate_sets(parts)
    distinct, _ = find_distinct_rows(BitMatrix(intents, encoding.n_columns))
    weights = np.append(weights[is_kept], column_weights)[distinct]
    if len(distinct) > max_classes:
        raise _make_limit_error(problem, weights, np.ones(len(weights)), max_classes)
    return intents.take_sets(distinct), weights


def find_distinct_rows(matrix: BitMatrix) -> tuple[Integers, Integers]:
    """Return one row index per distinct row, and for each row the index of its group."""
    indptr, word_indices, words, _ = matrix.rows
    for seed in itertools.count():  # repeated only after a hash collision
        keys = np.random.default_rng(seed).integers(1 << 62, size=matrix.n_words)[word_indices] | 1
        mixed = (words ^ (words >> 32 & 0xFFFFFFFF)) * keys
        mixed = (mixed ^ (mixed >> 29)) * keys
        hashes, groups = np.unique(np.diff(compute_offsets(mixed)[indptr]), return_inverse=True)
        representatives = np.empty(len(hashes), np.int64)
        representatives[groups] = np.arange(matrix.n_rows)
        offsets, entries = gather_rows(indptr, representatives[groups])
        pairs = (indptr, offsets), (words, words[entries]), (word_indices, word_indices[entries])
        if all(itertools.starmap(np.array_equal, pairs)):
            break
    return representatives, groups


def _iter_extents(matrix: BitMatrix, columns: Integers) -> Iterator[CsrSets]:
    """Yield the rows of each of `columns`, in chunks."""
    for span in iter_row_slices(len(columns), _CHUNK_ENTRIES, max(matrix.n_rows, matrix.n_columns)):
        yield matrix.transposed.take_rows(columns[span]).to_csr()


def _sum_weights(extents: CsrSets, row_weights: Integers) -> Integers:
    return np.diff(compute_offsets(row_weights[extents.indices])[extents.indptr])


def _compute_object_weights(
    matrix: BitMatrix,
    rows: Integers,
    row_weights: Integers,
    min_weight: int,
    n_allowed: float,
    n_sampled: float,
) -> Integers:
    """Return the extent weight of each row's concept.

    If more than `n_allowed` reach `min_weight`, the result may end after `n_sampled` rows.
    """
    parts, n_kept = [row_weights[:0]], 0
    with Progress("Finding the classes", len(rows)) as progress:
        for span in iter_row_slices(len(rows), _CHUNK_ENTRIES, matrix.n_rows):
            extents = matrix.find_common_rows(matrix.take_rows(rows[span]).to_csr())
            parts.append(_sum_weights(extents, row_weights))
            n_kept += int(np.count_nonzero(parts[-1] >= min_weight))
            if n_kept > n_allowed and span.stop > n_sampled:
                break
            progress.set_completed(span.stop)
    return np.concatenate(parts)


def _make_limit_error(
    problem: SearchProblem, weights: Integers, counts: np.ndarray, max_classes: float
) -> TooManyConceptsError:
    """Return the error for classes of these `weights`, each counted `counts` times."""
    order = np.argsort(-weights)
    n_fitting = int(np.searchsorted(counts[order].cumsum()[:-1], max_classes, "right"))
    support = math.ceil((weights[order[n_fitting]] + 1) / problem.encoding.denominator)
    return TooManyConceptsError(
        t"The hierarchy has more classes than {Option('max_classes', max_classes)}.",
        suggestions=[
            t"a higher support: {Option('min_support', support)} fits",
            t"fewer attributes or, with a graded method, fewer {Option('grades')}",
        ],
        alternatives=t"Or raise {Option('max_classes')}.",
    )
