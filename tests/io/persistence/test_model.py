import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from sklearn.datasets import load_iris

import fuzzyfca as ff

V1_DIRECTORY = Path(__file__).parents[2] / "fixtures" / "models-v1"
V2_DIRECTORY = V1_DIRECTORY.with_name("models-v2")
IRIS, SPECIES = load_iris(return_X_y=True)


def save_and_load(model, directory, **options):
    ff.save_model(model, directory / "model.safetensors", **options)
    return ff.load_model(directory / "model.safetensors")


@pytest.fixture(name="model_path", scope="module")
def save_fitted_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "iris.safetensors"
    ff.save_model(ff.ConceptClassifier().fit(IRIS, SPECIES), path)
    return path


@pytest.mark.parametrize(
    "name", ["ConceptClassifier", "ConceptRuleClassifier", "FCLSCLClassifier", "FuzzyCMeans"]
)
def test_model_round_trips(name, tmp_path):
    if name == "FCLSCLClassifier":
        pytest.importorskip("torch")
    model = getattr(ff, name)(random_state=np.int64(3)).fit(IRIS, SPECIES)
    loaded = save_and_load(model, tmp_path)
    assert type(loaded) is type(model)
    assert loaded.get_params() == model.get_params()
    assert vars(loaded).keys() == vars(model).keys()
    assert loaded.predict_proba(IRIS) == pytest.approx(model.predict_proba(IRIS), abs=1e-9)


@pytest.mark.parametrize("labels", [["süß", "007"], [True, False], [2.0, 7.0], [-1, 2**40]])
def test_loaded_mixed_table_model_explains_and_refits_identically(labels, tmp_path):
    table = pd.DataFrame(
        {
            "size": np.r_[np.nan, np.arange(23.0)],
            "zone": pd.Categorical([1, 2, 3] * 8),
            "rank": pd.Categorical(["low", "high"] * 12, ["low", "high"], ordered=True),
            "rooms": [1, 2, "3 or more", None] * 6,
            "day": pd.date_range("2024-01-01", periods=24, tz="Europe/Rome"),
            "note": [f"a secret {number}" for number in range(24)],
        },
        [f"row {number}" for number in range(24)],
    )
    labels = np.repeat(labels, 12)
    model = ff.ConceptClassifier(scales={"size": {"scale": "bins", "count": 4}}).fit(table, labels)
    loaded = save_and_load(model, tmp_path, keep_names=True)
    assert b"secret" not in (tmp_path / "model.safetensors").read_bytes()
    assert loaded.classes_.dtype == model.classes_.dtype
    assert str(loaded.explain(table)) == str(model.explain(table))
    assert loaded.label_issues().equals(model.label_issues())
    refitted, expected = (each.partial_fit(table[:5], labels[:5]) for each in (loaded, model))
    assert refitted.predict_proba(table) == pytest.approx(expected.predict_proba(table))


@pytest.mark.parametrize("name", ["concept", "fclscl", "cmeans"])
def test_load_reads_format_version_1(name):
    """Never regenerate these fixtures: they represent the files that users hold."""
    model = ff.load_model(V1_DIRECTORY / f"{name}.safetensors")
    if name == "fclscl":
        pytest.importorskip("torch")
    rows = pd.read_csv(V1_DIRECTORY / "rows.csv")[list(model.feature_names_in_)]
    expected = json.loads((V1_DIRECTORY / "expected.json").read_text())[name]
    assert model.predict(rows).tolist() == expected["predicted"]
    assert model.predict_proba(rows) == pytest.approx(np.array(expected["chances"]), abs=1e-6)
    if name != "cmeans":
        assert len(model.explain(rows)) == len(rows)


def test_load_reads_column_formats_of_format_version_2():
    """The model was trained on decimal commas and day-first dates. Never regenerate it."""
    model = ff.load_model(V2_DIRECTORY / "concept.safetensors")
    rows = ff.read_table(V2_DIRECTORY / "rows.csv", model=model)
    expected = json.loads((V2_DIRECTORY / "expected.json").read_text())
    assert model.predict(rows).tolist() == expected["predicted"] == ["light", "heavy"]
    assert model.predict_proba(rows) == pytest.approx(np.array(expected["proba"]), abs=1e-6)
    assert model.intents(rows).iloc[0].tolist() == pytest.approx([0.2 / 24, 1 / 24], abs=1e-4)


