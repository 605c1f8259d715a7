"""Refusing a seat's history that no cards could have given."""

from collections.abc import Sequence

import numpy as np

from uno_env.cards import MAX_PLAYERS, Catalog
from uno_env.engine.faces import faces_in
from uno_env.engine.state import States
from uno_env.errors import UnoError
from uno_env.game.words import count_cards


class Impossible(UnoError):
    """The history can't go on so. `index` is that of the item at fault."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(reason)
        self.index = index


def check_size(index: int, cards: Sequence[object], size: int, seat: int) -> None:
    if len(cards) != size:
        reason = f"'cards' must list the {count_cards(size)} that seat {seat} saw here"
        raise Impossible(index, f"{reason}, not {len(cards)}.")


def check_cards(catalog: Catalog, states: States, index: int) -> None:
    """Refuse a state for which the deck hasn't the cards, as no game could be sampled from it."""
    state = states[0]
    unseen = state["deck"] - state["discarded"] - state["hands"].sum(0)
    if unseen.min() < 0:
        card = unseen.argmin()
        raise Impossible(index, too_many(catalog.cards[card], state["deck"][card]))
    if not catalog.is_two_sided:
        return
    faces, room, size = faces_in(states), len(unseen), state["draw_size"]
    back, names = faces["back"], catalog.face_names[1 - state["side"]]
    cells = (np.arange(MAX_PLAYERS)[:, None] * room + back).ravel()
    named = np.bincount(cells, state["hands"].ravel(), MAX_PLAYERS * room)
    unnamed = state["backs"] - named.reshape(MAX_PLAYERS, room)
    for seat, card in np.argwhere(unnamed < 0):
        raise Impossible(index, f"Seat {seat} shows too few cards with the back {names[card]!r}.")
    spare = np.bincount(back, unseen, room) - unnamed.sum(0)
    if size:
        spare[back[state["draw_pile"][size - 1]]] -= 1
    for card in np.flatnonzero(spare < 0):
        raise Impossible(index, f"The deck has too few cards with the back {names[card]!r}.")
    if size and state["bottom_is_seen"]:
        last = state["draw_pile"][0]
        may_be_last = (faces["face"] == faces["face"][last]) & (spare[back] > 0)
        if not (unseen[last] if size == 1 else unseen[may_be_last].any()):
            name = catalog.face_names[state["side"]][last]
            raise Impossible(index, f"No {name!r} is left to be the pile's last card, as it was.")


def too_many(card: str, copies: int) -> str:
    if not copies:
        return f"The deck has no {card!r}."
    return f"That makes {copies + 1} of {card!r} in the hands and discards, of the deck's {copies}."
