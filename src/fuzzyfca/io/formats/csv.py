"""Delimited text: CSV, TSV and their dialects.

The standard library splits small or irregular files row by row. Arrow splits large regular ones.
"""

import csv
import re
from collections.abc import Buffer, Iterable
from dataclasses import replace
from itertools import islice
from mmap import mmap
from pathlib import Path
from types import SimpleNamespace
from typing import Final

import numpy as np
lazy import pandas as pd

from fuzzyfca._escaping import escape_formula, unescape_formula
from fuzzyfca._utils.chunking import iter_row_slices
from fuzzyfca.core.context import Context
from fuzzyfca.core.degrees import UNKNOWN_FLAG, format_flagged_degree
from fuzzyfca.errors import InputError
from fuzzyfca.io.formats.base import FileFormat
from fuzzyfca.io.formats.csv_baskets import read_baskets
from fuzzyfca.io.formats.csv_dialects import Dialect, detect_dialect
from fuzzyfca.io.formats.markdown import is_markdown, strip_markdown
from fuzzyfca.io.limits import validate_shape
from fuzzyfca.io.paths import decode_text, map_bytes, read_bytes
from fuzzyfca.io.read_options import ReadOptions
from fuzzyfca.io.tables.cross_table import iter_dense_chunks, needs_verbatim_names
from fuzzyfca.io.tables.raw_table import HEAD_ROWS, RawTable, RowSource
lazy from fuzzyfca.io.formats.csv_arrow import read_columns
lazy from fuzzyfca.io.tables.flattening import escape_formulas

SMALL_BYTES = 100_000
"""Up to this size, importing Arrow would take longer than reading the file."""

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)?")
_SCAN_BYTES = 1 << 18


def read_raw_table(path: Path, options: ReadOptions) -> RawTable:
    """Read delimited text in any supported dialect."""
    is_large = path.stat().st_size > SMALL_BYTES
    data = map_bytes(path) if is_large else read_bytes(path)
    if options.encoding:  # Arrow and the scans below require UTF-8
        data = decode_text(bytes(data), options).encode(errors="replace")
    utf8_options = replace(options, encoding=None)
    skip_rows = options.skip_rows or frozenset()
    head_lines, head = _read_head(data, len(skip_rows))
    notes: tuple[str, ...] = ()
    if is_markdown(path, head, options):
        text = decode_text(bytes(data), utf8_options)
        text, options, markup_lines, notes, _ = strip_markdown(text, options)
        data, skip_rows = text.encode(), skip_rows | markup_lines
        head_lines, head = _read_head(data, len(skip_rows))
    dialect = detect_dialect(head, replace(options, skip_rows=skip_rows))
    n_separators = max(line.count(dialect.separator.encode()) for line in head_lines)
    validate_shape(_count_character(data, "\n" if "\n" in head else "\r"), n_separators)
    source = RowSource(
        lambda: dialect.iter_rows(decode_text(bytes(data), utf8_options), strict=True),
        "Line",
        dialect.is_verbatim,
        options,
    )
    table = _read_with_arrow(data, head, head_lines, dialect, source) if is_large else None
    # What Arrow rejects, such as ragged rows, is read or reported row by row.
    table = table or source.read_table()
    table.notes += notes + dialect.notes
    table.delimiter = dialect.separator
    table.unescape = unescape_formula if data.find(b"'") >= 0 else None
    return table


def _read_head(data: bytes | mmap, n_skipped_lines: int) -> tuple[list[bytes], str]:
    """Return the leading lines of UTF-8 `data`, and their text."""
    lines = [line[0] for line in islice(_LINE.finditer(data), HEAD_ROWS + n_skipped_lines + 1)]
    return lines, decode_text(b"".join(lines), ReadOptions())


