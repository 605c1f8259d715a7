"""Checking a position that a user describes, and turning it into a state."""

from typing import Any

import numpy as np

from uno_env import cards
from uno_env._support import checks
from uno_env.engine.single import lay_out
from uno_env.engine.state import States
from uno_env.errors import UnoError, short_repr
from uno_env.rules import Rules


def _check_copies(states: States, listed: list[int]) -> None:
    for card, count in enumerate(np.bincount(listed)):
        if count > (in_deck := states["deck"][0, card]):
            remedy = "Raise blank_cards" if card == cards.BLANK else "Take one out"
            raise UnoError(
                f"The position has {count} of {cards.CARD_NAMES[card]!r}, but the deck has "
                f"{in_deck}. {remedy}."
            )


def color_in_force(states: States, top: object, color: object) -> int:
    """The colour of the top card, or the one that is given for a wild: `wild blue` gives one."""
    card = cards.card_id(top)
    name, in_name = cards.CARD_NAMES[card], set(cards.canonical_name(str(top)).split())
    named = [cards.color_id(word) for word in cards.COLORS if word in in_name]
    if color is not None and cards.COLOR_OF[card] == cards.NONE:
        # RLCard's name for a wild holds a colour that need not be the one in force.
        named = [cards.color_id(color)]
    in_deck = [each for index, each in enumerate(cards.COLORS) if states["colors"][0] >> index & 1]
    if not named:
        raise UnoError(f"The top card {name!r} needs a color: {', '.join(in_deck)}.")
    if color is not None and cards.color_id(color) != named[0]:
        raise UnoError(
            f"color={short_repr(color)} doesn't fit the top card {name!r}. Leave it out."
        )
    if cards.COLORS[named[0]] not in in_deck:
        raise UnoError(
            f"The deck has no {cards.COLORS[named[0]]} card. Name one of {', '.join(in_deck)}."
        )
    return named[0]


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
    held = [
        cards.card_ids("A hand", hand)
        for hand in cards.short_list("hands", hands, "[['red 5'], ['wild']]")
    ]
    if len(held) != rules.players:
        raise UnoError(f"Rules for {rules.players} players need as many hands, not {len(held)}.")
    if not all(held):
        raise UnoError(f"The hand of seat {held.index([])} is empty. Give each player a card.")
    to_draw = cards.card_ids("draw_pile", draw_pile)
    played = [*cards.card_ids("discards", discards), cards.card_id(top)]
    _check_copies(states, [*(card for hand in held for card in hand), *to_draw, *played])
    player = checks.whole_number("current_player", current_player, 0, rules.players - 1)
    if direction is None:
        direction = 1 if rules.clockwise else -1
    if not checks.is_whole(direction) or direction not in (1, -1):
        raise UnoError(f"direction must be 1 (clockwise) or -1, not {short_repr(direction)}.")

    states["color"] = color_in_force(states, top, color)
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
