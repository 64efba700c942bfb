import tomllib
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import fuzzyfca as ff
from fuzzyfca.constraints.suggestions import statistics

PLANTED = ff.Constraints(
    requires={"flies": ["winged"], "winged": ["limbed"]},
    exclusive=[["small", "medium", "large"]],
    together=[["mammal", "milk"]],
)


def make_planted_table(graded, n=400):
    rng = np.random.default_rng(0)

    def sample_degrees(fraction):
        return (rng.random(n) < fraction) * (rng.uniform(0.3, 1, n) if graded else 1.0)

    size, limbed, mammal = rng.integers(3, size=n), sample_degrees(0.7), sample_degrees(0.4)
    winged = np.minimum(limbed, sample_degrees(0.6))
    return pd.DataFrame(
        {
            "small": (size == 0) * sample_degrees(1),
            "flies": np.minimum(winged, sample_degrees(0.6)),
            "mammal": mammal,
            "medium": (size == 1) * sample_degrees(1),
            "winged": winged,
            "spotted": sample_degrees(0.5),
            "milk": mammal,
            "limbed": limbed,
            "large": (size == 2) * sample_degrees(1),
            "alive": 1,
            "extinct": 0,
        }
    )


@pytest.mark.parametrize("graded", [False, True])
def test_suggest_finds_exactly_the_planted_constraints(graded):
    assert ff.suggest_constraints(make_planted_table(graded)).constraints == PLANTED


def test_suggest_names_counterexamples():
    table = make_planted_table(False)
    table.loc[400] = table.loc[401] = (table.columns == "flies") * 1
    support = int(table["flies"].sum())
    row = (
        ff.suggest_constraints(table)
        .to_frame()
        .set_index("constraint")
        .loc["flies requires winged"]
    )
    assert (row["support"], row["n_counterexamples"]) == (support, 2)
    assert row["confidence"] == pytest.approx(1 - 2 / support)
    assert row["counterexamples"] == "400, 401"
    chance = stats.hypergeom.sf(support - 3, len(table), table["winged"].sum(), support)
    assert row["chance"] == pytest.approx(chance, rel=0.01, abs=0)
    assert "flies" not in ff.suggest_constraints(table, min_confidence=1).constraints.requires


def test_suggest_finds_requirement_in_low_degrees():
    superset, fraction = np.random.default_rng(0).random((2, 200))
    suggestions = ff.suggest_constraints(pd.DataFrame({"a": superset * fraction, "b": superset}))
    assert suggestions.constraints == ff.Constraints({"a": ["b"]})


@pytest.mark.parametrize(
    ("shape", "density"), [((2000, 300), 0.01), ((3000, 200), 0.04), ((1000, 30), 0.98)]
)
def test_suggest_finds_nothing_in_independent_attributes(shape, density):
    assert len(ff.suggest_constraints(np.random.default_rng(0).random(shape) < density)) == 0


def test_suggest_groups_rare_values_of_category():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(40, size=(600, 2)), columns=["town", "job"])
    context, implied = ff.scale(table, "nominal")
    assert ff.suggest_constraints(context).constraints == implied


def test_suggest_omits_known_constraints():
    constraints = ff.Constraints({"flies": ["winged"]}, PLANTED.exclusive, PLANTED.together)
    suggestions = ff.suggest_constraints(make_planted_table(True), constraints=constraints)
    assert suggestions.constraints == ff.Constraints({"winged": ["limbed"]})


def compute_consequences(statements, attributes):
    spec = {"requires": {}, "exclusive": [], "together": []}
    for kind, names in statements:
        if kind == "requires":
            spec[kind].setdefault(names[0], []).append(names[1])
        else:
            spec[kind].append(names)
    constraints = ff.Constraints(**spec)  # rejects contradictions
    required = {name: set(constraints.trace_requirements(name)) for name in attributes}
    excluded = {
        (a, b)
        for a, b in combinations(attributes, 2)
        for group in constraints.exclusive
        if len((required[a] | required[b]) & set(group)) > 1
    }
    return required, excluded


@pytest.mark.parametrize("seed", range(40))
def test_suggestions_are_confident_consistent_and_irredundant(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    kinds = rng.random((5, 9)) < 0.4
    degrees = kinds[rng.integers(5, size=60)] ^ (rng.random((60, 9)) < 0.03)
    context = ff.Context(degrees * (rng.uniform(0.6, 1, (60, 9)) if seed % 2 else 1))
    options = {"min_confidence": "75%", "max_chance": 0.2}
    suggestions = ff.suggest_constraints(context, **options)
    statements = [item.statement for item in suggestions]
    assert statements
    assert all(item.confidence >= 0.75 - 1e-6 for item in suggestions)
    all_consequences = compute_consequences(statements, context.attributes)
    for subset in combinations(statements, len(statements) - 1):
        assert compute_consequences(subset, context.attributes) != all_consequences

    monkeypatch.setattr(statistics, "_MAX_DENSE_ATTRIBUTES", 0)
    as_sparse = ff.Context(sparse.csr_array(context.to_frame().to_numpy()))
    pd.testing.assert_frame_equal(
        ff.suggest_constraints(as_sparse, **options).to_frame(), suggestions.to_frame()
    )


def test_to_toml_round_trips_special_characters():
    table = make_planted_table(False)
    table.loc['evil"\n[requires]'] = (table.columns == "flies") * 1
    table.columns = [f'{name} "süß"\n#.\\' for name in table.columns]
    suggestions = ff.suggest_constraints(table)
    assert len(suggestions) == len(PLANTED)
    assert ff.Constraints.from_dict(tomllib.loads(suggestions.to_toml())) == suggestions.constraints
    assert "broken by 'evil" in suggestions.to_toml()


def test_suggest_reports_omitted_count():
    suggestions = ff.suggest_constraints(make_planted_table(False), max_suggestions=1)
    assert (len(suggestions), suggestions.n_omitted) == (1, 3)
    assert "3 weaker ones" in str(suggestions)
    assert "3 weaker ones" in suggestions.to_toml()


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (1, 1), (4, 2)])
def test_suggest_accepts_empty_tables(shape):
    suggestions = ff.suggest_constraints(np.zeros(shape))
    assert suggestions.constraints == ff.Constraints.from_dict(tomllib.loads(suggestions.to_toml()))
    assert suggestions.to_frame().empty


def test_suggest_rejects_invalid_options_and_sizes():
    with pytest.raises(ff.InputError, match="min_confidence"):
        ff.suggest_constraints(np.eye(2), min_confidence=95)
    with pytest.raises(ff.InputError, match="must be a Constraints"):
        ff.suggest_constraints(np.eye(2), constraints=3)
    with pytest.raises(ff.InputError, match=r"a Suggestions\. Pass its attribute `constraints`"):
        ff.repair(np.eye(2), ff.suggest_constraints(np.eye(2)))
    with pytest.raises(ff.LimitError, match="50,000"):
        ff.suggest_constraints(sparse.csr_array((1, 50_001)))


@pytest.mark.parametrize("table", [make_planted_table(False), np.zeros((0, 0))])
def test_to_frame_has_documented_columns(table):
    assert list(ff.suggest_constraints(table).to_frame()) == [
        *("kind", "constraint", "support", "confidence", "chance"),
        *("n_counterexamples", "counterexamples"),
    ]
