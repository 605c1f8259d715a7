"""Finding the moves that a piece of prose chooses, as against those that it only talks about.

A clause chooses a move only if every word around the move's name is known to leave it a choice.
So a denial, a condition or a turn of phrase that isn't listed here is never taken for one.
"""

import re
from typing import NamedTuple

from uno_env.cards import (
    ACTION_NAMES,
    CARD_NAMES,
    CARD_PLAYED,
    NONE,
    RANKS,
    WILD_NAMES,
    canonical_name,
)
from uno_env.game.game import View


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Each list has English, then Spanish and Portuguese, without accents.
_VERBS = _words(
    """
    play choose chose pick select go use put lay drop discard throw take accept call say declare
    name change switch set make i i'll i'd i'm let's move answer choice action decision option color
    colour recommend suggest juego jugar jugare tiro elijo escojo cambio voy jugada jogo jogar
    jogarei jogada escolho mudo vou eu yo cor
    """
)
# A word in -ing chooses nothing by itself: "playing red 2" may be about to be called a mistake.
_BEFORE_A_MOVE = _VERBS | _words(
    """
    playing choosing picking selecting going using putting laying taking calling declaring naming
    changing switching setting making
    will would shall should must am is be decide decided think believe to with for down a an the my
    your that it card number best better strongest safest right correct optimal legal final only
    just simply now then so therefore thus hence and well ok okay sure alright yes here we me let
    ahead new as es el la un una mi al carta mejor entonces asi que y o um uma meu minha melhor
    entao e para
    """
)
_AFTER_A_MOVE = _words(
    """
    because since as to on onto over against rather instead which while so and for from with now
    this that first here again please card a the one my in keeping leaving saving forcing making
    matching changing i seat player porque para sobre y e pois una uma carta ahora agora
    """
)
_PRAISE = re.compile(
    r"(?:card )?(?:it is|(?:is|seems|looks like|would be) (?:(?:the|my|your) )?(?:best|strongest|"
    r"better|stronger|safer|what i want|safest|right|correct|optimal|final|choice|move|pick|answer)"
    r"(?: (?:move|choice|play|option|card|answer|here|now))*(?: (?:because|since|as) .*)?)"
)
_FILLER = re.compile(r"(?:(?:a|one|una|uma) )?(?:card|carta)|please|por favor")
_REASONS = _words("because since as to porque para pois")
_CONDITIONS = _words("if unless when once whether either maybe perhaps si se quizas talvez")
_ALTERNATIVES = _words("or ou o")
_OBJECTIONS = _words("but although though however yet except otherwise pero mas porem")
_RETRACTION = re.compile(
    r"\b(?:actually|oops|sorry|correction|scratch that|second thoughts?|my mind|my mistake"
    r"|never ?mind|just kidding|espera|mejor no|on reflection|take (?:that|it) back"
    r"|(?:that|this|it)(?:'s| is) (?:illegal|not legal|not allowed|wrong))\b"
    r"|(?:^|,)\W*+(?:(?:but|oh|ah) )?wait\b"
    r"|^\W*+(?:nope|but|however|or|hmm+|no(?=[,.!]|$))(?!\w)"
)
# "I have to draw" chooses, and "I have red 5" doesn't.
_AUXILIARY = re.compile(r"\b(?:(?:have|need|want|like) to|you should|you must)\b")
_SYNONYMS = {
    **dict.fromkeys(_words("drawing robo robar compro comprar"), "draw"),
    **dict.fromkeys(_words("passing paso pasar passo passar"), "pass"),
    **dict.fromkeys(_words("challenging desafio desafiar"), "challenge"),
}

