"""`find_subgroups`: from a table and a target to the few subgroups that matter."""

import math
from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzyfca._messages import Option
from fuzzyfca._utils.formatting import format_count
from fuzzyfca._utils.parallel import resolve_n_jobs
from fuzzyfca._utils.validation import parse_fraction, validate_choice, validate_count
from fuzzyfca.encoding.bit_matrix import pack_bits
from fuzzyfca.errors import InputError
from fuzzyfca.scaling.identifiers import NameColumn
from fuzzyfca.search.problem import Support, parse_min_support
from fuzzyfca.subgroups import notes as note_texts
from fuzzyfca.subgroups.conditions import (
    Feature,
    count_rows,
    drop_redundant_conditions,
    encode_features,
)
from fuzzyfca.subgroups.selection import Selection, Selector
from fuzzyfca.subgroups.significance import Sample
from fuzzyfca.subgroups.sources import ContextSource, Source, SourceLike, wrap_source
from fuzzyfca.subgroups.subgroup import Direction, Question, Subgroup
from fuzzyfca.subgroups.subgroup_set import SubgroupSet, apply_conjunctions
from fuzzyfca.subgroups.target import Target, resolve_targets, resolve_weights


def find_subgroups(
    table: SourceLike,
    target: str | ArrayLike,
    *,
    top_k: int = 10,
    max_conditions: int = 3,
    min_support: Support = 0,
    significance: float | None = 0.05,
    max_overlap: float | None = 0.5,
    negation: bool = True,
    direction: Direction = "higher",
    sample_weight: str | ArrayLike | None = None,
    n_jobs: int | None = None,
    random_state: int | None = 0,
    objects: NameColumn = None,
    progress: bool = True,
) -> SubgroupSet:
    """Find the groups of rows, described by a few conditions, in which a target deviates most.

    A subgroup's quality is its fraction of the rows times the difference between its mean and that
    of all rows. With `significance=None` and `max_overlap=None`, the result is exactly the `top_k`
    distinct extents by quality, other than those of no row and of all rows.

    Parameters
    ----------
    table : DataFrame, array-like, sparse matrix or Context
        Numbers, categories, dates and missing values, or a context, which is cut at degree 0.5.
        The columns of an array are named x0, x1, ...
    target : str or array-like of shape (n_rows,)
        A column, "column: value", a comparison such as "column >= value", or a value for each row.
        Of two classes it means "yes", or else the rarer one; more classes are each compared with
        the rest. A row in which it is missing is left out.
    top_k : int, default=10
        The maximum number of subgroups for each class.
    max_conditions : int, default=3
        The maximum number of conditions in a description.
    min_support : int or str, default=0
        The minimum size of a subgroup: a number of rows (50) or a percentage ("5%").
    significance : float or None, default=0.05
        The maximum probability of any result if the target is independent of the table. Each
        condition must also make a significant difference. None disables both tests.
    max_overlap : float or None, default=0.5
        The maximum Jaccard index of two subgroups of one class. Of descriptions that differ only
        in their thresholds, only the best is kept. None disables both filters.
    negation : bool, default=True
        Include the conditions `not a`, `column != value` and `column is not missing`.
    direction : {"higher", "lower"}, default="higher"
        Whether to search for a high or a low mean.
    sample_weight : str or array-like of shape (n_rows,), optional
        Non-negative sampling weights, or their column. They weight the means and the quality, but
        not the support. Their scale is irrelevant, so they do not count as repeated rows.
    n_jobs : int, optional
        The number of threads; by default, every core. The result does not depend on it.
    random_state : int or None, default=0
        Has no effect: the search, the tests and the intervals use no random numbers.
    objects : str or False, optional
        The column of a DataFrame that holds the object names, as for `scale`.
    progress : bool, default=True
        Show a progress bar during a long search, in a terminal or notebook.

    Returns
    -------
    SubgroupSet
        The subgroups by descending quality. It is empty if none is significant.

    Raises
    ------
    InputError
        If the target is unknown, missing or constant, or a cell or an option is invalid.
    LimitError
        If there are too many combinations of `max_conditions` conditions.

    Examples
    --------
    >>> context = Context([[1, 1], [1, 1], [1, 0], [0, 1], [0, 0], [0, 0]], attributes="ab")
    >>> best = find_subgroups(context, [1, 1, 0, 0, 0, 0], significance=None)[0]
    >>> best.description, best.support, round(best.quality, 3)
    ('a and b', 2, 0.222)
    """
    validate_count("top_k", top_k)
    validate_count("max_conditions", max_conditions)
    validate_choice("direction", direction, get_args(Direction.__value__))
    resolve_n_jobs(n_jobs)
    if significance is not None:
        significance = parse_fraction("significance", significance)
        if not 0 < significance < 1:
            raise InputError(
                t"{Option('significance')} must be above 0 and below 1; got {significance:g}."
            )
    if max_overlap is not None:
        max_overlap = parse_fraction("max_overlap", max_overlap)

    source = wrap_source(table, objects)
    targets, target_columns = resolve_targets(target, source)
    weights, weight_columns = resolve_weights(sample_weight, source)
    is_known = ~np.isnan(targets[0].values)
    is_used = is_known & (weights > 0)
    samples = _make_samples(targets, weights, is_used, direction)
    n_known = int(np.count_nonzero(is_known))
    min_count = math.ceil(parse_min_support(min_support, n_known))

    excluded = {*target_columns, *weight_columns}
    features, codes, notes = source.fit_features(excluded, is_used, negation=negation)
    encoded = encode_features(features, codes, int(np.count_nonzero(is_used)))
    features, encoded = drop_redundant_conditions(features, encoded, min_count)
    if n_unknown := source.n_rows - n_known:
        notes.append(f"Left out {format_count(n_unknown, 'row')} with a missing target.")
    notes += note_texts.iter_target_notes(targets[0])
    selector = Selector(
        table=encoded,
        n_targets=len(samples),
        top_k=top_k,
        max_conditions=max_conditions,
        min_count=min_count,
        significance=significance,
        max_overlap=max_overlap,
        n_jobs=n_jobs,
        progress=progress,
    )
    sign = 1 if direction == "higher" else -1
    question = Question(
        target_column=targets[0].column,
        base_means={name: sign * sample.compute_mean() + 0.0 for name, sample in samples.items()},
        is_rate=targets[0].is_rate,
        direction=direction,
        n_rows=n_known,
        n_conditions=selector.n_conditions,
        max_conditions=max_conditions,
        min_count=min_count,
        significance=significance,
        max_overlap=max_overlap,
        is_weighted=bool(np.ptp(weights)),
    )
    subgroups: list[Subgroup] = []
    for name, sample in samples.items():
        notes += note_texts.iter_restatement_notes(name, sample, features, encoded, source, is_used)
        selections = selector.select_subgroups(sample)
        if not is_used.all():
            selections = _extend_to_all_rows(selections, features, source, is_known)
        subgroups += _iter_subgroups(selections, name, question, features, source)
        if features and not selections and significance is not None:
            level = significance / selector.count_hypotheses(1)
            notes.append(note_texts.describe_power(name, sample, level))
    if not features:
        notes.append("No column gives a condition that splits the rows with enough support.")
    array_names = [[*source.names], [name for name in source.names if name not in excluded]]
    is_context = isinstance(source, ContextSource)
    return SubgroupSet(tuple(notes), tuple(subgroups), question, features, is_context, array_names)


