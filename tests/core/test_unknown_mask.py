"""Unknown cells in a context, and how tables produce them."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fuzzyfca as ff

ROWS = [[1, np.nan, 0], [0.5, 0, np.nan]]


def get_unknown_cells(context):
    """Return the (object, attribute) pairs of the unknown cells."""
    if context.unknown_mask is None:
        return set()
    cells = zip(*context.unknown_mask.nonzero(), strict=True)
    return {(context.objects[row], context.attributes[column]) for row, column in cells}


@pytest.fixture(name="context", params=[np.array, sparse.csr_array])
def build_context(request):
    return ff.Context(request.param(np.array(ROWS)), "gh", "abc", missing="unknown")


def test_unknown_cells_are_masked_and_have_degree_zero(context):
    assert get_unknown_cells(context) == {("g", "b"), ("h", "c")}
    assert context.n_unknown == 2
    assert sparse.issparse(context.unknown_mask) == context.is_sparse
    assert context.scaled_degrees.sum() == 1_500_000
    np.testing.assert_array_equal(context.to_frame(), ROWS)


def test_selection_keeps_unknown_cells_or_drops_the_mask(context):
    assert get_unknown_cells(context.select(["h", "g"], ["c", "a"])) == {("h", "c")}
    assert context.select("g", ["a", "c"]).unknown_mask is None


def test_unknown_cells_differ_from_zeros(context):
    assert context == ff.Context(ROWS, "gh", "abc", missing="unknown")
    assert context != ff.Context(ROWS, "gh", "abc", missing="absent")


def test_repr_marks_and_counts_unknown_cells(context):
    assert repr(context).splitlines() == [
        "Context: 2 objects × 3 attributes, graded, 2 unknown cells",
        "     a  b  c",
        "g    1  ?  .",
        "h  0.5  .  ?",
    ]


def test_text_unknown_needs_no_option():
    context = ff.Context(pd.DataFrame({"a": [1, "Unknown", "unknown >= 0.3"]}))
    assert get_unknown_cells(context) == {("1", "a"), ("2", "a")}
    np.testing.assert_array_equal(context.to_frame()["a"], [1, np.nan, 0.3])


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (",a,b\ng,0.5,\nh,NA,1\n", {"missing": "unknown"}, {("g", "b"), ("h", "a")}),
        (",a,b\ng,x,\nh,x,x\n", {"missing": "unknown"}, {("g", "b")}),
        (",a,b\ng,x,\nh,?,x\n", {"missing": "unknown"}, {("h", "a")}),
        (",a,b\ng,x,\nh,unknown,x\n", {}, {("h", "a")}),
        (",a,b\ng,0,\nh,unknown,1\n", {"missing": "absent"}, {("h", "a")}),
        ("g,a,0.5\ng,b,\nh,a,1\n", {"missing": "unknown", "layout": "pairs"}, {("g", "b")}),
    ],
)
def test_read_finds_unknown_cells(tmp_path, text, options, expected):
    path = tmp_path / "table.csv"
    path.write_text(text)
    assert get_unknown_cells(ff.read(path, **options)) == expected


@pytest.mark.parametrize(
    ("cells", "scale", "expected_rows"),
    [
        ([1, 2, None, 4], "auto", [2]),
        ([1, 2, None, 4], "bins", [2]),
        ([1, 2, None, 4], "minmax", [2]),
        (["1", "2", "NA", "4"], "interordinal", [2]),
        (["EU", "NA", None, "?"], "auto", [2, 3]),
        (["yes", "no", "n/a", None], "auto", [2, 3]),
        (["yes", "no", "n/a", None], "boolean", [2, 3]),
        (["yes", "yes", None, None], "auto", [2, 3]),
        (["x", None, "-", "x"], "auto", []),
        ([1, None, None, 1], "auto", []),
        (["+", "-", "+", "-"], "auto", []),
        (["a", "b", "c", None], {"scale": "nominal", "values": ["a", "b"]}, [3]),
        ([["a"], [], None, ["a", "b"]], "tags", [2]),
    ],
)
def test_missing_value_makes_all_attributes_of_its_column_unknown(cells, scale, expected_rows):
    table = pd.DataFrame({"q": cells})
    context, _ = ff.scale(table, {"q": scale}, objects=False)
    expected = {(str(row), name) for row in expected_rows for name in context.attributes}
    assert get_unknown_cells(context) == expected
    assert ff.scale(table, {"q": scale}, objects=False, missing="absent")[0].unknown_mask is None


def test_sparse_scaling_gives_the_same_unknown_cells(monkeypatch):
    table = pd.DataFrame({"code": [*"abcdefghijklmnopqrst", None] * 2, "flag": ["x"] * 42})
    dense, _ = ff.scale(table, {"code": "nominal"})
    monkeypatch.setattr("fuzzyfca.scaling.transform._MIN_SPARSE_CELLS", 0)
    context, _ = ff.scale(table, {"code": "nominal"})
    assert context.is_sparse
    assert context.n_unknown == 40
    assert context == dense


def test_source_columns_follow_a_selection():
    context, _ = ff.scale({"plan": ["pro", "free", "pro"], "renews": ["yes", "no", None]})
    selection = context.select(attributes=["renews: no", "plan: pro", "renews: yes"])
    assert selection._source_column_codes.tolist() == [1, 0, 1]


def test_clarify_keeps_unknown_apart_from_zero_and_reduce_merges_them():
    rows = [[1, 0], [1, np.nan], [1, np.nan], [0, 1]]
    context = ff.Context(rows, "ghij", missing="unknown")
    assert ff.clarify(context).objects == ("g", "h", "j")
    assert ff.reduce(context).objects == ("g", "j")


def test_pictures_mark_unknown_cells(context):
    assert context._repr_html_().count(">?<") == 2
    repaired = ff.repair(context, ff.Constraints({"a": "b"}))
    texts = [text.get_text() for text in ff.plot(repaired).texts]
    assert texts == ["1", "?→1", ".5", "0→.5", "?"]
