import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from learning.estimator_checks import get_expected_failures
from sklearn import config_context
from sklearn.datasets import load_iris, make_blobs, make_classification
from sklearn.metrics import average_precision_score, log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import fuzzyfca as ff
from fuzzyfca.learning import kernel_selection

IRIS, SPECIES = load_iris(return_X_y=True)


@parametrize_with_checks([ff.ConceptClassifier()], expected_failed_checks=get_expected_failures)
def test_classifier_passes_estimator_checks(estimator, check):
    check(estimator)


def test_classifier_works_in_pipeline_and_grid_search():
    pipeline = make_pipeline(StandardScaler(), ff.ConceptClassifier())
    search = GridSearchCV(pipeline, {"conceptclassifier__fuzzifier": [1.2, 2]}, cv=2)
    with config_context(transform_output="pandas"):
        assert search.fit(IRIS, SPECIES).best_score_ > 0.9


def test_fit_corrects_wrong_labels_in_mixed_table(birds, fitted_model):
    table, true_classes, _ = birds
    assert fitted_model.classes_.tolist() == ["bat", "elk", "owl"]
    assert fitted_model.score(table, true_classes) > 0.95
    assert (
        np.mean(fitted_model.classes_[fitted_model.memberships_.argmax(axis=1)] == true_classes)
        > 0.95
    )
    assert fitted_model.wrong_share_ == pytest.approx(0.25, abs=0.04)
    assert set(fitted_model.attribute_weights_.nlargest(2).index) == {"weight", "span"}
    assert fitted_model.similarities_.sum() == pytest.approx(1)


def test_fit_keeps_labels_if_correction_is_disabled(birds):
    table, _, labels = birds
    model = ff.ConceptClassifier(correct_labels=False, weighted_intents=False).fit(table, labels)
    assert (model.memberships_ == (labels[:, None] == model.classes_)).all()
    assert "weighted intent" not in model.similarities_


def test_find_label_issues_ranks_wrong_labels_first(birds):
    table, true_classes, labels = birds
    issues = ff.find_label_issues(table, labels)
    assert issues["score"].is_monotonic_decreasing
    assert issues.index.tolist() == table.index[issues["row"]].tolist()
    assert (issues["given"] == labels[issues["row"]]).all()
    assert average_precision_score((true_classes != labels)[issues["row"]], issues["score"]) > 0.95
    suspects = issues[issues["suspect"]]
    assert np.mean(suspects["suggested"] == true_classes[suspects["row"]]) > 0.93
    assert issues.attrs["wrong_share"] == pytest.approx(0.25, abs=0.04)


def test_find_label_issues_flags_no_clean_label():
    assert not ff.find_label_issues(IRIS, SPECIES)["suspect"].any()


def test_find_label_issues_handles_class_dependent_noise():
    points, true_classes = make_blobs(400, centers=10 * np.eye(4), random_state=0)
    labels = np.where(np.arange(400) % 10 < 3, (true_classes + 1) % 4, true_classes)
    issues = ff.find_label_issues(points, labels).sort_values("row")
    assert np.mean(issues["suggested"] == true_classes) > 0.97


def test_predict_proba_is_calibrated_for_rare_class():
    points, labels = make_classification(800, 8, weights=[0.93], flip_y=0, random_state=1)
    model = ff.ConceptClassifier().fit(points[:400], labels[:400])
    probabilities = model.predict_proba(points[400:])
    assert probabilities[:, 1].mean() == pytest.approx(0.07, abs=0.03)
    assert log_loss(labels[400:], probabilities) < log_loss(labels[400:], np.full(400, 0.07))


def test_fit_detects_attribute_interactions():
    points = np.random.default_rng(0).normal(size=(700, 10))
    labels = points[:, 0] * points[:, 1] > 0
    model = ff.ConceptClassifier().fit(points[:400], labels[:400])
    assert model.score(points[400:], labels[400:]) > 0.9


def test_wrong_share_is_not_hidden_by_noise_columns():
    rng = np.random.default_rng(0)
    true_classes = np.arange(240) % 2
    points = np.c_[4 * true_classes + rng.normal(size=240), rng.normal(size=(240, 100))]
    model = ff.ConceptClassifier().fit(points, true_classes ^ (rng.random(240) < 0.25))
    assert model.wrong_share_ > 0.15


