"""MaskablePPO with its rollouts replaced by league play. Its update is the library's own."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from uno_env._support.checks import MAX_SEED
from uno_env.agents.envs.seated_games import CALLER, OVER, SeatedGames
from uno_env.agents.loading import load
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.weights_file import Tensors, shape_of
from uno_env.cards import NUM_ACTIONS
from uno_env.encodings.observe import built_in_encoder
from uno_env.engine.state import GAME_OVER
from uno_env.envs.batch import MAX_DEALS_WITHOUT_A_CHOICE, no_choice_error
from uno_env.envs.pool import Indices
from uno_env.errors import UnoError, short_repr
from uno_env.train.config import TrainConfig
from uno_env.train.league import League
from uno_env.train.networks.critic import HAND_COLUMNS, PeekingPolicy, write_next_hands
from uno_env.train.ppo.rollout import ROW_MULTIPLE, Rollout

PARTS = ("environment", "opponents", "rollout", "update")
_LOSSES = ("policy_gradient_loss", "value_loss", "approx_kl", "clip_fraction", "explained_variance")


class LeaguePPO(MaskablePPO):
    """One learner in many seats. All of its chance comes from `random`, never from a global."""

    policy: PeekingPolicy

    def __init__(self, config: TrainConfig, first_weights: Tensors | None = None) -> None:
        self.config = config
        self.random = np.random.default_rng(config.seed)
        self.league = League(config, self.random)
        self.updates, self.seconds = 0, 0.0
        self._encoder = built_in_encoder(config.encoding)
        device = _checked_device(config.device)
        width, depth = shape_of(first_weights) if first_weights else (config.width, config.depth)
        super().__init__(
            PeekingPolicy,
            env=None,  # type: ignore[arg-type]
            learning_rate=lambda remaining: config.learning_rate * remaining,
            n_steps=1,
            batch_size=config.batch_size,
            n_epochs=config.epochs,
            clip_range=config.clip_range,
            ent_coef=config.entropy,
            policy_kwargs={
                "width": width,
                "depth": depth,
                "bfloat16": _wants_bfloat16(config.precision, device),
                "optimizer_kwargs": {"eps": 1e-5, "fused": device.type == "cpu"},
            },
            device=device,
            _init_setup_model=False,
        )
        self.observation_space = spaces.Box(self._encoder.low, self._encoder.high)
        self.action_space, self.n_envs = spaces.Discrete(NUM_ACTIONS), 1
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(config.seed)
            self._setup_model()
        self.set_logger(Logger(None, []))
        if first_weights:
            self.policy._load_tensors(first_weights)
        self.league.add_snapshot(self.policy._tensors())

        capacity = config.rollout_size + config.games + ROW_MULTIPLE
        shape = (capacity, self._encoder.size + HAND_COLUMNS)
        observations = torch.zeros(shape, dtype=self.policy._dtype, device=device)
        self._rollout = Rollout(config, self.random, observations)
        self.rollout_buffer = self._rollout  # type: ignore[assignment]
        self._tables = SeatedGames(
            list(config.rules), config.games, self.league.agents, reward=config.reward
        )
        self._tables.agents = self.league.agents  # the league swaps past selves in place
        rules = self._tables.states["rules"]
        self._sides = rules["players"].astype(np.int64) >> rules["teams"]
        self._opponents = np.zeros(config.games, np.int64)
        self._results: list[tuple[Any, ...]] = []
        self._spent: Counter[str] = Counter()

    @property
    def progress(self) -> float:
        """The share of the run that is done, by whichever limit is nearer."""
        by_steps = self.num_timesteps / (self.config.steps or np.inf)
        return min(max(by_steps, self.seconds / 60 / (self.config.minutes or np.inf)), 1.0)

    def improve(self) -> dict[str, float]:
        """Play one rollout and learn from it. Returns that update's metrics."""
        started = time.perf_counter()
        self._spent.clear()
        self._results.clear()
        self._current_progress_remaining = 1 - self.progress
        self._collect()
        with self._timing("update"):
            self._rollout.finish()
            self.train()
        losses = self.logger.name_to_value
        weights_are_finite = all(weight.isfinite().all() for weight in self.policy.parameters())
        if not (np.isfinite(losses["train/loss"]) and weights_are_finite):
            raise FloatingPointError
        self.updates += 1
        self.num_timesteps += self._rollout.size
        outcomes = self._judge_results()
        if self.updates % self.config.snapshot_every == 0:
            self.league.add_snapshot(self.policy._tensors())
        self.seconds += time.perf_counter() - started
        return {
            "update": self.updates,
            "steps": self.num_timesteps,
            "seconds": self.seconds,
            **outcomes,
            "learning_rate": losses["train/learning_rate"],
            "entropy": -losses["train/entropy_loss"],
            **{name: losses[f"train/{name}"] for name in _LOSSES},
            **{f"{part}_seconds": self._spent[part] for part in PARTS},
        }

    @contextmanager
    def _timing(self, part: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._spent[part] += time.perf_counter() - started  # type: ignore[assignment]

    def _collect(self) -> None:
        tables, rollout = self._tables, self._rollout
        rollout.clear()
        self._deal()
        idle_steps = 0
        while rollout.size < self.config.rollout_size:
            games, players = np.flatnonzero(tables.waiting == CALLER), tables.players.copy()
            with self._timing("opponents"):
                tables.ask_agents()
            actions = self._act(games)
            with self._timing("environment"):
                tables.step(games, actions)
                dones = tables.waiting == OVER
                rollout.end_step(games, players, tables.collect_rewards(), dones)
                self._note_results(np.flatnonzero(dones))
                self._deal()
            idle_steps = 0 if len(games) else idle_steps + 1
            if idle_steps == MAX_DEALS_WITHOUT_A_CHOICE:
                raise no_choice_error(tables.rules(0))

    def _act(self, games: Indices) -> Indices:
        """Draw the learner's action in each of `games`, and fill their rows of the rollout."""
        if not len(games):
            return games
        rollout, count = self._rollout, len(games)
        rows = slice(rollout.size, rollout.size + count)
        padded = slice(rows.start, rows.stop + -count % ROW_MULTIPLE)
        with self._timing("environment"):
            observations, rollout.masks[rows] = self._tables.observe_players(games, self._encoder)
            hands = np.empty((count, HAND_COLUMNS), np.float32)
            write_next_hands(self._tables.states, games, hands)
        with self._timing("rollout"), torch.no_grad():
            rollout.observations[rows, :-HAND_COLUMNS] = torch.from_numpy(observations)
            rollout.observations[rows, -HAND_COLUMNS:] = torch.from_numpy(hands)
            judged = self.policy._log_probs_and_value(
                rollout.observations[padded], rollout.masks[padded]
            )
            log_shares, rollout.estimates[rows] = (each[:count].cpu().numpy() for each in judged)
            totals = torch.from_numpy(np.exp(log_shares)).cumsum(1).numpy()
            drawn = self.random.random((count, 1)) * totals[:, -1:]
            actions = rollout.actions[rows] = (totals > drawn).argmax(1)
            # Numbers that aren't finite are the only way to draw an illegal action.
            if not rollout.masks[rows][np.arange(count), actions].all():
                raise FloatingPointError
            rollout.log_probs[rows] = log_shares[np.arange(count), actions]
        return actions

    def _deal(self) -> None:
        """Start a game at each table that has none, again if it ends before anyone is asked."""
        for _ in range(MAX_DEALS_WITHOUT_A_CHOICE):
            games = np.flatnonzero(self._tables.waiting == OVER)
            if not len(games):
                return
            self._opponents[games], seating = self.league.seat(self._sides[games])
            self._tables.deal(games, self.random.integers(MAX_SEED, size=len(games)), seating)
        raise no_choice_error(self._tables.rules(games[0]))

    def _note_results(self, games: Indices) -> None:
        states = self._tables.states
        columns = (self._opponents, self._tables.seating, states["places"], states["phase"])
        self._results.append((*(column[games] for column in columns), games))

    def _judge_results(self) -> dict[str, float]:
        """Tell the league how the rollout's games ended, and sum up those against the yardstick."""
        columns = map(np.concatenate, zip(*self._results, strict=True))
        opponents, seating, places, phases, games = columns
        players = self._tables.states["rules"]["players"][games]
        learner = (seating == CALLER) & (np.arange(seating.shape[1]) < players[:, None])
        winners = (places == 1) & (phases == GAME_OVER)[:, None]
        won = (winners & learner).sum(1) / np.maximum(winners.sum(1), 1)
        fair_share = learner.sum(1) / players
        self.league.record(opponents, won, fair_share)

        counted = (opponents != CALLER) & (opponents < (len(self.league.named) or np.inf))
        return {
            "games": len(games),
            "truncated": int((phases != GAME_OVER).sum()),
            "rated_games": int(counted.sum()),
            "win_rate": won[counted].mean() if counted.any() else np.nan,
            "fair_share": fair_share[counted].mean() if counted.any() else np.nan,
        }


def starting_weights(config: TrainConfig) -> Tensors | None:
    """The weights that `init` names, if any."""
    if config.init is None:
        return None
    agent = load(config.init)
    if not isinstance(agent, NetworkAgent):
        raise UnoError(
            f"init={short_repr(config.init)} has no weights. Name a run or a weights file."
        )
    if agent.encoding != config.encoding:
        raise UnoError(
            f"init={short_repr(config.init)} reads {agent.encoding!r}. Set encoding to that."
        )
    return agent._network.tensors


def _checked_device(name: str) -> torch.device:
    try:
        best = "cuda" if torch.cuda.is_available() else "cpu"
        device = torch.device(best if name.lower() == "auto" else name.lower())
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0][:120]
        raise UnoError(
            f"torch can't use the device {short_repr(name)} ({reason}). Use cpu."
        ) from None
    return device


def _wants_bfloat16(precision: str, device: torch.device) -> bool:
    if precision != "auto":
        return precision == "bfloat16"
    has_instructions = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)
    return device.type == "cpu" and has_instructions()
