"""Checking a position that a user describes, and turning it into a state."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np

from uno_env import cards
from uno_env._support import checks
from uno_env.engine.single import lay_out
from uno_env.engine.state import States
from uno_env.errors import UnoError, short_repr
from uno_env.rules import Rules


def _listed(name: str, items: object, example: str) -> list[Any]:
    is_single = isinstance(items, str | bytes | Mapping) or getattr(items, "shape", None) == ()
    if is_single or not isinstance(items, Iterable):
        raise UnoError(f"{name} must be a list like {example}, not {short_repr(items)}.")
    found = list(islice(items, cards.MAX_DECK + 1))
    if len(found) > cards.MAX_DECK:
        raise UnoError(f"{name} is longer than the deck, which has {cards.MAX_DECK} cards at most.")
    return found


def _card_ids(name: str, names: object) -> list[int]:
    return [cards.card_id(card) for card in _listed(name, names, "['red 5', 'wild']")]


def _check_copies(rules: Rules, listed: list[int]) -> None:
    in_deck = [*cards.COPIES[: cards.BLANK], rules.blank_cards]
    for card, count in enumerate(np.bincount(listed)):
        if count > in_deck[card]:
            remedy = "Raise blank_cards" if card == cards.BLANK else "Take one out"
            raise UnoError(
                f"The position has {count} of {cards.CARD_NAMES[card]!r}, but the deck has "
                f"{in_deck[card]}. {remedy}."
            )


def _color_in_force(top: int, color: object) -> int:
    name = cards.CARD_NAMES[top]
    if top >= cards.WILD:
        if color is None:
            raise UnoError(f"The top card {name!r} needs a color: {', '.join(cards.COLORS)}.")
        return cards.color_id(color)
    if color is not None and cards.color_id(color) != cards.COLOR_OF[top]:
        raise UnoError(
            f"color={short_repr(color)} doesn't fit the top card {name!r}. Leave it out."
        )
    return int(cards.COLOR_OF[top])


def set_position(
    states: States,
    rules: Rules,
    hands: object,
    top: object,
    color: object,
    draw_pile: object,
    discards: object,
    rest: object,
    current_player: object,
    direction: object,
    seed: int,
) -> None:
    """Fill a blank state from the arguments of `Game.from_position`."""
    held = [_card_ids("A hand", hand) for hand in _listed("hands", hands, "[['red 5'], ['wild']]")]
    if len(held) != rules.players:
        raise UnoError(f"Rules for {rules.players} players need as many hands, not {len(held)}.")
    if not all(held):
        raise UnoError(f"The hand of seat {held.index([])} is empty. Give each player a card.")
    to_draw = _card_ids("draw_pile", draw_pile)
    played = [*_card_ids("discards", discards), cards.card_id(top)]
    _check_copies(rules, [*(card for hand in held for card in hand), *to_draw, *played])
    player = checks.whole_number("current_player", current_player, 0, rules.players - 1)
    if direction is None:
        direction = 1 if rules.clockwise else -1
    if not checks.is_whole(direction) or direction not in (1, -1):
        raise UnoError(f"direction must be 1 (clockwise) or -1, not {short_repr(direction)}.")

    states["color"] = _color_in_force(played[-1], color)
    states["player"], states["direction"] = player, direction
    states["dealer"] = states["last_player"] = (player - states["direction"]) % rules.players
    lay_out(
        states,
        np.array([np.bincount(hand, minlength=cards.NUM_CARDS) for hand in held], np.int8),
        np.array(to_draw, np.int8),
        np.array(played, np.int8),
        checks.choice("rest", rest, ("draw_pile", "discards")) == "discards",
        seed,
    )


def read_position(states: States, rules: Rules) -> dict[str, Any]:
    """The arguments with which `Game.from_position` lays out every card of a turn as it is."""
    state, names = states[0], np.array(cards.CARD_NAMES)
    return {
        "hands": [names.repeat(hand).tolist() for hand in state["hands"][: rules.players]],
        "top": cards.CARD_NAMES[state["top"]],
        "color": cards.COLORS[state["color"]],
        "draw_pile": names[state["draw_pile"][: state["draw_size"]][::-1]].tolist(),
        "discards": names[state["discards"][: state["discard_size"] - 1]].tolist(),
        "current_player": int(state["player"]),
        "direction": int(state["direction"]),
    }
