"""Summing up a folder of recorded games: each player's win rate, thinking time and hints."""

import hashlib
import json
import math
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from uno_env import __version__
from uno_env.agents.arena.played_games import WHOLE_WIN
from uno_env.agents.arena.schedule import count_sides
from uno_env.agents.arena.statistics import DealSums, wilson
from uno_env.agents.envs.stalling import win_shares_in
from uno_env.agents.play.play_log import PlayLog, log_beside
from uno_env.errors import UnoError
from uno_env.game.record_format import FORFEIT, UNVERSIONED
from uno_env.record.record import Record
from uno_env.rules import Rules
from uno_env.stored import formats

MAX_GAMES = 100_000


class _Who(NamedTuple):
    name: str
    identity: str | None
    is_person: bool
    folder: Path | None  # An agent whose identity isn't certain is one player only within this.


@dataclass
class _Player:
    """One player's games under one set of rules."""

    first_record: Path
    games_seen: set[int] = field(default_factory=set)
    win_shares: list[tuple[int, float]] = field(default_factory=list)  # each with its game's deal
    fair_shares: list[float] = field(default_factory=list)
    unfinished: int = 0
    opponents: Counter[_Who] = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)
    hints: int = 0

    def summary(self, who: _Who, labels: dict[_Who, str]) -> dict[str, Any]:
        shares = [share for _, share in self.win_shares]
        return {
            "name": labels[who],
            "identity": who.identity,
            "is_person": who.is_person,
            "first_record": str(self.first_record),
            "has_namesake": labels[who] != who.name,
            "opponents": [labels[other] for other, _ in self.opponents.most_common()],
            "games": len(shares),
            "unfinished": self.unfinished,
            "win_rate": statistics.fmean(shares) if shares else None,
            "interval": self._interval() if shares else None,
            "fair_share": statistics.fmean(self.fair_shares) if shares else None,
            "median_seconds": statistics.median(self.seconds) if self.seconds else None,
            "hints": self.hints if who.is_person else None,
        }

    def _interval(self) -> tuple[float, float]:
        """Wilson's, or the arena's where games share a deal and so aren't independent."""
        if len(by_deal := dict(self.win_shares)) == len(self.win_shares):
            return wilson(statistics.fmean(by_deal.values()), len(by_deal))
        rows = [(deal, round(share * WHOLE_WIN), WHOLE_WIN) for deal, share in self.win_shares]
        table, sums = np.array(sorted(rows), np.int64), DealSums(1, 2)
        sums.add(table[:, 0].copy(), np.zeros(len(rows), np.int64), table[:, 1:].copy())
        estimate = sums.rate([1, 0], [0, 1])
        assert estimate is not None
        return estimate.interval


def sum_up(folder: Path) -> dict[str, Any]:
    """The results of the records in a folder and below it, apart for each set of rules.

    JSON files that aren't readable records are listed under `skipped`, each with the reason.
    `duplicates` counts those whose game another file holds too.
    """
    tables: dict[Rules, dict[_Who, _Player]] = defaultdict(dict)
    skipped, duplicates = [], 0
    for path in _json_files(folder):
        try:
            record = Record.load(path)
            log = PlayLog.load(log_beside(path)) if log_beside(path).is_file() else None
        except UnoError as error:
            skipped.append(str(error))
        else:
            duplicates += not _add_game(tables[record.rules], record, log, path.relative_to(folder))
    if not tables:
        reason = skipped[0] if skipped else f"{folder}: There is no game in this folder."
        raise UnoError(f"{reason} Give the folder that uno play --web --record wrote.")
    return {
        **formats.FOLDER_RESULTS.header,
        "library_version": __version__,
        "tables": [_summary(rules, players) for rules, players in tables.items()],
        "skipped": skipped,
        "duplicates": duplicates,
    }


def _json_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise UnoError(f"{folder}: This isn't a folder. Give one that holds recorded games.")
    paths = sorted(islice(folder.rglob("*.json"), MAX_GAMES + 1))
    if len(paths) > MAX_GAMES:
        raise UnoError(f"{folder}: It holds more than {MAX_GAMES:,} games. Give a part of it.")
    return paths


