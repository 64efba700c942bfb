"""`FCLSCLClassifier`: the concept space, blended with a BiLSTM over the columns."""

from dataclasses import replace
from numbers import Real

import numpy as np
from scipy.special import softmax

from fuzzyfca._messages import Option
from fuzzyfca._utils.progress import Progress
from fuzzyfca._utils.validation import make_missing_extra_error, validate_count
from fuzzyfca.clustering.cmeans import RandomState
from fuzzyfca.errors import InputError
from fuzzyfca.learning.blending import Blend
from fuzzyfca.learning.calibration import ValidationSet, calibrate_scores, sample_validation_set
from fuzzyfca.learning.classifier import ConceptClassifier, TrainingSet
from fuzzyfca.learning.concept_space import ConceptSpace
from fuzzyfca.learning.duplicates import assign_folds
from fuzzyfca.learning.noise_model import compute_label_posterior
from fuzzyfca.learning.sequences import (
    apply_common_scale,
    build_fold_sequences,
    build_sequences,
    fit_common_scale,
)
from fuzzyfca.learning.targets import ClassWeight
from fuzzyfca.scaling.selection import Scales
lazy from fuzzyfca.learning import bilstm

_N_FOLDS = 3
_SHARES = np.array([0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9, 0.98])
_MIN_GAIN = 4.0  # in log-likelihood; early stopping and the choice of a share gain less by chance
_LIKELIHOOD_WEIGHT = 0.5  # tempers the likelihood; a freely fitted share overfits small tables
_VERSION_1_MAX_STEPS = 128


