"""What an agent makes of a seat's position, for hints and replays."""

from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.base import memory_size_of
from uno_env.agents.external.asking import as_fault_of, ask_agent, has_probabilities, reset_agent
from uno_env.agents.play.seating import friendly
from uno_env.agents.search.move_values import win_chance
from uno_env.errors import printable
from uno_env.game.game import View
from uno_env.rules import Rules

_MOVES_LISTED = 4
_FURTHEST_TARGET = 10_000  # A longer match would take seconds to play out for each chance.


class Advice(NamedTuple):
    action: str  # the likeliest, or else the one that the agent chose
    probabilities: list[tuple[str, float]]  # likeliest first; empty if the agent has none
    win_chance: float | None  # between equals; only where the seat has a choice

    def __str__(self) -> str:
        return self.in_words({})

    def in_words(self, words: Mapping[str, str]) -> str:
        """The advice, with each action called what `words` calls it, or else by its name."""
        listed = [(name, share) for name, share in self.probabilities if share >= 0.005]
        likeliest = [f"{words.get(name, name)} ({share:.0%})" for name, share in listed]
        chance = "" if self.win_chance is None else f" Chance to win: {self.win_chance:.0%}."
        moves = ", ".join(likeliest[:_MOVES_LISTED]) or words.get(self.action, self.action)
        return f"{moves}.{chance}"


class Adviser:
    """An agent that follows one seat through one game."""

    def __init__(self, entrant: Entrant, seed: int) -> None:
        self._entrant, self._seed = entrant, seed
        self._agent: Any = None  # It is copied for the first advice, which may never come.
        self._skipped: deque[View] = deque()

    def skip(self, view: View) -> None:
        """Note a decision without advice. A network with memory has to be shown it later."""
        if memory_size_of(self._entrant.agent):
            self._skipped.append(view)

    def suggestion(self, advice: Advice, rules: Rules, words: Mapping[str, str]) -> str:
        """The advice as a hint, which says whose it is."""
        name = friendly(self._entrant.name, rules)
        return printable(f"{name} suggests: {advice.in_words(words)}")

    def advise(self, view: View) -> Advice:
        """Call this or `skip` once for each of the seat's decisions, in order."""
        if (agent := self._agent) is None:
            agent = self._agent = self._entrant.copy()
            reset_agent(agent, self._seed)
        for _ in range(len(self._skipped)):
            ask_agent(agent, self._skipped.popleft())
        with as_fault_of(agent):
            shares = agent.probabilities(view) if has_probabilities(agent) else {}
            ranked = [(str(name), float(share)) for name, share in shares.items()]
        ranked.sort(key=lambda pair: -pair[1])
        # Acting comes last, because it moves a network's memory on.
        action = view.rules.actions[ask_agent(agent, view)]
        # A network's value would be right only under the rules that it learned well.
        is_endless = view.rules.scoring != "none" and view.rules.target_score > _FURTHEST_TARGET
        chance = None if is_endless or len(view.legal_actions) == 1 else win_chance(view)
        return Advice(ranked[0][0] if ranked else action, ranked, chance)
