import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fuzzyfca as ff


@pytest.fixture(autouse=True)
def write_birds_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("birds.csv").write_text(",flies,has wings,swims\nowl,1,1,0\nemu,0,1,0\neel,0,0,1\n")


@pytest.fixture
def run_explore(run, monkeypatch):
    def run_with_input(lines, *options):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return run("explore", "birds.csv", *options)

    return run_with_input


def test_rules_prints_csv_to_pipe(run):
    status, out, err = run("rules", "birds.csv")
    assert status == 0
    assert "2 implications (threshold 0.5)" in err
    assert pd.read_csv(io.StringIO(out)).iloc[:, :3].to_numpy().tolist() == [
        ["flies", "has wings", 1],
        ["has wings, swims", "flies", 0],
    ]


def test_rules_prints_sentences_under_constraints(run):
    Path("known.toml").write_text('requires = { flies = ["has wings"] }')
    _, out, _ = run("rules", "birds.csv", "--constraints", "known.toml", "--sentences")
    assert out == "No object has 'has wings' and 'swims'.\n"


def test_rules_writes_association_rules_for_conclusion(run):
    run("rules", "birds.csv", "--conclusion", "flies", "--min-confidence", "50%", "-o", "r.csv")
    assert pd.read_csv("r.csv")[["premise", "contradicted_by"]].to_numpy().tolist() == [
        ["has wings", "emu"]
    ]


def test_rules_lists_short_rules_by_measure(run):
    options = "--max-premise-size", "1", "--min-confidence", "50%", "--sort-by", "lift"
    _, out, err = run("rules", "birds.csv", *options, "--limit", "2")
    assert pd.read_csv(io.StringIO(out))[["premise", "lift"]].to_numpy().tolist() == [
        ["flies", 1.5],
        ["has wings", 1.5],
    ]
    assert "and 1 more rule. These are the best 2 by lift" in err


def test_rules_shortens_list_only_in_terminal(run, monkeypatch):
    ff.write(ff.Context(np.eye(8), attributes="abcdefgh"), "identity.csv")
    assert len(run("rules", "identity.csv")[1].splitlines()) == 1 + 28
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    _, out, err = run("rules", "identity.csv")
    assert len(out.splitlines()) == 20
    assert "and 8 more rules" in err


def test_rules_checks_one_rule(run):
    status, out, _ = run("rules", "birds.csv", "--check", "has wings -> flies")
    assert status == 0
    assert "does not hold" in out
    assert out.split()[-1] == "emu"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--check", "flys -> swims"], "Did you mean 'flies'"),
        (["--check", "-> swims", "--min-support", "2"], "Omit"),
        (["--min-confidence", "80"], "80%"),
        (["--max-rules", "1"], "more than 1 rule"),
        (["-o", "birds.csv"], "the same file"),
    ],
)
def test_rules_exits_with_2_on_invalid_options(run, options, message):
    status, out, err = run("rules", "birds.csv", *options)
    assert status == 2
    assert out == ""
    assert message in err


def test_explore_stops_and_resumes(run_explore):
    status, out, err = run_explore(["y"])
    assert status == 0
    assert out == ""
    assert "Stopped" in err
    outputs = "-o", "all.csv", "--save-rules", "rules.txt", "--save-constraints", "learned.toml"
    mistyped, undone = ["n", "duck", "flys", "flies"], ["u", "n", "owl"]
    status, _, err = run_explore([*mistyped, *undone, "n", "penguin", "", "y", "y"], *outputs)
    assert status == 0
    assert "after 1 answer" in err
    assert "Did you mean 'flies'" in err
    assert ff.read("all.csv").objects == ("owl", "emu", "eel", "penguin")
    assert (
        Path("rules.txt").read_text() == "Every object with 'flies' has 'has wings' (1 object).\n"
    )
    assert ff.read_constraints("learned.toml") == ff.Constraints(requires={"flies": "has wings"})


def test_explore_rejects_state_of_another_table(run_explore):
    run_explore(["y", "q"])
    saved = Path("birds.exploration.json").read_text()
    Path("birds.csv").write_text(",flies\nowl,1\n")
    status, _, err = run_explore(["y"])
    assert status == 2
    assert "--state" in err
    assert Path("birds.exploration.json").read_text() == saved


def test_explore_preserves_invalid_state_file(run_explore):
    Path("notes.json").write_text("{not json")
    status, _, err = run_explore(["y"], "--state", "notes.json")
    assert status == 2
    assert "not a saved exploration" in err
    assert Path("notes.json").read_text() == "{not json"


def test_explore_rejects_output_that_is_the_default_state_file(run_explore):
    status, _, err = run_explore(["y"], "--save-rules", "birds.exploration.json")
    assert status == 2
    assert "save-rules and state refer to the same file" in err
