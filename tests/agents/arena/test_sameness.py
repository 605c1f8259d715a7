"""A log goes on only for the players who began it, and all that is stored names them exactly."""

import json
import random
import sys
from pathlib import Path

import numpy as np
import pytest
from bots import First, save_random_network

import uno_env
from uno_env import Record, Rules, UnoError, agents
from uno_env.agents.arena import sameness
from uno_env.agents.external.time_limit import too_slow


class Nth:
    def __init__(self, choice):
        self.choice, self.games = choice, 0

    def reset(self, seed):
        self.games += 1

    def act(self, view):
        return view.legal_actions[self.choice]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


def play(agent, games=20, out="out", **options):
    return agents.evaluate(agent, games=games, out=out, workers=1, **options)


def network(seed):
    return agents.load(f"{save_random_network(Path('net'), seed)}:name=mine")


def reader(choice):
    """Its own file stays the same, and only its endgame depends on the other one."""
    Path("weights.txt").write_text(str(choice))
    Path("bot.py").write_text(
        "from pathlib import Path\nclass Bot:\n"
        "    def __init__(self): self.choice = int(Path('weights.txt').read_text())\n"
        "    def act(self, view): return view.legal_actions[self.choice * (len(view.hand) < 3)]\n"
    )
    return "bot.py"


def function(choice):
    return agents.BatchAgent(lambda rows, masks: masks * np.arange(82) * (2 * choice + 1))


@pytest.mark.parametrize("make", [Nth, reader, function, lambda choice: network(-choice)])
def test_the_same_player_goes_on_and_another_is_refused(make):
    rules = Rules(voluntary_draw=False)
    play(make(0), 30, rules=rules)
    assert play(make(0), 40, rules=rules) == play(make(0), 40, None, rules=rules)
    before = Path("out/games.jsonl").read_bytes()
    with pytest.raises(UnoError, match=r"another player's: game \d+ ended otherwise"):
        play(make(-1), 50, rules=rules)
    assert Path("out/games.jsonl").read_bytes() == before


@pytest.mark.parametrize(("stated", "version"), [("", "unstated"), (":version=1", "1")])
def test_after_an_edit_of_the_agents_file_only_its_version_lets_it_go_on(stated, version):
    play(f"{reader(0)}{stated}")
    Path("bot.py").write_text(Path("bot.py").read_text() + "\n")
    for other in ("bot.py", "bot.py:version=2"):
        with pytest.raises(UnoError, match=rf"is 'bot\.py sha256.* add :version={version} after"):
            play(other)
    assert play(f"bot.py:version={version}", 22, records=22).games == 22
    assert Record.load("out/records/game-00020.json").identities[0] == f"bot.py version {version}"


def test_the_version_of_a_class_doesnt_vouch_for_its_arguments():
    class Versioned(Nth):
        version = "1.0"

    assert play(Versioned(0)) == play(Versioned(0))
    with pytest.raises(UnoError, match=r"ended otherwise .* its own version = '1\.0'"):
        play(Versioned(-1))


def test_a_slow_agent_plays_only_a_part_of_its_log_again(monkeypatch):
    monkeypatch.setattr(sameness, "_SECONDS_FOR_MORE", -1)
    monkeypatch.setattr("uno_env.agents.arena.session._SECONDS_A_TASK", 0)
    play(Nth(0), 36)
    play(again := Nth(0), 36)
    assert again.games == 30


@pytest.mark.parametrize("time_limit", [None, 600])
def test_a_bot_that_draws_from_the_global_generators_goes_on(time_limit):
    Path("dice.py").write_text(
        "import random, numpy\ndef act(view):\n"
        "    return random.choice(view.legal_actions[: numpy.random.randint(1, 3)])\n"
    )
    first = play("dice.py:act", 4, time_limit=time_limit)
    assert play("dice.py:act", 4, time_limit=time_limit) == first