def _make_samples(
    targets: list[Target],
    weights: NDArray[np.float64],
    is_used: NDArray[np.bool_],
    direction: Direction,
) -> dict[str, Sample]:
    """Return the used rows of each target that varies on them."""
    sign = 1 if direction == "higher" else -1
    samples = {
        target.name: Sample(sign * target.values[is_used], weights[is_used], target.is_rate)
        for target in targets
        if is_used.any() and np.ptp(target.values[is_used])
    }
    if not samples:
        raise InputError(
            t"The {Option('target')} {targets[0].name!r} is constant on the rows with a positive "
            t"{Option('sample_weight')}, so no subgroup can differ in it."
        )
    return samples


def _extend_to_all_rows(
    selections: list[Selection],
    features: list[Feature],
    source: Source,
    is_known: NDArray[np.bool_],
) -> list[Selection]:
    """Index the extents by the rows of `source`, and add those of weight 0."""
    masks = apply_conjunctions(features, [each.conjunction for each in selections], source)
    extents = pack_bits(masks.T & is_known)
    return [each._replace(extent=extent) for each, extent in zip(selections, extents, strict=True)]


def _iter_subgroups(
    selections: Sequence[Selection],
    target: str,
    question: Question,
    features: Sequence[Feature],
    source: Source,
) -> Iterator[Subgroup]:
    sign = 1 if question.direction == "higher" else -1
    # In this order, a range reads `x > 1 and x <= 5`.
    entries = [
        (index, -condition.family, condition.text)
        for index, feature in enumerate(features)
        for condition in feature.conditions
    ]
    for selection in selections:
        conditions = sorted(entries[number - 1] for number in selection.conjunction)
        ci_low, ci_high = sorted(sign * limit + 0.0 for limit in selection.interval)
        yield Subgroup(
            target=target,
            conditions=tuple(text for *_, text in conditions),
            support=int(count_rows(selection.extent)),
            target_mean=sign * selection.mean + 0.0,
            base_mean=question.base_means[target],
            ci_low=ci_low,
            ci_high=ci_high,
            p_value=selection.p_value,
            quality=selection.quality,
            _is_rate=question.is_rate,
            _conjunction=selection.conjunction,
            _extent=selection.extent,
            _rows=source.rows,
        )