def _digest(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(json.dumps(parts).encode(), digest_size=7).digest())


@cache
def _has_few_deals(rules: Rules) -> bool:
    """Whether two of `MAX_GAMES` games might well have the same order of cards."""
    alike = math.prod(map(math.factorial, Counter(rules.cards).values()))
    return math.factorial(len(rules.cards)) // alike < 100 * MAX_GAMES**2


def _seats_by_player(record: Record, log: PlayLog | None, folder: Path) -> dict[_Who, list[int]]:
    seated = list(zip(range(record.rules.players), record.names, record.identities, strict=True))
    people = [each for each in seated if log and each[0] in log.people]
    seated += [(record.moves[move].seat, name, who) for move, name, who in record.takeovers]
    seats_of = defaultdict(list)
    for seat, name, identity in dict.fromkeys(seated):
        if (seat, name, identity) in people:
            seats_of[_Who(name, None if identity == name else identity, True, None)].append(seat)
        else:
            is_certain = identity is not None and not identity.endswith(UNVERSIONED)
            seats_of[_Who(name, identity, False, None if is_certain else folder)].append(seat)
    return seats_of


def _add_game(
    players: dict[_Who, _Player], record: Record, log: PlayLog | None, path: Path
) -> bool:
    """Count the game for each of its players who doesn't have it yet. False if one had."""
    stored = record.to_dict()
    for key in ("names", "identities", "takeovers"):
        stored.pop(key, None)  # A game is the same whatever its players are called.
    deal = _digest(stored.get("position") or stored["shuffles"][0])
    # A small deck repeats whole games by chance. There, a copy also has the file's name.
    game = _digest(stored, log, _has_few_deals(record.rules) and path.name)
    seats_of = _seats_by_player(record, log, path.parent)
    shares, length, is_new = _win_shares(record), len(record.moves), True
    sides = count_sides(record.rules)
    for who, seats in seats_of.items():
        player = players.setdefault(who, _Player(path))
        if (seen := _digest(game, seats)) in player.games_seen:
            is_new = False
            continue
        player.games_seen.add(seen)
        player.opponents.update(other for other in seats_of if other != who)
        # A player with several seats wins if any of them does. Partners hold one share together.
        if counted := {seat % sides: shares[seat] for seat in seats if seat in shares}:
            player.win_shares.append((deal, sum(counted.values())))
            player.fair_shares.append(len(counted) / sides)
        else:
            player.unfinished += 1
        # After a crash the log may be a move ahead of the record.
        moves = [m for m in log.moves if m.seat in seats and m.move < length] if log else []
        moves = moves if who.is_person else []
        player.seconds += [move.seconds for move in moves]
        player.hints += sum(move.hint for move in moves)
    return is_new


def _win_shares(record: Record) -> dict[int, float]:
    """Each seat's share of the win, for the seats about which the game is evidence."""
    if not record.replay().is_over:
        return {}
    offenders = [move.seat for move in record.moves if move.name == FORFEIT]
    if offenders and count_sides(record.rules) > 2:  # It isn't known which other would have won.
        shares = dict.fromkeys(offenders, 0.0)
    else:
        shares = dict(enumerate(win_shares_in(record)))
    changed_hands = {record.moves[takeover.move].seat for takeover in record.takeovers}
    return {seat: share for seat, share in shares.items() if seat not in changed_hands}


def _summary(rules: Rules, players: dict[_Who, _Player]) -> dict[str, Any]:
    names, numbers, labels = Counter(who.name for who in players), Counter[str](), {}
    for who in players:
        numbers[who.name] += 1
        labels[who] = f"{who.name} #{numbers[who.name]}" if names[who.name] > 1 else who.name
    rows = [player.summary(who, labels) for who, player in players.items()]
    rows.sort(key=lambda row: (row["win_rate"] is None, -(row["win_rate"] or 0), row["name"]))
    return {
        "title": str(rules),
        "rules": rules.to_dict(),
        "fair_share": 1 / count_sides(rules),
        "players": rows,
    }
