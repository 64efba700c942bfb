"""Workbooks: .xlsx, .xls and .ods are read with calamine, and .xlsx is written with XlsxWriter."""

import datetime
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

lazy import pandas as pd
lazy import python_calamine as calamine
lazy from xlsxwriter import Workbook
lazy from xlsxwriter.exceptions import FileCreateError
lazy from xlsxwriter.format import Format
lazy from xlsxwriter.utility import xl_rowcol_to_cell
lazy from xlsxwriter.worksheet import Worksheet

from fuzzyfca._messages import Message, Option
from fuzzyfca._utils.formatting import format_names
from fuzzyfca._utils.validation import make_unknown_name_error
from fuzzyfca.core.context import Context
from fuzzyfca.core.degrees import convert_to_cells
from fuzzyfca.errors import InputError, LimitError
from fuzzyfca.io import limits
from fuzzyfca.io.formats.base import FileFormat
from fuzzyfca.io.paths import validate_not_empty, wrap_parser_errors
from fuzzyfca.io.read_options import ReadOptions
from fuzzyfca.io.tables.basket_layout import BasketSource
from fuzzyfca.io.tables.cross_table import iter_dense_chunks, needs_verbatim_names
from fuzzyfca.io.tables.raw_table import RawTable, Row, RowSource
lazy from fuzzyfca.io.formats import ods_structure
lazy from fuzzyfca.io.formats.excel_formulas import make_formula_error, validate_formula_results
lazy from fuzzyfca.io.formats.excel_size import ZIP_ERRORS, validate_workbook_size
lazy from fuzzyfca.io.formats.ods_structure import CellRange

# The limits of an Excel sheet. MAX_TEXT counts UTF-16 code units.
MAX_ROWS, MAX_COLUMNS, MAX_TEXT = 1_048_576, 16_384, 32_767

# Excel has no dates before 1900, and treats 1900 as a leap year.
_MIN_YEAR_MONTH = (1900, 3)
_NUMBER_FORMATS: dict[type, str] = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
}
_AUTOFIT_ROWS = 100

_VERBATIM_SHEET = "context (exact names)"
_AMBIGUOUS_DECIMAL = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_SEPARATED_DIGITS = re.compile(r"[0-9](,[0-9]|\.[0-9]{3})")
_SELECT_SHEET = t"Select one with the {Option('sheet')} option."


class _Sheet(NamedTuple):
    rows: RowSource
    notes: list[str]
    has_text_numbers: bool


def read_raw_table(path: Path, options: ReadOptions) -> RawTable:
    """Read the named sheet or, by default, the first that contains a table."""
    if (sheet := _read_sheet(path, options)) is None:
        return RawTable([], [], int, is_verbatim=True)
    table = sheet.rows.read_table()
    table.notes[:0] = sheet.notes
    table.has_text_numbers = sheet.has_text_numbers
    return table


def read_baskets(path: Path, options: ReadOptions) -> BasketSource:
    sheet = _read_sheet(path, options)
    if sheet is None:
        return BasketSource(lambda: iter(()), "Row", options)
    return BasketSource(sheet.rows.iter_rows, "Row", options, notes=tuple(sheet.notes))


def _load_sheet(
    file: BinaryIO, file_size: int, options: ReadOptions
) -> tuple[calamine.CalamineSheet, Sequence[list[Any]], list[CellRange], list[str]]:
    """Return the sheet, its cells, its merged ranges and notes on its selection."""
    # calamine identifies the format by the content, so the checks must do the same.
    is_archive, ods_sheets = zipfile.is_zipfile(file), None
    if is_archive:
        validate_workbook_size(file, file_size)
        with zipfile.ZipFile(file) as archive:
            if ods_structure.CONTENT in archive.namelist():
                ods_sheets = ods_structure.scan_sheets(archive)
    else:  # an .xls file is not compressed
        limits.validate_limit(file_size, limits.MAX_XML_BYTES, "bytes", "Save the table as CSV.")
    file.seek(0)
    try:
        with calamine.CalamineWorkbook.from_filelike(file) as workbook:
            sheet, notes = _select_sheet(workbook, options.sheet, ods_sheets is None)
            values: Sequence[list[Any]] = sheet.to_python(preserve_errors=True)
    except BaseException as error:
        # A panic in calamine's Rust code arrives as a BaseException that cannot be imported.
        if type(error).__name__ == "PanicException":
            raise RuntimeError(error) from None
        raise
    skip_rows = options.skip_rows or frozenset()
    if ods_sheets is None:
        if is_archive:
            validate_formula_results(file, sheet.name, skip_rows)
        return sheet, values, sheet.merged_cell_ranges, notes
    for row, column in ods_sheets[sheet.name].uncalculated_cells:
        if row + 1 not in skip_rows:
            raise make_formula_error(xl_rowcol_to_cell(row, column))
    return sheet, values, ods_sheets[sheet.name].merged_ranges, notes


