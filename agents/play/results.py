"""Summing up a folder of recorded games: each player's win rate, thinking time and hints."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from uno_env.agents.arena.statistics import wilson
from uno_env.agents.play.play_log import PlayLog, log_beside
from uno_env.errors import UnoError
from uno_env.record.record import Record
from uno_env.rules import Rules
from uno_env.stored import formats

MAX_GAMES = 100_000


@dataclass
class _Player:
    """One name's games under one set of rules."""

    win_shares: list[float] = field(default_factory=list)  # one for each game with a winner
    unfinished: int = 0
    opponents: Counter[str] = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)
    hints: int = 0

    def summary(self, name: str, is_person: bool) -> dict[str, Any]:
        # A name's seats in one game aren't independent, so a game counts once in the interval.
        games = len(self.win_shares)
        rate = statistics.fmean(self.win_shares) if games else None
        return {
            "name": name,
            "is_person": is_person,
            "opponents": [name for name, _ in self.opponents.most_common()],
            "games": games,
            "unfinished": self.unfinished,
            "win_rate": rate,
            "interval": None if rate is None else wilson(rate, games),
            "median_seconds": statistics.median(self.seconds) if self.seconds else None,
            "hints": self.hints if is_person else None,
        }


def sum_up(folder: Path) -> dict[str, Any]:
    """The results of the records in a folder and below it, apart for each set of rules.

    JSON files that aren't readable records are listed under `skipped`, each with the reason.
    """
    tables: dict[Rules, dict[tuple[str, bool], _Player]] = defaultdict(lambda: defaultdict(_Player))
    skipped = []
    for path in _json_files(folder):
        try:
            record = Record.load(path)
            log = PlayLog.load(log_beside(path)) if log_beside(path).is_file() else None
        except UnoError as error:
            skipped.append(str(error))
        else:
            _add_game(tables[record.rules], record, log)
    if not tables:
        reason = skipped[0] if skipped else f"{folder}: There is no game in this folder."
        raise UnoError(f"{reason} Give the folder that uno play --web --record wrote.")
    summaries = [_summary(rules, players) for rules, players in tables.items()]
    return {**formats.FOLDER_RESULTS.header, "tables": summaries, "skipped": skipped}


def _json_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise UnoError(f"{folder}: This isn't a folder. Give one that holds recorded games.")
    paths = []
    for path in folder.rglob("*.json"):
        paths.append(path)
        if len(paths) > MAX_GAMES:
            raise UnoError(f"{folder}: It holds more than {MAX_GAMES:,} games. Give a part of it.")
    return sorted(paths)


def _add_game(
    players: dict[tuple[str, bool], _Player], record: Record, log: PlayLog | None
) -> None:
    seats_of = defaultdict(list)
    for seat, name in enumerate(record.names):
        seats_of[name, log is not None and seat in log.people].append(seat)
    places, length = record.replay().places, len(record.moves)
    for key, seats in seats_of.items():
        player = players[key]
        player.opponents.update(name for name in record.names if name != key[0])
        if places is None:
            player.unfinished += 1
        else:
            # As in the arena, partners both get their side's win, and tied sides share it.
            share = (1 + record.rules.teams) / places.count(1)
            player.win_shares.append(statistics.fmean(share * (places[s] == 1) for s in seats))
        # After a crash the log may be a move ahead of the record.
        moves = [m for m in log.moves if m.seat in seats and m.move < length] if log else []
        player.seconds += [move.seconds for move in moves]
        player.hints += sum(move.hint for move in moves)


def _summary(rules: Rules, players: dict[tuple[str, bool], _Player]) -> dict[str, Any]:
    rows = [player.summary(*key) for key, player in players.items()]
    rows.sort(key=lambda row: (row["win_rate"] is None, -(row["win_rate"] or 0), row["name"]))
    fair_share = (1 + rules.teams) / rules.players
    return {
        "title": str(rules),
        "rules": rules.to_dict(),
        "fair_share": fair_share,
        "players": rows,
    }
