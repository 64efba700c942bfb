"""Selection of kernels, penalties and Nyström landmarks, which bounds the cost of a fit.

A small table is fitted with every kernel and penalty. On a larger one, they are ranked on a
sample, and only the best few and their neighbours in the grid are fitted on all objects.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from fuzzyfca._utils.chunking import MEMORY_CELLS, iter_row_slices
from fuzzyfca._utils.parallel import map_on_threads
from fuzzyfca._utils.progress import Progress
from fuzzyfca.learning.calibration import ValidationSet
from fuzzyfca.learning.duplicates import index_distinct_rows
from fuzzyfca.learning.ensemble import Candidate, compute_log_weights, fit_candidates
from fuzzyfca.learning.kernel_ridge import (
    PENALTIES,
    ExactRegression,
    NystroemRegression,
    Regression,
    compute_gram_kernel,
)
from fuzzyfca.learning.similarity import Similarity

MAX_EXHAUSTIVE_OBJECTS = 400
_SAMPLE_OBJECTS = 300
_SAMPLE_PENALTIES = (1, 3, 5, 7)  # indices into PENALTIES
_CANDIDATES_AT_1000_OBJECTS = 8
_MIN_CANDIDATES, _MAX_CANDIDATES = 3, 24
_BANDWIDTH_STEP = 2.5
_MIN_LANDMARKS, _MAX_LANDMARKS = 600, 1800
_LANDMARKS_PER_ROOT_ATTRIBUTE = 150
_MAX_EXACT_RATIO = 1.5  # n_objects / n_landmarks up to which the exact regression is as fast
_WORK_BUDGET = 1e11  # n_objects × n_landmarks²
_MARGIN_DECAY = 2.0  # how strongly landmarks concentrate on objects with a small margin

type Setting = tuple[Similarity, int]
"""A kernel and an index into `PENALTIES`."""


@dataclass(frozen=True, eq=False)
class RegressionProblem:
    """The objects to regress on. Duplicates have been merged."""

    intents: np.ndarray
    memberships: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    """With a mean of 1."""
    n_jobs: int | None

    def build_regressions(
        self, settings: Sequence[Setting], landmarks: np.ndarray | None = None
    ) -> list[Regression]:
        """Parallelize exact regressions over kernels, and Nyström regressions over rows."""
        if landmarks is not None and len(landmarks) < len(self.intents):
            return [
                NystroemRegression(
                    kernel, self.intents, index, self.weights, landmarks, self.n_jobs
                )
                for kernel, index in settings
            ]

        def build_exact(similarity: Similarity) -> list[Regression]:
            kernel = compute_gram_kernel(similarity, self.intents)
            indices = [index for other, index in settings if other is similarity]
            return [ExactRegression(similarity, kernel, index, self.weights) for index in indices]

        kernels = dict.fromkeys(kernel for kernel, _ in settings)
        return list(chain.from_iterable(map_on_threads(build_exact, kernels, self.n_jobs)))


def select_candidates(
    kernels: list[Similarity],
    problem: RegressionProblem,
    validation: ValidationSet,
    rng: np.random.Generator,
    bar: Progress,
) -> tuple[list[Candidate], np.ndarray]:
    """Return the candidates that were fitted on all objects, and the sorted landmark rows."""
    n_objects = len(problem.intents)
    if n_objects <= MAX_EXHAUSTIVE_OBJECTS:
        grid = [(kernel, index) for kernel in kernels for index in range(len(PENALTIES))]
        regressions = problem.build_regressions(grid)
        return fit_candidates(regressions, problem.memberships, validation), np.arange(n_objects)

    class_weights = problem.weights / np.sqrt(np.bincount(problem.labels))[problem.labels]
    rows = _sample_indices(class_weights, _SAMPLE_OBJECTS, rng)
    trials = _rank_on_sample(kernels, problem, rows)
    n_graded = int(np.count_nonzero((problem.intents[rows] % 1).any(axis=0)))
    landmarks = _select_landmarks(problem, trials[0], rows, class_weights, n_graded, rng)
    budget = round(_CANDIDATES_AT_1000_OBJECTS * (1000 / n_objects) ** 2.5)
    budget = min(max(budget, _MIN_CANDIDATES), _MAX_CANDIDATES)
    if not n_graded:  # on crisp attributes, the families of kernels differ little
        budget = (budget + 1) // 2
    bar.total = budget

    # Half of the budget goes to the best setting of each family, then of each other bandwidth.
    ranked = [_get_setting(trial) for trial in trials]
    by_family = _drop_repeated(ranked, [kernel.name for kernel, _ in ranked])
    by_kernel = _drop_repeated(ranked, [kernel for kernel, _ in ranked])
    batch = list(dict.fromkeys(by_family + by_kernel))[: (budget + 1) // 2]
    candidates: list[Candidate] = []
    while batch:
        regressions = problem.build_regressions(batch, landmarks)
        candidates += fit_candidates(regressions, problem.memberships, validation)
        bar.set_completed(len(candidates))
        order = np.argsort(-compute_log_weights(candidates, len(validation.rows)), kind="stable")
        ranked = [_get_setting(candidates[index]) for index in order]
        batch = _propose_settings(ranked)[: min(2, budget - len(candidates))]
    return candidates, landmarks


def propose_lower_penalty(candidates: list[Candidate], n_validation_rows: int) -> list[Setting]:
    """Return the best kernel with a lower penalty, unless that is among `candidates`."""
    settings = [_get_setting(candidate) for candidate in candidates]
    kernel, index = settings[compute_log_weights(candidates, n_validation_rows).argmax()]
    return [(kernel, index - 1)] if _is_new_setting((kernel, index - 1), settings) else []


def _rank_on_sample(
    kernels: list[Similarity], problem: RegressionProblem, rows: np.ndarray
) -> list[Candidate]:
    """Return the candidates on `rows`, the best first. The weights have entered the sampling."""
    labels, weights = problem.labels[rows], np.ones(len(rows))
    sample = RegressionProblem(
        problem.intents[rows], problem.memberships[rows], labels, weights, problem.n_jobs
    )
    grid = [(kernel, index) for kernel in kernels for index in _SAMPLE_PENALTIES]
    validation = ValidationSet(np.arange(len(rows)), labels, weights)
    trials = fit_candidates(sample.build_regressions(grid), sample.memberships, validation)
    order = np.argsort(-compute_log_weights(trials, len(rows)), kind="stable")
    return [trials[index] for index in order]


def _propose_settings(ranked: list[Setting]) -> list[Setting]:
    """Return the grid neighbours of the best setting that has any that are not in `ranked`."""
    for kernel, index in ranked:
        # The full table supports a narrower bandwidth than the sample, so that comes first.
        narrower = replace(kernel, gamma=kernel.gamma * _BANDWIDTH_STEP)
        neighbours = [
            (narrower, index),
            (narrower, index + 1),
            (kernel, index + 1),
            (kernel, index - 1),
            (replace(kernel, gamma=kernel.gamma / _BANDWIDTH_STEP), index),
        ]
        if proposals := [each for each in neighbours if _is_new_setting(each, ranked)]:
            return proposals
    return []


def _is_new_setting(setting: Setting, known: list[Setting]) -> bool:
    kernel, index = setting
    return 0 <= index < len(PENALTIES) and not any(
        (other.name, other_index) == (kernel.name, index) and 0.6 < other.gamma / kernel.gamma < 1.6
        for other, other_index in known
    )


def _get_setting(candidate: Candidate) -> Setting:
    return candidate.regression.similarity, candidate.regression.penalty_index


def _drop_repeated(settings: list[Setting], keys: Sequence[object]) -> list[Setting]:
    """Keep the first of `settings` for each key."""
    return [settings[keys.index(key)] for key in dict.fromkeys(keys)]


def _select_landmarks(
    problem: RegressionProblem,
    trial: Candidate,
    sample_rows: np.ndarray,
    class_weights: np.ndarray,
    n_graded: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Sample distinct rows, mostly near the class boundaries of `trial`, or return all rows.

    `n_graded` is the number of attributes that have degrees other than 0 and 1.
    """
    intents, similarity = problem.intents, trial.regression.similarity
    size = _MIN_LANDMARKS + _LANDMARKS_PER_ROOT_ATTRIBUTE * np.sqrt(n_graded)
    size = min(size, _MAX_LANDMARKS, max(np.sqrt(_WORK_BUDGET / len(intents)), _MIN_LANDMARKS))
    if len(intents) <= _MAX_EXACT_RATIO * size + _SAMPLE_OBJECTS:
        return np.arange(len(intents))

    points = similarity.transform_intents(intents).astype(np.float32)
    coefficients = trial.solution.coefficients.astype(np.float32)
    parts = map_on_threads(
        lambda part: (
            (similarity.compute_kernel(points[part], points[sample_rows]) + 1) @ coefficients
        ),
        iter_row_slices(len(points), MEMORY_CELLS, len(sample_rows)),
        problem.n_jobs,
    )
    scores = np.sort(np.concatenate(list(parts)) + trial.means, axis=1)
    margins = scores[:, -1] - scores[:, -min(2, scores.shape[1])]
    weights = class_weights * np.exp(-_MARGIN_DECAY * margins / (margins.mean() + 1e-9))
    distinct = np.unique(index_distinct_rows(intents), return_index=True)[1]
    return np.sort(distinct[_sample_indices(weights[distinct], int(size), rng)])


def _sample_indices(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Return a sorted weighted sample without replacement."""
    keys = rng.exponential(size=len(weights)) / (weights + 1e-300)
    return np.sort(np.argsort(keys)[:size])
