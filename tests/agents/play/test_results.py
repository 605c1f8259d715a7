import itertools
import json
import shutil
from pathlib import Path

import pytest

from uno_env import Game, Record, Rules, UnoError, __version__, agents
from uno_env.agents.play.play_log import PlayLog, TimedMove, log_beside
from uno_env.agents.play.results import sum_up
from uno_env.cli import main
from uno_env.game.record_format import UNVERSIONED

STORED = Path(__file__).parents[2] / "fixtures" / "play"
SEEDS = itertools.count()


def save(path, names, winner, seconds=(), rules="official", identities=None):
    """A game that `winner` wins with its one card, or that stays unfinished for None."""
    path.parent.mkdir(exist_ok=True)
    hands = [[f"red {seat + 1}"] for seat in range(len(names))]
    game = Game.from_position(rules, hands, "red 9", current_player=winner or 0, seed=next(SEEDS))
    if winner is not None:
        game.step(hands[winner][0])
    Record.from_game(game, names, identities).save(path)
    moves = [TimedMove(0, 0, each, each > 2) for each in seconds]
    PlayLog("", 0, False, [0], moves).save(log_beside(path))


def test_each_player_gets_a_win_rate_apart_for_each_set_of_rules(tmp_path, capsys):
    for number, (winner, seconds) in enumerate([(0, [1]), (0, [3]), (0, [8]), (1, []), (None, [])]):
        save(tmp_path / f"{number}.json", ["Ana\x1b", "champion"], winner, seconds)
    save(tmp_path / "other.json", ["Bo", "random", "random"], 2)
    (tmp_path / "notes.json").write_text("[]")

    two, three = sum_up(tmp_path)["tables"]
    assert two["players"][0] == {
        "name": "Ana\x1b",
        "identity": None,
        "is_person": True,
        "first_record": "0.json",
        "has_namesake": False,
        "opponents": ["champion"],
        "games": 4,
        "unfinished": 1,
        "win_rate": 0.75,
        "interval": pytest.approx((0.3006, 0.9544), abs=1e-4),
        "fair_share": 0.5,
        "median_seconds": 3,
        "hints": 2,
    }
    assert [(row["games"], row["win_rate"]) for row in three["players"]] == [(1, 1), (1, 0)]
    assert main(["results", str(tmp_path)]) == 0
    output, errors = capsys.readouterr()
    assert r"Ana\x1b champion 4 75.0% 30.1% to 95.4% 50.0% 1 3.0 s 2" in " ".join(output.split())
    assert "Skipped" in errors and "notes.json" in errors


def rows_in(folder):
    (table,) = sum_up(folder)["tables"]
    return {row["name"]: row for row in table["players"]}


@pytest.mark.parametrize(
    ("names", "teams", "win_rate", "fair_share"),
    [("Abb", False, 1, 2 / 3), ("Abcb", True, 1, 1 / 2), ("Abbc", True, 1, 1)],
)
def test_a_player_wins_if_any_of_its_seats_does(names, teams, win_rate, fair_share, tmp_path):
    save(tmp_path / "game.json", list(names), 1, rules=Rules(players=len(names), teams=teams))
    row = rows_in(tmp_path)["b"]
    assert (row["win_rate"], row["fair_share"]) == (win_rate, fair_share)


def test_people_of_one_name_are_told_apart_by_their_identities(tmp_path):
    for number, identity in enumerate(["person 1a", "person 2b", "person 1a"]):
        save(tmp_path / f"{number}.json", ["Ana", "bot"], 0, identities=[identity, "bot"])
    found = {name: (row["identity"], row["games"]) for name, row in rows_in(tmp_path).items()}
    assert found == {"Ana #1": ("person 1a", 2), "Ana #2": ("person 2b", 1), "bot": ("bot", 3)}


def test_a_seat_that_changed_hands_counts_for_neither_of_its_players(tmp_path):
    save(path := tmp_path / "game.json", ["Ana", "bot"], 0)
    Record.from_game(Record.load(path).replay(), ["Ana", "bot"], None, [(0, "sub", "sub")]).save(
        path
    )
    rows = rows_in(tmp_path)
    found = {
        name: (row["is_person"], row["games"], row["unfinished"]) for name, row in rows.items()
    }
    assert found == {"Ana": (True, 0, 1), "sub": (False, 0, 1), "bot": (False, 1, 0)}
    assert rows["bot"]["opponents"] == ["Ana", "sub"]


def test_a_game_counts_once_and_its_twin_is_no_independent_game(tmp_path, capsys):
    for name in ("one", "two"):
        result = agents.evaluate("heuristic", "greedy", games=40, records=40, out=tmp_path / name)
    shutil.copy(tmp_path / "one/records/game-00003.json", tmp_path / "best game.json")
    row = rows_in(tmp_path)["heuristic_v1"]
    assert (row["games"], row["win_rate"]) == (40, pytest.approx(result.win_rate))
    assert row["interval"] == pytest.approx(result.interval)
    assert main(["results", str(tmp_path), "--json"]) == 0
    output, errors = capsys.readouterr()
    assert "counts once: 41." in errors and json.loads(output)["library_version"] == __version__


def test_a_game_counts_once_when_the_opponent_was_renamed(tmp_path):
    for folder, agent in [("a", "greedy"), ("b", "greedy:name=G")]:
        agents.evaluate(agent, "random", games=4, records=4, out=tmp_path / folder)
    games = {name: row["games"] for name, row in rows_in(tmp_path).items()}
    assert games == {"greedy": 4, "G": 4, "random": 4}


