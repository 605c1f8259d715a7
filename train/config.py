"""Everything that sets a training run, as one checked dataclass. Imports no torch."""

# `setting` declares a field, and its default is never mutable.
# ruff: noqa: RUF009

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from uno_env._support import checks
from uno_env._support.files import PathLike, errors_prefixed_with, read_toml
from uno_env._support.settings import check_settings, read_keys, setting, settings_of
from uno_env._support.user_code import names_code, spec_of
from uno_env.agents.envs.seating import MAX_SERIES, SELF, checked_series, require_teams
from uno_env.errors import UnoError, short_repr
from uno_env.rule_lists import read_list, rule_tables, sized_tables, with_files_beside
from uno_env.rules import Rules, nearest_preset, resolve_rules
from uno_env.stored import formats
from uno_env.stored.players import TODAY, meanings_under
from uno_env.stored.reader import upgraded
from uno_env.train.endless_rules import EndlessRules, count_endless, read_rule_set, samples_of
from uno_env.train.hardware import suited_settings
from uno_env.train.kept_code import AGENT_SETTINGS, CODE_SETTINGS, KeptCode

DEFAULT_STEPS = 4_000_000
CURVE_GAMES = 2000
SHIPPED_CONFIGS = Path(__file__).parent / "configs"
MAX_WORKERS = 256
MAX_KEPT_PLAYERS = 10_000
ALGORITHMS = ("ppo", "mmd", "dmc", "dqn", "nfsp")
_OUR_ENCODINGS = ("standard", "standard_no_rules", "cards")
# Neither TOML nor a flag can hold None, so a word turns these off.
NONE, _OFF_BY_NONE = "none", ("teacher", "shaping", "network")
_BY_DEVICE: Any = None  # a default that `suited_settings` fills in


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """The settings of `train`. Each is also a key of a TOML file and a flag of `uno train`.

    The text `none` turns `teacher`, `shaping` or `network` off in a flag, a file or a sweep's grid.
    """

    rules: tuple[Any, ...] = setting(
        ("official",), "Rule sets, given to the games in turn. random draws ever new ones."
    )
    opponents: tuple[Any, ...] = setting(
        ("heuristic", SELF), "Agents to train against; self is the learner and its past selves."
    )
    partners: tuple[Any, ...] = setting(
        (SELF,), "With teams: agents to sit opposite the learner, one at each table."
    )
    series: int = setting(
        1,
        "Games for which a table stays together, with its players' memory.",
        low=1,
        high=MAX_SERIES,
    )
    algorithm: Any = setting(
        "ppo", f"{', '.join(ALGORITHMS)}, or your own, such as my.py:Mine. Options follow colons."
    )
    positions: Any = setting(None, "Start games from the positions in this JSON file, or list.")
    steps: int | None = setting(
        None,
        f"Stop after this many learner decisions; {DEFAULT_STEPS:,} if there is no limit at all.",
        low=1,
        high=10**13,
    )
    minutes: float | None = setting(None, "Stop after this much training.", low=1e-3, high=1e6)
    seed: int = setting(0, "Fixes the weights, deals and choices.", high=checks.MAX_SEED)
    out: str | None = setting(None, "The run's folder, new or empty; by default one under runs/.")
    init: str | None = setting(
        None,
        "Start from this network: champion, generalist, a run, a weights file, or a zip of "
        "ColorSharingPolicy.",
    )
    workers: int = setting(
        _BY_DEVICE,
        "Processes that share the games; 0 for as many as help. By default 1, or 0 under auto.",
        high=MAX_WORKERS,
    )
    device: str = setting("cpu", "The torch device, such as cpu, cuda or mps. auto takes the best.")
    threads: int = setting(
        _BY_DEVICE,
        "The processor's threads in each worker; by default 1, or with a GPU up to 8.",
        low=1,
        high=256,
    )
    precision: Literal["auto", "float32", "bfloat16"] = setting(
        "auto", "Of the layers. auto is float32; bfloat16 can be faster on a GPU."
    )
    reward: Literal["win", "rank", "points"] | None = setting(
        None, "What is learned; by default rank under last_left, and else win."
    )
    shaping: Any = setting(None, "Your own reward, such as my_net.py:bonus.")
    teacher: Any = setting(None, "An agent whose moves the learner is pulled towards, at first.")
    teacher_weight: float = setting(0.2, "The strength of that pull at the start.", high=100)
    teacher_share: float = setting(
        1.0, "The share of the run over which the pull fades out.", low=1e-3, high=1
    )
    network: Any = setting(None, "Your own torch module, such as my_net.py:Net.")
    encoding: Any = setting(
        None,
        "standard, standard_no_rules (which hides the rules) or cards; for your own network also "
        "planes, history, or a function of the view, such as my_net.py:encode. By default that of "
        "init, or else standard for the classic deck and cards for any other.",
    )
    memory_steps: int = setting(
        32,
        "Decisions through which a network with memory learns, within one rollout. That has "
        "about rollout_size / games decisions of each game.",
        low=1,
        high=4096,
    )
    width: int = setting(64, "Features for each colour, unless init sets it.", low=1, high=1024)
    depth: int = setting(2, "Layers that mix the colours, unless init sets it.", high=16)
    games: int = setting(
        _BY_DEVICE,
        "Games played side by side; by default 512, or 1,024 for a new built-in network in single "
        "rounds of up to four players, or more for a GPU.",
        low=1,
        high=2**16,
    )
    rollout_size: int = setting(
        _BY_DEVICE,
        "Learner decisions for each update; by default 16,384, or more for a GPU.",
        low=64,
        high=2**20,
    )
    batch_size: int = setting(
        _BY_DEVICE,
        "Decisions for each gradient step; by default 2,048, or more for a GPU.",
        low=2,
        high=2**16,
    )
    epochs: int = setting(1, "Passes over each rollout.", low=1, high=100)
    optimizer: Literal["soap", "adam"] = setting(
        "soap", "soap needs fewer steps, and adam less time and memory for each."
    )
    learning_rate: float | None = setting(
        None,
        "At the start; it falls to zero. By default 0.01 for soap and 0.004 for adam, half that "
        "above width 64 or for your own network, and at most 0.002 with init.",
        low=1e-9,
        high=1e3,
    )
    gamma: float = setting(1.0, "The discount from one decision of a seat to its next.", high=1)
    gae_lambda: float | None = setting(
        None,
        "How far advantages trust rewards over the critic; by default 0.97 in games with "
        "multi_play, and else 0.8.",
        high=1,
    )
    clip_range: float = setting(0.2, "PPO's limit on a change of policy.", low=1e-3, high=10)
    entropy: float = setting(0.02, "The weight of the bonus for keeping options open.", high=10)
    mirror_share: float = setting(
        0.7, "Of the games against self, the share with the learner in every seat.", high=1
    )
    snapshots: int = setting(
        20, "Past selves that the league keeps. It drops the easiest to beat.", low=1, high=100
    )
    snapshot_every: int = setting(10, "Updates between past selves.", low=1, high=10**6)
    cut_after: int | None = setting(
        None,
        "Moves after which a training round is cut and counts as lost; by default far more than "
        "random play needs.",
        low=1,
        high=10**8,
    )
    keep_every: int | None = setting(
        None, "Store a player in players/ every so many steps.", low=1, high=10**13
    )
    eval_every: int | None = setting(
        None, "Measure the player every so many steps, for a learning curve.", low=1, high=10**13
    )
    curve_games: int | None = setting(
        None,
        f"Games against each opponent, at each table, for a point of that curve; by default "
        f"{CURVE_GAMES:,}, or eval_games if that is fewer.",
        low=1,
        high=10**9,
    )
    exploitability_every: int | None = setting(
        None,
        "As eval_every, for only the exact exploitability in a small game.",
        low=1,
        high=10**13,
    )
    checkpoint_seconds: float = setting(20.0, "Time between checkpoints.", high=1e6)
    eval_against: tuple[Any, ...] = setting(
        ("random", "heuristic"), "Opponents of the curve and the final evaluation."
    )
    eval_rules: tuple[Any, ...] | None = setting(
        None, "Rule sets to evaluate on; by default training's. --players and options hold too."
    )
    eval_games: int = setting(
        20_000, "Final games against each opponent, at each table; 0 for none.", high=10**9
    )
    eval_seconds: float = setting(
        120.0,
        "An evaluation or a point plays fewer games against an opponent if they would take longer.",
        high=1e6,
    )

    def __post_init__(self) -> None:
        for name in ("out", "init"):
            object.__setattr__(self, name, _without_path(name, getattr(self, name)))
        object.__setattr__(self, "rules", tuple(map(_rule_set, read_list("rules", self.rules))))
        self._suit_the_device()
        check_settings(self)
        if self.eval_rules is not None:
            sizes = list(dict.fromkeys(rules.players for rules in self.rules))
            tables = _eval_rule_sets(self.eval_rules, {"players": sizes})
            object.__setattr__(self, "eval_rules", tables)
        in_pairs = [rules for rules in self.eval_rules or () if rules.teams]
        for name, more in (
            ("opponents", None),
            ("partners", in_pairs),
            ("eval_against", self.eval_rules),
        ):
            played = (*self.rules, *(more or ()))
            object.__setattr__(self, name, _agents(name, getattr(self, name), played))
        if self.steps is None and self.minutes is None:
            object.__setattr__(self, "steps", DEFAULT_STEPS)
        if self.init is not None:
            object.__setattr__(self, "init", TODAY.exact(self.init))
        if self.learning_rate is None:
            object.__setattr__(self, "learning_rate", self._default_learning_rate())
        if self.teacher is not None:
            (teacher,) = _agents("teacher", [self.teacher], self.rules)
            if teacher == SELF:
                raise UnoError("teacher must be a fixed agent, such as heuristic, not self.")
            object.__setattr__(self, "teacher", teacher)
        if self.positions is not None:
            object.__setattr__(self, "positions", _read_positions(self.positions))
        checked_series(self.series, self.positions is not None)
        if self.partners != (SELF,):
            require_teams(self.rules)
        self._check_code()
        if count_endless(self.rules):
            self._check_any_deck()
        self._check_sizes()

    def _suit_the_device(self) -> None:
        """Fill in those of the sizes, workers and threads that weren't given."""
        declared = settings_of(TrainConfig)
        given = {
            name: declared[name].check(getattr(self, name))
            for name in ("device", "steps", "minutes")
        }
        for name, value in suited_settings(vars(self) | given).items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, value)

    def _default_learning_rate(self) -> float:
        is_tuned_for = self.network is None and self.init is None and self.width <= 64
        if self.optimizer == "adam":
            return 4e-3 if is_tuned_for else 2e-3
        # A trained network has more to lose than to gain from large steps.
        return 1e-2 if is_tuned_for else 5e-3 if self.init is None else 1e-3

    def _check_code(self) -> None:
        """Check the settings that may name the user's code, without importing it."""
        is_named = isinstance(self.encoding, str) and not names_code(self.encoding)
        if is_named or (self.encoding is None and self.init is None):
            tables = [*self.rules, *self._eval_tables()]
            object.__setattr__(self, "encoding", _built_in_encoding(self.encoding, tables))
        if isinstance(self.algorithm, str) and not names_code(self.algorithm):
            name, colon, options = self.algorithm.partition(":")
            if not name.endswith(".py"):
                name = checks.choice("algorithm", name, ALGORITHMS)
                object.__setattr__(self, "algorithm", name + colon + options)
        for name, example in CODE_SETTINGS.items():
            given = getattr(self, name)
            is_name = isinstance(given, str) and not given.endswith(".py")
            is_ours = (given is None and name != "algorithm") or (
                is_name and name not in _OFF_BY_NONE
            )
            if not (is_ours or callable(given) or names_code(given)):
                raise UnoError(
                    f"{name} must name a file and what is in it, like my_net.py:{example}, "
                    f"not {short_repr(given)}."
                )
        if self.network is None and self.init is None and self.encoding not in _OUR_ENCODINGS:
            raise UnoError(
                f"The built-in network can't read the encoding {short_repr(self.encoding)}. Set "
                "network as well, to my_net.py:Net or sb3_contrib.ppo_mask:MlpPolicy."
            )

    def _check_any_deck(self) -> None:
        has_own_encoding = callable(self.encoding) or names_code(self.encoding)
        if has_own_encoding or self.positions is not None:
            raise UnoError(
                f"{'An encoding of your own' if has_own_encoding else 'positions'} needs decks "
                "that are known beforehand, and random draws ever new ones. List some by their "
                "seeds, as in random:seed=1,random:seed=2."
            )

    def _check_sizes(self) -> None:
        # Each seat's last decision waits for the next rollout, and most shouldn't have to.
        seats = self.games * max(rules.players for rules in self.rules)
        if self.rollout_size < 1.5 * seats:
            raise UnoError(
                f"rollout_size={self.rollout_size} is too short for {seats:,} seats in "
                f"games={self.games}. Raise it to {2 * seats:,}, or lower games."
            )
        if self.games < len(self.rules):
            raise UnoError(f"{len(self.rules)} rule sets need as many games, not {self.games}.")
        self._check_workers(self.workers)
        if self.keep_every and self.steps:
            kept = self.steps // max(self.keep_every, self.rollout_size)
            if kept > MAX_KEPT_PLAYERS:
                raise UnoError(
                    f"keep_every={self.keep_every:,} would store {kept:,} players, and the limit "
                    f"is {MAX_KEPT_PLAYERS:,}. Raise it."
                )

    def _check_workers(self, count: int) -> None:
        for name, least in (("games", count), ("batch_size", 2 * count)):
            if getattr(self, name) < least:
                raise UnoError(f"{count} workers share {name}, so it must be at least {least}.")

    def _eval_tables(self) -> list[Rules]:
        return list(dict.fromkeys(self.eval_rules or samples_of(self.rules)))

    def _curve_games(self) -> int:
        usual = min(self.eval_games or CURVE_GAMES, CURVE_GAMES)
        return (self.curve_games or usual) if self.eval_every else 0

    def _named_agents(self) -> list[str]:
        agents = (*self.opponents, *self.partners, *self.eval_against, self.teacher, self.init)
        return [agent for agent in agents if isinstance(agent, str) and agent != SELF]

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "TrainConfig":
        """A config from settings as people type them.

        `rules` holds presets or tables of options. Any rule option may also stand beside it, for
        the rule sets that don't set it, and `players` may be a list: each size is played.
        The same goes for `eval_rules`, whose table sizes are by default those of `rules`.
        """
        declared = settings_of(TrainConfig)
        values = upgraded(values, formats.CONFIG, optional=True)
        given = config_keys(values)
        options = {key: given.pop(key) for key in settings_of(Rules) if key in given}
        for name in _OFF_BY_NONE:
            if isinstance(text := given.get(name), str) and checks.plain_name(text) == NONE:
                del given[name]
        tables = rule_tables(given.pop("rules", "official"))
        needs_size = "players" not in options and any("players" not in each for each in tables)
        if needs_size and given.get("positions") is not None:
            options["players"] = len(_read_positions(given["positions"])[0]["hands"])
        rules = tuple(map(read_rule_set, sized_tables(tables, options)))
        if given.get("eval_rules") is not None:
            sized = {"players": list(dict.fromkeys(each.players for each in rules))} | options
            given["eval_rules"] = _eval_rule_sets(given["eval_rules"], sized)
        return cls(rules=rules, **{key: declared[key].read(value) for key, value in given.items()})

    @classmethod
    def load(cls, path: PathLike, **overrides: Any) -> "TrainConfig":
        """The config in a TOML file, or one that ships, by name, with any settings replaced.

        `steps` or `minutes` replaces both of the file's limits, and `rules` all of its rule sets,
        with their table sizes. A file of `positions` is first looked for beside the config.
        """
        values = read_config(path)
        with errors_prefixed_with(path):
            if "grid" in values:
                raise UnoError("This has a [grid], so it is for uno sweep.")
            is_a_runs = Path(path).name == "config.toml" or "format" in values
            values = upgraded(values, formats.CONFIG, optional=True)
            values, overrides = config_keys(values), config_keys(overrides)
            if is_a_runs:
                values = KeptCode.of(Path(path).parent).located(values)
            beside = Path(path).parent / str(values.get("positions"))
            if isinstance(values.get("positions"), str) and os.path.isfile(beside):  # noqa: PTH113
                values["positions"] = beside
            if "steps" in overrides or "minutes" in overrides:
                values = {key: values[key] for key in values if key not in ("steps", "minutes")}
            if options := overrides.keys() & settings_of(Rules).keys():
                for name in values.keys() & {"rules", "eval_rules"}:
                    values[name] = [
                        {key: value for key, value in table.items() if key not in options}
                        for table in rule_tables(read_list(name, values[name]))
                    ]
            return cls.from_dict(values | overrides)

    def to_dict(self) -> dict[str, Any]:
        """Every setting that has a value, fit for TOML, JSON and `from_dict`."""
        values = {name: getattr(self, name) for name in settings_of(TrainConfig)}
        values["rules"] = list(map(_table_of, self.rules))
        if self.eval_rules is not None:  # Without its size, a table would take those of rules.
            sized = (_table_of(each) | {"players": each.players} for each in self.eval_rules)
            values["eval_rules"] = list(sized)
        for name in ("opponents", "partners", "eval_against"):
            values[name] = [_agent_text(agent) for agent in values[name]]
        if self.teacher is not None:
            values["teacher"] = _agent_text(self.teacher)
        for name in CODE_SETTINGS:
            if callable(values[name]):
                values[name] = spec_of(values[name])
        settings = {name: value for name, value in values.items() if value is not None}
        return {**formats.CONFIG.header, **settings}


