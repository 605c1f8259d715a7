"""The game in plain words: what happened, what is asked, and what an action would do."""

from collections.abc import Iterable, Sequence

from uno_env.cards import ACTION_NAMES, FIRST_SWAP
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
    "bluff_caught": "{Seat} challenged {target}: the +4 was a bluff.",
    "challenge_failed": "{Seat} challenged {target}: the +4 was honest.",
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
    "discard": "{Seat} put {cards} of that colour under it.",
    "flip": "All cards were turned over, and {card} came on top.",
    "reveal": "{Seat} drew {cards} face up.",
    "blocked": "Nobody could play or draw, so the round ended.",
}

QUESTIONS = {
    "turn": "play or draw",
    "drawn": "decide on the card just drawn",
    "penalty": "answer the penalty",
    "challenge": "say whether to challenge the +4",
    "run": "add a card of the same number, or stop",
    "swap": "choose whose hand to take",
    "uno": "call UNO, or stay silent",
    "catch": "catch a missing UNO call, or let it go",
    "jump_in": "jump in with the same card, or let it go",
    "color": "name the colour",
    "target": "choose who draws",
}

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
    return list(names)


def count_cards(count: int) -> str:
    return "1 card" if count == 1 else f"{count} cards"


def _account_of(event: Event) -> str:
    if event.kind == "draw" and not event.count:
        return "{Seat} had nothing to draw."
    return _ACCOUNTS[event.kind]


def account(events: Iterable[Event], names: Sequence[str]) -> list[str]:
    """One sentence for each event."""
    return [
        _account_of(event).format(
            Seat="" if event.seat is None else names[event.seat],
            target="" if event.target is None else _mid_sentence(names[event.target]),
            card=event.card,
            color=event.color,
            naming="" if " " in (event.card or "") else f" and named {event.color}",
            cards=count_cards(event.count or 0),
        )
        for event in events
    ]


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
    return f"{subject} to {QUESTIONS[table.decision]}."


def menu(view: SeatState, names: Sequence[str]) -> list[str]:
    """The legal actions, numbered from 1."""
    lines = []
    for number, action in enumerate(view.legal_actions, 1):
        effect = _explain(action, view, names)
        lines.append(f"{number}. {ACTION_NAMES[action]}" + (f" ({effect})" if effect else ""))
    return lines


def _explain(action: int, view: SeatState, names: Sequence[str]) -> str:
    """What a legal action would do, where its name doesn't say; else an empty string."""
    name = ACTION_NAMES[action]
    if view.decision == "swap":
        other = (view.seat + (action - FIRST_SWAP + 1) * view.direction) % len(names)
        return f"with {names[other]}, who holds {count_cards(view.hand_sizes[other])}"
    if name == "draw" and view.decision == "penalty":
        return f"take the penalty of {count_cards(view.penalty)}"
    if name == "draw" and view.rules.reshuffle == "never" and not view.draw_pile_size:
        return "pass, as the pile is used up"
    if name == "pass":
        return _PASSES.get(view.decision or "", "let it go")
    return "claim that the +4 is a bluff" if name == "challenge" else ""


def _mid_sentence(name: str) -> str:
    return name.lower() if name == YOU else name
