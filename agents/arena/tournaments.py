"""Many agents against each other, at tables that treat them all alike."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from uno_env._support import checks
from uno_env.agents.arena import csv_files
from uno_env.agents.arena.cross_play import check_cross_play, play_pairs
from uno_env.agents.arena.entrants import Entrant, distinct_names
from uno_env.agents.arena.options import RunOptions, RunSettings, run_settings
from uno_env.agents.arena.results import RESULT_NAME
from uno_env.agents.arena.sample_size import (
    check_total,
    mention_unplayed_positions,
    mention_width,
    rounded_up,
)
from uno_env.agents.arena.schedule import (
    MAX_GAMES,
    Schedule,
    balanced_lineups,
    count_sides,
    rules_and_positions,
)
from uno_env.agents.arena.scorer import Scorer
from uno_env.agents.arena.session import open_session
from uno_env.agents.arena.standings import REPORT_NAME, TournamentResult, html_report
from uno_env.agents.envs.seating import checked_series
from uno_env.agents.naming import listed
from uno_env.envs.positions import PositionsLike
from uno_env.errors import UnoError, unknown
from uno_env.rules import Rules
from uno_env.stored.players import meanings_under

MAX_ENTRANTS = 64

_logger = logging.getLogger("uno_env")


def tournament(
    agents: Any,
    rules: Rules | str = "official",
    players: int | None = None,
    games: int = 2000,
    seed: int | None = 0,
    *,
    anchor: str = "random",
    positions: PositionsLike = None,
    series: int = 1,
    cross_play: bool = False,
    **options: Unpack[RunOptions],
) -> TournamentResult:
    """Rate a list of up to 64 agents. Every two meet in at least `games` games, on average.

    If there are fewer agents than seats, they sit more than once. A fault forfeits the game.

    - `anchor` names the entrant whose rating is 0. `random` joins for that if it is missing.
    - `cross_play`, in pairs, adds `games` for every two of up to 16 agents as partners. An anchor
      that joined by itself takes no part.
    - `positions`, `series` and the options are those of `evaluate`. `out` also gets CSV files and
      a report. In the CSV files, a name that a spreadsheet would run as a formula has an
      apostrophe in front.
    """
    games, seed = checks.whole_number("games", games, 1, MAX_GAMES), checks.checked_seed(seed)
    rules, starts = rules_and_positions(rules, players, positions)
    agents, series = listed(agents), checked_series(series, positions is not None)
    if checks.flag("cross_play", cross_play):
        check_cross_play(rules, len(agents), games)
    with run_settings(options) as settings:
        entrants, anchor_index = _enter(agents, anchor, rules, settings)
        sides = count_sides(rules)
        lineups, cycle = balanced_lineups(len(entrants), sides)
        seated = np.tile(np.array(lineups, np.int64), rules.players // sides)
        schedule = Schedule(
            rules, seed, seated, shuffled=sides > 2, positions=starts, series=series
        )
        needed = games * math.comb(len(entrants), 2) / math.comb(min(sides, len(entrants)), 2)
        total = rounded_up(needed, cycle * sides * series)
        check_total(total)
        mention_width("who beats whom", games, 0.5, min(sides, len(entrants)) / 2)
        mention_unplayed_positions(schedule, math.ceil(total / len(lineups)))
        with open_session(schedule, entrants, settings, total, is_tournament=True) as session:
            scorer = Scorer(schedule, [entrant.name for entrant in entrants], session.identities)
            for played in session.play_to(total):
                scorer.add(played, session.explain)
            result = scorer.result(anchor_index)
            if cross_play:
                matrix = play_pairs(entrants[: len(agents)], schedule, games, settings)
                result = replace(result, cross_play=matrix)
                session.save("cross_play.csv", csv_files.cross_play_csv(matrix))
            if settings.out is not None:
                session.save(RESULT_NAME, result.to_dict())
                session.save("leaderboard.csv", csv_files.leaderboard_csv(result))
                session.save("head_to_head.csv", csv_files.head_to_head_csv(result))
                session.save(REPORT_NAME, html_report(result))
    return result


def _enter(
    given: Sequence[Any], anchor: str, rules: Rules, settings: RunSettings
) -> tuple[list[Entrant], int]:
    """The entrants, each under a name of its own, and the anchor's index."""
    if len(given) > MAX_ENTRANTS:
        raise UnoError(f"A tournament takes at most {MAX_ENTRANTS} agents, not {len(given)}.")
    entrants = [each.under(rules) for each in settings.enter(given)]
    names = distinct_names([entrant.name for entrant in entrants])
    entrants = [replace(each, name=name) for each, name in zip(entrants, names, strict=True)]
    if isinstance(anchor, str) and anchor not in names:
        anchor = meanings_under([rules]).exact(anchor)
    known_as = names if anchor in names else [each.spec and str(each.spec) for each in entrants]
    if anchor not in known_as:
        if anchor != "random":
            raise UnoError(unknown("anchor", anchor, names))
        _logger.info("random joins as the anchor of the ratings. --anchor NAME leaves it out.")
        return [*entrants, Entrant.of(anchor)], len(entrants)
    if len(entrants) < 2:
        raise UnoError("A tournament needs at least two agents.")
    return entrants, known_as.index(anchor)
