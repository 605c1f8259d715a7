"""Settings for a training run that takes a moment."""

from uno_env.train import TrainConfig

TINY = {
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


def tiny_config(out=None, **changes):
    return TrainConfig.from_dict({**TINY, "out": out and str(out), **changes})


def tiny_flags(**changes):
    settings = {**TINY, **changes}
    return [word for key in settings for word in (f"--{key.replace('_', '-')}", str(settings[key]))]
