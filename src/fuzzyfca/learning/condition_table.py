"""The candidate conditions of a training table, encoded on a shuffled sample of its rows."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from fuzzyfca._kernels.subgroups.gains import FULL_DEGREE, compute_gains
from fuzzyfca.scaling.column import Column
from fuzzyfca.scaling.scaler import Scaler
from fuzzyfca.scaling.scales.base import Scale
from fuzzyfca.scaling.scales.minmax import MinMax
from fuzzyfca.scaling.scales.nominal import Boolean
from fuzzyfca.scaling.scales.tags import Tags
from fuzzyfca.scaling.selection import OTHER_COLUMNS, parse_scale_specs
from fuzzyfca.subgroups.fuzzy_conditions import (
    FuzzyCondition,
    fit_fuzzy_conditions,
    is_crisp_threshold,
    iter_degrees,
    make_attribute_conditions,
)
from fuzzyfca.subgroups.fuzzy_search import Degrees

_MIN_CLASS_ROWS = 500  # that sampling keeps of each class, if it has as many
_MAX_CELLS = 1 << 27
_MAX_CONDITIONS = 8000
_MAX_COARSE_BINS = 6


class ConditionTable(NamedTuple):
    """The training problem of an additive model. The rows are in random order."""

    conditions: list[FuzzyCondition]
    degrees: Degrees
    rows: np.ndarray
    """The index of each row in the training table."""
    targets: np.ndarray
    """One-hot labels, of shape (n_classes, n_rows)."""
    weights: np.ndarray
    """Row weights that sum to the effective sample size."""

    def find_fine_thresholds(self) -> np.ndarray:
        """Return the mask of crisp thresholds on columns with many values, which overfit most."""
        mask = [
            is_crisp_threshold(each) and each.feature.bin_count > _MAX_COARSE_BINS
            for each in self.conditions
        ]
        return np.array(mask, bool)


def build_condition_table(
    columns: Mapping[str, Column],
    attribute_scales: Mapping[str, Scale],
    labels: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    rng: np.random.Generator,
    *,
    cut_count: int,
    max_rows: int,
) -> ConditionTable:
    """Fit and encode conditions on about `max_rows` rows. Each of `groups` counts as one row.

    A column in `attribute_scales` gets that scale's attributes as its conditions. If there are too
    many conditions, those with the highest gain on their own are kept.
    """
    n_classes = labels.max() + 1
    class_sizes = np.bincount(labels)
    fractions = np.clip(_MIN_CLASS_ROWS / class_sizes, max_rows / class_sizes.sum(), None)
    probabilities = fractions.clip(None, 1)[labels]
    rows = rng.permutation(np.flatnonzero(rng.random(len(labels)) < probabilities))
    weights = weights[rows] / probabilities[rows]
    weights *= weights.sum() / np.square(np.bincount(groups[rows], weights)).sum()
    targets = (labels[rows] == np.arange(n_classes)[:, None]).astype(np.float32)

    limit = min(_MAX_CONDITIONS, _MAX_CELLS // len(rows))
    conditions: list[FuzzyCondition] = []
    degrees: list[np.ndarray] = []
    for index, (name, column) in enumerate(columns.items(), start=1):
        sample = column.take_rows(rows)
        fitted = _fit_conditions(sample, attribute_scales.get(name), cut_count)
        for condition, values in zip(fitted, iter_degrees(fitted, {name: sample}), strict=True):
            conditions.append(condition)
            degrees.append(_quantize_degrees(values))
        if len(conditions) > limit * (1 if index == len(columns) else 2):
            kept = _screen_conditions(np.array(degrees), targets, weights, limit)
            conditions, degrees = [conditions[i] for i in kept], [degrees[i] for i in kept]
    matrix = np.array(degrees, np.uint8).reshape(len(conditions), len(rows))
    return ConditionTable(conditions, matrix, rows, targets, weights)


def select_attribute_scales(scaler: Scaler, attributes: Collection[str] = ()) -> dict[str, Scale]:
    """Return the scales whose attributes are the conditions of their column.

    These are `Boolean` and `Tags`, those that the user chose, and those with any of `attributes`.
    """
    specs = parse_scale_specs(scaler.scales)
    default = specs.get(OTHER_COLUMNS, {"scale": "auto"})
    selected: dict[str, Scale] = {}
    for name, scale in scaler.scales_.items():
        position = name if hasattr(scaler, "feature_names_in_") else name.removeprefix("x")
        is_chosen = specs.get(name, specs.get(position, default))["scale"] != "auto"
        if isinstance(scale, MinMax):
            if name in attributes:
                selected[name] = MinMax(name, 0.0, 1.0)
        elif name in attributes and set(scale.attributes) == {f"{name}: yes", f"{name}: no"}:
            selected[name] = Boolean(name)
        elif (
            is_chosen
            or isinstance(scale, Boolean | Tags)
            or any(a in attributes for a in scale.attributes)
        ):
            selected[name] = scale
    return selected


def _fit_conditions(column: Column, scale: Scale | None, cut_count: int) -> list[FuzzyCondition]:
    if scale is None:
        return fit_fuzzy_conditions(column, cut_count)
    is_cross_column = isinstance(scale, Boolean) and (
        scale.encode_column(column).sum() == column.n_present
    )
    return make_attribute_conditions(scale, is_blank_absent=bool(is_cross_column))


def _quantize_degrees(degrees: np.ndarray) -> np.ndarray:
    if degrees.dtype == bool:
        return degrees * np.uint8(FULL_DEGREE)
    return (degrees * FULL_DEGREE + 0.5).astype(np.uint8)


def _screen_conditions(
    degrees: Degrees, targets: np.ndarray, weights: np.ndarray, count: int
) -> list[int]:
    """Return the `count` conditions with the highest gain over the class priors, in order."""
    priors = (targets @ weights / weights.sum())[:, None]
    gradients = ((targets - priors) * weights).astype(np.float32)
    hessians = (priors * (1 - priors) * weights).astype(np.float32)
    gains, extent = np.zeros(len(degrees)), np.full(len(weights), FULL_DEGREE, np.uint8)
    compute_gains(degrees, np.arange(len(degrees)), extent, 0, gradients, hessians, 1.0, gains)
    return sorted(np.argsort(-gains, stable=True)[:count].tolist())
