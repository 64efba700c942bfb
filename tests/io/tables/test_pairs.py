import numpy as np
import pytest

import fuzzyfca as ff

pytestmark = pytest.mark.usefixtures("csv_reader")


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("p,a\np,b\nq,b\n", [[1, 1], [0, 1]]),
        ("object,attribute\np,a\np,b\nq,b\np,a\n", [[1, 1], [0, 1]]),
        ("p,a\nq,b\n", [[1, 0], [0, 1]]),
        ("fruit;taste;how much\np;a;0,5\nq;b;1\np;b;0\n", [[0.5, 0], [0, 1]]),
        ("p,a,0.5\nq,b,1\n", [[0.5, 0], [0, 1]]),
        ("p,a\np,b,0.5\nq,b\n", [[1, 0.5], [0, 1]]),
        ("p,a\np,b\nq,\n", [[1, 1], [0, 0]]),
    ],
)
def test_read_accepts_pairs(write_file, text, rows):
    assert ff.read(write_file(text), layout="pairs") == ff.Context(rows, "pq", "ab")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p,a,0.5\nq,a,1\np,a,0.7\n", "Line 3 gives 'p' and 'a' another degree than line 1"),
        ("p,a,0.5\nq,a,7\n", "Line 2, column 3 holds '7'"),
        ("p,a,0.5\nq,a,\n", "Line 2 has no degree"),
        ("p,a,1,1\nq,a,1,1\n", "2 or 3 columns"),
        ("animal,skill\np,a\np,b\nq,a\nq,b\n", "may be a header or a pair"),
    ],
)
def test_read_rejects_invalid_pairs(write_file, text, message):
    with pytest.raises(ff.InputError, match=message):
        ff.read(write_file(text), layout="pairs")


def test_many_pairs_stay_sparse(write_file):
    context = ff.read(write_file("".join(f"o{i},a{i},0.5\n" for i in range(2000))), layout="pairs")
    assert context.is_sparse
    assert (context.scaled_degrees.toarray() == 500_000 * np.eye(2000)).all()


ORDER_LINES = "day,item,order,qty,share\n1,a,p,2,0.5\n1,b,p,1,1\n2,b,q,6,0\n1,a,p,3,0.5\n"


@pytest.mark.parametrize(
    ("text", "degrees", "rows"),
    [
        (ORDER_LINES, None, [[1, 1], [0, 1]]),
        (ORDER_LINES, "qty", [[1, 1], [0, 1]]),
        (ORDER_LINES, "share", [[0.5, 1], [0, 0]]),
        (ORDER_LINES + ",,Total,12,2\n", None, [[1, 1], [0, 1]]),
        (ORDER_LINES + "3,a,q,-1,0\n", "qty", [[1, 1], [0, 1]]),
        (ORDER_LINES + "3,a,q,n/a,0\n", "qty", [[1, 1], [1, 1]]),
    ],
)
def test_columns_are_selected_by_name(write_file, text, degrees, rows):
    options = {"objects": "order", "attributes": "item", "degrees": degrees}
    context = ff.read(write_file(text), layout="pairs", **options)
    assert context == ff.Context(rows, "pq", "ab")
    assert context.is_sparse


def test_word_above_numbers_is_header(write_file):
    context = ff.read(write_file("Beleg,Ware\n7,a\n8,b\n"), layout="pairs")
    assert context == ff.Context([[1, 0], [0, 1]], "78", "ab")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objects": "order"}, "select two"),
        ({"objects": "order", "attributes": "items"}, "'items'"),
        ({"objects": "order", "attributes": "order"}, "different columns"),
        ({"objects": "order", "attributes": "day", "degrees": "item"}, "column 'item' holds 'a'"),
    ],
)
def test_invalid_column_selection_is_rejected(write_file, options, message):
    with pytest.raises(ff.InputError, match=message):
        ff.read(write_file(ORDER_LINES), layout="pairs", **options)


def test_long_runs_of_orders_match_their_pairs(write_file):
    orders = np.arange(12_000) // 3 % 3_500  # some orders continue further down
    items = np.random.default_rng(0).integers(0, 9, len(orders))
    lines = (f"{order},i{item},2\n" for order, item in zip(orders, items, strict=True))
    context = ff.read(write_file("order,item,qty\n" + "".join(lines)), layout="pairs")
    cells = zip(*context.scaled_degrees.nonzero(), strict=True)
    pairs = {(int(context.objects[i]), int(context.attributes[j][1:])) for i, j in cells}
    assert pairs == set(zip(orders, items, strict=True))


ORDERS = "1,a,2\n1,b,1\n2,b,6\n2,c,3\n"
EXPECTED = ff.Context([[1, 1, 0], [0, 1, 1]], "12", "abc")
with_columns = pytest.mark.parametrize("columns", [{}, {"objects": "order", "attributes": "item"}])


@with_columns
@pytest.mark.parametrize(
    "text",
    [
        *(f"{row}\n{ORDERS}" for row in [",,pcs", "-,-,pcs", "-,-,-", "(id),[text],(pcs)"]),
        ORDERS + "Total,,12\n",
        ORDERS + "Total,Total,12\n",
        "1,a,2\n1,b,1\n1 Total,,3\n2,b,6\n2,c,3\n2 Total,,9\nGrand Total,,12\n",
        "1,a,2\n1,b,1\n1,Subtotal,3\n2,b,6\n2,c,3\n2,Subtotal,9\n",
    ],
)
def test_units_and_totals_are_no_pairs(write_file, text, columns):
    context = ff.read(write_file(f"order,item,qty\n{text}"), layout="pairs", **columns)
    assert context == EXPECTED
    assert "left out" in context.notes[0]


@with_columns
@pytest.mark.parametrize(
    ("text", "line"), [("no.,name,pcs\n" + ORDERS, 2), (ORDERS + "order,item,qty\n2,c,1\n", 6)]
)
def test_doubtful_header_row_among_pairs_is_rejected(write_file, text, line, columns):
    path = write_file(f"order,item,qty\n{text}")
    with pytest.raises(ff.InputError, match=rf"Line {line} .*skip_rows=\[{line}\]") as error:
        ff.read(path, layout="pairs", **columns)
    assert "text=" not in str(error.value)  # `read` has no such option
    assert ff.read(path, layout="pairs", skip_rows=[line], **columns) == EXPECTED


def test_total_below_pairs_without_header_is_dropped(write_file):
    assert ff.read(write_file(ORDERS + "Total,,12\n"), layout="pairs") == EXPECTED


@pytest.mark.parametrize(
    "rows",
    [
        [("guest", "rare", 1), *[("p", "a", 1), ("p", "b", 2)] * 60],
        [("(p)", "(a)", 1), ("q", "b", 2), ("r", "b", 2)],
        [("p", "a", 1), ("p", "Gel Total", 1), ("q", "b", 2), ("q", "Gel Total", 2)],
        [("p", "a", 1), ("p", "b", 3), ("q", "b", 2), ("q", "Gel Total", 2)],
    ],
    ids=["unique names", "parentheses", "product named Total", "last product named Total"],
)
def test_unusual_pairs_are_kept(write_file, rows):
    text = "order,item,qty\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows)
    context = ff.read(write_file(text), layout="pairs")
    assert context.scaled_degrees.nnz == len({row[:2] for row in rows})
