"""One history, with the answers that OpenSpiel asks of it again and again."""

from collections.abc import Iterator
from typing import Any, Self

import pyspiel

from uno_env.engine.state import layout_for
from uno_env.game.explicit_game import ExplicitGame
from uno_env.game.history import is_complete, lines_in
from uno_env.rules import Rules

CHANCE, TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
# CFR walks the whole tree in every iteration, so a game with few cards keeps its nodes.
_FEW_CARDS, _BYTES_KEPT, _BYTES_BESIDE_A_STATE = 8, 350_000_000, 5000


class Node:
    """It never changes, so OpenSpiel's clones of a state share it."""

    __slots__ = ("_children", "_information_states", "_kept", "_past", "history", "legal", "player")

    def __init__(self, history: ExplicitGame, kept: Iterator[int] | None = None) -> None:
        """`kept` has an item for each node that this tree may still keep."""
        self.history, self._kept, game = history, kept, history.game
        self.player = (
            CHANCE if history.outcomes else TERMINAL if game.is_over else game.current_player
        )
        self.legal = list(history.outcomes) or game.legal_actions()
        self._children: dict[int, Self] = {}
        self._information_states: dict[int, str] = {}
        # For each seat, how much of its log was last spelled out on the way here, and that text.
        # Without it, a long game would take time in the square of its length.
        self._past: dict[int, tuple[int, str]] = {}

    @classmethod
    def root(cls, rules: Rules) -> Self:
        is_small = rules.reshuffle == "never" and len(rules.cards) <= _FEW_CARDS
        most = _BYTES_KEPT // (_BYTES_BESIDE_A_STATE + layout_for(rules).itemsize)
        return cls(ExplicitGame.before_the_cut(rules), iter(range(most)) if is_small else None)

    def after(self, step: int) -> Self:
        """The node after one of `legal`."""
        if (child := self._children.get(step)) is None:
            child = type(self)(self.history.after(step), self._kept)
            child._past = self._past.copy()
            if self._kept and next(self._kept, None) is not None:
                self._children[step] = child
        return child

    def information_state(self, seat: int) -> str:
        if seat not in self._information_states:
            self._information_states[seat] = self._spelled_out(seat)
        return self._information_states[seat]

    def _spelled_out(self, seat: int) -> str:
        if not self.history.is_dealt:
            return f"seat {seat}\nnow waiting for the deal"
        view = self.history.game.view(seat)
        if is_complete(seen := view._entries()):
            count, text = self._past.get(seat, (0, f"seat {seat}"))
            text = "\n".join([text, *lines_in(seen[count:], view._catalog)])
            self._past[seat] = len(seen), text
            return f"{text}\n{view._now_line()}"
        # In a state that was resampled for another seat, this one has no earlier cards.
        now = f"now {view.decision} known_cards={view.known_cards}"
        return "\n".join([f"seat {seat}, resampled", *lines_in(seen, view._catalog), now])

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.history,)
