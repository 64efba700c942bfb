"""Existence constraints and their transitive consequences."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from fuzzyfca._escaping import with_escaped_controls
from fuzzyfca._utils.validation import make_unknown_name_error, validate_count
from fuzzyfca.errors import InputError
lazy from fuzzyfca.constraints import normal_sets

GROUP_KINDS = ("exclusive", "together", "exactly_one", "at_least_one")
CONSTRAINT_KINDS = ("requires", *GROUP_KINDS)
EXCLUSIVE_KINDS = ("exclusive", "exactly_one")
"""The kinds of group of which an object has at most one member."""
COVERING_KINDS = ("exactly_one", "at_least_one")
"""The kinds of group of which an object has at least one member."""


class Statement(NamedTuple):
    """One constraint as the user stated it. For "requires", `names` is (source, required)."""

    kind: str
    names: tuple[str, ...]

    def __str__(self) -> str:
        if self.kind == "requires":
            return " requires ".join(self.names)
        if self.kind == "together":
            return f"{', '.join(self.names)} go together"
        if self.kind in COVERING_KINDS:
            return f"{self.kind.replace('_', ' ')} of {', '.join(self.names)}"
        if len(self.names) == 2:
            return " excludes ".join(self.names)
        return f"at most one of {', '.join(self.names)}"


class Constraints:
    """Prior knowledge of which attributes require or exclude each other.

    `a | b` is the union of two sets of constraints.

    Parameters
    ----------
    requires : mapping of str to str or list of str, optional
        For each attribute, the attributes that every object with it must have too.
    exclusive : list of list of str, optional
        Groups of attributes of which an object has at most one.
    together : list of list of str, optional
        Groups of attributes of which an object has all or none.
    exactly_one : list of list of str, optional
        Groups that are both `exclusive` and `at_least_one`.
    at_least_one : list of list of str, optional
        Groups of attributes of which every object has one at degree 1. This holds for rows, not
        for intents, so it makes no concept impossible.

    Raises
    ------
    InputError
        If an argument is malformed, or the constraints imply that an attribute excludes itself.

    References
    ----------
    Existence constraints follow Samoilov, Semenova and Smirnov (2020).

    Examples
    --------
    >>> Constraints(requires={"flies": ["has wings"]}, exclusive=[["small", "large"]])
    Constraints:
      flies requires has wings
      small excludes large
    """

    def __init__(
        self,
        requires: Mapping[str, str | Iterable[str]] | None = None,
        exclusive: Iterable[Iterable[str]] | None = None,
        together: Iterable[Iterable[str]] | None = None,
        exactly_one: Iterable[Iterable[str]] | None = None,
        at_least_one: Iterable[Iterable[str]] | None = None,
    ):
        if not isinstance(requires, Mapping | None):
            raise InputError(
                f'requires must be a mapping such as {{"flies": ["has wings"]}}; got {requires!r}.'
            )
        self.requires = frozendict(
            (str(name), tuple(dict.fromkeys(_parse_names(required, f"requires[{name!r}]"))))
            for name, required in (requires or {}).items()
        )
        self.exclusive = _parse_groups(exclusive, "exclusive")
        self.together = _parse_groups(together, "together")
        self.exactly_one = _parse_groups(exactly_one, "exactly_one")
        self.at_least_one = _parse_groups(at_least_one, "at_least_one")
        self._validate_consistency()

    @classmethod
    def from_dict(cls, mapping: Mapping[str, Any]) -> Constraints:
        """Build constraints from the result of `to_dict`.

        Parameters
        ----------
        mapping : mapping
            Any of the parameters of `Constraints`, by name.

        Returns
        -------
        Constraints
            The validated constraints.
        """
        if not isinstance(mapping, Mapping):
            raise InputError(f"mapping must be a dict like that of to_dict; got {mapping!r}.")
        if unknown_keys := [key for key in mapping if key not in CONSTRAINT_KINDS]:
            raise make_unknown_name_error("kind of constraint", unknown_keys[0], CONSTRAINT_KINDS)
        return cls(**mapping)

    def to_dict(self) -> dict[str, Any]:
        """Convert to the content of a constraints file.

        Returns
        -------
        dict
            The keys "exclusive", "together" and "requires", with plain lists of names, and
            "exactly_one" and "at_least_one" if there are such groups.
        """
        groups = {kind: list(map(list, getattr(self, kind))) for kind in GROUP_KINDS}
        return {
            **{kind: each for kind, each in groups.items() if each or kind not in COVERING_KINDS},
            "requires": {name: list(required) for name, required in self.requires.items()},
        }

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        """The stated constraints: each required pair, then the groups of each kind."""
        pairs = ((name, other) for name, others in self.requires.items() for other in others)
        return (
            *(Statement("requires", pair) for pair in pairs),
            *(Statement(kind, group) for kind in GROUP_KINDS for group in getattr(self, kind)),
        )

    @cached_property
    def attributes(self) -> tuple[str, ...]:
        """The attributes that occur in any constraint."""
        return tuple(dict.fromkeys([*statement.names for statement in self.statements]))

    def trace_requirements(self, attribute: str) -> dict[str, str | None]:
        """Find all that an attribute requires, by breadth-first search.

        Parameters
        ----------
        attribute : str
            The start of the search.

        Returns
        -------
        dict
            Each required attribute, mapped to its predecessor on a shortest path. `attribute`
            itself maps to None.
        """
        queue = [str(attribute)]
        predecessors: dict[str, str | None] = dict.fromkeys(queue)
        for name in queue:
            for required in self._direct_requirements.get(name, ()):
                if required not in predecessors:
                    predecessors[required] = name
                    queue.append(required)
        return predecessors

    def iter_normal_sets(self, *, max_sets: int | None = 100_000) -> Iterator[frozenset[str]]:
        """Generate the sets of `attributes` that an object may have, lazily.

        Parameters
        ----------
        max_sets : int or None, default=100_000
            Raise `LimitError` instead of yielding more sets than this. None lifts the limit.

        Returns
        -------
        iterator of frozenset of str
            Each set that satisfies every constraint, once.

        Examples
        --------
        >>> sorted(map(sorted, Constraints({"cat": "animal"}).iter_normal_sets()))
        [[], ['animal'], ['animal', 'cat']]
        """
        if max_sets is not None:
            validate_count("max_sets", max_sets)
        return normal_sets.iter_normal_sets(self, max_sets)

    def find_redundant(self) -> list[Statement]:
        """Find constraints that follow from the others.

        Returns
        -------
        list of Statement
            Members of `statements` that can all be removed without allowing any further set.
        """
        return normal_sets.find_redundant_statements(self)

    @cached_property
    def _direct_requirements(self) -> dict[str, dict[str, int]]:
        """Attribute -> directly required attribute -> index of the first such statement."""
        requirements: dict[str, dict[str, int]] = {}
        for index, (kind, names) in enumerate(self.statements):
            if kind == "requires":
                requirements.setdefault(names[0], {}).setdefault(names[1], index)
            elif kind == "together":
                for name in names:
                    requirements[name] = dict.fromkeys(names, index) | requirements.get(name, {})
        return requirements

    @cached_property
    def _exclusive_groups(self) -> dict[str, list[int]]:
        """Attribute -> statement indices of the exclusive groups that contain it."""
        groups: dict[str, list[int]] = {}
        for index, (kind, names) in enumerate(self.statements):
            if kind in EXCLUSIVE_KINDS:
                for name in names:
                    groups.setdefault(name, []).append(index)
        return groups

    def __or__(self, other: Constraints) -> Constraints:
        names = self.requires | validate_constraints(other).requires
        requires = {n: self.requires.get(n, ()) + other.requires.get(n, ()) for n in names}
        groups = {kind: getattr(self, kind) + getattr(other, kind) for kind in GROUP_KINDS}
        return Constraints(requires, **groups)

    __ror__ = __or__  # reached only if the left operand has the wrong type

    def __len__(self) -> int:
        return len(self.statements)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constraints) and self._to_set() == other._to_set()

    @with_escaped_controls
    def __repr__(self) -> str:
        return "\n  ".join(["Constraints:", *map(str, self.statements or ["none"])])

    def _to_set(self) -> set[tuple[str, object]]:
        return {(k, names if k == "requires" else frozenset(names)) for k, names in self.statements}

    def _validate_consistency(self) -> None:
        """Raise `InputError` if an attribute requires two members of one exclusive group."""
        if not self._exclusive_groups:
            return
        for attribute in self._direct_requirements:
            predecessors = self.trace_requirements(attribute)
            member_by_group: dict[int, str] = {}
            for name in predecessors:
                for group in self._exclusive_groups.get(name, ()):
                    if (other := member_by_group.setdefault(group, name)) != name:
                        raise _make_contradiction_error(predecessors, other, name)


def validate_constraints(constraints: object) -> Constraints:
    """Return `constraints`, or raise `InputError` if it has another type."""
    if isinstance(getattr(constraints, "constraints", None), Constraints):
        raise InputError(
            f"constraints must be a Constraints; got a {type(constraints).__name__}. "
            "Pass its attribute `constraints`."
        )
    if not isinstance(constraints, Constraints):
        raise InputError(
            f"constraints must be a Constraints; got {constraints!r}. "
            "For a file, use fuzzyfca.read_constraints."
        )
    return constraints


def build_path(predecessors: dict[str, str | None], target: str) -> list[str]:
    """Return the path to `target` from the start of a `trace_requirements` search."""
    path = [target]
    while (predecessor := predecessors[path[-1]]) is not None:
        path.append(predecessor)
    return path[::-1]


def _make_contradiction_error(
    predecessors: dict[str, str | None], first: str, second: str
) -> InputError:
    paths = build_path(predecessors, first), build_path(predecessors, second)
    chains = "; ".join(" requires ".join(map(repr, path)) for path in paths if len(path) > 1)
    return InputError(
        f"The constraints contradict each other, so nothing can have {paths[0][0]!r}: {chains}; "
        f"but {first!r} excludes {second!r}. Remove one of these."
    )


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _parse_names(value: Any, location: str) -> list[str]:
    """Return one name or a flat list of names as strings."""
    names = list(value) if _is_collection(value) else [value]
    is_valid_type = isinstance(value, Iterable) and not isinstance(value, Mapping)
    if not is_valid_type or any(map(_is_collection, names)):
        raise InputError(f'{location} must be a list of names, such as ["a", "b"]; got {value!r}.')
    return list(map(str, names))


def _parse_groups(value: Any, kind: str) -> tuple[tuple[str, ...], ...]:
    """Return the distinct groups of the parameter `kind`."""
    if value is None:
        return ()
    groups, location = [], f"Each group in {kind}"
    items = value if _is_collection(value) else [value]
    for item in items:
        if not _is_collection(item):
            raise InputError(
                f'{kind} must be a list of groups, such as [["a", "b"], ["c", "d"]]; got the '
                f"element {item!r}. Put brackets around each group."
            )
        names = _parse_names(item, location)
        groups.append(group := tuple(dict.fromkeys(names)))
        if kind in EXCLUSIVE_KINDS and len(group) < len(names):
            raise InputError(f"{location} must not name an attribute twice; got {names}.")
        if len(group) < 2:
            raise InputError(f"{location} must contain at least 2 attributes; got {names}.")
    return tuple(dict.fromkeys(groups))
