"""`View.to_dict` and `View.from_dict`. engine/test_secrecy.py checks what the dictionary hides."""

import copy
import random
from collections import Counter
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st
from positions import BLUE, GREEN, YELLOW, play, table
from promises import FIXTURES, read
from properties import ANYTHING, examples
from random_play import play_randomly, random_rules
from rebuilding import assert_same, forge_and_rebuild, play_and_rebuild

from uno_env import Game, Rules, UnoError, View, action_name, agents
from uno_env.events import EVENT_KINDS
from uno_env.game.view_reader import ViewReader
from uno_env.rules import EDITIONS, PRESETS

ALONE = {"ending": "first_out", "teams": False}


@pytest.mark.many_games
def test_a_rebuilt_view_is_the_same_under_random_rules():
    rng, found = random.Random(0), Counter()
    for game in range(60):
        players, steps = rng.choice([2, 3, 4, None]), rng.choice([20, 300])
        rules = random_rules(rng, players, max_steps=steps, any_deck=game % 3)
        found += play_and_rebuild(rules, rng, 30, rng.choice([0, 0.1]))
    assert set(found) >= {*EVENT_KINDS, "pass"} - {"blocked"}


@pytest.mark.parametrize("preset", [*PRESETS, *EDITIONS])
@pytest.mark.many_games
def test_a_whole_game_of_each_preset(preset):
    game = Game(preset, seed=0, players=4)
    list(play_randomly(game, random.Random(0), 0.05))
    assert_same(View.from_dict(game.view(1).to_dict()), game.view(1))


@pytest.mark.parametrize(
    "game",
    [
        lambda: play(table("red 1", "blue 9", BLUE), "red 1"),
        lambda: play(table(BLUE, GREEN, rest="discards", reshuffle="never"), "draw, draw"),
        lambda: play(table("red reverse, red 1", BLUE, "red reverse", jump_in=True), "red reverse"),
        lambda: play(table("red 1, red 2", BLUE, max_steps=1, direction=-1), "red 1"),
    ],
    ids=["places by hidden cards", "blocked", "an offer that is still open", "truncated"],
)
def test_the_end_of_a_game_from_a_position(game):
    view = game().view(0)
    assert_same(View.from_dict(view.to_dict()), view)


@pytest.mark.many_games
def test_a_view_of_flip_is_rebuilt_as_the_pile_runs_out():
    rng, found = random.Random(0), Counter()
    for _ in range(5):
        rules = random_rules(
            rng, 4, 23, any_deck=True, deck="flip", mercy=rng.choice([0, 28]), **ALONE
        )
        found += play_and_rebuild(rules, rng, 50)
    assert found["reshuffle"] and found["flip"]


def a_flip():
    """Seat 1's view from a position on the dark side, after a draw and a Flip."""
    hands = [["red 1/pink 3", "wild/pink flip"], ["green 9/pink reverse"], ["blue 2/pink 6"]]
    pile = ["blue 3/teal 2", "blue 4/purple 1"]
    game = Game.from_position(
        "flip", hands, "green 6/pink 5", None, pile, current_player=2, side="dark"
    )
    return play(game, "draw, pink flip").view(1)


def test_a_view_of_flip_has_what_the_backs_show():
    stored = a_flip().to_dict()
    assert_same(View.from_dict(stored), a_flip())
    assert (stored["side"], stored["hand"]) == ("light", ["green 9"])
    assert stored["backs"] == [["pink 3"], ["pink reverse"], ["pink 6", "teal 2"]]
    assert (stored["events"][1]["backs"], stored["events"][1]["pile_back"]) == (
        ["blue 3"],
        "blue 4",
    )
    assert stored["cards"]["+5"]["effect"] == "The next player draws 5 cards and loses the turn."
    assert not {"side", "backs", "pile_back", "cards"} & set(Game().view(0).to_dict())


@pytest.mark.parametrize(
    ("index", "changes", "message"),
    [
        (0, {"backs": None}, "Give 'backs'"),
        (0, {"backs": [["blue 1"] * 2, ["green 9"], ["blue 1"]]}, "too few cards with the back"),
        (1, {"backs": None}, "Give the 'backs' of the 1 card"),
        (1, {"backs": ["red 9"]}, "seen of the pile's top card"),
        (1, {"pile_back": "pink 1"}, "on the side in play"),
        (2, {"card": "green 3/pink flip"}, "Seat 0 shows too few cards with the back 'green 3'"),
        (2, {"card": "pink flip"}, "Unknown card 'pink flip'"),
        (3, {"hands": [["red 1/pink 3"], [], ["blue 2/pink 6"]]}, "must list the 2 cards"),
    ],
)
def test_backs_that_no_cards_could_show_are_refused(index, changes, message):
    stored = a_flip().to_dict()
    stored["events"][index] |= changes
    with pytest.raises(UnoError, match=message):
        View.from_dict(stored)


@pytest.mark.many_games
def test_a_forged_history_of_any_deck_gives_a_sound_view_or_a_message():
    assert forge_and_rebuild(random.Random(0), games=8, forgeries=10)["refused"] > 15


