"""`generate`: agents' decisions with the hidden hands as labels, in memory or in shards."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from uno_env import __version__
from uno_env._support import checks
from uno_env._support.files import PathLike, as_path
from uno_env._support.locking import results_folder
from uno_env._support.progress import progress_bar
from uno_env.agents.base import hidden_seed, name_of
from uno_env.agents.datasets.decisions import Decisions, blank_decisions, first_rows
from uno_env.agents.datasets.labelling import Labeller
from uno_env.agents.datasets.shards import MAX_DECISIONS, MAX_SHARD_BYTES, write_shard
from uno_env.agents.external.global_chance import restoring_global_chance
from uno_env.agents.external.process_agent import ProcessAgent
from uno_env.agents.loading import load_all, under
from uno_env.agents.neural.weights_file import encoding_header
from uno_env.encodings.observe import LAYOUTS, EncodingLike
from uno_env.engine.state import reward_name
from uno_env.envs.pool import MAX_BATCH_BYTES
from uno_env.errors import UnoError
from uno_env.game.game import make_encoder
from uno_env.rules import Rules, resolve_rules

# A shard ends with the first game that takes it past this size. Only a game that would take it
# past `_ROOM` times the size is split.
_SHARD_BYTES, _ROOM = 32 * 2**20, 4


def generate(
    agent: Any,
    rules: Rules | str = "official",
    players: int | None = None,
    decisions: int = 100_000,
    seed: int | None = 0,
    *,
    encoding: EncodingLike | None = None,
    reward: str | None = None,
    skip_forced: bool = False,
    out: PathLike | None = None,
    progress: bool = False,
) -> Any:
    """Exactly `decisions` rows of every seat's play, as `Decisions`. Each game has its own deal.

    `agent` is whatever `load` takes, or a list, which fills the seats in order and moves on by one
    in each game. `encoding`, `reward` and `skip_forced` are as in `record_arrays`. With `out`, a
    new folder, the rows go there in shards for `load_shards`, and their paths are returned.

    The last game's rows may stop early, but its `returns` are whole.
    """
    rules, seed = resolve_rules(rules, players), checks.checked_seed(seed)
    decisions = checks.whole_number("decisions", decisions, 1, MAX_DECISIONS)
    reward, skip_forced = reward_name(rules, reward), checks.flag("skip_forced", skip_forced)
    folder, encoder = None if out is None else as_path(out), make_encoder(encoding, rules)
    row_bytes = sum(array.nbytes for array in blank_decisions(1, encoder.shape, rules))
    if folder is None and decisions * row_bytes > MAX_BATCH_BYTES:
        raise UnoError(
            f"{decisions:,} decisions take {decisions * row_bytes / 2**30:,.0f} GiB, and the limit "
            f"in memory is {MAX_BATCH_BYTES >> 30} GiB. Give a folder as out, to write shards."
        )
    if folder is not None and _ROOM * row_bytes > MAX_SHARD_BYTES // 2:
        raise UnoError("One observation is too large for a shard. Use a smaller encoding.")
    agents = load_all(agent, hidden_seed(seed, 0))  # The seed itself would give away the deals.
    agents = [under(each, [rules]) for each in agents]
    if len(agents) > rules.players:
        raise UnoError(
            f"{len(agents)} agents need more seats than players={rules.players}. Raise --players."
        )
    labeller = Labeller(rules, agents, seed, encoder, reward, skip_forced, decisions)
    bar = progress_bar("Generating", checks.flag("progress", progress))

    def fill(rows: Decisions, enough: int) -> Decisions:
        return labeller.fill(rows, enough, lambda done: show(done, decisions))

    with bar as show, threadpool_limits(1), restoring_global_chance(), ExitStack() as stack:
        for each in agents:
            if isinstance(each, ProcessAgent):
                stack.callback(each.close)
        if folder is None:
            return fill(blank_decisions(decisions, encoder.shape, rules), decisions)
        setup = {
            "library_version": __version__,
            "rules": rules.to_dict(),
            "actions": rules.actions,
            "cards": rules.card_names,
            "agents": [getattr(each, "_built_in_name", None) or name_of(each) for each in agents],
            "seed": seed,
            **encoding_header("custom" if encoder.function else list(LAYOUTS)[encoder.code]),
            "reward": reward,
            "skip_forced": skip_forced,
            "decisions": decisions,
        }
        shard_rows = max(_SHARD_BYTES // row_bytes, 1)
        room = blank_decisions(_ROOM * shard_rows, encoder.shape, rules)
        paths: list[Path] = []
        first = 0  # the first row that is in no shard yet

        def save() -> None:
            nonlocal first
            if labeller.rows > first:
                shard = first_rows(room, labeller.rows - first)
                path = write_shard(folder, len(paths), first, shard, setup)
                first = labeller.rows
                paths.append(path)

        with results_folder(folder):
            try:
                while first < decisions:
                    fill(first_rows(room, decisions - first), shard_rows)
                    save()
            finally:  # An agent's fault or Ctrl-C mustn't lose games that may have been dear.
                save()
        return paths
