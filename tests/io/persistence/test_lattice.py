"""Lattices saved as Parquet."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from scipy import sparse

import fuzzyfca as ff
from fuzzyfca.io.persistence import lattice as lattice_file

FRUIT = ff.Context(
    [[1, 0.5, 0.5], [0, 1, 0], [0.5, 0, 1]], ["=plum", "007", "süß"], ["sweet", "sour", "R&D"]
)
CONSTRAINTS = ff.Constraints(requires={"R&D": ["sweet"]}, exclusive=[["sweet", "sour"]])
METHODS = [
    ff.Threshold(0.5),
    ff.OneSided(),
    ff.OneSided(grades=3),
    ff.Closure("godel"),
    ff.Closure("lukasiewicz", grades=4),
    ff.Closure("lukasiewicz", grades=3, crisply_generated=True),
    ff.Closure([[0, 0, 0], [0, 0, 0.5], [0, 0.5, 1]]),
]


def assert_lattices_equal(loaded, lattice):
    assert loaded.context == lattice.context
    assert loaded.method == lattice.method
    assert loaded.is_complete == lattice.is_complete
    assert loaded.rounding == lattice.rounding
    assert loaded.constraints == lattice.constraints
    assert loaded._problem.strategy == lattice._problem.strategy
    assert loaded._problem.min_support == lattice._problem.min_support
    pd.testing.assert_frame_equal(loaded.changes, lattice.changes)
    pd.testing.assert_frame_equal(loaded.to_frame(), lattice.to_frame())
    assert sorted(loaded.covers.tolist()) == sorted(lattice.covers.tolist())


@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("min_support", [0, "30%", 99])
def test_lattice_and_stream_round_trip(tmp_path, monkeypatch, method, convert, min_support):
    monkeypatch.setattr(lattice_file, "_ROW_GROUP_ENTRIES", 50)
    context = ff.Context(convert(np.random.default_rng(0).integers(0, 5, (7, 4)) / 4))
    constraints = ff.Constraints(requires={"0": ["1"]}) if min_support else None
    options = {"constraints": constraints, "strategy": "complete", "min_support": min_support}
    lattice = ff.concept_lattice(context, method, **options)
    for result in (lattice, ff.iter_concepts(context, method, **options)):
        ff.write(result, tmp_path / "saved.parquet", keep_context=True)
        assert_lattices_equal(ff.read_lattice(tmp_path / "saved.parquet"), lattice)


@pytest.mark.parametrize(
    "table", [np.zeros((0, 0)), np.zeros((0, 2)), np.zeros((2, 0)), np.eye(3, 70), np.tri(1500)]
)
def test_empty_wide_and_triangular_contexts_round_trip(tmp_path, table):
    lattice = ff.concept_lattice(ff.Context(table))
    ff.write(lattice, tmp_path / "saved.parquet")
    loaded = ff.read_lattice(tmp_path / "saved.parquet")
    assert loaded.context == lattice.context
    assert loaded.supports.tolist() == lattice.supports.tolist()
    assert loaded.intents().members.tolist() == lattice.intents().members.tolist()


def test_pandas_reads_plain_columns(tmp_path, monkeypatch):
    monkeypatch.setattr(lattice_file, "_ROW_GROUP_ENTRIES", 4)
    lattice = ff.concept_lattice(FRUIT, ff.OneSided())
    ff.write(lattice, tmp_path / "saved.parquet")
    frame = pd.read_parquet(tmp_path / "saved.parquet")
    assert frame["support"].tolist() == lattice.supports.tolist()
    intents = map(dict, map(zip, frame["intent"], frame["degrees"], strict=True))
    assert list(intents) == [dict(concept.intent) for concept in lattice]


def test_format_version_1_always_opens():
    lattice = ff.read_lattice(Path(__file__).parents[2] / "fixtures" / "lattice_v1.parquet")
    assert (lattice.method, lattice.constraints) == (ff.OneSided(grades=3), CONSTRAINTS)
    assert lattice._problem.strategy == "strongest"
    assert lattice.context == ff.Context(
        [[1, 0, 0.5], [0, 1, 0], [0.5, 0, 0.5]], FRUIT.objects, FRUIT.attributes
    )
    assert lattice.changes[["object", "attribute", "before", "after"]].to_numpy().tolist() == [
        ["=plum", "sour", 0.5, 0],
        ["süß", "R&D", 1, 0.5],
    ]
    assert {tuple(concept.extent): dict(concept.intent) for concept in lattice} == {
        ("=plum", "007", "süß"): {},
        ("=plum", "süß"): {"sweet": 0.5, "R&D": 0.5},
        ("=plum",): {"sweet": 1, "R&D": 0.5},
        ("007",): {"sour": 1},
        (): {"sweet": 1, "sour": 1, "R&D": 1},
    }


def test_corrupted_file_is_rejected_or_loads_unchanged(tmp_path, write_file):
    lattice = ff.concept_lattice(FRUIT, ff.OneSided(), constraints=CONSTRAINTS)
    ff.write(lattice, tmp_path / "saved.parquet")
    content = (tmp_path / "saved.parquet").read_bytes()
    n_rejected = 0
    for offset in range(0, len(content), 61):
        damaged = bytearray(content)
        damaged[offset] ^= 4
        try:
            loaded = ff.read_lattice(write_file(bytes(damaged), "damaged.parquet"))
        except ff.InputError:
            n_rejected += 1
        else:
            assert_lattices_equal(loaded, lattice)
    assert n_rejected
    with pytest.raises(ff.InputError, match="damaged"):
        ff.read_lattice(write_file(content[:-20], "cut.parquet"))


def test_read_rejects_other_file_kinds_and_newer_versions(tmp_path, monkeypatch):
    path = tmp_path / "saved.parquet"
    ff.write(FRUIT, path)
    with pytest.raises(ff.InputError, match="holds no saved lattice"):
        ff.read_lattice(path)
    with monkeypatch.context() as patch:
        patch.setattr(lattice_file, "FORMAT_VERSION", 3)
        ff.write(ff.concept_lattice(FRUIT), path)
    with pytest.raises(ff.InputError, match=r"format version 3.*Upgrade"):
        ff.read_lattice(path)
    for read in (ff.read, ff.read_table):
        with pytest.raises(ff.InputError, match="read_lattice"):
            read(path)


def test_read_rejects_incomplete_dataset(tmp_path):
    lattice = ff.concept_lattice(FRUIT, ff.Closure(), constraints=CONSTRAINTS)
    parts = dict(
        zip(["b.parquet", "a.parquet"], np.split(np.arange(len(lattice)), [2]), strict=True)
    )
    for name, indices in parts.items():
        batches = [lattice._store.take_concepts(indices)]
        lattice_file.write_part(lattice._problem, batches, tmp_path / name)
        assert pq.read_metadata(tmp_path / name).num_rows == len(indices)
    lattice_file.write_part(lattice._problem, [], tmp_path / "none.parquet")
    with pytest.raises(ff.InputError, match="did not finish"):
        ff.read_lattice(tmp_path)

    lattice_file.write_manifest(lattice._problem, tmp_path, [*parts, "none.parquet"])
    assert_lattices_equal(ff.read_lattice(tmp_path), lattice)
    assert len(pq.read_table(tmp_path)) == len(lattice)

    (tmp_path / "none.parquet").replace(tmp_path / "a.parquet")
    with pytest.raises(ff.InputError, match=r"a\.parquet has 0 of its"):
        ff.read_lattice(tmp_path)
    (tmp_path / "a.parquet").unlink()
    with pytest.raises(ff.InputError, match=r"a\.parquet is missing"):
        ff.read_lattice(tmp_path)


def test_failed_stream_preserves_existing_file(write_file):
    path = write_file("old", "saved.parquet")
    with pytest.raises(ff.TooManyConceptsError):
        ff.write(ff.iter_concepts(ff.Context(1 - np.eye(12)), max_concepts=100), path)
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]
