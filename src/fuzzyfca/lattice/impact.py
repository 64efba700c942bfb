"""The effect of a repair on a lattice."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
lazy import pandas as pd

from fuzzyfca._escaping import with_escaped_controls
from fuzzyfca._utils.formatting import format_count
from fuzzyfca._utils.validation import Limit, resolve_limit
from fuzzyfca.constraints.checker import ConstraintChecker
from fuzzyfca.constraints.model import Constraints
from fuzzyfca.constraints.repair import Repair, repair
from fuzzyfca.constraints.strategies import DEFAULT_STRATEGY, Strategy
from fuzzyfca.core.context import Context
from fuzzyfca.core.degrees import DEGREE_SCALE
from fuzzyfca.encoding.methods import Closure, Method, Threshold, resolve_method
from fuzzyfca.errors import InputError, TooManyConceptsError
from fuzzyfca.lattice.api import build_lattice, count_problem_concepts
from fuzzyfca.lattice.concept import Concept
from fuzzyfca.lattice.lattice import Lattice
from fuzzyfca.search.limits import MAX_STORED
from fuzzyfca.search.options import SearchOptions
from fuzzyfca.search.problem import Support, build_search_problem
from fuzzyfca.search.store import ConceptBatch
lazy from fuzzyfca.plotting.notebook import render_frame_html

ALPHAS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


class Impact:
    """The result of `constraint_impact`.

    Parameters
    ----------
    repaired : Repair
        The result of `repair`.
    method, alphas, min_support, max_concepts, n_jobs, progress : optional
        As in `constraint_impact`.

    Attributes
    ----------
    before : int
        The number of concepts of the original context.
    impossible : int
        The number of those that give an object attributes that violate a constraint.
    after : int
        The number of concepts of the repaired context, none of which is impossible.
    """

    def __init__(
        self,
        repaired: Repair,
        method: Method | None = None,
        alphas: float | Iterable[float] = ALPHAS,
        min_support: Support = 0,
        max_concepts: Limit = "auto",
        n_jobs: int | None = None,
        progress: bool = True,
    ):
        self.repair = repaired
        self.method = resolve_method(method)._resolve_grades(repaired.original._stored_degrees)
        is_scalar = isinstance(alphas, str) or not np.iterable(alphas)
        self._thresholds = list(map(Threshold, [alphas] if is_scalar else alphas))  # type: ignore[arg-type]
        self._min_support = min_support
        self._options = SearchOptions(
            resolve_limit(max_concepts, MAX_STORED), n_jobs, progress=progress
        )
        self._lattice, self._impossible_indices, self.after = self._compare_lattices(self.method)
        self.before, self.impossible = len(self._lattice), len(self._impossible_indices)

    @property
    def by_constraint(self) -> pd.DataFrame:
        """For each constraint, the number of changed `cells` and their total change in `degree`."""
        return self.repair.by_constraint()

    @cached_property
    def by_alpha(self) -> pd.DataFrame:
        """For `Threshold`: alpha, before, after, impossible; missing above `max_concepts`."""
        if not isinstance(self.method, Threshold):
            raise InputError(f"by_alpha needs the threshold method; got {self.method}.")
        rows: list[tuple[float | None, ...]] = []
        for threshold in self._thresholds:
            try:
                lattice, impossible_indices, after = self._compare_lattices(threshold)
                rows.append((threshold.alpha, len(lattice), after, len(impossible_indices)))
            except TooManyConceptsError:
                rows.append((threshold.alpha, None, None, None))
        frame = pd.DataFrame(rows, columns=["alpha", "before", "after", "impossible"])
        nullable_dtypes = dict.fromkeys(frame.columns[1:], "Int64")
        return frame.astype(nullable_dtypes) if frame.isna().any(axis=None) else frame

    def impossible_concepts(self) -> list[Concept]:
        """Return the concepts of the original context that violate a constraint.

        Returns
        -------
        list of Concept
            The concepts, by decreasing support.
        """
        order = np.argsort(-self._lattice.supports[self._impossible_indices], kind="stable")
        return self._lattice.take(self._impossible_indices[order])

    def to_frame(self) -> pd.DataFrame:
        """Return the changes by constraint.

        Returns
        -------
        pandas.DataFrame
            The same table as `by_constraint`.
        """
        return self.by_constraint

    def summary(self) -> str:
        """Format `before`, `impossible` and `after`.

        Returns
        -------
        str
            One sentence.
        """
        return (
            f"{format_count(self.before, 'concept')} before the repair, {self.impossible:,} of "
            f"them impossible; {self.after:,} after it ({self.method})."
        )

    @with_escaped_controls
    def __repr__(self) -> str:
        tables = [self.by_constraint.round(3)]
        if isinstance(self.method, Threshold) and not self.repair.original.is_crisp:
            tables.append(self.by_alpha)
        return "\n\n".join([self.summary(), *(t.to_string(index=False) for t in tables if len(t))])

    def _repr_html_(self) -> str:
        return render_frame_html(self.summary(), self.by_constraint)

    def _compare_lattices(self, method: Method) -> tuple[Lattice, np.ndarray, int]:
        """Return the original lattice, its impossible indices, and the repaired lattice's size."""
        original = build_search_problem(self.repair.original, method, min_support=self._min_support)
        repaired = build_search_problem(self.repair.context, method, min_support=self._min_support)
        lattice = build_lattice(original, self._options)
        checker = ConstraintChecker(self.repair.constraints, original.context.columns)
        masks = (_flag_impossible_concepts(batch, checker) for batch in lattice._iter_batches())
        indices = np.flatnonzero(np.concatenate([np.empty(0, bool), *masks]))
        return lattice, indices, count_problem_concepts(repaired, self._options)


