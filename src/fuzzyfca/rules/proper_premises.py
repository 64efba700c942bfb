"""The basis of proper premises, as minimal hitting sets (Ryssel, Distel and Borchmann 2014).

A proper premise of a column is a minimal set that implies it: every row without the column lacks
one of its members. The basis is direct, so one pass over it closes any set of attributes.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from fuzzyfca._utils.csr import CsrSets, compute_offsets, make_kernel_sets
from fuzzyfca._utils.progress import Progress
from fuzzyfca.lattice.generators import iter_separating_sets
from fuzzyfca.rules.encoding import RuleEncoding
from fuzzyfca.rules.rule_arrays import RuleArrays


def find_proper_premises(
    encoding: RuleEncoding, min_support: int, max_rules: int | None, progress: bool
) -> RuleArrays:
    """Return one rule per proper premise. The search stops after `max_rules + 1` of them."""
    attributes = encoding.column_attribute.tolist()
    conclusions: dict[tuple[int, ...], dict[int, int]] = defaultdict(dict)
    for column, premise in _iter_premises(encoding, min_support, progress):
        conclusions[premise][attributes[column]] = column  # a higher degree replaces a lower one
        if max_rules is not None and len(conclusions) > max_rules:
            break
    premises = _pack_sets(list(conclusions))
    supports = encoding.count_supports(premises)
    concluded = [
        tuple(columns.values()) if support else ()
        for columns, support in zip(conclusions.values(), supports.tolist(), strict=True)
    ]
    return RuleArrays(premises, _pack_sets(concluded), supports, supports)


def _iter_premises(
    encoding: RuleEncoding, min_support: int, progress: bool
) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Yield each column, in ascending order, with each of its proper premises."""
    matrix, attributes = encoding.matrix, encoding.column_attribute
    frequent = np.flatnonzero(encoding.column_supports >= min_support)
    extents = matrix.transposed.take_rows(frequent).to_packed()
    masks = [int.from_bytes(extent.tobytes(), "little") for extent in extents]
    mask_by_column = dict(zip(frequent.tolist(), masks, strict=True))

    def is_frequent(columns: list[int]) -> bool:
        rows = -1
        for column in columns:
            rows &= mask_by_column[column]
        return not columns or rows.bit_count() >= min_support

    with Progress("Finding proper premises", len(frequent), enabled=progress) as bar:
        for index, column in enumerate(frequent.tolist()):
            bits = np.unpackbits(
                extents[index].view(np.uint8), count=matrix.n_rows, bitorder="little"
            )
            is_trivial = (attributes[frequent] == attributes[column]) & (frequent >= column)
            for premise in iter_separating_sets(
                matrix.take_rows(np.flatnonzero(bits == 0)),
                frequent[~is_trivial],
                attributes,
                is_frequent if min_support else None,
            ):
                yield column, premise
            bar.set_completed(index + 1)


def _pack_sets(sets: list[tuple[int, ...]]) -> CsrSets:
    sizes = np.fromiter(map(len, sets), np.int64, len(sets))
    return make_kernel_sets(compute_offsets(sizes), np.array([*each for each in sets], np.uint32))