def read_config(path: PathLike) -> dict[str, Any]:
    """The table in a TOML file, or in one that ships, by name."""
    shipped = {file.stem: file for file in SHIPPED_CONFIGS.glob("*.toml")}
    file = path if Path(path).is_file() else shipped.get(str(path), path)
    return with_files_beside(read_toml(file), Path(file).parent)


def config_keys(values: object) -> dict[str, Any]:
    """A user's settings, with each key checked and in its one spelling, and paths as text."""
    header = ("format", "version")
    given = read_keys(values, [*settings_of(TrainConfig), *settings_of(Rules), *header])
    return {key: _without_path(key, value) for key, value in given.items() if key not in header}


def _without_path(name: str, value: Any) -> Any:
    """A setting's value, with a path as text."""
    if not isinstance(value, os.PathLike):
        return value
    from uno_env.agents.naming import path_text

    return path_text(value) if name in AGENT_SETTINGS else os.fspath(value)


def _rule_set(entry: Any) -> Rules | EndlessRules:
    if isinstance(entry, EndlessRules):
        return entry
    return read_rule_set({"preset": entry}) if isinstance(entry, str) else resolve_rules(entry)


def _eval_rule_sets(entries: Any, options: dict[str, Any]) -> tuple[Rules, ...]:
    tables = sized_tables(rule_tables(read_list("eval_rules", entries)), options)
    return tuple(samples_of(map(read_rule_set, tables)))


