"""Time `generate` beside an evaluation of as many decisions, in processor time on one core."""

import tempfile
import time
from collections.abc import Callable
from functools import partial

import click

from uno_env import agents


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


@click.command(help=__doc__)
@click.option("--agent", default="champion_v1", show_default=True)
@click.option("--decisions", default=1_000_000, show_default=True)
def main(agent: str, decisions: int) -> None:
    generate = partial(agents.generate, agent, "simple")
    evaluate = partial(agents.evaluate, agent, agent, "simple", workers=1)
    sample = generate(decisions=min(decisions, 100_000))  # also loads the compiled code
    games = round(decisions * sample.games[-1] / len(sample.games))
    evaluate(games=2)
    with tempfile.TemporaryDirectory() as folder:
        seconds = {
            f"evaluate, {games:,} games": _seconds(lambda: evaluate(games=games)),
            "generate, in memory": _seconds(lambda: generate(decisions=decisions)),
            "generate, to shards": _seconds(lambda: generate(decisions=decisions, out=folder)),
        }
    for work, taken in seconds.items():
        click.echo(f"{work:28} {taken:6.2f} s {taken / next(iter(seconds.values())):5.2f} times")


if __name__ == "__main__":
    main()
