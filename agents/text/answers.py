"""Finding the parts of a reply that are marked as its answer: JSON, a line, a box or a fence."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

_THINKING = r"(?:think|thinking|thought|reasoning|scratchpad)"
_THINKING_ENDS = re.compile(rf"</{_THINKING}>|\[/{_THINKING}\]|<\|channel\|>final")
_THINKING_STARTS = re.compile(rf"<{_THINKING}>|\[{_THINKING}\]|<\|channel\|>analysis")
_CHAT_TOKEN = re.compile(r"<\|[^<>|]{1,40}\|>|</s>|<eos>|<end_of_turn>|<pad>|^assistant:")

_NOUN = r"(?:move|answer|action|choice|play|decision|jugada|jogada|respuesta|resposta|movim\w+)"
_QUALIFIER = r"(?:my|your|the|best|final|chosen|selected|recommended|next|mi|minha|la|a)"
# Any other qualifier, as in "last move" or "another choice", names some other move.
_LABEL = rf"(?:{_QUALIFIER}[ _]?){{0,3}}{_NOUN}(?: final)?"
_CARD_KEYS = re.compile(r"card|card[ _]?name|name|value|rank|carta")
_ARGUMENT_KEYS = re.compile(r"arguments|parameters|args|input")  # of a tool call
_SEAT_KEYS = re.compile(r"seat|player|target(?:[ _]?(?:seat|player))?")
_COLOR_KEYS = re.compile(r"(?:(?:new|chosen|next|wild)[ _]?)?(?:colou?r|cor)")

_LABELLED_LINE = re.compile(
    r"(?:^|(?<=[.!] ))(?:[ >#*_`\"'{$-]|\\text)*+"
    rf"(?P<label>{_LABEL})[*_`\"' ]*[:=][\s*_]*(?P<text>.*)",
    re.MULTILINE,
)
_BOX = re.compile(r"\\boxed\{(?P<text>(?:[^{}]|\{[^{}]*\})*)\}")
_TAG = re.compile(rf"<({_LABEL})>(?P<text>[^<]*)</\1>")
_FENCE = re.compile(r"```(?:[a-z]*\n)?\s*+(?P<text>[^`\n]++)\s*+```")
_OBJECT = re.compile(r"\{(?:[^{}]|\{[^{}]*\})*\}")
_LATEX_COMMAND = re.compile(r"\\[a-z]+|\\.|[{}$]")
_LIST_ITEM = r"[ \t]*(?:\d+[.)]|[-*•]) +\S.*"
_LIST = re.compile(rf"{_LIST_ITEM}(?:\n{_LIST_ITEM})+")


class Answer(NamedTuple):
    """The `text` that a reply marks as an answer, and the span of the whole mark."""

    start: int
    end: int
    text: str
    is_final: bool = False


def without_thinking(reply: str) -> str | None:
    """What follows the model's thinking, without chat tokens. None if the thinking never ends."""
    rest = _THINKING_ENDS.split(reply)[-1]
    return None if _THINKING_STARTS.search(rest) else _CHAT_TOKEN.sub("\n", rest)


def marked_answers(reply: str) -> list[Answer]:
    """The answers in a lower-case reply, in order. Where marks overlap, the stricter counts."""
    found: list[Answer] = []
    for answer in [*_objects(reply), *_enclosed(reply), *_lines(reply)]:
        if all(answer.end <= other.start or other.end <= answer.start for other in found):
            found.append(answer)
    return sorted(found)


def _objects(reply: str) -> Iterator[Answer]:
    for match in _OBJECT.finditer(reply):
        # Models write Python's quotes too. Python would warn of a backslash that it can't read.
        for parse in (json.loads, lambda text: ast.literal_eval(text.replace("\\", " "))):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if text := _move_in(parse(match[0])):
                    yield Answer(*match.span(), text)
                break


def _move_in(value: object) -> str:
    """The words of a JSON value that name its move, with a card and a colour given apart."""
    if isinstance(value, list):
        return " or ".join(map(_move_in, value))
    if not isinstance(value, dict):
        return "" if value is None or value is True else str(value)

    def under(keys: str | re.Pattern[str]) -> str:
        values = (_move_in(each) for key, each in value.items() if re.fullmatch(keys, str(key)))
        return " or ".join(dict.fromkeys(filter(None, values)))

    if arguments := under(_ARGUMENT_KEYS):
        return arguments
    move = " ".join(filter(None, [under(_LABEL), under(_CARD_KEYS)]))
    if move == "swap" and (seat := under(_SEAT_KEYS)):
        return f"swap with seat {seat}"
    color = under(_COLOR_KEYS)
    return f"{move} {color}" if move and color not in move else move


def _enclosed(reply: str) -> Iterator[Answer]:
    for match in _BOX.finditer(reply):
        yield Answer(*match.span(), _LATEX_COMMAND.sub(" ", match["text"]), is_final=True)
    for pattern in (_TAG, _FENCE):
        for match in pattern.finditer(reply):
            yield Answer(*match.span(), re.sub(rf"^\s*{_LABEL}:", "", match["text"]))


def _lines(reply: str) -> Iterator[Answer]:
    for match in _LABELLED_LINE.finditer(reply):
        # A label may be followed by a whole list, of which the first item is no answer.
        start = match.start("text")
        end = (_LIST.match(reply, start) or match).end()
        text = re.sub(rf"^(?:{_LABEL}:\s*)+", "", reply[start:end])
        yield Answer(match.start(), end, text, "final" in match["label"])
