"""The public functions that list, stream or count the concepts of a context."""

import numpy as np

from fuzzyfca._messages import Option
from fuzzyfca._utils.validation import Limit, resolve_limit, validate_count
from fuzzyfca.constraints.model import Constraints
from fuzzyfca.constraints.strategies import DEFAULT_STRATEGY, Strategy
from fuzzyfca.core.context import Context
from fuzzyfca.encoding.methods import Method
from fuzzyfca.errors import TooManyConceptsError
from fuzzyfca.lattice.lattice import Lattice
from fuzzyfca.lattice.stream import ConceptStream, SearchExecutor
from fuzzyfca.search.driver import Search, search_first_concepts
from fuzzyfca.search.limits import MAX_COUNTED, MAX_STORED, MAX_WRITTEN
from fuzzyfca.search.options import SearchOptions
from fuzzyfca.search.problem import SearchProblem, Support, build_search_problem
from fuzzyfca.search.store import ConceptStore

_MAX_BYTES_PER_CONCEPT = 200


def concept_lattice(
    context: Context,
    method: Method | None = None,
    *,
    constraints: Constraints | None = None,
    strategy: Strategy = DEFAULT_STRATEGY,
    min_support: Support = 0,
    top_k: int | None = None,
    max_concepts: Limit = "auto",
    n_jobs: int | None = None,
    progress: bool = True,
) -> Lattice:
    """Compute the concept lattice of a context.

    Parameters
    ----------
    context : Context or array-like
        The objects, the attributes and their degrees.
    method : Threshold, OneSided or Closure, default=Threshold(0.5)
        The definition of a concept.
    constraints : Constraints, optional
        If given, the rows are repaired first. The lattice's `changes` lists the changed cells.
    strategy : {"complete", "strongest", "levels"}, default="complete"
        The repair strategy. See `repair`.
    min_support : int or str, default=0
        Keep only the concepts with this support: an object count, or a percentage such as "10%".
    top_k : int, optional
        Keep only the `top_k` most supported concepts, and all that tie with the last one.
    max_concepts : int, "auto" or None, default="auto"
        The maximum number of concepts, or None for no limit. "auto" is 20 million.
    n_jobs : int, optional
        The number of threads, by default one per core. It does not affect the concepts' order.
    progress : bool, default=True
        Whether a long search shows a progress bar in a terminal or a notebook.

    Returns
    -------
    Lattice
        The concepts, with the top at index 0.

    Raises
    ------
    TooManyConceptsError
        If there are more than `max_concepts`. The message suggests parameters that fit.

    References
    ----------
    B. Ganter and R. Wille, "Formal Concept Analysis: Mathematical Foundations", Springer, 1999.

    Examples
    --------
    >>> concept_lattice(Context([[1, 0.5], [0, 1]], ["plum", "lime"], ["sweet", "sour"]))
    Lattice: 2 concepts (threshold 0.5)
    support  intent       extent
          2  sour         plum (0.5), lime
          1  sweet, sour  plum (0.5)
    """
    options = SearchOptions(resolve_limit(max_concepts, MAX_STORED), n_jobs, progress=progress)
    problem = build_search_problem(
        context, method, constraints=constraints, strategy=strategy, min_support=min_support
    )
    return build_lattice(_apply_top_k(problem, top_k), options)


def iter_concepts(
    context: Context,
    method: Method | None = None,
    *,
    constraints: Constraints | None = None,
    strategy: Strategy = DEFAULT_STRATEGY,
    min_support: Support = 0,
    top_k: int | None = None,
    max_concepts: Limit = "auto",
    n_jobs: int | None = None,
    executor: SearchExecutor | None = None,
    progress: bool = True,
) -> ConceptStream:
    """Iterate over the concepts of `concept_lattice`, in the same order and in bounded memory.

    Parameters
    ----------
    context : Context or array-like
        The objects, the attributes and their degrees.
    method, constraints, strategy, min_support, top_k, max_concepts, n_jobs : optional
        As in `concept_lattice`, except that `max_concepts="auto"` is a billion in
        `fuzzyfca.write`, and no limit in a loop, which the caller can leave.
    executor : distributed.Client or concurrent.futures.Executor, optional
        Runs the search instead of this process's threads. With `fuzzyfca.write`, its workers
        write the parts of a Parquet data set.
    progress : bool, default=True
        Whether `fuzzyfca.write` shows a progress bar in a terminal or a notebook.

    Returns
    -------
    ConceptStream
        An iterator of concepts, which `fuzzyfca.write` can stream to a file.

    Examples
    --------
    >>> next(iter_concepts(Context(1 - np.eye(100)))).support
    100
    """
    options = SearchOptions(resolve_limit(max_concepts, MAX_WRITTEN), n_jobs, executor, progress)
    problem = build_search_problem(
        context, method, constraints=constraints, strategy=strategy, min_support=min_support
    )
    return ConceptStream(_apply_top_k(problem, top_k), options, resolve_limit(max_concepts, None))


