"""The `max_concepts` limit, and the suggestions in its error."""

import pickle

import numpy as np
import pytest

import fuzzyfca as ff


@pytest.mark.parametrize("find_concepts", [ff.concept_lattice, ff.count_concepts])
def test_monitor_aborts_when_estimate_exceeds_limit(find_concepts):
    with pytest.raises(ff.TooManyConceptsError, match=r"over 1e18(.|\n)*should fit"):
        find_concepts(1 - np.eye(1500))


def test_max_concepts_raises_instead_of_truncating():
    table = 1 - np.eye(12)
    with pytest.raises(ff.TooManyConceptsError, match="4,096 concepts") as caught:
        ff.concept_lattice(table, max_concepts=100)
    for suggestion in ("min_support=10", "fewer grades", "threshold", "fewer attributes"):
        assert suggestion in str(caught.value)
    with pytest.raises(ff.TooManyConceptsError):
        list(ff.iter_concepts(table, max_concepts=100))
    assert len(ff.concept_lattice(table, max_concepts=4096)) == 4096


def test_auto_limit_of_stream_applies_to_write_but_not_to_iteration(monkeypatch, tmp_path):
    monkeypatch.setattr("fuzzyfca.lattice.api.MAX_WRITTEN", 100)
    table, path = 1 - np.eye(8), tmp_path / "concepts.parquet"
    assert len(list(ff.iter_concepts(table))) == 256
    with pytest.raises(ff.TooManyConceptsError, match="max_concepts=100"):
        ff.write(ff.iter_concepts(table), path)
    ff.write(ff.iter_concepts(table, max_concepts=None), path)
    assert len(ff.read_lattice(path)) == 256


def test_limit_error_suggests_streaming_only_below_stream_limit(tmp_path):
    table = 1 - np.eye(1500)
    with pytest.raises(ff.TooManyConceptsError, match="iter_concepts"):
        ff.concept_lattice(table, max_concepts=100)
    with pytest.raises(ff.TooManyConceptsError, match=r"raise max_concepts\.$"):
        ff.write(ff.iter_concepts(table), tmp_path / "concepts.parquet")


def test_limit_error_has_estimate_and_suggestions_after_pickling():
    with pytest.raises(ff.TooManyConceptsError) as caught:
        ff.concept_lattice(1 - np.eye(12), max_concepts=100)
    error = pickle.loads(pickle.dumps(caught.value))
    assert str(error) == str(caught.value)
    assert int(error.estimate) == 4096
    assert error.suggestions[0] == "a higher support: min_support=10 should fit"


def test_suggested_grades_fit_max_concepts():
    table = np.random.default_rng(0).random((40, 6))
    with pytest.raises(ff.TooManyConceptsError, match="grades=4 should fit"):
        ff.concept_lattice(table, ff.OneSided(), max_concepts=800)
    assert ff.count_concepts(table, ff.OneSided(4)) <= 800


@pytest.mark.parametrize(("degree", "expected"), [(1, False), (0.8, True)])
def test_limit_error_suggests_alpha_only_for_graded_data(degree, expected):
    with pytest.raises(ff.TooManyConceptsError) as error:
        ff.concept_lattice(ff.Context(degree * (1 - np.eye(8))), max_concepts=10)
    assert ("alpha" in str(error.value)) == expected
