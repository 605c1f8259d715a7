"""Whatever an agent does, the figures are right or there are none, and no process is left."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import misbehaving
import numpy as np
import pytest
from bots import First
from misbehaving import Bad, Counting, Sound, survivors

from uno_env import Rules, UnoError, agents
from uno_env.agents.arena.execution import executors
from uno_env.agents.envs import seated_games
from uno_env.cli import main
from uno_env.game import record_format

BOTS = misbehaving.__file__


def by_name(result):
    return {standing.name: standing for standing in result.standings}


def test_a_sound_bot_beside_a_bad_one_is_charged_nothing_and_no_process_is_left(tmp_path):
    """`benchmarks/faulty_agents.py` plays every fault, under a tight limit."""
    # Its first process starts another and hangs in C code. The next one exits in mid-move.
    (bad := tmp_path / "bad.py").write_text(
        "import misbehaving, os\nclass Bot(misbehaving.Bad):\n"
        "    def asleep(self):\n        self.in_c()\n"
        "    def by_turns(self):\n"
        "        self.hard_exit() if os.path.exists(f'{self.marks}/busy') else self.parent()\n"
    )
    field = [f"{BOTS}:Sound:name=sound", f"{bad}:how=by_turns:marks={tmp_path}:name=bad"]
    options = {"games": 1, "anchor": "sound", "time_limit": 1, "workers": 1}
    result = by_name(agents.tournament(field, out=tmp_path / "out", **options))
    assert (result["sound"].forfeits, result["sound"].win_rate) == (0, 1)
    assert result["bad"].forfeits == 2 and "limit of 1 s" in result["bad"].first_fault
    assert "status 0" in (tmp_path / "out" / "games.jsonl").read_text()
    assert not (tmp_path / str(os.getpid())).exists()
    assert survivors(tmp_path) == []


@pytest.mark.parametrize("how", ["stubborn", "asleep"])
def test_an_object_that_never_returns_is_stopped_in_its_own_thread(how):
    threads = threading.active_count()
    with pytest.raises(agents.AgentError, match=r"'Bad' failed .* limit of 0\.5 s"):
        agents.evaluate(Sound(), Bad(how), time_limit=0.5)
    assert threading.active_count() <= threads


@pytest.mark.parametrize(
    ("stop", "status", "how", "flags"),
    [
        (signal.SIGINT, 130, "asleep", "--workers 30"),
        (signal.SIGINT, 130, "in_c", "--time-limit 1000"),
        (signal.SIGTERM, 143, "in_c", "--workers 2"),
    ],
)
def test_a_signal_ends_the_command_and_its_busy_workers(stop, status, how, flags, tmp_path):
    script = (
        "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from uno_env.agents.arena.execution import executors; executors.count_cores = lambda: 2;"
        "from uno_env.cli import main; sys.exit(main())"
    )
    bot = f"{BOTS}:Bad:how={how}:marks={tmp_path}"
    command = [sys.executable, "-c", script, "eval", bot, *flags.split()]
    # With no PATH, there is no pgrep either.
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | {"PATH": ""}) as uno:
        try:
            while not (tmp_path / "busy").exists():
                assert uno.poll() is None
                time.sleep(0.02)
            uno.send_signal(stop)
            assert b"Traceback" not in uno.communicate(timeout=60)[1]
        finally:
            uno.kill()
    assert uno.returncode == status and survivors(tmp_path) == []


def test_a_long_compiled_match_returns_to_python_and_plays_the_same():
    class Counted(seated_games.SeatedGames):
        pauses = 0

        def _pause(self):
            self.pauses += 1

    def scores(games, chosen):
        games.deal(chosen, chosen, np.zeros((len(chosen), 2), np.int64))
        return games.states["scores"][chosen].tolist()

    rules, everyone = [Rules(scoring="collect", target_score=20_000)], np.arange(64, dtype=np.int64)
    together, apart = (Counted(rules, 64, [agents.load("random")]) for _ in range(2))
    assert scores(together, everyone) == [scores(apart, each)[0] for each in everyone[:, None]]
    assert together.pauses > 0 == apart.pauses


def test_a_dead_worker_fails_only_its_own_call():
    with executors.in_processes(lambda status: status and os._exit(status), 1) as team:
        dead, alive = team.submit(3), team.submit(0)
        with pytest.raises(executors.WorkerDiedError, match="status 3"):
            dead.result()
        assert alive.result() == 0


@pytest.mark.parametrize("flags", ["--workers 1", "--workers 3"])
def test_an_exit_in_a_batched_function_is_a_fault(flags, capsys):
    assert main(["eval", f"{BOTS}:exits:encoding=planes", *flags.split()]) == 2
    assert "SystemExit" in capsys.readouterr().err


@pytest.mark.parametrize("workers", [1, 50])
def test_counters_on_a_class_are_counted_once(workers):
    before = Counting.counters.copy()
    result = agents.evaluate(
        Counting(), rules=Rules(players=4, teams=True), games=30, workers=workers
    )
    assert result.counters == {"games": 60, "moves": Counting.counters["moves"] - before["moves"]}


def test_two_agents_of_one_class_each_get_their_own_counts():
    result = agents.evaluate(Counting(step=0), Counting(step=1), games=10)
    assert result.counters == {"games": 10, "moves": 0}
    assert result.other_counters["Counting"]["moves"] > 10


@pytest.mark.parametrize("is_replaced", [False, True])
def test_counters_that_reset_clears_are_summed_over_games(is_replaced):
    moves = []

    class Clearing(First):
        def reset(self, seed):
            if is_replaced or not moves:
                self.counters = {}
            self.counters.update(moves=0)

        def act(self, view):
            moves.append(view)
            self.counters["moves"] += 1
            return super().act(view)

    assert agents.evaluate(Clearing(), games=10).counters == {"moves": len(moves)}


def test_what_c_prints_stays_out_of_json(capfd):
    assert main(["eval", f"{BOTS}:Bad:how=noisy", "--games", "2", "--json"]) == 0
    out, error = capfd.readouterr()
    assert json.loads(out)["games"] == 2 and "from C" in error and "from a descriptor" in error


def test_an_agent_that_changes_folder_moves_nothing_of_ours(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    code = "import os\nos.chdir(os.sep)\ndef act(view):\n    return view.legal_actions[0]\n"
    Path("first.py").write_text(code)
    Path("second.py").write_text(code)
    field = ["first.py:act", "second.py:act", Bad("wander")]
    agents.tournament(field, games=2, out="out", records=1)
    assert Path.cwd() == tmp_path
    assert Path("out/report.html").exists() and Path("out/records/game-00000.json").exists()


@pytest.mark.parametrize("agent", ["greedy", First()])
def test_a_game_too_long_for_a_record_still_counts(agent, tmp_path, monkeypatch, caplog):
    monkeypatch.setitem(record_format.MAX_LENGTH, "move", 60)
    result = agents.evaluate(agent, games=20, out=tmp_path, records=20)
    assert result == agents.evaluate(agent, games=20)
    missing = caplog.text.count("counts, but has no record")
    assert 0 < missing == 20 - len(list(tmp_path.glob("records/*"))) < 20


def test_an_agent_that_exits_as_it_loads_is_refused(tmp_path):
    (bot := tmp_path / "gone.py").write_text("import os\nos._exit(0)")
    with pytest.raises(UnoError, match=r"loads the agent .* exited with status 0"):
        agents.evaluate(bot, time_limit=1)
