"""Writing a result. The suffix selects the format, and the file is replaced atomically.

`write` needs no change for a new result type. Its table form is its `to_frame` method, its text
form is `str(result)`, and any other form is a `ResultWriter` in the module of that format.
"""

import sys
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any, Protocol, TypeIs, runtime_checkable

lazy import pandas as pd

from fuzzyfca._messages import Option
from fuzzyfca._utils.formatting import format_count
from fuzzyfca.core.context import Context
from fuzzyfca.core.frames import convert_to_pandas
from fuzzyfca.errors import InputError
from fuzzyfca.io.formats import csv
from fuzzyfca.io.formats.base import ResultWriter
from fuzzyfca.io.formats.registry import FORMAT_BY_SUFFIX, get_output_format
from fuzzyfca.io.paths import PathLike, resolve_path
from fuzzyfca.io.read_options import make_option_error
lazy from fuzzyfca._utils.atomic_write import is_stream, write_atomically
lazy from fuzzyfca.constraints.model import Constraints
lazy from fuzzyfca.io.persistence import lattice as lattice_file
lazy from fuzzyfca.io.persistence import lattice_dataset, lattice_export
lazy from fuzzyfca.io.tables.flattening import flatten_frame, format_frame_text
lazy from fuzzyfca.lattice.formatting import format_lattice
lazy from fuzzyfca.lattice.lattice import Lattice
lazy from fuzzyfca.lattice.stream import ConceptStream
lazy from fuzzyfca.plotting.export import write_picture
lazy from fuzzyfca.rules.default_rules import mine_default_rules


@runtime_checkable
class TabularResult(Protocol):
    """A result that has a table form."""

    def to_frame(self) -> pd.DataFrame: ...


def _collect_output_suffixes() -> dict[str, list[str]]:
    formats = FORMAT_BY_SUFFIX.items()
    suffixes = {
        "table": [suffix for suffix, entry in formats if entry.write_frames] + [".txt"],
        "context": [suffix for suffix, entry in formats if entry.write_context] + [".txt"],
        "chart": [".svg", ".png", ".pdf", ".html"],
        "diagram": [".html", ".svg", ".png", ".pdf", ".tex", ".tikz", ".dot", ".gv"],
    }
    for suffix, entry in formats:
        for writer in entry.result_writers:
            suffixes.setdefault(writer.kind, []).append(suffix)
    return suffixes


SUFFIXES = _collect_output_suffixes()
"""The suffixes that can be written, by kind of result."""


def write(result: object, path: PathLike, *, keep_context: bool = False, **options: Any) -> None:
    """Write a result atomically, in the format that the suffix selects.

    - A context: .csv, .tsv, .xlsx, .parquet, .json; if it is crisp, also .cxt, .cex and .dat.
    - A lattice, or the stream of `iter_concepts`: .parquet, which `read_lattice` opens again,
      or .csv, .tsv, .xlsx and .json.
    - Constraints and suggestions: .toml.
    - A hierarchy or constraints, as OWL or SKOS: .ttl, .owl, .rdf, .jsonld.
    - A hierarchy or a lattice, as a graph: .graphml. A hierarchy's class names: .toml.
    - Rules, repairs, DataFrames and other tables: .csv, .tsv, .xlsx, .parquet, .json.
    - Whatever `plot` accepts: .svg, .png, .pdf, .tex, .tikz, .dot, .gv, .html.
    - Anything: .txt, as text.

    Parameters
    ----------
    result : object
        The result to write.
    path : str or path-like
        The output file. A FIFO or a device, such as /dev/stdout, is written to and not replaced.
        Without a suffix it receives CSV, or TOML for constraints and suggestions.
    keep_context : bool, default=False
        For a lattice saved as .parquet: also store the attributes below `min_support`, which
        stability needs.
    **options : dict
        For a picture: the options of `plot`. For an ontology: `vocabulary` ("owl", the default, or
        "skos"), `base_iri`, and `include_objects` (default False), which GraphML also takes.

    Raises
    ------
    InputError
        If the format cannot hold the result, or an option does not apply to it.
    FileError
        If the file cannot be written. An existing file is then unchanged.
    """
    if isinstance(result, str | Path):
        raise InputError("write takes the result first and the path second. Swap them.")
    result = convert_to_pandas(result)
    suffix = resolve_path(path).suffix.lower()
    concepts = result if suffix == ".parquet" and _has_concepts(result) else None
    if keep_context and concepts is None:
        raise InputError(
            t"{Option('keep_context', True)} applies only to a lattice saved as .parquet. Omit it."
        )
    _validate_write_options(result, suffix, options)
    if (
        concepts is not None
        and isinstance(concepts, ConceptStream)
        and concepts.executor is not None
    ):
        lattice_dataset.write_dataset(concepts, path, keep_context=keep_context)
        return
    if not suffix and is_stream(path):
        suffix = ".toml" if _find_result_writer(result, ".toml") else ".csv"
    with write_atomically(path) as temporary_path:
        # The temporary path has the name of a link's target, whose suffix may differ.
        has_suffix = temporary_path.suffix.lower() == suffix
        file = temporary_path if has_suffix else temporary_path.with_suffix(suffix)
        try:
            if concepts is not None:
                lattice_file.write_lattice(concepts, file, keep_context=keep_context)
            else:
                _write_result(result, file, suffix, options)
        except UnicodeEncodeError as error:
            raise InputError(f"A name is not valid Unicode ({error}). Rename it.") from None
        file.replace(temporary_path)


