"""The columns of large tables, stored in Arrow arrays. They add vectorized number parsing."""

from collections.abc import Callable, Set
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fuzzyfca.core.cell_parsing import CODE_PATTERN, MISSING_MARKERS
from fuzzyfca.io.tables.column import Column
from fuzzyfca.io.tables.degree_cells import DEGREE_BY_WORD

# A dash or a dot is the degree 0 but a missing number, so it must be parsed cell by cell.
NULL_MARKERS = sorted(MISSING_MARKERS - DEGREE_BY_WORD.keys())
_SAMPLE_SIZE = 50
_MIN_VECTORIZED_ROWS = 10_000


class StringColumn(Column):
    """A chunked array of strings, without nulls."""

    def __init__(self, cells: pa.ChunkedArray):
        super().__init__(cells)
        self._values_by_mark: dict[str | None, np.ndarray | None] = {}

    def _get_strings(self) -> pa.ChunkedArray:
        return self._cells

    def take_rows(self, rows: np.ndarray) -> Column:
        return StringColumn(self._cells.take(rows))

    def prepend_cell(self, text: str) -> Column:
        return StringColumn(pa.chunked_array([[text], *self._get_strings().chunks], pa.string()))

    def replace_cells(self, texts: Set[str], replacement: str) -> Column:
        strings = self._get_strings()
        return StringColumn(pc.if_else(pc.is_in(strings, pa.array(texts)), replacement, strings))

    def to_list(self) -> list[str]:
        return self._get_strings().to_pylist()

    def factorize_cells(self) -> tuple[list[str], np.ndarray]:
        strings = self._get_strings()
        sample = strings[:_SAMPLE_SIZE].to_pylist()
        # Hashing only the first cell of each run is faster for sorted keys, such as order numbers.
        if len(strings) >= _MIN_VECTORIZED_ROWS and 3 < len([*groupby(sample)]) == len(set(sample)):
            is_start = pc.not_equal(strings[1:], strings[:-1])
            starts = np.concatenate([[0], np.flatnonzero(is_start.to_numpy()) + 1])
            encoded = strings.take(starts).dictionary_encode().combine_chunks()
            codes = np.repeat(encoded.indices.to_numpy(), np.diff(starts, append=len(strings)))
            return encoded.dictionary.to_pylist(), codes
        encoded = strings.dictionary_encode().combine_chunks()
        return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()

    def compute_blank_mask(self) -> np.ndarray:
        return is_blank(self._get_strings()).to_numpy()

    def find_cells(self, text: str) -> np.ndarray:
        return pc.indices_nonzero(pc.equal(self._get_strings(), text)).to_numpy()

    def may_contain_point(self) -> bool:
        # The third buffer holds the characters. Scanning it is 10 times faster than a match.
        buffers = (chunk.buffers()[2] for chunk in self._get_strings().chunks)
        return any((np.frombuffer(each, np.uint8) == ord(".")).any() for each in buffers if each)

    def parse_plain_numbers(self, decimal_mark: str | None) -> np.ndarray | None:
        # The search for summary rows parses some columns first.
        if decimal_mark not in self._values_by_mark:
            self._values_by_mark[decimal_mark] = self._cast_strings(decimal_mark)
        return self._values_by_mark[decimal_mark]

    def _cast_strings(self, decimal_mark: str | None) -> np.ndarray | None:
        strings = self._get_strings()
        sample = strings[:_SAMPLE_SIZE]
        distinct_texts = set(sample.to_pylist())
        if len(distinct_texts) <= 3 and len(strings) < _MIN_VECTORIZED_ROWS:
            return None  # crosses in a wide table: parsing each distinct text is faster
        has_commas = decimal_mark != "." and any("," in text for text in distinct_texts)
        if has_commas:
            sample = pc.replace_substring(sample, ",", ".")
        # A failing cast is slow, so the sample decides whether and how to cast.
        is_clean = _cast_to_floats(sample) is not None
        if not is_clean and _cast_to_floats(_clean_strings(sample)) is None:
            return None
        if has_commas or decimal_mark == ",":
            if pc.any(pc.match_substring(strings, ".")).as_py():
                return None
            strings = pc.replace_substring(strings, ",", ".")
        values = _cast_to_floats(strings) if is_clean else None
        if values is None:
            values = _cast_to_floats(strings := _clean_strings(strings))
        return None if values is None or _may_be_codes(strings, values) else values


type StringLoader = Callable[[int, int], pa.ChunkedArray]


class FloatColumn(StringColumn):
    """Floats that the reader has parsed. `load_strings(start, stop)` gives their text, slowly."""

    may_contain_words = False

    def __init__(self, floats: pa.ChunkedArray, decimal_mark: str, load_strings: StringLoader):
        super().__init__(floats)
        self._decimal_mark = decimal_mark
        self._load_strings = load_strings

    def _get_strings(self) -> pa.ChunkedArray:
        return self._load_strings(0, len(self))

    def may_contain_point(self) -> bool:
        return self._decimal_mark == "."

    def slice_rows(self, start: int, stop: int) -> Column:
        def load_strings(inner_start: int, inner_stop: int) -> pa.ChunkedArray:
            return self._load_strings(start + inner_start, start + inner_stop)

        return FloatColumn(self._cells[start:stop], self._decimal_mark, load_strings)

    def take_rows(self, rows: np.ndarray) -> Column:
        def load_strings(start: int, stop: int) -> pa.ChunkedArray:
            indices = rows[start:stop]
            return self._load_strings(0, int(indices.max(initial=0)) + 1).take(indices)

        return FloatColumn(self._cells.take(rows), self._decimal_mark, load_strings)

    def parse_plain_numbers(self, decimal_mark: str | None) -> np.ndarray | None:
        if decimal_mark not in (None, self._decimal_mark):
            return super().parse_plain_numbers(decimal_mark)
        values = self._cells.to_numpy()
        return None if np.isinf(values).any() else values


def is_blank(array: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return whether each cell is null or contains only whitespace."""
    if array.type != pa.string():
        return array.is_null()
    return pc.or_(pc.equal(pc.binary_length(array), 0), pc.utf8_is_space(array))


def _cast_to_floats(strings: pa.ChunkedArray) -> np.ndarray | None:
    try:
        return strings.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _clean_strings(strings: pa.ChunkedArray) -> pa.ChunkedArray:
    """Trim whitespace, and replace missing markers with nulls."""
    trimmed = pc.ascii_trim_whitespace(strings)
    return pc.if_else(pc.is_in(pc.ascii_lower(trimmed), pa.array(NULL_MARKERS)), None, trimmed)


def _may_be_codes(strings: pa.ChunkedArray, values: np.ndarray) -> bool:
    """Whether the cast may have converted codes (see `CODE_PATTERN`) or infinities."""
    if np.fmax.reduce(values, initial=0) >= 1e15 or np.fmin.reduce(values, initial=0) == -np.inf:
        return True
    if (values[:_SAMPLE_SIZE] % 1 > 0).any():
        return False
    is_multidigit = pc.greater(pc.binary_length(strings), 1)
    if not pc.any(is_multidigit).as_py():
        return False
    zero_prefixed = strings.filter(pc.and_(is_multidigit, pc.starts_with(strings, "0"))).unique()
    return bool(pc.any(pc.match_substring_regex(zero_prefixed, CODE_PATTERN)).as_py())
