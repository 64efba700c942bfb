"""Apply fitted scales to the columns of a table."""

from collections.abc import Collection, Iterable, Mapping
from itertools import accumulate, pairwise

import numpy as np
lazy from scipy import sparse

from fuzzyfca._messages import Option
from fuzzyfca._utils.chunking import iter_row_slices
from fuzzyfca._utils.csr import compute_offsets
from fuzzyfca._utils.parallel import choose_n_jobs, map_on_threads
from fuzzyfca.constraints.model import Constraints
from fuzzyfca.core.context import MAX_DENSE_CELLS, CellMask
from fuzzyfca.core.degrees import DEGREE_SCALE
from fuzzyfca.errors import LimitError
from fuzzyfca.scaling.column import Column
from fuzzyfca.scaling.scales.base import Scale
from fuzzyfca.scaling.scales.nominal import Nominal

_BLOCK_CELLS = 1 << 21
_MIN_BLOCK_ROWS = 1 << 10
_MIN_SPARSE_CELLS = 20_000_000
_MAX_SPARSE_UNKNOWN_CELLS = MAX_DENSE_CELLS // 2


def list_attributes(scales: Iterable[Scale]) -> list[str]:
    return [attribute for scale in scales for attribute in scale.attributes]


def derive_constraints(scales: Collection[Scale]) -> Constraints:
    """Return the constraints that hold for every table that `scales` produce."""
    requires = {**scale.derive_requirements() for scale in scales}
    return Constraints(requires, [*scale.derive_exclusive_groups() for scale in scales])


def compute_dense_degrees(
    scales: Collection[Scale], columns: Mapping[str, Column], n_rows: int, dtype: type = np.int32
) -> np.ndarray:
    """Return the scaled degrees, of shape (n_rows, n_attributes)."""
    offsets = [0, *accumulate(len(scale.attributes) for scale in scales)]
    width = offsets[-1]
    _check_cell_count(scales, n_rows, width)
    n_jobs = choose_n_jobs(n_rows)
    encoded = list(
        map_on_threads(lambda each: each.encode_column(columns[each.column]), scales, n_jobs)
    )
    scaled_degrees: np.ndarray = np.empty((n_rows, width), dtype)

    def write_block(rows: slice) -> None:
        block = np.empty((width, rows.stop - rows.start), np.int32)
        for scale, values, (start, stop) in zip(scales, encoded, pairwise(offsets), strict=True):
            scale.write_degrees(values[rows], block[start:stop])
        scaled_degrees[rows] = block.T

    # A stride that is a power of two would cause cache conflicts in the transpose.
    block_rows = max(_MIN_BLOCK_ROWS, _BLOCK_CELLS // max(1, width)) | 16
    list(map_on_threads(write_block, iter_row_slices(n_rows, block_rows), n_jobs))
    return scaled_degrees


def compute_scaled_degrees(
    scales: Collection[Scale], columns: Mapping[str, Column], n_rows: int
) -> np.ndarray | sparse.csr_array:
    """Return the scaled degrees, as a sparse array if the table is large and mostly nominal."""
    width = len(list_attributes(scales))
    row_size = sum(1 if isinstance(scale, Nominal) else len(scale.attributes) for scale in scales)
    if n_rows * width < _MIN_SPARSE_CELLS or width < 8 * row_size:
        return compute_dense_degrees(scales, columns, n_rows)
    _check_cell_count([each for each in scales if not isinstance(each, Nominal)], n_rows, row_size)
    blocks = []
    for scale in scales:
        if isinstance(scale, Nominal):
            codes = scale.encode_column(columns[scale.column]).astype(np.int32)
            indptr = compute_offsets(codes >= 0).astype(np.int32)
            arrays = np.full(indptr[-1], DEGREE_SCALE, np.int32), codes[codes >= 0], indptr
            blocks.append(sparse.csr_array(arrays, shape=(n_rows, len(scale.values))))
        else:
            blocks.append(sparse.csr_array(compute_dense_degrees([scale], columns, n_rows)))
    return sparse.hstack(blocks, format="csr")


def compute_unknown_mask(
    scales: Collection[Scale], columns: Mapping[str, Column], *, is_sparse: bool
) -> CellMask | None:
    """Return the cells that come from missing values, or None if there are none."""
    masks = [scale.find_unknown_rows(columns[scale.column]) for scale in scales]
    if not any(mask.any() for mask in masks):
        return None
    widths = [len(scale.attributes) for scale in scales]
    missing_cells = np.array(masks).T
    if not is_sparse:
        return np.repeat(missing_cells, widths, axis=1)
    n_unknown = int(missing_cells.sum(axis=0) @ widths)
    if n_unknown > _MAX_SPARSE_UNKNOWN_CELLS:
        raise LimitError(
            t"The missing values would make {n_unknown:,} cells unknown; the limit is "
            t"{_MAX_SPARSE_UNKNOWN_CELLS:,}. Ignore or coarsen the columns with many categories, "
            t"or pass {Option('missing', 'absent')} to read missing values as 0."
        )
    return sparse.csr_array(missing_cells)[:, np.repeat(np.arange(len(widths)), widths)]


def _check_cell_count(scales: Collection[Scale], n_rows: int, width: int) -> None:
    if n_rows * width > MAX_DENSE_CELLS:
        widest = max(scales, key=lambda scale: len(scale.attributes), default=None)
        hint = f", starting with {widest.column!r}" if widest else ""
        raise LimitError(
            f"The scaled table would have {n_rows:,} × {width:,} cells; the limit is "
            f"{MAX_DENSE_CELLS:,}. Use fewer rows, or ignore or coarsen columns{hint}."
        )
