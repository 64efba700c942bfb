"""The names along one axis of a context, and fuzzy sets over those names."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fuzzyfca._utils.formatting import format_count, format_names
from fuzzyfca._utils.validation import make_unknown_name_error
from fuzzyfca.core.degrees import DEGREE_SCALE, FuzzySets, validate_degree
from fuzzyfca.errors import InputError

type Names = str | Iterable[str]
type FuzzySet = Names | Mapping[str, float]


class Axis:
    """The objects or the attributes of a context. Default names are built on first access."""

    def __init__(self, kind: str, size: int, names: Iterable[object] | None = None):
        self.kind, self.size = kind, size
        if names is None:
            return
        self.names = tuple(map(str, self._validate_iterable(names)))
        if len(self.names) != size:
            raise InputError(
                f"{kind}s must have one name per {kind}: the table has "
                f"{format_count(size, kind)}, but got {format_count(len(self.names), 'name')}."
            )
        if len(set(self.names)) < size:
            duplicates = format_names([name for name, n in Counter(self.names).items() if n > 1])
            raise InputError(f"More than one {kind} is named {duplicates}. Use unique names.")

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names, which default to "0", "1", ..."""
        return tuple(map(str, range(self.size)))

    @cached_property
    def _index_by_name(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    def get_index(self, name: object, location: str = "") -> int:
        """Return the index of `name`. An error says that the name came from `location`."""
        if str(name) not in self._index_by_name:
            raise make_unknown_name_error(self.kind, name, self.names, location)
        return self._index_by_name[str(name)]

    def get_indices(self, names: Names, location: str = "") -> NDArray[np.int64]:
        """Return the indices of one name or of several."""
        names = [names] if isinstance(names, str) else self._validate_iterable(names)
        return np.array([self.get_index(name, location) for name in names], np.int64)

    def to_vector(self, members: FuzzySet, location: str = "") -> NDArray[np.int32]:
        """Return a name, several names or a mapping name -> degree as scaled degrees."""
        vector = np.zeros(self.size, np.int32)
        if hasattr(members, "items"):  # a pandas Series is not a Mapping
            for name, degree in members.items():
                index = self.get_index(name, location)
                vector[index] = validate_degree(degree, f"The degree of {name!r}")
        else:
            vector[self.get_indices(members, location)] = DEGREE_SCALE
        return vector

    def to_mapping(self, vector: NDArray[np.int32]) -> dict[str, float]:
        """Return scaled degrees as name -> degree, without zeros. Inverse of `to_vector`."""
        return FuzzySets.from_dense(vector[None]).get_mapping(0, self.names)

    def validate_indices(self, indices: Iterable[int]) -> NDArray[np.int64]:
        """Return `indices` as an array. Negative ones count from the end."""
        with suppress(ValueError):  # a ragged list
            array = np.asarray(indices)
            is_integer_list = array.ndim == 1 and (array.dtype.kind in "iu" or not array.size)
            if is_integer_list and ((array >= -self.size) & (array < self.size)).all():
                return array.astype(np.int64)
        raise InputError(
            f"{self.kind} indices must be a list of integers below {self.size:,}; got {indices!r}."
        )

    def take_names(self, indices: NDArray[np.integer]) -> Axis:
        """Return the axis of the names at `indices`."""
        return Axis(self.kind, len(indices), (self.names[index] for index in indices))

    def _validate_iterable[Name](self, names: Iterable[Name]) -> Iterable[Name]:
        if not np.iterable(names):
            raise InputError(f"{self.kind}s must be a list of names; got {names!r}.")
        return names
