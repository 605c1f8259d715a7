"""PPO in a league: play a rollout, learn from it, and tell the league how the games went."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import ArrayLike

from uno_env._support.checks import MAX_SEED
from uno_env._support.working_folder import loading_from, working_folder
from uno_env.agents.envs.seated_games import CALLER
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.weights_file import Tensors
from uno_env.errors import UnoError, short_repr
from uno_env.train.config import SELF, TrainConfig
from uno_env.train.league import League
from uno_env.train.networks.choice import make_network
from uno_env.train.ppo.collector import Collector, EndedGames, StepHook
from uno_env.train.ppo.group import ALONE, WorkerGroup
from uno_env.train.ppo.update import Losses, Updater

Metrics = dict[str, float]

_PARTS = ("environment", "opponents", "rollout", "update")
# The critic overrates a small hand. Under multi_play, a learner that leaned on it would shed cards
# of one number together, where it should keep them for later.
_USUAL_LAMBDA, _MULTI_PLAY_LAMBDA = 0.8, 0.97


class LeaguePPO:
    """One worker's copy of the learner. All workers hold the same weights, league and counts.

    Nothing here reads or changes a global random generator.
    """

    def __init__(
        self, config: TrainConfig, weights: Tensors | None = None, group: WorkerGroup = ALONE
    ) -> None:
        self.config, self.group, home = config, group, working_folder()
        self.updates, self.steps, self.seconds = 0, 0, 0.0
        self.device = checked_device(config.device, group.local_rank)
        with _seeded_torch(config.seed, self.device):
            self.network = make_network(config, weights, self.device)
        self.updater = Updater(self.network, config, group)
        self.league_random = np.random.default_rng(config.seed)
        self.league = League(
            config.opponents,
            self.league_random,
            max_snapshots=config.snapshots,
            mirror_share=config.mirror_share,
        )
        self._add_snapshot()
        with loading_from(home):
            self.collector = Collector(config, self.network, self.league, group, self.device)

    @property
    def progress(self) -> float:
        """The share of the run that is done, by whichever limit is nearer."""
        by_steps = self.steps / (self.config.steps or math.inf)
        return min(max(by_steps, self.seconds / 60 / (self.config.minutes or math.inf)), 1.0)

    def player(self, name: str = SELF) -> NetworkAgent:
        """The learner as it is now, as an agent that later updates don't change."""
        return self.network.player(self.network.player_weights(), name)

    def improve(self, on_step: StepHook | None = None) -> Metrics:
        """Play one rollout and learn from it. Returns that update's metrics."""
        config, started = self.config, time.perf_counter()
        assert config.learning_rate is not None
        learning_rate = config.learning_rate * (1 - self.progress)
        teaching_left = max(1 - self.progress / config.teacher_share, 0)
        teacher_weight = 0 if config.teacher is None else config.teacher_weight * teaching_left
        # Each worker has a stream of its own for each update, so a checkpoint needs none of them.
        random = np.random.default_rng([config.seed, self.group.rank, self.updates])

        with _seeded_torch(int(random.integers(MAX_SEED)), self.device):
            played = self.collector.collect(random, teacher_weight > 0, on_step)
            collected = time.perf_counter()
            losses = self._learn(random, learning_rate, teacher_weight)
        seconds = {**self.collector.seconds, "update": time.perf_counter() - collected}

        reports = self.group.gather((*played, losses, time.perf_counter() - started))
        decisions, ended, all_losses, durations = zip(*reports, strict=True)
        games = EndedGames(*map(np.concatenate, zip(*ended, strict=True)))
        self.league.record(games.opponents, games.won, games.fair_share)
        self.updates += 1
        self.steps += sum(decisions)
        self.seconds += durations[0]
        if self.updates % config.snapshot_every == 0:
            self._add_snapshot()
        return {
            "update": self.updates,
            "steps": self.steps,
            "seconds": self.seconds,
            **self._summary(games),
            "learning_rate": learning_rate,
            **{name: float(np.mean([each[name] for each in all_losses])) for name in losses},
            **{f"{part}_seconds": seconds.get(part, 0.0) for part in _PARTS},
        }

    def _learn(
        self, random: np.random.Generator, learning_rate: float, teacher_weight: float
    ) -> Metrics:
        config, rollout, module = self.config, self.collector.rollout, self.network.module
        rollout.estimate_advantages(config.gamma, self._gae_lambda())
        if len(set(config.rules)) > 1:
            rollout.balance_advantages(self.collector.rule_set_numbers)
        sequences = rollout.sequences(config.memory_steps if self.network.memory_size else 1)
        # All workers must take the same number of steps, and no minibatch may be empty.
        fewest = min(self.group.gather(len(sequences)))
        count = min(max(round(config.rollout_size / config.batch_size), 1), fewest)

        module.train()
        losses = [
            self.updater.step(batch, learning_rate, teacher_weight)
            for _ in range(config.epochs)
            for batch in rollout.batches(sequences, count, random, self.device)
        ]
        module.eval()
        # Processors of two kinds round differently, so the workers' weights could drift apart.
        self.group.copy_from_leader([*module.parameters(), *module.buffers()])
        if not all(weight.isfinite().all() for weight in module.parameters()):
            raise self.network.divergence_error()

        metrics = dict(zip(Losses._fields, torch.stack(losses).mean(0).tolist(), strict=True))
        if not teacher_weight:
            metrics["teacher_loss"] = math.nan
        rows = rollout.complete_rows()
        returns = rollout.returns[rows].astype(np.float64)
        errors, variance = returns - rollout.values[rows], returns.var()
        return metrics | {"explained_variance": 1 - errors.var() / (variance or math.nan)}

    def _gae_lambda(self) -> ArrayLike:
        """The config's, or else one for each game, by its rules."""
        if self.config.gae_lambda is not None:
            return self.config.gae_lambda
        multi_play = self.collector.games.states["rules"]["multi_play"]
        return np.where(multi_play, _MULTI_PLAY_LAMBDA, _USUAL_LAMBDA)

    def _add_snapshot(self) -> None:
        if self.league.has_self:
            self.league.add_snapshot(self.player())

    def _summary(self, games: EndedGames) -> Metrics:
        """The win rate is against the named opponents, or without any, against past selves."""
        named = len(self.league.named) or math.inf
        rated = (games.opponents != CALLER) & (games.opponents < named)
        return {
            "games": len(rated),
            "truncated": int(games.truncated.sum()),
            "game_length": games.moves.mean() if len(rated) else math.nan,
            "rated_games": int(rated.sum()),
            "win_rate": games.won[rated].mean() if rated.any() else math.nan,
            "fair_share": games.fair_share[rated].mean() if rated.any() else math.nan,
        }


def checked_device(name: str, local_rank: int = 0) -> torch.device:
    """The device that a setting names. Under `cuda`, each worker on a machine takes its own GPU."""
    try:
        best = "cuda" if torch.cuda.is_available() else "cpu"
        device = torch.device(best if name.lower() == "auto" else name.lower())
        if device.type == "cuda":
            device = torch.device("cuda", (device.index or 0) + local_rank)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0][:120]
        raise UnoError(
            f"torch can't use the device {short_repr(name)} ({reason}). Use cpu."
        ) from None
    return device


@contextmanager
def _seeded_torch(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's own generator, which first weights and dropout draw on, for the block only."""
    gpus = [device.index] if device.type == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu].manual_seed(seed)
        yield
