"""The explorer, driven in a real browser. Every test also fails on an error or a request."""

import re

import numpy as np
import pytest
from explorer_actions import (
    get_column,
    get_listed_names,
    list_svg_texts,
    locate_choice,
    locate_node,
    submit_search,
)
from scipy import sparse

import fuzzyfca as ff
from fuzzyfca.core.degrees import format_graded_name
from fuzzyfca.plotting.diagram import lattice as diagram
from fuzzyfca.plotting.explorer import payload
from fuzzyfca.plotting.explorer.page import render_explorer
from fuzzyfca.rules.default_rules import mine_default_rules

playwright = pytest.importorskip("playwright.sync_api", reason="the browser tests need Playwright")
expect = playwright.expect


@pytest.fixture(name="fruit_page", scope="module")
def write_fruit_page(fruit, constraints):
    lattice = ff.concept_lattice(fruit, constraints=constraints)
    return render_explorer(lattice, "fruit", rules=mine_default_rules(lattice))


def format_sorted_members(members):
    return sorted(
        format_graded_name(name, round(degree * 1e6), 3) for name, degree in members.items()
    )


CUSTOM_LOGIC = [[0, 0, 0, 0], [0, 0, 0, 0.25], [0, 0, 0.75, 0.75], [0, 0.25, 0.75, 1]]


@pytest.mark.parametrize(
    "method",
    [
        ff.Threshold(0.6),
        ff.OneSided(),
        ff.Closure("godel"),
        ff.Closure("lukasiewicz", grades=4),
        ff.Closure("lukasiewicz", crisply_generated=True),
        ff.Closure(CUSTOM_LOGIC),
    ],
    ids=str,
)
@pytest.mark.parametrize("min_support", [0, 3])
def test_details_show_extent_and_intent(open_explorer, fruit, method, min_support):
    context = fruit if min_support else fruit.select(attributes=["sweet", "red"])
    lattice = ff.concept_lattice(context, method, min_support=min_support)
    page = open_explorer(lattice)
    actual = page.locator(".node").evaluate_all(
        """nodes => nodes.map(node => {
          node.dispatchEvent(new MouseEvent("click"));
          const names = part => [...document.querySelectorAll(`#${part} .name`)];
          return ["intent", "extent"].map(part => names(part).map(name => name.textContent).sort());
        })"""
    )
    expected = [
        [format_sorted_members(c.intent) if c.extent else [], format_sorted_members(c.extent)]
        for c in lattice
    ]
    assert sorted(actual) == sorted(expected)
    expect(page.locator("#summary")).to_contain_text(str(lattice.method))


def test_click_highlights_ancestors_and_descendants(open_explorer):
    page = open_explorer(
        ff.concept_lattice(ff.Context([[1, 1, 0], [1, 0, 1], [0, 1, 1]], "xyz", "abc"))
    )
    assert (page.locator(".node").count(), page.locator(".edge").count()) == (8, 12)
    locate_node(page, 0).click()  # it has no label of its own
    assert (get_listed_names(page, "intent"), get_listed_names(page, "extent")) == (
        [],
        ["x", "y", "z"],
    )
    page.locator(".label", has_text=re.compile("^a$")).click()
    assert (get_listed_names(page, "intent"), get_listed_names(page, "extent")) == (
        ["a"],
        ["x", "y"],
    )
    highlight_counts = [
        page.locator(kind).count() for kind in (".node.dim", ".edge.above", ".edge.below")
    ]
    assert highlight_counts == [3, 1, 4]
    assert page.locator("#details dd").all_text_contents() == ["2 (66.7%)", "0.25", "0.4", "1"]
    page.locator("#lowers button", has_text="+ b").click()
    assert get_listed_names(page, "extent") == ["x"]
    page.locator("#lowers button").click()
    expect(page.locator("#details h2")).to_contain_text("Nothing")
    page.locator("#diagram").click(position={"x": 5, "y": 5})
    expect(page.locator(".dim")).to_have_count(0)


def test_counts_mode_shows_only_intents_and_supports(open_explorer, fruit, constraints):
    page = open_explorer(ff.concept_lattice(fruit, constraints=constraints), labels="counts")
    submit_search(page, "sweet")
    assert get_listed_names(page, "intent") == ["sweet", "ripe"]
    expect(page.locator("#details dd").first).to_have_text("3 (60%)")
    expect(page.locator("#extent, body > .notice")).to_have_count(0)
    page.fill("#search", "plum")
    expect(page.locator("#matches")).to_have_text("No name matches.")


