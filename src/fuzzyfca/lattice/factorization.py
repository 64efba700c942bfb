"""Factorization: a short list of concepts whose products cover the table."""

import itertools
from collections.abc import Iterator, Sequence
from typing import overload

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from fuzzyfca._escaping import with_escaped_controls
from fuzzyfca._kernels.factorization import find_factor
from fuzzyfca._messages import Option
from fuzzyfca._utils.csr import make_single_set
from fuzzyfca._utils.progress import Progress
from fuzzyfca._utils.validation import parse_fraction, validate_count
from fuzzyfca.constraints.model import Constraints
from fuzzyfca.constraints.strategies import DEFAULT_STRATEGY, Strategy
from fuzzyfca.core.axis import Axis
from fuzzyfca.core.context import Context, ContextLike
from fuzzyfca.core.degrees import DEGREE_SCALE
from fuzzyfca.core.formatting import format_fuzzy_set
from fuzzyfca.encoding.bit_matrix import pack_bits
from fuzzyfca.encoding.methods import Closure, Method, Threshold
from fuzzyfca.errors import InputError, LimitError
from fuzzyfca.lattice.concept import Concept, decode_concepts
from fuzzyfca.lattice.formatting import format_headline
from fuzzyfca.search.problem import SearchProblem, build_search_problem
from fuzzyfca.search.store import ConceptBatch
lazy from fuzzyfca.plotting.notebook import render_frame_html

MAX_COLUMNS = 5_000
"""The work grows with the cube of the number of encoded columns."""
MAX_BITS = 2_000_000_000
_MAX_REPR_FACTORS = 20


class Factorization(Sequence[Concept]):
    """The result of `factorize_context`: a sequence of concepts, in the order of their choice.

    Parameters
    ----------
    problem : SearchProblem
        Internal. Use `factorize_context` to make a factorization.
    factors : list of ConceptBatch
        Internal.
    gains : list of int
        Internal.
    n_cells : int
        Internal.

    Attributes
    ----------
    new_cells : ndarray of shape (n_factors,)
        The number of nonzero cells that each factor is the first to cover.
    coverage : ndarray of shape (n_factors,)
        The fraction of the nonzero cells that the factors up to each one cover.
    """

    def __init__(
        self, problem: SearchProblem, factors: list[ConceptBatch], gains: list[int], n_cells: int
    ) -> None:
        self._problem, self._factors = problem, factors
        self._concepts = list(decode_concepts(factors, itertools.count()))
        self.new_cells = np.array(gains, np.int64)
        self.coverage = np.cumsum(self.new_cells) / max(1, n_cells)

    @property
    def method(self) -> Method:
        """The kind of concept."""
        return self._problem.method

    @property
    def changes(self) -> pd.DataFrame:
        """The cells that the repair changed."""
        return self._problem.changes

    @property
    def headline(self) -> str:
        """The number of factors and the method, as one line."""
        return format_headline(self._problem, len(self), "factor")

    def to_contexts(self) -> tuple[Context, Context]:
        """Return the two matrices whose product approximates the table from below.

        Returns
        -------
        extents : Context
            Objects × factors. For `Threshold` it is crisp, and the product is the table's cut.
        intents : Context
            Factors × attributes.
        """
        context = self._problem.context
        extents = np.zeros((context.shape[0], len(self)), np.int32)
        intents = np.zeros((len(self), context.shape[1]), np.int32)
        for index, factor in enumerate(self._factors):
            extents[:, index], intents[index] = _decode_factor(factor)
        names = [f"factor {index + 1}" for index in range(len(self))]
        return (
            Context._from_scaled_degrees(
                extents, context.rows, Axis("attribute", len(self), names)
            ),
            Context._from_scaled_degrees(
                intents, Axis("object", len(self), names), context.columns
            ),
        )

    def to_frame(self) -> pd.DataFrame:
        """Return a table with one row per factor.

        Returns
        -------
        DataFrame
            Columns factor (from 1), new_cells, coverage, support, intent and extent.
        """
        return pd.DataFrame(
            {
                "factor": np.arange(1, len(self) + 1),
                "new_cells": self.new_cells,
                "coverage": self.coverage,
                "support": [concept.support for concept in self],
                "intent": pd.Series([concept.intent for concept in self], dtype=object),
                "extent": pd.Series([concept.extent for concept in self], dtype=object),
            }
        )

    def iter_lines(self) -> Iterator[str]:
        """Format the factors as an aligned table.

        Yields
        ------
        str
            The header, then one line per factor.
        """
        yield "factor  new cells  coverage  support  intent"
        for index, concept in enumerate(self):
            percentage = np.floor(1000 * self.coverage[index] + 1e-9) / 10  # 100% only if exact
            yield (
                f"{index + 1:6}  {self.new_cells[index]:9}  {percentage:7.1f}%  "
                f"{round(concept.support, 3):7.10g}  {format_fuzzy_set(concept.intent)}"
            )

    def __len__(self) -> int:
        return len(self._concepts)

    @overload
    def __getitem__(self, index: int) -> Concept: ...
    @overload
    def __getitem__(self, index: slice) -> list[Concept]: ...
    def __getitem__(self, index: int | slice) -> Concept | list[Concept]:
        return self._concepts[index]

    @with_escaped_controls
    def __str__(self) -> str:
        return "\n".join([f"Factorization: {self.headline}", *self.iter_lines()])

    def __repr__(self) -> str:
        lines = str(self).split("\n")[: _MAX_REPR_FACTORS + 2]
        if len(self) > _MAX_REPR_FACTORS:
            lines.append(f"... and {len(self) - _MAX_REPR_FACTORS:,} more")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        frame = self.to_frame().drop(columns="extent")
        frame["intent"] = frame["intent"].map(format_fuzzy_set)
        return render_frame_html(f"Factorization: {self.headline}", frame)


