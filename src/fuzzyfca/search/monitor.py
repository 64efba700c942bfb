"""Enforcement of `max_concepts`, and the progress bar, during a search."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter

from fuzzyfca._utils.progress import DISPLAY_DELAY_SECONDS, Progress
from fuzzyfca.search.estimate import Estimate, estimate_lattice_size
from fuzzyfca.search.limit_advice import make_limit_error
from fuzzyfca.search.problem import SearchProblem
from fuzzyfca.search.row_sample import SAMPLE_ROWS, is_tall, sample_sublattice

# Abort early only if `estimate.low` exceeds `max_concepts` by this factor.
_ABORT_FACTOR = 3
# By Markov's inequality, one unbiased sample is this many times too high with probability 1e-6.
_SINGLE_SAMPLE_ABORT_FACTOR = 1e6
# An estimate blocks the search for about a fifth of this many seconds per row.
_ESTIMATE_DELAY_PER_ROW = 4e-6
# An estimate from a sample of the rows takes about a tenth of this.
_SAMPLE_DELAY_SECONDS = 0.3
# A second sample has this many times the rows, if the first is within this factor of the limit.
_SAMPLE_GROWTH = 8


def monitor_search[Result](
    problem: SearchProblem,
    results: Iterable[Result],
    max_concepts: int | None,
    progress: bool,
    get_concept_count: Callable[[Result], int] = attrgetter("n_concepts"),
) -> Iterator[Result]:
    """Yield the task `results`, update the progress bar and enforce `max_concepts`.

    After `estimate_delay` seconds, estimate the lattice size once. Raise `TooManyConceptsError`
    if its lower bound exceeds `3 * max_concepts`, or when the count exceeds `max_concepts`. A tall
    table has a long `estimate_delay`, so a sample of its rows is tested earlier.
    """
    start_time = time.monotonic()
    estimate_delay = max(DISPLAY_DELAY_SECONDS, _ESTIMATE_DELAY_PER_ROW * problem.encoding.n_rows)
    n_concepts = 0
    needs_sample = is_tall(problem)
    with Progress("Finding concepts", enabled=progress) as bar:
        for result in results:
            n_concepts += get_concept_count(result)
            elapsed = time.monotonic() - start_time
            if max_concepts and needs_sample and elapsed > _SAMPLE_DELAY_SECONDS:
                needs_sample = False
                _validate_sample_size(problem, max_concepts)
            is_estimate_due = bar.total is None and elapsed > estimate_delay
            if is_estimate_due and (max_concepts or bar.is_visible):
                estimate, is_too_large = _compare_with_limit(problem, max_concepts)
                if max_concepts and is_too_large:
                    raise make_limit_error(problem, max_concepts, estimate)
                bar.total = estimate.size
            if max_concepts and n_concepts > max_concepts:
                if is_tall(problem):  # an estimate would take longer than the search did
                    estimate = Estimate(max_concepts, max_concepts, math.inf)
                else:
                    estimate = estimate_lattice_size(problem, single_sample=True)
                raise make_limit_error(problem, max_concepts, estimate)
            bar.set_completed(n_concepts)
            yield result


def _validate_sample_size(problem: SearchProblem, max_concepts: int) -> None:
    """Raise if the concepts of a sample of the rows already exceed `max_concepts` beyond doubt."""
    for n_rows in SAMPLE_ROWS, _SAMPLE_GROWTH * SAMPLE_ROWS:
        sample = sample_sublattice(problem, n_rows)
        estimate, is_too_large = _compare_with_limit(sample, max_concepts)
        if is_too_large:
            bound = Estimate(estimate.low, estimate.low, math.inf)
            raise make_limit_error(problem, max_concepts, bound)
        if estimate.size * _SAMPLE_GROWTH < max_concepts:
            return


def _compare_with_limit(problem: SearchProblem, max_concepts: int | None) -> tuple[Estimate, bool]:
    """Return the estimated lattice size, and whether it exceeds `max_concepts` beyond doubt."""
    estimate = estimate_lattice_size(problem, single_sample=True)
    if not max_concepts or estimate.size <= _ABORT_FACTOR * max_concepts:
        return estimate, False
    if estimate.low <= _SINGLE_SAMPLE_ABORT_FACTOR * max_concepts:
        estimate = estimate_lattice_size(problem)
    return estimate, estimate.low > _ABORT_FACTOR * max_concepts
