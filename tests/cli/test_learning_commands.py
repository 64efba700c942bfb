import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fuzzyfca as ff

IRIS = pd.read_csv(Path(__file__).parents[2] / "examples" / "iris.csv")
EMAILS = [f"user{index}@example.org" for index in range(24)]


def parse_csv(text):
    return pd.read_csv(io.StringIO(text))


@pytest.fixture(autouse=True)
def enter_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    IRIS.to_csv("iris.csv", index=False)


@pytest.mark.parametrize("kind", ["concept", "fclscl"])
def test_predict_matches_columns_by_name(run, kind):
    if kind == "fclscl":
        pytest.importorskip("torch")
    status, out, err = run("train", "iris.csv", "--model", kind, "-o", "m", "--concepts", "c.csv")
    assert status == 0, err
    assert out == ""
    assert "in column 'species'" in err
    assert set(pd.read_csv("c.csv")["class"]) == set(IRIS["species"])

    IRIS.iloc[::50, [2, 4, 0, 3, 1]].to_csv("new.csv", index=False, sep=";", decimal=",")
    status, out, _ = run("predict", "m", "new.csv", "--probabilities", "--explain")
    predictions = parse_csv(out)
    assert predictions["row"].tolist() == [1, 2, 3]
    assert predictions["predicted"].tolist() == ["setosa", "versicolor", "virginica"]
    assert predictions["probability"][0] == predictions["P(setosa)"][0] > 0.9
    assert predictions["decided by"][0].startswith("petal")


def test_predict_applies_cmeans_and_array_models(run):
    numbers = IRIS.drop(columns="species")
    clusters = ff.FuzzyCMeans().fit(numbers)
    ff.save_model(clusters, "m")
    assert parse_csv(run("predict", "m", "iris.csv")[1])["predicted"].tolist() == list(
        clusters.labels_
    )
    ff.save_model(ff.ConceptClassifier().fit(numbers.to_numpy(), IRIS["species"]), "m")
    numbers.to_csv("numbers.csv", index=False)
    assert parse_csv(run("predict", "m", "numbers.csv")[1])["predicted"][0] == "setosa"


def test_train_treats_few_fractions_as_classes(run):
    grades = IRIS["species"].map({"setosa": 0.5, "versicolor": 1, "virginica": 1.5})
    IRIS.assign(species=grades).to_csv("grades.csv", index=False)
    run("train", "grades.csv", "-o", "m")
    assert parse_csv(run("predict", "m", "grades.csv")[1])["predicted"][0] == 0.5


def test_evaluate_prints_and_saves_confusion_matrix(run):
    status, out, _ = run("evaluate", "iris.csv", "--folds", 3, "-o", "matrix.csv")
    matrix = pd.read_csv("matrix.csv", index_col="label")
    assert status == 0
    assert matrix.sum(axis="columns").tolist() == [50, 50, 50]
    assert out.startswith(f"Accuracy {matrix.to_numpy().trace() / 150:.1%}")
    assert matrix.to_numpy().trace() > 135


def test_evaluate_reports_class_smaller_than_fold_count(run):
    IRIS[:51].to_csv("rare.csv", index=False)
    status, out, err = run("evaluate", "rare.csv", "--folds", 2)
    assert status == 0
    assert "fewer rows than there are folds: 'versicolor'" in err
    assert "Balanced accuracy 50.0%" in out


def test_labels_lists_mislabelled_rows(run):
    table = IRIS.assign(name=[f"flower {number}" for number in range(150)])
    table.loc[[3, 120], "species"] = ["virginica", "setosa"]
    table.to_csv("wrong.csv", index=False)
    issues = parse_csv(run("labels", "wrong.csv", "--label", "species")[1])
    assert issues.set_index("object")["suggested"].to_dict() == {
        "flower 3": "setosa",
        "flower 120": "virginica",
    }
    options = "--label", "species", "--objects", "none"
    assert set(parse_csv(run("labels", "wrong.csv", *options, "--limit", 5)[1])["row"][:2]) == {
        4,
        121,
    }
    assert len(parse_csv(run("labels", "wrong.csv", *options, "--all")[1])) == 150


