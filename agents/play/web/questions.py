"""A person's decision as the page offers it: a prompt, and where to press for each action."""

from uno_env.agents.play.table.frames import Json
from uno_env.cards import ACTION_NAMES, CARD_NAMES, CARD_PLAYED, FIRST_SWAP, NONE
from uno_env.game.game import View
from uno_env.game.words import count_cards

_PROMPTS = {
    "turn": "Your turn.",
    "drawn": "The card that you drew fits.",
    "penalty": "You face a penalty.",
    "challenge": "Is that +4 a bluff?",
    "run": "Add another card of that number?",
    "swap": "Choose a player to swap hands with.",
    "uno": "You have one card left.",
    "catch": "Catch the missing UNO call?",
    "jump_in": "You hold the same card. Jump in?",
    "color": "Name the colour.",
}
_PASSES = {"drawn": "Keep it", "run": "End the turn", "uno": "Stay silent"}
_BUTTONS = {"draw": "Draw a card", "challenge": "Challenge", "uno": "UNO!", "catch": "Catch"}


def question_of(view: View) -> Json:
    choices = [_choice(action, view) for action in view.legal_actions]
    # The keyboard starts on the first choice, which shouldn't be to stay silent.
    choices.sort(key=lambda choice: choice["action"] == "pass")
    return {"prompt": _PROMPTS.get(view.decision or "", "Your move."), "choices": choices}


def _choice(action: int, view: View) -> Json:
    """A choice is made by a `card`, a `color`, both, another `seat` or a button with a `label`."""
    name = ACTION_NAMES[action]
    choice: Json = {"action": name}
    if (card := CARD_PLAYED[action]) != NONE:
        choice["card"] = CARD_NAMES[card]
        if name != CARD_NAMES[card]:
            choice["color"] = name.split()[-1]
    elif name.startswith("color"):
        choice["color"] = name.split()[-1]
    elif view.decision == "swap":
        distance = action - FIRST_SWAP + 1
        choice["seat"] = (view.seat + distance * view.direction) % view.rules.players
    elif name == "pass":
        choice["label"] = _PASSES.get(view.decision or "", "Let it go")
    elif name == "draw" and view.decision == "penalty":
        choice["label"] = f"Take {count_cards(view.penalty)}"
    elif name == "draw" and not view.draw_pile_size and view.rules.reshuffle == "never":
        choice["label"] = "Pass: the pile is empty"
    else:
        choice["label"] = _BUTTONS.get(name, name)
    return choice
