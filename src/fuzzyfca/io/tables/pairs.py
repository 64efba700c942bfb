"""A table of pairs as a context: each row has an object, an attribute and an optional degree."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from fuzzyfca._messages import Option
from fuzzyfca._utils.formatting import format_count, format_names
from fuzzyfca._utils.parallel import choose_n_jobs, map_on_threads
from fuzzyfca._utils.validation import make_unknown_name_error
from fuzzyfca.core.axis import Axis
from fuzzyfca.core.baskets import build_sparse_degrees
from fuzzyfca.core.cell_parsing import parse_number
from fuzzyfca.core.context import Context
from fuzzyfca.core.degrees import DEGREE_SCALE, UNKNOWN_FLAG
from fuzzyfca.core.input_validation import Missing
from fuzzyfca.errors import InputError
from fuzzyfca.io.paths import quote_text
from fuzzyfca.io.tables import degree_cells
from fuzzyfca.io.tables.degree_cells import EMPTY, INVALID, MISSING
from fuzzyfca.io.tables.extra_rows import drop_extra_pair_rows
from fuzzyfca.io.tables.item_names import describe_similar_items, normalize_item
from fuzzyfca.io.tables.raw_table import RawTable

_SAMPLE_ROWS = 100
_INTEGER = re.compile(r"-?[0-9]+([.,]0+)?")
_WORD = re.compile(r"\D+")
_HEADER_WORD = re.compile(
    r"(object|attribute|name|item|tag|label|property|properties|feature|keyword|term|product"
    r"|document|entity|user|customer|transaction|source|target|(.*[ _])?id)s?([ _]?(id|name))?",
    re.IGNORECASE,
)


class ColumnRoles(NamedTuple):
    """The names of the columns that `read` was given. None selects by position."""

    objects: str | None = None
    attributes: str | None = None
    degrees: str | None = None


def parse_pairs(table: RawTable, roles: ColumnRoles, missing: Missing) -> Context:
    """Return the context of a table of pairs. `missing` is the option of `read`."""
    table = _select_columns(table.drop_empty_columns(), roles)
    table = table.replace_missing_values("?", range(2, len(table.columns)))
    table = table.replace_missing_values("", range(2))
    # These arrays include the first row, whose index in `table` is -1.
    (object_names, objects), (attribute_names, attributes) = _encode_columns(table)
    has_degrees = len(table.columns) == 3
    first_degree = degree_cells.parse_degree(table.header[2]) if has_degrees else EMPTY
    has_header = _starts_with_header(table, objects, attributes, first_degree)
    notes = []
    if roles == ColumnRoles():  # otherwise `_select_columns` has dropped the extra rows
        role = "the header" if has_header else "a pair"
        notes.append(f"Took the first row ({quote_text(', '.join(table.header))}) for {role}.")
        if (cleaned := _drop_extra_rows(table, has_header)) is not None:
            table, has_header = cleaned, True
            (object_names, objects), (attribute_names, attributes) = _encode_columns(table)
    body = slice(int(has_header), None)
    object_axis, objects = _build_axis("object", object_names, objects[body])
    attribute_axis, attributes = _build_axis("attribute", attribute_names, attributes[body])

    # A row with a single name only declares that object or attribute.
    is_pair = (objects >= 0) & (attributes >= 0)
    if n_unowned := int(np.count_nonzero(attributes[objects < 0] >= 0)):
        notes.append(f"Ignored {format_count(n_unowned, 'row')} without an object's name.")
    degrees = None
    if has_degrees and (is_bought := _parse_quantities(table, body)) is not None:
        is_pair &= is_bought
        notes.append("Read the numbers as quantities: each one above 0 is a cross.")
    elif has_degrees:
        degrees = np.concatenate([[first_degree], degree_cells.parse_degrees(table.columns[2])])
        degrees = degrees[body]
    if not is_pair.all():
        objects, attributes = objects[is_pair], attributes[is_pair]
    shape = object_axis.size, attribute_axis.size
    if degrees is not None:
        rows = np.arange(-1, table.n_rows)[body][is_pair]
        degrees = _resolve_missing_degrees(table, rows, degrees[is_pair], missing)
        if (degrees == DEGREE_SCALE).all():
            degrees = None
        elif conflict := _find_conflict(objects.astype(np.int64) * shape[1] + attributes, degrees):
            index, first_index = conflict
            raise InputError(
                f"{table.describe_row(rows[index])} gives "
                f"{quote_text(object_axis.names[objects[index]])} and "
                f"{quote_text(attribute_axis.names[attributes[index]])} another degree than "
                f"{table.describe_row(rows[first_index]).lower()}. Keep one of them."
            )
    matrix = build_sparse_degrees(objects, attributes, shape, degrees)
    context = Context._from_flagged_degrees(matrix, object_axis, attribute_axis)
    context.notes = (*table.notes, *notes, *describe_similar_items(context.attributes))
    return context


def _select_columns(table: RawTable, roles: ColumnRoles) -> RawTable:
    """Return the columns of the objects, the attributes and any degrees, in that order."""
    n_columns = len(table.columns)
    if n_columns < 2 or (n_columns > 3 and None in roles[:2]):
        raise InputError(
            t"A list of pairs has 2 or 3 columns (object, attribute, degree), and this has "
            t"{n_columns:,}: {format_names(table.header, 20)}. Of a wider table, select two with "
            t"{Option('objects')} and {Option('attributes')}."
        )
    if roles == ColumnRoles():
        return table
    if table.options.header is False:
        table = table.add_numbered_header()
    table = replace(table.number_repeated_names(), options=replace(table.options, header=True))
    header = table.header
    for name in roles:
        if name is not None and str(name) not in header:
            raise make_unknown_name_error("column", name, header)
    chosen = [None if name is None else header.index(str(name)) for name in roles]
    others = [index for index in range(n_columns) if index not in chosen]
    if len(others) + sum(name is not None for name in roles) > n_columns or (
        len(others) < chosen[:2].count(None)
    ):
        raise InputError(
            t"{Option('objects')}, {Option('attributes')} and {Option('degrees')} must select "
            t"different columns."
        )
    indices = [others.pop(0) if index is None else index for index in chosen[:2]]
    indices += [] if chosen[2] is None else [chosen[2]]
    table = drop_extra_pair_rows(table, indices)
    first_row = [table.first_row[index] for index in indices]
    return replace(table, first_row=first_row, columns=[table.columns[i] for i in indices])


def _drop_extra_rows(table: RawTable, has_header: bool) -> RawTable | None:
    """Return the table with a header and without its extra rows, or None if it has none."""
    if not has_header:
        # A total of degrees exceeds 1, which is an error anyway, so their text is not loaded.
        if not all(column.may_contain_words for column in table.columns):
            return None
        table = replace(table.add_numbered_header(), options=replace(table.options, header=False))
    cleaned = drop_extra_pair_rows(table, range(len(table.columns)))
    return None if cleaned is table else cleaned


def _parse_quantities(table: RawTable, body: slice) -> np.ndarray | None:
    """Return whether each quantity is above 0, or None unless they are integers beyond 0 and 1."""
    sample = table.columns[2].slice_rows(0, _SAMPLE_ROWS).to_list()
    if not all(_INTEGER.fullmatch(text) for text in map(_clean_quantity, sample) if text):
        return None
    texts, codes = table.columns[2].factorize_cells()
    texts = list(map(_clean_quantity, [table.header[2] if body.start == 0 else "", *texts]))
    if not all(_INTEGER.fullmatch(text) for text in texts if text):
        return None
    if INVALID not in map(degree_cells.parse_degree, texts):
        return None
    # An order line without a quantity still lists its item.
    signs = np.array([not text or (text[0] != "-" and bool(text.strip("0.,"))) for text in texts])
    if signs.all():
        return np.ones(len(codes) + 1, bool)[body]
    return np.concatenate([signs[:1], signs[1:][codes]])[body]


def _clean_quantity(text: str) -> str:
    return "" if degree_cells.parse_degree(text.strip()) == MISSING else text.strip()


def _find_conflict(cells: np.ndarray, degrees: np.ndarray) -> tuple[int, int] | None:
    """Return the first index whose cell had another degree before, and that earlier index."""
    _, first_indices, inverse = np.unique(cells, return_index=True, return_inverse=True)
    conflicts = np.flatnonzero(degrees != degrees[first_indices][inverse])
    return (conflicts[0], first_indices[inverse[conflicts[0]]]) if len(conflicts) else None


def _encode_columns(table: RawTable) -> Iterable[tuple[list[str], np.ndarray]]:
    return map_on_threads(partial(_encode_names, table), range(2), choose_n_jobs(table.n_rows))


def _encode_names(table: RawTable, column: int) -> tuple[list[str], np.ndarray]:
    """Number the names of a column in order of first occurrence, starting with the first row."""
    texts, codes = table.columns[column].factorize_cells()
    names = [table.header[column], *table.clean_names(texts)]
    if column == 1 and not table.is_verbatim:
        names = list(map(normalize_item, names))
    if names[0] not in texts and names[1:] == texts:  # the names are already distinct
        return names, np.concatenate([np.zeros(1, np.int32), codes + 1])
    code_by_name: dict[str, int] = {}
    merged = np.array([code_by_name.setdefault(n, len(code_by_name)) for n in names], np.int32)
    return list(code_by_name), np.concatenate([merged[:1], merged[1:][codes]])


def _build_axis(kind: str, names: list[str], codes: np.ndarray) -> tuple[Axis, np.ndarray]:
    """Return the axis of the names in use, and each code's index in it (-1 for an empty name)."""
    is_used = np.ones(len(names), bool)
    is_used[0] = (codes == 0).any()  # only the header's name may be unused
    if "" in names:
        is_used[names.index("")] = False
    axis = Axis(kind, int(is_used.sum()))
    axis.names = tuple(compress(names, is_used.tolist()))  # distinct, so they need no validation
    if is_used[1:].all():  # the usual case, which needs no lookup
        return axis, codes if is_used[0] else codes - 1
    indices = np.where(is_used, np.cumsum(is_used, dtype=np.int32) - 1, -1)
    return axis, indices.take(codes)


