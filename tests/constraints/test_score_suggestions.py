import runpy
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import fuzzyfca as ff


def score_digits():
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "digits.py")
    context, truth = example["score_digits"]()
    return context.to_frame(), truth


def score_hierarchy():
    rng = np.random.default_rng(1)
    leaves = rng.integers(9, size=1500)
    truth = pd.DataFrame(
        {f"leaf {index}": leaves == index for index in range(9)}
        | {f"group {index}": leaves // 3 == index for index in range(3)}
    )
    return expit(2 * (2 * truth - 1) + rng.normal(size=truth.shape)), truth


def score_similar_siblings():
    """A leaf's model gives its siblings low scores, but higher ones than other leaves."""
    scores, truth = score_hierarchy()
    rng = np.random.default_rng(2)
    for index in range(9):
        logits = 5 * truth[f"leaf {index}"] + 3 * truth[f"group {index // 3}"] - 5.5
        scores[f"leaf {index}"] = expit(logits + rng.normal(0, 0.5, len(truth)))
    return scores, truth


def list_implied_pairs(constraints, names):
    required = {name: set(constraints.trace_requirements(name)) for name in names}
    requirements = {(a, b) for a, b in permutations(names, 2) if b in required[a]}
    exclusions = {
        (a, b)
        for a, b in combinations(names, 2)
        if any(len((required[a] | required[b]) & set(group)) > 1 for group in constraints.exclusive)
    }
    return requirements, exclusions


@pytest.mark.parametrize("make_scores", [score_digits, score_hierarchy, score_similar_siblings])
def test_suggestions_recover_true_constraints_from_scores(make_scores):
    scores, truth = make_scores()
    suggestions = ff.suggest_constraints(scores)
    assert "read as model scores" in suggestions.to_toml()
    expected = (
        {(a, b) for a, b in permutations(truth, 2) if not (truth[a] & ~truth[b]).any()},
        {(a, b) for a, b in combinations(truth, 2) if not (truth[a] & truth[b]).any()},
    )
    actual = list_implied_pairs(suggestions.constraints, list(truth))
    for pairs, true_pairs in zip(actual, expected, strict=True):
        assert pairs <= true_pairs
        assert len(pairs) >= 0.8 * len(true_pairs)
    from_degrees = ff.suggest_constraints(scores, scores=False).constraints
    assert sum(map(len, list_implied_pairs(from_degrees, list(truth)))) < sum(map(len, actual))
    for seed in range(5):
        shuffled = np.random.default_rng(seed).permuted(scores.to_numpy(), axis=0)
        assert not ff.suggest_constraints(shuffled)


def test_evenly_spread_degrees_are_not_read_as_scores():
    degrees = np.sort(np.random.default_rng(0).random((500, 2)), axis=1)
    assert not ff.suggest_constraints(degrees).is_from_scores
