"""Evaluations at several tables, each with a log of its own."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Unpack

from uno_env._support import checks
from uno_env._support.files import write_atomically
from uno_env._support.locking import results_folder
from uno_env.agents.arena.evaluation import (
    Evaluation,
    check_seats,
    enter_partners,
    given_partners,
)
from uno_env.agents.arena.log import logged_rules
from uno_env.agents.arena.options import RunOptions, run_settings
from uno_env.agents.arena.results import RESULT_NAME
from uno_env.agents.arena.sample_size import SampleSize, mention_width
from uno_env.agents.arena.schedule import rules_and_positions
from uno_env.agents.envs.seating import SELF
from uno_env.agents.naming import listed
from uno_env.envs.positions import PositionsLike
from uno_env.rule_lists import read_list
from uno_env.rules import Rules, nearest_preset

# A table that began as an evaluation of its own has its log at the top of the folder.
_AT_THE_TOP = ""


def evaluate_tables(
    agent: Any,
    against: Any = "random",
    rules: Any = "official",
    players: list[int] | int | None = None,
    games: int | None = None,
    seed: int | None = 0,
    *,
    rival: Any = None,
    partners: Any = None,
    partner: Any = None,
    series: int = 1,
    precision: float | None = None,
    positions: PositionsLike = None,
    reduce_luck: bool = False,
    **options: Unpack[RunOptions],
) -> list[Any]:
    """`evaluate` under each of a list of `rules`, at each of a list of table sizes, `players`.

    It returns a `Result` for each table or, with a `rival`, a `Comparison`. `games`, `precision`
    and `records` are for each table. `out` gets a folder for each, such as `party-4`, so that a
    table can be added later. If one of the tables can't be played, no game is.

    A result is that of `evaluate` at its table alone. But any code of yours might remember the
    cards, so where it plays, each table has a seed of its own, which follows from `seed`.
    """
    candidates, opponents = [agent] if rival is None else [agent, rival], listed(against)
    size = SampleSize.checked(games, precision, reduce_luck, len(candidates), positions, series)
    seed, partners = checks.checked_seed(seed), given_partners(partners, partner)
    tables = dict(
        rules_and_positions(each, count, positions)
        for each in read_list("rules", rules)
        for count in read_list("players", players)
    )
    for table in tables:
        check_seats(table, len(opponents), partners is not None)
    with run_settings(options) as settings:
        candidates, opponents = settings.enter(candidates), settings.enter(opponents)
        partners = None if partners is None else enter_partners(partners, settings)
        everyone = [*candidates, *opponents, *(partners or [])]
        may_remember = any(each.identity.can_remember for each in everyone if each is not SELF)
        begun = logged_rules(settings.out) if settings.out else None
        evaluations = {}
        for table, starts in tables.items():
            name = _AT_THE_TOP if table == begun else _folder_name(table)
            own_seed = _digest(f"{seed} {name}") if may_remember and name else seed
            evaluations[name] = Evaluation(
                candidates,
                opponents,
                partners,
                table,
                own_seed,
                settings.inside(name),
                starts,
                series,
            )
        if size.games and not size.reduce_luck:
            mention_width("each row", size.games, 0.5, len(candidates))
        return play_tables(evaluations, size, settings.out, as_json_list)


def as_json_list(results: list[Any]) -> list[dict[str, Any]]:
    return [each.to_dict() for each in results]


def play_tables(
    evaluations: Mapping[str, Evaluation],
    size: SampleSize,
    out: Path | None,
    to_json: Callable[[list[Any]], Any],
) -> list[Any]:
    """Run evaluations, which are given by their folders in `out`, and save all of the results."""
    begun = [name for name in evaluations if out and (out / name).exists()]
    # A log at the top takes the folder's lock itself.
    is_claimed_here = out is not None and _AT_THE_TOP not in evaluations
    with results_folder(out, next(iter(begun), None)) if out and is_claimed_here else nullcontext():
        # Logs come first, so that those of another experiment are refused before any new game.
        order = dict.fromkeys([*begun, *evaluations])
        by_name = {name: evaluations[name].run(size, quiet=True) for name in order}
        results = [by_name[name] for name in evaluations]
        if out:
            write_atomically(out / RESULT_NAME, json.dumps(to_json(results), indent=2) + "\n")
    return results


def _folder_name(rules: Rules) -> str:
    """Options get a digest, since a deck of one's own would make no name of a folder."""
    preset, changes = nearest_preset(rules)
    name = f"{preset}-{changes.pop('players')}"
    return f"{name}-{_digest(str(rules)) % 16**8:08x}" if changes else name


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()) % checks.MAX_SEED
