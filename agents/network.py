"""The colour-sharing network, written once for NumPy (playing) and torch (training).

The same layers run on each of the four colours, which hear of each other only through their mean.
So whatever is learned about red holds for blue, and a flat network's fourfold work is saved.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from uno_env.cards import ACTIONS_PER_COLOR, DRAW, FIRST_COLOR, MAX_PLAYERS, NUM_COLORS, NUM_RANKS
from uno_env.encodings import STANDARD

Array = Any  # a NumPy array or a torch tensor

_SLICES = STANDARD.slices
# The encoding starts with the fields that have a row for each colour.
_COLOR_FIELDS = [field.name for field in STANDARD.fields if field.shape[:1] == (NUM_COLORS,)]
_TABLE_START = _SLICES[_COLOR_FIELDS[-1]].stop
_CARD_FIELDS = ("hand", "unseen", "known_next")
_SWAP_FIELDS = ("hand_sizes", "closeness")

# A colour's outputs: the logits of its 15 actions, of `color` and of `blank`, then gains.
_COLOR_GAINS = ACTIONS_PER_COLOR + 2
_COLOR_OUTPUTS = _COLOR_GAINS + 2 * len(_CARD_FIELDS) + 1
# The table's outputs: the logits from `draw` to `catch`, those of the swaps, then gains.
_PLAIN_ACTIONS = FIRST_COLOR - DRAW
_SWAP_GAINS = _PLAIN_ACTIONS + MAX_PLAYERS - 1


class Operations(NamedTuple):
    """What NumPy and torch spell differently. `linear` applies the layer with a given name."""

    linear: Callable[[str, Array], Array]
    relu: Callable[[Array], Array]
    join: Callable[[list[Array]], Array]  # along the last axis


def layer_shapes(width: int, depth: int) -> dict[str, tuple[int, int]]:
    """The outputs and inputs of each layer, by name. Each has a weight and a bias."""
    mixing = (f"{kind}_{block}" for block in range(depth) for kind in ("own", "mean"))
    return {
        "color_in": (width, _TABLE_START // NUM_COLORS),
        "table_in": (width, STANDARD.size - _TABLE_START),
        **dict.fromkeys(mixing, (width, width)),
        "summary": (width, width),
        "color_out": (_COLOR_OUTPUTS, width),
        "table_out": (_SWAP_GAINS + len(_SWAP_FIELDS), width),
        "value_out": (1, width),
    }


def _by_color(observations: Array, name: str) -> Array:
    span = _SLICES[name]
    return observations[:, span].reshape(-1, NUM_COLORS, (span.stop - span.start) // NUM_COLORS)


def features(ops: Operations, depth: int, observations: Array) -> tuple[Array, Array]:
    """Each colour's features (batch × 4 × width) and their summary (batch × width)."""
    inputs = ops.join([_by_color(observations, name) for name in _COLOR_FIELDS])
    table = ops.linear("table_in", observations[:, _TABLE_START:])
    colors = ops.relu(ops.linear("color_in", inputs) + table[:, None])
    for block in range(depth):
        mean = ops.linear(f"mean_{block}", colors.sum(1) / NUM_COLORS)
        colors = colors + ops.relu(ops.linear(f"own_{block}", colors) + mean[:, None])
    return colors, ops.relu(ops.linear("summary", colors.sum(1) / NUM_COLORS))


def logits(ops: Operations, observations: Array, colors: Array, summary: Array) -> Array:
    """The logit of every action, legal or not."""
    out = ops.linear("color_out", colors)
    # Gains weigh what is known of a card, and of its rank in all colours. So the lesson that a 5
    # is safe when no other 5 is unseen is learned once, for every number.
    lacks_rank = observations[:, None, _SLICES["next_lacks_rank"]]
    cards = out[..., :NUM_RANKS] + out[..., -1:] * lacks_rank
    ranks = 0
    for index, name in enumerate(_CARD_FIELDS):
        copies, gain = _by_color(observations, name), _COLOR_GAINS + 2 * index
        cards = cards + out[..., gain : gain + 1] * copies
        ranks = ranks + out[..., gain + 1 : gain + 2] * copies
    plays = ops.join([cards + ranks.sum(1)[:, None], out[..., NUM_RANKS:ACTIONS_PER_COLOR]])  # type: ignore[attr-defined]

    table = ops.linear("table_out", summary)
    swaps = table[:, _PLAIN_ACTIONS:_SWAP_GAINS]
    for gain, name in enumerate(_SWAP_FIELDS, _SWAP_GAINS):
        seats = observations[:, _SLICES[name]][:, 1:MAX_PLAYERS]
        swaps = swaps + table[:, gain : gain + 1] * seats
    naming, blanks = out[..., ACTIONS_PER_COLOR], out[..., ACTIONS_PER_COLOR + 1]
    return ops.join([plays.reshape(-1, DRAW), table[:, :_PLAIN_ACTIONS], naming, blanks, swaps])


def values(ops: Operations, summary: Array) -> Array:
    """The reward that the seat expects."""
    return ops.linear("value_out", summary)[:, 0]
