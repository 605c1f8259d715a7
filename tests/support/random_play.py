"""Random rule sets and random moves, weighted so that short games reach the corners."""

from twin import COLORS, DECK, FACES

from uno_env import Rules, action_id

REWARDS = ["win", "rank", "points"]

# All options but the deck and those tied to the table's size. A repeat makes a value likelier.
OPTION_VALUES = {
    "clockwise": [True, False],
    "ending": ["first_out", "last_left"],
    "scoring": ["none", "none", "collect", "lowest"],
    "target_score": [1, 20, 60, 150],
    "voluntary_draw": [True, False],
    "drawn_card": ["optional", "forced"],
    "draw_until_playable": [False, False, True],
    "reshuffle": ["shuffle", "flip", "never"],
    "last_card": ["any", "any", "no_wild", "number"],
    "draw_four": ["challenge", "challenge", "free", "enforced"],
    "draw_four_test": ["no_color", "no_playable"],
    "challenger": ["victim", "anyone"],
    "bluff_penalty": [0, 1, 4, 6, 20],
    "challenge_penalty": [0, 2, 4, 20],
    "stacking": ["off", "draw_two", "same", "mixed"],
    "multi_play": [False, True],
    "uno_call": ["automatic", "catch", "strict"],
    "seven_zero": [False, True],
    "jump_in": [False, True],
    "blank_cards": [0, 1, 2, 3, 4, 4],
    "blank_effect": ["wild", "swap_hands", "shuffle_hands"],
}

HOLDING_BACK = {action_id("draw"), action_id("pass")}


def random_deck(rng, dealt):
    """Part of the box, mostly with few colours or ranks, that can deal `dealt` cards."""
    colors, faces = rng.sample(COLORS, rng.randint(1, 4)), rng.sample(FACES, rng.choice([1, 3, 13]))
    wanted = {f"{color} {face}" for color in colors for face in faces} | {"wild", "+4"}
    box = rng.sample(DECK, len(DECK))
    box.sort(key=lambda card: card not in wanted)
    deck = [box.pop(next(index for index, card in enumerate(box) if " " in card))]
    size = dealt + rng.choice([1, 2, 5, 20, 60])
    while box and len(deck) - deck.count("+4") < size:
        deck.append(box.pop(0))
    return deck


def random_rules(rng, players=None, hand_size=None, max_steps=300, own_decks=0.5, **fixed):
    """Any valid rule set. `hand_size="most"` deals all it may, so that the piles soon run out.

    `own_decks` is the chance of a deck other than the classic one.
    """
    options = {name: rng.choice(values) for name, values in OPTION_VALUES.items()} | fixed
    players = players or rng.randint(2, 10)
    hand_size = hand_size or rng.choice([1, 2, 3, 4, 7, "most"])
    most = (98 + options["blank_cards"]) // players
    if (
        "deck" not in options
        and (hand_size != "most" or own_decks == 1)
        and rng.random() < own_decks
    ):
        hand_size = 60 // players if hand_size == "most" else hand_size
        options["deck"] = random_deck(rng, players * hand_size)
    could_pair = players >= 4 and players % 2 == 0 and options["ending"] == "first_out"
    return Rules(
        players=players,
        hand_size=most if hand_size == "most" else hand_size,
        teams=could_pair and rng.random() < 0.5,
        max_steps=max_steps,
        **options,
    )


def random_move(rng, legal, reluctance=0.2):
    """One of the legal action ids; `reluctance` is the chance to draw or pass with no need."""
    if rng.random() >= reluctance:
        return rng.choice([action for action in legal if action not in HOLDING_BACK] or legal)
    return rng.choice([action for action in legal if action in HOLDING_BACK] or legal)


def play_randomly(game, rng, reluctance=0.2):
    """Play to the end, pausing before each decision with the move that is about to be made."""
    while not game.is_over:
        action = random_move(rng, game.legal_actions(), reluctance)
        yield action
        game.step(action)
