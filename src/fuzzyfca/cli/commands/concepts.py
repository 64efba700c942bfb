"""`fuzzyfca concepts`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

import fuzzyfca as ff
from fuzzyfca._utils.validation import validate_count
from fuzzyfca.cli.options import (
    OUTPUT,
    ConstraintOptions,
    InputOptions,
    MethodOptions,
    MinSupport,
    SearchOptionGroup,
    Table,
    mark_output,
)
from fuzzyfca.cli.output import print_lines, print_stderr, save_result
from fuzzyfca.errors import InputError
from fuzzyfca.lattice.measures import MEASURES
lazy from fuzzyfca.io.reading import is_lattice_file
lazy from fuzzyfca.io.writing import SUFFIXES
lazy from fuzzyfca.lattice import formatting

DEFAULT_TERMINAL_LIMIT = 50


@Parameter(name="*", group=Group("Diagram and explorer", sort_key=5))
@dataclass(frozen=True, kw_only=True)
class DiagramOptions:
    labels: Literal["reduced", "full", "counts"] | None = None
    """Each name once (the default), every name at every concept, or counts."""
    top: int | None = None
    """Draw only this number of the most supported concepts. The default is all of up to 300, else
    about 60."""
    max_names: int | None = None
    """The maximum number of names in one label."""

    def to_arguments(self, output: Path | None) -> dict[str, Any]:
        """Return the options that were set, for a picture at `output`."""
        arguments = {name: value for name, value in vars(self).items() if value is not None}
        for name, value in arguments.items():
            flag = f"--{name.replace('_', '-')}"
            if output is None or output.suffix.lower() not in SUFFIXES["diagram"]:
                raise InputError(
                    f"{flag} applies to a picture, such as -o lattice.svg or -o lattice.html. "
                    "To shorten a list, use --limit."
                )
            if name != "labels":
                validate_count(name, value)
        return arguments


def run_concepts_command(
    table: Table,
    /,
    *,
    output: Annotated[Path | None, OUTPUT, mark_output("diagram", "table", "graph")] = None,
    min_support: MinSupport = "0",
    keep_context: bool = False,
    sort_by: Annotated[str, Parameter(choices=tuple(MEASURES))] = "support",
    limit: int | None = None,
    input_options: InputOptions = InputOptions(),
    method_options: MethodOptions = MethodOptions(),
    constraint_options: ConstraintOptions = ConstraintOptions(),
    search_options: SearchOptionGroup = SearchOptionGroup(),
    diagram_options: DiagramOptions = DiagramOptions(),
) -> None:
    """Find the concepts of a table, and print, draw or save them.

    Write .html for the explorer; .svg, .png, .pdf, .tex or .dot for a diagram; .csv, .xlsx or
    .json for a table; .parquet to save the lattice, which streams and so may exceed memory. A
    saved lattice can be given in place of the table.

    Example: `fuzzyfca concepts animals.csv --constraints animals.toml -o animals.html`

    Parameters
    ----------
    output
        Write to this file instead of printing, in the format of its suffix.
    keep_context
        With -o NAME.parquet, also store the attributes below --min-support. Stability needs them.
    sort_by
        The measure that orders a printed or exported table.
    limit
        List only this number of concepts. In a terminal, the default is 50.
    """
    write_options = diagram_options.to_arguments(output) | {"keep_context": keep_context}
    if limit is not None:
        validate_count("limit", limit)
    is_streamed = output is not None and output.suffix.lower() == ".parquet"
    is_ranked = sort_by != "support" or limit is not None
    if keep_context and not is_streamed:
        raise InputError("--keep-context applies to a saved lattice. Add -o NAME.parquet.")
    if search_options.scheduler is not None and not is_streamed:
        raise InputError("--scheduler writes a Parquet data set. Add -o NAME.parquet.")
    if (
        output is not None
        and is_ranked
        and output.suffix.lower() not in (".csv", ".tsv", ".xlsx", ".json")
    ):
        raise InputError(
            "--sort-by and --limit arrange a table, so print it or write .csv, .xlsx or .json. "
            "For a smaller diagram use --top, and for a smaller lattice --top-k or --min-support."
        )
    if is_lattice_file(table):
        defaults = InputOptions(), MethodOptions(), ConstraintOptions(), SearchOptionGroup(), "0"
        if (
            input_options,
            method_options,
            constraint_options,
            search_options,
            min_support,
        ) != defaults:
            raise InputError(f"{table} is a finished lattice. To search again, give its table.")
        _output_concepts(ff.read_lattice(table), output, sort_by, limit, write_options)
        return
    method = method_options.build_method()
    context, implied = input_options.load_context(table)
    arguments: dict[str, Any] = constraint_options.to_arguments(context, implied) | {
        "min_support": min_support
    }
    with search_options.open_arguments() as search_arguments:
        if is_streamed:
            result: Any = ff.iter_concepts(context, method, **arguments, **search_arguments)
        else:
            result = ff.concept_lattice(context, method, **arguments, **search_arguments)
        constraint_options.report_repair(result._problem.repaired)
        _output_concepts(result, output, sort_by, limit, write_options)


def _output_concepts(
    result: Any, output: Path | None, sort_by: str, limit: int | None, write_options: dict[str, Any]
) -> None:
    if output is None:
        print_stderr(formatting.format_headline(result._problem, len(result)))
        line_limit = DEFAULT_TERMINAL_LIMIT if limit is None and sys.stdout.isatty() else limit
        print_lines(formatting.iter_lines(result, sort_by, line_limit))
        return
    is_ranked = sort_by != "support" or limit is not None
    content = result.to_frame(sort_by=sort_by, limit=limit).reset_index() if is_ranked else result
    save_result(content, output, **write_options)
    print_stderr(
        formatting.format_headline(
            result._problem, len(result) if isinstance(result, ff.Lattice) else result.count
        )
    )
