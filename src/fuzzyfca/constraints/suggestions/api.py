"""Existence constraints suggested by a context, for the user to review."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import tomli_w
lazy import pandas as pd

from fuzzyfca._escaping import with_escaped_controls
from fuzzyfca._messages import Option
from fuzzyfca._utils.formatting import format_count, join_truncated
from fuzzyfca._utils.progress import Progress
from fuzzyfca._utils.validation import parse_fraction, validate_count
from fuzzyfca.constraints.model import Constraints, Statement, validate_constraints
from fuzzyfca.constraints.suggestions.closure import ConstraintClosure
from fuzzyfca.constraints.suggestions.discovery import Candidate, ConstraintSearch
from fuzzyfca.constraints.suggestions.scores import are_scores, keep_confident_scores
from fuzzyfca.constraints.suggestions.statistics import OverlapStatistics
from fuzzyfca.core.context import Context, ContextLike, as_context
from fuzzyfca.errors import InputError
lazy from fuzzyfca.plotting.notebook import render_frame_html

_SCORE_P_VALUE_DIVISOR = 20  # true constraints among scores are far beyond chance
_MAX_COUNTEREXAMPLES = 5
_MAX_REPR_ITEMS = 30
_TOML_HEADER = """\
# Suggested constraints. Data can only hint at them: keep the lines that you know to be true,
# and delete the others. Nothing is applied until you pass this file as the constraints."""


class Suggestion(NamedTuple):
    """One constraint with its evidence."""

    statement: Statement
    support: int
    """The number of objects that the constraint applies to."""
    confidence: float
    """The fraction of an attribute's summed degrees that satisfies it, minimized over members."""
    chance: float
    """The p-value under the null hypothesis that the attributes are independent."""
    n_counterexamples: int
    counterexamples: tuple[str, ...]
    """Up to 5 objects that violate the constraint, in decreasing order of violation."""
    n_unknown: int = 0
    """The number of objects that were left out because of unknown cells."""

    @property
    def evidence(self) -> str:
        """The statistics as one line of text."""
        objects = format_count(self.support, "object")
        chance = "chance below 1e-9" if self.chance < 1e-9 else f"chance {self.chance:.1g}"
        if self.n_unknown:
            chance += f"; {self.n_unknown:,} unknown"
        if not self.n_counterexamples:
            return f"holds for all {objects}; {chance}"
        percentage = math.floor(self.confidence * 1000 + 1e-6) / 10
        names = join_truncated(list(map(repr, self.counterexamples)), self.n_counterexamples)
        return f"confidence {percentage:g}% on {objects}; {chance}; broken by {names}"


@dataclass(frozen=True, repr=False)
class Suggestions:
    """The result of `suggest_constraints`.

    Parameters
    ----------
    items : tuple of Suggestion
        The suggestions, in increasing order of `chance`.
    n_omitted : int, default=0
        The number of further suggestions beyond `max_suggestions`.
    is_from_scores : bool, default=False
        Whether the degrees were read as model scores.
    """

    items: tuple[Suggestion, ...]
    n_omitted: int = 0
    is_from_scores: bool = False

    @property
    def constraints(self) -> Constraints:
        """All the suggestions, as constraints."""
        requires: dict[str, list[str]] = {}
        for source, target in self._get_names("requires"):
            requires.setdefault(source, []).append(target)
        return Constraints(requires, self._get_names("exclusive"), self._get_names("together"))

    def to_frame(self) -> pd.DataFrame:
        """List the suggestions with their evidence.

        Returns
        -------
        DataFrame
            The columns kind, constraint, support, confidence, chance, n_counterexamples and
            counterexamples; and n_unknown if any object was left out.
        """
        columns = {
            "kind": [item.statement.kind for item in self],
            "constraint": [str(item.statement) for item in self],
            "support": [item.support for item in self],
            "confidence": [item.confidence for item in self],
            "chance": [item.chance for item in self],
            "n_counterexamples": [item.n_counterexamples for item in self],
            "counterexamples": [", ".join(item.counterexamples) for item in self],
        }
        if any(item.n_unknown for item in self):
            columns["n_unknown"] = [item.n_unknown for item in self]
        return pd.DataFrame(columns, dtype=None if self else object)

    def to_toml(self) -> str:
        """Format the suggestions as a constraints file.

        Returns
        -------
        str
            TOML with one suggestion per line, below a comment with its evidence.
        """
        comments = {item.statement: f"    # {item.evidence}" for item in self}
        lines = [_TOML_HEADER, *(f"# {line}" for line in self._format_footer()), ""]
        for kind in "exclusive", "together":
            lines.append(f"{kind} = [")
            for names in self._get_names(kind):
                group = ", ".join(map(_quote_toml, names))
                lines += [comments[Statement(kind, names)], f"    [{group}],"]
            lines += ["]", ""]
        lines.append("[requires]")
        for source, targets in self.constraints.requires.items():
            lines.append(f"{_quote_toml(source)} = [")
            for target in targets:
                comment = comments[Statement("requires", (source, target))]
                lines += [comment, f"    {_quote_toml(target)},"]
            lines.append("]")
        return "\n".join(lines) + "\n"

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Suggestion]:
        return iter(self.items)

    @with_escaped_controls
    def __repr__(self) -> str:
        return self._format_text(_MAX_REPR_ITEMS)

    @with_escaped_controls
    def __str__(self) -> str:
        return self._format_text(len(self))

    def _repr_html_(self) -> str:
        caption = " ".join([self._format_title(), *self._format_footer()])
        return render_frame_html(caption, self.to_frame())

    def _format_title(self) -> str:
        return format_count(len(self), "suggested constraint")

    def _format_text(self, max_items: int) -> str:
        lines = [f"  {item.statement}  ({item.evidence})" for item in self.items[:max_items]]
        if len(self) > max_items:
            lines.append(f"  and {len(self) - max_items:,} more")
        return "\n".join([self._format_title(), *lines, *self._format_footer()])

    def _format_footer(self) -> list[str]:
        note = f"({self.n_omitted:,} weaker ones are omitted; raise max_suggestions to list them.)"
        lines = [note] if self.n_omitted else []
        if self.is_from_scores:
            lines.append("(The degrees were read as model scores: only confident ones count.)")
        return lines

    def _get_names(self, kind: str) -> list[tuple[str, ...]]:
        return [item.statement.names for item in self if item.statement.kind == kind]


