"""Rows at either end of a table that are the sum or the mean of the other rows.

The evidence is the chance that an ordinary row would match as closely. A label lowers that chance.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice, tee
from typing import Literal, NamedTuple

import numpy as np

from fuzzyfca.core.cell_parsing import normalize_word, parse_number
from fuzzyfca.io.tables.row_evidence import ExtraRow, match_name_pattern

type Statistic = Literal["sum", "mean"]
type LabelReader = Callable[[int, int], list[str]]
"""Returns the labels of the rows from `start` to `stop`."""

MAX_COLUMNS = 50
"""The number of numeric columns that are compared."""

_SAMPLE_ROWS = 50
_MAX_MISMATCHES = 2  # more mismatches than matches, after which an unlabeled row is data
_CERTAIN_CHANCE, _DOUBTFUL_CHANCE = 1e-7, 1e-5
# The numbers of summary rows above and below the objects, in the order in which they are tried.
_BLOCKS = ((0, 6), (0, 5), (0, 4), (0, 3), (1, 1), (2, 0), (0, 2), (0, 1), (1, 0))
_DESCRIPTIONS = {name: f"the {name} of the other rows" for name in ("sum", "mean")}
# These words are only further evidence, for tables too small to decide from their numbers.
_LABEL_PATTERNS: dict[Statistic, re.Pattern[str]] = {
    "sum": re.compile(
        r"\b((sub)?tota+l|(ins)?gesamt|итог|всего)|[合总總小][计計]|[합소]계"
        r"|\b(zwischensumme|(teil)?ergebnis)\b"
        r"|\b(sum|summe|summa|suma|soma|somme|razem|celkem|toplam)\b"
    ),
    "mean": re.compile(
        r"\b(average|avg|mean|mittel(wert)?|(durch)?schnitt|moyenne|m[eé]dia|promedio|gemiddelde?"
        r"|medel(värde)?|średnia|průměr|ortalama|среднее|ø)\b|平均|평균"
    ),
}


class _Label(NamedTuple):
    statistic: Statistic | None = None
    """What the label's words say."""
    chance: float = 1
    """Below 1 if the label is unlike the objects' names, and above 1 if it is like them."""


class _Match(NamedTuple):
    statistic: Statistic
    chance: float
    """1 if the value also occurs in an ordinary row, which makes it no evidence."""


class _NumericColumn:
    """Values with NaN where a cell is missing. A mismatch is found in constant time."""

    def __init__(self, values: np.ndarray):
        self.values = values
        self._total, self._count = float(values.sum()), len(values)
        if math.isnan(self._total):
            self._total, self._count = float(np.nansum(values)), int((values == values).sum())

    def sum_rows(self, body: slice) -> tuple[float, int]:
        """Return the sum and the number of the values in `body`."""
        edges = [*self.values[: body.start].tolist(), *self.values[body.stop :].tolist()]
        edges = [value for value in edges if not math.isnan(value)]
        return self._total - sum(edges), self._count - len(edges)

    def match_value(self, value: float, body: slice) -> _Match | None:
        total, count = self.sum_rows(body)
        if not count or not abs(total) + abs(value) < 1e15:
            return None
        others = self.values[body]
        half_unit = 10.0 ** -count_decimals(value) / 2
        slack = abs(total) * 1e-12 + 1e-9
        # Among crosses, a share counts the empty cells too.
        mean_error = min(abs(total / n - value) for n in (count, len(others)))
        if abs(total - value) > max(half_unit, 0.5) * count**0.5 and mean_error > half_unit + slack:
            return None
        sample = others[others == others][:_SAMPLE_ROWS].tolist()
        decimals = max(map(count_decimals, sample))
        # Displayed decimals are rounded, so their sum may differ from the displayed total.
        tolerance = 10.0**-decimals * count**0.5 / 2 if decimals else 0
        statistic: Statistic = "sum"
        if abs(total - value) > tolerance + slack:
            statistic, tolerance = "mean", half_unit
            if mean_error > half_unit + slack:
                return None
        if value in others:
            return _Match(statistic, 1)
        scale = 10 ** max(decimals, count_decimals(value))
        step = max(1, math.gcd(*(round(each * scale) for each in [value, *sample]))) / scale
        # The density of Student's t with 3 degrees of freedom, which allows for outliers.
        spread = max(float(np.nanstd(others)), step / 2) * (1 + 1.5 / count)
        density = 0.37 / spread / (1 + ((value - total / count) / spread) ** 2 / 3) ** 2
        chance = min(0.9, density * max(step, 2 * tolerance))
        has_more_decimals = count_decimals(value) > decimals and count > 2
        return _Match(statistic, chance / 10 if has_more_decimals else chance)

    def resembles_total(self, row: int, body: slice) -> bool:
        value, (total, count) = self.values[row], self.sum_rows(body)
        is_near = count > 1 and value > 1 and total / 2 <= value <= total * 2
        return bool(is_near and value > np.nanmax(self.values[body]))


def count_decimals(value: float) -> int:
    return next((n for n in range(9) if abs(round(value, n) - value) <= abs(value) * 1e-13), 9)


