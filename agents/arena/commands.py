"""`uno eval` and `uno tournament`."""

import dataclasses
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from uno_env._support.settings import read_number
from uno_env.agents.external.output import is_whole_process, print_json, results_only, say
from uno_env.cli.flags import COUNT, Command, rule_flags, rule_list_flags
from uno_env.errors import UnoError, short_repr
from uno_env.rule_lists import rule_sets, rule_tables

# It is written out because `naming.BUILT_IN` would import numba.
AGENTS_HELP = """An AGENT is random, greedy, uniform, heuristic, styled:style=K, search, champion,
generalist, one version such as heuristic_v1 or champion_v4, a run folder, a weights file, a
Stable-Baselines3 .zip, an .onnx from uno export, my_bot.py:Bot, module:Bot, llm:MODEL for a
language model at OPENAI_BASE_URL, or "exec:COMMAND" for any program. Options follow after colons:
search:simulations=200:name=Quick."""
_SUITE_OPTIONS = ("suite", "tracks", "games", "out", "records", "time_limit", "workers", "ray")


def worker_flags(command: Command) -> Command:
    """Add `--workers`, `--ray` and `--json`."""
    return _stacked(
        click.option("--workers", type=COUNT, help="How many work at once.  [default: the cores]"),
        click.option("--ray", metavar="ADDRESS", help="A Ray cluster's HOST:PORT, or auto."),
        click.option("--json", "as_json", is_flag=True, help="Print only JSON."),
    )(command)


def _play_flags(command: Command) -> Command:
    return _stacked(
        click.option("--seed", type=COUNT, default=0, show_default=True, help="Fixes all chance."),
        click.option("--out", metavar="DIR", help="Log games here, and go on from those logged."),
        click.option("--records", type=COUNT, default=0, help="Save this many games in --out."),
        click.option(
            "--time-limit", type=float, metavar="SECONDS", help="The longest a move takes."
        ),
        click.option("--positions", metavar="FILE", help="Start from these positions, in turn."),
        click.option(
            "--series",
            type=COUNT,
            default=1,
            help="Keep each table together for this many games, with its players' memory.",
        ),
        worker_flags,
    )(command)


