"""The canonical basis of implications, and the limits of every rule search."""

from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np

from fuzzyfca._messages import Option
from fuzzyfca._utils.formatting import format_count
from fuzzyfca._utils.validation import Limit, resolve_limit, validate_choice, validate_count
from fuzzyfca.constraints.model import Constraints
from fuzzyfca.constraints.strategies import DEFAULT_STRATEGY, Strategy
from fuzzyfca.core.context import ContextLike
from fuzzyfca.encoding.methods import Method
from fuzzyfca.errors import LimitError, TooManyConceptsError
from fuzzyfca.rules.basis_search import iter_basis_slices
from fuzzyfca.rules.encoding import RuleEncoding, build_rule_encoding
from fuzzyfca.rules.rule_arrays import RuleArrays
from fuzzyfca.rules.rule_set import RuleSet
from fuzzyfca.search.limits import MAX_VISITED
from fuzzyfca.search.monitor import monitor_search
from fuzzyfca.search.problem import Support
lazy from fuzzyfca.rules.proper_premises import find_proper_premises

MAX_RULES = 2_000_000


def implications(
    context: ContextLike,
    method: Method | None = None,
    *,
    basis: Literal["canonical", "proper"] = "canonical",
    constraints: Constraints | None = None,
    strategy: Strategy = DEFAULT_STRATEGY,
    min_support: Support = 0,
    max_rules: int | None = MAX_RULES,
    max_concepts: Limit = "auto",
    progress: bool = True,
) -> RuleSet:
    """Compute the canonical basis: the fewest implications from which all valid ones follow.

    Parameters
    ----------
    context : Context, DataFrame or array-like
        Degrees of objects by attributes.
    method : Threshold or OneSided, default=Threshold(0.5)
        `OneSided` gives rules with degrees.
    basis : {"canonical", "proper"}, default="canonical"
        "proper" gives the basis of proper premises instead: every minimal premise of every
        attribute. It is larger, but its premises are short and one pass over it closes any set.
    constraints : Constraints, optional
        Background knowledge. The context is repaired first, and the basis omits what the
        constraints imply.
    strategy : {"complete", "strongest", "levels"}, optional
        The repair strategy; see `repair`.
    min_support : int or str, default=0
        Minimum support of a rule: an object count, or a percentage such as "10%".
    max_rules : int or None, default=2_000_000
        Limit on the number of rules. None disables it.
    max_concepts : int, "auto" or None, default="auto"
        Limit on the concepts that the search visits; it stores none. "auto" is 200 million, and
        None disables it.
    progress : bool, default=True
        Show a progress bar in a terminal or notebook.

    Returns
    -------
    RuleSet
        The basis, in descending order of support.

    Raises
    ------
    LimitError
        If the search exceeds `max_rules` or `max_concepts`.

    References
    ----------
    Guigues and Duquenne (1986) define the basis, and Stumme (1996) the basis relative to background
    knowledge. The search follows LinCbO (Janostik, Konecny and Krajča, 2021).

    Examples
    --------
    >>> from fuzzyfca import Context
    >>> implications(Context([[1, 1, 0], [0, 1, 0], [0, 0, 1]], attributes="abc"))
    RuleSet: 2 implications (threshold 0.5)
      a → b  (1 object)
      b, c → a  (0 objects)
    """
    validate_choice("basis", basis, ("canonical", "proper"))
    max_concepts = resolve_limit(max_concepts, MAX_VISITED)
    validate_limits(max_rules=max_rules, max_concepts=max_concepts)
    encoding = build_rule_encoding(
        context, method, constraints=constraints, strategy=strategy, min_support=min_support
    )
    min_count = encoding.problem.min_weight
    if basis == "proper":
        rules = find_proper_premises(encoding, min_count, max_rules, progress)
        rules = collect_rules([rules], max_rules, encoding.is_graded)
    else:
        rules = find_basis(encoding, min_count, max_rules, max_concepts, progress)
    return RuleSet(encoding, rules.sort_by_support(), "implication")


def find_basis(
    encoding: RuleEncoding,
    min_support: int,
    max_rules: int | None,
    max_concepts: int | None,
    progress: bool,
    max_slices: int | None = None,
    columns: np.ndarray | None = None,
) -> RuleArrays:
    """Return the unsorted basis. `max_slices` limits the kernel calls, each of bounded work.

    `columns` is a subsequence of `rank_frequent_columns` that holds every column of the basis.
    """

    def iter_chunks() -> Iterator[RuleArrays]:
        problem = encoding.problem.with_min_weight(min_support)
        slices = iter_basis_slices(encoding, min_support, columns)
        for count, result in enumerate(monitor_search(problem, slices, max_concepts, progress), 1):
            yield result.rules
            if max_slices is not None and count > max_slices:
                raise LimitError(f"The basis search exceeds max_slices={max_slices}.")

    return collect_rules(iter_chunks(), max_rules, encoding.is_graded)


def validate_limits(**limits: int | None) -> None:
    """Raise `InputError` unless each limit is None or a positive integer."""
    for name, limit in limits.items():
        if limit is not None:
            validate_count(name, limit)


def collect_rules(
    chunks: Iterable[RuleArrays], max_rules: int | None, is_graded: bool, advice: object = ""
) -> RuleArrays:
    """Run a lazy rule search and concatenate its output; raise `LimitError` past a limit.

    `advice` is a further remedy for too many rules, ending in a semicolon and a space.
    """
    results, n_rules = [], 0
    try:
        for chunk in chunks:
            results.append(chunk)
            n_rules += len(chunk.supports)
            if max_rules is not None and n_rules > max_rules:
                grades = t"fewer grades, as in {Option('grades', 3)}; a threshold; "
                raise LimitError(
                    t"There are more than {format_count(max_rules, 'rule')}. Try a higher support, "
                    t"as in {Option('min_support', '5%')}; {advice}{grades if is_graded else ''}"
                    t"fewer attributes; or a higher limit, as in "
                    t"{Option('max_rules', 10 * max_rules)}."
                )
    except TooManyConceptsError as error:  # its alternatives, such as top_k, do not apply to rules
        summary = t"The rule search visits every concept. {error.summary}"
        alternatives = t"Or raise {Option('max_concepts')}."
        raise TooManyConceptsError(
            summary, error.estimate, error.suggestions, alternatives
        ) from None
    return RuleArrays.concatenate_rules(results)
