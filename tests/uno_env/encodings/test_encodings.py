"""What each field of each encoding says. engine/test_secrecy.py has what they must not say."""

import random
from collections import Counter

import numpy as np
import pytest
from positions import BLUE, GREEN, YELLOW, all_cards, draw_pile, full_deck, hands, play, table
from random_play import play_randomly, random_move, random_rules

from uno_env import BatchEnv, Game, Rules, UnoError
from uno_env.cards import CARD_NAMES, CLASSIC_SIZE, COLORS, MAX_PLAYERS
from uno_env.encodings import HISTORY, HISTORY_EVENT, LAYOUTS, PLANES, STANDARD, STATE, version_1
from uno_env.engine.state import DECISIONS, RECENT_EVENTS
from uno_env.events import EVENT_KINDS

RED, _, BLUE_ROW, _ = range(4)
NEXT, PREVIOUS = 10, 11
FACES = [*"0123456789", "skip", "reverse", "+2", "wild", "+4", "blank"]
VERSION_1_OPTIONS = {
    **dict.fromkeys(["teams", "voluntary_draw", "draw_until_playable"], (False, True)),
    **dict.fromkeys(["multi_play", "seven_zero", "jump_in"], (False, True)),
    "ending": ["first_out", "last_left"],
    "scoring": ["none", "collect", "lowest"],
    "drawn_card": ["optional", "forced"],
    "reshuffle": ["shuffle", "flip"],
    "draw_four": ["challenge", "free", "enforced"],
    "draw_four_test": ["no_color", "no_playable"],
    "challenger": ["victim", "anyone"],
    "stacking": ["off", "draw_two", "same", "mixed"],
    "uno_call": ["automatic", "catch", "strict"],
    "blank_effect": ["wild", "swap_hands", "shuffle_hands"],
    "blank_cards": [0, 1, 4],
    "bluff_penalty": [2, 4, 6],
    "challenge_penalty": [0, 2, 4],
    "target_score": [100, 500],
}


def standard(game, seat):
    return STANDARD.split(game.view(seat).observation())


def marked(values, names=range(200)):
    """The names of the entries that aren't zero."""
    return [names[index] for index in np.flatnonzero(values)]


def counted(values, per_card):
    """The cards that a field counts."""
    return Counter({card: round(n / per_card) for card, n in zip(CARD_NAMES, values, strict=True)})


def cards_in(fields, name):
    return counted([*fields[name].ravel(), *fields[f"{name}_wild"]], 0.5)


def random_views(games, max_steps=60):
    """A view of any seat, asked or not, at every step of random games and at their ends."""
    rng = random.Random(0)
    for seed in range(games):
        game = Game(random_rules(rng, max_steps=max_steps), seed)
        for _ in play_randomly(game, rng):
            yield game.view(rng.choice([game.current_player, rng.randrange(game.rules.players)]))
        yield game.view(0)


def seats_from(view):
    players = view.rules.players
    return [(view.seat + distance * view.direction) % players for distance in range(players)]


@pytest.mark.parametrize("layout", [*LAYOUTS.values(), STATE], ids=lambda layout: layout.name)
def test_the_fields_tile_the_observation(layout):
    numbers = np.arange(layout.size, dtype=np.float32)
    assert np.prod(layout.shape) == layout.size
    assert np.concatenate([numbers[span] for span in layout.slices.values()]).tolist() == list(
        numbers
    )
    fields = layout.split(np.stack([numbers.reshape(layout.shape)] * 3))
    for field in layout.fields:
        span = layout.slices[field.name]
        assert fields[field.name].shape == (3, *field.shape)
        assert fields[field.name][2].ravel().tolist() == list(numbers[span])
        assert f"| `{field.name}` | {span.start}:{span.stop} |" in layout.table()


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_batch_and_a_view_give_the_same_observation_within_its_bounds(name):
    rng, layout = random.Random(0), LAYOUTS[name]
    batch = BatchEnv([random_rules(rng) for _ in range(64)], 64, seed=0, encoding=name)
    step, ever_set = batch.reset(), np.zeros(layout.shape, bool)
    for turn in range(128):
        observations, index = step.observation, turn % 64
        assert (observations.shape, observations.dtype) == ((64, *layout.shape), np.float32)
        assert (observations >= 0).all() and (observations <= layout.high).all()
        view = batch.game(index).view(step.player[index])
        assert np.array_equal(observations[index], view.observation(name))
        assert marked(step.action_mask[index]) == view.legal_actions
        ever_set |= observations.any(axis=0)
        step = batch.step([random_move(rng, marked(mask)) for mask in step.action_mask])
    idle = [field for field, values in layout.split(ever_set).items() if not values.any()]
    for_other_decks = ["pile_color", "near_mercy", "pile_matches", "backs"]
    assert idle == {"standard_no_rules": ["rules"], "cards": for_other_decks}.get(name, [])


