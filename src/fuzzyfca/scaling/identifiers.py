"""Columns that identify their rows, and other columns that are unusable as features."""

import re
from collections.abc import Collection, Mapping
from itertools import compress
from typing import Literal

import pandas as pd

from fuzzyfca._messages import Option
from fuzzyfca._utils.validation import make_unknown_name_error
from fuzzyfca.errors import InputError
from fuzzyfca.scaling.column import Column
from fuzzyfca.scaling.scales.tags import has_tags

type NameColumn = str | Literal[False] | None
type UnusableReason = Literal["empty", "identifier", "free text", "comments"]

MIN_UNIQUENESS_ROWS = 20
"""With fewer rows, a categorical column can be free of duplicates by chance."""

UNUSABLE_DESCRIPTIONS: dict[UnusableReason, str] = {
    "empty": "it is empty",
    "identifier": "it identifies the rows",
    "free text": "over 90% of its values are distinct",
    "comments": "most of its cells are sentences that occur once",
}

_MAX_KEY_CATEGORIES = 100
_MIN_SENTENCE_SPACES = 3
_LAST_WORD = re.compile(r"([A-Z]?[a-z]+|[A-Z]+|#)\W*$")
_IDENTIFIER_WORDS = frozenset(
    {"#", "id", "uid", "uuid", "identifier", "key", "code", "name", "no", "nr", "row", "object"}
    | {"respondent", "participant", "subject", "patient"}
    | {"email", "mail", "address", "username"}
)


def choose_name_column(
    columns: Mapping[str, Column],
    index: pd.Index,
    objects: NameColumn,
    reserved_columns: Collection[str] = (),
) -> Column | None:
    """Return the column that names the objects, or None if the index or row numbers do.

    `objects` is a column name, False for no column, or None to detect one. Detection skips
    `reserved_columns`, and an `index` of unique names takes precedence over it.
    """
    if objects is False:
        return None
    if objects is not None:
        if str(objects) not in columns:
            error = make_unknown_name_error("column", objects, columns)
            raise InputError(t"{Option('objects')}: {error}")
        return columns[str(objects)]
    is_positional = index.dtype.kind in "iu" and index.name is None  # as after filtering rows
    if len(columns) < 2 or index.empty or (has_unique_names(index) and not is_positional):
        return None
    for position, column in enumerate(columns.values()):
        has_evidence = position == 0 or len(column) >= MIN_UNIQUENESS_ROWS
        if column.name not in reserved_columns and (
            is_serial(column) or (has_evidence and _is_unique_text(column))
        ):
            return column
    return None


def has_unique_names(index: pd.Index) -> bool:
    """Whether `index` has no duplicates and differs from the default row numbers."""
    return not index.equals(pd.RangeIndex(len(index))) and index.is_unique


def find_unusable_reason(column: Column) -> UnusableReason | None:
    """Return why `column` carries no usable feature, if so; see `UNUSABLE_DESCRIPTIONS`.

    Raises `InputError` for a numeric column with a few words, which would pass as free text.
    """
    if column.kind == "empty":
        return "empty"
    if len(column) >= MIN_UNIQUENESS_ROWS and is_serial(column):
        return "identifier"
    if column.kind == "text":
        column.check_typos()
        if column.n_present >= MIN_UNIQUENESS_ROWS and len(column.labels) > 0.9 * column.n_present:
            return "free text"
        if _has_comments(column):
            return "comments"
    return None


def is_serial(column: Column) -> bool:
    """Whether the header indicates an identifier, and the cells are unique texts or integers."""
    word = _LAST_WORD.search(column.name)
    # "price index" is a measurement, but pandas names its row numbers "index".
    is_unnamed = column.name.strip() in ("", "index") or column.name.startswith("Unnamed: ")
    if not is_unnamed and not (word and word[1].casefold() in _IDENTIFIER_WORDS):
        return False
    if column.kind == "number":
        values = column.distinct_numbers
        return len(values) == len(column) and not (values % 1).any()
    return _is_unique_text(column)


def is_foreign_key(column: Column) -> bool:
    """Whether the header ends in "ID", and the cells have too many values to be categories."""
    word = _LAST_WORD.search(column.name)
    is_key_name = word is not None and word[1].casefold() in ("id", "uid", "uuid", "identifier")
    return is_key_name and (len(column.labels) > min(column.n_present / 2, _MAX_KEY_CATEGORIES))


def _has_comments(column: Column) -> bool:
    """Whether most cells are unique sentences, as in an open question where others say "no"."""
    min_count = max(MIN_UNIQUENESS_ROWS, column.n_present / 2)
    if len(column.labels) < min_count:
        return False
    unique_labels = compress(column.labels, column.counts == 1)
    return sum(label.count(" ") >= _MIN_SENTENCE_SPACES for label in unique_labels) >= min_count


def _is_unique_text(column: Column) -> bool:
    # The dtype is tested first, since `kind` would convert a numeric column.
    is_text = column.cells.dtype.kind not in "biufmM" and column.kind == "text"
    return is_text and len(column.labels) == len(column) and not has_tags(column)
