"""Showing that a log's players are the ones who would go on with it.

An exact name shows it, and so does a version that the agent's owner states. Any other agent has
to play logged games again, to the same places and scores, unless it is a language model.
"""

import logging
import math
import re
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.identity import OBJECT, is_earlier_search, without_digests
from uno_env.agents.arena.log import GameLog, Span, another_experiment
from uno_env.agents.arena.played_games import PlayedGames
from uno_env.agents.arena.referee import Contest
from uno_env.agents.arena.results import RESULT_NAME
from uno_env.errors import UnoError, printable, short_repr

# The version of an agent that stated none. Stating it later vouches for that agent.
UNSTATED = "unstated"
# Of n games, this many times √n are played again. A player that differs in enough games to move a
# win rate by half the width of its interval, about 1 / √n, then passes less than once in 100.
_REPLAYS_A_ROOT = 5
_SECONDS_FOR_MORE = 3.0  # in which a quick agent plays far more of them, or all
_LATE = re.compile(r"the limit of \S+ s\b")  # in the reason of each kind of time-out

_logger = logging.getLogger("uno_env")


def unproven_entrants(log: GameLog, entrants: Sequence[Entrant]) -> list[int]:
    """Those who may or may not be the logged players. One that plainly isn't is refused."""
    unproven = []
    for index, entrant in enumerate(entrants):
        identity, (player, version, name) = entrant.identity, log.players[index]
        if is_earlier_search(player, identity.player):
            continue
        is_stated = identity.version == (UNSTATED if version is None else version)
        if player not in (identity.player, identity.kind):
            difference = f"an agent is {_quoted(player)}, not {_quoted(identity.player)}"
            if identity.is_exact or without_digests(player) != without_digests(identity.player):
                raise another_experiment(difference)
            if not (is_stated and identity.is_vouched):
                remedy = _how_to_state(entrant, version)
                raise another_experiment(f"{difference} (if it plays as before, {remedy})")
        if None not in (version, identity.version) and version != identity.version:
            stated = f"{short_repr(version)}, not {short_repr(identity.version)}"
            raise another_experiment(f"the version of {short_repr(name)} is {stated}")
        # A class's version says nothing of its arguments, but an agent's text has those.
        if is_stated and (identity.is_vouched or entrant.spec):
            # A class may serve many players, whose versions each count from 1.
            if player.startswith(OBJECT) and version is not None and name != entrant.name:
                names = f"{short_repr(name)}, not {short_repr(entrant.name)}"
                raise another_experiment(f"an agent is {names}")
        elif player != identity.player or not (identity.is_exact or _goes_on(log, entrant, name)):
            unproven.append(index)
    return unproven


def _goes_on(log: GameLog, entrant: Entrant, logged_name: str) -> bool:
    """Whether it is a language model that is taken for the logged one, whose code it has.

    An object may hold any model, so it may only finish what was stopped.
    """
    if entrant.spec is None and log.path.with_name(RESULT_NAME).exists():
        return False
    is_renamed = entrant.spec is not None and entrant.spec.name is not None
    return entrant.identity.is_dear and (logged_name == entrant.name or is_renamed)


def _quoted(player: str) -> str:
    return repr(player[-200:])  # Its end has the digest, which may be all that differs.


def check_by_playing(
    log: GameLog,
    contest: Contest,
    entrants: Sequence[Entrant],
    unproven: list[int],
    play: Callable[[Sequence[Span]], Iterator[PlayedGames]],
) -> None:
    """Refuse the log unless its first games, where the `unproven` sit, come out as they did."""

    def refusal(reason: str, doubted: Sequence[int] = unproven) -> UnoError:
        ways = "; and ".join(_how_to_state(entrants[i], log.players[i].version) for i in doubted)
        return UnoError(
            f"{log.path}: This log may be another player's: {reason}. Use another folder. Or, if "
            f"it is the same player, state its version: {ways}."
        )

    for entrant, logged in zip(entrants, log.players, strict=True):
        if entrant.identity.is_dear:
            raise refusal("a language model's games are too dear to check by playing them again")
        if is_earlier_search(logged.player, entrant.identity.player):
            raise refusal("the games of an earlier search can't be checked by playing them again")
    schedule = contest.schedule
    sitting = min(schedule.rules.players / len(entrants), 1)
    needed = min(math.ceil(_REPLAYS_A_ROOT * math.sqrt(log.games / sitting)), log.games)
    names = ", ".join(entrants[index].name for index in unproven)
    _logger.info(printable(f"Checking {names} on {needed:,} or more of the logged games."))
    deadline, done = time.monotonic() + _SECONDS_FOR_MORE, 0
    # For each entrant: its games, and those in which it was late only then, or only now.
    sat, late_then, late_now = np.zeros((3, len(entrants)), np.int64)
    for span, now in zip(log.spans, play(log.spans), strict=True):
        then, seating = log.read(span), schedule.games(span.first, len(now)).seating
        differs = ((then.places != now.places) | (then.scores != now.scores)).any(axis=1)
        sat += (seating[..., None] == np.arange(len(entrants))).any(axis=1).sum(axis=0)
        # A move may be late in one run and not in the next.
        before, after = _late_seats(then), _late_seats(now)
        for counts, late, other in ((late_then, before, after), (late_now, after, before)):
            for row, seat in late.items() - other.items():
                counts[seating[row, seat]] += 1
        for row in np.flatnonzero(differs & np.isin(seating, unproven).any(axis=1)).tolist():
            if row not in before and row not in after:
                reason = f"game {span.first + row} ended otherwise when it was played again"
                raise refusal(reason, [index for index in unproven if index in seating[row]])
        if (done := done + len(now)) >= needed and time.monotonic() > deadline:
            break
    # Chance makes an agent late about as often in either run.
    changes = late_then + late_now
    has_changed = (abs(late_then - late_now) > 2 * np.sqrt(changes)) | (2 * changes > sat)
    if changed := [index for index in unproven if has_changed[index]]:
        raise refusal("it was late in other games when they were played again", changed)


def _late_seats(played: PlayedGames) -> dict[int, int]:
    """The seat that ran out of time, by the row of each game in which one did."""
    late = (fault for fault in played.forfeits if _LATE.search(fault.reason))
    return {fault.game - played.first: fault.seat for fault in late}


def _how_to_state(entrant: Entrant, logged: str | None) -> str:
    version = UNSTATED if logged is None else logged
    if entrant.spec is None:
        return f"give the object {short_repr(entrant.name)} its own version = {short_repr(version)}"
    return f"add :version={version} after {short_repr(str(entrant.spec))}"
