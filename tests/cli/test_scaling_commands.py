import io
import os
import shutil
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest

import fuzzyfca as ff
from fuzzyfca.scaling import selection

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def copy_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "iris.csv", "survey.csv":
        shutil.copy(EXAMPLES / name, name)


def test_scale_writes_context_constraints_and_plot(run):
    Path("scales.toml").write_text('age = { scale = "bins", edges = [40] }')
    status, out, err = run(
        *["scale", "survey.csv", "--scale", "scales.toml", "-o", "out.csv", "--plot", "a.svg"]
    )
    context, implied = ff.scale(ff.read_table("survey.csv"), ff.read_scales("scales.toml"))
    assert status == 0, err
    assert out == ""
    assert "'respondent'" in err
    assert ff.read("out.csv") == context
    assert ff.read_constraints("out.implied.toml") == implied
    assert "under 40" in Path("a.svg").read_text()


def test_scale_fits_each_column_once_when_plotting(run, monkeypatch):
    fit_column = Mock(wraps=selection._fit_column)
    monkeypatch.setattr(selection, "_fit_column", fit_column)
    status, _, err = run("scale", "iris.csv", "--plot", "a.svg")
    assert status == 0, err
    assert fit_column.call_count == 5


def test_scale_replaces_its_own_unedited_constraints(run):
    run("scale", "iris.csv", "-o", "out.csv")
    assert run("scale", "survey.csv", "-o", "out.csv")[0] == 0
    assert ff.read_constraints("out.implied.toml") == ff.scale(ff.read_table("survey.csv"))[1]


@pytest.mark.parametrize("was_generated", [False, True])
def test_scale_preserves_edited_constraints(run, was_generated):
    path = Path("out.implied.toml")
    if was_generated:
        run("scale", "iris.csv", "-o", "out.csv")
    with path.open("a") as file:
        file.write("# reviewed\n")
    Path("out.csv").write_text("old")
    expected = path.read_text()
    status, _, err = run("scale", "iris.csv", "-o", "out.csv")
    assert status == 2
    assert "--implied" in err
    assert path.read_text() == expected
    assert Path("out.csv").read_text() == "old"
    assert run("scale", "iris.csv", "-o", "out.csv", "--implied", path)[0] == 0
    assert "reviewed" not in path.read_text()


def test_scale_accepts_identical_constraints_without_a_header(run):
    ff.write(ff.scale(ff.read_table("iris.csv"))[1], "out.implied.toml")
    assert run("scale", "iris.csv", "-o", "out.csv")[0] == 0


@pytest.mark.parametrize("name", ["out.csv", "out.implied.toml"])
def test_scale_rejects_read_only_output_before_reading_input(run, name):
    Path(name).touch(0o444)
    status, _, err = run("scale", "absent.csv", "-o", "out.csv")
    assert status == 2
    assert f"{name} is read-only" in err


@pytest.mark.parametrize(("command", "start"), [("scale", b",sepal"), ("suggest", b"#")])
def test_commands_write_default_format_to_fifo(run, command, start):
    os.mkfifo("fifo")
    before = set(Path().iterdir())
    with os.fdopen(os.open("fifo", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        status, _, err = run(command, "iris.csv", "--scale", "auto", "-o", "fifo")
        assert status == 0, err
        assert reader.read().startswith(start)
    assert set(Path().iterdir()) == before


def test_scale_prints_readable_context(run):
    Path("out.csv").write_text(run("scale", "iris.csv")[1])
    assert ff.read("out.csv") == ff.scale(ff.read_table("iris.csv"))[0]


@pytest.mark.parametrize("command", ["scale", "cluster", "suggest"])
def test_commands_reject_input_path_as_output(run, command):
    status, _, err = run(command, "iris.csv", "-o", "iris.csv")
    assert status == 2
    assert "the same file" in err
    assert Path("iris.csv").read_bytes() == (EXAMPLES / "iris.csv").read_bytes()


def test_cluster_prints_memberships(run):
    status, out, err = run("cluster", "iris.csv", "--plot", "clusters.svg")
    memberships = pd.read_csv(io.StringIO(out))
    assert status == 0
    assert list(memberships) == ["object", "cluster", "cluster 0", "cluster 1", "cluster 2"]
    assert memberships["cluster"].value_counts().sort_index().tolist() == [50, 60, 40]
    assert "Objective 60.50" in err
    assert "'species'" in err
    assert "<svg" in Path("clusters.svg").read_text()


def test_cluster_reports_standardized_centres_in_original_units(run):
    Path("t.csv").write_text("name,m,g\na,1,1000\nb,1,1000\nc,2,5000\nd,2,5000\n")
    assert "--standardize" in run("cluster", "t.csv", "-k", 2)[2]
    _, out, _ = run("cluster", "t.csv", "-k", 2, "--standardize", "--centres", "centres.csv")
    assert out.splitlines()[1] == "a,0,1.0,0.0"
    assert pd.read_csv("centres.csv")[["m", "g"]].to_numpy().tolist() == [[1, 1000], [2, 5000]]


def test_cluster_names_an_empty_cell(run):
    status, _, err = run("cluster", "survey.csv")
    assert status == 2
    assert "Row 'R12', column 'age' is empty" in err
    assert run("cluster", "survey.csv", "--ignore", "age")[0] == 0


def test_suggest_omits_existing_constraints(run):
    status, out, _ = run("suggest", "survey.csv", "--scale", "auto")
    assert status == 0
    assert "broken by 'R10'" in out
    run("suggest", "survey.csv", "--scale", "auto", "-o", "suggested.toml")
    assert Path("suggested.toml").read_text() == out
    assert ff.read_constraints("suggested.toml").requires["owns car"] == ("licence",)
    assert (
        "0 suggestions"
        in run(*["suggest", "survey.csv", "--scale", "auto", "--constraints", "suggested.toml"])[2]
    )
