"""The options that several commands share, each defined once."""

import logging
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter
lazy import pandas as pd

import fuzzyfca as ff
from fuzzyfca._utils.validation import Limit, exclude_columns
from fuzzyfca.cli.file_options import READING_GROUP, FileOptions
from fuzzyfca.cli.output import print_stderr, validate_output_path
from fuzzyfca.constraints.strategies import DEFAULT_STRATEGY, Strategy
from fuzzyfca.errors import InputError
from fuzzyfca.io.read_options import Layout
lazy from fuzzyfca.encoding.methods import Method
lazy from fuzzyfca.scaling.api import fit_and_scale
lazy from fuzzyfca.scaling.scales.base import Scale as FittedScale
lazy from fuzzyfca.scaling.transform import derive_constraints
lazy from fuzzyfca.search.distributed import connect_client

type FittedScales = Mapping[str, FittedScale]

AUTO = Path("auto")


def mark_output(*kinds: str) -> Parameter:
    """Return the annotation that validates an output path before the command does any work."""

    def validate_path(_: type, path: Path | None) -> None:
        if path is not None:
            validate_output_path(path, *kinds)

    return Parameter(validator=validate_path)


OUTPUT = Parameter(name=["--output", "-o"])
Output = Annotated[
    Path | None,
    OUTPUT,
    mark_output("table"),
    Parameter(help="Write to this file instead of printing (.csv, .xlsx, .parquet, .json, ...)."),
]
TableFile = Annotated[Path | None, mark_output("table")]
ContextFile = Annotated[Path | None, mark_output("context")]
ConstraintsFile = Annotated[Path | None, mark_output("constraints")]
ChartFile = Annotated[Path | None, mark_output("chart")]

Table = Annotated[
    Path,
    Parameter(
        help="A table of degrees or crosses (.csv, .xlsx, .parquet, .cxt, .dat, ...; "
        "`-` is standard input) or, "
        "with `--scale`, of measurements and categories."
    ),
]
Measurements = Annotated[
    Path,
    Parameter(help="A table of measurements and categories (.csv, .xlsx, .parquet, ...)."),
]
Objects = Annotated[
    str | None, Parameter(help="The column with the objects' names, or `none` to number the rows.")
]
Ignore = Annotated[
    list[str] | None, Parameter(help="A column to leave out. Repeat it for several.")
]
Text = Annotated[
    list[str] | None,
    Parameter(
        help="A column to scale as categories, whatever it looks like. Repeat it for several."
    ),
]
Scale = Annotated[
    Path | None,
    Parameter(
        name=["--scale", "--scales"],
        help="How measurements and categories become degrees: `auto`, or a TOML file with the "
        'scales of some columns, such as `age = "bins"`.',
    ),
]
Alpha = Annotated[
    float | None, Parameter(help="The minimum degree that counts as having an attribute (0.5).")
]
ConstraintsInput = Annotated[
    Path | None,
    Parameter(help="A TOML, OWL or SKOS file: which attributes require or exclude each other."),
]
MinSupport = Annotated[
    str, Parameter(help="The minimum support: a number of objects (5) or a percentage (10%).")
]
MaxConcepts = Annotated[Limit, Parameter(show_choices=False)]
Jobs = Annotated[int | None, Parameter(help="Threads to use. The default is every core.")]
Seed = Annotated[int, Parameter(help="The seed of all random choices.")]


@Parameter(name="*", group=READING_GROUP)
@dataclass(frozen=True, kw_only=True)
class InputOptions(FileOptions):
    layout: Layout = "table"
    """`pairs` reads lines of object, attribute and optional degree, such as order lines. `baskets`
    reads one list of items per line, or a table of quantities."""
    objects: Objects = None
    attributes: str | None = None
    """For `pairs`: the column with the attributes. For `baskets`: the column that lists items."""
    degrees: str | None = None
    """For `pairs`: the column with the degrees."""
    missing: Literal["error", "absent", "unknown"] | None = None
    """Whether an empty cell is an `error`, `absent` (0) or `unknown`. The default is `error` among
    degrees, and `unknown` with `--scale`."""
    ignore: Ignore = None
    scale: Scale = None
    text: Text = None

    @property
    def name_column(self) -> Any:
        """`objects` as the library spells it."""
        return False if self.objects == "none" else self.objects

    def load_scales(self) -> dict[str, Any]:
        return {} if self.scale in (None, AUTO) else ff.read_scales(self.scale)

    def load_table(self, path: Path) -> pd.DataFrame:
        """Read a table of measurements and categories."""
        if self.attributes is not None or self.degrees is not None:
            raise InputError("--attributes and --degrees need --layout pairs, without --scale.")
        table = ff.read_table(path, text=self.text or (), **self.to_arguments())
        return table[self.select_columns(table.columns, path)] if self.ignore else table

    def select_columns(self, columns: Collection[str], path: Path) -> list[str]:
        """Return the `columns` of the file at `path` that are not ignored."""
        return exclude_columns(columns, self.ignore or (), str(path))

    def load_context(self, path: Path) -> tuple[ff.Context, ff.Constraints | None]:
        """Read a context, and return it with the constraints that its scales imply."""
        return self.load_scaled_context(path)[:2]

    def load_scaled_context(
        self, path: Path, earlier_scales: FittedScales = frozendict()
    ) -> tuple[ff.Context, ff.Constraints | None, FittedScales]:
        """Like `load_context`, but reuse `earlier_scales`, and also return the scales used."""
        objects, implied = self.name_column, None
        fitted: FittedScales = {}
        if self.scale is None:
            if self.text:
                raise InputError("--text chooses how a column is scaled. Add --scale auto.")
            context = ff.read(
                path,
                layout=self.layout,
                objects=objects,
                attributes=self.attributes,
                degrees=self.degrees,
                missing=self.missing or "error",
                ignore=self.ignore,
                **self.to_arguments(),
            )
        elif self.layout != "table":
            raise InputError(
                f"--layout {self.layout} reads degrees, which need no --scale. Leave one out."
            )
        elif self.missing == "error":
            raise InputError("With --scale, --missing is `unknown` or `absent`; got `error`.")
        else:
            scales, missing = self.load_scales(), self.missing or "unknown"
            table = self.load_table(path)
            context, fitted = fit_and_scale(table, scales, objects, missing, earlier_scales)
            implied = derive_constraints(fitted.values())
        for note in context.notes:
            print_stderr(note)
        return context, implied, fitted


