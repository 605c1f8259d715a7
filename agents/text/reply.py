"""Reading the move in a language model's reply, without guessing.

Only an answer that ends the reply is read, since a later sentence could take back an earlier one.
"""

import re
from collections.abc import Sequence

from uno_env._support.files import parse_json
from uno_env.agents.base import choices_in
from uno_env.agents.text.prompt import listed_moves
from uno_env.cards import canonical_name
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import View

CUT_OFF = "It was cut off before its answer."
_NO_ANSWER = "It didn't end with an answer."
_LONGEST_ANSWER = 20_000  # characters, with the reasons in a JSON object

# Models name their thinking in a tag, or give it a channel, whose marks a tokenizer may strip.
_TAG = r"[<\[◁][\w/|:]{0,16}(?:think|thought|reasoning|scratchpad)[\w|]{0,8}[>\]▷]"
_THINKING_STARTS = re.compile(
    rf"(?i:{_TAG})|<\|channel\|?>|\Aanalysis(?![\s:])|\A\s*<(\w{{5,}})>(?!(?s:.*)</\1>)"
)
_THINKING_ENDS = re.compile(
    rf"(?i:(?=.\|?(?:/|end_)){_TAG})|<channel\|>|<\|channel\|>final|assistantfinal"
)
# A model that isn't stopped at the end of its turn goes on to make up the next ones.
_TURN_ENDS = re.compile(r"<\W(?:im_end|eot_id|end|end.?of.?(?:text|sentence))\W>|</s>|<eos>")
_CHAT_TOKEN = re.compile(r"<\|[^<>]{1,40}>|<[^<>]{1,40}\|>|<end_of_turn>|<pad>")

_DECORATION = " \t\r\n*_`\"'$.!"
_LABEL = r"(?:(?:my|final)[ _])*(?:move|answer|action)"
# A mark starts a line or a sentence, or it might be "last move:" or "red \boxed{2}".
_START = r"(?m)(?:^|(?<=[.!] )(?<!\.\w\. ))[ >#*_`\"-]*+"
_LEAD = rf"{_START}(?:.{{0,40}}(?::|\bis|\bso))?[ *$\\(\[]*"
_MARKS = [
    re.compile(rf"{_LEAD}<(answer|move)>(?P<answer>[^<]*)</\1>\Z"),
    re.compile(_LEAD + r"\\boxed\{(\\text\{)?(?P<answer>[^{}]*)(?(1)\})\}[\s\\)\]]*\Z"),
    re.compile(rf"{_START}{_LABEL}[*_`\" ]*+:[\s*_]*+(?P<answer>.*)\Z"),
]
_ITEM = re.compile(rf"\s*(?:[-*]|\d+[.)]) +[*_`]*{_LABEL}")
_OBJECT = re.compile(r'^[ `]*+(?:json)?\s*+(\{(?:"(?:[^"\\]|\\.)*+"|[^{}"])*+\})\Z', re.MULTILINE)
_COMMENTS = ("reason", "reasoning", "explanation", "thought")
_NUMBERED = re.compile(r"(?P<number>[0-9]{1,3})(?:[.)] +(?P<name>.+))?")


def read_move(reply: str | None, view: View) -> int:
    """The id of the legal action that a reply chooses, or `UnoError` with the reason for none.

    The answer is the whole reply, or ends it as a `Move:` line, JSON, a box or a tag. It is a
    move's name, its number in the prompt's list, or its line there, and nothing besides.
    """
    legal = choices_in(view)
    if not isinstance(reply, str | None):
        raise UnoError(f"A reply is text, not {short_repr(reply)}.")
    # Services give None for a refusal.
    text = _THINKING_ENDS.split(reply or "")[-1]
    if _THINKING_STARTS.search(text):
        raise UnoError(CUT_OFF)
    answer = _last_answer(_CHAT_TOKEN.sub("\n", _TURN_ENDS.split(text)[0]).lower())
    moves = listed_moves(view)
    if numbered := _NUMBERED.fullmatch(answer):
        index = int(numbered["number"]) - 1
        if not 0 <= index < len(legal):
            raise UnoError(f"The list has no move {index + 1}.")
        if numbered["name"] and _index_of(numbered["name"], moves, view) != index:
            raise UnoError("Its number and its name are two different moves.")
        return legal[index]
    return legal[_index_of(answer, moves, view)]


def _last_answer(text: str) -> str:
    """What is marked as an answer at the end of the text, or else the text, if it is one line."""
    text = text.rstrip(_DECORATION)
    if len(text) > _LONGEST_ANSWER:
        text = text[-_LONGEST_ANSWER:].partition("\n")[2]  # Half a line can say the opposite.
    lines = list(filter(str.strip, text.splitlines()))
    in_a_row = {line for line in lines[-3:] if _MARKS[-1].match(line) or _OBJECT.match(line)}
    items = set(filter(_ITEM.match, lines))
    if len(in_a_row) == 3 or (len(items) > 1 and lines[-1] in items):
        raise UnoError("It ended with a list of moves.")
    if found := _OBJECT.search(text):
        return _move_in(found[1])
    for mark in _MARKS:
        if found := mark.search(text):
            text = found["answer"]
            break
    if not (text := text.strip(_DECORATION + "[]")) or "\n" in text:
        raise UnoError(_NO_ANSWER)
    return text


def _move_in(json_object: str) -> str:
    try:
        fields = {k: v for k, v in parse_json(json_object).items() if k not in _COMMENTS}
    except UnoError:
        raise UnoError("Its JSON isn't valid.") from None
    match list(fields.items()):
        case [(key, str(move) | int(move))] if re.fullmatch(_LABEL, key):
            return str(move).strip(_DECORATION)
    raise UnoError('Its JSON must have one key, "move", with the whole name of the move.')


def _index_of(text: str, moves: dict[str, str], view: View) -> int:
    """The place in the list of the move that the text names. `moves` has each one's words there."""
    for index, (name, words) in enumerate(moves.items()):
        if text in (name.lower(), words.lower()):
            return index
    name = _name_meant(text, view.rules.actions)
    if name not in moves:
        raise UnoError(f"{name!r} isn't legal now.")
    return list(moves).index(name)


def _name_meant(text: str, names: Sequence[str]) -> str:
    """The one of the game's actions that the text spells."""
    spelling = canonical_name(re.sub(r"\(([a-z]+)\)", r"\1", text))  # as in "wild (blue)"
    meant = (
        [text] if text in names else [each for each in names if canonical_name(each) == spelling]
    )
    if len(meant) != 1 or not spelling or len(text) == 1:  # "D" may be the fourth move.
        raise UnoError(f"{short_repr(text)} isn't the name of a move.")
    # "+4 red" spells `red +4`, but may be short for `wild reverse +4 red`.
    color, _, symbol = meant[0].partition(" ")
    if not text.startswith(color) and any(each.endswith(f" {symbol} {color}") for each in names):
        raise UnoError(f"{short_repr(text)} could be either of two moves. Give the whole name.")
    return meant[0]
