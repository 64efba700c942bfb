"""Notes on what a reader of the subgroups could otherwise misjudge."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from fuzzyfca._kernels.subgroups.tables import EncodedTable
from fuzzyfca._messages import Message, Option
from fuzzyfca.encoding.bit_matrix import pack_bits
from fuzzyfca.subgroups.conditions import Feature, NumericFeature, count_rows
from fuzzyfca.subgroups.significance import Sample, compute_detectable_difference
from fuzzyfca.subgroups.sources import Source
from fuzzyfca.subgroups.target import Target

_MIN_RESTATED_VARIANCE = 0.9
_MIN_SEPARATED_ROWS = 10
_EXAMPLE_FRACTION = 0.2
_MAX_CLASS_CODE = 10


def iter_restatement_notes(
    name: str,
    sample: Sample,
    features: Sequence[Feature],
    table: EncodedTable,
    source: Source,
    is_used: NDArray[np.bool_],
) -> Iterator[str]:
    """Yield a note for each column that alone nearly determines the target `name`."""
    is_high = sample.values == sample.values.max()
    if sample.is_rate:
        is_restated = _match_indicator(table, is_high)
        is_rare = is_high ^ (is_high.mean() > 0.5)
    else:
        is_restated = np.zeros(len(features), bool)
        # Ranks expose any monotone function of the target, however skewed it is.
        _, inverse, counts = np.unique(sample.values, return_inverse=True, return_counts=True)
        sample = sample._replace(values=(counts.cumsum() - counts / 2)[inverse])
    deviations = sample.values - sample.values.mean()
    for index, feature in enumerate(features):
        if feature.bin_count > 3 or not sample.is_rate:
            is_restated[index] |= _explains_variance(table.codes[index + 1], deviations)
        if sample.is_rate and isinstance(feature, NumericFeature):
            numbers = source.get_column(feature.column).numbers[is_used]
            is_restated[index] |= _separates_rows(numbers, is_rare)
    for column in dict.fromkeys(feature.column for feature in compress(features, is_restated)):
        yield (
            f"Column {column!r} alone nearly determines {name!r}. If it only restates the target, "
            "leave it out."
        )


def describe_power(name: str, sample: Sample, level: float) -> str:
    """Return the note for a target without a significant subgroup."""
    difference = compute_detectable_difference(sample, level, _EXAMPLE_FRACTION)
    if sample.is_rate and sample.compute_mean() + difference > sample.values.max():
        return (
            f"No subgroup is significant for {name!r}. With {len(sample.values):,} rows, a "
            f"condition that covers {_EXAMPLE_FRACTION:.0%} of them could be missed whatever its "
            "effect."
        )
    size = f"{100 * difference:.3g} percentage points" if sample.is_rate else f"{difference:.3g}"
    return (
        f"No subgroup is significant for {name!r}. With {len(sample.values):,} rows, one "
        f"condition that covers {_EXAMPLE_FRACTION:.0%} of them would probably have been found if "
        f"its mean differed from that of all rows by {size} or more."
    )


def iter_target_notes(target: Target) -> Iterator[str]:
    """Yield a note if the target has ordered classes, or numbers that may be class codes."""
    if target.threshold_example:
        yield Message(
            t"Each answer is compared with the rest. To pool the higher ones, pass "
            t"{Option('target', target.threshold_example)}."
        )
    known = target.values[~np.isnan(target.values)]
    if not target.is_rate and np.isin(known, np.arange(_MAX_CLASS_CODE + 1)).all():
        yield Message(
            t"The mean of {target.name!r} is compared. If its numbers stand for classes, select "
            t"one, as in {Option('target', f'{target.name}: {known.max():g}')}."
        )


def _match_indicator(table: EncodedTable, indicator: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return whether each feature has a condition that nearly equals or complements `indicator`."""
    n_rows, n_positive = len(indicator), float(np.count_nonzero(indicator))
    counts = count_rows(table.extents).astype(np.float64)
    covariances = (
        n_rows * count_rows(table.extents & pack_bits(indicator[None])) - counts * n_positive
    )
    variances = counts * (n_rows - counts) * n_positive * (n_rows - n_positive)
    is_match = covariances**2 > _MIN_RESTATED_VARIANCE * variances
    return np.logical_or.reduceat(is_match, table.indptr[:-1])[1:]


def _explains_variance(bins: NDArray[np.uint8], deviations: NDArray[np.float64]) -> bool:
    """Whether the adjusted R² of the bin means reaches `_MIN_RESTATED_VARIANCE`."""
    counts, total = np.bincount(bins), deviations @ deviations
    within = total - (np.bincount(bins, deviations) ** 2 / np.maximum(counts, 1)).sum()
    freedom = len(bins) - np.count_nonzero(counts)
    limit = (1 - _MIN_RESTATED_VARIANCE) * total * freedom
    return bool(freedom and within * (len(bins) - 1) < limit)


def _separates_rows(numbers: NDArray[np.floating], mask: NDArray[np.bool_]) -> bool:
    """Whether the range of `numbers[mask]` holds few other rows. It may be narrower than a bin."""
    inside = numbers[mask]
    n_in_range = np.count_nonzero((numbers >= inside.min()) & (numbers <= inside.max()))
    return bool(_MIN_SEPARATED_ROWS <= n_in_range <= len(inside) / _MIN_RESTATED_VARIANCE)
