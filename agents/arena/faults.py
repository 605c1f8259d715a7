"""Telling whose fault stopped a game, and the command that plays it again."""

from collections.abc import Sequence

from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.arena.played_games import Fault
from uno_env.agents.arena.referee import Contest
from uno_env.cli.flags import command_line, rule_arguments

REPLAY = " To replay it: "


def explain(fault: Fault, contest: Contest, entrants: Sequence[Entrant]) -> str:
    rules, scheduled = contest.schedule.rules, contest.schedule.games(fault.game, 1)
    seating, seed, shift = scheduled.seating[0].tolist(), scheduled.seeds[0], scheduled.shifts[0]
    # An evaluation's first deal has the evaluation's own seed, and starts with no shift.
    first, *others = (
        entrants[i].spec or entrants[i].name for i in seating[shift:] + seating[:shift]
    )
    command = ["uno", "eval", first]
    if rules.teams:
        sides, partner = rules.players // 2, others.pop(rules.players // 2 - 1)
        if contest.schedule.rotations == sides:
            others = others[: sides - 1]
        else:
            command += ["--partner", partner]
    command += ["--against", ",".join(others[:1] if len(set(others)) == 1 else others)]
    command += [*rule_arguments(rules), "--seed", str(seed), "--games", str(shift + 1)]
    game, positions = f"the game with seed {seed}", contest.schedule.positions
    if positions.listed:
        game += f", from position {positions.indices(seed)}"
        command += ["--positions", positions.file or "FILE"]
    if contest.time_limit is not None:
        command += ["--time-limit", f"{contest.time_limit:g}"]
    return (
        f"The agent {entrants[seating[fault.seat]].name!r} failed in seat {fault.seat} of {game}: "
        f"{fault.reason}.{REPLAY}{command_line(command)}"
    )
