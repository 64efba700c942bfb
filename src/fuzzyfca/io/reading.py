"""The public functions that read a file. The suffix selects the format."""

import warnings
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal, get_args

lazy import pandas as pd
lazy from sklearn.base import BaseEstimator

from fuzzyfca._messages import Message, Option
from fuzzyfca._utils.validation import exclude_columns, validate_choice
from fuzzyfca.core.context import Context
from fuzzyfca.core.input_validation import Missing
from fuzzyfca.errors import InputError
from fuzzyfca.io.formats import parquet, rdf
from fuzzyfca.io.formats.base import FileFormat
from fuzzyfca.io.formats.registry import FORMATS, get_input_format
from fuzzyfca.io.paths import PathLike, wrap_read_errors
from fuzzyfca.io.read_options import DecimalMark, Layout, ReadOptions, make_option_error
from fuzzyfca.io.sources import open_source
lazy from fuzzyfca.constraints.model import Constraints
lazy from fuzzyfca.io import layouts
lazy from fuzzyfca.io.formats.toml import load_constraints
lazy from fuzzyfca.io.ontology.matching import load_ontology
lazy from fuzzyfca.io.persistence import lattice as lattice_file
lazy from fuzzyfca.io.tables.cross_table import parse_cross_table
lazy from fuzzyfca.io.tables.dataframe import parse_frame, parse_model_frame
lazy from fuzzyfca.io.tables.pairs import ColumnRoles, parse_pairs
lazy from fuzzyfca.lattice.lattice import Lattice


def read(
    path: PathLike,
    *,
    layout: Layout = "table",
    objects: str | Literal[False] | None = None,
    attributes: str | None = None,
    degrees: str | None = None,
    missing: Missing = "error",
    ignore: Collection[str] | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    skip_rows: Iterable[int] | None = None,
    delimiter: str | None = None,
    decimal: DecimalMark | None = None,
    missing_values: Iterable[str | float] | None = None,
    encoding: str | None = None,
) -> Context:
    """Read a context from a file.

    A cell is a degree (0.5, 0,5 or 50%), a cross, 1 or 0, true or false, yes or no. For
    measurements and categories, use `read_table` and `scale`.

    Parameters
    ----------
    path : str or path-like
        A CSV, TSV, Markdown, xlsx, xls, ods, Parquet, ARFF, SPSS, Stata, Burmeister (.cxt),
        ConExp (.cex) or FIMI (.dat) file, which may be packed as .gz or .zip. "-" is CSV on
        standard input.
    layout : {"table", "pairs", "baskets"}, default="table"
        A cross table; rows of object, attribute and optional degree or quantity; or one basket per
        row, as a list of items or as the quantity of each item. The last two stay sparse.
    objects : str or False, optional
        The column of object names, or False if there is none. By default it is the first column,
        if its header is empty or one of its cells is not a degree.
    attributes : str, optional
        For pairs, the column of attribute names. For baskets, the column whose cells list items.
    degrees : str, optional
        For pairs, the column of degrees. If any column is selected by name, the others are ignored.
    missing : {"error", "absent", "unknown"}, default="error"
        Whether a missing degree is an error, 0 or unknown. The text `unknown` is always unknown.
        In a table of only crosses or ones, an empty cell is 0; under "unknown", it is unknown
        unless the table marks other cells as missing, as with `?`.
    ignore : collection of str, optional
        The attributes to leave out. In a cross table they may be columns of any content.
    sheet : str, optional
        The name of a workbook's sheet. By default, the first sheet that contains a table.
    header : bool, optional
        Whether the first row names the columns. By default it is inferred from the cells.
    skip_rows : iterable of int, optional
        The lines to leave out, counted from 1 as in error messages. An empty list keeps every
        row, even one that looks like a title, a second header or a total.
    delimiter : str, optional
        The character between the cells of a text file. By default it is detected.
    decimal : {".", ","}, optional
        The decimal mark. The other character then separates thousands.
    missing_values : iterable of str or float, optional
        Further cell values that mean "missing", such as -99.
    encoding : str, optional
        The encoding of a text file, such as "cp1252" or "utf-16". The default is UTF-8.

    Returns
    -------
    Context
        Its `notes` list what was inferred, such as the column of object names.

    Raises
    ------
    InputError
        If the content is invalid, or an option does not apply to the format.
    FileError
        If the file cannot be opened.
    """
    validate_choice("layout", layout, get_args(Layout))
    validate_choice("missing", missing, ("error", "absent", "unknown"))
    options = ReadOptions.from_arguments(
        sheet=sheet,
        header=header,
        skip_rows=skip_rows,
        delimiter=delimiter,
        decimal=decimal,
        missing_values=missing_values,
        encoding=encoding,
    )
    _validate_layout_options(layout, objects, attributes, degrees, missing)
    ignore = (
        [ignore] if isinstance(ignore, str) else list(map(str, () if ignore is None else ignore))
    )
    with open_source(path) as file:
        file_format = _get_table_format(file, options)
        if file_format.read_context and not (layout == "baskets" and file_format.read_baskets):
            _reject_options(file, layout=layout != "table", objects=objects)
            context = file_format.read_context(file, options)
        elif layout == "baskets":
            context = layouts.read_baskets(file, file_format, options, objects, attributes)
        elif layout == "pairs":
            table = layouts.read_raw_table(file, file_format, options)
            context = parse_pairs(table, ColumnRoles(objects or None, attributes, degrees), missing)
        else:
            with layouts.advise_baskets(file, file_format, options):
                table = layouts.read_raw_table(file, file_format, options)
                return parse_cross_table(table, objects, missing, ignore)
        if not ignore:
            return context
        selected = context.select(attributes=exclude_columns(context.attributes, ignore))
        selected.notes = context.notes
        return selected