def _read_with_arrow(
    data: bytes | mmap, head: str, head_lines: list[bytes], dialect: Dialect, source: RowSource
) -> RawTable | None:
    """Return the table, or None if Arrow cannot split the rows as the standard library would."""
    skip_rows = source.options.skip_rows or frozenset()
    all_rows = list(dialect.iter_rows(head))
    rows = [row for row in all_rows if row.line not in skip_rows]
    # Arrow does not skip spaces before a quote, reject NULs or convert R's escapes.
    if (
        not dialect.separator.isascii()
        or f'{dialect.separator} "' in head
        or data.find(b"\0") >= 0
        or (dialect.has_r_escapes and data.find(b'\\"') >= 0)
        or all(row.is_blank for row in rows)
    ):
        return None
    start = source.find_first_row(rows)
    if start + 1 >= len(rows):
        return None
    if not skip_rows <= {row.line for row in all_rows if row.line < rows[start + 1].line}:
        return None  # Arrow reads one contiguous range
    offset = sum(map(len, head_lines[: rows[start + 1].line - 1]))
    body = memoryview(data)[offset:]
    n_quotes = _count_character(body, '"') if data.find(b'"', offset) >= 0 else 0
    if n_quotes % 2:
        return None  # Arrow would read the rest of the file into the unclosed cell
    columns = read_columns(body, dialect.separator, len(rows[start].cells), has_quotes=n_quotes > 0)
    return source.make_table(rows, start, columns) if columns else None


def _count_character(data: Buffer, character: str) -> int:
    codes = np.frombuffer(data, np.uint8)
    chunks = iter_row_slices(len(codes), _SCAN_BYTES)
    return sum(int(np.count_nonzero(codes[chunk] == ord(character))) for chunk in chunks)


def write_context(context: Context, path: Path) -> None:
    """Write a cross table whose first header cell is empty."""
    validate_shape(*context.shape)
    if any("\0" in name for name in context.attributes + context.objects):
        raise InputError("A text file cannot hold a name with a NUL. Rename it, or write .parquet.")
    separator = _get_separator(path)
    quote = '"' if needs_verbatim_names(context) else ""

    def format_lines(rows: Iterable[Iterable[str]]) -> list[str]:
        lines: list[str] = []
        sink = SimpleNamespace(write=lines.append)
        quoting: Final = csv.QUOTE_ALL if quote else csv.QUOTE_MINIMAL
        csv.writer(sink, delimiter=separator, lineterminator="\n", quoting=quoting).writerows(rows)
        return lines

    # Each degree is formatted once, with its separator, and padded with NULs that are then dropped.
    width = 22 if context.n_unknown else 4 if context.is_crisp else 11
    cell_by_degree = np.zeros(2 * UNKNOWN_FLAG, f"S{width}")
    is_formatted = np.zeros(2 * UNKNOWN_FLAG, bool)
    with path.open("wb") as file:
        file.write(format_lines([["", *map(escape_formula, context.attributes)]])[0].encode())
        for names, degrees in iter_dense_chunks(context, is_flagged=True):
            for degree in set(degrees[~is_formatted[degrees]].tolist()):
                cell_by_degree[degree] = f"{separator}{quote}{format_flagged_degree(degree)}{quote}"
                is_formatted[degree] = True
            name_lines = format_lines(zip(map(escape_formula, names)))
            file.writelines(
                name[:-1].encode() + cells.tobytes().translate(None, b"\0") + b"\n"
                for name, cells in zip(name_lines, cell_by_degree[degrees], strict=True)
            )


def write_frames(frames: Iterable[pd.DataFrame], path: Path) -> None:
    """Write the concatenation of `frames`, with formulas escaped."""
    with path.open("w", encoding="utf-8", newline="") as file:
        for index, frame in enumerate(frames):
            escape_formulas(frame).to_csv(
                file, sep=_get_separator(path), header=index == 0, index=False, lineterminator="\n"
            )


def _get_separator(path: Path) -> str:
    return "\t" if path.suffix.lower() in (".tsv", ".tab", ".txt") else ","


FORMAT = FileFormat(
    (".csv", ".tsv", ".tab"),
    read_only_suffixes=(".txt", ".data", ".basket", ".md"),
    option_names=("header", "skip_rows", "delimiter", "decimal", "missing_values", "encoding"),
    read_raw_table=read_raw_table,
    read_baskets=read_baskets,
    write_context=write_context,
    write_frames=write_frames,
)
