"""The usual way to train on UNO without this package: MaskablePPO's defaults on RLCard."""

import time
from typing import Any

import gymnasium
import numpy as np
import rlcard
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.env_util import make_vec_env

_RATING_TABLES = 200
_RATING_SEED = 1_000_000  # training takes seed 0


class RLCardSeat(gymnasium.Env):
    """A random seat of RLCard's UNO, against a player of random legal actions."""

    observation_space = spaces.Box(0, 1, (4 * 4 * 15,), np.float32)
    action_space = spaces.Discrete(61)

    def __init__(self) -> None:
        self._env = rlcard.make("uno")

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self._env.seed(seed)
        self._seat = self.np_random.integers(2)
        observation = self._play_on(*self._env.reset())
        return self.reset() if self._env.is_over() else (observation, {})

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation = self._play_on(*self._env.step(int(action)))
        is_over = self._env.is_over()
        reward = float(self._env.get_payoffs()[self._seat]) if is_over else 0.0
        return observation, reward, is_over, False, {}

    def action_masks(self) -> np.ndarray:
        mask = np.zeros(self.action_space.n, bool)
        mask[self._legal] = True
        return mask

    def _play_on(self, state: dict[str, Any], player: int) -> np.ndarray:
        while player != self._seat and not self._env.is_over():
            legal = list(state["legal_actions"])
            state, player = self._env.step(legal[self.np_random.integers(len(legal))])
        self._legal = list(state["legal_actions"])
        return state["obs"].ravel().astype(np.float32)


def train_stock(minutes: float) -> tuple[MaskablePPO, list[int], list[float]]:
    """The trained model, and the steps and seconds so far after each of its updates."""
    torch.set_num_threads(1)
    model = MaskablePPO("MlpPolicy", RLCardSeat(), seed=0, device="cpu")
    steps, seconds, started = [], [], time.perf_counter()
    while not seconds or seconds[-1] < 60 * minutes:
        model.learn(model.n_steps, reset_num_timesteps=False)
        steps.append(model.num_timesteps)
        seconds.append(time.perf_counter() - started)
    return model, steps, seconds


def win_rate(model: MaskablePPO, games: int) -> float:
    tables = make_vec_env(RLCardSeat, _RATING_TABLES, seed=_RATING_SEED)
    mean_reward, _ = evaluate_policy(model, tables, games)
    return (mean_reward + 1) / 2  # a win pays 1, and a loss -1
