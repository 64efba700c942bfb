"""Model scores as evidence: only the confident ones count, as yes or no.

A score estimates whether an attribute applies. Its noise breaks every true constraint a little, so
comparing the degrees themselves would reject nearly all of them.
"""

import numpy as np

from fuzzyfca.core.context import Context
from fuzzyfca.core.degrees import DEGREE_SCALE, UNKNOWN_FLAG

_MIN_OBJECTS = 100
_MAX_MIDDLE_FRACTION = 0.15  # evenly spread degrees have 0.2
# Discarding more would hide whole subclasses that the models find hard, and invent constraints.
_DISCARDED_FRACTION = 1 / 3
# The least confident third of a rare attribute's low scores would include every sibling class.
_CONFIDENT_MARGIN = DEGREE_SCALE * 3 // 10
_HALF = DEGREE_SCALE // 2


def are_scores(context: Context) -> bool:
    """Whether most degrees lie strictly between 0 and 1, but few of those from 0.4 to 0.6."""
    degrees = context._stored_degrees
    n_partial = np.count_nonzero((degrees > 0) & (degrees < DEGREE_SCALE))
    if context.shape[0] < _MIN_OBJECTS or 2 * n_partial <= context.shape[0] * context.shape[1]:
        return False
    n_middle = np.count_nonzero(np.abs(degrees - _HALF) <= DEGREE_SCALE // 10)
    return bool(n_middle < _MAX_MIDDLE_FRACTION * n_partial)


def keep_confident_scores(context: Context) -> Context:
    """Cut at 0.5, and make the least confident part of each side of each column unknown.

    A score that is `_CONFIDENT_MARGIN` or more from 0.5 always counts.
    """
    cells = context._to_dense(is_flagged=True)
    result = np.full(cells.shape, UNKNOWN_FLAG, np.int32)
    for index, column in enumerate(cells.T):
        is_low, is_high = column < _HALF, (column >= _HALF) & (column < UNKNOWN_FLAG)
        for is_on_side, degree in (is_low, 0), (is_high, DEGREE_SCALE):
            if len(rows := np.flatnonzero(is_on_side)):
                margins = np.abs(column[rows] - _HALF)
                min_margin = min(np.quantile(margins, _DISCARDED_FRACTION), _CONFIDENT_MARGIN)
                result[rows[margins >= min_margin], index] = degree
    return Context._from_flagged_degrees(result, context.rows, context.columns)
