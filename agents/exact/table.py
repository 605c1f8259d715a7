"""An agent that looks its moves up by information state, and the file that stores it."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from uno_env._support.files import PathLike
from uno_env.agents.base import SeededAgent, choices_in, draw_uniforms
from uno_env.agents.neural.weights_file import Tensors, write_weights
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import View
from uno_env.rules import Rules

ARCHITECTURE, ENCODING, TABLE_VERSION = "table", "information_state", 1


def array_types(rules: Rules) -> dict[str, str]:
    """The arrays of a table for these rules.

    Row `i` has the key `keys[i]`, and its actions and probabilities run from `starts[i]` up to
    `starts[i + 1]`. The keys are in ascending order.
    """
    actions = np.min_scalar_type(-len(rules.actions)).name
    return {"keys": "uint64", "starts": "int64", "actions": actions, "probabilities": "float64"}


def key_of(view: View) -> int:
    """Eight bytes that stand for the view's information state."""
    digest = hashlib.blake2b(view.information_state().encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


class TableAgent(SeededAgent):
    """A probability for each action in each information state of one game, from which it draws.

    `solve` and `best_response` make one. `metadata` tells how, with what it measured. It plays
    only its own `rules`, and has no row for a laid-out position or a game with a fine.
    """

    def __init__(
        self, table: Tensors, rules: Rules, metadata: dict[str, Any], name: str, seed: int = 0
    ) -> None:
        super().__init__(name, seed)
        self._table, self.rules, self.metadata = table, rules, metadata

    def probabilities(self, view: View) -> dict[str, float]:
        """The probability of each legal action, by name."""
        legal, probabilities = self._look_up(view)
        return dict(
            zip(map(self.rules.actions.__getitem__, legal), probabilities.tolist(), strict=True)
        )

    def act(self, view: View) -> int:
        """An action drawn from `probabilities`."""
        legal, probabilities = self._look_up(view)
        if len(legal) == 1:
            return legal[0]
        totals, uniform = probabilities.cumsum(), np.empty(1)
        draw_uniforms(self._stream, np.zeros(1, np.int64), uniform)
        return legal[(totals > uniform * totals[-1]).argmax()]

    def save(self, path: PathLike) -> None:
        """Write a weights file that `agents.load` opens."""
        details = {"table_version": TABLE_VERSION, "rules": self.rules.to_dict()}
        write_weights(
            path, self._table, ARCHITECTURE, ENCODING, details | {"training": self.metadata}
        )

    def __deepcopy__(self, memo: object) -> Self:
        return self._twin()

    def _look_up(self, view: View) -> tuple[list[int], NDArray[np.float64]]:
        legal = choices_in(view)
        if view.rules != self.rules and view.rules != replace(
            self.rules, max_steps=view.rules.max_steps
        ):
            raise UnoError(
                f"This table is for the rules ({self.rules}), not ({view.rules}). Play by its "
                "rules, or solve these"
            )
        if len(legal) == 1:
            return legal, np.ones(1)
        keys, key = self._table["keys"], np.uint64(key_of(view))
        row = int(keys.searchsorted(key))
        if row < len(keys) and keys[row] == key:
            entries = slice(*self._table["starts"][row : row + 2])
            if self._table["actions"][entries].tolist() == legal:
                return legal, self._table["probabilities"][entries]
        raise UnoError(
            "This table has no row for what the seat has seen. It knows the games that start "
            "from a deal and have no fines, but no laid-out position"
        )


def table_agent(tensors: Tensors, header: dict[str, Any], path: Path, seed: int = 0) -> TableAgent:
    """The player in a weights file that holds a table."""
    if (version := header.get("table_version")) != TABLE_VERSION:
        raise UnoError(
            f"This is version {short_repr(version)} of the table, and this release reads version "
            f"{TABLE_VERSION}. Upgrade uno-env."
        )
    rules, metadata = Rules.from_dict(header.get("rules")), header.get("training")  # type: ignore[arg-type]
    if not (isinstance(metadata, dict) and _is_table(tensors, rules)):
        raise UnoError("The table's arrays don't fit together: the file is damaged.")
    return TableAgent(tensors, rules, metadata, ARCHITECTURE, seed)


def _is_table(tensors: Tensors, rules: Rules) -> bool:
    found = {name: (array.dtype.name, array.ndim) for name, array in tensors.items()}
    if found != {name: (dtype, 1) for name, dtype in array_types(rules).items()}:
        return False
    keys, starts, actions, probabilities = map(tensors.__getitem__, array_types(rules))
    return bool(
        len(starts) == len(keys) + 1
        and starts[0] == 0
        and starts[-1] == len(actions) == len(probabilities)
        and (starts[1:] > starts[:-1]).all()
        and (keys[1:] > keys[:-1]).all()
        and ((actions >= 0) & (actions < len(rules.actions))).all()
        and ((probabilities >= 0) & (probabilities <= 1)).all()
        and (not len(keys) or np.allclose(np.add.reduceat(probabilities, starts[:-1]), 1))
    )
