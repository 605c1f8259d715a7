"""Trained networks as agents."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from uno_env._support import checks
from uno_env.agents.base import BatchAgent, FixedActions, choices_in, probabilities_of
from uno_env.agents.neural.bluffing import BLUFFING_ENCODINGS, mixing_bluffs
from uno_env.agents.neural.frozen import FrozenNetwork
from uno_env.agents.neural.numpy_network import NumpyNetwork
from uno_env.agents.neural.weights_file import Tensors, check_color_sharing
from uno_env.cards import NUM_ACTIONS
from uno_env.encodings import CARDS
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import EncodingLike, built_in_encoder
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import View


class NetworkAgent(BatchAgent):
    """A trained network, as `agents.load` gives it. It takes its likeliest action.

    With `sample=true` it draws its actions, and with `sample=bluffs` only whether to play a +4 or
    to challenge one. `metadata` is its file's header, whose `training` tells what made it.

    A network with memory can't judge a position apart from its game. Call `reset()`, and then
    `act(view)` at each of its seat's decisions. `probabilities` doesn't move the memory on.
    """

    def __init__(
        self,
        network: FrozenNetwork,
        encoding: EncodingLike,
        metadata: dict[str, Any],
        sample: bool | str = False,
        actions: FixedActions | None = None,
        **options: Any,
    ) -> None:
        only_bluffs = isinstance(sample, str) and checks.plain_name(sample) == "bluffs"
        self._mixes_only_bluffs = only_bluffs and encoding in BLUFFING_ENCODINGS
        if not (self._mixes_only_bluffs or isinstance(sample, bool | np.bool_)):
            choices = "true, false or bluffs" if encoding in BLUFFING_ENCODINGS else "true or false"
            raise UnoError(f"sample must be {choices}, not {short_repr(sample)}.")
        self._network, self._memory_size, self.metadata = network, network.memory_size, metadata
        self._actions = actions
        super().__init__(network, encoding, sample=bool(sample), **options)

    def reset(self, seed: int | None = None) -> None:
        """Seed the agent's random stream, and clear any memory, which only `act` moves on."""
        super().reset(seed)
        self._memory: Floats = np.zeros((1, self._memory_size), np.float32)

    def next_game(self, view: View, seed: int | None = None) -> None:
        """As `reset`, between the games of a series. Any memory stays, and takes in the end."""
        memory = self._memory
        if self._memory_size:
            self._check_rules((view.rules,))
            ending = view.observation(self.encoding)[None]
            self._remember_ends(ending, len(view.rules.actions), memory)
        self.reset(seed)
        self._memory = memory

    def predict(
        self, observations: ArrayLike, masks: ArrayLike
    ) -> tuple[NDArray[np.float64], Floats]:
        """The probability of each action, and the reward that the seat expects, for each row.

        It takes observations in the agent's `encoding` with their action masks: one, or a batch
        with any number of leading axes. An illegal action has probability 0.
        """
        rows, legal, batch_shape = self._checked_batch(observations, masks)
        logits, values = self._network.evaluate(rows, legal)
        # A seat that isn't to act has a value, but no legal action.
        acting = legal.any(axis=1)
        probabilities = np.zeros(legal.shape)
        probabilities[acting] = probabilities_of(logits[acting], legal[acting])
        return probabilities.reshape(*batch_shape, legal.shape[1]), values.reshape(batch_shape)

    def probabilities(self, view: View) -> dict[str, float]:
        """The network's probability for each legal action, by name."""
        probabilities, names = self._predict_view(view)[0], view.rules.actions
        return {names[action]: float(probabilities[action]) for action in view.legal_actions}

    def win_estimate(self, view: View) -> float:
        """The chance of winning for the seat to act, by a network trained on the `win` reward.

        In a match, and where more than two sides play on for places, playouts measure it instead.
        """
        self._network.check_values()
        value, rules = float(self._predict_view(view)[1]), view.rules
        sides = rules.players // (2 if rules.teams else 1)
        if rules.scoring != "none" or (rules.ending == "last_left" and sides > 2):
            # A match is too long for its value to be learned well, and a place is not a win.
            return float(resolve_name("uno_env.agents.search.move_values:win_chance")(view))
        loss = -1 / (sides - 1)
        return min(max((value - loss) / (1 - loss), 0.0), 1.0)

    def _twin(self) -> Self:
        twin = super()._twin()
        twin._memory = self._memory.copy()
        return twin

    def _answer(
        self, observations: Floats, masks: NDArray[np.bool_], memory: Floats | None
    ) -> Floats:
        if memory is None or not self._memory_size:
            return self._network(observations, masks)
        logits, _, memory[:] = self._network.step(observations, masks, memory)
        return logits

    def _policy(
        self, scores: NDArray[Any], observations: Floats, masks: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        if self._mixes_only_bluffs:
            return mixing_bluffs(scores, observations, masks, str(self.encoding))
        return super()._policy(scores, observations, masks)

    def _predict_view(self, view: View) -> tuple[NDArray[np.float64], Floats]:
        legal = choices_in(view)
        self._check_rules((view.rules,))
        masks = np.zeros(
            (1, self._actions.size if self._actions else len(view.rules.actions)), np.bool_
        )
        masks[0, legal] = True
        observations = view.observation(self.encoding)[None]
        logits, values, _ = self._network.step(observations, masks, self._memory)
        return probabilities_of(logits, masks)[0], values[0]

    def _checked_batch(
        self, observations: ArrayLike, masks: ArrayLike
    ) -> tuple[Floats, NDArray[np.bool_], tuple[int, ...]]:
        """The observations and masks with one leading axis, and the leading axes as given."""
        rows, legal = _as_array("observations", observations), _as_array("masks", masks)
        actions = self._actions.size if self._actions else NUM_ACTIONS
        if self.encoding == CARDS.name and not self._actions and legal.ndim:
            actions = legal.shape[-1] or actions  # It plays any deck.
        if legal.shape[-1:] != (actions,) or not ((legal == 0) | (legal == 1)).all():
            raise UnoError(
                f"A mask is a 0 or 1 for each of the {actions} actions, and these masks "
                f"(shape {legal.shape}) aren't. Give the environment's action_mask."
            )
        batch_shape = legal.shape[:-1]
        is_built_in = isinstance(self.encoding, str)
        shape = (
            built_in_encoder(self.encoding).shape if is_built_in else rows.shape[legal.ndim - 1 :]
        )
        if rows.shape != (*batch_shape, *shape):
            raise UnoError(
                f"Masks of shape {legal.shape} need observations of shape "
                f"{(*batch_shape, *shape)}, not {rows.shape}. This network reads the encoding "
                f"{short_repr(self.encoding)}."
            )
        with np.errstate(over="ignore"):
            rows = np.ascontiguousarray(rows, np.float32).reshape(-1, *shape)
        if not np.isfinite(rows).all():
            raise UnoError("The observations hold NaN or infinity. Give finite numbers.")
        return rows, legal.astype(np.bool_).reshape(-1, actions), batch_shape


def _as_array(name: str, given: ArrayLike) -> NDArray[Any]:
    try:
        if (array := np.asarray(given)).dtype.kind in "biuf":
            return array
    except (TypeError, ValueError, RuntimeError):
        pass
    raise UnoError(f"The {name} must be a NumPy array of numbers, not {short_repr(given)}.")


def color_sharing_agent(
    tensors: Tensors, header: dict[str, Any], path: Path, sample: bool | str = False, seed: int = 0
) -> NetworkAgent:
    """The player in a weights file of our own architecture."""
    network = NumpyNetwork(check_color_sharing(tensors, header))
    return NetworkAgent(network, header["encoding"], header, sample, name="network", seed=seed)
