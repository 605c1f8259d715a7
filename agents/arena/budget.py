"""Beginning only the games that a language model's budget of tokens can see to their end."""

from collections import Counter
from collections.abc import Sequence

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.log import GameLog
from uno_env.agents.arena.played_games import PlayedGames
from uno_env.agents.external.asking import ServiceError
from uno_env.agents.text.served import TOKENS, ServedAgent

# Until games are finished, this is about what one may take. It counts for less with each.
_FIRST_GUESS = 200_000


class Budgets:
    """`spent` has each agent's tokens by its id. The tables of one experiment share it."""

    def __init__(
        self, entrants: Sequence[Entrant], spent: Counter[int], log: GameLog | None, series: int
    ) -> None:
        self._series = series  # Its games begin, and are counted, together.
        self._agents = {
            index: each.agent
            for index, each in enumerate(entrants)
            if isinstance(each.agent, ServedAgent)
        }
        self._spent, self._dearest, self._games = spent, Counter[int](), Counter[int]()
        if log and self._agents:
            for span in log.spans:
                self.add(log.read(span))

    def add(self, played: PlayedGames) -> None:
        for index, agent in self._agents.items():
            if tokens := sum(played.counters[index][key] for key in TOKENS):
                self._spent[id(agent)] += tokens
                agent._function.note_spent(self._spent[id(agent)])
                self._dearest[index] = max(self._dearest[index], tokens)
                self._games[index] += 1

    def refusal(self, under_way: int) -> ServiceError | None:
        """Why no game may begin beside those that are under way, if none may."""
        for index, agent in self._agents.items():
            spent, a_game = self._spent[id(agent)], self._dearest[index]
            if under_way:
                a_game = max(a_game, self._series * _FIRST_GUESS // (1 + self._games[index]))
            if spent + (under_way + 1) * a_game > agent.budget:
                unit = "game" if self._series == 1 else "series"
                return ServiceError(
                    f"{agent.name} has used {spent:,} tokens of its budget of {agent.budget:,}, "
                    f"and a {unit} takes up to {a_game:,}. Raise :budget= to go on."
                )
        return None
