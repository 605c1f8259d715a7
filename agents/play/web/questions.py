"""A person's decision as the page offers it: what is at stake, and where to press for each move."""

from collections.abc import Sequence

from uno_env.agents.play.move_words import move_words, seat_chosen
from uno_env.agents.play.table.frames import Json
from uno_env.cards import Card
from uno_env.engine.compiler.wide_bits import read_bits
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
    "target": "Choose a player to draw {draw}.",
}


def question_of(view: View, names: Sequence[str]) -> Json:
    plays = _plays(view)
    choices = [
        {"action": name, **(plays.get(name) or _option(name, label, view))}
        for name, label in move_words(view, names).items()
    ]
    # The keyboard starts on the first choice, which shouldn't be to stay silent.
    choices.sort(key=lambda choice: choice["action"] == "pass")
    draw, to_color = _top(view).draw, f"until {view.color} comes"
    prompt = _PROMPTS[view.decision or ""].format(
        top=view.top_card,
        penalty=count_cards(view.penalty) if view.penalty else f"drawing {to_color}",
        draw=count_cards(draw) if isinstance(draw, int) else to_color,
    )
    return {
        "prompt": prompt,
        "reason": " ".join(_reasons(view, names, choices)),
        "choices": choices,
    }


def _top(view: View) -> Card:
    return view._catalog.faces[view._side][view._field("top")].card


def _reasons(view: View, names: Sequence[str], choices: list[Json]) -> list[str]:
    """What the prompt and the buttons leave unsaid."""
    reasons, may_play = [], ["card" in choice for choice in choices]
    if view.decision == "penalty" and any(may_play):
        reasons.append("A lit card passes it on.")
    elif view.decision == "drawn" and all(may_play):
        reasons.append("Under these rules you must play it.")
    elif view.decision == "turn" and all(may_play):
        reasons.append("You can play, so under these rules you must.")
    elif view.decision == "color" and _top(view).draw == "roulette":
        reasons.append("Roulette: you draw face up until that colour comes, and lose the turn.")
    elif view.decision == "color" and view.events[-1].kind == "flip":
        reasons.append("Your flip turned up a wild card. The next player goes on in that colour.")
    if (limit := view.rules.mercy) and view.decision == "penalty":
        size = view.hand_sizes[view.seat] + view.penalty
        reasons += [f"Taking it knocks you out, at {limit} cards."] * (size >= limit)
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
    right, wrong = f"{if_right}", f"{if_wrong}"
    if _top(view).draw == "to_color":
        right = _to_color_and(view, if_right)
        wrong = _to_color_and(view, if_wrong) if view.decision == "penalty" else wrong
    return (
        f"{names[accused]} played the {view.top_card} on {covered}: a bluff, if they held {held}. "
        f"Challenge rightly and they draw {right}; wrongly, and you draw {wrong}."
    )


def _to_color_and(view: View, more: int) -> str:
    return f"until {view.color} comes" + (f", and {more} more" if more > 0 else "")


def _plays(view: View) -> dict[str, Json]:
    """How each play is made: by a `card`, perhaps with a `color`.

    In Flip the rules say which of two cards with one face is played, so it has its `back` too.
    """
    catalog, side, playable = view._catalog, view._side, read_bits(view._states["playable"][0])
    return {
        name: {"card": face.name}
        | ({"color": name.split()[-1]} if name != face.name else {})
        | ({"back": catalog.face_names[1 - side][card]} if catalog.is_two_sided else {})
        for card, face in enumerate(catalog.faces[side])
        if playable >> card & 1
        for name in catalog.plays(face, side)
    }


def _option(name: str, label: str, view: View) -> Json:
    """Any other choice is made by a `color`, another `seat` or a button with a `label`."""
    if view.decision == "color":
        return {"color": name.split()[-1]}
    seat = seat_chosen(name, view)
    return {"label": label} if seat is None else {"seat": seat}
