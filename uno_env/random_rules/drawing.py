"""What `Rules.random` draws. Results name its seeds, so nothing here may ever change."""

import hashlib
import itertools
from collections.abc import Sequence
from typing import Any

from uno_env._support import checks

VARIED = ("all", "options", "cards")
TEST_SEEDS = range(1_000_000, 1_001_000)
"""The seeds 1,000,000 to 1,000,999, whose invented cards no other seed has."""

# In each list, a repeat makes a value likelier. Any option that isn't here keeps its default.
_ONE_SIDED = (*["classic"] * 8, *["no_mercy"] * 3, "all_wild")
_DECKS = {"all": _ONE_SIDED, "options": (*_ONE_SIDED, *["flip"] * 4)}
_OPTIONS: dict[str, Sequence[Any]] = {
    "hand_size": (5, 6, 7, 7, 7, 8),
    "clockwise": (True, False),
    "ending": (*["first_out"] * 7, "last_left"),
    "voluntary_draw": (True, True, False),
    "drawn_card": ("optional", "optional", "forced"),
    "draw_until_playable": (False, False, False, True),
    "reshuffle": ("shuffle", "shuffle", "shuffle", "flip"),
    "last_card": ("any", "any", "any", "any", "no_wild", "number"),
    "draw_four": ("challenge", "challenge", "free", "free", "enforced"),
    "draw_four_test": ("no_color", "no_color", "no_playable"),
    "challenger": ("victim", "victim", "anyone"),
    "bluff_penalty": (2, 4, 4, 4, 6),
    "challenge_penalty": (1, 2, 2, 2, 4),
    "stacking": ("off", "off", "draw_two", "same", "mixed", "at_least"),
    "multi_play": (False, False, False, True),
    "uno_call": ("automatic", "automatic", "automatic", "automatic", "catch", "strict"),
    "seven_zero": (False, False, False, True),
    "jump_in": (False, False, False, True),
    "blank_cards": (0, 0, 0, 0, 0, 0, 2, 4),
    "blank_effect": ("wild", "swap_hands", "shuffle_hands"),
    "mercy": (0, 0, 0, 0, 0, 15, 20, 25),
    "opening": ("any", "any", "number"),
}
# Without a limit on the hands, the penalties of No Mercy would keep a round from ending.
_ON_A_DECK: dict[str, dict[str, Sequence[Any]]] = {
    "flip": {"blank_cards": (0,)},
    "no_mercy": {"mercy": (20, 25, 25, 30)},
    "all_wild": {"draw_four": ("free",), "last_card": ("any",), "opening": ("any",)},
}

_EFFECTS: dict[str, dict[str, Sequence[Any]]] = {
    "penalty": {"draw": (1, 1, 2, 3, 3, 5, "to_color")},
    "chosen": {"draw": (1, 2, 2, 3), "target": ("chosen",)},
    "others": {"draw": (1,), "target": ("others",)},
    "roulette": {"draw": ("roulette",), "wild": (True,)},
    "skip": {"skip": (1, 2, 3, "all")},
    "reverse": {"reverse": (True,)},
    "swap": {"hands": ("swap",)},
    "pass": {"hands": ("pass",)},
    "shuffle": {"hands": ("shuffle",)},
    "discard": {"discard_color": (True,), "wild": (False,)},
}
_DESIGNS = (
    *_EFFECTS,
    *("penalty", "chosen", "others", "skip", "discard"),
    *("chosen skip", "chosen discard", "others reverse", "others discard", "reverse discard"),
    *("swap reverse", "pass skip"),
)
# No other seed and no edition joins these effects, so the cards of TEST_SEEDS are new to a learner.
_TEST_DESIGNS = (
    *("penalty discard", "chosen reverse", "others skip", "skip reverse", "skip discard"),
    "swap skip",
)
_NAMES = ("storm", "comet", "quake", "frost")
# If the new cards dealt more, hands at a large table would grow faster than they are played.
_MOST_DEALT = 36


class _Dice:
    """Each pick is a hash of what is picked, so no library's generator has a say."""

    def __init__(self, *path: object) -> None:
        self._path = "/".join(map(str, path))

    def of(self, part: object) -> "_Dice":
        return _Dice(self._path, part)

    def pick(self, name: str, values: Sequence[Any]) -> Any:
        digest = hashlib.sha256(f"{self._path}/{name}".encode()).digest()
        return values[int.from_bytes(digest, "big") % len(values)]

    def pick_each(self, choices: dict[str, Sequence[Any]]) -> dict[str, Any]:
        return {name: self.pick(name, values) for name, values in choices.items()}


def random_options(seed: object, vary: object = "all") -> dict[str, Any]:
    """The options of `Rules.random`, which make a game at any table size."""
    seed = checks.whole_number("seed", seed, 0, checks.MAX_SEED)
    vary = checks.choice("value of vary", vary, VARIED)
    dice = _Dice(vary, seed)
    options = {} if vary == "cards" else _options(dice, dice.pick("deck", _DECKS[vary]))
    if vary != "options":
        designs = _TEST_DESIGNS if seed in TEST_SEEDS else _DESIGNS
        options["new_cards"] = _cards(dice, designs, options)
    return options


def _options(dice: _Dice, deck: str) -> dict[str, Any]:
    options = {"deck": deck, **dice.pick_each(_OPTIONS | _ON_A_DECK.get(deck, {}))}
    # Some options have no effect beside others, or can't go with them.
    unused = {
        "ending": options["mercy"],
        "blank_effect": not options["blank_cards"],
        "draw_four_test": options["draw_four"] == "free",
    }
    for name in ("challenger", "bluff_penalty", "challenge_penalty"):
        unused[name] = options["draw_four"] != "challenge"
    return {name: value for name, value in options.items() if not unused.get(name)}


def _cards(dice: _Dice, designs: Sequence[str], options: dict[str, Any]) -> list[dict[str, Any]]:
    cards: list[dict[str, Any]] = []
    most_dealt = _MOST_DEALT // 2 if options.get("draw_until_playable") else _MOST_DEALT
    count = dice.pick("cards", (2, 3, 4))
    for attempt in itertools.count():
        card = _card(dice.of(attempt), designs)
        needs_colors = not card["wild"] or isinstance(card.get("draw"), str)
        suits_the_deck = not (needs_colors and options.get("deck") == "all_wild")
        dealt = sum(map(_dealt_by, [*cards, card]))
        moving_hands = sum("hands" in each for each in [*cards, card])
        if suits_the_deck and dealt <= most_dealt and moving_hands <= 1:
            cards.append({"name": _NAMES[len(cards)], **card})
        if len(cards) == count:
            break
    return cards


def _card(dice: _Dice, designs: Sequence[str]) -> dict[str, Any]:
    fields: dict[str, Sequence[Any]] = {"wild": (False, True)}
    for effect in dice.pick("design", designs).split():
        fields |= _EFFECTS[effect]
    card = dice.pick_each(fields)
    # Many cards that move hands would leave a round to luck.
    copies: Sequence[int] = (1,) if "hands" in card else (1, 2)
    if card["wild"]:
        copies = (2, 3, 4) if "hands" in card else (2, 4, 4, 6, 8)
    return card | {"copies": dice.pick("copies", copies)}


def _dealt_by(card: dict[str, Any]) -> int:
    """About how many cards all its copies make players draw, at a table of ten."""
    draw = card.get("draw", 0)
    each = 5 if isinstance(draw, str) else 9 * draw if card.get("target") == "others" else draw
    return each * card["copies"] * (1 if card["wild"] else 4)
