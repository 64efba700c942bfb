"""`fuzzyfca constraints`: check a constraints file without any table."""

from itertools import islice
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import fuzzyfca as ff
from fuzzyfca._utils.formatting import format_count
from fuzzyfca._utils.validation import validate_count
from fuzzyfca.cli.options import OUTPUT, mark_output
from fuzzyfca.cli.output import print_lines, save_result
from fuzzyfca.errors import InputError


def run_constraints_command(
    file: Path,
    /,
    *,
    list_sets: Annotated[bool, Parameter(name="--list")] = False,
    max_sets: int = 100_000,
    output: Annotated[
        Path | None, OUTPUT, mark_output("constraints", "ontology", "diagram")
    ] = None,
) -> None:
    """Check constraints for contradictions and redundancy, and count the sets that they allow.

    Example: `fuzzyfca constraints animals.toml`

    Parameters
    ----------
    file
        A TOML, OWL or SKOS file.
    list_sets
        Print each allowed set of attributes instead of the report.
    max_sets
        Count or list at most this number of sets.
    output
        Also write the constraints to this file, in another format or as a diagram.
    """
    validate_count("max_sets", max_sets)
    model = ff.read_constraints(file)
    count = sum(1 for _ in islice(model.iter_normal_sets(max_sets=None), max_sets + 1))
    if not count:
        raise InputError(
            f"{file}: The constraints contradict each other: every choice of one member from each "
            "exactly_one and at_least_one group holds an excluded pair. Remove a group or an "
            "exclusion."
        )
    if list_sets:
        sets = model.iter_normal_sets(max_sets=max_sets)
        print_lines(", ".join(sorted(names)) or "(no attribute)" for names in sets)
    else:
        amount = format_count(min(count, max_sets), "normal set")
        redundant = model.find_redundant()
        print_lines(
            [
                f"{format_count(len(model), 'constraint')} on "
                f"{format_count(len(model.attributes), 'attribute')}, with no contradiction.",
                f"They allow {'at least ' if count > max_sets else ''}{amount}.",
                "Redundant, since the others imply them:" if redundant else "None is redundant.",
                *(f"  {statement}" for statement in redundant),
            ]
        )
    if output is not None:
        save_result(model, output)
