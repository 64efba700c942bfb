import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import fuzzyfca as ff

POINTS, CLASSES = make_blobs(300, centers=5 * np.eye(3), random_state=0)
IS_WRONG = np.arange(300) % 6 == 0
LABELS = np.array(["c", "a", "b"])[(CLASSES + IS_WRONG * (1 + np.arange(300) // 6 % 2)) % 3]


@pytest.mark.parametrize("noisy_class", [0, 1])
def test_audit_finds_noise_in_one_class(noisy_class):
    points, classes = load_breast_cancer(return_X_y=True)
    is_wrong = (classes == noisy_class) & (np.random.default_rng(0).random(len(classes)) < 0.35)
    issues = ff.find_label_issues(points, classes ^ is_wrong).sort_values("row")
    assert issues["suspect"][is_wrong].mean() > 0.7
    assert is_wrong[issues["suspect"]].mean() > 0.85
    by_class = issues.attrs["wrong_share_by_class"]
    assert by_class[noisy_class] == pytest.approx(is_wrong[classes == noisy_class].mean(), abs=0.07)
    assert by_class[1 - noisy_class] < 0.03
    expected = issues.groupby("given")["score"].mean().to_dict()
    assert issues.attrs["wrong_share_by_label"] == pytest.approx(expected)


def test_audit_does_not_accuse_rare_class_that_overlaps_the_majority():
    rng = np.random.default_rng(0)
    labels = np.arange(400) < 30
    points = rng.normal(size=(400, 4))
    points[:30, 0] += np.linspace(0, 3, 30)  # half of the rare class looks like the majority
    issues = ff.find_label_issues(points, labels)
    assert issues["suspect"][issues["given"]].mean() <= 0.2
    assert "cannot tell wrong labels from class overlap" in issues.attrs["notes"][0]


def test_audit_finds_wrong_labels_in_separable_imbalanced_classes():
    points, classes = make_blobs([370, 30], centers=[[0, 0], [7, 0]], random_state=0)
    is_wrong = np.arange(400) % 25 == 0
    issues = ff.find_label_issues(points, classes ^ is_wrong).sort_values("row")
    assert np.mean(issues["suspect"] == is_wrong) > 0.99


def test_audit_gives_all_clear_only_for_separable_classes():
    clean = ff.find_label_issues(POINTS, CLASSES).attrs
    assert clean["max_wrong_share"] < 0.02
    assert clean["notes"] == []
    unrelated = ff.find_label_issues(POINTS, np.random.default_rng(0).integers(2, size=300)).attrs
    assert unrelated["max_wrong_share"] > 0.35
    assert "cannot tell" in unrelated["notes"][0]


def test_audit_uses_pred_probs_in_place_of_the_table():
    probabilities = cross_val_predict(LogisticRegression(), POINTS, LABELS, method="predict_proba")
    texts = pd.Series("any text", np.arange(300) + 1000)
    issues = ff.find_label_issues(texts, LABELS, pred_probs=probabilities)
    assert (issues.index == issues["row"] + 1000).all()
    assert np.mean(issues["suspect"] == IS_WRONG[issues["row"]]) > 0.98
    assert issues.attrs["wrong_share"] == pytest.approx(1 / 6, abs=0.03)
    named = pd.DataFrame(probabilities, columns=[*"abc"])[[*"cab"]]
    reordered = ff.find_label_issues(None, LABELS, pred_probs=named)
    assert reordered["score"].to_numpy() == pytest.approx(issues["score"].to_numpy())


def test_audit_warns_of_in_sample_pred_probs_and_predicts_blank_labels():
    labels = [None, *CLASSES[1:].tolist()]
    issues = ff.find_label_issues(POINTS, labels, pred_probs=np.eye(3)[CLASSES])
    assert "out-of-sample" in issues.attrs["notes"][0]
    assert issues.iloc[-1][["row", "suggested"]].tolist() == [0, CLASSES[0]]


@pytest.mark.parametrize(
    ("pred_probs", "message"),
    [
        (np.full((300, 2), 0.5), "a column for each of the classes 'a', 'b', 'c'"),
        (np.ones((300, 3)), "sum to 1, but the row at index 0"),
        (np.full((300, 3), np.nan), "sum to 1"),
        (LABELS, "must hold numbers"),
        (None, "X is None"),
    ],
)
def test_audit_rejects_invalid_pred_probs(pred_probs, message):
    with pytest.raises(ff.InputError, match=message):
        ff.find_label_issues(None, LABELS, pred_probs=pred_probs)


def test_the_label_column_does_not_confirm_itself():
    rng = np.random.default_rng(0)
    truth = np.arange(120) % 2
    table = pd.DataFrame({"x": truth + rng.normal(0, 0.1, 120)})
    table["label"] = np.where(truth ^ (np.arange(120) < 10), "cat", "dog")
    issues = ff.find_label_issues(table, table["label"])
    assert sorted(issues.index[issues["suspect"]]) == list(range(10))
    model = ff.ConceptRuleClassifier().fit(table, table["label"])
    assert len(model.predict(table[["x"]])) == 120


def test_misspelled_and_unique_labels_get_a_note():
    truth = np.arange(120) % 2
    labels = np.where(truth, "Gentoo", "Chinstrap").astype(object)
    labels[:6] = ["Chinstrp", "gentoo ", "Chinstrap", "gentoo ", "Emperor", "Gentoo"]
    table = pd.DataFrame({"x": truth + np.random.default_rng(0).normal(0, 0.1, 120)})
    misspelled, unique = ff.find_label_issues(table, labels).attrs["notes"][:2]
    assert misspelled.endswith("'gentoo ' for 'Gentoo', 'Chinstrp' for 'Chinstrap'.")
    assert unique.endswith("cannot be checked: 'Emperor'.")
