"""The live page in a browser, and the layout of the table that replays share with it."""

import random
import re
from dataclasses import replace
from functools import partial

import pytest
from browser import SCREENS, browser, cards_in, layout_faults, open_page, replay_page  # noqa: F401
from hidden_cards import EVERY_OFFER
from live_server import droppable_line, serve, serving, wait_for  # noqa: F401

from uno_env import Game, Record, Rules, action_name, agents
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.play.results import sum_up
from uno_env.agents.play.review import Reviewer
from uno_env.agents.play.web import live_game, reviews
from uno_env.agents.play.web import server as server_module
from uno_env.cards import Card
from uno_env.engine.state import DECISIONS
from uno_env.rules import EDITIONS, NAMED_RULES

# ruff: noqa: F811

CUSTOM = Rules(deck="classic without yellow, green, 0", hand_size=2, last_card="number")
LONG_NAMES = [f"runs/experiments/august/rate-{rate}/best.safetensors" for rate in range(10)]

# Clicks the first thing that can be pressed, until the game is over or `most` moves are made.
CLICK_ON = """async (most) => {
  const made = [];
  while (made.length < most && !document.querySelector("#choices").innerText.includes("again")) {
    const [target] = ["#choices [data-paint]", "#near button", "#table button[data-action]", "#choices .primary"]
      .flatMap((selector) => document.querySelector(selector) ?? []);
    if (target?.dataset.action) made.push(target.dataset.action);
    target ? target.click() : await new Promise((done) => setTimeout(done, 10));
  }
  return made;
}"""  # noqa: E501
# One call, since each of Playwright's costs more than a move.
DEAL = """(choices) => new Promise((dealt, failed) => {
  document.querySelector("#new-game").click();
  for (const [field, value] of Object.entries(choices)) {
    Object.assign(document.getElementById(field), { value }).dispatchEvent(new Event("change"));
  }
  document.querySelector("#setup").addEventListener("close", () => dealt(), { once: true });
  AbortSignal.timeout(120_000).onabort = failed;
  document.querySelector("#deal").click();
})"""
# Where a finger goes next.
NEXT_TAP = """() => {
  if (document.querySelector("#choices").innerText.includes("again")) return "the end";
  const [target] = ["#choices [data-paint]", "#near button", "#table button[data-action]"]
    .flatMap((selector) => document.querySelector(selector) ?? []);
  const { x, y, width, height } = target?.getBoundingClientRect() ?? {};
  return target && { x: x + width / 2, y: y + height / 2, action: target.dataset.action ?? "" };
}"""
# Short games that have these events.
SEEDS = {"flip": 64, "no_mercy": 8, "all_wild": 122}
SHOWN = {"flip": {"flip", "color"}, "no_mercy": {"reveal"}, "all_wild": {"target"}}
EVERY_SETUP = """() => [...preset.options].map((option) => {
  option.selected = true;
  preset.onchange();
  return chosenSetup();
})"""
ALL_OFFERED = """() => {
  const shown = () => [...document.querySelectorAll("[data-action]")].map((e) => e.dataset.action);
  const wilds = [...document.querySelectorAll("#near button:not([data-action])")];
  const named = [...new Set(wilds.map((wild) => wild.title))].flatMap((name) => {
    const press = () => document.querySelector(`#near button[title="${name}"]`).click();
    return [press(), shown(), press()][1];
  });
  return [...shown(), ...named];
}"""


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    opponent = Entrant(LONG_NAMES[0], agents.load("greedy"))
    with serving(tmp_path_factory.mktemp("games"), CUSTOM, [opponent], hints="heuristic") as server:
        yield server


@pytest.fixture
def deal_from(monkeypatch):
    """Makes the server's next games start as a given game stands."""
    return lambda game: monkeypatch.setattr(live_game, "Game", lambda *_: game.copy())


def sit_down(open_page, address):
    page = open_page(address, SCREENS[0])
    page.wait_for_selector("#setup[open]")
    page.evaluate("document.querySelector('#pace').value = 0")
    return page


def deal_again(page, **choices):
    page.evaluate(DEAL, choices)


