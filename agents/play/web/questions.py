"""A person's decision as the page offers it: what is at stake, and where to press for each move."""

from collections.abc import Sequence

from uno_env.agents.play.move_words import move_words
from uno_env.agents.play.table.frames import Json
from uno_env.cards import ACTION_NAMES, CARD_NAMES, CARD_PLAYED, FIRST_SWAP, NONE
from uno_env.game.game import View
from uno_env.game.words import count_cards
from uno_env.rules import Rules

_PROMPTS = {
    "turn": "Your turn.",
    "drawn": "The card that you drew fits.",
    "penalty": "You face a penalty of {penalty}.",
    "challenge": "Is that {top} a bluff?",
    "run": "Add another card of that number?",
    "swap": "Choose a player to swap hands with.",
    "uno": "You have one card left.",
    "catch": "Catch the missing UNO call?",
    "jump_in": "You hold the same card. Jump in?",
    "color": "Name the colour.",
}


def question_of(view: View, names: Sequence[str]) -> Json:
    words = move_words(view, names)
    choices = [_choice(action, view, words) for action in view.legal_actions]
    # The keyboard starts on the first choice, which shouldn't be to stay silent.
    choices.sort(key=lambda choice: choice["action"] == "pass")
    prompt = _PROMPTS.get(view.decision or "", "Your move.")
    return {
        "prompt": prompt.format(top=view.top_card, penalty=count_cards(view.penalty)),
        "reason": " ".join(_reasons(view, names, choices)),
        "choices": choices,
    }


def _reasons(view: View, names: Sequence[str], choices: list[Json]) -> list[str]:
    """What the prompt and the buttons leave unsaid."""
    reasons, may_play = [], ["card" in choice for choice in choices]
    if view.decision == "penalty" and any(may_play):
        reasons.append("A lit card passes it on.")
    elif view.decision == "drawn" and all(may_play):
        reasons.append("Under these rules you must play it.")
    elif view.decision == "turn" and all(may_play):
        reasons.append("You can play, so under these rules you must.")
    if any(choice["action"] == "challenge" for choice in choices):
        reasons.append(_stakes_of_a_challenge(view, names))
    return reasons


def _stakes_of_a_challenge(view: View, names: Sequence[str]) -> str:
    rules, latest_first = view.rules, reversed(view.events)
    accused = next(event.seat for event in latest_first if event.kind == "play")
    covered = next((event.color for event in latest_first if event.color), "the colour before")
    assert accused is not None
    is_by_color = rules.draw_four_test == "no_color"
    held = f"a card in {covered}" if is_by_color else "another kind of card to play"
    # At the option's default, a caught bluffer draws just what the victim would have.
    if_right = view.penalty + rules.bluff_penalty - Rules.bluff_penalty
    if_wrong = rules.challenge_penalty + (view.penalty if view.decision == "penalty" else 0)
    return (
        f"{names[accused]} played the {view.top_card} on {covered}: a bluff, if they held {held}. "
        f"Challenge rightly and they draw {if_right}; wrongly, and you draw {if_wrong}."
    )


def _choice(action: int, view: View, words: dict[str, str]) -> Json:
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
    else:
        choice["label"] = words[name]
    return choice
