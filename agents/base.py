"""What an agent is, and the base of those that play many games at once."""

import copy
import functools
import hashlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from uno_env._support import checks
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import EncodingLike, encoding_name
from uno_env.engine.chance import Stream, random_fraction, seat_seed, seed_stream
from uno_env.engine.compiler.jit import kernel
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import View
from uno_env.rules import Rules
from uno_env.stored.pickling import OwnsArrays


@runtime_checkable
class Agent(Protocol):
    """Any object with `act`. If it also has `reset(seed)`, that is called before each game.

    Within a series, `next_game(view, seed)` is called in its place, if the agent has that too. The
    view is of the end of the game before.
    """

    def act(self, view: View) -> int | str:
        """The id or name of one of `view.legal_actions`."""


class AgentError(UnoError):
    """An agent raised an exception, chose an illegal action or ran out of time."""


def name_of(agent: object) -> str:
    """The agent's own `name`, or else its class's."""
    name = getattr(agent, "name", None)
    return name if isinstance(name, str) and name else type(agent).__name__


@kernel
def _seed(stream: Stream, seed: int) -> None:
    seed_stream(stream, seed)


@kernel
def draw_uniforms(streams: Stream, which: NDArray[np.int64], out: NDArray[np.float64]) -> None:
    """One random number from each of the streams that `which` picks."""
    for row in range(len(which)):
        out[row] = random_fraction(streams[which[row] :])


class SeededAgent(OwnsArrays):
    """An agent whose random choices follow from its last `reset`, alone or in a batch."""

    def __init__(self, name: str, seed: int | None = 0) -> None:
        self.name = name
        self._stream = np.zeros(1, np.uint64)
        self.reset(seed)

    def reset(self, seed: int | None = None) -> None:
        """Seed the agent's own random stream."""
        _seed(self._stream, checks.checked_seed(seed))

    def _twin(self) -> Self:
        """A copy that has its own random stream, and shares all else, such as weights."""
        twin = copy.copy(self)
        twin._stream = self._stream.copy()
        return twin

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"


def choices_in(view: object) -> list[int]:
    """The legal actions of a view whose seat is to act."""
    if not isinstance(view, View):
        raise UnoError(f"An agent acts on a View, from game.view(seat), not on {short_repr(view)}.")
    if not (actions := view.legal_actions):
        raise UnoError(f"Seat {view.seat} isn't to act. Use the view of game.current_player.")
    return actions


class FixedActions(NamedTuple):
    """The outputs of a network that has one for each action's id, and so knows only some decks.

    `decks` has a digest of each one's actions. If they are unknown, only the count is checked.
    """

    size: int
    decks: tuple[str, ...] = ()

    @classmethod
    def of(cls, rule_sets: Sequence[Rules]) -> Self:
        decks = dict.fromkeys(_digest(rules.actions) for rules in rule_sets)
        return cls(max(len(rules.actions) for rules in rule_sets), tuple(decks))

    def check(self, rule_sets: Sequence[Rules]) -> None:
        is_as_wide = any(len(rules.actions) == self.size for rules in rule_sets)
        for rules in rule_sets:
            is_known = _digest(rules.actions) in self.decks if self.decks else is_as_wide
            if not is_known or len(rules.actions) > self.size:
                raise UnoError(
                    f"This network has {self.size} outputs, for the actions of another deck than "
                    f"that of {short_repr(str(rules))}. Use generalist, heuristic or a network "
                    "with the encoding 'cards', which play any deck."
                )


@functools.lru_cache(maxsize=256)
def _digest(actions: tuple[str, ...]) -> str:
    return hashlib.blake2b("\n".join(actions).encode(), digest_size=8).hexdigest()


def with_columns(array: NDArray[Any], count: int) -> NDArray[Any]:
    """The rows, cut off or filled up with zeros to this length."""
    missing = count - array.shape[1]
    return np.pad(array, ((0, 0), (0, missing))) if missing > 0 else array[:, :count]


