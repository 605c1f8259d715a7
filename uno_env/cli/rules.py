"""`uno rules`."""

import json
from typing import Any

import click
from rich.console import Console
from rich.table import Table

from uno_env._support.settings import Setting, settings_of
from uno_env.cards import Card
from uno_env.cli.flags import NEW_CARD_EXAMPLE, option_flags
from uno_env.errors import UnoError
from uno_env.rule_lists import read_rules
from uno_env.rules import EDITIONS, NAMED_RULES, PRESETS, Rules

# The values that a setting's type doesn't tell.
_VALUES = {
    "deck": f"classic, {', '.join(EDITIONS)}, a list of cards, classic without ...",
    "new_cards": "none, or cards with the fields below",
    "name": "text",
    "points": "a number",
    "draw": "0, a number, to_color, roulette",
    "skip": "0, a number, all",
}
_HINTS = (
    "To read one in words, with its cards: uno rules flip --players 4 --stacking same",
    "To draw options and cards at random: uno rules random:seed=7",
    f"To invent a card: uno rules --new-cards {NEW_CARD_EXAMPLE}",
)


@click.command()
@click.argument("preset", metavar="[NAME|FILE]", required=False)
@click.option("--rules", "preset_flag", metavar="NAME|FILE", help="The same as the argument.")
@click.option("--json", "as_json", is_flag=True, help="Print the options, as --rules reads them.")
@option_flags()
def rules(
    preset: str | None, preset_flag: str | None, as_json: bool, options: dict[str, Any]
) -> None:
    """List the presets, editions, options and cards' fields, or put a rule set into words."""
    if preset and preset_flag:
        raise UnoError("The preset is given twice. Leave out --rules.")
    name = preset or preset_flag or None
    if name or options:
        chosen = read_rules(name, options)
        click.echo(json.dumps(chosen.to_dict()) if as_json else f"{chosen}\n\n{chosen.describe()}")
    elif as_json:
        click.echo(json.dumps({name: Rules.preset(name).to_dict() for name in PRESETS}))
    else:
        _print_overview()


def _values(option: Setting) -> str:
    if option.name in _VALUES:
        return _VALUES[option.name]
    if option.kind is int:
        return f"{option.default} ({option.metadata['low']} to {option.metadata['high']:,})"
    return ", ".join(option.choices) or f"{option.default}, {not option.default}".lower()


def _changes(name: str) -> str:
    return ", ".join(
        f"{key}=({', '.join(value)})" if isinstance(value, tuple) else f"{key}={value}"
        for key, value in NAMED_RULES[name].items()
    )


def _settings_table(title: str, owner: type) -> Table:
    table = Table(title, "values, default first", "meaning", box=None)
    table.columns[0].no_wrap = True
    for option in settings_of(owner).values():
        table.add_row(option.name, _values(option), option.metadata["help"])
    return table


def _print_overview() -> None:
    presets = Table("preset", "differs from official by", box=None)
    editions = Table("edition", "cards", "differs from official by", box=None)
    for name in NAMED_RULES:
        if name in EDITIONS:
            editions.add_row(name, str(len(Rules.preset(name).cards)), _changes(name))
        else:
            presets.add_row(name, _changes(name))
    tables = (presets, editions, _settings_table("option", Rules), _settings_table("field", Card))
    console = Console(highlight=False)
    for table in tables:
        console.print(table, "", sep="\n")
    click.echo("\n".join(_HINTS))
