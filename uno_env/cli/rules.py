"""`uno rules`."""

import json
from typing import Any

import click
from rich.console import Console
from rich.table import Table

from uno_env._support.settings import Setting, settings_of
from uno_env.cli.flags import option_flags
from uno_env.errors import UnoError
from uno_env.rules import NAMED_RULES, PRESETS, Rules


@click.command()
@click.argument("preset", required=False)
@click.option("--rules", "preset_flag", metavar="PRESET", help="The same as PRESET.")
@click.option("--json", "as_json", is_flag=True, help="Print the options as JSON.")
@option_flags()
def rules(
    preset: str | None, preset_flag: str | None, as_json: bool, options: dict[str, Any]
) -> None:
    """List the presets and options, or put a rule set into words."""
    if preset and preset_flag:
        raise UnoError("The preset is given twice. Leave out --rules.")
    name = preset or preset_flag
    if name or options:
        chosen = Rules.from_dict({"preset": name or "official", **options})
        click.echo(json.dumps(chosen.to_dict()) if as_json else f"{chosen}\n\n{chosen.describe()}")
    elif as_json:
        click.echo(json.dumps({name: Rules.preset(name).to_dict() for name in PRESETS}))
    else:
        _print_overview()


def _values(option: Setting) -> str:
    if option.name == "deck":
        return "classic, a list of cards, classic without ..."
    if option.kind is int:
        return f"{option.default} ({option.metadata['low']} to {option.metadata['high']:,})"
    return ", ".join(option.choices) or f"{option.default}, {not option.default}".lower()


def _value_text(value: object) -> str:
    return f"({', '.join(value)})" if isinstance(value, tuple) else str(value)


def _print_overview() -> None:
    presets = Table("preset", "differs from official by", box=None)
    for name, changes in NAMED_RULES.items():
        presets.add_row(
            name, ", ".join(f"{key}={_value_text(value)}" for key, value in changes.items())
        )
    options = Table("option", "values, default first", "meaning", box=None)
    options.columns[0].no_wrap = True
    for option in settings_of(Rules).values():
        options.add_row(option.name, _values(option), option.metadata["help"])
    hint = "To read one in words: uno rules spanish --players 4 --stacking same"
    Console(highlight=False).print(presets, "", options, "", hint, sep="\n")
