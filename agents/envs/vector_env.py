"""The native Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from uno_env._support import checks
from uno_env._support.threads import CopyableLock, holding_the_lock
from uno_env.agents.envs.learner_games import Flags, LearnerGames, seed_for_reset
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import EncodingLike
from uno_env.envs.pool import RulesLike
from uno_env.envs.positions import PositionsLike, position_option
from uno_env.envs.render_modes import RENDER_METADATA, checked_render_mode, render_frame
from uno_env.errors import UnoError
from uno_env.game.game import Game

_MAX_EPISODE_STEPS = 2**63 - 1
_AUTORESET_MODES = {"nextstep": AutoresetMode.NEXT_STEP, "samestep": AutoresetMode.SAME_STEP}


class SeatVectorEnv(VectorEnv[Floats, Any, Any]):
    """`gymnasium.make_vec("uno_env:Uno-v0", num_envs)`: all games in the same compiled calls.

    The arguments are those of `SeatEnv`, and `rules` may be a list, given to the games in turn. An
    episode that ends starts again at the next step, which ignores its action, or within the same
    one under `AutoresetMode.SAME_STEP`. `max_episode_steps` truncates one after that many of the
    learner's steps, as Gymnasium's `TimeLimit` does.
    """

    metadata = {**RENDER_METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1024,
        rules: RulesLike = "official",
        *,
        players: int | None = None,
        encoding: EncodingLike | None = None,
        reward: str | None = None,
        skip_forced: bool = False,
        illegal_action: str = "forfeit",
        render_mode: str | None = None,
        opponents: Any = "heuristic",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        positions: PositionsLike = None,
        partners: Any = None,
        series: int = 1,
        max_episode_steps: int | None = None,
    ) -> None:
        self._max_episode_steps = None
        if max_episode_steps not in (None, -1):  # `gymnasium.make` takes -1 for no limit.
            self._max_episode_steps = checks.whole_number(
                "max_episode_steps", max_episode_steps, 1, _MAX_EPISODE_STEPS
            )
        self.render_mode = checked_render_mode(render_mode)
        mode_name = getattr(autoreset_mode, "value", autoreset_mode)
        mode = _AUTORESET_MODES[checks.choice("autoreset_mode", mode_name, _AUTORESET_MODES)]
        self.metadata = {**self.metadata, "autoreset_mode": mode}
        self._restarts_at_once = mode is AutoresetMode.SAME_STEP
        settings = (encoding, reward, skip_forced, illegal_action, positions, partners, series)
        self._learner = LearnerGames(rules, num_envs, opponents, None, players, *settings)
        super().reset(seed=self._learner.seed)  # This makes `np_random_seed` the games' seed.
        self.num_envs = len(self._learner.games)
        self.single_observation_space = self._learner.observation_space()
        self.single_action_space = self._learner.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended = self._learner.games[:0]

    @property
    def _lock(self) -> CopyableLock:
        return self._learner._lock

    @holding_the_lock
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Deal all games: the next ones of the last seed, or the first ones of `seed`.

        `options={"position": {...}}` starts each of these games from that position.
        """
        if options and "reset_mask" in options:
            raise UnoError("reset_mask isn't offered: games that end start again by themselves.")
        self._learner.reset(seed_for_reset(self, seed), [position_option(options)])
        super().reset(seed=None if seed is None else int(seed))
        self._ended = self._learner.games[:0]
        return self._observe()

    @holding_the_lock
    def step(self, actions: Any) -> tuple[Floats, Floats, Flags, Flags, dict[str, Any]]:
        """Take one action id in each game, and let the others play."""
        learner = self._learner
        rewards, terminated, truncated, illegal, games_ended = learner.step(actions)
        if self._max_episode_steps:
            truncated |= learner.cut_short(self._max_episode_steps)
        dones = terminated | truncated
        ended = np.flatnonzero(dones)
        if self._restarts_at_once:
            info = self._infos(~dones, illegal, games_ended) | self._final_infos(dones, illegal)
        else:
            info = self._infos(np.ones_like(dones), illegal, games_ended | dones)
            ended, self._ended = self._ended, ended
        learner.restart(ended)
        observations, masks = self._observe()
        return observations, rewards, terminated, truncated, info | masks

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, games × actions. Where a game has just ended, `pass` alone."""
        return self._learner.action_masks()

    def game(self, index: int) -> Game:
        """A copy of one game, hidden cards included."""
        return self._learner.game(index)

    @holding_the_lock
    def render(self) -> tuple[Any, ...]:
        """Show each learner's view, as `render_mode` says."""
        views = map(self._learner.view, range(self.num_envs))
        return tuple(render_frame(view, self.render_mode) for view in views)

    def _infos(self, games: Flags, illegal: Flags, ended: Flags) -> dict[str, Any]:
        """What the step did in the flagged `games`."""
        info = _reported(games, illegal_action=illegal & games)
        if (ended := ended & games).any():
            results = self._learner.results(self._learner.games)
            info |= _reported(ended, **{key: column * ended for key, column in results.items()})
        return info

    def _final_infos(self, dones: Flags, illegal: Flags) -> dict[str, Any]:
        """The last step of the games that are about to be dealt again."""
        if not dones.any():
            return {}
        final = np.full(self.num_envs, None)
        masks = np.zeros((self.num_envs, self._learner.seated.num_actions), np.int8)
        observations, masks[dones] = self._learner.observe(np.flatnonzero(dones))
        final[dones] = np.fromiter(observations, object)
        final_info = self._infos(dones, illegal, dones) | _reported(dones, action_mask=masks)
        return _reported(dones, final_obs=final, final_info=final_info)

    def _observe(self) -> tuple[Floats, dict[str, Any]]:
        observations, masks = self._learner.observe_all()
        if self.render_mode == "human":
            self.render()
        return observations, _reported(np.ones(self.num_envs, np.bool_), action_mask=masks)


def _reported(present: Flags, **columns: Any) -> dict[str, Any]:
    """Infos as Gymnasium batches them: beside each key, `_key` tells which games have it."""
    return columns | {f"_{key}": present.copy() for key in columns}
