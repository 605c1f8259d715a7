"""Train a network with memory in series, and measure what it gains against unseen styles.

Run `python benchmarks/series.py`. It takes about half an hour of one core.
"""

from pathlib import Path

import click
import torch
from torch import Tensor, nn

from uno_env import agents, encodings
from uno_env.agents.arena.suite_tables import HIGH_STAKES
from uno_env.train import TrainConfig, train

_KIND, _SEAT = (encodings.HISTORY_EVENT.slices[field] for field in ("kind", "seat"))
_WIDTH, _LATEST = 128, 3
# A count n is read as n / (n + k), for each of these k. The first makes one rare event stand out.
_SCALES = (1.0, 10.0, 100.0)
_GAMES = 96_000  # with each style: four times the suite's, as the gain is small


class Counting(nn.Module):
    """Remembers how often each kind of event befalls either seat, and learns what that tells."""

    memory_size = 2 * (_KIND.stop - _KIND.start)

    def __init__(self, observation_shape: tuple[int, int], num_actions: int) -> None:
        super().__init__()
        recalled = len(_SCALES) * self.memory_size
        inputs = (_LATEST + 1) * observation_shape[1] + self.memory_size + recalled
        self.body = nn.Sequential(
            nn.Linear(inputs, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU()
        )
        self.logits, self.value = nn.Linear(_WIDTH + recalled, num_actions), nn.Linear(_WIDTH, 1)

    def forward(self, observations: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        events = observations[:, :-1]
        seats = events[:, :, _SEAT][:, :, :2]
        counts = (seats.transpose(1, 2) @ events[:, :, _KIND]).flatten(1)
        memory = memory + counts
        recalled = torch.cat([memory / (memory + scale) for scale in _SCALES], dim=1)
        latest = observations[:, -_LATEST - 1 :].flatten(1)
        hidden = self.body(torch.cat([latest, counts.log1p(), recalled], dim=1))
        return self.logits(torch.cat([hidden, recalled], dim=1)), self.value(hidden), memory


@click.command(help=__doc__)
@click.option("--steps", default=20_000_000, show_default=True)
@click.option("--out", type=Path, default=Path("runs", "series"), show_default=True)
def main(steps: int, out: Path) -> None:
    config = TrainConfig(
        rules=HIGH_STAKES,
        network=Counting,
        encoding="history",
        opponents="styled",
        series=8,
        memory_steps=1,
        steps=steps,
        eval_games=0,
        out=out,
    )
    player = f"{train(config).folder}:trust=true"
    click.echo(agents.evaluate_suite(player, _GAMES, suite="generalization", tracks="opponents"))


if __name__ == "__main__":
    main()