def test_games_that_a_small_deck_repeats_by_chance_all_count(tmp_path):
    result = agents.evaluate("greedy", "random", "tiny", games=200, records=200, out=tmp_path)
    files = list(tmp_path.glob("records/*.json"))
    assert len({file.read_text() for file in files}) < len(files)
    shutil.copytree(tmp_path / "records", tmp_path / "copy")
    row = rows_in(tmp_path)["greedy"]
    assert (row["games"], row["win_rate"]) == (200, pytest.approx(result.win_rate))


def test_players_that_share_a_name_are_kept_apart(tmp_path, capsys):
    for number, identity in enumerate(["old", "new", "old"]):
        save(tmp_path / f"{number}.json", ["Ana", "bot"], number % 2, identities=["Ana", identity])
    found = {name: (row["games"], row["win_rate"]) for name, row in rows_in(tmp_path).items()}
    assert found == {"Ana": (3, 2 / 3), "bot #1": (2, 0), "bot #2": (1, 1)}
    assert main(["results", str(tmp_path)]) == 0
    assert "bot #2 first plays in 1.json." in capsys.readouterr().out


@pytest.mark.parametrize(("ending", "games"), [(" version 1", [1, 1]), (UNVERSIONED, [1, 1, 1])])
def test_a_bot_without_a_version_is_one_player_only_within_its_folder(ending, games, tmp_path):
    save(tmp_path / "a" / "game.json", ["Ana", "bot"], 0, identities=["Ana", f"bot.py{ending}"])
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    assert [row["games"] for row in rows_in(tmp_path).values()] == games


def test_two_evaluations_of_one_class_with_other_arguments_are_not_summed(tmp_path):
    class Bot:
        def __init__(self, index):
            self.index = index

        def act(self, view):
            return view.legal_actions[self.index]

    for index, folder in enumerate("ab"):
        agents.evaluate(Bot(-index), "greedy", "tiny", games=2, records=2, out=tmp_path / folder)
    assert rows_in(tmp_path).keys() == {"Bot #1", "Bot #2", "greedy"}


def test_an_old_champion_is_one_player_only_within_its_folder(tmp_path):
    for number, (folder, name) in enumerate(itertools.product("aab", ["champion", "heuristic"])):
        save(path := tmp_path / folder / f"{number}.json", ["Ana", name], 0)
        old = json.loads(path.read_text()) | {"version": 1}
        del old["identities"]
        path.write_text(json.dumps(old))
    for name in ("champion_v4", "heuristic_v1"):
        save(tmp_path / "a" / f"{name}.json", ["Ana", name], 0)
    games = {name: row["games"] for name, row in rows_in(tmp_path).items()}
    assert games == {
        "Ana": 8,
        "champion #1": 2,
        "champion #2": 1,
        "champion_v4": 1,
        "heuristic_v1": 4,
    }


@pytest.mark.parametrize(("players", "win_rate"), [(2, 1), (4, None)])
def test_a_forfeit_among_three_or_more_counts_for_the_offender_alone(players, win_rate, tmp_path):
    (game := Game(seed=0, players=players)).forfeit(1)
    Record.from_game(game).save(tmp_path / "game.json")
    rows = rows_in(tmp_path)
    assert (rows["Seat 0"]["win_rate"], rows["Seat 1"]["win_rate"]) == (win_rate, 0)


def test_a_stalled_game_is_lost_by_the_staller_as_in_the_arena(tmp_path):
    class Staller:
        def act(self, view):
            return view.legal_actions[-1]

    rules = Rules(max_steps=24, draw_four="free", hand_size=15)
    result = agents.evaluate("greedy", Staller(), rules, games=20, records=20, out=tmp_path)
    row = rows_in(tmp_path)["greedy"]
    assert result.truncated > 10 and result.win_rate > 0.5
    assert (row["games"], row["unfinished"]) == (20, 0)
    assert row["win_rate"] == pytest.approx(result.win_rate)


def test_a_folder_without_games_is_explained(tmp_path):
    with pytest.raises(UnoError, match="no game in this folder"):
        sum_up(tmp_path)
    with pytest.raises(UnoError, match="isn't a folder"):
        sum_up(tmp_path / "missing")


def test_a_stored_game_sums_up_as_it_did():
    then = (STORED / "results.json").read_text().replace('"heuristic"', '"heuristic_v1"')
    (stored,) = json.loads(then)["tables"]
    (table,) = json.loads(json.dumps(sum_up(STORED / "games")))["tables"]
    assert table.keys() >= stored.keys()
    for then, now in zip(stored["players"], table["players"], strict=True):
        assert now["interval"] == pytest.approx(then.pop("interval"))
        assert now.items() >= then.items()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "Upgrade uno-env"),
        ('"hint": true', '"hint": 7', "hint must be"),
        ('"seconds"', '"time"', "Expected a line with move, seat, seconds, hint"),
        ("}\n", "", "isn't valid JSON"),
    ],
)
def test_a_damaged_log_is_refused_with_the_cause(old, new, message, tmp_path):
    path = Path(shutil.copy(next(STORED.glob("games/*.jsonl")), tmp_path))
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UnoError, match=message):
        PlayLog.load(path)
