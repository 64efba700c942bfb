"""Gradient boosting of fuzzy concepts, with out-of-fold scores for every training row.

One model is boosted per fold, and the result is their mean. The out-of-fold loss stops them.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from fuzzyfca._utils.progress import Progress
from fuzzyfca.constraints.model import Constraints
from fuzzyfca.learning.additive_model import AdditiveModel
from fuzzyfca.learning.condition_table import ConditionTable, build_condition_table
from fuzzyfca.learning.duplicates import assign_folds
from fuzzyfca.learning.rule_constraints import RuleFilter
from fuzzyfca.scaling.column import Column
from fuzzyfca.scaling.scales.base import Scale
from fuzzyfca.subgroups.fuzzy_search import BeamSearch, compute_extent
from fuzzyfca.subgroups.search import Conjunction

MAX_BOOSTED_CLASSES = 30  # with more, each class would get too few of the rounds
_N_FOLDS = 5
_MAX_ROUNDS = 60
_MAX_STALLED_ROUNDS = 8
_ROUND_FACTOR = 1.3  # the mean of the folds' models overfits later than each of them
_LEARNING_RATE = 0.35  # doubled for more than two classes
_L2_PENALTY = 2.0
_BEAM_WIDTH = 2
_CONDITION_COST, _THRESHOLD_COST = 0.5, 2.0
_CUT_COUNT = 15
_ROW_FRACTION = 0.7
_CONDITION_FRACTION, _THRESHOLD_FRACTION = 0.4, 0.1  # sampled for each search
_MIN_CANDIDATES, _MAX_CANDIDATES = 20, 250
_MAX_SEARCH_ROWS = 2048
_MAX_SCORE_CELLS = 40_000  # rows times classes
_MIN_SAMPLE_ROWS = 4000


class _Term(NamedTuple):
    conjunction: Conjunction
    weights: np.ndarray
    intercepts: np.ndarray


def boost_concepts(
    columns: Mapping[str, Column],
    attribute_scales: Mapping[str, Scale],
    labels: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    rng: np.random.Generator,
    bar: Progress,
) -> tuple[AdditiveModel, np.ndarray]:
    """Return the model, and out-of-sample scores of shape (n_rows, n_classes).

    The rows of each of `groups` share a fold.
    """
    n_classes = labels.max() + 1
    max_rows = max(_MIN_SAMPLE_ROWS, _MAX_SCORE_CELLS // n_classes)
    table = build_condition_table(
        columns,
        attribute_scales,
        labels,
        weights,
        groups,
        rng,
        cut_count=_CUT_COUNT,
        max_rows=max_rows,
    )
    folds = assign_folds(groups, labels, _N_FOLDS, rng)
    priors = np.log(table.targets @ table.weights / table.weights.sum() + 1e-9)
    is_allowed = cache(RuleFilter(table.conditions, Constraints(), attribute_scales).is_allowed)
    rounds, best_round, sample_scores = _run_rounds(
        table, folds[table.rows], priors, is_allowed, rng, bar
    )

    def build_model(terms: list[_Term], factor: float) -> AdditiveModel:
        merged: defaultdict[Conjunction, np.ndarray] = defaultdict(lambda: np.zeros(n_classes))
        for term in terms:
            merged[term.conjunction] += factor * term.weights
        intercepts = priors + factor * sum(term.intercepts for term in terms)
        matrix = np.array(list(merged.values())).reshape(len(merged), n_classes)
        return AdditiveModel.from_candidates(table.conditions, list(merged), matrix, intercepts)

    scores = np.empty((len(labels), n_classes))
    if len(table.rows) < len(labels):
        # A row outside the sample may have a duplicate in it, so it is scored by its fold's model.
        for fold in range(_N_FOLDS):
            rows = np.flatnonzero(folds == fold)
            model = build_model([terms[fold] for terms in rounds[:best_round]], 1)
            sample = {name: column.take_rows(rows) for name, column in columns.items()}
            scores[rows] = model.compute_scores(sample)
    scores[table.rows] = sample_scores
    kept_rounds = rounds[: int(_ROUND_FACTOR * best_round) + 1]
    return build_model([*terms for terms in kept_rounds], 1 / _N_FOLDS), scores


def _run_rounds(
    table: ConditionTable,
    folds: np.ndarray,
    priors: np.ndarray,
    is_allowed: Callable[[Conjunction], bool],
    rng: np.random.Generator,
    bar: Progress,
) -> tuple[list[list[_Term]], int, np.ndarray]:
    """Return each round's term per fold, the best number of rounds, and its out-of-fold scores."""
    (n_classes, n_rows), targets = table.targets.shape, table.targets
    labels, rows = targets.argmax(axis=0), np.arange(n_rows)
    is_threshold = table.find_fine_thresholds()
    search = BeamSearch(
        table.degrees, _CONDITION_COST + _THRESHOLD_COST * is_threshold, _BEAM_WIDTH, is_allowed
    )
    fractions = np.where(is_threshold, _THRESHOLD_FRACTION, _CONDITION_FRACTION)
    fractions *= np.clip(fractions.sum(), _MIN_CANDIDATES, _MAX_CANDIDATES) / max(
        fractions.sum(), 1e-9
    )
    learning_rate = _LEARNING_RATE * (1 if n_classes == 2 else 2)
    window_rows = min(n_rows, _MAX_SEARCH_ROWS)

    # The axes are fold, class and row.
    fold_weights = (table.weights * (folds != np.arange(_N_FOLDS)[:, None, None])).astype(
        np.float32
    )
    scores = np.tile(priors[:, None].astype(np.float32), (_N_FOLDS, 1, n_rows))
    rounds: list[list[_Term]] = []
    best_loss, best_round, best_scores = np.inf, 0, scores[0].T.copy()
    while True:
        probabilities = np.exp(scores - scores.max(axis=1, keepdims=True))
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        loss = -np.log(probabilities[folds, labels, rows] + 1e-9) @ table.weights
        if loss < best_loss:
            best_loss, best_round, best_scores = loss, len(rounds), scores[folds, :, rows]
        is_stalled = len(rounds) - best_round > max(_MAX_STALLED_ROUNDS, n_classes)
        if is_stalled or len(rounds) == _MAX_ROUNDS or not table.conditions:
            return rounds, best_round, best_scores
        gradients = (targets - probabilities) * fold_weights
        hessians = probabilities * (1 - probabilities) * fold_weights
        masks = rng.random((_N_FOLDS, 1, window_rows), np.float32) < _ROW_FRACTION
        # The search fits one class per round, so its cost does not grow with their number.
        output = slice(len(rounds) % n_classes, len(rounds) % n_classes + 1)
        conjunctions = []
        for fold, first_row in enumerate(
            rng.integers(0, n_rows - window_rows + 1, _N_FOLDS).tolist()
        ):
            window = fold, output, slice(first_row, first_row + window_rows)
            statistics = gradients[window] * masks[fold], hessians[window] * masks[fold]
            candidates = np.flatnonzero(rng.random(len(fractions)) < fractions)
            _, conjunction = search.find_best_conjunction(
                *statistics, _L2_PENALTY, candidates, first_row
            )
            conjunctions.append(conjunction or (0,))  # the sample of conditions may be empty

        extents = np.array([compute_extent(table.degrees, each) for each in conjunctions])[:, None]
        means = np.vecdot(hessians, extents) / (hessians.sum(axis=2) + 1e-9)
        features = extents - means[..., None]
        curvatures = np.vecdot(hessians * features, features) + _L2_PENALTY
        steps = learning_rate * np.vecdot(gradients, features) / curvatures
        scores += steps[..., None] * features
        rounds.append(list(map(_Term, conjunctions, steps, -steps * means, strict=True)))
        bar.set_completed(len(rounds))
