import itertools
import math

import numpy as np
import pandas as pd
import pytest

import fuzzyfca as ff
from fuzzyfca.learning import boosting
from fuzzyfca.learning.base import parse_stored_columns


def make_accounts(n_rows, seed):
    """Labels that depend on a missing value and on a skewed amount, among irrelevant columns."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n_rows, 6))).add_prefix("x")
    table["score"] = np.where(rng.random(n_rows) < 0.3, np.nan, rng.normal(size=n_rows))
    table["amount"] = rng.lognormal(0, 3, n_rows)
    table["plan"] = rng.choice(list("abc"), n_rows)
    labels = table["score"].isna() | ((table["amount"] < 0.5) & (table["plan"] != "a"))
    return table, labels.to_numpy()


@pytest.fixture(name="mined_model", scope="module")
def fit_mined_model():
    table, labels = make_accounts(400, 0)
    return ff.ConceptClassifier().fit(table, labels ^ (np.arange(400) % 10 == 0))


def test_mined_concepts_improve_predictions_and_audit(mined_model):
    plain = ff.ConceptClassifier(mine_concepts=False).fit(mined_model.table_, mined_model.labels_)
    test = make_accounts(1000, 1)
    assert mined_model.score(*test) > 0.95 > 0.9 > plain.score(*test)
    assert mined_model.mined_share_ > 0.5
    assert (plain.mined_share_, len(plain.mined_concepts())) == (0, 0)
    assert mined_model.mined_concepts()["rule"].head(3).str.contains("missing").any()
    assert np.mean(mined_model.label_issues()["row"].head(40) % 10 == 0) > 0.8


@pytest.mark.parametrize("max_rows", [4000, 150])
def test_out_of_fold_scores_do_not_leak_through_duplicates(max_rows, monkeypatch):
    monkeypatch.setattr(boosting, "_MIN_SAMPLE_ROWS", max_rows)
    monkeypatch.setattr(boosting, "_MAX_SCORE_CELLS", 0)
    monkeypatch.setattr("fuzzyfca.learning.condition_table._MIN_CLASS_ROWS", 10)
    table, _ = make_accounts(80, 0)
    labels = np.random.default_rng(0).integers(2, size=80)
    model = ff.ConceptClassifier().fit(pd.concat([table] * 3), np.tile(labels, 3))
    assert np.abs(model.additive_model_.weights).sum() < 3


def test_shapley_values_equal_their_definition(mined_model):
    model, table = mined_model.additive_model_, mined_model.table_
    names, weights = ["score", "amount", "plan"], model.weights[:, 1:]
    row = table.iloc[[1]]
    baseline = row.assign(score=np.nan, amount=0.01, plan="a")

    def compute_score(own_columns):
        mixed = baseline.assign(**{name: row[name] for name in own_columns})
        return model.compute_scores(parse_stored_columns(mixed, mined_model.scaler_))[0, 1]

    expected = dict.fromkeys(table, 0.0)
    for order in itertools.permutations(names):
        for index, name in enumerate(order):
            change = compute_score(order[: index + 1]) - compute_score(order[:index])
            expected[name] += change / math.factorial(len(names))
    degrees = [
        model.compute_degrees(parse_stored_columns(each, mined_model.scaler_))
        for each in (row, baseline)
    ]
    actual = model.compute_shapley_values(*degrees, weights, list(table))
    assert actual.ravel() == pytest.approx(list(expected.values()), abs=1e-9)
    assert np.abs(actual).max() > 0.1


def test_mined_concepts_round_trip(mined_model, tmp_path):
    ff.save_model(mined_model, tmp_path / "model")
    loaded, rows = ff.load_model(tmp_path / "model"), make_accounts(20, 2)[0]
    assert loaded.predict_proba(rows) == pytest.approx(mined_model.predict_proba(rows))
    assert str(loaded.explain(rows)) == str(mined_model.explain(rows))