def factorize_context(
    context: ContextLike,
    method: Method | None = None,
    *,
    constraints: Constraints | None = None,
    strategy: Strategy = DEFAULT_STRATEGY,
    min_coverage: float | str = 1,
    max_factors: int | None = None,
    progress: bool = True,
) -> Factorization:
    """Find a short list of concepts whose products cover the table (GreConD).

    A factor covers a cell if the product of the object's degree in its extent and the attribute's
    in its intent equals the cell. Each factor is grown greedily by newly covered cells.

    Parameters
    ----------
    context : Context, DataFrame or array
        The table. An unknown cell needs no cover.
    method : Method, default=Threshold(0.5)
        The kind of concept. `Threshold` factorizes the cut; the others reproduce the degrees.
    constraints : Constraints, optional
        Constraints for which the rows are repaired first.
    strategy : {"complete", "strongest", "levels"}, default="complete"
        The repair strategy.
    min_coverage : float or str, default=1
        Stop once this fraction or percentage of the nonzero cells is covered.
    max_factors : int, optional
        Stop after this number of factors.
    progress : bool, default=True
        Show a progress bar on long work.

    Returns
    -------
    Factorization
        The factors, with their coverage.

    Raises
    ------
    LimitError
        If there are more than 5,000 pairs of an attribute and a degree.

    References
    ----------
    R. Bělohlávek and V. Vychodil, "Discovery of optimal factors in binary data via a novel method
    of matrix decomposition", Journal of Computer and System Sciences 76 (2010).

    Examples
    --------
    >>> factorize_context(Context([[1, 1, 0], [1, 1, 1], [0, 0, 1]], attributes="abc"))
    Factorization: 2 factors (threshold 0.5)
    factor  new cells  coverage  support  intent
         1          4     66.6%        2  a, b
         2          2    100.0%        2  c
    """
    min_coverage = parse_fraction("min_coverage", min_coverage)
    if max_factors is not None:
        validate_count("max_factors", max_factors)
    if isinstance(method, Closure) and method.crisply_generated:
        raise InputError(
            t"A factorization chooses among all concepts. Omit {Option('crisply_generated')}."
        )
    problem = build_search_problem(context, method, constraints=constraints, strategy=strategy)
    encoding = problem.encoding
    if encoding.n_columns > MAX_COLUMNS or encoding.n_columns * encoding.n_rows > MAX_BITS:
        raise LimitError(
            t"The encoded table has {encoding.n_rows:,} rows and {encoding.n_columns:,} columns "
            t"(attributes times their degrees). A factorization takes at most {MAX_COLUMNS:,} "
            t"columns and {MAX_BITS:,} cells. Use fewer attributes or, with a graded method, fewer "
            t"grades, as in {Option('grades', 5)}."
        )
    cover = _Cover(problem)
    factors: list[ConceptBatch] = []
    gains: list[int] = []
    with Progress("Covering cells", cover.n_cells, enabled=progress) as bar:
        while len(gains) != max_factors and sum(gains) < min_coverage * cover.n_cells - 1e-9:
            factors.append(cover.find_factor())
            gains.append(cover.apply_factor(factors[-1]))
            bar.set_completed(sum(gains))
    return Factorization(problem, factors, gains, cover.n_cells)