def _validate_layout_options(
    layout: Layout, objects: object, attributes: str | None, degrees: str | None, missing: Missing
) -> None:
    pairs = Option("layout", "pairs")
    if layout == "pairs" and objects is False:
        raise InputError(t"With {pairs}, a column names the objects. Omit {Option('objects')}.")
    if (degrees is not None and layout != "pairs") or (
        attributes is not None and layout == "table"
    ):
        option = Option("attributes" if degrees is None else "degrees")
        raise InputError(t"{option} selects a column of a list of pairs. Pass {pairs}, or omit it.")
    if layout == "baskets" and missing == "unknown":
        raise InputError(
            t"An item that a basket does not list is absent. Omit {Option('missing', 'unknown')}."
        )


def read_table(
    path: PathLike,
    *,
    sheet: str | None = None,
    header: bool | None = None,
    skip_rows: Iterable[int] | None = None,
    delimiter: str | None = None,
    decimal: DecimalMark | None = None,
    missing_values: Iterable[str | float] | None = None,
    encoding: str | None = None,
    text: Collection[str] = (),
    model: BaseEstimator | None = None,
) -> pd.DataFrame:
    """Read a table of measurements and categories.

    Numeric columns become numbers, whatever their notation. Other columns stay text, and so do
    codes such as 007. Empty cells and `?` are missing. A warning reports each inference, such as
    dropping a row of totals.

    Parameters
    ----------
    path : str or path-like
        A file in any format that `read` supports.
    sheet : str, optional
        The name of a workbook's sheet. By default, the first sheet that contains a table.
    header : bool, optional
        Whether the first row names the columns. By default it is inferred from the cells.
    skip_rows : iterable of int, optional
        The lines to leave out, counted from 1 as in error messages. An empty list keeps every
        row, even one that looks like a title, a second header or a total.
    delimiter : str, optional
        The character between the cells of a text file. By default it is detected.
    decimal : {".", ","}, optional
        The decimal mark. The other character then separates thousands.
    missing_values : iterable of str or float, optional
        Further cell values that mean "missing", such as -99.
    encoding : str, optional
        The encoding of a text file, such as "cp1252" or "utf-16". The default is UTF-8.
    text : collection of str, default=()
        The columns to keep as text.
    model : estimator, optional
        For rows to predict: the fitted classifier, `Scaler` or `FuzzyCMeans`. It determines how
        each column is parsed, and no row is dropped as a row of totals.

    Returns
    -------
    pandas.DataFrame
        A first column without a header is the index.

    Raises
    ------
    InputError
        If the content is invalid, or an option does not apply to the format.
    FileError
        If the file cannot be opened.
    """
    text = [text] if isinstance(text, str) else text
    options = ReadOptions.from_arguments(
        sheet=sheet,
        header=header,
        skip_rows=skip_rows,
        delimiter=delimiter,
        decimal=decimal,
        missing_values=missing_values,
        encoding=encoding,
    )
    with open_source(path) as file:
        file_format = _get_table_format(file, options)
        if file_format.read_context or file_format.read_frame:
            _reject_options(file, text=bool(text))
        if file_format.read_context:
            return file_format.read_context(file, options).to_frame()
        if file_format.read_frame:
            return file_format.read_frame(file, options)
        if model is None:
            frame, notes = parse_frame(layouts.read_column_table(file, file_format, options), text)
        else:
            table = layouts.read_raw_table(file, file_format, options)
            frame, notes = parse_model_frame(table, text, model)
    for note in notes:
        warnings.warn(Message(t"{file.name}: {note}"), stacklevel=2)
    return frame


