"""Subtotals: rows that are the sum of the adjacent group of rows, above or below them.

Candidates come from a label such as Total, from empty labels, or from the numbers alone. They are
subtotals if some column adds up for most of them, and that is unlikely by chance.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fuzzyfca.io.tables.column import Column
from fuzzyfca.io.tables.row_evidence import ExtraRow
from fuzzyfca.io.tables.summary_rows import count_decimals, find_statistic

MAX_SUBTOTAL_COLUMNS = 10
"""The number of numeric columns, and of label columns, that are compared."""
SUBTOTAL_HEAD_ROWS = 1000
"""The number of leading rows that decide whether a long table is searched."""

_DESCRIPTION = "a subtotal"
_CERTAIN_CHANCE, _DOUBTFUL_CHANCE = 1e-7, 1e-5
_LABELED_CHANCE = 0.1  # suffices if a word such as Total marks the rows
_MAX_MATCH_CHANCE = 0.25  # of an ordinary small integer being the sum of its neighbors
_EDGE_ROWS = 6  # `find_summaries` covers this many rows at either end
_SAMPLE_ROWS = 50


class _Numbers:
    """The values of a numeric column, with NaN for any other cell."""

    def __init__(self, values: np.ndarray):
        self.values = np.where(np.abs(values) < 1e15, values, np.nan)
        sample = self.values[self.values == self.values][:_SAMPLE_ROWS].tolist()
        scale = 10 ** max(map(count_decimals, sample), default=0)
        self.step = max(1, math.gcd(*(round(value * scale) for value in sample))) / scale
        # Displayed decimals are rounded, so their sum may differ from the displayed subtotal.
        self.rounding_error = 0.5 / scale if scale > 10 else 0


class _Sums(NamedTuple):
    """How the candidates compare with their groups in one column."""

    is_match: np.ndarray
    chances: np.ndarray
    """Of each match by chance. It is 1 unless two or more values of the group are nonzero."""


def find_subtotals(
    numeric_columns: Sequence[np.ndarray], labels: Sequence[Column]
) -> list[ExtraRow]:
    """Return the subtotals, with any grand total. Either all of them are certain, or none is."""
    columns = list(map(_Numbers, numeric_columns))
    for is_candidate, has_words in _iter_label_candidates(labels):
        for step in 1, -1:
            if found := _judge_candidates(columns, is_candidate, step, has_words, has_labels=True):
                return found
    for column in columns:
        for step in 1, -1:
            is_candidate = _find_sum_chain(column.values[::step])[::step]
            if found := _judge_candidates(columns, is_candidate, step, False, has_labels=False):
                return found
    return next(filter(None, map(_find_group_labels, labels)), [])


def _iter_label_candidates(labels: Sequence[Column]) -> Iterator[tuple[np.ndarray, bool]]:
    """Yield masks of rows, and whether a word such as Total selects them."""
    has_word = []
    for column in labels:
        texts, codes = column.factorize_cells()
        if find_statistic("\n".join(texts)) == "sum":
            has_word.append(np.array([find_statistic(text) == "sum" for text in texts])[codes])
    if len(has_word) > 1:  # the grand total may have its label in another column
        yield np.any(has_word, axis=0), True
    for mask in has_word:
        yield mask, True
    for column in labels:
        yield column.compute_blank_mask(), False


def _find_sum_chain(values: np.ndarray) -> np.ndarray:
    """Return the mask of the values that equal the sum since the previous such value."""
    is_sum = np.zeros(len(values), bool)
    if (values < 0).any():
        return is_sum  # a sum of signed values returns to any value by chance
    total, max_value = 0.0, np.nanmax(values, initial=0)
    for row in np.flatnonzero(values > 0):
        if math.isclose(values[row], total):
            is_sum[row], total = True, 0.0
        elif (total := total + values[row]) > 2 * max_value:
            break
    if is_sum.any():  # the grand total, at either end
        is_sum[-1] |= math.isclose(values[-1], values[is_sum].sum())
    return is_sum


def _compare_sums(column: _Numbers, is_candidate: np.ndarray, step: int, has_labels: bool) -> _Sums:
    """Compare each candidate with the rows above it or, if `step` is -1, below it."""
    values, is_candidate = column.values[::step], is_candidate[::step]
    rows = np.flatnonzero(is_candidate)
    terms = np.where(is_candidate, 0, np.nan_to_num(values))
    totals, counts = np.cumsum(terms)[rows], np.cumsum(terms != 0)[rows]
    subtotals, term_counts = values[rows], np.diff(counts, prepend=0)
    slack = np.abs(terms).sum() * 1e-12
    tolerances = column.rounding_error * np.sqrt(term_counts) + slack
    is_match = np.abs(np.diff(totals, prepend=0) - subtotals) <= tolerances
    # A candidate without rows of its own sums several groups, or the whole table.
    starts = np.sort([0, *totals])
    tolerance = column.rounding_error * math.sqrt(counts[-1]) + slack
    lower, upper = np.searchsorted(starts, totals - subtotals + [[-tolerance], [tolerance + 1e-12]])
    is_outer = (upper > lower) | (np.abs(subtotals - terms.sum()) <= tolerance)
    is_match |= (np.diff(rows, prepend=-1) == 1) & is_outer
    chances = np.fmin(_MAX_MATCH_CHANCE, (column.step + 2 * tolerances) / np.abs(subtotals))
    # Values on another grid than decimals, such as thirds, recur.
    distinct_terms = np.unique(terms)
    repeat_share = max(0, 1 - len(distinct_terms) / max(1, int((terms != 0).sum())))
    chances = np.fmax(chances, min(_MAX_MATCH_CHANCE, repeat_share / len(distinct_terms)))
    is_evidence = is_match & (term_counts > 1)
    if not has_labels:
        is_evidence &= ~np.isin(subtotals, distinct_terms)
    return _Sums(is_match, np.where(is_evidence, chances, 1))


def _judge_candidates(
    columns: Sequence[_Numbers],
    is_candidate: np.ndarray,
    step: int,
    has_words: bool,
    *,
    has_labels: bool,
) -> list[ExtraRow]:
    rows = np.flatnonzero(is_candidate[::step])
    if not len(rows):
        return []
    sizes = np.diff(rows, prepend=-1) - 1
    n_groups, n_remaining = int(np.count_nonzero(sizes)), len(is_candidate) - 1 - int(rows[-1])
    if n_groups < 2 and not (has_words and rows[0] < len(is_candidate) - _EDGE_ROWS):
        return []
    with np.errstate(all="ignore"):
        all_sums = [_compare_sums(column, is_candidate, step, has_labels) for column in columns]
    # An outdated subtotal is plausible only if a word marks it.
    min_matches = n_groups / 2 if has_words else n_groups
    sums = [
        each
        for each in all_sums
        if each.is_match[sizes > 0].sum() >= min_matches and (each.chances < 1).any()
    ]
    if not sums:
        return []
    # Proportional columns have equal chances, and are one piece of evidence.
    chances = {float(f"{each.chances.prod():.6g}") for each in sums}
    chance = math.prod(chances) * math.comb(len(columns), len(sums))
    is_complete = bool(np.any([each.is_match for each in sums], axis=0).all())
    if has_words:
        is_regular = is_complete and n_groups > 1
        if not is_regular and chance > _LABELED_CHANCE:
            return []
        is_certain = is_regular and chance <= _LABELED_CHANCE
    else:
        # One column of pairs and their sums may be a series, such as 1, 2, 3, 10, 20, 30.
        is_supported = has_labels or len(chances) > 1
        max_chance = _DOUBTFUL_CHANCE * (1 if n_remaining else 100 if has_labels else 10)
        if chance > max_chance or not (is_supported or sizes.max() > 2):
            return []
        is_certain = is_complete and is_supported and not n_remaining and chance < _CERTAIN_CHANCE
    return [
        ExtraRow(row, _DESCRIPTION, is_certain) for row in np.flatnonzero(is_candidate).tolist()
    ]


def _find_group_labels(column: Column) -> list[ExtraRow]:
    """Return the rows such as `North Average` if one ends every group, as spreadsheets insert."""
    texts, codes = column.factorize_cells()
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    sizes = np.diff(starts, append=len(codes))
    if len(starts) < 4 or sizes[1::2].max() > 1 or sizes.max() == 1:
        return []
    names = [texts[codes[row]].strip() for row in starts]
    # The runs alternate between a group and its summary. A last, odd run is the grand total.
    pairs = zip(names[::2], names[1::2], strict=False)
    if not all(
        label.startswith(f"{name} ") and _names_aggregate(label.removeprefix(name))
        for name, label in pairs
    ):
        return []
    rows = starts[1::2].tolist()
    if len(names) % 2 and _names_aggregate(names[-1]):
        rows.append(len(codes) - 1)
    return [ExtraRow(row, _DESCRIPTION, is_certain=False) for row in rows]


def _names_aggregate(label: str) -> bool:
    return bool(find_statistic(label)) or label.split()[-1:] in (["Count"], ["Max"], ["Min"])
