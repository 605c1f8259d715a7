"""Headless Chromium for tests of HTML pages. Import `open_page` and `browser` to use them."""

import shutil
from pathlib import Path
from urllib.parse import urljoin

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
    """Opens a file, or an address on loopback. Options are those of a browser's context.

    The test fails if the page logs an error or asks for anything from elsewhere.
    """
    contexts, faults = [], []

    def open_address(place, **options):
        is_file = isinstance(place, Path)
        address = place.as_uri() if is_file else place
        options = {"viewport": {"width": 1400, "height": 860}, "offline": is_file, **options}
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        own = (address if is_file else urljoin(address, "/"), "data:")
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.goto(address)
        return page

    yield open_address
    for context in contexts:
        context.close()
    assert faults == []


def layout_faults(page):
    """What overlaps, is cut off or is too small to read on a page with a table."""
    return page.evaluate(_LAYOUT_FAULTS)


def cards_in(page, where):
    return page.locator(f"{where} .card").evaluate_all("cards => cards.map(card => card.title)")
