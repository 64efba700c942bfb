"""A real browser: Chromium, or Firefox if the environment variable TEST_BROWSER is "firefox"."""

import os
from xml.etree import ElementTree

import pytest

import fuzzyfca as ff

DESKTOP_SIZE = {"width": 1200, "height": 800}


@pytest.fixture(name="browser_name", scope="session")
def get_browser_name():
    return os.environ.get("TEST_BROWSER", "chromium")


@pytest.fixture(name="download_directory", scope="module")
def create_download_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(name="browser_tab", scope="module")
def open_browser_tab(browser_name, download_directory, find_executable):
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    with playwright.sync_playwright() as driver:
        if browser_name == "firefox":  # this channel drives a stock Firefox by WebDriver BiDi
            path = find_executable("firefox-esr", "firefox")
            browser = driver.firefox.launch(
                channel="moz-firefox",
                executable_path=path,
                downloads_path=download_directory,
                firefox_user_prefs={
                    "browser.download.alwaysOpenPanel": False
                },  # it takes the focus
            )
        else:
            path = find_executable("chromium", "chromium-browser", "google-chrome")
            browser = driver.chromium.launch(executable_path=path)
        yield browser.new_page(viewport=DESKTOP_SIZE)
        browser.close()


@pytest.fixture
def open_explorer(browser_tab, tmp_path):
    """Open a lattice's page, or a page given as text. An error or a request fails the test."""
    path, errors = tmp_path / "lattice.html", []
    listeners = {
        "console": lambda message: errors.append(message.text),
        "pageerror": lambda error: errors.append(error),
        "request": lambda request: (
            request.url.startswith((path.as_uri(), "data:", "blob:")) or errors.append(request.url)
        ),
    }
    for event, listener in listeners.items():
        browser_tab.on(event, listener)

    def open_page(content, fragment="", size=DESKTOP_SIZE, **options):
        if isinstance(content, str):
            path.write_text(content, encoding="utf-8")
        else:
            ff.write(content, path, **options)
        if browser_tab.url.startswith(path.as_uri()):  # a change of fragment would not reload
            browser_tab.goto("about:blank")
        if browser_tab.viewport_size != size:
            browser_tab.set_viewport_size(size)
        browser_tab.goto(f"{path.as_uri()}#{fragment}")
        browser_tab.frames[-1].wait_for_selector("#status:not(:empty)", state="attached")
        return browser_tab

    yield open_page
    for event, listener in listeners.items():
        browser_tab.remove_listener(event, listener)
    assert not errors


@pytest.fixture
def save_svg(browser_name, download_directory):
    """Return a function that clicks "Save SVG", and returns the file's name and parsed content."""

    def save_from_chromium(page):
        with page.expect_download() as download:
            page.click("#save")
        return download.value.suggested_filename, ElementTree.parse(download.value.path())

    def save_from_firefox(page):
        # Playwright emits no download event for a blob in Firefox, so the directory is polled.
        page.click("#save")
        for _ in range(300):
            for path in download_directory.glob("*.svg"):
                if (text := path.read_text(encoding="utf-8")).endswith("</svg>"):
                    path.unlink()
                    return path.name, ElementTree.fromstring(text)
            page.wait_for_timeout(100)
        raise TimeoutError("Firefox saved no SVG file in 30 s.")

    return save_from_firefox if browser_name == "firefox" else save_from_chromium
