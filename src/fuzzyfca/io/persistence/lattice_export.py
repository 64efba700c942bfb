"""A lattice for other programs: one row per concept, with its intent and its extent."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd

from fuzzyfca._utils.progress import Progress
from fuzzyfca.core.degrees import DEGREE_SCALE, FuzzySets, format_graded_name
from fuzzyfca.io.formats import excel, json
from fuzzyfca.io.formats.base import FramesWriter
from fuzzyfca.lattice.lattice import Lattice
from fuzzyfca.lattice.measures.ranking import rank_concepts
from fuzzyfca.lattice.stream import ConceptStream
from fuzzyfca.search.projection import find_frequent_attributes

type SetFormatter = Callable[[FuzzySets], list[str]]

_COLUMNS = ("concept", "support", "intent", "extent")


def export_lattice(result: Lattice | ConceptStream, path: Path, write_frames: FramesWriter) -> None:
    """Write a lattice by decreasing support, or a stream in search order."""
    match path.suffix.lower():
        case ".json":
            _write_json(result, path)
        case ".xlsx":
            if isinstance(result, Lattice):
                excel.validate_sheet_size(len(result) + 1, len(_COLUMNS))
            write_frames(_truncate_extents(_iter_frames(result)), path)
        case _:
            write_frames(_iter_frames(result), path)


def _make_set_formatter(names: Sequence[str], format_suffix: Callable[[int], str]) -> SetFormatter:
    """Return a vectorized `format_fuzzy_set`, which appends `format_suffix(scaled_degree)`."""
    texts = pa.array(names, pa.large_string())
    empty, comma = pa.scalar("", texts.type), pa.scalar(", ", texts.type)
    crisp_suffix = pa.scalar(format_suffix(DEGREE_SCALE), texts.type)
    crisp_texts = pc.binary_join_element_wise(texts, crisp_suffix, empty)

    def format_sets(sets: FuzzySets) -> list[str]:
        if (sets.units == DEGREE_SCALE).all():
            members = crisp_texts.take(sets.members)
        else:
            degrees = pa.array(sets.units).dictionary_encode()
            suffixes = pa.array(map(format_suffix, degrees.dictionary.to_pylist()), texts.type)
            suffixes = suffixes.take(degrees.indices)
            members = pc.binary_join_element_wise(texts.take(sets.members), suffixes, empty)
        lists = pa.LargeListArray.from_arrays(sets.starts, members)
        return pc.binary_join(lists, comma).to_pylist()

    return format_sets


def _iter_columns(
    result: Lattice | ConceptStream, format_intents: SetFormatter, format_extents: SetFormatter
) -> Iterator[tuple[list[int], list[float], list[str], list[str]]]:
    """Yield the values of `_COLUMNS`, in chunks whose extents take little memory."""
    if isinstance(result, Lattice):
        order, _ = rank_concepts(result._store, "support", None)
        chunks, progress = result._iter_chunks(order), Progress("Writing", len(order))
    else:
        chunks = (*batch.iter_chunks() for batch in result._iter_batches())
        order, progress = None, Progress("Writing", enabled=False)  # the search shows its own
    start = 0
    with progress:
        for chunk in chunks:
            ranks = np.arange(start, start + len(chunk))
            indices = ranks if order is None else order[ranks]
            texts = format_intents(chunk.decode_intents()), format_extents(chunk.decode_extents())
            yield indices.tolist(), chunk.supports.tolist(), *texts
            progress.set_completed(start := start + len(chunk))


def _iter_frames(result: Lattice | ConceptStream) -> Iterator[pd.DataFrame]:
    context = result._problem.context
    formatters = (
        _make_set_formatter(names, partial(format_graded_name, ""))
        for names in (context.attributes, context.objects)
    )
    yield pd.DataFrame(columns=list(_COLUMNS))  # the header, even if there is no concept
    for columns in _iter_columns(result, *formatters):
        yield pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)), dtype=object)


def _truncate_extents(frames: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Truncate the extents that exceed the length limit of a worksheet cell, with a warning."""
    n_truncated = 0
    for frame in frames:
        for row, extent in enumerate(frame["extent"].tolist()):
            if excel.count_utf16_units(extent) > excel.MAX_TEXT:
                prefix = excel.truncate_utf16(extent, excel.MAX_TEXT - 20)
                frame.at[row, "extent"] = f"{prefix.rpartition(', ')[0]} ... (cut off)"
                n_truncated += 1
        yield frame
    if n_truncated:
        warnings.warn(
            f"Extents too long for a worksheet cell ({n_truncated:,}) end in '(cut off)'. "
            "Write .csv, .json or .parquet to keep them complete.",
            stacklevel=2,
        )


def _write_json(result: Lattice | ConceptStream, path: Path) -> None:
    problem, context = result._problem, result._problem.context
    formatters = (
        _make_set_formatter(list(map(json.format_json, names)), lambda d: f": {d / DEGREE_SCALE}")
        for names in (context.attributes, context.objects)
    )
    concepts = (
        f'{{"concept": {index}, "support": {support}, '
        f'"intent": {{{intent}}}, "extent": {{{extent}}}}}'
        for columns in _iter_columns(result, *formatters)
        for index, support, intent, extent in zip(*columns, strict=True)
    )
    header = {
        "method": problem.method.to_dict(),
        "min_support": float(problem.min_support),
        "is_complete": result.is_complete,
        "objects": context.objects,
        "attributes": list(compress(context.attributes, find_frequent_attributes(problem))),
    }
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(f'{json.format_json(header).removesuffix("}")},\n"concepts": ')
        json.write_list(concepts, file)
        file.write("}\n")
