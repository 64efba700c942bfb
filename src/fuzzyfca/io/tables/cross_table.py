"""A cross table as a context: one row per object, one column per attribute, degrees as cells."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import groupby, islice, tee
from string.templatelib import Template
from typing import Literal

import numpy as np

from fuzzyfca._messages import Option
from fuzzyfca._utils.chunking import MEMORY_CELLS, iter_row_slices
from fuzzyfca._utils.parallel import choose_n_jobs, map_on_threads
from fuzzyfca._utils.validation import exclude_columns, make_unknown_name_error
from fuzzyfca.core.axis import Axis
from fuzzyfca.core.cell_parsing import parse_number
from fuzzyfca.core.context import Context
from fuzzyfca.core.degrees import DEGREE_SCALE, UNKNOWN_FLAG
from fuzzyfca.core.input_validation import Missing
from fuzzyfca.errors import InputError
from fuzzyfca.io.paths import quote_text
from fuzzyfca.io.tables.basket_layout import BASKETS, find_list_column
from fuzzyfca.io.tables.column import Column
from fuzzyfca.io.tables.degree_cells import (
    EMPTY,
    INVALID,
    MISSING,
    has_partial_degrees,
    parse_degree,
    parse_degrees,
)
from fuzzyfca.io.tables.extra_rows import drop_extra_rows
from fuzzyfca.io.tables.raw_table import RawTable
from fuzzyfca.io.tables.subtotal_rows import (
    MAX_SUBTOTAL_COLUMNS,
    SUBTOTAL_HEAD_ROWS,
    find_subtotals,
)
from fuzzyfca.io.tables.summary_rows import find_summaries

type ObjectsOption = str | Literal[False] | None

IDENTIFIER_HEADER = re.compile(
    r"(.*[ _.])?(id|no|nr|number)\.?|(?-i:.*[a-z](ID|Id|No))|tid"
    r"|order|invoice|receipt|basket|transaction|customer|user",
    re.IGNORECASE,
)

_SAMPLE_ROWS = 100
_MIN_CHUNK_ROWS = 10_000  # amortizes the cost per column in a wide table
_SCALE = Option("fuzzyfca.scale")
_QUANTITIES_HINT = t" If the cells are quantities, and above 0 means bought, pass {BASKETS}."
_PAIRS_HINT = t" If each row is an object and an attribute, pass {Option('layout', 'pairs')}."


def parse_cross_table(
    table: RawTable, objects: ObjectsOption, missing: Missing, ignore: Collection[str] = ()
) -> Context:
    """Return the context of a table. The other parameters are the options of `read`."""
    table = table.drop_empty_columns()
    if table.options.header is False:
        table = table.add_numbered_header()
    elif table.options.header is None and not table.is_verbatim:
        _reject_data_as_header(table)
    table = (table if table.is_verbatim else drop_extra_rows(table, None)).name_columns()
    if table.short_rows and all(len(row.cells) == 1 for row in table.short_rows):
        raise table.make_short_row_error()  # other short rows only omit trailing empty cells
    if ignore:
        names = exclude_columns(table.header, ignore)
        column_by_name = dict(zip(table.header, table.columns, strict=True))
        table = replace(table, first_row=names, columns=[column_by_name[name] for name in names])
        if not any(names):
            raise InputError(t"{Option('ignore')} leaves no column of degrees. Keep at least one.")
    header = table.header
    masked_table = table.replace_missing_values("?", range(len(header)))
    name_column = find_name_column(masked_table, objects)
    if objects is None and name_column == 0:
        _reject_quantities_as_names(table)
    columns = [index for index in range(len(header)) if index != name_column]
    if not columns and not table.is_verbatim:
        raise InputError(
            t"The table has a single column, which holds no degrees. If a character other than a "
            t"comma, a semicolon or a tab separates its cells, pass it as {Option('delimiter')}."
        )
    degrees = _parse_degree_matrix(masked_table, columns, name_column)
    object_axis = build_object_axis(table, name_column, can_ignore=True)
    if degrees.min(initial=0) < 0:
        is_missing = degrees <= (EMPTY if has_partial_degrees(degrees) else MISSING)
        if missing == "error" and is_missing.any():
            row, index = divmod(int(np.argmax(is_missing)), len(columns))
            raise _make_cell_error(table, row, columns[index], name_column, degrees[row, index])
        if missing == "unknown":
            # Among crosses, an empty cell is 0 only if unknown cells have a marker of their own.
            has_markers = is_missing.any() or degrees.max() >= UNKNOWN_FLAG
            degrees[is_missing if has_markers else degrees == EMPTY] = UNKNOWN_FLAG
        np.maximum(degrees, 0, out=degrees)

    attribute_axis = Axis("attribute", len(columns), (header[index] for index in columns))
    context = Context._from_flagged_degrees(degrees, object_axis, attribute_axis)
    context.notes = (*table.notes, describe_name_column(table, name_column))
    return context


def describe_name_column(table: RawTable, name_column: int | None) -> str:
    """Return the note on the source of the objects' names."""
    if name_column is None:
        return "No column names the objects, so they are numbered from 0."
    name = table.header[name_column]
    return f"Took the objects' names from {f'column {name!r}' if name else 'the first column'}."


