"""A lattice as Parquet: one file, or a directory of parts with a manifest.

A row is a concept: `support`, `intent` (a list of attribute names) and, unless the method is
`Threshold`, `degrees` (a parallel list). The file's metadata holds the search problem, from which
the extents are derived. docs/output.md describes the layout; a change to it needs a new
FORMAT_VERSION, and every earlier version must still open.
"""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fuzzyfca._utils.atomic_write import write_atomically
from fuzzyfca.core.degrees import DEGREE_SCALE, FuzzySets, scale_degrees
from fuzzyfca.encoding.methods import Closure, Threshold
from fuzzyfca.errors import InputError
from fuzzyfca.io.formats.parquet import LATTICE_KEY, WRITE_OPTIONS, open_parquet
from fuzzyfca.io.persistence.lattice_metadata import deserialize_problem, serialize_problem
from fuzzyfca.lattice.lattice import Lattice
from fuzzyfca.lattice.stream import ConceptStream
from fuzzyfca.search.problem import SearchProblem
from fuzzyfca.search.projection import drop_infrequent_attributes, find_frequent_attributes
from fuzzyfca.search.store import ConceptBatch

FORMAT_VERSION = 2
MANIFEST = "_manifest.parquet"
"""The underscore makes pandas, Arrow and Spark skip this file when they read the directory."""

_CHECKSUM_KEY = b"fuzzyfca.checksum"
_ROW_GROUP_ENTRIES = 1 << 19  # intent entries per row group


def write_lattice(
    result: Lattice | ConceptStream, path: Path, *, keep_context: bool = False
) -> None:
    """Write all concepts to one file, in bounded memory."""
    problem = result._problem
    if keep_context:
        problem.require_full_context("Saving the whole context")
    with _open_writer(problem, path) as writer:
        n_concepts = _write_batches(writer, problem, result._iter_batches())
        writer.add_key_value_metadata(_build_metadata(problem, n_concepts, keep_context))


def write_part(problem: SearchProblem, batches: Iterable[ConceptBatch], path: Path) -> None:
    """Write one part of a data set atomically."""
    with write_atomically(path) as temporary_path, _open_writer(problem, temporary_path) as writer:
        _write_batches(writer, problem, batches)


def write_manifest(
    problem: SearchProblem, directory: Path, names: Sequence[str], *, keep_context: bool = False
) -> None:
    """Complete a data set whose parts, in concept order, have these file `names`."""
    parts = [(name, pq.read_metadata(directory / name).num_rows) for name in names]
    metadata = _build_metadata(problem, sum(size for _, size in parts), keep_context, parts=parts)
    with write_atomically(directory / MANIFEST) as path, _open_writer(problem, path) as writer:
        writer.add_key_value_metadata(metadata)


def read_lattice(path: Path) -> Lattice:
    """Read one file, or a data set directory."""
    path = path / MANIFEST if (path / MANIFEST).is_file() else path
    if path.is_dir():
        raise InputError(
            f"The directory has no {MANIFEST}, which is written last: either the run that wrote "
            "it did not finish, or it is not a saved lattice. Write it again."
        )
    with open_parquet(path) as file:
        keys = file.metadata.metadata or {}
        description = _parse_description(keys)
        try:
            problem = deserialize_problem(description, keys)
        except (InputError, ArithmeticError, AttributeError) as error:
            raise ValueError(error) from None  # `open_parquet` reports this as a damaged file
        parts = description.get("parts", [(path.name, description["n_concepts"])])
        paths = [(path.parent / Path(name).name, size) for name, size in parts]
        return Lattice._from_intents(problem, (*_read_part(problem, *part) for part in paths))


def _build_schema(problem: SearchProblem) -> pa.Schema:
    columns = {
        "support": pa.float64() if isinstance(problem.method, Closure) else pa.int64(),
        "intent": pa.list_(pa.field("element", pa.dictionary(pa.int32(), pa.string()), False)),
    }
    if not isinstance(problem.method, Threshold):
        columns["degrees"] = pa.list_(pa.field("element", pa.float64(), False))
    return pa.schema(pa.field(name, data_type, False) for name, data_type in columns.items())


def _open_writer(problem: SearchProblem, path: Path) -> pq.ParquetWriter:
    # Without Arrow's own schema in the file, readers see the names as plain strings.
    options = {"store_schema": False, "write_statistics": ["support"], **WRITE_OPTIONS}
    return pq.ParquetWriter(path, _build_schema(problem), **options)


def _write_batches(
    writer: pq.ParquetWriter, problem: SearchProblem, batches: Iterable[ConceptBatch]
) -> int:
    """Return the concept count. A thread encodes one row group while the next one is computed."""

    def write_row_group(table: pa.Table) -> int:
        writer.write_table(table, len(table))
        return len(table)

    with ThreadPoolExecutor(1) as pool:
        return sum(pool.map(write_row_group, _iter_row_groups(problem, batches), buffersize=1))


