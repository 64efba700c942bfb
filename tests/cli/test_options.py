"""What holds for every command: its files are checked before its work, and its options agree."""

import shutil
from pathlib import Path

import pytest

import fuzzyfca as ff

EXAMPLES = Path(__file__).parents[2] / "examples"
OUTPUTS = [
    "concepts -o .svg",
    "rules -o .csv",
    "repair -o .cxt",
    "repair --changes .csv",
    "repair --plot .png",
    "repair --plot-impact .pdf",
    "repair --plot-constraints .dot",
    "suggest -o .toml",
    "scale -o .xlsx",
    "scale --implied .toml",
    "scale --plot .svg",
    "convert -o .dat",
    "explore -o .csv",
    "explore --save-rules .txt",
    "explore --save-constraints .toml",
    "cluster -o .csv",
    "cluster --centres .csv",
    "cluster --plot .svg",
    "evaluate -o .csv",
    "labels -o .csv",
]


@pytest.fixture(autouse=True)
def copy_examples(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.mark.parametrize("case", OUTPUTS)
def test_output_path_is_validated_before_reading(run, case):
    command, option, suffix = case.split()
    Path(f"directory{suffix}").mkdir()
    for output, message in (
        ("out.docx", suffix),
        (f"nowhere/out{suffix}", "does not exist"),
        (f"directory{suffix}", "is a directory"),
        (f"out{suffix.upper()}", "absent.csv"),
    ):
        status, _, err = run(command, "absent.csv", option, output)
        assert status == 2
        assert message in err


@pytest.mark.parametrize(
    "line",
    [
        "concepts animals.csv -o ~/animals.csv",
        "concepts animals.csv -o link.csv",
        "repair animals.csv --constraints animals.toml -o out.csv --changes ./out.csv",
        "suggest survey.csv --scale survey-scales.toml -o survey-scales.toml",
        "suggest animals.csv --constraints animals.toml -o animals.toml",
        "scale survey.csv --scale out.implied.toml -o out.csv",
        "explore survey.csv --scale survey-scales.toml --save-constraints survey-scales.toml",
        "explore animals.csv -o animals.exploration.json",
        "train survey.csv --scales survey-scales.toml -o survey-scales.toml",
        "train iris.csv -o model.csv --concepts model.csv",
    ],
)
def test_command_rejects_input_path_as_output(run, line):
    Path("link.csv").symlink_to("animals.csv")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    status, _, err = run(*line.split())
    assert status == 2
    assert "the same file" in err
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("concepts animals.csv --top 5", "--limit"),
        ("concepts animals.csv --labels full -o out.csv", "picture"),
        ("concepts animals.csv --top 0 -o out.svg", "at least 1"),
        ("concepts animals.csv out.html", "Put -o before an output"),
        ("concepts animals.csv --colour", "`fuzzyfca concepts --help`"),
        ("count animals.csv --estimate --top-k 5", "--top-k"),
        ("count animals.csv --text flies", "--scale auto"),
        ("count animals.csv --layout pairs --scale auto", "Leave one out"),
        ("count survey.csv --scale auto --missing error", "`unknown` or `absent`"),
        ("count animals.csv --ignore flys", "Did you mean 'flies'"),
    ],
)
def test_command_rejects_inapplicable_option(run, line, message):
    status, out, err = run(*line.split())
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize("name", ["~$book.xlsx", "long" * 100 + ".csv"], ids=["tilde", "long"])
def test_invalid_path_exits_with_status_2(run, name):
    assert run("count", name)[0] == run("rules", "animals.csv", "-o", name)[0] == 2


def test_none_disables_limit(run, monkeypatch):
    monkeypatch.setattr("fuzzyfca.lattice.api.MAX_COUNTED", 10)
    assert "more than --max-concepts 10" in run("count", "animals.csv")[2]
    assert run("count", "animals.csv", "--max-concepts", "none")[:2] == (0, "36\n")


def test_top_limits_diagram_size(run):
    assert run("concepts", "animals.csv", "--top", 7, "-o", "top.svg")[0] == 0
    assert "The 7 most supported of 36 concepts" in Path("top.svg").read_text()


def test_ignore_drops_columns_with_or_without_scaling(run):
    run("convert", "animals.csv", "out.csv", "--ignore", "flies", "--ignore", "swims")
    whole = ff.read("animals.csv").attributes
    assert ff.read("out.csv").attributes == tuple(n for n in whole if n not in ("flies", "swims"))
    run("scale", "iris.csv", "--ignore", "species", "-o", "a.csv")
    run("convert", "iris.csv", "b.csv", "--ignore", "species", "--scale", "auto")
    expected = ff.scale(ff.read_table("iris.csv").drop(columns="species"))[0]
    assert ff.read("a.csv") == ff.read("b.csv") == expected


def test_min_confidence_accepts_fraction_or_percentage(run):
    command = "suggest", "survey.csv", "--scale", "auto", "--min-confidence"
    assert run(*command, "90%")[:2] == (0, run(*command, "0.9")[1])


def test_count_reports_repair(run):
    _, out, err = run("count", "animals.csv", "--constraints", "animals.toml")
    assert (out, "Repaired 4 cells" in err) == ("29\n", True)
