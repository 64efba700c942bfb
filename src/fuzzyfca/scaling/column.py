"""One column of a many-valued table, parsed as numbers, dates, answers or categories."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from fuzzyfca._utils.formatting import format_names
from fuzzyfca.core import cell_parsing
from fuzzyfca.core.cell_parsing import CellError, ColumnFormat, NumberTexts, is_missing
from fuzzyfca.core.column_sources import ColumnSource, get_sources
from fuzzyfca.core.date_patterns import DATE_PATTERN
from fuzzyfca.errors import InputError
from fuzzyfca.scaling import dates as date_parsing

type RowNames = Sequence[object] | np.ndarray | pd.Index

_MAX_MAGNITUDE = 1e300  # differences of larger numbers overflow
_LIST_TYPES = (list, tuple, set, np.ndarray)


class ListFactorization(NamedTuple):
    """The distinct cells of a column in which some cells may be Python lists."""

    codes: np.ndarray
    """The index of each cell in `labels + lists`, or -1 where it is missing."""
    labels: list[str]
    lists: list[tuple[str, ...]]


@dataclass(eq=False)
class Column:
    """Cells with their column and row names. Each parsed view is computed on demand and cached."""

    name: str
    cells: Any
    """A Series or a 1-D array."""
    row_names: RowNames | None = None
    source: ColumnSource | None = None
    fitted_format: ColumnFormat | None = None
    """The format from training. Without it, one is inferred from all cells."""

    def __post_init__(self) -> None:
        dtype = self.cells.dtype
        if isinstance(dtype, pd.ArrowDtype) and dtype.pyarrow_dtype.num_fields:
            # pandas cannot factorize Arrow lists and structs.
            self.cells = pd.Series(self.cells.array.__arrow_array__().to_pylist(), dtype=object)

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def kind(self) -> Literal["empty", "number", "date", "answer", "ordered", "text"]:
        """The inferred type of the cells. An answer is yes or no."""
        dtype = self.cells.dtype
        if dtype.kind in "iufcmM":
            if np.isnan(self.numbers[:1]).all() and np.isnan(self.numbers).all():
                return "empty"
            return "date" if dtype.kind == "M" else "number"
        if not self.labels:
            return "empty"
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
            return "ordered"
        if self._match_all(lambda label: cell_parsing.parse_answer(label) is not None) and not (
            dtype.kind == "O" and self._match_all(cell_parsing.parse_number)
        ):
            # "x" and "y" are two categories, not two spellings of yes.
            return "text" if {"x", "y"} <= set(map(str.casefold, self.labels)) else "answer"
        if self._match_all(DATE_PATTERN.fullmatch):
            return "date"
        if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind in "iuf":
            return "text"  # numbers that the user declared to be categories
        if all(map(is_missing, self.labels)):
            return "empty"
        return "number" if isinstance(self._number_format, ColumnFormat) else "text"

    @cached_property
    def format(self) -> ColumnFormat:
        """How the column's text is parsed."""
        if self.fitted_format is not None:
            return self.fitted_format
        is_typed = self.cells.dtype.kind in "iufcmM"
        if self.kind == "date" and not is_typed:
            return ColumnFormat("date", day_first=date_parsing.infer_day_first(self.labels))
        if self.kind == "number":
            inferred = (self.source and self.source.format) if is_typed else self._number_format
            if isinstance(inferred, ColumnFormat) and inferred.kind == "number":
                return inferred
        return ColumnFormat("text" if self.kind in ("empty", "ordered") else self.kind)

    @cached_property
    def numbers(self) -> np.ndarray:
        """The cells as floats, dates as days since 1970, with NaN where a cell is missing."""
        values = self._parse_numbers()
        magnitude = max(-np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0))
        if magnitude.item() > _MAX_MAGNITUDE:
            row = int(np.nanargmax(np.abs(values)))
            description = "an infinite value" if np.isinf(values[row]) else "a value beyond 1e300"
            problem = "which cannot be scaled. Correct it, or leave the cell empty."
            raise self.make_cell_error(row, f"{description} ({values[row]})", problem)
        return values

    @cached_property
    def sorted_numbers(self) -> np.ndarray:
        """`numbers` without NaN, in ascending order."""
        values = np.sort(self.numbers)
        return values[: np.searchsorted(values, values.dtype.type(np.nan))]

    @cached_property
    def distinct_numbers(self) -> np.ndarray:
        """`sorted_numbers` without duplicates."""
        values = self.sorted_numbers
        return values[np.concatenate([[True], values[1:] != values[:-1]])[: len(values)]]

    @property
    def is_constant(self) -> bool:
        """Whether there are fewer than two distinct numbers."""
        values = self.sorted_numbers
        return not len(values) or bool(values[0] == values[-1])

    @property
    def is_declared_text(self) -> bool:
        """Whether the column was named in the `text` option of `read_table`."""
        source = self.source
        if source is None or source.format is None or source.is_from_training:
            return False
        return source.format.kind == "text"

    @property
    def codes(self) -> np.ndarray:
        """The index of each cell in `labels`, or -1 where it is missing."""
        return self._factorization[0]

    @property
    def labels(self) -> list[str]:
        """The distinct cells as stripped text, in order of first appearance."""
        return self._factorization[1]

    @cached_property
    def counts(self) -> np.ndarray:
        """The frequency of each label."""
        return np.bincount(self.codes + 1, minlength=len(self.labels) + 1)[1:]

    @property
    def n_present(self) -> int:
        """The number of cells that have a label."""
        return int(np.count_nonzero(self.codes >= 0))

    @cached_property
    def list_factorization(self) -> ListFactorization:
        """As `codes` and `labels`, but a list keeps its items instead of becoming one label."""
        if self.cells.dtype != object:
            return ListFactorization(self.codes, self.labels, [])
        cells = np.asarray(self.cells)
        is_list = np.array([isinstance(cell, _LIST_TYPES) for cell in cells], bool)
        codes, labels = Column(self.name, np.where(is_list, "", cells))._factorization
        code_by_list: dict[tuple[str, ...], int] = {}
        codes[is_list] = [
            code_by_list.setdefault(tuple(map(format_category, cell)), len(code_by_list))
            for cell in cells[is_list]
        ]
        return ListFactorization(codes + is_list * len(labels), labels, list(code_by_list))

    def take_rows(self, rows: np.ndarray) -> Column:
        """Return the cells at the indices `rows`, in the format of the whole column."""
        names = None if self.row_names is None else pd.Index(self.row_names).take(rows)
        cells = self.cells.take(rows)
        return replace(self, cells=cells, row_names=names, fitted_format=self.format)

    def clear_fit_caches(self) -> None:
        """Free the arrays that only fitting needs, so that the next column reuses the memory."""
        for name in "sorted_numbers", "distinct_numbers", "_number_texts":
            vars(self).pop(name, None)

    def compute_quantiles(self, levels: np.ndarray) -> np.ndarray:
        """Return the same as `numpy.quantile`, without sorting again."""
        ranks = levels * (len(self.sorted_numbers) - 1)
        neighbors = self.sorted_numbers[np.array([np.floor(ranks), np.ceil(ranks)], int)]
        lower, upper = neighbors.astype(str).astype(float)  # see convert_to_float
        return lower + (upper - lower) * (ranks % 1)

    def map_labels(self, values: Sequence[float], missing: float, dtype: type) -> np.ndarray:
        """Return `values[code]` for each cell, or `missing` where it has no label."""
        return np.array([*values, missing], dtype).take(self.codes)

    def describe_cell(self, row: int) -> str:
        name = row + 1 if self.row_names is None else repr(str(self.row_names[row]))
        return f"Row {name}, column {self.name!r}"

    def make_cell_error(self, row: int, content: object, problem: str) -> InputError:
        return InputError(f"{self.describe_cell(row)} holds {content}, {problem}")

    def make_label_error(self, label: str, problem: str) -> InputError:
        """Return the error for the first cell with `label`."""
        row = int(np.argmax(self.codes == self.labels.index(label)))
        return self.make_cell_error(row, repr(label), problem)

    def check_typos(self) -> None:
        """Raise `InputError` if the column contains a few words among numbers."""
        if isinstance(error := self._number_format, CellError):
            raise self.make_label_error(
                self.labels[error.index],
                "among numbers. Correct it, leave the cell empty, or give the column the scale "
                '"nominal" or "ignore".',
            )

    def _match_all(self, predicate: Callable[[str], object]) -> bool:
        """Whether all labels other than missing markers satisfy `predicate`, and one exists."""
        labels = (label for label in self.labels if not is_missing(label))
        first = next(labels, None)
        return first is not None and bool(predicate(first)) and all(map(predicate, labels))

    @cached_property
    def _number_format(self) -> ColumnFormat | CellError | None:
        if self.source and self.source.format and self.source.format.kind == "text":
            return None
        sample = (self.labels[code] for code in self.codes[: cell_parsing.SAMPLE_SIZE] if code >= 0)
        if not cell_parsing.may_be_numeric(sample):
            return None
        try:
            return self._number_texts.infer_format(self.counts)
        except CellError as error:
            return error

    @cached_property
    def _number_texts(self) -> NumberTexts:
        return NumberTexts(self.labels)

    @cached_property
    def _factorization(self) -> tuple[np.ndarray, list[str]]:
        try:
            codes, values = pd.factorize(self.cells)
        except TypeError:  # unhashable cells, such as lists
            as_text = pd.Series(self.cells).map(format_category, na_action="ignore")
            codes, values = pd.factorize(as_text)
        # As a Python float, the float32 0.7 would print as 0.699999988.
        cells = np.asarray(values) if self.cells.dtype == np.float32 else values.tolist()
        texts = [cell.strip() if type(cell) is str else format_category(cell) for cell in cells]
        missing_texts = cell_parsing.NEVER_A_CATEGORY
        if isinstance(cells, list) and texts == cells and missing_texts.isdisjoint(texts):
            return codes, texts
        labels = [text for text in dict.fromkeys(texts) if text not in missing_texts]
        if len(labels) < len(texts):
            code_by_label = {label: code for code, label in enumerate(labels)}
            codes = np.array([*(code_by_label.get(text, -1) for text in texts), -1])[codes]
        return codes, labels

    def _parse_numbers(self) -> np.ndarray:
        dtype = self.cells.dtype
        if dtype.kind == "c":
            raise InputError(f"Column {self.name!r} holds complex numbers, which have no order.")
        if dtype.kind == "M":
            return date_parsing.convert_to_days(self.cells)
        if dtype.kind == "m":
            return pd.TimedeltaIndex(self.cells).total_seconds().to_numpy()
        if dtype.kind in "biuf":
            # float32 is preserved, so that its 0.7 equals a step at 0.7.
            float_dtype = np.float32 if dtype == np.float32 else np.float64
            if isinstance(dtype, np.dtype):
                return np.ascontiguousarray(self.cells, float_dtype)
            return self.cells.to_numpy(float_dtype, na_value=np.nan)
        values = self.map_labels(self._parse_labels().tolist(), np.nan, float)
        if pd.api.types.is_object_dtype(dtype) and self.format.decimal_mark == ",":
            # The label of the float 1.234 must not be parsed as 1234.
            is_float = np.array([isinstance(cell, float) for cell in self.cells], bool)
            values[is_float] = np.asarray(self.cells)[is_float]
        return values

    def _parse_labels(self) -> np.ndarray:
        labels = self.labels
        kind = self.format.kind
        values = np.full(len(labels), np.nan)
        if kind in ("date", "any"):
            is_date = np.fromiter(map(DATE_PATTERN.fullmatch, labels), bool)
            texts = [labels[index] for index in np.flatnonzero(is_date)]
            day_first = self.format.day_first
            if kind == "any":
                day_first = date_parsing.infer_day_first(texts)
            values[is_date] = date_parsing.parse_dates(texts, self.name, day_first)
            for index in np.flatnonzero((is_date | (kind == "date")) & np.isnan(values)):
                if not is_missing(labels[index]):
                    raise self.make_label_error(labels[index], "which is not a date. Correct it.")
        if kind in ("answer", "any"):
            answers = np.array(list(map(cell_parsing.parse_answer, labels)), float)
            values = np.fmax(values, answers)  # None became NaN, which fmax ignores
        remaining = np.flatnonzero(np.isnan(values))
        is_partial = len(remaining) < len(labels)
        numbers = NumberTexts([labels[i] for i in remaining]) if is_partial else self._number_texts
        try:
            values[remaining] = numbers.parse_values(self.format)
        except CellError as error:
            problem = error.problem.lstrip(", ")
            raise self.make_label_error(numbers.texts[error.index], problem) from None
        return values