class FCLSCLClassifier(ConceptClassifier):
    """A `ConceptClassifier` with a BiLSTM, for ordered columns. Requires the extra `neural`.

    The network reads the columns as a sequence, so it finds a shape at any offset in a time series
    or a spectrum. Its out-of-fold scores decide its weight in the predictions and in the label
    audit. If they show no gain, both are those of `ConceptClassifier`.

    Parameters
    ----------
    hidden_size : int, default=32
        Size of the hidden state in each direction.
    learning_rate : float, default=0.01
        Learning rate of AdamW, in (0, 1].
    max_epochs : int, default=60
        Maximum number of epochs.
    patience : int, default=8
        Stop after this many epochs without a lower out-of-fold loss. The weights of the best epoch
        are kept.
    device : str, default="cpu"
        A PyTorch device such as "cuda", or "auto" for CUDA if it is available.
    scales, concepts_per_class, fuzzifier, correct_labels, weighted_intents : optional
        Parameters of the concept space, as in `ConceptClassifier`.
    mine_concepts, class_weight : optional
        Further model parameters, as in `ConceptClassifier`.
    random_state, n_jobs, progress : optional
        Execution parameters, as in `ConceptClassifier`.

    Attributes
    ----------
    network_ : dict of str to ndarray
        The weights of the networks, one for each of three folds. The attributes of
        `ConceptClassifier` are set too.
    network_share_ : float
        The weight of the BiLSTM in the scores, from 0 to 1; the concepts have the rest.
    validation_losses_ : ndarray of shape (n_epochs_,)
        The validation loss after each epoch.

    References
    ----------
    .. [1] "Concept learning based on improved FCM-BiLSTM for fuzzy data classification and
       fusion", Scientific Reports, 2025.
    """

    network_: dict[str, np.ndarray]
    network_share_: float
    validation_losses_: np.ndarray

    def __init__(
        self,
        *,
        hidden_size: int = 32,
        learning_rate: float = 0.01,
        max_epochs: int = 60,
        patience: int = 8,
        device: str = "cpu",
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
        super().__init__(
            scales=scales,
            concepts_per_class=concepts_per_class,
            fuzzifier=fuzzifier,
            correct_labels=correct_labels,
            weighted_intents=weighted_intents,
            mine_concepts=mine_concepts,
            class_weight=class_weight,
            random_state=random_state,
            n_jobs=n_jobs,
            progress=progress,
        )
        self.hidden_size = hidden_size
        self.learning_rate = learning_rate
        self.max_epochs = max_epochs
        self.patience = patience
        self.device = device

    @property
    def n_epochs_(self) -> int:
        """Number of epochs that were run."""
        return len(self.validation_losses_)

    def _validate_options(self) -> None:
        super()._validate_options()
        validate_count("hidden_size", self.hidden_size)
        validate_count("max_epochs", self.max_epochs)
        validate_count("patience", self.patience)
        rate = self.learning_rate
        if not isinstance(rate, Real) or not 0 < float(rate) <= 1:
            raise InputError(t"{Option('learning_rate')} must be in (0, 1]; got {rate!r}.")
        self._resolve_device()

    def _resolve_device(self) -> bilstm.Device:
        try:
            return bilstm.resolve_device(self.device)
        except ImportError as error:
            raise make_missing_extra_error("FCLSCLClassifier", "PyTorch", "neural") from error
        except ValueError as error:
            option, reason = Option("device", self.device), str(error)
            raise InputError(t'{option} is unavailable: {reason}. Use "cpu".') from None

    def _fit_head(
        self, space: ConceptSpace, training: TrainingSet, rng: np.random.Generator
    ) -> tuple[ConceptSpace, float]:
        labels, groups = training.labels, training.groups
        common_scale = fit_common_scale(training.intents, training.scaler)
        folds = assign_folds(groups, labels, _N_FOLDS, rng)
        sequences = np.empty((len(labels), folds.max() + 1, len(common_scale[0]), 2), np.float32)
        for fold in range(folds.max() + 1):
            degrees = build_fold_sequences(
                space, training.intents, folds != fold, self.concepts_per_class, rng
            )
            sequences[:, fold] = apply_common_scale(degrees, common_scale)
        with Progress("Training the BiLSTM", self.max_epochs, enabled=self.progress) as bar:
            result = bilstm.train_networks(
                bilstm.TrainingData(sequences, labels, training.row_weights, folds),
                rng,
                hidden_size=self.hidden_size,
                learning_rate=self.learning_rate,
                max_epochs=self.max_epochs,
                patience=self.patience,
                correct_labels=self.correct_labels,
                device=self._resolve_device(),
                report_epoch=bar.set_completed,
            )
        validation = _sample_group_rows(training, rng)
        blend = _fit_network_blend(training.scores, result.scores, validation)
        if blend.share:
            scores = blend.combine_scores(training.scores, result.scores)
            posterior = compute_label_posterior(scores, labels, validation, groups)
            space = replace(
                space,
                members=blend.scale_members(space.members),
                intercepts=(1 - blend.share) * space.intercepts,
                memberships=posterior.memberships if self.correct_labels else space.memberships,
                error_log_odds=posterior.error_log_odds,
                suggested_classes=posterior.memberships.argmax(axis=1),
                wrong_shares=posterior.wrong_shares,
            )
        scales = {"common_scale": common_scale, "output_factor": np.array([blend.factor])}
        self.network_, self.network_share_ = result.weights | scales, blend.share
        self.validation_losses_ = result.losses
        return space, 1 - blend.share

    def _compute_scores(self, intents: np.ndarray, mined_scores: np.ndarray) -> np.ndarray:
        scores = super()._compute_scores(intents, mined_scores)
        return scores + self._compute_network_scores(intents) if self.network_share_ else scores

    def _compute_network_scores(self, intents: np.ndarray) -> np.ndarray:
        device, weights = self._resolve_device(), dict(self.network_)
        sequences = build_sequences(self.space_, intents)
        if "common_scale" not in weights:  # loaded from a file of format version 1
            ranking = np.argsort(-self.space_.attribute_weights, kind="stable")
            sequences = sequences[:, np.sort(ranking[:_VERSION_1_MAX_STEPS])]
            return bilstm.predict_network(bilstm.Version1Network, weights, sequences, device)
        sequences = apply_common_scale(sequences, weights.pop("common_scale"))
        factor = weights.pop("output_factor")
        return factor * bilstm.predict_ensemble(weights, sequences, device)


def _sample_group_rows(training: TrainingSet, rng: np.random.Generator) -> ValidationSet:
    """Return one row of each group of duplicates, with the weight of the group."""
    first_rows = np.unique(training.groups, return_index=True)[1]
    weights = np.bincount(training.groups, training.row_weights)
    sample = sample_validation_set(training.labels[first_rows], weights / weights.mean(), rng)
    return sample._replace(rows=first_rows[sample.rows])


def _fit_network_blend(
    scores: np.ndarray, network_scores: np.ndarray, validation: ValidationSet
) -> Blend:
    """Return the posterior mean of the network's share, or 0 without a significant gain."""
    scores, network_scores = scores[validation.rows], network_scores[validation.rows]
    [(inverse_temperature, *_)] = calibrate_scores([network_scores], validation, None)
    blends = [Blend(share, share * inverse_temperature) for share in _SHARES.tolist()]
    blended = (blend.combine_scores(scores, network_scores) for blend in blends)
    likelihoods = [fit.log_likelihood for fit in calibrate_scores(blended, validation, None)]
    if max(likelihoods) < likelihoods[0] + _MIN_GAIN:
        return Blend()
    share = float(softmax(_LIKELIHOOD_WEIGHT * np.array(likelihoods)) @ _SHARES)
    return Blend(share, share * inverse_temperature)
