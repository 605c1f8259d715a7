import json
from pathlib import Path

import pytest

from uno_env import Game, Record, Rules, __version__, agents
from uno_env.agents.play.replay.steps import replay_steps
from uno_env.agents.play.review import Reviewer, review_game
from uno_env.cli import main

FIXTURES = Path(__file__).parents[2] / "fixtures"


def finished(game, *moves, names=None):
    for move in moves:
        game.step(move)
    player = agents.load("heuristic")
    while not game.is_over:
        game.step(player.act(game.view(game.current_player)))
    return Record.from_game(game, names)


def thrown_away(other_card="wild", names=None):
    """Seat 0 could go out at once, and lets the other seat have a turn instead."""
    game = Game.from_position("simple", [["red skip", "red 3"], [other_card]], "red 5")
    return finished(game, "red 3", names=names)


def test_a_sure_win_thrown_away_is_the_worst_mistake():
    review = review_game(thrown_away(), 0, playouts=1000)
    [worst] = review.mistakes
    assert (worst.index, worst.played, worst.best) == (0, "red 3", "red skip")
    assert worst.values["red skip"].value == 1
    assert worst.cost == pytest.approx(1 - worst.values["red 3"].value)
    assert 0.2 < worst.interval[0] < worst.cost < worst.interval[1]
    assert (review.result, review.skill) == (0, pytest.approx(-worst.cost))
    assert review.luck == pytest.approx(worst.cost - 0.5)


def test_a_move_is_judged_by_what_its_seat_knew():
    punished, unpunished = (
        review_game(thrown_away(card), 0, playouts=200) for card in ("wild", "blue 1")
    )
    assert punished.moves[0].values == unpunished.moves[0].values


def test_one_of_equally_good_moves_is_seldom_called_a_mistake():
    hands = [["blue 5", "green 5", "yellow 5"], ["red 1", "red 2"]]
    game = Game.from_position(Rules(voluntary_draw=False), hands, "red 5")
    game.step("blue 5")
    record = Record.from_game(game)
    moves = [review_game(record, 0, seed, playouts=100).moves[0] for seed in range(100)]
    assert sum(move.cost > 0 for move in moves) > 35
    assert sum(move.is_mistake for move in moves) < 12
    assert sum(move.is_best for move in moves) < 12


def test_a_review_that_fills_starts_with_the_blunder_and_ends_as_the_whole_one():
    hands = [["red 1", "red 2", "red 3"], ["blue 7", "green 8", "yellow 9"]]
    pile = ["blue 4", "green 6", "yellow 6"]
    game = Game.from_position("simple", hands, "red 5", draw_pile=pile)
    record = finished(game, "red 1", "draw", "red 2", "draw", "draw")
    reviewer = Reviewer(record, 0, playouts=300)
    assert reviewer.review().moves == [] and reviewer.share_done == 0
    reviewer.refine()
    assert [move.played for move in reviewer.review().mistakes] == ["draw"]
    while reviewer.share_done < 1:
        reviewer.refine()
    assert reviewer.review().to_dict() == review_game(record, 0, playouts=300).to_dict()


def test_a_stand_ins_mistake_is_not_the_players():
    game = thrown_away().replay()
    record = Record.from_game(game, ["Ann", "Bo"], takeovers=[(0, "greedy", None)])
    assert review_game(record, 0, playouts=50).moves == []
    told = [line for step in replay_steps(record, 1, record.names) for line in step.lines]
    assert told[:2] == ["Another player took over from Ann.", "Ann played red 3."]


def test_the_policys_own_play_is_all_luck():
    review = review_game(finished(Game("simple", 3, players=3)), 1, playouts=20)
    assert review.skill == 0 and review.luck == review.result - 1 / 3


@pytest.mark.parametrize(
    "path", sorted((FIXTURES / "records").glob("*.json")), ids=lambda p: p.stem
)
def test_every_choice_of_any_record_is_reviewed(path):
    record = Record.load(path)
    review = review_game(record, 1, playouts=2)
    assert review.moves
    assert all(record.moves[move.index] == (1, move.played) for move in review.moves)


def test_the_command_prints_mistakes_then_moves_then_luck(tmp_path, capsys):
    thrown_away(names=["Ann\x1b[2J", "[bold]Bob"]).save(path := tmp_path / "game.json")
    assert main(["review", str(path), "--playouts", "500"]) == 0
    text = capsys.readouterr().out
    assert text.index("Better: red skip") < text.index("  interval") < text.index("luck")
    assert "\x1b" not in text and "[bold]Bob 1" in text and "The seat lost" in text

    assert main(["review", str(path), "--playouts", "500", "--json"]) == 0
    now, stored = json.loads(capsys.readouterr().out), (FIXTURES / "review.json").read_text()
    stored = json.loads(stored)
    assert now["library_version"] == __version__ and now["policy"] == "heuristic_v1"
    assert now.keys() >= stored.keys() and now["moves"][0].keys() >= stored["moves"][0].keys()


def test_an_unfinished_game_has_no_luck(tmp_path, capsys):
    Record.from_game(Game("simple", 0)).save(path := tmp_path / "game.json")
    assert main(["review", str(path)]) == 0
    assert "never had a choice" in (text := capsys.readouterr().out) and "no result" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["official.json", "--seat", "10"], "--seat must be"), (["."], "is a folder")],
)
def test_the_command_refuses_bad_input(arguments, message, capsys, monkeypatch):
    monkeypatch.chdir(FIXTURES / "records")
    assert main(["review", *arguments]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("deck", ["tiny", "small"])
def test_it_follows_a_custom_deck(deck):
    reviews = []
    for seed in range(6):
        game, player = Game(deck, seed), agents.load("uniform", seed)
        while not game.is_over:
            game.step(player.act(game.view(game.current_player)))
        reviews.append(review_game(Record.from_game(game), 0, playouts=50))
    assert any(review.moves for review in reviews)
    assert all(review.result in (0, 0.5, 1) for review in reviews)
