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
from uno_env.agents.base import Agent, name_of
from uno_env.agents.search.move_values import MoveValue, MoveValuer, Tally
from uno_env.agents.search.playouts import Numbers, policy_of, share_won
from uno_env.engine.chance import game_seed
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import View
from uno_env.record.record import Record
from uno_env.stored import formats

Interval = tuple[float, float]

# A first look at every move of a match takes about a second, and no one step takes longer.
_FEWEST_AT_A_TIME, _MOST_AT_A_TIME = 64, 1024


@dataclass(frozen=True)
class ReviewedMove:
    """One choice, at `index` in the record's moves, from 0. `view` is what the seat knew.

    `cost` is the chance of winning that `played` gave up beside `best`. Its 95% `interval` allows
    for the best being picked from several moves.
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

    @property
    def is_best(self) -> bool:
        """Whether every other move is worse, beyond what sampling could explain."""
        return self.interval[1] <= 0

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
        """What the seat's own moves don't explain: the cards, the others and any stand-in."""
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
    reviewer = Reviewer(record, seat, checks.checked_seed(seed), playouts, policy)
    for choice in reviewer.choices:
        on_progress(choice.index)
        reviewer.valuer.add(choice, reviewer.valuer.playouts)
    return reviewer.review()


class _Choice(Tally):
    """A move that had alternatives. `departure` is the move less the policy's odds, by action."""

    def __init__(self, index: int, view: View, played: str, policy: Agent, seed: int) -> None:
        super().__init__(view, seed)
        self.index, self._played = index, played
        self._own = np.equal(view.legal_actions, view.rules.actions.index(played)).astype(
            np.float64
        )
        self.departure = self._own - policy_of(policy, view)
        self.reviewed: ReviewedMove | None = None

    @property
    def urgency(self) -> float:
        """The most that the move may have cost. Of those not yet played out, odd ones go first."""
        return self.reviewed.interval[1] if self.reviewed else 2 + self.departure.max()

    def add(self, wins: Numbers) -> None:
        super().add(wins)
        values = self.values()
        # All moves met the same deals, so their differences are far surer than their values.
        leads, errors = self.estimate(np.eye(len(values)) - self._own)
        # The best of many moves would look better by chance alone, so each interval is widened
        # until they all hold at once (Bonferroni's correction).
        reach = NormalDist().inv_cdf(1 - 0.025 / (len(values) - 1)) * errors
        best = list(values)[leads.argmax()] if (cost := float(leads.max())) > 0 else self._played
        interval = float((leads - reach).max()), min(float((leads + reach).max()), 1.0)
        self.reviewed = ReviewedMove(
            self.index, self.view, self._played, best, cost, interval, values
        )


class Reviewer:
    """A review that can be read at any time. Once done, it is the one that `review_game` gives."""

    def __init__(
        self,
        record: Record,
        seat: int,
        seed: int = 0,
        playouts: int | None = None,
        policy: Any = "heuristic",
    ) -> None:
        self._record, self._seat, self._seed, self._end = record, seat, seed, record.replay()
        self.valuer = MoveValuer(record.rules, playouts, policy, "likely")
        self.choices: list[_Choice] = []
        player, movers = record.names[seat], record.movers
        for index, (game, move) in enumerate(record.steps()):
            is_own = move.seat == seat and movers[index] == player  # and not a stand-in's
            # Fines, forfeits and wrong cards aren't among the legal actions, so they have no value.
            if is_own and move.name in record.rules.actions and len(game.legal_actions()) > 1:
                # The index would bring the others' hidden passes into the figures.
                own_seed = game_seed(seed, len(self.choices), 0)
                choice = _Choice(index, game.view(seat), move.name, self.valuer.policy, own_seed)
                self.choices.append(choice)

    @property
    def share_done(self) -> float:
        wanted = len(self.choices) * self.valuer.playouts
        return sum(choice.playouts for choice in self.choices) / wanted if wanted else 1.0

    def refine(self) -> None:
        """Give more playouts to the move that may have cost the most. It must not be done yet."""
        wanted = self.valuer.playouts
        choice = max(
            (each for each in self.choices if each.playouts < wanted), key=lambda each: each.urgency
        )
        doubling = min(max(choice.playouts, _FEWEST_AT_A_TIME), _MOST_AT_A_TIME)
        self.valuer.add(choice, min(doubling, wanted - choice.playouts))

    def review(self) -> Review:
        """What the playouts so far say, of the moves that have had any."""
        valued = [choice for choice in self.choices if choice.reviewed]
        gains = np.array([choice.estimate(choice.departure[None]) for choice in valued])
        means, errors = gains.reshape(-1, 2).T
        skill, reach = float(means.sum()), Z_95 * math.hypot(*errors)
        return Review(
            seat=self._seat,
            name=self._record.names[self._seat],
            policy=name_of(self.valuer.policy),
            playouts=self.valuer.playouts,
            seed=self._seed,
            moves=[choice.reviewed for choice in self.choices if choice.reviewed],
            fair_share=1 / count_sides(self._record.rules),
            skill=skill,
            skill_interval=(skill - reach, skill + reach),
            result=None if self._end.places is None else share_won(self._end, self._seat),
        )
