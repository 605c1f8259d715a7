"""Older configs and checkpoints of training runs."""

from typing import Any

from uno_env.stored.code_names import with_moved_teacher
from uno_env.stored.players import RELEASE_1_0, RELEASE_1_4

Table = dict[str, Any]

# A run lists every setting. A config that a person wrote would hardly have all of these.
_LISTED_BY_A_RUN = {
    *("rules", "opponents", "seed", "device", "threads", "precision", "encoding", "width", "depth"),
    *("games", "rollout_size", "batch_size", "epochs", "learning_rate", "gamma", "gae_lambda"),
    *("clip_range", "entropy", "mirror_share", "snapshots", "snapshot_every"),
    *("checkpoint_seconds", "eval_against", "eval_games"),
}


def config_from_1(config: Table) -> Table:
    """A run's config gets the exact players, and the optimiser, of the release that wrote it."""
    config = with_moved_teacher(config)
    if not config.keys() >= _LISTED_BY_A_RUN:
        return config
    return {"optimizer": "adam"} | _with_exact_names(config, config)


def checkpoint_from_1(header: Table) -> Table:
    return header | {"optimizer": header.get("optimizer") or "adam"}  # Release 1.0 had no other.


def sweep_settings(settings: Table, begun: Table) -> Table:
    """A run's settings in a sweep, as the release that wrote the config `begun` would read them.

    A sweep goes on with the defaults and players that it began with, so its runs stay comparable.
    """
    if begun.get("version") != 1:
        return settings
    defaults: Table = {"gae_lambda": 0.8, "workers": 1, "threads": 1}
    defaults |= {"games": 512, "rollout_size": 16_384, "batch_size": 2048}
    if "optimizer" not in begun:
        defaults |= {
            "optimizer": "adam",
            "learning_rate": 2e-3,
            "batch_size": 1024,
            "entropy": 0.01,
        }
    elif str(settings.get("network", "none")).lower() != "none":
        defaults["optimizer"] = "adam"
    return defaults | _with_exact_names(settings, begun)


def _with_exact_names(settings: Table, config: Table) -> Table:
    release = RELEASE_1_4 if "optimizer" in config else RELEASE_1_0

    def exact(agents: Any) -> Any:
        if isinstance(agents, list):
            return [exact(each) for each in agents]
        return (
            ",".join(map(release.exact, agents.split(","))) if isinstance(agents, str) else agents
        )

    named = settings.keys() & {"opponents", "eval_against", "teacher", "init"}
    return settings | {name: exact(settings[name]) for name in named}