def test_uninformative_columns_give_no_suspects_and_low_confidence():
    rng = np.random.default_rng(0)
    model = ff.ConceptClassifier().fit(rng.random((200, 5)), rng.integers(2, size=200))
    assert not model.label_issues()["suspect"].any()
    assert model.predict_proba(rng.random((200, 5))).max(axis=1).mean() < 0.6


def test_fit_keeps_singleton_class():
    points = np.r_[np.linspace(0, 1, 20), np.linspace(4, 5, 20), 9][:, None]
    model = ff.ConceptClassifier().fit(points, ["owl"] * 20 + ["bat"] * 20 + ["elk"])
    assert model.predict([[0.5], [4.5], [9]]).tolist() == ["owl", "bat", "elk"]


@pytest.mark.parametrize("labels", [["owl", "bat"], ["owl", "bat", "elk"], ["a", "a", "b", "b"]])
def test_fit_reproduces_labels_of_tiny_tables(labels):
    points = [[0.0], [1.0], [5.0], [6.0]][: len(labels)]
    assert ff.ConceptClassifier().fit(points, labels).predict(points).tolist() == labels


def test_constant_columns_predict_majority_class():
    model = ff.ConceptClassifier().fit(np.ones((30, 2)), [0] * 10 + [1] * 20)
    assert model.predict([[1, 1], [5, 0]]).tolist() == [1, 1]


def test_pseudo_concepts_are_fixed_point_of_extents(birds, fitted_model):
    table = birds[0]
    concepts, extents = fitted_model.pseudo_concepts(), fitted_model.extents().to_numpy()
    assert concepts.columns[:4].tolist() == ["class", "size", "weight", "span"]
    assert extents.sum(axis=1) == pytest.approx(1)
    assert extents.sum(axis=0) == pytest.approx(concepts["size"].to_numpy(), rel=0.1)
    weights = extents**fitted_model.fuzzifier
    centres = weights.T @ fitted_model.intents(table).to_numpy() / weights.sum(axis=0)[:, None]
    assert centres == pytest.approx(concepts.iloc[:, 2:].to_numpy(), abs=0.05)
    bats = fitted_model.pseudo_concepts(units=True).query("`class` == 'bat'")
    assert np.average(bats["weight"], weights=bats["size"]) == pytest.approx(740, abs=15)


def test_weighted_intents_match_definition(birds, fitted_model):
    rows, concepts = birds[0].head(), fitted_model.space_.pseudo_concepts
    offsets = fitted_model.intents(rows).to_numpy()[:, None] - concepts.intents
    affinities = np.linalg.norm(offsets * concepts.attribute_scales, axis=2) ** (
        -2 / (fitted_model.fuzzifier - 1)
    )
    expected = affinities / affinities.sum(axis=1, keepdims=True) @ concepts.intents
    assert fitted_model.intents(rows, weighted=True).to_numpy() == pytest.approx(expected)


def test_pseudo_concepts_rename_colliding_attributes():
    table = pd.DataFrame(IRIS[:, :2], columns=["size", "class"])
    concepts = ff.ConceptClassifier(concepts_per_class=1).fit(table, SPECIES).pseudo_concepts()
    assert concepts.columns.tolist() == ["class", "size", "size (attribute)", "class (attribute)"]
    assert len(concepts) == 3


def test_results_are_independent_of_n_jobs_column_order_and_global_state(birds, fitted_model):
    table, _, labels = birds
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    refitted = ff.ConceptClassifier(n_jobs=3).fit(table, labels)
    ff.ConceptClassifier(random_state=None).fit(IRIS, SPECIES)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002
    shuffled = table.iloc[:, ::-1].assign(extra="x")
    assert (refitted.predict_proba(shuffled) == fitted_model.predict_proba(table)).all()


def test_partial_fit_accepts_new_classes_and_ranges():
    model = ff.ConceptClassifier().partial_fit(IRIS[:50], SPECIES[:50], classes=[0, 1])
    assert model.predict_proba(IRIS[:1]).tolist() == [[1, 0]]
    model.partial_fit(IRIS[50:100], SPECIES[50:100]).partial_fit(IRIS[100:], SPECIES[100:])
    expected = ff.ConceptClassifier().fit(IRIS, SPECIES)
    assert model.predict_proba(IRIS) == pytest.approx(expected.predict_proba(IRIS))


