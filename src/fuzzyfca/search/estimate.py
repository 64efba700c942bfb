"""Estimation of a lattice's size, by importance sampling of the search tree level by level."""

import math
from dataclasses import dataclass

import numpy as np

from fuzzyfca._utils.csr import concatenate_ranges
from fuzzyfca.constraints.model import Constraints
from fuzzyfca.constraints.strategies import DEFAULT_STRATEGY, Strategy
from fuzzyfca.core.context import Context
from fuzzyfca.encoding.methods import Method
from fuzzyfca.search.driver import Search
from fuzzyfca.search.problem import SearchProblem, Support, build_search_problem
from fuzzyfca.search.workspace import FULL_RANGE, SearchWorkspace

_BEAM_WIDTH = 600
_MIN_STEPS_PER_LEVEL = 24
_MIN_COARSE_STEPS_PER_LEVEL = 4
_LEVEL_WORK_BUDGET = 1_200_000
_SECOND_LEVEL_WORK_BUDGET = 64 * _LEVEL_WORK_BUDGET
_N_SAMPLES = 4
_T_QUANTILE = 3.2  # Student's t, two-sided 95%, for `_N_SAMPLES` samples


@dataclass(frozen=True)
class Estimate:
    """The result of `estimate_concepts`. `int()` and `float()` convert it to its `size`.

    Parameters
    ----------
    size : float
        Estimated number of concepts.
    low, high : float
        Approximate 95% confidence interval. `high` is infinite if only a lower bound is known.
    """

    size: float
    low: float
    high: float

    @property
    def is_exact(self) -> bool:
        """Whether the lattice was small enough to count."""
        return self.low == self.high

    def __float__(self) -> float:
        return float(self.size)

    def __int__(self) -> int:
        return round(self.size)

    def __repr__(self) -> str:
        if self.is_exact:
            return f"{self.size:,.0f} concepts"
        size, low = format_estimate(self.size), format_estimate(self.low)
        if self.high == math.inf:
            return f"more than {low} concepts"
        return f"about {size} concepts ({low} to {format_estimate(self.high)})"


def format_estimate(number: float) -> str:
    """Round to two significant digits (`1,200`) or, from 1e12, to one (`3e15`)."""
    return f"{float(f'{number:.2g}'):,.0f}" if number < 1e12 else f"{number:.0e}".replace("e+", "e")


def estimate_concepts(
    context: Context,
    method: Method | None = None,
    *,
    constraints: Constraints | None = None,
    strategy: Strategy = DEFAULT_STRATEGY,
    min_support: Support = 0,
    random_state: int | None = 0,
) -> Estimate:
    """Estimate the number of concepts in a fraction of a second.

    Parameters
    ----------
    context : Context or array-like
        The table of degrees.
    method : Method, optional
        The kind of concept. The default is `Threshold(0.5)`.
    constraints : Constraints, optional
        Constraints for which the rows are repaired first.
    strategy : str, default="complete"
        The repair strategy; see `repair`.
    min_support : int, float or str, default=0
        Minimum support of a concept: an object count, or a percentage such as "10%".
    random_state : int or None, default=0
        Seed of the sampling.

    Returns
    -------
    Estimate
        The size and its confidence interval. A small lattice is counted exactly.

    Raises
    ------
    InputError
        If an argument is invalid.

    Examples
    --------
    >>> estimate_concepts(Context(1 - np.eye(12)))
    4,096 concepts
    """
    problem = build_search_problem(
        context, method, constraints=constraints, strategy=strategy, min_support=min_support
    )
    return estimate_lattice_size(problem, random_state=random_state)