@pytest.mark.parametrize("name", ["rules", "mined"])
def test_load_reads_mined_concepts_of_format_version_2(name):
    """The models have every kind of condition. Never regenerate them."""
    model = ff.load_model(V2_DIRECTORY / f"{name}.safetensors")
    rows = ff.read_table(V2_DIRECTORY / "mined_rows.csv", model=model)
    expected = json.loads((V2_DIRECTORY / "mined_expected.json").read_text())[name]
    assert model.predict_proba(rows)[:, 1] == pytest.approx(expected, abs=1e-6)
    assert len(model.explain(rows).rules)


def test_load_reads_networks_of_format_version_2():
    """The model was trained on a peak or a dip at a random offset. Never regenerate it."""
    pytest.importorskip("torch")
    model = ff.load_model(V2_DIRECTORY / "fclscl.safetensors")
    expected = json.loads((V2_DIRECTORY / "fclscl.json").read_text())
    assert model.network_share_ > 0.5
    assert model.predict(expected["rows"]).tolist() == ["peak", "dip"]
    assert model.predict_proba(expected["rows"]) == pytest.approx(
        np.array(expected["proba"]), abs=1e-6
    )


def test_save_writes_format_version_2(model_path):
    assert read_header(model_path)["format_version"] == 2


OPTIONAL_KEYS = {  # of version 2
    *("class_weight", "class_offsets", "is_labelled", "sample_weights", "wrong_shares"),
    *("mine_concepts", "mined_share", "additive_model", "network_share"),
}


def read_header(path):
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["fuzzyfca"])


def collect_keys(path):
    """Every array key and JSON key of a model file, except those of the scaler."""
    header = read_header(path)
    state = header["state"]
    return {
        "model": header["model"],
        "header": set(header),
        "options": set(header["options"]),
        "state": set(state),
        "votes": [set(vote) for vote in state.get("votes", [])],
        "arrays": set(load_file(path)),
    }


@pytest.mark.parametrize("name", ["concept", "fclscl", "cmeans"])
def test_written_keys_match_stored_files(name, tmp_path):
    stored_path, written_path = V1_DIRECTORY / f"{name}.safetensors", tmp_path / "written"
    ff.save_model(ff.load_model(stored_path), written_path, keep_names=True)
    written_keys = collect_keys(written_path)
    written_keys["options"] -= OPTIONAL_KEYS
    written_keys["state"] -= OPTIONAL_KEYS
    written_keys["arrays"] -= OPTIONAL_KEYS
    assert written_keys == collect_keys(stored_path)
    stored_options = read_header(stored_path)["options"]
    assert read_header(written_path)["options"].items() >= stored_options.items()
    written_arrays = load_file(written_path)
    for key, expected in load_file(stored_path).items():
        if key != "table":  # Arrow's encoding may vary between releases
            np.testing.assert_array_equal(written_arrays[key], expected, err_msg=key)


def test_save_writes_network_keys_and_every_option(tmp_path):
    pytest.importorskip("torch")
    model = ff.FCLSCLClassifier(
        hidden_size=3,
        learning_rate=0.01,
        max_epochs=2,
        patience=5,
        scales={"x0": "bins"},
        concepts_per_class=4,
        fuzzifier=1.5,
        correct_labels=False,
        weighted_intents=False,
        random_state=7,
        n_jobs=1,
        progress=False,
    ).fit(IRIS, SPECIES)
    assert save_and_load(model, tmp_path).get_params() == model.get_params()
    written, expected = (
        {key for key in load_file(path) if key.startswith("network.")}
        for path in (tmp_path / "model.safetensors", V2_DIRECTORY / "fclscl.safetensors")
    )
    assert written == expected


@pytest.mark.parametrize("name", ["ConceptClassifier", "FCLSCLClassifier", "FuzzyCMeans"])
def test_object_names_are_not_stored_by_default(name, tmp_path):
    if name == "FCLSCLClassifier":
        pytest.importorskip("torch")
    numbered, labels = pd.DataFrame(IRIS[::5], columns=[*"abcd"]), SPECIES[::5]
    named = numbered.set_axis([f"user{index}@example.org" for index in range(30)])
    loaded = save_and_load(getattr(ff, name)().fit(named, labels), tmp_path)
    assert b"example.org" not in (tmp_path / "model.safetensors").read_bytes()
    expected = getattr(ff, name)().fit(numbered, labels)
    assert loaded.predict_proba(named) == pytest.approx(expected.predict_proba(named))
    if name != "FuzzyCMeans":
        assert str(loaded.explain(named[:3])) == str(expected.explain(named[:3]))
        assert loaded.label_issues().equals(expected.label_issues())
        assert loaded.partial_fit(numbered[:2], labels[:2]).extents().index.tolist() == [*range(32)]


