import sys
from pathlib import Path

import pytest
from bots import First, save_random_network

from uno_env import Game, UnoError, agents
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.loading import load_all

SOURCE = """
from __future__ import annotations
from dataclasses import dataclass

@dataclass
class Bot:
    level: int = 1
    label: str = ""
    eager: bool = False
    seed: int = -1

    def act(self, view):
        return view.legal_actions[0]

ready = Bot(level=9)

def last(view):
    return view.legal_actions[-1]

def factory(level):
    return Bot(level)

def net(observations, masks):
    return masks

def broken():
    return 1 / 0

class Mute:
    pass
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("my_bot.py").write_text(SOURCE)
    yield
    sys.modules.pop("my_bot", None)


@pytest.mark.parametrize(
    "spec",
    [
        *("random", " Greedy ", "heuristic-v1", "search:simulations=2", "net", Path("net"), "run"),
        *("net:sample=true", "my_bot.py", "my_bot.py:Bot", "my_bot:Bot", "my_bot.py:ready"),
        *("my_bot.py:last", "my_bot.py:factory:level=2", "my_bot.py:net:encoding=planes"),
        *("my bót, 2/a:b=c.py", First, First(), lambda view: view.legal_actions[0]),
    ],
    ids=lambda spec: spec if isinstance(spec, str) else type(spec).__name__,
)
def test_every_kind_of_agent_loads_and_acts(spec):
    for folder in ("run", "my bót, 2"):
        Path(folder).mkdir()
    Path("my bót, 2/a:b=c.py").write_text(SOURCE)
    save_random_network("net")
    save_random_network("run/weights.safetensors")
    game = Game(seed=1)
    (agent,) = load_all(spec)
    game.step(agent.act(game.view(game.current_player)))
    assert game.last_events


def test_options_arrive_as_their_types_with_the_seed():
    bot = agents.load("my_bot.py:Bot:level=1e3:label=http://localhost:80/7:eager=True", seed=4)
    assert (bot.level, bot.label, bot.eager, bot.seed) == (1000, "http://localhost:80/7", True, 4)
    assert agents.load("my_bot.py:label=007:seed=8").label == "007"


def test_names():
    specs = (
        "random, heuristic_v1,greedy:name==1+1,my_bot.py:Bot:name=Bob:level=2,my_bot:Bot:level=2"
    )
    names = ["random", "heuristic_v1", "=1+1", "Bob", "my_bot:Bot:level=2"]
    assert [agent.name for agent in load_all(specs)] == names
    for spec in ("my_bot.py:last", "my_bot.py:net:encoding=planes"):
        assert agents.load(spec).name == spec


def test_one_object_can_enter_under_two_names():
    assert agents.load("my_bot.py:ready:name=Bob").level == 9
    assert agents.evaluate("my_bot.py:ready", games=1).agent == "my_bot.py:ready"


def test_two_bots_each_import_the_module_beside_them():
    for level, folder in enumerate(map(Path, ["old", "new"])):
        folder.mkdir()
        (folder / "model_beside.py").write_text(f"LEVEL = {level}")
        (folder / "bot.py").write_text(
            "from model_beside import LEVEL\nclass Bot:\n    level = LEVEL\n    act = None.__eq__"
        )
    assert [bot.level for bot in load_all("old/bot.py,new/bot.py")] == [0, 1]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("heurstic", "Did you mean 'heuristic'"),
        ("", "Unknown agent"),
        ("\0", "Unknown agent"),
        ("x" * 5000, "at most 4,096"),
        ("runs/none", "no file or folder"),
        (".", "weights.safetensors: No such file"),
        ("random:level=3", "Unknown option 'level'"),
        ("search:simulation=3", "Did you mean 'simulations'"),
        ("search:simulations=many", "simulations must be"),
        ("my_bot.py:Bot:level=1:level=2", "twice"),
        ("my_bot.py:Boot", r"Unknown name 'Boot'.* in my_bot.py: Bot"),
        ("my_bot.py:Mute", "act"),
        ("my_bot.py:net", "encoding"),
        ("my_bot.py:broken", r"ZeroDivisionError: division by zero \(my_bot.py, line 27\)"),
        ("none.py:Bot", "none.py: No such file"),
        ("no_such_module:Bot", "No module named"),
        ("bad.py", "SyntaxError"),
        (None, "isn't an agent"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_mistakes_get_a_clear_message(spec, message):
    Path("bad.py").write_text("def")
    with pytest.raises(UnoError, match=message):
        agents.load(spec)


def test_an_option_that_may_be_text_stays_text(tmp_path):
    code = "class Bot:\n def __init__(self, tag: str | None = None): self.tag = tag\n act = id"
    (bot := tmp_path / "tagged.py").write_text(code)
    assert [agents.load(f"{bot}:Bot:tag={tag}").tag for tag in ("007", "None")] == ["007", None]


def test_a_wrapper_that_forwards_and_annotations_for_a_type_checker_are_fine():
    """These matter from Python 3.12 and 3.14 on, where annotations needn't be in quotes."""
    view = "View" if sys.version_info >= (3, 14) else "'View'"
    Path("modern.py").write_text(
        f"def act(view: {view}):\n    return view.legal_actions[0]\n"
        "class Inner:\n    act = staticmethod(act)\n"
        f"class Wrapper:\n"
        f"    def __init__(self, tag: str = '', seen: {view} = None): self.tag = tag\n"
        "    def __getattr__(self, name): return getattr(Inner(), name)\n"
        "wrapped = Wrapper()\n"
    )
    for name in ("act", "Wrapper:tag=007", "wrapped"):
        assert agents.evaluate(f"modern.py:{name}", games=1).games == 1
    assert agents.load(agents.load("modern.py:Wrapper:tag=007")).tag == "007"


def test_any_agent_takes_a_version():
    Path("open.py").write_text("class Bot:\n def __init__(self, **kw): assert not kw\n act = id")
    assert Entrant.of(agents.load("open.py:version=3")).identity.version == "3"


def test_a_bot_keeps_the_folder_that_it_chose_and_the_next_is_still_found():
    Path("data").mkdir()
    Path("data/move.txt").write_text("0")
    Path("reader.py").write_text(
        "import os, pathlib\nos.chdir('data')\ndef act(view):\n"
        "    return view.legal_actions[int(pathlib.Path('move.txt').read_text())]"
    )
    home = Path.cwd()
    assert agents.evaluate("reader.py:act", "my_bot.py:Bot", games=2).games == 2
    assert Path.cwd() == home