class BatchAgent(SeededAgent):
    """Any network as an agent, from a function of batched observations and boolean masks.

    The function returns an action id for each row, or a score for each action, of which the best
    legal one is taken. With `sample`, scores are logits to draw from. It is only asked where there
    is a choice. The default encoding is that of the rules.
    """

    # A recurrent network carries this many numbers from each choice of a seat to its next. `act`
    # keeps them in `_memory`, and `SeatedGames` keeps them for each seat of each game.
    _memory_size = 0
    _memory: Floats | None = None
    # Whether it is also asked where only one action is legal, so that its memory moves on there.
    _sees_forced_moves = False
    # Set if the function takes masks of one width, which other masks are then given.
    _actions: FixedActions | None = None

    def __init__(
        self,
        function: Callable[[Floats, NDArray[np.bool_]], ArrayLike],
        encoding: EncodingLike | None = None,
        *,
        name: str | None = None,
        sample: bool = False,
        seed: int | None = 0,
    ) -> None:
        if not callable(function):
            raise UnoError(
                f"Give a function of observations and masks, not {short_repr(function)}."
            )
        if not callable(encoding):
            encoding_name(encoding)
        super().__init__(name or str(getattr(function, "__name__", type(function).__name__)), seed)
        self.encoding = encoding
        self._function, self._sample = function, checks.flag("sample", sample)

    def act(self, view: View) -> int:
        """The function's action for one view."""
        legal = choices_in(view)
        self._check_rules((view.rules,))
        if len(legal) == 1 and not self._sees_forced_moves:
            return legal[0]
        masks, uniforms = np.zeros((1, len(view.rules.actions)), bool), np.empty(1)
        masks[0, legal] = True
        draw_uniforms(self._stream, np.zeros(1, np.int64), uniforms)
        observations = view.observation(self.encoding)[None]
        actions, _ = self._choose(observations, masks, uniforms, self._memory)
        return actions[0].item()

    def _check_rules(self, rule_sets: Sequence[Rules]) -> None:
        """Refuse rules whose deck the agent's encoding or outputs don't fit."""
        if not callable(self.encoding):
            encoding_name(self.encoding, rule_sets)
        if self._actions:
            self._actions.check(rule_sets)

    def _answer(
        self, observations: Floats, masks: NDArray[np.bool_], memory: Floats | None
    ) -> ArrayLike:
        """The function's answer. A recurrent network also updates each row of `memory`."""
        return self._function(observations, masks.copy())

    def _choose(
        self,
        observations: Floats,
        masks: NDArray[np.bool_],
        uniforms: NDArray[np.float64],
        memory: Floats | None = None,
    ) -> tuple[NDArray[Any], NDArray[np.float64] | None]:
        """An action for each row, not yet checked, and the policy if `uniforms` drew from one."""
        columns = masks.shape[1]
        masks = with_columns(masks, self._actions.size) if self._actions else masks
        answer = np.asarray(self._answer(observations, masks, memory))
        if answer.shape == masks.shape[:1]:
            return answer, None
        if answer.shape != masks.shape or np.isnan(answer[masks]).any():
            raise UnoError(
                f"Expected {len(masks)} action ids, or {len(masks)} × {masks.shape[1]} scores with "
                f"no NaN, not an array of shape {answer.shape}."
            )
        if not self._sample:
            return legal_scores(answer, masks).argmax(axis=1), None
        policy = with_columns(self._policy(answer, observations, masks), columns)
        totals = policy.cumsum(axis=1)
        return (totals > uniforms[:, None] * totals[:, -1:]).argmax(axis=1), policy

    def _remember_ends(self, observations: Floats, actions: int, memory: Floats) -> None:
        """Move each row of `memory` on by a game's end, as by a decision that is thrown away."""
        masks = np.ones((len(memory), self._actions.size if self._actions else actions), np.bool_)
        self._answer(observations, masks, memory)

    def _policy(
        self, scores: NDArray[Any], observations: Floats, masks: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        """The probabilities that a sampling agent draws from."""
        return probabilities_of(scores, masks)


def can_remember(agent: object) -> bool:
    """Whether it could carry anything from one game to the next, as any code of a user's could."""
    is_ours = isinstance(agent, SeededAgent) and type(agent).__module__.startswith("uno_env.")
    return not is_ours or type(agent) is BatchAgent or "act" in vars(agent)


def keeps_its_seed(agent: object) -> bool:
    """Whether its `reset` is ours, and so shows the seed to no code of a user's."""
    return isinstance(agent, SeededAgent) and type(agent).reset.__module__.startswith("uno_env.")


def hidden_seed(game_seed: int, seat: int) -> int:
    """A seat's seed, from which the game's own seed and its deal can't be worked out."""
    digest = hashlib.blake2b(f"{game_seed} {seat}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


def agent_seed(agent: object, game_seed: int, seat: int) -> int:
    """The seed for the agent's `reset`. Ours get the one that compiled code gives them too."""
    return seat_seed(game_seed, seat) if keeps_its_seed(agent) else hidden_seed(game_seed, seat)


def memory_size_of(agent: object) -> int:
    """How many numbers a recurrent network carries through a game, or 0 for any other agent."""
    return agent._memory_size if isinstance(agent, BatchAgent) else 0


def legal_scores(scores: NDArray[Any], masks: NDArray[np.bool_]) -> NDArray[Any]:
    """The scores, in which any legal action beats any illegal one."""
    return np.where(masks, np.clip(scores.astype(np.float32, copy=False), -1e30, 1e30), -np.inf)


def probabilities_of(logits: NDArray[Any], masks: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The softmax over each row's legal actions."""
    legal = legal_scores(logits, masks).astype(np.float64)
    weights = np.exp(legal - legal.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
