import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import check_estimator

import fuzzyfca as ff
from fuzzyfca._kernels.powers import compute_powers
from fuzzyfca.clustering import cmeans, steps
from fuzzyfca.clustering.steps import memberships
from fuzzyfca.clustering.validity import compute_partition_coefficient, compute_partition_entropy

IRIS = load_iris().data
STARS = np.vstack([np.eye(10) * length for length in (9, 10, 11)])


def run_reference_iteration(points, weights, centres, fuzzifier):
    distances = np.linalg.norm(points[:, None] - centres, axis=2)
    ratios = distances[:, :, None] / distances[:, None, :]
    degrees = 1 / (ratios ** (2 / (fuzzifier - 1))).sum(axis=2)
    effective_weights = weights[:, None] * degrees**fuzzifier
    return (
        degrees,
        effective_weights.T @ points / effective_weights.sum(axis=0)[:, None],
        (effective_weights * distances**2).sum(),
    )


@pytest.mark.parametrize("fuzzifier", [1.1, 1.5, 2, 3.7])
@pytest.mark.parametrize(
    ("n", "n_features", "k"), [(1, 1, 1), (255, 3, 2), (257, 4, 5), (700, 9, 4)]
)
def test_update_centres_matches_definition(n, n_features, k, fuzzifier):
    rng = np.random.default_rng(n)
    points, weights, centres = (
        rng.random((n, n_features)),
        rng.random(n),
        rng.random((k, n_features)),
    )
    degrees, moved, objective = run_reference_iteration(points, weights, centres, fuzzifier)
    step = steps.update_centres(points, weights, centres, fuzzifier)
    assert memberships(points, centres, fuzzifier=fuzzifier) == pytest.approx(degrees, 1e-9)
    assert step.centres == pytest.approx(moved, 1e-9)
    assert step.costs.sum() == pytest.approx(objective, 1e-9)


@pytest.mark.parametrize(
    ("point", "centres", "fuzzifier", "expected"),
    [
        (2, [0, 10], 2, [16 / 17, 1 / 17]),
        (100, [0, 400], 1.001, [1, 0]),
        (4, [0, 4], 2, [0, 1]),
        (4, [4, 0, 4], 1.3, [0.5, 0, 0.5]),
    ],
)
def test_memberships_match_known_values(point, centres, fuzzifier, expected):
    actual = memberships([[point]], np.array(centres)[:, None], fuzzifier=fuzzifier)
    assert actual[0] == pytest.approx(expected, abs=1e-15)


@pytest.mark.parametrize("exponent", [0.001, 0.3, 1 / 0.7, 2.5, 40.3])
def test_compute_powers_matches_numpy(exponent):
    bases = np.concatenate([[0, 1, 1e-300], np.geomspace(1e-20, 1000, 997)])
    results = np.empty_like(bases)
    compute_powers(bases, exponent, results, len(bases))
    assert results[:2].tolist() == [0, 1]
    np.testing.assert_allclose(results, bases**exponent, rtol=1e-12, atol=1e-300)


def test_fit_reaches_known_objective_on_iris():
    model = ff.FuzzyCMeans(3).fit(IRIS)
    assert model.objective_ == pytest.approx(60.506, abs=5e-4)
    assert model.converged_
    assert model.score(IRIS) == pytest.approx(-model.objective_)
    assert np.array_equal(model.predict(IRIS), model.labels_)
    separation = np.square(model.cluster_centers_[1] - model.cluster_centers_[2]).sum()
    assert model.xie_beni_ == pytest.approx(model.objective_ / 150 / separation)


def test_objective_never_increases():
    objectives = [ff.FuzzyCMeans(4, max_iter=n, tol=0).fit(IRIS).objective_ for n in range(1, 12)]
    assert objectives == sorted(objectives, reverse=True)


@pytest.mark.parametrize("fuzzifier", [1.0001, 500])
def test_extreme_fuzzifiers_give_no_nan(fuzzifier):
    model = ff.FuzzyCMeans(3, fuzzifier=fuzzifier).fit(IRIS)
    assert model.memberships_.sum(axis=1) == pytest.approx(np.ones(150))
    assert np.isfinite([model.objective_, model.partition_entropy_]).all()


def test_points_on_centres_are_crisp_and_predict_changes_no_state():
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    model = ff.FuzzyCMeans(2, random_state=None).fit([[0], [0], [4], [4]])
    assert model.memberships_.tolist() == [[1, 0], [1, 0], [0, 1], [0, 1]]
    for _ in range(2):
        assert model.predict_proba([[1]])[0] == pytest.approx([0.9, 0.1])
    assert model.cluster_centers_.tolist() == [[0], [4]]
    assert np.array_equal(np.random.get_state()[1], state)  # noqa: NPY002


