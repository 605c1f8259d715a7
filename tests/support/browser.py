"""A headless browser for tests of HTML pages. Import `open_page` and `browser` to use them.

It is Chromium, or under TEST_BROWSER=firefox the Firefox that is on the PATH. Playwright 1.62
drives Firefox ESR 153, and 1.66 asks for a command that it lacks.
"""

import os
import shutil
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urljoin

import pytest

from uno_env import Record
from uno_env.cli import main

_KIND = os.environ.get("TEST_BROWSER", "chromium")
_NAMES = {
    "chromium": ["chromium", "chromium-browser", "google-chrome"],
    "firefox": ["firefox-esr", "firefox"],
}
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Tests read the layout and never the pixels, which are slow to paint without a GPU.
_NO_PAINTING = """document.adoptedStyleSheets.push(new CSSStyleSheet());
document.adoptedStyleSheets[0].replaceSync("body, dialog, ::backdrop { opacity: 0 }");"""
SCREENS = [(390, 720), (1366, 657), (1280, 800)]
_LAYOUT_FAULTS = """async () => {
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  const parts = [...document.querySelectorAll(`.plate, .hand > .card, .backs, #stock > *, #ring,
    #markers > *, #words > *, #choices > *, header > *, footer > :not(div), #progress > *,
    aside > *`)]
    .map((part) => [part, part.getBoundingClientRect()])
    .filter(([, box]) => box.width && box.height);
  const name = (part) => part.id || part.title || part.textContent || part.className;
  const faults = [];
  for (const [index, [part, box]] of parts.entries()) {
    const frame = (part.closest("#table") ?? document.body).getBoundingClientRect();
    const isOutside = box.left < frame.left || box.right > Math.min(frame.right, innerWidth) + 1
      || box.top < frame.top || box.bottom > Math.min(frame.bottom, innerHeight) + 1;
    if (isOutside || part.scrollWidth > part.clientWidth + 1) faults.push(`cut off: ${name(part)}`);
    if (part.matches(".card") && box.width < 21) faults.push(`too small: ${name(part)}`);
    for (const [other, its] of parts.slice(0, index)) {
      const across = Math.min(box.right, its.right) - Math.max(box.left, its.left);
      const down = Math.min(box.bottom, its.bottom) - Math.max(box.top, its.top);
      if (across > 0.5 && down > 0.5) faults.push(`${name(part)} overlaps ${name(other)}`);
    }
  }
  return faults;
}"""


@contextmanager
def launched():
    executable = next(filter(None, map(shutil.which, _NAMES[_KIND])), None)
    if executable is None:
        pytest.skip(f"There is no {_KIND} on PATH. Install it to test the HTML pages.")
    api = pytest.importorskip("playwright.sync_api", reason="playwright is in the dev extra.")
    options = {"args": _FLAGS} if _KIND == "chromium" else {"channel": "moz-firefox"}
    with api.sync_playwright() as playwright:
        program = playwright[_KIND].launch(executable_path=executable, **options)
        # A context takes three times as long to open as a tab, so the tests share one.
        context = program.new_context(has_touch=True)
        context.add_init_script(_NO_PAINTING)
        yield context
        program.close()


@pytest.fixture(scope="module")
def browser():
    with launched() as context:
        yield context


def _is_fault(line):
    """Chromium logs each try to reach a server that is restarting."""
    return line.type == "error" and not line.text.startswith("WebSocket connection to")


@pytest.fixture
def open_page(browser):
    """Opens a file, or an address on loopback, in a tab of its own.

    The test fails if the page logs an error or asks for anything from elsewhere.
    """
    pages, faults = [], []
    # A new tab is a whole window of Chromium's, which takes a second to open.
    idle, when_done = browser.pages, ExitStack()

    def open_address(place, size=SCREENS[-1]):
        is_file = isinstance(place, Path)
        address = place.as_uri() if is_file else place
        pages.append(page := idle.pop() if idle else browser.new_page())
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.set_default_timeout(120_000)  # enough for a first compilation
        own = (address if is_file else urljoin(address, "/"), "data:")
        for event, listener in {
            "pageerror": lambda error: faults.append(error.message),
            "console": lambda line: _is_fault(line) and faults.append(line.text),
            "request": lambda asked: asked.url.startswith(own) or faults.append(asked.url),
        }.items():
            page.on(event, listener)
            when_done.callback(page.remove_listener, event, listener)
        page.bring_to_front()
        page.goto(address)
        return page

    with when_done:
        yield open_address
        for page in pages:
            page.goto("about:blank")
    assert not faults, faults


@pytest.fixture
def replay_page(open_page, tmp_path):
    """Writes a replay and opens it, in the same tab each time."""
    tabs = []

    def write_and_open(record, *flags):
        if isinstance(record, Record):
            record.save(tmp_path / "game.json")
            record = tmp_path / "game.json"
        (path := tmp_path / "replay.html").unlink(missing_ok=True)
        assert main(["replay", str(record), "--html", str(path), *map(str, flags)]) == 0
        tabs[0].reload() if tabs else tabs.append(open_page(path))
        tabs[0].wait_for_selector(".seat")
        return tabs[0]

    return write_and_open


def layout_faults(page):
    """What overlaps, is cut off or is too small to read on a page with a table."""
    return page.evaluate(_LAYOUT_FAULTS)


def cards_in(page, where):
    return page.locator(f"{where} .card").evaluate_all("cards => cards.map(card => card.title)")