def read_constraints(
    path: PathLike, *, attributes: Context | Iterable[str] | None = None
) -> Constraints:
    """Read constraints from a TOML file, or from an OWL or SKOS ontology.

    In an ontology, subclasses and `skos:broader` are requirements, and disjoint classes are
    exclusions. Warnings list what was not used or matched. Nothing is ever fetched.

    Parameters
    ----------
    path : str or path-like
        A TOML file whose keys are the parameters of `Constraints`, or an ontology in Turtle
        (.ttl), RDF/XML (.owl, .rdf) or JSON-LD (.jsonld).
    attributes : Context or iterable of str, optional
        For an ontology: the attributes to match its classes with, by label or local name. The
        other classes are dropped, and the constraints that follow through them are kept. By
        default, each class is named by its label, or else by its local name.

    Returns
    -------
    Constraints
        The constraints that the file states.

    Raises
    ------
    InputError
        If the file is damaged, or the constraints are invalid or contradictory.
    FileError
        If the file cannot be opened.
    """
    if not isinstance(attributes, Context | Iterable | None) or isinstance(attributes, str):
        raise InputError(f"attributes must be a Context or a list of names; got {attributes!r}.")
    with wrap_read_errors(path) as file:
        if file.suffix.lower() not in rdf.FORMAT.suffixes:
            return load_constraints(file)
        names = attributes.attributes if isinstance(attributes, Context) else attributes
        constraints, notes = load_ontology(file, None if names is None else list(map(str, names)))
    for note in notes:
        warnings.warn(f"{file.name}: {note}", stacklevel=2)
    return constraints


def read_lattice(path: PathLike) -> Lattice:
    """Read a lattice that `write` saved as Parquet.

    Parameters
    ----------
    path : str or path-like
        The file, or the directory that a cluster wrote.

    Returns
    -------
    Lattice
        The saved concepts, with their method and context.

    Raises
    ------
    InputError
        If the file is not a saved lattice, or is damaged.
    FileError
        If the file cannot be opened.
    """
    with wrap_read_errors(path) as file:
        return lattice_file.read_lattice(file)


def is_lattice_file(path: PathLike) -> bool:
    """Whether `path` is for `read_lattice` rather than for `read`."""
    with wrap_read_errors(path) as file:
        is_parquet = file.suffix.lower() == ".parquet"
        return is_parquet and (file.is_dir() or parquet.has_lattice_metadata(file))


def _get_table_format(file: Path, options: ReadOptions) -> FileFormat:
    """Return the format of `file`, which must be readable and support the given `options`."""
    if file.is_dir():
        raise InputError("This is a directory. Pass the path of a file in it.")
    file_format = get_input_format(file.suffix)
    if not file_format.is_readable:
        readable = [
            suffix
            for entry in FORMATS
            if entry.read_raw_table or entry.read_context
            for suffix in entry.suffixes + entry.read_only_suffixes
        ]
        raise InputError(
            f"The suffix {file.suffix.lower()!r} names no format of tables. Save the file as one "
            f"of {', '.join(readable)}."
        )
    options.validate_supported(file_format.option_names, file.suffix)
    return file_format


def _reject_options(file: Path, **options: object) -> None:
    for name, value in options.items():
        if value:
            raise make_option_error(name, file.suffix)
