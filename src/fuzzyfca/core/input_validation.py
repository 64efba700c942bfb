"""Conversion of DataFrames, arrays and sparse matrices to validated scaled degrees."""

import sys
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd
lazy from scipy import sparse

from fuzzyfca._messages import Option
from fuzzyfca._utils.chunking import CACHE_CELLS, iter_row_slices
from fuzzyfca.core.axis import Axis
from fuzzyfca.core.degrees import DEGREE_SCALE, UNKNOWN_FLAG, parse_unknown_cell, scale_degrees
from fuzzyfca.core.frames import convert_to_pandas
from fuzzyfca.errors import InputError
lazy from fuzzyfca.core.context import DegreeMatrix

Missing = Literal["error", "absent", "unknown"]
type _Labels = Iterable[object] | None

# Values that round to a degree in [0, 1]. As float64, so that float32 cells compare exactly.
_MIN_VALUE, _MAX_VALUE = np.float64(-0.5 / DEGREE_SCALE), np.float64(1 + 0.4999 / DEGREE_SCALE)


def convert_table(data: Any) -> tuple[np.ndarray | sparse.sparray, _Labels, _Labels]:
    """Return `data` as a 2-D array or sparse matrix, and its row and column labels, if any."""
    data = convert_to_pandas(data)
    # A module that was never imported has no instances, and importing it would slow start-up.
    if "pandas" in sys.modules and isinstance(data, pd.DataFrame):
        has_default_index = data.index.equals(pd.RangeIndex(len(data)))
        return _convert_frame(data), None if has_default_index else data.index, data.columns
    if not ("scipy.sparse" in sys.modules and sparse.issparse(data)):
        data = _convert_array(data)
    if data.ndim != 2:
        raise InputError(
            f"data must have 2 dimensions; got {data.ndim}. Pass a DataFrame, a 2-D array or a "
            "sparse matrix; for a file, use fuzzyfca.read."
        )
    return data, None, None


def validate_cells(
    values: np.ndarray | sparse.sparray, rows: Axis, columns: Axis, missing: Missing
) -> DegreeMatrix:
    """Return a copy of `values` as flagged degrees, or raise `InputError` for an invalid cell."""
    if not isinstance(values, np.ndarray):
        matrix = sparse.csr_array(values, copy=True)
        matrix.sum_duplicates()
        scaled_degrees, index = _scale_cells(matrix.data, missing)
        if index is not None:
            row, column = matrix.tocoo().row[index], matrix.indices[index]
            raise _make_cell_error(rows.names[row], columns.names[column], matrix.data.item(index))
        matrix.data = scaled_degrees
        return matrix
    matrix = np.empty(values.shape, np.int32)
    for chunk in iter_row_slices(rows.size, CACHE_CELLS, columns.size):
        matrix[chunk], index = _scale_cells(values[chunk], missing)
        if index is not None:
            row, column = divmod(chunk.start * columns.size + index, columns.size)
            raise _make_cell_error(rows.names[row], columns.names[column], values.item(row, column))
    return matrix


def _scale_cells(cells: np.ndarray, missing: Missing) -> tuple[NDArray[np.int32], int | None]:
    """Return the flagged degrees and None, or zeros and the flat index of an invalid cell."""
    if cells.dtype == bool:
        return cells * np.int32(DEGREE_SCALE), None
    flags = None
    if cells.dtype.kind not in "iuf":
        raw_cells = cells.ravel().tolist()
        flags = np.array(list(map(_parse_flags, raw_cells)), np.int32).reshape(cells.shape)
        cells = np.where(flags, 0, np.reshape(list(map(_parse_cell, raw_cells)), cells.shape))
    if missing != "error" and (is_missing := np.isnan(cells)).any():
        cells = np.where(is_missing, 0, cells)
        if missing == "unknown":
            flags = np.where(is_missing, np.int32(UNKNOWN_FLAG), 0 if flags is None else flags)
    if cells.size and not (cells.min() >= _MIN_VALUE and cells.max() <= _MAX_VALUE):
        is_valid = (cells >= _MIN_VALUE) & (cells <= _MAX_VALUE)
        return np.zeros(cells.shape, np.int32), int(np.argmin(is_valid))
    return scale_degrees(cells) if flags is None else scale_degrees(cells) | flags, None


def _parse_flags(cell: object) -> int:
    """Return the flagged degree of a cell that says `unknown`, and 0 for any other cell."""
    return (parse_unknown_cell(cell.strip()) or 0) if isinstance(cell, str) else 0


def _parse_cell(cell: Any) -> float:
    """Return `cell` as a float: NaN if it is empty, and infinity if it is not a number."""
    try:
        return np.nan if cell is None else float(cell)
    except TypeError, ValueError, OverflowError:
        return np.inf


def _make_cell_error(row_name: str, column_name: str, cell: object) -> InputError:
    location = f"Row {row_name!r}, column {column_name!r}"
    if np.isnan(_parse_cell(cell)):
        return InputError(
            # Functions that accept a DataFrame in place of a context have no `missing` parameter.
            t"{location} is empty (NaN). Fill it in, or build the context with "
            t"Context(data, {Option('missing', 'absent')}) to read empty cells as 0, or with "
            t"Context(data, {Option('missing', 'unknown')}) to keep them unknown."
        )
    return InputError(
        t"{location} holds {cell!r}, which is not a degree from 0 to 1. Correct it or, if the "
        t"table holds measurements or categories, use {Option('fuzzyfca.scale')}. For quantities "
        t"or lists of items, use Context.from_baskets(data). If the column names the objects, make "
        t"it the DataFrame's index."
    )


def _convert_frame(frame: pd.DataFrame) -> np.ndarray | sparse.sparray:
    dtypes = set(frame.dtypes)
    if dtypes and all(isinstance(d, pd.SparseDtype) and d.fill_value == 0 for d in dtypes):
        return frame.sparse.to_coo()
    if dtypes == {np.dtype(bool)}:
        return frame.to_numpy()
    if all(dtype.kind in "biuf" for dtype in dtypes):
        return frame.to_numpy(np.float64, na_value=np.nan)
    return frame.astype(object).to_numpy(object, na_value=None)


def _convert_array(data: Any) -> np.ndarray:
    if np.ma.isMaskedArray(data):
        return np.ma.filled(data.astype(float), np.nan)
    try:
        return np.asarray(data)
    except ValueError:
        raise InputError(
            "data must be rectangular, but its rows differ in length. If each row lists items, "
            "use Context.from_baskets(data)."
        ) from None
