"""Whether a table has a header, and whether further header rows follow it.

Both compare a row with the cells below it. No test depends on a language.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np

from fuzzyfca._messages import Option
from fuzzyfca.core.cell_parsing import DASHES, is_missing, parse_number
from fuzzyfca.core.date_patterns import DATE_PATTERN
from fuzzyfca.errors import InputError
from fuzzyfca.io.paths import quote_text
from fuzzyfca.io.tables.degree_cells import INVALID, parse_degree
from fuzzyfca.io.tables.raw_table import RawTable
from fuzzyfca.io.tables.row_evidence import ExtraRow, match_name_pattern

type _CellType = Literal["number", "date", "answer", "text"]

_SAMPLE_ROWS = 100
_MAX_COLUMNS = 200  # the columns that decide whether there is a header
_MAX_EXTRA_ROWS = 4
_MAX_CHANCE = 2e-3  # of an object's row being as unusual as a suspected header row
# Likelihood ratios of data to a header: of one typical cell, and the thresholds for a whole row.
_MATCH_ODDS, _MIN_ODDS, _CERTAIN_ODDS = 20, 1, 100
_DESCRIPTION = "a further header row"
_PLACEHOLDER = re.compile(r"[-–—.]*|\(.*\)|\[.*\]")  # for a name in a row of units
_YEARS = range(1800, 2101)


@lru_cache(maxsize=1 << 12)
def _classify_cell(text: str) -> _CellType:
    if parse_number(text) or text.isdecimal():
        return "number"
    if DATE_PATTERN.fullmatch(text):
        return "date"
    return "text" if parse_degree(text) == INVALID else "answer"


class _Sample:
    """The leading cells of a column, from row `start`."""

    def __init__(self, table: RawTable, index: int, start: int):
        cells = table.columns[index].slice_rows(start, start + _SAMPLE_ROWS).to_list()
        self.texts = [text for text in table.clean_cells(cells) if not is_missing(text)]
        self.counts = Counter(self.texts)
        self.is_distinct = len(self.counts) == len(self.texts)
        self.is_complete = len(self.texts) == len(cells)
        self.has_names = self.is_distinct and self.is_complete
        self.type: _CellType = "text"
        if self.texts and _classify_cell(self.texts[0]) != "text":
            types = set(map(_classify_cell, self.counts))
            if len(types) == 1 or types == {"number", "answer"}:
                self.type = min(types)

    def estimate_new_value_chance(self) -> float:
        """Return the Good-Turing estimate of a value that is not in the sample."""
        return (list(self.counts.values()).count(1) + 1) / (len(self.texts) + 1)


def lacks_header(table: RawTable) -> bool:
    """Whether the first row resembles the rows below it. Raises `InputError` if that is unclear."""
    first_row = table.header[:_MAX_COLUMNS]
    if table.is_verbatim or not table.n_rows or not first_row[0]:
        return False
    numbers: list[tuple[str, _Sample]] = []
    text_samples: dict[int, _Sample] = {}
    votes = []  # of the other columns; True is for data
    is_name = None
    for index, text in enumerate(first_row):
        if is_missing(text) or not (sample := _Sample(table, index, 0)).texts:
            continue
        if sample.type in ("number", "date") and _classify_cell(text) != sample.type:
            return False
        if sample.type == "number":
            numbers.append((text, sample))
            continue
        text_samples[index] = sample
        if sample.type == "date":
            votes.append(True)
        elif sample.is_distinct:
            if index == 0:
                is_name = match_name_pattern(text, sample.texts)
        elif (
            text not in sample.counts or len(sample.counts) > 1 or len(sample.texts) == table.n_rows
        ):
            votes.append(text in sample.counts)  # a tick-box column repeats only its header
    if not numbers:
        is_recurring = sum(votes) * 2 > len(votes) and (all(votes) or sum(votes) > 1)
        return _compare_texts(table, text_samples, _MIN_ODDS if is_recurring else _CERTAIN_ODDS)
    if votes and all(votes):
        return True
    is_data = _compare_numbers(numbers)
    if is_data is None and (is_name is not None or votes):
        return any(votes) if is_name is None else is_name
    if is_data is None or (is_data and is_name is False):
        raise _make_ambiguity_error(table)
    return is_data


def _make_ambiguity_error(table: RawTable) -> InputError:
    return InputError(
        t"{table.describe_row(-1)} ({quote_text(', '.join(table.header))}) may be a header or "
        t"data. Pass {Option('header', True)} or {Option('header', False)}."
    )


def _compare_texts(table: RawTable, samples: dict[int, _Sample], certain_odds: float) -> bool:
    """Whether the first row of a table without numbers is data. Raises `InputError` if unclear."""
    counts = {i: len(table.columns[i].find_cells(table.first_row[i])) for i in samples}
    # In a concatenation of files, all names recur equally often.
    if len(set(counts.values())) == 1 and find_repeated_headers(table):
        return False
    odds = math.prod(_estimate_data_odds(table, i, samples[i], counts[i]) for i in samples)
    if _MIN_ODDS < odds <= certain_odds:
        raise _make_ambiguity_error(table)
    return odds > _MIN_ODDS


def _estimate_data_odds(table: RawTable, index: int, sample: _Sample, count: int) -> float:
    """Return the likelihood ratio of data to a header. The first cell recurs `count` times."""
    header = table.header
    text = header[index]
    if sample.counts.keys() == {text} and len(sample.texts) < min(table.n_rows, _SAMPLE_ROWS):
        # A tick-box column repeats only its header, and its name is unique.
        return _MATCH_ODDS if sample.type == "answer" and header.count(text) > 1 else 1
    if count or text in sample.counts or sample.type == "date":
        return _MATCH_ODDS
    if sample.type == "answer" and len(text) > 1 and _classify_cell(text) == "answer":
        return _MATCH_ODDS
    shapes = set(map(_get_shape, sample.texts))
    if len(sample.counts) > 2 and len(shapes) == 1:
        # The names A1 and A2 may be above codes such as A11 and A12.
        is_numbered = len(header) > 1 and len(set(map(_get_shape, header))) == 1
        return _MATCH_ODDS if _get_shape(text) in shapes and not is_numbered else 1 / _MATCH_ODDS
    is_other_case = text[0].islower() and all(each[0].isupper() for each in sample.texts)
    return sample.estimate_new_value_chance() / (3 if is_other_case else 1)


def _get_shape(text: str) -> str:
    """Return what serial codes, times, email addresses or URLs have in common."""
    return match[0] if (match := re.search("://|(?<=.)@", text)) else re.sub(r"\d+", "0", text)


def _compare_numbers(numbers: list[tuple[str, _Sample]]) -> bool | None:
    """Return True if the first row's numbers are data, False if they are names, or else None."""
    values, is_typical, has_year_columns = [], [], True
    for text, sample in numbers:
        value, *others = map(_parse_value, [text, *sample.counts])
        low, high = min(others), max(others)
        margin = max(high - low, abs(high) / 2) * (1 if len(sample.texts) > 5 else 3)
        values.append(value)
        is_typical.append(low - margin <= value <= high + margin)
        has_year_columns &= low in _YEARS and high in _YEARS
    steps = {round(later - earlier, 9) for earlier, later in pairwise(values)}
    if len({np.sign(step) for step in steps}) > 1 or 0 in steps:
        return True if any(is_typical) else None
    # Years, wavelengths and column numbers are names, and they are strictly monotonic.
    is_range = len(values) > 1 and values == list(range(len(values)))  # as pandas writes an array
    are_years = all(value in _YEARS for value in values) and not has_year_columns
    if is_range or are_years or not any(is_typical):
        return False
    is_progression = len(steps) == 1 and (len(values) > 2 or values == [1, 2])
    if all(is_typical):
        return None if is_progression else True
    return False if is_progression else None


