"""Putting agents in the seats of a game with people, and what everybody is called there."""

from collections.abc import Mapping, Sequence

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.base import Agent
from uno_env.agents.external.asking import end_game, reset_agent
from uno_env.engine.chance import seat_seed
from uno_env.game import words
from uno_env.game.game import Game
from uno_env.render.scene import labels
from uno_env.stored.players import TODAY

_SHORT_NAMES = {TODAY.exact(name): name for name in ("champion", "heuristic", "search")}


def seat_agents(entrants: Mapping[int, Entrant], seed: int) -> dict[int, Agent]:
    """An agent of its own for each seat, reset for the game that has `seed`."""
    agents = {seat: entrant.copy() for seat, entrant in entrants.items()}
    for seat, agent in agents.items():
        reset_agent(agent, seat_seed(seed, seat))
    return agents


def tell_result(agents: Mapping[int, Agent], game: Game) -> None:
    for seat, agent in agents.items():
        end_game(agent, game, seat)


def friendly(name: str) -> str:
    """What people call a player: `champion` for the newest one. Records keep the exact name."""
    return _SHORT_NAMES.get(name, name)


def names_seen_from(seat: int, names: Sequence[str], blind: bool) -> list[str]:
    """What the person in `seat` calls each player. In a blind game the others have numbers."""
    shown = [f"Player {other}" if blind else friendly(name) for other, name in enumerate(names)]
    shown[seat] = words.YOU
    return labels(shown, len(names))
