"""A graded context as a binary matrix with an isomorphic lattice: the only input of the search.

Each row is a pair (object, degree) and each column a pair (attribute, degree). A fuzzy set is the
set of pairs whose degree it reaches. All degrees here are scaled: `DEGREE_SCALE` stands for 1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fuzzyfca._kernels.decoding import decode_grade_pairs
from fuzzyfca._messages import Option
from fuzzyfca._utils.chunking import iter_row_slices
from fuzzyfca._utils.csr import CsrSets, compute_offsets, concatenate_ranges, make_kernel_sets
from fuzzyfca.core.context import Context
from fuzzyfca.core.degrees import DEGREE_SCALE, FuzzySets
from fuzzyfca.encoding.bit_matrix import BitMatrix, pack_bits
from fuzzyfca.errors import LimitError

MAX_BYTES = 2 << 30
_CHUNK_CELLS = 1 << 18


@dataclass(frozen=True)
class GradePairs:
    """Sorted pairs of an element (object or attribute) and a degree, as two int32 arrays.

    The last pair of every element has the degree 1.
    """

    indices: np.ndarray
    scaled_degrees: np.ndarray

    @classmethod
    def from_common_degrees(cls, n_elements: int, degrees: np.ndarray | None = None) -> GradePairs:
        """Pair every element with the same `degrees`: by default, only 1."""
        degrees = np.array([DEGREE_SCALE], np.int32) if degrees is None else degrees
        validate_encoding_size(12 * n_elements * len(degrees))
        elements = np.arange(n_elements, dtype=np.int32)
        return cls(elements.repeat(len(degrees)), np.tile(degrees, n_elements))

    @classmethod
    def from_context(cls, context: Context, axis: int) -> GradePairs:
        """Pair each object (axis 0) or attribute (axis 1) with its positive degrees and with 1."""
        if context.is_sparse:
            cells = context.scaled_degrees.tocoo()
            elements, degrees = cells.coords[axis], cells.data
        else:
            rows = np.sort(context.scaled_degrees.T if axis else context.scaled_degrees, axis=1)
            is_distinct = np.diff(rows, axis=1, prepend=np.int32(0)) > 0
            elements, degrees = np.nonzero(is_distinct)[0], rows[is_distinct]
        is_partial = degrees < DEGREE_SCALE
        top_keys = _make_keys(np.arange(context.shape[axis]), DEGREE_SCALE)
        keys = np.sort(np.append(_make_keys(elements[is_partial], degrees[is_partial]), top_keys))
        elements, degrees = np.divmod(keys[np.diff(keys, prepend=-1) > 0], DEGREE_SCALE + 1)
        return cls(elements.astype(np.int32), degrees.astype(np.int32))

    def __len__(self) -> int:
        return len(self.indices)

    @cached_property
    def has_one_pair_per_element(self) -> bool:
        """Whether every degree is 1, so that a pair's index is its element."""
        return bool((self.scaled_degrees == DEGREE_SCALE).all())

    @cached_property
    def previous_degrees(self) -> np.ndarray:
        """The degree of each pair's predecessor, or 0 for the first pair of an element."""
        return np.roll(self.scaled_degrees, 1) % DEGREE_SCALE

    def find_covering_pairs(self, degrees: np.ndarray) -> np.ndarray:
        """Return the smallest set of pairs that covers the dense fuzzy set `degrees`."""
        return np.flatnonzero(self.previous_degrees < degrees[self.indices])

    def find_pairs(self, elements: np.ndarray, degrees: np.ndarray) -> np.ndarray:
        """For each (element, degree), return the index of the last pair that is not greater."""
        keys = _make_keys(self.indices, self.scaled_degrees)
        return np.searchsorted(keys, _make_keys(elements, degrees), "right") - 1

    def encode_sets(self, fuzzy_sets: FuzzySets) -> CsrSets:
        """For each fuzzy set, return the pairs whose degree it reaches."""
        indptr, elements, degrees = fuzzy_sets
        if self.has_one_pair_per_element:
            return _filter_entries(indptr, elements, degrees == DEGREE_SCALE)
        ends = np.flatnonzero(self.scaled_degrees == DEGREE_SCALE) + 1
        starts = np.concatenate([[0], ends[:-1]])[elements]
        sizes = self.find_pairs(elements, degrees) + 1 - starts
        validate_encoding_size(20 * int(sizes.sum()))
        return make_kernel_sets(compute_offsets(sizes)[indptr], concatenate_ranges(starts, sizes))

    def decode_sets(self, pair_sets: CsrSets, *, is_sorted: bool = False) -> FuzzySets:
        """Invert `encode_sets`. `is_sorted` states that each set is in ascending order."""
        if is_sorted and self.has_one_pair_per_element:
            indptr, indices = pair_sets
            degrees = np.full(len(indices), DEGREE_SCALE, np.int32)
            return FuzzySets(indptr, indices.view(np.int32), degrees)
        return FuzzySets(*decode_grade_pairs(pair_sets, self.indices, self.scaled_degrees))


