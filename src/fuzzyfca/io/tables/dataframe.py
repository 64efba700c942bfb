"""A raw table as a DataFrame of measurements and categories."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Set
from dataclasses import replace
from typing import NamedTuple

import numpy as np
lazy import pandas as pd
lazy from sklearn.base import BaseEstimator

from fuzzyfca._messages import Message, Option
from fuzzyfca._utils.formatting import format_names
from fuzzyfca._utils.parallel import choose_n_jobs, map_on_threads
from fuzzyfca._utils.validation import make_unknown_name_error
from fuzzyfca.core import cell_parsing
from fuzzyfca.core.cell_parsing import CellError, ColumnFormat, is_missing, parse_number
from fuzzyfca.core.column_sources import ColumnSource, attach_sources
from fuzzyfca.errors import InputError
from fuzzyfca.io.paths import quote_text
from fuzzyfca.io.read_options import ReadOptions
from fuzzyfca.io.tables.column import Column
from fuzzyfca.io.tables.extra_rows import drop_extra_rows
from fuzzyfca.io.tables.header_rows import lacks_header
from fuzzyfca.io.tables.raw_table import RawTable, make_column_names

_SAMPLE_CELLS = 10_000
_MAX_MERGED_CATEGORIES = 200

type _ParsedColumn = tuple[np.ndarray | pd.api.extensions.ExtensionArray, ColumnSource]


class _Sample(NamedTuple):
    """The leading cells of a column."""

    texts: list[str]
    is_numeric: bool


def parse_frame(table: RawTable, text_columns: Collection[str]) -> tuple[pd.DataFrame, list[str]]:
    """Infer the type of each column. Return the DataFrame, and notes on what was inferred."""
    table = table.drop_empty_columns()
    if table.options.header is False:
        table = table.add_numbered_header()
    elif table.options.header is None and lacks_header(table):
        table = _add_numbered_header(table)
    table = drop_extra_rows(_blank_missing_values(table), text_columns).name_columns()
    samples = _take_samples(table)
    header = _validate_header(table, text_columns)
    numeric_samples = [sample.texts for sample in samples if sample.is_numeric]
    marks = set(map(cell_parsing.detect_decimal_separator, numeric_samples)) - {""}
    decimal_mark = table.options.decimal or (marks.pop() if len(marks) == 1 else "")
    # `NA` is an ordinary category, unless this table uses it for missing numbers.
    markers = {text for texts in numeric_samples for text in texts if is_missing(text)}

    def parse_column(index: int) -> _ParsedColumn:
        if header[index] in text_columns or not header[index]:
            return _keep_text(table, index)
        numbers = _parse_numbers(table, index, samples[index].texts, decimal_mark)
        return numbers or _parse_categories(table, index, markers)

    return _build_frame(table, header, parse_column), table.notes


def parse_model_frame(
    table: RawTable, text_columns: Collection[str], model: BaseEstimator
) -> tuple[pd.DataFrame, list[str]]:
    """As `parse_frame`, but with the column formats of `model`, so that no row affects another.

    Every row below the header is kept. Columns that are not numeric for the model stay text.
    """
    formats = _get_model_formats(model)
    matches_by_name = hasattr(model, "feature_names_in_")  # scikit-learn's convention
    table = table.drop_empty_columns()
    if table.options.header is False:
        table = table.add_numbered_header()
    elif table.options.header is None and not _has_model_header(table, formats, matches_by_name):
        table = _add_numbered_header(table)
    table = _blank_missing_values(table).name_columns()
    header = _validate_header(table, text_columns)
    if not matches_by_name:
        formats = dict(_align_formats(header, formats))
    if header[:1] == [""] and "column 1" in formats:
        header[0] = "column 1"

    def parse_column(index: int) -> _ParsedColumn:
        column_format = formats.get(header[index])
        if column_format is None or column_format.kind not in ("number", "any"):
            cells, source = _keep_text(table, index)
            return cells, source if header[index] in text_columns else ColumnSource()
        values = None
        if column_format.unit != "%":  # a bare 30 among percentages must be rejected
            decimal_mark = table.options.decimal or column_format.decimal_mark or "."
            values = table.columns[index].parse_plain_numbers(decimal_mark)
        if values is None:
            numbers, codes = _factorize_numbers(table, index)
            try:
                values = numbers.parse_values(column_format)[codes]
            except CellError as error:
                if column_format.kind == "any":  # it may hold dates or answers
                    return _keep_text(table, index)
                raise _locate_error(table, index, codes, error) from None
        return _downcast_to_integers(values), ColumnSource(column_format)

    return _build_frame(table, header, parse_column), table.notes


def _get_model_formats(model: BaseEstimator) -> Mapping[str, ColumnFormat]:
    """Return the format of each input column of `model`, in order."""
    if not hasattr(model, "n_features_in_"):
        raise InputError(
            "model must be a fitted classifier, Scaler or FuzzyCMeans, not "
            f"{type(model).__name__}. If it is one of these, call fit first."
        )
    scaler = getattr(model, "scaler_", model)
    if hasattr(scaler, "formats_"):
        return {name: scaler.formats_.get(name, ColumnFormat("text")) for name in scaler.columns_}
    names = getattr(model, "feature_names_in_", range(model.n_features_in_))
    return dict.fromkeys(map(str, names), ColumnFormat("number", decimal_mark=None))


def _align_formats(
    cells: list[str], formats: Mapping[str, ColumnFormat]
) -> list[tuple[str, ColumnFormat]]:
    """Pair cells with formats from the right, since surplus leading columns name the rows."""
    return list(zip(reversed(cells), reversed(list(formats.values())), strict=False))


def _has_model_header(
    table: RawTable, formats: Mapping[str, ColumnFormat], matches_by_name: bool
) -> bool:
    """Whether the first row is a header, judged by that row and the model alone."""
    first_row = table.header
    if table.is_verbatim:
        return True
    if matches_by_name:
        is_numbered = formats.keys() <= set(make_column_names(len(first_row)))
        return not (is_numbered and formats.keys().isdisjoint(first_row))
    pairs = _align_formats(first_row, formats)
    cells = [cell for cell, column_format in pairs if column_format.kind in ("number", "any")]
    # pandas names the columns of an array 0, 1, 2 and so on.
    is_range = first_row[-len(formats) :] == list(map(str, range(len(formats))))
    is_data = all(parse_number(cell) or is_missing(cell) for cell in cells)
    return is_range or not (cells and is_data)


def _validate_header(table: RawTable, text_columns: Collection[str]) -> list[str]:
    if table.short_rows:
        raise table.make_short_row_error()
    header = list(table.header)
    if unknown := [name for name in text_columns if name not in header]:
        raise make_unknown_name_error("column", unknown[0], header)
    validate_unique_columns(header)  # a verbatim header may repeat the empty name
    return header


def validate_unique_columns(names: list[str]) -> None:
    """Raise `InputError` if a column name is repeated."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"More than one column is named {format_names(repeated)}. Rename one.")


