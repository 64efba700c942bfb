"""The `Lattice` class: the concepts of a context, their order, and the queries on them."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import pandas as pd

from fuzzyfca._escaping import with_escaped_controls
from fuzzyfca._messages import Option
from fuzzyfca._utils.chunking import iter_row_slices
from fuzzyfca._utils.csr import CsrSets
from fuzzyfca.constraints.model import Constraints
from fuzzyfca.core.axis import Axis, FuzzySet
from fuzzyfca.core.context import Context
from fuzzyfca.core.degrees import DEGREE_SCALE, FuzzySets
from fuzzyfca.encoding.methods import Closure, Method
from fuzzyfca.errors import InputError, NoConceptError
from fuzzyfca.lattice.concept import Concept, decode_concepts, normalize_indices, normalize_slice
from fuzzyfca.lattice.covers import build_adjacency, compute_covers
from fuzzyfca.lattice.formatting import build_frame, format_lattice
from fuzzyfca.lattice.measures.lift import compute_lifts
from fuzzyfca.lattice.measures.stability import Stability, compute_instability
from fuzzyfca.search.problem import SearchProblem, build_search_problem
from fuzzyfca.search.store import BATCH_SIZE, ConceptBatch, ConceptStore, make_block
lazy from fuzzyfca.plotting.notebook import render_lattice_html


class Lattice(Sequence[Concept]):
    """The result of `concept_lattice`: a sequence of concepts, with the top at index 0.

    The other indices are stable only within one version of fuzzyfca or one saved file. A query
    raises `NoConceptError` if `min_support` or `top_k` dropped its answer.

    Parameters
    ----------
    store : ConceptStore
        Internal. Call `concept_lattice` or `read_lattice` to create a lattice.
    """

    def __init__(self, store: ConceptStore):
        self._store, self._problem = store, store.problem

    @classmethod
    def _from_intents(
        cls, problem: SearchProblem, batches: Iterable[tuple[FuzzySets, np.ndarray]]
    ) -> Lattice:
        """Build a lattice from batches of its intents and supports."""
        pairs, denominator = problem.encoding.columns, problem.encoding.denominator
        blocks = (
            make_block(pairs.encode_sets(intents), np.rint(supports * denominator))
            for intents, supports in batches
        )
        return cls(ConceptStore(problem, False, blocks))

    @property
    def context(self) -> Context:
        """The context of these concepts, after the repair and the rounding to the grades.

        A lattice that was saved without `keep_context` lacks the attributes below `min_support`.
        """
        return self._problem.context

    @property
    def method(self) -> Method:
        """The method that defines the concepts, with its resolved number of grades."""
        return self._problem.method

    @property
    def constraints(self) -> Constraints | None:
        """The constraints that the repair enforced."""
        return self._problem.constraints

    @property
    def changes(self) -> pd.DataFrame:
        """The cells that the repair changed: object, attribute, before, after, reason."""
        return self._problem.changes

    @property
    def rounding(self) -> float:
        """The largest change that rounding to the grades made to a degree."""
        return self._problem.rounding

    @property
    def is_complete(self) -> bool:
        """False if `min_support` or `top_k` dropped any concept."""
        return self._problem.is_complete

    @property
    def supports(self) -> np.ndarray:
        """The support of every concept."""
        return self._problem.compute_supports(self._store.weights)

    @cached_property
    def covers(self) -> NDArray[np.int32]:
        """The edges of the diagram: an (n_edges, 2) array of indices, lower then upper."""
        edges = compute_covers(self._store)
        edges.flags.writeable = False
        return edges

    @property
    def top(self) -> Concept:
        """The concept of all objects."""
        return self._close_extent(np.full(self.context.shape[0], DEGREE_SCALE), "The top")

    @property
    def bottom(self) -> Concept:
        """The concept of all attributes."""
        return self._close_extent(np.zeros(self.context.shape[0], np.int32), "The bottom")

    def __len__(self) -> int:
        return len(self._store)

    @overload
    def __getitem__(self, index: int) -> Concept: ...
    @overload
    def __getitem__(self, index: slice) -> list[Concept]: ...
    def __getitem__(self, index: int | slice) -> Concept | list[Concept]:
        if isinstance(index, slice):
            return self.take(normalize_slice(index, len(self)))
        return self.take([index])[0]

    def __iter__(self) -> Iterator[Concept]:
        return decode_concepts(self._iter_batches(), itertools.count())

    def __contains__(self, concept: object) -> bool:
        try:
            return isinstance(concept, Concept) and self[self._resolve_index(concept)] == concept
        except InputError:  # it has unknown objects, or is below min_support
            return False

    def index(self, concept: Concept, start: int = 0, stop: int | None = None) -> int:
        """Return the index of a concept.

        Parameters
        ----------
        concept : Concept
            It may come from another lattice.
        start, stop : int, optional
            The range of indices to search, as in `list.index`.

        Returns
        -------
        int
            The index of the equal concept.

        Raises
        ------
        InputError
            If the range has no equal concept. This is a `ValueError`.
        """
        index = self._resolve_index(concept) if concept in self else -1
        if index not in normalize_slice(slice(start, stop), len(self)):
            raise InputError(f"{concept!r} is not in this lattice.")
        return index

    def count(self, concept: object) -> int:
        """Count the occurrences of a concept.

        Parameters
        ----------
        concept : Concept
            It may come from another lattice.

        Returns
        -------
        int
            1 if the lattice has an equal concept, else 0.
        """
        return int(concept in self)

    def take(self, indices: ArrayLike) -> list[Concept]:
        """Return several concepts, much faster than by indexing one at a time.

        Parameters
        ----------
        indices : array-like of int
            Negative indices count from the end.

        Returns
        -------
        list of Concept
            The concepts, in the order of `indices`.
        """
        indices = normalize_indices(indices, len(self))
        return list(decode_concepts([self._store.take_concepts(indices)], iter(indices.tolist())))

    def concept(
        self, *, objects: FuzzySet | None = None, attributes: FuzzySet | None = None
    ) -> Concept:
        """Return the concept that a set of objects or a set of attributes generates.

        Parameters
        ----------
        objects, attributes : str, iterable of str, or mapping of str to float
            A name, several names, or names with degrees. Pass exactly one of the two.

        Returns
        -------
        Concept
            The least concept that contains `objects`, or the greatest that has `attributes`.
        """
        if objects is not None and attributes is None:
            extent = self.method._round_degrees(self.context.rows.to_vector(objects))
        elif attributes is not None and objects is None:
            intent = self.method._round_degrees(self._parse_attributes(attributes))
            columns = np.flatnonzero(intent)
            cells = self.context.take(columns=columns)._to_dense()
            extent = self.method._derive_extent(cells, intent[columns])
        else:
            raise InputError("Pass exactly one of objects and attributes.")
        return self._close_extent(extent, "The generated concept")

    def concepts_of(self, row: FuzzySet) -> dict[Concept, float]:
        """Find the concepts that a new object belongs to.

        Parameters
        ----------
        row : str, iterable of str, or mapping of str to float
            The object's attributes. They are repaired and rounded like the rows of the context.

        Returns
        -------
        dict of Concept to float
            The object's nonzero degree in each concept, by increasing support.
        """
        row_degrees = self._parse_attributes(row)[None]
        context = Context._from_scaled_degrees(row_degrees, Axis("object", 1), self.context.columns)
        cells = build_search_problem(
            context, self.method, constraints=self.constraints, strategy=self._problem.strategy
        ).context.scaled_degrees[0]
        parts = (_compute_memberships(batch, cells) for batch in self._iter_batches())
        degrees = np.concatenate([np.empty(0, np.int32), *parts]) / DEGREE_SCALE
        indices = np.flatnonzero(degrees)
        indices = indices[np.argsort(self._store.weights[indices], kind="stable")]
        return dict(zip(self.take(indices), degrees[indices].tolist(), strict=True))

    def meet(self, *concepts: Concept | int) -> Concept:
        """Return the greatest common subconcept.

        Parameters
        ----------
        *concepts : Concept or int
            Concepts or their indices.

        Returns
        -------
        Concept
            The infimum, which is the top if there is no argument.
        """
        extent = self._stack_extents(concepts).min(axis=0, initial=DEGREE_SCALE)
        return self._close_extent(extent, "The meet")

    def join(self, *concepts: Concept | int) -> Concept:
        """Return the least common superconcept.

        Parameters
        ----------
        *concepts : Concept or int
            Concepts or their indices.

        Returns
        -------
        Concept
            The supremum, which is the bottom if there is no argument.
        """
        return self._close_extent(self._stack_extents(concepts).max(axis=0, initial=0), "The join")

    def upper_covers(self, concept: Concept | int) -> list[Concept]:
        """Return the upper neighbours of a concept.

        Parameters
        ----------
        concept : Concept or int
            A concept or its index.

        Returns
        -------
        list of Concept
            The superconcepts that have no concept between them and `concept`.
        """
        return self.take(self._upper_adjacency.get_set(self._resolve_index(concept)))

    def lower_covers(self, concept: Concept | int) -> list[Concept]:
        """Return the lower neighbours of a concept.

        Parameters
        ----------
        concept : Concept or int
            A concept or its index.

        Returns
        -------
        list of Concept
            The subconcepts that have no concept between them and `concept`.
        """
        return self.take(self._lower_adjacency.get_set(self._resolve_index(concept)))

    def stability(self) -> Stability:
        """Compute, for each concept, the fraction of its extent's subsets that derive its intent.

        Returns
        -------
        Stability
            Exact values if the complete lattice has at most 30,000 concepts, else bounds.

        Raises
        ------
        InputError
            If the method is `Closure`, or if saving dropped the attributes below `min_support`.

        References
        ----------
        S. O. Kuznetsov, "On stability of a formal concept", Annals of Mathematics and Artificial
        Intelligence 49, 2007.

        A. Buzmakov, S. O. Kuznetsov and A. Napoli, "Scalable estimates of concept stability",
        ICFCA 2014.
        """
        return compute_instability(self._store).to_stability()

    def log_stability(self) -> Stability:
        """Compute -log2(1 - stability), which separates concepts whose stability rounds to 1.

        Returns
        -------
        Stability
            As for `stability`. An inexact `high` is the minimum loss of support to a lower cover.
        """
        return compute_instability(self._store).to_log_stability()

    def lift(self) -> np.ndarray:
        """Compute each concept's support, divided by its support under independent attributes.

        Returns
        -------
        ndarray of shape (n_concepts,)
            The lifts. A value above 1 means that the attributes are positively associated.
        """
        return compute_lifts(self._store)

    def intents(self, indices: ArrayLike | None = None) -> FuzzySets:
        """Return intents as arrays.

        Parameters
        ----------
        indices : array-like of int, optional
            The concepts, by default all.

        Returns
        -------
        FuzzySets
            CSR arrays `starts`, `members` (attribute indices) and `units` (degrees in millionths).
        """
        return self._take_batch(indices).decode_intents()

    def extents(self, indices: ArrayLike | None = None) -> FuzzySets:
        """Return extents as arrays.

        Parameters
        ----------
        indices : array-like of int, optional
            The concepts, by default all.

        Returns
        -------
        FuzzySets
            CSR arrays `starts`, `members` (object indices) and `units` (degrees in millionths).
        """
        return self._take_batch(indices).decode_extents()

    def to_frame(self, *, sort_by: str = "support", limit: int | None = None) -> pd.DataFrame:
        """Return the concepts as a ranked table.

        Parameters
        ----------
        sort_by : {"support", "stability", "lift"}, default="support"
            The measure to add and to sort by, highest first. Stability sorts by `log_stability`.
        limit : int, optional
            The maximum number of rows.

        Returns
        -------
        pandas.DataFrame
            The support, the measure, the intent and the extent, indexed by concept.
        """
        return build_frame(self, sort_by, limit)

    @with_escaped_controls
    def __repr__(self) -> str:
        return format_lattice(self, limit=10)

    def _repr_html_(self) -> str:
        return render_lattice_html(self)

    @cached_property
    def _upper_adjacency(self) -> CsrSets:
        return build_adjacency(self.covers, len(self))

    @cached_property
    def _lower_adjacency(self) -> CsrSets:
        return build_adjacency(self.covers[:, ::-1], len(self))

    def _iter_batches(self) -> Iterator[ConceptBatch]:
        return self._store.iter_batches()

    def _iter_chunks(self, indices: np.ndarray, size: int = BATCH_SIZE) -> Iterator[ConceptBatch]:
        """Yield the concepts at `indices`, in chunks whose extents take little memory."""
        for rows in iter_row_slices(len(indices), size):
            yield from self._store.take_concepts(indices[rows]).iter_chunks()

    def _take_batch(self, indices: ArrayLike | None) -> ConceptBatch:
        indices = np.arange(len(self)) if indices is None else indices
        return self._store.take_concepts(normalize_indices(indices, len(self)))

    def _resolve_index(self, concept: Concept | int) -> int:
        """Return a valid index, or that of the least concept that contains `concept.extent`."""
        if not isinstance(concept, Concept):
            return normalize_indices([concept], len(self)).item()
        if 0 <= concept.index < len(self) and self[concept.index] == concept:
            return concept.index
        return self.concept(objects=concept.extent).index

    def _stack_extents(self, concepts: Sequence[Concept | int]) -> np.ndarray:
        """Return the scaled degrees of the extents, with shape (len(concepts), n_objects)."""
        extents = [
            self.context.rows.to_vector(concept.extent)
            if isinstance(concept, Concept)
            else self.extents([concept]).to_dense(self.context.shape[0])[0]
            for concept in concepts
        ]
        return np.array(extents, np.int32).reshape(len(concepts), self.context.shape[0])

    def _close_extent(self, extent: np.ndarray, subject: str) -> Concept:
        """Return the least concept that contains `extent`. An error calls it `subject`."""
        index = self._store.find_closure(extent)
        if index is not None and _may_close_below_support(self._problem, extent):
            if np.count_nonzero(extent) > 1:  # the objects' dropped attributes may differ
                self._problem.require_full_context("Finding the concept of these objects")
            index = None
        if index is None:
            raise NoConceptError(
                t"{subject} is not in this lattice, which has only the concepts that reach "
                t"{Option('min_support')} {float(self._problem.min_support):g}. Lower that value."
            )
        return self[index]

    def _parse_attributes(self, attributes: FuzzySet) -> np.ndarray:
        """Return their scaled degrees. An unknown name may be one that was dropped on saving."""
        if self._problem.dropped_degrees is not None and isinstance(attributes, Iterable):
            if hasattr(attributes, "items"):
                attributes = dict(attributes.items())
            else:
                attributes = [attributes] if isinstance(attributes, str) else list(attributes)
            stored_names = set(self.context.attributes)
            if unknown := [name for name in attributes if str(name) not in stored_names]:
                operation = f"A query on the unknown attribute {unknown[0]!r}"
                self._problem.require_full_context(operation)
        return self.context.columns.to_vector(attributes)


def _compute_memberships(batch: ConceptBatch, row: np.ndarray) -> np.ndarray:
    """Return the scaled degree to which an object with this `row` belongs to each concept."""
    intents = batch.decode_intents()
    degrees = batch.problem.method._compute_satisfaction(row[intents.members], intents.units)
    minima = np.minimum.reduceat(np.append(degrees, DEGREE_SCALE), intents.starts[:-1])
    return np.where(np.diff(intents.starts), minima, DEGREE_SCALE)


def _may_close_below_support(problem: SearchProblem, extent: np.ndarray) -> bool:
    """Return whether the objects of `extent` may share an attribute that was dropped on saving."""
    if problem.dropped_degrees is None or (extent > problem.dropped_degrees).any():
        return False
    if not isinstance(problem.method, Closure):
        support = Fraction(int(np.count_nonzero(extent)))
    elif (chain := problem.method.chain) is None:
        support = Fraction(int(extent.sum(dtype=np.int64)), DEGREE_SCALE)
    else:
        support = Fraction(int(chain.levels[chain.find_grades(extent)].sum()), chain.denominator)
    return support < problem.min_support
