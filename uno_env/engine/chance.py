"""Random number streams (SplitMix64). A stream is an array of one uint64, so it fits in a state."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env.engine.compiler.jit import compiled, kernel

Stream = NDArray[np.uint64]

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = (np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB))


@compiled
def scramble(bits: Any) -> Any:
    """A one-to-one mix of 64 bits that leaves zero alone."""
    bits = (bits ^ (bits >> np.uint64(30))) * _MULTIPLIERS[0]
    bits = (bits ^ (bits >> np.uint64(27))) * _MULTIPLIERS[1]
    return bits ^ (bits >> np.uint64(31))


@compiled
def seed_stream(stream: Stream, seed: int) -> None:
    stream[0] = scramble(np.uint64(seed) + _STRIDE)


@compiled
def random_bits(stream: Stream) -> Any:
    stream[0] += _STRIDE
    return scramble(stream[0])


@compiled
def random_below(stream: Stream, bound: int) -> int:
    return (np.int64(random_bits(stream) >> np.uint64(32)) * bound) >> 32  # type: ignore[return-value]


@compiled
def random_fraction(stream: Stream) -> float:
    """Uniform from 0 up to, but not including, 1."""
    return np.int64(random_bits(stream) >> np.uint64(11)) * 2.0**-53


@compiled
def shuffle(stream: Stream, cards: NDArray[np.int8], count: int) -> None:
    """Shuffle the first `count` cards."""
    for last in range(count - 1, 0, -1):
        other = random_below(stream, last + 1)
        cards[last], cards[other] = cards[other], cards[last]


@kernel
def game_seed(seed: int, game: int, episode: int) -> int:
    """The seed of one game among many: `Game(rules, that)` deals it again.

    The first episode of game 0 keeps `seed`, so that every environment starts on the same deal.
    """
    offset = scramble(scramble(np.uint64(game)) + np.uint64(episode) * _STRIDE)
    return seed ^ np.int64(offset >> np.uint64(1))  # type: ignore[return-value]


@kernel
def seat_seed(seed: int, seat: int) -> int:
    """The seed of the agent in one seat of the game that has `seed`."""
    bits = scramble(scramble(np.uint64(seed)) - np.uint64(seat + 1) * _STRIDE)
    return np.int64(bits >> np.uint64(1))  # type: ignore[return-value]
