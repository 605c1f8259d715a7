"""What a release promises, as plain data. Run as a script, it adds what is new to the stored lists.

An entry that is there only grows: a test that fails against one has found a broken promise. To
break one on purpose, give the upgrade step in CHANGELOG.md, and delete the entry.
"""

import hashlib
import inspect
import json
from importlib import import_module
from pathlib import Path

import click
import numpy as np

from uno_env import Game, Record, Rules, agents, cards, cli, encodings, events
from uno_env._support.settings import settings_of
from uno_env.agents.naming import BUILT_IN
from uno_env.agents.scripted.agent import FROZEN_SCRIPTS
from uno_env.agents.scripted.styles import STYLE_NAMES
from uno_env.encodings.position import encode_positions
from uno_env.rules import EDITIONS, PRESETS
from uno_env.train import TrainConfig

FIXTURES = Path(__file__).parents[1] / "fixtures"
PINS = FIXTURES / "pins.json"
NAMES = FIXTURES / "public_names.json"
MODULES = [
    "",
    ".agents",
    ".train",
    ".encodings",
    ".render",
    ".cards",
    ".rules",
    ".random_rules",
    ".events",
    ".record",
    ".openspiel",
]
# Users are handed views and networks, so the arguments that make them aren't promised.
NOT_MADE_BY_USERS = ("View", "NetworkAgent", "TableAgent", "UnoState", "Agent")


def _parameters(function):
    """As they are written in a `def`, with `*` before those that need their keyword."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return []
    written = []
    for each in signature.parameters.values():
        if each.kind is each.KEYWORD_ONLY and not any(word[0] == "*" for word in written):
            written.append("*")
        is_plain = isinstance(each.default, int | float | str | tuple | None)
        if each.default is not each.empty and (function is TrainConfig or not is_plain):
            written.append(f"{each.name}=...")
        elif each.name != "self":
            written.append(str(each.replace(annotation=each.empty)))
    return written


def members(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("uno_env")]
    return sorted({name for base in ours for name in vars(base) if not name.startswith("_")})


def _python_names():
    seen = set()
    for module in (import_module(f"uno_env{suffix}") for suffix in MODULES):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            is_new = id(thing) not in seen
            seen.add(id(thing))
            is_made = is_new and name not in NOT_MADE_BY_USERS
            yield path, _parameters(thing) if is_made and callable(thing) else []
            for member in members(thing) if is_new and inspect.isclass(thing) else ():
                method = getattr(thing, member, None)
                yield f"{path}.{member}", _parameters(method) if inspect.isroutine(method) else []


def _commands():
    context = click.Context(cli.uno)
    for name in cli.uno.list_commands(context):
        parameters = cli.uno.get_command(context, name).params
        options = [each for each in parameters if isinstance(each, click.Option)]
        flags = (
            flag if each.is_flag else f"{flag} X"
            for each in options
            for flag in (*each.opts, *each.secondary_opts)
        )
        may_stand_alone = (each.opts[0] for each in options if each._flag_needs_value)
        yield f"uno {name}", sorted({*flags, *may_stand_alone})


def public_names():
    """Parameters by dotted name, flags by command, and the words that the interface takes."""
    settings = settings_of(Rules) | settings_of(TrainConfig)
    return {
        **dict(_python_names()),
        **dict(_commands()),
        **{f"values of {name}": list(s.choices) for name, s in settings.items() if s.choices},
        "values of encoding": list(encodings.LAYOUTS),
        **{f"preset {name}": _pairs(Rules.preset(name).to_dict()) for name in PRESETS},
        "action ids": _pairs(dict(enumerate(cards.ACTION_NAMES))),
        "card names": list(cards.CARD_NAMES),
        "event kinds": list(events.EVENT_KINDS),
        "agent names": list(BUILT_IN),
    }


def _pairs(table):
    return [f"{key}: {value}" for key, value in table.items()]


def breaches(name, promised, now):
    """What a caller could rely on under `promised`, and no longer can."""
    if now is None:
        return ["it is gone"]
    found = [f"{item} is gone or changed" for item in promised if item not in now and item != "*"]
    if name.startswith("uno_env."):
        if _positional(now)[: len(_positional(promised))] != _positional(promised):
            found.append("its positional parameters moved")
        added = (item for item in now if item not in promised)
        found += [f"{item} is required" for item in added if "=" not in item and item[0] != "*"]
    return found


def _positional(parameters):
    stop = next((i for i, item in enumerate(parameters) if item[0] == "*"), len(parameters))
    return [item.partition("=")[0] for item in parameters[:stop]]


def _digest(arrays):
    # Rounded, so that the last bit of a float may differ between machines.
    rounded = np.rint(np.array(arrays, np.float64) * 1009.37).astype("<i4")
    return hashlib.sha256(rounded.tobytes()).hexdigest()[:16]


def pinned_observations():
    """Each encoding's fields, and a digest of all that it shows during each stored game."""
    layouts = [
        *encodings.LAYOUTS.values(),
        encodings.STATE,
        encodings.CARDS_STATE,
        encodings.CARD_MOVE,
        encodings.CARD_TRAITS,
    ]
    pins = {
        f"fields of {each.name}": [f"{field.name} {field.shape}" for field in each.fields]
        for each in layouts
    }
    for path in sorted((FIXTURES / "records").glob("*.json")):
        games = [game for game, _ in Record.load(path).steps()]
        views = [game.view(seat) for game in games for seat in range(game.rules.players)]
        for name in encodings.LAYOUTS:
            pins[f"{name} in {path.name}"] = _digest([view.observation(name) for view in views])
        pins[f"state in {path.name}"] = _digest([encode_positions(g._states) for g in games])
        legal = json.dumps([game.legal_actions() for game in games]).encode()
        pins[f"legal actions in {path.name}"] = hashlib.sha256(legal).hexdigest()[:16]
    for edition in EDITIONS:
        game, shown = Game(Rules.preset(edition, players=3), seed=1), []
        while not game.is_over and len(shown) < 450:
            shown += [game.view(seat).observation("cards") for seat in range(3)]
            game.step(game.legal_actions()[0])
        pins[f"cards under {edition}"] = _digest(shown)
    return pins


