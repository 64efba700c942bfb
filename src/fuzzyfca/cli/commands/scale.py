"""`fuzzyfca scale`: from measurements and categories to a context."""

from typing import Annotated, Literal

from fuzzyfca._utils.atomic_write import is_stream
from fuzzyfca._utils.formatting import format_count
from fuzzyfca.cli.file_options import FileOptions
from fuzzyfca.cli.implied_file import check_unedited, save_implied
from fuzzyfca.cli.options import (
    AUTO,
    OUTPUT,
    ChartFile,
    ConstraintsFile,
    ContextFile,
    Ignore,
    InputOptions,
    Measurements,
    Objects,
    Scale,
    Text,
)
from fuzzyfca.cli.output import (
    output_frame,
    print_stderr,
    save_result,
    validate_distinct_paths,
    validate_output_path,
)
lazy from fuzzyfca.scaling.api import fit_and_scale
lazy from fuzzyfca.scaling.scaler import wrap_scales
lazy from fuzzyfca.scaling.transform import derive_constraints


def run_scale_command(
    table: Measurements,
    /,
    *,
    scale: Scale = AUTO,
    output: Annotated[ContextFile, OUTPUT] = None,
    implied: ConstraintsFile = None,
    plot: ChartFile = None,
    objects: Objects = None,
    missing: Literal["unknown", "absent"] = "unknown",
    ignore: Ignore = None,
    text: Text = None,
    file_options: FileOptions = FileOptions(),
) -> None:
    """Turn a table of measurements and categories into a context and its constraints.

    Categories become one attribute each, and numbers the fuzzy terms low, medium and high.

    Example: `fuzzyfca scale iris.csv -o context.csv --plot terms.svg`

    Parameters
    ----------
    output
        Write the context to this file instead of printing it.
    implied
        Where to write the constraints that the scales imply. With `-o context.csv`, the default
        is context.implied.toml, which is replaced only if fuzzyfca wrote it and it is unedited.
    plot
        Draw each column's scale over its values (.svg, .png, .pdf).
    missing
        Whether a missing value makes its column's attributes `unknown` or `absent` (0).
    """
    default_path = None
    if implied is None and output is not None and not is_stream(output):
        implied = default_path = output.parent / f"{output.stem}.implied.toml"
        validate_distinct_paths(implied=implied, table=table, scale=scale)
        validate_output_path(implied)
    options = InputOptions(
        objects=objects, ignore=ignore, scale=scale, text=text, **file_options.get_file_fields()
    )
    scales = options.load_scales()
    frame = options.load_table(table)
    context, fitted = fit_and_scale(frame, scales, options.name_column, missing)
    for note in context.notes:
        print_stderr(note)
    constraints = derive_constraints(fitted.values())
    if default_path is not None:
        check_unedited(default_path, constraints)
    n_objects, n_attributes = context.shape
    print_stderr(
        f"{format_count(len(fitted), 'column')} became {format_count(n_attributes, 'attribute')} "
        f"of {format_count(n_objects, 'object')}, "
        f"with {format_count(len(constraints), 'constraint')}."
    )
    if plot is not None:
        save_result(wrap_scales(fitted), plot, table=frame)
    if output is None:
        output_frame(context._to_cell_frame().reset_index(names="", allow_duplicates=True), None)
    else:
        save_result(context, output)
    if implied is not None:
        save_implied(constraints, implied)
