"""What a network makes of a position, for hints and replays."""

from typing import NamedTuple

from uno_env.agents.neural.agent import NetworkAgent
from uno_env.game.view import View

_MOVES_LISTED = 4


class Advice(NamedTuple):
    probabilities: list[tuple[str, float]]  # of every legal action, likeliest first
    win_estimate: float

    def __str__(self) -> str:
        best = (f"{name} {share:.0%}" for name, share in self.probabilities[:_MOVES_LISTED])
        return f"{', '.join(best)}. Chance to win: {self.win_estimate:.0%}."


def advise(network: NetworkAgent, view: View) -> Advice:
    ranked = sorted(network.probabilities(view).items(), key=lambda pair: -pair[1])
    return Advice(ranked, network.win_estimate(view))
