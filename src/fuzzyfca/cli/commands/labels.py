"""`fuzzyfca labels`: the labels to re-check."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter
lazy import pandas as pd

import fuzzyfca as ff
from fuzzyfca._utils.formatting import format_count
from fuzzyfca._utils.validation import validate_count
from fuzzyfca.cli.learning_options import Device, LabelOptions, ModelOptions
from fuzzyfca.cli.options import Output
from fuzzyfca.cli.output import output_frame, print_notes, print_stderr
from fuzzyfca.cli.review_file import append_input_columns

_MAX_LISTED_CLASSES = 5


def run_labels_command(
    table: Path,
    *,
    output: Output = None,
    model: Literal["concept", "fclscl"] = "concept",
    device: Device = "cpu",
    limit: int | None = None,
    all_rows: Annotated[bool, Parameter(name="--all")] = False,
    label_options: LabelOptions = LabelOptions(),
    model_options: ModelOptions = ModelOptions(),
) -> None:
    """List the rows whose label is probably wrong, the most suspect first.

    Each gets its most probable class and a score: the probability that its label is wrong. Rows
    without names are numbered from 1. Rows with a blank label come last, with a suggested class.
    `-o` writes each row's own columns beside these.

    Example: `fuzzyfca labels iris.csv --label species --limit 5`

    Parameters
    ----------
    table
        The table (.csv, .tsv, .xlsx, .parquet), with a label column.
    model
        `fclscl` adds the BiLSTM, for ordered columns such as a time series. It needs PyTorch.
    limit
        List this many rows, whether or not they are probably wrong.
    all_rows
        List every row.
    """
    if limit is not None:
        validate_count("limit", limit)
    source = label_options.read_table(table)
    classifier = model_options.create_model(model, device)
    features, labels = label_options.split_table(source, table)
    classifier.fit(features, labels)
    assert isinstance(classifier, ff.ConceptClassifier)
    print_notes(classifier.scaler_.notes_)
    issues = classifier.label_issues()
    _print_summary(issues, is_selected=bool(limit or all_rows))
    if not all_rows and not limit:
        issues = issues[issues["suspect"] | issues["given"].isna()]
    issues = issues.iloc[:limit]
    result = issues.drop(columns="row").round({"score": 4}).reset_index()
    if output is not None:
        result = append_input_columns(result, source.iloc[issues["row"]])
    output_frame(result, output)
    if output is not None and len(result) == len(source):
        column = result.columns[list(source).index(labels.name) - source.shape[1]]
        print_stderr(f"Correct the labels in its column {column!r}, and pass it to `train`.")
    elif output is not None:
        print_stderr(
            f"It holds {len(result):,} of {format_count(len(source), 'row')}. For a file to "
            "correct and train on, pass --all."
        )


def _print_summary(issues: pd.DataFrame, *, is_selected: bool) -> None:
    n_suspects, n_labelled = issues["suspect"].sum(), issues["given"].count()
    print_stderr(
        f"About {issues.attrs['wrong_share']:.1%} of the labels look wrong. Probably wrong: "
        f"{n_suspects:,} of {format_count(n_labelled, 'row')}."
        + ("" if n_suspects or is_selected else " --limit 10 lists the most doubtful.")
    )
    shares = pd.Series(issues.attrs["wrong_share_by_class"]).nlargest(_MAX_LISTED_CLASSES)
    if n_suspects:
        listed = ", ".join(f"{name!r} {share:.0%}" for name, share in shares.items())
        print_stderr(f"Rows with a wrong label, by true class: {listed}.")
    print_notes(issues.attrs["notes"])
    if n_blank := len(issues) - n_labelled:
        print_stderr(f"A class is suggested for {format_count(n_blank, 'row')} without a label.")
