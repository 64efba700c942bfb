"""`ConceptClassifier`: the concept space as a scikit-learn classifier."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.utils.validation import check_is_fitted

from fuzzyfca._utils.parallel import resolve_n_jobs
from fuzzyfca._utils.progress import Progress
from fuzzyfca._utils.validation import validate_count
from fuzzyfca.clustering.cmeans import RandomState, resolve_random_state
from fuzzyfca.clustering.steps import validate_fuzzifier
from fuzzyfca.errors import InputError
from fuzzyfca.learning import validation
from fuzzyfca.learning.additive_model import AdditiveModel
from fuzzyfca.learning.base import TableClassifier, parse_stored_columns, restore_columns
from fuzzyfca.learning.boosting import MAX_BOOSTED_CLASSES, boost_concepts
from fuzzyfca.learning.concept_space import ConceptSpace, fit_concept_space
from fuzzyfca.learning.condition_table import select_attribute_scales
from fuzzyfca.learning.duplicates import find_duplicate_groups
from fuzzyfca.learning.explanation import Explanation, explain_predictions, invert_scales
from fuzzyfca.learning.issue_table import build_issue_table
from fuzzyfca.learning.targets import (
    ClassWeight,
    Targets,
    concatenate_targets,
    factor_weights,
    validate_targets,
)
from fuzzyfca.learning.validation import TableLike
from fuzzyfca.scaling.fitted_formats import align_with_training
from fuzzyfca.scaling.scaler import Scaler
from fuzzyfca.scaling.selection import Scales


class TrainingSet(NamedTuple):
    """The labelled rows, as a subclass's model needs them."""

    scaler: Scaler
    intents: np.ndarray
    labels: np.ndarray
    """Class indices from 0."""
    row_weights: np.ndarray
    groups: np.ndarray
    """The group of duplicates of each row."""
    scores: np.ndarray
    """The out-of-sample logits of the concepts."""