@pytest.mark.parametrize(
    ("index", "first_number"),
    [
        (pd.RangeIndex(1, 31), 1),
        (pd.RangeIndex(9000, 9030), 0),
        (pd.date_range("2024-01-01", periods=30), 0),
        (pd.MultiIndex.from_product([["north", "south"], range(15)]), 0),
    ],
)
def test_save_replaces_index_by_row_numbers(index, first_number, tmp_path):
    model = ff.ConceptClassifier().fit(pd.DataFrame(IRIS[::5], index), SPECIES[::5])
    loaded = save_and_load(model, tmp_path)
    assert loaded.table_.index.tolist() == [*range(first_number, first_number + 30)]
    assert model.table_.index.equals(index)


@pytest.mark.parametrize("row_count", [6, 30])
@pytest.mark.parametrize("header", ["email", "E-mail", "full name"])
def test_identifier_columns_are_not_stored(header, row_count, tmp_path):
    emails = [f"user{index}@example.org" for index in range(row_count)]
    emails[-1] = f"{emails[0]};{emails[1]}"  # triggers the note about the scale "tags"
    table = pd.DataFrame({"size": np.arange(row_count) / 2, header: emails})
    labels = table["size"] > 1
    loaded = save_and_load(ff.ConceptClassifier().fit(table, labels), tmp_path)
    assert b"example.org" not in (tmp_path / "model.safetensors").read_bytes()
    assert f"{header!r} was left out" in loaded.scaler_.notes_[0]
    assert header in ff.ConceptClassifier(scales={header: "nominal"}).fit(table, labels).table_


def test_unused_categories_are_not_stored(tmp_path):
    table = pd.DataFrame({"team": pd.Categorical(["red", "blue"] * 5 + ["secret"])})[:10]
    save_and_load(ff.ConceptClassifier().fit(table, [0, 1] * 5), tmp_path)
    assert b"secret" not in (tmp_path / "model.safetensors").read_bytes()


@pytest.mark.parametrize("dtype", [bool, np.uint8, float])
def test_sparse_dummies_are_saved(dtype, tmp_path):
    labels = ["a", "b", "c"] * 8
    table = pd.get_dummies(labels, sparse=True, dtype=dtype)
    model = ff.ConceptClassifier().fit(table, labels)
    loaded = save_and_load(model, tmp_path)
    assert loaded.table_.equals(table.sparse.to_dense())
    assert str(loaded.explain(table)) == str(model.explain(table))
    assert loaded.partial_fit(table, labels).predict(table).tolist() == labels


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda data: data[:-1], "truncated"),
        (lambda data: data[:100], "truncated"),
        (lambda data: data[:-99] + bytes([data[-99] ^ 1]) + data[-98:], "checksum"),
        (lambda data: data.replace(b'"rate', b'"rata'), "checksum"),
        (lambda data: b"", "not a fuzzyfca model"),
        (lambda data: pickle.dumps({"a": 1}), "not a fuzzyfca model"),
    ],
)
def test_load_rejects_corrupted_file(model_path, corrupt, message, tmp_path):
    (tmp_path / "bad").write_bytes(corrupt(model_path.read_bytes()))
    with pytest.raises(ff.InputError, match=f"bad: .*{message}"):
        ff.load_model(tmp_path / "bad")


def test_load_rejects_foreign_and_newer_files(model_path, tmp_path):
    newer = read_header(model_path) | {"format_version": 3}
    for metadata, message in [
        (None, "not a fuzzyfca model"),
        ({"fuzzyfca": "[]"}, "damaged"),
        ({"fuzzyfca": json.dumps(newer)}, r"format version 3.*Upgrade"),
    ]:
        save_file(load_file(model_path), tmp_path / "other", metadata)
        with pytest.raises(ff.InputError, match=message):
            ff.load_model(tmp_path / "other")
    for path in tmp_path / "absent", tmp_path:
        with pytest.raises(ff.FileError, match="Cannot read"):
            ff.load_model(path)


@pytest.mark.parametrize(
    ("model", "message"),
    [(ff.ConceptClassifier(), "not fitted"), ({}, "cannot save a dict"), ("path", "Swap")],
)
def test_save_rejects_invalid_model(model, message, tmp_path):
    with pytest.raises(ff.InputError, match=message):
        ff.save_model(model, tmp_path / "model")
    assert not list(tmp_path.iterdir())
