"""The colour-sharing network, written once for playing, training and export.

The same layers run on each of the four colours, which exchange information only through their
mean. So whatever is learned about red holds for blue. The first axis of every array is the batch.

On `standard`, it has an output for each action of the classic deck. On `cards`, each colour says
what it wants of a move, and a move scores by how well its description fits that. No weight then
belongs to a card or an action, so one set plays any deck.
"""

import itertools
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from uno_env.encodings import CARD_MOVE, CARDS, STANDARD, Layout

Array = Any  # a NumPy array, a torch tensor, or the name of a value in an ONNX graph
Places = NDArray[np.int64]

# Stored weights fix these sizes, so they are literals.
ARCHITECTURE = "color_sharing"
ACTIONS, COLORS, RANKS, SEATS = 82, 4, 13, 10


class Inputs(NamedTuple):
    """Where an observation has what the network reads of each colour, and of the table."""

    layout: Layout
    colors: Places
    table: Places


def _places_in(layout: Layout) -> dict[str, Any]:
    return layout.split(np.arange(layout.size))  # type: ignore[arg-type]


def _inputs(layout: Layout, table: int, end: int) -> Inputs:
    """The fields that have a row for each colour come first, and then those of the `table`."""
    fields = [each for each in _places_in(layout).values() if each.max() < table]
    colors = np.hstack([each.reshape(COLORS, -1) for each in fields])
    return Inputs(layout, colors, np.arange(table, end))


_FIELDS = _places_in(STANDARD)
MOVES, LINKS = CARDS.slices["moves"], CARDS.slices["links"]
_STANDARD = _inputs(STANDARD, STANDARD.slices["hand_wild"].start, STANDARD.size)
_CARDS = _inputs(CARDS, CARDS.slices["hand_wild"].start, MOVES.start)
# By the name of each encoding that the network can read.
INPUTS = {"standard": _STANDARD, "standard_no_rules": _STANDARD, CARDS.name: _CARDS}

# The outputs of the layers `color_out` and `table_out`, in order. A gain is a weight that the
# network chooses for a number of the observation.
_COLOR_OUTPUTS = {
    "cards": RANKS,
    "wild_and_draw_four": 2,
    "color_and_blank": 2,
    "card_gains": 3,
    "rank_gains": 3,
    "lack_gain": 1,
}
_TABLE_OUTPUTS = {"draw_to_catch": 5, "swaps": SEATS - 1, "swap_gains": 2}


class Operations(Protocol):
    """What the network is made of. NumPy, torch and ONNX each have their own."""

    def take(self, observations: Array, places: Places) -> Array:
        """`observations[:, places]`."""

    def layer(
        self,
        name: str,
        inputs: Array,
        offset: Array = None,
        *,
        relu: bool = False,
        residual: bool = False,
    ) -> Array:
        """The linear layer `name`, on the last axis.

        `offset` is added first, to every colour alike if it has no axis for them. Then comes the
        ReLU, and then a residual adds `inputs`.
        """

    def pool(self, colors: Array) -> Array:
        """The mean over the colours, which are the second axis."""

    def logits(self, color_outputs: Array, table_outputs: Array, observations: Array) -> Array:
        """The sums that `LOGIT_TERMS` lists. Those of illegal actions may be left out."""

    def move_logits(
        self, name: str, color_outputs: Array, table_outputs: Array, observations: Array
    ) -> Array:
        """For each action, the dot product of the two things that its link leads to.

        One is its row of `moves`, after the layer `name` and a ReLU. The other is the outputs of
        its colour, or the table's if it has none. Those of illegal actions may be left out.
        """


def layer_shapes(width: int, depth: int, encoding: str = "standard") -> dict[str, tuple[int, int]]:
    """The outputs and inputs of each layer, by name. Each has a weight and a bias."""
    mixing = (f"{kind}_{block}" for block in range(depth) for kind in ("own", "mean"))
    inputs, scores_moves = INPUTS[encoding], encoding == CARDS.name
    return {
        "color_in": (width, inputs.colors.shape[1]),
        "table_in": (width, len(inputs.table)),
        **dict.fromkeys(mixing, (width, width)),
        "summary": (width, width),
        "color_out": (width if scores_moves else sum(_COLOR_OUTPUTS.values()), width),
        "table_out": (width if scores_moves else sum(_TABLE_OUTPUTS.values()), width),
        "value_out": (1, width),
        **({"move_in": (width, CARD_MOVE.size)} if scores_moves else {}),
    }


def forward(
    ops: Operations, depth: int, observations: Array, encoding: str = "standard"
) -> tuple[Array, Array, Array]:
    """The logits, the values (batch × 1) and the colours' features (batch × 4 × width)."""
    inputs = INPUTS[encoding]
    table = ops.layer("table_in", ops.take(observations, inputs.table))
    colors = ops.layer("color_in", ops.take(observations, inputs.colors), table, relu=True)
    for block in range(depth):
        mean = ops.layer(f"mean_{block}", ops.pool(colors))
        colors = ops.layer(f"own_{block}", colors, mean, relu=True, residual=True)
    summary = ops.layer("summary", ops.pool(colors), relu=True)
    outputs = ops.layer("color_out", colors), ops.layer("table_out", summary)
    if encoding == CARDS.name:
        logits = ops.move_logits("move_in", *outputs, observations)
    else:
        logits = ops.logits(*outputs, observations)
    return logits, ops.layer("value_out", summary), colors


# In place of an input, these stand for the numbers 1 and 0. They follow the observation.
ONE, ZERO = STANDARD.size, STANDARD.size + 1


def _logit_terms() -> Places:
    """For each action, the pairs of an output and an input whose products add up to its logit.

    The outputs are numbered through each colour's in turn, and then the table's. Pairs with the
    input ZERO fill up the shorter lists.
    """
    counter = itertools.count()
    *by_color, table = (
        {name: [next(counter) for _ in range(size)] for name, size in outputs.items()}
        for outputs in [*[_COLOR_OUTPUTS] * COLORS, _TABLE_OUTPUTS]
    )
    copies = np.array([_FIELDS[name] for name in ("hand", "unseen", "known_next")])
    seats = np.array([_FIELDS[name] for name in ("hand_sizes", "closeness")])

    def card(color: int, rank: int) -> list[tuple[int, int]]:
        # Gains weigh what is known of the card, and of its rank in all colours. So the lesson
        # that a 5 is safe when no other 5 is unseen is learned once, for every number.
        own = by_color[color]
        terms = [(own["cards"][rank], ONE), (own["lack_gain"][0], _FIELDS["next_lacks_rank"][rank])]
        terms += zip(own["card_gains"], copies[:, color, rank], strict=True)
        for other in range(COLORS):
            terms += zip(by_color[other]["rank_gains"], copies[:, other, rank], strict=True)
        return terms

    actions = []
    for color, own in enumerate(by_color):
        actions += [card(color, rank) for rank in range(RANKS)]
        actions += [[(output, ONE)] for output in own["wild_and_draw_four"]]
    actions += [[(output, ONE)] for output in table["draw_to_catch"]]
    actions += [[(own["color_and_blank"][kind], ONE)] for kind in (0, 1) for own in by_color]
    for distance, output in enumerate(table["swaps"], 1):
        actions.append([(output, ONE), *zip(table["swap_gains"], seats[:, distance], strict=True)])
    longest = max(map(len, actions))
    return np.array([terms + [(0, ZERO)] * (longest - len(terms)) for terms in actions], np.int64)


LOGIT_TERMS = _logit_terms()
