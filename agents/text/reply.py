"""Finding the move in a language model's reply. Where it could mean two moves, it means none."""

import re
from contextlib import suppress

from uno_env.cards import ACTION_NAMES, CARD_PLAYED, COLORS, NONE, action_id
from uno_env.errors import UnoError
from uno_env.game.view import View

_LONGEST_READ = 4000  # characters, from the end, where a conclusion stands
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")

_MARKER = re.compile(r"\b(?:move|answer|action|choice)\b[\"'* ]*(?::|=|\bis\b)[\s:*`\"']*")
_LINE_END = re.compile(r'\n|", *"')  # or the end of a JSON value
_LIST_ITEM = re.compile(r"\s*(?:\d+[.)]|[-*]) ")
_LIST = re.compile(rf"{_LIST_ITEM.pattern}.*\n{_LIST_ITEM.pattern}")
_LIST_NUMBER = re.compile(r"\W*(?:(?:option|move|number) )?#?(\d{1,2})[^\w+]*")
# What stands between a wild card and its colour in "a wild card, and I choose blue".
_FILLER = re.compile(
    r"\b(?:a|the|card|and|i|colou?r|choose|choosing|name|naming|pick|change|to|as)\b|[*_`\"(),:-]"
)
_COLOR = f"(?:{'|'.join(COLORS)})"
_SYMBOL = r"(?:skip|reverse|(?:\+ ?|draw |plus )2)"
_WILD = r"(?:(?:wild )?(?:\+ ?|draw |plus )4|wild|blank)"
# A name after a denial, or after "top card", isn't chosen.
_MENTION = re.compile(
    r"(?P<denied>(?:\bnot|n['\u2019]t|cannot|never|\bno|without|than|instead of|\btop) (?:\w+ )?)?"
    rf"(?<![\w+])(?P<name>{_COLOR} ?(?:{_SYMBOL}|{_WILD}|\d)|(?:{_SYMBOL}|{_WILD}) {_COLOR}"
    rf"|[rgby]\d|swap \d|draw(?! pile)|pass|challenge|uno|catch|{_COLOR})\b"
)


def read_reply(reply: str, view: View) -> int:
    """The legal action that the reply chooses. The error says why there is none."""
    text = reply.lower().rpartition("</think>")[2][-_LONGEST_READ:].strip()
    *before, conclusion = _MARKER.split(text)
    # After "Move:" only its line counts, or the whole of a list. Without it, a last line may settle
    # a doubt, unless it merely ends a list of options.
    if before and not _LIST.match(conclusion):
        conclusion = _LINE_END.split(conclusion)[0]
    named = _named_in(conclusion, view)
    last_line = text.rpartition("\n")[2]
    if len(named) != 1 and not before and not _LIST_ITEM.match(last_line):
        named = _named_in(last_line, view) or named
    if len(named) != 1:
        raise UnoError("It named several moves." if named else "It named no move.")
    (action,) = named
    if action not in view.legal_actions:
        raise UnoError(f"{ACTION_NAMES[action]!r} isn't legal now.")
    return action


def _named_in(text: str, view: View) -> set[int]:
    legal = view.legal_actions
    if listed := _LIST_NUMBER.fullmatch(text):
        return {action for number, action in enumerate(legal, 1) if number == int(listed[1])}
    with suppress(UnoError):
        # A bare colour is an action only at an opening wild.
        whole = action_id(text.strip(" .!*`'\""))
        if whole in legal or not ACTION_NAMES[whole].startswith("color"):
            return {whole}
    for digit, word in enumerate(_DIGITS):
        text = re.sub(rf"\b{word}\b", str(digit), text)
    text = re.sub(r"[ \t]+", " ", _FILLER.sub(" ", text))
    named = set()
    for mention in _MENTION.finditer(text):
        with suppress(UnoError):
            if not mention["denied"]:
                named.add(action_id(mention["name"]))
    # Talk of the top card, of a colour or of UNO is no choice, unless it could be one.
    return {
        action
        for action in named
        if action in legal
        or (CARD_PLAYED[action] != NONE and ACTION_NAMES[action] != view.top_card)
    }
