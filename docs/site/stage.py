"""Gathers the site's sources in build/manual/: the manual, and a page for each file it links to.

The manual links to examples, notebooks and source files, which a site can't reach where they lie.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

# Code comes first, so that what only looks like a link is passed over.
CODE_OR_LINK = re.compile(r"(?s:(`+).*?\1)|(?<=\]\()(?P<path>[^:#()\s]+)(?=[#)])")
LANGUAGES = {".py": "python", ".js": "javascript", ".toml": "toml", ".json": "json", ".cff": "yaml"}
UNSEARCHED = "---\nsearch:\n  exclude: true\n---\n\n"


def stage(root: Path) -> None:
    docs, out = root / "docs", root / "build" / "manual"
    shutil.rmtree(out, ignore_errors=True)
    shutil.copytree(docs, out, ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    # The README is no part of the navigation. It is here to have its links checked.
    sources = [*docs.rglob("*.md"), root / "README.md"]

    def place(source: Path) -> Path:
        if source.is_relative_to(docs):
            return out / source.relative_to(docs)
        copy = out / "repository" / source.relative_to(root)
        return copy if copy.suffix == ".md" else copy.with_name(f"{copy.name}.md")

    def relinked(source: Path, match: re.Match[str]) -> str:
        if not match["path"]:
            return match[0]
        target = (source.parent / match["path"]).resolve()
        if not target.exists():  # The strict build checks only the links to pages.
            return match["path"].removesuffix(".md") + ".md"
        if target not in sources and not target.is_relative_to(docs):
            sources.append(target)
        return Path(os.path.relpath(place(target), place(source).parent)).as_posix()

    for source in sources:  # The list grows as links are found.
        text = CODE_OR_LINK.sub(lambda m, source=source: relinked(source, m), _page(source, root))
        place(source).parent.mkdir(parents=True, exist_ok=True)
        place(source).write_text(text, "utf-8")


def _page(source: Path, root: Path) -> str:
    name = source.relative_to(root).as_posix()
    if source.is_dir():
        files = sorted(file.name for file in source.glob("[!._]*"))
        listed = "".join(f"- [`{file}`]({source.name}/{file})\n" for file in files)
        return f"{UNSEARCHED}# {name}/\n\n{listed}"
    text = source.read_text("utf-8")
    if source.suffix == ".md":
        return UNSEARCHED + text if name == "README.md" else text
    if source.suffix == ".ipynb":
        return "\n\n".join([*_cells(json.loads(text)), f"This is the notebook `{name}`.\n"])
    return f"{UNSEARCHED}# {name}\n\n{_fenced(text, LANGUAGES.get(source.suffix, 'text'))}\n"


def _cells(notebook: dict) -> Iterator[str]:
    for cell in notebook["cells"]:
        text = "".join(cell["source"])
        yield text if cell["cell_type"] == "markdown" else _fenced(text, "python")
        for output in cell.get("outputs", ()):
            data = output.get("data") or {"text/plain": output["text"]}
            if "image/png" in data:
                yield f"![The cell's picture](data:image/png;base64,{data['image/png'].strip()})"
            else:
                yield _fenced("".join(data["text/plain"]), "text")


def _fenced(code: str, language: str) -> str:
    return f"````{language}\n{code.rstrip()}\n````"


if __name__ == "__main__":
    stage(Path(__file__).resolve().parents[2])