def test_drag_selects_no_text(open_explorer, fruit_page):
    page = open_explorer(fruit_page)
    expect(page.locator("#diagram")).to_have_css("user-select", "none")
    # Chromium treats both spellings as one property, so Safari's is checked in the source.
    assert re.search(r"#diagram \{[^}]*-webkit-user-select: none;", fruit_page)


def test_search_finds_objects_and_attributes(open_explorer, fruit_page):
    page = open_explorer(fruit_page)
    submit_search(page, "CHER")
    assert get_listed_names(page, "intent") == ["sweet", "ripe", "red"]
    page.fill("#search", "our")
    page.get_by_role("option").click()
    assert get_listed_names(page, "extent") == ["lime", "currant (0.75)"]
    page.fill("#search", "kiwi")
    expect(page.locator("#matches")).to_have_text("No name matches.")


def test_picker_selects_attribute_concept(open_explorer, fruit, constraints):
    page = open_explorer(ff.concept_lattice(fruit, ff.OneSided(), constraints=constraints))
    page.locator("#choices button", has_text="red").click()
    assert get_listed_names(page, "extent") == ["plum", "cherry", "currant"]
    page.locator("#picks select").select_option(label="≥ 1")
    assert get_listed_names(page, "extent") == ["cherry"]
    page.locator("#choices button", has_text="sour").click()
    expect(page.locator("#details .alert")).to_have_text("No object has both.")


def test_slider_filters_concepts_by_support(open_explorer, fruit_page, fruit, constraints):
    page, supports = (
        open_explorer(fruit_page),
        ff.concept_lattice(fruit, constraints=constraints).supports,
    )
    for min_support in np.unique(supports):
        expect(page.locator("#least")).to_have_text(str(min_support))
        assert page.locator(".node").count() == (supports >= min_support).sum()
        assert all(name in page.text_content("#scene") for name in fruit.objects)
        page.press("#support", "ArrowRight")


def test_save_keeps_dragged_node_position(open_explorer, save_svg, fruit_page):
    page = open_explorer(fruit_page)
    before = locate_node(page, 1).get_attribute("transform")
    locate_node(page, 1).hover()
    page.mouse.down()
    page.mouse.move(30, 5)
    page.mouse.up()
    assert (after := locate_node(page, 1).get_attribute("transform")) != before
    assert locate_node(page, 1).bounding_box()["y"] > locate_node(page, 0).bounding_box()["y"]
    name, picture = save_svg(page)
    assert name == "fruit.svg"
    assert picture.find(".//*[@data-concept='1']").get("transform") == after
    assert any("threshold 0.5" in text for text in list_svg_texts(picture))


def test_viewport_pans_and_zooms(open_explorer, fruit_page):
    page = open_explorer(fruit_page)
    fitted = locate_node(page, 0).bounding_box()
    page.mouse.move(20, 300)
    page.mouse.down()
    page.mouse.move(60, 300)
    page.mouse.up()
    assert locate_node(page, 0).bounding_box()["x"] == pytest.approx(fitted["x"] + 40, abs=0.1)
    page.keyboard.press("+")
    assert locate_node(page, 0).bounding_box()["width"] == pytest.approx(
        1.3 * fitted["width"], abs=0.1
    )
    page.click("#fit")
    assert locate_node(page, 0).bounding_box() == pytest.approx(fitted, abs=0.1)


def test_keyboard_reaches_concepts_and_tabs(open_explorer, fruit_page):
    page = open_explorer(fruit_page)
    page.focus("#save")
    for key in "Tab", "ArrowDown", "Enter":
        page.keyboard.press(key)
    expect(page.locator(".node.selected")).to_be_focused()
    assert page.locator("#uppers button").count() == 1
    page.keyboard.press("Escape")
    expect(page.locator("#details")).to_be_hidden()
    page.keyboard.press("/")
    expect(page.locator("#search")).to_be_focused()
    page.press("#tab-diagram", "ArrowRight")
    expect(page.locator("#view-rules")).to_be_visible()


def test_theme_follows_toggle(open_explorer, fruit_page):
    page = open_explorer(fruit_page)
    for expected in "rgb(20, 23, 29)", "rgb(255, 255, 255)":
        page.click("#theme")
        expect(page.locator("body")).to_have_css("background-color", expected)


