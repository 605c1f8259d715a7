"""Play the built-in agents under every preset, and write docs/strength.md.

Run `python benchmarks/strength.py`. It takes about half an hour of one core.
Games are logged in --logs, so a second run goes on from the first.
"""

import math
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import click

from uno_env import Rules, agents
from uno_env.rules import PRESETS

PAGE = Path(__file__).parents[1] / "docs" / "strength.md"
SEED = 31_415_926  # used for nothing else
GAMES = 100_000

TABLES = [
    *(Rules.preset(name, players=players) for name, players in product(PRESETS, (2, 4, 10))),
    *(Rules.preset(name, players=4, teams=True) for name in PRESETS if name != "spanish"),
]
# The games at each table, by opponent and agent. A match, being many rounds, is played less often.
GRIDS = {
    "heuristic": {
        "champion": (GAMES, 20_000),
        "greedy": (20_000, 4000),
        "random": (20_000, 4000),
        "uniform": (4000, 1000),
    },
    "random": {"champion": (10_000, 1000), "heuristic": (20_000, 4000), "greedy": (20_000, 4000)},
}
HEADLINES = [
    *((agent, "random", n, GAMES) for agent in ("champion", "heuristic") for n in (2, 6)),
    ("champion", "heuristic", 2, GAMES),
]

INTRODUCTION = """\
# Strength

`python benchmarks/strength.py` writes this page. Each figure is the share of games that one agent
(or pair) wins when another fills the remaining seats, in percent, with its 95% interval. Every deal
is played from every seat, on seed {seed}, which had no part in training or tuning.
[Agents](agents.md) describes the players, and [training](training.md#how-exploitable-is-it) how far
they can be exploited.

`champion` trained for {steps:,} decisions against {opponents}.
It never met `random` or `greedy`. The heuristic's weights were tuned against itself, `random` and
`greedy`. [Search](search.md#strength) has a page of its own.
"""


class Measurer:
    """Plays evaluations, and words them as cells of a table."""

    def __init__(self, logs: Path, workers: int | None) -> None:
        self._logs, self._workers = logs, workers
        self.truncated = self.games = 0

    def cell(self, agent: str, opponent: str, rules: Rules, games: int) -> str:
        name = "".join(c if c.isalnum() else "-" for c in f"{agent} {opponent} {rules} {games}")
        options = {"out": self._logs / name, "workers": self._workers}
        result = agents.evaluate(agent, opponent, rules, games=games, seed=SEED, **options)
        click.echo(result, err=True)
        self.truncated, self.games = self.truncated + result.truncated, self.games + result.games
        low, high = (100 * end for end in result.interval)
        digits = 0 if math.floor(high - low) > 4 else 1
        return f"{100 * result.win_rate:.{digits}f} ({low:.{digits}f}–{high:.{digits}f})"


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _introduction() -> str:
    training = agents.load("champion").metadata["training"]
    names = dict.fromkeys(training["config"]["opponents"])
    opponents = ("its present and past selves" if n == "self" else f"`{n}`" for n in names)
    return INTRODUCTION.format(
        seed=SEED, steps=training["steps"], opponents=" and ".join(opponents)
    )


def _headlines(measurer: Measurer) -> Iterator[str]:
    rows = []
    for agent, opponent, players, games in HEADLINES:
        cell = measurer.cell(agent, opponent, Rules.preset("simple", players=players), games)
        rows.append([f"`{agent}`", f"`{opponent}`", str(players), f"{games:,}", cell])
    yield "## Under `simple` rules"
    yield (
        "Most published figures use these. For comparison, the README of chausner/UnoAI reports "
        "68.8% for its best\ntwo-player bot against a random player, and 24.2% at a table of six."
    )
    yield _table(["agent", "against", "players", "games", "wins"], rows)


def _grid(measurer: Measurer, opponent: str) -> Iterator[str]:
    sizes, rows = GRIDS[opponent], []
    for rules in TABLES:
        preset = str(rules).partition(",")[0]
        seats = "2 pairs" if rules.teams else str(rules.players)
        fair_share = 100 * (1 + rules.teams) / rules.players
        is_match = rules.scoring != "none"
        cells = [measurer.cell(agent, opponent, rules, sizes[agent][is_match]) for agent in sizes]
        rows.append([f"`{preset}`", seats, f"{fair_share:.0f}", *cells])
    rows.append(["games", "", "", *(f"{games:,}" for games, _ in sizes.values())])
    rows.append(["matches (`spanish_house`)", "", "", *(f"{n:,}" for _, n in sizes.values())])
    yield f"## Against `{opponent}`"
    yield _table(["rules", "players", "fair share", *(f"`{agent}`" for agent in sizes)], rows)


@click.command(help=__doc__)
@click.option("--logs", type=Path, default=Path("runs", "strength"), show_default=True)
@click.option("--workers", type=click.IntRange(1))
def main(logs: Path, workers: int | None) -> None:
    measurer = Measurer(logs, workers)
    parts = [_introduction().rstrip(), *_headlines(measurer)]
    for opponent in GRIDS:
        parts += _grid(measurer, opponent)
    parts.append(
        f"Of these {measurer.games:,} games, {measurer.truncated:,} were truncated, and count as "
        "nobody's win. Under `spanish`, a win is going out first."
    )
    PAGE.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