@dataclass(frozen=True)
class Encoding:
    """The binary matrix and its labels. Row `r` counts as `weights[r] / denominator` objects."""

    matrix: BitMatrix
    rows: GradePairs
    columns: GradePairs
    weights: np.ndarray
    denominator: int = 1

    @classmethod
    def from_object_rows(cls, matrix: BitMatrix, columns: GradePairs) -> Encoding:
        """Return an encoding with crisp extents: one row of weight 1 per object."""
        rows = GradePairs.from_common_degrees(matrix.n_rows)
        return cls(matrix, rows, columns, np.ones(matrix.n_rows, np.int64))

    @property
    def n_rows(self) -> int:
        return self.matrix.n_rows

    @property
    def n_columns(self) -> int:
        return self.matrix.n_columns

    @property
    def column_attribute(self) -> np.ndarray:
        return self.columns.indices

    @property
    def column_degrees(self) -> np.ndarray:
        return self.columns.scaled_degrees


def compute_alpha_cut(context: Context, alpha: int) -> BitMatrix:
    """Return the matrix of the cells whose scaled degree is at least `alpha`."""
    if context.is_sparse:
        return BitMatrix(list_alpha_cut_cells(context, alpha)[0], context.shape[1])
    return _pack_in_chunks(*context.shape, lambda rows: context.scaled_degrees[rows] >= alpha)


def list_alpha_cut_cells(context: Context, alpha: int) -> tuple[CsrSets, np.ndarray]:
    """Return each object's attributes of scaled degree at least `alpha`, and those degrees."""
    table = context.scaled_degrees
    mask = context._stored_degrees >= alpha
    if context.is_sparse:
        degrees = table.data if mask.all() else table.data[mask]
        return _filter_entries(table.indptr, table.indices, mask), degrees
    return make_kernel_sets(compute_offsets(mask.sum(axis=1)), np.nonzero(mask)[1]), table[mask]


def encode_graded_context(
    context: Context,
    rows: GradePairs,
    columns: GradePairs,
    residuum: Callable[[np.ndarray, np.ndarray], np.ndarray],
    *,
    preserves_zeros: bool = True,
) -> BitMatrix:
    """Set the bit of (object, a) and (attribute, b) where `residuum(a, cell) >= b`.

    `preserves_zeros` states that `residuum(a, 0)` is always 0, so a sparse context stays sparse.
    """
    table = context.scaled_degrees
    if context.is_sparse and preserves_zeros:
        validate_encoding_size(20 * int(np.diff(table.indptr)[rows.indices].sum()))
        cells = table[rows.indices]
        degrees = residuum(rows.scaled_degrees.repeat(np.diff(cells.indptr)), cells.data)
        pair_sets = columns.encode_sets(FuzzySets(cells.indptr, cells.indices, degrees))
        return BitMatrix(pair_sets, len(columns))

    def compute_bits(span: slice) -> np.ndarray:
        cells = table[rows.indices[span]]
        cells = cells.toarray() if context.is_sparse else cells
        degrees = residuum(rows.scaled_degrees[span, None], cells)
        return degrees[:, columns.indices] >= columns.scaled_degrees

    return _pack_in_chunks(len(rows), len(columns), compute_bits)


def validate_encoding_size(n_bytes: int) -> None:
    """Raise `LimitError` before an allocation of over `MAX_BYTES`."""
    if n_bytes > MAX_BYTES:
        raise LimitError(
            t"With this many distinct degrees the table needs {n_bytes / 2**30:,.1f} GB before the "
            t"search starts, and the limit is {MAX_BYTES >> 30} GB. Try fewer grades, such as "
            t"{Option('grades', 5)}, the threshold method, or fewer objects or attributes."
        )


def _filter_entries(indptr: np.ndarray, indices: np.ndarray, mask: np.ndarray) -> CsrSets:
    """Return kernel sets of the entries in `mask`, with no copy if that is all of them."""
    sets = make_kernel_sets(indptr, indices)
    return sets if mask.all() else sets.filter_entries(mask)


def _pack_in_chunks(n_rows: int, width: int, get_bits: Callable[[slice], np.ndarray]) -> BitMatrix:
    n_words = -(-width // 64)
    validate_encoding_size(12 * n_rows * n_words)
    packed = np.empty((n_rows, n_words), np.int64)
    for span in iter_row_slices(n_rows, _CHUNK_CELLS, width):
        packed[span] = pack_bits(get_bits(span))
    return BitMatrix.from_packed(packed, width)


def _make_keys(elements: np.ndarray, degrees: np.ndarray | int) -> np.ndarray:
    """Return int64 keys that sort by element, then by degree."""
    return elements.astype(np.int64) * (DEGREE_SCALE + 1) + degrees
