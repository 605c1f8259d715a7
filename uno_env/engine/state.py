"""The record that holds one whole game, and the constants that give its fields meaning."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._support import checks
from uno_env._support.settings import settings_of
from uno_env.cards import CLASSIC_SIZE, MAX_DECK, MAX_PLAYERS, NONE, NUM_COLORS, NUM_RANKS
from uno_env.engine.faces import CLASSIC_ROOM, WIDE_ROOM, Room, faces_dtype, faces_table, record
from uno_env.rules import CLASSIC, Rules

State = Any  # one record of either layout, as compiled code sees it
States = NDArray[Any]  # an array of them; Python passes one game as an array of one

# A phase is the decision that `state.player` is asked for...
DECISIONS = (
    "turn",
    "drawn",
    "penalty",
    "challenge",
    "run",
    "swap",
    "uno",
    "catch",
    "jump_in",
    "color",
    "target",
)
(
    ASK_TURN,
    ASK_DRAWN,
    ASK_PENALTY,
    ASK_CHALLENGE,
    ASK_RUN,
    ASK_SWAP,
    ASK_UNO,
    ASK_CATCH,
    ASK_JUMP_IN,
    ASK_COLOR,
    ASK_TARGET,
) = range(len(DECISIONS))
# ...or says why there is none. WAITING is how a seat sees another's decision.
# These numbers leave room for more decisions.
WAITING, ROUND_OVER, GAME_OVER, TRUNCATED = range(32, 36)

REWARDS = ("win", "rank", "points")
WIN_REWARD, RANK_REWARD, POINTS_REWARD = range(len(REWARDS))

RECENT_EVENTS = 32

# Rows of `hand_clues`: how recently a hand's holder drew on, left, played or named each colour.
DREW_ON, LEFT, PLAYED, NAMED = range(4)
FRESH_CLUE = 127
# Columns of `may_hold`: the colours, then the first symbols, then the wild cards together.
MAY_HOLD_RANK, MAY_HOLD_WILD = NUM_COLORS, NUM_COLORS + NUM_RANKS

# The cards are kept as counts, in `deck`. Every other option is one number in `rules`.
_OPTIONS = {
    name: option for name, option in settings_of(Rules).items() if name not in ("deck", "new_cards")
}


def _code(option: str, value: str) -> int:
    return _OPTIONS[option].choices.index(value)


LAST_LEFT = _code("ending", "last_left")
SINGLE_ROUND = _code("scoring", "none")
LOWEST = _code("scoring", "lowest")
FORCED = _code("drawn_card", "forced")
SHUFFLE = _code("reshuffle", "shuffle")
TURN_OVER = _code("reshuffle", "flip")
NEVER = _code("reshuffle", "never")
ANY_LAST_CARD = _code("last_card", "any")
NUMBER_LAST_CARD = _code("last_card", "number")
CHALLENGEABLE = _code("draw_four", "challenge")
FREE = _code("draw_four", "free")
ENFORCED = _code("draw_four", "enforced")
NO_COLOR = _code("draw_four_test", "no_color")
ANYONE = _code("challenger", "anyone")
STACK_OFF = _code("stacking", "off")
STACK_SAME = _code("stacking", "same")
STACK_MIXED = _code("stacking", "mixed")
STACK_AT_LEAST = _code("stacking", "at_least")
AUTOMATIC = _code("uno_call", "automatic")
STRICT = _code("uno_call", "strict")
PLAIN_BLANK = _code("blank_effect", "wild")
SWAP_HANDS = _code("blank_effect", "swap_hands")
SHUFFLE_HANDS = _code("blank_effect", "shuffle_hands")
OPEN_ON_NUMBER = _code("opening", "number")

RULES_DTYPE = record(
    *(
        (name, "?" if option.kind is bool else "i4" if option.metadata["high"] > 127 else "i1")
        for name, option in _OPTIONS.items()
    )
)


def _state_dtype(room: Room, deck: int, count: str, *more: tuple[Any, ...]) -> np.dtype[Any]:
    """A game of up to `deck` cards. Integers are signed: numba makes a mix of the two a float."""
    return record(
        ("stream", "u8", (1,)),
        ("playable", room.sets),  # the cards that `player` may play now, one for each face
        ("options", "i8"),  # the other legal actions, as bits counted from `draw`
        ("bluff_cards", room.sets),  # holding one of these made the top card a bluff
        ("known_cards", room.sets),  # the cards that may have an entry in `known`
        ("steps", "i4"),  # decisions in this round; hidden, as it would reveal declined offers
        ("event_count", "i4"),
        ("rules", RULES_DTYPE),
        ("colors", "i1"),  # the set of colours that the deck holds, and so that can be named
        ("is_classic", "?"),  # whether it is the whole classic deck
        ("reward", "i1"),
        ("phase", "i1"),
        ("player", "i1"),
        ("last_player", "i1"),  # who played the top card; the dealer at first
        ("dealer", "i1"),
        ("direction", "i1"),
        ("side", "i1"),
        ("top", "i1"),
        ("color", "i1"),  # It counts within the side in play.
        ("color_before", "i1"),  # the colour that the top card was played on
        ("drawn", "i1"),  # meaningful in ASK_DRAWN alone
        ("bluffed", "?"),
        ("challengeable", "?"),
        ("has_reshuffled", "?"),  # in this move
        ("penalty", "i2"),
        ("seats_in", "i2"),  # the set of seats still in the round
        ("passed", "i2"),  # the set of seats that drew nothing since the last play, under `never`
        ("scoreless_rounds", "i1"),  # in a row, just before this one
        ("bottom_is_seen", "?"),  # The draw pile's last card was its first before a Flip.
        ("draw_size", count),
        ("discard_size", count),
        ("order_size", count),
        ("supplied_size", count),
        ("hand_sizes", count, MAX_PLAYERS),
        ("places", "i1", MAX_PLAYERS),  # of those who are out, until the game is over
        ("rewards", "f8", MAX_PLAYERS),  # paid since they were last collected
        ("hand_sets", room.sets, MAX_PLAYERS),
        ("events", "i4", RECENT_EVENTS),  # a ring buffer of the latest
        ("deck", count, room.cards),  # copies of each card in play, blanks included
        ("discarded", count, room.cards),  # copies in `discards`
        ("draw_pile", "i1", deck),  # drawn from the end
        ("discards", "i1", deck),  # oldest first, ending in the top card
        ("hand_clues", "i1", (MAX_PLAYERS, 4, NUM_COLORS)),
        ("may_hold", "i1", (MAX_PLAYERS, MAY_HOLD_WILD + 1)),
        ("hands", count, (MAX_PLAYERS, room.cards)),  # copies held of each card
        ("known", "i2", deck),  # see knowledge.py
        ("order", "i1", deck),  # the last shuffle's result, or one supplied for the next
        ("round_scores", "i2", MAX_PLAYERS),
        ("scores", "i4", MAX_PLAYERS),
        ("standings", "i4", MAX_PLAYERS),  # scratch space for working out the places
        ("aside", count, MAX_PLAYERS),  # the cards still in `hands` of a seat that was put out
        *more,
    )


# One source compiles for both layouts. The classic one is a sixth of the size, and reads constants.
CLASSIC_STATE = _state_dtype(CLASSIC_ROOM, CLASSIC_SIZE, "i1", ("backs", "i1", (MAX_PLAYERS, 1)))
WIDE_STATE = _state_dtype(
    WIDE_ROOM,
    MAX_DECK,
    "i2",
    ("backs", "i1", (MAX_PLAYERS, WIDE_ROOM.cards)),  # how many of each hand's cards show each back
    ("whole_deck", "i1", MAX_DECK),  # every card in play in order of id
    ("deck_size", "i2"),
    ("faces", faces_dtype(WIDE_ROOM), (2,)),
)
# Most steps of a small table touch nothing beyond this, so batches prefetch no more.
BUSY_BYTES = CLASSIC_STATE.fields["hands"][1] + 3 * CLASSIC_ROOM.cards  # type: ignore[index]


def layout_for(*rule_sets: Rules) -> np.dtype[Any]:
    """The smaller layout that holds the games of all these rules."""
    return CLASSIC_STATE if all(rules._fits_classic for rules in rule_sets) else WIDE_STATE


def copy_states(states: States) -> States:
    """An independent copy, made through bytes: NumPy copies records field by field, slowly."""
    data: Any = states.base  # A copy of a copy finds its bytes here.
    data = data.copy() if type(data) is bytearray else bytearray(states.tobytes())
    return np.ndarray(len(states), states.dtype, data)


def reward_name(rules: Rules, reward: str | None) -> str:
    """The reward that is asked for, or the rules' default."""
    if reward is None:
        return "rank" if rules.ending == "last_left" else "win"
    return checks.choice("reward", reward, REWARDS)


