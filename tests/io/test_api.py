import csv
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import fuzzyfca as ff

TABLE_SUFFIXES = ["csv", "tsv", "txt", "xlsx", "parquet"]
NAMED_SUFFIXES = [*TABLE_SUFFIXES, "cxt", "cex"]
SPECIAL_NAMES = [
    "0",
    "1",
    "X",
    "x",
    "0.5",
    "Total",
    "object",
    "NA",
    "a;b",
    "a,b",
    "a|b",
    '"',
    "'",
    "B",
]
SPECIAL_NAMES += [
    "=1",
    "'=1",
    "-(a)",
    "sep=;",
    "```",
    "<r>a</r>",
    "e\u0301",
    "\ufeff",
    "__index_level_0__",
]
WHITESPACE_NAMES = ["", " ", " a", "a ", "a\nb", "a\r\nb", "\r", "a\tb", "\u2028"]


def write_and_read(context, path):
    ff.write(context, path)
    return ff.read(path)


@pytest.mark.parametrize("suffix", NAMED_SUFFIXES)
def test_round_trip_preserves_names_as_strings(tmp_path, suffix):
    context = ff.Context(np.tri(4), ["10", "2", "NA", "007"], ["R&D", "<5", "süß", "leg count"])
    assert write_and_read(context, tmp_path / f"names.{suffix}") == context


@pytest.mark.parametrize("suffix", NAMED_SUFFIXES)
@pytest.mark.parametrize("shape", [(0, 0), (0, 2), (2, 0), (1, 1), (2, 2), (70, 3)])
@pytest.mark.parametrize("degree", [0, 1])
def test_round_trip_preserves_numbered_and_empty_tables(tmp_path, suffix, shape, degree):
    context = ff.Context(np.full(shape, degree))
    assert write_and_read(context, tmp_path / f"numbered.{suffix}") == context


@pytest.mark.parametrize("suffix", NAMED_SUFFIXES)
@settings(max_examples=60)
@given(data=st.data())
def test_round_trip_preserves_any_context(tmp_path_factory, suffix, data):
    pool = SPECIAL_NAMES if suffix == "cxt" else SPECIAL_NAMES + WHITESPACE_NAMES
    names = st.lists(st.sampled_from(pool), max_size=4, unique=True)
    objects, attributes = data.draw(names), data.draw(names)
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    degrees = [0, 1, 0.000001, 1 / 3, 0.125] if suffix in TABLE_SUFFIXES else [0, 1]
    table = rng.choice(degrees, (len(objects), len(attributes)))
    array_type = data.draw(st.sampled_from([np.asarray, sparse.csr_array]))
    context = ff.Context(array_type(table), objects, attributes)
    assert write_and_read(context, tmp_path_factory.getbasetemp() / f"any.{suffix}") == context


@pytest.mark.parametrize(
    ("suffix", "name"), [("cxt", "a\nb"), ("cxt", " a"), ("cex", "\1"), ("csv", "\0")]
)
def test_write_rejects_name_unsupported_by_format(tmp_path, suffix, name):
    with pytest.raises(ff.InputError, match="cannot hold"):
        ff.write(ff.Context([[1]], [name]), tmp_path / f"out.{suffix}")


