"""The concept space: the fitted state of both classifiers. docs/learning.md lists its steps."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from fuzzyfca._utils.chunking import MEMORY_CELLS, iter_row_slices
from fuzzyfca._utils.parallel import map_on_threads
from fuzzyfca._utils.progress import Progress
from fuzzyfca.learning.blending import Blend, fit_blend
from fuzzyfca.learning.calibration import sample_validation_set
from fuzzyfca.learning.duplicates import compute_group_means
from fuzzyfca.learning.ensemble import EnsembleMember, combine_candidates, fit_candidates
from fuzzyfca.learning.feature_weights import compute_inverse_std, compute_univariate_weights
from fuzzyfca.learning.kernel_ridge import PENALTIES, compute_influences
from fuzzyfca.learning.kernel_selection import (
    MAX_EXHAUSTIVE_OBJECTS,
    RegressionProblem,
    propose_lower_penalty,
    select_candidates,
)
from fuzzyfca.learning.noise_model import compute_label_posterior
from fuzzyfca.learning.pseudo_concepts import PseudoConcepts, fit_pseudo_concepts
from fuzzyfca.learning.similarity import Similarity, build_similarities, scale_bandwidths

_MIN_CORRECTED_FRACTION = 0.05  # above this, the corrected targets may need a lower penalty

# BLAS is limited to one thread, and `map_on_threads` distributes fixed tasks, so that no result
# depends on n_jobs. The controller is cached because its constructor scans all loaded libraries.
_get_thread_pools = cache(ThreadpoolController)


@dataclass(frozen=True, eq=False)
class ConceptSpace:
    """The model of a fuzzy decision context. Classes are integers from 0."""

    landmarks: np.ndarray
    """The indices of the training rows that new objects are compared with."""
    intents: np.ndarray
    """The ordinary intents of the landmarks."""
    weighted_intents: np.ndarray
    """Their weighted intents; equal to `intents` unless that kernel was a candidate."""
    members: list[EnsembleMember]
    intercepts: np.ndarray
    pseudo_concepts: PseudoConcepts
    attribute_weights: np.ndarray
    memberships: np.ndarray
    """The class memberships of all training objects: the targets of the ensemble."""
    error_log_odds: np.ndarray
    """The log-odds that each training label is wrong."""
    suggested_classes: np.ndarray
    """The most probable class of each training object."""
    wrong_shares: np.ndarray
    """The estimate and the upper bound for each class, as in `LabelPosterior`."""
    uses_weighted_intents: bool

    def compute_scores(self, intents: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        """Return the class scores (logits) of new objects."""
        landmark_points = [
            member.similarity.transform_intents(self._get_landmark_intents(member.similarity))
            for member in self.members
        ]

        def score_slice(rows: slice) -> np.ndarray:
            scores = np.tile(self.intercepts, (len(intents[rows]), 1))
            for member, others in zip(self.members, landmark_points, strict=True):
                similarity = member.similarity
                points = similarity.transform_intents(self._map_intents(intents[rows], similarity))
                scores += similarity.compute_kernel(points, others) @ member.coefficients
            return scores

        slices = iter_row_slices(len(intents), MEMORY_CELLS, len(self.intents))
        with _get_thread_pools().limit(limits=1, user_api="blas"):
            parts = map_on_threads(score_slice, slices, n_jobs)
            return np.concatenate([np.empty((0, len(self.intercepts))), *parts])

    def compute_influences(self, intents: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        """Return the weight of each landmark in the scores, of shape (n_objects, n_landmarks).

        The weights are exact if every training object is a landmark of weight 1.
        """

        def compute_term(member: EnsembleMember) -> np.ndarray:
            similarity = member.similarity
            landmarks = self._get_landmark_intents(similarity)
            inputs = self._map_intents(intents, similarity)
            return compute_influences(similarity, landmarks, inputs, member.penalty_weights)

        with _get_thread_pools().limit(limits=1, user_api="blas"):
            terms = map_on_threads(compute_term, self.members, n_jobs)
            influences = sum(terms, np.zeros((len(intents), len(self.intents))))
        return influences / sum(member.penalty_weights.sum() for member in self.members)

    def _get_landmark_intents(self, similarity: Similarity) -> np.ndarray:
        return self.weighted_intents if similarity.is_weighted else self.intents

    def _map_intents(self, intents: np.ndarray, similarity: Similarity) -> np.ndarray:
        """Convert ordinary intents to the kind that `similarity` compares."""
        if similarity.is_weighted:
            return self.pseudo_concepts.compute_weighted_intents(intents)
        return intents


def fit_concept_space(
    intents: np.ndarray,
    labels: np.ndarray,
    rng: np.random.Generator,
    *,
    row_weights: np.ndarray,
    groups: np.ndarray,
    mined_scores: np.ndarray | None,
    concepts_per_class: int | None,
    fuzzifier: float,
    correct_labels: bool,
    use_weighted_intents: bool,
    n_jobs: int | None,
    progress: bool,
) -> tuple[ConceptSpace, np.ndarray, Blend]:
    """Return the concept space, the out-of-sample scores of the training objects, and the blend.

    `row_weights` are positive. The rows of each of `groups` (duplicates) are regressed as one
    object, so they are left out together. `mined_scores` are the out-of-fold scores of the mined
    concepts. The returned scores include their term, and those of the space do not.
    """
    one_hot = np.eye(labels.max() + 1)[labels]
    first_rows = np.unique(groups, return_index=True)[1]
    group_weights = np.bincount(groups, row_weights)
    problem = RegressionProblem(
        compute_group_means(intents, groups, row_weights),
        compute_group_means(one_hot, groups, row_weights),
        labels[first_rows],
        group_weights / group_weights.mean(),
        n_jobs,
    )
    validation = sample_validation_set(problem.labels, problem.weights, rng)
    row_validation = validation._replace(rows=first_rows[validation.rows])  # rows, not groups
    bar = Progress("Learning concepts", enabled=progress)
    with _get_thread_pools().limit(limits=1, user_api="blas"), bar:
        targets = _shrink_memberships(problem.memberships, row_weights[first_rows])
        kernels = build_similarities(problem.intents, targets, rng)
        candidates, landmarks = select_candidates(kernels, problem, validation, rng, bar)
        regressions = [candidate.regression for candidate in candidates]

        # Labels are corrected once: iterating would merge a small class into a large one.
        loo_scores = combine_candidates(candidates, len(validation.rows)).loo_scores[groups]
        blend = fit_blend(loo_scores, mined_scores, row_validation)
        loo_scores = blend.combine_scores(loo_scores, mined_scores)
        posterior = compute_label_posterior(loo_scores, labels, row_validation, groups)
        memberships = posterior.memberships if correct_labels else one_hot
        noise_matrix = posterior.noise_matrix if correct_labels else None

        weights = compute_univariate_weights(intents, _shrink_memberships(memberships, row_weights))
        scales = np.sqrt(weights) * compute_inverse_std(intents)
        concepts = fit_pseudo_concepts(
            intents, memberships, scales, concepts_per_class, fuzzifier, rng
        )
        targets = compute_group_means(memberships, groups, row_weights)
        if 1 - memberships[one_hot > 0].mean() > _MIN_CORRECTED_FRACTION:
            settings = propose_lower_penalty(candidates, len(validation.rows))
            regressions += problem.build_regressions(settings, landmarks)
        weighted = problem.intents
        # On more objects, the kernel of the weighted intents is too coarse to get any weight.
        if use_weighted_intents and len(first_rows) <= MAX_EXHAUSTIVE_OBJECTS:
            weighted = concepts.compute_loo_intents(problem.intents, targets)
            base = Similarity("weighted intent", scales, is_weighted=True)
            [kernel] = scale_bandwidths(base, (1.5,), weighted)
            settings = [(kernel, index) for index in range(len(PENALTIES))]
            regressions += replace(problem, intents=weighted).build_regressions(settings)
        candidates = fit_candidates(regressions, targets, validation, noise_matrix)
        ensemble = combine_candidates(candidates, len(validation.rows))
    space = ConceptSpace(
        landmarks=first_rows[landmarks],
        intents=problem.intents[landmarks],
        weighted_intents=weighted[landmarks],
        members=blend.scale_members(ensemble.members),
        intercepts=(1 - blend.share) * ensemble.intercepts,
        pseudo_concepts=concepts,
        attribute_weights=weights,
        memberships=memberships,
        error_log_odds=posterior.error_log_odds,
        suggested_classes=posterior.memberships.argmax(axis=1),
        wrong_shares=posterior.wrong_shares,
        uses_weighted_intents=use_weighted_intents,
    )
    # Scores fitted on corrected memberships would leak each label through its neighbours.
    return space, loo_scores, blend


def _shrink_memberships(memberships: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
    """Move rows of a weight below 1 towards the mean, so that they affect no attribute weight."""
    return memberships + (memberships.mean(axis=0) - memberships) * np.maximum(
        1 - row_weights[:, None], 0
    )