def find_summaries(
    n_rows: int, columns: Iterable[np.ndarray], read_labels: Sequence[LabelReader]
) -> list[ExtraRow]:
    """Return the summary rows. `columns` is consumed only as far as needed.

    `read_labels` has a reader for each leading column of text, starting with the objects' names.
    """
    (numeric_columns,) = tee(map(_NumericColumn, islice(columns, MAX_COLUMNS)), 1)
    get_label = cache(lambda row: _judge_label(row, n_rows, read_labels))

    def judge_row(row: int, body: slice, follows_summary: bool = False) -> ExtraRow | None:
        label = get_label(row)
        label = _Label("mean") if follows_summary and not label.statistic else label
        return _judge_row(row, body, label, lambda: tee(numeric_columns, 1)[0])

    for n_above, n_below in _BLOCKS:
        body = slice(n_above, n_rows - n_below)
        if body.stop - body.start < 2 or (n_below > 2 and not get_label(body.stop).statistic):
            continue
        rows = [*range(n_above), *range(body.stop, n_rows)]
        with np.errstate(all="ignore"):
            if not (first := judge_row(rows[0], body)):
                continue
            found = [
                first,
                *(judge_row(row, body, first.is_certain and not n_above) for row in rows[1:]),
            ]
        if all(found) or (first.is_certain and not n_above):
            return list(_combine_block(rows, found))
    return []


def _combine_block(rows: list[int], found: list[ExtraRow | None]) -> Iterator[ExtraRow]:
    """Beside a certain summary, a mean is certain too, and any other row is suspect."""
    has_certain = any(each and each.is_certain for each in found)
    for row, each in zip(rows, found, strict=True):
        if each and has_certain and each.description == _DESCRIPTIONS["mean"]:
            yield each._replace(is_certain=True)
        else:
            yield each or ExtraRow(row, "a further summary", is_certain=False)


def find_statistic(label: str) -> Statistic | None:
    """Return the statistic that a word of `label` names."""
    word = normalize_word(label)
    return next((name for name, pattern in _LABEL_PATTERNS.items() if pattern.search(word)), None)


def _judge_label(row: int, n_rows: int, read_labels: Sequence[LabelReader]) -> _Label:
    label = _Label()
    for index, read in enumerate(read_labels):
        text = read(row, row + 1)[0]
        if parse_number(text):
            continue
        # A word that recurs is a category, as "average" is among ratings.
        if (statistic := find_statistic(text)) and read(0, n_rows).count(text) == 1:
            return _Label(statistic)
        if index == 0:
            # The second row from either end may be a summary too.
            start, stop = (2, n_rows - 2) if n_rows > 6 else (0, n_rows)
            names = read(start, min(stop, start + _SAMPLE_ROWS))
            names = [name for other, name in enumerate(names, start) if other != row]
            is_match = match_name_pattern(text, names) if text else False if all(names) else None
            label = _Label(chance={None: 1, True: 100, False: 0.001}[is_match])
    return label


def _judge_row(
    row: int, body: slice, label: _Label, iter_columns: Callable[[], Iterator[_NumericColumn]]
) -> ExtraRow | None:
    matches: list[_Match] = []
    n_mismatches = 0
    for column in iter_columns():
        if math.isnan(value := float(column.values[row])):
            continue
        if match := column.match_value(value, body):
            if match.chance < 1 or value not in (0, 1):
                matches.append(match)
            continue
        n_mismatches += 1
        if n_mismatches > len(matches) + _MAX_MISMATCHES and not label.statistic:
            return None
    # Proportional columns have equal chances, and are one piece of evidence.
    chances = {float(f"{match.chance:.6g}") for match in matches if match.chance < 1}
    n_sums = sum(match.statistic == "sum" and match.chance < 1 for match in matches)
    chance = math.prod(chances) * math.comb(len(matches) + n_mismatches, n_mismatches)
    description = _DESCRIPTIONS["sum" if n_sums else "mean"]
    if label.statistic == "sum" and n_sums:
        return ExtraRow(row, description, is_certain=True)
    if label.statistic and len(matches) > n_mismatches:
        return ExtraRow(row, description, is_certain=chance < 1e-4 and len(chances) > 1)
    is_total = (column.resembles_total(row, body) for column in iter_columns())
    if label.statistic == "sum" and sum(is_total) * 2 > len(matches) + n_mismatches:
        return ExtraRow(row, "a total, but is not the sum of the other rows", is_certain=False)
    if not chances or (body.stop - body.start < 3 and label.chance >= 1):
        return None
    chance *= label.chance
    # An imputed row or the centre of a design is also a mean, so a mean is never certain.
    is_certain = chance < _CERTAIN_CHANCE and min(n_sums, len(chances)) > 1 and label.chance <= 1
    # A row with no mismatch needs less evidence if its label is odd, or it sums many rows.
    is_plausible = label.chance < 1 or (n_sums and body.stop - body.start > 3)
    max_chance = _DOUBTFUL_CHANCE * (10 if is_plausible and not n_mismatches else 1)
    return ExtraRow(row, description, is_certain) if chance < max_chance else None