def pinned_play():
    """Each frozen baseline's win rate and points against random, over seeded games."""
    pins = {}
    for name in FROZEN_SCRIPTS:
        for preset in PRESETS:
            for players in (2, 4):
                rules = Rules.preset(preset, players=players, target_score=100)
                result = agents.evaluate(name, "random", rules, games=200, seed=8, workers=1)
                figures = [round(result.win_rate, 6), round(result.mean_points, 6)]
                pins[f"{name} under {preset} with {players} players"] = figures
    tables = [Rules(uno_call="catch"), Rules(players=4, teams=True), *map(Rules.preset, EDITIONS)]
    for name in ("heuristic_v2", *STYLE_NAMES):
        results = agents.evaluate_tables(name, "uniform", tables, games=40, seed=8, workers=1)
        pins[f"{name} against uniform"] = [round(each.mean_points, 6) for each in results]
    return pins


def stored_network_opinion():
    """The stored network's probabilities and win estimate in one position."""
    hands = [["red 5", "red skip", "blue 7", "wild", "+4"], ["green 1", "green 2"]]
    view = Game.from_position("official", hands, "red 7").view(0)
    network = agents.load(FIXTURES / "run")
    return [*network.probabilities(view).values(), network.win_estimate(view)]


def read(path):
    return json.loads(path.read_text()) if path.exists() else {}


def _write(path, table):
    lines = (f" {json.dumps(key)}: {json.dumps(table[key])}" for key in sorted(table))
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    promised = read(NAMES)
    grown = {
        name: now
        for name, now in public_names().items()
        if not breaches(name, promised.get(name, now), now)
    }
    _write(NAMES, promised | grown)
    opinion = {"stored network": [round(each, 7) for each in stored_network_opinion()]}
    _write(PINS, pinned_observations() | pinned_play() | opinion | read(PINS))
