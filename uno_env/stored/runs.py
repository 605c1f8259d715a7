"""Older configs and checkpoints of training runs."""

from typing import Any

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
    if not config.keys() >= _LISTED_BY_A_RUN:
        return config
    release = RELEASE_1_4 if "optimizer" in config else RELEASE_1_0

    def exact(agents: Any) -> Any:
        if isinstance(agents, list):
            return [exact(each) for each in agents]
        return release.exact(agents) if isinstance(agents, str) else agents

    named = config.keys() & {"opponents", "eval_against", "teacher", "init"}
    return {"optimizer": "adam"} | config | {name: exact(config[name]) for name in named}


def checkpoint_from_1(header: Table) -> Table:
    return header | {"optimizer": header.get("optimizer") or "adam"}  # Release 1.0 had no other.
