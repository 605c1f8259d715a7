"""The replay page and its review, in a browser."""

import json
from functools import partial
from pathlib import Path

import pytest
from browser import browser, cards_in, open_page, replay_page  # noqa: F401
from hidden_cards import EVERY_OFFER, played
from live_server import get, serve  # noqa: F401
from terminal import untrained_weights

from uno_env import Game, Record, Rules, UnoError, agents
from uno_env.agents.play.replay import page as replay_module
from uno_env.agents.play.review import Reviewer, review_game
from uno_env.agents.play.web import live_game, reviews
from uno_env.agents.search.move_values import win_chance

# ruff: noqa: F811

GAME = Path(__file__).parents[3] / "fixtures" / "records" / "party.json"
LAST = len(json.loads(GAME.read_text())["moves"])
LEFT_EDGES = """({ firstChild: text }, parts) => parts.map((part) => {
  const [range, start] = [new Range(), text.data.lastIndexOf(part)];
  range.setStart(text, start);
  range.setEnd(text, start + 1);
  return range.getBoundingClientRect().left;
})"""


def assert_shows(page, move):
    game = Record.load(GAME).replay(move)
    assert page.inner_text("#counter") == f"Move {move} of {LAST}"
    hands = [sorted(cards_in(page, f"[data-seat='{seat}']")) for seat in range(4)]
    assert hands == list(map(game.hand, range(4)))
    assert (cards_in(page, "#top"), page.inner_text("#color")) == ([game.top_card], game.color)


def test_keys_buttons_and_the_slider_move_through_a_replay(replay_page):
    page = replay_page(GAME, "--network", "none")
    assert_shows(page, 0)
    assert page.is_hidden("#choice") and page.is_hidden("#chance")
    for key, move in [("ArrowLeft", 0), ("ArrowRight", 1), ("End", LAST), ("ArrowLeft", LAST - 1)]:
        page.keyboard.press(key)
        assert_shows(page, move)
    page.fill("#slider", "12")
    page.keyboard.press("ArrowRight")  # once, though the slider has the focus
    page.click("#next")
    assert_shows(page, 14)
    page.focus("#next")
    page.keyboard.press("Space")  # presses a button that the keyboard has reached
    assert_shows(page, 15)
    page.dispatch_event("#seat", "pointerdown")
    page.focus("#seat")
    page.select_option("#seat", "2")
    page.keyboard.press("ArrowRight")
    assert_shows(page, 16)
    assert page.input_value("#seat") == "2"
    page.locator("#log button").nth(LAST - 2).click()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Space")  # plays on, and doesn't press the line again
    page.get_by_text("Seat 0 won.").wait_for()
    page.wait_for_selector("#top .card + .card", state="detached")
    assert_shows(page, LAST)
    assert page.inner_text("#play") == "Play"


def test_a_move_shows_its_own_odds_and_the_chart_keeps_to_one_seat(replay_page, tmp_path):
    weights = untrained_weights(tmp_path)
    seat, name = Record.load(GAME).moves[1]
    network, view = agents.load(weights), Record.load(GAME).replay(1).view(seat)
    page = replay_page(GAME, "--network", weights)
    page.select_option("#seat", str(seat))
    page.wait_for_selector(f"#near [data-seat='{seat}']")
    page.locator("#log button").nth(2).click()

    rows = [row.split("\t") for row in page.locator("#odds tr").all_inner_texts()[1:]]
    shown = {move.removesuffix(" (played)"): int(share[:-1]) / 100 for move, share in rows}
    shown["draw"] = shown.pop("Draw a card")
    assert shown == pytest.approx(network.probabilities(view), abs=0.006)
    assert page.inner_text("#odds .played").startswith(name)
    subject, estimate = page.inner_text("#win").split(": ")
    assert subject == f"Seat {seat}'s chance to win"
    assert int(estimate[:-1]) / 100 == pytest.approx(win_chance(view), abs=0.006)

    page.keyboard.press("h")
    page.wait_for_selector(".backs")
    open_cards = [card for card in cards_in(page, ".seat") if card != "hidden card"]
    assert sorted(open_cards) == Record.load(GAME).replay(2).hand(seat)


