"""Markdown in delimited text: a pipe table, or a code fence around rows.

The markup is replaced by empty lines, so that every line keeps its number.
"""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fuzzyfca.errors import InputError
from fuzzyfca.io.formats.csv_dialects import QUOTED_CELL
from fuzzyfca.io.paths import quote_text
from fuzzyfca.io.read_options import ReadOptions

_FENCE = re.compile(r" *(`{3,}|~{3,}) *[\w-]*\s*")
# Without outer bars, `-|-` is a row of a bar-delimited file.
_DELIMITER_ROW = re.compile(r"(?=\s*+\||.*(?:---|:-|-:))(?=.*\|)\s*+\|?(?:\s*+:?-++:?\s*+\|?)++\s*")
_CELL_BOUNDARY = re.compile(r"(?<!\\)\|")
_STYLED_CELL = re.compile(r"(\*\*|`)((?:(?!\1).)+)\1")


class PlainText(NamedTuple):
    """Delimited text without its Markdown."""

    text: str
    options: ReadOptions
    """The given options, with the delimiter and the header of a pipe table."""
    markup_lines: frozenset[int]
    """The 1-based numbers of the lines that were emptied."""
    notes: tuple[str, ...]
    is_pipe_table: bool


def is_markdown(path: Path, head: str, options: ReadOptions) -> bool:
    """Whether the suffix is .md, or the `head` of the file has a pipe table or a code fence."""
    if path.suffix.lower() == ".md":
        return True
    lines = list(io.StringIO(head, newline=None))
    return bool(_find_delimiter_row(lines, options) or _find_fences(lines))


def strip_markdown(text: str, options: ReadOptions) -> PlainText:
    """Return the rows of the pipe table or, if there is none, of the fenced block."""
    lines = list(io.StringIO(text, newline=None))
    fences = _find_fences(lines)
    if delimiter_row := _find_delimiter_row(lines, options):
        rows = _convert_table(lines, delimiter_row)
        options = replace(options, delimiter="|", header=options.header is not False)
    elif not fences:
        raise InputError(
            "The file has no Markdown table. Add a row such as |---|---| below the header or, if "
            "it is delimited text, save it as .csv."
        )
    elif len(fences) > 2:
        raise _make_second_table_error(fences[2])
    elif len(fences) == 2:
        rows = {index: lines[index] for index in range(fences[0] + 1, fences[1])}
    else:  # a single fence is markup only at either end
        filled = [index for index, line in enumerate(lines) if line.strip()]
        markup = set(fences).intersection(filled[:1] + filled[-1:])
        rows = {index: line for index, line in enumerate(lines) if index not in markup}
    removed = [index for index in range(len(lines)) if index not in rows]
    prose = [i for i in removed if lines[i].strip() and i not in fences and "|" not in lines[i]]
    notes = [
        f"Ignored the text outside the table, from line {i + 1:,} ({quote_text(lines[i].strip())})."
        for i in prose[:1]
    ]
    plain_text = "".join(rows.get(index, "\n") for index in range(len(lines)))
    markup_lines = frozenset(index + 1 for index in removed)
    return PlainText(plain_text, options, markup_lines, tuple(notes), bool(delimiter_row))


def _find_fences(lines: Sequence[str]) -> list[int]:
    """Return the indices of the code fences, or none if the first is inside a quoted cell."""
    fences = [index for index, line in enumerate(lines) if _FENCE.fullmatch(line)]
    return [] if fences and _ends_in_quoted_cell("".join(lines[: fences[0]])) else fences


def _ends_in_quoted_cell(text: str) -> bool:
    """Whether a quoted CSV cell is still open. A quote inside a cell, as in `5" disk`, is text."""
    return any(not cell[1] for cell in QUOTED_CELL.finditer(text))


def _find_delimiter_row(lines: Sequence[str], options: ReadOptions) -> int | None:
    """Return the index of the row such as `|---|---|` below the first line with a bar."""
    header_index = next((index for index, line in enumerate(lines[:-1]) if "|" in line), None)
    if header_index is None or options.delimiter not in (None, "|"):
        return None
    is_quoted = _ends_in_quoted_cell("".join(lines[: header_index + 1]))
    is_table = not is_quoted and _DELIMITER_ROW.fullmatch(lines[header_index + 1])
    return header_index + 1 if is_table else None


def _convert_table(lines: Sequence[str], delimiter_row: int) -> dict[int, str]:
    """Return each row as bar-delimited CSV, by the index of its line."""
    rows = {delimiter_row - 1: _convert_row(lines[delimiter_row - 1])}
    for index in range(delimiter_row + 1, len(lines)):
        if "---" in lines[index] and _DELIMITER_ROW.fullmatch(lines[index]):
            if "|" not in lines[index - 2]:  # otherwise it is a rule, as above a total
                raise _make_second_table_error(index - 1)
        elif "|" in lines[index]:
            rows[index] = _convert_row(lines[index])
    return rows


def _convert_row(line: str) -> str:
    cells = [cell.strip().replace("\\|", "|") for cell in _CELL_BOUNDARY.split(line)]
    cells = cells[not cells[0] : None if cells[-1] else -1]  # the outer bars are optional
    buffer = io.StringIO()
    texts = (match[2] if (match := _STYLED_CELL.fullmatch(cell)) else cell for cell in cells)
    csv.writer(buffer, delimiter="|", lineterminator="\n").writerow(texts)
    return buffer.getvalue()


def _make_second_table_error(index: int) -> InputError:
    return InputError(f"Line {index + 1:,} starts a second table. Save each in a file of its own.")