class ConceptClassifier(TableClassifier):
    """A classifier for tables whose training labels may be wrong. It needs no tuning.

    The class memberships of each training object are corrected with a prediction from all other
    objects. A new object is scored by its similarity to the training objects, and by mined fuzzy
    concepts. A DataFrame may hold categories, dates, missing values and outliers.

    Parameters
    ----------
    scales : mapping, optional
        The scales of some columns, as in `fuzzyfca.scale`. Other numbers are min-max scaled.
    concepts_per_class : int, optional
        Number of pseudo-concepts in each class. By default, one per 15 objects and at most 8.
    fuzzifier : float, default=1.4
        Greater than 1. Near 1, an object belongs only to its nearest pseudo-concept.
    correct_labels : bool, default=True
        If False, the training labels are used uncorrected.
    weighted_intents : bool, default=True
        If False, objects are compared only by their ordinary intents.
    mine_concepts : bool, default=True
        If False, no concepts are mined, and objects are scored only by their similarities.
    class_weight : "balanced" or dict, optional
        A factor on the probability of each class. "balanced" gives all classes the same total
        weight. It does not affect the estimates of wrong labels.
    random_state : int, RandomState or None, default=0
        Seed of all random choices. NumPy's global state is never used.
    n_jobs : int, optional
        Number of threads; by default, all cores. The result does not depend on it.
    progress : bool, default=True
        Whether to show a progress bar during long computations.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes.
    observed_classes_ : ndarray
        The sorted classes that have training objects; `partial_fit` can declare others.
    input_table_ : DataFrame
        All rows seen in `fit`, with only the columns in use.
    targets_ : Targets
        Their labels and weights. Its fields are internal.
    class_offsets_ : ndarray
        The logit that `class_weight` and `sample_weight` add to each of `observed_classes_`.
    scaler_ : Scaler
        The fitted scales.
    space_ : ConceptSpace
        The fitted concept space. Its fields are internal.
    additive_model_ : AdditiveModel
        The mined concepts, which `mined_concepts` lists. Its fields are internal.
    mined_share_ : float
        The weight of the mined concepts in the scores, from 0 to 1; the similarities have the rest.

    References
    ----------
    .. [1] "Concept learning based on improved FCM-BiLSTM for fuzzy data classification and
       fusion", Scientific Reports, 2025.
    """

    space_: ConceptSpace

    def __init__(
        self,
        *,
        scales: Scales | None = None,
        concepts_per_class: int | None = None,
        fuzzifier: float = 1.4,
        correct_labels: bool = True,
        weighted_intents: bool = True,
        mine_concepts: bool = True,
        class_weight: ClassWeight = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: bool = True,
    ):
        self.scales = scales
        self.concepts_per_class = concepts_per_class
        self.fuzzifier = fuzzifier
        self.correct_labels = correct_labels
        self.weighted_intents = weighted_intents
        self.mine_concepts = mine_concepts
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def partial_fit(
        self,
        X: TableLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Add objects of known or new classes.

        The model is refitted on all objects, since new ones can change the correction of an old
        label. Add rows in batches, not one by one.

        Parameters
        ----------
        X : DataFrame, array-like, sparse array or Context of shape (n_objects, n_columns)
            The table. The columns of a DataFrame are matched by name.
        y : array-like of shape (n_objects,)
            The labels: all strings or all integers.
        classes : array-like, optional
            Classes to include in `classes_` before they have objects.
        sample_weight : array-like of shape (n_objects,), optional
            The weight of each row, at least 0. A row of weight 0 counts as unlabelled.

        Returns
        -------
        ConceptClassifier
            The fitted estimator.
        """
        self._validate_options()
        if hasattr(self, "space_"):
            _, rows = self._transform_table(X)
            batch = validate_targets(y, sample_weight, len(rows), is_batch=True)
            targets = concatenate_targets(self.targets_, batch)
            scaler = self.scaler_
            rows = align_with_training(rows, self.input_table_, scaler.scales_, scaler.formats_)
            table = validation.append_rows(self.input_table_, rows)
            scaler, intents = self._refit_scaler(scaler, table)
        else:
            scaler, intents, table = self._fit_scaler(X, y)
            targets = validate_targets(y, sample_weight, len(table), is_batch=True)
        if not len(targets.labels):
            raise InputError("The first call of partial_fit needs at least one labelled row.")
        if classes is not None:
            declared, _ = validation.validate_labels(classes, np.size(classes))
            declared = validation.concatenate_labels(targets.classes, declared)
            targets = targets._replace(classes=validation.encode_classes(declared)[0])
        return self._fit_model(scaler, intents, table, targets)

    def explain(self, X: TableLike, *, top: int = 3) -> Explanation:
        """Explain the prediction for each row.

        Parameters
        ----------
        X : DataFrame, array-like, sparse array or Context of shape (n_objects, n_columns)
            The table. The columns of a DataFrame are matched by name.
        top : int, default=3
            Maximum number of reasons of each kind for each row.

        Returns
        -------
        Explanation
            The predictions and their reasons.
        """
        validate_count("top", top)
        return explain_predictions(self, *self._transform_table(X), top)

    def mined_concepts(self) -> pd.DataFrame:
        """List the mined concepts, in descending order of their effect on the training rows.

        Returns
        -------
        DataFrame
            The columns of `ConceptRuleClassifier.rules_`. It is empty if `mined_share_` is 0.
        """
        check_is_fitted(self)
        model = self.additive_model_
        extents = model.compute_extents(parse_stored_columns(self.table_, self.scaler_))
        order = model.rank_concepts(extents)
        frame = model.to_frame(self.observed_classes_, extents.sum(axis=0))
        return frame.iloc[order].reset_index(drop=True)

    def pseudo_concepts(self, *, units: bool = False) -> pd.DataFrame:
        """List the pseudo-concepts.

        Parameters
        ----------
        units : bool, default=False
            If True, give each intent as values of the input columns, not as attribute degrees.

        Returns
        -------
        DataFrame
            A row for each pseudo-concept: its `class`, the `size` of its extent, and its intent.
        """
        check_is_fitted(self)
        concepts = self.space_.pseudo_concepts
        if units:
            intents = invert_scales(concepts.intents, self.scaler_, self.table_)
        else:
            intents = self._label_attributes(concepts.intents)
        classes = self.observed_classes_[concepts.classes]
        summary = pd.DataFrame({"class": classes, "size": concepts.sizes})
        intents = intents.rename(columns={name: f"{name} (attribute)" for name in summary})
        return pd.concat([summary, intents], axis="columns").rename_axis("concept")

    def extents(self) -> pd.DataFrame:
        """Compute the extents of the pseudo-concepts.

        Returns
        -------
        DataFrame of shape (n_objects, n_concepts)
            The membership of each training object in each pseudo-concept.
        """
        check_is_fitted(self)
        intents = self.scaler_.transform(restore_columns(self.table_, self.scaler_))
        extents = self.space_.pseudo_concepts.compute_extents(intents, self.space_.memberships)
        return pd.DataFrame(extents, self.table_.index)

    def intents(self, X: TableLike, *, weighted: bool = False) -> pd.DataFrame:
        """Compute the intent of each row.

        Parameters
        ----------
        X : DataFrame, array-like, sparse array or Context of shape (n_objects, n_columns)
            The table. The columns of a DataFrame are matched by name.
        weighted : bool, default=False
            If True, return the mean of the pseudo-concepts' intents, weighted by the row's
            memberships. Otherwise return the row's own degrees.

        Returns
        -------
        DataFrame of shape (n_objects, n_attributes)
            Degrees in [0, 1].
        """
        intents, rows = self._transform_table(X)
        if weighted:
            intents = self.space_.pseudo_concepts.compute_weighted_intents(intents)
        return self._label_attributes(intents).set_axis(rows.index)

    def label_issues(self) -> pd.DataFrame:
        """Rank the training rows by the probability that their label is wrong.

        Returns
        -------
        DataFrame
            The table that `fuzzyfca.find_label_issues` describes.
        """
        check_is_fitted(self)
        predicted = np.empty(0, int)
        if len(unlabelled := self.input_table_[~self.targets_.is_labelled]):
            logits = self._predict_logits(restore_columns(unlabelled, self.scaler_))
            predicted = logits.argmax(axis=1)
        index, space = self.input_table_.index, self.space_
        return build_issue_table(
            index,
            self.targets_,
            space.error_log_odds,
            space.suggested_classes,
            space.wrong_shares,
            predicted,
        )

    @property
    def table_(self) -> pd.DataFrame:
        """The labelled training rows, with only the columns in use."""
        is_labelled = self.targets_.is_labelled
        return self.input_table_ if is_labelled.all() else self.input_table_[is_labelled]

    @property
    def labels_(self) -> np.ndarray:
        """The uncorrected labels of the rows of `table_`."""
        return self.targets_.labels

    @property
    def memberships_(self) -> np.ndarray:
        """Corrected class memberships of the training objects, of shape (n_objects, n_classes)."""
        return self._expand_classes(self.space_.memberships)

    @property
    def wrong_share_(self) -> float:
        """Estimated fraction of wrong training labels."""
        return float(expit(self.space_.error_log_odds).mean())

    @property
    def attribute_weights_(self) -> pd.Series:
        """How well each attribute separates the classes. The weights sum to 1."""
        return self._label_attributes(self.space_.attribute_weights[None]).iloc[0].rename("weight")

    @property
    def similarities_(self) -> pd.Series:
        """Ensemble weight of each kind of similarity, in descending order."""
        names = [member.similarity.name for member in self.space_.members]
        weights = pd.Series([member.weight for member in self.space_.members], names, name="share")
        return weights.groupby(level=0).sum().sort_values(ascending=False)

    def _validate_options(self) -> None:
        validate_fuzzifier(self.fuzzifier)
        resolve_n_jobs(self.n_jobs)
        if self.concepts_per_class is not None:
            validate_count("concepts_per_class", self.concepts_per_class)

    def _fit_model(
        self, scaler: Scaler, intents: np.ndarray, table: pd.DataFrame, targets: Targets
    ) -> Self:
        """Attributes are assigned last, so that a failure leaves the model unchanged."""
        scaler, intents, columns = self._restrict_scaler(scaler, intents, table, targets)
        table = table[list(scaler.scales_)]
        observed_classes, codes = validation.encode_classes(targets.labels)
        row_weights, class_offsets = factor_weights(targets, self.class_weight)
        rng = np.random.default_rng(resolve_random_state(self.random_state).randint(2**31))
        groups = find_duplicate_groups(intents, scaler, codes)
        model, mined_scores = AdditiveModel.create_empty(len(observed_classes)), None
        if self.mine_concepts and 2 <= len(observed_classes) <= MAX_BOOSTED_CLASSES:
            with Progress("Mining concepts", enabled=self.progress) as bar:
                scales = select_attribute_scales(scaler)
                model, mined_scores = boost_concepts(
                    columns, scales, codes, row_weights, groups, rng.spawn(1)[0], bar
                )
        space, loo_scores, blend = fit_concept_space(
            intents,
            codes,
            rng,
            row_weights=row_weights,
            groups=groups,
            mined_scores=mined_scores,
            concepts_per_class=self.concepts_per_class,
            fuzzifier=self.fuzzifier,
            correct_labels=self.correct_labels,
            use_weighted_intents=self.weighted_intents,
            n_jobs=self.n_jobs,
            progress=self.progress,
        )
        training = TrainingSet(scaler, intents, codes, row_weights, groups, loo_scores)
        space, concept_share = self._fit_head(space, training, rng)
        self.scaler_, self.space_ = scaler, space
        self.additive_model_ = model.scale_scores(concept_share * blend.factor)
        self.mined_share_ = blend.share
        self.input_table_, self.targets_, self.class_offsets_ = table, targets, class_offsets
        self.classes_, self.observed_classes_ = targets.classes, observed_classes
        return self

    def _fit_head(
        self, space: ConceptSpace, training: TrainingSet, rng: np.random.Generator
    ) -> tuple[ConceptSpace, float]:
        """Hook for a subclass to add a model. Return the space, and the share of the concepts.

        The scores of the returned space are already multiplied by that share.
        """
        return space, 1.0

    def _transform_table(self, X: TableLike) -> tuple[np.ndarray, pd.DataFrame]:
        """Return the intents of `X`, and its columns in use."""
        check_is_fitted(self)
        table = validation.convert_table(X)
        return self.scaler_.transform(table), validation.select_scaled_columns(table, self.scaler_)

    def _predict_logits(self, X: TableLike) -> np.ndarray:
        columns, n_rows = self.scaler_._parse_columns(validation.convert_table(X))
        intents = self.scaler_._compute_degrees(columns, n_rows)
        return self._compute_logits(intents, self.additive_model_.compute_scores(columns))

    def _compute_logits(self, intents: np.ndarray, mined_scores: np.ndarray) -> np.ndarray:
        """Return the scores with the offsets of the class weights."""
        return self._compute_scores(intents, mined_scores) + self.class_offsets_

    def _compute_scores(self, intents: np.ndarray, mined_scores: np.ndarray) -> np.ndarray:
        """Return the unweighted logits of `observed_classes_`."""
        return self.space_.compute_scores(intents, self.n_jobs) + mined_scores

    def _label_attributes(self, degrees: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(degrees, columns=self.scaler_.get_feature_names_out())
