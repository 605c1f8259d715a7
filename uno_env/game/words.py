"""The game in plain words: what happened, what is asked, and what an action would do."""

import unicodedata
from collections.abc import Iterable, Sequence

from uno_env.cards import NONE, Card
from uno_env.cards.words import is_unusual
from uno_env.engine.faces import faces_in
from uno_env.engine.scoring import MAX_SCORELESS_ROUNDS
from uno_env.errors import UnoError, short_repr
from uno_env.events import Event
from uno_env.game.public_state import PublicState
from uno_env.game.seat_state import SeatState

YOU = "You"
MAX_NAME_LENGTH = 1000

_ACCOUNTS = {
    "deal": "{Seat} dealt {cards} each and turned up {card}.",
    "color": "{Seat} named {color}.",
    "play": "{Seat} played {card}{naming}.",
    "jump_in": "{Seat} jumped in with {card}.",
    "draw": "{Seat} drew {cards}.",
    "penalty": "{Seat} took a penalty of {cards}.",
    "skip": "{Seat} lost a turn.",
    "bluff_caught": "{Seat} challenged {target}: the {card} was a bluff.",
    "challenge_failed": "{Seat} challenged {target}: the {card} was honest.",
    "uno": "{Seat} called UNO.",
    "silence": "{Seat} didn't call UNO.",
    "catch": "{Seat} caught {target} not calling UNO.",
    "swap": "{Seat} swapped hands with {target}.",
    "rotate": "Every hand moved on to the next player.",
    "shuffle_hands": "All hands were pooled and dealt out.",
    "reshuffle": "The discards became a new draw pile of {cards}.",
    "out": "{Seat} went out.",
    "fine": "{Seat} drew {cards} as a fine.",
    "forfeit": "{Seat} forfeited.",
    "mercy": "{Seat} held too many cards, and left the round.",
    "target": "{Seat} chose {target} to draw.",
    "discard": "{Seat} also discarded {cards} in {color}.",
    "flip": "All cards were turned over, and {card} came on top.",
    "reveal": "{Seat} drew {cards} face up.",
    "blocked": "Nobody could play or draw, so the round ended.",
}

QUESTIONS = {
    "turn": "play or draw",
    "drawn": "decide on the card just drawn",
    "penalty": "answer the penalty",
    "challenge": "say whether to challenge the {card}",
    "run": "add a card of the same number, or stop",
    "swap": "choose whose hand to take",
    "uno": "call UNO, or stay silent",
    "catch": "catch a missing UNO call, or let it go",
    "jump_in": "jump in with the same card, or let it go",
    "color": "name the colour",
    "target": "choose who draws",
}
_ROULETTE = "name a colour, and draw until it comes"

_PASSES = {
    "drawn": "keep the card",
    "run": "end the turn",
    "uno": "stay silent",
}


def checked_names(names: object, players: int) -> list[str]:
    """One name for each seat; `Seat 0` and so on for None."""
    if names is None:
        return [f"Seat {seat}" for seat in range(players)]
    if not isinstance(names, list | tuple) or len(names) != players:
        raise UnoError(
            f"names must list one name for each of {players} seats, not {short_repr(names)}."
        )
    for name in names:
        if not isinstance(name, str) or len(name) > MAX_NAME_LENGTH:
            raise UnoError(
                f"A name is text of up to {MAX_NAME_LENGTH:,} characters, not {short_repr(name)}."
            )
    # macOS may store an accent as a character of its own, which mustn't make another player.
    return [unicodedata.normalize("NFC", name) for name in names]


def count_cards(count: int) -> str:
    return "1 card" if count == 1 else f"{count} cards"


def _account_of(event: Event) -> str:
    if event.kind == "draw" and not event.count:
        return "{Seat} had nothing to draw."
    return _ACCOUNTS[event.kind]


def account(events: Iterable[Event], names: Sequence[str]) -> list[str]:
    """One sentence for each event."""
    lines, card = [], "card"
    # A challenge has no card of its own, but the penalty that follows it has the same one.
    for event in reversed(list(events)):
        card = event.card or card
        is_named = event.color is not None and not card.startswith(f"{event.color} ")
        line = _account_of(event).format(
            Seat="" if event.seat is None else names[event.seat],
            target="" if event.target is None else _mid_sentence(names[event.target]),
            card=card,
            color=event.color,
            naming=f" and named {event.color}" if is_named else "",
            cards=count_cards(event.count or 0),
        )
        lines.append(line)
    return lines[::-1]


def question(table: PublicState) -> str:
    """What the player is asked to do, in a game or view that has a `decision`."""
    top = table._catalog.faces[table._side][table._field("top")]
    if table.decision == "color" and top.card.draw == "roulette":
        return _ROULETTE
    return QUESTIONS[table.decision or ""].format(card=top.name)


def status(table: PublicState, actor: int | None, names: Sequence[str]) -> str:
    """Who is asked for what, or how the game ended."""
    if table.is_truncated and table._field("scoreless_rounds") == MAX_SCORELESS_ROUNDS:
        return f"Nobody scored in {MAX_SCORELESS_ROUNDS} rounds in a row, so nobody won."
    if table.is_truncated:
        return "The game reached its limit of steps, and nobody won."
    if places := table.places:
        first, *others = (name for name, place in zip(names, places, strict=True) if place == 1)
        if len(others) > 1:
            return f"{len(others) + 1} players share first place."
        return f"{' and '.join([first, *map(_mid_sentence, others)])} won."
    if actor is None or table.decision is None:
        return "Another player is to act."
    subject = f"{YOU} are" if names[actor] == YOU else names[actor]
    return f"{subject} to {question(table)}."


def menu(view: SeatState, names: Sequence[str]) -> list[str]:
    """The legal actions, numbered from 1. An unusual card is explained where it first comes."""
    lines, told = [], set()
    for number, action in enumerate(view.legal_actions, 1):
        card = _card_played(action, view)
        effect = "" if card in told else explain(action, view, names)
        if card:
            told.add(card)
        lines.append(f"{number}. {view.rules.actions[action]}" + (f" ({effect})" if effect else ""))
    return lines


def explain(action: int, view: SeatState, names: Sequence[str]) -> str:
    """What a legal action would do, where its name doesn't say; else an empty string."""
    name = view.rules.actions[action]
    if card := _card_played(action, view):
        sentences = card.describe().removesuffix(".").split(". ")
        return "; ".join(map(str.lower, sentences)) if is_unusual(card) else ""
    if view.decision in ("swap", "target"):
        other = (view.seat + int(name.split()[1]) * view.direction) % len(names)
        whom = f"{names[other]}, who holds {count_cards(view.hand_sizes[other])}"
        return f"with {whom}" if view.decision == "swap" else whom
    if name == "draw" and view.decision == "penalty":
        cards = f"of {count_cards(view.penalty)}" if view.penalty else f"until {view.color} comes"
        return f"take the penalty {cards}"
    if name == "draw" and view.rules.reshuffle == "never" and not view.draw_pile_size:
        return "pass, as the pile is used up"
    if name == "pass":
        return _PASSES.get(view.decision or "", "let it go")
    return f"claim that the {view.top_card} is a bluff" if name == "challenge" else ""


def _card_played(action: int, view: SeatState) -> Card | None:
    card = faces_in(view._states)["card_played"][action]
    return None if card == NONE else view._catalog.faces[view._side][card].card


def _mid_sentence(name: str) -> str:
    return name.lower() if name == YOU else name
