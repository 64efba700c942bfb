"""The formal context: a table of objects, attributes and degrees."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import pandas as pd
lazy from scipy import sparse

from fuzzyfca._escaping import with_escaped_controls
from fuzzyfca._utils.validation import validate_choice
from fuzzyfca.core.axis import Axis, Names
from fuzzyfca.core.degrees import DEGREE_SCALE, UNKNOWN_FLAG, FuzzySets, convert_to_cells
from fuzzyfca.core.formatting import format_cell, format_context_title
from fuzzyfca.core.input_validation import Missing, convert_table, validate_cells
from fuzzyfca.errors import LimitError
lazy from fuzzyfca.core.baskets import convert_baskets
lazy from fuzzyfca.plotting.notebook import render_context_html

type TableLike = pd.DataFrame | ArrayLike | sparse.sparray | sparse.spmatrix
type ContextLike = Context | TableLike
type DegreeMatrix = Any
"""An int32 `numpy.ndarray` or `scipy.sparse.csr_array`; `Context.is_sparse` tells which."""
type CellMask = Any
"""A Boolean `numpy.ndarray` or `scipy.sparse.csr_array`; `Context.is_sparse` tells which."""

MAX_DENSE_CELLS = 1_000_000_000
_MAX_REPR_SHAPE = 20, 12


class Context:
    """A table of objects (rows) and attributes (columns) with degrees from 0 to 1.

    Parameters
    ----------
    data : DataFrame, array-like or sparse matrix
        The degrees. They are copied and rounded to 6 decimals. Sparse data stays sparse.
    objects : iterable, optional
        Unique row names. The default is the index of a DataFrame, else "0", "1", ...
    attributes : iterable, optional
        Unique column names. The default is the columns of a DataFrame, else "0", "1", ...
    missing : {"error", "absent", "unknown"}, default="error"
        Whether an empty cell (NaN) is an error, has degree 0, or is unknown. An unknown cell is
        not a cross in concepts and implications, and is no evidence in measures and repairs. The
        text `unknown` is always an unknown cell.

    Raises
    ------
    InputError
        If `data` is not a 2-D table of degrees, or the names do not match its shape.

    Examples
    --------
    >>> Context([[1, 0.5], [0, 1]], objects=["plum", "lime"], attributes=["sweet", "sour"])
    Context: 2 objects × 2 attributes, graded
          sweet  sour
    plum      1   0.5
    lime      .     1
    """

    scaled_degrees: DegreeMatrix
    """The degrees in millionths, read-only. A sparse matrix is canonical and stores no zeros."""
    unknown_mask: CellMask | None = None
    """True where a cell is unknown, read-only and sparse if the degrees are; None if no cell is.

    The degree of an unknown cell is a lower bound: 0, or a degree below 0.5 that a repair derived.
    """
    rows: Axis
    columns: Axis
    notes: tuple[str, ...] = ()
    """Decisions made while reading the table, such as the column that holds the object names."""
    _source_columns: tuple[str, ...] | None = None
    """The column of the many-valued table that each attribute came from; None if not scaled."""

    def __init__(
        self,
        data: TableLike,
        objects: Iterable[object] | None = None,
        attributes: Iterable[object] | None = None,
        *,
        missing: Missing = "error",
    ):
        validate_choice("missing", missing, get_args(Missing))
        values, row_labels, column_labels = convert_table(data)
        n_rows, n_columns = values.shape
        self.rows = Axis("object", n_rows, row_labels if objects is None else objects)
        self.columns = Axis(
            "attribute", n_columns, column_labels if attributes is None else attributes
        )
        self._set_cells(*_split_flags(validate_cells(values, self.rows, self.columns, missing)))

    @classmethod
    def from_baskets(
        cls, baskets: Iterable[Any], objects: Iterable[object] | None = None
    ) -> Context:
        """Build a sparse context from the items of each object.

        Parameters
        ----------
        baskets : iterable, mapping, Series, DataFrame or sparse matrix
            One basket per object: its items, or a mapping from item to degree. None and NaN are
            padding, and a repeated item counts once. A sparse matrix, or a DataFrame of numbers
            with named columns, holds quantities: each cell above 0 is a cross.
        objects : iterable, optional
            Unique row names. The default is the keys or the index of `baskets`, else "0", "1", ...

        Returns
        -------
        Context
            Its attributes are the items in ascending order, or the columns of quantities.

        Raises
        ------
        InputError
            If a basket is not a list of items, or a degree is invalid.

        Examples
        --------
        >>> Context.from_baskets([["tea", "jam"], ["tea"]])
        Context: 2 objects × 2 attributes, crisp
           jam  tea
        0    X    X
        1    .    X
        """
        matrix, labels, columns = convert_baskets(baskets)
        rows = Axis("object", matrix.shape[0], labels if objects is None else objects)
        return cls._from_scaled_degrees(matrix, rows, columns)

    @classmethod
    def _from_scaled_degrees(
        cls,
        matrix: DegreeMatrix,
        rows: Axis,
        columns: Axis,
        unknown_mask: CellMask | None = None,
        source_columns: tuple[str, ...] | None = None,
    ) -> Context:
        """Take ownership of valid scaled degrees, without a copy. They become read-only."""
        context = cls.__new__(cls)
        context.rows, context.columns, context._source_columns = rows, columns, source_columns
        context._set_cells(matrix, unknown_mask)
        return context

    @classmethod
    def _from_flagged_degrees(
        cls,
        matrix: DegreeMatrix,
        rows: Axis,
        columns: Axis,
        source_columns: tuple[str, ...] | None = None,
    ) -> Context:
        """As `_from_scaled_degrees`, for a matrix whose unknown cells have `UNKNOWN_FLAG`."""
        degrees, unknown_mask = _split_flags(matrix)
        return cls._from_scaled_degrees(degrees, rows, columns, unknown_mask, source_columns)

    def _set_cells(self, matrix: DegreeMatrix, unknown_mask: CellMask | None) -> None:
        self.scaled_degrees = _freeze_matrix(matrix)
        if unknown_mask is not None and _get_stored_values(unknown_mask).any():
            self.unknown_mask = _freeze_matrix(unknown_mask)

    @property
    def objects(self) -> tuple[str, ...]:
        """The names of the rows."""
        return self.rows.names

    @property
    def attributes(self) -> tuple[str, ...]:
        """The names of the columns."""
        return self.columns.names

    @property
    def shape(self) -> tuple[int, int]:
        """The number of objects and of attributes."""
        return self.rows.size, self.columns.size

    @property
    def is_sparse(self) -> bool:
        """Whether only the nonzero degrees are stored."""
        return not isinstance(self.scaled_degrees, np.ndarray)

    @cached_property
    def is_crisp(self) -> bool:
        """Whether every degree is 0 or 1."""
        stored = self._stored_degrees
        return bool(np.count_nonzero(stored) == np.count_nonzero(stored == DEGREE_SCALE))

    @cached_property
    def n_unknown(self) -> int:
        """The number of unknown cells."""
        mask = self.unknown_mask
        return 0 if mask is None else int(np.count_nonzero(_get_stored_values(mask)))

    @cached_property
    def _source_column_codes(self) -> NDArray[np.int64]:
        """One integer per attribute, equal for attributes that were scaled from one column."""
        if self._source_columns is None:
            return np.arange(self.columns.size)
        return np.unique(np.array(self._source_columns, object), return_inverse=True)[1]

    @property
    def _stored_degrees(self) -> NDArray[np.int32]:
        """The scaled degrees in memory: every cell, or the nonzero cells if sparse."""
        return _get_stored_values(self.scaled_degrees)

    def _replace_stored_degrees(self, stored: NDArray[np.int32]) -> Context:
        """Return a context with the same layout, in which `stored` replaces `_stored_degrees`."""
        matrix = stored
        if self.is_sparse:
            arrays = stored, self.scaled_degrees.indices.copy(), self.scaled_degrees.indptr.copy()
            matrix = sparse.csr_array(arrays, shape=self.shape)
        mask = self.unknown_mask
        if mask is not None:
            mask = mask > (matrix == DEGREE_SCALE)  # a lower bound of 1 is the degree itself
        return Context._from_scaled_degrees(
            matrix, self.rows, self.columns, mask, self._source_columns
        )

    def _get_flagged_degrees(self, rows: slice | NDArray[np.integer] | None = None) -> DegreeMatrix:
        """Return the scaled degrees of `rows`, or of all, with `UNKNOWN_FLAG` on unknown cells."""
        matrix = self.scaled_degrees if rows is None else self.scaled_degrees[rows]
        if self.unknown_mask is None:
            return matrix
        mask = self.unknown_mask if rows is None else self.unknown_mask[rows]
        return matrix + mask.astype(np.int32) * np.int32(UNKNOWN_FLAG)

    def _get_row_sets(
        self, rows: slice | NDArray[np.integer], *, is_flagged: bool = False
    ) -> FuzzySets:
        """Return these rows as fuzzy sets of attributes, with scaled or flagged degrees."""
        matrix = self._get_flagged_degrees(rows) if is_flagged else self.scaled_degrees[rows]
        if self.is_sparse:
            return FuzzySets(matrix.indptr, matrix.indices, matrix.data)
        return FuzzySets.from_dense(matrix)

    def _to_dense(self, *, is_flagged: bool = False) -> NDArray[np.int32]:
        """Return the scaled degrees, or the flagged degrees, of all cells."""
        if self.is_sparse and self.rows.size * self.columns.size > MAX_DENSE_CELLS:
            raise LimitError(
                f"This step needs every cell of the {self.rows.size:,} × {self.columns.size:,} "
                f"table, and the limit is {MAX_DENSE_CELLS:,}. Select fewer objects or attributes."
            )
        matrix = self._get_flagged_degrees() if is_flagged else self.scaled_degrees
        return matrix.toarray() if self.is_sparse else matrix

    def select(self, objects: Names | None = None, attributes: Names | None = None) -> Context:
        """Select objects and attributes by name.

        Parameters
        ----------
        objects, attributes : str or iterable of str, optional
            The names to keep, in the order of the result. The default is all.

        Returns
        -------
        Context
            The subcontext.

        Raises
        ------
        InputError
            If a name is unknown or repeated.
        """
        return self.take(
            None if objects is None else self.rows.get_indices(objects),
            None if attributes is None else self.columns.get_indices(attributes),
        )

    def take(
        self, rows: Iterable[int] | None = None, columns: Iterable[int] | None = None
    ) -> Context:
        """Select objects and attributes by index.

        Parameters
        ----------
        rows, columns : array-like of int, optional
            The indices to keep, in the order of the result. The default is all.

        Returns
        -------
        Context
            The subcontext.

        Raises
        ------
        InputError
            If an index is out of range or repeated.
        """
        matrix, row_axis, column_axis = self.scaled_degrees, self.rows, self.columns
        mask, source_columns = self.unknown_mask, self._source_columns
        if rows is not None:
            rows = self.rows.validate_indices(rows)
            matrix, row_axis = matrix[rows], self.rows.take_names(rows)
            mask = None if mask is None else mask[rows]
        if columns is not None:
            columns = self.columns.validate_indices(columns)
            matrix, column_axis = matrix[:, columns], self.columns.take_names(columns)
            mask = None if mask is None else mask[:, columns]
            source_columns = source_columns and tuple(source_columns[index] for index in columns)
        return Context._from_scaled_degrees(matrix, row_axis, column_axis, mask, source_columns)

    def to_frame(self) -> pd.DataFrame:
        """Convert the context to a dense DataFrame.

        Returns
        -------
        DataFrame
            The degrees as floats, indexed by object name. An unknown cell is NaN, or its lower
            bound if a repair derived one.

        Raises
        ------
        LimitError
            If a sparse context has more than a billion cells.
        """
        degrees = self._to_dense() / DEGREE_SCALE
        if self.unknown_mask is not None:
            mask = self.unknown_mask.toarray() if self.is_sparse else self.unknown_mask
            degrees[mask & (degrees == 0)] = np.nan
        return pd.DataFrame(degrees, index=list(self.objects), columns=list(self.attributes))

    def _to_cell_frame(self) -> pd.DataFrame:
        """As `to_frame`, but an unknown cell is the text that `read` accepts for it."""
        frame = self.to_frame()
        if self.unknown_mask is not None:
            flagged = self._to_dense(is_flagged=True)
            frame = pd.DataFrame(convert_to_cells(flagged), frame.index, frame.columns)
        return frame

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Context):
            return NotImplemented
        has_same_names = self.objects == other.objects and self.attributes == other.attributes
        if not has_same_names:
            return False
        return not (self._get_flagged_degrees() != other._get_flagged_degrees()).sum()

    @with_escaped_controls
    def __repr__(self) -> str:
        head = self.take(*map(np.arange, np.minimum(self.shape, _MAX_REPR_SHAPE)))
        rows = head._to_dense(is_flagged=True).tolist()
        symbols = {0: ".", DEGREE_SCALE: "X" if self.is_crisp else "1"}
        table = [["", *head.attributes]] + [
            [name, *(symbols.get(cell) or format_cell(cell) for cell in row)]
            for name, row in zip(head.objects, rows, strict=True)
        ]
        name_width, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        lines = [f"Context: {format_context_title(self)}"]
        for name, *cells in table:
            padded_cells = map(str.rjust, cells, widths, strict=True)
            lines.append("  ".join([name.ljust(name_width), *padded_cells]).rstrip())
        if head.shape != self.shape:
            lines.append(f"(the first {head.shape[0]} × {head.shape[1]})")
        return "\n".join(lines).rstrip()

    def _repr_html_(self) -> str:
        return render_context_html(self)


def as_context(data: ContextLike) -> Context:
    """Return `data` itself if it is a context, else `Context(data)`."""
    return data if isinstance(data, Context) else Context(data)


def _get_stored_values(matrix: DegreeMatrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def _split_flags(matrix: DegreeMatrix) -> tuple[DegreeMatrix, CellMask | None]:
    """Return the scaled degrees and the unknown mask of flagged degrees, which are modified."""
    stored = _get_stored_values(matrix)
    if stored.max(initial=0) < UNKNOWN_FLAG:
        return matrix, None
    unknown_mask = matrix >= UNKNOWN_FLAG
    stored &= UNKNOWN_FLAG - 1
    return matrix, unknown_mask


def _freeze_matrix(matrix: DegreeMatrix) -> DegreeMatrix:
    """Make `matrix` read-only, after bringing a sparse matrix into canonical form."""
    if isinstance(matrix, np.ndarray):
        matrix.flags.writeable = False
        return matrix
    arrays = matrix.data, matrix.indices, matrix.indptr
    if not all(array.flags.writeable for array in arrays):  # shared with another context
        matrix = matrix.copy()
    matrix.eliminate_zeros()
    matrix.sum_duplicates()  # also sorts, which SciPy would otherwise do in place on first use
    for array in matrix.data, matrix.indices, matrix.indptr:
        array.flags.writeable = False
    return matrix
