"""A table of quantities as a sparse context: a cell above 0 is a cross."""

import numpy as np

from fuzzyfca._messages import Option
from fuzzyfca.core.axis import Axis
from fuzzyfca.core.baskets import build_sparse_degrees
from fuzzyfca.core.cell_parsing import parse_number
from fuzzyfca.core.context import Context
from fuzzyfca.core.degrees import UNKNOWN_FLAG
from fuzzyfca.errors import InputError
from fuzzyfca.io.paths import quote_text
from fuzzyfca.io.tables.column import Column
from fuzzyfca.io.tables.cross_table import (
    IDENTIFIER_HEADER,
    ObjectsOption,
    build_object_axis,
    describe_name_column,
    find_name_column,
)
from fuzzyfca.io.tables.degree_cells import INVALID, parse_degree
from fuzzyfca.io.tables.extra_rows import drop_extra_rows
from fuzzyfca.io.tables.raw_table import RawTable

_MAX_DISTINCT_QUANTITIES = 20  # a longer column of quantities would repeat a value


def parse_quantities(table: RawTable, objects: ObjectsOption) -> Context:
    """Return the context of a table with one column per item."""
    table = table.drop_empty_columns()
    table = (table if table.is_verbatim else drop_extra_rows(table, None)).name_columns()
    name_column = find_name_column(table, objects) if objects is not None else _find_names(table)
    columns = [index for index in range(len(table.columns)) if index != name_column]
    table = table.replace_missing_values("", columns)
    row_lists = [np.empty(0, np.int64)]
    for index in columns:
        signs = _parse_signs(table.columns[index])
        if np.isnan(signs).any():
            row = int(np.argmax(np.isnan(signs)))
            raise InputError(
                t"{table.describe_row(row)}, column {quote_text(table.header[index])} holds "
                t"{quote_text(table.get_cell(row, index))}, which is not a quantity. Correct it "
                t"or, if the column names the objects, pass {Option('objects')} with its name."
            )
        row_lists.append(np.flatnonzero(signs > 0))
    column_indices = np.repeat(np.arange(len(columns)), list(map(len, row_lists[1:])))
    shape = table.n_rows, len(columns)
    matrix = build_sparse_degrees(np.concatenate(row_lists), column_indices, shape)
    header = table.header
    attribute_axis = Axis("attribute", len(columns), (header[index] for index in columns))
    object_axis = build_object_axis(table, name_column)
    context = Context._from_scaled_degrees(matrix, object_axis, attribute_axis)
    note = "Read each column as an item, and each quantity above 0 as a cross."
    context.notes = (*table.notes, note, describe_name_column(table, name_column))
    return context


def _parse_signs(column: Column) -> np.ndarray:
    """Return the sign of each quantity: 0 if it is missing, and NaN for other text."""
    texts, codes = column.factorize_cells()
    return np.array([_parse_sign(text.strip()) for text in texts], np.float32)[codes]


def _parse_sign(text: str) -> float:
    if number := parse_number(text):
        return float(np.sign(np.fmax(*number[:2])))  # the decimal mark does not affect the sign
    degree = parse_degree(text)
    return np.nan if degree == INVALID or degree >= UNKNOWN_FLAG else float(degree > 0)


def _find_names(table: RawTable) -> int | None:
    """Return 0 if the first column holds words, or numbers that identify the rows."""
    if not table.columns:
        return None
    if not table.header[0] or table.has_row_names:
        return 0
    if np.count_nonzero(np.isnan(_parse_signs(table.columns[0]))) * 2 > table.n_rows:
        return 0
    texts = [text.strip() for text in table.columns[0].factorize_cells()[0]]
    if len(texts) < table.n_rows or not all(map(str.isdecimal, texts)):
        return None
    is_ascending = len(texts) > 3 and texts == sorted(texts, key=lambda text: (len(text), text))
    is_named = IDENTIFIER_HEADER.fullmatch(table.header[0])
    return 0 if is_ascending or is_named or len(texts) > _MAX_DISTINCT_QUANTITIES else None