def record_of(server, name):
    records = map(Record.load, server.records())
    return next(record for record in records if name in record.names)


def moves_of(record, seat):
    return [move.name for move in record.moves if move.seat == seat]


def position(hands, **options):
    return Game.from_position(Rules(players=len(hands), **options), hands, "red 5")


def test_every_preset_can_be_chosen_and_whole_games_are_played_by_clicks(open_page, table):
    page = sit_down(open_page, table.origin)
    offered = page.evaluate(EVERY_SETUP)
    assert [setup["preset"] for setup in offered] == [*NAMED_RULES, "custom"]
    for setup in offered[:-1]:
        rules = Rules.preset(setup["preset"])
        assert replace(rules, **setup["options"]) == rules

    page.click("summary")
    # Between them: playing on after going out, a match, moving hands, and a pile that runs out.
    for preset in ["spanish", "spanish_house", "party", "tiny", "custom"]:
        rules = CUSTOM if preset == "custom" else Rules.preset(preset)
        if rules.deck == "classic":
            rules = replace(rules, players=3, hand_size=2, target_score=60)
        page.fill("#name", preset)
        page.select_option("#preset", preset)
        page.fill("#option-hand_size", str(rules.hand_size))
        page.fill("#option-target_score", str(rules.target_score))
        deal_again(page, players=rules.players)
        clicked = page.evaluate(CLICK_ON, 1000)

        record = record_of(table, preset)
        assert record.rules == rules
        assert moves_of(record, 0) == clicked
        winner = record.replay().places.index(1)
        assert page.get_attribute(".winner", "data-seat") == str(winner)
        assert sorted(cards_in(page, "#near")) == record.replay().hand(0)
        page.dispatch_event("#new-game", "click")


def test_every_decision_offers_exactly_its_legal_moves(open_page, table, deal_from):
    rules = Rules.from_dict(EVERY_OFFER.to_dict() | {"seven_zero": True, "hand_size": 4})
    rng, found = random.Random(0), {}
    for seed in range(2000):
        game = Game(rules, seed)
        for _ in range(40):
            if game.current_player == 0 and game.decision:
                found.setdefault(game.decision, game.copy())
            game.is_over or game.step(rng.choice(game.legal_actions()))
        if found.keys() == set(DECISIONS) - {"target"}:
            break
    wilds = [["wild target +2", "wild"], ["wild"], ["wild"]]
    found["target"] = Game.from_position("all_wild", wilds, "wild")
    found["target"].step("wild target +2")
    assert set(found) == set(DECISIONS)
    page = sit_down(open_page, table.origin)
    for game in [*found.values(), position([["wild", "+4", "red 1"], ["blue 1"], ["blue 2"]])]:
        deal_from(game)
        deal_again(page, players=3)
        page.wait_for_selector(".asked")
        assert set(page.evaluate(ALL_OFFERED)) == set(map(action_name, game.legal_actions()))


@pytest.mark.parametrize("edition", EDITIONS)
def test_an_edition_is_played_to_the_end_by_touch_on_a_phone(open_page, serve, edition):
    rules = Rules.preset(edition, players=3, hand_size=3)
    server = serve(rules, ["champion", "greedy"], seed=SEEDS[edition])
    page = sit_down(open_page, server.origin)
    assert page.locator("#opponents option").all_inner_texts() == ["greedy"] * 2
    page.tap("#deal")
    tapped = []
    while (target := page.wait_for_function(NEXT_TAP).json_value()) != "the end":
        page.touchscreen.tap(target["x"], target["y"])
        tapped += filter(None, [target["action"]])
    (record,) = map(Record.load, server.records())
    end = record.replay()
    assert end.places and moves_of(record, 0) == tapped and layout_faults(page) == []
    assert {event.kind for event in end.events} >= SHOWN[edition]
    assert sorted(cards_in(page, "#near")) == end.hand(0)


