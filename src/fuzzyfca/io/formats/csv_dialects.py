"""The dialect of a delimited text file: its separator, its quoting and any missing header cells.

Besides standard CSV, this covers R's `write.table` and conexp-clj's binary CSV.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from fuzzyfca.core.cell_parsing import parse_number
from fuzzyfca.errors import InputError, LimitError
from fuzzyfca.io.read_options import ReadOptions
from fuzzyfca.io.tables.raw_table import HEAD_ROWS, Row

QUOTED_CELL = re.compile(r'(?<![^,;\t\n ])"(?:[^"]++|"")*+("?)')
"""A quoted cell under any usual separator. The group is empty if it is not closed."""

_SEPARATORS = "\t;|,"  # the comma loses ties, since it also occurs in numbers and names
_R_CONSTANTS = ("TRUE", "FALSE", "NA")
# By default, R escapes a quote in a string with a backslash, and does not escape backslashes.
_R_STRING = r'"(?:\\"|[^"])*"'


class Dialect(NamedTuple):
    """How to split a file into rows."""

    separator: str
    has_r_escapes: bool = False
    is_verbatim: bool = False
    header: list[str] | None = None
    """Replaces the cells of `first_line`."""
    first_line: int = 1
    """The first line that is not in `skip_rows`."""
    notes: tuple[str, ...] = ()

    def iter_rows(self, text: str, *, strict: bool = False) -> Iterator[Row]:
        """Yield the rows of `text`. Without `strict`, it may end inside a quoted cell."""
        text = _convert_r_escapes(text, self.separator) if self.has_r_escapes else text
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)
        line = 1
        try:
            for cells in reader:
                if line != self.first_line:
                    yield Row(line, cells)
                elif not (cells and cells[0].startswith("sep=")):
                    yield Row(line, self.header or cells)
                line = reader.line_num + 1
        except csv.Error as error:
            # csv.Error has no code, and the limit is a global setting of the host program.
            if str(error).startswith("field larger"):
                hint = " It spans several lines: check for an unclosed quote."
                raise LimitError(
                    f"Line {line:,} has a cell of more than {csv.field_size_limit():,} characters. "
                    "Shorten the cell, or save the table as .parquet."
                    + (hint if reader.line_num > line else "")
                ) from None
            raise InputError(
                f"Line {line:,} cannot be split into cells ({error}). Check it for a quote that is "
                'not closed; inside quotes, double each quote ("").'
            ) from None


def detect_dialect(head: str, options: ReadOptions) -> Dialect:
    """Return the dialect of a file that starts with `head`."""
    skip_rows = options.skip_rows or frozenset()
    lines = enumerate(io.StringIO(head, newline=""), 1)
    kept_text = "".join(text for line, text in lines if line not in skip_rows)
    first_line = next(line for line in count(1) if line not in skip_rows)
    return _detect_text_dialect(kept_text, options)._replace(first_line=first_line)


def _detect_text_dialect(head: str, options: ReadOptions) -> Dialect:
    r_separator = _detect_r_separator(head)
    separator = options.delimiter or r_separator or _detect_separator(head, options.decimal)
    dialect = Dialect(separator, has_r_escapes=separator == r_separator)
    if options.header is False:
        return dialect
    # conexp-clj writes the line `binary CSV`, then rows of 0 and 1.
    if match := re.match(r"binary CSV\r?\n([01](?:,[01])*)(?:\r?\n|\Z)", head):
        header = list(map(str, range(match[1].count(",") + 1)))
        dialect = dialect._replace(header=header, is_verbatim=True)
    elif _quotes_all_names(head, dialect.separator):
        dialect = dialect._replace(is_verbatim=True)
    rows = [row.cells for row in dialect.iter_rows(head)]
    if head.count("\n") > HEAD_ROWS:
        del rows[-1:]  # it may be truncated inside a multiline cell
    rows = list(filter(None, rows))
    if not _has_unlabeled_row_names(rows, dialect):
        return dialect
    note = "The header is one cell short, so the first column holds row names."
    return dialect._replace(header=["", *rows[0]], notes=() if r_separator else (note,))


def _detect_separator(head: str, decimal_mark: str | None) -> str:
    """Return the separator that splits the most lines into the same number of cells."""
    # Excel's `sep=` line or an empty first cell identifies it.
    if match := re.match(r'"?sep=([^\w\s"]|\t)"?[\r\n]|""([\t;|,])"|([\t;|,]).*\w', head):
        return match[match.lastindex or 0]

    # Under another separator, the lines of a quoted cell would count as rows.
    head = QUOTED_CELL.sub(lambda cell: '"a"' if "\n" in cell[0] else cell[0], head)

    def count_consistent_rows(separator: str) -> int:
        width_counts: Counter[int] = Counter()
        with suppress(InputError):
            width_counts.update(len(row.cells) for row in Dialect(separator).iter_rows(head))
        return max((n_rows for width, n_rows in width_counts.items() if width > 1), default=0)

    best = max(_SEPARATORS, key=count_consistent_rows)
    # Commas that split the rows but not the header are the decimal marks of a single column.
    if best == decimal_mark and best not in head.partition("\n")[0]:
        return ";"
    if count_consistent_rows(best):
        return best
    return " " if _is_space_separated(head) else ","


def _is_space_separated(head: str) -> bool:
    """Whether spaces separate columns, rather than words in the cells of a single column."""
    rows = [line.split() for line in head.splitlines() if line.strip()]
    # R's header has no cell for the row names.
    widths = {len(row) for row in rows[1:] or rows}
    if len(widths) != 1 or len(rows[0]) < 2 or len(rows[-1]) - len(rows[0]) not in (0, 1):
        return False
    return sum(parse_number(text) is not None or text in _R_CONSTANTS for text in rows[-1]) >= 2


def _quotes_all_names(head: str, separator: str) -> bool:
    """R and this package start with a quoted empty cell when they quote every name."""
    if not re.match(rf'""({re.escape(separator)}"|[\r\n])', head):
        return False
    names = next(Dialect(separator).iter_rows(head)).cells
    return len(names) <= 2 or any(names)  # otherwise it is a blank row


def _detect_r_separator(head: str) -> str | None:
    """Return the separator of quoted `write.table` output, unless that is also standard CSV."""
    if re.match(rf"{_R_STRING}(?: {_R_STRING})+[\r\n]", head):
        return " "
    # Row names make the first data row start with a string.
    for separator in f" {_SEPARATORS}":
        escaped = re.escape(separator)
        header = rf'(?!""){_R_STRING}(?:{escaped}{_R_STRING})*'
        if match := re.match(rf'({header})\r?\n({_R_STRING}{escaped}["\w-].*)', head):
            header_width, row_width = (
                re.sub(_R_STRING, "", line).count(separator) + 1 for line in match.groups()
            )
            # One string above two strings is also a title above a CSV header.
            is_title = header_width == 1 and separator != " " and match[2].rstrip().endswith('"')
            if row_width == header_width + 1 and not is_title:
                return separator
    return None


def _convert_r_escapes(text: str, separator: str) -> str:
    """Double the quotes that R escaped with a backslash, as CSV does."""
    if '\\"' not in text:
        return text
    boundary = rf"[^{re.escape(separator)}\r\n]"
    pattern = rf"(?<!{boundary}){_R_STRING}(?!{boundary})"
    return re.sub(pattern, lambda match: match[0][:-1].replace('\\"', '""') + '"', text)


def _has_unlabeled_row_names(rows: list[Sequence[str]], dialect: Dialect) -> bool:
    """Whether the rows start with distinct names for which the header has no cell, as in R."""
    header, *body = rows or [[]]
    if not body or any(len(cells) != len(header) + 1 for cells in body):
        return False
    if len({cells[0] for cells in body}) < len(body):
        return False
    # Without quotes, a decimal comma, a title or a trailing separator can explain the extra cell.
    return dialect.has_r_escapes or (
        dialect.separator != "," and len(header) > 1 and all(cells[-1].strip() for cells in body)
    )
