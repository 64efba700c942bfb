import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import fuzzyfca as ff


@pytest.fixture(name="table")
def make_table():
    return pd.DataFrame(
        {
            "grams": [40, 70, None, 50],
            "colour": ["red", "green", "red", None],
            "size": pd.Categorical(["S", "L", "S", "L"], ["S", "L"], ordered=True),
            "ripe": [True, False, True, True],
            "picked": pd.date_range("2024-05-01", periods=4),
        }
    )


class DegreeTransformer(ff.Scaler):
    """scikit-learn's checks set `with_mean` on any class that is named Scaler."""


@pytest.mark.parametrize("numbers", ["terms", "minmax"])
def test_scaler_passes_sklearn_checks(numbers):
    check_estimator(DegreeTransformer(numbers=numbers), on_skip=None)


def test_scaler_agrees_with_scale(table):
    context, implied = ff.scale(table, missing="absent")
    scaler = ff.Scaler().set_output(transform="pandas")
    assert ff.Context(scaler.fit_transform(table)) == context
    assert ff.Context(scaler.transform(table)) == context
    assert scaler.constraints_ == implied


def test_transform_matches_columns_by_name(table):
    scaler = ff.Scaler().fit(table)
    shuffled = table.iloc[:, ::-1].assign(extra=1)
    assert np.array_equal(scaler.transform(shuffled), scaler.transform(table))
    with pytest.raises(ff.InputError, match="lacks 2 columns seen in fit: 'grams', 'ripe'"):
        scaler.transform(table.drop(columns=["ripe", "grams"]))


def test_transform_uses_fitted_scales():
    scaler = ff.Scaler(numbers="minmax").fit(pd.DataFrame({"g": [0, 10], "c": ["red", "tan"]}))
    new = pd.DataFrame({"g": [-5, 5, 99], "c": ["RED", "blue", None]})
    assert scaler.transform(new).tolist() == [[0, 1, 0], [0.5, 0, 0], [1, 0, 0]]
    with pytest.raises(ff.InputError, match="Row 1, column 'g' holds 'heavy'"):
        scaler.transform(new.assign(g="heavy"))


def test_nominal_matches_integer_float_and_text():
    scaler = ff.Scaler("nominal").fit(pd.DataFrame({"x": [1, 2]}))
    for cells in [2.0, np.nan], ["2", ""], pd.array([2, None], "Int64"):
        assert scaler.transform(pd.DataFrame({"x": cells})).tolist() == [[0, 1], [0, 0]]


@pytest.mark.parametrize("n_rows", [8, 30, 1000])
@pytest.mark.parametrize("outlier", [1e9, -1e9])
def test_robust_range_excludes_extreme_outlier(n_rows, outlier):
    values = np.append(np.linspace(1, 2, n_rows), outlier)[:, None]
    degrees = ff.Scaler(numbers="minmax").fit_transform(values).ravel()
    assert np.ptp(degrees[:-1]) > 0.9
    assert degrees[-1] == (outlier > 0)
    assert degrees[-1] not in degrees[:-1]


def test_robust_range_is_full_without_outliers():
    table = pd.DataFrame({"even": np.arange(100.0), "rare": [0] * 98 + [3, 6], "same": 5})
    scaler = ff.Scaler(numbers="minmax").fit(table)
    assert [(s.low, s.high) for s in scaler.scales_.values()] == [(0, 99), (0, 6), (5, 5)]
    assert not scaler.transform(table.assign(same=9))[:, 2].any()


def test_missing_median_imputes_degree():
    degrees = ff.Scaler(numbers="minmax", missing="median").fit_transform([[0], [2], [8], [np.nan]])
    assert degrees.ravel().tolist() == [0, 0.25, 1, 0.25]


def test_scaler_ignores_identifier_columns():
    table = pd.DataFrame({"id": range(30), "x": np.arange(30) % 7})
    scaler = ff.Scaler(numbers="minmax").fit(table)
    assert list(scaler.scales_) == ["x"]
    assert scaler.transform(table[["x"]]).shape == (30, 1)


def test_scaler_accepts_mixed_lists():
    scaler = ff.Scaler({0: "minmax"}).fit([[1.5, "a"], [2.5, "b"]])
    assert scaler.get_feature_names_out().tolist() == ["x0", "x1: a", "x1: b"]
    assert scaler.get_feature_names_out(["g", "c"]).tolist() == ["g", "c: a", "c: b"]
    assert scaler.transform([[2, "b"]]).tolist() == [[0.5, 0, 1]]


@pytest.mark.parametrize("grams", ["auto", "bins", "interordinal", "minmax", "nominal"])
def test_to_dict_round_trips_through_json(table, grams):
    scaler = ff.Scaler({"grams": grams}).fit(table)
    restored = ff.Scaler.from_dict(json.loads(json.dumps(scaler.to_dict(), allow_nan=False)))
    assert restored.scales_ == scaler.scales_
    assert np.array_equal(restored.transform(table), scaler.transform(table))


def test_from_dict_rejects_invalid_state():
    with pytest.raises(ff.InputError, match="not the state of a Scaler"):
        ff.Scaler.from_dict({"numbers": "terms"})


def test_scaler_supports_grid_search():
    values = pd.DataFrame({"x": np.random.default_rng(0).uniform(-1, 1, 120)})
    pipeline = make_pipeline(ff.Scaler(), LogisticRegression())
    search = GridSearchCV(pipeline, {"scaler__numbers": ["minmax", "terms"]}, cv=2)
    assert search.fit(values, values["x"].abs() < 0.25).best_params_ == {"scaler__numbers": "terms"}


def test_set_params_rejects_with_mean():
    with pytest.raises(ValueError, match="Invalid parameter 'with_mean'"):
        ff.Scaler().set_params(with_mean=False)


def test_transform_warns_when_matching_by_position():
    frame = pd.DataFrame({"a": [1.0, 2.0], "b": [4.0, 3.0]})
    with pytest.warns(UserWarning, match="X does not have valid feature names, but Scaler"):
        ff.Scaler().fit(frame).transform(frame.to_numpy())
    with pytest.warns(UserWarning, match="X has feature names, but Scaler was fitted without"):
        ff.Scaler().fit(frame.to_numpy()).transform(frame)
