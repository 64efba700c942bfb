"""Rows that are no objects are dropped or rejected, and valid rows never are."""

import numpy as np
import pandas as pd
import pytest

import fuzzyfca as ff

pytestmark = pytest.mark.usefixtures("csv_reader")

HEADER = "farm,hens,acres\n"
FARMS = "Oak,130,7\nElm,415,12\nFir,262,31\nAsh,96,9\nYew,301,16\n"
NAMES = ["Oak", "Elm", "Fir", "Ash", "Yew"]
LETTERS = "abcdefghijkl"
ANSWERS = "".join(f"P{i},{'tea' if i % 2 else 'milk'},{'ab'[i % 3 > 0]}\n" for i in range(12))


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (FARMS + "Yhteensä,1204,75\n", [7]),
        (FARMS + ",1204,75\n", [7]),
        ("Kaikki,1204,75\n" + FARMS, [2]),
        (FARMS + "Total,1204,\n", [7]),
        (FARMS + "Total,1204,15\n", [7]),
        (FARMS + "Total,1204,75\nKeskiarvo,241,15\n", [7, 8]),
        ("Total,1204,75\n" + FARMS + "Mean,240.8,15\n", [2, 8]),
    ],
)
def test_certain_summary_is_dropped_with_note(write_file, text, lines):
    path = write_file(HEADER + text)
    with pytest.warns(UserWarning, match="left out") as record:
        assert ff.read_table(path)["farm"].tolist() == NAMES
    assert [int(str(each.message).split()[2]) for each in record] == lines
    assert len(ff.read_table(path, skip_rows=[])) == len(NAMES) + len(lines)


def test_total_with_thousands_separator_is_dropped(write_file):
    path = write_file((HEADER + FARMS + "Yhteensä,1.204,75\n").replace(",", ";"))
    with pytest.warns(UserWarning, match="Line 7"):
        assert ff.read_table(path)["hens"].max() == 415


def test_certain_header_rows_are_dropped_with_note(write_file):
    path = write_file(
        "id,age,start\nNumber,Your age,Start date\n1,30,2024-01-01\n2,45,2024-01-03\n"
    )
    with pytest.warns(UserWarning, match="Line 2 .* header row"):
        assert ff.read_table(path)["age"].tolist() == [30, 45]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (HEADER + FARMS + "Average,241,\n", [7]),
        (HEADER + FARMS + "Total,1100,70\n", [7]),
        ("id,a\n-,-\n11,2.5\n12,3.5\n", [2]),
        (HEADER + FARMS + "Keskiarvo,240.8,15\n", [7]),
        ("id,drink,group\n" + ANSWERS + "id,drink,group\nP20,tea,a\n", [14]),
        (HEADER + ",-,-\n" + FARMS, [2]),
        (HEADER + ",-,-\n" + FARMS + FARMS, [2]),
        (HEADER + ",,-\n" + FARMS + "Average,241,\n", [2, 8]),
        ("id,q1,q2\nWho are you?,What do you drink?,Which group?\n" + ANSWERS, [2]),
        ("id,drink,group\n,Response,Response\n" + ANSWERS, [2]),
        ("id,a,b\nP1,1,0\nP2,1,1\nP3,0,0\nP4,1,0\nKeskiarvo,0.75,0.25\n", [6]),
    ],
)
def test_doubtful_row_is_rejected_with_both_options(write_file, text, lines):
    path = write_file(text)
    with pytest.raises(ff.InputError, match=f"Line {lines[0]} ") as error:
        ff.read_table(path)
    assert f"skip_rows={lines} to leave" in str(error.value)
    assert "skip_rows=[] to keep" in str(error.value)
    n_rows = text.count("\n") - 1
    assert len(ff.read_table(path, skip_rows=lines)) == n_rows - len(lines)
    assert len(ff.read_table(path, skip_rows=[])) == n_rows


def test_name_spans_columns_above_skipped_header_row(write_file):
    path = write_file("id,Pets,\n,cat,dog\n1,cat,\n2,,dog\n3,cat,dog\n")
    with pytest.raises(ff.InputError, match=r"skip_rows=\[2\]"):
        ff.read_table(path)
    with pytest.warns(UserWarning, match="repeats names"):
        assert list(ff.read_table(path, skip_rows=[2])) == ["id", "Pets", "Pets (2)"]


@pytest.mark.parametrize(
    "text",
    [
        "n,a,b\np,1,1\nq,1,0\nr,0,1\n",
        "n,a\np,0.2\nq,0.8\nr,0.5\n",
        "n,a,b,c\np,1,10,100\nq,2,20,200\nr,3,30,300\n",
        "n,a,b\nShell,380,90\nBP,240,60\nEni,130,30\nTotal,260,100\n",
        "a,b,c\n-1,-1,1\n-1,1,-1\n1,-1,-1\n1,1,1\n0,0,0\n",
        "a,b,c,d,e,f\n1,5,2,4,1,2\n5,1,4,2,4,5\n2,4,1,5,3,1\n4,2,5,1,4,4\n3,3,3,3,3,3\n",
        "rating,age\naverage,20\ngood,40\npoor,30\naverage,30\n",
        "n,role,age\nAnn,Chief executive,50\nBob,clerk,30\nCat,clerk,41\nDan,clerk,35\n",
        "n,a,b\nAnn,NA,NA\nBob,1,2\nCat,3,5\nDan,4,4\n",
        "a\n1e-30\n2e-30\n4e-30\n9e-30\n",
        "cat,dog\ncat,\n,dog\ncat,dog\n",
        "n,400,500,600\np,0.1,0.5,0.3\nq,0.4,0.2,0.9\n",
    ],
)
def test_valid_rows_are_kept(write_file, text):
    assert len(ff.read_table(write_file(text))) == text.count("\n") - 1


