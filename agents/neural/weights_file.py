"""The file of a trained network: safetensors, with one JSON header. Loading it runs no code."""

import json
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from uno_env._support import checks
from uno_env._support.files import (
    PathLike,
    as_path,
    errors_prefixed_with,
    parse_json,
    read_bytes,
    write_atomically,
)
from uno_env.agents.base import FixedActions
from uno_env.agents.neural import network
from uno_env.cards import NUM_ACTIONS
from uno_env.encodings import CARDS, LAYOUTS
from uno_env.encodings.moves import MOST_ACTIONS
from uno_env.errors import UnoError, short_repr
from uno_env.rules import Rules
from uno_env.stored import formats
from uno_env.stored.reader import upgraded

Tensors = dict[str, NDArray[Any]]


class _AnyDeck(FixedActions):
    """Outputs that follow the links of the encoding `cards`, and so belong to no one deck."""

    def check(self, rule_sets: Sequence[Rules]) -> None:
        """No deck has more actions."""


WEIGHTS_NAME = "weights.safetensors"  # in a run folder
ENCODINGS = tuple(network.INPUTS)
CLASSIC_ACTIONS = FixedActions.of([Rules()])
ANY_DECK = _AnyDeck(MOST_ACTIONS, ("any",))
MAX_WIDTH, MAX_DEPTH = 1024, 16
MAX_WEIGHTS_BYTES = 256 * 2**20
_MAX_HEADER_BYTES = 4 * 2**20
_MAX_ACTIONS = 1024
_HEADER_KEY = "uno_env"


def write_tensors(path: PathLike, tensors: Tensors, header: dict[str, Any]) -> None:
    write_atomically(path, safetensors.numpy.save(tensors, {_HEADER_KEY: json.dumps(header)}))


def read_tensors(
    path: PathLike, format: formats.Format, limit: int
) -> tuple[Tensors, dict[str, Any]]:
    """The arrays and the header of a file of ours."""
    content = read_bytes(path, limit)
    with errors_prefixed_with(path):
        header_size = int.from_bytes(content[:8], "little")
        try:
            if header_size > _MAX_HEADER_BYTES:
                raise ValueError
            tensors = safetensors.numpy.load(content)
        except (safetensors.SafetensorError, ValueError, KeyError, TypeError):
            raise UnoError("This isn't a safetensors file of ours, or it is cut off.") from None
        # The library reads metadata from a path only, which could be another file by now.
        metadata = json.loads(content[8 : 8 + header_size]).get("__metadata__") or {}
        header = parse_json(metadata.get(_HEADER_KEY, "null"))
        return tensors, upgraded(header, format)


def shape_of(tensors: Tensors) -> tuple[int, int]:
    """The width and depth of a network."""
    return len(tensors["summary.bias"]), sum(name.startswith("own_") for name in tensors) // 2


def encoding_of(tensors: Tensors) -> str:
    """An encoding that fits a network's layers."""
    return CARDS.name if "move_in.bias" in tensors else "standard"


def write_weights(
    path: PathLike,
    tensors: Tensors,
    architecture: str,
    encoding: str,
    details: dict[str, Any],
    actions: FixedActions | None = CLASSIC_ACTIONS,
) -> None:
    """Write a network of any architecture. `details` are the header's keys that are its own."""
    header = {
        **formats.WEIGHTS.header,
        "architecture": architecture,
        **actions_header(actions),
        **encoding_header(encoding),
        **details,
    }
    write_tensors(path, tensors, header)


def save_weights(
    path: PathLike, tensors: Tensors, encoding: str, training: dict[str, Any], **more: Any
) -> None:
    """Write a colour-sharing network. `training` tells what made it, and `more` adds keys."""
    width, depth = shape_of(tensors)
    details = {"width": width, "depth": depth, "training": training, **more}
    actions = None if encoding == CARDS.name else CLASSIC_ACTIONS
    write_weights(path, tensors, network.ARCHITECTURE, encoding, details, actions)


