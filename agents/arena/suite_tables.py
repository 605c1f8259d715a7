"""The tables of each suite. Nothing here may change: a different suite needs a new name."""

from collections.abc import Iterator
from itertools import cycle, product
from typing import Literal, NamedTuple

from uno_env.agents.scripted.styles import STYLE_NAMES, TEST_STYLES
from uno_env.random_rules import TEST_SEEDS
from uno_env.rules import Rules

# Under the official rules a challenge decides so little that it is no use to know who bluffs.
HIGH_STAKES = Rules(mercy=15, challenge_penalty=6, bluff_penalty=10, uno_call="catch")
PAIRS = Rules(players=4, teams=True, uno_call="catch")


class Table(NamedTuple):
    """One row of a suite. Its `name` is also its folder. A win rate of `reference` scores 1."""

    name: str
    rules: Rules
    against: str
    partner: str | None = None
    series: int = 1
    track: str = ""
    reference: float = 1.0


class Suite(NamedTuple):
    """Each table has so many `games`, and the next seed."""

    name: str
    games: int
    first_seed: int
    tables: list[Table]


def suite_v1() -> Suite:
    rule_sets = {
        "simple-2": Rules.preset("simple", players=2),
        "simple-6": Rules.preset("simple", players=6),
        "official-2": Rules.preset("official", players=2),
        "official-4": Rules.preset("official", players=4),
        "portuguese-pairs": Rules.preset("portuguese", players=4, teams=True),
        "party-4": Rules.preset("party", players=4),
    }
    rows = product(rule_sets, ("random", "greedy", "heuristic_v1"))
    tables = [Table(f"{name}-{against}", rule_sets[name], against) for name, against in rows]
    return Suite("suite_v1", 12_000, 2_718_281_828, tables)


# The first test seeds whose options go with the classic deck, so that only the options are new.
_ON_THE_CLASSIC_DECK = (0, 1, 8, 10, 11, 12, 15, 16, 19, 21, 22, 23)
# In percent. Those for opponents are the knowing players' of benchmarks/styles.py, and the others
# are what `heuristic_v2` wins in the suite itself.
_REFERENCES = {
    "rules": (66.1, 33.3, 60.4, 37.4, 69.0, 38.4, 68.4, 38.1, 67.8, 37.1, 67.0, 37.5),
    "cards": (68.9, 38.9, 64.4, 38.9, 67.0, 34.2, 70.6, 38.5, 67.1, 37.2, 70.6, 43.4),
    "opponents": (63.7, 70.4, 57.4, 77.5, 63.9, 84.2, 66.7, 80.4),
    "partners": (58.4, 62.5, 64.2, 57.6, 61.0, 58.0, 60.0, 57.2),
}


def generalization_v1() -> Suite:
    styles = {f"style-{style}": STYLE_NAMES[style] for style in TEST_STYLES}
    tracks = {
        "rules": _random_tables("options", [TEST_SEEDS[i] for i in _ON_THE_CLASSIC_DECK]),
        "cards": _random_tables("cards", list(TEST_SEEDS[:12])),
        "opponents": (Table(name, HIGH_STAKES, who, series=8) for name, who in styles.items()),
        "partners": (Table(name, PAIRS, "greedy", partner=who) for name, who in styles.items()),
    }
    tables = [
        table._replace(name=f"{track}-{table.name}", track=track, reference=round(percent / 100, 3))
        for track, rows in tracks.items()
        for table, percent in zip(rows, _REFERENCES[track], strict=True)
    ]
    return Suite("generalization_v1", 24_000, 1_618_033_988, tables)


def _random_tables(vary: Literal["options", "cards"], seeds: list[int]) -> Iterator[Table]:
    for seed, players in zip(seeds, cycle((2, 4))):
        yield Table(f"{seed}-{players}", Rules.random(seed, vary=vary, players=players), "greedy")


SUITES = {
    "suite_v1": suite_v1,
    "generalization": generalization_v1,
    "generalization_v1": generalization_v1,
}
