"""The Gymnasium environment: one learner's seat among agents."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from uno_env._support.threads import CopyableLock, holding_the_lock
from uno_env.agents.envs.learner_games import LearnerGames, LearnerStep, seed_for_reset
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import EncodingLike
from uno_env.envs.positions import PositionsLike, players_in, position_option, read_positions
from uno_env.envs.render_modes import RENDER_METADATA, checked_render_mode, render_frame
from uno_env.errors import IllegalActionError
from uno_env.game.game import Game
from uno_env.rules import Rules, resolve_rules


class SeatEnv(gymnasium.Env[Floats, Any]):
    """`gymnasium.make("uno_env:Uno-v0")`. A step lasts until the learner is asked again.

    Each deal gives the learner a random seat, or in a position the one that is to act.

    - `opponents` is whatever `agents.load` takes, or a list of those. They fill the other seats in
      turn, starting anywhere in the list, so a name that is given twice is met twice as often.
    - `partners` is the same for the seat opposite, in pairs. Each table gets a random one.
    - `series` is how many games an episode has, at one table. Each one's end is a step whose mask
      allows `pass` alone, and whose info has `game_in_series`, from 1.

    The other arguments are those of `uno_env.env`, but an illegal action forfeits by default.
    """

    metadata = dict(RENDER_METADATA)  # noqa: RUF012

    def __init__(
        self,
        rules: Rules | str = "official",
        players: int | None = None,
        encoding: EncodingLike | None = None,
        reward: str | None = None,
        skip_forced: bool = False,
        illegal_action: str = "forfeit",
        render_mode: str | None = None,
        opponents: Any = "heuristic",
        positions: PositionsLike = None,
        partners: Any = None,
        series: int = 1,
    ) -> None:
        self.render_mode = checked_render_mode(render_mode)
        listed = read_positions(positions)
        rules = resolve_rules(rules, players_in(listed, rules, players))
        settings = (encoding, reward, skip_forced, illegal_action, listed or None, partners, series)
        self._learner = LearnerGames(rules, 1, opponents, None, None, *settings)
        super().reset(seed=self._learner.seed)  # This makes `np_random_seed` the games' seed.
        self.observation_space = self._learner.observation_space()
        self.action_space = self._learner.action_space()
        self._has_ended = False

    @property
    def seat(self) -> int:
        """The learner's seat in this game."""
        self._learner.require_reset()
        return int(self._learner.seats[0])

    @property
    def game(self) -> Game:
        """A copy of the game, hidden cards included."""
        return self._learner.game(0)

    @property
    def _lock(self) -> CopyableLock:
        return self._learner._lock

    @holding_the_lock
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Deal `Game(rules, seed)`, or with no seed the next game of the last one.

        `options={"position": {...}}` starts this game from the arguments of `Game.from_position`.
        If you assign a generator to `np_random`, each reset without a seed draws one from it.
        """
        self._learner.reset(seed_for_reset(self, seed), [position_option(options)])
        super().reset(seed=None if seed is None else int(seed))
        self._has_ended = False
        return self._observe()

    @holding_the_lock
    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """Take an action, by id or name, and let the others play."""
        move = self._learner.seated.rules(0)._catalog.action_id(action)
        self._require_live_game()
        return self._report(self._learner.step(np.array([move])))

    @holding_the_lock
    def _forfeit(self) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """End the game as an illegal action would, without the warning. Returns as `step` does."""
        self._require_live_game()
        return self._report(self._learner.forfeit())

    def _require_live_game(self) -> None:
        if self._has_ended:
            raise IllegalActionError("The game is over. Call reset() for a new one.")

    def _report(self, outcome: LearnerStep) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        terminated, truncated = outcome.terminated.item(), outcome.truncated.item()
        self._has_ended = terminated or truncated
        observation, info = self._observe()
        info["illegal_action"] = outcome.illegal.item()
        if outcome.ended.item():
            results = self._learner.results(self._learner.games)
            info |= {key: value.item() for key, value in results.items()}
        return observation, outcome.rewards.item(), terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which of `rules.actions` are legal. At the end of a game, `pass` alone."""
        return self._learner.action_masks()[0]

    @holding_the_lock
    def render(self) -> Any:
        """Show the learner's view, as `render_mode` says."""
        return render_frame(self._learner.view(0), self.render_mode)

    def _observe(self) -> tuple[Floats, dict[str, Any]]:
        observations, masks = self._learner.observe_all()
        if self.render_mode == "human":
            self.render()
        return observations[0], {"action_mask": masks[0]}
