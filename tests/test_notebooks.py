"""The notebooks run in a quick setting, and are stored with their outputs."""

import ast
import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest

NOTEBOOKS = sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb"))
# These replace the values in a notebook's cell with the tag `parameters`.
QUICK = {"GAMES": 200, "STEPS": 4000, "ENTROPIES": [0.15]}


@pytest.fixture(params=NOTEBOOKS, ids=lambda path: path.stem)
def notebook(request):
    return nbformat.read(request.param, as_version=4)


def outputs(*cells):
    return [output for cell in cells for output in cell.get("outputs", [])]


def run(source, namespace):
    """Run a cell, and give the value that it ends with.

    A kernel would import torch and load the engine again, which takes longer than the cells.
    """
    if found := re.match(r"%%writefile (\S+)\n", source):
        Path(found[1]).write_text(source[found.end() :], encoding="utf-8")
        return None
    tree = ast.parse(source)
    last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, "cell", "exec"), namespace)
    return last and eval(compile(ast.Expression(last), "cell", "eval"), namespace)


def test_it_runs_and_draws_what_is_stored(notebook, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(plt, "show", lambda: None)
    plt.switch_backend("agg")
    namespace = {"__name__": "__main__"}
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        shown = run(cell.source, namespace)
        if "parameters" in cell.metadata.get("tags", []):
            namespace |= QUICK
        drawn = len(plt.get_fignums()) + bool(hasattr(shown, "_repr_png_") and shown._repr_png_())
        plt.close("all")
        assert drawn == sum("image/png" in output.get("data", {}) for output in outputs(cell))


def test_it_is_stored_after_one_clean_run(notebook):
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    for output in outputs(*notebook.cells):
        assert output.output_type != "error" and output.get("name") != "stderr"
        text = output.get("text") or output.data["text/plain"]
        assert not re.search(r"(?<![\w.])/\w+/", text), "a path of the machine that ran it"


def test_its_links_lead_somewhere(notebook):
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
        assert (target := NOTEBOOKS[0].parent / path).exists()
        heading = rf"(?im)^#+ {anchor.replace('-', '[ -]')}$"
        assert not anchor or re.search(heading, target.read_text(encoding="utf-8"))
