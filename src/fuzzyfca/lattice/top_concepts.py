"""Top-k selection: the concepts of a lattice with the highest support."""

from bisect import bisect_left
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fuzzyfca.encoding.methods import Closure
from fuzzyfca.lattice.lattice import Lattice
from fuzzyfca.lattice.measures.stability import Instability, compute_instability
from fuzzyfca.search.store import ConceptStore, make_block

_MAX_STABILITY_WORK = 2_000_000_000  # word operations


class TopConcepts:
    """The `count` concepts with the highest support, indexed by descending support.

    An upper concept has more support than a lower one. So every prefix of the selection is upward
    closed, and its covers are covers in the full lattice.

    `problem`, `is_complete` and `n_total` describe the full lattice.
    """

    def __init__(self, lattice: Lattice, count: int):
        self.problem = problem = lattice._problem
        self.is_complete = lattice.is_complete
        self.n_total = len(lattice)
        indices = np.argsort(-lattice.supports, kind="stable")[:count]
        self.batch = lattice._store.take_concepts(indices)
        self.supports = self.batch.supports
        self.intents = self.batch.decode_intents()
        if count < len(lattice):
            problem = problem.with_min_weight(int(self.batch.weights[-1]))
        # Covers and stability are several times faster in the order of the search.
        self._ranks = np.argsort(indices)
        self._stored_indices = np.argsort(self._ranks)
        block = make_block(
            self.batch.columns.take_sets(self._ranks), self.batch.weights[self._ranks]
        )
        self._lattice = Lattice(ConceptStore(problem, False, [block], lattice._store.n_jobs))

    @cached_property
    def covers(self) -> NDArray[np.integer]:
        """Sorted (lower, upper) index pairs."""
        lower, upper = self._ranks[self._lattice.covers].T
        keys = np.sort(lower << 32 | upper)  # far faster than `lexsort`
        return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])

    @cached_property
    def attribute_indices(self) -> NDArray[np.integer]:
        """Attributes that a view may disclose: in an incomplete lattice, those in an intent."""
        if self.is_complete:
            return np.arange(self.problem.context.shape[1])
        return np.unique(self.intents.members)

    def get_prefix_covers(self, count: int) -> list[list[int]]:
        """Return the (lower, upper) covers among the first `count` concepts."""
        return self.covers[: bisect_left(self.covers[:, 0], count)].tolist()

    def compute_lifts(self) -> np.ndarray:
        """Return the lift of each concept."""
        return self._lattice.lift()[self._stored_indices]

    def compute_prefix_instability(self) -> Instability | None:
        """Measure the longest prefix within `_MAX_STABILITY_WORK`; None if it is undefined."""
        if isinstance(self.problem.method, Closure) or self.problem.dropped_degrees is not None:
            return None
        matrix = self.problem.encoding.matrix
        # A concept is intersected with the whole matrix, and its lower covers with each other.
        work = len(matrix.blocks.words) + min(matrix.n_rows, matrix.n_columns) ** 2 // 2
        max_count = 1 + _MAX_STABILITY_WORK // (1 + work)
        prefix = self if max_count >= len(self.supports) else TopConcepts(self._lattice, max_count)
        delta, factor, is_exact = compute_instability(prefix._lattice._store)
        return Instability(delta[prefix._stored_indices], factor[prefix._stored_indices], is_exact)


def count_without_splitting_ties(sorted_supports: NDArray[np.number], max_count: int) -> int:
    """Return the longest prefix length up to `max_count` after which the support decreases.

    `sorted_supports` is descending. A tie is split if dropping it would lose over half the prefix.
    """
    if len(sorted_supports) <= max_count:
        return len(sorted_supports)
    n_higher = int(np.count_nonzero(sorted_supports[:max_count] > sorted_supports[max_count]))
    return n_higher if 2 * n_higher >= max_count else max_count
