from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import fuzzyfca as ff
from fuzzyfca.plotting.diagram.constraints import build_constraint_drawing


def draw_result(result, size=(6, 4), **options):
    figure = Figure(figsize=size, dpi=1200 / size[0])
    FigureCanvasAgg(figure)
    ax = figure.subplots()
    assert ff.plot(result, ax, **options) is ax
    figure.canvas.draw()
    return ax


def get_texts(items):
    return [item.get_text() for item in items]


@pytest.fixture(name="table", scope="module")
def make_table():
    rng = np.random.default_rng(0)
    centers = np.repeat([[0, 0, 0], [5, 5, 0]], 20, axis=0)
    frame = pd.DataFrame(centers + rng.normal(size=(40, 3)), columns=["$a_$", "b", "c"])
    return frame.assign(kind=np.repeat(["_low", "$high_$"], 20))


def test_plot_creates_pyplot_figure(fruit):
    ax = ff.plot(ff.concept_lattice(fruit))
    assert isinstance(ax, Axes)
    assert ax.figure is pyplot.gcf()
    assert {"sweet", "sour"} <= set(get_texts(ax.texts))
    pyplot.close(ax.figure)


@pytest.mark.parametrize("size", [(2.5, 2), (12, 9)])
def test_plot_avoids_label_overlap_at_any_size(special_context, special_names, size):
    labels = draw_result(ff.concept_lattice(special_context), size).texts
    assert [get_texts(labels).count(name) for name in special_names] == [2] * len(special_names)
    boxes = [label.get_window_extent() for label in labels]
    assert all(box.width > 0 and box.height > 0 for box in boxes)
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_context_chart_shows_degrees(fruit):
    ax = draw_result(fruit)
    assert get_texts(ax.get_yticklabels()) == list(fruit.objects)
    assert np.array_equal(ax.collections[0].get_array(), fruit.to_frame())


def test_context_chart_reports_truncation():
    ax = draw_result(ff.Context(np.random.default_rng(0).random((1500, 3))))
    assert "the first 1,000 × 3" in ax.get_title("left").replace("\n", " ")


def test_context_chart_accepts_empty_context():
    assert "0 objects" in draw_result(ff.Context(np.ones((0, 2)))).get_title("left")


def test_repair_chart_outlines_changed_cells(fruit, constraints):
    repair = ff.repair(fruit, constraints)
    ax = draw_result(repair)
    midpoints = [
        path.get_extents().get_points().mean(axis=0) for path in ax.collections[1].get_paths()
    ]
    outlined = {(fruit.objects[round(y)], fruit.attributes[round(x)]) for x, y in midpoints}
    assert outlined == {("apple", "sour"), ("cherry", "ripe")}
    assert {".5→0", ".5→1"} <= set(get_texts(ax.texts))


def test_repair_chart_selects_changed_rows():
    rows = np.zeros((500, 2))
    rows[[7, 400], 0] = 1
    ax = draw_result(ff.repair(rows, ff.Constraints(requires={"0": "1"})))
    assert get_texts(ax.get_yticklabels()) == ["7", "400"]


def test_constraint_drawing_points_to_requirements():
    requires = {"a": ["b"], "b": ["a", "c"], "d": ["d"]}
    drawing = build_constraint_drawing(ff.Constraints(requires, [["c", "e", "f"]], [["g", "h"]]))
    names = [node.tooltip for node in drawing.nodes]
    arrows = {(names[a], names[b]) for a, b, kind in drawing.edges if kind == "requires"}
    assert arrows == {("a", "b"), ("b", "a"), ("b", "c")}
    assert {names[b] for _, b, kind in drawing.edges if kind == "exclusive"} == set("cef")
    assert {names[b] for _, b, kind in drawing.edges if kind == "together"} == set("gh")
    assert get_texts(draw_result(ff.Constraints()).texts) == ["0 constraints."]


def test_impact_chart_plots_counts_by_alpha(fruit, constraints):
    impact = ff.constraint_impact(fruit, constraints)
    for line, name in zip(
        draw_result(impact).lines, ["before", "after", "impossible"], strict=True
    ):
        assert line.get_ydata().tolist() == impact.by_alpha[name].tolist()


def test_scale_chart_draws_terms_and_categories(table):
    scaler = ff.Scaler().fit(table)
    ax = draw_result(scaler, table=table, columns="$a_$")
    assert get_texts(ax.get_legend().get_texts()) == ["low", "medium", "high"]
    curves = np.array([line.get_ydata() for line in ax.lines]).T
    assert np.allclose(curves, scaler.scales_["$a_$"].compute_degrees(ax.lines[0].get_xdata()).T)
    bars = draw_result(scaler, table=table, columns="kind").patches
    assert [bar.get_width() for bar in bars] == [20, 20]


def test_scale_chart_omits_a_long_tail_and_counts_it():
    table = pd.DataFrame({"size": [*range(98), 50_000, 90_000]})
    ax = draw_result(ff.Scaler().fit(table), table=table)
    assert 97 <= ax.get_xlim()[1] < 500
    assert ax.get_xlabel() == "size (2 not shown)"


def test_scale_chart_has_one_panel_per_column(table):
    scaler = ff.Scaler().fit(table)
    axes = ff.plot(scaler, table=table)
    assert axes.shape == (4,)
    pyplot.close(axes[0].figure)
    with pytest.raises(ff.InputError, match="4 panels"):
        draw_result(scaler, table=table)
    with pytest.raises(ff.InputError, match="table="):
        draw_result(scaler)


@pytest.mark.parametrize("n_features", [1, 2, 3])
def test_cluster_chart_shows_points_and_centers(table, n_features):
    points = table.iloc[:, :n_features]
    ax = draw_result(ff.FuzzyCMeans(2).fit(points), table=points)
    assert sum(len(collection.get_offsets()) for collection in ax.collections) == 40 + 2


def test_cluster_chart_without_table_shows_memberships(table):
    model = ff.FuzzyCMeans(2).fit(table.iloc[:, :3])
    first = draw_result(model).patches[0].get_data().values
    assert np.allclose(np.sort(first), np.sort(model.memberships_[:, 0]))


def test_pseudo_concept_chart_groups_rows_by_class(table):
    classifier = ff.ConceptClassifier().fit(table.iloc[:, :3], table["kind"])
    ax = draw_result(classifier)
    assert {text.split(" (")[0] for text in get_texts(ax.get_yticklabels())} == {"_low", "$high_$"}
    assert np.allclose(ax.collections[0].get_array(), classifier.pseudo_concepts().iloc[:, 2:])


@pytest.mark.parametrize("rows", [[0], [0, 0, 0]])
def test_cluster_chart_projects_points_without_variance(table, rows):
    ax = draw_result(ff.FuzzyCMeans(2).fit(table.iloc[:, :3]), table=table.iloc[rows, :3])
    assert ax.get_xlabel().startswith("principal axis 1")
    assert sum(len(collection.get_offsets()) for collection in ax.collections) == len(rows) + 2
