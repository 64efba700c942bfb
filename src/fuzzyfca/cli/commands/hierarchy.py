"""`fuzzyfca hierarchy`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

import fuzzyfca as ff
from fuzzyfca._utils.validation import validate_count
from fuzzyfca.cli.commands.concepts import DEFAULT_TERMINAL_LIMIT, DiagramOptions
from fuzzyfca.cli.options import (
    OUTPUT,
    ConstraintOptions,
    InputOptions,
    MethodOptions,
    MinSupport,
    Table,
    mark_output,
)
from fuzzyfca.cli.output import print_lines, print_stderr, save_result
from fuzzyfca.errors import InputError
lazy from fuzzyfca.lattice.hierarchy.formatting import format_summary, iter_tree_lines


@Parameter(name="*", group=Group("Classes", sort_key=4))
@dataclass(frozen=True, kw_only=True)
class ClassOptions:
    min_support: MinSupport = "0"
    names: Path | None = None
    """A TOML file of labels by class identifier. `-o names.toml` writes a template."""
    max_classes: int | None = 20_000
    """Fail above this number of classes."""

    def build_hierarchy(
        self,
        context: ff.Context,
        implied: ff.Constraints | None,
        method_options: MethodOptions,
        constraint_options: ConstraintOptions,
    ) -> ff.Hierarchy:
        method = method_options.build_method()
        names = None if self.names is None else ff.read_class_names(self.names)
        result = ff.build_hierarchy(
            context,
            method,
            min_support=self.min_support,
            names=names,
            max_classes=self.max_classes,
            **constraint_options.to_arguments(context, implied),
        )
        constraint_options.report_repair(result._problem.repaired)
        return result


@Parameter(name="*", group=Group("Ontology files", sort_key=6))
@dataclass(frozen=True, kw_only=True)
class OntologyOptions:
    vocabulary: Literal["owl", "skos"] | None = None
    """For .ttl, .owl, .rdf and .jsonld. The default is `owl`."""
    base_iri: str | None = None
    """The namespace of the classes, such as `https://example.org/animals#`."""
    include_objects: bool = False
    """Also write the objects, in these formats and in .graphml."""

    def to_arguments(self, output: Path | None) -> dict[str, Any]:
        """Return the options that were set, for a file at `output`."""
        arguments = {
            name: value for name, value in vars(self).items() if value not in (None, False)
        }
        if arguments and output is None:
            flag = next(iter(arguments)).replace("_", "-")
            raise InputError(f"--{flag} applies to an ontology file. Add -o classes.ttl.")
        return arguments


def run_hierarchy_command(
    table: Table,
    /,
    *,
    output: Annotated[
        Path | None, OUTPUT, mark_output("hierarchy", "graph", "diagram", "table")
    ] = None,
    limit: int | None = None,
    input_options: InputOptions = InputOptions(),
    method_options: MethodOptions = MethodOptions(),
    constraint_options: ConstraintOptions = ConstraintOptions(),
    class_options: ClassOptions = ClassOptions(),
    diagram_options: DiagramOptions = DiagramOptions(),
    ontology_options: OntologyOptions = OntologyOptions(),
) -> None:
    """Build the class hierarchy of a table, and print, draw or export it.

    Write .ttl, .owl or .jsonld for OWL or SKOS; .graphml for a graph editor; .html for the
    explorer; .svg, .png, .pdf, .tex or .dot for a diagram; .csv, .xlsx or .json for a table; .toml
    for a file of class names.

    Example: `fuzzyfca hierarchy animals.csv --constraints animals.toml -o animals.ttl`

    Parameters
    ----------
    output
        Write to this file instead of printing, in the format of its suffix.
    limit
        Print only this number of the most supported classes. In a terminal, the default is 50.
    """
    options = diagram_options.to_arguments(output) | ontology_options.to_arguments(output)
    if limit is not None:
        validate_count("limit", limit)
        if output is not None:
            raise InputError("--limit shortens the printed tree. For a file, use --min-support.")
    context, implied = input_options.load_context(table)
    result = class_options.build_hierarchy(context, implied, method_options, constraint_options)
    if output is not None:
        save_result(result, output, **options)
    print_stderr(format_summary(result))
    if output is None:
        default_limit = DEFAULT_TERMINAL_LIMIT if sys.stdout.isatty() else None
        print_lines(iter_tree_lines(result, limit or default_limit))
