import re

import pytest

from fuzzyfca.io.formats import csv

# Arrow supports neither padding, backslash escapes nor a non-ASCII separator.
UNSUPPORTED_BY_ARROW = re.compile(r'[,;] "|  |\\"|^sep=[^\0-\x7f]')


@pytest.fixture
def write_file(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def write_content(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_content


@pytest.fixture(name="csv_reader", params=["small", "large"])
def select_csv_reader(request, monkeypatch):
    """Run a test twice: with the row-by-row CSV reader, and with the Arrow reader."""
    if request.param == "large":
        monkeypatch.setattr(csv, "SMALL_BYTES", 0)
        require_arrow_for_regular_files(monkeypatch)


def require_arrow_for_regular_files(monkeypatch):
    """Fail if a well-formed rectangular file falls back to the row-by-row reader."""
    read_with_arrow = csv._read_with_arrow

    def read_and_check(data, head, head_lines, dialect, source):
        table = read_with_arrow(data, head, head_lines, dialect, source)
        if table is None and not source.options.skip_rows:
            source.read_table()  # raises for a malformed file
            widths = [len(row.cells) for row in source.iter_rows() if row.cells]
            is_rectangular = len(widths) > 1 and len(set(widths)) == 1
            is_supported = not UNSUPPORTED_BY_ARROW.search(bytes(data).decode())
            assert not (is_rectangular and is_supported), "Arrow did not read a regular file"
        return table

    monkeypatch.setattr(csv, "_read_with_arrow", read_and_check)
