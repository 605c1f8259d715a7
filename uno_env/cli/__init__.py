"""The `uno` command. Each subcommand loads on use, and nothing here imports numba or torch."""

from uno_env.cli.command import main, uno

__all__ = ["main", "uno"]