def _validate_write_options(result: object, suffix: str, options: Collection[str]) -> None:
    """Reject an option that the writer lacks. A picture validates its own options."""
    if not options or suffix in SUFFIXES["diagram"]:
        return
    writer = _find_result_writer(result, suffix)
    accepted = getattr(writer and writer.write, "__kwdefaults__", None) or ()
    for name in options:
        if name not in accepted:
            raise make_option_error(name, suffix)


def _write_result(result: object, file: Path, suffix: str, options: dict[str, Any]) -> None:
    if writer := _find_result_writer(result, suffix):
        writer.write(result, file, **options)
    elif suffix in SUFFIXES["diagram"]:
        if suffix == ".html" and isinstance(result, Lattice) and options.get("rules") is None:
            options = options | {"rules": mine_default_rules(result)}
        write_picture(result, file, **options)
    elif isinstance(result, Context):
        _write_context(result, file, suffix)
    elif suffix == ".txt":
        file.write_bytes(f"{_format_text(result).rstrip()}\n".encode())
    elif _has_concepts(result):
        if (write_frames := get_output_format(suffix).write_frames) is None:
            raise _make_suffix_error(result, suffix, "concepts", "table", "diagram")
        lattice_export.export_lattice(result, file, write_frames)
    else:
        _write_table(result, file, suffix)


def _find_result_writer(result: object, suffix: str) -> ResultWriter | None:
    writers = get_output_format(suffix).result_writers
    return next((writer for writer in writers if writer.accepts(result)), None)


def _write_context(context: Context, file: Path, suffix: str) -> None:
    # `str(context)` is truncated, so .txt receives the whole table, separated by tabs.
    file_format = csv.FORMAT if suffix == ".txt" else get_output_format(suffix)
    if file_format.write_context is None:
        raise _make_suffix_error(context, suffix, "a context", "context", "chart")
    if file_format.is_crisp_only and not context.is_crisp:
        raise InputError(
            t"A {suffix} file holds only crosses, so this graded context would lose its degrees. "
            t"Write .csv, .xlsx or .parquet, or apply a threshold first, as in "
            t"{Option('Context(context.to_frame() >= 0.5)')}."
        )
    file_format.write_context(context, file)
    if file_format.is_crisp_only and context.n_unknown:
        warnings.warn(
            f"A {suffix} file cannot mark a cell as unknown, so it has no cross for "
            f"{format_count(context.n_unknown, 'unknown cell')}. To keep them, write .csv, .xlsx "
            "or .parquet.",
            stacklevel=4,
        )


def _write_table(result: object, file: Path, suffix: str) -> None:
    description = f"this {type(result).__name__}"
    if isinstance(result, Constraints):
        raise _make_suffix_error(result, suffix, "constraints", "diagram")
    if not (_is_frame(result) or isinstance(result, TabularResult)):
        raise InputError(
            f"Cannot write {description} as a table. Write it as .txt or, if it can be plotted, "
            "as a picture. Save a fitted model with save_model."
        )
    file_format = get_output_format(suffix)
    if file_format.write_frames is None:
        raise _make_suffix_error(result, suffix, description, "table")
    frame = result if _is_frame(result) else result.to_frame()
    flat_frame = flatten_frame(frame, keep_nesting=file_format.supports_nesting)
    file_format.write_frames([flat_frame], file)


def _format_text(result: object) -> str:
    if _is_frame(result):
        return format_frame_text(result)
    if isinstance(result, ConceptStream):
        raise InputError("A stream of concepts cannot be listed as .txt. Write .csv or .parquet.")
    # `str(lattice)` shows only the first concepts.
    return format_lattice(result) if isinstance(result, Lattice) else str(result)


def _has_concepts(result: object) -> TypeIs[Lattice | ConceptStream]:
    # The first two checks avoid importing the search for the most common results.
    if isinstance(result, Context) or _is_frame(result):
        return False
    return isinstance(result, Lattice | ConceptStream)


def _is_frame(result: object) -> TypeIs[pd.DataFrame]:
    return "pandas" in sys.modules and isinstance(result, pd.DataFrame)


def _make_suffix_error(result: object, suffix: str, description: str, *kinds: str) -> InputError:
    choices = [each for each in FORMAT_BY_SUFFIX if _find_result_writer(result, each)]
    choices += [each for kind in kinds for each in SUFFIXES[kind]]
    return InputError(
        f"Cannot write {description} to a file with the suffix {suffix!r}. "
        f"Choose from {', '.join(choices)}."
    )