def test_theme_follows_media_query(open_explorer, fruit_page, browser_name):
    if browser_name != "chromium":
        pytest.skip("Firefox ESR cannot emulate media features")
    page = open_explorer(fruit_page)
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 29)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="light")


def test_tabs_list_rules_and_repairs(open_explorer, fruit_page, fruit, constraints):
    page = open_explorer(fruit_page)
    page.click("#tab-rules")
    assert page.locator("#view-rules tbody tr").count() == len(
        ff.implications(fruit, constraints=constraints)
    )
    page.click("#tab-repairs")
    page.fill("#view-repairs input", "cherry")
    cells = page.locator("#view-repairs tbody tr:visible td").all_text_contents()
    assert cells == [
        "cherry",
        "ripe",
        "0.5",
        "1",
        ff.repair(fruit, constraints).changes["reason"].iloc[-1],
    ]

    rules = ff.association_rules(fruit, min_support=1, min_confidence=0.5)
    page = open_explorer(ff.concept_lattice(fruit), rules=rules)
    page.click("#tab-rules")
    page.get_by_role("button", name="lift").click()
    lifts = get_column(page, "rules", 5)
    assert list(map(float, lifts)) == pytest.approx(sorted(rules.lifts, reverse=True), rel=5e-3)


def test_page_escapes_names(open_explorer, save_svg, special_context, special_names):
    page = open_explorer(ff.concept_lattice(special_context), title=special_names[0])
    assert page.title() == special_names[0]
    assert set(special_names) <= set(page.locator(".label text").all_text_contents())
    page.click("#tab-rules")
    assert all(name in page.text_content("#view-rules") for name in special_names)
    page.click("#tab-diagram")
    for name in special_names:
        submit_search(page, name)
        assert get_listed_names(page, "intent") == get_listed_names(page, "extent") == [name]
        page.reload()
        expect(page.locator("#intent")).to_have_text(name)
        page.click("#unpick")
    assert set(special_names) <= set(list_svg_texts(save_svg(page)[1]))


def test_search_reaches_hidden_concepts(open_explorer):
    objects = [f"g{number}" for number in range(1500)]
    page = open_explorer(ff.concept_lattice(ff.Context(np.tri(1500), objects)), rules=False)
    assert page.locator(".node").count() == 60
    expect(page.locator("#status")).to_contain_text("1,440 hidden")
    submit_search(page, "g1400")
    assert page.locator(".node").count() == 3
    locate_node(page, 1401).click()
    expect(page.locator("#details dd").first).to_contain_text("99 ")
    page.locator("#extent .link").click()
    assert get_listed_names(page, "extent") == objects[1401:]
    page.click("#overview")
    assert page.locator(".node").count() == 60


def test_page_reports_exceeded_limits(open_explorer, monkeypatch):
    monkeypatch.setattr(payload, "MAX_OBJECTS", 4)
    monkeypatch.setattr(diagram, "MAX_DRAWN_IN_FULL", 7)
    lattice = ff.concept_lattice(sparse.csr_array(1 - np.eye(6)))
    page = open_explorer(render_explorer(lattice, "part", 7, top=1))
    notices = " ".join(page.locator("body > .notice").all_text_contents())
    assert "most supported of the 64 concepts" in notices
    assert "first 4 of the 6 objects" in notices
    for attribute in "012":
        locate_choice(page, attribute).click()
    expect(page.locator("#details .alert")).to_contain_text("This page lacks their concept.")
    expect(page.locator("#extent")).to_have_count(0)


def test_page_reports_empty_lattice(open_explorer, fruit):
    page = open_explorer(ff.concept_lattice(fruit, min_support=9))
    expect(page.locator("#status")).to_have_text("No concept has a support of 9.")
    submit_search(page, "plum")
    expect(page.locator("#details")).to_be_hidden()


def test_notebook_embeds_explorer(open_explorer, fruit):
    page = open_explorer('<meta charset="utf-8">' + ff.concept_lattice(fruit)._repr_html_())
    frame = page.frames[-1]
    locate_node(frame, 0).click()
    assert get_listed_names(frame, "extent") == list(fruit.objects)


def test_log_stability_separates_concepts_of_stability_one(open_explorer):
    page = open_explorer(ff.concept_lattice(np.eye(2).repeat([70, 200], axis=0)))
    for concept, expected in (1, "200"), (2, "70"):
        locate_node(page, concept).click()
        expect(page.locator("dl div", has_text="Log stability").locator("dd")).to_have_text(
            expected
        )
