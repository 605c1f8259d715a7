"""Telling whose fault stopped a game, and how to play it again."""

from collections.abc import Sequence
from typing import NamedTuple

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.played_games import Fault
from uno_env.agents.arena.referee import Contest
from uno_env.cli.flags import command_line, rule_arguments

REPLAY = " To replay it: "


class _Replay(NamedTuple):
    """An evaluation whose last game, or series, is the one at fault."""

    agent: Entrant
    against: list[Entrant]
    partner: Entrant | None
    seed: int
    games: int


def explain(fault: Fault, contest: Contest, entrants: Sequence[Entrant]) -> str:
    schedule = contest.schedule
    rules, positions, earlier = schedule.rules, schedule.positions, fault.game % schedule.series
    scheduled = schedule.games(fault.game - earlier, earlier + 1)
    seating, seed, shift = scheduled.seating[0].tolist(), scheduled.seeds[-1], scheduled.shifts[0]
    table = [entrants[index] for index in seating[shift:] + seating[:shift]]
    (agent, *others), partner = table, None
    if rules.teams:
        sides, beside = rules.players // 2, others.pop(rules.players // 2 - 1)
        if schedule.rotations == sides:
            others = others[: sides - 1]
        else:
            partner = beside
    against = others[:1] if all(each is others[0] for each in others) else others
    # An evaluation's first deal has the evaluation's own seed, and starts with no shift.
    fresh_deals = int(shift) * any(each.identity.can_remember for each in table)
    first_seed = schedule.redealt(int(scheduled.seeds[0]), -fresh_deals)
    replay = _Replay(agent, against, partner, first_seed, (shift + 1) * schedule.series)
    has_command = all(each.spec and each.spec.source != "__main__" for each in table)
    has_command &= bool(positions.file or not positions.listed)
    game = f"the game with seed {seed}"
    if positions.listed:
        game += f", from position {positions.indices(seed)}"
    return (
        f"The agent {entrants[seating[fault.seat]].name!r} failed in seat {fault.seat} of {game}: "
        f"{fault.reason}.{REPLAY}{(_command if has_command else _call)(replay, contest)}"
    )


def _command(replay: _Replay, contest: Contest) -> str:
    words = ["uno", "eval", str(replay.agent.spec)]
    if replay.partner:
        words += ["--partners", str(replay.partner.spec)]
    words += ["--against", ",".join(str(each.spec) for each in replay.against)]
    words += rule_arguments(contest.schedule.rules)
    words += ["--seed", str(replay.seed), "--games", str(replay.games)]
    if contest.schedule.series > 1:
        words += ["--series", str(contest.schedule.series)]
    if file := contest.schedule.positions.file:
        words += ["--positions", file]
    if contest.time_limit is not None:
        words += ["--time-limit", f"{contest.time_limit:g}"]
    return command_line(words)


def _call(replay: _Replay, contest: Contest) -> str:
    """The same in Python, where a variable stands for each agent that is only in memory."""
    variables: dict[int, tuple[str, str]] = {}

    def argument(entrant: Entrant) -> str:
        if entrant.spec is not None:
            return repr(str(entrant.spec))
        new = f"bot{len(variables) + 1}" if variables else "bot"
        return variables.setdefault(id(entrant.agent), (new, entrant.name))[0]

    rules, positions = contest.schedule.rules, contest.schedule.positions
    words = [argument(replay.agent), f"[{', '.join(map(argument, replay.against))}]", repr(rules)]
    words += [f"games={replay.games}", f"seed={replay.seed}"]
    if replay.partner:
        words.append(f"partners={argument(replay.partner)}")
    if contest.schedule.series > 1:
        words.append(f"series={contest.schedule.series}")
    if positions.listed:
        words.append(f"positions={positions.file!r}" if positions.file else "positions=positions")
    if contest.time_limit is not None:
        words.append(f"time_limit={contest.time_limit:g}")
    meanings = ", ".join(f"{variable} is {name!r}" for variable, name in variables.values())
    return f"agents.evaluate({', '.join(words)})" + (f"  # {meanings}" if meanings else "")
