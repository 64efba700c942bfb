"""A column of unparsed cells.

Small tables use this list-based class, which avoids importing PyArrow. Large tables use its
subclasses in arrow_columns.py.
"""

from collections.abc import Set
from typing import Any

import numpy as np


class Column:
    """The cells of one column, as they appear in the file."""

    may_contain_words = True

    def __init__(self, cells: Any):
        self._cells = cells  # a sequence of strings; in a subclass, an Arrow array

    def __len__(self) -> int:
        return len(self._cells)

    def slice_rows(self, start: int, stop: int) -> Column:
        return type(self)(self._cells[start:stop])

    def take_rows(self, rows: np.ndarray) -> Column:
        """Return the cells at `rows`, which are ascending."""
        return Column(list(map(self._cells.__getitem__, rows.tolist())))

    def prepend_cell(self, text: str) -> Column:
        return Column([text, *self._cells])

    def replace_cells(self, texts: Set[str], replacement: str) -> Column:
        """Return the column with `replacement` for each cell that is in `texts`."""
        return Column([replacement if text in texts else text for text in self._cells])

    def to_list(self) -> list[str]:
        return list(self._cells)

    def factorize_cells(self) -> tuple[list[str], np.ndarray]:
        """Return the distinct texts in order of first occurrence, and each cell's index in them."""
        code_by_text: dict[str, int] = {}
        codes = [code_by_text.setdefault(text, len(code_by_text)) for text in self._cells]
        return list(code_by_text), np.array(codes, np.int32)

    def compute_blank_mask(self) -> np.ndarray:
        """Return whether each cell is empty or contains only whitespace."""
        return np.array([not text.strip() for text in self._cells], bool)

    def find_cells(self, text: str) -> np.ndarray:
        """Return the indices of the cells that equal `text`."""
        return np.flatnonzero([cell == text for cell in self._cells])

    def may_contain_point(self) -> bool:
        """Return False only if no cell contains a point."""
        return "." in "".join(self._cells)

    def parse_plain_numbers(self, decimal_mark: str | None) -> np.ndarray | None:
        """Return the values (NaN if missing), or None if the cells must be parsed one by one.

        `decimal_mark=None` accepts a point or a comma.
        """
        return None


class SparseColumn(Column):
    """A column in which every cell outside `rows` (ascending) is `default`."""

    def __init__(self, size: int, rows: np.ndarray, texts: list[str], default: str):
        self._size, self._rows, self._texts, self._default = size, rows, texts, default

    @property
    def _cells(self) -> list[str]:
        texts, codes = self.factorize_cells()
        return np.array(texts, object)[codes].tolist()

    def __len__(self) -> int:
        return self._size

    def slice_rows(self, start: int, stop: int) -> Column:
        first, last = np.searchsorted(self._rows, [start, stop])
        size = max(0, min(stop, self._size) - start)
        rows, texts = self._rows[first:last] - start, self._texts[first:last]
        return SparseColumn(size, rows, texts, self._default)

    def replace_cells(self, texts: Set[str], replacement: str) -> Column:
        cells = Column([self._default, *self._texts]).replace_cells(texts, replacement).to_list()
        return SparseColumn(self._size, self._rows, cells[1:], cells[0])

    def factorize_cells(self) -> tuple[list[str], np.ndarray]:
        if len(self._rows) == self._size:
            return Column(self._texts).factorize_cells()
        first_gap = int(np.count_nonzero(self._rows == np.arange(len(self._rows))))
        cells = [*self._texts[:first_gap], self._default, *self._texts[first_gap:]]
        texts, stored_codes = Column(cells).factorize_cells()
        codes = np.full(self._size, stored_codes[first_gap], np.int32)
        codes[self._rows] = np.delete(stored_codes, first_gap)
        return texts, codes
