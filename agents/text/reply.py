"""Finding the move in a language model's reply. Where it could mean two moves, it means none."""

import re

from uno_env._support.checks import without_accents
from uno_env.agents.base import choices_in
from uno_env.agents.text.answers import marked_answers, without_thinking
from uno_env.agents.text.choices import read_choices, with_color
from uno_env.cards import ACTION_NAMES, RANKS, UNO, WILD_NAMES
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import View

_LONGEST_READ = 20_000  # characters, from the end, where a conclusion stands


def read_move(reply: str, view: View) -> int:
    """The id of the legal action that a reply chooses, or `UnoError` with the reason for none.

    What the reply marks as its answer counts first: JSON, a `Move:` line, a box, a tag or a fence.
    """
    legal = choices_in(view)
    if not isinstance(reply, str):
        raise UnoError(f"A reply is text, not {short_repr(reply)}.")
    text = without_thinking(reply.lower())
    if text is None:
        raise UnoError("It ended before its thinking did.")
    if len(text) > _LONGEST_READ:
        text = text[-_LONGEST_READ:].partition("\n")[2]  # half a line can say the opposite
    text = without_accents(text).replace("\u2019", "'")
    # A run of white space becomes one space, one line break or one empty line.
    text = re.sub(r"\s+", lambda run: "\n" * min(run[0].count("\n"), 2) or " ", text)
    names = with_color(_chosen(text, view))
    if len(names) > 1 and UNO not in legal:
        names = [name for name in names if name != "uno"]  # a shout beside the move
    if len(names) > 1:
        raise UnoError("It named several moves.")
    name = names[0] if names else ""
    if name in WILD_NAMES or name in RANKS:
        raise UnoError(f"It named no colour for its {name!r}.")
    action = ACTION_NAMES.index(name) if name in ACTION_NAMES else None
    # A bare colour is a move only at an opening wild.
    if action is None or (name.startswith("color ") and action not in legal):
        raise UnoError("It named no move.")
    if action not in legal:
        raise UnoError(f"{name!r} isn't legal now.")
    return action


def _chosen(text: str, view: View) -> list[str]:
    """The names in the marked answers and in what follows the last of them; else in the prose."""
    names: list[str] = []
    end = 0
    for answer in marked_answers(text):
        if answer.is_final or read_choices(text[end : answer.start], view).retracts:
            names = []
        # An answer that can't be read is no reason to play an earlier one.
        chosen = read_choices(answer.text, view, is_answer=True).names
        names, end = [*names, *chosen] if chosen else [], answer.end
    after = read_choices(text[end:], view)
    if end and not names and not after.retracts:
        return []
    return after.names if after.retracts else list(dict.fromkeys(names + after.names))