def _parse_value(text: str) -> float:
    number = parse_number(text)
    value = number.get_value(".") if number else float(text[:300])
    return int(value) if value.is_integer() and abs(value) < 1e9 else value


def find_extra_headers(table: RawTable, text_columns: Collection[str]) -> list[ExtraRow]:
    """Return the rows below the header that hold units, questions or subheadings."""
    if table.is_verbatim:
        return []
    for n_extra in range(min(_MAX_EXTRA_ROWS, table.n_rows - 2), 0, -1):
        extra_rows = []
        for row in range(n_extra):
            if not (extra_row := _judge_row(table, row, n_extra, text_columns)):
                break
            extra_rows.append(extra_row)
        else:
            return extra_rows
    return [ExtraRow(0, _DESCRIPTION, False)] if _completes_header(table) else []


def find_pair_headers(table: RawTable, indices: Sequence[int]) -> list[ExtraRow]:
    """As `find_extra_headers`. `indices` are the columns of objects, attributes and any degrees."""
    names = [table.get_cell(0, index) for index in indices[:2]]
    later_names = (text for index in indices[:2] for text in _Sample(table, index, 1).texts)
    if (
        all(map(_PLACEHOLDER.fullmatch, names))
        and not any(map(_PLACEHOLDER.fullmatch, later_names))
        and not any(parse_number(table.get_cell(0, i)) for i in range(len(table.columns)))
    ):
        # Without a third column to confirm it, `(a),(b)` may be a pair.
        return [ExtraRow(0, _DESCRIPTION, len(table.columns) > 2 or DASHES.issuperset(names))]
    extra_rows = find_extra_headers(table, ())
    is_wide = len(table.columns) > len(indices) and not all(names)
    if not (is_wide or any(each.word_columns or each.is_certain for each in extra_rows)):
        return []
    # Only a word among the degrees prevents keeping the row.
    return [
        each._replace(word_columns=tuple(set(each.word_columns).intersection(indices[2:])))
        for each in extra_rows
    ]


