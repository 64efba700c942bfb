"""What all classifiers share: the scaling of `X`, and scikit-learn's interface."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fuzzyfca.learning import validation
from fuzzyfca.learning.targets import Targets, score_predictions, validate_targets
from fuzzyfca.learning.validation import TableLike
from fuzzyfca.scaling.column import Column
from fuzzyfca.scaling.fitted_formats import attach_formats
from fuzzyfca.scaling.scaler import Scaler
from fuzzyfca.scaling.selection import Scales, parse_scale_specs


class TableClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A classifier of tables with numbers, categories, dates and missing values."""

    scales: Scales | None
    scaler_: Scaler
    classes_: np.ndarray
    observed_classes_: np.ndarray

    def fit(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the scales and the model.

        Parameters
        ----------
        X : DataFrame, array-like, sparse array or Context of shape (n_objects, n_columns)
            The table. The columns of a DataFrame are matched by name.
        y : array-like of shape (n_objects,)
            The labels: all strings or all integers. A row with a blank label (None, NaN or "") is
            not fitted on.
        sample_weight : array-like of shape (n_objects,), optional
            The weight of each row, at least 0. A row of weight 0 counts as unlabelled.

        Returns
        -------
        estimator
            The fitted estimator.

        Raises
        ------
        InputError
            If a parameter is invalid, or there are fewer than two classes.
        """
        self._validate_options()
        scaler, intents, table = self._fit_scaler(X, y)
        return self._fit_model(
            scaler, intents, table, validate_targets(y, sample_weight, len(table))
        )

    def predict_proba(self, X: TableLike) -> np.ndarray:
        """Estimate the probability of each true class.

        Parameters
        ----------
        X : DataFrame, array-like, sparse array or Context of shape (n_objects, n_columns)
            The table. The columns of a DataFrame are matched by name.

        Returns
        -------
        ndarray of shape (n_objects, n_classes)
            Probabilities, in the order of `classes_`.
        """
        check_is_fitted(self)
        return self._expand_classes(softmax(self._predict_logits(X), axis=1))

    def predict(self, X: TableLike) -> np.ndarray:
        """Predict the most probable class of each row.

        Parameters
        ----------
        X : DataFrame, array-like, sparse array or Context of shape (n_objects, n_columns)
            The table. The columns of a DataFrame are matched by name.

        Returns
        -------
        ndarray of shape (n_objects,)
            Elements of `classes_`.
        """
        indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[indices]

    def score(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Compute the accuracy of `predict(X)` against the labels in `y` that are not blank.

        Parameters
        ----------
        X : DataFrame, array-like, sparse array or Context of shape (n_objects, n_columns)
            The table. The columns of a DataFrame are matched by name.
        y : array-like of shape (n_objects,)
            The labels: all strings or all integers.
        sample_weight : array-like of shape (n_objects,), optional
            The weight of each row.

        Returns
        -------
        float
            The weighted fraction of correct predictions.
        """
        return score_predictions(self.predict(X), y, sample_weight)

    @property
    def n_features_in_(self) -> int:
        """Number of columns seen in `fit`."""
        return self.scaler_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """Names of the columns seen in `fit`, if they had names."""
        return self.scaler_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    @abstractmethod
    def _validate_options(self) -> None:
        """Raise `InputError` if a parameter is invalid."""

    @abstractmethod
    def _fit_model(
        self, scaler: Scaler, intents: np.ndarray, table: pd.DataFrame, targets: Targets
    ) -> Self:
        """Fit on the results of `_fit_scaler`, and set the attributes only if that succeeds."""

    @abstractmethod
    def _predict_logits(self, X: TableLike) -> np.ndarray:
        """Return the logits of `observed_classes_`, including the class weights."""

    def _create_scaler(self, ignored: list[str]) -> Scaler:
        scales: Scales = {**parse_scale_specs(self.scales), **dict.fromkeys(ignored, "ignore")}
        return Scaler(scales, numbers="minmax", missing="median").set_output(transform="default")

    def _fit_scaler(
        self, X: TableLike, y: ArrayLike | None = None
    ) -> tuple[Scaler, np.ndarray, pd.DataFrame]:
        """Return a new scaler fitted on `X` without `y`, the intents, and the columns in use."""
        table = validation.convert_table(X)
        identifiers = validation.find_small_table_identifiers(table, parse_scale_specs(self.scales))
        label_columns = validation.find_label_columns(table, y)
        scaler = self._create_scaler(identifiers + label_columns)
        intents = scaler.fit_transform(table)
        scaler.notes_ += tuple(
            f"Column {name!r} was left out: it identifies the rows. To keep it, give it a scale."
            for name in identifiers
        )
        scaler.notes_ += tuple(f"Column {name!r} was left out: it is y." for name in label_columns)
        return scaler, intents, validation.select_scaled_columns(table, scaler)

    def _refit_scaler(self, previous: Scaler, table: pd.DataFrame) -> tuple[Scaler, np.ndarray]:
        """Fit a scaler with the formats and columns of `previous`; return the intents too."""
        attach_formats(table, previous.formats_)
        scaler = self._create_scaler([name for name in previous.columns_ if name not in table])
        return scaler, scaler.fit_transform(restore_columns(table, previous))

    def _restrict_scaler(
        self, scaler: Scaler, intents: np.ndarray, table: pd.DataFrame, targets: Targets
    ) -> tuple[Scaler, np.ndarray, dict[str, Column]]:
        """Return the scaler, the intents and the parsed columns of the labelled rows only."""
        if not targets.is_labelled.all():
            notes, table = scaler.notes_, table[targets.is_labelled]
            scaler, intents = self._refit_scaler(scaler, table)
            scaler.notes_ = tuple(dict.fromkeys(notes + scaler.notes_))
        return scaler, intents, parse_stored_columns(table, scaler)

    def _expand_classes(self, values: np.ndarray) -> np.ndarray:
        """Map columns from `observed_classes_` to `classes_`, filling with zeros."""
        expanded = np.zeros((len(values), len(self.classes_)))
        expanded[:, np.searchsorted(self.classes_, self.observed_classes_)] = values
        return expanded


def restore_columns(table: pd.DataFrame, scaler: Scaler) -> pd.DataFrame:
    """Give `table` the column layout that `scaler` was fitted on, with the ignored ones empty."""
    table = table.reindex(columns=scaler.columns_)
    if hasattr(scaler, "feature_names_in_"):
        return table
    return table.set_axis(range(table.shape[1]), axis="columns")


def parse_stored_columns(table: pd.DataFrame, scaler: Scaler) -> dict[str, Column]:
    """Parse a table that has only the columns in use, under the names that `scaler` gave them."""
    return scaler._parse_columns(restore_columns(table, scaler))[0]
