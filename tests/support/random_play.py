"""Random rule sets and random moves, weighted so that short games reach the corners."""

from contextlib import suppress

from twin import COLORS, DECK, FACES

from uno_env import Card, Rules, UnoError, action_name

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

CARD_FIELDS = {
    "wild": [False, True],
    "copies": [1, 2, 3, 6],
    "points": [None, 0, 7, 100],
    "draw": [0, 0, 0, 0, 1, 2, 3, 7, 50, "to_color", "to_color", "roulette"],
    "target": ["next", "next", "chosen", "others"],
    "skip": [0, 0, 0, 0, 1, 2, 9, "all"],
    "reverse": [False, False, True],
    "hands": ["stay", "stay", "stay", "stay", "swap", "pass", "shuffle"],
    "discard_color": [False, False, False, True],
}
NEW_NAMES = ["storm", "Leap", "+3", "big swap", "ice-9", "ñu", *(f"gale {k}" for k in range(8))]
DECK_KINDS = ["classic", "2x classic", "flip", "flip", "no_mercy", "all_wild", "part", "part"]

HOLDING_BACK = {"draw", "pass"}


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


def random_card(rng, name):
    while True:
        with suppress(UnoError):
            return Card(
                name, **{field: rng.choice(values) for field, values in CARD_FIELDS.items()}
            )


def random_part(rng):
    """An edition without some cards, or a few of its cards in any number of copies."""
    edition = rng.choice(["classic", "no_mercy", "all_wild"])
    kinds = list(dict.fromkeys(Rules(deck=edition).cards))
    if rng.random() < 0.25:
        return f"{edition} without {', '.join(rng.sample(kinds, 3))}"
    if rng.random() < 0.7:
        left_out = rng.sample(COLORS, rng.choice([1, 2, 2, 3, 3, 4]))
        kinds = [kind for kind in kinds if kind.split()[0] not in left_out]
    kinds = rng.sample(kinds, min(len(kinds), rng.choice([2, 4, 8, 16])))
    return f"{edition}: " + ", ".join(f"{rng.choice([1, 2, 3, 9])}x {kind}" for kind in kinds)


def rules_of_any_deck(rng, players, hand_size, fixed):
    """An edition, a part of one or two boxes, often with invented cards, under any options."""
    kind = rng.choice(DECK_KINDS)
    while True:
        options = {name: rng.choice(values) for name, values in OPTION_VALUES.items()}
        options["deck"] = random_part(rng) if kind == "part" else kind
        options["stacking"] = rng.choice([options["stacking"]] * 3 + ["at_least"])
        options["opening"] = rng.choice(["any", "any", "number"])
        options["players"] = seats = players or rng.choice([2, 2, 3, 3, 4, 4, 5, 6, 8, 10])
        size = hand_size or rng.choice([1, 2, 3, 4, 7, "most"])
        options["hand_size"] = size = rng.randint(40, 220) // seats if size == "most" else size
        if fixed.get("deck", kind) == "flip":
            options["blank_cards"] = 0
        else:
            names = rng.sample(NEW_NAMES, rng.choice([0, 0, 1, 2, 4, 8, 14]))
            options["new_cards"] = [random_card(rng, name) for name in names]
        if options["ending"] == "first_out" and rng.random() < 0.6:
            options["mercy"] = size + rng.choice([1, 2, 4, 8, 18])
        else:
            options["teams"] = seats % 2 == 0 and seats > 2 and options["ending"] == "first_out"
        with suppress(UnoError):
            return Rules(**options | fixed)


def random_rules(
    rng, players=None, hand_size=None, max_steps=300, own_decks=0.5, any_deck=False, **fixed
):
    """Any valid rule set. `hand_size="most"` deals all it may, so that the piles soon run out.

    `own_decks` is the chance of a part of the classic deck in place of the whole. `any_deck` draws
    from every deck, with invented cards and the options that came with the editions.
    """
    if any_deck:
        return rules_of_any_deck(rng, players, hand_size, {"max_steps": max_steps, **fixed})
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
    holds_back = rng.random() < reluctance
    wanted = [action for action in legal if (action_name(action) in HOLDING_BACK) == holds_back]
    return rng.choice(wanted or legal)


def play_randomly(game, rng, reluctance=0.2):
    """Play to the end, pausing before each decision with the move that is about to be made."""
    while not game.is_over:
        action = random_move(rng, game.legal_actions(), reluctance)
        yield action
        game.step(action)
