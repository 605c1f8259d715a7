"""The speed of the colour-sharing network in play and in training, beside another checkout's.

Both checkouts stay loaded and take turns. The figures are medians, in processor time on one thread.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import click

WIDTHS = (64, 128, 256, 512)


def workloads() -> Iterator[tuple[str, Callable[[], int]]]:
    """Each has a name, and a function that works for a moment and says how much it did."""
    import torch
    from gymnasium import spaces

    from uno_env import BatchEnv, agents
    from uno_env.encodings import STANDARD
    from uno_env.train import ColorSharingPolicy

    champion = agents.load("champion")

    def play() -> int:
        return agents.evaluate(champion, "random", "simple", games=4000, workers=1).games

    yield "champion against random, games", play

    games = BatchEnv("simple", 1024, seed=0, skip_forced=True)
    step = games.reset()
    for _ in range(20):
        step = games.step(step.action_mask.argmax(1))
    observations, masks = torch.tensor(step.observation), torch.tensor(step.action_mask).bool()
    actions = masks.byte().argmax(1)

    def learn(policy: ColorSharingPolicy) -> int:
        with torch.no_grad():
            policy(observations, action_masks=masks)
        sum(
            each.mean() for each in policy.evaluate_actions(observations, actions, masks)
        ).backward()
        return len(actions)

    for width in WIDTHS:
        policy = ColorSharingPolicy(spaces.Box(0, STANDARD.high), spaces.Discrete(82), abs, width)
        yield f"width {width}, decisions made and learned from", lambda each=policy: learn(each)


def serve() -> None:
    """For each line of input, time every workload and print the rates on one line."""
    named = dict(workloads())
    for work in named.values():
        work()  # This call may compile.
    print(*named, sep="\t", flush=True)
    for _ in sys.stdin:
        rates = []
        for work in named.values():
            started, done = time.process_time(), 0
            while (spent := time.process_time() - started) < 0.2:
                done += work()
            rates.append(done / spent)
        print(*rates, flush=True)


@click.command(help=__doc__)
@click.argument("baseline", type=click.Path(exists=True, file_okay=False, resolve_path=True))
@click.option("--rounds", default=7, show_default=True)
def main(baseline: str, rounds: int) -> None:
    script = Path(__file__).resolve()
    with ExitStack() as stack:
        servers = [
            stack.enter_context(
                subprocess.Popen(
                    [sys.executable, script, "--serve"],
                    env=os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for checkout in (baseline, script.parents[1])
        ]
        names, _ = (server.stdout.readline().strip().split("\t") for server in servers)
        rates: list[list[list[float]]] = [[], []]
        for _ in range(rounds):
            for server, own in zip(servers, rates, strict=True):
                print(file=server.stdin, flush=True)
                own.append([*map(float, server.stdout.readline().split())])
    click.echo("| a second | baseline | this checkout | ratio |\n|---|--:|--:|--:|")
    for column, name in enumerate(names):
        old, new = (statistics.median(row[column] for row in own) for own in rates)
        click.echo(f"| {name} | {old:,.0f} | {new:,.0f} | {new / old:.2f} |")


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
