"""The order of classes that are sorted by descending support. Sets are `int` bitsets."""

from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from operator import and_, or_

import numpy as np

from fuzzyfca._utils.csr import CsrSets
from fuzzyfca._utils.progress import Progress
from fuzzyfca.core.degrees import DEGREE_SCALE
from fuzzyfca.encoding.bit_matrix import BitMatrix
from fuzzyfca.encoding.crisp_encoding import Encoding
from fuzzyfca.lattice.hierarchy.classes import find_distinct_rows


class ClassOrder:
    """The covers of the classes with these `intents`, which are sets of encoded columns."""

    def __init__(self, encoding: Encoding, intents: CsrSets):
        self._encoding = encoding
        # The highest degree of an attribute implies its lower degrees, so those are skipped.
        keys = intents.compute_set_indices() * encoding.n_columns
        keys += encoding.column_attribute[intents.indices]
        highest = intents.filter_entries(np.diff(keys, append=-1) != 0)
        self._columns = highest.split_values(highest.indices.tolist())
        self._used_columns = np.unique(highest.indices)
        self._classes_by_column = self._pack_columns(BitMatrix(intents, encoding.n_columns))
        self._descendants = self._intersect_columns(self._classes_by_column, intents.n_sets)

    @cached_property
    def children(self) -> list[list[int]]:
        """The lower covers of each class, in ascending order."""
        children: list[list[int]] = []
        with Progress("Finding the edges", len(self._descendants)) as progress:
            for index, descendants in enumerate(self._descendants):
                children.append([])
                remaining = descendants ^ 1 << index
                while remaining:  # the most supported remaining class is maximal
                    children[-1].append(child := _find_lowest_bit(remaining))
                    remaining ^= remaining & self._descendants[child]
                progress.set_completed(index)
        return children

    @cached_property
    def parents(self) -> list[list[int]]:
        """The upper covers of each class, in ascending order."""
        parents: list[list[int]] = [[] for _ in self.children]
        for index, children in enumerate(self.children):
            for child in children:
                parents[child].append(index)
        return parents

    def iter_specific_columns(self) -> Iterator[set[int]]:
        """Yield the columns of each intent that no column of a more specific class implies."""
        own_columns: dict[int, list[int]] = {}
        for column, classes in self._classes_by_column.items():
            if self._descendants[index := _find_lowest_bit(classes)] == classes:
                own_columns.setdefault(index, []).append(column)
        implied: dict[int, Iterable[int]] = dict.fromkeys(self._classes_by_column, ())
        for index, columns in own_columns.items():
            implied |= dict.fromkeys(columns, set(self._columns[index]).difference(columns))
        for columns in self._columns:
            yield set(columns).difference(*map(implied.__getitem__, columns))

    def find_object_classes(self) -> list[tuple[int, ...]]:
        """Return the minimal classes that contain each object at degree 1."""
        rows = np.flatnonzero(self._encoding.rows.scaled_degrees == DEGREE_SCALE)
        matrix = self._encoding.matrix.take_rows(rows)
        first_rows, groups = find_distinct_rows(matrix)
        rows_by_column = self._pack_columns(matrix.take_rows(first_rows))
        extents = self._intersect_columns(rows_by_column, len(first_rows))
        classes: list[tuple[int, ...]] = [()] * len(first_rows)
        for index, children in enumerate(self.children):
            remaining = extents[index] ^ reduce(or_, map(extents.__getitem__, children), 0)
            while remaining:
                classes[row := remaining.bit_length() - 1] += (index,)
                remaining ^= 1 << row
        return [classes[group] for group in groups.tolist()]

    def _pack_columns(self, matrix: BitMatrix) -> dict[int, int]:
        """Return the rows of `matrix` that have each used column."""
        packed = (
            matrix.transposed.take_rows(self._used_columns).to_packed().astype("<i8", copy=False)
        )
        bitsets = (int.from_bytes(words.tobytes(), "little") for words in packed)
        return dict(zip(self._used_columns.tolist(), bitsets, strict=True))

    def _intersect_columns(self, bitsets: dict[int, int], n_rows: int) -> list[int]:
        """Return, for each class, the intersection of `bitsets` over its intent."""
        all_rows = (1 << n_rows) - 1
        return [reduce(and_, map(bitsets.__getitem__, each), all_rows) for each in self._columns]


def _find_lowest_bit(bitset: int) -> int:
    return (bitset ^ (bitset - 1)).bit_length() - 1