_SENTENCE_END = re.compile(r"(?<=[.!?])[*_`]*\s+|\s*\n\s*")
_CLAUSE_END = re.compile(r"[,;()\[\]—–]| - |->|(?= (?:and|so|but|y|e) )")
_WORD = re.compile(r"\+ ?\d+|[^\W_]+(?:'[a-z]+)?")
_LIST_ITEM = re.compile(r"^[ \t]*(?:(\d{1,2})[.):]|[-*•]) +(?=\S)", re.MULTILINE)
_HEADING = re.compile(r"^#+ .*\n", re.MULTILINE)
_LIST_NUMBER = re.compile(r"(?:(?:option|move|number|choice|action) )+(\d{1,2})")
_SWAP_WITH = re.compile(r"swap (?:hands |my hand )?with (?:seat|player) (\d)\b")
_TAKING_A_PENALTY = re.compile(
    r"draw (?:the )?\w+ cards|robo las \w+ cartas|(?:the )?penalty|accept$"
    r"|draw (?:the )?(?P<count>\d+|two|four)$"
)
_LONGEST_NAME = 6  # words, as in "wild draw four card to blue"
_INSIDE_A_NAME = _words("card color colour as to with choosing de")
_NAMES = frozenset([*ACTION_NAMES, *WILD_NAMES, *RANKS])
_SOMETHING_ELSE = "something else"  # stands for a choice that has no name


class Reading(NamedTuple):
    """The names that a text chooses, and whether it takes back what came before it."""

    names: list[str]
    retracts: bool


def read_choices(text: str, view: View, *, is_answer: bool = False) -> Reading:
    """The moves that lower-case text chooses. A card without its colour is among them as it is.

    In what `is_answer`, a number alone is one from the list of legal moves.
    """
    names: list[str] = []
    retracts = False
    # "Top card:" or "Options:" governs the line after it.
    text = re.sub(r":\s*\n\s*(?=[^-*•\d])", ": ", text.strip())
    text = re.sub(r"^(?:#|option )(\d+):? ", r"\1. ", _HEADING.sub("", text))
    if _LIST_ITEM.search(text):
        text = _without_list_marks(text, view)
    is_answer |= text.strip(" .*`#").isdecimal()
    for sentence in _SENTENCE_END.split(text):
        if _RETRACTION.search(sentence):
            names, retracts = [], True
            sentence = _RETRACTION.sub("", sentence)
        names += _chosen_in(sentence, view, is_answer)
        is_answer = False
    return Reading(list(dict.fromkeys(names)), retracts)


def with_color(names: list[str]) -> list[str]:
    """The names, where a card and a colour that were chosen apart become one move."""
    faces = [name for name in names if name in WILD_NAMES or name in RANKS]
    colors = [name for name in names if name.startswith("color ")]
    if len(faces) == len(colors) == 1:
        card = canonical_name(f"{faces[0]} {colors[0].removeprefix('color ')}")
        names = [card, *set(names) - {*faces, *colors}]
    # "Red 5, so the colour is red" and "a wild: wild blue" each say one thing twice.
    whole = [set(name.split()) for name in names if name not in faces + colors]
    return [
        name
        for name in dict.fromkeys(names)
        if name not in faces + colors or not any(name.split()[-1] in each for each in whole)
    ]


def _without_list_marks(text: str, view: View) -> str:
    """A lone item is a choice, whose number must fit its name. A list only offers choices."""
    items = list(_LIST_ITEM.finditer(text))
    if len(items) > 1:
        return "\n".join(line for line in text.splitlines() if not _LIST_ITEM.match(line))
    [item] = items
    before, after = text[: item.start()].rstrip(), text[item.end() :]
    if before.endswith(":"):
        return f"{before} {after}"
    return f"{before}\n{after}" + (f"\noption {item[1]}" if item[1] and not before else "")


def _chosen_in(sentence: str, view: View, is_answer: bool) -> list[str]:
    parts = _CLAUSE_END.split(_AUXILIARY.sub("will", sentence))
    clauses = [words for part in parts if (words := _WORD.findall(part))]
    if sentence.rstrip("*`\"' ").endswith("?"):
        return []
    names: list[str] = []
    may_be_bare = True
    for index, words in enumerate(clauses):
        if _CONDITIONS.intersection(words) and not _REASONS.intersection(words):
            return []
        rest = [word for later in clauses[index + 1 : index + 4] for word in later]
        lacks_color = bool(names) and names[-1] in (*WILD_NAMES, *RANKS)
        found = _chosen_by(words, rest, view, may_be_bare or lacks_color, is_answer)
        names += found or (_doubts_in(words, view) if names else [])
        may_be_bare &= _BEFORE_A_MOVE.issuperset(words)
    return names