def test_write_escapes_formulas_in_csv(tmp_path):
    ff.write(ff.Context([[1, 0]], ["=1+1"], ["@SUM(A1)", "+high"]), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == ",'@SUM(A1),'+high\n'=1+1,1,0\n"


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_formulas_are_escaped_and_round_trip(tmp_path, suffix):
    formulas = ["+2*3", "-2+3", "-A1", "@A1", "+A1&\n(B1)", "\uff1d1", "'+2*3", "\t=1", "\r-a"]
    constants = ["-5", "+1,5", "-2e-3", "-5%", "-", "++", "a-b", "'tis"]
    names = formulas + constants
    path = tmp_path / f"out.{suffix}"
    context = ff.Context(np.eye(len(names)), names, names)
    for result in pd.DataFrame(np.eye(len(names)), names, names), context:
        ff.write(result, path)
        with path.open(encoding="utf-8", newline="") as file:
            rows = list(csv.reader(file, delimiter="," if suffix == "csv" else "\t"))
        expected = ["", *(f"'{name}" for name in formulas), *constants]
        assert rows[0] == [row[0] for row in rows] == expected
    assert ff.read(path) == context


def test_escaped_cells_are_read_as_their_text_or_number(tmp_path):
    frame = pd.DataFrame({"+name": ["+2*3", "-a", "b"], "change": ["-5 kg", "+2 kg", "7 kg"]})
    ff.write(frame, tmp_path / "out.csv")
    expected = {"+name": ["+2*3", "-a", "b"], "change": [-5, 2, 7]}
    assert ff.read_table(tmp_path / "out.csv").to_dict("list") == expected


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_round_trip_preserves_frame(tmp_path, suffix):
    frame = pd.DataFrame({"name": ["=a", "007", "süß"], "n": [1, 2, 3], "x": [0.5, np.nan, 1.234]})
    ff.write(frame, tmp_path / f"frame.{suffix}")
    pd.testing.assert_frame_equal(ff.read_table(tmp_path / f"frame.{suffix}"), frame)


def test_input_error_has_a_path_field(tmp_path):
    (path := tmp_path / "empty.csv").write_text("")
    with pytest.raises(ff.InputError) as caught:
        ff.read(path)
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert error.path == str(path)
        assert error.args == ("The file is empty. Save or export it again.",)
        assert str(error) == f"{path}: {error.args[0]}"


@pytest.mark.parametrize("read", ["read", "read_table", "read_constraints", "read_lattice"])
def test_readers_reject_path_that_is_not_a_file(tmp_path, read):
    with pytest.raises(ff.FileError, match=r"Cannot read .*absent\.csv"):
        getattr(ff, read)(tmp_path / "absent.csv")
    for invalid_path in (tmp_path, np.eye(2)):
        with pytest.raises(ff.FuzzyFCAError):
            getattr(ff, read)(invalid_path)


def test_unsupported_suffixes_and_options_are_rejected(tmp_path):
    context = ff.Context([[1]])
    ff.write(context, tmp_path / "a.cxt")
    (tmp_path / "a.doc").write_text("a")
    for call, message in [
        (lambda: ff.read(tmp_path / "a.doc"), r"'\.doc' names no format.*\.xlsx"),
        (lambda: ff.read(tmp_path / "a.cxt", layout="pairs"), "layout option does not apply"),
        (lambda: ff.read(tmp_path / "a.cxt", layout="pair"), "Did you mean 'pairs'"),
        (lambda: ff.write(context, tmp_path / "a.toml"), "Cannot write a context"),
        (
            lambda: ff.write(context, tmp_path / "a.csv", labels="all"),
            "labels option does not apply",
        ),
        (lambda: ff.write(ff.Constraints(), tmp_path / "a.csv"), r"Choose from \.toml"),
        (lambda: ff.write("a.csv", context), "Swap them"),
        (lambda: ff.write(context, tmp_path / "absent" / "a.csv"), "directory exists"),
    ]:
        with pytest.raises(ff.FuzzyFCAError, match=message):
            call()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.cxt", "a.doc"]


def test_reading_small_files_imports_no_heavy_library(tmp_path):
    for suffix in ("csv", "cxt"):
        ff.write(ff.Context(np.eye(3)), tmp_path / f"small.{suffix}")
    script = (
        "import sys, fuzzyfca as ff; ff.read('small.csv'); ff.read('small.cxt'); "
        "print({'pandas', 'scipy', 'numba', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip() == b"set()"


@pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_FSIZE needs Linux")
def test_write_keeps_old_file_when_disk_is_full(tmp_path):
    script = """
import resource, signal, sys, numpy as np, fuzzyfca as ff
context = ff.Context(np.random.default_rng(0).random((300, 30)) < 0.5)
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
for name in sys.argv[1:]:
    try:
        ff.write(context, name)
    except ff.FileError:
        print(name)
"""
    names = [f"old.{suffix}" for suffix in (*NAMED_SUFFIXES, "json")]
    for name in names:
        (tmp_path / name).write_text("old")
    process = subprocess.run(
        [sys.executable, "-Bc", script, *names], cwd=tmp_path, capture_output=True, text=True
    )
    assert process.stderr == ""
    assert process.stdout.split() == names
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(
        names, "old"
    )


def test_write_supports_new_result_type_through_to_frame_and_str(tmp_path):
    class Summary:
        def to_frame(self):
            return pd.DataFrame({"size": [3]})

        def __str__(self):
            return "size 3"

    ff.write(Summary(), tmp_path / "out.csv")
    ff.write(Summary(), tmp_path / "out.txt")
    assert (tmp_path / "out.csv").read_text() == "size\n3\n"
    assert (tmp_path / "out.txt").read_text() == "size 3\n"
    with pytest.raises(ff.InputError, match="Cannot write this int as a table"):
        ff.write(3, tmp_path / "out.csv")


def test_writing_tables_imports_neither_sklearn_nor_matplotlib(tmp_path):
    script = """
import sys, fuzzyfca as ff
context = ff.Context([[1, 0], [0, 1]])
ff.write(context.to_frame(), "frame.csv")
ff.write(ff.Constraints(), "constraints.toml")
print("numba" in sys.modules)
ff.write(ff.suggest_constraints(context), "suggestions.csv")
ff.read_table("frame.csv")
print({"sklearn", "matplotlib"} & set(sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.split() == ["False", "set()"]
