"""The ten-line agent of docs/evaluation.md through `uno eval`, and RLCard's random games.

Each is a whole process on one worker, start-up included, and is measured in processor time.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import click

PAGE = Path(__file__).parents[1] / "docs" / "evaluation.md"
RLCARD = """
import random, sys, rlcard
env = rlcard.make("uno", {"seed": 0})
for _ in range(int(sys.argv[1])):
    state, _ = env.reset()
    while not env.is_over():
        state, _ = env.step(random.choice(list(state["legal_actions"])))
"""


def seconds(*arguments: object) -> float:
    """The processor time of Python with these arguments."""
    before = os.times()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


@click.command(help=__doc__)
@click.option("--games", default=20_000, show_default=True)
def main(games: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        bot = Path(folder, "my_bot.py")
        bot.write_text(re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[0])
        command = ["-m", "uno_env", "eval", f"{bot}:Bot", "--workers", 1, "--games"]
        seconds(*command, 2)  # compiles, if need be
        click.echo(f"uno eval: {seconds(*command, games):.1f} s for {games:,} games")
    click.echo(f"RLCard:   {seconds('-c', RLCARD, games):.1f} s")


if __name__ == "__main__":
    main()
