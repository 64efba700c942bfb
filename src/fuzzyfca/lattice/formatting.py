"""A lattice as a ranked table, in a DataFrame or in lines of text, and a result's headline."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from fuzzyfca._utils.csr import compute_offsets, concatenate_ranges
from fuzzyfca._utils.formatting import format_count
from fuzzyfca.core.degrees import FuzzySets
from fuzzyfca.core.formatting import format_fuzzy_set
from fuzzyfca.lattice.measures.ranking import rank_concepts
from fuzzyfca.search.problem import SearchProblem
lazy from fuzzyfca.lattice.lattice import Lattice

_MAX_LISTED_OBJECTS = 5
_MAX_INTENT_WIDTH = 60
_LINES_PER_BATCH = 1024  # small, so that the first line appears at once


def build_frame(lattice: Lattice, sort_by: str, limit: int | None) -> pd.DataFrame:
    """Return the result of `Lattice.to_frame`."""
    indices, columns = rank_concepts(lattice._store, sort_by, limit)
    intents, extents = [], []
    stored_indices, ranks = np.unique(indices, return_inverse=True)  # fastest in stored order
    for chunk in lattice._iter_chunks(stored_indices):
        intents += chunk.decode_intents().to_mappings(lattice.context.attributes)
        extents += chunk.decode_extents().to_mappings(lattice.context.objects)
    sets = {"intent": np.array(intents, object)[ranks], "extent": np.array(extents, object)[ranks]}
    return pd.DataFrame(columns | sets, pd.Index(indices, name="concept"))


def format_headline(
    problem: SearchProblem, count: int, noun: str = "concept", min_support: int | None = None
) -> str:
    """Return the headline of a result: `12 concepts (threshold 0.5; support at least 3)`.

    `min_support` is the object count to report, or 0 to report none. By default, the problem's
    `min_support` is reported if it drops a concept.
    """
    details = [str(problem.method)]
    if problem.rounding:
        details.append(f"rounding moved degrees by up to {problem.rounding:.3g}")
    if min_support:
        details.append(f"support at least {min_support:,}")
    elif min_support is None and not problem.is_complete:
        details.append(f"support at least {float(problem.min_support):g}")
    return f"{format_count(count, noun)} ({'; '.join(details)})"


def format_lattice(lattice: Lattice, limit: int | None = None) -> str:
    """Return the headline, and a table of the `limit` most supported concepts."""
    title = f"Lattice: {format_headline(lattice._problem, len(lattice))}"
    return "\n".join([title, *iter_lines(lattice, limit=limit)])


def iter_lines(
    lattice: Lattice, sort_by: str = "support", limit: int | None = None
) -> Iterator[str]:
    """Yield an aligned table of the measures, the intents and the first objects of the extents."""
    indices, columns = rank_concepts(lattice._store, sort_by, limit)
    if not len(indices):
        return
    texts = _iter_set_texts(lattice, indices)
    first_texts = list(islice(texts, _LINES_PER_BATCH))
    intent_width = min(_MAX_INTENT_WIDTH, max(6, *(len(intent) for intent, _ in first_texts)))
    widths = [max(7, len(name)) for name in columns]

    def format_line(cells: Iterable[str], intent: str, extent: str) -> str:
        numbers = map(str.rjust, cells, widths, strict=True)
        return "  ".join([*numbers, intent.ljust(intent_width), extent]).rstrip()

    yield format_line(columns, "intent", "extent")
    for pair, *scores in zip(chain(first_texts, texts), *columns.values(), strict=True):
        yield format_line((f"{round(float(score), 3):.10g}" for score in scores), *pair)
    if len(indices) < len(lattice):
        yield f"... and {len(lattice) - len(indices):,} more"


def _iter_set_texts(lattice: Lattice, indices: NDArray[np.int64]) -> Iterator[tuple[str, str]]:
    """Yield the intent and the truncated extent of each concept as text."""
    for chunk in lattice._iter_chunks(indices, _LINES_PER_BATCH):
        intents = chunk.decode_intents().to_mappings(lattice.context.attributes)
        extents = _format_extents(chunk.decode_extents(), lattice.context.objects)
        for intent, extent in zip(intents, extents, strict=True):
            yield (format_fuzzy_set(intent) or "(no attribute)") if extent else "(nothing)", extent


def _format_extents(extents: FuzzySets, objects: tuple[str, ...]) -> Iterator[str]:
    """Truncate the extents as arrays, so that the omitted names are never looked up."""
    sizes = np.diff(extents.starts)
    head_sizes = np.minimum(sizes, _MAX_LISTED_OBJECTS)
    entries = concatenate_ranges(extents.starts[:-1], head_sizes)
    heads = FuzzySets(compute_offsets(head_sizes), extents.members[entries], extents.units[entries])
    for index, n_omitted in enumerate((sizes - head_sizes).tolist()):
        text = format_fuzzy_set(heads.get_mapping(index, objects))
        yield f"{text} and {n_omitted:,} more" if n_omitted else text