def test_a_stored_view_opens():
    stored = read(FIXTURES / "view.json")
    rules = stored["rules"] | {"deck": "classic", "last_card": "any"}
    assert View.from_dict(stored).to_dict() == stored | {"rules": rules}


HAND = ["red 1", "red skip", "blue 3", "+4"]
DEAL = {"kind": "deal", "seat": 2, "card": "red 5", "cards": HAND}


def seen(*events, **options):
    """Seat 0's view at a table of three, as somebody would write it down."""
    rules = {"players": 3, "hand_size": 4, **options}
    return {"rules": rules, "seat": 0, "events": [DEAL, *events]}


def event(kind, seat, card=None, **more):
    return {"kind": kind, "seat": seat, **({"card": card} if card else {}), **more}


def test_a_real_table_needs_only_what_was_seen():
    events = event("play", 0, "RS"), event("draw", 2), event("play", 2, "wild azul")
    view = View.from_dict(seen(*events))
    assert (view.hand, view.hand_sizes, view.color) == (
        ["+4", "blue 3", "red 1"],
        [3, 4, 4],
        "blue",
    )
    assert [each.kind for each in view.events] == ["deal", "play", "skip", "draw", "play"]
    assert action_name(agents.load("heuristic").act(view)) == "blue 3"


def test_offers_to_the_others_are_taken_as_declined():
    events = event("play", 0, "red 1"), event("draw", 1), event("play", 2, "red 9")
    assert View.from_dict(seen(*events, jump_in=True, multi_play=True)).decision == "turn"


def test_a_game_can_be_joined_in_the_middle():
    position = event("position", 1, "green 3", cards=HAND, hand_sizes=[4, 9, 1], direction=-1)
    view = View.from_dict({**seen(), "events": [position, event("play", 1, "blue 3")]})
    assert (view.decision, view.hand_sizes) == ("turn", [4, 8, 1])


RED_1, PLUS_4 = event("play", 0, "red 1"), event("play", 2, "+4 blue")
BEFORE_PLUS_4 = RED_1, event("play", 1, "red 2"), PLUS_4


@pytest.mark.parametrize(
    ("events", "options", "message"),
    [
        ([event("play", 0, "blue 3")], {}, r"events\[1\] .*'blue 3' isn't legal .* 'red 5'"),
        ([event("play", 0, "red 9")], {}, "'red 9' isn't legal"),
        ([RED_1, event("play", 2, "red 2")], {}, r"events\[2\] .*Seat 1 is to play or draw"),
        ([RED_1, event("play", 1, "green 2")], {}, "'green 2' isn't legal"),
        ([RED_1, event("draw", 1), event("play", 1, "green 2")], {}, "'green 2' isn't legal"),
        (
            [RED_1, event("play", 1, "red 0"), event("play", 2, "red 0")],
            {},
            r"events\[3\] .*2 of 'red 0'",
        ),
        ([event("draw", 0)], {}, "'cards' must list the 1 card"),
        ([event("draw", 0, cards=["blank"])], {}, "The deck has no 'blank'"),
        ([event("draw", 0, cards=["red 9"]), event("draw", 1)], {}, "add {'kind': 'pass'"),
        ([event("draw", 0, cards=["green 9"])], {"voluntary_draw": False}, "'draw' isn't legal"),
        ([RED_1, event("draw", 1, count=3)], {}, "By the rules, it would be"),
        ([RED_1, event("draw", 1, cards=["red 9"])], {}, "sees no 'cards' here"),
        ([RED_1, event("draw", 1), event("pass", 1)], {}, "only its own passes"),
        ([RED_1, event("play", 1, "red +2")], {}, "After the last event: .*'penalty'"),
        ([RED_1, event("skip", 1)], {}, r"events\[2\]"),
        ([RED_1, event("jump_in", 2, "red 1")], {}, "Seat 1 is to play"),
        ([DEAL], {}, r"events\[1\] .*Seat 0 is to play"),
        (
            [*BEFORE_PLUS_4, event("bluff_caught", 0, cards=["blue 1", "blue 2", "green 1"])],
            {},
            "holds no card that makes its",
        ),
        (
            [*BEFORE_PLUS_4, event("challenge_failed", 0, cards=["red 9", "blue 2", "green 1"])],
            {},
            "holds a card that makes its",
        ),
        ([RED_1, {"kind": "reshuffle"}], {"reshuffle": "never"}, "reshuffle='never'"),
        ([RED_1, {"kind": "reshuffle", "count": 2}], {}, "under the top card are 1"),
        ([event("forfeit", 1), RED_1], {}, r"events\[2\] .*The game is over"),
        ([event("play", 0, "+4")], {}, r"events\[1\] .*Give the color"),
        ([event("play", 3, "red 1")], {}, "seat must be a whole number from 0 to 2"),
        ([event("plya", 0)], {}, "Did you mean 'play'"),
    ],
)
def test_an_impossible_history_is_refused_with_the_event_at_fault(events, options, message):
    with pytest.raises(UnoError, match=message):
        View.from_dict(seen(*events, **options))