class _Cover:
    """The cells that are still to be covered, as degrees and as bits of the encoding."""

    def __init__(self, problem: SearchProblem) -> None:
        self._problem, self._encoding = problem, problem.encoding
        method, cells = problem.method, problem.context._to_dense().T
        self._multiply = method._compute_product if isinstance(method, Closure) else np.minimum
        if isinstance(method, Threshold):
            cells = (cells >= method._scaled_alpha) * np.int32(DEGREE_SCALE)
        self._remaining = np.array(cells, order="C")  # attributes × objects; 0 once covered
        self.n_cells = int(np.count_nonzero(cells))
        self._columns = self._encoding.matrix.transposed.to_packed()
        self._uncovered = np.empty_like(self._columns)
        rows, columns = self._encoding.rows, self._encoding.columns
        for column, attribute in enumerate(columns.indices):
            # The minimal pairs of degrees whose product is the cell.
            targets = self._remaining[attribute, rows.indices]
            degree, previous = columns.scaled_degrees[column], columns.previous_degrees[column]
            is_cover = self._multiply(rows.scaled_degrees, degree) == targets
            is_cover &= self._multiply(rows.previous_degrees, degree) < targets
            is_cover &= self._multiply(rows.scaled_degrees, previous) < targets
            self._uncovered[column] = pack_bits(is_cover[None])

    def find_factor(self) -> ConceptBatch:
        """Return the next factor, as a batch of one concept."""
        is_in_intent = np.zeros(len(self._columns), bool)
        find_factor(self._columns, self._uncovered, is_in_intent)
        intent = make_single_set(np.flatnonzero(is_in_intent))
        rows = self._encoding.matrix.find_common_rows(intent).indices
        weights = self._encoding.weights[rows].sum(keepdims=True)
        return ConceptBatch(self._problem, False, intent, weights)

    def apply_factor(self, factor: ConceptBatch) -> int:
        """Remove the cells that `factor` covers, and return their number."""
        extent, intent = _decode_factor(factor)
        n_covered = 0
        for attribute in np.flatnonzero(intent):
            cells = self._remaining[attribute]
            is_covered = (self._multiply(extent, intent[attribute]) == cells) & (cells > 0)
            cells[is_covered] = 0
            n_covered += int(np.count_nonzero(is_covered))
            covered_rows = pack_bits(is_covered[None, self._encoding.rows.indices])
            self._uncovered[self._encoding.column_attribute == attribute] &= ~covered_rows
        return n_covered


def _decode_factor(factor: ConceptBatch) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return the scaled degrees of the extent (crisp for `Threshold`) and of the intent."""
    n_objects, n_attributes = factor.problem.context.shape
    extent = factor.problem.encoding.rows.decode_sets(factor.compute_rows())
    return extent.to_dense(n_objects)[0], factor.decode_intents().to_dense(n_attributes)[0]
