"""One learner's seat in each of many games: the core of the environments that have opponents."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from uno_env._support import checks
from uno_env._support.threads import CopyableLock, holding_the_lock
from uno_env.agents.base import FixedActions
from uno_env.agents.envs.seated_games import (
    CALLER,
    OVER,
    RESUME,
    SeatedGames,
    allow_pass_at_the_end,
)
from uno_env.agents.envs.seating import checked_series, is_self, require_teams
from uno_env.agents.loading import load_all, under
from uno_env.agents.naming import listed
from uno_env.agents.neural.home_rules import usual_among
from uno_env.cards import MAX_PLAYERS, NONE
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import EncodingLike, encoding_name
from uno_env.engine import state as engine
from uno_env.engine.chance import seat_seed
from uno_env.engine.compiler.jit import kernel
from uno_env.engine.legal import is_legal
from uno_env.engine.state import States
from uno_env.engine.step import fine_wrong_card, forfeit, is_over
from uno_env.envs.batch import MAX_DEALS_WITHOUT_A_CHOICE, episode_seed, no_choice_error
from uno_env.envs.pool import MAX_GAMES, Indices, Masks, RulesLike, resolve_rule_sets
from uno_env.envs.positions import (
    Position,
    PositionsLike,
    Starts,
    make_starts,
    random_position,
    read_positions,
)
from uno_env.errors import UnoError
from uno_env.game.game import ILLEGAL_ACTION_MODES, Game, View, make_encoder
from uno_env.stored.pickling import OneVersionOnly

Flags = NDArray[np.bool_]

# Stable-Baselines3 saves the observation space with a model. This attribute of the space tells
# `agents.load` how the model is to be asked, and under which rules and decks it trained.
SPACE_ORIGIN = "uno_env_1"

_RAISE, _FORFEIT = map(ILLEGAL_ACTION_MODES.index, ("raise", "forfeit"))


class LearnerStep(NamedTuple):
    """What a step did to each learner. A game may have `ended` in the middle of a series."""

    rewards: Floats
    terminated: Flags
    truncated: Flags
    illegal: Flags
    ended: Flags


@kernel
def _choose_seats(
    games: Indices,
    states: States,
    starts: Starts,
    seed: int,
    episodes: Indices,
    opponents: int,
    partners: int,
    seats: Indices,
    positions: Indices,
    seeds: Indices,
    seating: Indices,
) -> None:
    """Choose each game's seed, position and seating.

    The learner gets a random seat, or the one that is to act in a position. The opponents follow
    it in turn, starting with a random one. Any `partners` are numbered after them.
    """
    count = starts.shape[1]
    for row in range(len(games)):
        game = games[row]
        players = states[game].rules.players
        seeds[row] = episode_seed(seed, game, episodes[game])
        bits = seat_seed(seeds[row], MAX_PLAYERS)  # No seat has this stream.
        seats[game], first = bits % players, bits // players % opponents
        if count:
            position = random_position(seeds[row], count) if episodes[game] else game % count
            positions[game], seats[game] = position, starts[0, position].state.player
        episodes[game] += 1
        seating[row, seats[game]] = CALLER
        for after in range(1, players):
            if partners and states[game].rules.teams and after == players // 2:
                agent = opponents + bits // players // opponents % partners
            else:
                first += 1
                agent = first % opponents
            seating[row, (seats[game] + after) % players] = agent


@kernel
def _punish_illegal(
    games: Indices,
    actions: Indices,
    states: States,
    logs: NDArray[np.int32],
    mode: int,
    illegal: Flags,
) -> None:
    """Flag illegal actions. Unless they raise, punish and replace each by what follows it."""
    for row in range(len(games)):
        game = games[row]
        state = states[game]
        illegal[game] = not is_legal(state, actions[row])
        if mode == _RAISE or not illegal[game]:
            continue
        imposed = NONE
        if mode == _FORFEIT:
            forfeit(state, state.player, logs[game])
        else:
            imposed = fine_wrong_card(state, logs[game])
        actions[row] = RESUME if imposed == NONE else imposed


@kernel
def _settle(
    states: States,
    seats: Indices,
    live: Flags,
    games_left: Indices,
    earlier: NDArray[np.float64],
    returns: NDArray[np.float64],
    lengths: Indices,
    rewards: Floats,
    terminated: Flags,
    truncated: Flags,
    ended: Flags,
) -> None:
    """Write what a step did to each learner, and add it to `returns` and `lengths`.

    `earlier` has the returns of the series before this game.
    """
    for game in range(len(states)):
        state = states[game]
        total = earlier[game] + state.rewards[seats[game]]
        rewards[game], returns[game] = total - returns[game], total
        lengths[game] += live[game]
        ended[game] = live[game] and is_over(state)
        is_last = ended[game] and games_left[game] == 0
        terminated[game] = is_last and state.phase == engine.GAME_OVER
        truncated[game] = is_last and state.phase == engine.TRUNCATED


class LearnerGames(OneVersionOnly):
    """Games in which agents play every seat but `seats[game]`. The caller restarts those that end.

    Game `i` depends on the seed and its own actions alone. An episode is a series. A step shows
    the end of each of its games, and the step after that deals the next one, whatever its action.
    """

    def __init__(
        self,
        rules: RulesLike,
        num_envs: int,
        opponents: Any,
        seed: int | None,
        players: int | None,
        encoding: EncodingLike | None,
        reward: str | None,
        skip_forced: bool,
        illegal_action: str,
        positions: PositionsLike = None,
        partners: Any = None,
        series: int = 1,
    ) -> None:
        positions = read_positions(positions)
        rule_sets = resolve_rule_sets(rules, players, positions)
        self._reward, self._home_rules = reward, usual_among(rule_sets)
        self.seed = checks.checked_seed(seed)
        self._illegal_action = checks.choice("illegal_action", illegal_action, ILLEGAL_ACTION_MODES)
        self.encoding = encoding if callable(encoding) else encoding_name(encoding, rule_sets)
        self.skip_forced = checks.flag("skip_forced", skip_forced)
        self._encoder = make_encoder(self.encoding, rule_sets)
        self.series = checked_series(series, bool(positions))
        agents = load_all(opponents, 0)
        self.num_opponents = len(agents)
        if partners is not None:
            require_teams(rule_sets)
            if any(map(is_self, listed(partners))):
                raise UnoError(
                    'The learner has one seat here, so "self" can\'t be its partner. Use '
                    "UnoVecEnv with a SelfPlayCallback, uno train, or uno_env.env for all seats."
                )
            agents += load_all(partners, 0)
        self.seated = SeatedGames(
            rule_sets,
            checks.whole_number("num_envs", num_envs, 1, MAX_GAMES),
            [under(agent, rule_sets) for agent in agents],
            reward=reward,
            encoder=self._encoder,
            skip_forced=self.skip_forced,
            positions=positions,
        )
        self.games = np.arange(self.seated.size, dtype=np.int64)
        self.seats = np.zeros_like(self.games)
        self.lengths = np.zeros_like(self.games)
        self.returns, self._earlier_returns = np.zeros((2, len(self.games)))
        self._episodes, self._games_left = np.zeros((2, len(self.games)), np.int64)
        self._masks = np.empty(0, np.bool_)
        # False before the first deal, and after an agent or encoding raised in mid-step.
        self._ready = False
        self._should_warn = self._illegal_action == "forfeit"

    @property
    def _lock(self) -> CopyableLock:
        return self.seated.lock

    def action_space(self) -> "spaces.Discrete[Any]":
        return spaces.Discrete(self.seated.num_actions)

    def observation_space(self) -> spaces.Space[Any]:
        space = spaces.Box(self._encoder.low, self._encoder.high, dtype=np.float32)
        name = None if callable(self.encoding) else self.encoding
        decks = FixedActions.of(self.seated.rule_sets).decks
        note = {"encoding": name, "skip_forced": self.skip_forced, "decks": decks}
        setattr(space, SPACE_ORIGIN, note | {"rules": self._home_rules.to_dict()})
        return space

    @holding_the_lock
    def reset(self, seed: int | None, positions: Sequence[Position | None] = (None,)) -> None:
        """Start all games: the next ones of the current seed, or the first ones of `seed`.

        The games take `positions` in turn, for this deal alone. None leaves a game its usual start.
        """
        seated = self.seated
        usual = seated.starts
        # Games with the same position start together. Each position is checked before any does.
        keys = np.array([repr(position) for position in positions], object)
        starts = {
            key: make_starts([position], seated.rule_sets, self._reward) if position else usual
            for key, position in dict(zip(keys, positions, strict=True)).items()
        }
        if seed is not None:
            self.seed = checks.checked_seed(seed)
            self._episodes[:] = 0
        seated.waiting[:] = OVER
        try:
            for key, start in starts.items():
                seated.starts = start
                self.restart(self.games[(keys == key)[self.games % len(keys)]])
        finally:
            seated.starts = usual

    @holding_the_lock
    def restart(self, games: Indices) -> None:
        """Seat new tables, and play up to the learner. If a game ends first, all is done again."""
        seated, self._ready = self.seated, False
        self.lengths[games] = self.returns[games] = self._earlier_returns[games] = 0
        self._games_left[games] = self.series - 1
        counts = (self.num_opponents, len(seated.agents) - self.num_opponents)
        for _ in range(MAX_DEALS_WITHOUT_A_CHOICE):
            if not len(games):
                self._ready = True
                return
            seeds = np.empty(len(games), np.int64)
            seating = np.full((len(games), seated.seats), CALLER, np.int64)
            given = (seated.states, seated.starts, self.seed, self._episodes, *counts)
            _choose_seats(games, *given, self.seats, seated.position_index, seeds, seating)
            self._deal(games, seeds, seating)
            seated.play_on()
            games = games[seated.waiting[games] == OVER]
        raise no_choice_error(seated.rules(games[0]))

    def _deal(self, games: Indices, seeds: Indices, seating: Indices) -> None:
        """A league overrides this, to seat other opponents."""
        self.seated.deal(games, seeds, seating)

    @holding_the_lock
    def step(self, actions: object) -> LearnerStep:
        """Take one action in each game, and play up to the learner. Ended games ignore theirs."""
        self.require_reset()
        mode = ILLEGAL_ACTION_MODES.index(self._illegal_action)
        outcome = self._step(self.seated.action_ids(actions), mode)
        if self._should_warn and outcome.illegal.any():
            self._should_warn = False
            warnings.warn(
                "An illegal action forfeited a game. Choose among the actions that "
                'action_masks() or info["action_mask"] allows.',
                stacklevel=5,
            )
        return outcome

    @holding_the_lock
    def forfeit(self) -> LearnerStep:
        """Lose every game that is under way, as by an illegal action."""
        self.require_reset()
        return self._step(np.full_like(self.games, NONE), _FORFEIT)

    def _step(self, actions: Indices, mode: int) -> LearnerStep:
        seated = self.seated
        live = seated.waiting != OVER
        games, moves = self.games[live], actions[live]
        illegal = np.zeros(seated.size, np.bool_)
        _punish_illegal(games, moves, seated.states, seated.logs, mode, illegal)
        if mode == _RAISE and illegal.any():
            row = illegal[games].argmax()
            seated._refuse(games[row], moves[row])
        self._ready = False
        seated.step(games, moves)
        if self.series > 1 and (goes_on := ~live & (self._games_left > 0)).any():
            self._earlier_returns[goes_on] = self.returns[goes_on]
            seated.deal_next(self.games[goes_on])
            self._games_left[goes_on] -= 1
            live |= goes_on
        seated.play_on()
        self._ready = True

        rewards = np.empty(seated.size, np.float32)
        terminated, truncated, ended = np.empty_like(live), np.empty_like(live), np.empty_like(live)
        given = (seated.states, self.seats, live, self._games_left)
        totals = (self._earlier_returns, self.returns, self.lengths)
        _settle(*given, *totals, rewards, terminated, truncated, ended)
        return LearnerStep(rewards, terminated, truncated, illegal, ended)

    @holding_the_lock
    def cut_short(self, max_steps: int) -> Flags:
        """End the episodes in which the learner has just taken `max_steps` steps, and flag them."""
        reached = self.lengths >= max_steps
        self.lengths[reached] = 0
        self.seated.waiting[reached], self._games_left[reached] = OVER, 0
        return reached

    @holding_the_lock
    def observe_all(self) -> tuple[Floats, Masks]:
        """As `observe`, for every game. It keeps the masks for `action_masks`."""
        observations, masks = self.observe(self.games)
        self._masks = masks.astype(np.bool_)
        return observations, masks

    @holding_the_lock
    def action_masks(self) -> Flags:
        self.require_reset()
        return self._masks.copy()

    @holding_the_lock
    def observe(self, games: Indices) -> tuple[Floats, Masks]:
        """The learner's observation and mask. At the end the mask allows `pass` alone."""
        self.require_reset()
        self._ready = False
        observations, masks = self.seated.observe(games, self.seats[games], self._encoder)
        self._ready = True
        allow_pass_at_the_end(games, self.seated.states, masks)
        return observations, masks

    @holding_the_lock
    def places(self, games: Indices) -> Indices:
        """The learner's place in each of `games`; 0 unless it was played to the end."""
        states = self.seated.states
        finished = states["phase"][games] == engine.GAME_OVER
        return (states["places"][games, self.seats[games]] * finished).astype(np.int64)

    def results(self, games: Indices) -> dict[str, NDArray[Any]]:
        """The infos of `games`, which have ended."""
        places = self.places(games)
        numbers = {"game_in_series": self.seated.game_in_series[games]} if self.series > 1 else {}
        return {"place": places, "is_success": places == 1, **numbers}

    @holding_the_lock
    def game(self, index: int) -> Game:
        self.require_reset()
        return self.seated.game(index)

    @holding_the_lock
    def view(self, index: int) -> View:
        self.require_reset()
        return self.seated.view(index, int(self.seats[index]))

    def require_reset(self) -> None:
        if not self._ready:
            raise UnoError("No game is under way. Call reset() first.")


def seed_for_reset(env: Any, seed: int | None) -> int | None:
    """The seed given to `reset`, or else one from a generator assigned to `env.np_random`."""
    if seed is None and env.np_random_seed == -1:  # Gymnasium marks an assignment so.
        return int(env.np_random.integers(checks.MAX_SEED, dtype=np.int64, endpoint=True))
    return seed
