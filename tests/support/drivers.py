"""Every environment behind one small interface, so that one test can hold them all to a promise.

A driver plays game 0. `look()` gives the seat to act, its observation and its mask. `act(action)`
gives the rewards that the environment reports, by seat, and the two flags.
"""

import gymnasium
import numpy as np
import pytest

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
    return np.bincount(actions, minlength=82).astype(np.int8)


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

    def reset(self, seed, **options):
        self.env.reset(seed=seed, **options)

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

    def reset(self, seed, **options):
        self.observation, self.info = self.env.reset(seed=seed, **options)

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
        game = self.game()
        seat, players = game.current_player, game.rules.players
        rewards, terminated, truncated = self.step([action, *map(choose, self.masks[1:])])
        paid = {seat: rewards[0]} if self.has_opponents else dict(enumerate(rewards[0, :players]))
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

    def reset(self, seed, **options):
        self.observations, info = self.env.reset(seed=seed, **options)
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


def play_beside_a_game(driver, game, encoding=None, skip_forced=False, mistake=None):
    """Play the driver's game and `game` to the end, and compare them at every decision.

    `mistake` is an `illegal_action` mode: every third action is then an illegal one.
    """
    learner = driver.look()[0] if driver.has_opponents else None

    def let_the_others_play():
        while not game.is_over:
            legal = game.legal_actions()
            if learner in (None, game.current_player) and not (skip_forced and len(legal) == 1):
                return
            game.step(choose(mask_of(legal)))

    let_the_others_play()
    totals, decisions = {}, 0
    while not game.is_over:
        seat, observation, mask = driver.look()
        assert seat == game.current_player
        assert observation.dtype == np.float32
        assert np.array_equal(observation, game.view(seat).observation(encoding))
        assert np.flatnonzero(mask).tolist() == game.legal_actions()
        decisions += 1
        action = int(mask.argmin()) if mistake and decisions % 3 == 0 else choose(mask)
        paid, terminated, truncated = driver.act(action)
        game.step(action, illegal_action=mistake or "raise")
        let_the_others_play()
        assert (terminated, truncated) == (game.places is not None, game.is_truncated)
        for seat, reward in paid.items():
            totals[seat] = totals.get(seat, 0) + reward
            assert totals[seat] == pytest.approx(game.rewards[seat], abs=1e-4)
    return decisions
