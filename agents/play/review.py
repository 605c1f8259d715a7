"""What each of a seat's moves cost it, and how much of its result was luck."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from uno_env import __version__
from uno_env._support import checks
from uno_env.agents.arena.schedule import count_sides
from uno_env.agents.arena.statistics import Z_95
from uno_env.agents.base import name_of
from uno_env.agents.search.move_values import MoveValue, MoveValuer, standard_errors, values_by_name
from uno_env.agents.search.playouts import Numbers, policy_of, win_shares
from uno_env.cards import ACTION_NAMES, action_id
from uno_env.engine.chance import game_seed
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import View
from uno_env.record.record import Record
from uno_env.stored import formats

Interval = tuple[float, float]


@dataclass(frozen=True)
class ReviewedMove:
    """One choice. `index` is its place in the record's moves, and `view` what the seat knew.

    `cost` is the chance of winning that `played` gave up beside `best`, and `interval` its 95%
    interval.
    """

    index: int
    view: View
    played: str
    best: str
    cost: float
    interval: Interval
    values: dict[str, MoveValue]

    @property
    def is_mistake(self) -> bool:
        """Whether the cost is beyond what sampling could explain."""
        return self.interval[0] > 0

    def to_dict(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("index", "played", "best", "cost")}
        values = {name: value._asdict() for name, value in self.values.items()}
        return {**plain, "interval": self.interval, "mistake": self.is_mistake, "values": values}


@dataclass(frozen=True)
class Review:
    """A seat's choices in the order played. Every figure is a chance of winning.

    `skill` is what its moves gained over those that `policy` would have made, and `skill_interval`
    its 95% interval. `result` is its share of the win, or None if the game didn't reach its end.
    """

    seat: int
    name: str
    policy: str
    playouts: int
    seed: int
    moves: list[ReviewedMove]
    fair_share: float
    skill: float
    skill_interval: Interval
    result: float | None

    @property
    def luck(self) -> float | None:
        """What the seat's own moves don't explain: the cards, and the other seats' play."""
        return None if self.result is None else self.result - self.fair_share - self.skill

    @property
    def mistakes(self) -> list[ReviewedMove]:
        """The moves whose cost is beyond its interval, worst first."""
        return sorted((move for move in self.moves if move.is_mistake), key=lambda move: -move.cost)

    def to_dict(self) -> dict[str, Any]:
        """The fields, fit for JSON."""
        fields = {**vars(self), "luck": self.luck, "moves": [move.to_dict() for move in self.moves]}
        return {**formats.REVIEW.header, "library_version": __version__, **fields}


def review_game(
    record: Record,
    seat: int,
    seed: int | None = 0,
    *,
    playouts: int | None = None,
    policy: Any = "heuristic",
    on_progress: Callable[[int], object] = lambda moves: None,
) -> Review:
    """Value each choice that the seat had, from its own view then. Options are `move_values`'.

    `on_progress` is told how many of the record's moves are done.
    """
    if not isinstance(record, Record):
        raise UnoError(f"A review needs a Record, from Record.load, not {short_repr(record)}.")
    seat = checks.whole_number("seat", seat, 0, record.rules.players - 1)
    seed = checks.checked_seed(seed)
    valuer = MoveValuer(record.rules, playouts, policy, "likely")
    moves: list[ReviewedMove] = []
    skill, variance = 0.0, 0.0
    for index, (game, move) in enumerate(record.steps()):
        on_progress(index)
        # Fines, forfeits and wrong cards aren't among the legal actions, so they have no value.
        if move.seat != seat or move.name not in ACTION_NAMES or len(game.legal_actions()) == 1:
            continue
        view = game.view(seat)
        # The index would bring the others' hidden passes into the figures.
        wins = valuer.wins(view, game_seed(seed, len(moves), 0))
        moves.append(_reviewed(index, view, move.name, wins))
        played = wins[:, view.legal_actions.index(action_id(move.name))]
        gains = played - wins @ policy_of(valuer.policy, view)
        skill += float(gains.mean())
        variance += float(gains.var(ddof=1)) / len(gains)
    reach, end, result = Z_95 * math.sqrt(variance), record.replay(), np.zeros(1)
    win_shares(end._states, seat, result)
    return Review(
        seat=seat,
        name=record.names[seat],
        policy=name_of(valuer.policy),
        playouts=valuer.playouts,
        seed=seed,
        moves=moves,
        fair_share=1 / count_sides(record.rules),
        skill=skill,
        skill_interval=(skill - reach, skill + reach),
        result=None if end.places is None else result.item(),
    )


def _reviewed(index: int, view: View, played: str, wins: Numbers) -> ReviewedMove:
    values = values_by_name(view, wins)
    names = list(values)
    own = names.index(played)
    # All moves met the same deals, so their differences are far surer than their values.
    leads = wins - wins[:, own : own + 1]
    means, errors = leads.mean(axis=0), standard_errors(leads)
    errors[own] = 0
    # The best of many moves would look better by chance alone, so each interval is widened
    # until they all hold at once (Bonferroni's correction).
    reach = NormalDist().inv_cdf(1 - 0.025 / max(len(names) - 1, 1)) * errors
    best = own if means.max() <= 0 else int(means.argmax())
    interval = float((means - reach).max()), min(float((means + reach).max()), 1.0)
    return ReviewedMove(index, view, played, names[best], float(means[best]), interval, values)
