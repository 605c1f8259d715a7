"""The site that `make docs` has built."""

import html
import re
import runpy
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
from promises import MODULES, public_names

from uno_env import Card, Rules
from uno_env.train import TrainConfig

pytestmark = pytest.mark.site

ROOT = Path(__file__).parents[1]
SITE = ROOT / "build" / "site"
PATHS = {f"uno_env{suffix}" for suffix in MODULES}
ENTRY = re.compile(r'<h\d id="(uno_env[\w.]*)" class="doc doc-heading">')


@pytest.fixture(scope="module")
def entries():
    """Each dotted name of the reference, with its HTML up to the next."""
    pages = "".join(page.read_text("utf-8") for page in SITE.glob("reference/*.html"))
    _, *parts = ENTRY.split(pages)
    names = parts[::2]
    assert len(names) == len(set(names))
    return dict(zip(names, parts[1::2], strict=True))


@pytest.fixture(scope="module")
def public():
    """Each name in its first module, and each member of a class. `env` is `raw_env`."""
    names = {name for name in public_names() if name.startswith("uno_env.")}
    names = {name.replace("uno_env.env.", "uno_env.raw_env.") for name in names}
    return {name for name in names if not is_repeated(name, names)}


def is_repeated(name, names):
    module, _, last = name.rpartition(".")
    return module != "uno_env" and module in PATHS and f"uno_env.{last}" in names


def text_of(entry):
    return html.unescape(re.sub(r"<[^>]*>", "", entry))


def test_the_reference_shows_each_public_name_and_no_other(entries, public):
    owners = {name.rpartition(".")[0] for name in entries.keys() - public - PATHS}
    assert owners <= public  # The list of names lacks the attributes that `__init__` sets.
    missing = []
    for name in public - entries.keys():
        owner, _, field = name.rpartition(".")
        if owner in PATHS or not re.search(rf"\b{field}\b", text_of(entries[owner])):
            missing.append(name)
    assert not missing, ", ".join(sorted(missing))


def test_each_module_and_each_name_in_it_has_a_docstring(entries):
    """tests/test_layout.py checks the members of classes, but can't see a constant's docstring."""
    names = (name for name in entries if name in PATHS or name.rpartition(".")[0] in PATHS)
    silent = [name for name in names if "<p>" not in entries[name]]
    assert not silent, ", ".join(silent)


@pytest.mark.parametrize("kind", [Rules, Card, TrainConfig])
def test_each_setting_has_its_help_line(entries, kind):
    [entry] = [entries[name] for name in entries if name.endswith(f".{kind.__name__}")]
    for field in fields(kind):
        assert field.metadata["help"].replace("`", "") in text_of(entry)


def test_every_page_is_in_the_navigation():
    listed = set(re.findall(r"([\w/]+\.md)$", (ROOT / "mkdocs.yml").read_text(), re.MULTILINE))
    docs = ROOT / "docs"
    pages = {page.relative_to(docs).as_posix() for page in docs.rglob("*.md")}
    assert listed == pages | {"repository/CHANGELOG.md"}


def test_no_page_loads_from_another_host():
    loaded = re.compile(r'<(?:script|link|img|iframe)\b[^>]*(?:src|href)="((?:https?:)?//[^"]*)')
    pages = list(SITE.rglob("*.html"))
    assert len(pages) > 30
    assert {url for page in pages for url in loaded.findall(page.read_text("utf-8"))} == set()


@pytest.mark.parametrize(
    ("link", "builds"),
    [
        ("../examples/bot.py", True),
        ("../examples/gone.py", False),
        ("gone.md", False),
        ("images/gone.png", False),
        ("../README.md#gone", False),
    ],
)
def test_a_dead_link_or_anchor_fails_the_build(link, builds, tmp_path):
    files = {
        "README.md": "# Title\n\n[Start](docs/index.md#start)",
        "docs/index.md": f"# Start\n\n[A link]({link})",
        "examples/bot.py": "print(moves[0](view))",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    config = re.sub(r"^nav:\n(  .*\n)+", "", (ROOT / "mkdocs.yml").read_text(), flags=re.MULTILINE)
    (tmp_path / "mkdocs.yml").write_text(config)
    runpy.run_path(str(ROOT / "docs" / "site" / "stage.py"))["stage"](tmp_path)
    command = [sys.executable, "-m", "zensical", "build", "--strict"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    output = done.stdout + done.stderr
    assert (done.returncode == 0, "does not exist" not in output) == (builds, builds), output
