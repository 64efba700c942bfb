"""The target and the sample weights of a subgroup search, as numbers."""

import operator
import re
from numbers import Integral
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from fuzzyfca._messages import Option
from fuzzyfca._utils.validation import make_unknown_name_error
from fuzzyfca.errors import InputError
from fuzzyfca.scaling.categories import match_categories, normalize_answer
from fuzzyfca.scaling.column import Column
from fuzzyfca.scaling.scales.tags import Tags, detect_tags
from fuzzyfca.scaling.survey_answers import is_non_response
from fuzzyfca.subgroups.conditions import list_classes, list_ordered_classes
from fuzzyfca.subgroups.sources import Source, TableSource

MAX_CLASSES = 50
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_SELECTOR = re.compile(r"\s*(?P<symbol>:|[<>]=?)\s*(?P<value>.*?)\s*", re.S)


class Target(NamedTuple):
    """One quantity whose mean is compared: a numeric column, or the indicator of a class."""

    column: str
    name: str
    values: NDArray[np.float64]
    """Shape (n_rows,); NaN where the target is unknown."""
    is_rate: bool
    threshold_example: str | None = None
    """For one of several ordered classes, a `target` that selects the upper half of them."""


def resolve_targets(target: str | ArrayLike, source: Source) -> tuple[list[Target], list[str]]:
    """Return the targets that the `target` parameter stands for, and the columns that hold them."""
    if target is None:
        raise InputError(t"{Option('target')} is missing. Name a column, or pass a value per row.")
    if np.ndim(target) > 0:
        column, names = _wrap_vector("target", target, source)
        return _split_classes(column), names
    is_array = isinstance(source, TableSource) and source.is_array
    name = f"x{target}" if is_array and isinstance(target, Integral) else str(target)
    related = source.list_related(name)
    if name in source.names:
        return _split_classes(source.get_column(name)), [name, *related]
    if related:
        return _combine_attributes(name, [source.get_column(each) for each in related]), related
    matches = {
        each: match
        for each in source.names
        if name.startswith(each) and (match := _SELECTOR.fullmatch(name, len(each)))
    }
    if not matches:
        raise InputError(
            t"{Option('target')}: {make_unknown_name_error('column', name, source.names)}"
        )
    column = source.get_column(max(matches, key=len))
    symbol, value = matches[column.name].groups()
    if symbol == ":":
        return _split_classes(column, value), [column.name]
    return [_compare_column(column, symbol, value)], [column.name]


def resolve_weights(
    sample_weight: str | ArrayLike | None, source: Source
) -> tuple[NDArray[np.float64], list[str]]:
    """Return a weight from 0 to 1 for each row, and the column that holds the weights, if any."""
    if sample_weight is None:
        return np.ones(source.n_rows), []
    if not isinstance(sample_weight, str):
        column, names = _wrap_vector("sample_weight", sample_weight, source)
    elif sample_weight in source.names:
        column, names = source.get_column(sample_weight), [sample_weight]
    else:
        error = make_unknown_name_error("column", sample_weight, source.names)
        raise InputError(t"{Option('sample_weight')}: {error}")
    weights = column.numbers.astype(np.float64)
    if len(invalid_rows := np.flatnonzero(~(weights >= 0))):
        raise InputError(
            t"{column.describe_cell(int(invalid_rows[0]))} holds {weights[invalid_rows[0]]}, but "
            t"{Option('sample_weight')} must be a number of at least 0 in every row."
        )
    if not weights.any():
        raise InputError(t"{Option('sample_weight')} is 0 in every row; one must be positive.")
    return weights / weights.max(), names


def _wrap_vector(parameter: str, values: ArrayLike, source: Source) -> tuple[Column, list[str]]:
    """Return the array passed as `parameter` as a column, and its name if `source` has it too."""
    if np.shape(values) != (source.n_rows,):
        raise InputError(
            t"{Option(parameter)} must have one value for each of the {source.n_rows:,} rows; "
            t"got shape {np.shape(values)}."
        )
    series = pd.Series(values)
    name = parameter if series.name is None else str(series.name)
    is_copy = name in source.names and source.get_column(name).cells.array.equals(series.array)
    return Column(name, series), [name] if is_copy else []


def _combine_attributes(name: str, attributes: list[Column]) -> list[Target]:
    """Return the targets for the attributes that were scaled from the column `name`."""
    indicators = np.array([attribute.numbers for attribute in attributes])
    counts = np.nansum(indicators, axis=0)
    if counts.max() > 1:  # ordinal steps or tags, which are not classes
        raise InputError(
            t"The attributes of the {Option('target')} {name!r} overlap. Select one, as in "
            t"{Option('target', attributes[0].name)}."
        )
    labels = np.array([each.name.removeprefix(f"{name}: ") for each in attributes], object)
    cells = labels[np.argmax(indicators == 1, axis=0)]
    cells[counts == 0] = None
    return _split_classes(Column(name, pd.Series(pd.Categorical(cells, labels))))


