"""Refusing options that are each fine, but together make no game."""

import math
from typing import TYPE_CHECKING

from uno_env.cards import Card
from uno_env.cards.editions import CLASSIC
from uno_env.errors import UnoError

if TYPE_CHECKING:
    from uno_env.rules import Rules

_CARDS_LEFT_AFTER_DEAL = 10  # of the classic deck
# A large deck may deal every card that could open a round, if that is no likelier than this.
_NEGLIGIBLE = 1e-9


def check_rules(rules: "Rules") -> None:
    faces = zip(rules._catalog.faces[0], rules._copies, strict=True)
    cards = [face.card for face, copies in faces for _ in range(copies)]
    _check_deal(rules, cards)
    _check_ending(rules, cards)


def _check_deal(rules: "Rules", cards: list[Card]) -> None:
    """Refuse a deal that could leave no card to turn up."""
    only_numbers = rules.opening == "number"
    go_back = sum(not (card.is_number if only_numbers else card.can_open) for card in cards)
    opener = "a number" if only_numbers else "a number, a plain wild or a plain action card"
    if go_back == len(cards):
        raise UnoError(f"The deck has no card that can open a round, which is {opener}. Add one.")
    needed = _CARDS_LEFT_AFTER_DEAL if rules.deck == CLASSIC else 1
    while math.comb(go_back, needed) > _NEGLIGIBLE * math.comb(len(cards), needed):
        needed += 1
    largest_hand = (len(cards) - needed) // rules.players
    if rules.hand_size <= largest_hand:
        return
    deal = f"hand_size={rules.hand_size} with players={rules.players}"
    if rules.deck == CLASSIC:
        raise UnoError(
            f"{deal} leaves fewer than {needed} cards after the deal. Use at most {largest_hand}."
        )
    remedy = f"use a hand_size of at most {largest_hand}" if largest_hand else "seat fewer players"
    other = f", or {remedy}" if largest_hand or rules.players > 2 else ""
    raise UnoError(
        f"The deck has {len(cards)} cards, and {deal} needs "
        f"{rules.players * rules.hand_size + needed}, so that a card which can open the round is "
        f"left to turn up. Add cards{other}."
    )


def _check_ending(rules: "Rules", cards: list[Card]) -> None:
    if rules.teams and (rules.players < 4 or rules.players % 2):
        raise UnoError(f"teams needs 4, 6, 8 or 10 players, not players={rules.players}.")
    if rules.teams and rules.ending != "first_out":
        raise UnoError(f"teams needs ending='first_out', not ending={rules.ending!r}.")
    if rules.mercy and (rules.teams or rules.ending != "first_out"):
        other = "teams" if rules.teams else f"ending={rules.ending!r}"
        raise UnoError(f"mercy={rules.mercy} can't be played with {other}. Set mercy=0.")
    if 0 < rules.mercy <= rules.hand_size:
        raise UnoError(
            f"mercy={rules.mercy} would put everybody out at the deal. "
            f"Make it more than hand_size={rules.hand_size}."
        )
    may_be_last = {"any": bool, "no_wild": lambda c: not c.wild, "number": lambda c: c.is_number}
    # Records of a part of the classic deck may have such rules, and they must still open.
    if rules._fits_classic or rules.reshuffle == "never":
        return
    if not any(map(may_be_last[rules.last_card], cards)):  # type: ignore[arg-type]
        raise UnoError(
            f"Under last_card={rules.last_card!r}, no card of this deck may be played last, so a "
            "round would never end. Set last_card='any'."
        )