def test_flip_shows_every_back_and_its_dark_colours_have_keys(open_page, table, deal_from):
    hands = [["red flip/pink 8", "red 1/pink 3"], ["blue 2/pink 6"]]
    deal_from(Game.from_position("flip", hands, "red skip/wild", draw_pile=["yellow 2/teal 1"]))
    page = sit_down(open_page, table.origin)
    deal_again(page)
    page.wait_for_selector(".asked")
    backs = page.evaluate("[...document.querySelectorAll('[data-back]')].map(c => c.dataset.back)")
    assert backs == ["pink 6", "teal 1", "pink 3", "pink 8"]
    assert cards_in(page, "#others") == ["hidden card"]
    page.tap("#near [title='red flip']")
    page.wait_for_selector(".dark.asked")
    assert cards_in(page, "#others") == ["pink 6"]
    page.keyboard.press("u")
    page.wait_for_selector("#log >> text=You named purple.", state="attached")


def test_an_invented_card_explains_itself(open_page, table, deal_from):
    cards = [Card("storm", wild=True, draw=1, target="others"), Card("constructor", skip=2)]
    deal_from(position([["storm", "blue constructor"], ["blue 1"]], new_cards=cards))
    page = sit_down(open_page, table.origin)
    deal_again(page)
    page.tap(".asked #near [title='blue constructor']")
    assert page.inner_text("#about") == f"blue constructor: {cards[1].describe()}"
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#about").endswith("Every other player draws 1 card.")
    page.evaluate("addEventListener('pointerup', () => (touchedAt -= 1000), { once: true })")
    page.tap("#near [title='storm']")
    assert page.is_visible("#about") and page.is_hidden(".picked"), "a long press only reads it"
    page.keyboard.press("?")
    assert cards_in(page, "#rules") == ["red constructor", "storm"]


def test_two_people_play_through_a_reload_and_a_lost_connection(open_page, serve, deal_from):
    reds = [[f"red {number}" for number in numbers] for numbers in ("123", "467", "1289")]
    deal_from(position(reds))
    server = serve(Rules(players=3), humans=2)
    names = ["<img src=x onerror=f()>", "Bo"]
    pages = [sit_down(open_page, server.origin + link) for link in server.links]
    assert pages[1].is_hidden("#preset")
    for page, name in zip(pages, names, strict=True):
        page.fill("#name", name)
        page.click("#deal")

    def seat_asked():
        return wait_for(lambda: [s for s in (0, 1) if pages[s].evaluate("openQuestion()")])[0]

    clicked = [[], []]
    for _ in range(3):
        seat = seat_asked()
        clicked[seat] += pages[seat].evaluate(CLICK_ON, 1)

    def sight(page):
        return cards_in(page, "#table > :not(#middle)"), page.text_content("#log")

    # The game is at rest, and by the answer to one more message the page has heard all of it.
    seat_asked()
    pages[1].evaluate("room = null; send({ type: 'unready' })")
    wait_for(lambda: pages[1].evaluate("room"))
    before = sight(pages[1])
    pages[1].reload()
    wait_for(lambda: pages[1].evaluate("room"))
    assert sight(pages[1]) == before and names[0] in before[1]
    pages[0].evaluate("room = null; socket.close()")
    wait_for(lambda: pages[0].evaluate("room"))
    assert pages[0].is_hidden("#notice")

    for page in pages:
        page.select_option("#pace", "0")
        page.evaluate(f"void (window.clicking = ({CLICK_ON})(1000))")
    for seat, page in enumerate(pages):
        clicked[seat] += page.evaluate("clicking")
    record = record_of(server, "Bo")
    assert record.replay().places and record.names[:2] == names
    assert [moves_of(record, seat) for seat in (0, 1)] == clicked
    pages[0].click("text=Play again")
    pages[1].wait_for_selector("#remark >> text=is ready for a new game")