def test_labels_with_bilstm_finds_wrong_labels_of_series(run):
    pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    series, classes = rng.normal(0, 0.2, (160, 20)), np.arange(160) % 2
    for row, label, start in zip(series, classes, rng.integers(18, size=160), strict=True):
        row[start : start + 3] += (2 * label - 1) * np.array([-1, 2, -1])
    classes[:24] = 1 - classes[:24]
    pd.DataFrame(series).add_prefix("t").assign(label=classes).to_csv("series.csv", index=False)
    rows, baseline_rows = (
        parse_csv(run("labels", "series.csv", "--model", kind, "--limit", 24)[1])["row"]
        for kind in ("fclscl", "concept")
    )
    assert rows.le(24).sum() >= 22 > baseline_rows.le(24).sum()


def test_labels_writes_input_rows_beside_suggestions(run):
    table = IRIS.assign(score=range(1000, 1150), remark="checked")
    table.loc[[3, 120], "species"] = ["virginica", None]
    table.to_csv("wrong.csv", index=False)
    options = "--label", "species", "--ignore", "score", "--ignore", "remark"
    _, _, err = run("labels", "wrong.csv", *options, "-o", "review.csv")
    review = pd.read_csv("review.csv")
    assert review["row"].tolist() == [4, 121]
    assert review["suggested"].tolist() == ["setosa", "virginica"]
    expected = table.loc[[3, 120]].rename(columns={"score": "score (input)"})
    pd.testing.assert_frame_equal(review.iloc[:, 5:], expected.reset_index(drop=True))
    assert "by true class: 'setosa' 2%" in err
    assert "1 row without a label" in err


def test_train_on_a_review_file_omits_the_audit_columns(run):
    IRIS.to_csv("flowers.csv", index=False)
    assert run("labels", "flowers.csv", "--all", "-o", "review.csv")[0] == 0
    status, _, err = run("train", "review.csv", "--label", "species", "-o", "model")
    assert status == 0
    assert "'given', 'suggested', 'score', 'suspect'" in err
    assert ff.load_model("model").scaler_.columns_ == list(IRIS.columns.drop("species"))


def test_train_and_evaluate_skip_blank_labels(run):
    IRIS.assign(species=IRIS["species"].mask(IRIS.index == 7)).to_csv("gap.csv", index=False)
    assert "from 149 rows" in run("train", "gap.csv", "-o", "model")[2]
    assert "1 row without a label" in run("evaluate", "gap.csv", "--folds", 2, "-o", "m.csv")[2]
    assert pd.read_csv("m.csv", index_col="label").sum(axis=None) == 149


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train iris.csv --label specis -o out", "Did you mean 'species'"),
        ("train iris.csv --ignore colour -o out", "Unknown column 'colour'"),
        ("train iris.csv --device cuda -o out", "--model fclscl"),
        ("train iris.csv -o iris.csv", "the same file"),
        ("train iris.csv -o nowhere/out", "does not exist"),
        ("train gap.csv -o out", "Every label of the 150 rows is blank"),
        ("train one.csv -o out", "only one class"),
        ("evaluate one.csv", "only one class"),
        ("evaluate iris.csv --folds 51", "Lower --folds"),
        ("evaluate iris.csv --folds 1", "--folds must be"),
        ("train iris.csv --objects species -o out", "--objects species is the label column"),
        ("predict one.csv iris.csv -o out.csv", "not a fuzzyfca model"),
        ("predict m narrow.csv -o out.csv", "needs: 'sepal length', 'sepal width'"),
    ],
)
def test_invalid_arguments_fail_without_output(run, arguments, message):
    IRIS.assign(species=None).to_csv("gap.csv", index=False)
    IRIS[:50].to_csv("one.csv", index=False)
    IRIS.iloc[:, 2:].to_csv("narrow.csv", index=False)
    if arguments.startswith("predict m"):
        run("train", "iris.csv", "-o", "m")
    status, out, err = run(*arguments.split())
    assert message in err
    assert status == 2
    assert out == ""
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize(
    ("flags", "expected_objects"), [([], [*range(1, 25)]), (["--keep-names"], EMAILS)]
)
def test_train_stores_object_names_only_on_request(run, flags, expected_objects, tmp_path):
    table_path, model_path = tmp_path / "users.csv", tmp_path / "model.safetensors"
    table = pd.DataFrame({"size": range(24), "email": EMAILS, "label": np.repeat([*"ab"], 12)})
    table.to_csv(table_path, index=False)
    assert run("train", str(table_path), "-o", str(model_path), *flags)[0] == 0
    assert (b"example.org" in model_path.read_bytes()) == bool(flags)
    assert ff.load_model(model_path).table_.index.tolist() == expected_objects

    status, output, _ = run("predict", str(model_path), str(table_path), "--explain")
    assert status == 0
    assert [line.split(",")[0] for line in output.splitlines()[1:]] == EMAILS


