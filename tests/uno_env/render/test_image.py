import io
import itertools

import numpy as np
import pytest
from PIL import Image

from uno_env import Game, Rules
from uno_env.cards import CARD_NAMES, Card
from uno_env.render import FRAME_SIZE, render_image
from uno_env.render.card_art import card_picture
from uno_env.render.looks import BACK, PAINTS, looks_of
from uno_env.rules import EDITIONS

HANDS = [["red +2", "red 1"], ["blue +2", "green 5"], ["yellow 9"]]


def pixels(table, **options):
    return render_image(table, **options).tobytes()


@pytest.mark.parametrize("players", range(2, 11))
def test_every_table_has_the_one_even_frame_size_with_every_hand_on_it(players):
    hands = [[CARD_NAMES[seat]] for seat in range(players)]
    image = render_image(Game.from_position("official", hands, "blue 7"))
    assert (image.mode, image.size) == ("RGB", FRAME_SIZE)
    assert FRAME_SIZE[0] % 16 == FRAME_SIZE[1] % 16 == 0
    for seat in range(players):
        changed = [["green 1"] if other == seat else hand for other, hand in enumerate(hands)]
        assert pixels(Game.from_position("official", changed, "blue 7")) != image.tobytes()


@pytest.mark.parametrize("seat", [0, 1, 5])
def test_no_card_of_a_hand_of_30_is_covered(seat):
    hand, small = sorted(CARD_NAMES[13:43]), [[card] for card in CARD_NAMES[1:11]]

    def picture(cards):
        return pixels(
            Game.from_position("official", [*small[:seat], cards, *small[seat + 1 :]], "red 0")
        )

    # Doubling a card in place of its neighbour changes that one slot alone.
    slots = [slot for slot in range(1, 30) if not hand[slot - 1].endswith(" 0")]
    pictures = {picture([*hand[:slot], hand[slot - 1], *hand[slot + 1 :]]) for slot in slots}
    assert len(pictures | {picture(hand)}) == len(slots) + 1


def test_colour_direction_and_penalty_all_show():
    def position(color="red", direction=1):
        return Game.from_position("party", HANDS, "wild", color, direction=direction)

    assert len({pixels(position()), pixels(position("blue")), pixels(position(direction=-1))}) == 3
    waiting = position()
    waiting.step("red +2")
    badge = (800, 350, 925, 410)
    brightness = [np.mean(render_image(game).crop(badge)) for game in (position(), waiting)]
    assert brightness[1] > 150 > brightness[0]


@pytest.mark.parametrize("rules", ["official", *EDITIONS])
def test_a_view_shows_nothing_of_the_hidden_cards(rules):
    game = Game(rules, 3, players=4)
    view = game.view(game.current_player)
    one, other = view.sample(1), view.sample(2)
    assert pixels(one) != pixels(other)
    assert pixels(one.view(view.seat)) == pixels(other.view(view.seat))


def outline(look):
    """Where a card's ink differs from its ground: its design, whatever the paint."""
    grey = np.asarray(card_picture(look, 150).convert("L"), int)[8:-8, 8:-8]
    return abs(grey - grey[95, 1]) > 35


# Each does what another card of the deck does.
LOOKALIKES = [Card("stop", skip=1), Card("stone", skip=1), Card("joker", wild=True)]


@pytest.mark.parametrize(
    "rules", [Rules(blank_cards=1, new_cards=LOOKALIKES), *map(Rules.preset, EDITIONS)], ids=str
)
def test_cards_differ_in_shape_and_not_in_colour_alone(rules):
    looks = [BACK, *(look for side in looks_of(rules._catalog) for look in side.values())]
    outlines = [(look.name, outline(look)) for look in looks]
    for (name, one), (other_name, other) in itertools.combinations(outlines, 2):
        least = 400 if name.endswith(" 5") and other_name.endswith(" 5") else 40
        assert (one != other).sum() > least, (name, other_name)
    assert len({paint.key for paint in PAINTS.values()}) == 8


def test_flip_shows_the_backs_of_every_hand_and_of_the_pile():
    def seen(own="pink 3", other="pink 6", pile="teal 1"):
        hands, pile = [[f"red 1/{own}"], [f"blue 2/{other}"]], [f"yellow 2/{pile}"]
        return pixels(Game.from_position("flip", hands, "red 5", draw_pile=pile).view(0))

    assert len({seen(), seen(own="purple 2"), seen(other="orange 8"), seen(pile="teal 8")}) == 4


def test_any_invented_card_can_be_drawn():
    most = {"draw": 50, "target": "chosen", "skip": 9, "reverse": True, "hands": "swap"}
    names = ["W" * 24, "a bc de fg hi jk lm no p", "嵐", "_x", "+", "ß" * 24]
    cards = [Card(name, discard_color=True, **most) for name in names]
    (looks,) = looks_of(Rules(new_cards=cards)._catalog)
    assert all(card_picture(looks[f"red {name}"], 40).size == (27, 40) for name in names)


def test_any_name_can_be_drawn():
    game = Game(seed=0)
    assert pixels(game, names=["João", "x" * 1000]) == pixels(game, names=["Joao", "x" * 999])
    assert pixels(game, names=["\ud800\n", ""]) != pixels(game)


def test_a_notebook_gets_the_picture():
    view = Game(seed=0).view(0)
    png, _ = view._repr_png_()
    assert Image.open(io.BytesIO(png)).tobytes() == pixels(view)
