"""Time this package, its first release and its peers in one run.

Run `make bench`, which installs the peers, on an idle machine. Name parts to run only those.
"""

from dataclasses import replace
from importlib.util import find_spec

import click

from benchmarks.speed import footprint, release, startup, throughput, training
from benchmarks.speed.report import machine, markdown
from benchmarks.speed.timing import QUICK, Plan

PARTS = {
    "steps": throughput.steps,
    "rules": throughput.rule_sets,
    "threads": throughput.threads,
    "release": release.against_release,
    "memory": footprint.memory,
    "start": startup.start,
    "compile": startup.first_compile,
    "training": training.training,
    "scaling": training.scaling,
    "strength": training.strength,
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--peers/--no-peers", default=True, help="Time RLCard and OpenSpiel too.")
@click.option("--release/--no-release", "with_release", default=True, help="Time release 1.0 too.")
@click.option("--quick", is_flag=True, help="Only show that it runs: the figures mean little.")
def main(parts: tuple[str, ...], peers: bool, with_release: bool, quick: bool) -> None:
    if peers and not (find_spec("rlcard") and find_spec("pyspiel")):
        raise click.ClickException("The peers aren't installed. Use `make bench`, or --no-peers.")
    plan = replace(QUICK if quick else Plan(), peers=peers, release=with_release)
    click.echo(machine())
    for part in parts or PARTS:
        click.echo(f"Measuring {part}...", err=True)
        click.echo(f"\n{markdown(part, PARTS[part](plan))}\n")


if __name__ == "__main__":
    main()
