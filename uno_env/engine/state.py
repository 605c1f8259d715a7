"""The record that holds one whole game, and the constants that give its fields meaning."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._support import checks
from uno_env._support.settings import settings_of
from uno_env.cards import (
    COLOR_OF,
    MAX_DECK,
    MAX_PLAYERS,
    NONE,
    NUM_CARDS,
    NUM_COLORS,
    NUM_RANKS,
    card_id,
)
from uno_env.rules import CLASSIC, Rules

State = Any  # one STATE_DTYPE record, as compiled code sees it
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
# Columns of `may_hold`: the colours, then the ranks, then the wild cards together.
MAY_HOLD_RANK, MAY_HOLD_WILD = NUM_COLORS, NUM_COLORS + NUM_RANKS

# The deck is kept as counts, in `deck`. Every other option is one number in `rules`.
_OPTIONS = {name: option for name, option in settings_of(Rules).items() if name != "deck"}


def _code(option: str, value: str) -> int:
    return _OPTIONS[option].choices.index(value)


LAST_LEFT = _code("ending", "last_left")
SINGLE_ROUND = _code("scoring", "none")
LOWEST = _code("scoring", "lowest")
FORCED = _code("drawn_card", "forced")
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
AUTOMATIC = _code("uno_call", "automatic")
STRICT = _code("uno_call", "strict")
SWAP_HANDS = _code("blank_effect", "swap_hands")
SHUFFLE_HANDS = _code("blank_effect", "shuffle_hands")


def _record(*fields: tuple[Any, ...]) -> np.dtype[Any]:
    return np.dtype((np.record, np.dtype(list(fields), align=True)), align=True)


RULES_DTYPE = _record(
    *(
        (name, "?" if option.kind is bool else "i4" if option.metadata["high"] > 127 else "i1")
        for name, option in _OPTIONS.items()
    )
)

# Every integer is signed, because numba turns a mix of signed and unsigned into a float.
STATE_DTYPE = _record(
    ("stream", "u8", (1,)),
    ("playable", "i8"),  # the set of cards that `player` may play now
    ("options", "i8"),  # the other legal actions, as bits counted from DRAW
    ("bluff_cards", "i8"),  # holding one of these made the top +4 a bluff
    ("known_cards", "i8"),  # the cards that may have an entry in `known`
    ("steps", "i4"),  # decisions in this round; hidden, as it would reveal declined offers
    ("event_count", "i4"),
    ("rules", RULES_DTYPE),
    ("colors", "i1"),  # the set of colours that the deck holds, and so that can be named
    ("is_classic", "?"),
    ("reward", "i1"),
    ("phase", "i1"),
    ("player", "i1"),
    ("last_player", "i1"),  # who played the top card; the dealer at first
    ("dealer", "i1"),
    ("direction", "i1"),
    ("top", "i1"),
    ("color", "i1"),
    ("color_before", "i1"),  # the colour that the top card was played on
    ("drawn", "i1"),  # meaningful in ASK_DRAWN alone
    ("bluffed", "?"),
    ("challengeable", "?"),
    ("penalty", "i2"),
    ("seats_in", "i2"),  # the set of seats still in the round
    ("passed", "i2"),  # the set of seats that drew nothing since the last play, under `never`
    ("scoreless_rounds", "i1"),  # in a row, just before this one
    ("draw_size", "i1"),
    ("discard_size", "i1"),
    ("order_size", "i1"),
    ("supplied_size", "i1"),
    ("hand_sizes", "i1", MAX_PLAYERS),
    ("places", "i1", MAX_PLAYERS),  # the order of going out, until the game is over
    ("rewards", "f8", MAX_PLAYERS),  # paid since they were last collected
    ("hand_sets", "i8", MAX_PLAYERS),
    ("events", "i4", RECENT_EVENTS),  # a ring buffer of the latest
    ("deck", "i1", NUM_CARDS),  # copies of each card in play, blanks included
    ("discarded", "i1", NUM_CARDS),  # copies in `discards`
    ("draw_pile", "i1", MAX_DECK),  # drawn from the end
    ("discards", "i1", MAX_DECK),  # oldest first, ending in the top card
    ("hand_clues", "i1", (MAX_PLAYERS, 4, NUM_COLORS)),
    ("may_hold", "i1", (MAX_PLAYERS, MAY_HOLD_WILD + 1)),
    ("hands", "i1", (MAX_PLAYERS, NUM_CARDS)),  # copies held of each card
    ("known", "i2", MAX_DECK),  # see knowledge.py
    ("order", "i1", MAX_DECK),  # the last shuffle's result, or one supplied for the next
    ("round_scores", "i2", MAX_PLAYERS),
    ("scores", "i4", MAX_PLAYERS),
    ("standings", "i4", MAX_PLAYERS),  # scratch space for working out the places
)
# Most steps of a small table touch nothing beyond this, so batches prefetch no more.
BUSY_BYTES = STATE_DTYPE.fields["hands"][1] + 3 * NUM_CARDS  # type: ignore[index]


def copy_states(states: States) -> States:
    """An independent copy, made through bytes: NumPy copies records field by field, slowly."""
    data: Any = states.base  # A copy of a copy finds its bytes here.
    data = data.copy() if type(data) is bytearray else bytearray(states.tobytes())
    return np.ndarray(len(states), STATE_DTYPE, data)


def reward_name(rules: Rules, reward: str | None) -> str:
    """The reward that is asked for, or the rules' default."""
    if reward is None:
        return "rank" if rules.ending == "last_left" else "win"
    return checks.choice("reward", reward, REWARDS)


def blank_state(rules: Rules, reward: str | None) -> States:
    """An array of one state that has its rules and no cards yet."""
    return np.ndarray(1, STATE_DTYPE, bytearray(_blank_bytes(rules, reward_name(rules, reward))))


@functools.lru_cache(maxsize=256)
def _blank_bytes(rules: Rules, reward: str) -> bytes:
    states = np.zeros(1, STATE_DTYPE)
    for name, option in _OPTIONS.items():
        value = getattr(rules, name)
        states["rules"][name] = _code(name, value) if option.choices else value
    cards = [card_id(card) for card in rules.cards]
    states["deck"] = np.bincount(cards, minlength=NUM_CARDS)
    states["colors"] = sum(1 << color for color in set(COLOR_OF[cards].tolist()) - {NONE})
    states["is_classic"] = rules.deck == CLASSIC
    states["reward"] = REWARDS.index(reward)
    return states.tobytes()