def _agents(name: str, value: Any, played: tuple[Rules, ...]) -> tuple[Any, ...]:
    from uno_env.agents.naming import listed, members_of

    if isinstance(value, str) and "exec:" in value:  # A command may have commas in quotes.
        value = listed(value)
    agents = [_without_path(name, agent) for agent in read_list(name, value)]
    for agent in agents:
        can_play = hasattr(agent, "act") or hasattr(agent, "predict") or callable(agent)
        if not (isinstance(agent, str) or can_play):
            raise UnoError(
                f"{name} must list agents, such as 'heuristic', not {short_repr(agent)}."
            )
    if name != "teacher":
        agents = [each for agent in agents for each in members_of(agent)]
    return tuple(_exact(agent, played) if isinstance(agent, str) else agent for agent in agents)


def _exact(agent: str, played: tuple[Rules, ...]) -> str:
    """One spelling for each of our players, so that a sweep knows its runs however it is typed."""
    from uno_env.agents.naming import BUILT_IN

    target, colon, options = agent.partition(":")
    if (name := checks.plain_name(target)) in (SELF, *BUILT_IN):
        agent = name + colon + options
    return meanings_under(played).exact(agent)


def _agent_text(agent: Any) -> str:
    return agent if isinstance(agent, str) else f"<{type(agent).__name__} object>"


def _built_in_encoding(name: str | None, tables: list[Rules]) -> str:
    if name in (None, *_OUR_ENCODINGS) and all(rules._fits_classic for rules in tables):
        return "standard" if name is None else name
    # It imports numba, which the usual configs don't need.
    from uno_env.encodings.observe import encoding_name

    return encoding_name(name, tables)


def _read_positions(positions: Any) -> list[dict[str, Any]]:
    from uno_env.envs.positions import read_positions  # It imports numba too.

    return read_positions(positions)


def _table_of(rules: Rules | EndlessRules) -> dict[str, Any]:
    if isinstance(rules, EndlessRules):
        return rules.to_dict()
    preset, changes = nearest_preset(rules)
    if rules.new_cards:
        changes["new_cards"] = rules.to_dict()["new_cards"]
    return {"preset": preset, **changes}
