"""Association rules: the non-redundant ones, or those with a minimal generator as premise."""

from collections.abc import Iterator, Mapping

import numpy as np

from fuzzyfca._messages import Option
from fuzzyfca._utils.validation import Limit, resolve_limit, validate_choice, validate_count
from fuzzyfca.constraints.model import Constraints
from fuzzyfca.constraints.strategies import DEFAULT_STRATEGY, Strategy
from fuzzyfca.core.axis import FuzzySet
from fuzzyfca.core.context import ContextLike
from fuzzyfca.encoding.methods import Method
from fuzzyfca.errors import InputError
from fuzzyfca.rules.encoding import RuleEncoding, build_rule_encoding, unite_sets
from fuzzyfca.rules.generator_search import iter_generator_rules
from fuzzyfca.rules.implications import MAX_RULES, collect_rules, validate_limits
from fuzzyfca.rules.measures import SORT_KEYS, RuleFamily, SortKey
from fuzzyfca.rules.non_redundant import iter_non_redundant_rules
from fuzzyfca.rules.notation import parse_side
from fuzzyfca.rules.premise_reduction import drop_implied_columns
from fuzzyfca.rules.rule_arrays import RuleArrays
from fuzzyfca.rules.rule_set import RuleSet, parse_min_confidence
from fuzzyfca.search.limits import MAX_STORED
from fuzzyfca.search.options import SearchOptions
from fuzzyfca.search.problem import Support


def association_rules(
    context: ContextLike,
    method: Method | None = None,
    *,
    min_support: Support = 0,
    min_confidence: float | str = 0.8,
    conclusion: FuzzySet | None = None,
    max_premise_size: int | None = None,
    sort_by: SortKey = "support",
    constraints: Constraints | None = None,
    strategy: Strategy = DEFAULT_STRATEGY,
    max_rules: int | None = MAX_RULES,
    max_concepts: Limit = "auto",
    n_jobs: int | None = None,
    progress: bool = True,
) -> RuleSet:
    """Compute the association rules with at least `min_confidence`.

    By default they are the non-redundant rules: the canonical basis, and one rule per cover edge of
    the lattice. With `conclusion` or `max_premise_size`, they are all rules from a minimal
    generator (a premise from which nothing can be dropped without gaining objects) to one attribute
    of another column. A rule's measures leave out the objects that are unknown in its attributes.

    Parameters
    ----------
    context : Context, DataFrame or array-like
        Degrees of objects by attributes.
    method : Threshold or OneSided, default=Threshold(0.5)
        `OneSided` gives rules with degrees.
    min_support : int or str, default=0
        Minimum number of objects that satisfy both sides, or a percentage such as "10%". A rule
        always has at least one object.
    min_confidence : float or str, default=0.8
        A number from 0 to 1, or a percentage such as "80%".
    conclusion : str, iterable of str or mapping, optional
        List the rules that conclude each of these attributes. The name of a scaled column selects
        all its attributes. With `OneSided`, a name selects all its degrees, and a mapping one.
    max_premise_size : int, optional
        List the rules with at most this many attributes in the premise.
    sort_by : {"support", "confidence", "lift", "leverage", "conviction", "p_value"}, optional
        The measure that orders the rules, the best first. The default is "support".
    constraints : Constraints, optional
        Background knowledge, as for `implications`.
    strategy : {"complete", "strongest", "levels"}, optional
        The repair strategy; see `repair`.
    max_rules : int or None, default=2_000_000
        Limit on the number of rules. None disables it.
    max_concepts : int, "auto" or None, default="auto"
        Limit on the size of the lattice, or on the number of minimal generators. "auto" is 20
        million, and None disables it.
    n_jobs : int, optional
        Number of threads of the concept search. The default is all cores. The search for minimal
        generators uses one.
    progress : bool, default=True
        Show a progress bar in a terminal or notebook.

    Returns
    -------
    RuleSet
        The rules, in the order of `sort_by`.

    Raises
    ------
    LimitError
        If the search exceeds `max_rules` or `max_concepts`.

    References
    ----------
    Luxenburger (1991) derives all partial implications from the cover edges.

    Examples
    --------
    >>> from fuzzyfca import Context
    >>> association_rules(Context([[1, 1], [1, 1], [0, 1]], attributes="ab"), min_confidence=0.6)
    RuleSet: 2 association rules (threshold 0.5)
      ∅ → b  (3 objects)
      b → a  (2 of 3 objects, 67%)
    """
    confidence = parse_min_confidence(min_confidence)
    max_concepts = resolve_limit(max_concepts, MAX_STORED)
    validate_limits(max_rules=max_rules, max_concepts=max_concepts)
    validate_choice("sort_by", sort_by, SORT_KEYS)
    if max_premise_size is not None:
        validate_count("max_premise_size", max_premise_size, min_value=0)
    encoding = build_rule_encoding(
        context,
        method,
        skip_unknown=True,
        constraints=constraints,
        strategy=strategy,
        min_support=min_support,
    )
    problem = encoding.problem.with_min_weight(max(encoding.problem.min_weight, 1))
    options = SearchOptions(max_concepts=max_concepts, n_jobs=n_jobs, progress=progress)
    chunks: Iterator[RuleArrays]
    is_frequent = encoding.column_supports >= problem.min_weight
    if conclusion is None and max_premise_size is None:
        n_targets = None
        # With unknown cells, the confidence is known only after the recount below.
        bound = 0.0 if encoding.skips_unknown else confidence
        chunks = (
            rules._replace(premises=drop_implied_columns(encoding, rules.premises))
            for rules in iter_non_redundant_rules(encoding, problem, options, bound, max_rules)
        )
    else:
        is_target = is_frequent.copy()
        if conclusion is not None:
            targets = _find_target_columns(encoding, conclusion)
            is_target &= np.isin(np.arange(len(is_target)), targets)
        n_targets = int(is_target.sum())
        chunks = iter_generator_rules(
            encoding, is_target, problem.min_weight, confidence, max_premise_size, options
        )
    if encoding.skips_unknown:
        chunks = (_recount_rules(encoding, each, problem.min_weight, confidence) for each in chunks)
    shorter_size = 2 if max_premise_size is None else max_premise_size - 1
    advice = t"shorter premises, as in {Option('max_premise_size', shorter_size)}; "
    rules = collect_rules(chunks, max_rules, encoding.is_graded, advice if shorter_size > 0 else "")
    family = RuleFamily(len(rules.supports), int(is_frequent.sum()), n_targets, max_premise_size)
    rule_set = RuleSet(encoding, rules.sort_by_support(), "association rule", family)
    return rule_set if sort_by == "support" else rule_set.sort_by(sort_by)