def constraint_impact(
    context: Context,
    constraints: Constraints,
    method: Method | None = None,
    *,
    strategy: Strategy = DEFAULT_STRATEGY,
    alphas: float | Iterable[float] = ALPHAS,
    min_support: Support = 0,
    max_concepts: Limit = "auto",
    n_jobs: int | None = None,
    progress: bool = True,
) -> Impact:
    """Compare the concepts before and after a repair.

    Parameters
    ----------
    context : Context or array-like
        The context before the repair.
    constraints : Constraints
        The constraints that the repair enforces.
    method, strategy : optional
        As in `concept_lattice`.
    alphas : float or iterable of float, default=(0.1, 0.2, ..., 1.0)
        For `Threshold`, the thresholds at which the result's `by_alpha` repeats the comparison.
    min_support, max_concepts, n_jobs, progress : optional
        As in `concept_lattice`. They apply to every lattice of the comparison.

    Returns
    -------
    Impact
        The concept counts, and the changes that each constraint caused.

    Raises
    ------
    TooManyConceptsError
        If the lattice before or after the repair has more than `max_concepts`.

    Examples
    --------
    >>> sizes = Context([[0.6, 0.7], [1, 0]], attributes=["small", "large"])
    >>> constraint_impact(sizes, Constraints(exclusive=[["small", "large"]])).summary()
    '2 concepts before the repair, 1 of them impossible; 4 after it (threshold 0.5).'
    """
    repaired = repair(context, constraints, strategy)
    return Impact(repaired, method, alphas, min_support, max_concepts, n_jobs, progress)


def _flag_impossible_concepts(batch: ConceptBatch, checker: ConstraintChecker) -> np.ndarray:
    """Return a mask of the concepts that give an object attributes that violate a constraint."""
    method = batch.problem.method
    if not isinstance(method, Closure):
        return checker.find_abnormal_rows(batch.decode_intents()) & (batch.weights > 0)
    masks = []
    for chunk in batch.iter_chunks():
        # An object gets the product of its degree and the intent: test each distinct degree once.
        extents = chunk.decode_extents()
        keys = np.sort(extents.compute_set_indices() * (DEGREE_SCALE + 1) + extents.units)
        concepts, degrees = np.divmod(keys[np.diff(keys, prepend=-1) > 0], DEGREE_SCALE + 1)
        intents = chunk.decode_intents().take(concepts)
        products = method._compute_product(degrees[intents.compute_set_indices()], intents.units)
        is_abnormal = checker.find_abnormal_rows(intents._replace(units=products))
        masks.append(np.bincount(concepts[is_abnormal], minlength=len(chunk)) > 0)
    return np.concatenate(masks)