def test_a_seats_replay_shows_the_same_whatever_is_hidden_or_still_to_come(replay_page):
    every_text = """() => Array.from({ length: Number(slider.max) + 1 }, () => {
      const cards = [...document.querySelectorAll(".card")].map((card) => card.title);
      const seen = [document.body.innerText, cards, document.querySelector("#chart").innerHTML];
      document.querySelector("#next").click();
      return seen;
    })"""
    records = [Record.from_game(played(EVERY_OFFER, seed)) for seed in range(12)]
    fewest, *_, most = sorted(records, key=lambda record: len(record.moves))
    assert len(fewest.moves) < len(most.moves)
    (longer := most.replay()).step("red 5")
    first, second = (
        replay_page(record, "--seat", 0, "--network", "heuristic").evaluate(every_text)
        for record in (fewest, Record.from_game(longer))
    )
    assert len(first) > 10 and first[:-1] == second[: len(first) - 1]
    assert "The game stops here, unfinished." in first[-1][0]
    assert "Seat 0 went out" in second[len(first)][0]


def test_names_stay_text_in_a_replay(replay_page):
    names = ["</script><b>$data", "<img src=x onerror=f()>"]
    page = replay_page(Record.from_game(Game(seed=0), names), "--network", "none")
    assert [page.inner_text(f"[data-seat='{seat}'] .name") for seat in (0, 1)] == names
    assert page.locator("b, img").count() == 0


def test_a_match_keeps_the_records_numbers_and_a_tally_its_order_beside_any_name(replay_page):
    rules = Rules(scoring="collect")
    game = Game.from_position(rules, [["red 1"], ["blue 7"]], "red 5")
    game.step("red 1")
    game.step(game.legal_actions()[-1])
    page = replay_page(Record.from_game(game, ["Ann", "שרה"]), "--network", "none")
    page.keyboard.press("End")
    assert page.locator("#log .number").all_inner_texts() == ["0", "1", "", "2"]
    assert page.inner_text("#counter") == "Move 2 of 2"
    assert page.inner_text("#log .current").endswith("unfinished.")
    name, points = page.locator("#log .ends-round .words").evaluate(LEFT_EDGES, ["שרה", "7 in"])
    assert name < points


def test_a_shared_win_is_shown_as_a_share(replay_page):
    rules = Rules(deck=["red 1", "blue 2", "green 2", "yellow 3"], hand_size=1, reshuffle="never")
    game = Game.from_position(rules, [["blue 2"], ["green 2"]], "red 1", rest="discards")
    while not game.is_over:
        game.step("draw")
    page = replay_page(Record.from_game(game), "--network", "heuristic")
    page.keyboard.press("End")
    assert page.inner_text("#win") == "Seat 0's share of the win: 50%"


def test_the_review_of_a_live_match_finds_a_known_blunder(open_page, serve, monkeypatch):
    rules = Rules.preset("spanish_house", hand_size=2, target_score=60)
    hands = [["red 1"], ["blue 7", "green 8", "wild"]]
    start = Game.from_position(rules, hands, "red 5", draw_pile=["yellow 9"])
    monkeypatch.setattr(live_game, "Game", lambda *_: start.copy())
    monkeypatch.setattr(reviews, "Reviewer", partial(Reviewer, playouts=200))
    server = serve(rules, humans=1, hints="heuristic")
    person = server.client()
    person.answer(person.deal(), "draw")  # with a last card that fits
    person.play_on(person.question())

    page = open_page(server.origin + server.links[0])
    page.click("text=Review")
    page.wait_for_selector("#verdict b")
    review = review_game(Record.load(server.records()[0]), 0, playouts=200)
    assert page.inner_text("#verdict b").startswith(f"You made {len(review.mistakes)} clear")
    assert page.inner_text("#remark").startswith("Better: ")
    blunder = page.locator("#mistakes button", has_text="Draw a card, instead of red 1")
    cost = float(blunder.locator(".mistake").inner_text()[1:])
    assert cost == pytest.approx(100 * review.moves[0].cost, abs=0.06)
    blunder.click()
    assert page.inner_text("#counter") == "Move 1"
    assert page.inner_text("#remark").startswith("Better: red 1, by ")
    assert get(server, "/review/unknown")[0] == 404


def test_a_game_too_long_for_a_page_is_refused(monkeypatch):
    monkeypatch.setattr(replay_module, "MAX_PAGE_MOVES", LAST - 1)
    with pytest.raises(UnoError, match="Leave out --html"):
        replay_module.write_page(Record.load(GAME), None, None)
