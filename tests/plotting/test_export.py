import json
import subprocess
import sys
import unicodedata
from itertools import batched
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.colors import to_rgb
from matplotlib.image import imread

import fuzzyfca as ff
from fuzzyfca.plotting import style

SUFFIXES = [".svg", ".png", ".pdf", ".tex", ".tikz", ".dot", ".html"]


def read_svg_texts(path):
    return [text.text for text in ElementTree.parse(path).iterfind(".//{*}text")]


def run_command(*command, **options):
    return subprocess.run(command, capture_output=True, check=True, **options).stdout.decode()


@pytest.fixture(name="special_lattice", scope="module")
def build_special_lattice(special_context):
    return ff.concept_lattice(special_context)


def test_svg_escapes_names(tmp_path, special_context, special_lattice, special_names):
    constraints = ff.Constraints(exclusive=[special_names])
    for result, count in (special_lattice, 2), (special_context, 2), (constraints, 1):
        ff.write(result, tmp_path / "names.svg")
        texts = read_svg_texts(tmp_path / "names.svg")
        assert [texts.count(name) for name in special_names] == [count] * len(special_names)


def test_dot_escapes_names(tmp_path, special_lattice, special_names, find_executable):
    ff.write(special_lattice, tmp_path / "names.dot")
    run_command(find_executable("dot"), "-Tsvg", "-O", tmp_path / "names.dot")
    assert set(special_names) <= set(read_svg_texts(tmp_path / "names.dot.svg"))


def test_pdf_preserves_names(tmp_path, special_lattice, special_names, find_executable):
    ff.write(special_lattice, tmp_path / "names.pdf")
    text = run_command(find_executable("pdftotext"), "-raw", tmp_path / "names.pdf", "-").replace(
        " ", ""
    )
    assert all(name.replace(" ", "") in text for name in special_names)


def test_tikz_escapes_names(tmp_path, special_lattice):
    ff.write(special_lattice, tmp_path / "names.tikz")
    picture = (tmp_path / "names.tikz").read_text(encoding="utf-8")
    assert picture.startswith(r"\begin{tikzpicture}")
    for escaped in r"{50\%\_\$x\$}", r"{a \& b}", r"\textless{}/script\textgreater{}":
        assert escaped in picture


def test_tikz_compiles_to_one_page(tmp_path, special_lattice, find_executable):
    ff.write(special_lattice, tmp_path / "names.tex")
    log = run_command(
        find_executable("pdflatex"), "-halt-on-error", "-no-shell-escape", "names.tex", cwd=tmp_path
    )
    assert "(1 page," in log
    text = run_command(find_executable("pdftotext"), "-raw", tmp_path / "names.pdf", "-")
    assert all(name in text for name in ("</script>", "a & b", "50%", "$x$", '"q"'))


def test_svg_replaces_control_characters(tmp_path):
    ff.write(ff.concept_lattice(ff.Context([[1]], ["a\x00b"], ["c\nd"])), tmp_path / "a.svg")
    assert {"a b", "c d"} <= set(read_svg_texts(tmp_path / "a.svg"))


def test_dot_contains_nodes_and_edges(tmp_path, find_executable):
    ff.write(ff.concept_lattice(ff.Context(1 - np.eye(3), "xyz", "abc")), tmp_path / "cube.gv")
    graph = json.loads(run_command(find_executable("dot"), "-Tjson0", tmp_path / "cube.gv"))
    assert (len(graph["objects"]), len(graph["edges"])) == (8, 12)
    assert "Extent: x, y, z" in graph["objects"][0]["tooltip"]
    assert "threshold 0.5" in graph["label"]


def read_tooltips(path):
    anchors = ElementTree.parse(path).iterfind(".//{*}a")
    return [anchor.get("{http://www.w3.org/1999/xlink}title") for anchor in anchors]


def test_dot_escapes_tooltips(tmp_path, special_names, find_executable):
    names = [*special_names, "a\\N\\G b", "c\\nd\\", '\\"']
    ff.write(ff.concept_lattice(ff.Context(np.eye(len(names)), names, names)), tmp_path / "a.dot")
    run_command(find_executable("dot"), "-Tsvg", "-O", tmp_path / "a.dot")
    expected = {f"Intent: {name}\nExtent: {name}\nSupport: 1" for name in names}
    assert expected <= set(read_tooltips(tmp_path / "a.dot.svg"))


@pytest.mark.parametrize("word", ["question ", '\\"', "𝔸"])
def test_dot_splits_strings_over_graphviz_limit(tmp_path, word, find_executable):
    names = [f"{index} {word * 200}?" for index in range(100)]
    ff.write(ff.concept_lattice(ff.Context(np.ones((1, 100)), ["g"], names)), tmp_path / "a.dot")
    run_command(find_executable("dot"), "-Tsvg", "-O", tmp_path / "a.dot")
    expected = f"Intent: {', '.join(names)}\nExtent: g\nSupport: 1"
    assert read_tooltips(tmp_path / "a.dot.svg") == [expected]


def test_pdflatex_typesets_documented_letters(tmp_path, find_executable):
    code_points = [*range(0xA1, 0x180), *range(0x1EA0, 0x1EFA), *range(0x388, 0x3CF)]
    letters = [
        letter
        for letter in map(chr, code_points)
        if unicodedata.category(letter) != "Cn" and letter not in "ĦħĸĿŀŉŦŧſ"
    ]
    names = ["mięso", "đak", "þing", "«oui»", "Việt", "Αθήνα", "‹‚„ȘțơưƠƯΆ›"]
    names += map("".join, batched(letters, 30, strict=False))
    context = ff.Context(np.eye(len(names)), attributes=names)
    ff.write(ff.concept_lattice(context), tmp_path / "names.tex")
    run_command(
        find_executable("pdflatex"), "-halt-on-error", "-no-shell-escape", "names.tex", cwd=tmp_path
    )
    assert b"Missing character" not in (tmp_path / "names.log").read_bytes()
    text = run_command(find_executable("pdftotext"), "-raw", tmp_path / "names.pdf", "-")
    assert all(fragment in text for fragment in ("ing", "oui", "θ"))


