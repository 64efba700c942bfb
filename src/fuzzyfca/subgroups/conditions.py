"""Conditions on the columns of a table: fitted once, then encoded on any rows.

A *feature* divides a column into bins, of which the last holds the missing values. A *condition*
is a union of one feature's bins.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched, groupby
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from fuzzyfca._kernels.subgroups.tables import EncodedTable
from fuzzyfca._utils.csr import compute_offsets
from fuzzyfca.core.cell_parsing import ColumnFormat, is_missing
from fuzzyfca.encoding.bit_matrix import pack_bits
from fuzzyfca.scaling.categories import list_categories, match_categories
from fuzzyfca.scaling.column import Column, format_point
from fuzzyfca.scaling.scales.nominal import Nominal, fit_nominal
from fuzzyfca.scaling.scales.options import ScaleOptions
from fuzzyfca.scaling.scales.tags import Tags
from fuzzyfca.scaling.survey_answers import detect_answer_order
from fuzzyfca.subgroups.cut_points import MAX_CUT_POINTS, choose_cut_points

_MAX_FEATURE_CATEGORIES = 32  # bounds the search's histograms; more make further features
_BATCH_CELLS = 1 << 19

type Bins = NDArray[np.uint8]


class Condition(NamedTuple):
    """A test on one column."""

    text: str
    bounds: tuple[int, int, int]
    """`(i, j, k)` selects the bins `[j, i)` and `[0, k)`."""
    family: int
    """Equal for the conditions of a feature that differ only in their threshold; ascending."""
    is_negation: bool = False


@dataclass(frozen=True)
class Feature(ABC):
    """The bins of one column, and the conditions on them."""

    column: str
    format: ColumnFormat
    """The format in which new rows are parsed."""
    bin_count: int
    conditions: list[Condition]

    @abstractmethod
    def encode_column(self, column: Column) -> Bins:
        """Return the bin of each cell."""


@dataclass(frozen=True)
class NumericFeature(Feature):
    """Bins between the cut points of a column of numbers or dates."""

    cut_points: list[float]

    def encode_column(self, column: Column) -> Bins:
        values = column.numbers
        compare = np.greater_equal if self.format.kind == "date" else np.greater
        bins = np.isnan(values) * np.uint8(self.bin_count - 1)
        for point in self.cut_points:  # vectorized, and faster than a binary search
            bins += compare(values, point)
        return bins


@dataclass(frozen=True)
class CategoricalFeature(Feature):
    """Bins of categories."""

    categories: list[str]
    category_bins: list[int]
    """The bin of each of `categories`, then that of any other label."""

    def encode_column(self, column: Column) -> Bins:
        missing_bin = self.bin_count - 1
        matches = zip(column.labels, match_categories(self.categories, column), strict=True)
        bins = [
            missing_bin if index < 0 and is_missing(label) else self.category_bins[index]
            for label, index in matches
        ]
        return column.map_labels(bins, missing_bin, np.uint8)


@dataclass(frozen=True)
class TagFeature(Feature):
    """The bins yes, no and missing of the tag at `index` in `scale`."""

    scale: Tags
    index: int

    def encode_column(self, column: Column) -> Bins:
        return next(iter_tag_bins(self.scale, column, [self.index]))


def iter_tag_bins(scale: Tags, column: Column, indices: Iterable[int]) -> Iterator[Bins]:
    """Yield the `TagFeature` bins of the tags at `indices`. The cells are split only once."""
    bitsets, is_missing_row = scale.encode_column(column), scale.find_unknown_rows(column)
    for index in indices:
        yield np.where(is_missing_row, 2, ~scale.select_tag(bitsets, index)).astype(np.uint8)


def make_tag_features(scale: Tags, *, negation: bool = True) -> list[Feature]:
    """Return a feature for each tag. The first also has the conditions on a missing cell."""
    features: list[Feature] = []
    for index, name in enumerate(scale.attributes):
        conditions = make_attribute_feature(name).conditions
        if index == 0:
            conditions += _make_missing_conditions(scale.column, missing_bin=2, family=2)
        conditions = [each for each in conditions if negation or not each.is_negation]
        features.append(TagFeature(scale.column, ColumnFormat("text"), 3, conditions, scale, index))
    return features


def fit_features(
    column: Column, *, negation: bool = True, cut_count: int = MAX_CUT_POINTS
) -> list[Feature]:
    """Return the features of a column. `drop_redundant_conditions` removes useless conditions."""
    features: list[Feature]
    if column.kind == "date" or (column.kind == "number" and len(column.distinct_numbers) > 2):
        features = [_fit_numeric(column, cut_count)]
        has_missing = len(column.sorted_numbers) < len(column)
    else:
        if order := list_ordered_classes(column):
            features = [_fit_ordered(column, order, cut_count)]
        else:
            features = [*_fit_nominal(column)]
        has_missing = any(
            feature.bin_count - 1 in feature.encode_column(column) for feature in features[:1]
        )
    if has_missing:
        conditions, missing_bin = features[0].conditions, features[0].bin_count - 1
        family = conditions[-1].family + 1 if conditions else 0
        conditions += _make_missing_conditions(column.name, missing_bin, family)
    for feature in features:
        feature.conditions[:] = [c for c in feature.conditions if negation or not c.is_negation]
    return [feature for feature in features if feature.conditions]


def make_attribute_feature(name: str, *, negation: bool = True) -> CategoricalFeature:
    """Return the feature of a Boolean attribute, whose bins are yes, no and unknown."""
    conditions = [Condition(name, (1, 0, 0), 0), Condition(f"not {name}", (2, 1, 0), 1, True)]
    return CategoricalFeature(
        name, ColumnFormat("text"), 3, conditions[: 1 + negation], ["yes", "no"], [0, 1, 2]
    )


def encode_features(
    features: Sequence[Feature], codes: Sequence[Bins], n_rows: int
) -> EncodedTable:
    """Return the search's input. Conditions are numbered from 1, in the order of `features`."""
    conditions = [Condition("", (1, 0, 0), 0), *list_conditions(features)]
    extents = [pack_bits(np.ones((1, n_rows), bool))]
    all_codes = np.array([np.zeros(n_rows, np.uint8), *codes])
    start = 1
    # Features with equal conditions, such as a context's attributes, are encoded together.
    for (bin_count, bounds), group in groupby(features, _get_layout):
        stop = start + len(list(group))
        batch_size = max(1, _BATCH_CELLS // max(1, n_rows))
        for bins in np.split(all_codes[start:stop], range(batch_size, stop - start, batch_size)):
            limits = range(bin_count + 1)
            below = np.stack([pack_bits(bins < limit) for limit in limits], axis=1)
            upper, lower, head = (below[:, indices] for indices in np.transpose(bounds))
            extents.append((upper & ~lower | head).reshape(-1, below.shape[2]))
        start = stop
    return EncodedTable(
        codes=all_codes,
        bin_counts=np.array([1, *(feature.bin_count for feature in features)]),
        indptr=compute_offsets(np.array([1, *(len(feature.conditions) for feature in features)])),
        bounds=np.array([condition.bounds for condition in conditions], np.uint8),
        families=np.array([condition.family for condition in conditions], np.uint8),
        extents=np.concatenate(extents),
    )


def encode_columns(
    features: Sequence[Feature], columns: Mapping[str, Column], n_rows: int
) -> EncodedTable:
    """Return `encode_features` of the bins that the `features` assign to `columns`."""
    codes = [feature.encode_column(columns[feature.column]) for feature in features]
    return encode_features(features, codes, n_rows)


def list_conditions(features: Sequence[Feature]) -> list[Condition]:
    """Return the conditions of `features` in order; number `n` is at index `n - 1`."""
    return [condition for feature in features for condition in feature.conditions]


def drop_redundant_conditions(
    features: Sequence[Feature], table: EncodedTable, min_count: int = 1
) -> tuple[list[Feature], EncodedTable]:
    """Keep one condition per extent, if it has at least `min_count` rows but not all of them.

    Among conditions with equal extents, the first that is not a negation is kept.
    """
    is_negation = [False, *(condition.is_negation for condition in list_conditions(features))]
    number_by_extent: dict[bytes, int] = {}
    for number in np.argsort(is_negation, stable=True).tolist():
        number_by_extent.setdefault(table.extents[number].tobytes(), number)
    is_kept = np.zeros(len(is_negation), bool)
    is_kept[list(number_by_extent.values())] = True
    is_kept[1:] &= count_rows(table.extents[1:]) >= max(1, min_count)
    if is_kept.all():
        return list(features), table
    counts = np.add.reduceat(is_kept, table.indptr[:-1], dtype=np.int64)
    flags = iter(is_kept[1:].tolist())
    kept_features = []
    for feature in features:
        conditions = [condition for condition in feature.conditions if next(flags)]
        if conditions:
            is_whole = len(conditions) == len(feature.conditions)
            kept_features.append(feature if is_whole else replace(feature, conditions=conditions))
    return kept_features, EncodedTable(
        codes=table.codes[counts > 0],
        bin_counts=table.bin_counts[counts > 0],
        indptr=compute_offsets(counts[counts > 0]),
        bounds=table.bounds[is_kept],
        families=table.families[is_kept],
        extents=table.extents[is_kept],
    )


def count_rows(extents: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the number of rows in each of the packed `extents`."""
    return np.bitwise_count(extents.view(np.uint64)).sum(axis=-1, dtype=np.int64)


def list_classes(column: Column) -> list[str]:
    """Return the categories of a column as its nominal scale lists them."""
    return cast("Nominal", fit_nominal(column, ScaleOptions(column, {"scale": "nominal"}))).values


def list_ordered_classes(column: Column) -> list[str]:
    """Return the ascending categories or survey answers of a column; none if it has no order."""
    if column.kind == "ordered":
        return list_categories(column)
    answers = detect_answer_order(column)
    return answers.steps if answers else []


def _get_layout(feature: Feature) -> tuple[int, list[tuple[int, int, int]]]:
    return feature.bin_count, [condition.bounds for condition in feature.conditions]


def _make_missing_conditions(name: str, missing_bin: int, family: int) -> list[Condition]:
    return [
        Condition(f"{name} is missing", (missing_bin + 1, missing_bin, 0), family),
        Condition(f"{name} is not missing", (missing_bin, 0, 0), family + 1, True),
    ]


def _make_thresholds(name: str, labels: list[str], operators: tuple[str, str]) -> list[Condition]:
    below, above = operators
    stop = len(labels) + 1
    return [
        *(Condition(f"{name} {below} {x}", (i + 1, 0, 0), 0) for i, x in enumerate(labels)),
        *(Condition(f"{name} {above} {x}", (stop, i + 1, 0), 1) for i, x in enumerate(labels)),
    ]


def _fit_numeric(column: Column, cut_count: int) -> NumericFeature:
    is_date = column.kind == "date"
    points = choose_cut_points(column.sorted_numbers, is_date=is_date, count=cut_count)
    labels = [format_point(point, is_date) for point in points]
    conditions = _make_thresholds(column.name, labels, ("<", ">=") if is_date else ("<=", ">"))
    return NumericFeature(column.name, column.format, len(points) + 2, conditions, points)


def _fit_ordered(column: Column, categories: list[str], cut_count: int) -> CategoricalFeature:
    ranks = column.map_labels(match_categories(categories, column), np.nan, float)
    cuts = [int(cut) for cut in choose_cut_points(np.sort(ranks[ranks >= 0]), count=cut_count)]
    conditions = _make_thresholds(column.name, [categories[cut] for cut in cuts], ("<=", ">"))
    # An unseen label has no rank, so it counts as missing.
    bins = [*np.searchsorted(cuts, range(len(categories))).tolist(), len(cuts) + 1]
    return CategoricalFeature(
        column.name, ColumnFormat("text"), len(cuts) + 2, conditions, categories, bins
    )


def _fit_nominal(column: Column) -> Iterator[CategoricalFeature]:
    name = column.name
    if column.cells.dtype.kind == "b":
        yield make_attribute_feature(name)
        return
    categories = list_classes(column)
    is_numeric = column.format.kind == "number"
    column_format = (
        column.format._replace(kind="numeric_category") if is_numeric else ColumnFormat("text")
    )
    for chunk in batched(range(len(categories)), _MAX_FEATURE_CATEGORIES, strict=False):
        labels, other_bin = [categories[index] for index in chunk], len(chunk)
        conditions = [Condition(f"{name}: {x}", (i + 1, i, 0), i) for i, x in enumerate(labels)]
        if len(categories) > 2:
            conditions += [
                Condition(f"{name} != {x}", (other_bin + 1, i + 1, i), other_bin + i, True)
                for i, x in enumerate(labels)
            ]
        bins = [other_bin] * (len(categories) + 1)
        bins[chunk[0] : chunk[-1] + 1] = range(other_bin)
        yield CategoricalFeature(name, column_format, other_bin + 2, conditions, categories, bins)
