"""`fuzzyfca convert`: from one file format to another."""

from pathlib import Path
from typing import Annotated

import fuzzyfca as ff
from fuzzyfca.cli.options import OUTPUT, InputOptions, mark_output
from fuzzyfca.cli.output import save_result
from fuzzyfca.errors import InputError
lazy from fuzzyfca.core.degrees import DEGREE_SCALE, validate_degree
lazy from fuzzyfca.io.reading import is_lattice_file


def run_convert_command(
    source: Path,
    /,
    output: Annotated[Path, OUTPUT, mark_output("context", "diagram")],
    *,
    alpha: float | None = None,
    append_attributes: Path | None = None,
    append_objects: Path | None = None,
    complement: bool = False,
    transpose: bool = False,
    input_options: InputOptions = InputOptions(),
) -> None:
    """Write a context, or a saved lattice, in another format.

    A format that holds only crosses (.cxt, .cex, .dat) refuses degrees, unless `--alpha` says
    where to cut them.

    Example: `fuzzyfca convert animals.csv animals.cxt --alpha 0.5`

    Parameters
    ----------
    source
        A context (.csv, .tsv, .xlsx, .parquet, .cxt, .cex, .dat), or a lattice saved as .parquet.
    output
        The file to write, in the format of its suffix.
    alpha
        The minimum degree that counts as having an attribute. Without it, the degrees are kept.
    append_attributes
        A table of the same objects to put beside the source.
    append_objects
        A table with the same attributes to put below the source.
    complement
        Replace each degree d by 1 − d, after appending and cutting.
    transpose
        Exchange objects and attributes, as the last step.
    """
    if is_lattice_file(source):
        has_operation = append_attributes or append_objects or complement or transpose
        if has_operation or alpha is not None or input_options != InputOptions():
            raise InputError(
                f"{source} is a saved lattice, which takes no options. Leave them out."
            )
        save_result(ff.read_lattice(source), output)
        return
    if append_objects is not None and input_options.scale is not None:
        raise InputError(
            "--scale would fit different scales to the two tables of --append-objects. Join the "
            "files first, and scale the result."
        )
    context, _ = input_options.load_context(source)
    if append_attributes is not None:
        other, _ = input_options.load_context(append_attributes)
        context = ff.concatenate_contexts([context, other], "attributes")
    if append_objects is not None:
        other, _ = input_options.load_context(append_objects)
        context = ff.concatenate_contexts([context, other], "objects")
    if alpha is not None:
        context = _apply_alpha_cut(context, alpha)
    if complement:
        context = ff.complement_context(context)
    save_result(ff.transpose_context(context) if transpose else context, output)


def _apply_alpha_cut(context: ff.Context, alpha: float) -> ff.Context:
    threshold = validate_degree(alpha, "--alpha")
    if not threshold:
        raise InputError("--alpha must be above 0, or every cell would be a cross.")
    return context._replace_stored_degrees(
        (context._stored_degrees >= threshold).astype("int32") * DEGREE_SCALE
    )
