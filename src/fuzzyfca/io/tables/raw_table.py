"""A table of unparsed cells, and the detection of its titles."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import batched, chain, dropwhile, islice, zip_longest
from typing import NamedTuple

import numpy as np
lazy import pyarrow as pa

from fuzzyfca._messages import Option
from fuzzyfca._utils.formatting import format_names
from fuzzyfca.core.cell_parsing import make_marker_test
from fuzzyfca.errors import InputError
from fuzzyfca.io.limits import validate_shape
from fuzzyfca.io.paths import quote_text, validate_not_empty
from fuzzyfca.io.read_options import ReadOptions
from fuzzyfca.io.tables.column import Column
from fuzzyfca.io.tables.degree_cells import INVALID, parse_degree
lazy from fuzzyfca.io.tables.arrow_columns import StringColumn

HEAD_ROWS = 50
"""The number of leading rows in which the header is searched."""

_CHUNK_CELLS = 100_000  # a table that fills one chunk is stored in Arrow


class Row(NamedTuple):
    """The cells of one row, and its 1-based line number in the file."""

    line: int
    cells: Sequence[str]

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))

    @property
    def filled_columns(self) -> list[int]:
        return [index for index, text in enumerate(self.cells) if text.strip()]


@dataclass
class RawTable:
    """Columns of cells, without titles and blank rows."""

    first_row: list[str]
    """The header, if the table has one."""
    columns: list[Column]
    """The cells below the first row."""
    get_line: Callable[[int], int]
    """The 1-based line number of a row of `columns`. Index -1 is the first row."""
    row_label: str = "Row"
    """What errors call a row: "Line" or "Row"."""
    options: ReadOptions = field(default_factory=ReadOptions)
    is_verbatim: bool = False
    """Whether the first row is certainly the header, and names keep their outer whitespace."""
    notes: list[str] = field(default_factory=list)
    short_rows: list[Row] = field(default_factory=list)
    """The first few rows with fewer cells than the header."""
    n_names: int | None = None
    """The number of cells in the header's line, if `first_row` was padded."""
    has_row_names: bool = False
    """Whether the format itself states that the first column names the rows."""
    unescape: Callable[[str], str] | None = None
    delimiter: str | None = None
    """None unless the file is delimited text."""
    has_text_numbers: bool = True
    """False if the format stores numbers as such, so that 1.250 has no thousands separator."""
    skipped_lines: frozenset[int] = frozenset()
    """The lines left out so far: those of `skip_rows`, and detected ones such as titles."""

    @property
    def n_rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def header(self) -> list[str]:
        return self.clean_names(self.first_row)

    def describe_row(self, row: int) -> str:
        """Return the location of a row, such as "Line 7"."""
        return f"{self.row_label} {self.get_line(row):,}"

    def make_skip_option(self, *lines: int) -> Option:
        """Return the `skip_rows` argument that leaves out `lines` and what is already left out."""
        return Option("skip_rows", sorted(self.skipped_lines.union(lines)))

    def clean_names(self, texts: list[str]) -> list[str]:
        texts = texts if self.is_verbatim else list(map(str.strip, texts))
        return list(map(self.unescape, texts)) if self.unescape else texts

    def clean_cells(self, texts: list[str]) -> list[str]:
        """As `clean_names`, but also strip the cells of a verbatim table."""
        texts = self.clean_names(texts)
        return list(map(str.strip, texts)) if self.is_verbatim else texts

    def get_cell(self, row: int, column: int) -> str:
        return self.clean_cells(self.columns[column].slice_rows(row, row + 1).to_list())[0]

    def replace_missing_values(self, replacement: str, indices: Iterable[int]) -> RawTable:
        """In the columns at `indices`, replace each cell that `missing_values` lists."""
        if not self.options.missing_values:
            return self
        is_marker = make_marker_test(self.options.missing_values, self.options.decimal)
        columns = list(self.columns)
        for index in indices:
            if markers := set(filter(is_marker, columns[index].factorize_cells()[0])):
                columns[index] = columns[index].replace_cells(markers, replacement)
        return replace(self, columns=columns)

    def add_numbered_header(self) -> RawTable:
        """Return the table with its first row as data, and the names `column 1` and so on."""
        pairs = zip(self.columns, self.first_row, strict=True)
        return replace(
            self,
            first_row=make_column_names(len(self.columns)),
            columns=[column.prepend_cell(text) for column, text in pairs],
            get_line=lambda row: self.get_line(max(row - 1, -1)),
        )

    def number_repeated_names(self) -> RawTable:
        """Name the second column `Other` "Other (2)", and so on."""
        header, first_row = self.header, list(self.first_row)
        taken = set(header)
        occurrences: Counter[str] = Counter()
        new_names = []
        for index, name in enumerate(header):
            occurrences[name] += 1
            if name and occurrences[name] > 1:
                while (new_name := f"{name} ({occurrences[name]})") in taken:
                    occurrences[name] += 1
                first_row[index] = new_name
                new_names.append(new_name)
        if not new_names:
            return self
        note = f"The header repeats names, so later columns are named {format_names(new_names)}."
        return replace(self, first_row=first_row, notes=[*self.notes, note])

    def drop_empty_columns(self) -> RawTable:
        """Drop the columns with neither a name nor a cell, which trailing separators create."""
        indices = [i for i, name in enumerate(self.header) if name or not self._is_empty(i)]
        first_row = [self.first_row[i] for i in indices]
        return replace(self, first_row=first_row, columns=[self.columns[i] for i in indices])

    def _is_empty(self, column: int) -> bool:
        if self.is_verbatim:
            return self.n_rows > 1 and self.columns[column].factorize_cells()[0] == [""]
        return bool(self.columns[column].compute_blank_mask().all())

    def slice_rows(self, start: int, stop: int) -> RawTable:
        if (start, stop) == (0, self.n_rows):
            return self
        return replace(
            self,
            columns=[column.slice_rows(start, stop) for column in self.columns],
            get_line=lambda row: self.get_line(row + start if row >= 0 else row),
        )

    def drop_rows(self, rows: Sequence[int]) -> RawTable:
        """Return the table without `rows`, and with their lines in `skipped_lines`."""
        kept_rows = np.delete(np.arange(self.n_rows), rows)
        lines = set(map(self.get_line, rows))
        return replace(
            self,
            columns=[column.take_rows(kept_rows) for column in self.columns],
            get_line=lambda row: self.get_line(int(kept_rows[row]) if row >= 0 else row),
            skipped_lines=self.skipped_lines | lines,
            short_rows=[row for row in self.short_rows if row.line not in lines],
        )

    def name_columns(self) -> RawTable:
        """Give each column a distinct name. Only the first column may remain without one."""
        if self.is_verbatim:
            return self.number_repeated_names()
        names = [text.strip() for text in self.first_row]
        # Above a second header row, one name spans the columns up to the next name.
        is_spanning = self.get_line(-1) + 1 in self.skipped_lines
        for index in range(1, len(names)):
            if not names[index]:
                if not (is_spanning or self.options.header) or index >= (
                    self.n_names or len(names)
                ):
                    raise self._make_unnamed_error(index)
                names[index] = (is_spanning and names[index - 1]) or f"column {index + 1}"
        return replace(self, first_row=names).number_repeated_names()

    def _make_unnamed_error(self, column: int) -> InputError:
        row = int(np.argmin(self.columns[column].compute_blank_mask()))
        remedy = t"Add the name, or quote any cell that contains the delimiter"
        if column < (self.n_names or len(self.columns)):
            remedy = t"Add the name, or pass {Option('header', True)} to number the column"
        return InputError(
            t"{self.describe_row(row)} has {quote_text(self.get_cell(row, column))} in column "
            t"{column + 1}, which the header ({self.describe_row(-1).lower()}) does not name. "
            t"{remedy}. If the real header is further down, pass "
            t"{self.make_skip_option(self.get_line(-1))}."
        )

    def make_short_row_error(self) -> InputError:
        line, cells = self.short_rows[0]
        skip = self.make_skip_option(*(row.line for row in self.short_rows))
        return InputError(
            t"Line {line:,} ends after cell {len(cells)} ({quote_text(cells[-1])}), and the header "
            t"has {len(self.columns)}. Complete the row or, if it is a note or other text that is "
            t"not part of the table, pass {skip}."
        )