def needs_verbatim_names(context: Context) -> bool:
    """Whether reading `context` back with the heuristics for handwritten tables would change it."""
    names = context.attributes + context.objects
    are_plain = all(name and name == name.strip() and name.isprintable() for name in names)
    return not context.attributes or not are_plain or _has_summary_lookalike(context)


def _has_summary_lookalike(context: Context) -> bool:
    if context.is_crisp:
        return False  # 0 and 1 are never evidence of a summary
    degrees = context.scaled_degrees
    slices = (degrees[:, index : index + 1] for index in range(context.shape[1]))
    columns = ((each.toarray() if context.is_sparse else each).ravel() for each in slices)
    values, copies = tee(column / DEGREE_SCALE for column in columns)
    heads = [column[:SUBTOTAL_HEAD_ROWS] for column in islice(copies, MAX_SUBTOTAL_COLUMNS)]
    return bool(
        find_subtotals(heads, [Column(context.objects[:SUBTOTAL_HEAD_ROWS])])
        or find_summaries(context.shape[0], values, [lambda i, j: [*context.objects[i:j]]])
    )


def iter_dense_chunks(
    context: Context, *, is_flagged: bool = False
) -> Iterator[tuple[tuple[str, ...], np.ndarray]]:
    """Yield object names and dense scaled or flagged degrees in chunks, to bound the memory."""
    for rows in iter_row_slices(context.shape[0], MEMORY_CELLS, context.shape[1]):
        degrees = context._get_flagged_degrees(rows) if is_flagged else context.scaled_degrees[rows]
        yield context.objects[rows], degrees.toarray() if context.is_sparse else degrees


