"""One subgroup, and the question that a search answered."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyfca._escaping import with_escaped_controls
from fuzzyfca.core.axis import Axis
from fuzzyfca.subgroups.formatting import format_statistics
from fuzzyfca.subgroups.search import Conjunction

type Direction = Literal["higher", "lower"]


class Question(NamedTuple):
    """The targets and options of a search, and the size of its input."""

    target_column: str
    base_means: dict[str, float]
    """The mean of each target over all rows."""
    is_rate: bool
    direction: Direction
    n_rows: int
    """The rows with a known target."""
    n_conditions: int
    max_conditions: int
    min_count: int
    significance: float | None
    max_overlap: float | None
    is_weighted: bool


@dataclass(frozen=True, repr=False)
class Subgroup:  # numpydoc ignore=PR01
    """A group of rows, described by conditions, in which the target deviates.

    Attributes
    ----------
    target : str
        The numeric column, or the class as "column: value".
    conditions : tuple of str
        The conditions, all of which its rows satisfy.
    support : int
        The number of its rows with a known target.
    target_mean, base_mean : float
        The target's mean in these rows and in all rows. For a class it is a rate from 0 to 1.
    ci_low, ci_high : float
        The 95% confidence interval of `target_mean`, which allows for the selection.
    p_value : float
        One-sided, and corrected for all subgroups that were searched.
    quality : float
        Its fraction of the rows times `target_mean - base_mean`; negated for `direction="lower"`.
    """

    target: str
    conditions: tuple[str, ...]
    support: int
    target_mean: float
    base_mean: float
    ci_low: float
    ci_high: float
    p_value: float
    quality: float
    _is_rate: bool
    _conjunction: Conjunction
    _extent: NDArray[np.int64] = field(compare=False)
    _rows: Axis = field(compare=False)

    @property
    def description(self) -> str:
        """The conditions, joined by "and"."""
        return " and ".join(self.conditions)

    @property
    def indices(self) -> NDArray[np.int64]:
        """The positions of its rows in the table that was searched."""
        return np.flatnonzero(np.unpackbits(self._extent.view(np.uint8), bitorder="little"))

    @property
    def objects(self) -> tuple[str, ...]:
        """The names of its rows in the table that was searched."""
        names = self._rows.names
        return tuple(names[index] for index in self.indices.tolist())

    @with_escaped_controls
    def __repr__(self) -> str:
        cells = format_statistics(self)
        return (
            f"<Subgroup {self.description}: {cells.mean} ({cells.interval}) in {cells.support} "
            f"rows, against {cells.base_mean} in all>"
        )
