"""The games that a table has dealt: who sat where, and in which file each is."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.play.play_log import PlayLog, log_beside
from uno_env.agents.play.web.live_game import LiveGame, Table
from uno_env.agents.play.web.people import Person
from uno_env.agents.play.web.setup import Setup
from uno_env.errors import UnoError
from uno_env.record.record import Record
from uno_env.rules import Rules


class Deal(NamedTuple):
    number: int
    file: str
    seats: list[int | None]  # for each person; None for one who wasn't dealt in
    agents: list[int]  # for the other seats in order, as indices into `ServerOptions.agents`

    def resume(self, people: Sequence[Person], table: Table) -> LiveGame:
        """The game as it was saved, or `UnoError`."""
        path = table.options.folder / self.file
        record, log = Record.load(path), PlayLog.load(log_beside(path))
        players = self.players(people, table, record.rules)
        return LiveGame(self.number, path, record.rules, log, players, table, record)

    def players(
        self, people: Sequence[Person], table: Table, rules: Rules
    ) -> dict[int, Person | Entrant]:
        seated = zip(self.seats, people, strict=True)
        found: dict[int, Person | Entrant] = {at: each for at, each in seated if at is not None}
        size, options = len(found) + len(self.agents), table.options
        for distance, agent in enumerate(self.agents, len(found)):
            found[(options.first_seat + distance) % size] = options.agents[agent].under(rules)
        return found


def deal(
    number: int, setup: Setup, seed: int, people: Sequence[Person], table: Table
) -> tuple[Deal, LiveGame]:
    """Start a game. The seats of those left out go to agents, or away if the rules allow it."""
    rules, options, now = setup.rules, table.options, datetime.now(UTC)
    present = [person for person in people if not person.is_left_out]
    for person in people:
        if person.is_left_out and not person.keeps_seat:
            with suppress(UnoError):
                rules = replace(rules, players=rules.players - 1)
    seats = {each: (options.first_seat + at) % rules.players for at, each in enumerate(present)}
    stand_ins = [options.usual_agent(rules)] * (rules.players - len(present) - len(setup.opponents))
    # The random part lets several tables and servers share one folder.
    file = f"game-{now:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}.json"
    made = Deal(number, file, list(map(seats.get, people)), stand_ins + setup.opponents)
    started = now.isoformat(timespec="seconds")
    log = PlayLog(started, seed, options.blind, sorted(seats.values()), [])
    players = made.players(people, table, rules)
    return made, LiveGame(number, options.folder / file, rules, log, players, table)
