import gzip
import io

import pytest
from archives import pack_zip

import fuzzyfca as ff
from fuzzyfca.io import limits

TEXT = b"name,a,b\np,1,0\nq,0.5,1\n"
EXPECTED = ff.Context([[1, 0], [0.5, 1]], "pq", "ab")


def test_archives_are_unpacked(write_file):
    members = {"../../data/t.csv": TEXT, "__MACOSX/data/._t.csv": "x", "README.txt": "x"}
    assert ff.read(write_file(pack_zip(members), "a.zip")) == EXPECTED
    assert ff.read(write_file(gzip.compress(TEXT), "a.CSV.GZ")) == EXPECTED
    assert ff.read_table(write_file(gzip.compress(TEXT), "a.gz")).shape == (2, 3)
    assert ff.read(write_file(gzip.compress(b"1 2\n2\n"), "a.dat.gz")).attributes == ("1", "2")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (pack_zip({"a.csv": TEXT, "b.csv": TEXT}), "a.zip", "several tables"),
        (pack_zip({"a.png": TEXT}), "a.zip", "no table"),
        (TEXT, "a.zip", "cannot be unpacked"),
        (gzip.compress(TEXT)[:-9], "a.csv.gz", "cannot be unpacked"),
        (gzip.compress(TEXT + b"r,7,1\n"), "a.csv.gz", r"a\.csv\.gz: Line 4"),
    ],
    ids=["several", "none", "plain", "truncated", "cell"],
)
def test_invalid_archives_are_rejected(write_file, content, name, message):
    with pytest.raises(ff.InputError, match=message):
        ff.read(write_file(content, name))


def test_unpacked_size_is_limited(write_file, monkeypatch):
    monkeypatch.setattr(limits, "MIN_UNPACKED_BYTES", 1000)
    content = b"\n" * 1_000_000
    for packed, name in (gzip.compress(content), "a.gz"), (pack_zip({"a.csv": content}), "a.zip"):
        with pytest.raises(ff.LimitError, match="exceeds the limit"):
            ff.read(write_file(packed, name))


def test_dash_is_standard_input(run, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT)))
    assert run("convert", "-", "-o", tmp_path / "a.csv")[0] == 0
    assert ff.read(tmp_path / "a.csv") == EXPECTED
    status, _, error = run("count", "-")
    assert status == 2
    assert "Standard input: The file is empty" in error
