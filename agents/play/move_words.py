"""What the pages call each move: on a button, in a hint and in a review."""

from collections.abc import Sequence

from uno_env.game.game import View
from uno_env.game.words import count_cards

_PASSES = {"drawn": "Keep it", "run": "End the turn", "uno": "Stay silent"}
_BUTTONS = {"draw": "Draw a card", "challenge": "Challenge", "uno": "UNO!", "catch": "Catch"}
_CHOOSING = {"swap": "Swap with {}", "target": "Make {} draw"}


def move_words(view: View, names: Sequence[str]) -> dict[str, str]:
    """The words for each legal action, by its name. A card is called by its name."""
    legal = (view.rules.actions[action] for action in view.legal_actions)
    return {name: _words(name, view, names) for name in legal}


def seat_chosen(name: str, view: View) -> int | None:
    """The player whom a legal action points at, if it does."""
    if view.decision not in _CHOOSING:
        return None
    return (view.seat + int(name.split()[-1]) * view.direction) % view.rules.players


def _words(name: str, view: View, names: Sequence[str]) -> str:
    if (other := seat_chosen(name, view)) is not None:
        return _CHOOSING[view.decision or ""].format(names[other])
    if view.decision == "color":
        return f"Name {name.split()[-1]}"
    if name == "pass":
        return _PASSES.get(view.decision or "", "Let it go")
    if name == "draw" and view.decision == "penalty":
        return f"Take {count_cards(view.penalty)}" if view.penalty else f"Draw until {view.color}"
    if name == "draw" and not view.draw_pile_size and view.rules.reshuffle == "never":
        return "Pass: the pile is empty"
    if name == "draw" and view.rules.draw_until_playable:
        return "Draw until a card fits"
    return _BUTTONS.get(name, name)
