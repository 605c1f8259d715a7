"""Writing language models' exchanges with their games' results, in step with the log of games."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from uno_env._support.files import read_bytes, write_atomically
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.log import GameLog
from uno_env.agents.arena.played_games import WHOLE_WIN, PlayedGames
from uno_env.agents.text import transcript
from uno_env.agents.text.agent import TextAgent
from uno_env.rules import Rules

TRANSCRIPT_NAME = "transcript.jsonl"
# One transcript may take many experiments. This file has what a log's lines there are marked with.
_MARK_NAME = ".experiment"


class Transcripts:
    """A model that has no transcript of its own gets one beside the log.

    A game's lines are written just before it is logged. If that never happens, they are taken out
    when the log goes on.
    """

    def __init__(self, entrants: Sequence[Entrant], rules: Rules, log: GameLog | None) -> None:
        self._rules, self._mark = rules, secrets.token_hex(8)
        beside = log and log.path.with_name(TRANSCRIPT_NAME)
        self._paths = {
            index: path
            for index, entrant in enumerate(entrants)
            if isinstance(entrant.agent, TextAgent)
            and (path := entrant.agent._transcript or beside)
        }
        if log and self._paths:
            self._go_on_from(log)

    def write(self, played: PlayedGames) -> None:
        if not played.exchanges:
            return
        wins, lines = played.wins(self._rules.teams), defaultdict[Path, list[transcript.Line]](list)
        for game, entrant, line in played.exchanges:
            if entrant in self._paths:
                at = game - played.first, line["seat"]
                about = {"experiment": self._mark, "rules": str(self._rules), "game": game}
                about |= {"place": played.places[at].item(), "win": wins[at].item() / WHOLE_WIN}
                lines[self._paths[entrant]].append(
                    about | {"points": played.scores[at].item()} | line
                )
        for path, some in lines.items():
            transcript.append(path, some)

    def _go_on_from(self, log: GameLog) -> None:
        if not (file := log.path.with_name(_MARK_NAME)).exists():
            write_atomically(file, self._mark)
            return
        self._mark = read_bytes(file, 2**20).decode(errors="replace")
        logged = {game for span in log.spans for game in range(span.first, span.stop)}
        for path in set(self._paths.values()):
            transcript.remove(path, self._mark, logged.__contains__)