def count_concepts(
    context: Context,
    method: Method | None = None,
    *,
    constraints: Constraints | None = None,
    strategy: Strategy = DEFAULT_STRATEGY,
    min_support: Support = 0,
    top_k: int | None = None,
    max_concepts: Limit = "auto",
    n_jobs: int | None = None,
    executor: SearchExecutor | None = None,
    progress: bool = True,
) -> int:
    """Count the concepts of `concept_lattice` without storing them.

    Parameters
    ----------
    context : Context or array-like
        The objects, the attributes and their degrees.
    method, constraints, strategy, min_support, top_k, max_concepts, n_jobs : optional
        As in `concept_lattice`, except that `max_concepts="auto"` is 100 billion.
    executor : distributed.Client or concurrent.futures.Executor, optional
        Runs the search instead of this process's threads.
    progress : bool, default=True
        Whether a long search shows a progress bar in a terminal or a notebook.

    Returns
    -------
    int
        The exact number of concepts.

    Raises
    ------
    TooManyConceptsError
        If the count exceeds `max_concepts`.

    Examples
    --------
    >>> count_concepts(Context(1 - np.eye(20)))
    1048576
    """
    options = SearchOptions(resolve_limit(max_concepts, MAX_COUNTED), n_jobs, executor, progress)
    problem = build_search_problem(
        context, method, constraints=constraints, strategy=strategy, min_support=min_support
    )
    return count_problem_concepts(_apply_top_k(problem, top_k), options)


def count_problem_concepts(problem: SearchProblem, options: SearchOptions) -> int:
    """Run the search without storing the concepts."""
    results = options.run_search(Search(problem, store_intents=False))
    return sum(result.n_concepts for _, result in results)


def build_lattice(problem: SearchProblem, options: SearchOptions) -> Lattice:
    """Run the search and store the concepts. `options.max_concepts` also bounds their memory."""
    search = Search(problem, store_intents=True)
    limit = options.max_concepts
    blocks, n_bytes = {}, 0
    for key, result in options.run_search(search):
        blocks[key] = result.block
        n_bytes += result.block.indices.nbytes
        if limit and n_bytes > _MAX_BYTES_PER_CONCEPT * max(limit, MAX_STORED):
            raise TooManyConceptsError(
                t"The intents found so far take {n_bytes / 2**30:.0f} GB. Try a higher "
                t"{Option('min_support')}, fewer grades, a threshold or fewer attributes, or raise "
                t"{Option('max_concepts')}."
            )
    ordered_blocks = map(blocks.pop, sorted(blocks))
    return Lattice(ConceptStore(problem, search.is_transposed, ordered_blocks, options.n_jobs))


def _apply_top_k(problem: SearchProblem, top_k: int | None) -> SearchProblem:
    """Return the problem with the highest `min_support` that at least `top_k` concepts reach.

    The support is found by bisection. Each trial stops after `4 * top_k` concepts.
    """
    if top_k is None:
        return problem
    validate_count("top_k", top_k)
    low, high = problem.min_weight, int(problem.encoding.weights.sum()) + 1
    while high - low > 1:
        middle = (low + high) // 2
        store, is_exhaustive = search_first_concepts(problem.with_min_weight(middle), 4 * top_k)
        if len(store) < top_k:
            high = middle
        else:
            low = int(np.partition(store.weights, -top_k)[-top_k])
            if is_exhaustive:
                break
    return problem.with_min_weight(low) if low > problem.min_weight else problem
