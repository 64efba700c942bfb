"""Repair of the rows that violate constraints, and the report of the changes."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd
lazy from scipy import sparse

from fuzzyfca._escaping import with_escaped_controls
from fuzzyfca._kernels.repair import CHANGE, LOWERED, UNDECIDED
from fuzzyfca._messages import Message, Option
from fuzzyfca._utils.chunking import iter_row_slices
from fuzzyfca._utils.formatting import format_count
from fuzzyfca._utils.parallel import choose_n_jobs, map_on_threads
from fuzzyfca._utils.validation import validate_choice
from fuzzyfca.constraints.checker import ConstraintChecker
from fuzzyfca.constraints.model import COVERING_KINDS, Constraints
from fuzzyfca.constraints.reasons import format_reasons
from fuzzyfca.constraints.strategies import DEFAULT_STRATEGY, STRATEGIES, Strategy
from fuzzyfca.core.context import Context, ContextLike, DegreeMatrix, as_context
from fuzzyfca.core.degrees import DEGREE_SCALE, UNKNOWN_FLAG, FuzzySets
lazy from fuzzyfca.plotting.notebook import render_frame_html

_CHANGE_DTYPES = {"object": str, "attribute": str, "before": float, "after": float, "reason": str}
_TASK_CELLS = 1 << 18


class Repair:
    """The result of `repair`. Its length is the number of changed cells.

    Parameters
    ----------
    original : Context
        The measured context.
    constraints : Constraints
        The constraints to satisfy.
    strategy : {"complete", "strongest", "levels"}
        See `repair`.

    Attributes
    ----------
    context : Context
        The repaired context.
    """

    def __init__(self, original: Context, constraints: Constraints, strategy: Strategy):
        validate_choice("strategy", strategy, STRATEGIES)
        self.original, self.constraints, self.strategy = as_context(original), constraints, strategy
        self._checker = ConstraintChecker(constraints, self.original.columns)
        original = self.original
        matrix = self._repair_sparse() if original.is_sparse else self._repair_dense()
        self.context = Context._from_flagged_degrees(
            matrix, original.rows, original.columns, original._source_columns
        )

    def __len__(self) -> int:
        is_changed = self.context._get_flagged_degrees() != self.original._get_flagged_degrees()
        return int(is_changed.sum())

    @cached_property
    def changes(self) -> pd.DataFrame:
        """A row for each changed cell: object, attribute, before, after, reason.

        A reason is the chain from a measured degree through the stated constraints to the cell.
        An unknown cell is NaN, or its lower bound if it has one.
        """
        columns = (
            pd.Index(self.original.objects, dtype=str).take(self._records["row"]),
            pd.Index(self.original.attributes, dtype=str).take(self._records["column"]),
            _decode_degrees(self._records["before"]),
            _decode_degrees(self._records["after"]),
            format_reasons(self._records, self.original, self.constraints),
        )
        return pd.DataFrame(dict(zip(_CHANGE_DTYPES, columns, strict=True)))

    def to_frame(self) -> pd.DataFrame:
        """List the changed cells.

        Returns
        -------
        DataFrame
            The same as `changes`.
        """
        return self.changes

    def by_constraint(self) -> pd.DataFrame:
        """Aggregate the changes by the constraint that caused them.

        Returns
        -------
        DataFrame
            For each `constraint`, the number of changed `cells` and the total change in `degree`.
        """
        texts, indices = list(map(str, self.constraints.statements)), self._records["statement"]
        before, after = (self._records[field] & ~UNKNOWN_FLAG for field in ("before", "after"))
        deltas = np.abs(after - before)
        counts = np.bincount(indices, minlength=len(texts))
        degrees = np.bincount(indices, deltas, len(texts)) / DEGREE_SCALE
        return pd.DataFrame({"constraint": texts, "cells": counts, "degree": degrees})

    def summary(self) -> str:
        """Summarize the changes.

        Returns
        -------
        str
            The numbers of changed cells and objects, of objects with unknown cells or without a
            member of a group, and of degrees that a requirement set to 0.
        """
        records = self._records
        notes = list(self._iter_unknown_notes())
        if not len(records):
            is_normal = not self._count_uncovered_objects()
            text = "No row breaks the constraints." if is_normal else "No cell was changed."
            return " ".join([text, *notes])
        n_objects = np.count_nonzero(np.diff(records["row"])) + 1
        text = (
            f"Repaired {format_count(len(records), 'cell')} in {n_objects:,} of "
            f'{format_count(self.original.shape[0], "object")} (strategy "{self.strategy}").'
        )
        text = " ".join([text, *notes])
        if n_zeroed := int(((records["cause"] == LOWERED) & (records["after"] == 0)).sum()):
            return Message(
                t"{text} {format_count(n_zeroed, 'degree')} fell to 0 because a required attribute "
                t"is 0; if 0 means unknown, use {Option('strategy', DEFAULT_STRATEGY)}."
            )
        return text

    @with_escaped_controls
    def __repr__(self) -> str:
        table = self.changes.to_string(index=False, max_rows=20) if len(self._records) else ""
        return f"{self.summary()}\n{table}".rstrip()

    def _repr_html_(self) -> str:
        return render_frame_html(self.summary(), self.changes)

    def _iter_unknown_notes(self) -> Iterator[str]:
        original, records = self.original, self._records
        if original.unknown_mask is not None:
            columns = original.columns.get_indices(self.constraints.attributes)
            if count := int(np.count_nonzero(original.unknown_mask[:, columns].sum(axis=1))):
                yield f"Unknown cells of {format_count(count, 'object')} were not used as evidence."
        if count := len(np.unique(records["row"][records["cause"] == UNDECIDED])):
            yield (
                f"For {format_count(count, 'object')} the data cannot decide which member of a "
                "group applies, so its members became unknown."
            )
        if count := self._count_uncovered_objects():
            yield (
                f"For {format_count(count, 'object')} the row excludes every member of a group "
                "that needs one; that is not repaired."
            )

    def _count_uncovered_objects(self) -> int:
        """Count the repaired rows in which all members of a covering group are known to be 0."""
        groups = [names for kind, names in self.constraints.statements if kind in COVERING_KINDS]
        if not groups:
            return 0
        is_nonzero = self.context._get_flagged_degrees() > 0
        is_uncovered = np.zeros(self.context.shape[0], bool)
        for names in groups:
            is_uncovered |= is_nonzero[:, self.context.columns.get_indices(names)].sum(axis=1) == 0
        return int(is_uncovered.sum())

    @cached_property
    def _records(self) -> NDArray[np.void]:
        """The `CHANGE` records. Computed on demand, since they can be larger than the context."""

        def collect_changes(rows: slice, row_sets: FuzzySets) -> list[NDArray[np.void]]:
            chunks = [chunk.copy() for chunk in self._checker.iter_changes(row_sets, self.strategy)]
            for chunk in chunks:
                chunk["row"] += rows.start
            return chunks

        chunks = [*task_chunks for task_chunks in self._map_row_chunks(collect_changes)]
        return np.concatenate([np.empty(0, CHANGE), *chunks])

    def _map_row_chunks[Result](self, task: Callable[[slice, FuzzySets], Result]) -> list[Result]:
        """Call `task` on each chunk of the original rows, on threads if there are many rows."""
        n_rows = self.original.shape[0]
        get_row_sets = partial(self.original._get_row_sets, is_flagged=True)
        row_cells = self.original._stored_degrees.size // max(1, n_rows)
        slices, n_jobs = iter_row_slices(n_rows, _TASK_CELLS, row_cells), choose_n_jobs(n_rows)
        return list(map_on_threads(lambda rows: task(rows, get_row_sets(rows)), slices, n_jobs))

    def _repair_dense(self) -> DegreeMatrix:
        matrix = np.zeros(self.original.shape, np.int32)
        write_rows = self._checker.write_rows
        self._map_row_chunks(lambda rows, sets: write_rows(sets, self.strategy, matrix[rows]))
        return matrix

    def _repair_sparse(self) -> DegreeMatrix:
        records, original = self._records, self.original
        deltas = records["after"] - records["before"], (records["row"], records["column"])
        return original._get_flagged_degrees() + sparse.csr_array(deltas, shape=original.shape)


def repair(
    context: ContextLike, constraints: Constraints, strategy: Strategy = DEFAULT_STRATEGY
) -> Repair:
    """Make a copy of a context in which every row satisfies the constraints.

    An unknown cell lowers, raises and excludes nothing. It takes the highest degree among the
    attributes that require it, and stays unknown if that is below 0.5.

    After the strategy, the best members of each `at_least_one` or `exactly_one` group rise to 1.
    If no member is left, those that the row does not exclude become unknown. A group with an
    unknown member is left as it is.

    Parameters
    ----------
    context : Context, DataFrame, array-like or sparse matrix
        The measured degrees.
    constraints : Constraints
        The constraints to satisfy.
    strategy : {"complete", "strongest", "levels"}, default="complete"
        "complete" keeps the stronger of two attributes that exclude each other, then raises what
        the remaining ones require. "strongest" only lowers: first each attribute to the minimum of
        what it requires, then the weaker of two exclusive ones to 0. "levels" keeps only the cuts
        of a row that violate no constraint.

    Returns
    -------
    Repair
        The repaired `context`, the `original`, and the `changes` with their reasons.

    Raises
    ------
    InputError
        If `constraints` names an attribute that is not in `context`.

    Examples
    --------
    >>> birds = Context([[0.8, 0.5]], ["emu"], ["flies", "has wings"])
    >>> repaired = repair(birds, Constraints(requires={"flies": ["has wings"]}))
    >>> repaired.summary()
    'Repaired 1 cell in 1 of 1 object (strategy "complete").'
    >>> repaired.changes.reason[0]
    'raised because flies is 0.8, flies requires has wings'
    """
    return Repair(as_context(context), constraints, strategy)


def _decode_degrees(flagged_degrees: NDArray[np.int32]) -> NDArray[np.float64]:
    degrees = (flagged_degrees & ~UNKNOWN_FLAG) / DEGREE_SCALE
    degrees[flagged_degrees == UNKNOWN_FLAG] = np.nan
    return degrees


def make_empty_changes() -> pd.DataFrame:
    """Return a table like `Repair.changes`, with no rows."""
    return pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in _CHANGE_DTYPES.items()})
