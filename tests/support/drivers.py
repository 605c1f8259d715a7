"""Every environment behind one small interface, so that one test can hold them all to a promise.

A driver plays game 0. `look()` gives the seat to act, its observation and its mask. `act(action)`
gives the rewards that the environment reports, by seat, and the two flags.
"""

import gymnasium
import numpy as np

import uno_env
from uno_env import BatchEnv, action_id

UNO = action_id("uno")


def choose(mask):
    """A legal action that depends on the mask alone, and is a card or a call where it can."""
    legal = np.flatnonzero(mask)
    cards = legal[(legal < 60) | (legal == UNO)]
    options = cards if len(cards) else legal
    return int(options[legal.sum() % len(options)])


def mask_of(actions):
    return np.isin(np.arange(82), actions).astype(np.int8)


class Chooser:
    """An opponent that plays as the drivers do."""

    def act(self, view):
        return choose(mask_of(view.legal_actions))


def hand_and_table(view):
    """A user's encoding, which reads the events too."""
    return [[len(view.hand), view.draw_pile_size], [view.penalty, len(view.events)]]


class Aec:
    has_opponents, is_batched = False, False

    def __init__(self, rules="official", **options):
        self.env = uno_env.env(rules, **options)

    def reset(self, seed):
        self.env.reset(seed=seed)

    def game(self):
        return self.env.game

    def look(self):
        seen = self.env.last()[0]
        return self.game().current_player, seen["observation"], seen["action_mask"]

    def act(self, action):
        self.env.step(action)
        return dict(enumerate(self.env.rewards.values())), *self.env.last()[2:4]


class Seat:
    has_opponents, is_batched = True, False

    def __init__(self, rules="official", opponents=None, **options):
        options |= {"rules": rules, "opponents": opponents or Chooser()}
        self.env = gymnasium.make("uno_env:Uno-v0", **options).unwrapped

    def reset(self, seed):
        self.observation, self.info = self.env.reset(seed=seed)

    def game(self):
        return self.env.game

    def look(self):
        return self.env.seat, self.observation, self.info["action_mask"]

    def act(self, action):
        self.observation, reward, terminated, truncated, self.info = self.env.step(action)
        return {self.env.seat: reward}, terminated, truncated


class Batched:
    """A batch of `size` games, of which all but the first play by `choose`."""

    has_opponents, is_batched = True, True
    masks = ()

    def game(self):
        return self.env.game(0)

    def look(self):
        return self.game().current_player, self.observations[0], self.masks[0]

    def act(self, action):
        seat = self.game().current_player
        rewards, terminated, truncated = self.step([action, *map(choose, self.masks[1:])])
        paid = {seat: rewards[0]} if self.has_opponents else dict(enumerate(rewards[0]))
        return paid, terminated[0], truncated[0]


class Batch(Batched):
    has_opponents = False

    def __init__(self, rules="official", size=2, **options):
        self.env = BatchEnv(rules, size, threads=2, **options)

    def reset(self, seed):
        self.observations, self.masks, *_ = self.env.reset(seed)

    def step(self, actions):
        self.observations, self.masks, _, *outcome, _ = self.env.step(actions)
        return outcome


class Vector(Batched):
    def __init__(self, rules="official", size=2, opponents=None, **options):
        options |= {"rules": rules, "opponents": opponents or Chooser()}
        self.env = gymnasium.make_vec("uno_env:Uno-v0", size, **options)

    def reset(self, seed):
        self.observations, info = self.env.reset(seed=seed)
        self.masks = info["action_mask"]

    def step(self, actions):
        self.observations, *outcome, info = self.env.step(actions)
        self.masks = info["action_mask"]
        return outcome


class StableBaselines(Batched):
    def __init__(self, rules="official", size=2, opponents=None, **options):
        from uno_env.train import UnoVecEnv

        self.env = UnoVecEnv(rules, size, opponents or Chooser(), **options)

    def reset(self, seed):
        self.env.seed(seed)
        self.observations, self.masks = self.env.reset(), self.env.action_masks()

    def step(self, actions):
        self.observations, rewards, dones, infos = self.env.step(actions)
        self.masks = self.env.action_masks()
        truncated = np.array([info.get("TimeLimit.truncated", False) for info in infos])
        return rewards, dones & ~truncated, truncated


DRIVERS = [Aec, Batch, Seat, Vector, StableBaselines]


def play_out(driver, limit=10_000):
    """All that a driver reports until its game ends, or for `limit` decisions, as plain values."""
    story = []
    while len(story) < limit and not (story and any(story[-1][-2:])):
        seat, observation, mask = driver.look()
        paid, terminated, truncated = driver.act(choose(mask))
        seen = (observation.shape, observation.tobytes(), np.flatnonzero(mask).tolist())
        story.append((seat, seen, paid, bool(terminated), bool(truncated)))
    return story