def _doubts_in(words: list[str], view: View) -> list[str]:
    """What a clause that follows a choice sets against it: an objection, or one more move."""
    if words[0] in _OBJECTIONS | _ALTERNATIVES:
        return [_SOMETHING_ELSE]
    if words[0] == "with" and _SWAP_WITH.match(text := " ".join(["swap", *words])):
        return [_name_at(text.split(), 0, view, False)[0]]
    start = 0
    while start < len(words) - 1 and words[start] in _BEFORE_A_MOVE:
        start += 1
    name = _name_of(words[start:])
    return [name] if name and not name.isdecimal() else []


def _chosen_by(
    words: list[str], rest: list[str], view: View, may_be_bare: bool, is_answer: bool
) -> list[str]:
    """What one clause chooses. `rest` is the words of the sentence after it."""
    words = words[words[0] in _OBJECTIONS :]
    for start in range(len(words)):
        name, end = _name_at(words, start, view, is_answer)
        if name:
            break
        if words[start] not in _BEFORE_A_MOVE:
            return []
    else:
        return []
    has_verb, after = not _VERBS.isdisjoint(words[:start]), words[end:]
    if _ALTERNATIVES.intersection(after[:1]) or (has_verb and "or" in after[:4]):
        return [name, _SOMETHING_ELSE]
    if _PRAISE.fullmatch(" ".join(after)):
        return [name]
    if after and after[0] not in _AFTER_A_MOVE:
        return []
    if name.startswith("color ") and "is" in words[:start] and after + rest:
        return []  # "The colour is red, so..." describes the table.
    if has_verb:
        return [name] if not {"later", "next", "after", "eventually"} & set(after[:3]) else []
    # With no verb of choosing, the name may be the subject of anything, so it must stand alone.
    following = after + rest
    stands_alone = (
        is_answer
        or not following
        or following[0] in _REASONS | _ALTERNATIVES
        or _FILLER.fullmatch(" ".join(following)) is not None
        or (not after and following[0] not in ("which", "however", "though", "is"))
    )
    return [name] if may_be_bare and stands_alone else []


def _name_at(words: list[str], start: int, view: View, is_answer: bool) -> tuple[str, int]:
    """The longest name that starts at a word, and where it ends."""
    text, legal = " ".join(words[start : start + _LONGEST_NAME]), view.legal_actions
    listed = _LIST_NUMBER.match(text)
    if not listed and is_answer and len(words) == 1:
        listed = re.fullmatch(r"(\d{1,2})", text)
    if listed:
        number = int(listed[1])
        name = ACTION_NAMES[legal[number - 1]] if 0 < number <= len(legal) else _SOMETHING_ELSE
        return name, start + len(listed[0].split())
    if swap := _SWAP_WITH.match(text):
        distance = (int(swap[1]) - view.seat) * view.direction % view.rules.players
        return f"swap {distance}", start + len(swap[0].split())
    if view.penalty and (penalty := _TAKING_A_PENALTY.match(text)):
        # "Draw four" may also be a card to stack.
        can_stack = any(CARD_PLAYED[action] != NONE for action in legal)
        if not (can_stack and penalty["count"]):
            return "draw", start + len(penalty[0].split())
    if view.decision == "drawn":
        card = CARD_NAMES[max(CARD_PLAYED[action] for action in legal)]
        if text.startswith("drawn card"):
            return card, start + 2
        if re.fullmatch(rf"keep(?: it| (?:the )?(?:card|drawn card|{re.escape(card)}))?", text):
            return "pass", len(words)
    for end in range(min(len(words), start + _LONGEST_NAME), start, -1):
        run = words[start:end]
        # A lone letter is a name only where it is all that was said.
        if (len(run) > 1 or len(run[0]) > 1 or len(words) == 1) and (name := _name_of(run)):
            return name, end
    return "", start


def _name_of(words: list[str]) -> str:
    inner = [word for word in words[1:-1] if word not in _INSIDE_A_NAME]
    kept = [words[0], *inner, words[-1]] if len(words) > 1 else words
    name = canonical_name(" ".join(_SYNONYMS.get(word, word) for word in kept))
    return name if name in _NAMES else ""
