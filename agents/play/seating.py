"""Putting agents in the seats of a game with people, and what everybody is called there."""

import re
import secrets
import unicodedata
from collections.abc import Mapping, Sequence

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.base import Agent, agent_seed
from uno_env.agents.external.asking import end_game, reset_agent
from uno_env.errors import UnoError, printable
from uno_env.game import words
from uno_env.game.game import Game
from uno_env.game.record_format import UNVERSIONED
from uno_env.render.scene import labels
from uno_env.rules import Rules
from uno_env.stored.players import meanings_under

_SHORT_NAMES = ("champion", "generalist", "heuristic", "search")
_THIS_START = secrets.token_hex(4)


def check_can_play(entrant: Entrant, rules: Rules) -> None:
    if refusal := entrant.refusal(rules):
        name = printable(entrant.name)
        raise UnoError(refusal if refusal.startswith(name) else f"{name}: {refusal}")


def seat_agents(entrants: Mapping[int, Entrant], seed: int) -> dict[int, Agent]:
    """An agent of its own for each seat, reset for the game that has `seed`."""
    agents = {seat: entrant.copy() for seat, entrant in entrants.items()}
    for seat, agent in agents.items():
        reset_agent(agent, agent_seed(agent, seed, seat))
    return agents


def identity_of(entrant: Entrant) -> str:
    """Who an agent is, for the record."""
    identity = entrant.identity.for_records()
    # One folder takes the games of many starts, and between them such an agent may change.
    is_certain = not identity.endswith(UNVERSIONED)
    return identity if is_certain else f"{entrant.player} start {_THIS_START}"


def is_same_player(identity: str | None, other: str | None) -> bool:
    """Within one game, an agent whose file is unchanged stays itself through a restart."""
    return len({re.sub(r" start \w+$", "", each or "") for each in (identity, other)}) == 1


def tell_result(agents: Mapping[int, Agent], game: Game) -> None:
    for seat, agent in agents.items():
        end_game(agent, game.view, seat)


def friendly(name: str, *rule_sets: Rules) -> str:
    """The short name that means this player under the rules, if one does. Records keep `name`."""
    exact = meanings_under(rule_sets).exact
    return next((short for short in _SHORT_NAMES if exact(short) == name), name)


def names_seen_from(seat: int, names: Sequence[str], rules: Rules, blind: bool) -> list[str]:
    """What the person in `seat` calls each player. In a blind game the others have numbers."""
    shown = [f"Player {at}" if blind else friendly(name, rules) for at, name in enumerate(names)]
    shown[seat] = words.YOU
    return labels(shown, len(names))


def isolated(names: Sequence[str]) -> list[str]:
    """Names for a page's sentences. One that runs right to left would reorder the words near it."""
    return [
        f"\N{FIRST STRONG ISOLATE}{name}\N{POP DIRECTIONAL ISOLATE}"
        if {"R", "AL", "AN"} & set(map(unicodedata.bidirectional, name))
        else name
        for name in names
    ]