def _iter_row_groups(problem: SearchProblem, batches: Iterable[ConceptBatch]) -> Iterator[pa.Table]:
    """Merge small batches and split large ones into tables of about `_ROW_GROUP_ENTRIES`."""
    schema = _build_schema(problem)
    # Parquet stores the whole dictionary, so it must not hold the names that no intent uses.
    is_frequent = find_frequent_attributes(problem)
    names = pa.array(problem.context.attributes, pa.string()).filter(is_frequent)
    name_indices = np.cumsum(is_frequent, dtype=np.int32) - 1
    pending, n_entries = [], 0
    for batch in batches:
        intents, supports = batch.decode_intents(), batch.supports
        offsets = intents.starts + np.arange(len(intents.starts))  # an empty intent counts as 1
        splits = np.searchsorted(offsets, np.arange(0, offsets[-1], _ROW_GROUP_ENTRIES))
        for start, stop in pairwise(np.unique([*splits, len(supports)]).tolist()):
            span = slice(intents.starts[start], intents.starts[stop])
            indptr = pa.array((intents.starts[start : stop + 1] - span.start).astype(np.int32))
            indices = intents.members[span].astype(np.int32, copy=False)
            if len(names) < len(is_frequent):
                indices = name_indices[indices]
            lists = [pa.DictionaryArray.from_arrays(indices, names, safe=False)]
            if "degrees" in schema.names:
                lists.append(pa.array(intents.units[span] / DEGREE_SCALE))
            columns = [pa.array(supports[start:stop], schema.types[0])]
            for values, data_type in zip(lists, schema.types[1:], strict=True):
                columns.append(pa.ListArray.from_arrays(indptr, values, data_type))
            pending.append(pa.record_batch(columns, schema=schema))
            n_entries += offsets[stop] - offsets[start]
            if n_entries >= _ROW_GROUP_ENTRIES // 2:
                yield pa.Table.from_batches(pending)
                pending, n_entries = [], 0
    if pending:
        yield pa.Table.from_batches(pending)


def _build_metadata(
    problem: SearchProblem, n_concepts: int, keep_context: bool, **extra_fields: object
) -> dict[bytes, bytes]:
    stored_problem = problem if keep_context else drop_infrequent_attributes(problem)
    description, keys = serialize_problem(stored_problem)
    header = {
        "format_version": FORMAT_VERSION,
        "n_concepts": n_concepts,
        "is_complete": bool(problem.is_complete),
    }
    keys = {LATTICE_KEY: json.dumps(header | description | extra_fields).encode(), **keys}
    return keys | {_CHECKSUM_KEY: _compute_checksum(keys)}


def _compute_checksum(keys: dict[bytes, bytes]) -> bytes:
    """Parquet has checksums for its pages, but not for its metadata."""
    names = sorted(key for key in keys.keys() - {_CHECKSUM_KEY} if key.startswith(b"fuzzyfca."))
    return b"%08x" % zlib.crc32(b"".join(keys[name] for name in names))


def _parse_description(keys: dict[bytes, bytes]) -> dict[str, Any]:
    """Return the JSON description, after checking the format version and the checksum."""
    if LATTICE_KEY not in keys:
        raise InputError(
            "This Parquet file holds no saved lattice. If it is a table, open it with "
            "fuzzyfca.read; if it is one part of a data set, open its directory."
        )
    description = json.loads(keys[LATTICE_KEY])
    if description["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"This lattice has format version {description['format_version']}, and this release "
            f"reads up to version {FORMAT_VERSION}. Upgrade fuzzyfca."
        )
    if keys[_CHECKSUM_KEY] != _compute_checksum(keys):
        raise ValueError("its metadata does not match its checksum")
    return description


def _read_part(
    problem: SearchProblem, path: Path, n_concepts: int
) -> Iterator[tuple[FuzzySets, np.ndarray]]:
    """Yield the intents and the supports of each batch of a file."""
    if not path.is_file():
        raise InputError(f"The part {path.name} is missing. Copy the whole directory.")
    names = pa.array(problem.context.attributes, pa.string())
    with open_parquet(path, read_dictionary=["intent.list.element"]) as file:
        if file.schema_arrow.names != _build_schema(problem).names:
            raise ValueError(f"{path.name} does not have the columns of a lattice")
        n_read = 0
        for index in range(file.num_row_groups):
            for batch in file.read_row_group(index, use_threads=False).to_batches():
                n_read += len(batch)
                yield _decode_intents(batch, names), batch["support"].to_numpy()
        if n_read != n_concepts:
            raise ValueError(f"{path.name} has {n_read:,} of its {n_concepts:,} concepts")


def _decode_intents(batch: pa.RecordBatch, names: pa.Array) -> FuzzySets:
    batch.validate(full=True)
    entries = batch["intent"].flatten()
    # An unknown name gives a null, which `to_numpy` rejects.
    indices = pc.index_in(entries.dictionary, names).take(entries.indices).to_numpy()
    indptr = batch["intent"].offsets.to_numpy().astype(np.int64)
    if "degrees" not in batch.schema.names:
        return FuzzySets(indptr - indptr[0], indices, np.full(len(indices), DEGREE_SCALE, np.int32))
    degrees = batch["degrees"].flatten().to_numpy()
    if len(degrees) != len(indices) or not ((degrees > 0) & (degrees <= 1)).all():
        raise ValueError("the degrees do not match the intents")
    return FuzzySets(indptr - indptr[0], indices, scale_degrees(degrees))
