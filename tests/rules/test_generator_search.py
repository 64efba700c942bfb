from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from rules.reference import (
    ReferenceContext,
    compute_union,
    is_subset,
    make_random_constraints,
    make_random_context,
    parse_context,
)

import fuzzyfca as ff
from fuzzyfca.rules import row_stack


def list_generators(reference):
    supports = {degrees: reference.count_support(degrees) for degrees in reference.sets}
    return [
        degrees
        for degrees, support in supports.items()
        if sum(is_subset(other, degrees) for other in supports if supports[other] == support) == 1
    ]


def list_reference_rules(reference, targets, min_support, min_confidence, max_size):
    for premise in list_generators(reference):
        for name in targets:
            index = reference.names.index(name)
            if premise[index] or np.count_nonzero(premise) > max_size:
                continue
            premise_support = reference.count_support(premise)
            for degree in {1, *(row[index] for row in reference.rows)} - {0}:
                union = compute_union(premise, reference.to_vector({name: degree}))
                support = reference.count_support(union)
                if support >= max(1, min_support, min_confidence * premise_support):
                    yield premise, union, support, premise_support


def test_generator_rules_match_reference():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        context = make_random_context(seed, seed % 2)
        constraints = make_random_constraints(seed, context.attributes) if seed % 5 == 0 else None
        conclusion = [None, ["a"], sorted({"a", context.attributes[-1]})][seed % 3]
        max_size = int(rng.integers(4)) if conclusion is None or rng.random() < 0.3 else None
        min_support, min_confidence = int(rng.integers(3)), rng.choice([0, 0.5, 1])
        rules = ff.association_rules(
            context,
            ff.OneSided() if seed % 2 else None,
            min_support=min_support,
            min_confidence=min_confidence,
            conclusion=conclusion,
            max_premise_size=max_size,
            constraints=constraints,
        )
        reference = ReferenceContext(rules.context)
        expected = list_reference_rules(
            reference,
            conclusion or context.attributes,
            min_support,
            min_confidence,
            np.inf if max_size is None else max_size,
        )
        actual = [(*reference.encode_sides(r), r.support, r.premise_support) for r in rules]
        assert sorted(actual) == sorted(expected), seed


def test_generator_search_resumes_after_each_step_and_resize(monkeypatch):
    monkeypatch.setattr(row_stack, "WORK_PER_SLICE", 1)
    monkeypatch.setattr(row_stack, "_INITIAL_NODES", 1)
    incidence = np.random.default_rng(0).random((150, 9)) < 0.8
    supports = {
        columns: int(incidence[:, list(columns)].all(axis=1).sum())
        for size in range(10)
        for columns in combinations(range(9), size)
    }
    expected = {
        (premise, target, supports[tuple(sorted([*premise, target]))])
        for premise, support in supports.items()
        if not premise
        or all(supports[subset] > support for subset in combinations(premise, len(premise) - 1))
        for target in set(range(9)) - set(premise)
    }
    rules = ff.association_rules(incidence, min_confidence=0, max_premise_size=100)
    actual = [(tuple(map(int, r.premise)), int(*r.conclusion), r.support) for r in rules]
    assert sorted(actual) == sorted(expected)


def test_short_premise_spans_several_cover_edges():
    context = parse_context("lpt, lpt, lpt, pt, p, p, p, p, m, m")
    rules = ff.association_rules(context, conclusion="l", min_confidence=0.7, max_premise_size=1)
    assert list(rules.lines()) == ["t → l  (3 of 4 objects, 75%)"]


@pytest.fixture(name="customers")
def make_customers():
    ages = [20, 30, 40, 50] * 3
    table = pd.DataFrame({"age": ages, "plan": ["basic", "basic", "pro", "pro"] * 2 + ["pro"] * 4})
    return ff.scale(table, {"age": {"scale": "ordinal"}})[0]


def count_age_steps(side):
    return sum(name.startswith("age") for name in side)


def test_premise_never_uses_the_column_of_its_conclusion(customers):
    rules = ff.association_rules(customers, min_confidence=0, max_premise_size=3)
    assert {count_age_steps(rule.premise | rule.conclusion) for rule in rules} == {0, 1}
    rules = ff.association_rules(customers, min_confidence=0, conclusion="age")
    assert {count_age_steps(rule.conclusion) for rule in rules} == {1}


def test_non_redundant_premise_omits_what_a_scale_implies(customers):
    rules = ff.association_rules(customers, min_confidence=0)
    assert max(count_age_steps(rule.premise) for rule in rules) == 1
    for rule in rules:
        assert rule == ff.check_rule(customers, rule)


def test_generator_search_raises_above_its_limits():
    context = 1 - np.eye(12)
    with pytest.raises(ff.LimitError, match=r"more than 100 minimal generators.*max_premise_size"):
        ff.association_rules(context, conclusion="0", max_concepts=100)
    with pytest.raises(ff.LimitError, match=r"more than 1,000 rules.*max_premise_size=2"):
        ff.association_rules(context, max_premise_size=3, max_rules=1000)
    assert len(ff.association_rules(context, max_premise_size=2, max_rules=1000)) == 12 + 132 + 660


@pytest.mark.parametrize("size", [-1, 1.5, "2", True])
def test_max_premise_size_rejects_invalid_values(size):
    with pytest.raises(ff.InputError, match="max_premise_size"):
        ff.association_rules(parse_context("a"), max_premise_size=size)
