"""`uno generate`. What it needs is imported on use, so that `uno --help` stays quick."""

import math
from typing import Any

import click

from uno_env.agents.external.output import results_only
from uno_env.cli.flags import COUNT, rule_flags
from uno_env.errors import printable


@click.command(epilog="An AGENT is any that uno eval takes. Several fill the seats in turn.")
@click.argument("agents", metavar="AGENT...", nargs=-1, required=True)
@click.option("--out", metavar="DIR", required=True, help="A new folder for the shards.")
@click.option("--decisions", type=COUNT, default=100_000, show_default=True, help="How many rows.")
@click.option("--encoding", help="Of the observations: standard, or cards for other decks.")
@click.option("--reward", metavar="win|rank|points", help="What the returns add up.")
@click.option("--skip-forced", is_flag=True, help="Leave out decisions with one legal action.")
@click.option("--seed", type=COUNT, default=0, show_default=True, help="Fixes all chance.")
@rule_flags
def generate(agents: tuple[str, ...], **options: Any) -> None:
    """Write agents' decisions as training data, labelled with the true hidden hands."""
    from uno_env.agents.datasets import generation

    with results_only():
        shards = generation.generate(agents, progress=True, **options)
    megabytes = sum(shard.stat().st_size for shard in shards) / 1e6
    click.echo(
        f"Wrote {options['decisions']:,} decisions ({options['rules']}) to "
        f"{printable(options['out'])}: {len(shards):,} shard{'s' * (len(shards) > 1)}, "
        f"{math.ceil(megabytes):,} MB. agents.load_shards reads them."
    )
