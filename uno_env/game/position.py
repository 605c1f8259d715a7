"""Checking a position that a user describes, and turning it into a state."""

from typing import Any

import numpy as np

from uno_env._support import checks
from uno_env.cards import NONE, canonical_name, short_list
from uno_env.cards.editions import SIDES
from uno_env.engine.single import lay_out
from uno_env.engine.state import States
from uno_env.errors import UnoError, short_repr
from uno_env.rules import Rules

_CARDS = "['red 5', 'wild']"


def _taken_from_deck(rules: Rules, side: int, piles: list[list[Any]]) -> list[list[int]]:
    """The id of each named card. A face alone gets a copy that no whole name needs."""
    catalog, left = rules._catalog, list(rules._copies)
    names = [name for pile in piles for name in pile]
    choices = [catalog.cards_named(name, side) if isinstance(name, str) else [] for name in names]
    ids = [NONE] * len(names)
    for index in sorted(range(len(names)), key=lambda index: len(choices[index])):
        if not choices[index]:
            raise catalog.unknown_card(names[index], None if "/" in str(names[index]) else side)
        ids[index] = max(choices[index], key=left.__getitem__)
        left[ids[index]] -= 1
        if left[ids[index]] < 0:
            raise _too_many(rules, side, choices[index], choices)
    found = iter(ids)
    return [[next(found) for _ in pile] for pile in piles]


def _too_many(rules: Rules, side: int, cards: list[int], choices: list[list[int]]) -> UnoError:
    catalog = rules._catalog
    name = catalog.cards[cards[0]] if len(cards) == 1 else catalog.face_names[side][cards[0]]
    count = sum(set(each) <= set(cards) for each in choices)
    in_deck = sum(rules._copies[card] for card in cards)
    remedy = "Raise blank_cards" if name == "blank" else "Take one out"
    return UnoError(f"The position has {count} of {name!r}, but the deck has {in_deck}. {remedy}.")


def _color_in_force(states: States, rules: Rules, card: int, top: str, color: object) -> int:
    """The colour of the top card, or the one that is given for a wild: `wild blue` gives one."""
    catalog, side = rules._catalog, states["side"].item()
    face, colors = catalog.faces[side][card], catalog.colors[side]
    given = None if color is None else catalog.color_id(color, side)
    if not colors:
        return NONE
    if face.color != NONE and given not in (None, face.color):
        raise UnoError(
            f"color={short_repr(color)} doesn't fit the top card {face.name!r}. Leave it out."
        )
    words = canonical_name(top.split("/")[side] if "/" in top else top).split()
    # RLCard's name for a wild holds a colour that need not be the one in force.
    named = [given] if given is not None else [colors.index(c) for c in colors if c in words]
    in_deck = [each for index, each in enumerate(colors) if states["colors"][0] >> index & 1]
    if not named:
        raise UnoError(f"The top card {face.name!r} needs a color: {', '.join(in_deck)}.")
    if colors[named[0]] not in in_deck:
        raise UnoError(
            f"The deck has no {colors[named[0]]} card. Name one of {', '.join(in_deck)}."
        )
    return named[0]


def _side(rules: Rules, side: object) -> int:
    number = SIDES.index(checks.choice("side", side, SIDES))
    if number and not rules._catalog.is_two_sided:
        raise UnoError("Only the cards of flip have a dark side. Leave side out.")
    return number


def _check_hands(rules: Rules, held: list[list[Any]]) -> None:
    if len(held) != rules.players:
        raise UnoError(f"Rules for {rules.players} players need as many hands, not {len(held)}.")
    for seat, hand in enumerate(held):
        if not hand:
            raise UnoError(f"The hand of seat {seat} is empty. Give each player a card.")
        if 0 < rules.mercy <= len(hand):
            raise UnoError(
                f"The hand of seat {seat} has {len(hand)} cards, so mercy={rules.mercy} would have "
                "put it out. Give it fewer."
            )


def set_position(
    states: States,
    rules: Rules,
    hands: object,
    top: Any,
    color: object,
    draw_pile: object,
    discards: object,
    rest: object,
    current_player: object,
    direction: object,
    seed: int,
    side: object = "light",
) -> None:
    """Fill a blank state from the arguments of `Game.from_position`."""
    states["side"] = side = _side(rules, side)
    listed = short_list("hands", hands, "[['red 5'], ['wild']]")
    piles = [short_list("A hand", hand, _CARDS) for hand in listed]
    _check_hands(rules, piles)
    piles.append(short_list("draw_pile", draw_pile, _CARDS))
    piles.append([*short_list("discards", discards, _CARDS), top])
    *held, to_draw, played = _taken_from_deck(rules, side, piles)
    player = checks.whole_number("current_player", current_player, 0, rules.players - 1)
    if direction is None:
        direction = 1 if rules.clockwise else -1
    if not checks.is_whole(direction) or direction not in (1, -1):
        raise UnoError(f"direction must be 1 (clockwise) or -1, not {short_repr(direction)}.")

    states["color"] = _color_in_force(states, rules, played[-1], top, color)
    states["player"], states["direction"] = player, direction
    states["dealer"] = states["last_player"] = (player - states["direction"]) % rules.players
    lay_out(
        states,
        np.array([np.bincount(hand, minlength=len(rules._copies)) for hand in held], np.int64),
        np.array(to_draw, np.int8),
        np.array(played, np.int8),
        checks.choice("rest", rest, ("draw_pile", "discards")) == "discards",
        seed,
    )


def read_position(states: States, rules: Rules) -> dict[str, Any]:
    """The arguments with which `Game.from_position` lays out every card of a turn as it is."""
    state, catalog = states[0], rules._catalog
    names, colors = np.array(catalog.cards), catalog.colors[state["side"]]
    position = {
        "hands": [names.repeat(h[: len(names)]).tolist() for h in state["hands"][: rules.players]],
        "top": catalog.cards[state["top"]],
        "color": colors[state["color"]] if colors else None,
        "draw_pile": names[state["draw_pile"][: state["draw_size"]][::-1]].tolist(),
        "discards": names[state["discards"][: state["discard_size"] - 1]].tolist(),
        "current_player": int(state["player"]),
        "direction": int(state["direction"]),
    }
    return position | {"side": SIDES[state["side"]]} if catalog.is_two_sided else position
