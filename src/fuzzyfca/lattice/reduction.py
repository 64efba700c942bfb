"""Clarification and reduction: smaller contexts with an isomorphic lattice."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from fuzzyfca._utils.csr import CsrSets
from fuzzyfca.core.axis import Axis
from fuzzyfca.core.context import Context, as_context
from fuzzyfca.encoding.bit_matrix import BitMatrix
from fuzzyfca.encoding.crisp_encoding import compute_alpha_cut
from fuzzyfca.errors import InputError

_BATCH_ENTRIES = 1 << 24


def clarify(context: Context) -> Context:
    """Remove the duplicate rows and the duplicate columns of a context.

    Under every method the lattice stays isomorphic, but supports then count distinct rows. An
    unknown cell equals only another unknown cell.

    Parameters
    ----------
    context : Context or array-like
        A crisp or graded context.

    Returns
    -------
    Context
        The first of each group of equal rows and equal columns. Its `notes` list the groups.

    Examples
    --------
    >>> clarify(Context([[1, 1, 0], [1, 1, 0], [0, 0, 1]], "abc", "xyz")).notes
    ('object a stands for b', 'attribute x stands for y')
    """
    context = as_context(context)
    rows, columns = find_first_duplicates(context, 0), find_first_duplicates(context, 1)
    clarified = context.take(np.unique(rows), np.unique(columns))
    clarified.notes = (*_iter_notes(context.rows, rows), *_iter_notes(context.columns, columns))
    return clarified


def reduce(context: Context) -> Context:
    """Clarify a crisp context, and remove each row and column that is an intersection of others.

    Parameters
    ----------
    context : Context or array-like
        A context whose degrees are all 0 or 1. As in the lattice, an unknown cell is not a cross.

    Returns
    -------
    Context
        The smallest context with an isomorphic lattice.

    Raises
    ------
    InputError
        If the context is graded.

    References
    ----------
    B. Ganter and R. Wille, "Formal Concept Analysis: Mathematical Foundations", section 1.2,
    Springer, 1999.

    Examples
    --------
    >>> reduce(Context([[1, 0], [0, 1], [0, 0]], "abc", "xy")).objects
    ('a', 'b')
    """
    context = clarify(context)
    if not context.is_crisp:
        raise InputError(
            "reduce needs a crisp context: in a graded one, the reducible rows and columns depend "
            "on the method. Use clarify, or apply a threshold: Context(context.to_frame() >= 0.5)."
        )
    # Rows or columns that differ only in unknown cells are duplicates in the lattice.
    if context.n_unknown:
        certain = Context._from_scaled_degrees(
            context.scaled_degrees, context.rows, context.columns
        )
        rows, columns = (np.unique(find_first_duplicates(certain, axis)) for axis in (0, 1))
        notes, context = context.notes, context.take(rows, columns)
        context.notes = notes
    matrix = compute_alpha_cut(context, 1)
    reduced = context.take(_find_irreducible(matrix), _find_irreducible(matrix.transposed))
    reduced.notes = context.notes
    return reduced


def find_first_duplicates(context: Context, axis: int) -> np.ndarray:
    """Return, for each row (axis 0) or column (axis 1), the index of the first equal one."""
    vectors = context._get_flagged_degrees().T if axis else context._get_flagged_degrees()
    if context.is_sparse:
        vectors = vectors.tocsr()
        cells = np.column_stack([vectors.indices, vectors.data]).astype(np.int32, copy=False)
        offsets = vectors.indptr.astype(np.int64) * 2
    else:
        cells, offsets = vectors, np.arange(len(vectors) + 1) * vectors.shape[1]
    data = cells.tobytes()
    keys = (data[start:stop] for start, stop in pairwise((offsets * cells.itemsize).tolist()))
    index_by_key: dict[bytes, int] = {}
    return np.array([index_by_key.setdefault(key, i) for i, key in enumerate(keys)], np.int64)


def _iter_notes(axis: Axis, first_indices: np.ndarray) -> Iterator[str]:
    """Yield one note for each group of duplicates."""
    duplicates: dict[int, list[str]] = {}
    for index in np.flatnonzero(first_indices != np.arange(axis.size)).tolist():
        duplicates.setdefault(first_indices[index], []).append(axis.names[index])
    for index, names in duplicates.items():
        yield f"{axis.kind} {axis.names[index]} stands for {', '.join(names)}"


def _find_irreducible(matrix: BitMatrix) -> np.ndarray:
    """Return the rows that differ from the intersection of their proper supersets."""
    row_sets, intersection_sizes = matrix.to_csr(), np.full(matrix.n_rows, matrix.n_columns)
    rarest = matrix.find_rarest_columns(row_sets)
    order = np.argsort(rarest)
    max_superset_counts = np.append(matrix.transposed.row_sizes, matrix.n_rows)[rarest[order]]
    batch_indices = np.cumsum(max_superset_counts) // _BATCH_ENTRIES
    for rows in np.split(order, np.flatnonzero(np.diff(batch_indices)) + 1):
        supersets = matrix.find_common_rows(row_sets.take_sets(rows))
        others = supersets.indices[supersets.indices != rows.repeat(supersets.sizes)]
        counts = supersets.sizes - 1
        proper_supersets = CsrSets.from_sizes(counts[counts > 0], others)
        intersection_sizes[rows[counts > 0]] = matrix.find_common_columns(proper_supersets).sizes
    return np.flatnonzero(intersection_sizes > matrix.row_sizes)
