"""The minimal generators of one concept.

A subset of an intent generates it if every row outside the extent lacks one of its columns. The
minimal ones are thus minimal hitting sets, which MMCS lists (Murakami and Uno, 2014). Sets of rows
are Python integers, one bit per row.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import islice

import numpy as np

from fuzzyfca._messages import Option
from fuzzyfca._utils.csr import make_single_set
from fuzzyfca._utils.formatting import format_count
from fuzzyfca.core.degrees import DEGREE_SCALE
from fuzzyfca.encoding.bit_matrix import BitMatrix
from fuzzyfca.errors import LimitError
from fuzzyfca.search.problem import SearchProblem


def find_minimal_generators(
    problem: SearchProblem,
    intent: Mapping[str, float],
    max_size: int | None,
    max_generators: int | None,
) -> list[dict[str, float]]:
    """Return the minimal generators of `intent`, sorted by size and then by attribute."""
    encoding, names = problem.encoding, problem.context.attributes
    intent_degrees = problem.context.columns.to_vector(intent)
    columns = np.flatnonzero(encoding.column_degrees <= intent_degrees[encoding.column_attribute])
    attributes = encoding.column_attribute[columns].tolist()
    degrees = (encoding.column_degrees[columns] / DEGREE_SCALE).tolist()
    search = _iter_hitting_sets(
        _find_lacking_rows(encoding.matrix, columns),
        attributes,
        lambda members: max_size is None or len(members) <= max_size,
    )
    found = list(islice(search, None if max_generators is None else max_generators + 1))
    if max_generators is not None and len(found) > max_generators:
        raise LimitError(
            t"The concept has more than {format_count(max_generators, 'minimal generator')}. Lower "
            t"{Option('max_size')} for only the short ones, or raise {Option('max_generators')}."
        )
    found.sort(key=lambda members: (len(members), members))
    return [{names[attributes[index]]: degrees[index] for index in members} for members in found]


def iter_separating_sets(
    matrix: BitMatrix,
    columns: np.ndarray,
    column_attribute: np.ndarray,
    is_admissible: Callable[[list[int]], bool] | None,
) -> Iterator[tuple[int, ...]]:
    """Yield the minimal subsets of `columns` that no row of `matrix` has.

    `is_admissible` prunes the search, so it must be false for every superset of a set that fails.
    """
    if not matrix.n_rows:
        yield ()
    elif not matrix.find_common_rows(make_single_set(columns)).indices.size:
        numbers = columns.tolist()
        search = _iter_hitting_sets(
            _find_lacking_rows(matrix, columns),
            column_attribute[columns].tolist(),
            lambda members: is_admissible is None or is_admissible([numbers[i] for i in members]),
        )
        yield from (tuple(numbers[index] for index in members) for members in search)


def _find_lacking_rows(matrix: BitMatrix, columns: np.ndarray) -> list[int]:
    """For each of `columns`, return the distinct rows that lack it. Fuller rows get lower bits."""
    if not len(columns):
        return []
    rows = np.unique(matrix.transposed.take_rows(columns).transposed.to_packed(), axis=0)
    sizes = np.bitwise_count(rows.view(np.uint64)).sum(axis=1, dtype=np.int64)
    rows = rows[np.argsort(-sizes, kind="stable")]
    words = BitMatrix.from_packed(rows, len(columns)).transposed.to_packed()
    all_rows = (1 << len(rows)) - 1
    return [all_rows ^ int.from_bytes(column.tobytes(), "little") for column in words]


def _iter_hitting_sets(
    lacking: list[int], attributes: list[int], is_admissible: Callable[[Collection[int]], bool]
) -> Iterator[list[int]]:
    """Yield the sorted indices of the minimal sets of columns whose `lacking` rows cover all.

    Each member must keep a *critical* row, which no other member covers, and which the next lower
    degree of its attribute would not cover.
    """
    all_rows, own_rows = 0, []
    for index, rows in enumerate(lacking):
        has_lower_degree = index > 0 and attributes[index - 1] == attributes[index]
        own_rows.append(rows & ~lacking[index - 1] if has_lower_degree else rows)
        all_rows |= rows
    stack: list[tuple[dict[int, int], int, list[int]]] = [({}, all_rows, list(range(len(lacking))))]
    while stack:
        critical, uncovered, candidates = stack.pop()
        if not uncovered:
            yield sorted(critical)
        else:
            row = uncovered & -uncovered
            candidates = [index for index in candidates if own_rows[index] & uncovered]
            allowed = [index for index in candidates if not lacking[index] & row]
            for index in candidates:
                if not lacking[index] & row:
                    continue
                remaining = {member: rows & ~lacking[index] for member, rows in critical.items()}
                if all(remaining.values()):
                    remaining[index] = own_rows[index] & uncovered
                    if is_admissible(remaining):
                        stack.append((remaining, uncovered & ~lacking[index], allowed.copy()))
                    allowed.append(index)
