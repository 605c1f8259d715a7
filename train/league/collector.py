"""Playing the league's games until a rollout is full."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from uno_env._support.checks import MAX_SEED
from uno_env._support.faults import reporting_faults, wrong_result
from uno_env._support.user_code import find_code
from uno_env.agents.envs.seated_games import CALLER, OVER, allow_pass_at_the_end
from uno_env.agents.loading import load
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import observe_many
from uno_env.engine.compiler.jit import kernel
from uno_env.engine.state import TRUNCATED
from uno_env.envs.batch import MAX_DEALS_WITHOUT_A_CHOICE, no_choice_error
from uno_env.envs.pool import Indices
from uno_env.envs.threads import run_on_threads
from uno_env.train.config import TrainConfig
from uno_env.train.league.actor import Actor, Answer, DeviceActor
from uno_env.train.league.games import TrainingGames
from uno_env.train.league.group import WorkerGroup
from uno_env.train.league.opponents import League
from uno_env.train.league.rollout import NO_ROW, OpenChoices, Rollout
from uno_env.train.league.shaping import Shaping
from uno_env.train.league.stalling import cut_penalties
from uno_env.train.networks.base import Trainable

# Called after each step of the games, with the learner's actions and which games have ended.
StepHook = Callable[[Indices, NDArray[np.bool_]], None]
# From a network's scores to the logits that the learner draws from.
Behaviour = Callable[[Floats, OpenChoices], Floats]
# With fewer games, a thread's work takes less time than handing it over.
_GAMES_A_THREAD = 512


class EndedGames(NamedTuple):
    """An entry for each game that ended during a rollout."""

    opponents: Indices  # as the league numbers them
    won: NDArray[np.float64]  # the learner's share of the win
    fair_share: NDArray[np.float64]
    moves: Indices  # in its last round
    truncated: NDArray[np.bool_]


@kernel
def _sample(
    logits: Floats,
    masks: NDArray[np.bool_],
    uniforms: NDArray[np.float64],
    actions: Indices,
    log_probs: Floats,
) -> None:
    """Draw an action for each row, from the softmax over its legal ones."""
    for row in range(len(actions)):
        mask, highest, total = masks[row], -np.inf, 0.0
        for action in range(len(mask)):
            if mask[action]:
                highest = max(highest, logits[row, action])
        for action in range(len(mask)):
            if mask[action]:
                total += np.exp(logits[row, action] - highest)
        left = uniforms[row] * total
        for action in range(len(mask)):
            if mask[action]:
                actions[row] = action
                left -= np.exp(logits[row, action] - highest)
                if left < 0:
                    break
        log_probs[row] = logits[row, actions[row]] - highest - np.log(total)


class Collector:
    """This worker's share of the games. `seconds` tells where the last rollout's time went."""

    def __init__(
        self,
        config: TrainConfig,
        network: Trainable,
        behaviour: Behaviour,
        league: League,
        group: WorkerGroup,
        device: torch.device,
    ) -> None:
        self._network, self._league, self._group = network, league, group
        self._behaviour, self._threads = behaviour, config.threads
        share = group.share_of(config.games)
        self.games = _make_games(config, network, league, share)
        rules, seats = self.games.states["rules"], self.games.seats
        self._players, self._series = rules["players"].astype(np.int64), config.series
        self._sides = self._players >> rules["teams"]
        self._paid = self.games.states["rewards"]
        self._opponents = np.zeros(len(share), np.int64)
        self._memory = np.zeros((len(share), seats, network.memory_size), np.float32)
        self._lots = np.zeros((len(share), seats))

        self._target = max(config.rollout_size // group.size, 1)
        columns = network.encoder.size + network.hidden_columns
        widths = (columns, network.memory_size, self.games.num_actions)
        end_rows = len(share) * seats * (config.series > 1)  # that the last step may add
        self.rollout = Rollout(
            self._target + end_rows, self.games.rule_sets, seats, *widths, device
        )
        self._shaping = None
        if config.shaping is not None:
            function = find_code("shaping", config.shaping)
            self._shaping = Shaping(function, self.rollout, network.encoder)
        self._penalties = np.zeros(self.rollout.capacity, np.float32)
        # While a device answers for one half of the games, the processor steps the other.
        self._make_actor = Actor if device.type == "cpu" else DeviceActor
        middle = len(share) // 2 if device.type != "cpu" else 0
        self._parts = [part for part in (slice(0, middle), slice(middle, len(share))) if part.stop]
        self._is_dealt = False
        self.seconds: dict[str, float] = defaultdict(float)

    def collect(
        self, random: np.random.Generator, with_advice: bool, on_step: StepHook | None = None
    ) -> tuple[int, EndedGames]:
        """Fill the rollout. Returns how many decisions the learner made, and how games ended."""
        games, rollout = self.games, self.rollout
        self.seconds.clear()
        self._clock = time.perf_counter()
        games.agents[: len(self._league.agents)] = self._league.agents
        actor = self._make_actor(self._network, rollout)
        rollout.drop_complete_rows()
        self._penalties[:] = 0
        self._uncounted = rollout.size  # rows that are no new decisions
        ended: list[tuple[NDArray[np.generic], ...]] = []
        if self._is_dealt:
            games.renew(self._target, random)
        else:
            self._deal(np.arange(games.size), random)
            self._is_dealt = True

        def play(part: slice) -> Iterator[None]:
            idle_steps = 0
            while rollout.complete < self._target:
                self._group.check_alive()
                games.ask_agents()
                acting = actions = part.start + (games.waiting[part] == CALLER).nonzero()[0]
                advice = games.advice(acting) if with_advice and len(acting) else 0
                self._count_time("opponents")
                if len(acting):
                    rows, choices, wait = self._ask(actor, acting)
                    rollout.advice[rows] = advice
                    yield
                    actions = self._choose(acting, rows, choices, wait(), random)
                    self._on_threads(games.step, acting, actions)
                over = part.start + (games.waiting[part] == OVER).nonzero()[0]
                if len(over) or not ended:
                    last_rows = rollout.open_rows[over]
                    ended.append(self._end(over))
                    goes_on = games.game_in_series[over] < self._series
                    if goes_on.any():
                        self._deal_next(over[goes_on], last_rows[goes_on], actor, random)
                    self._deal(over[~goes_on], random)
                self._count_time("environment")
                if on_step:
                    on_step(actions, np.bincount(over, minlength=games.size) > 0)
                idle_steps = 0 if len(acting) else idle_steps + 1
                if idle_steps == MAX_DEALS_WITHOUT_A_CHOICE:
                    raise no_choice_error(games.rules(part.start))

        for _ in zip_longest(*map(play, self._parts)):
            pass
        if self._shaping:
            self._shaping.apply()
            self._penalties *= self._shaping.loss_scale
        rollout.rewards -= self._penalties
        return rollout.size - self._uncounted, _ended_games(
            *map(np.concatenate, zip(*ended, strict=True))
        )

    def _deal(self, games: Indices, random: np.random.Generator) -> None:
        sizes = (self._sides[games], self._players[games])
        self._opponents[games], seating = self._league.seat(*sizes, random)
        self._memory[games] = 0
        self._lots[games] = random.random((len(games), self.games.seats))
        self._on_threads(
            self.games.deal, games, random.integers(MAX_SEED, size=len(games)), seating
        )

    def _deal_next(
        self,
        games: Indices,
        last_rows: Indices,
        actor: Actor | DeviceActor,
        random: np.random.Generator,
    ) -> None:
        """Go on with these series. `last_rows` has each seat's last decision, or NO_ROW."""
        if self._memory.size:
            rollout, seats = self.rollout, self.games.seats_of(CALLER, games)
            rows = rollout.add(*seats, np.zeros(len(seats[0])))
            choices, wait = actor.ask(rows, partial(self._describe_ends, *seats))
            _, rollout.values[rows], self._memory[seats] = wait()
            rollout.actions[rows] = rollout.advice[rows] = choices.masks.argmax(axis=1)
            rollout.log_probs[rows], rollout.lots[rows] = 0, self._lots[seats]
            last = last_rows[games.searchsorted(seats[0]), seats[1]]
            rollout.end_rows[last[last != NO_ROW]] = rows.start + np.flatnonzero(last != NO_ROW)
            self._uncounted += len(last)
        self._lots[games] = random.random((len(games), self.games.seats))
        self.games.deal_next(games)

    def _describe_ends(self, games: Indices, seats: Indices, *arrays: NDArray[Any]) -> None:
        self._describe(games, seats, *arrays)
        allow_pass_at_the_end(games, self.games.states, arrays[1].view(np.int8))

    def _ask(
        self, actor: Actor | DeviceActor, acting: Indices
    ) -> tuple[slice, OpenChoices, Callable[[], Answer]]:
        """Open a row of the rollout for the learner's decision in each of these games."""
        rollout, seats = self.rollout, (acting, self.games.players[acting])
        rows = rollout.add(*seats, self._paid[seats])
        self._paid[seats], rollout.lots[rows] = 0, self._lots[seats]
        return rows, *actor.ask(rows, partial(self._describe, *seats))

    def _describe(
        self,
        games: Indices,
        seats: Indices,
        inputs: Floats,
        masks: NDArray[np.bool_],
        memory: Floats,
    ) -> None:
        self._observe(games, seats, inputs, masks)
        self._network.write_hidden_inputs(self.games.states, games, inputs)
        if memory.size:
            memory[:] = self._memory[games, seats]
        self._count_time("environment")

    def _choose(
        self,
        acting: Indices,
        rows: slice,
        choices: OpenChoices,
        answer: Answer,
        random: np.random.Generator,
    ) -> Indices:
        """Draw the learner's actions, and finish their rows."""
        rollout = self.rollout
        scores, rollout.values[rows], memory = answer
        if memory.size:
            self._memory[acting, self.games.players[acting]] = memory
        given = (self._behaviour(scores, choices), choices.masks, random.random(len(acting)))
        self._on_threads(_sample, *given, rollout.actions[rows], rollout.log_probs[rows])
        self._count_time("rollout")
        return rollout.actions[rows]

    def _observe(
        self, games: Indices, seats: Indices, out: Floats, masks: NDArray[np.bool_]
    ) -> None:
        encoder, states = self._network.encoder, self.games.states

        def observe(games: Indices, seats: Indices, *outputs: NDArray[Any]) -> None:
            observe_many(states, games, seats, encoder.code, *outputs)

        self._on_threads(observe, games, seats, out, masks.view(np.int8))
        if encoder.function:
            with reporting_faults("encoding", encoder.function):
                self.games.finish(out, games, seats, encoder)
            if not np.isfinite(out).all():
                raise wrong_result("encoding", encoder.function, "gave NaN or infinity.")

    def _end(self, over: Indices) -> tuple[NDArray[np.generic], ...]:
        """Pay the learner's seats in games that are over. Returns what `_ended_games` takes."""
        states = self.games.states
        which, seats = np.nonzero(self.rollout.open_rows[over] != NO_ROW)
        games, truncated = over[which], states["phase"][over] == TRUNCATED
        rows = self.rollout.end(games, seats, self._paid[games, seats])
        if truncated.any():
            self._penalties[rows] = cut_penalties(states[games])
        if self._shaping and len(rows):
            encoder = self._network.encoder
            out = np.empty((len(rows), encoder.size), np.float32)
            self._observe(games, np.ascontiguousarray(seats), out, self.rollout.masks[rows])
            self._shaping.last_observations[rows] = out.reshape(-1, *encoder.shape)
        columns = (states["rules"]["players"], states["places"], states["steps"])
        return truncated, *(each[over] for each in (self._opponents, self.games.seating, *columns))

    def _on_threads(self, function: Callable[..., None], *arrays: NDArray[Any]) -> None:
        """Call it on shares of the arrays' rows. Games with logs may run Python, so keep to one."""
        threads = min(self._threads, len(arrays[0]) // _GAMES_A_THREAD)
        if threads <= 1 or self.games.logs.size:
            return function(*arrays)

        def on_share(start: int, stop: int) -> None:
            function(*(each[start:stop] for each in arrays))

        run_on_threads(on_share, threads, len(arrays[0]))

    def _count_time(self, part: str) -> None:
        """Put the time since the last call down to this part."""
        before, self._clock = self._clock, time.perf_counter()
        self.seconds[part] += self._clock - before


def _make_games(
    config: TrainConfig, network: Trainable, league: League, share: range
) -> TrainingGames:
    first = share.start % len(config.rules)
    teachers = [] if config.teacher is None else [load(config.teacher)]
    return TrainingGames(
        config.rules[first:] + config.rules[:first],
        config.cut_after,
        np.random.default_rng([share.start, config.seed]),
        len(share),
        [*league.agents, *teachers],
        reward=config.reward,
        encoder=network.encoder,
        positions=config.positions or (),
        adviser=len(league.agents) if teachers else None,
    )


def _ended_games(
    truncated: NDArray[np.bool_],
    opponents: Indices,
    seating: Indices,
    players: Indices,
    places: Indices,
    moves: Indices,
) -> EndedGames:
    # A partner counts as the learner, as they win together.
    is_learner = (seating == CALLER) | (seating != opponents[:, None])
    is_learner &= np.arange(seating.shape[1]) < players[:, None]
    is_winner = (places == 1) & ~truncated[:, None]
    won = (is_winner & is_learner).sum(1) / np.maximum(is_winner.sum(1), 1)
    return EndedGames(opponents, won, is_learner.sum(1) / players, moves, truncated)
