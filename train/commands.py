"""`uno train` and `uno exploit`. torch loads only once one of them runs."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from uno_env import train as training
from uno_env._support.files import errors_prefixed_with
from uno_env._support.settings import settings_of
from uno_env._support.working_folder import returning_to_this_folder
from uno_env.agents.exact.commands import exploit_exactly
from uno_env.cli.flags import (
    Command,
    command_line,
    option_flags,
    overwrite_flag,
    rule_arguments,
    setting_option,
)
from uno_env.errors import UnoError
from uno_env.rule_lists import titles_of
from uno_env.rules import Rules, nearest_preset
from uno_env.train.config import TrainConfig
from uno_env.train.endless_rules import samples_of

if TYPE_CHECKING:
    from uno_env.train.run.loop import Run

EXPLOIT_STEPS, EXPLOIT_GAMES = 10_000_000, 100_000


def _config_flags(*without: str, **helps: str) -> Callable[[Command], Command]:
    """A flag for each setting of TrainConfig and each rule option. `helps` replace their lines."""

    def decorate(command: Command) -> Command:
        command = option_flags(without="players")(command)
        for name, declared in reversed(settings_of(TrainConfig).items()):
            if name == "opponents":
                players = "Table sizes, each with every rule set.  [default: 2]"
                click.option("--players", metavar="N[,N...]", help=players)(command)
            if name not in without:
                own = {"help": helps[name]} if name in helps else {}
                setting_option(declared, **own)(command)
        return command

    return decorate


def _given(flags: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None} | options


@click.command()
@click.argument("config", required=False, metavar="[CONFIG.toml]")
@click.option("--resume", metavar="DIR", help="Go on with a run that was stopped.")
@click.option("--trust", is_flag=True, help="With --resume, execute the code that the run names.")
@_config_flags()
def train(
    config: str | None, resume: str | None, trust: bool, options: dict[str, Any], **flags: Any
) -> None:
    """Train a player, with PPO or another algorithm.

    Flags override the config, which is a TOML file with the same keys, or the name of one that
    ships: quickstart, generalist or champion_v1. --steps or --minutes replaces both of its limits,
    and --rules all of its rule sets. none turns its teacher, shaping or network off.
    """
    given = _given(flags, options)
    if resume is None:
        chosen = TrainConfig.load(config, **given) if config else TrainConfig.from_dict(given)
        run = training.train(chosen)
    elif config or given.keys() - {"workers"}:
        raise UnoError(
            "--resume takes no other settings than --workers. To change one, edit the run's "
            "config.toml."
        )
    else:
        workers = settings_of(TrainConfig)["workers"].read(given["workers"]) if given else None
        run = training.resume(resume, workers=workers, trust=trust)
    _print_results(run)


@click.command()
@click.argument("agent")
@click.option("--exact", is_flag=True, help="Work it out exactly, in a small game such as tiny.")
@click.option("--json", "as_json", is_flag=True, help="With --exact, print only JSON.")
@overwrite_flag
@_config_flags(
    "opponents",
    "eval_against",
    "mirror_share",
    "snapshots",
    "snapshot_every",
    steps=f"Stop after this many decisions; {EXPLOIT_STEPS:,} if there is no limit at all.",
    eval_games=f"Final games at each table; 0 for none.  [default: {EXPLOIT_GAMES}]",
)
def exploit(
    agent: str, exact: bool, as_json: bool, overwrite: bool, options: dict[str, Any], **flags: Any
) -> None:
    """Train a best response to an agent, to see how exploitable it is.

    The rules are those that the agent trained on, unless --rules names others.
    The default is 10 million steps from scratch. --init AGENT is a harder test of a network.
    --exact trains nothing and needs no torch. Its --out is a file for the best response, and its
    --json has agent, rules, exploitability, best_response (that file) and measured_by, which is
    probabilities or actions.
    """
    given = _given(flags, options)
    if "rules" not in given and (rules := _home_rules(agent)):
        preset, changes = nearest_preset(rules)
        if "positions" in given:  # They say how many play.
            changes.pop("players", None)
        given = {"rules": preset, **changes, **given}
    if exact:
        return exploit_exactly(agent, given, as_json, overwrite)
    if as_json:
        raise UnoError("--json goes with --exact. A trained response's results are in its folder.")
    limit = {} if "minutes" in given else {"steps": EXPLOIT_STEPS}
    target = {"opponents": [agent], "eval_against": [agent], "eval_games": EXPLOIT_GAMES}
    config = TrainConfig.from_dict(limit | target | given)
    if config.opponents == ("self",):
        raise UnoError("self is no fixed agent. Name one, such as champion or a run folder.")
    _print_results(training.train(config), exploited=agent)


def _home_rules(agent: str) -> Rules | None:
    """The rules that a stored model was made for, or the one that guides a search."""
    from uno_env.agents.external.output import results_only
    from uno_env.agents.loading import load
    from uno_env.agents.naming import BUILT_IN, read_spec, source_file
    from uno_env.agents.neural.home_rules import home_rules
    from uno_env.agents.neural.weights_file import read_weights

    spec = read_spec(agent)
    spec = read_spec(spec.options.get("guide", "champion")) if spec.target == "search" else spec
    if spec.is_code or (file := source_file(spec)) is None:
        return None
    if file.suffix == ".safetensors":
        header = read_weights(file)[1]
    else:
        with returning_to_this_folder(), results_only():
            header = getattr(load(spec), "metadata", {})
    with errors_prefixed_with(file):
        if (rules := home_rules(header)) is None and spec.target not in BUILT_IN:
            raise UnoError("It doesn't say which rules it is for. Name them with --rules.")
    return rules


def _print_results(run: "Run", exploited: str | None = None) -> None:
    from uno_env.agents.arena.terminal import (
        FIGURES,
        figures,
        print_partners,
        print_series,
        print_table,
        span,
    )
    from uno_env.agents.external.output import say
    from uno_env.agents.naming import default_player, path_text
    from uno_env.train.run.workers import torchrun_group

    if (group := torchrun_group()) and group.rank:
        return
    say("", f"Trained for {run.steps:,} steps in {run.seconds:,.0f} s, into {run.folder}")
    for rules, title in titles_of(result.rules for result in run.results).items():
        results = [result for result in run.results if result.rules == rules]
        counts = dict.fromkeys(f"{result.games:,}" for result in results)
        each = " against each" if len(counts) == 1 else ""
        say(f"{' and '.join(counts)} games{each} ({title}):", "")
        print_table(["against", *FIGURES], ([row.against[0], *figures(row)] for row in results))
        print_partners([(row.against[0], row) for row in results], "against")
        print_series([(f"against {row.against[0]}", row.series) for row in results])
        say("")
        if exploited:
            say(
                f"A fair share is {results[0].fair_share:.1%}. The best response to {exploited} "
                f"wins at least as much as this one: {span(results[0].interval)}.",
                "",
            )
    player = path_text(run.folder) + ("" if run.config.network is None else ":trust=true")
    first = samples_of(run.config.rules)[0]
    command = ["uno", "eval", player, "--against", default_player(first), *rule_arguments(first)]
    command += ["--series", str(run.config.series)] * (run.config.series > 1)
    say(f"Next: {command_line(command)}")
