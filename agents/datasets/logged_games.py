"""Playing a batch of games, and keeping just enough to play them again without the agents."""

from typing import NamedTuple

import numpy as np

from uno_env.agents.base import AgentError, hidden_seed, name_of
from uno_env.agents.envs.seated_games import BatchAnswer, SeatedGames
from uno_env.agents.external.asking import ask_probabilities, has_probabilities
from uno_env.agents.external.global_chance import seed_global_chance
from uno_env.cards import MAX_PLAYERS
from uno_env.encodings.layout import Floats
from uno_env.envs.pool import Indices

_ROUNDING = 1e-3  # how far from 1 an agent's probabilities may add up


class Answers(NamedTuple):
    """What the agents answered, game after game. Scripts aren't asked, as they can be run again.

    Each action has as many `probabilities` as there were legal actions.
    """

    actions: Indices
    probabilities: Floats


class LoggedGames(SeatedGames):
    """Games between agents, which log each answer with the probabilities that it was drawn by."""

    _log: list[tuple[Indices, Indices, Indices, Floats]]

    def play(self, seeds: Indices, seating: Indices) -> Answers:
        """Play one game to its end for each seed."""
        nothing = np.empty(0, np.int64)
        self._log = [(nothing, nothing, nothing, np.empty(0, np.float32))]
        seed_global_chance(hidden_seed(int(seeds[0]), MAX_PLAYERS))
        self.deal(np.arange(len(seeds), dtype=np.int64), seeds, seating)
        self.play_on()
        games, actions, counts, probabilities = map(np.concatenate, zip(*self._log, strict=True))
        games = games.astype(np.int16)  # which NumPy sorts in linear time
        return Answers(
            actions[np.argsort(games, kind="stable")],
            probabilities[np.argsort(np.repeat(games, counts), kind="stable")],
        )

    def _ask_batch(self, index: int, games: Indices) -> BatchAnswer:
        actions, masks, policy = choices = super()._ask_batch(index, games)
        rows, legal = np.divmod(np.flatnonzero(masks.view(bool)), masks.shape[1])
        probabilities = legal == actions[rows] if policy is None else policy[rows, legal]
        self._log.append((games, actions, np.bincount(rows), probabilities.astype(np.float32)))
        return choices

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
                f"The agent {name_of(agent)!r} took {view.rules.actions[action]!r}, to which its "
                "probabilities(view) gave no chance. They must be the odds of act(view)."
            )
        games, actions, counts = np.array([[game], [action], [len(legal)]], np.int64)
        self._log.append((games, actions, counts, probabilities.astype(np.float32)))
        return action