def _build_frame(
    table: RawTable, header: list[str], parse_column: Callable[[int], _ParsedColumn]
) -> pd.DataFrame:
    results = map_on_threads(parse_column, range(len(header)), choose_n_jobs(table.n_rows))
    columns = dict(zip(header, results, strict=True))
    frame = pd.DataFrame({name: values for name, (values, _) in columns.items()}, copy=False)
    if "" in header and frame[""].is_unique and frame[""].notna().all():
        frame = frame.set_index("").rename_axis(None)
    else:
        frame = frame.rename(columns={"": "column 1"})
    attach_sources(frame, {name: source for name, (_, source) in columns.items()})
    return frame


def _take_samples(table: RawTable) -> list[_Sample]:
    n_rows = max(20, _SAMPLE_CELLS // max(1, len(table.columns)))
    samples = []
    for column in table.columns:
        texts = table.clean_cells(column.slice_rows(0, n_rows).to_list())
        present = [text for text in texts[:50] if not is_missing(text)]
        samples.append(_Sample(texts, bool(present) and all(map(parse_number, present))))
    return samples


def _add_numbered_header(table: RawTable) -> RawTable:
    note = Message(
        t"{table.describe_row(-1)} holds data, so the table has no header. Its columns are named "
        t"'column 1', 'column 2' and so on. If it is the header, pass {Option('header', True)}."
    )
    return replace(table.add_numbered_header(), notes=[*table.notes, note])


def _blank_missing_values(table: RawTable) -> RawTable:
    return table.replace_missing_values("", range(table.header[:1] == [""], len(table.columns)))


def mask_missing_values(frame: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Apply `missing_values` to a DataFrame whose format stores the column types."""
    if not options.missing_values:
        return frame
    is_marker = cell_parsing.make_marker_test(options.missing_values, options.decimal)

    def mask_column(column: pd.Series) -> pd.Series:
        if column.dtype == object:  # its cells may be lists, which are not hashable
            return column.mask(column.map(str).map(is_marker))
        markers = [value for value in column.dropna().unique() if is_marker(str(value))]
        if isinstance(column.dtype, pd.CategoricalDtype):
            return column.cat.remove_categories(markers)
        return column.mask(column.isin(markers))

    return frame.apply(mask_column)


def _factorize_numbers(table: RawTable, index: int) -> tuple[cell_parsing.NumberTexts, np.ndarray]:
    texts, codes = table.columns[index].factorize_cells()
    return cell_parsing.NumberTexts(table.clean_cells(texts), table.options.decimal), codes


def _parse_numbers(
    table: RawTable, index: int, sample: list[str], decimal_mark: str
) -> _ParsedColumn | None:
    """Return a numeric column, or None if it is text. `decimal_mark` is that of the whole table."""
    column = table.columns[index]
    # No number in the table shows the decimal mark, so 1.250 may have a thousands separator.
    is_undetermined = not decimal_mark and table.has_text_numbers
    has_separators = not {".", ","}.isdisjoint("".join(sample))
    values = None
    if not (is_undetermined and _may_group_thousands(table, column, sample)):
        values = column.parse_plain_numbers(decimal_mark or ".")
    # A single missing value in the first column may be the name NA.
    if values is not None and not (index == 0 and np.isnan(values).sum() == 1):
        source = ColumnSource(ColumnFormat("number", decimal_mark), has_separators=has_separators)
        return _downcast_to_integers(values), source
    if not cell_parsing.may_be_numeric(sample[: cell_parsing.SAMPLE_SIZE]):
        return None
    numbers, codes = _factorize_numbers(table, index)
    counts = np.bincount(codes, minlength=len(numbers.texts))
    are_names = index == 0 and len(counts) == table.n_rows
    try:
        inferred = numbers.infer_format(counts, default_mark=decimal_mark, may_be_names=are_names)
        if inferred is None:
            return None
        if is_undetermined and (mark := numbers.infer_decimal_mark(table.delimiter)):
            inferred = inferred._replace(decimal_mark=mark)
            table.notes.append(_describe_thousands(table.header[index], mark))
        values = numbers.parse_values(inferred)
    except CellError as error:
        raise _locate_error(table, index, codes, error) from None
    return _downcast_to_integers(values[codes]), ColumnSource(inferred, numbers.texts, values)


def _may_group_thousands(table: RawTable, column: Column, sample: list[str]) -> bool:
    """Whether a column has points, and also integers or the delimiter of decimal commas."""
    has_integers = any(text.lstrip("-0").isdecimal() for text in sample)
    return (has_integers or table.delimiter == ";") and column.may_contain_point()


def _describe_thousands(name: str, decimal_mark: str) -> Message:
    separator = "," if decimal_mark == "." else "."
    return Message(
        t"In column {quote_text(name)}, read {separator!r} as a thousands separator. If it is the "
        t"decimal mark, pass {Option('decimal', separator)}."
    )


def _locate_error(table: RawTable, index: int, codes: np.ndarray, error: CellError) -> InputError:
    row = int(np.argmax(codes == error.index))
    name, text = table.header[index], table.get_cell(row, index)
    message = f"{table.describe_row(row)}, column {quote_text(name)} holds {quote_text(text)}"
    if error.is_ambiguous:
        return InputError(
            t"{message}, and it is ambiguous whether it has decimals or thousands. Pass the "
            t"decimal mark: {Option('decimal', '.')} or {Option('decimal', ',')}."
        )
    if not error.is_word:
        return InputError(message + error.problem)
    skip = table.make_skip_option(table.get_line(row))
    is_edge = row in (0, table.n_rows - 1)
    return InputError(
        t"{message}{error.problem} Correct it or, if it means that the value is missing, pass "
        t"{Option('missing_values', [text])}. If the column holds categories, pass "
        t"{Option('text', [name])}.{t' If the row is no object, pass {skip}.' if is_edge else ''}"
    )


def _downcast_to_integers(values: np.ndarray) -> np.ndarray:
    """Return the values as int64 if all are integers, and unchanged otherwise."""
    if (values[:100] % 1 != 0).any():
        return values
    with np.errstate(invalid="ignore"):
        integers = values.astype(np.int64)
    return integers if np.array_equal(integers, values) else values


def _keep_text(table: RawTable, index: int) -> _ParsedColumn:
    """Return a column as it was typed. Only an empty cell is missing."""
    texts, codes = table.columns[index].factorize_cells()
    values = _mask_missing(table.clean_names(texts), {""})
    return pd.Series(values).array.take(codes), ColumnSource(ColumnFormat("text"))


def _parse_categories(table: RawTable, index: int, markers: Set[str]) -> _ParsedColumn:
    """Return a text column with one spelling per category. The `markers` are missing values."""
    texts, codes = table.columns[index].factorize_cells()
    texts = names = table.clean_names(texts)
    are_names = index == 0 and len(texts) == table.n_rows
    if not are_names and len(texts) <= _MAX_MERGED_CATEGORIES:
        names = cell_parsing.merge_spellings(texts, np.bincount(codes, minlength=len(texts)))
        pairs = zip((unicodedata.normalize("NFC", text) for text in texts), names, strict=True)
        changes = [f"{quote_text(old)} as {quote_text(new)}" for old, new in pairs if old != new]
        if changes:
            column_name = quote_text(table.header[index])
            table.notes.append(f"In column {column_name}, read {', '.join(changes[:5])}.")
    values = _mask_missing(names, {""} if are_names else cell_parsing.NEVER_A_CATEGORY | markers)
    is_unchanged = names == texts and markers.isdisjoint(names)
    source = ColumnSource() if is_unchanged else ColumnSource(None, texts, values)
    return pd.Series(values).array.take(codes), source


def _mask_missing(names: list[str], markers: Set[str]) -> list[str | None]:
    return [None if name in markers else name for name in names]
