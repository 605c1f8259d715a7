"""What replaces a Python agent's process once it has been killed."""

import os
import signal
import subprocess
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest
from misbehaving import Loaded, survivors

from uno_env import Game
from uno_env._support.faults import RemoteError
from uno_env.agents.external import process_agent, spare
from uno_env.agents.external.process_agent import IsolatedAgent
from uno_env.agents.external.python_child import PythonChild
from uno_env.agents.external.time_limit import Grace

pytestmark = pytest.mark.skipif(not spare.IS_POSSIBLE, reason="It needs Linux.")


SOUND, CRASH, HANG = "red 5", "red 6", "red 7"


def on(top):
    return Game.from_position("official", [["red 1"], ["blue 3"]], top).view(0)


@pytest.fixture
def isolated(tmp_path):
    made = []

    def isolated(*needs, limit=60):
        made.append(IsolatedAgent(partial(Loaded, tmp_path, *needs), "bot", limit))
        return made[-1]

    yield isolated
    for agent in made:
        agent.close()
    assert survivors(tmp_path) == []


def loads(marks):
    return (marks / "loads").read_text().split()


@pytest.mark.skipif(not find_spec("torch"), reason="It needs torch.")
def test_a_copy_plays_on_with_the_model_that_was_loaded_once(isolated, tmp_path):
    agent = isolated("log", "torch")
    for _ in range(2):
        assert agent.act(on(SOUND)) == 1
        with pytest.raises(RemoteError, match="status 3"):
            agent.act(on(CRASH))
    agent.act(on(SOUND))
    agent.time_limit = 0.2
    with pytest.raises(TimeoutError):
        agent.act(on(HANG))
    assert loads(tmp_path) == ["log", "torch"]


def test_a_late_copy_is_killed_with_its_children(isolated, tmp_path):
    agent = isolated()
    with pytest.raises(RemoteError, match="status 3"):
        agent.act(on(CRASH))
    agent.act(on(SOUND))
    agent.apply(Loaded.child)
    agent.time_limit = 0.05
    with pytest.raises(TimeoutError):
        agent.act(on(HANG))
    assert survivors(tmp_path) == [] and loads(tmp_path) == ["child"]


def test_what_a_fork_would_lose_is_loaded_again(isolated, tmp_path):
    agent = isolated("child")
    with pytest.raises(RemoteError, match="status 3"):
        agent.act(on(CRASH))
    assert agent.act(on(SOUND)) == 1 and loads(tmp_path) == ["child", "child"]


@pytest.mark.parametrize("need", ["thread", "native", "database"])
def test_a_fork_would_lose_threads_and_connections(need, tmp_path):
    kept = []
    child = PythonChild(lambda: kept.append(Loaded(tmp_path, need)), has_spare=True)
    try:
        assert child.keep_spare(60)
        child.call()
        assert not child.keep_spare(60)
    finally:
        child.drop_spare()
        child.process.kill()


def test_without_a_spare_a_new_process_starts(isolated, tmp_path, monkeypatch):
    monkeypatch.setattr(spare, "IS_POSSIBLE", False)
    agent = isolated("log")
    with pytest.raises(RemoteError, match="status 3"):
        agent.act(on(CRASH))
    assert agent.act(on(SOUND)) == 1 and loads(tmp_path) == ["log", "log"]


def test_what_a_late_first_move_loaded_is_kept(isolated, tmp_path, monkeypatch):
    monkeypatch.setattr(process_agent, "_SECONDS_TO_WARM_UP", 60)
    agent = isolated("lazy", limit=0.5)
    with pytest.raises(TimeoutError):
        agent.act(on(SOUND))
    agent.act(on(SOUND))
    with pytest.raises(RemoteError):
        agent.act(on(CRASH))
    assert agent.act(on(SOUND)) == 1 and loads(tmp_path) == ["lazy", "model"]


def test_a_first_move_that_never_ends_gets_its_grace_twice(isolated, monkeypatch):
    monkeypatch.setattr(process_agent, "_SECONDS_TO_WARM_UP", 0.2)
    agent, given = isolated(limit=0.01), []
    for _ in range(4):
        given.append(agent._grace.seconds)
        with pytest.raises(TimeoutError):
            agent.act(on(HANG))
    assert given == [0.2, 0.2, 0, 0]


def test_no_copy_or_spare_outlives_a_killed_arena(tmp_path):
    script = (
        "import functools, os, sys, misbehaving, test_process_agent as test\n"
        "make = functools.partial(misbehaving.Loaded, sys.argv[1])\n"
        "agent = test.IsolatedAgent(make, 'bot', 60)\n"
        "try:\n    agent.act(test.on(test.CRASH))\nexcept test.RemoteError:\n"
        "    agent.apply(misbehaving.Loaded.child)\n"
        "    agent.apply(lambda bot: bot.mark(os.getppid()))\n"
        "    os.kill(os.getpid(), 9)\n"
    )
    folders = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    command = [sys.executable, "-c", script, tmp_path]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": folders})
    assert done.returncode == -signal.SIGKILL and survivors(tmp_path) == []


def test_grace_is_not_given_in_vain_game_after_game():
    stuck, given = Grace(5), []
    for _ in range(2000):
        given.append(stuck.seconds)
        stuck.note_miss()
    assert [misses for misses, seconds in enumerate(given) if seconds] == [0, 1, 10, 100, 1000]
    stuck.note_need(0.25)
    assert stuck.seconds == 1
    stuck.note_need(3)
    assert stuck.seconds == 5
