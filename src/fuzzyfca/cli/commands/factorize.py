"""`fuzzyfca factorize`: a few concepts that reproduce a table."""

import fuzzyfca as ff
from fuzzyfca.cli.options import ConstraintOptions, InputOptions, MethodOptions, Output, Table
from fuzzyfca.cli.output import print_lines, print_stderr, save_result


def run_factorize_command(
    table: Table,
    /,
    *,
    min_coverage: str = "100%",
    max_factors: int | None = None,
    output: Output = None,
    input_options: InputOptions = InputOptions(),
    method_options: MethodOptions = MethodOptions(),
    constraint_options: ConstraintOptions = ConstraintOptions(),
) -> None:
    """Find a short list of concepts that together cover the cells of a table.

    Example: `fuzzyfca factorize animals.csv --min-coverage 90%`

    Parameters
    ----------
    min_coverage
        Stop once this percentage of the nonzero cells is covered.
    max_factors
        Stop after this number of factors.
    """
    method = method_options.build_method()
    context, implied = input_options.load_context(table)
    factors = ff.factorize_context(
        context,
        method,
        min_coverage=min_coverage,
        max_factors=max_factors,
        **constraint_options.to_arguments(context, implied),
    )
    constraint_options.report_repair(factors._problem.repaired)
    print_stderr(factors.headline)
    if output is None:
        print_lines(factors.iter_lines())
    else:
        save_result(factors, output)
