"""`fuzzyfca predict`: apply a saved model to a table."""

from pathlib import Path

lazy import pandas as pd

import fuzzyfca as ff
from fuzzyfca._utils.formatting import format_names
from fuzzyfca.cli.file_options import FileOptions
from fuzzyfca.cli.options import Jobs, Objects, Output, Text
from fuzzyfca.cli.output import output_frame, print_notes
from fuzzyfca.errors import InputError
lazy from fuzzyfca.learning.tables import index_by_objects


def run_predict_command(
    model: Path,
    table: Path,
    *,
    output: Output = None,
    probabilities: bool = False,
    explain: bool = False,
    objects: Objects = None,
    text: Text = None,
    n_jobs: Jobs = None,
    file_options: FileOptions = FileOptions(),
) -> None:
    """Predict the class of each row of a table, with a model that `train` wrote.

    Columns are matched by name, in any order, and others are ignored. Rows without names are
    numbered from 1.

    Example: `fuzzyfca predict iris.safetensors iris.csv --explain -o answers.csv`

    Parameters
    ----------
    model
        The model file.
    table
        The table (.csv, .tsv, .xlsx, .parquet).
    probabilities
        Add a column with the probability of each class.
    explain
        Add the rules that apply and, unless they are the whole model, the decisive columns, the
        nearest pseudo-concepts and the most influential rows.
    """
    estimator = ff.load_model(model)
    if "n_jobs" in estimator.get_params():
        estimator.set_params(n_jobs=n_jobs)
    is_classifier = not isinstance(estimator, ff.FuzzyCMeans)
    if explain and not is_classifier:
        raise InputError(f"--explain requires a classifier, but {model} is a FuzzyCMeans. Omit it.")
    rows = ff.read_table(table, text=text or (), model=estimator, **file_options.to_arguments())
    required = list(getattr(estimator, "feature_names_in_", ()))
    if is_classifier and required:
        required = list(estimator.scaler_.scales_)
    # A model without column names uses every column, unless the table has more than it expects.
    uses_all = not required and rows.shape[1] == estimator.n_features_in_
    reserved = list(rows.columns) if uses_all else required
    rows, notes = index_by_objects(rows, False if objects == "none" else objects, reserved)
    print_notes(notes)
    if missing := [name for name in required if name not in rows]:
        raise InputError(
            f"{table} lacks columns that the model needs: {format_names(missing, 20)}. "
            f"It has {format_names(list(rows.columns))}."
        )

    features = rows[required] if required else rows.set_axis(range(rows.shape[1]), axis="columns")
    proba = estimator.predict_proba(features)
    classes = pd.Index(estimator.classes_ if is_classifier else range(proba.shape[1]))
    result = pd.DataFrame({"predicted": classes[proba.argmax(axis=1)]}, rows.index)
    if explain:
        result = estimator.explain(features).to_frame()
    result["probability"] = proba.max(axis=1).round(4)
    if probabilities:
        result[[f"P({name})" for name in classes]] = proba.round(4)
    output_frame(result.reset_index(), output)