def weights_path(path: PathLike) -> Path:
    """A weights file's own path, or that of a run folder's."""
    return as_path(path) / WEIGHTS_NAME if as_path(path).is_dir() else as_path(path)


def read_weights(path: PathLike) -> tuple[Tensors, dict[str, Any]]:
    """The arrays and header of a weights file. Its architecture has yet to check the arrays."""
    tensors, header = read_tensors(path, formats.WEIGHTS, MAX_WEIGHTS_BYTES)
    with errors_prefixed_with(path):
        fixed_actions(header)
    return tensors, header


def actions_header(actions: FixedActions | None) -> dict[str, Any]:
    """The header's keys for a model's outputs. None stands for those of any deck."""
    if actions is None or actions == CLASSIC_ACTIONS:
        return {"actions": actions and actions.size}
    return {"actions": actions.size, "decks": list(actions.decks)}


def fixed_actions(header: dict[str, Any]) -> FixedActions | None:
    """The reverse of `actions_header`. It refuses a model for another release's classic deck."""
    if header.get("actions") is None and header.get("encoding") == CARDS.name:
        return None
    count = checks.whole_number("actions", header.get("actions"), 1, _MAX_ACTIONS)
    if isinstance(decks := header.get("decks"), list):
        actions = FixedActions(count, tuple(map(str, decks)))
        return ANY_DECK if actions == ANY_DECK else actions
    if count != NUM_ACTIONS:
        raise UnoError(
            f"This model chooses among {count} actions, and this release has {NUM_ACTIONS}. "
            "Use the release that wrote it."
        )
    return CLASSIC_ACTIONS


def check_color_sharing(tensors: Tensors, header: dict[str, Any]) -> Tensors:
    """The arrays in float32, if they are the colour-sharing network that the header describes."""
    check_encoding(header)
    width = checks.whole_number("width", header.get("width"), 1, MAX_WIDTH)
    depth = checks.whole_number("depth", header.get("depth"), 0, MAX_DEPTH)
    check_layers(tensors, width, depth, header["encoding"])
    return {name: tensor.astype(np.float32) for name, tensor in tensors.items()}


def encoding_header(encoding: str) -> dict[str, Any]:
    """The header's keys for an encoding. A user's own function has no version."""
    version = LAYOUTS[encoding].version if encoding in LAYOUTS else None
    return {"encoding": encoding, "encoding_version": version}


def check_encoding(header: dict[str, Any], readable: Container[str] = ENCODINGS) -> None:
    """Refuse a model that was trained on other observations than today's of these encodings."""
    encoding, version = header.get("encoding"), header.get("encoding_version")
    if str(encoding) not in readable or version != LAYOUTS[str(encoding)].version:
        raise UnoError(
            f"This model reads version {short_repr(version)} of the encoding "
            f"{short_repr(encoding)}, which this release doesn't have for such a network. "
            "Use the release that wrote it."
        )


def check_layers(tensors: Tensors, width: int, depth: int, encoding: str | None = None) -> None:
    """Refuse arrays that aren't the finite weights of a network of this size."""
    expected: dict[str, tuple[int, ...]] = {}
    for layer, shape in network.layer_shapes(
        width, depth, encoding or encoding_of(tensors)
    ).items():
        expected |= {f"{layer}.weight": shape, f"{layer}.bias": shape[:1]}
    for name in sorted(expected.keys() | tensors.keys()):
        tensor = tensors.get(name)
        if tensor is None or tensor.shape != expected.get(name) or tensor.dtype.kind != "f":
            raise UnoError(
                f"The layer {short_repr(name)} doesn't fit the network: the file is damaged."
            )
        if not (abs(tensor) <= np.finfo(np.float32).max).all():
            raise UnoError(f"The layer {name!r} has numbers that aren't finite.")
