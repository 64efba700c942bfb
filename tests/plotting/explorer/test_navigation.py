"""The explorer's address, saved diagram, dragging, narrow layout and keyboard focus."""

import numpy as np
import pytest
from explorer_actions import (
    drag_element,
    get_center,
    get_listed_names,
    is_in_view,
    list_svg_texts,
    locate_choice,
    locate_node,
    submit_search,
)

import fuzzyfca as ff
from fuzzyfca.plotting import style
from fuzzyfca.plotting.explorer.page import render_explorer

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect

PHONE_SIZE = {"width": 400, "height": 700}


@pytest.fixture(name="fruit_page", scope="module")
def write_fruit_page(fruit):
    rules = ff.association_rules(fruit, min_support=1, min_confidence=0.5)
    return render_explorer(ff.concept_lattice(fruit), "fruit", rules=rules)


@pytest.fixture(name="wide_page", scope="module")
def write_wide_page():
    """A page whose picker and panel both overflow."""
    cells = np.random.default_rng(0).random((5, 90)) < 0.6
    context = ff.Context(cells.repeat(40, axis=0), attributes=[f"item {i}" for i in range(90)])
    return render_explorer(ff.concept_lattice(context), "wide")


def get_visible_state(page):
    page.wait_for_selector("#status:not(:empty)", state="attached")
    return page.evaluate(
        """() => {
          const findAll = selector => [...document.querySelectorAll(selector)];
          const sheet = ".sheet:not([hidden])";
          const texts = findAll(
            `#details, #least, [aria-selected="true"], [aria-pressed="true"], ${sheet} table`
          );
          return [
            texts.map(element => element.textContent),
            findAll(`${sheet} input, #support`).map(input => input.value),
            findAll(".node, .label").map(element => element.getAttribute("transform")),
            findAll(".node").map(node => [...node.classList].sort()),
          ];
        }"""
    )


def test_address_restores_every_state(open_explorer, fruit_page):
    page = open_explorer(fruit_page)
    actions = [
        lambda: submit_search(page, "plum"),
        lambda: locate_node(page, 1).click(),
        lambda: page.click("#walk"),
        lambda: locate_choice(page, "red").click(),
        lambda: page.press("#support", "ArrowRight"),
        lambda: drag_element(page, locate_node(page, 1), 40, 0),
        lambda: page.click("#tab-rules"),
        lambda: page.locator("#view-rules input").press_sequentially("red"),
        lambda: page.get_by_role("button", name="lift").click(),
        lambda: page.locator("#view-rules td button").first.click(),
    ]
    history = [(page.evaluate("location.hash"), get_visible_state(page))]
    for action in actions:
        action()
        history.append((page.evaluate("location.hash"), get_visible_state(page)))
        assert history[-1][1] != history[-2][1]
    for step, entries in (-1, history[-2::-1]), (1, history[1:]):
        for fragment, expected in entries:
            page.evaluate(
                """step => new Promise(resolve => {
                  addEventListener("popstate", () => resolve(), {once: true});
                  history.go(step);
                })""",
                step,
            )
            assert (page.evaluate("location.hash"), get_visible_state(page)) == (fragment, expected)
    for fragment, expected in history[1::2] + history[-1:]:
        assert get_visible_state(open_explorer(fruit_page, fragment[1:])) == expected


def test_address_of_other_data_selects_no_concept(open_explorer, fruit_page, fruit):
    page = open_explorer(fruit_page)
    locate_node(page, 1).click()
    stale = page.evaluate("location.hash.slice(1)")
    other_page = render_explorer(ff.concept_lattice(fruit, ff.Threshold(0.8)), "fruit")
    for fragment in stale, "pick=red*1&pick=blue*1", "object=kiwi&tab=x&move=1&stop=-1":
        page = open_explorer(other_page, fragment)
        expect(page.locator("#address-notice")).to_be_visible()
        expect(page.locator("#details")).to_be_hidden()


def test_drags_survive_reload_and_have_undo_and_reset(open_explorer, fruit_page):
    page = open_explorer(fruit_page)
    states = [get_visible_state(page)]
    for handle in locate_node(page, 1), page.locator(".label").first:
        drag_element(page, handle, 50, 5)
        states.append(get_visible_state(page))
    page.reload()
    assert get_visible_state(page) == states[2] != states[1] != states[0]
    for button, expected in ("#reset", 0), ("#undo", 2), ("#undo", 1), ("#undo", 0):
        page.click(button)
        assert get_visible_state(page) == states[expected]
    expect(page.locator("#undo")).to_be_disabled()


def test_saved_svg_is_opaque_and_names_the_selection(open_explorer, save_svg, fruit_page):
    _, picture = save_svg(open_explorer(fruit_page, "pick=sweet*1"))
    opacities = {v for e in picture.iter() for key, v in e.items() if key.endswith("opacity")}
    assert opacities == {"1"}
    strokes = {line.get("class"): line.get("stroke") for line in picture.iterfind(".//{*}line")}
    assert (strokes["edge above"], strokes["edge below"]) == (style.BLUE, style.VERMILION)
    caption = "Selected: the concept of sweet: sweet, ripe; support 3."
    assert caption in " ".join(list_svg_texts(picture))


