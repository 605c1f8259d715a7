"""Play the built-in agents under every preset and edition, and write docs/strength.md.

Run `python benchmarks/strength.py`. It takes about a quarter of an hour of one core.
Games are logged in --logs, so a second run goes on from the first.
"""

import hashlib
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import click
import numpy as np
from scipy import stats

from uno_env import Rules, agents
from uno_env.agents.envs.play_statistics import BLUFFS, CHALLENGES, CHANCES, DRAW_FOURS_PLAYED
from uno_env.agents.envs.seated_games import SeatedGames
from uno_env.cards import CHALLENGE
from uno_env.random_rules import TEST_SEEDS
from uno_env.rules import EDITIONS, PRESETS

PAGE = Path(__file__).parents[1] / "docs" / "strength.md"
SEED = 57_721_566  # used for nothing else
GAMES, FEWER_GAMES = 100_000, 20_000
UNSEEN_RULES, UNSEEN_GAMES = TEST_SEEDS[:50], 4000
STALLER, STALLED_GAMES = "uno_env.agents.scripted.staller:staller", 10_000

INTRODUCTION = f"""\
# Strength

How often the [built-in players](agents.md) win. To measure one of these figures, or your own agent:

```sh
uno eval champion --against heuristic --rules simple --games {GAMES} --seed {SEED}
```

A figure is the share of games that one agent (or pair) wins when another fills the other seats, in
percent, with its 95% interval. Every deal is played from every seat, and that seed had no part in
training or tuning. `python benchmarks/strength.py` writes this page.

`champion` is `champion_v4`, and `generalist` is `generalist_v1`. Each trained against the
heuristic, and neither met `random` or `greedy`, but the heuristics were tuned against those.
[Search](search.md#strength) has its own figures, and so has
[a player trained to exploit them](training.md#how-exploitable-is-it)."""


class Measurer:
    """Plays evaluations, and words them as cells of a table."""

    def __init__(self, logs: Path, workers: int | None) -> None:
        self._logs, self._workers = logs, workers
        self.truncated = self.games = 0

    def result(self, agent: str, opponent: str, rules: Rules, games: int) -> agents.Result:
        digest = hashlib.sha256(repr(rules).encode()).hexdigest()[:12]
        name = "".join(c if c.isalnum() else "-" for c in f"{agent} {opponent} {digest} {games}")
        options = {"out": self._logs / name, "workers": self._workers}
        result = agents.evaluate(agent, opponent, rules, games=games, seed=SEED, **options)
        click.echo(result, err=True)
        self.truncated, self.games = self.truncated + result.truncated, self.games + result.games
        return result

    def cell(self, agent: str, opponent: str, rules: Rules, games: int) -> str:
        return _win_rate(self.result(agent, opponent, rules, games))


def _win_rate(result: agents.Result) -> str:
    low, high = (100 * end for end in result.interval)
    return f"{100 * result.win_rate:.1f} ({low:.1f}–{high:.1f})"


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _under_simple_rules(measurer: Measurer) -> Iterator[str]:
    tables = [("random", 2), ("random", 6), ("heuristic_v1", 2)]
    rows = [
        [f"`{agent}`"]
        + [
            measurer.cell(agent, opponent, Rules.preset("simple", players=players), GAMES)
            if agent != opponent
            else ""
            for opponent, players in tables
        ]
        for agent in ("champion", "generalist", "heuristic_v1", "heuristic_v2", "greedy", "uniform")
    ]
    yield "## Under `simple` rules"
    yield _table(["agent", *(f"against `{name}`, {n} players" for name, n in tables)], rows)
    yield (
        f"Each figure is over {GAMES:,} games. Most published ones use these rules: the README of\n"
        "chausner/UnoAI reports 68.8% for its best two-player bot against a random player, and "
        "24.2% at a\ntable of six."
    )


def _champion(measurer: Measurer) -> Iterator[str]:
    rows = []
    for preset in PRESETS:
        tables = [Rules.preset(preset, players=players) for players in (2, 4, 10)]
        tables += [Rules.preset(preset, players=4, teams=True)] if preset != "spanish" else []
        games = GAMES if tables[0].scoring == "none" else FEWER_GAMES
        cells = [measurer.cell("champion", "heuristic_v1", rules, games) for rules in tables]
        rows.append([f"`{preset}`", *[*cells, ""][:4]])
    yield "## `champion`"
    yield (
        f"It plays {GAMES:,} games against `heuristic_v1` at each table, or {FEWER_GAMES:,} "
        "matches of `spanish_house`.\nUnder `spanish`, a win is going out first."
    )
    header = ["rules", "2 players", "4 players", "10 players", "2 pairs"]
    yield _table(header, [["fair share", "50", "25", "10", "50"], *rows])