def test_random_tables_keep_every_row(tmp_path):
    rng = np.random.default_rng(0)
    pools = [[0, 1], range(1, 6), range(100), np.arange(11) / 10, ["red", "blue", "dark grey"]]
    for _ in range(100):
        n_rows = rng.integers(2, 12)
        kinds = rng.integers(len(pools), size=rng.integers(1, 5))
        frame = pd.DataFrame({f"c{i}": rng.choice(pools[k], n_rows) for i, k in enumerate(kinds)})
        frame.to_csv(tmp_path / "table.csv", index=rng.random() < 0.5)
        assert len(ff.read_table(tmp_path / "table.csv")) == n_rows


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_written_context_keeps_object_that_is_mean(tmp_path, suffix):
    degrees = [[0.2, 0.9], [0.3, 0.6], [0.7, 0], [0.4, 0.5]]
    context = ff.Context(degrees, ["p", "q", "r", "mean"], "ab")
    ff.write(context, tmp_path / f"table{suffix}")
    assert ff.read(tmp_path / f"table{suffix}") == context


@pytest.mark.parametrize(
    "text",
    [
        "6.1,2.9,1.3\n5.2,3.3,1.5\n6.8,2.7,4.1\n",
        "Oak,31,172.5\nElm,48,181\nFir,26,160.5\n",
        "Oak,1984\nElm,1990\nFir,1975\n",
        "Oak,2024-03-01\nElm,2024-05-07\nFir,2023-01-30\n",
        "Oak,red\nElm,red\nFir,blue\nAsh,blue\n",
        "Oak,yes,no\nElm,no,yes\nFir,no,no\n",
        "Oak,x,x\nElm,,x\nFir,x,\n",
        "T1,red,tall\nT2,red,low\nT3,blue,wide\nT4,green,thin\n",
        "sunny,hot,weak\n" + "".join(f"{a},{b},weak\n" for a in ["rain", "sunny"] for b in "ab"),
    ],
)
def test_first_row_of_data_is_no_header(write_file, text):
    with pytest.warns(UserWarning, match="no header"):
        assert len(ff.read_table(write_file(text))) == text.count("\n")


@pytest.mark.parametrize(
    "text",
    [
        "Oak,red,small\nElm,red,large\nFir,blue,large\nAsh,blue,tiny\nYew,red,large\n",
        "Oak,red\nElm,red\nFir,blue\n",
        "T1,red\nT2,blue\nT3,green\nT4,blue\n",
        "ann@example.org,Ann\nbo@example.com,Bo\nc.y@example.org,Cy\ndi@example.net,Di\n",
        "Oak,Oslo\n" + "".join(f"{a}{b},{b}{a}\n" for a in LETTERS for b in LETTERS) + "Elm,Oslo\n",
    ],
    ids=["one of two recurs", "short", "serial", "email", "recurs below the sample"],
)
def test_first_row_of_text_that_may_be_data_is_rejected(write_file, text):
    path = write_file(text)
    with pytest.raises(ff.InputError, match=r"Line 1 .* header=True or header=False"):
        ff.read_table(path)
    assert len(ff.read_table(path, header=False)) == text.count("\n")
    assert len(ff.read_table(path, header=True)) == text.count("\n") - 1


@pytest.mark.parametrize(
    "text",
    [
        "name,color\nOak,red\nElm,red\nFir,blue\n",
        "id,smoker\nP1,smoker\nP2,never\nP3,smoker\nP4,never\n",
        "smoker,sex,area\n" + "smoker,f,north\nnever,m,south\n" * 4,
        "A1,A2\nA11,A21\nA12,A23\nA13,A22\nA11,A21\n",
        "Q1,Q2\nR1,tea\nR2,jam\nR3,tea\n",
        "x,y\nyes,no\nno,no\nyes,yes\n",
        "email,name\nbo@example.com,Bo\ncy@example.org,Cy\ndi@example.net,Di\n",
    ],
)
def test_header_of_text_table_is_kept(write_file, text):
    assert ",".join(ff.read_table(write_file(text))) == text.partition("\n")[0]


def test_first_row_of_answers_is_no_header_of_context(write_file):
    path = write_file("Oak,yes,no\nElm,no,yes\nFir,no,no\n")
    with pytest.raises(ff.InputError, match=r"Line 1 .*header=False"):
        ff.read(path)
    assert ff.read(path, header=False).objects == ("Oak", "Elm", "Fir")
    assert ff.read(write_file("voter,yes,no\nAnn,1,0\nBob,0,1\n")).attributes == ("yes", "no")


@pytest.mark.parametrize(
    ("delimiter", "texts"),
    [(";", ["720", "3.450", "15.200"]), (",", ["£720", '"£3,450"', '"£15,200"'])],
)
def test_thousands_separator_is_inferred_among_integers(write_file, delimiter, texts):
    rows = zip("npqr", ["a", *texts], strict=True)
    with pytest.warns(UserWarning, match="thousands separator"):
        frame = ff.read_table(write_file("\n".join(map(delimiter.join, rows))))
    assert frame["a"].tolist() == [720, 3450, 15200]


@pytest.mark.parametrize(
    "text",
    [
        "n;a\np;3.450\nq;15.200\n",
        "n,a\np,720\nq,3.450\n",
        "n,a,b\n" + "p,7,8\n" * 5000 + "q,3.000,8\n",
    ],
    ids=["semicolons", "among integers", "below the sample"],
)
def test_ambiguous_thousands_separator_is_rejected(write_file, text):
    with pytest.raises(ff.InputError, match=r"holds '3\..*decimal="):
        ff.read_table(write_file(text))
