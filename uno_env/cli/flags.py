"""Flags that several commands share: counts, settings and the rules."""

import dataclasses
import functools
import os
import re
import shlex
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from uno_env._support.settings import Setting, read_number, settings_of
from uno_env.errors import short_repr
from uno_env.rule_lists import cards_as_text, read_rules
from uno_env.rules import NAMED_RULES, Rules, nearest_preset

Command = TypeVar("Command", bound=Callable[..., Any])


class _Count(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "integer"

    def convert(self, value: Any, param: Any, ctx: Any) -> int:
        number = read_number(value)
        if not isinstance(number, int):
            self.fail(
                f"{short_repr(value)} isn't a whole number like 5000, 5_000 or 5e3.", param, ctx
            )
        return number


COUNT = _Count()  # the type of a flag that takes a whole number as people type it
overwrite_flag = click.option("--overwrite", is_flag=True, help="Replace a file that is there.")

_PRESETS_HELP = (
    f"{', '.join(NAMED_RULES)}, random:seed=N, or a TOML or JSON file.  [default: official]"
)
NEW_CARD_EXAMPLE = "storm:wild=true:copies=4:draw=1:target=others"
_SPECIAL_FLAGS: dict[str, dict[str, Any]] = {
    "deck": {
        "metavar": "CARDS|FILE",
        "help": 'The cards in play: flip, no_mercy, all_wild, "2x red 1-9, green 0, wild", '
        '"classic without yellow, 0, +4", or a text file of them.',
    },
    "new_cards": {
        "metavar": "CARD,...",
        "help": f"Cards of your own, like {NEW_CARD_EXAMPLE}, or a file of them. "
        "`uno rules` lists the fields.",
        "multiple": True,
        "callback": lambda context, flag, given: given or None,
    },
}
_PLAIN_ON_WINDOWS = re.compile(r"[\w.:/\\+-]+")


def setting_option(declared: Setting, **overrides: Any) -> Callable[[Command], Command]:
    """The flag for one setting. Its value arrives as typed, or as None if it wasn't given."""
    flag = declared.name.replace("_", "-")
    default = declared.default
    spelled = ",".join(map(str, default)) if isinstance(default, tuple) else default
    help = declared.metadata["help"]
    if default not in (None, dataclasses.MISSING, ()) and declared.name not in settings_of(Rules):
        help += f"  [default: {spelled}]"
    if declared.kind is bool:
        return click.option(f"--{flag}/--no-{flag}", default=None, help=help)
    metavar = "|".join(declared.choices) or {int: "N", float: "X"}.get(declared.kind, "TEXT")
    return click.option(f"--{flag}", **{"metavar": metavar, "help": help, **overrides})


def option_flags(*, without: str = "") -> Callable[[Command], Command]:
    """Add a flag for each rule option. Those given reach the command as the dict `options`."""
    names = [name for name in settings_of(Rules) if name != without]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**given: Any) -> Any:
            options = {name: value for name in names if (value := given.pop(name)) is not None}
            return command(options=options, **given)

        for name in reversed(names):
            setting_option(settings_of(Rules)[name], **_SPECIAL_FLAGS.get(name, {}))(gather)
        return gather  # type: ignore[return-value]

    return decorate


def rule_flags(command: Command) -> Command:
    """Add `--rules` and a flag for each option. The command gets them as one `rules: Rules`.

    Put it below the command's own options, so that they come first in the help.
    """

    @click.option("--rules", metavar="NAME|FILE", help=_PRESETS_HELP)
    @option_flags()
    @functools.wraps(command)
    def gather(rules: str | None, options: dict[str, Any], **given: Any) -> Any:
        return command(rules=read_rules(rules, options), **given)

    return gather  # type: ignore[return-value]


def rule_list_flags(command: Command) -> Command:
    """Add `--rules` and `--players`, which take lists, and a flag for each other option.

    The command gets those two as typed, and the others as the dict `options`.
    """
    presets = click.option(
        "--rules", metavar="NAME|FILE,...", default="official", help=_PRESETS_HELP
    )
    sizes = click.option(
        "--players", metavar="N,...", help="Table sizes, each with every rule set.  [default: 2]"
    )
    return presets(sizes(option_flags(without="players")(command)))


def rule_arguments(rules: Rules) -> list[str]:
    """The flags that give these rules to a command."""
    preset, changes = nearest_preset(rules)
    arguments = ["--rules", preset]
    for name, value in changes.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            arguments.append(f"--{flag}" if value else f"--no-{flag}")
        elif name == "new_cards":
            arguments += [f"--{flag}", cards_as_text(value)]
        else:
            arguments += [f"--{flag}", str(value)]
    return arguments


def command_line(words: Iterable[str]) -> str:
    """A command to suggest, quoted for this system's shell."""
    return " ".join(map(_quoted_for_windows, words)) if os.name == "nt" else shlex.join(words)


def _quoted_for_windows(word: str) -> str:
    """Single quotes mean nothing to cmd.exe, and PowerShell reads more signs than spaces."""
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    # Backslashes are doubled before a quote, be it one in the word or the closing one.
    escaped = re.sub(r'(\\*)("|\Z)', lambda end: end[1] * 2 + ('\\"' if end[2] else ""), word)
    return f'"{escaped}"'
