"""Programs as agents, and our agents in another engine.

The speed of programs; that `exec:uno agent champion` plays as `champion` does; and that `uno agent`
refuses no game of an engine with other habits.
"""

import random
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import click

from uno_env import Record, agents
from uno_env.rules import PRESETS

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests" / "support"))

from other_engine import Bridge, Clumsy, RefusedError, Table  # noqa: E402


def moves_played(agent: str, rules: str, players: int, games: int) -> list[list[object]]:
    with tempfile.TemporaryDirectory() as out:
        agents.evaluate(
            agent, "heuristic", rules, players, games, out=out, records=games, workers=1
        )
        return [list(Record.load(path).moves) for path in sorted(Path(out).glob("records/*"))]


def seconds_a_move(**options: float) -> float:
    bot = f"{ROOT / 'tests/support/bots.py'}:First"
    league = agents.tournament([bot], games=200, workers=1, **options)  # type: ignore[arg-type]
    return next(one.seconds_a_move or 0 for one in league.standings if one.name == bot)


def in_another_engine(agent: str, players: int, games: int) -> Counter[str]:
    """How often each thing happened, with the agent in one seat and clumsy players in the rest."""
    command, pipe = [sys.executable, "-m", "uno_env", "agent", agent], subprocess.PIPE
    rng, counts = random.Random(players), Counter[str]()
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as uno:
        assert uno.stdout
        bridge = Bridge(lambda line: print(line, file=uno.stdin, flush=True), uno.stdout.readline)
        for game in range(games):
            seats = [bridge if seat == game % players else Clumsy() for seat in range(players)]
            table = Table(seats, rng)
            try:
                counts["won"] += table.play() == bridge.seat
            except RefusedError:
                counts["refused"] += 1
            counts.update(table.happened)
    return counts


@click.command(help=__doc__)
@click.option("--games", default=100, show_default=True, help="For each preset and table size.")
def main(games: int) -> None:
    bot = f"exec:node {shlex.quote(str(ROOT / 'examples' / 'bot.js'))}:name=bot.js"
    agents.evaluate(bot, games=2)
    for workers, label in [(None, "all cores"), (1, "one worker")]:
        start = time.perf_counter()
        result = agents.evaluate(bot, games=10_000, workers=workers)
        print(f"{result}, in {time.perf_counter() - start:.1f} s with {label}")
    cost = seconds_a_move(time_limit=10) - seconds_a_move()
    print(f"A Python agent's child process costs {1000 * cost:.2f} ms a move")
    for rules in PRESETS if games else ():
        for players in (2, 4):
            far, near = (
                moves_played(agent, rules, players, games)
                for agent in ("exec:uno agent champion", "champion")
            )
            same = sum(one == other for one, other in zip(far, near, strict=True))
            moves = sum(map(len, near))
            print(f"{rules}, {players} players: {same} of {games} games the same, {moves:,} moves")
    for agent in ("heuristic", "champion", "search") if games else ():
        for players in (2, 4):
            counts = in_another_engine(agent, players, games)
            print(
                f"{agent} in another engine, {players} players: {counts['refused']} of {games} "
                f"games refused, {counts['won']} won, {counts['early reshuffle']} early reshuffles"
            )


if __name__ == "__main__":
    main()
