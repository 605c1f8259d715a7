"""Time this package, its peers and another commit in one run.

Run `make bench`, which installs the peers, on an idle machine. Name parts to run only those.
"""

from dataclasses import replace
from importlib.util import find_spec

import click

from benchmarks.speed import baseline, footprint, gpu, startup, throughput, training
from benchmarks.speed.report import machine, markdown
from benchmarks.speed.timing import QUICK, Plan

PARTS = {
    "steps": throughput.steps,
    "rules": throughput.rule_sets,
    "editions": throughput.editions,
    "threads": throughput.threads,
    "beside": baseline.beside,
    "memory": footprint.memory,
    "start": startup.start,
    "compile": startup.first_compile,
    "training": training.training,
    "scaling": training.scaling,
    "strength": training.strength,
    "copies": gpu.copies,
}
ON_REQUEST = {"gpu": gpu.gpu}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice([*PARTS, *ON_REQUEST]))
@click.option("--peers/--no-peers", default=True, help="Time RLCard and OpenSpiel too.")
@click.option("--against", metavar="COMMIT", help="Time this commit too.")
@click.option("--device", default="auto", help="The one that the part gpu uses.")
@click.option("--quick", is_flag=True, help="Only show that it runs: the figures mean little.")
def main(
    parts: tuple[str, ...], peers: bool, against: str | None, device: str, quick: bool
) -> None:
    if peers and not (find_spec("rlcard") and find_spec("pyspiel")):
        raise click.ClickException("The peers aren't installed. Use `make bench`, or --no-peers.")
    click.echo(machine())
    with baseline.installed(against) as other:
        plan = replace(QUICK if quick else Plan(), peers=peers, baseline=other, device=device)
        for part in parts or PARTS:
            click.echo(f"Measuring {part}...", err=True)
            click.echo(f"\n{markdown(part, (PARTS | ON_REQUEST)[part](plan))}\n")


if __name__ == "__main__":
    main()
