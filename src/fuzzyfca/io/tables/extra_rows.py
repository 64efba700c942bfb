"""Removal of the rows that are not objects: further header rows, subtotals and summaries."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from string.templatelib import Template

import numpy as np

from fuzzyfca._messages import Message, Option
from fuzzyfca.core.cell_parsing import detect_decimal_separator, is_missing, parse_number
from fuzzyfca.core.degrees import DEGREE_SCALE
from fuzzyfca.errors import InputError
from fuzzyfca.io.paths import quote_text
from fuzzyfca.io.tables.column import Column
from fuzzyfca.io.tables.degree_cells import EMPTY, parse_degree
from fuzzyfca.io.tables.header_rows import (
    find_extra_headers,
    find_pair_headers,
    find_repeated_headers,
)
from fuzzyfca.io.tables.raw_table import RawTable
from fuzzyfca.io.tables.row_evidence import ExtraRow
from fuzzyfca.io.tables.subtotal_rows import (
    MAX_SUBTOTAL_COLUMNS,
    SUBTOTAL_HEAD_ROWS,
    find_subtotals,
)
from fuzzyfca.io.tables.summary_rows import MAX_COLUMNS, find_statistic, find_summaries

_SAMPLE_ROWS = 30
_MIN_LONG_ROWS = 1000
_LABEL_COLUMNS = 3
_PAIR_HEAD_ROWS = 200


def drop_extra_rows(table: RawTable, text_columns: Collection[str] | None) -> RawTable:
    """Drop the rows that certainly are no objects, each with a note.

    A row that only probably is none raises `InputError`, unless `skip_rows` is given.
    `text_columns` is None for a table of degrees, which cannot have any.
    """
    if table.options.skip_rows == frozenset():
        return table
    has_header = table.options.header is not False
    headers = find_extra_headers(table, text_columns or ()) if has_header else []
    copies = find_repeated_headers(table) if has_header and not headers else []
    return _drop_rows(table, headers, copies, text_columns, _find_edge_summaries)


def drop_extra_pair_rows(table: RawTable, indices: Sequence[int]) -> RawTable:
    """As `drop_extra_rows`. `indices` are the columns of objects, attributes and any degrees.

    A name that occurs only once is ordinary in a list of pairs, so it is no evidence.
    """
    if table.options.skip_rows == frozenset() or table.is_verbatim or not table.n_rows:
        return table

    def find_pair_summaries(body: RawTable) -> list[ExtraRow]:
        names = [body.get_cell(row, i) for row in (0, body.n_rows - 1) for i in indices[:2]]
        # Only an object's name is a label, since a product may be named Total.
        is_marked = not all(names) or "sum" in map(find_statistic, names[::2])
        return _find_edge_summaries(body) if is_marked else []

    head = table.slice_rows(0, min(table.n_rows, _PAIR_HEAD_ROWS))
    headers = [] if table.options.header is False else find_pair_headers(head, indices)
    copies = [] if headers else find_repeated_headers(table)
    return _drop_rows(table, headers, copies, None, find_pair_summaries)


def _find_edge_summaries(table: RawTable) -> list[ExtraRow]:
    label_columns = [each for each in table.columns[:_LABEL_COLUMNS] if each.may_contain_words]
    read_labels = [partial(_read_texts, column) for column in label_columns]
    return find_summaries(table.n_rows, _iter_numeric_columns(table), read_labels)


def _find_subtotals(table: RawTable) -> list[ExtraRow]:
    def search_rows(part: RawTable) -> list[ExtraRow]:
        numeric_columns = list(islice(_iter_numeric_columns(part), MAX_SUBTOTAL_COLUMNS))
        return find_subtotals(numeric_columns, _get_label_columns(part))

    # A long table is searched only if its first rows have subtotals, or an end has their label.
    if table.n_rows > SUBTOTAL_HEAD_ROWS and not search_rows(
        table.slice_rows(0, SUBTOTAL_HEAD_ROWS)
    ):
        labels = (
            text
            for column in _get_label_columns(table)
            for start in (0, table.n_rows - 2)
            for text in _read_texts(column, start, start + 2)
        )
        if not any(map(find_statistic, labels)):
            return []
    return search_rows(table)


def _get_label_columns(table: RawTable) -> list[Column]:
    return [each for each in table.columns[:MAX_SUBTOTAL_COLUMNS] if each.may_contain_words]


def _drop_subtotals(table: RawTable, rows: list[int]) -> RawTable:
    example = _describe_row(table, ExtraRow(rows[0], "a subtotal", is_certain=True))
    note = Message(t"{example}, so {len(rows):,} such rows are left out.{_advise_undoing(table)}")
    return replace(table.drop_rows(rows), notes=[*table.notes, note])


def _advise_undoing(table: RawTable) -> Template | str:
    return "" if table.skipped_lines else t" {table.make_skip_option()} keeps every row."


def _drop_rows(
    table: RawTable,
    headers: list[ExtraRow],
    header_copies: list[ExtraRow],
    text_columns: Collection[str] | None,
    find_edge_summaries: Callable[[RawTable], list[ExtraRow]],
) -> RawTable:
    """Drop or reject the given rows, and the subtotals and summaries below `headers`."""
    n_headers = len(headers)
    summaries = _find_subtotals(table.slice_rows(n_headers, table.n_rows))
    if summaries and summaries[0].is_certain and not header_copies:
        table = _drop_subtotals(table, [each.row + n_headers for each in summaries])
        summaries = []
    if not summaries and table.n_rows > n_headers:
        summaries = find_edge_summaries(table.slice_rows(n_headers, table.n_rows))
    summaries = [each._replace(row=each.row + n_headers) for each in summaries]
    extra_rows = header_copies + headers + summaries
    if not extra_rows:
        return table

    # Only rows at the ends are dropped: a certain row inside a doubtful one is doubtful too.
    certain = {each.row for each in extra_rows if each.is_certain}
    start = next((row for row in range(table.n_rows) if row not in certain), 0)
    stop = next((row for row in range(table.n_rows, 0, -1) if row - 1 not in certain), 0)
    dropped = [each for each in extra_rows if not start <= each.row < stop]
    doubtful = [each for each in extra_rows if start <= each.row < stop]
    dropped_lines = [table.get_line(each.row) for each in dropped]
    undo = _advise_undoing(table)
    notes = [Message(t"{_describe_row(table, each)}, so it is left out.{undo}") for each in dropped]
    if doubtful:
        problem = " ".join(f"{_describe_row(table, each)}." for each in doubtful[:3])
        skip = table.make_skip_option(*(table.get_line(each.row) for each in extra_rows))
        message = t"{problem} Pass {skip} to leave {'it' if len(doubtful) == 1 else 'them'} out."
        if table.options.skip_rows is None:
            keep = _advise_keeping(table, doubtful, dropped_lines, text_columns)
            raise InputError(message + keep + _advise_promoting(table, n_headers))
        notes.append(Message(message))
    return replace(
        table.slice_rows(start, stop),
        notes=[*table.notes, *notes],
        skipped_lines=table.skipped_lines.union(dropped_lines),
        short_rows=[row for row in table.short_rows if row.line not in dropped_lines],
    )


def _advise_keeping(
    table: RawTable,
    doubtful: list[ExtraRow],
    dropped_lines: list[int],
    text_columns: Collection[str] | None,
) -> Template:
    arguments = t"{table.make_skip_option(*dropped_lines)}"
    header = table.number_repeated_names().header
    if names := [header[i] for each in doubtful for i in each.word_columns if header[i]]:
        if text_columns is None:
            return t""  # a word is no degree
        arguments += t" with {Option('text', list(dict.fromkeys([*text_columns, *names])))}"
    return t" Pass {arguments} to keep {'it' if len(doubtful) == 1 else 'them'}."


def _advise_promoting(table: RawTable, n_headers: int) -> Template:
    """Offer the second row as the header, if it has a distinct name for every column."""
    if n_headers != 1 or len({"", *_read_row(table, 0)[1:]}) < len(table.columns):
        return t""
    skip = table.make_skip_option(table.get_line(-1))
    return t" Pass {skip} to use {table.describe_row(0).lower()} as the header."


def _read_row(table: RawTable, row: int) -> list[str]:
    return [table.get_cell(row, index) for index in range(len(table.columns))]


def _describe_row(table: RawTable, extra_row: ExtraRow) -> str:
    cells = ", ".join(filter(None, _read_row(table, extra_row.row)))
    location = table.describe_row(extra_row.row)
    return f"{location} ({quote_text(cells)}) looks like {extra_row.description}"


def _read_texts(column: Column, start: int, stop: int) -> list[str]:
    return [text.strip() for text in column.slice_rows(start, stop).to_list()]


def _iter_numeric_columns(table: RawTable) -> Iterator[np.ndarray]:
    """Yield the values of each column of numbers or crosses, with NaN for any other cell."""
    default_mark = "," if table.delimiter == ";" else "."
    for index, column in enumerate(table.columns[: 4 * MAX_COLUMNS]):
        sample = _read_texts(column, 0, _SAMPLE_ROWS)
        texts = [text for text in sample if not is_missing(text)]
        n_words = sum(math.isnan(_parse_value(text, ".")) for text in texts)
        if (
            n_words * 2 > len(texts)
            or (index == 0 and not table.header[0])
            or _ends_are_crisp(column)
        ):
            continue
        mark = table.options.decimal or detect_decimal_separator(texts)
        mark = mark or (default_mark if any("." in text for text in texts) else ".")
        if (values := column.parse_plain_numbers(mark)) is None:
            distinct_texts, codes = column.factorize_cells()
            values = np.array([_parse_value(text.strip(), mark) for text in distinct_texts])[codes]
        yield values


def _ends_are_crisp(column: Column) -> bool:
    """Whether a long column starts and ends with crosses, which no summary matches."""
    n_rows = len(column)
    if n_rows < _MIN_LONG_ROWS or not column.may_contain_words:
        return False
    texts = _read_texts(column, 0, _SAMPLE_ROWS) + _read_texts(
        column, n_rows - _SAMPLE_ROWS, n_rows
    )
    return set(map(parse_degree, texts)) <= {EMPTY, 0, DEGREE_SCALE}


@lru_cache(maxsize=1 << 10)
def _parse_value(text: str, decimal_mark: str) -> float:
    if number := parse_number(text):
        return number.get_value(decimal_mark)
    degree = parse_degree(text)
    return degree / DEGREE_SCALE if 0 <= degree <= DEGREE_SCALE else np.nan
