"""`uno solve`, and what `uno exploit --exact` does."""

from collections.abc import Mapping
from typing import Any

import click

from uno_env import __version__
from uno_env._support.settings import settings_of
from uno_env.agents.external.output import print_json, results_only, say
from uno_env.cli.flags import COUNT, command_line, overwrite_flag, rule_arguments, rule_flags
from uno_env.cli.output_file import OutputFile
from uno_env.errors import UnoError
from uno_env.rule_lists import read_rules
from uno_env.rules import Rules
from uno_env.stored import formats


@click.command()
@click.option(
    "--out",
    metavar="FILE",
    default="equilibrium.safetensors",
    show_default=True,
    help="Where to store the equilibrium.",
)
@overwrite_flag
@click.option(
    "--target", metavar="X", default=1e-5, show_default=True, help="Stop at this exploitability."
)
@click.option("--iterations", type=COUNT, help="Stop after this many iterations.")
@click.option(
    "--minutes", metavar="X", default=10.0, show_default=True, help="Stop after solving this long."
)
@click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
@rule_flags
def solve(
    rules: Rules,
    out: str,
    overwrite: bool,
    target: float,
    iterations: int | None,
    minutes: float,
    as_json: bool,
) -> None:
    """Solve a small game, such as --rules tiny or small, and store an equilibrium.

    The file plays like any agent. Ctrl-C or SIGTERM stops early, and stores what has been reached.
    """
    from uno_env.agents.exact.solving import solve_until

    file = OutputFile(out, overwrite)
    agent = solve_until(rules, target, iterations, minutes, True, (KeyboardInterrupt,))
    agent.save(file.path)
    out, found = str(file), agent.metadata
    if as_json:
        _print_json(formats.SOLUTION, rules, {"file": out, **found})
    else:
        is_short = found["exploitability"] > target
        evaluation = ["uno", "eval", out, "--against", "heuristic"]
        say(
            f"The game ({rules}) has {found['histories']:,} histories, and "
            f"{found['information_states']:,} information states with a choice.",
            f"Exploitability {found['exploitability']:.2g} after {found['iterations']:,} "
            f"iterations{f', short of the target {target:g}' if is_short else ''}. Stored in {out}",
            f"The dealer expects a reward of {found['dealer_value']:+.4f}.",
            "",
            f"Next: {command_line([*evaluation, *rule_arguments(rules)])}",
        )
    if found["stopped_by"] == "interruption":
        raise click.Abort


def exploit_exactly(
    agent: str, settings: Mapping[str, Any], as_json: bool, overwrite: bool
) -> None:
    """Print an agent's exploitability. `settings` are the flags that `uno exploit` was given."""
    from uno_env.agents.base import BatchAgent, name_of
    from uno_env.agents.exact import measuring
    from uno_env.agents.exact.tabulating import draws_its_moves
    from uno_env.agents.loading import load, under
    from uno_env.agents.naming import read_spec, source_file

    options = dict(settings)
    preset, out = options.pop("rules", "official"), options.pop("out", None)
    if others := [name for name in options if name not in settings_of(Rules)]:
        raise UnoError(f"--exact trains nothing. Leave out --{others[0].replace('_', '-')}.")
    rules = read_rules(preset, options)
    file = None if out is None else OutputFile(out, overwrite)
    if file and (source := source_file(read_spec(agent))) and file.is_same_as(source):
        raise UnoError(f"{out} is the agent's own file. Give another --out.")
    with results_only():
        loaded = under(load(agent), [rules])
        if file is None:
            value = measuring.exploitability(loaded, rules)
        else:
            response = measuring.best_response(loaded, rules)
            response.save(file.path)
            out, value = str(file), response.metadata["reward"]
        name, draws = name_of(loaded), draws_its_moves(loaded)
        if as_json:
            measured = "probabilities" if draws else "actions"
            found = {"agent": name, "exploitability": value, "measured_by": measured}
            _print_json(formats.EXPLOITABILITY, rules, found | {"best_response": out})
            return
    say(
        f"The exploitability of {name} is {value:.6f} ({rules}).",
        f"A best response wins {(1 + value) / 2:.2%} of the games, with a tie as half a win.",
    )
    if isinstance(loaded, BatchAgent) and not draws:
        say("It always takes its likeliest action. Add :sample=true to measure its probabilities.")
    if out is not None:
        say(f"That best response is stored in {out}")


def _print_json(format: formats.Format, rules: Rules, found: dict[str, Any]) -> None:
    print_json({**format.header, "library_version": __version__, **found, "rules": rules.to_dict()})
