"""Calibration of class scores on observed labels, some of which are wrong.

The true class has the distribution softmax(inverse_temperature × scores). With probability
`noise_rate` the label is then resampled: uniformly, or from the true class's row of `noise_matrix`.
The temperature and the rate are fitted on a grid, to out-of-sample scores.
"""

from collections.abc import Iterable
from itertools import batched
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fuzzyfca._utils.chunking import CACHE_CELLS


class Grid(NamedTuple):
    """The parameter values to try, for scores of unit scale."""

    inverse_temperatures: np.ndarray
    """The lowest values model uninformative scores."""
    noise_rates: np.ndarray
    log_prior: np.ndarray
    """Broadcasts to (n_noise_rates, n_inverse_temperatures)."""


def _build_fine_grid() -> Grid:
    """Return a grid whose prior favours sharp class boundaries, and no noise at all.

    Sharp boundaries with noise often fit the labels as well as soft ones without it. Under a flat
    prior, the noise would then be underestimated by half.
    """
    inverse_temperatures = 40 ** (np.arange(-8, 17) / 16)
    rates = np.r_[0.002, 0.03, np.arange(2, 17) / 20]
    prior = np.outer(np.where(rates < 0.01, 3, 1), np.clip(inverse_temperatures, 1, 4) ** 3)
    return Grid(inverse_temperatures, rates, np.log(prior))


COARSE_GRID = Grid(
    40 ** (np.arange(-4, 9) / 8), np.r_[0.002, 0.03, np.arange(1, 9) / 10], np.zeros((1, 1))
)
"""For comparing many candidates."""
FINE_GRID = _build_fine_grid()
"""For estimating the noise."""


_MAX_VALIDATION_OBJECTS = 10_000  # whose labels calibrate and weight the models


class ValidationSet(NamedTuple):
    """The objects on whose observed labels the model is fitted. None duplicates another."""

    rows: np.ndarray
    labels: np.ndarray
    """The label of each of `rows`."""
    weights: np.ndarray
    """The weight of each of `rows`, with a mean of about 1."""


def sample_validation_set(
    labels: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> ValidationSet:
    """Return at most `_MAX_VALIDATION_OBJECTS` random rows, in ascending order."""
    rows = np.sort(rng.permutation(len(labels))[:_MAX_VALIDATION_OBJECTS])
    return ValidationSet(rows, labels[rows], weights[rows])


class Calibration(NamedTuple):
    """The parameters fitted to one matrix of scores."""

    inverse_temperature: float
    noise_rate: float
    log_likelihood: float


def calibrate_scores(
    score_sets: Iterable[np.ndarray],
    validation: ValidationSet,
    noise_matrix: np.ndarray | None,
    grid: Grid = COARSE_GRID,
) -> list[Calibration]:
    """Fit the model on `grid` to each of `score_sets`, of shape (n_validation_rows, n_classes)."""
    batch_size = max(1, CACHE_CELLS // (len(grid.noise_rates) * len(validation.rows)))
    return [
        Calibration(*parameters)
        for batch in batched(score_sets, batch_size, strict=False)
        for parameters in _calibrate_batch(np.array(batch), validation, noise_matrix, grid).tolist()
    ]


def _calibrate_batch(
    scores: np.ndarray, validation: ValidationSet, noise_matrix: np.ndarray | None, grid: Grid
) -> np.ndarray:
    """Return the fields of `Calibration` as columns, with a row for each set in `scores`."""
    labels, weights = validation.labels, validation.weights.astype(np.float32)
    n_classes = scores.shape[2]
    by_class = np.ascontiguousarray(scores.swapaxes(1, 2))
    std = compute_score_scale(scores)
    logits = (by_class - by_class.max(axis=1, keepdims=True)) / std[:, None, None]
    logits, rates = logits.astype(np.float32), grid.noise_rates[:, None, None].astype(np.float32)
    likelihoods = np.empty((len(grid.noise_rates), len(grid.inverse_temperatures), len(scores)))
    for index, inverse_temperature in enumerate(grid.inverse_temperatures.tolist()):
        odds = np.exp(np.maximum(inverse_temperature * logits, -40))
        totals = odds.sum(axis=1)
        p_clean = odds[:, labels, np.arange(len(labels))] / totals
        p_resampled = 1 / n_classes
        if noise_matrix is not None:
            p_resampled = (odds * noise_matrix.astype(np.float32)[:, labels]).sum(axis=1) / totals
        likelihoods[:, index] = np.log(p_clean + rates * (p_resampled - p_clean)) @ weights
    posterior = softmax(likelihoods + grid.log_prior[..., None], axis=(0, 1))
    # Averaging the temperature, not its inverse, avoids overconfidence under a flat posterior.
    temperature = 1 / grid.inverse_temperatures @ posterior.sum(axis=0)
    noise_rate = grid.noise_rates @ posterior.sum(axis=1)
    return np.column_stack([1 / temperature / std, noise_rate, likelihoods.max(axis=(0, 1))])


def compute_score_scale(scores: np.ndarray) -> np.ndarray:
    """Return the scale of `scores` (..., n_objects, n_classes); it is 1 for one-hot scores."""
    n_classes = scores.shape[-1]
    centred = scores - scores.mean(axis=-1, keepdims=True)
    return centred.std(axis=(-2, -1)) * n_classes / np.sqrt(max(1, n_classes - 1)) + 1e-9
