"""Stable-Baselines3's callbacks and logger, on a learner that isn't one of its algorithms."""

import numbers
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from stable_baselines3.common.logger import KVWriter, Logger

from uno_env._support.faults import reporting_faults
from uno_env._support.files import PathLike, as_path, errors_prefixed_with
from uno_env.envs.pool import Indices
from uno_env.errors import UnoError, short_repr
from uno_env.train.learner import Learner, Metrics

# Our metrics under the names that MaskablePPO logs them by. The others go under `league/`.
_TRAIN_METRICS = ["learning_rate", "policy_gradient_loss", "value_loss", "approx_kl"]
_TRAIN_METRICS += ["clip_fraction", "explained_variance"]
_LOGGED_AS = {name: f"train/{name}" for name in _TRAIN_METRICS} | {
    "update": "time/iterations",
    "steps": "time/total_timesteps",
    "seconds": "time/time_elapsed",
}


def checked_callbacks(given: Any) -> list[BaseCallback]:
    """What Stable-Baselines3's `learn` takes: a callback, a function, a list of them, or None."""
    listed = given if isinstance(given, list | tuple) else [] if given is None else [given]
    for each in listed:
        if isinstance(each, type) or not (isinstance(each, BaseCallback) or callable(each)):
            raise UnoError(
                f"callback must be a Stable-Baselines3 callback, made with its arguments, not "
                f"{short_repr(each)}."
            )
    return [each if isinstance(each, BaseCallback) else ConvertCallback(each) for each in listed]


class _Games:
    """A callback's `training_env`. The league's games have several learners, so are no VecEnv."""

    def __init__(self, model: "Model", count: int) -> None:
        self.num_envs = count
        self.observation_space, self.action_space = model.observation_space, model.action_space

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"train has no VecEnv, so training_env has no {name}")


class Model:
    """A callback's `model`: the part of an algorithm's interface that callbacks use."""

    def __init__(self, learner: Learner, logger: Logger, save: Callable[[Path], None]) -> None:
        self._learner, self._save, self.logger = learner, save, logger
        self.policy, self.device = learner.network.policy, learner.device
        if hasattr(self.policy, "optimizer"):
            self.policy.optimizer = learner.updater.optimizer  # type: ignore[assignment]
        encoder = learner.network.encoder
        self.observation_space = spaces.Box(encoder.low, encoder.high)
        self.action_space = spaces.Discrete(learner.collector.games.num_actions)
        self.num_timesteps, self.n_envs = learner.steps, learner.collector.games.size
        self.env = _Games(self, self.n_envs)
        self._random = np.random.default_rng(learner.config.seed)

    def get_env(self) -> _Games:
        return self.env

    def get_vec_normalize_env(self) -> None:
        return None

    def set_logger(self, logger: Logger) -> None:
        self.logger = logger

    def save(self, path: PathLike) -> None:
        """Write the player as a weights file, with `.safetensors` in place of any `.zip`."""
        name = as_path(path).name.removesuffix(".zip").removesuffix(".safetensors")
        with errors_prefixed_with(path):
            as_path(path).parent.mkdir(parents=True, exist_ok=True)
        self._save(as_path(path).with_name(f"{name}.safetensors"))

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Any, Any]:
        """The actions, and the memory to pass back as `state`."""
        network = self._learner.network
        rows = np.asarray(observation, np.float32).reshape(-1, network.encoder.size)
        all_legal = np.ones((len(rows), self.action_space.n))
        masks = all_legal if action_masks is None else action_masks
        memory = np.zeros((len(rows), network.memory_size), np.float32)
        if state is not None:
            goes_on = True if episode_start is None else ~np.asarray(episode_start, bool)[:, None]
            memory = np.where(goes_on, state[0], memory)
        inputs = np.pad(rows, ((0, 0), (0, network.hidden_columns)))
        given = (inputs, np.asarray(masks, bool).reshape(len(rows), -1), memory)
        with torch.no_grad():
            outputs = network(*(torch.tensor(each, device=self.device) for each in given))
        scores, _, memory = (each.numpy(force=True) for each in outputs)
        actions = (
            scores + (0 if deterministic else self._random.gumbel(size=scores.shape))
        ).argmax(1)
        is_batch = np.shape(observation) != network.encoder.shape
        return actions if is_batch else actions[0], (memory,) if network.memory_size else None


class _ScalarWriter(KVWriter):
    """Passes on the numbers that callbacks record. Ours are in TensorBoard's files already."""

    def __init__(self, log: Callable[[Metrics], None]) -> None:
        self._log = log
        self.ours: set[str] = set()

    def write(
        self, key_values: dict[str, Any], key_excluded: dict[str, Any], step: int = 0
    ) -> None:
        scalars = {
            name: float(value)
            for name, value in key_values.items()
            if isinstance(value, numbers.Real) and name not in self.ours
            if "tensorboard" not in (key_excluded.get(name) or ())
        }
        if scalars:
            self._log({**scalars, "steps": step})

    def close(self) -> None:
        """Nothing is held open."""


class Callbacks:
    """Calls a run's callbacks as `learn` would. `stopped` is set once one has returned False."""

    def __init__(
        self,
        callbacks: list[BaseCallback],
        learner: Learner,
        log: Callable[[Metrics], None],
        save: Callable[[Path], None],
    ) -> None:
        self._learner, self._writer, self.stopped = learner, _ScalarWriter(log), False
        self._all = CallbackList(callbacks)
        self._model: Any = Model(learner, Logger(None, [self._writer]), save)
        self._step_locals = {"self": self._model, "total_timesteps": learner.config.steps or 0}

    def start(self) -> None:
        with reporting_faults("callback"):
            self._all.init_callback(self._model)
            self._all.on_training_start(self._step_locals, {})

    def improve(self) -> Metrics:
        """One update of the learner, with the callbacks' calls around it."""
        if not self._all.callbacks:
            return self._learner.improve()
        with reporting_faults("callback"):
            self._all.on_rollout_start()
        metrics = self._learner.improve(self._on_step)
        self._model.num_timesteps = self._learner.steps
        logged = {_LOGGED_AS.get(name, f"league/{name}"): each for name, each in metrics.items()}
        if "entropy" in metrics:
            logged["train/entropy_loss"] = -logged.pop("league/entropy")
        self._writer.ours = set(logged)
        with reporting_faults("callback"):
            for name, value in logged.items():
                self._model.logger.record(name, value)
            self._all.on_rollout_end()
            self._model.logger.dump(self._learner.steps)
        return metrics

    def end(self) -> None:
        with reporting_faults("callback"):
            self._all.on_training_end()

    def _on_step(self, actions: Indices, dones: NDArray[np.bool_]) -> None:
        if self.stopped:
            return
        # The other workers' steps are estimated, as they are only known after the update.
        self._model.num_timesteps += len(actions) * self._learner.group.size
        with reporting_faults("callback"):
            self._all.update_locals({"actions": actions.copy(), "dones": dones})
            self.stopped = not self._all.on_step()
