import json
import pickle
import shlex
import shutil
import sys
from pathlib import Path

import gymnasium
import pytest
from bots import First
from misbehaving import survivors

from uno_env import Game, Rules, UnoError, agents
from uno_env._support.faults import RemoteError
from uno_env.agents import naming
from uno_env.agents.external import command_agent
from uno_env.rules import EDITIONS, PRESETS

ROOT = Path(__file__).parents[3]


def program(how, *marks):
    words = [sys.executable, "-S", str(ROOT / "tests/support/bad_program.py"), how, *marks]
    return f"exec:{shlex.join(map(str, words))}"


def figures(result):
    return result.win_rate, result.interval, result.mean_points, result.truncated


def messages(marks):
    return [list(map(json.loads, path.read_text().splitlines())) for path in marks.iterdir()]


def test_one_process_plays_game_after_game_and_hears_each_result(tmp_path):
    options = {"rules": Rules(players=3), "games": 6, "workers": 1}
    result = agents.evaluate(program("sound", tmp_path), **options)
    assert figures(result) == figures(agents.evaluate(First(), **options))
    (got,) = messages(tmp_path)
    starts, ends = ([each for each in got if each["type"] == kind] for kind in ("start", "end"))
    assert [each["seat"] for each in starts] == [0, 1, 2, 0, 1, 2]
    wins = [end["places"][start["seat"]] == 1 for start, end in zip(starts, ends, strict=True)]
    assert sum(wins) == round(6 * result.win_rate)
    assert survivors(tmp_path, patience=0) == []


def test_our_agent_plays_the_same_games_through_the_protocol():
    """`benchmarks/programs.py` plays more games, and `champion`."""
    far, near = agents.load("exec:uno agent heuristic"), agents.load("heuristic")
    for seed, preset in enumerate([*PRESETS, *EDITIONS]):
        game = Game(Rules.preset(preset, players=2 + seed % 3, target_score=50), seed)
        for agent in (far, near):
            agent.reset(seed)
        while not game.is_over:
            view = game.view(game.current_player)
            game.step(move := near.act(view) if view.seat == 0 else view.legal_actions[0])
            assert view.seat != 0 or far.act(view) == move


@pytest.mark.skipif(not shutil.which("node"), reason="It needs Node.js.")
@pytest.mark.parametrize("rules", ["party", "flip"])
def test_the_javascript_bot_plays(rules, monkeypatch):
    monkeypatch.chdir(ROOT)
    result = agents.evaluate("exec:node examples/bot.js", "uniform", rules, games=18, workers=1)
    assert result.win_rate > 0.5


@pytest.mark.parametrize(
    ("how", "reason"),
    [
        ("hang", "longer than the limit of 0.5 s"),
        ("parent", "longer than the limit of 0.5 s"),
        ("exit", "exited with status 0"),
        ("crash", "was ended by SIGKILL"),
        ("flood", "wrote over 1 MiB"),
        ("flood_blank", "wrote over 1 MiB"),
        ("flood_lines", "answered 'hello'"),
        ("illegal", "isn't legal"),
        ("number", "An answer is a name"),
        ("json", "An answer is a name"),
        ("bytes", "Unknown action"),
        ("twice", "without being asked"),
    ],
)
def test_a_fault_has_the_programs_last_words_and_a_fresh_process_plays_on(how, reason, tmp_path):
    limit = 0.5 if "limit" in reason else 60
    bot = f"{program(how, tmp_path)}:startup=60"
    best, bad = agents.tournament([bot], games=2, time_limit=limit, workers=1).standings
    assert (best.name, best.win_rate, bad.forfeits) == ("random", 1, 2)
    assert reason in bad.first_fault and "standard error ends: my last words" in bad.first_fault
    assert len(list(filter(None, messages(tmp_path)))) == 2 and survivors(tmp_path) == []


def test_a_slow_start_is_no_fault_and_never_reading_is(monkeypatch):
    late = "import time; time.sleep(1.2); input(); input(); print('draw'); sum(1 for _ in open(0))"
    view = Game.from_position("official", [["red 1"], ["blue 3"]], "red 5").view(0)
    command = f"exec:{shlex.join([sys.executable, '-uc', late])}:time_limit=1:startup=0"
    assert agents.load(command).act(view) == 60
    monkeypatch.setattr(command_agent, "_SECONDS_TO_START_READING", 0.1)
    with pytest.raises(agents.AgentError, match=r"didn't read its standard input .* and 0\.1 s"):
        agents.evaluate(command, games=1, time_limit=0.1)


def test_a_program_that_never_answers_does_not_get_its_startup_in_every_game():
    silent = shlex.join([sys.executable, "-S", "-c", "sum(1 for _ in open(0))"])
    agent, given = agents.load(f"exec:{silent}:time_limit=0.01:startup=0.2"), []
    for _ in range(4):
        with pytest.raises(RemoteError, match="flush its output") as fault:
            agent.act(Game.from_position("official", [["red 1"], ["blue 3"]], "red 5").view(0))
        given.append("and 0.2 s for its startup" in str(fault.value))
    assert given == [True, True, False, False]


def test_many_games_at_once_share_a_few_processes_and_go_as_with_one_each(tmp_path, monkeypatch):
    monkeypatch.setattr(command_agent, "MOST_PROCESSES_A_THREAD", 2)

    def observations(opponent):
        envs = gymnasium.make_vec("uno_env:Uno-v0", 8, opponents=opponent)
        info = envs.reset(seed=0)[1]
        for _ in range(30):
            observation, *_, info = envs.step(info["action_mask"].argmax(axis=1))
        return observation.tolist()

    assert observations(program("sound", tmp_path)) == observations(First())
    for got in (processes := messages(tmp_path)):
        for before, message in zip([{"type": "end"}, *got], got, strict=False):
            assert (before["type"] == "end") == (message["type"] == "start")
            assert before["type"] != "start" or message["events"][0]["kind"] == "deal"
    assert len(processes) == 2


def test_a_view_of_another_game_starts_a_game_even_without_reset(tmp_path):
    agent = pickle.loads(pickle.dumps(agents.load(program("sound", tmp_path))))
    for top in ("red 5", "red 6"):
        agent.act(Game.from_position("official", [["red 1"], ["blue 3"]], top).view(0))
    assert [each["type"] for each in messages(tmp_path)[0]] == [
        "start",
        "act",
        "end",
        "start",
        "act",
    ]


def test_a_command_keeps_its_own_colons_and_quoted_commas():
    first = "exec:uno agent search:simulations=9 'a,b:name=c' $HOME;x:name=Bob's:startup=3"
    assert naming.listed(f"random, exec:uno 'a,b', {first}") == ["random", "exec:uno 'a,b'", first]
    spec = naming.read_spec(first)
    assert (spec.name, spec.options) == ("Bob's", {"startup": "3"})
    words = command_agent.split_command(spec.target.removeprefix("exec:"))
    assert words[2:] == ["search:simulations=9", "a,b:name=c", "$HOME;x"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("exec:", "needs a command"),
        ("exec:no-such-program", "no program 'no-such-program'.* PATH"),
        ("exec:./plain", "Make that file executable"),
        ("exec:runnable", "write exec:./runnable"),
        ("exec:./runnable", "couldn't be started"),
        ("exec:uno 'agent", "No closing quotation"),
        ("exec:uno:startup=soon", "startup must be"),
    ],
)
def test_a_command_that_cannot_run_gets_a_remedy(spec, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plain").touch()
    Path("runnable").touch(0o755)
    with pytest.raises(UnoError, match=message):
        agents.evaluate(spec, games=1)