def test_rule_model_trains_predicts_and_evaluates(run):
    options = "iris.csv", "--model", "rules", "--max-rules", "3"
    status, out, err = run("train", *options, "-o", "m", "--concepts", "c.csv", "--plot", "r.svg")
    assert status == 0, err
    assert out == f"{ff.load_model('m')}\n"
    assert len(pd.read_csv("c.csv")) == 4
    predictions = parse_csv(run("predict", "m", "iris.csv", "--explain")[1])
    assert (predictions["predicted"] == IRIS["species"]).mean() > 0.93
    assert predictions["rules"][0].startswith("petal")
    assert run("evaluate", *options, "--folds", "3")[1].startswith("Accuracy 9")


def test_constraints_option_requires_and_restricts_the_rule_model(run):
    Path("c.toml").write_text('exclusive = [["a", "b"]]')
    Path("t.csv").write_text("a,b,label\n" + "1,1,p\n1,0,q\n0,1,q\n0,0,q\n" * 10)
    command = "train", "t.csv", "-o", "m"
    assert "--constraints requires --model rules" in run(*command, "--constraints", "c.toml")[2]
    assert "if a: 1 and b: 1\n" in run(*command, "--model", "rules")[1]
    out = run(*command, "--model", "rules", "--constraints", "c.toml")[1]
    assert " if " in out
    assert "if a and b\n" not in out


@pytest.mark.parametrize("options", [[], ["--objects", "ticket"]])
def test_a_model_from_a_review_file_has_the_original_columns(run, options):
    table = IRIS.rename(columns={"petal length": "score", "petal width": "object"})
    table.assign(ticket=np.arange(150) * 7).to_csv("tickets.csv", index=False)
    table.to_csv("new.csv", index=False)
    source = ["--label", "species", "--objects", "ticket"]
    _, _, err = run("labels", "tickets.csv", *source, "--all", "-o", "review.csv")
    assert "Correct the labels in its column 'species'" in err
    status, _, err = run("train", "review.csv", "--label", "species", *options, "-o", "model")
    assert status == 0, err
    assert list(ff.load_model("model").scaler_.scales_) == list(table.columns[:4])
    assert run("predict", "model", "new.csv")[0] == 0


def test_a_review_file_of_only_the_suspects_is_not_training_data(run):
    species = IRIS["species"].mask(IRIS.index % 10 == 0, np.roll(IRIS["species"], 50))
    IRIS.assign(species=species).to_csv("wrong.csv", index=False)
    assert "pass --all" in run("labels", "wrong.csv", "-o", "review.xlsx")[2]
    status, _, err = run("train", "review.xlsx", "-o", "model")
    assert status == 2
    assert "labels --all" in err
