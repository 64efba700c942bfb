"""Subtotals are dropped or rejected, and rows that only resemble them are kept."""

import numpy as np
import pandas as pd
import pytest

import fuzzyfca as ff

pytestmark = pytest.mark.usefixtures("csv_reader")

HEADER = "region,farm,hens,acres\n"
NORTH = "N,Oak,130,7.25\nN,Elm,415,12.5\n"
SOUTH = "S,Fir,262,31\nS,Ash,96,9.75\nS,Yew,301,16\n"
WEST = "W,Box,77,4.5\n"


@pytest.mark.parametrize(
    "text",
    [
        f"{NORTH}N Total,,545,19.75\n{SOUTH}S Total,,659,56.75\n",
        f"{NORTH}N,Subtotal,545,\n{SOUTH}S,Subtotal,659,\nTotal,,1204,\n",
        f"Total,,1204,76.5\n{NORTH}N Total,,545,19.75\n{SOUTH}S Total,,659,56.75\n",
        f"N Total,,545,19.75\n{NORTH}S Total,,659,56.75\n{SOUTH}Grand Total,,1204,76.5\n",
        f"{NORTH}N Yhteensä,,545,19.75\n{SOUTH}S Yhteensä,,659,56.75\n",
        f"{NORTH}N,kaikki,545,19.75\n{SOUTH}S,kaikki,659,56.75\nN+S,kaikki,1204,76.5\n",
        f"N,,545,19.75\n{NORTH}S,,659,56.75\n{SOUTH}",
        f"{NORTH}Subtotal,,545,9.88\n{SOUTH}Subtotal,,659,18.92\n",
    ],
    ids=["label", "grand total", "total first", "above", "blank", "numbers", "outline", "mixed"],
)
def test_subtotals_are_dropped_with_note(write_file, text):
    expected = ff.read_table(write_file(HEADER + NORTH + SOUTH))
    path = write_file(HEADER + text)
    with pytest.warns(UserWarning, match=r"a subtotal, so \d such rows are left out"):
        pd.testing.assert_frame_equal(ff.read_table(path), expected)
    assert len(ff.read_table(path, skip_rows=[])) == text.count("\n")


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (f"{NORTH}N Total,,500,18\n{SOUTH}S Total,,659,56.75\n", [4, 8]),
        (f"{NORTH}N Average,,272.5,9.9\n{SOUTH}S Average,,219.7,18.9\n", [4, 8]),
        (f"{NORTH}N Count,2,,\n{SOUTH}S Count,3,,\nGrand Count,5,,\n", [4, 8, 9]),
        (f"{NORTH}Subtotal,,545,19.75\n{SOUTH}{SOUTH}{WEST}", [4]),
    ],
    ids=["outdated", "average", "count", "single"],
)
def test_doubtful_subtotals_are_rejected(write_file, text, lines):
    path = write_file(HEADER + text)
    with pytest.raises(ff.InputError, match=r"Line 4 .* a subtotal") as error:
        ff.read_table(path)
    assert f"skip_rows={lines} to leave" in str(error.value)
    assert len(ff.read_table(path, skip_rows=lines)) == text.count("\n") - len(lines)


@pytest.mark.parametrize("group_size", [3, 1100])
def test_nested_subtotals_of_long_table_are_dropped(write_file, group_size):
    cents = np.random.default_rng(0).integers(1, 10**5, (2, 1100 // group_size, group_size))
    lines = ["region,amount"]
    for region in cents:
        for group in region:
            lines += [*(f"N,{each / 100}" for each in group), f"Subtotal,{group.sum() / 100}"]
        lines.append(f"Total,{region.sum() / 100}")
    with pytest.warns(UserWarning, match="a subtotal"):
        frame = ff.read_table(write_file("\n".join(lines)))
    assert frame["amount"].tolist() == (cents.ravel() / 100).tolist()


def test_error_below_subtotals_names_its_line(write_file):
    text = f"{NORTH}N Total,,545,19.75\n{SOUTH}S Total,,659,56.75\nW,Box,many,4.5\n"
    with pytest.raises(ff.InputError, match="Line 9, column 'hens' holds 'many'"):
        ff.read_table(write_file(HEADER + text))


def test_subtotals_of_quantities_are_no_baskets(write_file):
    text = "n,tea,jam\np,4,0\nq,1,7\nSubtotal,5,7\nr,0,2\ns,3,6\nSubtotal,3,8\n"
    expected = ff.Context([[1, 0], [1, 1], [0, 1], [1, 1]], "pqrs", ["tea", "jam"])
    assert ff.read(write_file(text), layout="baskets") == expected


@pytest.mark.parametrize(
    "text",
    [
        "a\n" + "".join(f"{n}\n" for n in [1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233]),
        "a,b\n" + "".join(f"{n * 10**k},{2 * n * 10**k}\n" for k in range(4) for n in (1, 2, 3)),
        "firm,year,sales\nBP,2020,180\nTotal,2020,140\nBP,2021,157\nTotal,2021,205\n",
        "item,n\nGel,4\nGel,9\nGel Total,2\nGel Total,7\nSoap,1\nSoap Total,8\n",
        "n,note,a\np,u,1\nq,v,2\nr,,3\ns,w,1\nt,u,1\nu,,2\n",
        "a\n" + "".join(f"{n / 3}\n" for n in [1, 0, 1, 2, 1, 2, 0, 3, 1, 1, 2, 3, 2, 2, 1]),
    ],
    ids=["Fibonacci", "doses", "company", "products", "small integers", "thirds"],
)
def test_valid_rows_are_kept(write_file, text):
    assert len(ff.read_table(write_file(text))) == text.count("\n") - 1


def test_written_context_keeps_objects_that_are_sums(tmp_path):
    degrees = [[0.11], [0.27], [0.38], [0.42], [0.19], [0.61], [0.5]]
    context = ff.Context(degrees, ["p", "q", "total 1", "r", "s", "total 2", "t"], "a")
    ff.write(context, tmp_path / "table.csv")
    assert ff.read(tmp_path / "table.csv") == context