def suggest_constraints(
    context: ContextLike,
    *,
    constraints: Constraints | None = None,
    min_confidence: float | str = 0.95,
    max_chance: float | None = None,
    max_suggestions: int | None = 500,
    scores: bool | None = None,
    progress: bool = True,
) -> Suggestions:
    """Find requirements, exclusive groups and together groups that hold or nearly hold.

    Parameters
    ----------
    context : Context, DataFrame, array-like or sparse matrix
        The degrees. An unknown cell is no evidence for or against a suggestion.
    constraints : Constraints, optional
        Known constraints. No suggestion contradicts these and the other suggestions, or follows
        from them.
    min_confidence : float or str, default=0.95
        Minimum fraction of each attribute's summed degrees that satisfies a suggestion: a number
        above 0.5, or a percentage such as "95%".
    max_chance : float, optional
        Maximum p-value under independence. The default decreases with the size of the context, so
        that thousands of rare attributes do not exclude each other by chance.
    max_suggestions : int or None, default=500
        Keep this many suggestions, those with the lowest p-values. None keeps all.
    scores : bool, optional
        Whether the degrees are model scores, of which only the confident ones count, as yes or no.
        By default they are if few of them are exactly 0 or 1 and few are near 0.5.
    progress : bool, default=True
        Whether a long search shows a progress bar in a terminal or notebook.

    Returns
    -------
    Suggestions
        The constraints with their evidence.

    Raises
    ------
    LimitError
        If the context has more than 50,000 attributes.

    Examples
    --------
    >>> tags = Context([[1, 1]] * 4 + [[0, 1]] * 2 + [[0, 0]] * 6, attributes=["flies", "winged"])
    >>> suggest_constraints(tags)
    1 suggested constraint
      flies requires winged  (holds for all 4 objects; chance 0.03)
    """
    context = as_context(context)
    constraints = Constraints() if constraints is None else validate_constraints(constraints)
    min_confidence = _parse_fraction_above("min_confidence", min_confidence, 0.5)
    scores = are_scores(context) if scores is None else scores
    if scores:
        context = keep_confident_scores(context)
    if max_chance is None:
        max_chance = _choose_max_p_value(*context.shape) / (_SCORE_P_VALUE_DIVISOR if scores else 1)
    max_chance = _parse_fraction_above("max_chance", max_chance, 0)
    if max_suggestions is not None:
        validate_count("max_suggestions", max_suggestions)
    if not all(context.shape):
        return Suggestions(())
    statistics = OverlapStatistics(context)
    closure = _build_closure(context, constraints)
    search = ConstraintSearch(statistics, closure, min_confidence, max_chance)
    candidates = sorted(search.find_candidates(progress), key=lambda candidate: candidate.log_p)
    selected, items = candidates[:max_suggestions], []
    with Progress("Finding counterexamples", len(selected), enabled=progress) as bar:
        for candidate in selected:
            items.append(_build_suggestion(candidate, context, statistics))
            bar.set_completed(len(items))
    return Suggestions(tuple(items), len(candidates) - len(items), bool(scores))


def _choose_max_p_value(n_objects: int, n_attributes: int) -> float:
    """Apply the Bonferroni correction, relaxed for tables too small to reach significance."""
    expected_false_positives = min(10, max(0.05, 100 / max(1, n_objects)))
    return min(0.1, expected_false_positives / max(1, n_attributes * (n_attributes - 1)))


def _parse_fraction_above(name: str, value: object, bound: float) -> float:
    if (fraction := parse_fraction(name, value)) <= bound:
        raise InputError(t"{Option(name)} must be above {bound} and at most 1; got {value!r}.")
    return fraction


def _build_closure(context: Context, constraints: Constraints) -> ConstraintClosure:
    closure, names = ConstraintClosure(context.shape[1]), constraints.attributes
    column_of = {name: context.columns.get_index(name, "the constraints") for name in names}
    for source, targets in constraints._direct_requirements.items():
        for target in targets:
            closure.add_requirement(column_of[source], column_of[target])
    for group in constraints.exclusive + constraints.exactly_one:
        closure.add_exclusive_group([column_of[name] for name in group])
    return closure


def _build_suggestion(
    candidate: Candidate, context: Context, statistics: OverlapStatistics
) -> Suggestion:
    kind, members, log_p = candidate
    members = tuple(sorted(members)) if kind == "together" else members
    statement = Statement(kind, tuple(context.attributes[member] for member in members))
    evaluation = statistics.evaluate_constraint(kind, members)
    support, confidence, objects, violations, n_unknown = evaluation
    worst_objects = objects[np.argsort(-violations, kind="stable")[:_MAX_COUNTEREXAMPLES]]
    names = tuple(context.objects[row] for row in worst_objects)
    return Suggestion(
        statement, support, confidence, math.exp(log_p), len(objects), names, n_unknown
    )


def _quote_toml(text: str) -> str:
    return tomli_w.dumps({"name": text}).removeprefix("name = ").removesuffix("\n")