def _compare_column(column: Column, symbol: str, value: str) -> Target:
    """Return the indicator of `column <symbol> value`, for numbers or ordered classes."""
    if order := list_ordered_classes(column):
        threshold: float = _find_class(column.name, order, value)
        value = order[int(threshold)]
        ranks = column.map_labels(match_categories(order, column), -1, np.int64)
        values = np.where(ranks < 0, np.nan, ranks)
    elif column.kind != "number":
        raise InputError(
            t"The {Option('target')} {column.name!r} has no known order, so {symbol} does not "
            t'apply. Select one class with "column: value", or give the column the scale "ordinal".'
        )
    elif (parsed := Column(column.name, np.array([value], object))).kind == "number":
        # A Python float takes the column's dtype, so that the float32 0.7 equals 0.7.
        values, threshold = column.numbers, float(parsed.numbers[0])
    else:
        raise InputError(
            t"The {Option('target')} {column.name!r} holds numbers, but {value!r} is not a number."
        )
    name, is_known = f"{column.name} {symbol} {value}", ~np.isnan(values)
    indicator = _OPERATORS[symbol](values, threshold)
    if not 0 < indicator.sum() < is_known.sum():
        raise InputError(
            t"The {Option('target')} {name!r} holds in {'every' if indicator.any() else 'no'} "
            t"row, so no subgroup can differ in it. Choose another threshold."
        )
    return Target(column.name, name, np.where(is_known, indicator, np.nan), True)


def _split_tags(column: Column, scale: Tags, selected: str | None) -> list[Target]:
    """Return the indicator of the `selected` tag, or of each tag."""
    if selected is None:
        _check_class_count(column.name, scale.values)
        indices = list(range(len(scale.values)))
    else:
        indices = [_find_class(column.name, scale.values, selected)]
    bitsets, is_missing = scale.encode_column(column), scale.find_unknown_rows(column)
    names = scale.attributes
    return [
        Target(
            column.name, names[i], np.where(is_missing, np.nan, scale.select_tag(bitsets, i)), True
        )
        for i in indices
    ]


def _split_classes(column: Column, selected: str | None = None) -> list[Target]:
    name = column.name
    if (tags := detect_tags(column)) and tags.values:
        return _split_tags(column, tags, selected)
    if column.kind == "empty":
        raise InputError(t"The {Option('target')} {name!r} is missing in every row.")
    if column.kind == "date":
        raise InputError(
            t"The {Option('target')} {name!r} holds dates. Use a number, such as a duration, or "
            t"a class."
        )
    if column.kind == "number" and len(column.distinct_numbers) > 2 and selected is None:
        return [Target(name, name, column.numbers.astype(np.float64), False)]
    if column.kind == "text":
        column.check_typos()
    # A non-response is not in the order, so it counts as missing unless it is the target.
    order = [] if selected and is_non_response(selected) else list_ordered_classes(column)
    classes = order or list_classes(column)
    if len(classes) < 2:
        raise InputError(
            t"The {Option('target')} {name!r} is constant ({classes[0]!r}), so no subgroup can "
            t"differ in it. Choose another column."
        )
    codes = column.map_labels(match_categories(classes, column), -1, np.int64)
    indices = _choose_classes(name, classes, codes, selected)
    is_attribute = column.cells.dtype.kind == "b" and indices == [0]
    is_split_scale = bool(order) and len(indices) > 2
    return [
        Target(
            name,
            name if is_attribute else f"{name}: {classes[index]}",
            np.where(codes < 0, np.nan, codes == index),
            True,
            f"{name} >= {order[(len(order) + 1) // 2]}" if is_split_scale else None,
        )
        for index in indices
    ]


def _choose_classes(
    name: str, classes: list[str], codes: NDArray[np.int64], selected: str | None
) -> list[int]:
    """Return the indices of the classes that are each compared with the rest."""
    if selected is not None:
        return [_find_class(name, classes, selected)]
    _check_class_count(name, classes)
    if len(classes) > 2:
        return list(range(len(classes)))
    answers = list(map(normalize_answer, classes))
    if "yes" in answers and ("no" in answers or "+" in classes):
        return [answers.index("yes")]
    return [int(np.bincount(codes[codes >= 0]).argmin())]


def _find_class(name: str, classes: list[str], selected: str) -> int:
    """Return the index of `selected`, in any spelling, among the `classes` of column `name`."""
    value = Column(name, np.array([selected], object))
    numeric_value = Column(name, value.numbers) if value.kind == "number" else value
    for candidate in value, numeric_value:
        if (indices := match_categories(classes, candidate)) and indices[0] >= 0:
            return indices[0]
    raise make_unknown_name_error("value", selected, classes, f"column {name!r}")


def _check_class_count(name: str, classes: list[str]) -> None:
    if len(classes) > MAX_CLASSES:
        raise InputError(
            t"The {Option('target')} {name!r} has {len(classes):,} classes, and the limit is "
            t"{MAX_CLASSES}. Select one, as in {Option('target', f'{name}: {classes[0]}')}."
        )