@pytest.mark.parametrize("size", [{"width": 1200, "height": 640}, PHONE_SIZE], ids=str)
def test_pick_keeps_chips_fixed_and_answer_in_view(open_explorer, wide_page, size):
    page = open_explorer(wide_page, size=size)
    for name in "item 89", "item 88":
        choice = locate_choice(page, name)
        choice.scroll_into_view_if_needed()
        page.locator("#answer").evaluate("element => element.scrollTop = 500")
        center = get_center(choice)
        page.mouse.click(*center)
        expect(choice).to_have_attribute("aria-pressed", "true")
        assert get_center(choice) == center
        for selector in "#details h2", "#details dd", "#intent .name":
            assert is_in_view(page.locator(selector).first), selector


def test_fit_includes_dragged_nodes_and_follows_resize(open_explorer, fruit_page):
    page = open_explorer(fruit_page)
    for _ in range(6):
        page.keyboard.press("-")
    drag_element(page, locate_node(page, 1), -300, 0)
    page.click("#fit")
    for size in {"width": 1200, "height": 800}, {"width": 720, "height": 500}:
        page.set_viewport_size(size)
        page.wait_for_function(
            """() => {
              const [frame, scene] = ["diagram", "scene"].map(
                id => document.getElementById(id).getBoundingClientRect()
              );
              return frame.left < scene.left && scene.right < frame.right
                && scene.bottom < frame.bottom;
            }"""
        )


def test_label_is_dragged_without_its_node(open_explorer, fruit_page):
    page = open_explorer(fruit_page)
    label = page.locator(".label", has_text="plum")
    node_centers, (x, y) = list(map(get_center, page.locator(".node").all())), get_center(label)
    drag_element(page, label, 120, 30)
    assert get_center(label) == pytest.approx([x + 120, y + 30], abs=2)
    assert list(map(get_center, page.locator(".node").all())) == node_centers
    expect(page.locator(".leader[d]")).to_have_count(1)
    expect(page.locator("#details")).to_be_hidden()


def test_narrow_page_is_legible_and_shows_the_answer(open_explorer, wide_page):
    page = open_explorer(wide_page, size=PHONE_SIZE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE_SIZE["width"]
    assert style.FONT_SIZE * page.locator("#scene").evaluate("scene => scene.getCTM().a") >= 11
    page.click("#fit")
    page.mouse.click(*get_center(locate_node(page, 1)))
    for selector in ".node.selected", "#details h2", "#details dd", "#intent .name":
        assert is_in_view(page.locator(selector).first), selector


def test_swipe_scrolls_the_page_only_beside_the_drawing(open_explorer, wide_page, browser_name):
    if browser_name != "chromium":
        pytest.skip("touch gestures need the Chrome DevTools Protocol")
    page = open_explorer(wide_page, size=PHONE_SIZE)
    session = page.context.new_cdp_session(page)

    def swipe_up(x, y):
        page.evaluate("scrollTo(0, 0)")
        for kind, dy in ("touchStart", 0), *(("touchMove", 20 * step) for step in range(1, 6)):
            points = [{"x": x, "y": y - dy}]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        session.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})
        return page.evaluate("scrollY")

    x, y = get_center(page.locator("#diagram"))
    assert swipe_up(x, y) == 0
    assert swipe_up(10, y) > 0
    page.click("#fit")
    page.click("#zoom-out")
    assert swipe_up(35, y) > 0
    session.detach()


def test_focus_follows_search_and_never_drops_to_body(open_explorer, fruit_page):
    page = open_explorer(fruit_page)
    for _ in range(9):
        page.keyboard.press("+")
    for name in "lime", "sweet":
        page.keyboard.press("/")
        page.keyboard.type(name)
        page.keyboard.press("Enter")
        expect(page.locator(".node.selected")).to_be_focused()
        assert is_in_view(page.locator(":focus"))
    presses = [
        ("#picks button", "Enter"),
        ("#choices button", "Enter"),
        ("#unpick", "Enter"),
        ('.node[tabindex="0"]', "Enter"),
        ("#uppers button", "Enter"),
        ("#walk", "Enter"),
        ("#overview", "Enter"),
        ("#extent button", "Enter"),
        ("#walk", "Enter"),
        (".node.selected", "Escape"),
    ]
    for selector, key in presses:
        page.locator(selector).first.press(key)
        assert page.evaluate("document.activeElement.tagName") != "BODY", selector
        assert is_in_view(page.locator(":focus")), selector


@pytest.mark.parametrize("selector", ["#search", "#picks select", "#support", ".node.selected"])
def test_escape_clears_from_any_control(open_explorer, fruit, selector):
    lattice = ff.concept_lattice(fruit, ff.OneSided())
    page = open_explorer(lattice, "pick=red*0.5&view=neighbours", rules=False)
    page.fill("#search", "pl")
    assert get_listed_names(page, "intent") == ["red (0.5)"]
    page.press(selector, "Escape")
    expect(page.locator("#search")).to_be_empty()
    expect(page.locator('.selected, [aria-pressed="true"], #overview:visible')).to_have_count(0)