def test_an_agent_with_chance_of_its_own_goes_on_once_its_owner_says_that_it_is_the_same():
    def unseeded(view, chance=random.Random(0)):  # noqa: B008
        return chance.choice(view.legal_actions[:2])

    play(agent := agents.load(unseeded))
    with pytest.raises(UnoError, match="the object 'unseeded' its own version = 'unstated'"):
        play(agent, 22)
    agent.version = 2
    with pytest.raises(UnoError, match="ended otherwise"):
        play(agent, 22)
    agent.version = "unstated"
    assert play(agent, 22).games == 22


def test_a_language_model_is_never_asked_again_and_goes_by_its_version(monkeypatch):
    monkeypatch.setattr("uno_env.agents.arena.referee.RATED_GAMES", 0)
    asked = []

    def talker(**options):
        return agents.TextAgent(lambda prompt: asked.append(prompt) or "Move: 1", **options)

    play(talker(), 2)
    play(talker(version="large"), 2, "stated")
    asked.clear()
    with pytest.raises(UnoError, match=r"too dear .* version = 'unstated'"):
        play(talker(), 2)
    with pytest.raises(UnoError, match="is 'large', not 'small'"):
        play(talker(version="small"), 2, "stated")
    with pytest.raises(UnoError, match="an agent is 'text', not 'other'"):
        play(talker(version="large", name="other"), 2, "stated")
    assert play(talker(version="large"), 2, "stated") == play(talker(version="unstated"), 2)
    assert not asked


def test_a_program_is_checked_by_its_games_or_takes_a_version():
    def program(choice):
        Path("bot.py").write_text(
            "import json, sys\nfor message in map(json.loads, sys.stdin):\n"
            "    if message['type'] == 'act':\n"
            f"        print(message['legal_actions'][{choice}], flush=True)\n"
        )
        return f"exec:{sys.executable} -S bot.py:startup=60"

    options = {"rules": Rules(voluntary_draw=False), "games": 4}
    first = play(program(0), **options)
    assert play(program(0), **options) == first
    with pytest.raises(UnoError, match="add :version=unstated after"):
        play(program(-1), **options)
    assert play(f"{program(0)}:version=unstated", **options).interval == first.interval


def test_a_tournament_names_the_entrant_that_changed():
    agents.tournament([Nth(0), "greedy", First()], Rules(voluntary_draw=False), games=10, out="out")
    with pytest.raises(UnoError, match=r"give the object 'Nth' its own version = 'unstated'\."):
        agents.tournament(
            [Nth(-1), "greedy", First()], Rules(voluntary_draw=False), games=10, out="out"
        )


def test_what_is_stored_names_exact_players_under_any_display_name():
    field = ["champion:name=A", agents.load("heuristic:name=B"), "search:simulations=1:name=C"]
    exact = ["champion_v4", "heuristic_v1", "search:simulations=1:guide=champion_v4 version 2"]
    play(field[0], 1, against=field[1:], rules=Rules(players=3, hand_size=1), records=1)
    result = json.loads(Path("out/results.json").read_text())
    assert (result["identities"], result["library_version"]) == (exact, uno_env.__version__)
    assert json.loads(Path("out/games.jsonl").read_text().splitlines()[0])["agents"] == exact
    assert Record.load("out/records/game-00000.json").identities == exact
    agents.tournament(field[:2], games=1, out="league")
    for name in ("results.json", "leaderboard.csv", "report.html"):
        assert all(player in Path("league", name).read_text() for player in exact[:2])


@pytest.mark.parametrize("fault", [ValueError(), too_slow(600)])
def test_a_mended_bot_doesnt_get_the_broken_ones_forfeits(fault):
    class Bot(First):
        def reset(self, seed):
            if fault:
                raise fault

    field, options = [Bot(), "heuristic", "greedy", "uniform"], {"time_limit": 600, "out": "out"}
    first = agents.tournament(field, games=4, **options)
    assert agents.tournament(field, games=4, **options) == first
    fault = None
    with pytest.raises(UnoError, match="may be another player's"):
        agents.tournament(field, games=4, **options)


def test_records_tell_two_objects_of_one_class_apart():
    play(Nth(0), 1, against=Nth(-1), records=1)
    identities = Record.load("out/records/game-00000.json").identities
    assert identities == [f"object of Nth #{number} unversioned" for number in (1, 2)]
