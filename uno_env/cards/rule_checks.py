"""Refusing options that are each fine, but together make no game."""

import math
from typing import TYPE_CHECKING

from uno_env.cards.card import Card
from uno_env.cards.catalog import Face
from uno_env.cards.editions import CLASSIC
from uno_env.cards.ids import NUM_COLORS
from uno_env.errors import UnoError

if TYPE_CHECKING:
    from uno_env.rules import Rules

_CARDS_LEFT_AFTER_DEAL = 10  # of the classic deck
# A large deck may deal every card that could open a round, if that is no likelier than this.
_NEGLIGIBLE = 1e-9


def check_rules(rules: "Rules") -> None:
    counted = zip(rules._catalog.faces[0], rules._copies, strict=True)
    faces = [face for face, copies in counted for _ in range(copies)]
    cards = [face.card for face in faces]
    _check_ending(rules)
    _check_deal(rules, cards)
    _check_challenges(rules)
    # Records of a part of the classic deck may have endless rules, and they must still open.
    if not rules._fits_classic and rules.reshuffle != "never":
        _check_going_out(rules, cards)
        _check_colors_meet(rules, faces)


def _may_open(rules: "Rules", card: Card) -> bool:
    if rules.opening == "number":
        return card.is_number
    most = math.inf if isinstance(card.draw, str) else card.draw
    return card.can_open and not 0 < rules.mercy <= rules.hand_size + most


def _check_deal(rules: "Rules", cards: list[Card]) -> None:
    """Refuse a deal that could leave no card to turn up."""
    if not cards:
        raise UnoError("The deck has no cards. List some, or name an edition such as 'classic'.")
    go_back = sum(not _may_open(rules, card) for card in cards)
    if go_back == len(cards):
        if rules.opening == "number":
            raise UnoError("The deck has no number to open a round. Set opening='any'.")
        raise UnoError(
            "The deck has no card that can open a round. Add a number, a plain wild, a skip or a "
            "reverse."
        )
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


def _check_ending(rules: "Rules") -> None:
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


def _check_challenges(rules: "Rules") -> None:
    for card in rules.new_cards if rules.draw_four == "challenge" else ():
        if card.wild and card.is_penalty and card.hands != "stay":
            raise UnoError(
                f"The card {card.name!r} moves its player's hand before a challenge could show it. "
                "Set draw_four='free' or 'enforced', or leave out hands."
            )


def _check_going_out(rules: "Rules", cards: list[Card]) -> None:
    may_be_last = {
        "any": cards,
        "no_wild": [card for card in cards if not card.wild],
        "number": [card for card in cards if card.is_number],
    }
    if not may_be_last[rules.last_card]:
        raise UnoError(
            f"Under last_card={rules.last_card!r}, no card of this deck may be played last, so a "
            "round would never end. Set last_card='any'."
        )
    if not rules.mercy and all(card.draw and not card.discard_color for card in cards):
        raise UnoError(
            "Every card of this deck makes a player draw, so a round could go on for ever. Add "
            "other cards, or set mercy or reshuffle='never'."
        )


def _check_colors_meet(rules: "Rules", faces: list[Face]) -> None:
    """Refuse a deck in which no chain of plays leads from one colour to another."""
    if any(face.card.wild for face in faces):
        return
    reached = {faces[0].color}
    for _ in range(NUM_COLORS):
        symbols = {face.card.name for face in faces if face.color in reached}
        reached = {face.color for face in faces if face.card.name in symbols}
    if apart := [face.name for face in faces if face.color not in reached]:
        raise UnoError(
            f"No chain of plays leads from {faces[0].name!r} to {apart[0]!r}, so a round could go "
            "on for ever. Add a wild card, or a number that both colours have."
        )
