"""`FuzzyCMeans`: fuzzy c-means as a scikit-learn estimator."""

import warnings
from numbers import Real
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import kmeans_plusplus
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, validate_data
lazy import pandas as pd

from fuzzyfca._messages import Message, Option
from fuzzyfca._utils.formatting import format_count
from fuzzyfca._utils.progress import Progress
from fuzzyfca._utils.validation import validate_count
from fuzzyfca.clustering.steps import StepResult, memberships, update_centres, validate_fuzzifier
from fuzzyfca.clustering.validity import (
    compute_partition_coefficient,
    compute_partition_entropy,
    compute_xie_beni,
)
from fuzzyfca.core.frames import convert_to_pandas
from fuzzyfca.errors import InputError, LimitError

type RandomState = int | np.random.RandomState | None

MAX_CLUSTERS = 10_000
MAX_MEMBERSHIPS = 1_000_000_000
_MAX_INIT_POINTS = 30_000
_MERGE_TOLERANCE = 0.02  # centres within this fraction of their clusters' radius have merged
_MAX_MAGNITUDE = 1e140  # sums of squares of larger values overflow


class _Run(NamedTuple):
    centres: np.ndarray
    step: StepResult
    n_iter: int
    converged: bool


class FuzzyCMeans(ClusterMixin, BaseEstimator):
    """Fuzzy c-means: each point has a membership in every cluster, and these sum to 1.

    Distances are Euclidean, so standardize columns that are in different units.

    Parameters
    ----------
    n_clusters : int, default=3
        Number of clusters.
    fuzzifier : float, default=2.0
        Greater than 1. Values near 1 give crisp clusters, as in k-means.
    init : "k-means++" or array-like of shape (n_clusters, n_features), default="k-means++"
        The initialization method, or the initial centres.
    n_init : int, default=1
        Number of k-means++ initializations. The run with the lowest objective is kept.
    max_iter : int, default=300
        Maximum number of iterations of one run.
    tol : float, default=1e-4
        A run has converged when no centre moves by more than `tol` times the root mean square
        distance from the points to their centres.
    random_state : int, RandomState or None, default=0
        Seed of the initialization. NumPy's global state is never used.
    n_jobs : int, optional
        Number of threads; by default, all cores. The result does not depend on it.
    progress : bool, default=True
        Whether to show a progress bar during a long fit.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centres, in lexicographic order unless `init` is an array.
    memberships_ : ndarray of shape (n_points, n_clusters)
        The memberships of the training points.
    labels_ : ndarray of shape (n_points,)
        The cluster of highest membership for each training point.
    objective_ : float
        Σ weight × membership^fuzzifier × distance².
    n_iter_ : int
        Number of iterations of the best run.
    converged_ : bool
        Whether that run reached `tol`.
    partition_coefficient_, partition_entropy_, xie_beni_ : float
        Validity indices; see `fuzzyfca.clustering.validity`.

    References
    ----------
    .. [1] J. C. Bezdek, "Pattern Recognition with Fuzzy Objective Function Algorithms", 1981.
    """

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        fuzzifier: float = 2.0,
        init: ArrayLike = "k-means++",
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: bool = True,
    ):
        self.n_clusters = n_clusters
        self.fuzzifier = fuzzifier
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Compute the cluster centres.

        Parameters
        ----------
        X : array-like of shape (n_points, n_features)
            The points.
        y : None
            Ignored.
        sample_weight : float or array-like of shape (n_points,), optional
            Non-negative weights. A point of weight 2 counts as two points.

        Returns
        -------
        FuzzyCMeans
            The fitted estimator.

        Raises
        ------
        InputError
            If a parameter is invalid, a value is not finite, or `n_clusters` exceeds `n_points`.

        Warns
        -----
        ConvergenceWarning
            If centres merge.
        """
        self._validate_options()
        points = self._validate_points(X, reset=True)
        weights = validate_sample_weight(sample_weight, len(points))
        self._validate_size(len(points), int(np.count_nonzero(weights)))
        initial_centres = self._init_centres(points, weights)
        runs = (self._run_iterations(points, weights, centres) for centres in initial_centres)
        best = min(runs, key=lambda run: run.step.costs.sum())
        self._warn_if_merged(best, initial_centres[0])
        centres, step, self.n_iter_, self.converged_ = best
        if isinstance(self.init, str):
            centres = centres[np.lexsort(centres.T[::-1])]
        self.cluster_centers_ = centres
        self.objective_ = float(step.costs.sum())
        self.memberships_ = self._compute_memberships(points)
        self.labels_ = self.memberships_.argmax(axis=1)
        self.partition_coefficient_ = compute_partition_coefficient(self.memberships_, weights)
        self.partition_entropy_ = compute_partition_entropy(self.memberships_, weights)
        self.xie_beni_ = compute_xie_beni(self.objective_, float(weights.sum()), centres)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Compute the memberships of new points in the fitted clusters.

        Parameters
        ----------
        X : array-like of shape (n_points, n_features)
            The points.

        Returns
        -------
        ndarray of shape (n_points, n_clusters)
            Each row sums to 1.
        """
        check_is_fitted(self)
        return self._compute_memberships(self._validate_points(X, reset=False))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Assign each point to the cluster of its highest membership.

        Parameters
        ----------
        X : array-like of shape (n_points, n_features)
            The points.

        Returns
        -------
        ndarray of shape (n_points,)
            Cluster indices.
        """
        return self.predict_proba(X).argmax(axis=1)

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Compute the negated objective on `X`.

        Parameters
        ----------
        X : array-like of shape (n_points, n_features)
            The points.
        y : None
            Ignored.
        sample_weight : float or array-like of shape (n_points,), optional
            Non-negative weights. A point of weight 2 counts as two points.

        Returns
        -------
        float
            Higher is better.
        """
        check_is_fitted(self)
        points = self._validate_points(X, reset=False)
        weights = validate_sample_weight(sample_weight, len(points))
        step = update_centres(points, weights, self.cluster_centers_, self.fuzzifier, self.n_jobs)
        return -float(step.costs.sum())

    def _compute_memberships(self, points: np.ndarray) -> np.ndarray:
        centres = self.cluster_centers_
        return memberships(points, centres, fuzzifier=self.fuzzifier, n_jobs=self.n_jobs)

    def _run_iterations(self, points: np.ndarray, weights: np.ndarray, centres: np.ndarray) -> _Run:
        step = update_centres(points, weights, centres, self.fuzzifier, self.n_jobs)
        with Progress("Fuzzy c-means", enabled=self.progress) as bar:
            for n_iter in range(1, self.max_iter + 1):
                shifts = np.abs(step.centres - centres)
                shifts[shifts <= 4 * np.spacing(np.abs(centres))] = 0  # rounding error
                max_shift = np.square(shifts).sum(axis=1).max()
                converged = bool(max_shift * step.masses.sum() <= self.tol**2 * step.costs.sum())
                centres = step.centres
                step = update_centres(points, weights, centres, self.fuzzifier, self.n_jobs)
                bar.set_completed(n_iter)
                if converged:
                    break
        return _Run(centres, step, n_iter, converged)

    def _init_centres(self, points: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
        """Return the initial centres of each run."""
        if isinstance(self.init, str) and self.init == "k-means++":
            rng = resolve_random_state(self.random_state)
            return [
                _seed_centres(points, weights, self.n_clusters, rng) for _ in range(self.n_init)
            ]
        shape = self.n_clusters, points.shape[1]
        try:
            centres = np.array(self.init, np.float64)
        except TypeError, ValueError:
            centres = np.empty(0)
        if centres.shape != shape or not (np.abs(centres) <= _MAX_MAGNITUDE).all():
            raise InputError(
                f'init must be "k-means++" or a finite array of shape {shape}; got {self.init!r}.'
            )
        return [centres]

    def _warn_if_merged(self, run: _Run, initial_centres: np.ndarray) -> None:
        radii = np.sqrt(run.step.costs / np.maximum(run.step.masses, np.finfo(float).tiny))
        tolerances = _MERGE_TOLERANCE * np.minimum.outer(radii, radii)
        is_close = cdist(run.centres, run.centres) <= tolerances
        n_distinct = connected_components(is_close, directed=False, return_labels=False)
        if n_distinct == self.n_clusters:
            return
        if len(np.unique(initial_centres, axis=0)) == self.n_clusters:
            cause = (
                t"in {format_count(run.centres.shape[1], 'dimension')}, "
                t"{Option('fuzzifier', self.fuzzifier)} is too high to separate the clusters. "
                t"Try {1 + (self.fuzzifier - 1) / 4:g}, or lower {Option('n_clusters')}"
            )
        elif isinstance(self.init, str):
            cause = t"there are fewer distinct points than clusters. Lower {Option('n_clusters')}"
        else:
            cause = t"init contains the same centre twice. Pass distinct centres"
        message = t"Centres merged, leaving {n_distinct} distinct of {self.n_clusters}: {cause}."
        warnings.warn(Message(message), ConvergenceWarning, stacklevel=3)

    def _validate_options(self) -> None:
        validate_count("n_clusters", self.n_clusters)
        validate_count("n_init", self.n_init)
        validate_count("max_iter", self.max_iter)
        validate_fuzzifier(self.fuzzifier)
        if not isinstance(self.tol, Real) or not float(self.tol) >= 0:
            raise InputError(f"tol must be a number of at least 0; got {self.tol!r}.")

    def _validate_size(self, n_points: int, n_nonzero_weights: int) -> None:
        option = Option("n_clusters", self.n_clusters)
        if n_nonzero_weights < self.n_clusters:
            samples = format_count(n_nonzero_weights, "sample")
            qualifier = "" if n_nonzero_weights == n_points else " with a weight above zero"
            raise InputError(t"{option} exceeds the {samples}{qualifier}. Lower it, or add rows.")
        if self.n_clusters > MAX_CLUSTERS or n_points * self.n_clusters > MAX_MEMBERSHIPS:
            raise LimitError(
                t"{option} on {n_points:,} points exceeds the limit of {MAX_CLUSTERS:,} clusters "
                t"or {MAX_MEMBERSHIPS:,} memberships. Lower it."
            )

    def _validate_points(self, X: ArrayLike, *, reset: bool) -> np.ndarray:
        X = convert_to_pandas(X)
        try:
            points = validate_data(
                self, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False
            )
        except ValueError as error:
            raise InputError(f"FuzzyCMeans needs a table of numbers. {error}") from None
        if points.min().item() >= -_MAX_MAGNITUDE and points.max().item() <= _MAX_MAGNITUDE:
            return points
        is_valid = np.abs(points) <= np.float64(_MAX_MAGNITUDE)
        row, column = np.unravel_index(np.argmin(is_valid), points.shape)
        value = points[row, column]
        if isinstance(X, pd.DataFrame):
            row, column = X.index[row], X.columns[column]
        problem = "is empty (NaN)" if np.isnan(value) else f"holds {value}, which is too large"
        raise InputError(
            f"Row {str(row)!r}, column {str(column)!r} {problem}, so its distances are undefined. "
            "Correct the cell, or remove its row or column."
        )


def resolve_random_state(seed: RandomState) -> np.random.RandomState:
    """Return the generator for `seed`. None gives a new generator, never NumPy's global one."""
    try:
        return np.random.RandomState() if seed is None else check_random_state(seed)
    except ValueError as error:
        raise InputError(t"Invalid {Option('random_state')}: {error}.") from None


def validate_sample_weight(sample_weight: ArrayLike | None, n_points: int) -> np.ndarray:
    """Return one finite, non-negative weight for each point; by default 1."""
    weights = 1.0 if sample_weight is None else sample_weight
    if isinstance(weights, Real):
        array = np.broadcast_to(float(weights), n_points)
    else:
        try:
            array = check_array(weights, ensure_2d=False, dtype=np.float64)
        except ValueError as error:
            raise InputError(f"Invalid sample_weight. {error}") from None
    if array.shape != (n_points,) or not 0 <= array.min() <= array.max() < np.inf:
        raise InputError(f"sample_weight must hold {n_points:,} finite weights of at least 0.")
    return array


def _seed_centres(
    points: np.ndarray, weights: np.ndarray, n_clusters: int, rng: np.random.RandomState
) -> np.ndarray:
    """Run k-means++ on a sample, then on all points if the sample has too few distinct ones."""
    all_rows = np.flatnonzero(weights)
    row_sets = [all_rows]
    if len(all_rows) > _MAX_INIT_POINTS >= n_clusters:
        sampler = np.random.default_rng(rng.randint(2**31))
        row_sets.insert(0, np.sort(sampler.choice(all_rows, _MAX_INIT_POINTS, replace=False)))
    for rows in row_sets:
        sample = points[rows].astype(np.float64, copy=False)
        sample -= sample.mean(axis=0)  # centring avoids cancellation in the dot products
        _, seeds = kmeans_plusplus(
            sample, n_clusters, sample_weight=weights[rows], random_state=rng
        )
        centres = points[rows[seeds]].astype(np.float64)
        if len(np.unique(centres, axis=0)) == n_clusters:
            break
    return centres
