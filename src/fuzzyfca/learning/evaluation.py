"""Stratified cross-validation of a classifier."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score, confusion_matrix
from sklearn.model_selection import StratifiedKFold

from fuzzyfca._messages import Option
from fuzzyfca._utils.formatting import format_count, format_names
from fuzzyfca._utils.progress import Progress
from fuzzyfca._utils.validation import validate_count
from fuzzyfca.errors import InputError
from fuzzyfca.learning.base import TableClassifier
from fuzzyfca.learning.duplicates import find_duplicate_groups
from fuzzyfca.learning.targets import validate_targets
from fuzzyfca.learning.validation import encode_classes


class Evaluation(NamedTuple):
    """Out-of-fold metrics against the observed labels."""

    accuracy: float
    fold_accuracies: list[float]
    balanced_accuracy: float
    majority_accuracy: float
    """The accuracy of always predicting the largest class."""
    confusion: pd.DataFrame
    """Counts, with a row for each label and a column for each predicted class."""
    notes: list[str]


def cross_validate_model(
    model: TableClassifier, table: pd.DataFrame, y: pd.Series, folds: int, random_state: int
) -> Evaluation:
    """Predict each of `folds` shuffled folds with a clone of `model` fitted on the others.

    Duplicates share a fold, since a row's copy among the training rows would reveal its label.
    """
    validate_count("folds", folds, 2)
    validate_count("random_state", random_state, 0)
    model._validate_options()
    targets = validate_targets(y, None, len(table))
    table = table[targets.is_labelled]
    classes, labels = encode_classes(targets.labels)
    scaler, intents, _ = model._fit_scaler(table)
    groups = find_duplicate_groups(intents, scaler)
    group_labels = labels[np.unique(groups, return_index=True)[1]]
    sizes = np.bincount(group_labels, minlength=len(classes))
    if folds > sizes.max():
        raise InputError(t"No class has a row for each of {folds} folds. Lower {Option('folds')}.")
    notes = []
    if n_unlabelled := len(y) - len(table):
        notes.append(f"{format_count(n_unlabelled, 'row')} without a label left out.")
    if n_duplicates := len(groups) - len(group_labels):
        count = format_count(n_duplicates, "duplicate or near-duplicate row")
        notes.append(f"{count} kept in the same fold as the original.")
    if rare := classes[sizes < folds].tolist():
        notes.append(f"Some classes have fewer rows than there are folds: {format_names(rare)}.")
    with warnings.catch_warnings(action="ignore"):  # scikit-learn warns of the same classes
        splitter = StratifiedKFold(folds, shuffle=True, random_state=random_state % 2**32)
        is_test = [np.isin(groups, test) for _, test in splitter.split(group_labels, group_labels)]
    splits = [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in is_test]

    predicted = np.empty_like(labels)
    with Progress("Cross-validating", folds) as bar:
        for n_done, (train, test) in enumerate(splits, start=1):
            model = clone(model).set_params(progress=False)
            # Unlike `fit`, this accepts a training set with a single class.
            batch = validate_targets(targets.labels[train], None, len(train), is_batch=True)
            model._fit_model(*model._fit_scaler(table.iloc[train]), batch._replace(classes=classes))
            predicted[test] = model.predict_proba(table.iloc[test]).argmax(axis=1)
            bar.set_completed(n_done)
    is_correct, counts = predicted == labels, confusion_matrix(labels, predicted)
    return Evaluation(
        accuracy=is_correct.mean(),
        fold_accuracies=[is_correct[test].mean() for _, test in splits],
        balanced_accuracy=balanced_accuracy_score(labels, predicted),
        majority_accuracy=np.bincount(labels).max() / len(labels),
        confusion=pd.DataFrame(counts, pd.Index(classes, name="label"), classes.astype(str)),
        notes=[*notes, *model.scaler_.notes_],
    )
