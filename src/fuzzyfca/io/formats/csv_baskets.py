"""The rows of a text file of baskets: delimited items, or the integer items of SPMF and FIMI."""

import re
from collections.abc import Iterator, Set
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

from fuzzyfca._messages import Option
from fuzzyfca.errors import InputError
from fuzzyfca.io.formats.csv_dialects import Dialect
from fuzzyfca.io.formats.markdown import is_markdown, strip_markdown
from fuzzyfca.io.limits import validate_shape
from fuzzyfca.io.paths import quote_text, read_text
from fuzzyfca.io.read_options import ReadOptions
from fuzzyfca.io.tables.basket_layout import SAMPLE_ROWS, BasketSource, find_list_column
from fuzzyfca.io.tables.raw_table import Row

_DELIMITERS = "\t;|,"  # the comma loses ties, since it also occurs in names
_SAMPLE_CHARACTERS = 1 << 18
_SPMF_ITEM = re.compile(r"[0-9]+(\([^()]*\))?|[^(),;|]+\([01][.0-9]*\)")
_SPMF_NAME = re.compile(r"^@ITEM=([^=\n]+)=(.*)$", re.MULTILINE)
_SPMF_HEADER = re.compile(r"^@(ITEM=|CONVERTED_FROM_)", re.MULTILINE)
_SPMF_COMMENTS = ("#", "%", "@")


def read_baskets(path: Path, options: ReadOptions) -> BasketSource:
    """Return the rows of a text file, in which the number of cells may vary."""
    text = read_text(path, options)
    validate_shape(text.count("\n"), 1)
    if not is_markdown(path, text[:_SAMPLE_CHARACTERS], options):
        return _split_baskets(text, options, frozenset())
    text, options, markup_lines, notes, is_pipe_table = strip_markdown(text, options)
    source = _split_baskets(text, options, markup_lines)
    # An emptied line is no empty basket, but `skip_rows` must still find its lines.
    omitted_lines = markup_lines.difference(options.skip_rows or ())
    return source._replace(
        iter_rows=lambda: (row for row in source.iter_rows() if row.line not in omitted_lines),
        notes=notes,
        may_have_titles=not is_pipe_table,
    )


def _split_baskets(text: str, options: ReadOptions, markup_lines: frozenset[int]) -> BasketSource:
    skip_rows = markup_lines.union(options.skip_rows or ())
    head = text[:_SAMPLE_CHARACTERS]
    head_lines = head.split("\n")[: None if head == text else -1]
    lines = [line for number, line in enumerate(head_lines, 1) if number not in skip_rows]
    if options.delimiter in (None, " ") and _is_spmf(lines):
        names = {item: name.strip() for item, name in _SPMF_NAME.findall(text)}
        return BasketSource(lambda: _iter_spmf_rows(text, skip_rows), "Line", options, names)
    first_line = next(line for line in count(1) if line not in skip_rows)
    delimiter = options.delimiter or _detect_delimiter("\n".join(lines), options)
    dialect = Dialect(delimiter, first_line=first_line)
    return BasketSource(lambda: dialect.iter_rows(text, strict=True), "Line", options)


def _is_spmf(lines: list[str]) -> bool:
    if _SPMF_HEADER.search("\n".join(lines)):
        return True
    baskets = (line.split() for line in lines if not line.startswith(_SPMF_COMMENTS))
    sample = list(islice(filter(None, baskets), SAMPLE_ROWS))
    return bool(sample) and all(_SPMF_ITEM.fullmatch(item) for items in sample for item in items)


def _iter_spmf_rows(text: str, skip_rows: Set[int]) -> Iterator[Row]:
    for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
        if number in skip_rows or not line.startswith(_SPMF_COMMENTS):
            yield Row(number, line.split())


def _detect_delimiter(head: str, options: ReadOptions) -> str:
    """Return the character that splits the most lines."""
    if match := re.match(r'"?sep=([^\w\s"]|\t)"?\n', head):
        return match[1]

    def split_rows(delimiter: str) -> list[Row]:
        rows: list[Row] = []
        with suppress(InputError):
            rows.extend(islice(Dialect(delimiter).iter_rows(head), SAMPLE_ROWS))
        return rows

    rows_by_delimiter = {delimiter: split_rows(delimiter) for delimiter in _DELIMITERS}
    for delimiter, rows in rows_by_delimiter.items():
        if find_list_column([row.cells for row in rows if not row.is_blank]) is not None:
            return delimiter
    # A quote that remains in a cell shows that the split was inside a quoted cell.
    scores = {
        delimiter: sum(len(row.cells) > 1 for row in rows)
        - sum(any(cell.count('"') % 2 for cell in row.cells) for row in rows) / 2
        for delimiter, rows in rows_by_delimiter.items()
    }
    best = max(scores, key=scores.__getitem__)
    if scores[best] > 0:
        return best
    has_lists = any(delimiter in head for delimiter in _DELIMITERS) or options.header
    spaced_line = next((line for line in head.split("\n") if " " in line.strip()), None)
    if spaced_line and not has_lists:
        raise InputError(
            t"It is ambiguous whether {quote_text(spaced_line)} is one item or several. Pass "
            t"{Option('delimiter', ' ')} for several, or {Option('delimiter', ',')} for one."
        )
    return ","