class RowSource(NamedTuple):
    """The rows of a file that is read row by row."""

    iter_rows: Callable[[], Iterator[Row]]
    """Starts from the top. It is called a second time only to locate an error."""
    row_label: str
    """What errors call a row: "Line" or "Row"."""
    is_verbatim: bool
    options: ReadOptions

    def iter_kept_rows(self) -> Iterator[Row]:
        """Yield the rows that are not in `skip_rows`."""
        remaining = set(self.options.skip_rows or ())
        for row in self.iter_rows():
            if row.line in remaining:
                remaining.remove(row.line)
            else:
                yield row
        if remaining:
            raise InputError(
                t"{Option('skip_rows')} lists {min(remaining)}, but no row of the table starts in "
                t"{self.row_label.lower()} {min(remaining):,}. Remove that number."
            )

    def find_first_row(self, head: Sequence[Row]) -> int:
        """Return the index of the table's first row among the leading rows of the file."""
        if self.is_verbatim:
            return 0
        if self.options.skip_rows == frozenset():
            return next((index for index, row in enumerate(head) if not row.is_blank), 0)
        return _skip_titles(head)

    def read_table(self) -> RawTable:
        rows = self.iter_kept_rows()
        leading_rows = dropwhile(lambda row: row.is_blank and not self.is_verbatim, rows)
        head = list(islice(leading_rows, HEAD_ROWS + 1))
        validate_not_empty(head)
        start = self.find_first_row(head)
        table = self.make_table(head, start, [])
        if len(table.first_row) == 2 and not self.is_verbatim:
            table.n_names = 2
            table.first_row.append("")  # in a list of pairs, only some rows may have a degree
        body = self._drop_blank_rows(chain(head[start + 1 :], rows))
        cells = self._iter_validated_cells(body, table, head[start])
        table.columns = _transpose_rows(cells, len(table.first_row))
        return table

    def make_table(self, head: Sequence[Row], start: int, columns: list[Column]) -> RawTable:
        """Return the table whose first row is `head[start]`."""
        lines = [head[start].line]

        def iter_body_lines() -> Iterator[int]:
            body = (row for row in self.iter_kept_rows() if row.line > lines[0])
            yield from (row.line for row in self._drop_blank_rows(body))

        unread_lines, lock = iter_body_lines(), threading.Lock()

        def get_line(index: int) -> int:
            with lock:
                lines.extend(islice(unread_lines, max(0, index + 2 - len(lines))))
            return lines[index + 1]

        first_row = list(head[start].cells)
        table = RawTable(first_row, columns, get_line, self.row_label, self.options)
        table.is_verbatim = self.is_verbatim
        title_lines = frozenset(row.line for row in head[:start] if not row.is_blank)
        table.skipped_lines = title_lines.union(self.options.skip_rows or ())
        validate_shape(0, len(table.first_row))
        if title_row := next((row for row in head[:start] if not row.is_blank), None):
            title = quote_text(title_row.cells[title_row.filled_columns[0]].strip())
            location = table.describe_row(-1).lower()
            table.notes.append(f"The table starts in {location}, below {title}.")
        return table

    def _drop_blank_rows(self, rows: Iterable[Row]) -> Iterator[Row]:
        # In a verbatim table without attributes, a single blank cell is an object's name.
        is_verbatim = self.is_verbatim
        return (row for row in rows if not row.is_blank or (is_verbatim and len(row.cells) == 1))

    def _iter_validated_cells(
        self, rows: Iterable[Row], table: RawTable, header: Row
    ) -> Iterator[Sequence[str]]:
        """Yield each row's cells. Record short rows in `table`, and reject long ones."""
        max_width = len(table.first_row)
        min_width = max(header.filled_columns, default=0) + 1
        lines_above = [header.line]
        for row in rows:
            if len(row.cells) < min_width and len(table.short_rows) < HEAD_ROWS:
                table.short_rows.append(row)
            elif len(row.cells) > max_width and any(map(str.strip, row.cells[max_width:])):
                raise InputError(
                    t"{self.row_label} {row.line:,} has {len(row.cells):,} cells, but the header "
                    t"({table.describe_row(-1).lower()}) has {len(header.cells):,}. Name every "
                    t"column, and quote any cell that contains the delimiter, such as a decimal "
                    t"comma. If the table starts in that {self.row_label.lower()}, pass "
                    t"{table.make_skip_option(*lines_above)}."
                )
            if len(lines_above) < HEAD_ROWS:
                lines_above.append(row.line)
            yield row.cells