@pytest.mark.parametrize("seed", range(5))
def test_initialization_separates_centres(seed):
    with warnings.catch_warnings(action="error"):
        model = ff.FuzzyCMeans(10, random_state=seed).fit(STARS)
    assert model.objective_ == pytest.approx(19.13, abs=0.005)


@pytest.mark.parametrize(
    ("points", "options", "cause"),
    [
        (np.random.default_rng(0).normal(size=(300, 30)), {}, "1 distinct of 3: in 30 dimensions"),
        ([[0], [0], [4], [4]], {}, "fewer distinct points"),
        ([[0], [1], [4], [5]], {"init": [[0], [0], [4]]}, "same centre twice"),
    ],
)
def test_merged_centres_warn_with_the_cause(points, options, cause):
    with pytest.warns(ConvergenceWarning, match=cause):
        ff.FuzzyCMeans(3, **options).fit(points)


def test_outlier_causes_no_merge_warning():
    with warnings.catch_warnings(action="error"):
        model = ff.FuzzyCMeans(4).fit(np.vstack([IRIS, [1e7] * 4]))
    assert model.objective_ == pytest.approx(60.506, abs=1e-3)


@pytest.mark.parametrize(("factor", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_memberships_are_invariant_to_scale_and_offset(factor, offset):
    expected = ff.FuzzyCMeans(3).fit(IRIS).memberships_
    moved = ff.FuzzyCMeans(3).fit(IRIS * factor + offset)
    assert moved.memberships_ == pytest.approx(expected, abs=1e-3)


def test_sample_weight_equals_repeated_points():
    weights = np.arange(150) % 3
    model = ff.FuzzyCMeans(3, init=IRIS[[1, 61, 121]])
    repeated = vars(model.fit(np.repeat(IRIS, weights, axis=0))).copy()
    model.fit(IRIS, sample_weight=weights)
    for name in "cluster_centers_", "objective_", "partition_entropy_", "xie_beni_":
        assert getattr(model, name) == pytest.approx(repeated[name])


def test_result_is_independent_of_n_jobs_and_memory_layout(monkeypatch):
    monkeypatch.setattr(steps, "_MAX_SLICE_OPERATIONS", 1)
    points = np.random.default_rng(0).random((3000, 2), np.float32)
    serial = ff.FuzzyCMeans(4, n_jobs=1).fit(points.astype(float))
    parallel = ff.FuzzyCMeans(4, n_jobs=3).fit(np.asfortranarray(points))
    assert np.array_equal(serial.memberships_, parallel.memberships_)
    assert serial.objective_ == parallel.objective_


def test_sampled_initialization_finds_rare_points(monkeypatch):
    monkeypatch.setattr(cmeans, "_MAX_INIT_POINTS", 20)
    model = ff.FuzzyCMeans(7).fit(np.append(np.zeros(500), range(1, 7))[:, None])
    assert model.cluster_centers_.ravel().tolist() == list(range(7))


def test_n_init_keeps_lowest_objective():
    """A shared generator gives single fits the same starts that `n_init` draws in sequence."""
    rng = np.random.RandomState(0)
    objectives = [ff.FuzzyCMeans(10, random_state=rng).fit(IRIS).objective_ for _ in range(8)]
    assert min(objectives) < 0.99 * objectives[0]
    assert ff.FuzzyCMeans(10, n_init=8).fit(IRIS).objective_ == min(objectives)


def test_validity_indices_match_known_values():
    degrees = [[1, 0], [0.5, 0.5], [0.25, 0.75]]
    assert compute_partition_coefficient(degrees) == pytest.approx(17 / 24)
    assert compute_partition_entropy(degrees) == pytest.approx(0.41849, abs=1e-5)


@pytest.mark.parametrize(
    ("options", "points", "message"),
    [
        ({"n_clusters": 5}, [[0], [0], [4], [4]], "n_clusters=5 exceeds the 4 samples"),
        ({"n_clusters": 0}, IRIS, "n_clusters must be"),
        ({"fuzzifier": 1}, IRIS, "above 1"),
        ({"tol": -1}, IRIS, "tol must be"),
        ({"init": "random"}, IRIS, "init must be"),
        ({}, pd.DataFrame({"g": [1, 2, None]}, list("abc")), "Row 'c', column 'g' is empty"),
        ({}, [[1], [2], [np.inf]], "holds inf"),
        ({}, pd.DataFrame({"g": ["a", "b", "c"]}), "table of numbers"),
    ],
)
def test_fit_rejects_invalid_input(options, points, message):
    with pytest.raises(ff.InputError, match=message):
        ff.FuzzyCMeans(**options).fit(points)


@pytest.mark.filterwarnings("ignore:Centres merged")
def test_estimator_passes_estimator_checks():
    expected_failures = {
        "check_sample_weight_equivalence_on_dense_data": "the seeding is stochastic"
    }
    check_estimator(ff.FuzzyCMeans(), expected_failed_checks=expected_failures, on_skip=None)
