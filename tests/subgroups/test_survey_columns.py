"""Ordered answers and "select all that apply" columns, as conditions and as targets."""

import operator

import numpy as np
import pandas as pd
import pytest

import fuzzyfca as ff

ANSWERS = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
TOOLS = [f"tool {index}" for index in range(10)]  # more than the 8 bits of a byte
OPERATORS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


def make_survey(join=";".join, n_rows=600):
    """Return the table, the matrix of its tags, and the ranks of its answers."""
    rng = np.random.default_rng(0)
    ticks = rng.random((n_rows, len(TOOLS))) < 0.2
    ranks = np.where(ticks[:, 9], rng.integers(3, 5, n_rows), rng.integers(0, 5, n_rows)) * 1.0
    table = pd.DataFrame(
        {
            "tools": [
                join(np.compress(row, TOOLS).tolist()) if row.any() else None for row in ticks
            ],
            "happy": np.take(ANSWERS, ranks.astype(int)),
            "age": rng.integers(18, 70, n_rows),
        }
    )
    table.loc[::20, "happy"], ranks[::20] = "Prefer not to say", np.nan
    return table, ticks, ranks


@pytest.mark.parametrize(
    "join", [";".join, ", ".join, list, lambda tags: "".join(f"{tag};" for tag in tags)]
)
def test_each_tag_is_a_condition(join):
    table, ticks, _ = make_survey(join)
    for direction, description, expected in [
        ("higher", "tools: tool 9", ticks[:, 9]),
        ("lower", "not tools: tool 9", ~ticks[:, 9] & ticks.any(axis=1)),
    ]:
        subgroups = ff.find_subgroups(table, "happy >= Agree", direction=direction)
        assert subgroups[0].description == description
        assert subgroups[0].support == (expected & (table.happy != "Prefer not to say")).sum()
        np.testing.assert_array_equal(subgroups.transform(table[:50])[:, 0], expected[:50])


def test_each_tag_is_a_target():
    table, ticks, _ = make_survey()
    rates = ticks[ticks.any(axis=1)].mean(axis=0)
    subgroups = ff.find_subgroups(table, "tools", significance=None, top_k=1, max_conditions=1)
    assert [each.target for each in subgroups] == [f"tools: {tool}" for tool in TOOLS]
    assert [each.base_mean for each in subgroups] == pytest.approx(rates)
    best = ff.find_subgroups(table, "tools: Tool 9")[0]
    assert (best.description, best.base_mean) == ("happy > Neutral", pytest.approx(rates[9]))


@pytest.mark.parametrize("symbol", OPERATORS)
def test_a_comparison_is_a_target(symbol):
    table, _, ranks = make_survey()
    for target, name, values, threshold in [
        (f"happy {symbol} agree", f"happy {symbol} Agree", ranks[~np.isnan(ranks)], 3),
        (f"age{symbol}40", f"age {symbol} 40", table.age, 40),
    ]:
        best = ff.find_subgroups(table, target, significance=None, max_conditions=1)[0]
        assert best.target == name
        assert best.base_mean == pytest.approx(OPERATORS[symbol](values, threshold).mean())
        assert not best.description.startswith(name.split()[0])


def test_answers_are_targets_in_their_order_without_non_responses(tmp_path):
    table, _, ranks = make_survey()
    options = {"significance": None, "top_k": 1, "max_conditions": 1}
    subgroups = ff.find_subgroups(table, "happy", **options)
    assert [each.target for each in subgroups] == [f"happy: {answer}" for answer in ANSWERS]
    assert subgroups[0].base_mean == pytest.approx((ranks == 0).sum() / (ranks >= 0).sum())
    assert any("happy >= Agree" in note for note in subgroups.notes)
    ff.write(subgroups, tmp_path / "report.html")
    assert "each value of &#39;happy&#39;" in (tmp_path / "report.html").read_text()
    refusals = ff.find_subgroups(table, "happy: Prefer not to say", **options)
    assert refusals[0].base_mean == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("tools >= tool 1", "no known order"),
        ("age > old", "'old' is not a number"),
        ("age > 100", "holds in no row"),
        ("happy >= Strongly disagree", "holds in every row"),
        ("happy >= Agre", "Did you mean 'Agree'"),
        ("satisfied", "Did you mean 'How satisfied are you with your career"),
    ],
)
def test_invalid_targets_are_explained(target, message):
    table = make_survey()[0].assign(
        **{"Start time": 1, "How satisfied are you with your career?": 1}
    )
    with pytest.raises(ff.InputError, match=message):
        ff.find_subgroups(table, target)


def test_joined_tags_are_split_by_default_in_scales_and_rules(tmp_path):
    table, ticks, _ = make_survey()
    context, _ = ff.scale(table[["tools"]], missing="absent")
    assert list(context.attributes) == [f"tools: {tool}" for tool in TOOLS]
    np.testing.assert_array_equal(context.to_frame(), ticks)
    model = ff.ConceptRuleClassifier(max_rules=1).fit(table[["tools", "age"]], ticks[:, 3])
    assert model.rules_["rule"].tolist() == ["tools: tool 3"]
    ff.save_model(model, tmp_path / "model")
    np.testing.assert_array_equal(ff.load_model(tmp_path / "model").predict(table), ticks[:, 3])


@pytest.mark.parametrize(
    "labels",
    [
        ["Leeds, UK", "York, UK", "Paris, France", "UK", "Leeds"],
        ["Europe", "Europe|France", "Europe|France|Paris", "Asia"],
        ["1,000 or fewer", "1,000 to 4,999", "5,000 to 9,999"],
        ["Yes, often", "Yes, rarely", "No, often", "No, rarely", "Yes", "No"],
    ],
)
def test_categories_that_contain_a_separator_stay_whole(labels):
    context, _ = ff.scale(pd.DataFrame({"x": labels * 10}))
    assert set(context.attributes) == {f"x: {label}" for label in labels}


@pytest.mark.parametrize("n_repeats", [2, 20])
def test_charts_show_the_value_of_a_long_condition(n_repeats):
    question = "For how many years have you worked here? " * n_repeats
    table = pd.DataFrame({question: np.arange(200) % 10})
    is_senior = table[question].to_numpy() > 6
    model = ff.ConceptRuleClassifier(max_rules=1).fit(table, is_senior)
    for result in ff.find_subgroups(table, is_senior), model:
        labels = [label.get_text() for label in ff.plot(result).get_yticklabels()]
        label = next(label for label in labels if label.startswith("For how"))
        assert label.endswith("6")
        assert label.count("\n") <= 2


def test_comments_are_left_out_but_categories_with_write_ins_are_kept():
    comments = [f"I would change item {index}" for index in range(60)]
    table = pd.DataFrame(
        {"open": comments + ["no", "none"] * 20, "other": comments[:30] + ["bus", "car"] * 35}
    )
    context, _ = ff.scale(table)
    assert {name.partition(":")[0] for name in context.attributes} == {"other"}
    for notes in context.notes, ff.find_subgroups(table, np.arange(100) % 2).notes:
        assert any(note.startswith("Column 'open' was left out") for note in notes)


def test_a_column_of_too_many_tags_is_left_out():
    table = make_survey()[0]
    table["words"] = [[f"{row}-{index}" for index in range(20)] for row in range(len(table))]
    subgroups = ff.find_subgroups(table, "happy >= Agree")
    assert subgroups[0].description == "tools: tool 9"
    assert "Column 'words' was left out: it has over 10,000 tags." in subgroups.notes
