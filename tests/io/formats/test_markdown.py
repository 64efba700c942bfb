import zipfile

import pytest

import fuzzyfca as ff

pytestmark = pytest.mark.usefixtures("csv_reader")

TABLE = "| name | a | b |\n|---|:-:|--:|\n| p | 1 | 0 |\n| q | 0.5 | 1 |\n"
CSV = ",a,b\np,1,0\nq,0.5,1\n"
EXPECTED = ff.Context([[1, 0], [0.5, 1]], "pq", "ab")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        f"```\n{TABLE}```\n",
        f"\ufeff```markdown\n{TABLE}```",
        f'# Plants\n\nSizes, up to 5" or so:\n\n~~~\n{TABLE}~~~\n\nThat is all, for now.\n',
        "name | a | b\n--- | --- | ---\np | 1 | 0\nq | 0,5 | 1\n",
        "  | | **a** | `b` |\n  |-|-|-|\n  | **p** | 1 | 0 |\n  |---|---|---|\n  | q | 50% | 1 |\n",
        f"```csv\n{CSV}```\n",
        f"Here it is, as CSV:\n```\n{CSV.replace(',', ';')}```\nDone.\n",
        f"```\n{CSV}",
        f"{CSV}```\n",
    ],
)
def test_markdown_gives_the_result_of_csv(write_file, text, newline):
    assert ff.read(write_file(text.replace("\n", newline), "table.txt")) == EXPECTED


def test_cells_keep_bars_quotes_and_commas(write_file):
    path = write_file(
        '| name | size |\n|---|---|\n| a \\| b | "big", 5" |\n| c | **x** or **y** |\n'
    )
    expected = {"name": ["a | b", "c"], "size": ['"big", 5"', "**x** or **y**"]}
    assert ff.read_table(path).to_dict("list") == expected


@pytest.mark.parametrize(
    ("layout", "text"),
    [
        ("pairs", "```csv\n0,a\n0,b\n1,b\n```\n"),
        ("pairs", "```\n| who | what |\n|---|---|\n| 0 | a |\n| 0 | b |\n| 1 | b |\n```\n"),
        ("baskets", "```csv\na,b\nb\n```\n"),
        ("baskets", "| first | second |\n|---|---|\n| a | b |\n| b | |\n"),
        ("baskets", "| a | b |\n|---|---|\n| 2 | 1 |\n| 0 | 3 |\n"),
    ],
)
def test_markup_is_no_item(write_file, layout, text):
    context = ff.read(write_file(text), layout=layout)
    assert context == ff.Context([[1, 1], [0, 1]], attributes="ab")
    assert "empty row" not in " ".join(context.notes)


def test_lines_keep_their_numbers(write_file):
    path = write_file(f"Plants:\n```\n{TABLE}| r | 7 | 0 |\n```\n")
    with pytest.raises(ff.InputError, match=r"Line 7 \('r'\), column 'a' holds '7'"):
        ff.read(path)
    context = ff.read(path, skip_rows=[4, 7])
    assert context == EXPECTED
    assert context.notes[0] == "Ignored the text outside the table, from line 1 ('Plants:')."


@pytest.mark.parametrize("text", [f"{TABLE}\n{TABLE}", f"```\n{CSV}```\n" * 2])
def test_second_table_is_rejected(write_file, text):
    with pytest.raises(ff.InputError, match="Line 6 starts a second table"):
        ff.read(write_file(text))


@pytest.mark.parametrize("cell", [TABLE.strip(), f"See:\n{TABLE}.", f"Run:\n```\n{CSV}```\nDone."])
def test_markdown_in_a_quoted_cell_is_text(write_file, cell):
    frame = ff.read_table(write_file(f'id,answer\n1,"{cell}"\n2,none\n'))
    assert frame["answer"].tolist() == [cell, "none"]


def test_dashes_between_bars_are_cells(write_file):
    assert ff.read(write_file("a|b\n-|-\nx|-\n")) == ff.Context([[0, 0], [1, 0]], attributes="ab")


def test_markdown_beside_a_table_in_an_archive_is_ignored(tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("notes.md", "# Notes\n")
        archive.writestr("table.csv", CSV)
    assert ff.read(tmp_path / "data.zip") == EXPECTED


def test_single_fence_between_rows_is_a_cell(write_file):
    frame = ff.read_table(write_file("token\nif\n```\nelse\n"))
    assert frame["token"].tolist() == ["if", "```", "else"]


def test_md_file_is_searched_for_its_table(write_file):
    prose = "Some text, and more.\n" * 60
    assert ff.read(write_file(prose + TABLE, "notes.md")) == EXPECTED
    with pytest.raises(ff.InputError, match="no Markdown table"):
        ff.read_table(write_file(prose, "notes.md"))
