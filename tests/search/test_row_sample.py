"""Refusal of a tall table's lattice, and the suggested support, from a sample of the rows."""

import math
import re

import numpy as np
import pytest

import fuzzyfca as ff
from fuzzyfca.search import monitor, row_sample
from fuzzyfca.search.problem import build_search_problem

N_ROWS = 140_000


def make_table(n_columns, density=0.5):
    return np.random.default_rng(0).random((N_ROWS, n_columns)) < density


def get_suggested_support(error):
    return int(re.search(r"min_support=([\d,_]+)", error.suggestions[0])[1].replace(",", ""))


@pytest.fixture(autouse=True)
def disable_sample_delay(monkeypatch):
    monkeypatch.setattr(monitor, "_SAMPLE_DELAY_SECONDS", 0)


@pytest.mark.parametrize("method", [ff.Threshold(), ff.OneSided(), ff.Closure("lukasiewicz")])
@pytest.mark.parametrize("min_support", [0, 3, 40])
def test_sampled_intents_are_intents_of_table(method, min_support):
    table = np.random.default_rng(0).integers(3, size=(400, 4)) / 2
    problem = build_search_problem(table, method, min_support=min_support)
    sample = row_sample.sample_sublattice(problem, problem.encoding.n_rows // 4)
    assert sample.context.shape == (100, 4)

    def find_intents(problem):
        support = str(problem.min_support)
        lattice = ff.concept_lattice(problem.context, problem.method, min_support=support)
        return {frozenset(concept.intent.items()) for concept in lattice}

    assert set() < find_intents(sample) <= find_intents(problem)


def test_tall_table_is_refused_with_lower_bound_and_fitting_support():
    table = make_table(22)
    with pytest.raises(ff.TooManyConceptsError, match="has over") as caught:
        ff.count_concepts(table, max_concepts=50_000)
    assert 150_000 < caught.value.estimate.low < 2**22
    assert caught.value.estimate.high == math.inf
    assert 1000 < ff.count_concepts(table, min_support=get_suggested_support(caught.value)) < 50_000


@pytest.mark.parametrize("min_support", [0, 200])
def test_tall_table_at_limit_is_not_refused(min_support):
    table = make_table(14)
    count = ff.count_concepts(table, min_support=min_support, max_concepts=None)
    assert ff.count_concepts(table, min_support=min_support, max_concepts=count) == count


def test_suggested_support_fits_if_sample_lacks_rare_objects():
    # Each of the last columns lacks one object, and doubles the number of concepts.
    table = np.hstack([make_table(8), ~np.eye(N_ROWS, 8, dtype=bool)])
    table[:8, :8] = True
    with pytest.raises(ff.TooManyConceptsError) as caught:
        ff.count_concepts(table, max_concepts=3000)
    assert ff.count_concepts(table, min_support=get_suggested_support(caught.value)) <= 3000
