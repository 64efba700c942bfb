"""`fuzzyfca suggest`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import fuzzyfca as ff
from fuzzyfca._utils.formatting import format_count
from fuzzyfca.cli.options import (
    OUTPUT,
    ConstraintOptions,
    ConstraintsInput,
    InputOptions,
    Table,
    mark_output,
)
from fuzzyfca.cli.output import print_stderr, print_text, save_result


def run_suggest_command(
    table: Table,
    /,
    *,
    output: Annotated[Path | None, OUTPUT, mark_output("constraints", "table")] = None,
    constraints: ConstraintsInput = None,
    min_confidence: str = "95%",
    max_chance: float | None = None,
    max_suggestions: int | None = 500,
    scores: Annotated[bool | None, Parameter(negative="--no-scores")] = None,
    input_options: InputOptions = InputOptions(),
) -> None:
    """Suggest constraints that hold, or nearly hold, as a TOML file to edit.

    A comment gives each one's evidence and counterexamples. `-o FILE.csv` or .xlsx writes
    a table instead. Nothing that follows from `--constraints` is suggested.

    Example: `fuzzyfca suggest animals.csv -o suggested.toml`

    Parameters
    ----------
    output
        Write to this file instead of printing (.toml, .csv, .xlsx, ...).
    min_confidence
        Minimum fraction of an attribute's degrees that satisfies a constraint: 0.95 or 95%.
    max_chance
        Maximum p-value of a constraint. The default decreases with the size of the table.
    max_suggestions
        List only this many, those with the lowest p-values; `none` lists all.
    scores
        Read the degrees as model scores, of which only the confident ones count. By default, the
        distribution of the degrees decides.
    """
    context, implied = input_options.load_context(table)
    arguments = ConstraintOptions(constraints=constraints).to_arguments(context, implied)
    suggestions = ff.suggest_constraints(
        context,
        constraints=arguments["constraints"],
        min_confidence=min_confidence,
        max_chance=max_chance,
        max_suggestions=max_suggestions,
        scores=scores,
    )
    summary = f"{format_count(len(suggestions), 'suggestion')}."
    if suggestions.n_omitted:
        summary += f" Raise --max-suggestions for {suggestions.n_omitted:,} weaker ones."
    elif not suggestions:
        summary += " To find more, lower --min-confidence or raise --max-chance."
    print_stderr(summary)
    if output is None:
        print_text(suggestions.to_toml())
    else:
        save_result(suggestions, output)
