"""Reduced labelling (Ganter and Wille, 1999) of the top concepts of a lattice.

Each grade of an attribute labels the highest concept that has it, and each grade of an object the
lowest. If an object's concept is not selected, the object labels every lowest selected concept
that contains it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyfca.core.degrees import DEGREE_SCALE
from fuzzyfca.encoding.methods import Closure
from fuzzyfca.lattice.top_concepts import TopConcepts

type Indices = NDArray[np.integer]


class Intent(NamedTuple):
    """Attribute indices in ascending order, and their degrees."""

    attributes: Indices
    scaled_degrees: NDArray[np.int32]


class ReducedLabels:
    """Finds the attributes and objects that label each concept of `selection`."""

    def __init__(self, selection: TopConcepts):
        self._selection = selection
        self._problem = selection.problem
        self._encoding = selection.problem.encoding
        self._row_bitsets: dict[int, NDArray[np.uint8]] = {}
        self._row_sizes = self._encoding.matrix.row_sizes

    def get_intent(self, concept: int) -> Intent:
        intents = self._selection.intents
        entries = slice(intents.starts[concept], intents.starts[concept + 1])
        return Intent(intents.members[entries], intents.units[entries])

    def find_extent(self, concept: int) -> Indices:
        return self._map_to_objects(_find_set_bits(self._get_row_bitset(concept)))

    def find_own_attributes(self, concept: int, upper_covers: list[int]) -> Intent:
        """Return the attributes whose degree exceeds their degree in all `upper_covers`."""
        attributes, degrees = self.get_intent(concept)
        inherited = np.zeros_like(degrees)
        for upper in map(self.get_intent, upper_covers):
            indices = np.searchsorted(attributes, upper.attributes)
            inherited[indices] = np.maximum(inherited[indices], upper.scaled_degrees)
        # An empty extent has every attribute vacuously, so it owns only those that no object has.
        is_own = degrees > inherited if self._selection.supports[concept] else inherited == 0
        return Intent(attributes[is_own], degrees[is_own])

    def find_lowest_objects(self, concept: int, lower_covers: list[int]) -> tuple[Indices, Indices]:
        """Split the objects in no `lower_covers` into generators of `concept` and the others."""
        bitset = self._get_row_bitset(concept)
        for lower in lower_covers:
            bitset = bitset & ~self._get_row_bitset(lower)
        rows = _find_set_bits(bitset)
        is_generator = self._row_sizes[rows] == len(self._selection.batch.columns.get_set(concept))
        if (dropped_degrees := self._problem.dropped_degrees) is not None:
            pairs = self._encoding.rows  # a row with a dropped attribute generates a lower concept
            is_generator &= pairs.scaled_degrees[rows] > dropped_degrees[pairs.indices[rows]]
        generators = self._map_to_objects(rows[is_generator])
        others = self._map_to_objects(rows[~is_generator])
        if isinstance(self._problem.method, Closure):  # an object can be both, at different grades
            others = np.setdiff1d(others, generators, assume_unique=True)
        return generators, others

    def compute_object_degrees(self, concept: int, objects: Indices) -> NDArray[np.int32]:
        """Return the scaled degree of each of `objects` in the extent of `concept`."""
        context, method = self._problem.context, self._problem.method
        if not len(objects) or (context.is_crisp and not isinstance(method, Closure)):
            return np.full(len(objects), DEGREE_SCALE, np.int32)
        attributes, degrees = self.get_intent(concept)
        cells = context.scaled_degrees[objects][:, attributes]
        return method._derive_extent(cells.toarray() if context.is_sparse else cells, degrees)

    def _get_row_bitset(self, concept: int) -> NDArray[np.uint8]:
        """Return the concept's rows in the crisp encoding, packed and cached."""
        if concept not in self._row_bitsets:
            mask = np.zeros(self._encoding.n_rows, bool)
            batch = self._selection.batch.slice_concepts(concept, concept + 1)
            mask[batch.compute_rows().indices] = True
            self._row_bitsets[concept] = np.packbits(mask)
        return self._row_bitsets[concept]

    def _map_to_objects(self, rows: Indices) -> Indices:
        objects = self._encoding.rows.indices[rows]
        # Closure encodes an object as one row per grade.
        return np.unique(objects) if isinstance(self._problem.method, Closure) else objects


def _find_set_bits(bitset: NDArray[np.uint8]) -> Indices:
    byte_indices = (bitset != 0).nonzero()[0]
    bits = np.unpackbits(bitset[byte_indices]).view(bool).nonzero()[0]
    return 8 * byte_indices[bits >> 3] + (bits & 7)