def _stacked(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _read_precision(text: str | None) -> float | None:
    if text is None:
        return None
    number = read_number(text.strip().removesuffix("%"))
    if isinstance(number, str):
        raise UnoError(
            f"--precision takes a fraction or a percentage, 0.01 or 1%, not {short_repr(text)}."
        )
    return number / 100 if "%" in text else number


class _EvalCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """In `uno eval --suite AGENT`, the agent mustn't be taken for the suite's name."""
        try:
            return super().parse_args(ctx, list(args))
        except click.MissingParameter:
            return super().parse_args(ctx, sorted(args, key="--suite".__eq__))


@click.command("eval", cls=_EvalCommand, epilog=AGENTS_HELP)
@click.argument("agent")
@click.option(
    "--against",
    metavar="AGENT,...",
    multiple=True,
    help="Who fills the other seats, in order.  [default: random]",
)
@click.option(
    "--partners",
    "--partner",
    metavar="AGENT,...",
    multiple=True,
    help="With --teams: who sits opposite, each in turn.  [default: self]",
)
@click.option(
    "--compare", "rival", metavar="AGENT", help="Measure this one too, and the difference."
)
@click.option(
    "--games",
    type=COUNT,
    help="For each agent and table. With --precision, the most.  "
    "[default: 10000; 1000 with --reduce-luck; 100 with a language model]",
)
@click.option("--precision", metavar="X", help="Play until the interval is ± this: 0.01 or 1%.")
@click.option("--reduce-luck", is_flag=True, help="Add a narrower estimate, for dear games.")
@click.option(
    "--suite",
    is_flag=False,
    flag_value="suite_v1",
    metavar="[NAME]",
    help="Play a fixed set of tables and opponents: suite_v1, or generalization.",
)
@click.option("--tracks", metavar="TRACK,...", help="Only these of the suite generalization.")
@_play_flags
@rule_list_flags
def evaluate(
    agent: str,
    against: tuple[str, ...],
    rival: str | None,
    precision: str | None,
    as_json: bool,
    suite: str | None,
    tracks: str | None,
    rules: str,
    players: str | None,
    options: dict[str, Any],
    **given: Any,
) -> None:
    """Measure an agent's win rate, with a 95% interval, at one table or at several."""
    from uno_env.agents.arena import evaluation, terminal
    from uno_env.agents.arena.suite import evaluate_suite
    from uno_env.agents.arena.tables import as_json_list, evaluate_tables

    if suite is not None:
        _refuse_beside_suite()
        given |= {"suite": suite, "tracks": tracks}
    elif tracks is not None:
        raise UnoError("--tracks needs --suite generalization.")
    sizes = _hands_in(given["positions"]) if players is None else {"players": players}
    tables = list(dict.fromkeys(rule_sets(rule_tables(rules), options | sizes)))
    given |= {"against": against or "random", "precision": _read_precision(precision)}
    given["partners"] = given["partners"] or None
    result: Any
    with _running_agents():
        if suite is not None:
            result = evaluate_suite(agent, progress=True, **{k: given[k] for k in _SUITE_OPTIONS})
        elif len(tables) > 1:
            result = evaluate_tables(agent, rules=tables, rival=rival, progress=True, **given)
        elif rival is None:
            result = evaluation.evaluate(agent, rules=tables[0], progress=True, **given)
        else:
            result = evaluation.compare(agent, rival, rules=tables[0], progress=True, **given)
        if as_json:
            print_json(as_json_list(result) if len(tables) > 1 else result.to_dict())
            return
    if len(tables) > 1:
        terminal.print_tables(result, given["seed"])
    else:
        (terminal.print_suite if suite else terminal.print_evaluation)(result)


@contextmanager
def _running_agents() -> Iterator[None]:
    """Keep agents from printing into the results, exiting for us, and outlasting two Ctrl-Cs."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # An agent may catch the first.
        raise KeyboardInterrupt

    if is_whole_process() and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        with results_only():
            yield
    except SystemExit as error:
        raise UnoError(f"An agent's code called sys.exit({error.code!r}).") from error


def _hands_in(positions: str | None) -> dict[str, Any]:
    """The rule option for as many players as the positions have hands, if there are any."""
    from uno_env.envs.positions import read_positions

    return {} if positions is None else {"players": len(read_positions(positions)[0]["hands"])}


def _refuse_beside_suite() -> None:
    context = click.get_current_context()
    for parameter in context.command.params:
        is_given = context.get_parameter_source(parameter.name or "") != ParameterSource.DEFAULT
        if is_given and parameter.name not in ("agent", "as_json", *_SUITE_OPTIONS):
            raise UnoError(
                f"--suite fixes its own tables and seeds. Leave out {parameter.opts[0]}."
            )


@click.command(epilog=AGENTS_HELP)
@click.argument("agents", metavar="AGENT...", nargs=-1, required=True)
@click.option("--games", type=COUNT, default=2000, show_default=True, help="For every two agents.")
@click.option("--anchor", metavar="NAME", default="random", show_default=True, help="Rated 0.")
@click.option("--cross-play", is_flag=True, help="With --teams: add every two as partners.")
@_play_flags
@rule_flags
def tournament(agents: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Rate agents against each other. With --out, write JSON, CSV and an HTML report."""
    from uno_env.agents.arena import standings, terminal, tournaments

    if click.get_current_context().params["players"] is None:
        options["rules"] = dataclasses.replace(options["rules"], **_hands_in(options["positions"]))
    with _running_agents():
        result = tournaments.tournament(agents, progress=True, **options)
        if as_json:
            print_json(result.to_dict())
            return
    terminal.print_tournament(result)
    if options["out"]:
        say("", f"The report is {Path(options['out'], standings.REPORT_NAME)}")
