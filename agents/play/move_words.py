"""What the pages call each move: on a button, in a hint and in a review."""

from collections.abc import Sequence

from uno_env.cards import ACTION_NAMES, FIRST_SWAP
from uno_env.game.game import View
from uno_env.game.words import count_cards

_PASSES = {"drawn": "Keep it", "run": "End the turn", "uno": "Stay silent"}
_BUTTONS = {"draw": "Draw a card", "challenge": "Challenge", "uno": "UNO!", "catch": "Catch"}


def move_words(view: View, names: Sequence[str]) -> dict[str, str]:
    """The words for each legal action, by its name. A card is called by its name."""
    return {ACTION_NAMES[action]: _words(action, view, names) for action in view.legal_actions}


def _words(action: int, view: View, names: Sequence[str]) -> str:
    name = ACTION_NAMES[action]
    if view.decision == "swap":
        other = (view.seat + (action - FIRST_SWAP + 1) * view.direction) % view.rules.players
        return f"Swap with {names[other]}"
    if view.decision == "color":
        return f"Name {name.split()[-1]}"
    if name == "pass":
        return _PASSES.get(view.decision or "", "Let it go")
    if name == "draw" and view.decision == "penalty":
        return f"Take {count_cards(view.penalty)}"
    if name == "draw" and not view.draw_pile_size and view.rules.reshuffle == "never":
        return "Pass: the pile is empty"
    return _BUTTONS.get(name, name)
