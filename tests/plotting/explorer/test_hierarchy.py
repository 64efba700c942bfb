import numpy as np
import pytest
from explorer_actions import locate_node, submit_search

import fuzzyfca as ff
from fuzzyfca.plotting.dispatch import build_picture
from fuzzyfca.plotting.explorer.page import render_explorer

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect


@pytest.fixture(name="hierarchy", scope="module")
def build_sample_hierarchy():
    context = ff.Context(1 - np.eye(4), "wxyz", "abcd")
    return ff.build_hierarchy(context, names={ff.build_hierarchy(context)["a"].id: "<Alpha>"})


def test_diagram_has_the_classes_and_their_covers(hierarchy, tmp_path):
    drawing = build_picture(hierarchy, {})
    assert [list(edge[:2]) for edge in drawing.edges] == hierarchy.covers.tolist()
    assert [line.text for line in drawing.nodes[hierarchy["<Alpha>"].index].above] == [
        "<Alpha>",
        "a",
    ]
    assert "8 classes" in drawing.caption[0]
    assert len(build_picture(hierarchy, {"top": 5}).edges) == 3
    ff.write(hierarchy, tmp_path / "classes.html")
    assert "Showing all 8 classes" in (tmp_path / "classes.html").read_text("utf-8")


def test_explorer_shows_labels(hierarchy, open_explorer):
    page = open_explorer(render_explorer(hierarchy, "classes"))
    locate_node(page, hierarchy["<Alpha>"].index).click()
    expect(page.get_by_role("heading", name="<Alpha>")).to_be_visible()
    submit_search(page, "w")
    expect(page.get_by_role("heading", name="w", exact=True)).to_be_visible()
