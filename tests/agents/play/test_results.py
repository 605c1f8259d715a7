import json
import shutil
from pathlib import Path

import pytest

from uno_env import Game, Record, UnoError
from uno_env.agents.play.play_log import PlayLog, TimedMove, log_beside
from uno_env.agents.play.results import sum_up
from uno_env.cli import main

STORED = Path(__file__).parents[2] / "fixtures" / "play"


def save(path, names, winner, seconds=(), rules="official"):
    """A game that `winner` wins with its one card, or that stays unfinished for None."""
    hands = [[f"red {seat + 1}"] for seat in range(len(names))]
    game = Game.from_position(rules, hands, "red 9", current_player=winner or 0)
    if winner is not None:
        game.step(hands[winner][0])
    Record.from_game(game, names).save(path)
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
        "is_person": True,
        "opponents": ["champion"],
        "games": 4,
        "unfinished": 1,
        "win_rate": 0.75,
        "interval": pytest.approx((0.3006, 0.9544), abs=1e-4),
        "median_seconds": 3,
        "hints": 2,
    }
    assert [(row["games"], row["win_rate"]) for row in three["players"]] == [(1, 0.5), (1, 0)]
    assert main(["results", str(tmp_path)]) == 0
    output, errors = capsys.readouterr()
    assert r"Ana\x1b champion 4 75.0% 30.1% to 95.4% 1 3.0 s 2" in " ".join(output.split())
    assert "Skipped" in errors and "notes.json" in errors


def test_a_folder_without_games_is_explained(tmp_path):
    with pytest.raises(UnoError, match="no game in this folder"):
        sum_up(tmp_path)
    with pytest.raises(UnoError, match="isn't a folder"):
        sum_up(tmp_path / "missing")


def test_a_stored_game_sums_up_as_it_did():
    (stored,) = json.loads((STORED / "results.json").read_text())["tables"]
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
