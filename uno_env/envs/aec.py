"""The PettingZoo environment. It does its own checking, as the usual wrappers cost many steps."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numba
import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from uno_env._support import checks
from uno_env._support.threads import CopyableLock, holding_the_lock
from uno_env.cards import NONE
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import EncodingLike, observe_one
from uno_env.encodings.position import encode_positions, position_layout
from uno_env.engine.state import CLASSIC_STATE, GAME_OVER, WIDE_STATE, layout_for, reward_name
from uno_env.envs.batch import MAX_DEALS_WITHOUT_A_CHOICE, episode_seed, no_choice_error
from uno_env.envs.positions import (
    Position,
    PositionsLike,
    game_from,
    make_starts,
    players_in,
    position_option,
    random_position,
    read_positions,
)
from uno_env.envs.render_modes import RENDER_METADATA, checked_render_mode, render_frame
from uno_env.errors import IllegalActionError, UnoError, short_repr, unknown
from uno_env.game.game import ILLEGAL_ACTION_MODES, Game, make_encoder
from uno_env.rules import Rules, resolve_rules
from uno_env.stored.pickling import OneVersionOnly

_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)  # NumPy would look them up at each step.
_NOT_STARTED = "No game is under way. Call reset() first."


class raw_env(OneVersionOnly, AECEnv):  # type: ignore[misc]
    """A game of UNO between `player_0`, `player_1` and so on, who all end on the same step.

    An observation has `observation`, in the given `encoding`, and `action_mask`.

    - `reward` is `win`, `rank` or `points`.
    - `skip_forced` takes the decisions that have one legal action without asking.
    - `illegal_action` is `raise`, `forfeit` or `penalty`. What is no action, such as -1, always
      raises.
    - `render_mode` is `ansi` (text), `human` (prints) or `rgb_array` (pixels).
    - `positions` is a list of the arguments of `Game.from_position`, or a JSON file of one. Games
      start from the first, and then from random ones. A preset takes its table size from them.
    """

    metadata: ClassVar = {"name": "uno_v0", "is_parallelizable": False, **RENDER_METADATA}

    def __init__(
        self,
        rules: Rules | str = "official",
        players: int | None = None,
        encoding: EncodingLike | None = None,
        reward: str | None = None,
        skip_forced: bool = False,
        illegal_action: str = "raise",
        render_mode: str | None = None,
        positions: PositionsLike = None,
    ) -> None:
        self._lock = CopyableLock()
        self._positions = read_positions(positions)
        self._rules = resolve_rules(rules, players_in(self._positions, rules, players))
        self._reward = reward_name(self._rules, reward)
        make_starts(self._positions, [self._rules], reward)  # This refuses a bad position now.
        self._skip_forced = checks.flag("skip_forced", skip_forced)
        self._illegal_action = checks.choice("illegal_action", illegal_action, ILLEGAL_ACTION_MODES)
        self.render_mode = checked_render_mode(render_mode)
        self._encoder = encoder = make_encoder(encoding, self._rules)
        self._size, self._is_flat = encoder.size, len(encoder.shape) == 1
        self._num_actions, self._is_wide = len(self._rules.actions), not self._rules._fits_classic
        self._pays_each_round = self._reward == "points" and self._rules.scoring != "none"

        self.possible_agents = [f"player_{seat}" for seat in range(self._rules.players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        # Each agent has spaces of its own, because a space holds the state of its `sample`.
        self.action_spaces = {agent: spaces.Discrete(self._num_actions) for agent in self._seats}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(encoder.low, encoder.high, dtype=np.float32),
                action_mask=spaces.Box(0, 1, (self._num_actions,), np.int8),
            )
            for agent in self._seats
        }
        high = position_layout(layout_for(self._rules)).high
        self.state_space = spaces.Box(np.zeros_like(high), high, dtype=np.float32)

        self.agents: list[str] = []
        self._game: Game | None = None
        self._seed, self._episode = checks.checked_seed(None), 0

    @property
    def game(self) -> Game:
        """The game being played, hidden cards included. Step the environment, or a copy of this."""
        if self._game is None:
            raise UnoError(_NOT_STARTED)
        return self._game

    def observation_space(self, agent: str) -> spaces.Dict:
        """The same object at every call."""
        return self.observation_spaces[self._known(agent)]

    def action_space(self, agent: str) -> "spaces.Discrete[Any]":
        """The ids of `rules.actions`. The same object at every call."""
        return self.action_spaces[self._known(agent)]

    @holding_the_lock
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal `Game(rules, seed)`, or with no seed the next game of the last one.

        `options={"position": {...}}` starts this game from the arguments of `Game.from_position`.
        """
        first = (self._seed, self._episode) if seed is None else (checks.checked_seed(seed), 0)
        self._game = game = self._next_game(*first, position_option(options))
        game._lock = self._lock  # A thread that reads `env.game` takes turns with the steps.
        self.agents = agents = self.possible_agents.copy()
        self.agent_selection = agents[game._player]
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in agents}
        self._paid = [0.0] * len(agents)
        self._has_ended = False
        if self.render_mode == "human":
            self.render()

    def step(self, action: int | str | np.integer | None) -> None:
        """Take the selected agent's action, by id or name. After the end, each agent gives None."""
        self._lock.acquire()  # `with` takes twice as long, which would show in so short a call.
        try:
            game = self._game
            if game is None or self._has_ended:
                self._leave(action)
                return
            move: Any = int(action) if type(action) is np.int64 else action
            if not (type(move) is int and 0 <= move < self._num_actions and game._play(move)):
                game.step(move, illegal_action=self._illegal_action)
            if self._skip_forced:
                _play_forced(game)
            if self._pays_each_round or game._phase >= GAME_OVER:
                self._settle(game)
            self.agent_selection = self.possible_agents[game._player]
            if self.render_mode == "human":
                self.render()
        finally:
            self._lock.release()

    def observe(self, agent: str) -> dict[str, Any]:
        """What the agent may know, in fresh arrays. The mask is empty unless it is to act."""
        game, encoder = self._game or self.game, self._encoder
        try:
            seat = self._seats[agent]
        except (KeyError, TypeError):
            raise UnoError(unknown("agent", agent, self._seats)) from None
        observation, mask = np.empty(self._size, _FLOAT32), np.empty(self._num_actions, _INT8)
        if encoder.function:
            with self._lock:  # The mask and the view are of one moment.
                observe_one(game._states, seat, encoder.code, observation, mask)
                return {"observation": encoder.call(game.view(seat)), "action_mask": mask}
        _observer(self._is_wide)(game._states, seat, encoder.code, observation, mask)
        if not self._is_flat:
            observation = observation.reshape(encoder.shape)
        return {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """The selected agent's observation, reward since it last acted, two flags and info."""
        if not self.agents:
            raise UnoError(_NOT_STARTED)
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """The agent to step next, until all have left."""
        if self._game is None:
            raise UnoError(_NOT_STARTED)
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    @holding_the_lock
    def state(self) -> Floats:
        """The whole position, for a centralised critic: `encodings.STATE`, or `CARDS_STATE`."""
        return encode_positions(self.game._states)[0]

    @holding_the_lock
    def render(self) -> Any:
        """Show the table with every hand, as `render_mode` says."""
        return render_frame(self.game, self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if self._game is not None:
            self._game._lock = self._lock

    def _known(self, agent: object) -> str:
        if isinstance(agent, str) and agent in self._seats:
            return agent
        raise UnoError(unknown("agent", agent, self._seats))

    def _next_game(self, base_seed: int, first_episode: int, given: Position | None) -> Game:
        positions = [given] if given else self._positions
        for episode in range(first_episode, first_episode + MAX_DEALS_WITHOUT_A_CHOICE):
            seed = episode_seed(base_seed, 0, episode) if episode else base_seed
            which = random_position(seed, len(positions)) if positions and episode else 0
            position = positions[which] if positions else None
            game = game_from(position, self._rules, seed, self._reward)
            if self._skip_forced:
                _play_forced(game)
            if not game.is_over:
                self._seed, self._episode = base_seed, episode + 1
                return game
        raise no_choice_error(self._rules)

    def _settle(self, game: Game) -> None:
        """Pass on what the game has paid since the last call, and whether it has ended."""
        totals = game.rewards
        self._cumulative_rewards[self.agent_selection] = 0.0
        for agent, total, paid in zip(self.agents, totals, self._paid, strict=True):
            self.rewards[agent] = total - paid
            self._cumulative_rewards[agent] += total - paid
        self._paid, self._has_ended = totals, game.is_over
        if self._has_ended:
            flags = self.truncations if game.is_truncated else self.terminations
            flags.update(dict.fromkeys(self.agents, True))

    def _leave(self, action: object) -> None:
        if not self.agents:
            raise UnoError(_NOT_STARTED)
        if action is not None:
            raise IllegalActionError(
                f"The game is over. Step {self.agent_selection} with None, not "
                f"{short_repr(action)}, or call reset()."
            )
        self._was_dead_step(None)


@functools.cache
def _observer(is_wide: bool) -> Callable[..., None]:
    """`observe_one` without numba's look at the types of its arguments, which is half its time."""
    if numba.config.DISABLE_JIT:
        return observe_one
    states = np.empty(1, WIDE_STATE if is_wide else CLASSIC_STATE)
    examples = states, 0, 0, np.empty(1, _FLOAT32), np.empty(1, _INT8)
    return observe_one.compile(tuple(map(numba.typeof, examples)))  # type: ignore[attr-defined]


def _play_forced(game: Game) -> None:
    while game._forced != NONE:
        game._play(game._forced)


env = raw_env
"""The same as `raw_env`. PettingZoo adds checking wrappers to its `env`; this one needs none."""
