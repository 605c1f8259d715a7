"""The colour-sharing network, written once for NumPy (playing) and torch (training).

The same layers run on each of the four colours, which hear of each other only through their mean.
So whatever is learned about red holds for blue. The batch is the last axis of every array here,
which makes each slice contiguous and each operation a long vector one.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from uno_env.encodings import STANDARD

Array = Any  # a NumPy array or a torch tensor

# Stored weights fix these sizes. They are literals, so that the game can grow without them.
ARCHITECTURE = "color_sharing"
ACTIONS, COLORS, RANKS, SEATS = 82, 4, 13, 10

_PLACES = STANDARD.split(np.arange(STANDARD.size))  # type: ignore[arg-type]
_COLOR_PLACES = [each.T.ravel() for each in _PLACES.values() if each.shape[:1] == (COLORS,)]
_TABLE_START = sum(map(len, _COLOR_PLACES))
# The network's input is the observation in this order: the fields that have a row for each
# colour, which come first, are turned so that the colour is their last axis.
INPUT_ORDER = np.concatenate([*_COLOR_PLACES, np.arange(_TABLE_START, STANDARD.size)])

_SLICES = STANDARD.slices
_CARD_FIELDS = slice(_SLICES["hand"].start, _SLICES["known_next"].stop)  # with `unseen` between
_SWAP_FIELDS = slice(_SLICES["hand_sizes"].start, _SLICES["closeness"].stop)
# A colour's outputs are logits for its cards, its wild and +4, `color` and `blank`; then gains.
_COLOR_OUTPUTS = (RANKS, 2, 2, 3, 3, 1)
# The table's are logits for `draw` to `catch` and for the swaps; then gains.
_TABLE_OUTPUTS = (5, SEATS - 1, 2)


class Operations(NamedTuple):
    """What NumPy and torch spell differently. All but the last two work on the first axis."""

    linear: Callable[[str, Array], Array]  # applies the layer with a given name
    join: Callable[[list[Array]], Array]
    split: Callable[[Array, Any], Array]  # into parts of given sizes
    relu: Callable[[Array], Array]  # may work in place
    pool: Callable[[Array], Array]  # the mean over the colours, which are the second axis


def layer_shapes(width: int, depth: int) -> dict[str, tuple[int, int]]:
    """The outputs and inputs of each layer, by name. Each has a weight and a bias."""
    mixing = (f"{kind}_{block}" for block in range(depth) for kind in ("own", "mean"))
    return {
        "color_in": (width, _TABLE_START // COLORS),
        "table_in": (width, STANDARD.size - _TABLE_START),
        **dict.fromkeys(mixing, (width, width)),
        "summary": (width, width),
        "color_out": (sum(_COLOR_OUTPUTS), width),
        "table_out": (sum(_TABLE_OUTPUTS), width),
        "value_out": (1, width),
    }


def features(ops: Operations, depth: int, inputs: Array) -> tuple[Array, Array]:
    """Each colour's features (width × 4 × batch) and their summary (width × batch)."""
    by_color = inputs[:_TABLE_START].reshape(-1, COLORS, inputs.shape[1])
    table = ops.linear("table_in", inputs[_TABLE_START:])
    colors = ops.relu(ops.linear("color_in", by_color) + table[:, None])
    for block in range(depth):
        mean = ops.linear(f"mean_{block}", ops.pool(colors))
        colors = colors + ops.relu(ops.linear(f"own_{block}", colors) + mean[:, None])
    return colors, ops.relu(ops.linear("summary", ops.pool(colors)))


def logits(ops: Operations, inputs: Array, colors: Array, summary: Array) -> Array:
    """The logit of every action, legal or not (82 × batch)."""
    batch = inputs.shape[1]
    cards, wilds, naming, card_gains, rank_gains, lack_gain = ops.split(
        ops.linear("color_out", colors), _COLOR_OUTPUTS
    )
    # Gains weigh what is known of a card, and of its rank in all colours. So the lesson that a 5
    # is safe when no other 5 is unseen is learned once, for every number.
    copies = inputs[_CARD_FIELDS].reshape(-1, RANKS, COLORS, batch)
    cards = cards + (card_gains[:, None] * copies).sum(0)
    cards = cards + ops.pool((rank_gains[:, None] * copies).sum(0))[:, None] * COLORS
    cards = cards + lack_gain * inputs[_SLICES["next_lacks_rank"], None]
    plays = ops.join([cards, wilds]).swapaxes(0, 1).reshape(-1, batch)

    plain, swaps, swap_gains = ops.split(ops.linear("table_out", summary), _TABLE_OUTPUTS)
    seats = inputs[_SWAP_FIELDS].reshape(len(swap_gains), -1, batch)[:, 1:SEATS]
    swaps = swaps + (swap_gains[:, None] * seats).sum(0)
    return ops.join([plays, plain, naming.reshape(-1, batch), swaps])


def values(ops: Operations, summary: Array) -> Array:
    """The reward that the seat expects."""
    return ops.linear("value_out", summary)[0]
