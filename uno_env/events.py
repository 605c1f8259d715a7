"""The public events of a round, and the one integer that the engine keeps for each."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from uno_env.cards import NONE, Catalog

__all__ = ["EVENT_KINDS", "Event"]

# Kinds are only ever appended: the history encoding stores their position.
EVENT_KINDS = (
    "deal",
    "color",
    "play",
    "jump_in",
    "draw",
    "penalty",
    "skip",
    "bluff_caught",
    "challenge_failed",
    "uno",
    "silence",
    "catch",
    "swap",
    "rotate",
    "shuffle_hands",
    "reshuffle",
    "out",
    "fine",
    "forfeit",
    "blocked",
    "mercy",
    "target",
    "discard",
    "flip",
    "reveal",
)
"""The kinds of `Event`, in the order of their columns in the `history` encoding."""
(
    DEAL,
    COLOR,
    PLAY,
    JUMP_IN,
    DRAW,
    PENALTY,
    SKIP,
    BLUFF_CAUGHT,
    CHALLENGE_FAILED,
    UNO,
    SILENCE,
    CATCH,
    SWAP,
    ROTATE,
    SHUFFLE_HANDS,
    RESHUFFLE,
    OUT,
    FINE,
    FORFEIT,
    BLOCKED,
    MERCY,
    TARGET,
    DISCARD,
    FLIP,
    REVEAL,
) = range(len(EVENT_KINDS))

# The bit at which each part of a packed event starts. A part holds its value plus one, but for the
# side. An event has a colour only with a card, and a target only without, so they share bits.
SEAT_BIT, CARD_BIT, COLOR_BIT, COUNT_BIT, SIDE_BIT, END_BIT = 5, 9, 16, 20, 28, 29


class Event(NamedTuple):
    """Something that the whole table saw. Parts that don't apply to its kind are None.

    | kind | parts |
    |---|---|
    | `deal` | `seat` dealt `count` cards each and turned up `card` |
    | `color` | `seat` named the `color` of a wild that opened or was turned up, or of a roulette |
    | `play`, `jump_in` | `seat` played `card`, leaving `color` in force |
    | `draw` | `seat` drew `count` cards on `card`, with `color` in force |
    | `penalty`, `fine` | the same, as a penalty or for a breach of the rules |
    | `skip` | `seat` lost a turn to a skip or a reverse |
    | `bluff_caught`, `challenge_failed` | `seat` challenged the wild penalty card of `target` |
    | `uno`, `silence` | `seat` called UNO, or didn't |
    | `catch` | `seat` caught the silence of `target` |
    | `swap` | `seat` swapped hands with `target` |
    | `rotate`, `shuffle_hands` | the card of `seat` moved every hand |
    | `reshuffle` | `count` discards became the draw pile |
    | `out`, `forfeit` | `seat` went out, or forfeited |
    | `blocked` | all passed in a row with nothing to draw, which ended the round |
    | `mercy` | `seat` came to hold too many cards, and is out |
    | `target` | `seat` chose `target` to draw |
    | `discard` | `seat` put `count` more cards of the `color` under `card` |
    | `flip` | the card of `seat` turned every card over, and `card` is now on top |
    | `reveal` | `seat` drew `count` cards face up for `card`, until `color` came |

    In Flip, `card` is the face that was in play.
    """

    kind: str
    seat: int | None
    card: str | None
    color: str | None
    count: int | None  # type: ignore[assignment]
    target: int | None


def _part(packed: int, start: int, stop: int) -> int:
    return ((packed >> start) & ((1 << (stop - start)) - 1)) - 1


def kind_in(packed: int) -> int:
    return _part(packed, 0, SEAT_BIT)


def seat_in(packed: int) -> int:
    """Like the parts below, it is NONE if the event has none."""
    return _part(packed, SEAT_BIT, CARD_BIT)


def card_in(packed: int) -> int:
    return _part(packed, CARD_BIT, COLOR_BIT)


def color_in(packed: int) -> int:
    return NONE if card_in(packed) == NONE else _part(packed, COLOR_BIT, COUNT_BIT)


def target_in(packed: int) -> int:
    return _part(packed, COLOR_BIT, COUNT_BIT) if card_in(packed) == NONE else NONE


def count_in(packed: int) -> int:
    return _part(packed, COUNT_BIT, SIDE_BIT)


def side_in(packed: int) -> int:
    return (packed >> SIDE_BIT) & 1


def value_in(note: int) -> int:
    """What a note of the log holds, in place of all that follows the seat."""
    return _part(note, CARD_BIT, END_BIT)


def pack_event(kind: int, seat: int, card: int, detail: int, count: int, side: int) -> int:
    """`detail` is the colour of an event with a card, and else the target."""
    return (
        (kind + 1)
        | ((seat + 1) << SEAT_BIT)
        | ((card + 1) << CARD_BIT)
        | ((detail + 1) << COLOR_BIT)
        | ((count + 1) << COUNT_BIT)
        | (side << SIDE_BIT)
    )


# Compiled code calls these too.
PLAIN_FUNCTIONS = (
    *(_part, kind_in, seat_in, card_in, color_in, target_in, count_in, side_in, value_in),
    pack_event,
)


@functools.lru_cache(maxsize=256)
def event_reader(catalog: Catalog) -> Callable[[int], Event]:
    """The function from a packed event of a game with these cards to the event."""

    @functools.cache
    def unpack(packed: int) -> Event:
        side, card, color = side_in(packed), card_in(packed), color_in(packed)
        seat, count, target = seat_in(packed), count_in(packed), target_in(packed)
        return Event(
            EVENT_KINDS[kind_in(packed)],
            None if seat == NONE else seat,
            None if card == NONE else catalog.face_names[side][card],
            None if color == NONE else catalog.colors[side][color],
            None if count == NONE else count,
            None if target == NONE else target,
        )

    return unpack
