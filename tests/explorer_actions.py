"""User actions and queries on an explorer page, for the browser tests."""


def locate_node(page, concept):
    return page.locator(f'.node[data-concept="{concept}"]')


def locate_choice(page, name):
    return page.locator("#choices").get_by_role("button", name=name, exact=True)


def get_listed_names(page, part):
    return page.locator(f"#{part} .name").all_text_contents()


def get_column(page, tab, number):
    return page.locator(f"#view-{tab} td:nth-child({number})").all_text_contents()


def submit_search(page, text):
    page.fill("#search", text)
    page.press("#search", "Enter")


def get_center(locator):
    return locator.evaluate(
        """element => {
          const {x, y, width, height} = element.getBoundingClientRect();
          return [x + width / 2, y + height / 2];
        }"""
    )


def drag_element(page, locator, dx, dy):
    x, y = map(round, get_center(locator))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + dx, y + dy)
    page.mouse.up()


def is_in_view(locator):
    """Whether the center of the element is on screen, and not clipped or covered."""
    return locator.evaluate(
        """element => {
          const {x, y, width, height} = element.getBoundingClientRect();
          return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
    )


def list_svg_texts(picture):
    return ["".join(text.itertext()) for text in picture.iterfind(".//{*}text")]
