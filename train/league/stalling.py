"""Making sure that stalling never pays.

An environment pays nothing for a truncated game, which is better than a loss. A learner that finds
this out stops ending its games, and then no reward reaches it at all. So training cuts a round that
goes on far too long, and counts it as the worst result for each of the learner's seats.
"""

import functools
from dataclasses import replace

import numpy as np

from uno_env.agents.envs.seated_games import SeatedGames
from uno_env.agents.loading import load
from uno_env.cards import MAX_PLAYERS
from uno_env.encodings.layout import Floats
from uno_env.engine.faces import faces_in
from uno_env.engine.state import POINTS_REWARD, TRUNCATED, States
from uno_env.rules import Rules

_TRIAL_ROUNDS = 512
_LONGEST_TRIAL = 10_000
# The default limit is this many times the length that 99% of rounds between random players keep to.
_ALLOWANCE = 2.5
_LOWEST_LIMIT = 200


def with_round_limit(rules: Rules, cut_after: int | None) -> Rules:
    """The rules that training plays by."""
    return replace(rules, max_steps=min(rules.max_steps, cut_after or _default_limit(rules)))


@functools.lru_cache(maxsize=1024)
def _default_limit(rules: Rules) -> int:
    trial = replace(rules, scoring="none", max_steps=_LONGEST_TRIAL)
    games, every = SeatedGames([trial], _TRIAL_ROUNDS, [load("random")]), np.arange(_TRIAL_ROUNDS)
    games.deal(every, seeds=every, seating=np.zeros((_TRIAL_ROUNDS, MAX_PLAYERS), np.int64))
    return max(round(_ALLOWANCE * np.quantile(games.states["steps"], 0.99)), _LOWEST_LIMIT)


def cut_penalties(states: States) -> Floats:
    """For games that are over: what each costs the learner on top of its reward, if it was cut."""
    penalties = (states["phase"] == TRUNCATED).astype(np.float32)
    # Points have no lowest reward. A loss costs at most the cards in hand and then the whole match.
    for game in np.flatnonzero(penalties * (states["reward"] == POINTS_REWARD)):
        held = states["hands"][game].sum(0) @ faces_in(states[game:])["points"]
        penalties[game] += held / states["rules"]["target_score"][game]
    return penalties
