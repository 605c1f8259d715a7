"""`uno solve`, and what `uno exploit --exact` does."""

import os
from collections.abc import Mapping
from typing import Any

import click

from uno_env._support.files import as_path, errors_prefixed_with
from uno_env._support.settings import settings_of
from uno_env.agents.external.output import print_json, results_only, say
from uno_env.cli.flags import COUNT, command_line, rule_arguments, rule_flags
from uno_env.errors import UnoError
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
    rules: Rules, out: str, target: float, iterations: int | None, minutes: float, as_json: bool
) -> None:
    """Solve a small game, such as --rules tiny or small, and store an equilibrium.

    The file plays like any agent. Ctrl-C stops early, and stores what has been reached.
    """
    from uno_env.agents.exact.solving import solve_until

    _check_destination(out)
    agent = solve_until(rules, target, iterations, minutes, True, (KeyboardInterrupt,))
    agent.save(out)
    found = agent.metadata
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


def exploit_exactly(agent: str, settings: Mapping[str, Any], as_json: bool) -> None:
    """Print an agent's exploitability. `settings` are the flags that `uno exploit` was given."""
    from uno_env.agents.base import BatchAgent, name_of
    from uno_env.agents.exact import measuring
    from uno_env.agents.exact.tabulating import draws_its_moves
    from uno_env.agents.loading import load, read_spec, source_file

    options = dict(settings)
    preset, out = options.pop("rules", "official"), options.pop("out", None)
    if others := [name for name in options if name not in settings_of(Rules)]:
        raise UnoError(f"--exact trains nothing. Leave out --{others[0].replace('_', '-')}.")
    rules = Rules.from_dict({"preset": preset, **options})
    with results_only():
        loaded = load(agent)
        if out is None:
            value = measuring.exploitability(loaded, rules)
        else:
            _check_destination(out)
            source = source_file(read_spec(agent))
            if source and source.resolve() == as_path(out).resolve():
                raise UnoError(f"{out} is the agent's own file. Give another --out.")
            response = measuring.best_response(loaded, rules)
            response.save(out)
            value = response.metadata["reward"]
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
    print_json({**format.header, **found, "rules": rules.to_dict()})


def _check_destination(out: str) -> None:
    """Refuse before the work what would fail after it, or would replace something else."""
    from uno_env.agents.exact.table import holds_a_table

    path = as_path(out)
    with errors_prefixed_with(path):
        if path.is_dir():
            raise UnoError("This is a folder. Give --out a file, like equilibrium.safetensors.")
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise UnoError(f"There is no folder {path.parent} to write in. Give another --out.")
        if path.exists() and not holds_a_table(path):
            raise UnoError("This file exists, and holds no table. Give another --out.")
