"""An algorithm in a league: play a rollout, learn from it, and tell the league the results."""

import math
import time
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from uno_env._support.checks import MAX_SEED
from uno_env._support.faults import reporting_faults, wrong_result
from uno_env._support.working_folder import loading_from, working_folder
from uno_env.agents.envs.seated_games import CALLER
from uno_env.agents.envs.seating import SELF
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.weights_file import Tensors
from uno_env.encodings.layout import Floats
from uno_env.errors import UnoError
from uno_env.train.algorithms.choice import divergence_error, make_algorithm
from uno_env.train.config import TrainConfig
from uno_env.train.device import checked_device, seeded_torch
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
        with seeded_torch(config.seed, self.device):
            self.network = make_network(config, weights, self.device)
            self.algorithm = make_algorithm(config, self.network, group)
        others = enumerate(self.algorithm._networks, 1)
        self.networks = {"": self.network} | {f"network_{number}.": each for number, each in others}
        self.updater = Updater(self.networks, config, group)
        self.league_random = np.random.default_rng(config.seed)
        self.league = League(
            config.opponents,
            self.league_random,
            partners=config.partners,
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

        with seeded_torch(int(random.integers(MAX_SEED)), self.device):
            decisions, games = self.collector.collect(
                random, self.algorithm.teacher_weight > 0, on_step
            )
            collected = time.perf_counter()
            losses = self._learn()
        seconds = {**self.collector.seconds, "update": time.perf_counter() - collected}

        counts = {"decisions": decisions, "seconds": time.perf_counter() - started}
        counts |= {f"loss/{name}": value for name, value in losses.items()}
        reports = self.group.gather(
            games._asdict() | {name: np.array([value]) for name, value in counts.items()}
        )

        def joined(name: str) -> NDArray[Any]:
            return np.concatenate([report[name] for report in reports if name in report])

        games = EndedGames(*map(joined, EndedGames._fields))
        self.league.record(games.opponents, games.won, games.fair_share)
        self.updates += 1
        self.steps += int(joined("decisions").sum())
        self.seconds += float(joined("seconds")[0])
        if self.updates % config.snapshot_every == 0:
            self._add_snapshot()
        return {
            "update": self.updates,
            "steps": self.steps,
            "seconds": self.seconds,
            **self._summary(games),
            "learning_rate": learning_rate,
            **{name: float(joined(f"loss/{name}").mean()) for name in losses},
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
        weights = [each for module in modules for each in module.parameters()]
        # The leader's callbacks may have changed these, and buffers follow each worker's own games.
        self.group.copy_from_leader(chain(weights, *(module.buffers() for module in modules)))
        for module in modules:
            module.train(any(each.requires_grad for each in module.parameters()))
        steps_before = self.updater.steps
        with reporting_faults("algorithm"):
            self.algorithm.learn(self.collector.rollout, self.updater.step)
            with torch.no_grad():
                is_finite = torch.cat([each.flatten() for each in weights]).isfinite().all()
            metrics = self.algorithm._take_metrics(_is_sound=is_finite & self.updater.is_sound)
        if not metrics.pop("_is_sound"):
            raise divergence_error(self.algorithm) or self.network.divergence_error()
        has_learned = self.updater.steps > steps_before
        if has_learned and self.algorithm.teacher_weight and "teacher_loss" not in metrics:
            raise UnoError(
                "The algorithm ignores the teacher. Add self.teacher_loss(outputs, batch) to its "
                "loss, or train with --teacher none."
            )
        self.updater.end_update()
        for module in modules:
            module.eval()
        return metrics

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
