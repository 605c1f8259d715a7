"""The `uno` command. Each subcommand loads on use, and nothing here imports numba or torch."""

import dataclasses
import functools
import logging
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, TypeVar

import click

from uno_env import __version__
from uno_env._support.checks import choice
from uno_env._support.settings import Setting, read_number, settings_of
from uno_env.errors import UnoError, printable, shown
from uno_env.rules import PRESETS, Rules, nearest_preset

Command = TypeVar("Command", bound=Callable[..., Any])

# The upper floors are named by import string, since imports only run downwards.
_COMMANDS = {
    "train": "uno_env.train.commands:train",
    "sweep": "uno_env.train.sweep:sweep",
    "eval": "uno_env.agents.arena.commands:evaluate",
    "tournament": "uno_env.agents.arena.commands:tournament",
    "exploit": "uno_env.train.commands:exploit",
    "play": "uno_env.agents.play.command:play",
    "replay": "uno_env.agents.play.replay.command:replay",
    "rules": "uno_env.cli.rules:rules",
}


class _Uno(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module, name = _COMMANDS[choice("command", cmd_name, _COMMANDS)].split(":")
        return getattr(import_module(module), name)


def _flag_spelling(flag: str) -> str:
    """A config's key works as a flag too: `--learning_rate`."""
    return flag.lower().replace("_", "-")


@click.group(
    cls=_Uno,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "token_normalize_func": _flag_spelling,
    },
)
@click.version_option(__version__, prog_name="uno-env")
def uno() -> None:
    """Train, measure and play agents for the card game UNO."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code. A user's mistake is one line, not a traceback."""
    logger, notices = logging.getLogger("uno_env"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    try:
        return uno.main(arguments, "uno", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.ClickException as error:
        return _fail(error.format_message(), 2)
    except UnoError as error:
        return _fail(str(error), 2)
    except click.Abort:
        return _fail("Interrupted.", 130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}.", 1)
    except MemoryError:
        return _fail("Out of memory. Use fewer games or workers, or a smaller rollout_size.", 1)
    finally:
        logger.removeHandler(notices)


def _fail(message: str, code: int) -> int:
    click.echo(f"uno: {printable(' '.join(message.splitlines()))}", err=True)
    return code


class _Count(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "integer"

    def convert(self, value: Any, param: Any, ctx: Any) -> int:
        number = read_number(value)
        if not isinstance(number, int):
            self.fail(f"{shown(value)} isn't a whole number like 5000, 5_000 or 5e3.", param, ctx)
        return number


COUNT = _Count()  # the type of a flag that takes a whole number as people type it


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
            setting_option(settings_of(Rules)[name])(gather)
        return gather  # type: ignore[return-value]

    return decorate


def rule_flags(command: Command) -> Command:
    """Add `--rules` and a flag for each option. The command gets them as one `rules: Rules`.

    Put it below the command's own options, so that they come first in the help.
    """

    @click.option("--rules", metavar="PRESET", help=f"{', '.join(PRESETS)}.  [default: official]")
    @option_flags()
    @functools.wraps(command)
    def gather(rules: str | None, options: dict[str, Any], **given: Any) -> Any:
        preset = "official" if rules is None else rules
        return command(rules=Rules.from_dict({"preset": preset, **options}), **given)

    return gather  # type: ignore[return-value]


def rule_arguments(rules: Rules) -> list[str]:
    """The flags that give these rules to a command."""
    preset, changes = nearest_preset(rules)
    arguments = ["--rules", preset]
    for name, value in changes.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            arguments.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            arguments += [f"--{flag}", str(value)]
    return arguments
