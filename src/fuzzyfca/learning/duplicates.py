"""Groups of duplicate and near-duplicate rows, which out-of-sample estimates leave out together.

A copy of a row carries its label, so it would confirm that label even if it is wrong. Rows that
are equal only because the columns have few values are independent observations, and stay apart.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from fuzzyfca.learning.feature_weights import compute_inverse_std
from fuzzyfca.scaling.scaler import Scaler

_MAX_GROUP_SIZE = 10  # among near-duplicates, and among equal rows unless most rows repeat as often
_MAX_CHANCE_MULTIPLICITY = 3.0  # rows per distinct row after shuffling each column
_MIN_GROUPS_PER_MULTIPLICITY = 5
_MAX_GAP_RATIO = 0.3  # distance within a group / distance to the next neighbour
_MAX_RMS_DIFFERENCE = 0.16  # over the attributes, in standard deviations
_MAX_DIFFERENCE = 0.5  # in any attribute, in standard deviations
_MAX_CHANCE_FRACTION = 0.5  # near-duplicate rows after shuffling each column / before
_MAX_CONFLICT_FRACTION = 0.15  # of the near-duplicate pairs
_MIN_COPIED_FRACTION = 0.2  # of the distinct rows
_LEAF_ROWS = 512
_N_TREES = 2


def find_duplicate_groups(
    intents: np.ndarray, scaler: Scaler, labels: np.ndarray | None = None
) -> np.ndarray:
    """Return the group of each row, numbered from 0 in order of first occurrence.

    `intents` is the output of `scaler`. A row without duplicates has a group of its own. With
    `labels`, near-duplicates are grouped only if they could mislead a fit to those labels.
    """
    rng = np.random.default_rng(0)
    n_rows = len(intents)
    groups = index_distinct_rows(intents)
    n_distinct = groups.max() + 1
    if n_distinct < n_rows and _are_repeats_expected(intents, n_distinct, scaler, rng):
        return np.arange(n_rows)
    sizes = np.bincount(groups)
    is_frequent = sizes[groups] > max(_MAX_GROUP_SIZE, 3 * np.median(sizes))
    first_rows = np.unique(groups, return_index=True)[1]
    distinct = intents[first_rows]
    sources, targets = pairs = _find_near_duplicates(distinct, rng)
    if len(sources) and (labels is None or _are_copies(pairs, labels[first_rows])):
        # With few graded attributes, unrelated rows are often as close as near-duplicates.
        shuffled = _shuffle_columns(distinct, scaler, rng)
        n_by_chance = len(np.unique(_find_near_duplicates(shuffled, rng)))
        if n_by_chance > _MAX_CHANCE_FRACTION * len(np.unique(pairs)):
            sources = targets = np.empty(0, int)
        graph = sparse.coo_array((np.ones(len(sources)), (sources, targets)), (n_distinct,) * 2)
        groups = connected_components(graph, directed=False)[1][groups]
    return _renumber_groups(np.where(is_frequent, n_rows + np.arange(n_rows), groups))


def index_distinct_rows(matrix: np.ndarray) -> np.ndarray:
    """Return an index for each row that is equal for equal rows, and has no gaps."""
    # Rows sort several times faster as bytes than with `axis=0`.
    rows = np.ascontiguousarray(matrix).view(f"V{matrix.shape[1] * matrix.itemsize}")
    return np.unique(rows.ravel(), return_inverse=True)[1]


def assign_folds(
    groups: np.ndarray, labels: np.ndarray, n_folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Return a random fold for each row, stratified by label. The rows of a group share a fold."""
    first_rows = np.unique(groups, return_index=True)[1]
    ranks = np.lexsort([rng.random(len(first_rows)), labels[first_rows]]).argsort()
    return (ranks % n_folds)[groups]


