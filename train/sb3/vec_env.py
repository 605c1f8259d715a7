"""The Stable-Baselines3 VecEnv."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from uno_env._support import checks
from uno_env._support.threads import CopyableLock, holding_the_lock
from uno_env.agents.envs.learner_games import LearnerGames, LearnerStep
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import EncodingLike
from uno_env.envs.pool import Indices, RulesLike
from uno_env.envs.positions import PositionsLike, position_option
from uno_env.envs.render_modes import RENDER_METADATA, checked_render_mode, render_frame
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import Game
from uno_env.train.sb3.self_play import LeagueGames, includes_self


class UnoVecEnv(VecEnv):
    """One learner's seat in each of many games, all stepped by the same compiled calls.

    The arguments are those of Gymnasium's `Uno-v0`, and `rules` may be a list, given to the games
    in turn. `"self"` among the `opponents` or `partners` needs a `SelfPlayCallback`. The info of a
    game that ends has `place`, `is_success` (first place) and `illegal_action`. That of an episode
    also has what a `Monitor` would add.

    Without a `seed`, here or on the model, the games are fresh.
    """

    def __init__(
        self,
        rules: RulesLike = "official",
        num_envs: int = 1024,
        opponents: Any = "heuristic",
        seed: int | None = None,
        *,
        players: int | None = None,
        encoding: EncodingLike | None = None,
        reward: str | None = None,
        skip_forced: bool = False,
        illegal_action: str = "forfeit",
        render_mode: str | None = None,
        positions: PositionsLike = None,
        partners: Any = None,
        series: int = 1,
    ) -> None:
        self.render_mode = checked_render_mode(render_mode)
        kind: Any = LeagueGames if any(map(includes_self, (opponents, partners))) else LearnerGames
        self._learner: LearnerGames = kind(
            rules=rules,
            num_envs=num_envs,
            opponents=opponents,
            seed=seed,
            players=players,
            encoding=encoding,
            reward=reward,
            skip_forced=skip_forced,
            illegal_action=illegal_action,
            positions=positions,
            partners=partners,
            series=series,
        )
        self._actions: object = None
        self._start_time = time.time()
        actions = self._learner.action_space()
        super().__init__(len(self._learner.games), self._learner.observation_space(), actions)
        self.metadata["render_fps"] = RENDER_METADATA["render_fps"]

    @property
    def _lock(self) -> CopyableLock:
        return self._learner._lock

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Have the next `reset` deal the first games of `seed`. Seeds 0 and 1 share no game."""
        self._seeds = [checks.checked_seed(seed)] * self.num_envs
        return self._seeds

    @holding_the_lock
    def reset(self) -> Floats:
        """Deal new games, and play each up to the learner's first decision.

        A `position` from `set_options` starts its game from the arguments of `Game.from_position`.
        """
        if len(self._options) != self.num_envs:
            raise UnoError(
                f"set_options takes one dict, or a list of {self.num_envs}, "
                f"not of {len(self._options)}."
            )
        self._learner.reset(self._seeds[0], [position_option(each) for each in self._options])
        self._reset_seeds()
        self._reset_options()
        self._show(self._learner.games)
        return self._learner.observe_all()[0]

    def step_async(self, actions: NDArray[Any]) -> None:
        """Keep the actions for `step_wait`, which does the work."""
        self._actions = actions

    @holding_the_lock
    def step(self, actions: NDArray[Any]) -> VecEnvStepReturn:
        """Take the actions. A game that ends starts again within the same step."""
        return super().step(actions)

    @holding_the_lock
    def step_wait(self) -> VecEnvStepReturn:
        """Take the actions that `step_async` kept."""
        actions, self._actions = self._actions, None
        outcome = self._learner.step(actions)
        self._show(self._learner.games)
        dones = outcome.terminated | outcome.truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if len(ended := np.flatnonzero(outcome.ended)):
            results = self._learner.results(ended) | {"illegal_action": outcome.illegal[ended]}
            for key, column in results.items():
                for game, value in zip(ended.tolist(), column.tolist(), strict=True):
                    infos[game][key] = value
        if len(ended := np.flatnonzero(dones)):
            self._describe_endings(ended, outcome, infos)
            self._learner.restart(ended)
            self._show(ended)
        return self._learner.observe_all()[0], outcome.rewards, dones, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, games × actions."""
        return self._learner.action_masks()

    def game(self, index: int) -> Game:
        """A copy of one game, hidden cards included."""
        return self._learner.game(index)

    def get_images(self) -> Sequence[NDArray[Any] | None]:
        """A picture of each learner's view."""
        views = map(self._learner.view, range(self.num_envs))
        return [render_frame(view, "rgb_array") for view in views]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """This object's attribute, once for each index: the games have none of their own."""
        return [getattr(self, attr_name)] * len(self._chosen(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Refused, as it would change no game."""
        raise UnoError(f"Can't set {short_repr(attr_name)} on the games. Make a new UnoVecEnv.")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """The result of `action_masks` or `render` for each game."""
        games = self._chosen(indices)
        if method_name == "action_masks":
            return list(self.action_masks()[games])
        if method_name == "render":
            return [render_frame(self._learner.view(game), self.render_mode) for game in games]
        raise AttributeError(
            f"The games have action_masks and render, not {short_repr(method_name)}."
        )

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """True for `Monitor` alone, whose work is built in."""
        return [wrapper_class is Monitor] * len(self._chosen(indices))

    def close(self) -> None:
        """There is nothing to release."""

    def _show(self, games: Indices) -> None:
        if self.render_mode == "human":
            self.env_method("render", indices=games.tolist())

    def _chosen(self, indices: VecEnvIndices) -> Indices:
        games = self._learner.games
        return games if indices is None else games[list(self._get_indices(indices))]

    def _describe_endings(
        self, ended: Indices, outcome: LearnerStep, infos: list[dict[str, Any]]
    ) -> None:
        learner, seconds = self._learner, time.time() - self._start_time
        columns = (learner.returns, learner.lengths, outcome.truncated)
        for game, observation, total, length, truncated in zip(
            ended.tolist(),
            learner.observe(ended)[0],
            *(column[ended].tolist() for column in columns),
            strict=True,
        ):
            infos[game] |= {
                "terminal_observation": observation,
                "TimeLimit.truncated": truncated,
                "episode": {"r": total, "l": length, "t": seconds},
            }
