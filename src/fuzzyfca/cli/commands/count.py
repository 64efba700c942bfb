"""`fuzzyfca count`."""

import fuzzyfca as ff
from fuzzyfca.cli.options import (
    ConstraintOptions,
    InputOptions,
    MethodOptions,
    MinSupport,
    SearchOptionGroup,
    Seed,
    Table,
)
from fuzzyfca.errors import InputError


def run_count_command(
    table: Table,
    /,
    *,
    min_support: MinSupport = "0",
    estimate: bool = False,
    random_state: Seed = 0,
    input_options: InputOptions = InputOptions(),
    method_options: MethodOptions = MethodOptions(),
    constraint_options: ConstraintOptions = ConstraintOptions(),
    search_options: SearchOptionGroup = SearchOptionGroup(),
) -> None:
    """Print the number of concepts, without storing them.

    Example: `fuzzyfca count mushroom.dat --min-support 5`

    Parameters
    ----------
    estimate
        Print an estimate with its range instead, in a fraction of a second.
    """
    if estimate and (search_options.top_k is not None or search_options.scheduler is not None):
        raise InputError("--estimate takes neither --top-k nor --scheduler. Leave them out.")
    method = method_options.build_method()
    context, implied = input_options.load_context(table)
    arguments = constraint_options.to_arguments(context, implied)
    if arguments["constraints"] is not None:
        method = method._resolve_grades(context._stored_degrees)  # from the unrepaired degrees
        repair = ff.repair(context, **arguments)
        constraint_options.report_repair(repair)
        context = repair.context
    if estimate:
        print(
            ff.estimate_concepts(
                context, method, min_support=min_support, random_state=random_state
            )
        )
        return
    with search_options.open_arguments() as search_arguments:
        print(ff.count_concepts(context, method, min_support=min_support, **search_arguments))
