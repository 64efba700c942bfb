"""The error for a lattice above `max_concepts`, with parameter values that are estimated to fit."""

import itertools
import math
import time
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from string.templatelib import Template

from fuzzyfca._messages import Option
from fuzzyfca.encoding.methods import Closure, OneSided, Threshold
from fuzzyfca.errors import TooManyConceptsError
from fuzzyfca.search.estimate import Estimate, estimate_lattice_size, format_estimate
from fuzzyfca.search.limits import MAX_WRITTEN
from fuzzyfca.search.problem import SearchProblem, build_search_problem
from fuzzyfca.search.row_sample import is_tall, sample_similar_lattice, sample_sublattice

_TIMEOUT_SECONDS = 1.0  # per suggestion
_MIN_BISECTIONS = 4


def make_limit_error(
    problem: SearchProblem, max_concepts: int, estimate: Estimate
) -> TooManyConceptsError:
    """Return the error for a `problem` of `estimate` concepts, which exceeds `max_concepts`."""
    if estimate.is_exact:
        size = f"{estimate.size:,.0f} concepts, which is"
    elif estimate.size > max_concepts:
        qualifier = "over" if estimate.high == math.inf else "about"
        size = f"{qualifier} {format_estimate(estimate.size)} concepts,"
    else:
        size = "too many concepts:"
    support = _format_fitting_value("min_support", _find_fitting_support(problem, max_concepts))
    grades = _format_fitting_value("grades", _find_fitting_grades(problem, max_concepts))
    threshold = t"a threshold ({Option('Threshold')})"
    if isinstance(problem.method, Threshold):
        grades = t", if you scaled the table yourself"
        threshold = t"a higher threshold ({Option('alpha')})"
    if problem.context.is_crisp:
        threshold = t"a higher threshold, if you binarized the table yourself"
    streaming = t""
    if max_concepts < MAX_WRITTEN:
        streaming = t", or stream the concepts with {Option('iter_concepts')}"
    return TooManyConceptsError(
        t"The lattice has {size} more than {Option('max_concepts', max_concepts)}.",
        estimate,
        suggestions=[
            t"a higher support{support}",
            t"fewer grades{grades}",
            threshold,
            t"fewer attributes ({Option('Context.select')})",
        ],
        alternatives=t"Or set {Option('top_k')}, or raise {Option('max_concepts')}{streaming}.",
    )


def _format_fitting_value(name: str, value: int | None) -> Template:
    return t": {Option(name, value)} should fit" if value else t""


def _is_within_limit(problem: SearchProblem, max_concepts: int) -> bool:
    """Whether the lattice fits, with a safety factor of 2 if its size is only estimated."""
    estimate = estimate_lattice_size(problem, max_size=max_concepts, single_sample=True)
    return estimate.size <= (max_concepts if estimate.is_exact else max_concepts / 2)


def _is_sample_within_limit(max_concepts: int, problem: SearchProblem) -> bool:
    """As `_is_within_limit`, for a sample of the rows, whose count is never exact."""
    sample = sample_similar_lattice(problem)
    return _is_within_limit(sample, max_concepts if sample is problem else max_concepts * 3 // 4)


def _find_fitting_support(problem: SearchProblem, max_concepts: int) -> int | None:
    """Return a low `min_support` that fits. For a tall table, try samples of its rows first."""
    if is_tall(problem):
        support = _bisect_support(problem, partial(_is_sample_within_limit, max_concepts))
        if support is None:
            return None
        # A sample can miss rare objects that multiply the size, so check the whole table.
        problem = replace(problem, min_support=Fraction(support))
        estimate = estimate_lattice_size(
            problem, max_size=max_concepts, single_sample=True, coarse=True
        )
        if estimate.size <= max_concepts and estimate.high < math.inf:
            return support
    return _bisect_support(problem, lambda trial: _is_within_limit(trial, max_concepts))


def _bisect_support(problem: SearchProblem, fits: Callable[[SearchProblem], bool]) -> int | None:
    """Bisect for the lowest `min_support` that fits. On timeout, return a higher one that fits."""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    n_objects = problem.context.shape[0]
    low, high = math.floor(problem.min_support), n_objects
    for n_bisections in itertools.count():
        has_converged = high - low <= 1 + min(high, n_objects - high) // 10
        if has_converged or (n_bisections >= _MIN_BISECTIONS and time.monotonic() > deadline):
            break
        middle = _compute_logit_midpoint(low, high, n_objects)
        if fits(replace(problem, min_support=Fraction(middle))):
            high = middle
        else:
            low = middle
    return high if high > problem.min_support else None


def _compute_logit_midpoint(low: int, high: int, n_objects: int) -> int:
    """Bisect in log odds: the result is near 0 in sparse tables and near `n_objects` in dense."""
    odds = math.sqrt((low + 1) * (high + 1) / ((n_objects - low + 1) * (n_objects - high + 1)))
    return min(high - 1, max(low + 1, round((n_objects + 2) * odds / (1 + odds)) - 1))


def _find_fitting_grades(problem: SearchProblem, max_concepts: int) -> int | None:
    """Return the highest of a few grade counts that fits, unless the method fixes its grades."""
    method = problem.method
    if not (
        isinstance(method, OneSided) or (isinstance(method, Closure) and not method.logic.chain)
    ):
        return None
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    # A sample rules out most grade counts before the whole table is rounded.
    trials = [sample_sublattice(problem), problem] if is_tall(problem) else [problem]
    fitting_grades = None
    for grades in (2, 3, 4, 5, 7, 11):
        if grades >= (method.grades or math.inf) or time.monotonic() > deadline:
            break
        # An intent gives each attribute one grade, which bounds the size.
        is_bounded = problem.context.shape[1] * math.log(grades) < math.log(max_concepts)
        for trial in [] if is_bounded else trials:
            coarser = build_search_problem(trial.context, replace(method, grades=grades))
            if not _is_within_limit(replace(coarser, min_support=trial.min_support), max_concepts):
                return fitting_grades
        fitting_grades = grades
    return fitting_grades