def _recount_rules(
    encoding: RuleEncoding, rules: RuleArrays, min_support: int, min_confidence: float
) -> RuleArrays:
    """Count each rule among the objects that are known in it, and apply the bounds to that."""
    sides = rules.premises, rules.conclusions
    supports = encoding.count_known_supports(unite_sets(*sides), *sides)
    premise_supports = encoding.count_known_supports(rules.premises, *sides)
    is_kept = supports >= np.maximum(min_support, min_confidence * premise_supports)
    return RuleArrays(*sides, supports, premise_supports).take_rules(np.flatnonzero(is_kept))


def _find_target_columns(encoding: RuleEncoding, conclusion: FuzzySet) -> list[int]:
    """Return the columns that `conclusion` selects."""
    attributes, location = encoding.context.columns, "the conclusion"
    degrees: Mapping[str, float | None]  # None selects every degree
    if isinstance(conclusion, str):
        sources = encoding.context._source_columns or attributes.names
        degrees = {
            name: None
            for name, source in zip(attributes.names, sources, strict=True)
            if source == conclusion or name.startswith(f"{conclusion}: ")
        }
        if not degrees or conclusion in attributes.names:  # it is not the name of a scaled column
            degrees = parse_side(conclusion, attributes, location)
    elif hasattr(conclusion, "items"):
        degrees = dict(conclusion.items())
    else:
        degrees = dict.fromkeys(attributes.to_mapping(encoding.parse_degrees(conclusion, location)))
    targets = []
    for name, degree in degrees.items():
        if degree is None:
            index = attributes.get_index(name, location)
            targets += np.flatnonzero(encoding.column_attribute == index).tolist()
        else:
            targets += encoding.parse_lowest_columns({name: degree}, location).tolist()
    if not targets:
        raise InputError(t"{Option('conclusion')} is empty. Name an attribute, or omit it.")
    return targets