def blank_state(rules: Rules, reward: str | None, layout: np.dtype[Any] | None = None) -> States:
    """An array of one state that has its rules and no cards yet."""
    is_wide = not rules._fits_classic or layout is WIDE_STATE
    data = bytearray(_blank_bytes(rules, reward_name(rules, reward), is_wide))
    return np.ndarray(1, WIDE_STATE if is_wide else CLASSIC_STATE, data)


@functools.lru_cache(maxsize=1024)
def _blank_bytes(rules: Rules, reward: str, is_wide: bool) -> bytes:
    states = np.zeros(1, WIDE_STATE if is_wide else CLASSIC_STATE)
    for name, option in _OPTIONS.items():
        value = getattr(rules, name)
        states["rules"][name] = _code(name, value) if option.choices else value
    catalog, copies = rules._catalog, rules._copies
    if is_wide:
        states["faces"][0, : len(catalog.faces)] = faces_table(catalog, copies, WIDE_ROOM)
        states["whole_deck"][0, : sum(copies)] = np.repeat(range(len(copies)), copies)
        states["deck_size"] = sum(copies)
    states["deck"][0, : len(copies)] = copies
    colors = {face.color for face, count in zip(catalog.faces[0], copies, strict=True) if count}
    states["colors"] = sum(1 << color for color in colors - {NONE})
    states["is_classic"] = rules.deck == CLASSIC and not rules.new_cards
    states["reward"] = REWARDS.index(reward)
    return states.tobytes()