def make_column_names(n_columns: int) -> list[str]:
    return [f"column {index + 1}" for index in range(n_columns)]


def _skip_titles(head: Sequence[Row]) -> int:
    """Return the index of the first row below any titles and details.

    A title is a row of one cell. Details, such as "Exported, today", are rows of two cells that a
    blank row separates from a wider table.
    """
    nonblank = [(index, filled) for index, row in enumerate(head) if (filled := row.filled_columns)]
    validate_not_empty(nonblank)
    left = min(filled[0] for _, filled in nonblank)
    right = max(filled[-1] for _, filled in nonblank)
    n_skipped = 0
    for position, (index, filled) in enumerate(nonblank):
        if len(filled) > 2 or filled[-1] == right:
            break
        precedes_blank = position + 1 < len(nonblank) and nonblank[position + 1][0] > index + 1
        if precedes_blank or (len(filled) == 1 and n_skipped == position):
            n_skipped = position + 1
    # An error about a short header is better than a data row mistaken for the header.
    start, filled = nonblank[n_skipped]
    is_data = filled[0] == left and INVALID not in map(parse_degree, head[start].cells[left + 1 :])
    return nonblank[0][0] if is_data else start


def _transpose_rows(rows: Iterable[Sequence[str]], width: int) -> list[Column]:
    """Return `width` columns. Short rows are padded, and long ones are truncated."""
    chunk_rows = max(100, _CHUNK_CELLS // max(1, width))
    arrow_chunks: list[list[pa.Array]] = []
    for chunk in batched(rows, chunk_rows, strict=False):
        columns = list(islice(zip_longest(*chunk, fillvalue=""), width))
        columns += [("",) * len(chunk)] * (width - len(columns))
        if not arrow_chunks and len(chunk) < chunk_rows:
            return list(map(Column, columns))
        arrow_chunks.append([pa.array(cells, pa.string()) for cells in columns])
    if not arrow_chunks:
        return [Column(())] * width
    return [StringColumn(pa.chunked_array(parts)) for parts in zip(*arrow_chunks, strict=True)]