def _parse_degree_matrix(
    table: RawTable, columns: list[int], name_column: int | None
) -> np.ndarray:
    """Return the scaled degrees of `columns`, with EMPTY and MISSING. Reject an INVALID cell."""
    degrees = np.empty((table.n_rows, len(columns)), np.int32)

    def parse_chunk(rows: slice) -> None:
        chunk = degrees[rows]
        parts = [parse_degrees(table.columns[i].slice_rows(rows.start, rows.stop)) for i in columns]
        chunk[:] = np.array(parts, np.int32).reshape(chunk.shape[::-1]).T
        if chunk.min(initial=0) == INVALID:
            row, index = divmod(int(np.argmin(chunk)), len(columns))
            raise _make_cell_error(table, rows.start + row, columns[index], name_column, INVALID)

    if table.n_rows > 10 * _SAMPLE_ROWS:
        parse_chunk(slice(0, _SAMPLE_ROWS))  # fail early on a table of measurements or words
    chunk_rows = max(_MIN_CHUNK_ROWS, MEMORY_CELLS // max(1, len(columns)))
    chunks = iter_row_slices(table.n_rows, chunk_rows)
    list(map_on_threads(parse_chunk, chunks, choose_n_jobs(table.n_rows)))
    return degrees


def find_name_column(table: RawTable, objects: ObjectsOption) -> int | None:
    """Return the index of the column of object names, if there is one."""
    header = table.header
    if objects is False:
        if header[:1] == [""]:
            raise InputError(
                t"The first column has no name, so it cannot be an attribute. Name it, or omit "
                t"{Option('objects', False)} to take the objects' names from it."
            )
        return None
    if objects is not None:
        if str(objects) not in header:
            raise make_unknown_name_error("column", objects, header)
        return header.index(str(objects))
    return 0 if header and (not header[0] or table.has_row_names or _has_names(table)) else None


def _has_names(table: RawTable) -> bool:
    """Whether the cells of the first column are names rather than degrees."""
    column = table.columns[0]
    sample = column.slice_rows(0, _SAMPLE_ROWS)
    words = [text.strip().casefold() for text in sample.to_list()]
    if len(set(words)) == len(words) and {"y", "n"} & set(words):
        return True  # objects x and y, rather than a cross and a yes
    for part in (sample, column):
        worst_code = parse_degrees(part).min(initial=0)
        # `NA` is a name if all cells are distinct, and a missing value otherwise.
        if worst_code == INVALID or (
            worst_code == MISSING and len(part.factorize_cells()[0]) == len(column)
        ):
            return True
    return False


def _reject_quantities_as_names(table: RawTable) -> None:
    """Raise `InputError` if the first column has unordered integers, of which one is 0."""
    name = table.header[0]
    if not name or table.has_row_names or IDENTIFIER_HEADER.fullmatch(name):
        return
    texts = [text.strip() for text in table.columns[0].slice_rows(0, _SAMPLE_ROWS).to_list()]
    if "0" not in texts or not all(text.isdecimal() and len(text) < 5 for text in texts):
        return
    values = list(map(int, texts))
    if len(set(values)) < len(values) or len(values) == _SAMPLE_ROWS:
        return  # repeated names have their own error, and this many distinct numbers are names
    if values != sorted(values) and max(values) >= len(values):
        raise InputError(
            t"Column {quote_text(name)} holds numbers such as {max(values)}, which are not "
            t"degrees. If it names the objects, pass {Option('objects', name)}.{_QUANTITIES_HINT}"
        )


def _suggest_layout(table: RawTable) -> Template | str:
    """Return the advice for a table of quantities or of order lines, if the cells fit one."""
    samples = [column.slice_rows(0, _SAMPLE_ROWS).to_list() for column in table.columns]
    cells = {text.strip() for sample in samples[1:] for text in sample}
    if {"", "0"} & cells and all(re.fullmatch(r"([0-9]+(\.0)?)?", text) for text in cells):
        return _QUANTITIES_HINT
    if (index := find_list_column(list(zip(*samples, strict=True)))) is not None:
        return t" If column {quote_text(table.header[index])} lists items, pass {BASKETS}."
    are_words = [
        all(parse_degree(t) == INVALID and not parse_number(t) for t in s) for s in samples
    ]
    # The lines of an order are adjacent, and name different items.
    for index in (i for i in range(1, len(samples)) if are_words[i] and len(samples) > 3):
        orders, items = samples[0], samples[index]
        n_runs = sum(1 for _ in groupby(orders))
        n_pairs = len(set(zip(orders, items, strict=True)))
        if n_runs == len(set(orders)) < len(orders) and n_pairs >= 0.8 * len(orders):
            return (
                t" If each row is an order line, pass {Option('layout', 'pairs')} with "
                t"{Option('objects', table.header[0])} and "
                t"{Option('attributes', table.header[index])}."
            )
    return ""


def build_object_axis(
    table: RawTable, name_column: int | None, *, can_ignore: bool = False
) -> Axis:
    """Return the objects' names. `can_ignore` is whether `ignore` can drop their column."""
    if name_column is None:
        return Axis("object", table.n_rows)
    names = table.clean_names(table.columns[name_column].to_list())
    if not table.is_verbatim and "" in names:
        row = names.index("")
        raise InputError(
            t"{table.describe_row(row)} has no name for its object. Name it, or pass "
            t"{table.make_skip_option(table.get_line(row))} to leave it out."
        )
    try:
        return Axis("object", len(names), names)
    except InputError as duplicate_error:
        invalid_rows = np.flatnonzero(parse_degrees(table.columns[name_column]) == INVALID)
        if table.header[name_column] and 0 < len(invalid_rows) * 4 < len(names):
            # This is a column of degrees with a typo.
            raise _make_cell_error(table, invalid_rows[0], name_column, None, INVALID) from None
        ignore = Option("ignore", table.header[name_column])
        hint = (
            t" To number the objects instead, pass {ignore}." if can_ignore and ignore.value else ""
        )
        raise InputError(
            t"{duplicate_error}{hint} If the first column holds measurements or categories, scale "
            t"the table with {_SCALE}."
            t"{_suggest_layout(table) or (_PAIRS_HINT if len(table.columns) <= 3 else '')}"
        ) from None


def _reject_data_as_header(table: RawTable) -> None:
    header = table.header
    first, *others = header
    if not first or not others or min(map(parse_degree, others)) <= MISSING:
        return
    # Attributes may be named x and y, or 0 and 1.
    are_names = len(set(header)) == len(header) and all(
        name.isalpha() or name in (str(index), str(index + 1)) for index, name in enumerate(others)
    )
    if not are_names or _recur_as_cells(table, others):
        raise InputError(
            t"{table.describe_row(-1)} holds degrees ({quote_text(', '.join(header))}) instead of "
            t"a header. Pass {Option('header', False)} to read it as an object, or "
            t"{Option('header', True)} if these are the attributes' names."
        )


def _recur_as_cells(table: RawTable, names: list[str]) -> bool:
    """Whether all `names` are words, such as yes and no, that the cells below them use too."""
    samples = (column.slice_rows(0, _SAMPLE_ROWS).to_list() for column in table.columns[1:])
    cells = {text.strip() for sample in samples for text in sample}
    return names != ["x"] and all(name.isalpha() and name in cells for name in names)


def _make_cell_error(
    table: RawTable, row: int, column: int, name_column: int | None, code: int
) -> InputError:
    """Return the error for a cell whose `code` is EMPTY, MISSING or INVALID."""
    attribute, text = table.header[column], table.get_cell(row, column)
    location = table.describe_row(row)
    if name_column is not None and (name := table.get_cell(row, name_column)):
        location += f" ({quote_text(name)})"
    location += f", column {quote_text(attribute)}"
    absent, unknown = Option("missing", "absent"), Option("missing", "unknown")
    if code == EMPTY:
        return InputError(
            t"{location} is empty, though other cells hold degrees or explicit zeros. Fill it in, "
            t"or pass {absent} to read empty cells as 0, or {unknown} to keep them unknown."
        )
    if code == MISSING:
        return InputError(
            t"{location} holds {quote_text(text)}, a missing value. Fill it in, pass {absent} to "
            t"read it as 0 or {unknown} to keep it unknown, or scale the table with {_SCALE}."
        )
    message = (
        t"{location} holds {quote_text(text)}, which is not a degree from 0 to 1. Correct it or, "
        t"if the table holds measurements or categories, scale it with {_SCALE}."
    )
    sample = table.columns[column].slice_rows(0, _SAMPLE_ROWS).to_list()
    if layout_hint := _suggest_layout(table):
        message += t"{layout_hint}"
    elif all(parse_degree(cell) == INVALID and not parse_number(cell.strip()) for cell in sample):
        if column == 1 and len(table.columns) <= 3:
            message += _PAIRS_HINT
        if len(set(sample)) == len(sample):
            message += t" If the column names the objects, pass {Option('objects', attribute)}."
        else:
            message += t" To leave the column out, pass {Option('ignore', attribute)}."
    elif IDENTIFIER_HEADER.fullmatch(attribute) and len(set(sample)) == len(sample):
        message += t" If the column names the objects, pass {Option('objects', attribute)}."
    elif row == 0 and not parse_number(text) and not table.is_verbatim:
        skip = table.make_skip_option(table.get_line(0))
        message += t" If this is a second header row, such as units, pass {skip}."
    return InputError(message)