def test_standard_says_what_the_view_says():
    for view in random_views(30):
        fields, seats, rules = STANDARD.split(view.observation()), seats_from(view), view.rules
        still_in = [seat for seat in [*seats[1:], view.seat] if view.hand_sizes[seat]]
        others_in = [seat for seat in still_in if seat != view.seat] or still_in
        columns = {**dict(enumerate(seats)), NEXT: others_in[0], PREVIOUS: others_in[-1]}
        known = [
            Counter(cards if seat != view.seat else [])
            for seat, cards in enumerate(view.known_cards)
        ]
        all_known = sum(known, Counter())
        in_sight = Counter([*view.hand, *view.discards, view.top_card])

        assert cards_in(fields, "hand") == Counter(view.hand)
        assert cards_in(fields, "unseen") == full_deck(rules) - in_sight - all_known
        assert cards_in(fields, "known_next") == known[columns[NEXT]]
        assert cards_in(fields, "known_rest") == all_known - known[columns[NEXT]]
        assert marked(fields["color"], COLORS) == ([view.color] if view.color else [])
        assert marked(fields["top_rank"], FACES) == view.top_card.split()[-1:]
        assert marked(fields["decision"], DECISIONS) == ([view.decision] if view.decision else [])
        assert fields["drawn_rank"].any() == (view.decision == "drawn")
        assert fields["penalty"] * 8 == view.penalty
        assert round(fields["draw_pile"] * 112) == view.draw_pile_size
        for column in range(12):
            seat = columns.get(column)
            assert round(fields["hand_sizes"][column] * 10) == (
                0 if seat is None else view.hand_sizes[seat]
            )
            if seat is not None:
                colors = Counter(card.split()[0] for card in known[seat].elements())
                assert list(fields["known_color"][:, column] * 4) == [colors[c] for c in COLORS]
                is_partner = rules.teams and abs(seat - view.seat) * 2 == rules.players
                assert fields["partner"][column] == is_partner
                share = min(view.scores[seat] / rules.target_score, 1) * (rules.scoring != "none")
                assert abs(fields["scores"][column] - share) < 1e-6


def test_standard_is_the_same_from_any_seat_and_in_either_direction():
    mine, moves = "red 1, red 2, wild", "red 1, draw, draw"
    one = table(mine, BLUE, GREEN, pile="yellow 8, yellow 9")
    mirrored = table(BLUE, mine, GREEN, pile="yellow 8, yellow 9", current_player=1, direction=-1)
    observations = (
        play(one, moves).view(0).observation(),
        play(mirrored, moves).view(1).observation(),
    )
    assert np.array_equal(*observations)


def test_standard_remembers_what_draws_and_plays_gave_away():
    game = table("red 1, red 2, red 3", "wild, blue 1, blue 2, blue 3", pile="green 9, green 8")
    fields = standard(play(game, "red 1, draw"), 0)
    assert marked(fields["drew_on"][:, NEXT], COLORS) == ["red"]
    assert fields["lacks_color"][:, NEXT].tolist() == [1, *[0.75**5] * 3]
    assert (fields["lacks_wild"][NEXT], fields["next_lacks_rank"][1]) == (1, 1)

    fields = standard(play(game, "red 2, wild blue"), 0)
    assert fields["drew_on"][RED, NEXT] == pytest.approx(0.75, abs=0.01)
    assert (
        marked(fields["left_color"][:, NEXT], COLORS)
        == marked(fields["color_before"], COLORS)
        == ["red"]
    )
    assert marked(fields["named_color"][:, NEXT], COLORS) == ["blue"]
    assert marked(fields["played_color"][:, 0], COLORS) == ["red"]
    assert marked(fields["last_player"]) == [1, NEXT, PREVIOUS]


def test_what_a_hand_gave_away_moves_with_it():
    game = table(BLUE, "red 0, red 1", YELLOW, pile="green 9", seven_zero=True)
    assert marked(standard(play(game, "draw, red 0"), 0)["drew_on"][RED]) == [1, NEXT]


def test_a_player_who_draws_only_when_stuck_never_holds_more_than_standard_suggests():
    rng = random.Random(0)
    for seed in range(30):
        rules = random_rules(
            rng, max_steps=80, voluntary_draw=False, drawn_card="forced", draw_four="free"
        )
        game = Game(rules, seed)
        for _ in play_randomly(game, rng):
            if game.decision == "drawn":
                continue  # The one card that fits is about to be played.
            view = game.view(0)
            most = np.log(STANDARD.split(view.observation())["lacks_color"] + 1e-30) / np.log(0.75)
            for column, seat in enumerate(seats_from(view)):
                held = Counter(card.split()[0] for card in game.hand(seat))
                assert all(held[c] <= round(most[row, column]) for row, c in enumerate(COLORS))


