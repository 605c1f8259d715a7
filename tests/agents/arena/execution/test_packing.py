import shutil
import sys
from pathlib import Path

import pytest

from uno_env import UnoError, agents
from uno_env.agents.arena.entrants import Entrant

BOT = """
import pathlib, threading
from packed.levels import LEVEL

class Bot:
    def __init__(self, weights):
        self.lock = threading.Lock()
        self.level, self.weights = LEVEL, pathlib.Path(weights).read_text()

    def act(self, view):
        return view.legal_actions[0]
"""


def forget_modules():
    for name in [name for name in sys.modules if name.partition(".")[0] == "packed"]:
        del sys.modules[name]


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "home/packed").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "home")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    files = {"bot.py": BOT, "packed/bot.py": BOT, "packed/levels.py": "LEVEL = 3", "w.txt": "heavy"}
    for name, text in {**files, "packed/__init__.py": "", "private.py": ""}.items():
        Path(name).write_text(text)
    yield Path.cwd()
    forget_modules()


@pytest.mark.parametrize("target", ["bot.py", "bot.py:Bot", "packed.bot:Bot"])
def test_an_agent_that_cannot_be_pickled_travels_as_its_files(target, home, monkeypatch):
    recipe = Entrant.of(f"{target}:weights=w.txt:name=Bob").recipe(shared_disk=False)
    assert "private.py" not in recipe.args[0].__self__.files
    monkeypatch.chdir(home.parent)
    shutil.rmtree(home)
    forget_modules()
    agent = recipe().agent
    assert (agent.name, agent.level, agent.weights) == ("Bob", 3, "heavy")


def test_an_object_that_cannot_be_pickled_is_refused(home):
    with pytest.raises(UnoError, match=r"can't be sent .* Give its class as"):
        Entrant.of(agents.load("bot.py:weights=w.txt")).recipe(shared_disk=False)