def estimate_lattice_size(
    problem: SearchProblem,
    *,
    random_state: int | None = 0,
    max_size: float = 1e18,
    single_sample: bool = False,
    coarse: bool = False,
) -> Estimate:
    """Count briefly, then sample if that did not finish. Above `max_size`, return a lower bound.

    With `coarse`, a tall table gets so few steps that only the order of magnitude is reliable.
    """
    search = Search(problem, store_intents=False, allow_post_filter=False)
    count = search.count_correction
    if search.tree.is_empty:
        return Estimate(count, count, count)
    n_samples = 1 if single_sample else _N_SAMPLES
    with search.tree.acquire_workspace() as workspace:
        result = workspace.run_task(FULL_RANGE, _LEVEL_WORK_BUDGET * n_samples)
        count += result.n_concepts
        if result.remaining_range is None:
            return Estimate(count, count, count)
        if count > max_size:
            return Estimate(count, count, math.inf)
        rng = np.random.default_rng(random_state)
        matrix = search.tree.matrix
        density = matrix.n_nonzero / (matrix.n_rows * matrix.n_columns)
        sizes = np.array(
            [_sample_size(workspace, rng, max_size, density, coarse) for _ in range(n_samples)]
        )
    if sizes.min() > max_size:
        return Estimate(max_size, max_size, math.inf)
    size = max(float(sizes.mean()), count + 1)
    relative_error = _T_QUANTILE * float(sizes.std() / sizes.mean()) / math.sqrt(_N_SAMPLES - 1)
    factor = math.exp(max(relative_error, 0.02))
    return Estimate(size, max(size / factor, count), size * factor)


def _sample_size(
    workspace: SearchWorkspace,
    rng: np.random.Generator,
    max_size: float,
    density: float,
    coarse: bool,
) -> float:
    """Return one unbiased estimate: a sampled node represents `weights` nodes of its level."""
    paths, weights = np.empty((1, 0), np.int64), np.ones(1)
    start, stop = np.zeros(1, np.int64), np.ones(1, np.int64)  # each node's candidates
    size = 0.0
    n_steps = _BEAM_WIDTH
    min_steps = _MIN_COARSE_STEPS_PER_LEVEL if coarse else _MIN_STEPS_PER_LEVEL
    while len(paths) and size <= max_size:
        parents = np.repeat(np.arange(len(paths)), stop - start)
        positions = concatenate_ranges(start, stop - start)
        # A step's subtree grows with the number of later candidates.
        importance = weights[parents] * (stop[parents] - positions)
        steps, factors = _resample_systematically(importance, n_steps, rng)
        paths = np.column_stack([paths[parents[steps]], positions[steps]])
        weights = weights[parents[steps]] * factors
        outcomes = workspace.probe_paths(paths)
        size += float(weights @ outcomes["n_concepts"])
        work = int(outcomes["work"].sum())
        n_steps = max(min_steps, _LEVEL_WORK_BUDGET * len(paths) // work)
        if paths.shape[1] == 1 and not coarse:
            # A child of the root has about `density` of its rows.
            max_steps = _SECOND_LEVEL_WORK_BUDGET / (density * work)
            n_steps = int(np.clip(max_steps, _MIN_STEPS_PER_LEVEL, _BEAM_WIDTH))
        start, stop = outcomes["next"], outcomes["stop"]
        beam, factors = _resample_systematically(weights * (stop - start) ** 2, _BEAM_WIDTH, rng)
        paths, weights, start, stop = paths[beam], weights[beam] * factors, start[beam], stop[beam]
    return size


def _resample_systematically(
    importance: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Select about `count` indices; return them with their inverse inclusion probabilities."""
    probabilities = (importance > 0).astype(float)
    if probabilities.sum() > count:
        scale = count / importance.sum()
        for _ in range(4):  # redistribute the mass that is clipped at probability 1
            is_certain = importance * scale >= 1
            scale = (count - is_certain.sum()) / max(importance[~is_certain].sum(), 1e-300)
        probabilities = np.minimum(1, importance * max(scale, count / importance.sum()))
    strata = np.floor(np.cumsum(probabilities) + rng.random())
    selected = np.flatnonzero((np.diff(strata, prepend=0) > 0) & (probabilities > 0))
    return selected, 1 / probabilities[selected]
