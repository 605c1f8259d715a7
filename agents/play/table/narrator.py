"""Telling a game step by step, with no more than one seat may know.

Being offered a run, a jump-in or a drawn card shows that a player holds such a card. So a seat is
told nothing while another seat has such an offer, and then gets all that happened in one step. The
steps are the same whether an offer was declined or never made.
"""

from collections.abc import Sequence
from typing import NamedTuple

from uno_env.engine.scoring import MERCY_POINTS
from uno_env.events import Event
from uno_env.game import words
from uno_env.game.game import Game, View
from uno_env.game.history import DRAWS
from uno_env.game.record_format import Move
from uno_env.render.scene import cards_seen, knocked_out

PRIVATE_DECISIONS = frozenset({"drawn", "run", "jump_in"})
# Everybody knows who is asked these, but a pass leaves nothing to tell.
BYSTANDER_DECISIONS = frozenset({"challenge", "catch"})

_PASSES = {
    "drawn": "kept the card",
    "run": "ended the turn",
    "jump_in": "didn't jump in",
    "challenge": "didn't challenge",
    "catch": "let it go",
}


class Step(NamedTuple):
    """The table after something happened, as one seat sees it or with every hand open."""

    table: Game | View
    actor: int | None  # the seat that the table waits for
    status: str
    lines: list[str]  # what happened since the last step
    tally: list[str]  # at a round's end, every seat's points and score
    events: list[Event]
    ends_round: bool
    # These two count hidden passes, so they must not reach a seat.
    moves_made: int
    own_move: int | None  # the index of the move that began this step, if its hand is open


class Narrator:
    """Turns moves into steps for `seat`, or with every hand open for None.

    No step is made while another seat is asked one of the decisions in `unseen`. With
    `opens_hands`, a round ends with the hands laid open to be counted, as at a real table.
    """

    def __init__(
        self,
        seat: int | None,
        names: Sequence[str],
        unseen: frozenset[str] = PRIVATE_DECISIONS,
        *,
        opens_hands: bool = True,
    ) -> None:
        self._opens_hands = opens_hands
        self._seat, self._names, self._unseen = seat, names, unseen
        self._moves_made = 0
        self._lines: list[str] = []
        self._events: list[Event] = []
        self._own_move: int | None = None

    def begin(self, game: Game) -> Step:
        self._note(game.events, game)
        return self._step(game)

    def follow(self, before: Game, move: Move, after: Game) -> list[Step]:
        """The steps that one move completes: none, one, or a round's end and the next deal."""
        if self._seat in (None, move.seat):
            self._own_move = self._moves_made
            if move.name == "pass" and before.decision in _PASSES:
                self._lines.append(f"{self._names[move.seat]} {_PASSES[before.decision]}.")
        self._moves_made += 1

        events = after.last_events
        kinds = [event.kind for event in events]
        if "deal" in kinds:
            ended, deal = _before_next_deal(before, after), kinds.index("deal")
            self._note(events[:deal], ended)
            return [self._round_end(ended), self.begin(after)]
        self._note(events, after)
        if after.places and "forfeit" not in kinds:
            return [self._round_end(after)]
        if after.decision in self._unseen and self._seat not in (None, after.current_player):
            return []
        return [self._step(after)]

    def break_off(self, game: Game) -> Step | None:
        """What is still untold when an unfinished game stops."""
        return self._step(game) if self._lines else None

    def _note(self, events: list[Event], game: Game) -> None:
        """Tell the game's latest events, with the cards that the seat itself drew."""
        counts = [
            event.count or 0 if event.seat == self._seat and event.kind in DRAWS else 0
            for event in events
        ]
        taken = game.view(self._seat).draws[-sum(counts) :] if any(counts) else []  # type: ignore[arg-type]
        for count, line in zip(counts, words.account(events, self._names), strict=True):
            cards, taken = taken[:count], taken[count:]
            faces = (card.split("/")[game._side] for card in cards)
            self._lines.append(f"{line[:-1]}: {', '.join(faces)}." if cards else line)
        self._events += events

    def _step(self, game: Game) -> Step:
        actor = game.current_player if game.decision else None
        step = Step(
            table=game if self._seat is None else game.view(self._seat),
            actor=actor,
            status=words.status(game, actor, self._names),
            lines=self._lines,
            tally=[],
            events=self._events,
            ends_round=False,
            moves_made=self._moves_made,
            own_move=self._own_move,
        )
        self._lines, self._events, self._own_move = [], [], None
        return step

    def _round_end(self, game: Game) -> Step:
        self._lines += _who_scored(game, self._names)
        step = self._step(game)
        going_on = f"The round is over. The match goes to {game.rules.target_score:,}."
        table = game if self._opens_hands else step.table
        return step._replace(
            table=table,
            status=step.status if game.is_over else going_on,
            tally=_tally(table, self._names),
            ends_round=True,
        )


def points_in(table: Game | View, hand: Sequence[str]) -> int:
    points = {face.name: face.card.points or 0 for face in table._catalog.faces[table._side]}
    return sum(points[card] for card in hand)


def round_scores(table: Game | View) -> list[int]:
    """What each seat has scored in this round."""
    return table._by_seat("round_scores")


def _before_next_deal(before: Game, after: Game) -> Game:
    """The end of a round in a match. `Game.step` goes straight on to the next deal."""
    ended = before.copy()
    ended._move(after._moves[-1])
    return ended


def _who_scored(game: Game, names: Sequence[str]) -> list[str]:
    if game.rules.scoring == "lowest":
        return ["The cards left count against their holders."]
    if game.rules.scoring == "none" or not any(gains := round_scores(game)):
        return []
    if game.rules.ending == "last_left" and len(names) > 2:
        return ["Each player scored the cards that the others held when they went out."]
    scorers = " and ".join(name for name, gain in zip(names, gains, strict=True) if gain)
    bonus = f", with {MERCY_POINTS} for each one knocked out" if knocked_out(game) else ""
    return [f"{scorers} scored {max(gains)} for the opponents' cards{bonus}."]


def _tally(table: Game | View, names: Sequence[str]) -> list[str]:
    lines, fallen = [], knocked_out(table)
    for seat, (name, gain) in enumerate(zip(names, round_scores(table), strict=True)):
        size, total = table.hand_sizes[seat], table.scores[seat]
        hand = [card.face.name for card in cards_seen(table, seat) if card.face]
        held = f"{points_in(table, hand)} in hand" if len(hand) == size else words.count_cards(size)
        line = f"{name}: {held if size else 'knocked out' if seat in fallen else 'out'}"
        if table.rules.scoring != "none":
            line += f", score {total - gain} + {gain} = {total}" if gain else f", score {total}"
        lines.append(line)
    return lines
