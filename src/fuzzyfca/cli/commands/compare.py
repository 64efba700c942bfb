"""`fuzzyfca compare`."""

from pathlib import Path

import fuzzyfca as ff
from fuzzyfca.cli.commands.hierarchy import ClassOptions
from fuzzyfca.cli.options import ConstraintOptions, InputOptions, MethodOptions, Output
from fuzzyfca.cli.output import print_lines, print_stderr, save_result


def run_compare_command(
    old: Path,
    new: Path,
    /,
    *,
    output: Output = None,
    input_options: InputOptions = InputOptions(),
    method_options: MethodOptions = MethodOptions(),
    constraint_options: ConstraintOptions = ConstraintOptions(),
    class_options: ClassOptions = ClassOptions(),
) -> None:
    """Compare the class hierarchies of two releases of a table.

    Lists the classes that were added, removed or moved, and the objects that changed class. The
    options apply to both tables. With `--scale`, both use the cut points of the earlier table.

    Example: `fuzzyfca compare tags-2025.csv tags-2026.csv --constraints tags.toml`

    Parameters
    ----------
    old
        The earlier table.
    new
        The later table.
    """
    old_context, old_implied, scales = input_options.load_scaled_context(old)
    new_context, new_implied, _ = input_options.load_scaled_context(new, scales)
    comparison = ff.compare_hierarchies(
        class_options.build_hierarchy(old_context, old_implied, method_options, constraint_options),
        class_options.build_hierarchy(new_context, new_implied, method_options, constraint_options),
    )
    print_stderr(comparison.summary())
    if output is None:
        print_lines(comparison._format_lines())
    else:
        save_result(comparison, output)
