"""Tests of a subgroup's mean that allow for the search that selected it.

The significance level is divided equally among conjunction lengths, and then among all possible
conjunctions of each length (layered Bonferroni correction, Webb 2008).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from fuzzyfca.subgroups.saddlepoint import compute_permutation_tail, compute_resampling_tail

_POWER = 0.8


class Sample(NamedTuple):
    """The rows with a known target."""

    values: NDArray[np.float64]
    """Target values, negated for `direction="lower"`."""
    weights: NDArray[np.float64]
    """Positive sample weights."""
    is_rate: bool

    def select_rows(self, rows: NDArray[np.intp]) -> Sample:
        """Return the sample of the rows at these indices."""
        return Sample(self.values[rows], self.weights[rows], self.is_rate)

    def compute_mean(self) -> float:
        """Return the weighted mean."""
        return float(self.values @ self.weights / self.weights.sum())

    def compute_residuals(self) -> NDArray[np.float64]:
        """Return weighted deviations from the mean; their sum over an extent is its quality."""
        return self.weights * (self.values - self.compute_mean()) / self.weights.sum()

    def compute_variance(self) -> float:
        """Return the weighted variance."""
        return float((self.values - self.compute_mean()) ** 2 @ self.weights / self.weights.sum())

    def compute_effective_size(self) -> float:
        """Return Kish's effective sample size."""
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights))


def count_hypotheses(n_conditions: int, max_conditions: int, length: int) -> float:
    """Return the factor that corrects the p-value of a conjunction of `length` conditions."""
    return float(max_conditions * max(1, math.comb(n_conditions, length)))


def approximate_p_value(sample: Sample, mask: NDArray[np.bool_]) -> float:
    """Return the probability that as many random rows have a mean at least that of `mask`'s."""
    n_rows, count = len(mask), int(np.count_nonzero(mask))
    residuals = sample.compute_residuals()
    if count in (0, n_rows) or np.ptp(sample.values) == 0 or residuals @ mask <= 0:
        return 1.0
    p_value = compute_permutation_tail(residuals, mask)
    if np.ptp(sample.weights) > 0:
        # That test permutes the weights with the target, but they may depend on the conditions.
        contrast = sample.weights * (mask - sample.weights @ mask / sample.weights.sum())
        p_value = max(p_value, compute_resampling_tail(sample.values, contrast))
    return p_value


def compute_detectable_difference(sample: Sample, level: float, fraction: float) -> float:
    """Return the mean difference that `fraction` of the rows need for 80% power at `level`."""
    variance = sample.compute_variance()
    error = math.sqrt(variance * (1 - fraction) / (fraction * sample.compute_effective_size()))
    return float(special.ndtri(_POWER) - special.ndtri(level)) * error


def compute_fisher_p_value(n_rows: int, n_positive: int, count: int, n_hits: int) -> float:
    """Return the probability of at least `n_hits` positive rows among `count` random ones."""
    n_negative = n_rows - n_positive
    log_first = _compute_log_binomial(n_positive, n_hits) + _compute_log_binomial(
        n_negative, count - n_hits
    )
    last_hits = max(n_hits, count * n_positive / n_rows) + 5 * math.sqrt(count)  # then negligible
    # Each hypergeometric probability follows from the one before it.
    hits = np.arange(n_hits, min(count, n_positive, last_hits), dtype=np.float64)
    ratios = (n_positive - hits) * (count - hits) / ((hits + 1) * (n_negative - count + hits + 1))
    log_first -= _compute_log_binomial(n_rows, count)
    return min(1.0, math.exp(log_first) + float(np.exp(log_first + np.log(ratios).cumsum()).sum()))


def _compute_log_binomial(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
