"""Measure what a memory of the round knows of the hidden hands, beyond the `standard` encoding.

Two networks learn the colours in the other hands, from the same games of `simple`. One reads the
encoding, and the other also the round's last 32 events, through a GRU. A score is the information
about a hidden card's colour, in bits, beyond dealing every unseen card with equal chance.
"""

import math
from typing import NamedTuple

import click
import numpy as np
import torch
from torch import Tensor, nn

from uno_env import Rules, agents
from uno_env.agents.neural.network import INPUTS
from uno_env.cards import NUM_COLORS, NUM_RANKS, WILD
from uno_env.encodings import HISTORY, HISTORY_EVENT, STANDARD

SEED = 26_457_513  # used for nothing else
PART, BATCH = 50_000, 256  # Each part is new games, and is learned from once.
WIDTH, MEMORY = 96, 32
EVENT_COLOR = HISTORY_EVENT.slices["color"]


class Rows(NamedTuple):
    observations: Tensor
    events: Tensor
    held: Tensor  # rows × other players × (the colours, and wild)
    games: Tensor


def _rows(agent: str, rules: Rules, seed: int) -> Rows:
    options = {"decisions": PART, "seed": seed, "skip_forced": True}
    data = agents.generate(agent, rules, **options)
    history = agents.generate(agent, rules, encoding="history", **options).observations
    held = np.add.reduceat(data.hands[:, 1:], range(0, WILD + 1, NUM_RANKS), axis=2)
    arrays = data.observations, HISTORY.split(history)["events"], held, data.games
    return Rows(*(torch.tensor(each, dtype=torch.float32) for each in arrays))


def _even_odds(observations: Tensor) -> Tensor:
    """The logarithm of how many cards are unseen: of each colour, and wild."""
    colored = observations[:, STANDARD.slices["unseen"]].unflatten(1, (NUM_COLORS, -1)).sum(2)
    wild = observations[:, STANDARD.slices["unseen_wild"]].sum(1, keepdim=True)
    return torch.cat([colored, wild], 1).clamp(min=1e-6).log()[:, None]


class Belief(nn.Module):
    """Like the champion, it runs the same layers on each colour."""

    def __init__(self, others: int, remembers: bool) -> None:
        super().__init__()
        event_inputs = HISTORY_EVENT.size - NUM_COLORS + 1
        self.memory = nn.GRU(event_inputs, MEMORY, batch_first=True) if remembers else None
        inputs = (
            INPUTS["standard"].colors.shape[1] + len(INPUTS["standard"].table) + MEMORY * remembers
        )
        self.first, self.second = nn.Linear(inputs, WIDTH), nn.Linear(2 * WIDTH, WIDTH)
        self.color_out, self.wild_out = nn.Linear(WIDTH, others), nn.Linear(WIDTH, others)

    def forward(self, observations: Tensor, events: Tensor) -> Tensor:
        table = observations[:, None, INPUTS["standard"].table].expand(-1, NUM_COLORS, -1)
        inputs = [observations[:, INPUTS["standard"].colors], table]
        if self.memory is not None:
            rest = torch.cat([events[..., : EVENT_COLOR.start], events[..., EVENT_COLOR.stop :]], 2)
            own = events[..., EVENT_COLOR].transpose(1, 2)[..., None]
            each = torch.cat([rest[:, None].expand(-1, NUM_COLORS, -1, -1), own], 3)
            inputs.append(self.memory(each.flatten(0, 1))[1].view(-1, NUM_COLORS, MEMORY))
        colors = self.first(torch.cat(inputs, 2)).relu()
        mean = colors.mean(1, keepdim=True).expand_as(colors)
        colors = self.second(torch.cat([colors, mean], 2)).relu()
        odds = torch.cat([self.color_out(colors), self.wild_out(colors.mean(1, keepdim=True))], 1)
        return odds.transpose(1, 2)


def _bits(belief: Belief, rows: Rows) -> Tensor:
    """For each row, summed over its hidden cards."""
    even = _even_odds(rows.observations)
    believed = even + belief(rows.observations, rows.events)
    gain = believed.log_softmax(2) - even.log_softmax(2)
    return (rows.held * gain).sum((1, 2)) / math.log(2)


def _score(bits: Tensor, rows: Rows) -> str:
    """The mean for a card, with a 95% interval that allows for the rows of a game being alike."""
    cards = rows.held.sum((1, 2))
    mean = bits.sum() / cards.sum()
    reach = 1.96 * torch.bincount(rows.games.long(), bits - mean * cards).norm() / cards.sum()
    return f"{mean:.4f} ± {reach:.4f}"


@click.command(help=__doc__)
@click.option("--agent", default="champion_v1", show_default=True)
@click.option("--players", default=4, show_default=True)
@click.option("--decisions", default=2_000_000, show_default=True)
def main(agent: str, players: int, decisions: int) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(SEED)
    rules, parts = Rules.preset("simple", players=players), max(decisions // PART, 1)
    beliefs = nn.ModuleList(Belief(players - 1, remembers) for remembers in (False, True))
    optimizer = torch.optim.Adam(beliefs.parameters())
    for part in range(parts):
        rows = _rows(agent, rules, SEED + 1 + part)
        optimizer.param_groups[0]["lr"] = 4e-3 * (1 - part / parts)
        for chosen in torch.randperm(PART).split(BATCH):
            batch = Rows(*(each[chosen] for each in rows))
            optimizer.zero_grad()
            (-sum(_bits(belief, batch).mean() for belief in beliefs)).backward()
            optimizer.step()
    rows = _rows(agent, rules, SEED)
    batches = [Rows(*each) for each in zip(*(each.split(BATCH) for each in rows), strict=True)]
    with torch.no_grad():
        plain, both = (torch.cat([_bits(each, batch) for batch in batches]) for each in beliefs)
    for name, bits in {"the encoding": plain, "with a memory": both, "gain": both - plain}.items():
        click.echo(f"{name}: {_score(bits, rows)} bits")


if __name__ == "__main__":
    main()
