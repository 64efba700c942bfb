"""`fuzzyfca evaluate`: cross-validation, with a confusion matrix."""

from pathlib import Path

from fuzzyfca.cli.learning_options import Device, LabelOptions, MaxRules, ModelKind, ModelOptions
from fuzzyfca.cli.options import ConstraintsInput, Output
from fuzzyfca.cli.output import print_lines, print_notes, save_result
lazy from fuzzyfca.learning.evaluation import cross_validate_model


def run_evaluate_command(
    table: Path,
    *,
    folds: int = 5,
    model: ModelKind = "concept",
    max_rules: MaxRules = None,
    constraints: ConstraintsInput = None,
    device: Device = "cpu",
    output: Output = None,
    label_options: LabelOptions = LabelOptions(),
    model_options: ModelOptions = ModelOptions(),
) -> None:
    """Measure a classifier's accuracy by cross-validation.

    It prints the accuracy and the confusion matrix, which `-o` saves. A correct prediction for a
    row with a wrong label counts as an error.

    Example: `fuzzyfca evaluate iris.csv --label species --folds 5`

    Parameters
    ----------
    table
        The table (.csv, .tsv, .xlsx, .parquet), with a label column.
    folds
        The number of folds; each is predicted by a model fitted on the others.
    """
    classifier = model_options.create_model(model, device, max_rules, constraints)
    rows, labels = label_options.load_table(table)
    result = cross_validate_model(classifier, rows, labels, folds, model_options.random_state)
    print_notes(result.notes)
    low, high = min(result.fold_accuracies), max(result.fold_accuracies)
    print(f"Accuracy {result.accuracy:.1%} ({low:.1%} to {high:.1%} in {folds} folds)")
    print(f"Balanced accuracy {result.balanced_accuracy:.1%}")
    print(f"Always answering the largest class would give {result.majority_accuracy:.1%}")
    print("\nConfusion matrix")
    print_lines(result.confusion.rename_axis(columns="predicted").to_string().split("\n"))
    if output is not None:
        save_result(result.confusion, output)
