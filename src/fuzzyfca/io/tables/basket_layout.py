"""What the leading rows of a file show: whether they are baskets, and in which layout."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from fuzzyfca._messages import Option
from fuzzyfca.core.cell_parsing import is_missing, parse_number
from fuzzyfca.core.date_patterns import DATE_PATTERN
from fuzzyfca.core.list_literals import parse_list_literal
from fuzzyfca.errors import InputError
from fuzzyfca.io.paths import quote_text
from fuzzyfca.io.read_options import ReadOptions
from fuzzyfca.io.tables.degree_cells import INVALID, parse_degree
from fuzzyfca.io.tables.raw_table import RawTable, Row, RowSource

type Sample = Sequence[Sequence[str]]

SAMPLE_ROWS = 200
PADDING_MARKERS = frozenset({"", "NA", "NaN", "nan", "NULL", "None"})
BASKETS = Option("layout", "baskets")

_NUMBERED_NAME = re.compile(r"(\D*)([0-9]{1,6})")
_MAX_SAMPLE_COLUMNS = 100
_MAX_TITLE_ROWS = 5
_MIN_RECTANGULAR_ROWS = 10


class BasketSource(NamedTuple):
    """The rows of a file that is read as baskets."""

    iter_rows: Callable[[], Iterator[Row]]
    row_label: str
    options: ReadOptions
    spmf_names: Mapping[str, str] | None = None
    """The names of the items of an SPMF file, which has no header; None for other files."""
    notes: tuple[str, ...] = ()
    may_have_titles: bool = True

    def iter_kept_rows(self) -> Iterator[Row]:
        return RowSource(self.iter_rows, self.row_label, False, self.options).iter_kept_rows()

    def take_sample(self) -> list[Row]:
        """Return the leading rows that are not blank, with stripped cells."""
        rows = islice((row for row in self.iter_kept_rows() if not row.is_blank), SAMPLE_ROWS)
        return [Row(row.line, list(map(str.strip, row.cells))) for row in rows]


def drop_padding(cells: Sequence[str]) -> Sequence[str]:
    """Return `cells` without the empty cells and the `NA` markers at their end."""
    size = len(cells)
    while size and cells[size - 1] in PADDING_MARKERS:
        size -= 1
    return cells[:size]


def find_list_column(sample: Sample) -> int | None:
    """Return the index of the first column that holds lists such as `['tea', 'jam']`."""
    body = sample[1:] or sample
    for index in range(min(_MAX_SAMPLE_COLUMNS, max(map(len, body), default=0))):
        cells = [row[index] for row in body if index < len(row) and not is_missing(row[index])]
        n_lists = sum(parse_list_literal(cell) is not None for cell in cells)
        if len(cells) * 2 >= len(body) and n_lists * 2 > len(cells):
            return index
    return None


def find_numbered_columns(sample: Sample) -> int | None:
    """Return the index at which a header such as `id, Item 1, Item 2` starts to count."""
    header, body = drop_padding(sample[0]), sample[1:]
    matches = list(map(_NUMBERED_NAME.fullmatch, header))
    start = max((index + 1 for index, match in enumerate(matches) if not match), default=0)
    keys = [(match[1], int(match[2]) - i) for i, match in enumerate(matches[start:]) if match]
    if len(keys) < 2 or len(set(keys)) > 1 or keys[0][1] > 1:
        return None
    if not body or max(len(drop_padding(row)) for row in body) > len(header):
        return None
    has_index = not header[0] and start == 1  # pandas and R leave this cell empty
    items = {cell for row in body for cell in row[start:]}
    return start if has_index or items.isdisjoint(header[start:]) else None


def has_quantities(sample: Sample) -> bool:
    """Whether a header of names is above cells that are all numbers, crosses or empty."""
    header, body = sample[0], sample[1:]
    cells = {cell for row in body for cell in row[1:]}
    if not cells or max(len(drop_padding(row)) for row in body) > len(header):
        return False
    words = {cell for cell in cells if parse_degree(cell) == INVALID and not parse_number(cell)}
    n_words = sum(cell in words for row in body for cell in row[1:])
    # Beside zeros, words are a column of names or errors that the parser reports.
    if words and ("0" not in cells or n_words * 2 > len(body) * (len(header) - 1)):
        return False
    if header[0] and all(parse_number(name) or not name for name in header[1:]):
        return not parse_number(header[0]) and not _are_sets([drop_padding(r) for r in body])
    # Below `Item 1, Item 2`, numbers are items, unless a row has a zero or repeats a number.
    if (start := find_numbered_columns(sample)) is None:
        return cells.isdisjoint(filter(None, header)) or not header[0]
    return not _are_sets([drop_padding(row[start:]) for row in body]) or "0" in cells


def skip_titles(source: BasketSource) -> BasketSource:
    """Leave out comments, and the rows above a header, unless `skip_rows` was given."""
    is_spmf = source.spmf_names is not None
    if source.options.skip_rows is not None or is_spmf or not source.may_have_titles:
        return source
    head = source.take_sample()
    sample = [row.cells for row in head]
    starts = range(min(_MAX_TITLE_ROWS + 1, len(sample) - 1))
    start = next((index for index in starts if _starts_table(head, index)), None)
    if start is None:
        start = next((index for index in starts if not sample[index][0].startswith("# ")), 0)
    if not start:
        return source
    title = quote_text(next(filter(None, sample[0])))
    note = f"The table starts in {source.row_label.lower()} {head[start].line:,}, below {title}."
    options = replace(source.options, skip_rows=frozenset(row.line for row in head[:start]))
    return source._replace(options=options, notes=(*source.notes, note))


def _starts_table(head: Sequence[Row], index: int) -> bool:
    """Whether row `index` is evidently a header, and the rows above it are titles."""
    *sizes_above, size = (len(row.filled_columns) for row in head[: index + 1])
    follows_gap = index and head[index].line > head[index - 1].line + 1
    if size < 2 or max(sizes_above, default=0) > (2 if follows_gap or size > 2 else 1):
        return False
    rows = [row.cells for row in head[index:]]
    if (column := find_list_column(rows)) is not None:
        cells = [row[column] if column < len(row) else "" for row in rows[:2]]
        return parse_list_literal(cells[1]) is not None or (bool(cells[0]) and not cells[1])
    return find_numbered_columns(rows) is not None or has_quantities(rows)


def _are_sets(baskets: Sample) -> bool:
    """Whether the rows have no gaps, and few of them repeat an item."""
    n_irregular = sum("" in items or len(set(items)) < len(items) for items in baskets)
    return n_irregular * 5 <= len(baskets)


def _resembles_baskets(baskets: Sample) -> bool:
    """Whether the rows are sets of varying size, whose items occur at several positions."""
    counts = Counter(chain.from_iterable(baskets))
    if len(baskets) < 3 or not _are_sets(baskets):
        return False
    sizes = Counter(map(len, baskets))
    n_short = len(baskets) - sizes[max(sizes)]
    n_values = sum(
        n for item, n in counts.items() if parse_number(item) or DATE_PATTERN.fullmatch(item)
    )
    if n_values * 3 > counts.total():
        # Measurements with missing values are far more common than baskets of numbers.
        if n_short * 2 < len(baskets) or not all(map(str.isdecimal, counts)):
            return False
    elif not n_short and (max(sizes) < 3 or len(baskets) < _MIN_RECTANGULAR_ROWS):
        return False
    positions = defaultdict(set)
    for items in baskets:
        for position, item in enumerate(items):
            positions[item].add(position)
    recurring = [item for item, n in counts.items() if n > 1]
    n_moving = sum(counts[item] for item in recurring if len(positions[item]) > 1)
    n_recurring = sum(counts[item] for item in recurring)
    return n_recurring * 4 > counts.total() and n_moving * 2 >= n_recurring


def _reject_baskets(sample: Sample, options: ReadOptions) -> None:
    rows = [drop_padding(row) for row in sample]
    if len(rows) < 3:
        return
    start = find_numbered_columns(sample)
    if start is not None:
        if not options.header and start <= 1 and _resembles_baskets([r[start:] for r in rows[1:]]):
            raise InputError(
                t"The columns {quote_text(', '.join(sample[0][start:]))} hold the same items, so "
                t"each row seems to be a basket. Pass {BASKETS}. If an item's column matters, pass "
                t"{Option('header', True)} to read the file as a table."
            )
        return
    first_row, later_items = rows[0], set(chain.from_iterable(rows[1:]))
    is_widest = len(first_row) >= max(map(len, rows))
    if is_widest and later_items.isdisjoint(first_row):
        return  # a header
    if _resembles_baskets(rows) or _resembles_baskets([row[1:] for row in rows]):
        raise _make_layout_error(first_row)


def _make_layout_error(items: Sequence[str]) -> InputError:
    return InputError(
        t"Each row lists the items of a basket, as in {quote_text(', '.join(items))}, so this is "
        t"not a table with columns. Read it as a context with {BASKETS}."
    )


def reject_basket_source(source: BasketSource) -> None:
    """Raise an `InputError` that names the layout if the rows of `source` are baskets."""
    try:
        sample = [row.cells for row in source.take_sample()]
    except InputError:
        return
    if source.spmf_names is not None and sample:
        has_degrees = any(item.endswith(")") for item in sample[0])
        if (
            source.spmf_names
            or has_degrees
            or (len(set(map(len, sample))) > 1 and _are_sets(sample))
        ):
            raise _make_layout_error(sample[0])
    _reject_baskets(sample, source.options)


def reject_basket_table(table: RawTable) -> None:
    """As `reject_basket_source`, for a file that was split into columns without an error."""
    if table.is_verbatim or not all(column.may_contain_words for column in table.columns):
        return
    n_rows = min(SAMPLE_ROWS, max(20, 10_000 // max(1, len(table.columns))))
    columns = (column.slice_rows(0, n_rows).to_list() for column in table.columns)
    rows = [table.first_row, *zip(*columns, strict=True)]
    _reject_baskets([list(map(str.strip, row)) for row in rows], table.options)