def test_keys_touch_a_hint_and_then_the_review(open_page, table, deal_from, monkeypatch):
    monkeypatch.setattr(reviews, "Reviewer", partial(Reviewer, playouts=2000))
    hands = [["red skip", "red reverse", "wild", "blue skip"], ["green 1", "green 2"]]
    deal_from(Game.from_position("simple", hands, "red 5", draw_pile=["blue 1", "yellow 9"]))
    page = sit_down(open_page, table.origin)
    page.fill("#name", "Keys")
    page.keyboard.press("Enter")
    page.wait_for_selector("#near [title='red skip']:focus")
    page.keyboard.press("h")
    page.wait_for_selector(".hinted:focus")
    assert page.inner_text("#remark").startswith("heuristic suggests: red ")
    page.keyboard.press("d")
    page.wait_for_selector("#near [title='red skip']:focus")
    for key in ("ArrowRight", "Space"):
        page.keyboard.press(key)
    page.dblclick("#near button[title='red skip']")
    page.tap("#near button[title='blue skip']")
    page.tap("#near button[title='wild']")
    page.keyboard.press("b")
    page.evaluate(CLICK_ON, 1000)
    moves = ["draw", "red reverse", "red skip", "blue skip", "wild blue"]
    assert moves_of(record_of(table, "Keys"), 0)[:5] == moves

    page.click("text=Review")
    page.wait_for_selector("#verdict b")
    assert re.match(r"You made \d clear mistakes? in \d choices", page.inner_text("#verdict"))
    page.locator("#mistakes button", has_text="Draw a card, instead of").first.click()
    assert page.inner_text("#remark").startswith("Better: ")
    assert page.text_content("#odds .played").startswith("Draw a card (played)")
    assert set(cards_in(page, "#far")) == {"hidden card"} and page.is_hidden("#hands")
    page.click("#return")
    page.wait_for_selector("text=Play again")


def test_a_round_waits_with_its_score_and_the_others_move_at_a_human_pace(
    open_page, table, deal_from
):
    deal_from(position([["red 1"], ["wild", "blue 7"], ["green 2"]], scoring="collect"))
    page = sit_down(open_page, table.origin)
    deal_again(page, players=3)
    page.click("#near button")
    page.wait_for_selector("text=Next round")
    page.reload()
    page.wait_for_selector("text=Next round")
    assert "You scored 59" in page.inner_text("#account")
    assert cards_in(page, "#others") == ["blue 7", "wild", "green 2"]
    assert cards_in(page, "#top") == [
        "red 1"
    ] and "You: out, score 0 + 59 = 59" in page.text_content("#log")

    deal_from(position([["red 1", "red 2"], ["blue 6", "blue 7"], ["green 3", "green 4"]]))
    page.evaluate("document.querySelector('#pace').value = 1000")
    page.evaluate("() => { window.timers = []; setTimeout = (...given) => timers.push(given); }")
    deal_again(page, players=3)
    page.dispatch_event("#near button", "click")
    wait_for(lambda: page.evaluate("waiting.at(-1)?.frame?.question"))
    for acting in "120":
        assert page.locator(f".acting[data-seat='{acting}']").count() == 0
        pause = page.evaluate("() => { const [run, pause] = timers.pop(); run(); return pause; }")
        assert pause == 1000 or acting == "1"
        assert page.locator(f".acting[data-seat='{acting}']").count() == 1


def friends(open_page, server):
    """The pages of Ana and Bo, who have been dealt a game."""
    pages = [sit_down(open_page, server.origin + link) for link in server.links]
    for page, name in zip(pages, ["Ana", "Bo"], strict=True):
        page.fill("#name", name)
        page.dispatch_event("#deal", "click")
    return pages


def press(page, label):
    page.locator("button:visible", has_text=label).dispatch_event("click")


def test_cancel_and_escape_take_back_a_changed_game(open_page, serve):
    server = serve(humans=2)
    page = sit_down(open_page, server.origin + server.links[0])
    usual = page.evaluate("room.offer")
    for take_back in (lambda: press(page, "Cancel"), lambda: page.keyboard.press("Escape")):
        page.select_option("#players", "3")
        page.dispatch_event("#deal", "click")
        page.wait_for_selector("#deal:disabled")
        assert page.evaluate("room.offer") != usual
        take_back()
        page.wait_for_selector("#deal:enabled")
        assert page.evaluate("room.offer") == usual


