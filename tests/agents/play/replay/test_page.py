from pathlib import Path

import pytest
from browser import browser, open_page  # noqa: F401
from terminal import untrained_weights

from uno_env import Game, Record, UnoError, agents
from uno_env.agents.play.replay import page as page_module
from uno_env.cli import main

GAME = Path(__file__).parents[3] / "fixtures" / "records" / "party.json"
RECORD = Record.load(GAME)
LAST = len(RECORD.moves)


@pytest.fixture
def replay_page(open_page, tmp_path):  # noqa: F811
    def write_and_open(record, *flags):
        path = tmp_path / "replay.html"
        assert main(["replay", str(record), "--html", str(path), *map(str, flags)]) == 0
        return open_page(path)

    return write_and_open


def cards(page, where):
    return page.locator(f"{where} .card").evaluate_all("cards => cards.map(card => card.title)")


def assert_shows(page, move):
    game = RECORD.replay(move)
    assert page.inner_text("#counter") == f"Move {move} of {LAST}"
    assert [cards(page, f"[data-seat='{seat}']") for seat in range(4)] == list(
        map(game.hand, range(4))
    )
    assert cards(page, "#top") == [game.top_card]
    assert page.get_attribute("#color", "alt") == game.color


def test_keys_buttons_and_the_slider_move_through_the_game(replay_page):
    page = replay_page(GAME, "--network", "none")
    assert_shows(page, 0)
    assert page.is_hidden("#advice")
    for key, move in [("ArrowLeft", 0), ("ArrowRight", 1), ("End", LAST), ("ArrowLeft", LAST - 1)]:
        page.keyboard.press(key)
        assert_shows(page, move)
    page.fill("#slider", "12")
    assert_shows(page, 12)
    page.keyboard.press("ArrowRight")  # once, though the slider has the focus
    page.click("#next")
    assert_shows(page, 14)
    page.locator("#log li").nth(LAST - 1).click()
    page.keyboard.press(" ")
    page.get_by_text("Seat 0 won.").wait_for()
    assert_shows(page, LAST)
    assert page.inner_text("#play") == "Play"


def test_the_network_is_shown_unless_the_hand_to_act_is_hidden(replay_page, tmp_path):
    weights = untrained_weights(tmp_path)
    seat, played = RECORD.moves[0]
    network, view = agents.load(weights), RECORD.replay(0).view(seat)
    page = replay_page(GAME, "--network", weights, "--seat", seat)

    rows = [row.split("\n") for row in page.locator("#odds li").all_inner_texts()]
    shown = {name.removesuffix(" (played)"): int(share[:-1]) / 100 for name, share in rows}
    assert shown == pytest.approx(network.probabilities(view), abs=0.006)
    assert page.inner_text("#odds .played").startswith(played)
    estimate = int(page.inner_text("#win").split()[-1][:-1]) / 100
    assert estimate == pytest.approx(network.win_estimate(view), abs=0.006)
    assert [card for card in cards(page, ".seat") if card != "hidden card"] == view.hand

    page.keyboard.press("h")
    assert_shows(page, 0)
    page.keyboard.press("h")
    assert set(cards(page, ".seat")) == {"hidden card"}
    assert page.locator("#odds li").count() == 0


def test_names_stay_text(replay_page, tmp_path):
    names = ["</script><b>$data", "<img src=x onerror=f()>"]
    Record.from_game(Game(seed=0), names).save(tmp_path / "game.json")
    page = replay_page(tmp_path / "game.json", "--network", "none")
    assert [page.inner_text(f"[data-seat='{seat}'] .plate")[:-8] for seat in (0, 1)] == names
    assert page.locator("b, img[src=x]").count() == 0


def test_a_game_too_long_for_a_page_is_refused(monkeypatch):
    monkeypatch.setattr(page_module, "MAX_PAGE_MOVES", LAST - 1)
    with pytest.raises(UnoError, match="Leave out --html"):
        page_module.write_page(RECORD, None, None)