def compute_group_means(values: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weighted mean of the rows of `values` in each group."""
    fractions = weights / np.bincount(groups, weights)[groups]
    return sparse.csr_array((fractions, (groups, np.arange(len(groups))))) @ values


def _are_copies(pairs: np.ndarray, labels: np.ndarray) -> bool:
    """Return whether the near-duplicate `pairs` are frequent, and mostly share their labels.

    A few cannot make a narrow kernel win, and under a wide one a single row has little influence.
    """
    is_frequent = len(np.unique(pairs)) >= _MIN_COPIED_FRACTION * len(labels)
    return is_frequent and np.not_equal(*labels[pairs]).mean() <= _MAX_CONFLICT_FRACTION


def _are_repeats_expected(
    intents: np.ndarray, n_distinct: int, scaler: Scaler, rng: np.random.Generator
) -> bool:
    """Return whether the columns have so few value combinations that rows repeat by chance."""
    if n_distinct < _MIN_GROUPS_PER_MULTIPLICITY * len(intents) / n_distinct:
        return True
    n_shuffled = index_distinct_rows(_shuffle_columns(intents, scaler, rng)).max() + 1
    return len(intents) > _MAX_CHANCE_MULTIPLICITY * n_shuffled


def _shuffle_columns(intents: np.ndarray, scaler: Scaler, rng: np.random.Generator) -> np.ndarray:
    """Permute the rows independently for the attributes of each input column."""
    boundaries = np.cumsum([len(scale.attributes) for scale in scaler.scales_.values()])[:-1]
    columns = np.split(intents, boundaries, axis=1)
    return np.hstack([column[rng.permutation(len(column))] for column in columns])


def _find_near_duplicates(intents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the pairs of near-duplicates among distinct `intents`, of shape (2, n_pairs)."""
    inverse_std = compute_inverse_std(intents)
    n_attributes = np.count_nonzero(inverse_std)
    if len(intents) <= 2 * _MAX_GROUP_SIZE:
        return np.empty((2, 0), int)
    points = ((intents - intents.mean(axis=0)) * inverse_std).astype(np.float32)
    pairs = [
        rows[_find_close_pairs(points[rows], n_attributes * _MAX_RMS_DIFFERENCE**2)]
        for _ in range(_N_TREES if len(points) > _LEAF_ROWS else 1)
        for rows in _iter_leaves(points, np.arange(len(points)), rng)
    ]
    return np.hstack(pairs)


def _iter_leaves(
    points: np.ndarray, rows: np.ndarray, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield the leaves of a random projection tree, which rarely separates close rows."""
    if len(rows) <= _LEAF_ROWS:
        yield rows
        return
    first, second = points[rng.choice(rows, 2, replace=False)]
    order = np.argsort(points[rows] @ (first - second), kind="stable")
    for half in np.array_split(rows[order], 2):
        yield from _iter_leaves(points, half, rng)


def _find_close_pairs(points: np.ndarray, max_squared_distance: float) -> np.ndarray:
    """Return the pairs, of shape (2, n_pairs), that are much closer than the next neighbour."""
    norms = np.square(points).sum(axis=1)
    distances = points @ (-2 * points.T) + norms + norms[:, None]
    np.fill_diagonal(distances, np.inf)
    rows = np.flatnonzero(distances.min(axis=1) <= max_squared_distance)
    distances = distances[rows]
    nearest = np.sort(distances, axis=1)[:, :_MAX_GROUP_SIZE]
    inner, outer = nearest[:, :-1], nearest[:, 1:]
    is_gap = (inner <= max_squared_distance) & (inner < _MAX_GAP_RATIO**2 * outer)
    radii = np.where(is_gap, inner, -np.inf).max(axis=1)
    indices, targets = np.nonzero(distances <= radii[:, None])
    pairs = np.array([rows[indices], targets])
    return pairs[:, np.abs(points[pairs[0]] - points[targets]).max(axis=1) <= _MAX_DIFFERENCE]


def _renumber_groups(groups: np.ndarray) -> np.ndarray:
    _, first_rows, indices = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_rows))[indices]