def test_the_others_go_on_when_a_person_leaves(open_page, serve, deal_from):
    hands = [["red 1", "red 2", "red 4"], ["red 3", "blue 7", "blue 8"], ["red 3", "green 2"]]
    deal_from(position(hands, jump_in=True, clockwise=False))
    server = serve(Rules(players=3, jump_in=True), ["greedy"], humans=2)
    ana, bo = friends(open_page, server)
    ana.wait_for_selector(".asked")
    bo.goto("about:blank")
    ana.wait_for_selector("#news >> text=Bo is away.")
    ana.dispatch_event("#near button[title='red 1']", "click")
    # The agent has played its red 3, and Bo is asked whether to jump in.
    wait_for(lambda: ana.evaluate("frame.actor === 2 && !lateDraw"))
    assert ana.inner_text("#status") == "Waiting for the others…" and ana.is_hidden(".acting")
    ana.set_viewport_size({"width": 320, "height": 568})
    assert layout_faults(ana) == []
    press(ana, "Let greedy play for them")
    ana.evaluate(CLICK_ON, 1000)
    record = record_of(server, "Bo")
    assert record.moves[2] == (1, "red 3") and set(record.movers) == {"Ana", "greedy"}
    press(ana, "Play again")
    wait_for(lambda: ana.evaluate("game.number == 2"))
    assert ana.evaluate("game.names") == ["You", "greedy #1", "greedy #2"]


def test_a_connection_that_falls_silent_is_noticed_at_both_ends(
    open_page, serve, deal_from, monkeypatch
):
    monkeypatch.setattr(server_module, "BEAT_SECONDS", 0.4)
    deal_from(position([["red 1", "red 2"], ["red 6", "red 7"]]))
    server = serve(humans=2)
    with droppable_line(server) as (origin, drop):
        ana = server.client()
        bo = sit_down(open_page, origin + server.links[1])
        ana.send("ready", after=0)
        # On a busy machine so short a beat drops good connections too, and their readiness.
        wait_for(lambda: bo.evaluate("game || void playAgain()"))
        question = ana.question()
        bo.evaluate(
            "() => { window.connectAgain = connect; connect = () => (window.gaveUp = true) }"
        )
        drop()
        ana.answer(question)
        ana.room_where(lambda people: people[1]["isMissing"])
        wait_for(lambda: bo.evaluate("window.gaveUp"))
        assert "connection is lost" in bo.inner_text("#notice") and bo.is_hidden(".asked")
        bo.evaluate("(connect = connectAgain)()")
        bo.wait_for_selector(".asked")
        assert cards_in(bo, "#top") == ["red 1"]
        bo.goto("about:blank")


def test_a_page_plays_on_through_a_restart(open_page, tmp_path):
    def sight():
        return cards_in(page, "#table"), page.text_content("#log"), page.inner_text("#status")

    with serving(tmp_path, Rules(hand_size=4)) as server:
        page = sit_down(open_page, server.origin)
        deal_again(page)
        clicked = page.evaluate(CLICK_ON, 2)
        page.wait_for_selector(".asked")
        before = sight()
    page.wait_for_selector("#notice")
    with serving(tmp_path, Rules(hand_size=4)) as server:
        page.wait_for_selector("#notice", state="hidden")
        wait_for(lambda: page.evaluate("openQuestion() && !isCatchingUp"))
        assert sight() == before
        clicked += page.evaluate(CLICK_ON, 1000)
        (record,) = map(Record.load, server.records())
        assert record.replay().places and moves_of(record, 0) == clicked


