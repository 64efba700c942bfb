"""`fuzzyfca repair`."""

from pathlib import Path
from typing import Annotated

import fuzzyfca as ff
from fuzzyfca.cli.options import (
    OUTPUT,
    ChartFile,
    ConstraintOptions,
    ContextFile,
    InputOptions,
    MethodOptions,
    Table,
    TableFile,
    mark_output,
)
from fuzzyfca.cli.output import output_frame, print_stderr, save_result

_MAX_IMPACT_CONCEPTS = 200_000


def run_repair_command(
    table: Table,
    /,
    *,
    output: Annotated[ContextFile, OUTPUT] = None,
    changes: TableFile = None,
    check: bool = False,
    plot: ChartFile = None,
    plot_impact: ChartFile = None,
    plot_constraints: Annotated[Path | None, mark_output("diagram")] = None,
    input_options: InputOptions = InputOptions(),
    method_options: MethodOptions = MethodOptions(),
    constraint_options: ConstraintOptions = ConstraintOptions(),
) -> int:
    """Make a table agree with its constraints: list each change, and its effect on the concepts.

    Example: `fuzzyfca repair animals.csv --constraints animals.toml -o repaired.csv`

    Parameters
    ----------
    output
        Write the repaired table to this file.
    changes
        Write the list of changes to this file instead of printing it.
    check
        Exit with 1 if any row breaks a constraint, and skip the effect on the concepts.
    plot
        Draw the table with its repaired cells marked (.svg, .png, .pdf).
    plot_impact
        Draw the number of concepts, before and after, against alpha (.svg, .png, .pdf).
    plot_constraints
        Draw the graph of the constraints (.svg, .png, .pdf, .tex, .dot).
    """
    method = method_options.build_method()
    context, implied = input_options.load_context(table)
    arguments = constraint_options.to_arguments(context, implied)
    if arguments["constraints"] is None:
        raise ff.InputError("--constraints FILE is required. `fuzzyfca suggest` drafts one.")
    repaired = ff.repair(context, **arguments)
    has_changes = len(repaired) > 0
    if has_changes or changes is not None:
        output_frame(repaired.changes, changes)
    print_stderr(repaired.summary())
    outputs = (repaired.context, output), (repaired, plot), (repaired.constraints, plot_constraints)
    for result, path in outputs:
        if path is not None:
            save_result(result, path)
    if plot_impact is not None:
        save_result(ff.constraint_impact(context, method=method, **arguments), plot_impact)
    if has_changes and not check:
        try:
            print_stderr(f"\n{ff.Impact(repaired, method, max_concepts=_MAX_IMPACT_CONCEPTS)}")
        except ff.LimitError:
            print_stderr(f"\n{repaired.by_constraint().to_string(index=False)}")
            print_stderr("The lattice is too large to compare. Use fuzzyfca.constraint_impact.")
    return int(check and (has_changes or repaired._count_uncovered_objects() > 0))