def _read_sheet(path: Path, options: ReadOptions) -> _Sheet | None:
    """Return None for the sheet of a context without objects and attributes."""
    validate_not_empty(file_size := path.stat().st_size)
    problem = f"This is not an {path.suffix.lower()} workbook, or it is damaged or has a password"
    remedy = "Open it in a spreadsheet program, and save it as .xlsx or CSV."
    errors = (*ZIP_ERRORS, calamine.CalamineError, OverflowError, LookupError, SyntaxError)
    with path.open("rb") as file, wrap_parser_errors(problem, remedy, *errors):
        sheet, values, merged_ranges, notes = _load_sheet(file, file_size, options)
    is_verbatim = sheet.name == _VERBATIM_SHEET
    if not values or sheet.start is None:
        if is_verbatim:
            return None
        raise InputError(t"The sheet {sheet.name!r} is empty; another may not be. {_SELECT_SHEET}")
    top, left = sheet.start
    _fill_merged_cells(values, merged_ranges, top, left)
    texts = {cell for row in values for cell in row if type(cell) is str}
    has_text_numbers = any(map(_SEPARATED_DIGITS.search, texts))
    format_cell = partial(_format_cell, decimal_mark=options.decimal, pad=has_text_numbers)

    def iter_rows() -> Iterator[Row]:
        if is_verbatim and top:
            yield Row(1, [""])
        for line, row in enumerate(values, top + 1):
            cells = [cell if type(cell) is str else format_cell(cell) for cell in row]
            yield Row(line, ["", *cells] if left else cells)

    return _Sheet(RowSource(iter_rows, "Row", is_verbatim, options), notes, has_text_numbers)


def _select_sheet(
    workbook: calamine.CalamineWorkbook, sheet_name: str | None, load_merged_cells: bool
) -> tuple[calamine.CalamineSheet, list[str]]:
    """Return the sheet to read, and notes on the selection."""
    if sheet_name is not None:
        if str(sheet_name) not in workbook.sheet_names:
            raise make_unknown_name_error("sheet", sheet_name, workbook.sheet_names)
        return workbook.get_sheet_by_name(str(sheet_name), load_merged_cells=load_merged_cells), []
    sheets = [
        workbook.get_sheet_by_name(metadata.name, load_merged_cells=load_merged_cells)
        for metadata in workbook.sheets_metadata
        if metadata.typ == calamine.SheetTypeEnum.WorkSheet
        and metadata.visible == calamine.SheetVisibleEnum.Visible
    ]
    if not sheets:
        raise InputError(t"The workbook has no visible worksheet. {_SELECT_SHEET}")
    sheets = [sheet for sheet in sheets if sheet.height] or sheets[:1]
    first, *others = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1] or sheets
    names = format_names([sheet.name for sheet in sheets])
    # A narrow first sheet before a larger one may only describe the data.
    if first.width <= 3 and any(s.width > first.width and s.height > first.height for s in others):
        raise InputError(
            t"It is not clear which of the sheets {names} holds the table. {_SELECT_SHEET}"
        )
    note = t"Read the sheet {first.name!r}, of {names}; the {Option('sheet')} option selects one."
    return first, [Message(note)] if len(sheets) > 1 else []


def _fill_merged_cells(
    values: Sequence[list[Any]], ranges: Iterable[CellRange], top: int, left: int
) -> None:
    """Copy each merged value to its whole range. `values` starts in the cell (`top`, `left`)."""
    height, width = len(values), len(values[0])
    n_remaining = height * width
    for (first_row, first_column), (last_row, last_column) in ranges:
        row, start = first_row - top, first_column - left
        if not (0 <= row < height and 0 <= start < width):
            continue
        stop = min(last_column - left + 1, width)
        if stop - start > 1 and values[row].count("") == width - 1:
            continue  # a title or a note that is centred across the table
        for cells in values[row : max(row, last_row - top + 1)]:
            cells[start:stop] = [values[row][start]] * (stop - start)
            n_remaining -= max(1, stop - start)
        if n_remaining < 0:
            raise InputError("The sheet has merged cells that overlap. Unmerge them.")


def _format_cell(cell: object, decimal_mark: str | None, pad: bool) -> str:
    """Return a cell as the text that a CSV file would contain."""
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # Beside numbers that are stored as text, the number 1.234 must not be parsed as 1234.
        text = f"{text}0" if pad and _AMBIGUOUS_DECIMAL.fullmatch(text) else text
        return text.replace(".", decimal_mark or ".")
    if isinstance(cell, bool):
        return str(cell).upper()
    return str(getattr(cell, "value", cell))  # an error, such as #DIV/0!, has a value


def write_context(context: Context, path: Path) -> None:
    """Write a cross table whose first header cell is empty."""
    validate_sheet_size(context.shape[0] + 1, context.shape[1] + 1)
    rows = (
        [name, *row]
        for names, degrees in iter_dense_chunks(context, is_flagged=True)
        for name, row in zip(names, convert_to_cells(degrees).tolist(), strict=True)
    )
    sheet_name = _VERBATIM_SHEET if needs_verbatim_names(context) else "context"
    _write_rows(chain([["", *context.attributes]], rows), path, sheet_name)


