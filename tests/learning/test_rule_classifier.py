import itertools
import re

import numpy as np
import pandas as pd
import pytest
from learning.estimator_checks import get_expected_failures
from scipy import sparse
from scipy.special import softmax
from sklearn.metrics import recall_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import fuzzyfca as ff
from fuzzyfca.learning import additive_model, condition_table, rule_classifier


@parametrize_with_checks([ff.ConceptRuleClassifier()], expected_failed_checks=get_expected_failures)
def test_classifier_passes_estimator_checks(estimator, check):
    check(estimator)


def make_contracts(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=list("abc"))
    table["contract"] = rng.choice(["monthly", "yearly", "none"], n_rows)
    table["price"] = rng.uniform(20, 100, n_rows)
    return table, ((table["contract"] == "monthly") & (table["price"] > 60)).to_numpy()


@pytest.fixture(name="rule_model", scope="module")
def fit_rule_model(birds):
    return ff.ConceptRuleClassifier().fit(birds[0], birds[2])


def compute_printed_degree(text, table):
    """Evaluate a printed condition on numbers, categories or Booleans, by its definition."""
    if match := re.fullmatch(r"(\w+) (?:>|<=) (\S+) \((\S+) to (\S+)\)", text):
        knots = sorted(zip(map(float, match.groups()[1:]), (0.5, 0, 1), strict=True))
        return np.nan_to_num(np.interp(table[match[1]], *zip(*knots, strict=True)))
    if match := re.fullmatch(r"(\w+)(:| !=) (\w+)", text):
        return (table[match[1]] == match[3]) == (match[2] == ":")
    return table.eval(text.replace(" is missing", ".isna()").replace(" is not missing", ".notna()"))


def test_rule_table_reproduces_probabilities(birds):
    table = birds[0].drop(columns="seen")
    model = ff.ConceptRuleClassifier(max_rules=5).fit(table, birds[2])
    scores = np.tile(model.intercepts_.to_numpy(), (len(table), 1))
    for _, rule in model.rules_.iterrows():
        degrees = [compute_printed_degree(text, table) for text in rule["rule"].split(" and ")]
        extent = np.min(degrees, axis=0).astype(float)
        scores += np.outer(extent, [rule[f"weight: {name}"] for name in model.classes_])
        assert rule["support"] == pytest.approx(extent.sum())
        assert rule["weight"] == rule[f"weight: {rule['class']}"]
        assert abs(rule["weight"]) == rule.filter(like="weight: ").abs().max()
        assert f"if {rule['rule']}\n" in str(model)
    assert 2 <= len(model.rules_) <= 5
    assert model.predict_proba(table) == pytest.approx(softmax(scores, axis=1))


def test_fit_withstands_wrong_labels(birds, rule_model):
    assert rule_model.score(birds[0], birds[1]) > 0.93


def test_fit_recovers_a_planted_rule():
    model = ff.ConceptRuleClassifier().fit(*make_contracts(600))
    assert model.rules_[["rule", "class"]].to_numpy().tolist() == [
        ["contract: monthly and price > 60", True]
    ]


@pytest.mark.parametrize("n_rows", [2, 6, 12])
def test_fit_separates_a_tiny_table(n_rows):
    table, labels = np.arange(n_rows)[:, None], np.arange(n_rows) < n_rows / 2
    assert ff.ConceptRuleClassifier().fit(table, labels).score(table, labels) == 1


def test_fit_finds_parity_without_marginal_effects():
    table = pd.DataFrame(list(itertools.product([False, True], repeat=9))).add_prefix("bit")
    labels = table["bit4"] ^ table["bit6"] ^ table["bit8"]
    assert ff.ConceptRuleClassifier().fit(table, labels).score(table, labels) == 1


def test_fit_without_signal_predicts_the_priors(tmp_path):
    table = pd.DataFrame({"plan": list("aaaabbbb") * 5, "planet": 3})
    model = ff.ConceptRuleClassifier().fit(table, [0, 0, 0, 1] * 10)
    assert model.rules_.empty
    assert model.predict_proba(table[:1])[0] == pytest.approx([0.75, 0.25], abs=1e-3)
    assert model.explain(table[:1]).rules["rule"].tolist() == ["intercept"]
    ff.write(model, tmp_path / "rules.svg")


def test_effects_sum_to_log_odds(birds, rule_model):
    rows = birds[0].head(30)
    explanation = rule_model.explain(rows)
    second, first = np.sort(rule_model.predict_proba(rows), axis=1)[:, -2:].T
    totals = explanation.rules.groupby("row")["effect"].sum().to_numpy()
    assert totals == pytest.approx(np.log(first / second))
    assert explanation.to_frame()["predicted"].tolist() == rule_model.predict(rows).tolist()
    extents = rule_model.extents(rows).assign(intercept=1.0)
    for row, rule, degree, _ in explanation.rules.itertuples(index=False):
        assert degree == extents[rule].iloc[row] > 0


def test_prediction_is_independent_of_other_rows(birds, rule_model, monkeypatch):
    rows = birds[0].head(12)
    expected = rule_model.predict_proba(rows)
    actual = np.vstack([rule_model.predict_proba(rows.iloc[[index]]) for index in range(12)])
    np.testing.assert_array_equal(actual, expected)
    monkeypatch.setattr(additive_model, "_CHUNK_ROWS", 5)
    np.testing.assert_array_equal(rule_model.predict_proba(rows), expected)