def _generalist(measurer: Measurer) -> Iterator[str]:
    rows = []
    for name in (*EDITIONS, "official", "party"):
        opponent = "heuristic_v2" if name in EDITIONS else "champion"
        games = GAMES if name == "official" else FEWER_GAMES
        tables = [Rules.preset(name, players=players) for players in (2, 4)]
        cells = [measurer.cell("generalist", opponent, rules, games) for rules in tables]
        rows.append([f"`{name}`", f"`{opponent}`", f"{games:,}", *cells])
    yield "## `generalist`"
    yield _table(["rules", "against", "games", "2 players", "4 players"], rows)
    unseen = [
        measurer.result("generalist", "heuristic_v2", Rules.random(seed), UNSEEN_GAMES)
        for seed in UNSEEN_RULES
    ]
    rates = 100 * np.array([result.win_rate for result in unseen])
    reach = stats.t.ppf(0.975, len(rates) - 1) * stats.sem(rates)
    yield (
        "It also plays rules and cards that it never met: the first "
        f"{len(unseen)} [test seeds](generalization.md#what-a-paper-may-train-on) of\n"
        f"`Rules.random`, with {UNSEEN_GAMES:,} two-player games each against `heuristic_v2`. "
        f"It wins {rates.mean():.1f} ({rates.mean() - reach:.1f}–{rates.mean() + reach:.1f}) on\n"
        "average, with the interval across rule sets. The lowest is "
        f"{_win_rate(unseen[rates.argmin()])}, and the highest {_win_rate(unseen[rates.argmax()])}."
    )


def _heuristic_on_the_editions(measurer: Measurer) -> Iterator[str]:
    tables = list(product(("random", "greedy"), (2, 4)))
    rows = [
        [f"`{name}`"]
        + [
            measurer.cell("heuristic_v2", against, Rules.preset(name, players=n), FEWER_GAMES)
            for against, n in tables
        ]
        for name in EDITIONS
    ]
    yield "## `heuristic_v2`, on any deck"
    yield f"Each figure is over {FEWER_GAMES:,} games."
    yield _table(["rules", *(f"against `{name}`, {n} players" for name, n in tables)], rows)


def _without_challenges() -> agents.BatchAgent:
    champion, random = agents.load("champion"), np.random.default_rng(SEED)

    def choose(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        masks[:, CHALLENGE] = False
        return champion._choose(observations, masks, random.random(len(masks)))[0]

    return agents.BatchAgent(choose, name="champion without challenges")


def _bluffs() -> Iterator[str]:
    rows, every = [], np.arange(FEWER_GAMES, dtype=np.int64)
    for name in ("champion", "generalist", "heuristic_v1"):
        games = SeatedGames([Rules()], len(every), [agents.load(name)], keep_statistics=True)
        games.deal(every, SEED + every, np.zeros((len(every), 2), np.int64))
        games.play_on()
        counts = games.play_statistics.sum(axis=(0, 1))
        shares = counts[[BLUFFS, CHALLENGES]] / counts[[DRAW_FOURS_PLAYED, CHANCES]]
        rows.append([f"`{name}`", *(f"{share:.0%}" for share in shares)])
    yield "## Bluffs and challenges"
    yield f"Each agent plays {FEWER_GAMES:,} two-player games of `official` against itself."
    yield _table(["agent", "+4s that are bluffs", "+4s that it challenges"], rows)
    result = agents.evaluate(_without_challenges(), "champion", games=GAMES, seed=SEED, workers=1)
    yield (
        "Even a lost challenge shows the other hand, for two more cards. Against `champion`, a "
        f"copy of it that never\nchallenges wins {_win_rate(result)} percent of {GAMES:,} games."
    )


def _stalling(measurer: Measurer) -> Iterator[str]:
    rows, names = [], ("champion", "generalist", "heuristic_v1")
    for preset in ("official", "simple", "party"):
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


@click.command(help=__doc__)
@click.option("--logs", type=Path, default=Path("runs", "strength"), show_default=True)
@click.option("--workers", type=click.IntRange(1))
def main(logs: Path, workers: int | None) -> None:
    measurer = Measurer(logs, workers)
    parts = [INTRODUCTION, *_under_simple_rules(measurer), *_champion(measurer)]
    parts += [*_generalist(measurer), *_heuristic_on_the_editions(measurer)]
    parts.append(f"Of the {measurer.games:,} games above, {measurer.truncated:,} were truncated.")
    parts += [*_bluffs(), *_stalling(measurer)]
    PAGE.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
