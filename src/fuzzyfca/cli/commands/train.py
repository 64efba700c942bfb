"""`fuzzyfca train`: fit a classifier and save it."""

from pathlib import Path
from typing import Annotated

lazy import pandas as pd

import fuzzyfca as ff
from fuzzyfca._utils.formatting import format_count
from fuzzyfca.cli.learning_options import Device, LabelOptions, MaxRules, ModelKind, ModelOptions
from fuzzyfca.cli.options import OUTPUT, ChartFile, ConstraintsInput, TableFile, mark_output
from fuzzyfca.cli.output import print_lines, print_notes, print_stderr, save_result


def run_train_command(
    table: Path,
    *,
    output: Annotated[Path, OUTPUT, mark_output()],
    model: ModelKind = "concept",
    max_rules: MaxRules = None,
    constraints: ConstraintsInput = None,
    device: Device = "cpu",
    keep_names: bool = False,
    concepts: TableFile = None,
    plot: ChartFile = None,
    label_options: LabelOptions = LabelOptions(),
    model_options: ModelOptions = ModelOptions(),
) -> None:
    """Fit a classifier on a table, even if some of its labels are wrong.

    The model file holds the training rows, so share it only with those who may see them. With
    `--model rules` it holds none, and the rules are printed.

    Example: `fuzzyfca train iris.csv --label species -o iris.safetensors`

    Parameters
    ----------
    table
        The table (.csv, .tsv, .xlsx, .parquet), with a label column.
    output
        The model file to write, usually .safetensors.
    keep_names
        Store the training rows' names in the model file. By default they are numbered from 1.
    concepts
        Write the pseudo-concepts or the rules, in the table's units, to this file.
    plot
        Draw the pseudo-concepts or the rules (.svg, .png, .pdf).
    """
    rows, labels = label_options.load_table(table)
    classifier = model_options.create_model(model, device, max_rules, constraints).fit(rows, labels)
    print_notes(classifier.scaler_.notes_)
    if isinstance(classifier, ff.ConceptRuleClassifier):
        print_lines(str(classifier).split("\n"))
    else:
        _print_summary(classifier)
        if not keep_names:  # the CLI numbers rows from 1; save_model would start at 0
            classifier.input_table_.index = pd.RangeIndex(1, len(rows) + 1)
    ff.save_model(classifier, output, keep_names=keep_names)
    print_stderr(f"Wrote {output}")
    if concepts is not None:
        is_rules = isinstance(classifier, ff.ConceptRuleClassifier)
        save_result(classifier if is_rules else classifier.pseudo_concepts(units=True), concepts)
    if plot is not None:
        save_result(classifier, plot)


def _print_summary(classifier: ff.ConceptClassifier) -> None:
    n_labelled, n_rows = len(classifier.labels_), len(classifier.input_table_)
    print_stderr(
        f"Learned {len(classifier.classes_)} classes from {format_count(n_labelled, 'row')} and "
        f"{format_count(classifier.table_.shape[1], 'column')}. "
        f"About {classifier.wrong_share_:.0%} of the labels look wrong"
        + ("; `fuzzyfca labels` lists them." if classifier.wrong_share_ >= 0.005 else ".")
    )
    print_notes(classifier.label_issues().attrs["notes"])
    if n_labelled < n_rows:
        count = format_count(n_rows - n_labelled, "row")
        print_stderr(f"`fuzzyfca labels` suggests a class for the {count} without a label.")
