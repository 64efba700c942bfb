import importlib.util
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from learning.estimator_checks import get_expected_failures
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

import fuzzyfca as ff
from fuzzyfca.learning.sequences import apply_common_scale, fit_common_scale

needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")


@needs_torch
@parametrize_with_checks(
    [ff.FCLSCLClassifier(max_epochs=1, hidden_size=4)], expected_failed_checks=get_expected_failures
)
def test_classifier_passes_estimator_checks(estimator, check):
    check(estimator)


def make_series(row_count, seed=0, length=20):
    """Noise with a rising or a falling edge at a random offset, and the direction of each edge."""
    rng = np.random.default_rng(seed)
    series, classes = rng.normal(0, 0.3, (row_count, length)), np.arange(row_count) % 2
    for row, label in zip(series, classes, strict=True):
        start = rng.integers(length - 3)
        row[start : start + 4] += (2 * label - 1) * np.array([-1, -2, 2, 1])
    return series, classes


def fit_small_network(series, labels, sample_weight=None, **options):
    model = ff.FCLSCLClassifier(hidden_size=12, learning_rate=0.03, max_epochs=8, **options)
    return model.fit(series, labels, sample_weight)


@pytest.fixture(name="noisy_series", scope="module")
def make_noisy_series():
    """The first 30 labels are wrong."""
    series, classes = make_series(200)
    return series, np.where(np.arange(200) < 30, 1 - classes, classes)


@pytest.fixture(name="series_model", scope="module")
def fit_series_model(noisy_series):
    pytest.importorskip("torch")
    return fit_small_network(*noisy_series)


def test_network_improves_predictions_and_audit_on_ordered_columns(noisy_series, series_model):
    baseline = ff.ConceptClassifier().fit(*noisy_series)
    assert series_model.network_share_ > 0.5
    assert series_model.score(*make_series(300, 1)) > 0.95 > baseline.score(*make_series(300, 1))
    found, found_by_baseline = (
        (model.label_issues()["row"].iloc[:30] < 30).sum() for model in (series_model, baseline)
    )
    assert found >= 28 > found_by_baseline
    assert series_model.wrong_share_ == pytest.approx(0.15, abs=0.03)


def test_prediction_is_independent_of_other_rows(series_model):
    series, _ = make_series(6, 1)
    separate = np.vstack([series_model.predict_proba(row[None]) for row in series])
    assert series_model.predict_proba(series) == pytest.approx(separate, abs=1e-12)


def test_saved_network_predicts_and_explains_identically(series_model, tmp_path):
    series, _ = make_series(2, 1)
    ff.save_model(series_model, tmp_path / "model.safetensors")
    explanation = ff.load_model(tmp_path / "model.safetensors").explain(series)
    assert str(explanation) == str(series_model.explain(series))
    expected = series_model.predict_proba(series).max(axis=1)
    assert explanation.predictions["probability"].tolist() == pytest.approx(expected)


def test_class_weight_multiplies_odds_of_sparse_fit(noisy_series, series_model):
    series, labels = noisy_series
    model = fit_small_network(sparse.csr_array(series), labels, class_weight={0: 1, 1: 5})
    odds, unweighted_odds = (
        np.divide(*each.predict_proba(series[:9]).T[::-1]) for each in (model, series_model)
    )
    assert odds == pytest.approx(5 * unweighted_odds, rel=1e-3)


@needs_torch
def test_network_follows_sample_weight_and_skips_blank_labels():
    series, classes = make_series(310)
    labels = np.where(np.arange(310) < 180, 1 - classes, classes).astype(float)
    labels[300:] = np.nan
    model = fit_small_network(series, labels, np.where(np.arange(310) < 180, 0.01, 1))
    assert model.network_share_ > 0.5
    assert model.score(*make_series(300, 1)) > 0.95
    assert model.label_issues()["suggested"].iloc[-10:].tolist() == classes[300:].tolist()


@needs_torch
@pytest.mark.parametrize(("column_count", "copy_count"), [(300, 1), (10, 3)])
def test_network_gets_no_share_on_random_labels(column_count, copy_count):
    """A label could leak through the weighted intents of a wide table, or through duplicates."""
    table = np.tile(np.random.default_rng(0).normal(size=(30, column_count)), (copy_count, 1))
    labels = np.arange(len(table)) % 2
    model, baseline = fit_small_network(table, labels), ff.ConceptClassifier().fit(table, labels)
    assert model.network_share_ == 0
    assert (model.predict_proba(table) == baseline.predict_proba(table)).all()
    assert model.label_issues().equals(baseline.label_issues())


@needs_torch
def test_fit_stops_early_and_leaves_global_state(birds):
    import torch

    table, _, labels = birds
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    model = ff.FCLSCLClassifier(patience=2).fit(table[:60], labels[:60])
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads
    assert model.n_epochs_ == model.validation_losses_.argmin() + 3 < model.max_epochs
    assert "lstm.weight_hh_l0_reverse" in model.network_


@needs_torch
@pytest.mark.parametrize("mode", ["inference_mode", "no_grad"])
def test_fit_is_reproducible_with_autograd_disabled(noisy_series, series_model, mode):
    import torch

    series, labels = noisy_series
    expected = series_model.predict_proba(series)
    with getattr(torch, mode)():
        assert (fit_small_network(series, labels).predict_proba(series) == expected).all()
        assert not torch.is_grad_enabled()


def test_common_scale_restores_shape_and_excludes_other_units():
    series = make_series(50)[0] * np.linspace(1, 3, 20) + np.arange(20)
    table = pd.DataFrame(series).add_prefix("t")
    table = table.assign(income=np.arange(50) * 1e3, site=["a", "b"] * 25, version=1.0)
    scaler = ff.Scaler(numbers="minmax")
    intents = np.asarray(scaler.fit_transform(table))
    inputs = apply_common_scale(intents[..., None], fit_common_scale(intents, scaler))[..., 0]
    assert inputs[:, :20] == pytest.approx((series - series.mean()) / series.std(), abs=1e-4)
    assert inputs[:, 20:] == pytest.approx(4 * (intents - intents.mean(axis=0))[:, 20:], abs=1e-4)


@needs_torch
@pytest.mark.parametrize(
    "option", [{"device": "abacus"}, {"device": "cuda:99"}, {"learning_rate": 0}, {"patience": 0}]
)
def test_fit_rejects_invalid_options(option):
    with pytest.raises(ff.InputError, match=next(iter(option))):
        ff.FCLSCLClassifier(**option).fit([[0], [1]], [0, 1])


def test_only_bilstm_requires_pytorch():
    script = """
import sys
class NoTorch:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, NoTorch())
import fuzzyfca as ff
ff.save_model, ff.ConceptClassifier().fit([[0], [1]], [0, 1]).explain([[0]])
try:
    ff.FCLSCLClassifier().fit([[0], [1]], [0, 1])
except ff.MissingExtraError as error:
    print(error)
"""
    process = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert 'pip install ".[neural]"' in process.stdout
