"""What the command line fixed, and what a browser may choose within that."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from uno_env._support import checks
from uno_env._support.settings import settings_of
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.naming import default_player
from uno_env.agents.play.seating import friendly
from uno_env.agents.play.table.frames import Json
from uno_env.agents.play.table.page import describe_look
from uno_env.agents.play.table.rule_words import in_words, summary_of, title_of
from uno_env.cards import MAX_PLAYERS
from uno_env.errors import UnoError, short_repr
from uno_env.render.looks import samples_of
from uno_env.render.scene import labels
from uno_env.rules import NAMED_RULES, Rules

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


@dataclass(frozen=True, eq=False)
class ServerOptions:
    first_setup: Setup
    agents: list[Entrant]
    hints: Entrant | None
    first_seat: int  # People take the seats from here on, and agents the rest.
    seed: int | None
    blind: bool
    folder: Path

    def usual_agent(self, rules: Rules) -> int:
        """Who fills a seat, and stands in for a person: the first agent that can play."""
        return _able(self, rules)[0]

    def adviser(self, rules: Rules) -> Entrant | None:
        """Who gives hints: `hints`, unless it can't play these rules."""
        if self.hints is None:
            return None
        hints = Entrant.of(default_player(rules)) if self.hints.refusal(rules) else self.hints
        return hints.under(rules)


@lru_cache(maxsize=256)  # To ask an agent may load its weights, and every table would wait.
def _able(options: ServerOptions, rules: Rules) -> list[int]:
    """The agents that can play these rules."""
    return [index for index, agent in enumerate(options.agents) if not agent.refusal(rules)]


def describe_form(options: ServerOptions) -> Json:
    """All that the page needs to offer the choice of a game."""
    presets = {
        name: _describe_preset(rules) | {"agents": able, "usualAgent": options.usual_agent(rules)}
        for name, rules in _presets(options.first_setup.rules).items()
        if (able := _able(options, rules))
    }
    return {
        "presets": presets,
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
    wanted, presets = setup.rules.to_dict(), _presets(options.first_setup.rules)

    def distance(name: str) -> tuple[int, int]:
        differing = [key for key, value in presets[name].to_dict().items() if wanted[key] != value]
        fixed = sum(key not in _OPTIONS for key in differing)
        return fixed, sum(key != "players" for key in differing)

    preset = min(presets, key=distance)
    return {"preset": preset, "options": _values(setup.rules), "opponents": setup.opponents}


def describe_offer(setup: Setup, options: ServerOptions) -> str:
    """The next game in a line, for those who don't choose it."""
    names = [] if options.blind else [_agent_names(options)[each] for each in setup.opponents]
    return title_of(setup.rules) + (f", with {', '.join(names)}" if names else "")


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
    chosen = [checks.whole_number("An opponent", each, 0, last) for each in opponents]
    able = _able(options, rules)
    for agent in chosen or able[:1] or [0]:  # A table of people needs a stand-in too.
        if agent not in able:
            raise UnoError(f"{_agent_names(options)[agent]} can't play with these cards.")
    return Setup(rules, chosen)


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
    """The named rules, and the command line's if they are none of those.

    Each has the command line's new cards too, if its deck can take them.
    """
    presets = {name: Rules.preset(name) for name in NAMED_RULES}
    for name, rules in presets.items():
        with suppress(UnoError):
            presets[name] = replace(rules, new_cards=given.new_cards)
    options = given.to_dict()
    is_preset = any(
        rules.to_dict() | {"players": given.players} == options for rules in presets.values()
    )
    return presets if is_preset else presets | {_FROM_COMMAND_LINE: given}


@cache
def _describe_preset(rules: Rules) -> Json:
    sizes = []
    for players in range(2, MAX_PLAYERS + 1):
        with suppress(UnoError):
            sizes.append(replace(rules, players=players).players)
    fan = [describe_look(look) for look in samples_of(rules._catalog)]
    return {"values": _values(rules), "sizes": sizes, "summary": summary_of(rules), "fan": fan}


def _values(rules: Rules) -> Json:
    return {name: getattr(rules, name) for name in _OPTIONS}
