"""An algorithm in a league: play a rollout, learn from it, and tell the league the results."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from uno_env._support.checks import MAX_SEED
from uno_env._support.faults import reporting_faults, wrong_result
from uno_env._support.working_folder import loading_from, working_folder
from uno_env.agents.envs.seated_games import CALLER
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.weights_file import Tensors
from uno_env.encodings.layout import Floats
from uno_env.errors import UnoError, short_repr
from uno_env.train.algorithms.choice import divergence_error, make_algorithm
from uno_env.train.config import SELF, TrainConfig
from uno_env.train.league.collector import Collector, EndedGames, StepHook
from uno_env.train.league.group import ALONE, WorkerGroup
from uno_env.train.league.opponents import League
from uno_env.train.league.rollout import OpenChoices
from uno_env.train.networks.choice import make_network
from uno_env.train.optimizer.updater import Updater

Metrics = dict[str, float]

_PARTS = ("environment", "opponents", "rollout", "update")


class Learner:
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
            self.algorithm = make_algorithm(config, self.network, group)
        others = enumerate(self.algorithm._networks, 1)
        self.networks = {"": self.network} | {f"network_{number}.": each for number, each in others}
        self.updater = Updater(self.networks, config, group)
        self.league_random = np.random.default_rng(config.seed)
        self.league = League(
            config.opponents,
            self.league_random,
            max_snapshots=config.snapshots,
            mirror_share=config.mirror_share,
        )
        self._add_snapshot()
        with loading_from(home):
            self.collector = Collector(
                config, self.network, self._behaviour, self.league, group, self.device
            )

    @property
    def progress(self) -> float:
        """The share of the run that is done, by whichever limit is nearer."""
        by_steps = self.steps / (self.config.steps or math.inf)
        return min(max(by_steps, self.seconds / 60 / (self.config.minutes or math.inf)), 1.0)

    def player(self, name: str = SELF, weights: Tensors | None = None) -> NetworkAgent:
        """The learner as it is now, or with these weights, as an agent that stays as it is."""
        weights = weights or self.network.player_weights()
        return self.network.player(weights, name, self.algorithm.draws_moves)

    def improve(self, on_step: StepHook | None = None) -> Metrics:
        """Play one rollout and learn from it. Returns that update's metrics."""
        config, started = self.config, time.perf_counter()
        assert config.learning_rate is not None
        learning_rate = config.learning_rate * (1 - self.progress)
        self.updater.optimizer.param_groups[0]["lr"] = learning_rate
        # Each worker has a stream of its own for each update, so a checkpoint needs none of them.
        random = np.random.default_rng([config.seed, self.group.rank, self.updates])
        self.algorithm.progress, self.algorithm.random = self.progress, random

        with _seeded_torch(int(random.integers(MAX_SEED)), self.device):
            played = self.collector.collect(random, self.algorithm.teacher_weight > 0, on_step)
            collected = time.perf_counter()
            losses = self._learn()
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
            **{
                name: float(np.mean([each[name] for each in all_losses if name in each]))
                for name in losses
            },
            **{f"{part}_seconds": seconds.get(part, 0.0) for part in _PARTS},
        }

    def _behaviour(self, scores: Floats, choices: OpenChoices) -> Floats:
        behaviour = self.algorithm.behaviour
        if behaviour.__module__.startswith("uno_env."):
            return behaviour(scores, choices)
        with reporting_faults("algorithm"):
            logits = np.array(behaviour(scores, choices), np.float32, order="C")
        # Compiled code draws from these, and checks nothing.
        fits = logits.shape == choices.masks.shape
        if not (fits and np.isfinite(np.where(choices.masks, logits, -np.inf).max(1)).all()):
            problem = f"must return logits of the shape {choices.masks.shape}, with no NaN."
            raise wrong_result("algorithm's", behaviour, problem)
        return logits

    def _learn(self) -> Metrics:
        modules = [network.module for network in self.networks.values()]
        for module in modules:
            module.train(any(each.requires_grad for each in module.parameters()))
        with reporting_faults("algorithm"):
            self.algorithm.learn(self.collector.rollout, self._step)
            metrics = self.algorithm._take_metrics()
        for module in modules:
            module.eval()
            # Processors of two kinds round differently, so the workers' weights could drift apart.
            self.group.copy_from_leader([*module.parameters(), *module.buffers()])
            if not all(weight.isfinite().all() for weight in module.parameters()):
                raise self._divergence_error()
        return metrics

    def _step(self, loss: torch.Tensor) -> None:
        if not self.updater.step(loss):
            raise self._divergence_error()

    def _divergence_error(self) -> Exception:
        return divergence_error(self.algorithm) or self.network.divergence_error()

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
