"""Playing the league's games until a rollout is full."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from uno_env._support.checks import MAX_SEED
from uno_env._support.faults import reporting_faults, wrong_result
from uno_env._support.user_code import find_code
from uno_env.agents.envs.seated_games import CALLER, OVER, SeatedGames
from uno_env.agents.loading import load
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import observe_many
from uno_env.engine.compiler.jit import kernel
from uno_env.engine.state import TRUNCATED
from uno_env.envs.batch import MAX_DEALS_WITHOUT_A_CHOICE, no_choice_error
from uno_env.envs.pool import Indices
from uno_env.train.config import TrainConfig
from uno_env.train.league.group import WorkerGroup
from uno_env.train.league.opponents import League
from uno_env.train.league.rollout import NO_ROW, OpenChoices, Rollout
from uno_env.train.league.shaping import Shaping
from uno_env.train.league.stalling import cut_penalties, with_round_limit
from uno_env.train.networks.base import Forward, Trainable

# Called after each step of the games, with the learner's actions and which games have ended.
StepHook = Callable[[Indices, NDArray[np.bool_]], None]
# From a network's scores to the logits that the learner draws from.
Behaviour = Callable[[Floats, OpenChoices], Floats]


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
        highest, total = -np.inf, 0.0
        for action in range(masks.shape[1]):
            if masks[row, action]:
                highest = max(highest, logits[row, action])
        for action in range(masks.shape[1]):
            if masks[row, action]:
                total += np.exp(logits[row, action] - highest)
        left = uniforms[row] * total
        for action in range(masks.shape[1]):
            if masks[row, action] and not left < 0:
                actions[row] = action
                left -= np.exp(logits[row, action] - highest)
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
        self._network, self._league, self._group, self._device = network, league, group, device
        self._behaviour = behaviour
        share = group.share_of(config.games)
        rule_sets = [with_round_limit(rules, config.cut_after) for rules in config.rules]
        first = share.start % len(rule_sets)
        teachers = [] if config.teacher is None else [load(config.teacher)]
        self.games = SeatedGames(
            rule_sets[first:] + rule_sets[:first],
            len(share),
            [*league.agents, *teachers],
            reward=config.reward,
            encoder=network.encoder,
            positions=config.positions or (),
            adviser=len(league.agents) if teachers else None,
        )
        rules, seats = self.games.states["rules"], self.games.seats
        self._sides = rules["players"].astype(np.int64) >> rules["teams"]
        self._paid = self.games.states["rewards"]
        self._opponents = np.zeros(len(share), np.int64)
        self._memory = np.zeros((len(share), seats, network.memory_size), np.float32)
        self._lots = np.zeros((len(share), seats))

        self._target = max(config.rollout_size // group.size, 1)
        columns = network.encoder.size + network.hidden_columns
        by_game = [rule_sets[game % len(rule_sets)] for game in share]
        widths = (columns, network.memory_size, self.games.num_actions)
        self.rollout = Rollout(self._target, by_game, seats, *widths)
        self._shaping = None
        if config.shaping is not None:
            function = find_code("shaping", config.shaping)
            self._shaping = Shaping(function, self.rollout, network.encoder)
        self._penalties = np.zeros(self.rollout.capacity, np.float32)
        self._forward: Forward  # made anew for each rollout, from the weights as they then are
        self.seconds: dict[str, float] = defaultdict(float)

    def collect(
        self, random: np.random.Generator, with_advice: bool, on_step: StepHook | None = None
    ) -> tuple[int, EndedGames]:
        """Fill the rollout. Returns how many decisions the learner made, and how games ended."""
        games, rollout = self.games, self.rollout
        games.agents[: len(self._league.agents)] = self._league.agents
        self._forward = self._network.for_rollout(self._device)
        rollout.drop_complete_rows()
        self._penalties[:] = 0
        self.seconds.clear()
        (lot_random,) = random.spawn(1)
        carried, idle_steps, ended = rollout.size, 0, []
        while rollout.complete < self._target:
            self._group.check_alive()
            with self._timing("environment"):
                self._deal(random, lot_random)
            with self._timing("opponents"):
                games.ask_agents()
            acting = np.flatnonzero(games.waiting == CALLER)
            actions = self._act(acting, random, with_advice) if len(acting) else acting
            with self._timing("environment"):
                games.step(acting, actions)
                dones = games.waiting == OVER
                ended.append(self._end(np.flatnonzero(dones)))
            if on_step:
                on_step(actions, dones)
            idle_steps = 0 if len(acting) else idle_steps + 1
            if idle_steps == MAX_DEALS_WITHOUT_A_CHOICE:
                raise no_choice_error(games.rules(0))
        if self._shaping:
            self._shaping.apply()
            self._penalties *= self._shaping.loss_scale
        rollout.rewards -= self._penalties
        return rollout.size - carried, _ended_games(*map(np.concatenate, zip(*ended, strict=True)))

    def _deal(self, random: np.random.Generator, lot_random: np.random.Generator) -> None:
        """Start a new game wherever one is over."""
        if len(over := np.flatnonzero(self.games.waiting == OVER)):
            self._opponents[over], seating = self._league.seat(self._sides[over], random)
            self._memory[over] = 0
            self._lots[over] = lot_random.random((len(over), self.games.seats))
            self.games.deal(over, random.integers(MAX_SEED, size=len(over)), seating)

    def _act(self, acting: Indices, random: np.random.Generator, with_advice: bool) -> Indices:
        """Draw the learner's action in each of these games, and fill in its row of the rollout."""
        rollout, seats = self.rollout, self.games.players[acting]
        with self._timing("environment"):
            rows = rollout.add(acting, seats, self._paid[acting, seats])
            self._paid[acting, seats] = 0
            inputs, masks = rollout.inputs[rows], rollout.masks[rows]
            self._observe(acting, seats, inputs, masks)
            self._network.write_hidden_inputs(self.games.states, acting, inputs)
        if with_advice:
            with self._timing("opponents"):
                rollout.advice[rows] = self.games.advice(acting)
        with self._timing("rollout"):
            memory = rollout.memory[rows] = self._memory[acting, seats]
            lots = rollout.lots[rows] = self._lots[acting, seats]
            scores, rollout.values[rows], after = self._forward(inputs, masks, memory)
            self._memory[acting, seats], actions = after, rollout.actions[rows]
            logits = self._behaviour(scores, OpenChoices(inputs, masks, memory, lots))
            _sample(logits, masks, random.random(len(acting)), actions, rollout.log_probs[rows])
        return actions

    def _observe(
        self, games: Indices, seats: Indices, out: Floats, masks: NDArray[np.bool_]
    ) -> None:
        encoder = self._network.encoder
        observe_many(self.games.states, games, seats, encoder.code, out, masks.view(np.int8))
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

    @contextmanager
    def _timing(self, part: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[part] += time.perf_counter() - started


def _ended_games(
    truncated: NDArray[np.bool_],
    opponents: Indices,
    seating: Indices,
    players: Indices,
    places: Indices,
    moves: Indices,
) -> EndedGames:
    is_learner = (seating == CALLER) & (np.arange(seating.shape[1]) < players[:, None])
    is_winner = (places == 1) & ~truncated[:, None]
    won = (is_winner & is_learner).sum(1) / np.maximum(is_winner.sum(1), 1)
    return EndedGames(opponents, won, is_learner.sum(1) / players, moves, truncated)
