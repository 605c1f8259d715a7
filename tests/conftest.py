"""Keeps the suite quick, and lets it run where torch isn't installed."""

import os
import re
import runpy
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
STARTUP = TESTS / "support" / "startup"
HAS_TORCH = find_spec("torch") is not None
# Python's words, or ours. An error that comes from another process has nothing but its text.
NEEDS_TORCH = re.compile(r"No module named '(torch|sb3_contrib|stable_baselines3)'|needs torch\b")

collect_ignore = [] if HAS_TORCH else ["train", "benchmarks/test_champion.py"]

# The tests already have a process for each core, so more threads would only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(STARTUP), os.getenv("PYTHONPATH")]))
runpy.run_path(str(STARTUP / "sitecustomize.py"))


def pytest_configure(config):
    """The first process makes a folder, in which all that it starts take turns to compile."""
    if os.name == "posix" and "UNO_COMPILE_LOCKS" not in os.environ:
        folder = tempfile.TemporaryDirectory()
        config.add_cleanup(folder.cleanup)
        os.environ["UNO_COMPILE_LOCKS"] = folder.name


def pytest_collection_modifyitems(items):
    """One worker starts with the compiler's tests, while another compiles the engine for all.

    A test module that played a game as it was imported would keep every worker waiting instead.
    """
    compiler = TESTS / "uno_env" / "engine" / "compiler"
    items.sort(key=lambda item: (item.path.name != "test_cache.py", item.path.parent != compiler))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Without torch, a test that fails for want of it is skipped."""
    report = yield
    if (
        report.failed
        and not HAS_TORCH
        and call.excinfo
        and NEEDS_TORCH.search(str(call.excinfo.value))
    ):
        report.outcome, report.longrepr = "skipped", (str(item.path), 1, "It needs torch.")
    return report