def test_each_option_shows_in_the_rules_field_which_can_be_left_out():
    def view(**options):
        return Game(Rules(players=4, **options), 0).view(0)

    for name, values in VERSION_1_OPTIONS.items():
        shown = {
            view(**{name: v}).observation()[STANDARD.slices["rules"]].tobytes() for v in values
        }
        assert len(shown) == len(set(values)), name

    party = view(jump_in=True, stacking="same")
    expected = party.observation()
    expected[STANDARD.slices["rules"]] = 0
    assert np.array_equal(party.observation("standard_no_rules"), expected)


def test_the_cards_and_seats_are_those_that_version_1_has_columns_for():
    # The encodings index their fields by card, colour and seat without a check.
    assert (len(CARD_NAMES), len(COLORS), CLASSIC_SIZE, MAX_PLAYERS) == (55, 4, 112, 10)
    assert ", ".join(DECISIONS[:10]) == version_1.DECISION_NAMES
    assert RECENT_EVENTS >= version_1.EVENTS


def test_planes():
    game = table("red 1, red 1, blue skip, wild, wild", GREEN, top="+4", color="blue")
    planes = game.view(0).observation("planes")
    assert planes.shape == PLANES.shape == (4, 4, 15)
    assert (planes[:3].sum(axis=0) == 1).all()
    assert np.argwhere(planes[1]).tolist() == [[0, 13], [1, 13], [2, 10], [2, 13], [3, 13]]
    assert np.argwhere(planes[2]).tolist() == [[RED, 1]]
    assert np.argwhere(planes[3]).tolist() == [[BLUE_ROW, 14]]


def test_history_spells_out_the_last_events():
    def only(value):
        return [] if value is None else [value]

    for view in list(random_views(30))[::9]:
        fields, seats = HISTORY.split(view.observation("history")), seats_from(view)
        events = view.events[-32:]
        assert not fields["events"][: 32 - len(events)].any()
        assert counted(fields["hand"], 0.25) == Counter(view.hand)
        assert marked(fields["decision"], DECISIONS) == only(view.decision)
        for event, row in zip(reversed(events), fields["events"][::-1], strict=False):
            parts = HISTORY_EVENT.split(row)
            assert marked(parts["kind"], EVENT_KINDS) == [event.kind]
            assert marked(parts["seat"], seats) == only(event.seat)
            assert marked(parts["target"], seats) == only(event.target)
            assert marked(parts["rank"], FACES) == only(event.card and event.card.split()[-1])
            assert marked(parts["color"], COLORS) == only(event.color)
            assert parts["count"] == min((event.count or 0) / 8, 1)


def test_the_state_holds_the_whole_position():
    rng = random.Random(0)
    batch = BatchEnv([random_rules(rng) for _ in range(40)], 40, seed=0)
    step = batch.reset()
    for _ in range(30):
        step = batch.step([random_move(rng, marked(mask)) for mask in step.action_mask])
    assert (batch.state() >= 0).all() and (batch.state() <= STATE.high).all()
    for index, state in enumerate(batch.state()):
        game, fields = batch.game(index), STATE.split(state)
        held = [counted(hand, 0.25) for hand in fields["hands"]]
        assert held[: game.rules.players] == [Counter(hand) for hand in hands(game)]
        piles = counted(fields["discards"] + fields["draw_pile"], 0.25)
        assert sum(held, piles) == all_cards(game)
        order = [CARD_NAMES[round(value * 55) - 1] for value in fields["draw_order"] if value]
        assert order == draw_pile(game)
        assert marked(fields["top_card"], CARD_NAMES) == [game.top_card]
        assert marked(fields["player"]) == [game.current_player]


def test_a_function_of_the_view_is_an_encoding():
    def sizes(view):
        return [len(view.hand), view.draw_pile_size]

    observation = table(BLUE, GREEN).view(0).observation(sizes)
    assert (observation.tolist(), observation.dtype) == ([2, 103], np.float32)
    batch = BatchEnv(num_games=3, seed=0, encoding=sizes)
    step = batch.reset()
    assert step.observation[2].tolist() == sizes(batch.game(2).view(step.player[2]))


@pytest.mark.parametrize(
    ("encoding", "remedy"),
    [
        ("plane", "Did you mean 'planes'"),
        (lambda view: view.hand, "array of numbers"),
        (lambda view: None, "array of numbers"),
        (lambda view: [[1], [1, 2]], "array of numbers"),
    ],
)
def test_a_bad_encoding_is_refused(encoding, remedy):
    with pytest.raises(UnoError, match=remedy):
        table(BLUE, GREEN).view(0).observation(encoding)
