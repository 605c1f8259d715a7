"""Choosing an encoding by name, and writing it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from uno_env._support import checks
from uno_env.encodings.cards import CARDS, CARDS_RECORD, write_cards
from uno_env.encodings.history import HISTORY, HISTORY_RECORD, write_history
from uno_env.encodings.layout import Floats
from uno_env.encodings.planes import PLANES, PLANES_RECORD, write_planes
from uno_env.encodings.standard import STANDARD, STANDARD_NO_RULES, STANDARD_RECORD, write_standard
from uno_env.engine.compiler.intrinsics import as_record, clear, prefetch
from uno_env.engine.compiler.jit import atomic_kernel, compiled, kernel
from uno_env.engine.legal import write_mask
from uno_env.engine.state import BUSY_BYTES, State, States
from uno_env.errors import UnoError, short_repr
from uno_env.rules import Rules

# A name, or a function from a View to an array of one fixed shape.
EncodingLike = str | Callable[[Any], ArrayLike]

LAYOUTS = {layout.name: layout for layout in (STANDARD, STANDARD_NO_RULES, PLANES, HISTORY, CARDS)}
"""The `Layout` of each built-in encoding, by name."""
_STANDARD, _STANDARD_NO_RULES, _PLANES, _HISTORY, _CARDS, _CUSTOM = range(len(LAYOUTS) + 1)


@dataclass(frozen=True, eq=False)
class Encoder:
    """An encoding that is ready to use. Compiled code writes it by `code`, or else `function`."""

    code: int
    low: Floats
    high: Floats
    function: Callable[[Any], ArrayLike] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.high.shape

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def call(self, view: Any) -> Floats:
        """The user's encoding of a view."""
        assert self.function
        observation = call_encoding(self.function, view)
        if observation.shape != self.shape:
            raise UnoError(
                f"The encoding gave the shape {self.shape} and then {observation.shape}. "
                "It must give one shape for every view."
            )
        return observation


_BUILT_IN = {
    name: Encoder(code, np.zeros_like(layout.high), layout.high)
    for code, (name, layout) in enumerate(LAYOUTS.items())
}


def default_encoding(rule_sets: Sequence[Rules]) -> str:
    """`standard` where it fits every rule set's deck, and else `cards`."""
    return STANDARD.name if all(rules._fits_classic for rules in rule_sets) else CARDS.name


def encoding_name(name: object, rule_sets: Sequence[Rules] = ()) -> str:
    """The one spelling of an encoding that fits these rules. None stands for their default."""
    if name is None:
        return default_encoding(rule_sets)
    chosen = checks.choice("encoding", name, LAYOUTS)
    for rules in rule_sets:
        if chosen != CARDS.name and not rules._fits_classic:
            raise UnoError(
                f"The encoding {chosen!r}, and any network that reads it, is for the classic deck "
                f"alone, and these rules have other cards: {short_repr(str(rules))}. Use the "
                "encoding 'cards', or a player for any deck, such as generalist or heuristic."
            )
    return chosen


def built_in_encoder(name: object, rule_sets: Sequence[Rules] = ()) -> Encoder:
    """Give the rules of any game that it will observe, as compiled code checks nothing."""
    return _BUILT_IN[encoding_name(name, rule_sets)]


def custom_encoder(function: Callable[[Any], ArrayLike], sample_view: Any) -> Encoder:
    high = np.full_like(call_encoding(function, sample_view), np.inf)
    return Encoder(_CUSTOM, -high, high, function)


def call_encoding(function: Callable[[Any], ArrayLike], view: Any) -> Floats:
    result = function(view)
    try:
        if (observation := np.array(result, np.float32)).ndim:
            return observation
    except (TypeError, ValueError):
        pass
    raise UnoError(f"An encoding must return an array of numbers, not {short_repr(result)}.")


@compiled
def observe(state: State, seat: int, code: int, out: Floats, mask: NDArray[np.int8]) -> None:
    """Write a seat's mask and flat observation. A user's encoding is left for Python."""
    write_mask(state, seat, mask)
    clear(out)
    if code == _STANDARD or code == _STANDARD_NO_RULES:
        write_standard(state, seat, as_record(out, STANDARD_RECORD), code == _STANDARD)
    elif code == _PLANES:
        write_planes(state, seat, as_record(out, PLANES_RECORD))
    elif code == _HISTORY:
        write_history(state, seat, as_record(out, HISTORY_RECORD))
    elif code == _CARDS:
        write_cards(state, seat, as_record(out, CARDS_RECORD))


@atomic_kernel
def observe_one(states: States, seat: int, code: int, out: Floats, mask: NDArray[np.int8]) -> None:
    observe(states[0], seat, code, out, mask)


@kernel
def observe_many(
    states: States,
    games: NDArray[np.int64],
    seats: NDArray[np.int64],
    code: int,
    out: Floats,
    masks: NDArray[np.int8],
) -> None:
    for row in range(len(games)):
        if row + 1 < len(games):
            prefetch(states[games[row + 1] :], BUSY_BYTES)
            prefetch(out[row + 1], out.strides[0])
        observe(states[games[row]], seats[row], code, out[row], masks[row])
