from hidden_cards import EVERY_OFFER, played

from uno_env import Game, Record
from uno_env.cli import main


def pages_of(games, folder, *flags):
    """The different files that `uno replay --html` writes for these games."""
    pages = set()
    for game in games:
        Record.from_game(game).save(folder / "game.json")
        files = [str(folder / "game.json"), "--html", str(folder / "page.html"), "--overwrite"]
        assert main(["replay", *files, *flags]) == 0
        pages.add((folder / "page.html").read_bytes())
    return pages


def test_a_seats_page_is_the_same_file_whatever_the_others_held_or_were_offered(tmp_path):
    games = [played(EVERY_OFFER, seed) for seed in range(4)]
    assert len({len(Record.from_game(game).moves) for game in games}) > 1
    assert len(pages_of(games, tmp_path, "--seat", "0")) == 1
    assert len(pages_of(games, tmp_path, "--network", "none")) == len(games)


def test_nor_do_a_review_and_the_games_end_tell_the_other_hand(tmp_path):
    games = []
    for hidden, drawn, passes in [("blue 7", "green 9", []), ("yellow 8", "wild", ["pass"])]:
        hands = [["red 1", "red 2"], [hidden]]
        games.append(game := Game.from_position("official", hands, "red 5", draw_pile=[drawn]))
        for move in ["red 1", "draw", *passes, "red 2"]:
            game.step(move)
        assert game.is_over
    assert len(pages_of(games, tmp_path, "--seat", "0", "--review")) == 1