def _starts_with_header(
    table: RawTable, objects: np.ndarray, attributes: np.ndarray, first_degree: int
) -> bool:
    if table.options.header is not None:
        return table.options.header
    first_row = table.header
    if table.is_verbatim or (first_degree == INVALID and not parse_number(first_row[2])):
        return True
    for name, column in zip(first_row[:2], table.columns, strict=False):
        sample = [text.strip() for text in column.slice_rows(0, _SAMPLE_ROWS).to_list()]
        n_numbers = sum(parse_number(text) is not None or text.isdecimal() for text in sample)
        if n_numbers > max(1, 0.8 * len(sample)) and _WORD.fullmatch(name):
            return True
    recurs = (np.bincount(objects)[objects] > 1) | (np.bincount(attributes)[attributes] > 1)
    if recurs[0] or first_degree != EMPTY:
        return False
    if any(map(_HEADER_WORD.fullmatch, first_row[:2])):
        return True
    if len(recurs) > 4 and recurs[1:].mean() > 0.9:
        raise InputError(
            t"{table.describe_row(-1)} ({quote_text(', '.join(first_row))}) may be a header or a "
            t"pair, since its names occur nowhere else. Pass {Option('header', True)} or "
            t"{Option('header', False)}."
        )
    return False


def _resolve_missing_degrees(
    table: RawTable, rows: np.ndarray, degrees: np.ndarray, missing: Missing
) -> np.ndarray:
    """Give degree 1 to a pair without one, unless the degree column is evidently mandatory."""
    is_optional = table.short_rows or not table.header[2]
    if is_optional or not degree_cells.has_partial_degrees(degrees):
        degrees = np.where(degrees == EMPTY, DEGREE_SCALE, degrees)
    is_error = degrees < (0 if missing == "error" else MISSING)
    if not is_error.any():
        fill_value = UNKNOWN_FLAG if missing == "unknown" else 0
        return np.where(degrees < 0, fill_value, degrees).astype(np.int32)
    row = int(rows[is_error.argmax()])
    column = quote_text(table.header[2]) if table.options.header else "3"
    if degrees[is_error.argmax()] == INVALID:
        text = table.get_cell(row, 2) if row >= 0 else table.header[2]
        raise InputError(
            t"{table.describe_row(row)}, column {column} holds {quote_text(text)}, which is not a "
            t"degree from 0 to 1. Correct it or, to ignore the column, select the other two with "
            t"{Option('objects')} and {Option('attributes')}, without {Option('degrees')}."
        )
    raise InputError(
        t"{table.describe_row(row)} has no degree in column {column}, though other rows have one. "
        t"Fill it in, or pass {Option('missing', 'absent')} to read it as 0, or "
        t"{Option('missing', 'unknown')} to keep it unknown."
    )
