"""The public events of a round, and the one integer that the engine keeps for each."""

import functools
from typing import NamedTuple

from uno_env.cards import CARD_NAMES, COLORS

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
)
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
) = range(len(EVENT_KINDS))

# The bit at which each part of a packed event starts. A part holds its value plus one.
KIND_BIT, SEAT_BIT, CARD_BIT, COLOR_BIT, COUNT_BIT, TARGET_BIT, END_BIT = 0, 5, 9, 15, 18, 25, 29
PART_BITS = (KIND_BIT, SEAT_BIT, CARD_BIT, COLOR_BIT, COUNT_BIT, TARGET_BIT, END_BIT)


class Event(NamedTuple):
    """Something that the whole table saw. Parts that don't apply to its kind are None.

    | kind | parts |
    |---|---|
    | `deal` | `seat` dealt `count` cards each and turned up `card` |
    | `color` | `seat` named the `color` of an opening wild |
    | `play`, `jump_in` | `seat` played `card`, leaving `color` in force |
    | `draw` | `seat` drew `count` cards on `card`, with `color` in force |
    | `penalty`, `fine` | the same, as a penalty or for a breach of the rules |
    | `skip` | `seat` lost a turn to a skip or a reverse |
    | `bluff_caught`, `challenge_failed` | `seat` challenged the +4 of `target` |
    | `uno`, `silence` | `seat` called UNO, or didn't |
    | `catch` | `seat` caught the silence of `target` |
    | `swap` | `seat` swapped hands with `target` |
    | `rotate`, `shuffle_hands` | the card of `seat` moved every hand |
    | `reshuffle` | `count` discards became the draw pile |
    | `out`, `forfeit` | `seat` went out, or forfeited |
    | `blocked` | all passed in a row with nothing to draw, which ended the round |
    """

    kind: str
    seat: int | None
    card: str | None
    color: str | None
    count: int | None  # type: ignore[assignment]
    target: int | None


def event_part(packed: int, start: int, stop: int) -> int:
    """The value between two bits of a packed event; -1 if it has none."""
    return ((packed >> start) & ((1 << (stop - start)) - 1)) - 1


@functools.cache
def unpack_event(packed: int) -> Event:
    """The event that the engine packed into an integer."""
    kind, seat, card, color, count, target = map(event_part, [packed] * 6, PART_BITS, PART_BITS[1:])
    return Event(
        EVENT_KINDS[kind],
        None if seat < 0 else seat,
        None if card < 0 else CARD_NAMES[card],
        None if color < 0 else COLORS[color],
        None if count < 0 else count,
        None if target < 0 else target,
    )