def wrap_columns(table: pd.DataFrame, names: list[str] | None = None) -> dict[str, Column]:
    """Return the columns by name, or under `names`. Errors cite rows by a non-default index."""
    names = names or [str(name) for name in table.columns]
    if duplicates := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"More than one column is named {format_names(duplicates)}. Make the names unique."
        )
    row_names = None if table.index.equals(pd.RangeIndex(len(table))) else table.index
    sources = get_sources(table)
    pairs = zip(names, table.items(), strict=True)
    return {name: Column(name, cells, row_names, sources.get(key)) for name, (key, cells) in pairs}


def convert_to_float(value: np.floating) -> float:
    """Return the float that `value` prints as, so that the float32 0.7 becomes 0.7."""
    return float(str(value))


def format_category(value: object) -> str:
    """Return the label of a cell, which is the same for 2, 2.0 and " 2"."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return str(value + 0).removesuffix(".0")  # adding 0 turns -0.0 into 0.0
    return str(value).removesuffix(" 00:00:00")


def format_point(point: float, dates: bool) -> str:
    """Return a number as a label, or as a date if `dates` is true and it is days since 1970."""
    if dates:
        return format_category(pd.Timestamp(round(point * date_parsing.SECONDS_PER_DAY), unit="s"))
    return format_category(point)
