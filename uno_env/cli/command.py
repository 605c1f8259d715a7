"""Finding a subcommand, running it, and reporting a failure in one line."""

import io
import logging
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

import click

from uno_env import __version__
from uno_env._support.checks import choice
from uno_env.cli.signals import interrupted_by_signals
from uno_env.errors import UnoError, printable

# The upper layers are named by import string, since imports only run downwards.
_COMMANDS = {
    "train": "uno_env.train.commands:train",
    "sweep": "uno_env.train.sweep.command:sweep",
    "eval": "uno_env.agents.arena.commands:evaluate",
    "tournament": "uno_env.agents.arena.commands:tournament",
    "exploit": "uno_env.train.commands:exploit",
    "export": "uno_env.train.export.command:export",
    "solve": "uno_env.agents.exact.commands:solve",
    "play": "uno_env.agents.play.command:play",
    "replay": "uno_env.agents.play.replay.command:replay",
    "results": "uno_env.agents.play.results_command:results",
    "review": "uno_env.agents.play.review_command:review",
    "generate": "uno_env.agents.datasets.command:generate",
    "agent": "uno_env.agents.arena.agent_command:agent",
    "rules": "uno_env.cli.rules:rules",
}


class _Uno(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(_COMMANDS[choice("command", cmd_name, _COMMANDS)])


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
    with interrupted_by_signals() as received:
        code = _run(arguments)
    return 128 + received[0] if received else code  # as shells report a signal


def _run(arguments: Sequence[str] | None) -> int:
    logger, notices = logging.getLogger("uno_env"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # for a name that its encoding lacks
    try:
        about = {"is_whole_process": arguments is None}
        return uno.main(arguments, "uno", standalone_mode=False, obj=about) or 0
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
