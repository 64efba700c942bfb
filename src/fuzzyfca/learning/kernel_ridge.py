"""Weighted kernel ridge regression of class memberships.

One Cholesky factorization gives, for any targets, the dual coefficients, the marginal likelihood
and the leave-one-out (LOO) predictions. The kernel is 1 + similarity, where the 1 provides the
intercept. An object of weight w has the penalty `penalty / w`.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from fuzzyfca._utils.chunking import MEMORY_CELLS, iter_row_slices
from fuzzyfca._utils.parallel import map_on_threads
from fuzzyfca.learning.cholesky import invert_cholesky
from fuzzyfca.learning.similarity import Similarity

PENALTIES = 10 ** np.arange(-3, 1.6, 0.5)
_JITTER = 1e-4  # keeps the landmark kernel positive definite when landmarks nearly coincide
_MAX_CACHED_CELLS = 12_000_000  # of a Nyström kernel; a larger one is recomputed on each use


class Solution(NamedTuple):
    """The fit of one target matrix."""

    coefficients: np.ndarray
    """Shape (n_landmarks, n_classes)."""
    loo_predictions: np.ndarray
    """Shape (n_objects, n_classes)."""
    log_likelihood: float
    """The marginal log-likelihood per class, up to a constant."""


class ExactRegression:
    """Regression in which every object is a landmark. `kernel` is `compute_gram_kernel`'s."""

    def __init__(
        self, similarity: Similarity, kernel: np.ndarray, penalty_index: int, weights: np.ndarray
    ):
        self.similarity, self.penalty_index = similarity, penalty_index
        self._factor = invert_cholesky(kernel, PENALTIES[penalty_index] / weights)
        self._inverse_diagonal = np.einsum("ij,ij->j", self._factor, self._factor)
        self._log_det = -2 * np.log(self._factor.diagonal(), dtype=float).sum()

    def fit_targets(self, targets: np.ndarray) -> Solution:
        """Solve for `targets` of shape (n_objects, n_classes)."""
        whitened = self._factor @ targets.astype(self._factor.dtype)
        coefficients = (self._factor.T @ whitened).astype(float)
        residual = np.square(whitened).sum(dtype=float)
        return Solution(
            coefficients,
            targets - coefficients / self._inverse_diagonal[:, None],
            _compute_log_likelihood(len(targets), residual, self._log_det),
        )


class NystroemRegression:
    """Regression of all objects on their kernel values to the `landmarks` rows.

    The kernel is processed in row slices, so memory is linear in n_objects.
    """

    def __init__(
        self,
        similarity: Similarity,
        intents: np.ndarray,
        penalty_index: int,
        weights: np.ndarray,
        landmarks: np.ndarray,
        n_jobs: int | None,
    ):
        self.similarity, self.penalty_index = similarity, penalty_index
        self._n_jobs, self._root_weights = n_jobs, np.sqrt(weights)[:, None]
        points = similarity.transform_intents(intents)
        self._points = points.astype(np.float32)
        self._landmarks = self._points[landmarks]
        self._blocks: dict[int, np.ndarray] = {}

        penalty = PENALTIES[penalty_index]
        prior = similarity.compute_kernel(points[landmarks], points[landmarks]) + 1
        prior[np.diag_indices_from(prior)] += _JITTER
        gram = sum(self._map_kernel(lambda block, _: _compute_gram(block)))
        self._factor = invert_cholesky(gram + penalty * prior, 0.0)
        prior_diagonal = get_lapack_funcs("potrf", [prior])(prior.T, True)[0].diagonal()
        self._log_det = (
            (len(points) - len(landmarks)) * np.log(penalty)
            - np.log(weights).sum()
            - 2 * np.log(self._factor.diagonal() * prior_diagonal).sum()
        )
        factor = self._factor.astype(np.float32)
        multiply = get_blas_funcs("trmm", [factor])
        leverages = self._map_kernel(
            lambda block, _: np.square(multiply(1.0, factor, block.T, lower=True)).sum(axis=0)
        )
        self._loo_divisors = np.maximum(1 - np.concatenate(list(leverages)), 1e-3)[:, None]

    def fit_targets(self, targets: np.ndarray) -> Solution:
        """Solve for `targets` of shape (n_objects, n_classes)."""
        scaled = targets * self._root_weights
        whitened = self._factor @ sum(self._map_kernel(lambda block, rows: block.T @ scaled[rows]))
        coefficients = self._factor.T @ whitened
        fitted = np.concatenate(list(self._map_kernel(lambda block, _: block @ coefficients)))
        errors = (scaled - fitted) / self._root_weights
        unexplained = np.square(scaled).sum() - np.square(whitened).sum()
        residual = unexplained / PENALTIES[self.penalty_index]
        return Solution(
            coefficients,
            targets - errors / self._loo_divisors,
            _compute_log_likelihood(len(targets), residual, self._log_det),
        )

    def _map_kernel(
        self, function: Callable[[np.ndarray, slice], np.ndarray]
    ) -> Iterator[np.ndarray]:
        """Yield `function(block, rows)` for row slices of the kernel times the root weights."""
        n_objects, n_landmarks = len(self._points), len(self._landmarks)

        def process_slice(rows: slice) -> np.ndarray:
            if (block := self._blocks.get(rows.start)) is None:
                block = self.similarity.compute_kernel(self._points[rows], self._landmarks)
                block += 1
                block *= self._root_weights[rows].astype(np.float32)
                if n_objects * n_landmarks <= _MAX_CACHED_CELLS:
                    self._blocks[rows.start] = block
            return function(block, rows)

        slices = iter_row_slices(n_objects, MEMORY_CELLS, n_landmarks)
        return map_on_threads(process_slice, slices, self._n_jobs)


type Regression = ExactRegression | NystroemRegression


def compute_gram_kernel(similarity: Similarity, intents: np.ndarray) -> np.ndarray:
    """Return 1 + the similarity of every pair of `intents`, in float32."""
    points = similarity.transform_intents(intents)
    points = (points - points.mean(axis=0)).astype(np.float32)
    kernel = similarity.compute_kernel(points, points)
    np.fill_diagonal(kernel, 1)
    kernel += 1
    return kernel


def compute_influences(
    similarity: Similarity, landmarks: np.ndarray, intents: np.ndarray, penalty_weights: np.ndarray
) -> np.ndarray:
    """Return the weight of each landmark's target in each prediction, summed over `PENALTIES`."""
    others = similarity.transform_intents(landmarks)
    kernel = similarity.compute_kernel(others, others) + 1
    cross_kernel = similarity.compute_kernel(similarity.transform_intents(intents), others) + 1
    influences = np.zeros_like(cross_kernel)
    for index in np.flatnonzero(penalty_weights):
        factor = invert_cholesky(kernel, PENALTIES[index])
        influences += penalty_weights[index] * (cross_kernel @ factor.T @ factor)
    return influences


def _compute_log_likelihood(n_objects: int, residual: float, log_det: float) -> float:
    """`residual` is yᵀC⁻¹y and `log_det` is log |C|, for the covariance C of the targets y."""
    return float(-0.5 * (n_objects * np.log(max(residual, 1e-300)) + log_det))


def _compute_gram(block: np.ndarray) -> np.ndarray:
    block = block.astype(np.float64)
    return block.T @ block
