"""Tables and contexts behind one interface: columns by name, fitted features and their bins."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
lazy from scipy import sparse

from fuzzyfca._messages import Option
from fuzzyfca._utils.formatting import format_count, format_names
from fuzzyfca.core.axis import Axis
from fuzzyfca.core.context import MAX_DENSE_CELLS, Context
from fuzzyfca.core.degrees import DEGREE_SCALE
from fuzzyfca.core.frames import convert_to_pandas
from fuzzyfca.errors import InputError, LimitError
from fuzzyfca.scaling import identifiers
from fuzzyfca.scaling.api import extract_object_names
from fuzzyfca.scaling.column import Column, wrap_columns
from fuzzyfca.scaling.fitted_formats import apply_format
from fuzzyfca.scaling.scales.options import MAX_CATEGORIES
from fuzzyfca.scaling.scales.tags import detect_tags
from fuzzyfca.subgroups.conditions import (
    Bins,
    Feature,
    fit_features,
    iter_tag_bins,
    make_attribute_feature,
    make_tag_features,
)

type SourceLike = Context | pd.DataFrame | ArrayLike

_YES, _NO, _UNKNOWN = np.arange(3, dtype=np.uint8)  # the bins of `make_attribute_feature`


class FittedFeatures(NamedTuple):
    """Features, and their bins on the rows that they were fitted on."""

    features: list[Feature]
    codes: Sequence[Bins]
    notes: list[str]


class Source(ABC):
    """The rows in which subgroups are searched, or to which they are applied."""

    names: Sequence[str]
    n_rows: int
    rows: Axis
    """The object names. A table has them after `fit_features`, which detects a column of names."""

    @abstractmethod
    def get_column(self, name: str) -> Column:
        """Return one of the columns in `names`."""

    @abstractmethod
    def list_related(self, name: str) -> list[str]:
        """Return the attributes that were scaled from column `name`, or from the same as `name`."""

    @abstractmethod
    def fit_features(
        self, excluded: Collection[str], is_used: NDArray[np.bool_], *, negation: bool
    ) -> FittedFeatures:
        """Fit the features of every usable column that is not `excluded`, on the used rows."""

    def encode_feature(self, feature: Feature) -> Bins:
        """Return the bins of a feature that may have been fitted on other rows."""
        column = apply_format(self.get_column(feature.column), feature, feature.format)
        return feature.encode_column(column)

    def validate_columns(self, names: Sequence[str]) -> None:
        """Raise `InputError` unless every one of `names` is a column."""
        available = set(self.names)
        if absent := [name for name in dict.fromkeys(names) if name not in available]:
            raise InputError(
                f"The table lacks {format_count(len(absent), 'column')} of the subgroups: "
                f"{format_names(absent, 20)}. It has {format_names(self.names)}."
            )


class TableSource(Source):
    """A many-valued table. The columns of an array get `array_names`, or x0, x1, ..."""

    def __init__(
        self,
        table: pd.DataFrame | ArrayLike,
        objects: identifiers.NameColumn = None,
        array_names: Sequence[list[str]] = (),
    ) -> None:
        try:
            frame = pd.DataFrame(convert_to_pandas(table))
        except TypeError, ValueError:
            raise InputError(
                f"table must be a DataFrame, a 2-D array or a Context; got {type(table).__name__}. "
                "For a file, use fuzzyfca.read_table."
            ) from None
        names = None
        self.is_array = isinstance(frame.columns, pd.RangeIndex) and not hasattr(table, "columns")
        if self.is_array:
            frame, width = frame.infer_objects(), frame.shape[1]
            candidates = [*array_names, [f"x{index}" for index in range(width)]]
            names = next(each for each in candidates if len(each) == width)
        self._columns = wrap_columns(frame, names)
        self._index, self._objects = frame.index, objects
        self.names, self.n_rows = list(self._columns), len(frame)

    def get_column(self, name: str) -> Column:
        return self._columns[name]

    def list_related(self, name: str) -> list[str]:
        return []

    def fit_features(
        self, excluded: Collection[str], is_used: NDArray[np.bool_], *, negation: bool
    ) -> FittedFeatures:
        columns = dict(self._columns)
        names, notes = extract_object_names(columns, self._index, self._objects, excluded)
        self.rows = Axis("object", self.n_rows, names)
        features: list[Feature] = []
        codes: list[Bins] = []
        for name, whole_column in columns.items():
            if name in excluded:
                continue
            column = whole_column if is_used.all() else _select_rows(whole_column, is_used)
            try:
                tags = detect_tags(column)
            except LimitError:
                notes.append(f"Column {name!r} was left out: it has over {MAX_CATEGORIES:,} tags.")
                continue
            if tags:
                features += make_tag_features(tags, negation=negation)
                codes += iter_tag_bins(tags, column, range(len(tags.values)))
                continue
            if reason := _describe_unusable(column):
                notes.append(f"Column {name!r} was left out: {reason}.")
                continue
            fitted = fit_features(column, negation=negation)
            features += fitted
            codes += [feature.encode_column(column) for feature in fitted]
        return FittedFeatures(features, codes, notes)


class ContextSource(Source):
    """A context, cut at degree 0.5. An unknown cell is in neither an attribute nor its negation."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.names, self.n_rows, self.rows = context.attributes, context.shape[0], context.rows

    def get_column(self, name: str) -> Column:
        bins = self._encode_attributes([self._context.columns.get_index(name)])[0]
        cells = pd.Series(pd.arrays.BooleanArray(bins == _YES, bins == _UNKNOWN))
        return Column(name, cells)

    def list_related(self, name: str) -> list[str]:
        # A context from a file has only its attribute names as evidence.
        origins = self._context._source_columns or [each.partition(": ")[0] for each in self.names]
        origin_by_name = dict(zip(self.names, origins, strict=True))
        origin = origin_by_name.get(name, name)
        return [each for each, each_origin in origin_by_name.items() if each_origin == origin]

    def fit_features(
        self, excluded: Collection[str], is_used: NDArray[np.bool_], *, negation: bool
    ) -> FittedFeatures:
        indices = [index for index, name in enumerate(self.names) if name not in excluded]
        features = [make_attribute_feature(self.names[i], negation=negation) for i in indices]
        codes = self._encode_attributes(indices)
        return FittedFeatures([*features], [*(codes if is_used.all() else codes[:, is_used])], [])

    def _encode_attributes(self, indices: list[int]) -> Bins:
        """Return the bins of these attributes, of shape (n_indices, n_rows)."""
        if len(indices) * self.n_rows > MAX_DENSE_CELLS:
            raise LimitError(
                t"A subgroup search needs every cell of the {self.n_rows:,} × {len(indices):,} "
                t"table, and the limit is {MAX_DENSE_CELLS:,}. Select fewer attributes with "
                t"{Option('Context.select')}."
            )
        degrees, unknown_mask = self._context.scaled_degrees, self._context.unknown_mask
        if len(indices) == 1:
            degrees, unknown_mask = (
                m if m is None else m[:, indices] for m in (degrees, unknown_mask)
            )
            indices = [0]
        is_present = _gather_columns(degrees >= DEGREE_SCALE // 2, indices)
        codes = np.logical_not(is_present, out=is_present).view(np.uint8)
        if unknown_mask is not None:
            codes[_gather_columns(unknown_mask, indices)] = _UNKNOWN
        return codes


def wrap_source(table: SourceLike, objects: identifiers.NameColumn = None) -> Source:
    """Return the source for the `table` parameter. A sparse matrix is a context."""
    if isinstance(table, Context):
        return ContextSource(table)
    if isinstance(table, pd.DataFrame) or not sparse.issparse(table):
        return TableSource(table, objects)
    return ContextSource(Context(table))


def _gather_columns(mask: np.ndarray | sparse.csr_array, indices: list[int]) -> NDArray[np.bool_]:
    """Return these columns of `mask` as contiguous rows."""
    if not isinstance(mask, np.ndarray):
        return mask.T[indices].toarray(order="C")
    # Transposing is the slow step, so 8 rows are first packed into each byte.
    packed = np.zeros((-(-len(mask) // 8), mask.shape[1]), np.uint8)
    for bit in range(8):
        rows = mask[bit::8].view(np.uint8)
        packed[: len(rows)] |= rows * np.uint8(1 << bit)
    columns = np.ascontiguousarray(packed.T[indices])
    return np.unpackbits(columns, axis=1, count=len(mask), bitorder="little").view(bool)


def _select_rows(column: Column, mask: NDArray[np.bool_]) -> Column:
    names = np.arange(1, len(mask) + 1) if column.row_names is None else column.row_names
    return replace(column, cells=column.cells[mask], row_names=np.asarray(names, object)[mask])


def _describe_unusable(column: Column) -> str | None:
    if column.cells.dtype.kind == "b":
        return None
    if identifiers.is_serial(column) or identifiers.is_foreign_key(column):
        return "it is an identifier"
    if reason := identifiers.find_unusable_reason(column):
        return identifiers.UNUSABLE_DESCRIPTIONS[reason]
    if column.kind == "text" and len(column.labels) > MAX_CATEGORIES:
        return f"it has more than {MAX_CATEGORIES:,} categories"
    return None