def test_participants_who_share_a_computer_are_kept_apart(open_page, serve):
    server = serve(Rules(hand_size=1), blind=True)
    page, seats = sit_down(open_page, server.origin), []

    def play_as(name):
        page.wait_for_selector("#setup[open]")
        assert page.input_value("#name") == ""
        page.fill("#name", name)
        page.evaluate("pace.value = 0")
        deal_again(page)
        page.evaluate(CLICK_ON, 1000)
        seats.append(page.evaluate("location.pathname"))

    play_as("Ana")
    press(page, "Next person")
    page.wait_for_selector("#setup[open]")
    assert page.is_hidden("#last-table")
    play_as("Ana")
    page.goto(server.origin)
    page.wait_for_selector("#last-table")
    assert page.get_attribute("#last-table", "href") == seats[1]
    play_as("")
    page.goto(server.origin + seats[0])
    page.wait_for_selector("text=This link leads to no table")

    rows = [row for row in sum_up(server.folder)["tables"][0]["players"] if row["is_person"]]
    assert {row["name"]: row["games"] for row in rows} == {"Ana #1": 1, "Ana #2": 1, "Person 1": 1}
    assert len({Record.load(path).to_dict()["shuffles"][0] for path in server.records()}) == 3


def test_a_server_with_a_key_lets_in_only_those_who_have_it(open_page, serve):
    server = serve(key="secret")
    page = open_page(f"{server.origin}/?key=secretx")
    assert page.inner_text("#notice:visible") == "Open the link that the server printed for you."
    page.goto(server.origin + server.links[0])
    page.wait_for_selector("#setup[open]")
    assert "/seat/" in (address := page.evaluate("location.href")) and "key=" not in address


def test_the_form_keeps_house_rules_and_the_pace_menu_lets_keys_through(
    open_page, table, deal_from
):
    deal_from(position([["blue 1", "blue 2"], ["blue 3"]]))
    page = sit_down(open_page, table.origin)
    page.select_option("#preset", "official")
    page.dispatch_event("summary", "click")
    page.dispatch_event("#option-jump_in", "click")
    for preset in ("party", "simple"):
        page.select_option("#preset", preset)
    assert page.is_checked("#option-jump_in") and not page.is_checked("#option-seven_zero")
    page.fill("#option-bluff_penalty", "")
    page.dispatch_event("#deal", "click")
    page.wait_for_selector("text=Bluff penalty needs a number.")
    page.fill("#option-bluff_penalty", "1")
    deal_again(page)
    page.wait_for_selector(".asked")
    page.focus("#pace")
    page.keyboard.press("d")
    page.wait_for_selector("#log >> text=You drew", state="attached")
    assert page.input_value("#pace") == "0"


def crowded(sizes, **options):
    deck = Rules(**options).cards
    deck = [card for card in deck if card.split("/")[0] != "red 5"]
    random.Random(1).shuffle(deck)
    return position(
        [[deck.pop() for _ in range(size)] for size in sizes], scoring="collect", **options
    )


def assert_fits_every_screen(page, sizes):
    # Laying out is slow, so the screen that the page was drawn on comes first.
    drawn_on = page.viewport_size["width"]
    for width, height in sorted(SCREENS, key=lambda screen: screen[0] != drawn_on):
        page.set_viewport_size({"width": width, "height": height})
        assert layout_faults(page) == [], (sizes, width)


def test_a_large_hand_of_ones_own_fits_every_screen(open_page, table, deal_from):
    page = sit_down(open_page, table.origin)
    for sizes, options in [
        ((60, *[5] * 9), {}),
        ((24, *[7] * 9), {"deck": "flip"}),
        ((24, *[15] * 9), {"deck": "no_mercy", "mercy": 25}),
    ]:
        deal_from(crowded(sizes, **options))
        deal_again(page, players=len(sizes))
        page.wait_for_selector(".asked")
        assert_fits_every_screen(page, sizes)


def test_large_open_hands_and_long_names_fit_every_screen(replay_page):
    for sizes in [(60, 40), (11, 4, 60, 3, 5, 4, 6, 2, 7, 1)]:
        record = Record.from_game(crowded(sizes), LONG_NAMES[: len(sizes)])
        page = replay_page(record, "--network", "random")
        assert len(cards_in(page, ".seat")) == sum(sizes)
        assert_fits_every_screen(page, sizes)

    # The check itself must be able to fail.
    page.add_style_tag(content="#near .card { margin-left: -9px } #top, #ring { margin: 0 900px }")
    faults = " ".join(layout_faults(page))
    assert "overlaps" in faults and "cut off" in faults
