"""Options shared by the commands that fit a classifier."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter
lazy import pandas as pd

import fuzzyfca as ff
from fuzzyfca._utils.validation import make_unknown_name_error
from fuzzyfca.cli.file_options import READING_GROUP, FileOptions
from fuzzyfca.cli.options import AUTO, Ignore, InputOptions, Jobs, Objects, Scale, Seed, Text
from fuzzyfca.cli.output import print_notes
from fuzzyfca.cli.review_file import is_review_table, restore_input_columns, validate_complete
from fuzzyfca.errors import InputError
lazy from fuzzyfca.learning.tables import split_labels

ModelKind = Annotated[
    Literal["concept", "rules", "fclscl"],
    Parameter(
        help="`rules` is a few readable rules. `fclscl` adds the BiLSTM to the concept classifier, "
        "and needs PyTorch."
    ),
]
MaxRules = Annotated[int | None, Parameter(help="For `rules`: the maximum number of rules (12).")]
Device = Annotated[str, Parameter(help="For `fclscl`: cpu, cuda, or auto.")]


@Parameter(name="*", group=READING_GROUP)
@dataclass(frozen=True, kw_only=True)
class LabelOptions(FileOptions):
    label: Annotated[str | None, Parameter(name=["--label", "--target"])] = None
    """The label column. The default is the column named `label`, or else the last."""
    objects: Objects = None
    ignore: Ignore = None
    text: Text = None

    def load_table(self, path: Path) -> tuple[pd.DataFrame, pd.Series]:
        """Return the features and the labels, indexed by object."""
        return self.split_table(self.read_table(path), path)

    def read_table(self, path: Path) -> pd.DataFrame:
        """Return every column of the file, including the ignored ones, but no earlier audit."""
        table = InputOptions(text=self.text, **self.get_file_fields()).load_table(path)
        if not is_review_table(table):
            return table
        validate_complete(table, path)
        return restore_input_columns(table, [self.label, self.objects, *(self.ignore or ())])

    def split_table(self, table: pd.DataFrame, path: Path) -> tuple[pd.DataFrame, pd.Series]:
        """Like `load_table`, for the `table` that was read from `path`."""
        ignore = [name for name in self.ignore or () if name != self.label]
        reader = InputOptions(objects=self.objects, ignore=ignore)
        table = table[reader.select_columns(table.columns, path)]
        if self.label is not None and self.label not in table:
            raise make_unknown_name_error("column", self.label, table.columns, str(path))
        features, labels, notes = split_labels(table, self.label, reader.name_column)
        print_notes(notes)
        return features, labels


@Parameter(name="*", group=Group("Learning", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    scale: Scale = None
    random_state: Seed = 0
    n_jobs: Jobs = None

    def create_model(
        self,
        kind: str = "concept",
        device: str = "cpu",
        max_rules: int | None = None,
        constraints: Path | None = None,
    ) -> ff.ConceptClassifier | ff.ConceptRuleClassifier:
        """Return an unfitted classifier."""
        for flag, is_given, required_kind in [
            ("--device", device != "cpu", "fclscl"),
            ("--max-rules", max_rules is not None, "rules"),
            ("--constraints", constraints is not None, "rules"),
        ]:
            if is_given and kind != required_kind:
                raise InputError(
                    f"{flag} requires --model {required_kind}. Add that, or omit {flag}."
                )
        scales = None if self.scale in (None, AUTO) else ff.read_scales(self.scale)
        if kind == "rules":
            rules = ff.ConceptRuleClassifier(scales=scales, random_state=self.random_state)
            rules.set_params(constraints=constraints and ff.read_constraints(constraints))
            return rules if max_rules is None else rules.set_params(max_rules=max_rules)
        model = ff.FCLSCLClassifier(device=device) if kind == "fclscl" else ff.ConceptClassifier()
        return model.set_params(scales=scales, random_state=self.random_state, n_jobs=self.n_jobs)
