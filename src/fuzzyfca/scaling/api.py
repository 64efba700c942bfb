"""`scale`: from a many-valued table to a context."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fuzzyfca._messages import Message, Option
from fuzzyfca._utils.formatting import format_count, format_names
from fuzzyfca._utils.validation import exclude_columns, validate_choice
from fuzzyfca.constraints.model import Constraints
from fuzzyfca.core.axis import Axis
from fuzzyfca.core.context import Context
from fuzzyfca.core.degrees import is_unknown_cell
from fuzzyfca.core.frames import convert_to_pandas
from fuzzyfca.errors import InputError
from fuzzyfca.scaling.alignment import align_scales
from fuzzyfca.scaling.column import Column, RowNames, wrap_columns
from fuzzyfca.scaling.identifiers import NameColumn, choose_name_column, has_unique_names
from fuzzyfca.scaling.scales.base import Scale
from fuzzyfca.scaling.selection import Scales, fit_scales, parse_scale_specs
from fuzzyfca.scaling.transform import (
    compute_scaled_degrees,
    compute_unknown_mask,
    derive_constraints,
    list_attributes,
)

type TableLike = pd.DataFrame | Mapping[Any, ArrayLike] | ArrayLike


def scale(
    table: TableLike,
    scales: Scales | None = None,
    *,
    objects: NameColumn = None,
    missing: Literal["unknown", "absent"] = "unknown",
) -> tuple[Context, Constraints]:
    """Convert measurements and categories to a context, with the constraints that this implies.

    By default, categories become one attribute each, ordered categories and survey answers
    (`Agree`, `Often`, `1 - Never`) `>=` steps, yes/no columns one attribute, and numbers and dates
    the fuzzy terms low, medium and high.

    Parameters
    ----------
    table : DataFrame, dict of columns, or array-like of shape (n_objects, n_columns)
        The many-valued table.
    scales : dict or str, optional
        The scale of each column: a name ("nominal", "boolean", "tags", "ordinal", "interordinal",
        "bins", "minmax", "degree", "terms", "auto", "ignore"), or the name with options, as in
        `{"scale": "bins", "edges": [18, 65]}`. The key "*" stands for all other columns, and a
        single name applies to every column.
    objects : str or False, optional
        The column of object names, or False to number the rows. By default the names come from
        the index, else from a column that identifies the rows.
    missing : {"unknown", "absent"}, default="unknown"
        Whether a missing value makes its column's attributes unknown or 0. In a column of only
        check marks, such as `x` or `1`, an empty cell is always 0.

    Returns
    -------
    context : Context
        The scaled table. Its `notes` list the columns that were not used.
    constraints : Constraints
        The requirements and exclusive groups that the scales guarantee.

    Raises
    ------
    InputError
        If a cell does not fit its scale, or a column, scale or option is unknown or invalid.
    LimitError
        If a column would get too many attributes, or the result too many cells.

    Examples
    --------
    >>> fruit = pd.DataFrame({"name": ["plum", "lime", "fig", "kiwi"], "grams": [40, 70, 50, 90]})
    >>> scale(fruit)[0]
    Context: 4 objects × 3 attributes, graded
          grams: low  grams: medium  grams: high
    plum           1              .            .
    lime           .          0.333        0.667
    fig          0.8            0.2            .
    kiwi           .              .            1
    """
    context, fitted_scales = fit_and_scale(table, scales, objects, missing)
    return context, derive_constraints(fitted_scales.values())


def fit_and_scale(
    table: TableLike,
    scales: Scales | None,
    objects: NameColumn,
    missing: str = "unknown",
    earlier_scales: Mapping[str, Scale] = frozendict(),
) -> tuple[Context, dict[str, Scale]]:
    """Return the context, and the fitted scale of each column in it.

    A column in `earlier_scales` keeps that scale, extended only by new categories.
    """
    validate_choice("missing", missing, ("unknown", "absent"))
    specs = parse_scale_specs(scales)
    table = convert_to_pandas(table)
    try:
        frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)
    except TypeError, ValueError:
        raise InputError(
            f"table must be a DataFrame or a 2-D array; got {type(table).__name__}. "
            "For a file, use fuzzyfca.read_table."
        ) from None
    columns = wrap_columns(frame)
    names, naming_notes = extract_object_names(columns, frame.index, objects, specs)
    fitted_scales, notes = fit_scales(columns, specs)
    fitted_scales = align_scales(earlier_scales, fitted_scales, columns)
    attributes = list_attributes(fitted_scales.values())
    degrees = compute_scaled_degrees(fitted_scales.values(), columns, len(frame))
    unknown_mask = None
    if missing == "unknown":
        is_sparse = not isinstance(degrees, np.ndarray)
        unknown_mask = compute_unknown_mask(fitted_scales.values(), columns, is_sparse=is_sparse)
    context = Context._from_scaled_degrees(
        degrees,
        Axis("object", len(frame)) if names is None else _LazyObjectAxis(names),
        Axis("attribute", len(attributes), attributes),
        unknown_mask,
        tuple(name for name, scale in fitted_scales.items() for _ in scale.attributes),
    )
    context.notes = (*naming_notes, *notes)
    return context, fitted_scales


def select_numeric_columns(
    table: pd.DataFrame, objects: NameColumn, ignore: Collection[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the numeric columns, indexed by object name, and notes on what was left out.

    A row with a cell that the file marks as `unknown` is left out; an empty cell stays NaN.
    """
    columns = wrap_columns(table)
    kept_names = exclude_columns(columns, ignore)
    names, notes = extract_object_names(columns, table.index, objects)
    selected = [columns[name] for name in kept_names if name in columns]
    numbers = {column.name: column.numbers for column in selected if column.kind == "number"}
    if not numbers:
        raise InputError("The table has no numeric column. Scale its categories to degrees first.")
    if non_numeric := [column.name for column in selected if column.name not in numbers]:
        notes.append(f"Non-numeric columns were left out: {format_names(non_numeric)}.")
    index = None if names is None else pd.Index(names)
    points = pd.DataFrame(numbers, index=index, copy=False)
    sources = {name: source for name in numbers if (source := columns[name].source)}
    if marked := [name for name in sources if any(map(is_unknown_cell, sources[name].texts))]:
        complete = points.dropna(subset=marked)
        if complete.empty:
            raise InputError(
                t"Every row has an unknown cell in {format_names(marked)}. Leave out some of these "
                t"columns with {Option('ignore')}."
            )
        count = format_count(len(points) - len(complete), "row")
        notes.append(f"Left out {count} with an unknown cell in {format_names(marked)}.")
        return complete, notes
    return points, notes


