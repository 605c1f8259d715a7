"""Play the built-in agents under every preset, and write docs/strength.md.

Run `python benchmarks/strength.py`. It takes about half an hour of one core.
Games are logged in --logs, so a second run goes on from the first.
"""

import math
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import click
import numpy as np

from uno_env import Rules, agents
from uno_env.agents.envs.play_statistics import BLUFFS, CHALLENGES, CHANCES, DRAW_FOURS_PLAYED
from uno_env.agents.envs.seated_games import SeatedGames
from uno_env.cards import CHALLENGE
from uno_env.rules import EDITIONS, PRESETS

PAGE = Path(__file__).parents[1] / "docs" / "strength.md"
SEED = 57_721_566  # used for nothing else
GAMES, ANY_DECK_GAMES = 100_000, 20_000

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
FORMER_CHAMPIONS = ("champion_v1", "champion_v3")
CHAMPIONS_TABLES = [("simple", 2), ("official", 2), ("simple", 4), ("party", 2)]
STALLER, STALLED_GAMES, BLUFFING_GAMES = "uno_env.agents.scripted.staller:staller", 10_000, 20_000

INTRODUCTION = """\
# Strength

`python benchmarks/strength.py` writes this page. Each figure is the share of games that one agent
(or pair) wins when another fills the remaining seats, in percent, with its 95% interval. Every deal
is played from every seat, on seed {seed}, which had no part in training or tuning.
[Agents](agents.md) describes the players, and [training](training.md#how-exploitable-is-it) how far
they can be exploited.

`champion` is `champion_v4`, and `heuristic` is `heuristic_v1`. The champion
[trained](../benchmarks/champion/README.md) against `heuristic`, `champion_v1` and the opponent that
only stalls. It began as `champion_v3`, and never met `random` or `greedy`. The heuristic's weights
were tuned against itself, `random` and `greedy`. [Search](search.md#strength) has its own page.
"""


class Measurer:
    """Plays evaluations, and words them as cells of a table."""

    def __init__(self, logs: Path, workers: int | None) -> None:
        self._logs, self._workers = logs, workers
        self.truncated = self.games = 0

    def result(self, agent: str, opponent: str, rules: Rules, games: int) -> agents.Result:
        name = "".join(c if c.isalnum() else "-" for c in f"{agent} {opponent} {rules} {games}")
        options = {"out": self._logs / name, "workers": self._workers}
        result = agents.evaluate(agent, opponent, rules, games=games, seed=SEED, **options)
        click.echo(result, err=True)
        return result

    def cell(self, agent: str, opponent: str, rules: Rules, games: int) -> str:
        result = self.result(agent, opponent, rules, games)
        self.truncated, self.games = self.truncated + result.truncated, self.games + result.games
        return _win_rate(result)


def _win_rate(result: agents.Result) -> str:
    low, high = (100 * end for end in result.interval)
    digits = 0 if math.floor(high - low) > 4 else 1
    return f"{100 * result.win_rate:.{digits}f} ({low:.{digits}f}–{high:.{digits}f})"


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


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


def _against_former_champions(measurer: Measurer) -> Iterator[str]:
    rows = []
    for preset, players in CHAMPIONS_TABLES:
        rules = Rules.preset(preset, players=players)
        cells = [measurer.cell("champion", name, rules, GAMES) for name in FORMER_CHAMPIONS]
        rows.append([f"`{preset}`", str(players), f"{100 / players:.0f}", f"{GAMES:,}", *cells])
    yield "## Against former champions"
    header = [f"`champion` against `{name}`" for name in FORMER_CHAMPIONS]
    yield _table(["rules", "players", "fair share", "games", *header], rows)


def _on_any_deck(measurer: Measurer) -> Iterator[str]:
    rows, opponents = [], ("random", "greedy", "heuristic_v1")
    for name, players in product((*EDITIONS, "official", "simple", "party"), (2, 4)):
        rules = Rules.preset(name, players=players)
        fit = opponents[:2] if name in EDITIONS else opponents
        cells = [measurer.cell("heuristic_v2", each, rules, ANY_DECK_GAMES) for each in fit]
        rows.append([f"`{name}`", str(players), f"{100 / players:.0f}", *[*cells, ""][:3]])
    yield "## `heuristic_v2`, on any deck"
    yield (
        f"Each figure is over {ANY_DECK_GAMES:,} games. Its weights were tuned against itself and "
        "`greedy`, under these rules\nbut `simple`, and on one deck with invented cards."
    )
    header = [f"against `{name}`" for name in opponents]
    yield _table(["rules", "players", "fair share", *header], rows)


def _without_challenges() -> agents.BatchAgent:
    champion, random = agents.load("champion"), np.random.default_rng(SEED)

    def choose(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        masks[:, CHALLENGE] = False
        return champion._choose(observations, masks, random.random(len(masks)))[0]

    return agents.BatchAgent(choose, name="champion without challenges")


def _bluffs() -> Iterator[str]:
    rows, every = [], np.arange(BLUFFING_GAMES, dtype=np.int64)
    for name in ("champion", "champion_v1", "heuristic"):
        games = SeatedGames([Rules()], len(every), [agents.load(name)], keep_statistics=True)
        games.deal(every, SEED + every, np.zeros((len(every), 2), np.int64))
        games.play_on()
        counts = games.play_statistics.sum(axis=(0, 1))
        shares = counts[[BLUFFS, CHALLENGES]] / counts[[DRAW_FOURS_PLAYED, CHANCES]]
        rows.append([f"`{name}`", *(f"{share:.0%}" for share in shares)])
    yield "## Bluffs and challenges"
    yield f"Each agent plays {BLUFFING_GAMES:,} two-player games of `official` against itself."
    yield _table(["agent", "+4s that are bluffs", "+4s that it challenges"], rows)
    result = agents.evaluate(_without_challenges(), "champion", games=GAMES, seed=SEED, workers=1)
    yield (
        "Even a lost challenge shows the other hand, for two more cards. Against `champion`, a "
        f"copy of it that never\nchallenges wins {_win_rate(result)} percent of {GAMES:,} games."
    )


def _stalling(measurer: Measurer) -> Iterator[str]:
    rows, names = [], ("champion", "champion_v1", "heuristic")
    for preset in PRESETS:
        rules = Rules.preset(preset, max_steps=1000)
        results = (measurer.result(name, STALLER, rules, STALLED_GAMES) for name in names)
        rows.append([f"`{preset}`", *(f"{each.truncated / each.games:.1%}" for each in results)])
    yield "## Against an opponent that only stalls"
    yield (
        "It draws or passes whenever it may. Once it holds all the spare cards, a player who can't "
        f"follow is stuck.\nThe figures are the share of {STALLED_GAMES:,} two-player games that "
        "are truncated, with `max_steps=1000`."
    )
    yield _table(["rules", *(f"`{name}`" for name in names)], rows)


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
    parts = [INTRODUCTION.format(seed=SEED).rstrip(), *_headlines(measurer)]
    parts += _against_former_champions(measurer)
    for opponent in GRIDS:
        parts += _grid(measurer, opponent)
    parts.append(
        f"Of these {measurer.games:,} games, {measurer.truncated:,} were truncated. "
        "Under `spanish`, a win is going out first."
    )
    parts += [*_on_any_deck(measurer), *_bluffs(), *_stalling(measurer)]
    PAGE.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
