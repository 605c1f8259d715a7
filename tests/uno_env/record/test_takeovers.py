import pytest

from uno_env import Game, Record, UnoError


@pytest.fixture
def game():
    game = Game.from_position(
        "simple", [["red 1"] * 2 + ["red 2"] * 2, ["red 3", "red 4", "red 6"]], "red 5"
    )
    for action in ["red 1", "red 3", "red 1", "red 4", "red 2"]:
        game.step(action)
    return game


def test_a_record_says_who_made_each_move(game, tmp_path):
    takeovers = [(2, "bot", "bot version 1"), (4, "Ana", None)]
    Record.from_game(game, ["Ana", "Bo"], takeovers=takeovers).save(tmp_path / "game.json")
    record = Record.load(tmp_path / "game.json")
    assert (record.movers, record.takeovers) == (["Ana", "Bo", "bot", "Bo", "Ana"], takeovers)
    assert "takeovers" not in Record.from_game(game).to_dict()


@pytest.mark.parametrize(
    ("takeovers", "message"),
    [
        ([{"move": 5, "name": "bot"}], "move must be a whole number from 0 to 4"),
        ([{"move": 2, "name": "a"}, {"move": 2, "name": "b"}], "from 3 to 4"),
        ([{"move": 2, "name": 7}], "must list a move, a name and an identity"),
        ([{"move": 2}], "'name' is missing"),
        ("bot", "must be a list"),
    ],
)
def test_a_wrong_takeover_is_refused(game, takeovers, message):
    with pytest.raises(UnoError, match=message):
        Record.from_dict(Record.from_game(game).to_dict() | {"takeovers": takeovers})
