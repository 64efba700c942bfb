"""The reason for each repaired cell: a chain from a measured degree through stated constraints."""

from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from fuzzyfca._kernels.repair import (
    CUT_CONFLICT,
    CUT_INCOMPLETE,
    EXCLUDED,
    LOWERED,
    PROMOTED,
    RAISED,
    TIED,
    UNDECIDED,
)
from fuzzyfca._utils.chunking import CACHE_CELLS, iter_row_slices
from fuzzyfca._utils.formatting import join_truncated
from fuzzyfca._utils.parallel import choose_n_jobs, map_on_threads
from fuzzyfca.constraints.model import Constraints, build_path
from fuzzyfca.core.context import Context
from fuzzyfca.core.degrees import DEGREE_SCALE, UNKNOWN_FLAG

_MAX_GROUP_NAMES = 5
_ABNORMAL_CUT = ", so the cut at this degree is not normal"
# For the causes that compare two degrees: the text before and after the second degree.
_COMPARISONS = {
    EXCLUDED: ("is only ", ""),
    TIED: ("is tied at ", ""),
    CUT_INCOMPLETE: ("is only ", _ABNORMAL_CUT),
    CUT_CONFLICT: ("is ", _ABNORMAL_CUT),
}


def format_reasons(
    changes: NDArray[np.void], measured: Context, constraints: Constraints
) -> pd.Series:
    """Return a string for each `CHANGE` record of the context `measured`.

    Python builds one template per distinct chain, and Arrow inserts each cell's degrees.
    """
    keys = {field: changes[field] for field in ("cause", "subject", "other", "statement")}
    # The other causes do not depend on the changed column, so they share a template.
    keys["column"] = np.where(np.isin(keys["cause"], (EXCLUDED, TIED)), changes["column"], 0)
    groups = pd.DataFrame(keys, copy=False).groupby(list(keys), sort=False)
    template_indices = groups.ngroup().to_numpy()
    representatives = np.empty(template_indices.max(initial=-1) + 1, np.int64)
    representatives[template_indices] = np.arange(len(changes))
    distinct_keys = (key[representatives].tolist() for key in keys.values())
    builder = _TemplateBuilder(measured.attributes, constraints)
    templates = map(builder.build_template, *distinct_keys, strict=True)
    fragments = [pa.array(texts, pa.large_string()) for texts in zip(*templates, strict=True)]
    empty = pa.scalar("", pa.large_string())

    def format_chunk(rows: slice) -> pa.Array:
        chunk = changes[rows]
        head, middle, tail = (texts.take(template_indices[rows]) for texts in fragments)
        sources = np.where(chunk["cause"] == LOWERED, chunk["other"], chunk["subject"])
        degrees = measured.scaled_degrees[chunk["row"], sources]
        # A strategy may lower the attribute that then raises an unknown cell.
        degrees = np.where(chunk["cause"] == RAISED, chunk["after"] & ~UNKNOWN_FLAG, degrees)
        is_covering = np.isin(chunk["cause"], (PROMOTED, UNDECIDED))
        first = pc.if_else(is_covering, empty, _format_degrees(degrees))
        second = _format_degrees(measured.scaled_degrees[chunk["row"], chunk["other"]])
        second = pc.if_else(np.isin(chunk["cause"], list(_COMPARISONS)), second, empty)
        return pc.binary_join_element_wise(head, first, middle, second, tail, empty)

    slices = iter_row_slices(len(changes), CACHE_CELLS)
    chunks = list(map_on_threads(format_chunk, slices, choose_n_jobs(len(changes))))
    return pd.Series(pa.chunked_array(chunks, pa.large_string()), dtype=str)


def _format_degrees(scaled_degrees: NDArray[np.int32]) -> pa.Array:
    encoded = pa.array(scaled_degrees / DEGREE_SCALE).dictionary_encode()
    return encoded.dictionary.cast(pa.large_string()).take(encoded.indices)


class _TemplateBuilder:
    """Reconstructs a chain from the endpoints that the kernel records."""

    def __init__(self, attributes: tuple[str, ...], constraints: Constraints):
        self._attributes, self._constraints = attributes, constraints
        self._trace_requirements = cache(constraints.trace_requirements)

    def build_template(
        self, cause: int, subject_index: int, other_index: int, statement: int, column: int
    ) -> tuple[str, str, str]:
        """Return the text before, between and after the measured degrees."""
        subject, other = self._attributes[subject_index], self._attributes[other_index]
        if cause == UNDECIDED:
            group = self._format_group(statement)
            return f"unknown because the data cannot decide: {group}, but none is left", "", ""
        if cause == PROMOTED:
            links = [self._format_group(statement), *self._format_path(subject, other)]
            return f"raised because {subject} ranks first in {', and '.join(links)}", "", ""
        if cause in (EXCLUDED, TIED, CUT_CONFLICT):
            excluded = other if cause == CUT_CONFLICT else self._attributes[column]
            links = self._format_exclusion(subject, excluded, statement)
            links += self._format_path(excluded, other)
        else:
            links = self._format_path(subject, other)
        if cause == RAISED:
            return f"raised because {subject} is ", f", {', '.join(links)}", ""
        if cause == LOWERED:
            return f"lowered because {other} is ", f", {', '.join(reversed(links))}", ""
        comparison, tail = _COMPARISONS[cause]
        middle = f", {', '.join(links)}, and {other} {comparison}"
        return f"lowered because {subject} is ", middle, tail

    def _format_group(self, statement: int) -> str:
        """Return a covering group in quotes, with at most `_MAX_GROUP_NAMES` of its members."""
        kind, names = self._constraints.statements[statement]
        members = join_truncated(names[:_MAX_GROUP_NAMES], len(names))
        return f'"{kind.replace("_", " ")} of {members}"'

    def _format_path(self, source: str, target: str) -> list[str]:
        """Return the stated constraints on a shortest path of requirements."""
        path = build_path(self._trace_requirements(source), target)
        return [self._format_link(*pair) for pair in pairwise(path)]

    def _format_link(self, source: str, target: str) -> str:
        index = self._constraints._direct_requirements[source][target]
        is_together = self._constraints.statements[index].kind == "together"
        return (
            f"{source} and {target} go together" if is_together else f"{source} requires {target}"
        )

    def _format_exclusion(self, source: str, target: str, statement: int) -> list[str]:
        """Return the chain by which `source` excludes `target`, naming only two group members."""
        first, second = (self._find_member(name, statement) for name in (source, target))
        target_links = reversed(self._format_path(target, second))
        return [*self._format_path(source, first), f"{first} excludes {second}", *target_links]

    def _find_member(self, attribute: str, statement: int) -> str:
        """Return the unique member of an exclusive group that `attribute` is or requires."""
        groups = self._constraints._exclusive_groups
        required = self._trace_requirements(attribute)
        return next(name for name in required if statement in groups.get(name, ()))
