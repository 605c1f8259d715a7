"""Settings for a training run that takes a moment.

To try the tests on another seed or in bfloat16, set UNO_SEED or UNO_PRECISION.
"""

import os

from uno_env.train import TrainConfig

TINY = {
    "seed": int(os.environ.get("UNO_SEED", 0)),
    "precision": os.environ.get("UNO_PRECISION", "auto"),
    "steps": 1000,
    "games": 16,
    "rollout_size": 256,
    "batch_size": 128,
    "width": 8,
    "depth": 1,
    "snapshot_every": 1,
    "snapshots": 2,
    "checkpoint_seconds": 0,
    "eval_games": 20,
}


def _settings(changes):
    """SOAP would spend most of a tiny run on the wide first layer of a user's network."""
    return TINY | ({"optimizer": "adam"} if "network" in changes else {}) | changes


def tiny_config(out=None, **changes):
    return TrainConfig.from_dict(_settings({"out": out and str(out), **changes}))


def tiny_flags(**changes):
    settings = _settings(changes)
    return [word for key in settings for word in (f"--{key.replace('_', '-')}", str(settings[key]))]


def trained(**changes):
    """A learner at the end of its run, without a run folder."""
    from uno_env.train.learner import Learner

    learner = Learner(tiny_config(**changes))
    while learner.progress < 1:
        learner.improve()
    return learner


def load_checkpoint(path, config):
    from uno_env.train.run.checkpoint import Checkpoint

    return Checkpoint.read(path).learner(config)