@pytest.mark.many_games
def test_a_reshuffle_may_come_anywhere_and_a_challenger_may_see_no_hand():
    rng, early = random.Random(0), 0
    for _ in range(20):
        rules = random_rules(rng, rng.choice([2, 3, 4]), reshuffle="shuffle", max_steps=60)
        game = Game(rules, rng.getrandbits(63))
        list(islice(play_randomly(game, rng, 0.2), rng.randrange(60)))
        view = game.view(0 if game.is_over else game.current_player)
        stored, events = view.to_dict(), []
        for item in stored["events"]:
            if item["kind"] in ("reshuffle", "bluff_caught", "challenge_failed"):
                item = {"kind": item["kind"], "seat": item.get("seat")}
            events += [item, {"kind": "reshuffle"}][: 1 + (rng.random() < 0.4)]
        del stored["draw_pile_size"]
        told = View.from_dict({**stored, "events": events})  # which checks the other keys
        assert told.draw_pile_size + len(told.discards) == view.draw_pile_size + len(view.discards)
        assert_same(View.from_dict(told.to_dict()), told)
        early += told.draw_pile_size > view.draw_pile_size
    assert early > 4


def test_a_penalty_may_bring_back_a_card_from_an_early_reshuffle():
    plays = RED_1, event("play", 1, "red 0"), event("play", 2, "red +2")
    parts = [event("penalty", 0, cards=[card]) for card in ("blue 9", "red 0")]
    view = View.from_dict(seen(*plays, parts[0], {"kind": "reshuffle", "count": 3}, parts[1]))
    assert (view.draws, view.discards, view.draw_pile_size) == (["red 0", "blue 9"], [], 96)
    with pytest.raises(UnoError, match=r"events\[5\] .*2 of 'red 0'"):
        View.from_dict(seen(*plays, *parts))


def test_the_engine_decides_what_may_open_a_round():
    with pytest.raises(UnoError, match=r"A \+4 can't open a round"):
        View.from_dict({**seen(), "events": [DEAL | {"card": "+4"}]})


def test_a_card_that_is_known_to_be_elsewhere_cannot_be_played():
    game = table("red 7, blue 1", "red 2, green 1", YELLOW, seven_zero=True)
    stored = play(game, "red 7, swap 1").view(0).to_dict()
    with pytest.raises(UnoError, match="Seat 1 is known to hold no red 9"):
        View.from_dict({**stored, "events": [*stored["events"], event("play", 1, "red 9")]})


def test_scores_and_places_must_fit_the_cards():
    stored = play(table("red 1", "blue 9", BLUE), "red 1").view(0).to_dict()
    with pytest.raises(UnoError, match="Give 'places'"):
        View.from_dict({key: stored[key] for key in ("rules", "seat", "events")})
    stored["events"][-1]["scores"] = [151, 0, 0]
    with pytest.raises(UnoError, match=r"scores from \[0, 0, 0\] to \[150, 0, 0\]"):
        View.from_dict(stored)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hand": ["red 1"]}, "The events lead to hand="),
        ({"decision": "drawn"}, "The events lead to decision='turn'"),
        ({"events": []}, "starts with a 'deal' or a 'position'"),
        ({"version": 2}, "Upgrade uno-env"),
        ({"format": "uno-env record"}, "isn't a file of the format"),
        ({"hnad": []}, "Did you mean 'hand'"),
    ],
)
def test_the_rest_of_the_dictionary_is_checked(changes, message):
    with pytest.raises(UnoError, match=message):
        View.from_dict(seen() | changes)


def test_a_reader_goes_on_after_a_refusal():
    reader = ViewReader(Rules(players=3, hand_size=4), 0)
    first = reader.read({"events": [DEAL]}, View)
    with pytest.raises(UnoError, match=r"events\[2\]"):
        reader.read({"events": [event("play", 0, "red skip"), event("draw", 1)]}, View)
    assert_same(reader.read({"events": [RED_1]}, View), View.from_dict(seen(RED_1)))
    assert len(first.events) == 1


@pytest.mark.many_games
def test_many_fines_do_not_make_the_search_long():
    fines = [event("fine", 1 + number % 2, count=2) for number in range(40)]
    options = {"jump_in": True, "multi_play": True}
    with pytest.raises(UnoError, match=r"events\[43\]"):
        View.from_dict(seen(RED_1, event("play", 1, "red 2"), *fines, DEAL, **options))


STORED = read(FIXTURES / "view.json")
KEYS = sorted({key for entry in STORED["events"] for key in entry} | {"direction", "ends_turn"})
VALUES = st.sampled_from([value for entry in STORED["events"] for value in entry.values()])


@examples(50)
@given(st.integers(0, len(STORED["events"]) - 1), st.sampled_from(KEYS), VALUES | ANYTHING)
@pytest.mark.many_games
def test_a_damaged_history_gives_a_sound_view_or_a_message(index, key, value):
    damaged = copy.deepcopy(STORED)
    damaged["events"][index][key] = value
    try:
        view = View.from_dict(damaged)
    except UnoError as error:
        assert "\n" not in str(error)
    else:
        assert_same(View.from_dict(view.to_dict()), view)