@Parameter(name="*", group=Group("Method", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class MethodOptions:
    method: Literal["threshold", "one-sided", "closure"] = "threshold"
    """The kind of concept: `threshold` cuts the table at `--alpha`, `one-sided` keeps degrees in
    the intents, and `closure` in the extents too."""
    alpha: Alpha = None
    grades: int | None = None
    """For `one-sided` and `closure`: round to this many evenly spaced grades."""
    logic: str | None = None
    """For `closure`: `godel` (the default) or `lukasiewicz`."""
    crisply_generated: bool = False
    """For `closure`: keep the concepts that crisp sets of attributes generate."""

    def build_method(self) -> Method:
        method_class, accepted_names = {
            "threshold": (ff.Threshold, {"alpha"}),
            "one-sided": (ff.OneSided, {"grades"}),
            "closure": (ff.Closure, {"grades", "logic", "crisply_generated"}),
        }[self.method]
        arguments = {
            name: value
            for name, value in vars(self).items()
            if name != "method" and value is not None and value is not False
        }
        if name := min(arguments.keys() - accepted_names, default=None):
            methods = {"alpha": "threshold", "grades": "one-sided or closure"}.get(name, "closure")
            raise InputError(
                f"--{name.replace('_', '-')} does not apply to --method {self.method}. "
                f"Leave it out, or choose --method {methods}."
            )
        return method_class(**arguments)


@Parameter(name="*", group=Group("Constraints", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class ConstraintOptions:
    constraints: ConstraintsInput = None
    strategy: Strategy = DEFAULT_STRATEGY
    """How rows that break the constraints are repaired: `complete` raises what is required,
    `strongest` only lowers degrees, and `levels` keeps only a row's cuts that break none."""

    def to_arguments(self, context: ff.Context, implied: ff.Constraints | None) -> dict[str, Any]:
        """Return the `constraints` and `strategy` arguments, including `implied` constraints."""
        constraints = implied
        if self.constraints is not None:
            file_constraints = ff.read_constraints(self.constraints, attributes=context)
            constraints = file_constraints if implied is None else file_constraints | implied
        return {"constraints": constraints, "strategy": self.strategy}

    def report_repair(self, repaired: Any) -> None:
        """Summarize a repair that was a step of another command."""
        if repaired:
            print_stderr(t"{repaired.summary()} `fuzzyfca repair` lists the changes.")
        elif repaired is not None and self.constraints is not None:
            print_stderr(repaired.summary())


@Parameter(name="*", group=Group("Search", sort_key=4))
@dataclass(frozen=True, kw_only=True)
class SearchOptionGroup:
    top_k: int | None = None
    """Keep only this number of the most supported concepts, and all that tie for the last rank."""
    max_concepts: MaxConcepts = "auto"
    """Fail above this number of concepts. `auto` is 20 million in memory, a billion in a stream,
    and 100 billion in a count; `none` is no limit."""
    n_jobs: Jobs = None
    scheduler: str | None = None
    """Run on the Dask cluster at this address."""

    @contextmanager
    def open_arguments(self) -> Iterator[dict[str, Any]]:
        """Yield the options as keyword arguments, while the cluster is connected."""
        arguments = dict(vars(self))
        if (address := arguments.pop("scheduler")) is None:
            yield arguments
            return
        logging.disable()  # Dask would log a traceback above the one error for a lost scheduler
        try:
            with connect_client(address) as client:
                yield arguments | {"executor": client}
        finally:
            logging.disable(logging.NOTSET)