@pytest.mark.parametrize("seed", range(4))
def test_no_rule_is_impossible_or_idle(seed):
    """The data violate the constraints, and the labels depend on the forbidden conjunctions."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.random((500, 6)) < 0.5, columns=list("abcdef"))
    labels = table.eval("(a and b) or (c and not d) or (not e and not f)")
    table = [table, table.astype(float), table.replace({True: "yes", False: "no"})][seed % 3]
    constraints = ff.Constraints({"c": ["d"]}, [["a", "b"]], at_least_one=[["e", "f"]])
    rows = pd.DataFrame(itertools.product([False, True], repeat=6), columns=list("abcdef"))
    normal_rows = rows.query("not (a and b) and (d or not c) and (e or f)")
    rules = ff.ConceptRuleClassifier(constraints=constraints).fit(table, labels).rules_["rule"]
    assert len(rules) >= 3
    for rule in rules:
        holds = pd.DataFrame({text: normal_rows.eval(text) for text in rule.split(" and ")})
        assert holds.all(axis=1).any(), rule
        for text in holds:
            assert holds.drop(columns=text).all(axis=1).sum() > holds.all(axis=1).sum(), rule


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_rules": 0}, "max_rules must be an integer"),
        ({"constraints": "file.toml"}, "constraints must be a Constraints"),
        ({"constraints": ff.Constraints({"contract: montly": "a"})}, "contract: monthly"),
        ({"constraints": ff.Constraints({"contract: none": "price"})}, "not degrees from 0 to 1"),
    ],
)
def test_fit_rejects_invalid_options(options, message):
    with pytest.raises(ff.InputError, match=message):
        ff.ConceptRuleClassifier(**options).fit(*make_contracts(60))


def test_chosen_scale_supplies_the_conditions():
    table = pd.DataFrame({"age": np.r_[np.arange(90.0), np.nan]})
    scales = {"age": {"scale": "ordinal", "steps": [18, 65]}}
    model = ff.ConceptRuleClassifier(scales=scales).fit(table, ~(table["age"] < 18))
    assert model.rules_["rule"][0] == "not age >= 18"
    assert model.extents(table.iloc[[0, 50, 90]]).iloc[:, 0].tolist() == [1, 0, 0]


def test_weights_and_blank_labels_select_the_rows():
    table, labels = make_contracts(400)
    expected = ff.ConceptRuleClassifier().fit(table[:200], labels[:200]).predict_proba(table)
    is_used = np.arange(400) < 200
    weighted = ff.ConceptRuleClassifier().fit(table, labels == is_used, sample_weight=is_used * 3)
    blank = ff.ConceptRuleClassifier().fit(table, np.where(is_used, labels, np.nan))
    assert weighted.predict_proba(table) == pytest.approx(expected)
    assert blank.predict_proba(table) == pytest.approx(expected)
    weights = np.where(is_used, 1, 1e-3)
    assert weighted.fit(table, labels == is_used, weights).score(table, labels) > 0.97


def test_balanced_class_weight_finds_a_rare_class():
    rng = np.random.default_rng(0)
    labels = rng.random(600) < 0.06
    table = sparse.csr_array(rng.normal(size=(600, 2)) + labels[:, None])
    plain, balanced = (
        recall_score(
            labels, ff.ConceptRuleClassifier(class_weight=w).fit(table, labels).predict(table)
        )
        for w in (None, "balanced")
    )
    assert plain < 0.3 < 0.6 < balanced


def test_sampling_and_screening_keep_the_planted_rule(monkeypatch):
    monkeypatch.setattr(rule_classifier, "_MAX_ROWS", 300)
    monkeypatch.setattr(condition_table, "_MIN_CLASS_ROWS", 200)
    monkeypatch.setattr(condition_table, "_MAX_CONDITIONS", 100)
    table, labels = make_contracts(2000)
    model = ff.ConceptRuleClassifier().fit(table, labels)
    assert model.score(table, labels) > 0.98
    assert model.predict_proba(table)[:, 1].mean() == pytest.approx(labels.mean(), abs=0.02)


def test_saved_model_holds_no_training_value(tmp_path):
    table, labels = make_contracts(300)
    constraints = ff.Constraints(exclusive=[["contract: monthly", "contract: none"]])
    model = ff.ConceptRuleClassifier(constraints=constraints).fit(table, labels)
    ff.save_model(model, tmp_path / "model")
    content, loaded = (tmp_path / "model").read_bytes(), ff.load_model(tmp_path / "model")
    for value in table.select_dtypes("number").to_numpy().ravel():
        assert str(value)[:10].encode() not in content
        assert value.tobytes() not in content
    assert str(loaded) == str(model)
    assert loaded.get_params() == model.get_params()
    np.testing.assert_array_equal(loaded.predict_proba(table), model.predict_proba(table))


def test_views_keep_user_text_literal(tmp_path):
    table = pd.DataFrame({"<b>$x$\x1b": ["p", "q"] * 20})
    model = ff.ConceptRuleClassifier().fit(table, ["<i>", "no"] * 20)
    assert "if <b>$x$\\u001b: " in str(model)
    assert "&lt;b&gt;$x$" in model._repr_html_()
    ff.write(model, tmp_path / "rules.csv")
    assert pd.read_csv(tmp_path / "rules.csv")["rule"].iloc[-1] == "intercept"
    labels = [label.get_text() for label in ff.plot(model).get_yticklabels()]
    assert labels == ["<b>$x$ : p", "always"]