def find_repeated_headers(table: RawTable) -> list[ExtraRow]:
    """Return the copies of the header that concatenating files leaves among the rows."""
    if table.is_verbatim or not table.columns:
        return []
    if not all(column.may_contain_words for column in table.columns):
        return []
    rows = table.columns[0].find_cells(table.first_row[0]).tolist()
    # The cells of a tick-box column are its name or empty.
    if not rows or len(_Sample(table, 0, 0).counts.keys() - {table.header[0]}) < 2:
        return []
    header = list(enumerate(table.header))
    are_copies = all(table.get_cell(row, i) == name for row in rows for i, name in header)
    return [ExtraRow(row, "a copy of the header", False) for row in rows] if are_copies else []


def _judge_row(
    table: RawTable, row: int, start: int, text_columns: Collection[str]
) -> ExtraRow | None:
    """Return None if the row is an object. One cell that is typical of its column decides that."""
    misfits = set()  # cells of another type than their column
    word_columns = []
    chances = []
    has_name = True
    for index, name, text, sample in _iter_filled_cells(table, row, start):
        is_typed = sample.type != "text" and name not in text_columns
        is_match = match_name_pattern(text, sample.texts) if sample.is_distinct else None
        if sample.type != "text" and _classify_cell(text) != "text":
            return None
        if is_match or _occurs_in_column(table, index, text, start, sample):
            return None
        has_name &= not (index == 0 and (is_typed or is_match is False or text == name))
        if text == name or (is_typed and sample.type != "answer"):
            misfits.add(text)
            word_columns += [index] if is_typed and sample.type == "number" else []
        elif is_match is False:
            chances.append(0.01)
        elif not sample.is_distinct or is_typed:
            # A question is also longer than its answers.
            chance = sample.estimate_new_value_chance()
            chances.append(chance / (5 if len(text) > max(map(len, sample.counts)) else 1))
    label, names = table.get_cell(row, 0), _Sample(table, 0, start)
    lacks_name = is_missing(label) and names.has_names
    is_unlikely = len(chances) > 1 and math.prod(chances) < _MAX_CHANCE
    # A row of units may hold only dashes, whereas a row of missing measurements says NA.
    is_placeholder = label in {"", *DASHES} and all(
        _classify_cell(name) == "text" or name.isdecimal() for name in names.texts
    )
    if (
        misfits
        or is_unlikely
        or (lacks_name and (chances or is_placeholder))
        or (names.type == "text" and names.is_complete and _has_only_dashes(table, row))
    ):
        # Below group headings, which repeat or are empty, this row may be the real header.
        is_grouped = len({"", *table.header[1:]}) < len(table.header)
        is_certain = len(misfits) >= 3 and (lacks_name or not has_name) and not is_grouped
        return ExtraRow(row, _DESCRIPTION, is_certain, tuple(word_columns))
    return None


def _has_only_dashes(table: RawTable, row: int) -> bool:
    cells = {table.get_cell(row, index) for index in range(min(len(table.columns), _MAX_COLUMNS))}
    return bool(cells - {""}) and cells <= {"", *DASHES}


def _iter_filled_cells(
    table: RawTable, row: int, start: int
) -> Iterator[tuple[int, str, str, _Sample]]:
    """Yield the column's index and name, the text, and the cells from row `start`."""
    for index, name in enumerate(table.header[:_MAX_COLUMNS]):
        text = table.get_cell(row, index)
        if not is_missing(text) and (sample := _Sample(table, index, start)).texts:
            yield index, name, text, sample


def _occurs_in_column(table: RawTable, index: int, text: str, start: int, sample: _Sample) -> bool:
    if text in sample.counts or (sample.is_distinct and sample.type == "text"):
        return text in sample.counts
    texts, _ = table.columns[index].slice_rows(start, table.n_rows).factorize_cells()
    return text in table.clean_cells(texts)


def _completes_header(table: RawTable) -> bool:
    """Whether the header spans several columns with one name, and the next row has no object."""
    header = table.header
    if table.n_rows < 3 or table.get_cell(0, 0) not in ("", header[0]):
        return False
    spanned = [i for i, (left, name) in enumerate(pairwise(header), 1) if name in ("", left)]
    is_filled = bool(spanned) and all(table.get_cell(0, index) for index in spanned)
    return is_filled and _Sample(table, 0, 1).has_names
