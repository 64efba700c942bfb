"""The multi-label scale, for cells that list several categories."""

from dataclasses import dataclass
from itertools import islice
from typing import cast

import numpy as np

from fuzzyfca._messages import Option
from fuzzyfca.core.list_literals import parse_list_literal
from fuzzyfca.scaling.categories import list_categories, match_categories
from fuzzyfca.scaling.column import Column
from fuzzyfca.scaling.scales.base import Scale, register_scale, scale_mask
from fuzzyfca.scaling.scales.options import MAX_CATEGORIES, ScaleOptions, check_size
from fuzzyfca.scaling.tag_splitting import find_compound_tags, split_labels

_SEPARATORS = ";|,"  # by priority; a comma is often part of a tag
_SAMPLE_LABELS = 1_000


@dataclass(frozen=True)
class Tags(Scale):
    """One attribute for each of `values`. Text is split at `separator`; list items are not."""

    kind = "tags"
    is_categorical = True
    field_by_key = frozendict({"values": "values", "separator": "separator"})
    values: list[str]
    separator: str

    @property
    def attributes(self) -> list[str]:
        return self._prefix_labels(self.values)

    def encode_column(self, column: Column) -> np.ndarray:
        """Return each cell as one packed bitset over `values`."""
        tags, sizes = _split_tags(column, self.separator, self.values)
        tag_indices = tags.map_labels(match_categories(self.values, tags), -1, np.int64)
        is_known = tag_indices >= 0
        set_indices = np.repeat(np.arange(len(sizes)), sizes)[is_known]
        byte_indices, bit_indices = np.divmod(tag_indices[is_known], 8)
        # The last row stays empty, for the code -1 of missing cells.
        bits = np.zeros((len(sizes) + 1, len(self.values) // 8 + 1), np.uint8)
        np.bitwise_or.at(bits, (set_indices, byte_indices), (128 >> bit_indices).astype(np.uint8))
        return bits.view(f"V{bits.shape[1]}")[column.list_factorization.codes, 0]

    @staticmethod
    def select_tag(bitsets: np.ndarray, index: int) -> np.ndarray:
        """Return which of the `bitsets` from `encode_column` have the tag at `index`."""
        bits = bitsets.view(np.uint8).reshape(len(bitsets), bitsets.itemsize)
        return bits[:, index // 8] & (128 >> index % 8) > 0

    def find_unknown_rows(self, column: Column) -> np.ndarray:
        return column.list_factorization.codes < 0  # an empty list is a known answer

    def write_degrees(self, values: np.ndarray, out: np.ndarray) -> None:
        bits = values.view(np.uint8).reshape(len(values), values.itemsize)
        scale_mask(np.unpackbits(bits, axis=1, count=len(out)).T, out)

    def inverse_transform(self, degrees: np.ndarray, *, is_date: bool = False) -> np.ndarray:
        return np.array(["; ".join(np.array(self.values)[row >= 0.5]) for row in degrees])

    def round_degrees(self, degrees: np.ndarray) -> np.ndarray:
        return degrees >= 0.5


@register_scale("tags", Tags, ("separator", "values"))
def fit_tags(column: Column, options: ScaleOptions) -> Tags:
    separator = options.values.get("separator")
    if separator is None:
        separator = _detect_separator(column.list_factorization.labels)
    elif not isinstance(separator, str) or not separator:
        raise options.make_error(f'separator must be a string such as ";"; got {separator!r}.')
    if "values" in options:
        return Tags(column.name, options.parse_labels("values"), separator)
    compound_tags = find_compound_tags(column.list_factorization.labels, separator)
    tags, _ = _split_tags(column, separator, compound_tags)
    check_size(column, len(tags.labels), MAX_CATEGORIES, "tags", "List the values to keep.")
    return Tags(column.name, list_categories(tags), separator)


def has_tags(column: Column) -> bool:
    """Whether the cells of `column` list several answers."""
    return not column.is_declared_text and (_has_lists(column) or _has_joined_tags(column))


def detect_tags(column: Column) -> Tags | None:
    """Return the fitted scale if `column` has tags, else None."""
    if not has_tags(column):
        return None
    return cast("Tags", fit_tags(column, ScaleOptions(column, {"scale": "tags"})))


def _has_lists(column: Column) -> bool:
    """Whether every cell is a list, or the text of one as `to_csv` saves it."""
    if column.cells.dtype.kind != "O":
        return False
    # One plain cell decides it, which avoids a second pass over a column of categories.
    head = islice(column.cells, _SAMPLE_LABELS)
    if any(isinstance(c, str) and c.strip() and parse_list_literal(c) is None for c in head):
        return False
    _, labels, lists = column.list_factorization
    # An interval such as [18, 65] is a category, so saved lists must have quotes or vary in size.
    sizes = set()
    for label in labels:
        if (items := parse_list_literal(label)) is None:
            return False
        sizes.add(len(items))
    return bool(lists) or len(sizes) > 1 or any("'" in label or '"' in label for label in labels)


def _has_joined_tags(column: Column) -> bool:
    """Whether the cells are combinations of a few tags, as in a "select all that apply" question.

    Paths such as `Europe|France` and names such as `Leeds, UK` have no fewer tags than labels.
    """
    if column.kind != "text" or _find_joined_label(column) is None:
        return False
    labels = column.labels[:_SAMPLE_LABELS]
    separator = _detect_separator(labels)
    tag_lists = split_labels(labels, separator, find_compound_tags(labels, separator))
    tags = {tag.strip() for tag_list in tag_lists for tag in tag_list} - {""}
    return len(tags) < len(labels) and len(tags) <= column.counts[:_SAMPLE_LABELS].sum() / 2


def suggest_tags(column: Column, *, include_example: bool) -> list[str]:
    """Return a note that suggests this scale, if a cell joins the values of two other cells."""
    if (label := _find_joined_label(column)) is None:
        return []
    example = f", as in {label!r}" if include_example else ""
    return [
        f"Column {column.name!r} seems to list several answers in a cell{example}. "
        'For one attribute per answer, give it the scale "tags".'
    ]


def _find_joined_label(column: Column) -> str | None:
    """Return a label that joins two other labels, which may each end with the separator."""
    labels = column.labels[:_SAMPLE_LABELS]
    separator = _detect_separator(labels)
    known = {label.rstrip(separator).strip() for label in labels} - {""}
    for label in labels:
        if len(known.intersection(map(str.strip, label.split(separator)))) > 1:
            return label
    return None


def _detect_separator(labels: list[str]) -> str:
    text = "".join(labels)
    return next((separator for separator in _SEPARATORS if separator in text), _SEPARATORS[0])


def _split_tags(column: Column, separator: str, known_tags: list[str]) -> tuple[Column, np.ndarray]:
    """Return the concatenated tags of all distinct cells, and the tag count of each.

    Those of `known_tags` that contain `separator` stay whole.
    """
    if column.cells.dtype.kind == "f" and (column.numbers % 1 > 0).any():
        raise ScaleOptions(column, {}).make_error(
            t"tags such as 1,2 were read as decimals. Read the column with {Option('text')}."
        )
    _, labels, lists = column.list_factorization
    pairs = zip(
        map(parse_list_literal, labels), split_labels(labels, separator, known_tags), strict=True
    )
    tag_lists = [*(parts if items is None else items for items, parts in pairs), *lists]
    tags = np.array([tag for tag_list in tag_lists for tag in tag_list], object)
    return Column(column.name, tags), np.fromiter(map(len, tag_lists), np.int64)
