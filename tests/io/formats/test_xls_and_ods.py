import zipfile
from pathlib import Path

import pytest

import fuzzyfca as ff
from fuzzyfca.io import limits

XLS_PATH = Path(__file__).parents[2] / "fixtures/workbooks/plants.xls"
EXPECTED = {
    "name": ["fern", "moss", "süß"],
    "bed": ["north", "north", "south"],
    "height": [0.25, 0.5, 1],
}


def format_row(*cells, attributes=""):
    """Return the XML of a row. A cell is a string, a number or XML."""

    def format_cell(cell):
        if not isinstance(cell, str):
            return f'<table:table-cell office:value-type="float" office:value="{cell}"/>'
        text = f'<table:table-cell office:value-type="string"><text:p>{cell}</text:p>'
        return cell if cell.startswith("<") else f"{text}</table:table-cell>"

    return f"<table:table-row {attributes}>{''.join(map(format_cell, cells))}</table:table-row>"


def write_ods(path, *rows):
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="plants">{"".join(rows)}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def test_xls_is_read_with_merged_cells():
    assert ff.read_table(XLS_PATH).to_dict("list") == EXPECTED


def test_xls_size_is_limited(monkeypatch):
    monkeypatch.setattr(limits, "MAX_XML_BYTES", 1000)
    with pytest.raises(ff.LimitError, match="bytes, and the limit is 1,000"):
        ff.read_table(XLS_PATH)


def test_ods_is_read_with_merged_cells_and_empty_repeats(tmp_path):
    merged = (
        '<table:table-cell table:number-rows-spanned="2" office:value-type="string">'
        "<text:p>north</text:p></table:table-cell>"
    )
    empty = '<table:table-cell table:number-columns-repeated="16000"/>'
    path = write_ods(
        tmp_path / "a.ods",
        format_row(*EXPECTED, empty),
        format_row("fern", merged, 0.25),
        format_row("moss", "<table:covered-table-cell/>", 0.5),
        format_row("süß", "south", 1),
        format_row(empty, attributes='table:number-rows-repeated="1048000"'),
    )
    assert ff.read_table(path).to_dict("list") == EXPECTED


def test_ods_repeats_are_limited(tmp_path):
    row = format_row(1, 1, attributes='table:number-rows-repeated="999999999"')
    with pytest.raises(ff.LimitError, match="cells"):
        ff.read(write_ods(tmp_path / "a.ods", row))


def test_ods_formula_without_result_is_rejected(tmp_path):
    formula = '<table:table-cell table:formula="of:=1"/>'
    with pytest.raises(ff.InputError, match="Cell B2 holds a formula"):
        ff.read(write_ods(tmp_path / "a.ods", format_row("n", "a"), format_row("p", formula)))
