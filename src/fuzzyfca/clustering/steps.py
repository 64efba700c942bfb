"""The steps of fuzzy c-means (Bezdek, 1981) as functions of arrays."""

import math
from collections.abc import Iterator
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fuzzyfca._kernels.cmeans import BLOCK_SIZE, accumulate_step
from fuzzyfca._messages import Option
from fuzzyfca._utils.chunking import iter_row_slices
from fuzzyfca._utils.parallel import map_on_threads
from fuzzyfca.errors import InputError

_MAX_SLICE_OPERATIONS = 1 << 23  # points × features × centres: a few milliseconds
_MAX_SLICE_CELLS = 1 << 19
_NO_OUTPUT = np.empty((0, 0))


class StepResult(NamedTuple):
    """The result of one pass over the points."""

    centres: np.ndarray
    """The updated centres. A centre of mass 0 is unchanged."""
    masses: np.ndarray
    """Σ weight × membership^fuzzifier, for each centre."""
    costs: np.ndarray
    """Each centre's term of the objective, before the update."""


def memberships(
    points: ArrayLike, centres: ArrayLike, *, fuzzifier: float = 2.0, n_jobs: int | None = None
) -> np.ndarray:
    """Compute the membership of each point in each cluster.

    Parameters
    ----------
    points : array-like of shape (n_points, n_features)
        The points.
    centres : array-like of shape (n_clusters, n_features)
        The cluster centres.
    fuzzifier : float, default=2.0
        The exponent of the memberships in the objective; greater than 1.
    n_jobs : int, optional
        Number of threads; by default, all cores.

    Returns
    -------
    ndarray of shape (n_points, n_clusters)
        Each row sums to 1 and depends only on its point. A point on a centre has membership 1 in
        it, divided equally among coincident centres.

    Examples
    --------
    >>> memberships([[1.0]], [[0.0], [4.0]]).round(6)
    array([[0.9, 0.1]])
    """
    validate_fuzzifier(fuzzifier)
    table, means = np.asarray(points), np.array(centres, np.float64, order="C")
    if table.ndim != 2 or means.ndim != 2 or table.shape[1] != means.shape[1] or not len(means):
        raise InputError(
            "points and centres must be 2-D with the same number of columns; got the shapes "
            f"{table.shape} and {means.shape}."
        )
    degrees = np.empty((len(table), len(means)))
    no_weights = _make_kernel_input(np.empty(0))

    def fill_slice(rows: slice) -> None:
        block = _make_kernel_input(table[rows])
        accumulate_step(block, no_weights, means, float(fuzzifier), degrees[rows], _NO_OUTPUT)

    list(map_on_threads(fill_slice, _iter_slices(len(table), *means.shape), n_jobs))
    return degrees


def update_centres(
    points: np.ndarray,
    weights: np.ndarray,
    centres: np.ndarray,
    fuzzifier: float,
    n_jobs: int | None = None,
) -> StepResult:
    """Run one iteration. The caller has validated the shapes."""
    centres = np.array(centres, np.float64, order="C")
    shape = len(centres), centres.shape[1] + 2

    def sum_slice(rows: slice) -> np.ndarray:
        sums = np.zeros(shape)
        block, block_weights = _make_kernel_input(points[rows]), _make_kernel_input(weights[rows])
        accumulate_step(block, block_weights, centres, float(fuzzifier), _NO_OUTPUT, sums)
        return sums

    slices = _iter_slices(len(points), *centres.shape)
    sums = sum(map_on_threads(sum_slice, slices, n_jobs), np.zeros(shape))
    masses = sums[:, -2:-1]
    np.divide(sums[:, :-2], masses, out=centres, where=masses > 0)
    return StepResult(centres, sums[:, -2], sums[:, -1])


def validate_fuzzifier(fuzzifier: object) -> None:
    """Raise `InputError` unless `fuzzifier` is a finite number greater than 1."""
    if not isinstance(fuzzifier, Real) or not 1 < float(fuzzifier) < math.inf:
        raise InputError(
            t"{Option('fuzzifier')} must be a number above 1; got {fuzzifier!r}. The usual value "
            t"is 2; values near 1 give crisp clusters."
        )


def _iter_slices(n_points: int, n_clusters: int, n_features: int) -> Iterator[slice]:
    """Slices of whole blocks. They do not depend on n_jobs, so neither does the summation order."""
    max_rows = _MAX_SLICE_OPERATIONS // (n_clusters * (n_features + 4))
    max_rows = min(max_rows, _MAX_SLICE_CELLS // max(1, n_features))
    return iter_row_slices(n_points, BLOCK_SIZE * max(1, max_rows // BLOCK_SIZE))


def _make_kernel_input(values: np.ndarray) -> np.ndarray:
    """Return a read-only C-contiguous float64 view, so that the kernel is compiled only once."""
    view = np.ascontiguousarray(values, np.float64).view()
    view.flags.writeable = False
    return view