def extract_object_names(
    columns: dict[str, Column],
    index: pd.Index,
    objects: NameColumn,
    reserved_columns: Collection[str] = (),
) -> tuple[RowNames | None, list[str]]:
    """Return the unique object names (None for row numbers), and a note if they were detected.

    Their column is removed from `columns` unless it is reserved; errors in the others cite them.
    """
    name_column = choose_name_column(columns, index, objects, reserved_columns)
    if name_column is None:
        if objects is False or not has_unique_names(index):
            return None, []
        keys = (", ".join(map(str, key)) if isinstance(key, tuple) else key for key in index)
        return Axis("object", len(index), keys).names, []
    names = _validate_names(name_column)
    if name_column.name not in reserved_columns:
        del columns[name_column.name]
    for column in columns.values():
        column.row_names = names
    note = Message(
        t"The objects are named by column {name_column.name!r}. To change that, pass "
        t"{Option('objects')} with a column name, or {Option('objects', False)}."
    )
    return names, [note] if objects is None else []


def _validate_names(column: Column) -> RowNames:
    if column.cells.dtype.kind in "iu" and len(column.distinct_numbers) == len(column):
        return column.cells.to_numpy(copy=True)
    if column.n_present < len(column):
        raise InputError(
            f"{column.describe_cell(int(np.argmin(column.codes)))} is empty, but each object needs "
            "a name. Fill it in, or use another column for the object names."
        )
    if len(column.labels) < len(column):
        duplicates = [column.labels[code] for code in np.flatnonzero(column.counts > 1)]
        raise InputError(
            f"Column {column.name!r} cannot name the objects, since it repeats "
            f"{format_names(duplicates)}. Make the names unique, or use another column."
        )
    return column.labels  # in order of first appearance, which is row order


class _LazyObjectAxis(Axis):
    """Names that are known to be unique, and are converted to strings only on first access."""

    def __init__(self, names: RowNames):
        super().__init__("object", len(names))
        self._raw_names = names

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(map(str, self._raw_names))