def test_pdf_embeds_cff_font_as_type_3(tmp_path, monkeypatch, fruit, find_executable):
    fonts = run_command(
        find_executable("fc-list"), "-f", "%{file}\n", "Noto Sans CJK JP:style=Regular"
    )
    if not fonts:
        pytest.skip("needs the font Noto Sans CJK")
    # Matplotlib's cached font list can be older than the font, or hold other CJK fonts.
    manager = font_manager.fontManager
    monkeypatch.setattr(manager, "ttflist", [e for e in manager.ttflist if e.name == "DejaVu Sans"])
    manager.addfont(fonts.splitlines()[0])
    context = ff.Context(np.eye(2), ["東京", "한국어"], ["a", "b"])
    for result, font_type, name in [
        (ff.concept_lattice(context), "Type 3", "東京"),
        (context, "Type 3", "한국어"),
        (fruit, "CID TrueType", "plum"),
    ]:
        ff.write(result, path := tmp_path / "names.pdf")
        report = subprocess.run([find_executable("pdffonts"), path], capture_output=True, text=True)
        assert report.stderr == ""
        assert font_type in report.stdout
        assert name in "".join(run_command(find_executable("pdftotext"), "-raw", path, "-").split())


@pytest.fixture(name="tiny_lattices", scope="module")
def build_tiny_lattices():
    return [
        ff.concept_lattice(np.eye(2), min_support=5),
        ff.concept_lattice(np.ones((2, 2))),
        ff.concept_lattice(np.ones((0, 2)), ff.OneSided()),
        ff.concept_lattice(np.ones((2, 0)), ff.Closure()),
    ]


@pytest.mark.parametrize("suffix", [suffix for suffix in SUFFIXES if suffix != ".png"])
def test_write_draws_trivial_lattices(tmp_path, tiny_lattices, suffix, find_executable):
    for lattice, caption in zip(tiny_lattices, ["0 concepts"] + ["1 concept"] * 3, strict=True):
        ff.write(lattice, path := tmp_path / f"small{suffix}")
        text = (
            run_command(find_executable("pdftotext"), path, "-")
            if suffix == ".pdf"
            else path.read_text()
        )
        assert caption in text


def test_png_draws_trivial_lattices(tmp_path, tiny_lattices):
    expected_colors = [
        {style.DARK_GRAY},  # the caption
        {style.DARK_GRAY, style.FOREGROUND, style.BLUE, style.ORANGE},
        {style.DARK_GRAY, style.FOREGROUND, style.BLUE},
        {style.DARK_GRAY, style.FOREGROUND, style.ORANGE},
    ]
    for lattice, expected in zip(tiny_lattices, expected_colors, strict=True):
        ff.write(lattice, path := tmp_path / "small.png")
        pixels = imread(path)[..., :3]
        actual = {
            color
            for color in expected_colors[1]
            if np.isclose(pixels, to_rgb(color), atol=0.002).all(axis=-1).any()
        }
        assert actual == expected


def test_write_is_deterministic_and_avoids_pyplot(tmp_path, fruit):
    ff.write(fruit, tmp_path / "fruit.csv")
    script = f"""
import sys, fuzzyfca as ff
context = ff.read("../fruit.csv")
for suffix in {SUFFIXES}:
    ff.write(ff.concept_lattice(context), "lattice" + suffix)
for suffix in ".svg", ".pdf":
    ff.write(context, "context" + suffix)
assert "matplotlib.pyplot" not in sys.modules
"""
    (tmp_path / "subprocess").mkdir()
    run_command(sys.executable, "-c", script, cwd=tmp_path / "subprocess")
    paths = list((tmp_path / "subprocess").iterdir())
    assert len(paths) == len(SUFFIXES) + 2
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "savefig.transparent": True}):
        settings = dict.copy(matplotlib.rcParams)
        for other_path in paths:
            result = ff.concept_lattice(fruit) if other_path.stem == "lattice" else fruit
            ff.write(result, tmp_path / other_path.name)
            assert (tmp_path / other_path.name).read_bytes() == other_path.read_bytes(), (
                other_path.name
            )
        assert dict.copy(matplotlib.rcParams) == settings


def test_write_rejects_invalid_input_and_leaves_no_file(tmp_path, fruit):
    lattice = ff.concept_lattice(fruit)
    for result, name, options, message in [
        (lattice, "a.svg", {"label": "full"}, "Did you mean 'labels'"),
        (lattice, "a.html", {"labels": "ful"}, "Did you mean 'full'"),
        (lattice, "a.png", {"top": 0}, "top must be an integer"),
        (lattice, "a.html", {"rules": "all"}, "rules takes the result of implications"),
        (fruit, "a.dot", {}, "Choose .svg, .png, .pdf"),
        (fruit.to_frame(), "a.svg", {}, "DataFrame cannot be drawn"),
        (ff.FuzzyCMeans(), "a.svg", {}, "fit it first"),
        (ff.iter_concepts(fruit), "a.svg", {}, "result of concept_lattice"),
    ]:
        with pytest.raises(ff.InputError, match=message):
            ff.write(result, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
