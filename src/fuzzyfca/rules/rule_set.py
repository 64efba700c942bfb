"""A collection of rules about one context, stored as arrays."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import starmap
from typing import overload

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from fuzzyfca._escaping import with_escaped_controls
from fuzzyfca._utils.chunking import iter_row_slices
from fuzzyfca._utils.csr import CsrSets
from fuzzyfca._utils.validation import parse_fraction, validate_choice, validate_count
from fuzzyfca.core.axis import FuzzySet
from fuzzyfca.core.context import Context
from fuzzyfca.core.degrees import DEGREE_SCALE
from fuzzyfca.encoding.methods import Method
from fuzzyfca.lattice.formatting import format_headline
from fuzzyfca.rules import notation
from fuzzyfca.rules.check import split_rule
from fuzzyfca.rules.encoding import RuleEncoding, unite_sets
from fuzzyfca.rules.measures import SORT_KEYS, RuleFamily, RuleMeasures, SortKey
from fuzzyfca.rules.rule import Rule
from fuzzyfca.rules.rule_arrays import RULES_PER_CHUNK, RuleArrays
from fuzzyfca.search.problem import Support, parse_min_support
lazy from fuzzyfca.plotting.notebook import render_frame_html

_MAX_REPR_RULES = 20
_MAX_FRAME_ATTRIBUTES = 50
_CONFIDENCE_TOLERANCE = 1e-9  # 3 / 5 must reach 0.6, however either is rounded


def parse_min_confidence(min_confidence: float | str) -> float:
    """Return the bound that confidences are compared with."""
    return parse_fraction("min_confidence", min_confidence) - _CONFIDENCE_TOLERANCE


class RuleSet:
    """Rules about one context, by default in descending order of support.

    `implications` and `association_rules` create it. `rules[3]` is a `Rule`; a slice, a mask or a
    list of indices gives a `RuleSet`. `str(rules)` has one sentence per rule.

    Parameters
    ----------
    encoding : RuleEncoding
        The encoded context; internal.
    rules : RuleArrays
        The rules, as sets of the encoding's columns; internal.
    noun : str
        The name of one rule in text, such as "implication".
    family : RuleFamily, optional
        The search that p-values are corrected for; internal. By default, one without size limits.
    sort_key : str, default="support"
        The measure that the rules are sorted by; internal.
    """

    def __init__(
        self,
        encoding: RuleEncoding,
        rules: RuleArrays,
        noun: str,
        family: RuleFamily | None = None,
        sort_key: SortKey = "support",
    ):
        self._encoding = encoding
        self._problem = encoding.problem
        self._rules = rules
        self._noun = noun
        self._family = family or RuleFamily(len(rules.supports), encoding.matrix.n_columns)
        self._sort_key = sort_key
        self._measures = RuleMeasures(encoding, rules, self._family)
        rules.supports.flags.writeable = False

    @property
    def context(self) -> Context:
        """The context of the rules, after any repair and rounding."""
        return self._problem.context

    @property
    def method(self) -> Method:
        """The method that encoded the context."""
        return self._encoding.method

    @property
    def changes(self) -> pd.DataFrame:
        """The cells that the repair changed: object, attribute, before, after, reason."""
        return self._problem.changes

    @property
    def supports(self) -> np.ndarray:
        """For each rule, the number of objects that satisfy both sides."""
        return self._rules.supports

    @property
    def confidences(self) -> np.ndarray:
        """For each rule, its support divided by its premise's; 1 if the latter is 0."""
        return self._measures.confidences

    @property
    def lifts(self) -> np.ndarray:
        """For each rule, its confidence divided by its conclusion's relative support."""
        return self._measures.lifts

    @property
    def leverages(self) -> np.ndarray:
        """For each rule, its relative support minus that of independent sides."""
        return self._measures.leverages

    @property
    def convictions(self) -> np.ndarray:
        """For each rule, the counterexamples of independent sides divided by the actual ones."""
        return self._measures.convictions

    @property
    def p_values(self) -> np.ndarray:
        """For each rule, the one-sided Fisher p-value, corrected for the rules searched."""
        return self._measures.p_values

    @property
    def unknown_counts(self) -> np.ndarray:
        """For each rule, the number of objects that an unknown cell keeps out of its measures."""
        return self._measures.unknown_counts

    @property
    def headline(self) -> str:
        """The rule count, the method and the minimum support, as one line."""
        min_support = math.ceil(self._problem.min_support)
        return format_headline(
            replace(self._problem, method=self.method), len(self), self._noun, min_support
        )

    def closure(self, attributes: FuzzySet) -> dict[str, float]:
        """Close `attributes` under the constraints and the rules with confidence 1.

        Parameters
        ----------
        attributes : str, iterable of str or mapping
            A name, several names, or a mapping from names to degrees.

        Returns
        -------
        dict of str to float
            The implied degree of each attribute, without zeros.
        """
        degrees = self._encoding.parse_degrees(attributes, "the attributes")
        return self.context.columns.to_mapping(self._compute_closure(degrees))

    def entails(self, premise: FuzzySet | Rule, conclusion: FuzzySet | None = None) -> bool:
        """Test whether a rule follows from the constraints and the rules with confidence 1.

        Parameters
        ----------
        premise : str, iterable of str, mapping or Rule
            The premise or, without `conclusion`, the whole rule; see `check_rule`.
        conclusion : str, iterable of str or mapping, optional
            The other side of the rule.

        Returns
        -------
        bool
            Whether the `closure` of the premise contains the conclusion.
        """
        sides, _ = split_rule(premise, conclusion, self.context.columns)
        premise_degrees, conclusion_degrees = self._encoding.parse_sides(*sides)
        return bool((self._compute_closure(premise_degrees) >= conclusion_degrees).all())

    def filter(
        self,
        keep: Callable[[Rule], object] | None = None,
        *,
        min_support: Support = 0,
        min_confidence: float | str = 0,
        min_lift: float | None = None,
        premise: FuzzySet | None = None,
        conclusion: FuzzySet | None = None,
        max_premise_size: int | None = None,
    ) -> RuleSet:
        """Select the rules that meet every condition.

        Parameters
        ----------
        keep : callable, optional
            A predicate on a `Rule`.
        min_support : int or str, default=0
            An object count, or a percentage such as "10%".
        min_confidence : float or str, default=0
            A number from 0 to 1, or a percentage such as "80%".
        min_lift : float, optional
            Minimum lift.
        premise, conclusion : str, iterable of str or mapping, optional
            Attributes that this side must contain. A mapping also gives their minimum degrees.
        max_premise_size : int, optional
            Maximum number of attributes in the premise.

        Returns
        -------
        RuleSet
            The selected rules, in the same order.
        """
        rules, encoding = self._rules, self._encoding
        mask = rules.supports >= math.ceil(parse_min_support(min_support, encoding.n_objects))
        mask &= self.confidences >= parse_min_confidence(min_confidence)
        if min_lift is not None:
            mask &= self.lifts >= min_lift
        if max_premise_size is not None:
            validate_count("max_premise_size", max_premise_size, min_value=0)
            mask &= rules.premises.sizes <= max_premise_size
        premise = () if premise is None else premise
        for column in encoding.parse_lowest_columns(premise, "the premise"):
            mask &= encoding.contains_column(rules.premises, column)
        conclusion = () if conclusion is None else conclusion
        for column in encoding.parse_lowest_columns(conclusion, "the conclusion"):
            # A premise with support 0 concludes every attribute that it lacks at degree 1.
            top_column = encoding.top_columns.item(encoding.column_attribute[column])
            is_implicit = ~encoding.contains_column(rules.premises, top_column)
            is_implicit &= rules.premise_supports == 0
            mask &= encoding.contains_column(rules.conclusions, column) | is_implicit
        if keep is not None:
            mask[mask] = [bool(keep(rule)) for rule in self[mask]]
        return self[mask]

    def sort_by(self, measure: SortKey) -> RuleSet:
        """Sort the rules by a measure, the best first. Ties keep their order.

        Parameters
        ----------
        measure : {"support", "confidence", "lift", "leverage", "conviction", "p_value"}
            The p-value ascends, and the others descend.

        Returns
        -------
        RuleSet
            The same rules in that order.
        """
        validate_choice("measure", measure, SORT_KEYS)
        rules = self._rules.take_rules(self._measures.compute_order(measure))
        return RuleSet(self._encoding, rules, self._noun, self._family, measure)

    def sentences(self) -> list[str]:
        """Format each rule as an English sentence.

        Returns
        -------
        list of str
            Sentences such as "Every object with 'a' has 'b' (3 objects).".
        """
        return list(starmap(notation.format_sentence, self._iter_labels(max_attributes=0)))

    def lines(self) -> Iterator[str]:
        """Format each rule in arrow notation.

        Returns
        -------
        iterator of str
            Lines such as `a, b → c  (3 objects)`, with the measure that they are sorted by.
        """
        lines = starmap(notation.format_arrow, self._iter_labels(notation.MAX_LISTED_ATTRIBUTES))
        if self._sort_key in ("support", "confidence"):
            return lines
        name, values = self._sort_key.replace("_", "-"), self._measures.get_values(self._sort_key)
        return (f"{line}  {name} {value:.3g}" for line, value in zip(lines, values, strict=True))

    def to_frame(self, *, max_counterexamples: int | None = 10) -> pd.DataFrame:
        """Return a table with one row per rule.

        Parameters
        ----------
        max_counterexamples : int or None, default=10
            Maximum number of objects to name in `contradicted_by`. None names all.

        Returns
        -------
        DataFrame
            Columns `premise`, `conclusion`, `support`, `confidence`, `lift`, `counterexamples`
            (a count), `contradicted_by`, `leverage`, `conviction` and `p_value`. Association rules
            of a context with unknown cells also have `unknown`, the number of objects left out.
        """
        rules = self._rules
        n_counterexamples = n_listed = rules.premise_supports - rules.supports
        if max_counterexamples is not None:
            validate_count("max_counterexamples", max_counterexamples, min_value=0)
            n_listed = np.minimum(n_counterexamples, max_counterexamples)
        encoding = self._encoding
        rows = encoding.find_counterexamples(rules.premises, rules.conclusions, n_listed)
        conclusions = _join_sets(rules.conclusions, encoding.labels)
        if len(unsupported := np.flatnonzero(rules.premise_supports == 0)):
            labels = self[unsupported]._iter_labels(_MAX_FRAME_ATTRIBUTES)
            conclusions[unsupported] = [", ".join(conclusion) for _, conclusion, *_ in labels]
        columns = {
            "premise": _join_sets(rules.premises, encoding.labels),
            "conclusion": conclusions,
            "support": rules.supports,
            "confidence": self.confidences,
            "lift": self.lifts,
            "counterexamples": n_counterexamples,
            "contradicted_by": _join_sets(rows, self.context.objects if n_listed.any() else ()),
            "leverage": self.leverages,
            "conviction": self.convictions,
            "p_value": self.p_values,
        }
        if encoding.skips_unknown:
            columns["unknown"] = self.unknown_counts
        return pd.DataFrame(columns)

    def __len__(self) -> int:
        return len(self.supports)

    def __iter__(self) -> Iterator[Rule]:
        return map(self._decode_rule, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | np.ndarray) -> RuleSet: ...
    def __getitem__(self, index: int | slice | Sequence[int] | np.ndarray) -> Rule | RuleSet:
        if not isinstance(index, int | np.integer):
            rules = self._rules.take_rules(np.arange(len(self))[index])
            return RuleSet(self._encoding, rules, self._noun, self._family, self._sort_key)
        if not -len(self) <= index < len(self):
            raise IndexError(f"Rule index {index} is out of range; the length is {len(self):,}.")
        return self._decode_rule(int(index) % len(self))

    @with_escaped_controls
    def __str__(self) -> str:
        return "\n".join(self.sentences()) or f"No {self._noun}."

    @with_escaped_controls
    def __repr__(self) -> str:
        lines = [f"RuleSet: {self.headline}", *self[:_MAX_REPR_RULES].lines()]
        if len(self) > _MAX_REPR_RULES:
            lines.append(f"and {len(self) - _MAX_REPR_RULES:,} more")
        return "\n  ".join(lines)

    def _repr_html_(self) -> str:
        suffix = f"; the first {_MAX_REPR_RULES}" if len(self) > _MAX_REPR_RULES else ""
        frame = self[:_MAX_REPR_RULES].to_frame()
        return render_frame_html(f"RuleSet: {self.headline}{suffix}", frame)

    def _decode_rule(self, index: int) -> Rule:
        rules, encoding = self._rules, self._encoding
        premise, conclusion = rules.premises.get_set(index), rules.conclusions.get_set(index)
        support, premise_support = rules.supports.item(index), rules.premise_supports.item(index)
        if not premise_support:
            is_missing = np.ones(encoding.matrix.n_columns, bool)
            is_missing[premise] = False
            conclusion = encoding.top_columns[is_missing[encoding.top_columns]]
        sides = encoding.decode_columns(premise), encoding.decode_columns(conclusion)
        return Rule(*sides, support, premise_support, encoding, self._family)

    def _iter_labels(
        self, max_attributes: int
    ) -> Iterator[tuple[list[str], list[str], int, int, int]]:
        """Yield each rule's labels and counts. Above `max_attributes`, abbreviate "all"."""
        labels = self._encoding.labels
        top_labels = labels[self._encoding.top_columns].tolist()
        for rows in iter_row_slices(len(self), RULES_PER_CHUNK):
            chunk = self._rules.take_rules(np.arange(rows.start, rows.stop))
            sides = chunk.premises.to_lists(labels), chunk.conclusions.to_lists(labels)
            counts = np.column_stack([*chunk[2:], self.unknown_counts[rows]]).tolist()
            for premise, conclusion, (support, premise_support, n_unknown) in zip(
                *sides, counts, strict=True
            ):
                if not premise_support and len(top_labels) > max_attributes:
                    conclusion = [notation.ALL_ATTRIBUTES]
                elif not premise_support:
                    conclusion = [label for label in top_labels if label not in premise]
                yield premise, conclusion, support, premise_support, n_unknown

    def _compute_closure(self, scaled_degrees: np.ndarray) -> np.ndarray:
        """Apply the exact rules and the background knowledge by forward chaining."""
        encoding = self._encoding
        premises, conclusions, supports, premise_supports = self._rules
        requires, exclusive = encoding.background
        is_pending = supports == premise_supports
        if encoding.skips_unknown:  # a rule is certain only if it holds for the objects left out
            is_pending &= encoding.count_supports(premises) == encoding.count_supports(
                unite_sets(premises, conclusions)
            )
        added = encoding.encode_degrees(scaled_degrees)
        closure = np.zeros_like(scaled_degrees)
        while True:
            np.maximum.at(closure, encoding.column_attribute[added], encoding.column_degrees[added])
            has_column = closure[encoding.column_attribute] >= encoding.column_degrees
            is_satisfied = premises.count_entries(has_column[premises.indices]) == premises.sizes
            fired = np.flatnonzero(is_pending & is_satisfied)
            has_conflict = (exclusive.count_entries(has_column[exclusive.indices]) > 1).any()
            if has_conflict or (premise_supports[fired] == 0).any():
                return np.full_like(closure, DEGREE_SCALE)
            is_pending[fired] = False
            required = requires[has_column[requires[:, 0]], 1]
            added = np.concatenate([conclusions.take_sets(fired).indices, required])
            if has_column[added].all():
                return closure


def _join_sets(
    sets: CsrSets, labels: Sequence[str] | np.ndarray
) -> pd.api.extensions.ExtensionArray:
    """Return the comma-separated labels of each set, as a pandas string array."""
    texts = pa.array(labels, pa.large_string()).take(sets.indices)
    lists = pa.LargeListArray.from_arrays(sets.indptr, texts)
    return pd.array(pc.binary_join(lists, pa.scalar(", ", pa.large_string())), "str")
