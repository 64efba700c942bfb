"""Validation and conversion of a classifier's `X` and `y`."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import column_or_1d

from fuzzyfca._utils.formatting import format_count, format_names
from fuzzyfca.core.context import Context
from fuzzyfca.core.frames import convert_to_pandas
from fuzzyfca.errors import InputError, LimitError
from fuzzyfca.scaling.column import wrap_columns
from fuzzyfca.scaling.identifiers import MIN_UNIQUENESS_ROWS, is_serial
from fuzzyfca.scaling.scaler import Scaler
from fuzzyfca.scaling.selection import OTHER_COLUMNS, ScaleSpecs

type TableLike = pd.DataFrame | ArrayLike | sparse.sparray | sparse.spmatrix | Context

MAX_CLASSES = 500
_MAX_DENSE_CELLS = 100_000_000
_MIN_IDENTIFIER_ROWS = 5  # in a smaller batch, distinct values are no evidence of an identifier


def convert_table(X: TableLike) -> Any:
    """Convert a context, a sparse array, or a Polars or Arrow table; `Scaler` checks the rest."""
    if isinstance(X, sparse.sparray | sparse.spmatrix):
        if math.prod(X.shape) > _MAX_DENSE_CELLS:
            raise LimitError(
                f"The sparse X of shape {X.shape} has more than {_MAX_DENSE_CELLS:,} cells as a "
                "dense array. Reduce its columns, for example with sklearn's TruncatedSVD."
            )
        return X.toarray()
    if isinstance(X, Context):
        return X.to_frame()
    return convert_to_pandas(X)


def find_small_table_identifiers(X: TableLike, specs: ScaleSpecs) -> list[str]:
    """Return the identifier columns, such as `email`, of a table too small for `Scaler` to drop.

    As nominal scales they would store every object's name in the model.
    """
    if not isinstance(X, pd.DataFrame) or not _MIN_IDENTIFIER_ROWS <= len(X) < MIN_UNIQUENESS_ROWS:
        return []
    default = specs.get(OTHER_COLUMNS, {"scale": "auto"})
    identifiers = [
        name
        for name, column in wrap_columns(X).items()
        if specs.get(name, default)["scale"] == "auto" and is_serial(column)
    ]
    return identifiers if len(identifiers) < X.shape[1] else []


def find_label_columns(X: TableLike, y: object) -> list[str]:
    """Return the name of the Series `y` if it is a column of `X`, which would confirm any label."""
    if not isinstance(X, pd.DataFrame) or not isinstance(y, pd.Series):
        return []
    return [str(name) for name, cells in X.items() if name == y.name and cells.equals(y)]


def select_scaled_columns(X: TableLike, scaler: Scaler) -> pd.DataFrame:
    """Return a copy of the columns that have a scale. `scaler` has already validated `X`."""
    if not isinstance(X, pd.DataFrame):
        X = pd.DataFrame(X if isinstance(X, list) else np.asarray(X))
    by_name = hasattr(scaler, "feature_names_in_") and any(isinstance(n, str) for n in X.columns)
    names = [str(name) for name in X.columns] if by_name else scaler.columns_
    return X.set_axis(names, axis="columns")[list(scaler.scales_)].copy()


def append_rows(table: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Concatenate two tables, continuing a default index and preserving categorical dtypes."""
    is_numbered = all(part.index.equals(pd.RangeIndex(len(part))) for part in (table, rows))
    combined = pd.concat([table, rows], ignore_index=is_numbered)
    for name, dtype in table.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):
            new_values = pd.Index(rows[name].dropna().unique().tolist())
            categories = dtype.categories.union(new_values, sort=False)
            combined[name] = pd.Categorical(combined[name], categories, dtype.ordered)
    return combined


def convert_string_dtype[Labels](y: Labels) -> Labels | np.ndarray:
    """Convert a NumPy `StringDType` array, which scikit-learn rejects, to an object array."""
    if isinstance(y, np.ndarray) and isinstance(y.dtype, np.dtypes.StringDType):
        return y.astype(object)
    return y


def validate_labels(y: ArrayLike | None, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the labels that are not blank, and the mask of their rows.

    A blank label is None, NaN or whitespace. The others are all strings, or all integer-valued.
    """
    if y is None:
        raise InputError("A classifier requires y to be passed, but the target y is None.")
    try:
        array = np.array(y, object) if isinstance(y, list | tuple) else np.asarray(y)
        array = convert_string_dtype(array)
        labels = array if array.ndim == 1 else column_or_1d(array, dtype=array.dtype, warn=True)
    except ValueError as error:
        raise InputError(f"y must hold one label for each row. {error}") from None
    if len(labels) != n_rows:
        raise InputError(
            f"X has {format_count(n_rows, 'row')} but y has "
            f"{format_count(len(labels), 'label')}. Pass one label for each row."
        )
    is_missing = pd.isna(labels)
    if labels.dtype.kind in "UO":
        is_missing |= [isinstance(label, str) and not label.strip() for label in labels.tolist()]
    labels = _validate_label_type(labels[~is_missing]) if not is_missing.all() else np.empty(0)
    if is_missing.any() and labels.dtype.kind == "f" and (np.abs(labels) < 2**53).all():
        labels = labels.astype(np.int64)  # the NaN had converted the integers to floats
    return labels, ~is_missing


def _validate_label_type(labels: np.ndarray) -> np.ndarray:
    """scikit-learn's checks require the prefix "Unknown label type"."""
    if labels.dtype == object and pd.api.types.infer_dtype(labels) != "string":
        labels = pd.Series(labels).infer_objects().to_numpy()
        if labels.dtype == object:
            examples = {type(label): label for label in labels.tolist()}
            raise InputError(
                f"Unknown label type: y holds {format_names(list(examples.values()))}. "
                "Labels must be all strings or all integers."
            )
    if labels.dtype.kind not in "biufUO":
        raise InputError(f"Unknown label type: {labels.dtype}. Pass strings or integers.")
    if labels.dtype.kind == "f":
        non_integers = labels[~np.isfinite(labels) | (np.floor(labels) != labels)]
        if len(non_integers):
            raise InputError(
                f"Unknown label type: continuous. The labels include {non_integers[0]}, which is "
                "not an integer. Bin them into classes, or convert them to strings."
            )
    return labels


def encode_classes(
    labels: np.ndarray, *, require_two: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and the index of each label among them."""
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) > MAX_CLASSES:
        raise LimitError(
            f"The labels hold {len(classes):,} classes, and the limit is {MAX_CLASSES}. "
            "Check that this is the label column, or merge the rare classes."
        )
    if require_two and len(classes) < 2:
        raise InputError(
            f"The labels hold only one class ({format_names(classes.tolist())}) in "
            f"{format_count(len(labels), 'sample')}. At least two classes are required."
        )
    return classes, codes


def concatenate_labels(*batches: np.ndarray) -> np.ndarray:
    """Concatenate label arrays, which must not mix strings and numbers."""
    non_empty = [batch for batch in batches if len(batch)]
    if len({batch.dtype.kind in "UO" for batch in non_empty}) > 1:
        examples = format_names([batch.tolist()[0] for batch in non_empty])
        raise InputError(f"The labels mix text and numbers ({examples}). Use one type throughout.")
    return np.concatenate(non_empty or batches)
