import pytest

import fuzzyfca as ff


@pytest.fixture(name="graded")
def write_graded_table(tmp_path):
    path = tmp_path / "fruit.csv"
    path.write_text("name;sweet;sour\nplum;1;0,5\nlime;0;0,25\n")
    return path


def test_convert_preserves_degrees_in_every_table_format(run, graded):
    source = graded
    for suffix in (".xlsx", ".parquet", ".tsv"):
        assert run("convert", source, source := source.with_suffix(suffix))[:2] == (0, "")
    assert source.read_text() == "\tsweet\tsour\nplum\t1\t0.5\nlime\t0\t0.25\n"


def test_crisp_format_takes_degrees_only_with_a_threshold(run, graded):
    output = graded.with_suffix(".cxt")
    status, _, err = run("convert", graded, "-o", output)
    assert status == 2
    assert not output.exists()
    assert "lose its degrees" in err
    assert run("convert", graded, output, "--alpha", 0.5)[0] == 0
    assert output.read_text() == "B\n\n2\n2\n\nplum\nlime\nsweet\nsour\nXX\n..\n"


def test_convert_reads_pairs_layout(run, tmp_path):
    (tmp_path / "pairs.csv").write_text("p,a\np,b\nq,b\n")
    assert run("convert", tmp_path / "pairs.csv", tmp_path / "out.cex", "--layout", "pairs")[0] == 0
    assert ff.read(tmp_path / "out.cex") == ff.Context([[1, 1], [0, 1]], "pq", "ab")


def test_saved_lattice_is_exported(run, graded, tmp_path):
    ff.write(ff.concept_lattice(ff.read(graded)), tmp_path / "lattice.parquet")
    assert run("convert", tmp_path / "lattice.parquet", tmp_path / "out.csv")[0] == 0
    assert ff.read_table(tmp_path / "out.csv")["support"].tolist() == [2, 1]


def test_source_is_not_overwritten(run, graded):
    before = graded.read_text()
    assert run("convert", graded, graded, "--alpha", 0.5)[0] == 2
    assert graded.read_text() == before
