"""Validity indices of a fuzzy partition."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist

from fuzzyfca._utils.chunking import CACHE_CELLS, iter_row_slices

_TINY = np.finfo(np.float64).tiny


def compute_partition_coefficient(
    memberships: ArrayLike, sample_weight: ArrayLike | None = None
) -> float:
    """Compute the mean of Σ u² over the points.

    Parameters
    ----------
    memberships : array-like of shape (n_points, n_clusters)
        The memberships u. Each row sums to 1.
    sample_weight : array-like of shape (n_points,), optional
        The weight of each point.

    Returns
    -------
    float
        From 1 / n_clusters for uniform memberships to 1 for a crisp partition.

    Examples
    --------
    >>> compute_partition_coefficient([[1, 0], [0.5, 0.5]])
    0.75
    """
    return _compute_mean(memberships, sample_weight, lambda u: u)


def compute_partition_entropy(
    memberships: ArrayLike, sample_weight: ArrayLike | None = None
) -> float:
    """Compute the mean of -Σ u ln u over the points.

    Parameters
    ----------
    memberships : array-like of shape (n_points, n_clusters)
        The memberships u. Each row sums to 1.
    sample_weight : array-like of shape (n_points,), optional
        The weight of each point.

    Returns
    -------
    float
        From 0 for a crisp partition to ln(n_clusters) for uniform memberships.
    """
    return abs(_compute_mean(memberships, sample_weight, lambda u: np.log(u + _TINY)))


def compute_xie_beni(objective: float, total_weight: float, centres: np.ndarray) -> float:
    """Compute the objective per point over the minimum squared distance between centres.

    Parameters
    ----------
    objective : float
        The fuzzy c-means objective.
    total_weight : float
        The sum of the sample weights, or the number of points.
    centres : ndarray of shape (n_clusters, n_features)
        The cluster centres.

    Returns
    -------
    float
        Lower is better. Infinite if two centres coincide, and NaN for a single centre.
    """
    if len(centres) < 2:
        return np.nan
    separation = float(pdist(centres, "sqeuclidean").min())
    return objective / total_weight / separation if separation else np.inf


def _compute_mean(
    memberships: ArrayLike, weights: ArrayLike | None, factor: Callable[[np.ndarray], np.ndarray]
) -> float:
    """Return the weighted mean of Σ u × factor(u), without a full-size temporary."""
    table = np.asarray(memberships, np.float64)
    weights = np.broadcast_to(1.0 if weights is None else weights, len(table))
    total = sum(
        (np.einsum("ik,ik->i", table[rows], factor(table[rows])) * weights[rows]).sum()
        for rows in iter_row_slices(len(table), CACHE_CELLS, table.shape[1])
    )
    return float(total / weights.sum())
