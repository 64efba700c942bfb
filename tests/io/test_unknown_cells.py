"""Unknown cells in files."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fuzzyfca as ff


@pytest.fixture(name="context", params=[np.array, sparse.csr_array])
def build_context(request):
    """Return a context with a plain unknown cell, and one with a lower bound."""
    rows = request.param(np.array([[0.333333, np.nan, 1], [0, 0.5, np.nan]]))
    measured = ff.Context(rows, "gh", "abc", missing="unknown")
    return ff.repair(measured, ff.Constraints({"a": "b"})).context


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_table_formats_keep_unknown_cells(context, tmp_path, suffix):
    ff.write(context, tmp_path / f"table{suffix}")
    assert ff.read(tmp_path / f"table{suffix}") == context


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_large_table_keeps_unknown_cells(tmp_path, suffix):
    degrees = np.random.default_rng(0).random((40_000, 3))
    context = ff.Context(np.where(degrees < 0.1, np.nan, degrees), missing="unknown")
    ff.write(context, tmp_path / f"table{suffix}")
    assert ff.read(tmp_path / f"table{suffix}") == context


def test_formats_spell_unknown_cells_as_documented(context, tmp_path):
    for suffix in "csv", "json", "parquet":
        ff.write(context, tmp_path / f"table.{suffix}")
    lines = (tmp_path / "table.csv").read_text().splitlines()
    assert lines[1:] == ["g,0.333333,unknown >= 0.333333,1", "h,0,0.5,unknown"]
    record = json.loads((tmp_path / "table.json").read_text())["objects"][1]
    assert record == {"name": "h", "attributes": {"b": 0.5}, "unknown": ["c"]}
    assert pd.read_parquet(tmp_path / "table.parquet")["c"].isna().tolist() == [False, True]


@pytest.mark.parametrize("suffix", [".cxt", ".cex", ".dat"])
def test_crisp_formats_warn_and_write_no_cross(tmp_path, suffix):
    context = ff.Context([[1, np.nan], [1, 1]], missing="unknown")
    with pytest.warns(UserWarning, match="no cross for 1 unknown cell"):
        ff.write(context, tmp_path / f"table{suffix}")
    assert ff.read(tmp_path / f"table{suffix}").to_frame().to_numpy().tolist() == [[1, 0], [1, 1]]


def test_saved_lattice_keeps_unknown_cells(context, tmp_path):
    lattice = ff.concept_lattice(context, constraints=ff.Constraints(exactly_one=[[*"ac"]]))
    ff.write(lattice, tmp_path / "lattice.parquet")
    loaded = ff.read_lattice(tmp_path / "lattice.parquet")
    assert loaded.context == lattice.context
    assert loaded.context.n_unknown == 2
    assert loaded.constraints == lattice.constraints


def test_saved_lattice_keeps_source_columns_and_only_whole_covering_groups(tmp_path):
    context, _ = ff.scale({"size": [*"SSMML"], "fit": ["yes", "no", "yes", "no", None]})
    constraints = ff.Constraints(exactly_one=[context.attributes[:3], context.attributes[3:]])
    lattice = ff.concept_lattice(context, constraints=constraints, min_support=2)
    ff.write(lattice, tmp_path / "lattice.parquet")
    loaded = ff.read_lattice(tmp_path / "lattice.parquet")
    assert loaded.context._source_columns == ("size", "size", "fit", "fit")
    assert loaded.constraints == ff.Constraints(
        exclusive=[["size: M", "size: S"]], exactly_one=[["fit: yes", "fit: no"]]
    )


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_read_table_takes_unknown_among_degrees_as_missing(context, tmp_path, suffix):
    ff.write(context, tmp_path / f"table{suffix}")
    expected = [[0.333333, np.nan, 1], [0, 0.5, np.nan]]
    np.testing.assert_array_equal(ff.read_table(tmp_path / f"table{suffix}"), expected)


def test_read_table_keeps_unknown_as_a_category(tmp_path):
    (tmp_path / "table.csv").write_text("stage,smoker\n1,yes\n2,unknown\nunknown,no\nunknown,no\n")
    assert (ff.read_table(tmp_path / "table.csv") == "unknown").sum().tolist() == [2, 1]


def test_cluster_train_and_predict_accept_a_scaled_file(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sizes = np.arange(40.0)
    table = pd.DataFrame({"size": sizes, "color": ["red", "blue"] * 20, "sold": sizes > 19})
    table.loc[3, "size"] = table.loc[5, "color"] = np.nan
    table.set_axis([f"r{index}" for index in table.index]).to_csv("table.csv")
    assert run("scale", "table.csv", "-o", "context.csv")[0] == 0

    status, _, err = run("cluster", "context.csv", "-o", "clusters.csv")
    assert status == 0
    assert "Left out 2 rows with an unknown cell" in err
    clustered = set(pd.read_csv("clusters.csv")["object"])
    assert {f"r{index}" for index in table.index} - clustered == {"r3", "r5"}

    assert run("train", "context.csv", "--label", "sold", "-o", "model.safetensors")[0] == 0
    formats = ff.load_model("model.safetensors").scaler_.formats_
    assert {each.kind for each in formats.values()} == {"number"}
    lines = (tmp_path / "context.csv").read_text().splitlines()
    (tmp_path / "row.csv").write_text(f"{lines[0]}\n{lines[4]}\n")
    assert run("predict", "model.safetensors", "row.csv")[0] == 0
