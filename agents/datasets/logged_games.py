"""Playing a batch of games, and keeping just enough to play them again without the agents."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.base import Agent, AgentError, BatchAgent, name_of
from uno_env.agents.envs.seated_games import SeatedGames, plays_in_batches
from uno_env.agents.external.asking import ask_probabilities, has_probabilities
from uno_env.cards import ACTION_NAMES, NUM_ACTIONS
from uno_env.encodings.layout import Floats
from uno_env.envs.pool import Indices
from uno_env.rules import Rules

_ROUNDING = 1e-3  # how far from 1 an agent's probabilities may add up


class Answers(NamedTuple):
    """What the agents answered, game after game. Scripts aren't asked, as they can be run again.

    Each action has as many `probabilities` as there were legal actions.
    """

    actions: Indices
    probabilities: Floats


class _Listener:
    """Stands in for a batch agent's `_answer`, so that a network runs once for each decision."""

    def __init__(self, agent: BatchAgent) -> None:
        self._answer = agent._answer

    def __call__(
        self, observations: Floats, masks: NDArray[np.bool_], memory: Floats | None
    ) -> Any:
        self.observations, self.masks = observations, masks
        self.answer = np.asarray(self._answer(observations, masks, memory))
        return self.answer


def _listened_to(agent: Agent) -> Agent:
    if not (isinstance(agent, BatchAgent) and plays_in_batches(agent)):
        return agent
    twin = agent._twin()
    twin._answer = _Listener(agent)  # type: ignore[method-assign]
    return twin


class LoggedGames(SeatedGames):
    """Games between agents, which log each answer with the probabilities that it was drawn by."""

    def __init__(self, rules: Rules, size: int, agents: Sequence[Agent], reward: str) -> None:
        super().__init__([rules], size, [_listened_to(each) for each in agents], reward=reward)
        self._log: list[tuple[Indices, Indices, Indices, Floats]] = []

    def play(self, seeds: Indices, seating: Indices) -> Answers:
        """Play one game to its end for each seed."""
        nothing = np.empty(0, np.int64)
        self._log = [(nothing, nothing, nothing, np.empty(0, np.float32))]
        self.deal(np.arange(len(seeds), dtype=np.int64), seeds, seating)
        self.play_on()
        games, actions, counts, probabilities = map(np.concatenate, zip(*self._log, strict=True))
        games = games.astype(np.int16)  # which NumPy sorts in linear time
        return Answers(
            actions[np.argsort(games, kind="stable")],
            probabilities[np.argsort(np.repeat(games, counts), kind="stable")],
        )

    def _ask_batch(self, index: int, games: Indices) -> Indices:
        actions = super()._ask_batch(index, games)
        agent: Any = self.agents[index]
        masks, answer = agent._answer.masks, agent._answer.answer
        rows, legal = np.divmod(np.flatnonzero(masks), NUM_ACTIONS)
        if answer.ndim == 2 and agent._sample:
            probabilities = agent._policy(answer, agent._answer.observations, masks)[rows, legal]
        else:
            probabilities = legal == actions[rows]
        self._log.append((games, actions, np.bincount(rows), probabilities.astype(np.float32)))
        return actions

    def _ask_one(self, index: int, game: int) -> int:
        seat = int(self.players[game])
        agent, view = self._agent_in(index, game, seat), self.view(game, seat)
        legal, stated = view.legal_actions, None
        if has_probabilities(agent):
            stated = ask_probabilities(agent, view, _ROUNDING, self.seeds[game])
        action = super()._ask_one(index, game)
        probabilities = np.equal(legal, action) if stated is None else stated
        if not probabilities[legal.index(action)]:
            raise AgentError(
                f"The agent {name_of(agent)!r} took {ACTION_NAMES[action]!r}, to which its "
                "probabilities(view) gave no chance. They must be the odds of act(view)."
            )
        games, actions, counts = np.array([[game], [action], [len(legal)]], np.int64)
        self._log.append((games, actions, counts, probabilities.astype(np.float32)))
        return action
