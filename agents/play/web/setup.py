"""What the command line fixed, and what a browser may choose within that."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from uno_env._support import checks
from uno_env._support.settings import settings_of
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.play.seating import friendly
from uno_env.agents.play.table.frames import Json
from uno_env.cards import MAX_PLAYERS
from uno_env.errors import UnoError, short_repr
from uno_env.render.scene import labels
from uno_env.rules import NAMED_RULES, Rules, nearest_preset

_FROM_COMMAND_LINE = "custom"
# A browser gives only switches, numbers and listed choices, so it can never name a file.
_OPTIONS = {
    name: setting
    for name, setting in settings_of(Rules).items()
    if (setting.choices or setting.kind in (bool, int)) and name != "max_steps"
}


class Setup(NamedTuple):
    """The next game of a room."""

    rules: Rules
    opponents: list[int]  # for each seat without a person, an index into `ServerOptions.agents`


class ServerOptions(NamedTuple):
    first_setup: Setup
    agents: list[Entrant]
    hints: Entrant | None
    first_seat: int  # People take the seats from here on, and agents the rest.
    seed: int | None
    blind: bool
    folder: Path


def describe_form(options: ServerOptions) -> Json:
    """All that the page needs to offer the choice of a game."""
    presets = _presets(options.first_setup.rules)
    return {
        "presets": {name: _describe_preset(rules) for name, rules in presets.items()},
        "agents": _agent_names(options),
        "options": [
            {
                "name": name,
                "help": setting.metadata["help"],
                "choices": setting.choices,
                "range": [setting.metadata["low"], setting.metadata["high"]],
            }
            for name, setting in _OPTIONS.items()
        ],
    }


def describe_setup(setup: Setup, options: ServerOptions) -> Json:
    """A setup as the form sends it, under the preset that it differs least from."""
    wanted, presets = vars(setup.rules), _presets(options.first_setup.rules)

    def distance(name: str) -> tuple[int, int]:
        differing = [key for key, value in vars(presets[name]).items() if wanted[key] != value]
        fixed = sum(key not in _OPTIONS for key in differing)
        return fixed, sum(key != "players" for key in differing)

    preset = min(presets, key=distance)
    return {"preset": preset, "options": _values(setup.rules), "opponents": setup.opponents}


def describe_offer(setup: Setup, options: ServerOptions) -> str:
    """The next game in a line, for those who don't choose it."""
    names = [] if options.blind else [_agent_names(options)[each] for each in setup.opponents]
    return in_words(str(setup.rules)) + (f", with {', '.join(names)}" if names else "")


def summary_of(rules: Rules) -> str:
    usual = Rules(players=rules.players).describe().splitlines()
    unusual = [line for line in rules.describe().splitlines() if line not in usual]
    return " ".join(unusual) or "The standard rules, for a single round."


def in_words(text: str) -> str:
    """A text about rules, with the options called as the form calls them."""
    text = re.sub(r"\bplayers=(\d+)", r"\1 players", text)
    text = re.sub(r"=(True|False)\b", lambda found: " on" if found[1] == "True" else " off", text)
    return text.replace("=", " ").replace("_", " ")


def read_setup(given: object, options: ServerOptions, people: int) -> Setup:
    """The setup that a browser sent, or `UnoError`."""
    if not isinstance(given, dict) or not isinstance(changes := given.get("options"), dict):
        raise UnoError("A setup holds a preset, options and opponents. Reload the page.")
    presets, preset = _presets(options.first_setup.rules), given.get("preset")
    if not isinstance(preset, str) or preset not in presets:
        raise UnoError(f"Unknown rules {short_repr(preset)}. Choose from {', '.join(presets)}.")
    try:
        rules = _changed(presets[preset], changes)
    except UnoError as error:
        reason = in_words(str(error))
        raise UnoError(reason[0].upper() + reason[1:]) from None
    if rules.players < people:
        raise UnoError(f"{people} people need a table of {people} or more.")
    opponents = given.get("opponents")
    if not isinstance(opponents, list) or len(opponents) != rules.players - people:
        raise UnoError(f"Choose {rules.players - people} opponents for this table.")
    last = len(options.agents) - 1
    return Setup(rules, [checks.whole_number("An opponent", each, 0, last) for each in opponents])


def _changed(rules: Rules, changes: Json) -> Rules:
    for name, value in changes.items():
        option = _OPTIONS[checks.choice("rule option", name, _OPTIONS)]
        if value is None:
            raise UnoError(f"{name} needs a number.")
        option.check(value)
    return Rules.from_dict(rules.to_dict() | changes)


def _agent_names(options: ServerOptions) -> list[str]:
    return labels([friendly(agent.name) for agent in options.agents], len(options.agents))


@cache
def _presets(given: Rules) -> dict[str, Rules]:
    """The named rules, and the command line's if they are none of those."""
    presets = {name: Rules.preset(name) for name in NAMED_RULES}
    is_preset = nearest_preset(given)[1].keys() == {"players"}
    return presets if is_preset else presets | {_FROM_COMMAND_LINE: given}


@cache
def _describe_preset(rules: Rules) -> Json:
    sizes = []
    for players in range(2, MAX_PLAYERS + 1):
        with suppress(UnoError):
            sizes.append(replace(rules, players=players).players)
    return {"values": _values(rules), "sizes": sizes, "summary": summary_of(rules)}


def _values(rules: Rules) -> Json:
    return {name: getattr(rules, name) for name in _OPTIONS}
