import random

import numpy as np
import pytest
from random_play import play_randomly

from uno_env import Game, Record, Rules, UnoError, action_id, record_arrays


def test_rows_are_what_each_seat_saw_did_and_earned_from_then_on():
    rules = Rules(players=3, hand_size=2, scoring="collect", target_score=120)
    game, rows = Game(rules, 1, reward="points"), []
    for action in play_randomly(game, random.Random(0)):
        seat = game.current_player
        rows.append((game.view(seat), action, game.rewards[seat]))
    arrays = record_arrays(Record.from_game(game))

    assert len({paid for *_, paid in rows}) > 1, "the match should pay before its end"
    assert len(arrays.actions) == len(rows) and arrays.terminated.all()
    for row, (view, action, paid) in enumerate(rows):
        assert np.array_equal(arrays.observations[row], view.observation())
        assert np.flatnonzero(arrays.masks[row]).tolist() == view.legal_actions
        assert (arrays.actions[row], arrays.seats[row]) == (action, view.seat)
        assert arrays.returns[row] == pytest.approx(game.rewards[view.seat] - paid)

    choices = record_arrays(Record.from_game(game), "planes", reward="win", skip_forced=True)
    assert len(choices.actions) == sum(len(view.legal_actions) > 1 for view, *_ in rows)
    assert choices.observations.shape[1:] == rows[0][0].observation("planes").shape
    assert choices.returns.tolist() == [1 if game.places[s] == 1 else -0.5 for s in choices.seats]


def test_records_files_and_folders_mix_and_fines_have_no_row(tmp_path):
    game = Game.from_position("official", [["red 5", "red 6"], ["blue 1"]], "red 7")
    empty = Record.from_game(game)
    game.penalize(1)
    game.step("red 5")
    game.step("catch", illegal_action="penalty")
    Record.from_game(game).save(tmp_path / "unfinished.json")
    game.step("red 6")
    (tmp_path / "notes.txt").write_text("not a record")

    arrays = record_arrays([empty, tmp_path, Record.from_game(game)], lambda view: view.hand_sizes)
    assert arrays.games.tolist() == [1, 2, 2]
    assert arrays.actions.tolist() == [action_id(name) for name in ("red 5", "red 5", "red 6")]
    assert arrays.observations.tolist() == [[2, 3], [2, 3], [1, 5]]
    assert arrays.terminated.tolist() == [False, True, True]
    assert arrays.returns.tolist() == [0, 1, 1]


def test_records_of_several_decks_share_an_encoding_and_keep_their_own_ids():
    games = [Game(Rules(deck=deck, max_steps=20), 0) for deck in ("classic", "flip", "all_wild")]
    played = [action for game in games for action in play_randomly(game, random.Random(0))]
    records = list(map(Record.from_game, games))
    arrays = record_arrays(iter(records))
    assert arrays.actions.tolist() == played and arrays.masks.shape[1] == 142
    assert arrays.masks[range(len(played)), played].all()
    first = records[0].replay(0)
    assert np.array_equal(arrays.observations[0], first.view(arrays.seats[0]).observation("cards"))
    with pytest.raises(UnoError, match="Use the encoding 'cards'"):
        record_arrays(records, "standard")


def test_no_move_costs_a_copy_of_the_game_so_far(monkeypatch):
    game = Game(Rules(max_steps=50), 0)
    list(play_randomly(game, random.Random(0), reluctance=1))
    record = Record.from_game(game)
    monkeypatch.delattr(Game, "copy")
    assert len(record_arrays(record).actions) == 50


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([], "no records"),
        ([3], "Expected a Record"),
        (None, "Expected"),
        ("nowhere", "No such file"),
    ],
)
def test_what_is_no_record_is_refused(records, message):
    with pytest.raises(UnoError, match=message):
        record_arrays(records)


def test_repeated_games_and_deals_are_warned_of(caplog):
    def record(seed, moves, names=None):
        game = Game("simple", seed)
        list(play_randomly(game, random.Random(moves)))
        return Record.from_game(game, names)

    record_arrays([record(0, 0), record(1, 0)])
    assert not caplog.text
    record_arrays([record(0, 0), record(1, 0), record(0, 0, ["Ann", "Bob"])])
    assert "1 of the 3 records repeat an earlier game," in caplog.text
    arrays = record_arrays([record(0, 0), record(1, 0), record(0, 1)])
    assert np.array_equal(arrays.deals, arrays.games == 1)
    assert "1 of the 3 records repeat an earlier game's deal," in caplog.text


def test_a_folder_may_be_in_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    game = Game(seed=0)
    game.step("draw")
    Record.from_game(game).save("~/game.json")
    assert record_arrays("~").actions.tolist() == [game.rules.actions.index("draw")]
