"""Turning a rollout of many seats into each seat's own trajectory."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from uno_env.errors import UnoError


class Trajectories(NamedTuple):
    """For each decision of a rollout (steps × games), what came next for the seat that made it.

    `next_step` is the step of that seat's next decision in the same game, or -1. `reward` is what
    the seat was paid until then. `done` tells that the game ended first. `complete` is False where
    the rollout stopped before either: use those decisions only for their value.
    """

    next_step: NDArray[np.int64]
    reward: NDArray[np.float32]
    done: NDArray[np.bool_]
    complete: NDArray[np.bool_]


def seat_trajectories(players: ArrayLike, rewards: ArrayLike, dones: ArrayLike) -> Trajectories:
    """Link each decision of a `BatchEnv` rollout to the same seat's next one.

    `players[t, g]` acted at step `t` of game `g`. `rewards[t, g, seat]` and `dones[t, g]`
    (terminated or truncated) are what that step returned.
    """
    try:
        players, dones = np.asarray(players), np.asarray(dones, bool)
        rewards = np.asarray(rewards, np.float32)
    except (TypeError, ValueError):
        raise UnoError("A rollout must be arrays of numbers, each of steps × games.") from None
    if rewards.ndim != 3 or not players.shape == dones.shape == rewards.shape[:2]:
        raise UnoError(
            "players and dones must be steps × games, and rewards steps × games × seats, not "
            f"{players.shape}, {dones.shape} and {rewards.shape}."
        )
    steps, games, seats = rewards.shape
    if players.dtype.kind not in "iu" or ((players < 0) | (players >= seats)).any():
        raise UnoError(f"players must hold seats as whole numbers from 0 to {seats - 1}.")

    next_step = np.empty((steps, games), np.int64)
    reward = np.empty((steps, games), np.float32)
    done = np.empty((steps, games), bool)
    # Walking backwards, these hold what lies ahead of each seat.
    upcoming = np.full((games, seats), -1)
    owed = np.zeros((games, seats), np.float32)
    ends = np.zeros((games, seats), bool)
    every_game = np.arange(games)
    for step in reversed(range(steps)):
        over, actor = dones[step], (every_game, players[step])
        upcoming[over], owed[over], ends[over] = -1, 0, True
        owed += rewards[step]
        next_step[step], reward[step], done[step] = upcoming[actor], owed[actor], ends[actor]
        upcoming[actor], owed[actor], ends[actor] = step, 0, False
    return Trajectories(next_step, reward, done, done | (next_step >= 0))