def test_partial_fit_accepts_new_categories_after_invalid_batch():
    first = pd.DataFrame({"id": range(20), "zone": pd.Categorical([1, 2] * 10)})
    model = ff.ConceptClassifier().fit(first, ["a", "b"] * 10)
    second = pd.DataFrame({"zone": [3] * 10})
    with pytest.raises(ff.InputError, match="mix text and numbers"):
        model.partial_fit(second, [7] * 10)
    model.partial_fit(second, ["c"] * 10)
    assert model.attribute_weights_.index.tolist() == ["zone: 1", "zone: 2", "zone: 3"]
    assert model.predict(pd.DataFrame({"zone": [3, 1]})).tolist() == ["c", "a"]


def test_fit_on_large_table_allocates_no_square_matrix(monkeypatch):
    monkeypatch.setattr("fuzzyfca.learning.feature_weights._MAX_OBJECTS", 200)
    for name in "MAX_EXHAUSTIVE_OBJECTS", "_SAMPLE_OBJECTS", "_MAX_LANDMARKS":
        monkeypatch.setattr(kernel_selection, name, 150)
    points, true_classes = make_blobs(8000, centers=6 * np.eye(3), random_state=0)
    labels = np.where(
        np.arange(8000) % 5, true_classes, (true_classes + 1 + np.arange(8000) % 2) % 3
    )
    ff.ConceptClassifier().fit(points[:200], labels[:200])  # compiles
    tracemalloc.start()
    model = ff.ConceptClassifier().fit(points, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2
    assert len(model.space_.landmarks) == 150
    assert model.score(points, true_classes) > 0.99
    assert model.wrong_share_ == pytest.approx(0.2, abs=0.02)
    assert model.explain(points[:1]).objects["corrected"].tolist() == [true_classes[0]] * 3


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a", "a", "a", "a"], r"only one class \('a'\)"),
        (["a", None, "a", " "], "only one class"),
        ([np.nan] * 4, "Every label of the 4 rows is blank"),
        ([1, "b", 1, "b"], "all strings or all integers"),
        ([0.5, 1, 2, 3], "include 0.5, which is not an integer"),
        ([1, 2], "4 rows but y has 2 labels"),
    ],
)
def test_fit_rejects_invalid_labels(labels, message):
    with pytest.raises(ff.InputError, match=message):
        ff.ConceptClassifier().fit(pd.DataFrame({"x": [1, 2, 3, 4]}, list("pqrs")), labels)


def test_invalid_tables_are_rejected(birds, fitted_model):
    with pytest.raises(ff.InputError, match=r"lacks 2 columns.*'span', 'ring'"):
        fitted_model.predict(birds[0].drop(columns=["ring", "span"]))
    with pytest.raises(ff.InputError, match="column 'x' holds an infinite value"):
        ff.ConceptClassifier().fit(pd.DataFrame({"x": [1, np.inf]}), [0, 1])
    with pytest.raises(ff.LimitError, match="501 classes"):
        ff.ConceptClassifier().fit(np.ones((501, 1)), range(501))


@pytest.mark.parametrize(
    "option", [{"fuzzifier": 1}, {"concepts_per_class": 0}, {"n_jobs": 0}, {"random_state": "x"}]
)
def test_fit_rejects_invalid_options(option):
    with pytest.raises(ff.InputError, match=next(iter(option))):
        ff.ConceptClassifier(**option).fit(IRIS, SPECIES)


def test_string_dtype_labels_are_accepted(tmp_path):
    dtype = np.dtypes.StringDType(na_object=None)
    labels = np.array(["a", "b", "c"], dtype)[SPECIES]
    model = ff.ConceptClassifier().partial_fit(IRIS[:100], labels[:100], np.unique(labels))
    model.partial_fit(IRIS[100:], labels[100:])
    ff.save_model(model, tmp_path / "model")
    assert ff.load_model(tmp_path / "model").predict(IRIS[::50]).tolist() == ["a", "b", "c"]
    assert model.score(IRIS, labels) == np.mean(model.predict(IRIS) == labels.tolist()) > 0.9
    labels[3] = None
    assert len(model.fit(IRIS, labels).labels_) == 149