def write_frames(frames: Iterable[pd.DataFrame], path: Path) -> None:
    """Write the concatenation of `frames` to one sheet."""

    def iter_rows() -> Iterator[Sequence[object]]:
        n_rows = 1
        for index, frame in enumerate(frames):
            validate_sheet_size(n_rows := n_rows + len(frame), frame.shape[1])
            if index == 0:
                yield list(map(str, frame.columns))
            yield from frame.astype(object).to_numpy(na_value=None).tolist()

    _write_rows(iter_rows(), path, "table")


def validate_sheet_size(n_rows: int, n_columns: int) -> None:
    """Raise `LimitError` if a table of this shape does not fit in a sheet."""
    if n_rows > MAX_ROWS or n_columns > MAX_COLUMNS:
        raise LimitError(
            f"A sheet holds at most {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns, and this table "
            "is larger. Write .parquet or .csv."
        )


def count_utf16_units(text: str) -> int:
    """Return the length of `text` in Excel, where an emoji counts as 2."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def truncate_utf16(text: str, max_units: int) -> str:
    """Return the longest prefix of `text` with at most `max_units` UTF-16 code units."""
    return text[:max_units].encode("utf-16-le")[: 2 * max_units].decode("utf-16-le", "ignore")


def _write_rows(rows: Iterable[Sequence[object]], path: Path, sheet_name: str) -> None:
    book = Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    sheet = book.add_worksheet(sheet_name)
    sheet.freeze_panes(1, 0)
    header_style = book.add_format({"bold": True})
    styles = {kind: book.add_format({"num_format": code}) for kind, code in _NUMBER_FORMATS.items()}
    widths: dict[int, int] = {}
    try:
        for row, values in enumerate(rows):
            for column, value in enumerate(values):
                if value is None:
                    continue
                cell = _convert_value(value)
                style = styles.get(type(cell)) if row else header_style
                if status := _write_cell(sheet, row, column, cell, style):
                    raise LimitError(
                        f"The cell in row {row + 1:,}, column {column + 1:,} does not fit in a "
                        f"sheet (XlsxWriter status {status}). Write .parquet, .json or .csv."
                    )
                if row < _AUTOFIT_ROWS:
                    widths[column] = max(widths.get(column, 6), len(str(cell)))
        for column, width in widths.items():
            sheet.set_column(column, column, min(width + 2, 60))
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError that it wraps
    finally:
        sheet.row_data_fh.close()


def _convert_value(value: object) -> object:
    """Return the value as a type that Excel has, or as text if that would lose information."""
    if isinstance(value, int | float):
        return value if abs(value) < 1e15 else str(value)  # NaN and infinity become text too
    if isinstance(value, Decimal):
        is_exact = value.is_finite() and Decimal(f"{float(value):.15g}") == value
        return float(value) if is_exact and abs(value) < 10**15 else str(value)
    if not isinstance(value, datetime.date | datetime.time) or getattr(value, "tzinfo", None):
        return str(value)
    if isinstance(value, datetime.time):
        return value
    if (value.year, value.month) < _MIN_YEAR_MONTH or value.year > datetime.MAXYEAR:
        return str(value).removesuffix(" 00:00:00")
    if not isinstance(value, datetime.datetime):
        return value
    has_time = value.time() != datetime.time()
    return datetime.datetime.combine(value.date(), value.time()) if has_time else value.date()


def _write_cell(sheet: Worksheet, row: int, column: int, cell: object, style: Format | None) -> int:
    """Write one cell, and return XlsxWriter's status, which is 0 on success."""
    if isinstance(cell, bool):
        return sheet.write_boolean(row, column, cell)
    if isinstance(cell, int | float):
        return sheet.write_number(row, column, cell)
    if not isinstance(cell, str):
        return sheet.write_datetime(row, column, cell, style)
    if (length := count_utf16_units(cell)) > MAX_TEXT:
        raise LimitError(
            f"A cell holds at most {MAX_TEXT:,} characters (an emoji counts as 2), and row "
            f"{row + 1:,}, column {column + 1:,} needs {length:,}. Write .parquet, .json or .csv."
        )
    # `write_string` never creates a formula or a link, but it passes <r>...</r> on as markup.
    if cell.startswith("<r>") and cell.endswith("</r>"):
        return sheet.write_rich_string(row, column, cell[:1], cell[1:2], cell[2:])
    return sheet.write_string(row, column, cell, style)


FORMAT = FileFormat(
    (".xlsx",),
    read_only_suffixes=(".xlsm", ".xls", ".ods"),
    option_names=("sheet", "header", "skip_rows", "decimal", "missing_values"),
    read_raw_table=read_raw_table,
    read_baskets=read_baskets,
    write_context=write_context,
    write_frames=write_frames,
)
