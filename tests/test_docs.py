"""The README and the pages of docs/: their examples run, and their commands parse."""

import re
import shlex
from pathlib import Path

import click
import pytest

from uno_env.cli import uno

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page, *languages):
    """The page's fenced code, each block padded so that a traceback gives the page's own line."""
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        if block[1] in languages:
            yield "\n" * text.count("\n", 0, block.start(2)) + block[2]


def commands(page):
    """The words after `uno` in each command line, up to a comment, a pipe or a redirection."""
    code = "".join(blocks(page, "", "sh", "bash", "console")).replace("\\\n", " ")
    lines = re.findall(r"^(?:\$ )?(?:\.venv/bin/)?uno ([^|>&\n]+)", code, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def each(pages):
    return pytest.mark.parametrize("page", list(pages), ids=lambda page: page.name)


@each(page for page in PAGES if any(blocks(page, "python")))
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for code in blocks(page, "python"):
        exec(compile(code, page, "exec"), namespace)


@each(filter(commands, PAGES))
def test_the_commands_and_their_flags_exist(page):
    for name, *arguments in commands(page):
        if not name.startswith("-"):
            command = uno.get_command(click.Context(uno), name)
            flags = {flag for each in command.params for flag in each.opts + each.secondary_opts}
            used = {word.split("=")[0] for word in arguments if word.startswith("--")}
            assert used <= {*flags, "--help"}, f"uno {name}"
