"""`fuzzyfca subgroups`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import fuzzyfca as ff
from fuzzyfca.cli.options import OUTPUT, InputOptions, Jobs, MinSupport, mark_output
from fuzzyfca.cli.output import print_lines, print_notes, save_result
lazy from fuzzyfca._utils.validation import parse_fraction
lazy from fuzzyfca.io.formats.registry import get_input_format


def run_subgroups_command(
    table: Path,
    /,
    *,
    target: Annotated[str, Parameter(name=["--target", "--label"])],
    output: Annotated[Path | None, OUTPUT, mark_output("chart", "table")] = None,
    top_k: int = 10,
    max_conditions: int = 3,
    min_support: MinSupport = "0",
    significance: str = "0.05",
    max_overlap: str = "0.5",
    negation: Annotated[bool, Parameter(negative="--no-negation")] = True,
    direction: Literal["higher", "lower"] = "higher",
    sample_weight: str | None = None,
    context: bool = False,
    n_jobs: Jobs = None,
    random_state: int = 0,
    input_options: InputOptions = InputOptions(),
) -> None:
    """Find the groups of rows, described by a few conditions, in which a target deviates most.

    By default they are significant after the whole search, overlap little, and have no idle
    condition.

    Example: `fuzzyfca subgroups loans.csv --target default -o report.html`

    Parameters
    ----------
    table
        A table of numbers, categories and dates (.csv, .tsv, .xlsx, .parquet), or a context.
    target
        A column, one of its classes as "column: value", or a comparison: "column >= value".
    output
        Write a report (.html), a forest plot (.svg, .png, .pdf) or a table (.csv, .xlsx, ...)
        instead of printing.
    top_k
        The maximum number of subgroups for each class.
    max_conditions
        The maximum number of conditions in a description.
    significance
        The maximum probability of any result if the target is independent of the table, or `none`.
    max_overlap
        The maximum Jaccard index of two subgroups, or `none`.
    negation
        Include conditions such as `color != red`.
    direction
        Whether to search for a high or a low mean.
    sample_weight
        The column with the rows' sampling weights.
    context
        Read the table as degrees or crosses, cut at 0.5. Implied by `--scale`, by `--layout`
        and by the formats that hold only contexts.
    random_state
        Has no effect, since no step uses random numbers.
    """
    is_context = (
        context
        or input_options.scale is not None
        or input_options.layout != "table"
        or get_input_format(table.suffix).read_context is not None
    )
    result = ff.find_subgroups(
        input_options.load_context(table)[0] if is_context else input_options.load_table(table),
        target,
        top_k=top_k,
        max_conditions=max_conditions,
        min_support=min_support,
        significance=_parse_optional_fraction("significance", significance),
        max_overlap=_parse_optional_fraction("max_overlap", max_overlap),
        negation=negation,
        direction=direction,
        sample_weight=sample_weight,
        n_jobs=n_jobs,
        random_state=random_state,
        objects=input_options.name_column,
    )
    print_notes(result.notes)
    if output is None:
        print_lines(result._iter_lines())
    else:
        save_result(result, output)


def _parse_optional_fraction(name: str, text: str) -> float | None:
    return None if text.casefold() == "none" else parse_fraction(name, text)
