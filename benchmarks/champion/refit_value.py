"""Fit a network's value to its games against itself, and write it as a new weights file.

A league's learner expects to meet weaker players too, so it overrates its chances against an equal.
Only the value's last layer changes here, so the network plays as before.
"""

from collections import Counter
from pathlib import Path

import click
import numpy as np
import torch

from uno_env import agents
from uno_env.agents.neural.weights_file import read_weights, save_weights, shape_of, weights_path
from uno_env.train import TrainConfig
from uno_env.train.networks.color_sharing import ColorSharingModule

SEED = 22_360_679  # used for nothing else
# The old weights count as much as this share of the data. It steadies features that are rarely on.
RIDGE = 1e-4
# No tenth of the range is weighted as if it held less than this share of the rows.
RAREST = 0.005
BATCH = 1024


def _features(tensors: dict[str, np.ndarray], observations: np.ndarray) -> np.ndarray:
    """The inputs of the value's last layer, and a 1 for its bias."""
    width, depth = shape_of(tensors)
    parameters = {name: torch.tensor(each) for name, each in tensors.items()}
    parameters["value_out.weight"] = torch.eye(width + 1, width)
    parameters["value_out.bias"] = torch.eye(width + 1)[-1]

    module, batches = ColorSharingModule(width, depth), torch.from_numpy(observations).split(BATCH)
    outputs = [module.run_in_torch(parameters, each, None) for each in batches]
    return torch.cat([values for _, values in outputs]).double().numpy()


def _row_weights(estimates: np.ndarray) -> np.ndarray:
    """Rare estimates count for more, so that the ends of the range are fitted too."""
    tenths = np.clip(5 * (estimates + 1), 0, 9).astype(int)
    weights = 1 / np.maximum(np.bincount(tenths), RAREST * len(tenths))[tenths]
    return weights / weights.mean()


@click.command(help=__doc__)
@click.argument("run", type=Path)
@click.argument("out", type=Path)
@click.option("--decisions", default=6_000_000, show_default=True)
def main(run: Path, out: Path, decisions: int) -> None:
    torch.set_num_threads(1)
    tensors, header = read_weights(weights_path(run))
    config, player = TrainConfig.load(run / "config.toml"), agents.load(f"{run}:sample=bluffs")
    options = {"encoding": header["encoding"], "reward": config.reward, "skip_forced": True}
    old = np.append(tensors["value_out.weight"], tensors["value_out.bias"])
    covariance = RIDGE * decisions * np.eye(len(old))
    moments = covariance @ old
    for index, (rules, count) in enumerate(Counter(config.rules).items()):
        rows = decisions * count // len(config.rules)
        data = agents.generate(player, rules, decisions=rows, seed=SEED + index, **options)
        features = _features(tensors, data.observations)
        estimates = features @ old
        # A few long matches have only a few results, so they keep the network's own estimates.
        targets = data.returns if rules.scoring == "none" else estimates
        weighted = features.T * _row_weights(estimates)
        covariance += weighted @ features
        moments += weighted @ targets
    new = np.linalg.solve(covariance, moments).astype(np.float32)
    tensors |= {"value_out.weight": new[None, :-1], "value_out.bias": new[-1:]}
    training = header["training"] | {"value_refit_decisions": decisions}
    save_weights(out, tensors, header["encoding"], training)


if __name__ == "__main__":
    main()
