"""Headless Chromium for tests of HTML pages. Import `open_page` and `browser` to use them."""

import shutil

import pytest

_NAMES = ["chromium", "chromium-browser", "google-chrome"]
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, _NAMES)), None)
    if executable is None:
        pytest.skip("There is no chromium on PATH. Install it to test the HTML pages.")
    api = pytest.importorskip("playwright.sync_api", reason="playwright is in the dev extra.")
    with api.sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=_FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture
def open_page(browser):
    """Opens a file. The test fails if the page logs an error or asks for anything but itself."""
    context = browser.new_context(viewport={"width": 1400, "height": 860}, offline=True)
    faults = []

    def open_file(path):
        address, page = path.as_uri(), context.new_page()
        own = (address, "data:")
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.goto(address)
        return page

    yield open_file
    context.close()
    assert faults == []
