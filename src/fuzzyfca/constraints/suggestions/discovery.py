"""Greedy search for significant constraints that are neither redundant nor contradictory."""

from collections.abc import Iterator
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fuzzyfca._utils.progress import Progress
from fuzzyfca.constraints.suggestions.closure import ConstraintClosure
from fuzzyfca.constraints.suggestions.statistics import OverlapStatistics

_MIN_OBJECT_COUNT = 2
_MAX_MEMBER_LOG_P = np.log(0.1)  # drop a group member whose exclusion p-value exceeds 0.1
_TOLERANCE = 1e-7

type _LogPValues = dict[int, float]
"""Attribute -> log p-value, in order of rank."""


class Candidate(NamedTuple):
    """A constraint between attribute indices."""

    kind: str
    members: tuple[int, ...]
    log_p: float


class ConstraintSearch:
    """One search. Attributes are ranked by decreasing mass, so general constraints come first."""

    def __init__(
        self,
        statistics: OverlapStatistics,
        closure: ConstraintClosure,
        min_confidence: float,
        max_p_value: float,
    ):
        self.statistics, self.closure, self.mass = statistics, closure, statistics.mass
        self.max_log_p = np.log(max_p_value) + _TOLERANCE
        # The mass of each attribute that may violate a constraint.
        self.min_confidence = min_confidence
        self.slack = self._compute_slack(self.mass)
        order = np.argsort(-self.mass, kind="stable")
        self.order, self.rank = order[: np.count_nonzero(self.mass)], np.argsort(order)
        # For each attribute, the higher-ranked ones that nearly contain, equal or avoid it.
        self.supersets: dict[int, _LogPValues] = {}
        self.equivalents: dict[int, list[int]] = {}
        self.disjoint: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        # For each attribute, the nearest column to its left that it overlaps beyond the slack.
        self.last_conflict = np.full(len(self.mass), -1)

    def find_candidates(self, progress: bool) -> list[Candidate]:
        """Return the new constraints, and add them to `closure`."""
        with Progress("Comparing attributes", len(self.order), enabled=progress) as bar:
            for n_completed, attribute in enumerate(self.order.tolist()):
                self._compare_attribute(attribute)
                bar.set_completed(n_completed)
        together = self._find_together_groups()
        merged = {*candidate.members[1:] for candidate in together}
        requirements = list(self._iter_requirements(merged))
        if self.statistics.has_unknown:
            requirements = list(filter(self._is_direct_requirement, requirements))
        return [*together, *requirements, *self._find_exclusive_groups()]

    def _compute_slack(self, mass: np.ndarray) -> np.ndarray:
        return (1 - self.min_confidence) * mass + _TOLERANCE

    def _is_direct_requirement(self, candidate: Candidate) -> bool:
        """Whether no attribute lies strictly between; unknown cells break the order by mass."""
        source, target = candidate.members
        required, requiring = self.closure.required, self.closure.requiring
        return not (required[source] & requiring[target]) - requiring[source] - required[target]

    def _compare_attribute(self, attribute: int) -> None:
        """Record the relations between `attribute` and the attributes of higher rank."""
        statistics = self.statistics
        overlaps = statistics.compute_overlaps(attribute)
        others = np.flatnonzero(overlaps > 0)
        _, own_mass, other_mass = statistics.count_known(attribute, others)
        conflicts = others[overlaps[others] > self._compute_slack(np.minimum(own_mass, other_mass))]
        self.last_conflict[attribute] = conflicts[conflicts < attribute].max(initial=-1)
        if (count := statistics.object_counts[attribute]) < _MIN_OBJECT_COUNT:
            return
        is_superset = own_mass - overlaps[others] <= self._compute_slack(own_mass)
        is_subset = other_mass - overlaps[others] <= self._compute_slack(other_mass)
        is_eligible = self.rank[others] < self.rank[attribute]
        if statistics.has_unknown:  # a superset has less mass if it is often unknown
            is_eligible |= ~is_subset
        subsets, others = others[is_subset], others[is_superset & is_eligible]
        if len(others):
            log_p = statistics.test_inclusion(attribute, others, overlaps[others])
            others, log_p = self._select_significant(others, log_p)
            self.supersets[attribute] = dict(zip(others.tolist(), log_p.tolist(), strict=True))
            self.equivalents[attribute] = others[np.isin(others, subsets)].tolist()
        # For an attribute of fewer than `min_count` objects, even an overlap of 0 is insignificant.
        min_count = (
            -self.max_log_p * (statistics.n_objects - count) / max(count - self.max_log_p, 1)
        )
        others = np.flatnonzero((statistics.object_counts >= min_count) | statistics.has_unknown)
        others = others[self.rank[others] < self.rank[attribute]]
        shared_mass = np.minimum(*statistics.count_known(attribute, others)[1:])
        others = others[(shared_mass > 0) & (overlaps[others] <= self._compute_slack(shared_mass))]
        if len(others):
            log_p = statistics.test_exclusion(attribute, others, overlaps[others])
            self.disjoint[attribute] = self._select_significant(others, log_p)

    def _select_significant(
        self, attributes: np.ndarray, log_p: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the attributes that are significant and their log p-values, in order of rank."""
        selected = np.flatnonzero(log_p <= self.max_log_p)
        selected = selected[np.argsort(self.rank[attributes[selected]])]
        return attributes[selected], log_p[selected]

    def _find_together_groups(self) -> list[Candidate]:
        """Merge nearly equal attributes into the one of highest rank, their representative."""
        closure, merged = self.closure, set()
        groups: dict[int, Candidate] = {}
        for attribute, equivalents in self.equivalents.items():
            for root in equivalents:
                group = groups.get(root, Candidate("together", (root,), -np.inf))
                members, pairs = (*group.members, attribute), ((attribute, root), (root, attribute))
                if root in merged or (root in groups and not self._is_together_group(members)):
                    continue
                if all(closure.allows_requirement(*pair) for pair in pairs):
                    merged.add(attribute)
                    if any(target not in closure.required[source] for source, target in pairs):
                        closure.add_requirement(attribute, root)
                        closure.add_requirement(root, attribute)
                        log_p = max(group.log_p, self.supersets[attribute][root])
                        groups[root] = Candidate("together", members, log_p)
                    break
        return list(groups.values())

    def _is_together_group(self, members: tuple[int, ...]) -> bool:
        confidence = self.statistics.evaluate_constraint("together", members).confidence
        return bool((1 - confidence) * self.mass[members[0]] <= self.slack[members[0]])

    def _iter_requirements(self, merged: set[int]) -> Iterator[Candidate]:
        """Yield requirements, smallest superset first, so that transitive ones are never new."""
        for source, supersets in self.supersets.items():
            for target, log_p in reversed(supersets.items()):
                if source in merged or target in merged or target in self.closure.required[source]:
                    continue
                if self.closure.allows_requirement(source, target):
                    self.closure.add_requirement(source, target)
                    yield Candidate("requires", (source, target), log_p)

    def _find_exclusive_groups(self) -> list[Candidate]:
        """Find exclusive groups, then drop the redundant ones, the least significant first."""
        # Both generators read `closure`, so each group is added before the next is generated.
        candidates: Iterator[Candidate]
        candidates = chain(self._iter_adjacent_groups(), self._iter_extended_pairs())
        if self.statistics.has_unknown:  # a group's slack ignores which objects are known
            candidates = filter(self._is_confident_group, candidates)
        groups = {self.closure.add_exclusive_group(group.members): group for group in candidates}
        redundant: set[int] = set()
        for index in sorted(groups, key=lambda index: -groups[index].log_p):
            redundant.add(index)
            pairs = combinations(groups[index].members, 2)
            if not all(self.closure.implies_exclusion(*pair, redundant) for pair in pairs):
                redundant.remove(index)
        return [group for index, group in groups.items() if index not in redundant]

    def _is_confident_group(self, group: Candidate) -> bool:
        confidence = self.statistics.evaluate_constraint("exclusive", group.members).confidence
        return confidence >= self.min_confidence - _TOLERANCE

    def _iter_adjacent_groups(self) -> Iterator[Candidate]:
        """Yield runs of adjacent columns: the values of a category, which may each be rare."""
        starts = np.maximum.accumulate(self.last_conflict) + 1
        stops = np.flatnonzero(np.diff(starts, append=len(starts) + 1)) + 1
        runs = []
        for start, stop in zip(starts[stops - 1].tolist(), stops.tolist(), strict=True):
            run = start + np.flatnonzero(self.mass[start:stop])
            if len(run) > 2 and (log_p := self.statistics.test_group(run, 0)) <= self.max_log_p:
                runs.append((log_p, run))
        is_used = np.zeros(len(self.mass), bool)
        for _, run in sorted(runs, key=lambda entry: entry[0]):
            run = run[~is_used[run]]
            other_mass = self.statistics.sum_member_masses(run, is_cumulative=False)
            run = run[self.statistics.test_membership(run, other_mass, 0) <= _MAX_MEMBER_LOG_P]
            group = _GroupBuilder(self)
            for member in run[np.argsort(self.rank[run])].tolist():
                if group.accepts_member(member):
                    group.add_member(member)
            if (
                len(group.members) > 2
                and (candidate := group.to_candidate()).log_p <= self.max_log_p
            ):
                is_used[group.members] = True
                yield candidate

    def _iter_extended_pairs(self) -> Iterator[Candidate]:
        """Yield each exclusive pair that is still new, greedily extended to a group."""
        closure = self.closure
        for a, (others, log_p_values) in self.disjoint.items():
            for b, log_p in zip(others.tolist(), log_p_values.tolist(), strict=True):
                if closure.implies_exclusion(a, b) or closure.requiring[a] & closure.requiring[b]:
                    continue
                group = _GroupBuilder(self)
                group.add_member(b)
                group.add_member(a)
                while (member := self._find_next_member(group)) is not None:
                    group.add_member(member)
                candidate = group.to_candidate()
                yield candidate if len(group.members) > 2 else candidate._replace(log_p=log_p)

    def _find_next_member(self, group: _GroupBuilder) -> int | None:
        """Return the highest-ranked attribute that adds a significant exclusion to `group`."""
        others = self.order[group.overlaps[self.order] <= self.slack[self.order]]
        group_mass: ArrayLike = self.mass[group.members].sum()
        if self.statistics.has_unknown:
            group_mass = sum(
                self.statistics.compute_effective_mass(m, others) for m in group.members
            )
        log_p = self.statistics.test_membership(others, group_mass, group.overlaps[others])
        for other in others[log_p <= self.max_log_p].tolist():
            is_implied = all(self.closure.implies_exclusion(other, m) for m in group.members)
            if not is_implied and group.accepts_member(other):
                return other
        return None


class _GroupBuilder:
    """An exclusive group under construction."""

    def __init__(self, search: ConstraintSearch):
        self.members: list[int] = []
        self.overlaps = np.zeros(len(search.mass))  # of each attribute, summed over the members
        self._search = search
        self._entry_overlaps: list[float] = []  # of each member with the earlier members
        self._requiring: set[int] = set()

    def accepts_member(self, attribute: int) -> bool:
        """Return whether the group would stay consistent and confident with `attribute`."""
        search, members = self._search, self.members
        if self.overlaps[attribute] > search.slack[attribute]:
            return False
        if not self._requiring.isdisjoint(search.closure.requiring[attribute]):
            return False  # some attribute would require two members
        if not self.overlaps[attribute]:
            return True
        added = search.statistics.compute_overlaps(attribute)[members]
        violations = self.overlaps[members] - search.mass[members] + added
        return bool((violations <= search.slack[members]).all())

    def add_member(self, attribute: int) -> None:
        self.members.append(attribute)
        self._entry_overlaps.append(self.overlaps[attribute])
        self.overlaps += self._search.statistics.compute_overlaps(attribute)
        self._requiring |= self._search.closure.requiring[attribute]

    def to_candidate(self) -> Candidate:
        log_p = self._search.statistics.test_group(np.array(self.members), self._entry_overlaps)
        return Candidate("exclusive", tuple(sorted(self.members)), log_p)
